//! Writes one copy of a DUT that contains many mutants, omitting those that Verilator rejects or optimizes
//! away.

use super::MutationArgs;
use super::instrument::{InstrumentedFile, MUTANT_ID_MARKER};
use super::mutant::Mutant;
use super::sites::SiteInventory;
use crate::dut::{self, DutSources, VerilatedOutput};
use crate::interrupt;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

const SELECTOR_FILES: [&str; 2] = ["pto_mutant_selector.sv", "pto_mutant_selector.cpp"];

/// One of a DUT's files.
#[derive(Debug)]
pub struct SourceFile {
    /// The path as passed to Verilator.
    pub name: PathBuf,
    pub text: String,
}

/// An instrumented DUT.
#[derive(Debug)]
pub struct InstrumentedDut {
    pub sources: DutSources,
    /// The original files, indexed by [`file_index`](super::sites::MutationSite::file_index).
    pub files: Vec<SourceFile>,
    pub mutants: Vec<Mutant>,
    /// The number of mutation sites in the DUT.
    pub site_count: usize,
    /// The sampled mutants that do not compile.
    pub rejected: Vec<Mutant>,
    /// The sampled mutants that elaboration removes, such as those in a module that is never instantiated.
    pub elided: Vec<Mutant>,
    /// The `file:line` of each region with a parse error.
    pub unparsed: Vec<String>,
}

/// Injects `args.mutants` mutants, at most one per site, into a copy of `design` under `directory`.
pub fn inject_mutants(
    design: &DutSources,
    args: &MutationArgs,
    seed: u64,
    directory: &Path,
) -> Result<InstrumentedDut> {
    let mutant_count = args.mutants.get();
    let files = read_files(design)?;
    let mut inventory = SiteInventory::from_texts(files.iter().map(|file| file.text.as_str()));
    inventory.sites.retain(|site| args.modules.is_empty() || args.modules.contains(&site.module));
    if let Some(name) =
        args.modules.iter().find(|name| inventory.sites.iter().all(|site| site.module != **name))
    {
        bail!("the DUT has no module or package `{name}` with a mutation site");
    }
    let unparsed = inventory
        .unparsed_regions
        .iter()
        .map(|&(file, line)| format!("{}:{line}", files[file].name.display()));
    let (unparsed, site_count) = (unparsed.collect(), inventory.sites.len());
    let copy = InstrumentedCopy::new(design, &files, site_count, directory)?;

    let mut candidates = Mutant::sample_sites(inventory.sites, seed).into_iter();
    let (mut mutants, mut rejected, mut elided) = (Vec::new(), Vec::new(), Vec::new());
    while mutants.len() < mutant_count && candidates.len() > 0 {
        // Oversample, so that a few rejected or elided mutants do not require another run of Verilator.
        let missing_count = mutant_count - mutants.len();
        let batch = candidates.by_ref().take(missing_count.saturating_add(missing_count / 4 + 20)).collect();
        let (compiled, cpp) = copy.filter_compilable(batch, &mut rejected)?;
        let present_ids = parse_numbers_after(MUTANT_ID_MARKER, &cpp);
        let (used, absent): (Vec<_>, Vec<_>) =
            compiled.into_iter().partition(|mutant| present_ids.contains(&mutant.id));
        mutants.extend(used);
        elided.extend(absent);
    }
    mutants.sort_by_key(|mutant| mutant.id);
    if let Some(first_surplus_id) = mutants.get(mutant_count).map(|mutant| mutant.id) {
        for list in [&mut mutants, &mut rejected, &mut elided] {
            list.retain(|mutant| mutant.id < first_surplus_id);
        }
    }
    ensure!(!mutants.is_empty(), "found no mutation site under module {}", design.top);
    copy.write_files(&mutants)?;
    Ok(InstrumentedDut { sources: copy.sources, files, mutants, site_count, rejected, elided, unparsed })
}

/// Reads every file that Verilator reads for `design`, including `include` files.
fn read_files(design: &DutSources) -> Result<Vec<SourceFile>> {
    let read = |name: PathBuf| {
        let path = design.root.join(&name);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(SourceFile { name, text: String::from_utf8_lossy(&bytes).into_owned() })
    };
    dut::verilate_only(design)?.files.into_iter().map(read).collect()
}

fn parse_numbers_after(marker: &str, text: &str) -> HashSet<usize> {
    text.split(marker).skip(1).filter_map(|rest| rest.split_once([';', ' '])?.0.parse().ok()).collect()
}

