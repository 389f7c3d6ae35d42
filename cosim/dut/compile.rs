//! Compiles and links Verilator's generated C++. Each object is cached, so the runtime is compiled once and
//! an edit recompiles only the affected units.

use super::cache::{self, BuildCache};
use super::dpi::{self, DpiCode};
use super::toolchain::{self, Toolchain};
use super::{BuildVariant, DutSources, Port};
use crate::parallel;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

const SHIM_FILES: [(&str, &str); 5] = [
    ("power_up.h", include_str!("power_up.h")),
    ("design.h", include_str!("design.h")),
    ("hooks.h", include_str!("hooks.h")),
    ("trigger_vector.h", include_str!("trigger_vector.h")),
    ("shim.cpp", include_str!("shim.cpp")),
];
const COMPILER_FLAGS: &str =
    "-std=gnu++17 -w -pipe -fPIC -fvisibility=hidden -faligned-new -I. -include hooks.h -DVM_SC=0";
/// The optimization levels for code that runs in every cycle and for code that runs once.
const OPTIMIZATION_LEVELS: [&str; 2] = ["-O2", "-O0"];
/// Generated files are compiled in groups of about this size, since each compilation parses the runtime's
/// headers anew.
const GROUP_BYTES: usize = 600_000;

/// Returns a hash of the shim, the compiler flags and the rewrite rules, which all affect the built library.
pub fn compute_fingerprint() -> String {
    cache::compute_key(&(SHIM_FILES, COMPILER_FLAGS, OPTIMIZATION_LEVELS, super::rewrite::SOURCE)).to_string()
}

/// One invocation of the compiler.
struct CompilationUnit {
    files: Vec<PathBuf>,
    optimization_level: &'static str,
    /// The hash of the source text that the unit includes.
    input_hash: blake3::Hash,
    /// Whether the unit is Verilator's output, which may contain the DUT's embedded C++.
    is_generated: bool,
}

/// Writes the shim beside the generated code in `directory`, and returns the compiler's flags.
pub fn prepare_directory(
    tools: &Toolchain,
    sources: &DutSources,
    variant: BuildVariant,
    ports: &[Port],
    directory: &Path,
) -> Result<Vec<String>> {
    super::rewrite::rewrite_generated_code(directory, ports)?;
    let port_list: String = ports.iter().map(|port| format!("PTO_PORT({})\n", port.name)).collect();
    for (name, text) in SHIM_FILES.into_iter().chain([("ports.inc", port_list.as_str())]) {
        fs::write(directory.join(name), text)
            .with_context(|| format!("cannot write in {}", directory.display()))?;
    }
    let clock = sources.port_map.find_clock(ports).map(|port| format!("#define PTO_CLOCK {}\n", port.name));
    fs::write(directory.join("clock.h"), clock.unwrap_or_default())?;

    let runtime = tools.find_runtime_directory()?;
    let mut flags: Vec<String> = COMPILER_FLAGS.split(' ').map(String::from).collect();
    flags.extend([&runtime, &runtime.join("vltstd")].map(|include| format!("-I{}", include.display())));
    let switches =
        [("TRACE", variant.waves), ("TRACE_FST", variant.waves), ("COVERAGE", variant.code_coverage)];
    flags.extend(switches.map(|(name, is_enabled)| format!("-DVM_{name}={}", u8::from(is_enabled))));
    if !dpi::list_shared_libraries(sources).is_empty() {
        // A shared library may call the DUT's DPI exports and the functions of svdpi.h.
        flags.push("-fvisibility=default".into());
    }
    Ok(flags)
}

