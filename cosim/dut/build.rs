//! Builds a DUT's sources into a shared library, or finds the cached library for the same inputs.

use super::cache::{self, BuildCache};
use super::dpi::{self, DpiCode};
use super::sources::FileKind;
use super::toolchain::Toolchain;
use super::verilate::{FLAGS, ROLLED_LOOP_FLAGS, run_with_retries, verilate};
use super::{DutSources, Port, compile, port_directions};
use crate::files::hash_file;
use anyhow::{Context, Result, ensure};
use blake3::Hash;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Optional instrumentation, which increases build time or simulation time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct BuildVariant {
    pub waves: bool,
    pub code_coverage: bool,
}

impl BuildVariant {
    pub(super) fn get_verilator_flags(self) -> Vec<&'static str> {
        let waves = self.waves.then_some(["--trace-fst", "--trace-structs"]);
        // When Verilator 5.006 splits a process, it separates coverage counters from their conditions.
        let coverage = self.code_coverage.then_some(["--coverage-line", "-fno-split"]);
        waves.into_iter().chain(coverage).flatten().collect()
    }
}

/// A DUT that is ready to load.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuiltDut {
    pub library: PathBuf,
    pub top: String,
    pub ports: Vec<Port>,
    /// The hash of each file that Verilator, the compiler or the linker read, except those of the system.
    /// `None` marks a path at which a new file would replace one of them.
    pub files: BTreeMap<PathBuf, Option<String>>,
    /// One hash over those files and the DUT's options.
    pub rtl_hash: String,
    pub verilator: String,
}

impl BuiltDut {
    /// Returns how `sources` differs from this build: the changed files, and any change of file list or
    /// options.
    pub fn list_changes(&self, sources: &DutSources) -> Vec<String> {
        let changed =
            self.files.iter().filter(|(name, hash)| hash_file(&sources.root.join(name)).ok() != **hash);
        let mut changes: Vec<_> = changed.map(|(name, _)| name.display().to_string()).collect();
        if compute_rtl_hash(sources, &self.files) != self.rtl_hash {
            changes.push("the list of files, or the design's options".into());
        }
        changes
    }
}

fn compute_rtl_hash(sources: &DutSources, files: &BTreeMap<PathBuf, Option<String>>) -> String {
    let present: Vec<_> = files.iter().filter(|(_, hash)| hash.is_some()).collect();
    cache::compute_key(&(sources, present)).to_string()
}

/// Builds a DUT. `check_ports` validates its ports, under their contract names, before any C++ is compiled.
pub fn build_dut(
    sources: &DutSources,
    variant: BuildVariant,
    check_ports: impl Fn(&[Port]) -> Result<()>,
) -> Result<BuiltDut> {
    // The library depends on no entry of the port map but the clock, so other edits of the map need no build.
    let library_sources = DutSources { port_map: sources.port_map.select_clock(), ..sources.clone() };
    let built = build_library(&library_sources, variant, |ports| {
        check_ports(&sources.port_map.rename_ports(ports)?)
    })?;
    let (ports, rtl_hash) =
        (sources.port_map.rename_ports(&built.ports)?, compute_rtl_hash(sources, &built.files));
    Ok(BuiltDut { ports, rtl_hash, ..built })
}

/// Builds a DUT's library. The ports have the design's own names.
fn build_library(
    sources: &DutSources,
    variant: BuildVariant,
    check_ports: impl Fn(&[Port]) -> Result<()>,
) -> Result<BuiltDut> {
    let (cache, tools) = (BuildCache::open()?, Toolchain::find_tools()?);
    // A waveform build follows a build without waveforms, which has already printed the notes.
    if !sources.quiet && !variant.waves {
        sources.notes.iter().for_each(|note| print_diagnostic!("{note}"));
    }
    let listed_hashes: Vec<_> = sources
        .files
        .iter()
        .chain(&sources.libraries)
        .map(|name| hash_file(&sources.root.join(name)).ok())
        .collect();
    // Shared libraries are loaded by absolute path, so a copy of such a DUT needs its own build.
    let design = (sources, listed_hashes, dpi::list_shared_libraries(sources));
    let key = cache::compute_key(&(
        design,
        variant.get_verilator_flags(),
        FLAGS,
        ROLLED_LOOP_FLAGS,
        compile::compute_fingerprint(),
        &tools,
    ));
    // The DUT's include files are known only after Verilation, so a record under `key` lists them.
    let find_cached = || {
        let built: BuiltDut = serde_json::from_slice(&fs::read(cache.find_entry(key)?).ok()?).ok()?;
        let library = cache
            .find_entry(compute_library_key(key, &built.rtl_hash))
            .filter(|_| built.list_changes(sources).is_empty())?;
        Some(BuiltDut { library, ..built })
    };
    let _lock = cache.lock_entry(key)?;
    if let Some(built) = find_cached() {
        check_ports(&built.ports)?;
        return Ok(built);
    }

    print_diagnostic!("Building {} with {}", sources.top, tools.verilator.version);
    let (start_instant, build_directory) = (Instant::now(), cache.create_temp_directory()?);
    let start_time = read_change_time(build_directory.path())?;
    let inputs = verilate(&tools, sources, variant, build_directory.path())?;
    let mut files =
        hash_inputs(sources, inputs.list_dependencies(sources).iter().chain(&sources.files), start_time)?;
    let ports = read_ports(&cache, &tools, sources, variant, build_directory.path())?;
    check_ports(&ports).with_context(|| format!("module {}", sources.top))?;
    let flags = compile::prepare_directory(&tools, sources, variant, &ports, build_directory.path())?;
    let dpi_code =
        DpiCode::scan_sources(&tools, sources, build_directory.path(), &flags, inputs.has_embedded_cpp)?;
    files.extend(hash_inputs(sources, &dpi_code.dependencies, start_time)?);
    let rtl_hash = compute_rtl_hash(sources, &files);
    let library = match cache.find_entry(compute_library_key(key, &rtl_hash)) {
        Some(library) => library,
        None => {
            let linked =
                compile::build_library(&cache, &tools, &flags, &dpi_code, variant, build_directory.path())?;
            // The compiler has read these files after they were hashed.
            hash_inputs(sources, &dpi_code.dependencies, start_time)?;
            cache.store_entry(compute_library_key(key, &rtl_hash), &linked)?
        }
    };
    let verilator = tools.verilator.version.clone();
    let built = BuiltDut { library, top: sources.top.clone(), ports, files, rtl_hash, verilator };
    cache.store_entry(key, &serde_json::to_vec(&built)?)?;
    cache.remove_expired_entries();
    print_diagnostic!("Built in {:.1} s", start_instant.elapsed().as_secs_f64());
    Ok(built)
}