/// The instrumented copy. Each file keeps its full path under `directory`, so that includes resolve as
/// before.
struct InstrumentedCopy<'a> {
    sources: DutSources,
    files: &'a [SourceFile],
    directory: &'a Path,
}

impl<'a> InstrumentedCopy<'a> {
    fn new(
        design: &DutSources,
        files: &'a [SourceFile],
        site_count: usize,
        directory: &'a Path,
    ) -> Result<Self> {
        let mut sources = design.relocate_verilog(|name| relocate_path(directory, name));
        sources.files.extend(SELECTOR_FILES.map(PathBuf::from));
        sources.arguments.extend(["--error-limit", "10000"].map(String::from));
        // Mutants cause warnings about latches, loops and out-of-range selects, which the user cannot fix.
        sources.quiet = true;
        let bind = format!("bind {} pto_mutant_selector pto_mutant_selector ();\n", design.top);
        write_file(&sources.root.join(SELECTOR_FILES[0]), &[include_str!("selector.sv"), &bind].concat())?;
        let define = format!("#define PTO_MUTANTS {site_count}\n");
        write_file(&sources.root.join(SELECTOR_FILES[1]), &[&define, include_str!("selector.cpp")].concat())?;
        Ok(Self { sources, files, directory })
    }

    fn write_files(&self, mutants: &[Mutant]) -> Result<Vec<InstrumentedFile>> {
        let write = |(index, file): (usize, &SourceFile)| {
            let instrumented = InstrumentedFile::new(
                &file.text,
                mutants.iter().filter(|mutant| mutant.site.file_index == index),
            );
            write_file(
                &self.sources.root.join(relocate_path(self.directory, &file.name)),
                &instrumented.text,
            )?;
            Ok(instrumented)
        };
        self.files.iter().enumerate().map(write).collect()
    }

    /// Returns the mutants that compile, with their C++, and moves the others to `rejected`.
    fn filter_compilable(
        &self,
        mut mutants: Vec<Mutant>,
        rejected: &mut Vec<Mutant>,
    ) -> Result<(Vec<Mutant>, String)> {
        loop {
            let instrumented = self.write_files(&mutants)?;
            let error = match dut::verilate_only(&self.sources) {
                Ok(VerilatedOutput { cpp, .. }) => return Ok((mutants, cpp)),
                Err(error) if mutants.is_empty() => {
                    return Err(error.context("the copy of the DUT fails to build without mutants"));
                }
                Err(error) => format!("{error:#}"),
            };
            interrupt::check_interrupted()?;
            let errors = error.split("\n%").filter(|message| message.starts_with("Error"));
            let find_cause = |message: &str| {
                message.lines().find_map(|line| self.find_failing_mutant(line, &instrumented))
            };
            let failing_ids: HashSet<_> = errors.filter_map(find_cause).collect();
            if failing_ids.is_empty() && mutants.len() > 1 {
                // The error identifies no mutant, so bisect `mutants`.
                let second = mutants.split_off(mutants.len() / 2);
                let (first, second) =
                    (self.filter_compilable(mutants, rejected)?, self.filter_compilable(second, rejected)?);
                return Ok(([first.0, second.0].concat(), first.1 + &second.1));
            }
            rejected.extend(
                mutants.extract_if(.., |mutant| failing_ids.is_empty() || failing_ids.contains(&mutant.id)),
            );
        }
    }

    /// Returns the ID of the mutant at the ` file:line:column:` location in `message`.
    fn find_failing_mutant(&self, message: &str, instrumented: &[InstrumentedFile]) -> Option<usize> {
        self.files.iter().zip(instrumented).find_map(|(file, instrumented)| {
            let name = format!("{}:", relocate_path(self.directory, &file.name).display());
            let (_, rest) =
                message.split_once(&format!(" {name}")).or(message.split_once(&format!(" ./{name}")))?;
            instrumented.find_mutant_at_line(rest.split(':').next()?.parse().ok()?)
        })
    }
}

/// Maps an absolute path `name` to the same path under `directory`. A relative path is returned unchanged.
fn relocate_path(directory: &Path, name: &Path) -> PathBuf {
    name.strip_prefix("/").map_or(name.to_owned(), |relative| directory.join(relative))
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let saved = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    saved.with_context(|| format!("cannot write {}", path.display()))
}
