//! Runs Verilator on a DUT, and reports which files Verilator read.

use super::BuildVariant;
use super::sources::{DutSources, FileKind};
use super::toolchain::{self, Toolchain};
use anyhow::{Result, bail};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Without `-fno-dedup`, registers with the same logic are merged in some builds, and share a power-up value.
pub const FLAGS: &str = "--cc --prefix Vdut --assert --no-timing -Wno-fatal --x-assign unique --x-initial unique \
                         -O3 -fno-dedup --output-split 12000 --output-split-cfuncs 3000";
/// Flags that leave loops rolled, which reduces both build time and simulation time.
pub const ROLLED_LOOP_FLAGS: [&str; 2] = ["--unroll-count", "4"];
const UNKNOWN_PARAMETERS_ERROR: &str = "Parameters from the command line were not found in the design:";

/// The Verilog inputs of one run of Verilator.
pub struct VerilatorInputs {
    /// The files that Verilator read, including `include` files.
    pub files: BTreeSet<PathBuf>,
    /// Whether any file contains embedded C++, such as a `$c` call.
    pub has_embedded_cpp: bool,
    has_loop_waiver: bool,
}

/// Writes the DUT's C++ into `output_directory`, which must be empty.
pub fn verilate(
    tools: &Toolchain,
    sources: &DutSources,
    variant: BuildVariant,
    output_directory: &Path,
) -> Result<VerilatorInputs> {
    let mut diagnostics = run_with_retries(tools, sources, variant, true, output_directory)?;
    let inputs = read_inputs(tools, sources, output_directory)?;
    // With BLKLOOPINIT waived, a rolled loop of nonblocking array assignments is miscompiled.
    if inputs.has_loop_waiver {
        diagnostics = run_with_retries(tools, sources, variant, false, output_directory)?;
    }
    if !sources.quiet {
        remove_statistics(&diagnostics).lines().for_each(|line| print_diagnostic!("{line}"));
    }
    reject_timing(sources, output_directory)?;
    Ok(inputs)
}

/// Runs Verilator into an emptied `output_directory`, and retries after each error that a change of options
/// can fix. Returns Verilator's diagnostics.
pub fn run_with_retries(
    tools: &Toolchain,
    sources: &DutSources,
    variant: BuildVariant,
    mut rolls_loops: bool,
    output_directory: &Path,
) -> Result<String> {
    let mut sources = sources.clone();
    loop {
        for entry in fs::read_dir(output_directory)? {
            fs::remove_file(entry?.path())?;
        }
        let error = match run_verilator(tools, &sources, variant, rolls_loops, output_directory) {
            Ok(diagnostics) => return Ok(diagnostics),
            Err(error) => error,
        };
        crate::interrupt::check_interrupted()?;
        let message = error.to_string();
        // Verilator rejects some common loops, such as the reset of an array, unless it may unroll them.
        if rolls_loops && ["BLKLOOPINIT", "unroll"].iter().any(|text| message.contains(text)) {
            rolls_loops = false;
        } else if !remove_unknown_parameters(&mut sources, &message) && !remove_repeated_files(&mut sources) {
            let invalid_option =
                message.split_once("Invalid option: ").and_then(|(_, rest)| rest.split_whitespace().next());
            let is_invalid =
                |option: &str| invalid_option.map(|name| name.trim_end_matches('.')) == Some(option);
            return Err(match sources.option_locations.iter().find(|(option, _)| is_invalid(option)) {
                Some((option, location)) => error.context(format!("{location}: unknown option {option}")),
                None => error,
            });
        }
    }
}

fn run_verilator(
    tools: &Toolchain,
    sources: &DutSources,
    variant: BuildVariant,
    rolls_loops: bool,
    output_directory: &Path,
) -> Result<String> {
    let mut command = tools.verilator.create_command();
    command.current_dir(&sources.root).args(FLAGS.split_whitespace()).arg("--Mdir").arg(output_directory);
    command.args(rolls_loops.then_some(ROLLED_LOOP_FLAGS).into_iter().flatten());
    command.args(["--top-module", &sources.top]).args(&sources.arguments).args(variant.get_verilator_flags());
    for directory in &sources.search_directories {
        command.arg("-y").arg(directory);
    }
    // The files are already resolved, so Verilator's search must not find others of the same relative names.
    let disambiguate = |file: &PathBuf| {
        let mut directories =
            sources.search_directories.iter().filter(|directory| *directory != Path::new("."));
        let is_shadowed = directories.any(|directory| sources.root.join(directory).join(file).exists());
        if is_shadowed { sources.root.join(file) } else { file.clone() }
    };
    command.args(sources.list_files(FileKind::Verilog).map(disambiguate));
    for library in &sources.libraries {
        command.arg("-v").arg(disambiguate(library));
    }
    toolchain::run_command(&mut command)
}

