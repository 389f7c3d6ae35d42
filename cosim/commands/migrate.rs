//! `migrate`: stored vectors with expectations from the current model.

use crate::report::OutputDirectory;
use crate::report::console::print_line;
use crate::suite::{MAX_FILE_BYTES, find_vector_files};
use crate::{Status, files, interrupt, manifest, parallel};
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::coverage::Coverage;
use pto_cosim::vector::{self, ChangeCause, ExpectationChange};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

const REPORT_FILE: &str = "migration.json";

const EXAMPLES: &str = "\
Example:
  pto-cosim migrate vectors --out vectors-migrated";

/// Rewrite the expectations of stored vectors from the current model
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Vectors (.csv), assembly (.s), or directories. They are not modified
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The directory for the migrated files and migration.json. It must not contain any input
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// An input file, and the path of its copy relative to the output directory.
struct InputFile {
    path: PathBuf,
    output_name: String,
}

/// One element of `files` in `migration.json`.
#[derive(Serialize)]
struct FileReport {
    input: String,
    output: String,
    tests: usize,
    changes: Vec<ExpectationChange>,
    #[serde(skip)]
    coverage: Coverage,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (inputs, manifests) = self.find_inputs()?;
        self.check_output_paths(inputs.iter().chain(&manifests))?;
        let output_directory = OutputDirectory::open(Some(&self.out))?;
        // One file's error does not stop the others.
        let results = parallel::map_items(parallel::get_core_count(), &inputs, |_, input| {
            interrupt::check_interrupted()?;
            Ok(migrate_file(input, &output_directory))
        })?;
        let (mut reports, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(report) => reports.push(report),
                Err(error) => errors.push(format!("{error:#}")),
            }
        }
        let reports_by_output: BTreeMap<_, _> =
            reports.iter().map(|report| (Path::new(&report.output), report)).collect();
        for input in &manifests {
            let directory = Path::new(&input.output_name).parent().unwrap_or(Path::new(""));
            let get_coverage = |name: &str| Some(&reports_by_output.get(&*directory.join(name))?.coverage);
            if let Some(text) = manifest::update_manifest(
                &input.path,
                &output_directory.path().join(directory),
                get_coverage,
            )? {
                output_directory.write_file(&input.output_name, &text)?;
            }
        }
        let report =
            serde_json::json!({ "isa": pto_cosim::ISA_REVISION, "files": reports, "errors": errors });
        let report_path = output_directory.write_file(REPORT_FILE, &serde_json::to_vec_pretty(&report)?)?;
        print_summary(&reports, &report_path);
        ensure!(errors.is_empty(), "{} files were not migrated:\n{}", errors.len(), errors.join("\n"));
        Ok(Status::Passed)
    }

    /// Returns the vector files, and the manifests of the directories that `paths` name or contain.
    fn find_inputs(&self) -> Result<(Vec<InputFile>, Vec<InputFile>)> {
        let (mut inputs, mut manifests) = (Vec::new(), Vec::new());
        for root in &self.paths {
            let base = if root.is_dir() { root } else { root.parent().unwrap_or(Path::new("")) };
            let create_input = |path: PathBuf| {
                let output_name = path.strip_prefix(base)?.to_str();
                let output_name =
                    output_name.with_context(|| format!("the name {} is not UTF-8", path.display()))?.into();
                anyhow::Ok(InputFile { path, output_name })
            };
            let paths = find_vector_files(root)?;
            let manifest_paths: BTreeSet<_> =
                paths.iter().map(|path| path.with_file_name(manifest::FILE_NAME)).collect();
            for path in manifest_paths.into_iter().filter(|path| root.is_dir() && path.is_file()) {
                manifests.push(create_input(path)?);
            }
            for path in paths {
                inputs.push(create_input(path)?);
            }
        }
        Ok((inputs, manifests))
    }

    /// Fails if an output could replace an input or another output.
    fn check_output_paths<'a>(&self, inputs: impl Iterator<Item = &'a InputFile> + Clone) -> Result<()> {
        let output_directory = self.out.canonicalize().ok();
        let mut input_directories = BTreeSet::new();
        let mut inputs_by_output = BTreeMap::new();
        for InputFile { path, output_name } in inputs.clone() {
            let resolved = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
            let directory = std::path::absolute(path)?.parent().unwrap_or(path).canonicalize()?;
            ensure!(
                output_directory
                    .as_ref()
                    .is_none_or(|out| !resolved.starts_with(out) && !directory.starts_with(out)),
                "--out {} contains the input {}; choose another directory",
                self.out.display(),
                path.display()
            );
            input_directories.extend([directory, resolved.with_file_name("")]);
            for name in [output_name.clone(), get_converted_name(output_name)] {
                if let Some(other) = inputs_by_output.insert(name.clone(), path) {
                    let (first, second) = (other.display(), path.display());
                    bail!("{first} and {second} would both be written to {name}; migrate them separately");
                }
            }
        }
        // A symbolic link in the output directory can lead back to an input directory.
        for input in inputs {
            let output = self.out.join(&input.output_name).with_file_name("");
            ensure!(
                !output.canonicalize().is_ok_and(|directory| input_directories.contains(&directory)),
                "{} is a directory of the input; choose another --out",
                output.display()
            );
        }
        Ok(())
    }
}

/// Returns the name of the CSV file that replaces the assembly file `name`.
fn get_converted_name(name: &str) -> String {
    format!("{name}.csv")
}

/// Migrates one file, and writes it only if all of its tests then pass on the model.
fn migrate_file(input: &InputFile, output_directory: &OutputDirectory) -> Result<FileReport> {
    let migration = vector::migrate(&input.path, &files::read_file(&input.path, MAX_FILE_BYTES)?)?;
    let output = if migration.is_converted {
        get_converted_name(&input.output_name)
    } else {
        input.output_name.clone()
    };
    let entries = vector::index_tests(Path::new(&output), &migration.text)?;
    let mut coverage = Coverage::default();
    for entry in &entries {
        let mut test_coverage = Coverage::default();
        let test = entry.parse(&migration.text[entry.span.clone()])?;
        test.run(&mut test.create_model(), &mut |step, retire, model| {
            test_coverage.sample(step, retire, model);
            ControlFlow::Continue(())
        })?;
        test.timing_config.iter().for_each(|config| test_coverage.discard_hazards_unless_full_rate(config));
        coverage.merge(&test_coverage);
    }
    output_directory.write_file(&output, &migration.text)?;
    let input = input.path.display().to_string();
    Ok(FileReport { input, output, tests: entries.len(), changes: migration.changes, coverage })
}

/// Prints each changed test's first change with its cause, and the totals.
fn print_summary(reports: &[FileReport], report_path: &Path) {
    let (mut changed_count, mut unexplained_count) = (0, 0);
    for report in reports {
        for changes in report.changes.chunk_by(|first, second| first.test == second.test) {
            let ExpectationChange { test, line, difference, cause } = &changes[0];
            changed_count += 1;
            unexplained_count += usize::from(*cause == ChangeCause::Unexplained);
            print_line(format!("{}:{line}: {test}: {difference}\n  cause: {cause}", report.input));
            if changes.len() > 1 {
                print_line(format!("  later steps that changed as a result: {}", changes.len() - 1));
            }
        }
    }
    let test_count: usize = reports.iter().map(|report| report.tests).sum();
    print_line(format!("Every change is listed in {}", report_path.display()));
    print_line(format!(
        "Migrated {test_count} tests in {} files: {changed_count} changed, {unexplained_count} of them unexplained",
        reports.len()
    ));
}
