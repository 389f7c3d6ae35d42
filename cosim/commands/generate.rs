//! `gen`: random tests as vector files, with expectations for every commit.

use crate::manifest::{self, CoverageRecord, FileRecord};
use crate::options::{Config, SelectionArgs, StimulusArgs};
use crate::report::console::{self, print_line};
use crate::report::{OutputDirectory, RunIdentity};
use crate::runner::{RunSetup, TestJob};
use crate::suite::{RandomBudget, Suite};
use crate::{Status, parallel};
use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use pto_cosim::coverage::Coverage;
use pto_cosim::model::Step;
use pto_cosim::profile::{Profile, Units};
use pto_cosim::stimulus;
use pto_cosim::vector::{self, Writer};
use serde::Serialize;
use std::collections::BinaryHeap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

const TESTS_PER_FILE: usize = 50;
/// The maximum number of tests that are held in memory at once.
const TESTS_PER_BATCH: usize = 200 * TESTS_PER_FILE;

const EXAMPLES: &str = "\
Examples:
  pto-cosim gen --seed 7 --tests 100 --out vectors
  pto-cosim gen --tests 5000 --minimal --config my/core.toml --out vectors";

/// Write random tests as vectors, with expectations
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The random seed. The same seed and options give identical files
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// The number of tests
    #[arg(long, default_value_t = 100, value_name = "N")]
    tests: u64,
    /// Keep only a small set of the tests that has the same functional coverage
    #[arg(long)]
    minimal: bool,
    /// The output directory for the vectors and their manifest [default: a new one under pto-results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The number of threads [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The DUT's TOML file, for its stimulus options and `[model]` choices
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    stimulus: StimulusArgs,
}

/// `manifest.json`. It is written last, so a directory without one is incomplete.
#[derive(Serialize)]
struct Manifest<'a> {
    tool: &'static str,
    isa: &'static str,
    format: u32,
    seed: u64,
    tests: usize,
    minimal: bool,
    options: &'a stimulus::Options,
    profile: &'a Profile,
    files: Vec<FileRecord>,
    coverage: CoverageRecord,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut config = self.stimulus.override_config(Config::load(self.config.as_deref())?)?;
        if config.design.rtl.is_some() {
            // `gen` does not build the DUT, so it cannot know that the DUT has version 2 of the port contract.
            config.design.units.get_or_insert(Units::empty());
        }
        let setup = RunSetup::new(None, self.seed, &config);
        setup.stimulus.check_units(setup.profile.units)?;
        let suite = Suite::new_random(RandomBudget::Count(self.tests), &self.selection);
        if self.selection.list {
            return suite.list_tests(&setup);
        }
        suite.check_patterns()?;
        ensure!(suite.iter_jobs().next().is_some(), "no test is selected");
        let (output_directory, thread_count) = (
            OutputDirectory::open(self.out.as_deref())?,
            self.jobs.map_or_else(parallel::get_core_count, usize::from),
        );
        let (files, coverage) = if self.minimal {
            let jobs = select_minimal_set(&suite, &setup, thread_count)?;
            write_files(&output_directory, Some(jobs.len() as u64), jobs.into_iter(), &setup, thread_count)?
        } else {
            write_files(
                &output_directory,
                suite.count_selected_tests(),
                suite.iter_jobs(),
                &setup,
                thread_count,
            )?
        };
        let manifest = Manifest {
            tool: env!("CARGO_PKG_VERSION"),
            isa: pto_cosim::ISA_REVISION,
            format: vector::FORMAT_VERSION,
            seed: self.seed,
            tests: files.iter().map(|file| file.tests).sum(),
            minimal: self.minimal,
            options: &setup.stimulus,
            profile: &setup.profile,
            files,
            coverage: CoverageRecord::new(
                RunIdentity::new(&setup, &suite).create_coverage_plan()?.summarize_coverage(&coverage),
            ),
        };
        output_directory.write_file(manifest::FILE_NAME, &serde_json::to_vec_pretty(&manifest)?)?;
        console::format_omitted_bins(&manifest.coverage.omitted).iter().for_each(print_line);
        let CoverageRecord { hit, bins, .. } = manifest.coverage;
        print_line(format!(
            "Wrote {} tests to {}, reaching {hit} of {bins} functional bins",
            manifest.tests,
            output_directory.path().display()
        ));
        Ok(Status::Passed)
    }
}

fn split_batches(mut jobs: impl Iterator<Item = TestJob>) -> impl Iterator<Item = Vec<TestJob>> {
    std::iter::repeat_with(move || jobs.by_ref().take(TESTS_PER_BATCH).collect::<Vec<_>>())
        .take_while(|batch| !batch.is_empty())
}