/// Removes the parameters that Verilator's `message` reports as unknown. Returns whether there were any.
fn remove_unknown_parameters(sources: &mut DutSources, message: &str) -> bool {
    let names = message.lines().find_map(|line| line.split_once(UNKNOWN_PARAMETERS_ERROR));
    let Some((_, names)) = names.filter(|_| sources.ignore_unknown_parameters) else { return false };
    let argument_count = sources.arguments.len();
    sources.arguments.retain(|argument| {
        let setting =
            ["-G", "--G", "-pvalue+", "--pvalue+"].iter().find_map(|option| argument.strip_prefix(option));
        let name = setting.and_then(|setting| setting.split('=').next());
        !names.split_whitespace().any(|unknown| Some(unknown) == name)
    });
    sources.arguments.len() < argument_count
}

/// Keeps only the first of each file's entries, for nested lists that share a file which Verilator cannot read
/// twice. Returns whether any was repeated.
fn remove_repeated_files(sources: &mut DutSources) -> bool {
    let (file_count, mut seen) = (sources.files.len(), BTreeSet::new());
    sources.files.retain(|file| seen.insert(sources.root.join(file).canonicalize().unwrap_or(file.clone())));
    sources.files.len() < file_count
}

/// Fails if the DUT has delays that `--timing` schedules: the testbench evaluates only once per clock edge.
fn reject_timing(sources: &DutSources, output_directory: &Path) -> Result<()> {
    if fs::read_to_string(output_directory.join("Vdut_classes.mk"))?.contains("VM_TIMING = 1") {
        let origin =
            sources.option_locations.iter().rfind(|(option, _)| option.trim_start_matches('-') == "timing");
        bail!(
            "{}--timing is not supported for a design that has delays or event controls inside processes. \
             Remove it, or override it with --verilator-arg=--no-timing, to ignore the delays",
            origin.map(|(_, location)| format!("{location}: ")).unwrap_or_default()
        );
    }
    Ok(())
}

fn read_inputs(tools: &Toolchain, sources: &DutSources, output_directory: &Path) -> Result<VerilatorInputs> {
    // Lines like `S size inode times... "name"` name the sources, and Verilator's own files.
    let record = fs::read_to_string(output_directory.join("Vdut__verFiles.dat"))?;
    let names =
        record.lines().filter(|line| line.starts_with("S ")).filter_map(|line| line.rsplit('"').nth(1));
    let runtime = tools.find_runtime_directory()?;
    let names =
        names.map(Path::new).filter(|name| !name.starts_with(&runtime) && !name.ends_with("verilator_bin"));
    let listed = sources.list_files(FileKind::Verilog).chain(&sources.libraries).map(PathBuf::as_path);
    let mut files: BTreeSet<_> = names.chain(listed).map(strip_current_directory).collect();
    files.retain(|name| sources.root.join(name).is_file());

    let (mut has_embedded_cpp, mut has_loop_waiver) = (false, false);
    let mut scan_text = |text: &str| {
        let is_cpp_call = |rest: &str| {
            rest.starts_with("pure")
                || rest.trim_start_matches(char::is_numeric).trim_start().starts_with('(')
        };
        has_embedded_cpp |= text.contains("`systemc_") || text.split("$c").skip(1).any(is_cpp_call);
        has_loop_waiver |= text.to_ascii_uppercase().contains("BLKLOOPINIT");
    };
    scan_text(&sources.arguments.join(" "));
    for name in &files {
        scan_text(&String::from_utf8_lossy(&fs::read(sources.root.join(name))?));
    }
    Ok(VerilatorInputs { files, has_embedded_cpp, has_loop_waiver })
}

impl VerilatorInputs {
    /// Returns the files that were read, and every other path at which Verilator's search could find a
    /// replacement.
    pub fn list_dependencies(&self, sources: &DutSources) -> BTreeSet<PathBuf> {
        let extensions = sources.list_library_extensions();
        let directories = [&sources.search_directories[..], &[PathBuf::new()]].concat();
        let mut dependencies = self.files.clone();
        for name in self.files.iter().filter(|name| !sources.files.contains(name)) {
            let stem = name.with_extension("");
            let spellings =
                extensions.iter().map(|extension| PathBuf::from(format!("{}{extension}", stem.display())));
            // A module is searched for under every extension, and an include only under its own name.
            let is_module = extensions
                .iter()
                .any(|extension| !extension.is_empty() && name.to_string_lossy().ends_with(extension));
            for spelling in spellings.filter(|_| is_module).chain([name.clone()]) {
                dependencies.extend(list_search_candidates(&spelling, &directories));
            }
        }
        dependencies
    }
}

/// Returns `name`, and every path at which a search of `directories` for it could find another file.
pub fn list_search_candidates(name: &Path, directories: &[PathBuf]) -> Vec<PathBuf> {
    let spellings =
        directories.iter().filter_map(|directory| name.strip_prefix(strip_current_directory(directory)).ok());
    let candidates =
        spellings.flat_map(|spelling| directories.iter().map(move |directory| directory.join(spelling)));
    candidates.chain([name.into()]).map(|path| strip_current_directory(&path)).collect()
}

fn strip_current_directory(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).into()
}

/// Drops the statistics that recent releases print after every run.
fn remove_statistics(output: &str) -> String {
    output.split_inclusive('\n').filter(|line| !line.starts_with("- V")).collect()
}