/// Returns the ports of the top module under the design's own names, without compiling any C++.
pub fn list_ports(sources: &DutSources) -> Result<Vec<Port>> {
    let (cache, tools, variant) = (BuildCache::open()?, Toolchain::find_tools()?, BuildVariant::default());
    let directory = cache.create_temp_directory()?;
    verilate(&tools, sources, variant, directory.path())?;
    read_ports(&cache, &tools, sources, variant, directory.path())
}

/// Returns the ports of the DUT that was Verilated into `directory`.
fn read_ports(
    cache: &BuildCache,
    tools: &Toolchain,
    sources: &DutSources,
    variant: BuildVariant,
    directory: &Path,
) -> Result<Vec<Port>> {
    Port::parse_header(&fs::read_to_string(directory.join("Vdut.h"))?, || {
        let mut sources = sources.clone();
        sources.arguments.push(port_directions::get_tree_option(&tools.verilator.version).into());
        let tree_directory = cache.create_temp_directory()?;
        run_with_retries(tools, &sources, variant, true, tree_directory.path())?;
        port_directions::read_directions(tree_directory.path())
    })
}

/// The result of Verilating a DUT.
#[derive(Debug)]
pub struct VerilatedOutput {
    /// The files that Verilator read.
    pub files: Vec<PathBuf>,
    /// All generated C++, concatenated.
    pub cpp: String,
}

/// Verilates `sources` without compiling the generated C++.
pub fn verilate_only(sources: &DutSources) -> Result<VerilatedOutput> {
    let build_directory = BuildCache::open()?.create_temp_directory()?;
    let inputs =
        verilate(&Toolchain::find_tools()?, sources, BuildVariant::default(), build_directory.path())?;
    let mut cpp = String::new();
    for entry in fs::read_dir(build_directory.path())? {
        let path = entry?.path();
        if FileKind::from_path(&path) == FileKind::Cpp {
            cpp += &String::from_utf8_lossy(&fs::read(path)?);
        }
    }
    Ok(VerilatedOutput { files: inputs.files.into_iter().collect(), cpp })
}

fn compute_library_key(key: Hash, rtl_hash: &str) -> Hash {
    cache::compute_key(&(key.as_bytes(), rtl_hash))
}

/// Seconds and nanoseconds since the epoch.
type Timestamp = (i64, i64);

fn read_change_time(path: &Path) -> std::io::Result<Timestamp> {
    fs::metadata(path).map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}

fn get_current_time() -> Timestamp {
    let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    (time.as_secs() as i64, time.subsec_nanos().into())
}

/// Hashes the files `names` of `sources`. Fails if one has changed since `start_time`.
fn hash_inputs<'a>(
    sources: &DutSources,
    names: impl IntoIterator<Item = &'a PathBuf>,
    start_time: Timestamp,
) -> Result<BTreeMap<PathBuf, Option<String>>> {
    let mut hashes = BTreeMap::new();
    for name in names {
        let path = sources.root.join(name);
        let hash = hash_file(&path).ok();
        // A time in the future comes from a file server's clock, and is ignored.
        let has_changed =
            read_change_time(&path).is_ok_and(|time| start_time < time && time <= get_current_time());
        ensure!(
            hash.is_none() || !has_changed,
            "{} changed while it was being read; run again",
            path.display()
        );
        hashes.insert(name.clone(), hash);
    }
    Ok(hashes)
}