/// Returns a small subset of the tests of `suite` that hits the same functional bins.
fn select_minimal_set(suite: &Suite, setup: &RunSetup, thread_count: usize) -> Result<Vec<TestJob>> {
    let progress_bar = console::create_progress_bar(suite.count_selected_tests(), "tests");
    let (mut jobs, mut bins) = (Vec::new(), Vec::new());
    for batch in split_batches(suite.iter_jobs()) {
        bins.extend(parallel::map_items(thread_count, &batch, |_, job| {
            collect_hit_bins(job, setup).inspect(|_| progress_bar.inc(1))
        })?);
        jobs.extend(batch);
        (jobs, bins) =
            find_set_cover(&bins).into_iter().map(|index| (jobs[index].clone(), bins[index].clone())).unzip();
    }
    progress_bar.finish_and_clear();
    Ok(jobs)
}

/// Writes `jobs` as vector files, and returns the files' records and the total coverage.
fn write_files(
    output_directory: &OutputDirectory,
    job_count: Option<u64>,
    jobs: impl Iterator<Item = TestJob>,
    setup: &RunSetup,
    thread_count: usize,
) -> Result<(Vec<FileRecord>, Coverage)> {
    let progress_bar = console::create_progress_bar(job_count, "tests");
    let (mut files, mut coverage) = (Vec::new(), Coverage::default());
    for batch in split_batches(jobs) {
        let chunks: Vec<_> = batch.chunks(TESTS_PER_FILE).collect();
        for (file, file_coverage) in parallel::map_items(thread_count, &chunks, |_, jobs| {
            write_file(output_directory, jobs, setup, &progress_bar)
        })? {
            files.push(file);
            coverage.merge(&file_coverage);
        }
    }
    progress_bar.finish_and_clear();
    Ok((files, coverage))
}

fn write_file(
    output_directory: &OutputDirectory,
    jobs: &[TestJob],
    setup: &RunSetup,
    progress_bar: &ProgressBar,
) -> Result<(FileRecord, Coverage)> {
    let name = format!("{}.csv", jobs[0].name);
    let (path, file) = output_directory.create_file(&name)?;
    let mut coverage = Coverage::default();
    let write = || {
        let mut writer = Writer::new(file)?;
        for job in jobs {
            let program = job.load_program(setup).map_err(|verdict| anyhow!("{verdict:?}"))?;
            writer.begin_test(&job.name, Some(program.timing_config))?;
            let (mut write_result, mut test_coverage) = (Ok(()), Coverage::default());
            let mut is_first_step = true;
            let run_result = program.run(&mut setup.create_model(), &mut |step, retire, model| {
                test_coverage.sample(step, retire, model);
                // The `disable` row also names the units that the profile lacks, so that the test runs on any DUT.
                if std::mem::take(&mut is_first_step) {
                    write_result = writer.write_stimulus(&Step::DisableUnits(!model.get_enabled_units()));
                }
                if write_result.is_ok() && !matches!(step, Step::DisableUnits(_)) {
                    write_result = writer.write_step(step, retire, model);
                }
                if write_result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            write_result?;
            run_result.map_err(|verdict| anyhow!("{verdict:?}"))?;
            test_coverage.discard_hazards_unless_full_rate(&program.timing_config);
            coverage.merge(&test_coverage);
            progress_bar.inc(1);
        }
        writer.finish()?;
        anyhow::Ok(crate::files::hash_file(&path)?)
    };
    let blake3 = write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok((FileRecord { name, tests: jobs.len(), blake3 }, coverage))
}

/// Returns the indices of the functional bins that `job` hits.
fn collect_hit_bins(job: &TestJob, setup: &RunSetup) -> Result<Vec<usize>> {
    let mut coverage = Coverage::default();
    let timing_config =
        job.observe_on_model(setup, |step, retire, model| coverage.sample(step, retire, model))?;
    coverage.discard_hazards_unless_full_rate(&timing_config);
    Ok(coverage.iter_hit_bins().collect())
}

/// Greedy set cover: returns the sorted indices of a subset of `sets` that has the same union.
fn find_set_cover(sets: &[Vec<usize>]) -> Vec<usize> {
    let mut covered = vec![false; sets.iter().flatten().max().map_or(0, |last| last + 1)];
    // A set's gain never increases, so it is recomputed only when the set reaches the top of the heap.
    let mut gains: BinaryHeap<_> = sets.iter().map(Vec::len).zip(0..).collect();
    let mut selected_indices = Vec::new();
    while let Some((cached_gain @ 1.., index)) = gains.pop() {
        let set: &Vec<usize> = &sets[index];
        let gain = set.iter().filter(|&&bin| !covered[bin]).count();
        if gain < cached_gain {
            gains.push((gain, index));
        } else {
            set.iter().for_each(|&bin| covered[bin] = true);
            selected_indices.push(index);
        }
    }
    selected_indices.sort_unstable();
    selected_indices
}