/// Compiles and links the C++ in `directory` with `dpi_code`, and returns the library's bytes.
pub fn build_library(
    cache: &BuildCache,
    tools: &Toolchain,
    flags: &[String],
    dpi_code: &DpiCode,
    variant: BuildVariant,
    directory: &Path,
) -> Result<Vec<u8>> {
    let runtime = tools.find_runtime_directory()?;
    // Waveform builds run short tests, where compile time exceeds simulation time, so they are not optimized.
    let units = plan_units(directory, &runtime, OPTIMIZATION_LEVELS[usize::from(variant.waves)])?;
    let compile = |index: usize, unit: &CompilationUnit| {
        let embedded_flags = if unit.is_generated { &dpi_code.embedded_flags[..] } else { &[] };
        // `unit.input_hash` does not cover the DUT's own headers.
        let key = embedded_flags.is_empty().then(|| {
            cache::compute_key(&(
                unit.input_hash.as_bytes(),
                flags,
                unit.optimization_level,
                SHIM_FILES[0],
                SHIM_FILES[2],
                tools,
            ))
        });
        if let Some(object) = key.and_then(|key| cache.find_entry(key)) {
            return Ok(object);
        }
        let (source, object) = (format!("unit{index}.cpp"), directory.join(format!("unit{index}.o")));
        let text: String =
            unit.files.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect();
        fs::write(directory.join(&source), text)?;
        let mut command = tools.compiler.create_command();
        toolchain::run_command(
            command
                .current_dir(directory)
                .args(flags)
                .args(embedded_flags)
                .args([unit.optimization_level, "-c", &source, "-o"])
                .arg(&object),
        )?;
        key.map_or(Ok(object.clone()), |key| cache.store_entry(key, &fs::read(&object)?))
    };
    let mut objects = parallel::map_items(parallel::get_core_count(), &units, compile)?;
    objects.extend(dpi_code.compile_files(&dpi_code.dpi_files)?);

    let link_objects = |objects: &[PathBuf]| {
        let mut link = tools.compiler.create_command();
        link.current_dir(directory)
            .args(["-shared", "-pthread", "-Wl,-z,defs", "-o", "design.so"])
            .args(objects);
        link.args(dpi_code.list_linker_arguments());
        if variant.waves {
            link.arg("-lz").args(runtime.join("fstcpp").exists().then_some("-llz4"));
        }
        toolchain::run_command(&mut link)
    };
    match link_objects(&objects) {
        Ok(_) => {
            for file in &dpi_code.testbench_files {
                print_diagnostic!("Skipped {}: the design calls no DPI function in it", file.display());
            }
        }
        Err(error) if dpi_code.testbench_files.is_empty() => return Err(error),
        Err(error) => {
            objects.extend(dpi_code.compile_files(&dpi_code.testbench_files).context(error)?);
            link_objects(&objects)?;
        }
    }
    Ok(fs::read(directory.join("design.so"))?)
}

/// Groups the generated files, the shim and the runtime into compilation units, slowest to compile first.
fn plan_units(
    directory: &Path,
    runtime: &Path,
    optimization_level: &'static str,
) -> Result<Vec<CompilationUnit>> {
    let mut names: Vec<PathBuf> =
        fs::read_dir(directory)?.flatten().map(|entry| entry.file_name().into()).collect();
    names.sort();
    let read_with_extensions = |extensions: &[&str]| -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let selected = names
            .iter()
            .filter(|name| extensions.iter().any(|extension| name.extension() == Some(extension.as_ref())));
        selected.map(|name| Ok((name.clone(), fs::read(directory.join(name))?))).collect()
    };
    let header_hash = cache::compute_key(&read_with_extensions(&["h", "inc"])?);
    let (cold, hot): (Vec<_>, Vec<_>) = read_with_extensions(&["cpp"])?
        .into_iter()
        .partition(|(name, _)| name.to_string_lossy().ends_with("__Slow.cpp"));

    let mut units = Vec::new();
    let kinds = [
        (hot, optimization_level, None, GROUP_BYTES),
        (cold, OPTIMIZATION_LEVELS[1], Some("power_up.h"), 4 * GROUP_BYTES),
    ];
    for (files, optimization_level, prelude, max_bytes) in kinds {
        let mut size = 0;
        let groups = files.chunk_by(|(_, text), _| {
            size = if size + text.len() < max_bytes { size + text.len() } else { 0 };
            size != 0
        });
        for group in groups.collect::<Vec<_>>() {
            let input_hash = cache::compute_key(&(header_hash.as_bytes(), group));
            let files =
                prelude.map(PathBuf::from).into_iter().chain(group.iter().map(|(name, _)| name.clone()));
            units.push(CompilationUnit {
                files: files.collect(),
                optimization_level,
                input_hash,
                is_generated: true,
            });
        }
    }
    // The makefile lists the parts of the runtime that this DUT needs.
    let makefile = fs::read_to_string(directory.join("Vdut_classes.mk"))?;
    for part in makefile
        .lines()
        .map(|line| line.trim_matches([' ', '\t', '\\']))
        .filter(|line| line.starts_with("verilated"))
    {
        let files = vec![runtime.join(format!("{part}.cpp"))];
        units.insert(
            0,
            CompilationUnit {
                files,
                optimization_level: OPTIMIZATION_LEVELS[0],
                input_hash: cache::compute_key(&part),
                is_generated: false,
            },
        );
    }
    Ok(units)
}
