//! Runs a suite on the unmutated DUT, and then against each mutant until its first failure.

use super::mutant::Mutant;
use crate::interrupt::Interrupted;
use crate::parallel;
use crate::report::console;
use crate::runner::{RunSetup, TestJob, Verdict, Worker};
use crate::triage::{self, FailureCase};
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::scoreboard::{Mismatch, MismatchField};
use serde::Serialize;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// The number of baseline tests in each batch that a worker runs.
const BATCH_SIZE: usize = 64;

/// The mechanism that detected a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DetectionKind {
    Comparator,
    /// The DUT stopped the simulation, as with an assertion or `$fatal`.
    Assertion,
    Hang,
    Crash,
}

impl DetectionKind {
    fn from_mismatch(mismatch: &Mismatch) -> Self {
        match mismatch.field {
            MismatchField::Hang | MismatchField::Spin => Self::Hang,
            // Verilator aborts on a combinational loop that does not converge.
            MismatchField::Stop if mismatch.actual.contains("converge") => Self::Hang,
            MismatchField::Stop => Self::Assertion,
            MismatchField::Crash => Self::Crash,
            _ => Self::Comparator,
        }
    }
}

/// A mutant's first failure.
#[derive(Clone, Debug, Serialize)]
pub struct MutantDetection {
    pub by: DetectionKind,
    pub test: String,
    /// The number of blocks that the whole suite, run in order, executes up to the failure.
    pub blocks: u64,
    /// The block count of the shrunk failing test, if `--shrink` was given.
    pub shrunk_blocks: Option<usize>,
}

/// The result of running the suite against one mutant.
#[derive(Clone, Debug, Serialize)]
pub struct MutantResult {
    /// `None` if the mutant survived.
    pub kill: Option<MutantDetection>,
    /// The number of tests that reach the mutant.
    pub reached_by: usize,
}

/// The unmutated DUT failed a test, so no mutant can be scored.
#[derive(Debug, thiserror::Error)]
#[error(
    "the unmutated design fails {test}: {mismatch}. For details, use `pto-cosim run` with the same options"
)]
pub struct BaselineFailed {
    test: String,
    mismatch: String,
}

/// A test that the unmutated DUT passed.
struct PassedTest {
    job: TestJob,
    block_count: u64,
    /// One byte per mutant ID. Zero means that the mutant would behave exactly as the unmutated DUT in this
    /// test.
    reached: Vec<u8>,
}

/// The tests that an instrumented DUT passes with no mutant selected.
pub struct UnmutatedBaseline<'a> {
    setup: &'a RunSetup,
    tests: Vec<PassedTest>,
}

fn prepend_plusarg(setup: &RunSetup, plusarg: String) -> RunSetup {
    // Of two plusargs with the same name, the first takes effect.
    RunSetup { plusargs: [&[plusarg], &setup.plusargs[..]].concat(), ..setup.clone() }
}

impl<'a> UnmutatedBaseline<'a> {
    /// Runs `jobs` on the unmutated DUT, which writes its reachability reports to `temp_directory`.
    pub fn run(
        setup: &'a RunSetup,
        worker_count: usize,
        jobs: &[TestJob],
        temp_directory: &Path,
    ) -> Result<Self> {
        let progress_bar = console::create_progress_bar(Some(jobs.len() as u64), "tests");
        let batches: Vec<_> = jobs.chunks(BATCH_SIZE).collect();
        let passed = parallel::map_items(worker_count, &batches, |index, batch| {
            let report_path = temp_directory.join(format!("reached-{index}"));
            let setup = prepend_plusarg(setup, format!("+reached={}", report_path.display()));
            let mut worker = Worker::new(&setup);
            let tests = batch
                .iter()
                .inspect(|_| progress_bar.inc(1))
                .map(|job| run_baseline_test(&mut worker, job, &report_path));
            tests.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        });
        progress_bar.finish_and_clear();
        let baseline = Self { setup, tests: passed?.into_iter().flatten().collect() };
        ensure!(baseline.count_blocks() > 0, "the selected tests compare no blocks");
        Ok(baseline)
    }

    pub fn count_tests(&self) -> usize {
        self.tests.len()
    }

    pub fn count_blocks(&self) -> u64 {
        self.tests.iter().map(|test| test.block_count).sum()
    }

    /// Returns the result of each of `mutants`, in order. After a signal, stops at the first unfinished
    /// mutant.
    pub fn run_mutants(
        &self,
        worker_count: usize,
        mutants: &[Mutant],
        shrink_time: Option<Duration>,
    ) -> Result<Vec<MutantResult>> {
        let progress_bar = console::create_progress_bar(Some(mutants.len() as u64), "mutants");
        let results = parallel::map_items(worker_count, mutants, |_, mutant| {
            match self.run_mutant(mutant.id, shrink_time) {
                Err(error) if error.is::<Interrupted>() => Ok(None),
                result => result.map(Some).inspect(|_| progress_bar.inc(1)),
            }
        });
        progress_bar.finish_and_clear();
        Ok(results?.into_iter().map_while(|result| result).collect())
    }

    fn run_mutant(&self, id: usize, shrink_time: Option<Duration>) -> Result<MutantResult> {
        let setup = prepend_plusarg(self.setup, format!("+mutant={id}"));
        let mut worker = Worker::new(&setup);
        let reaches = |test: &PassedTest| test.reached.get(id) != Some(&0);
        let reached_by = self.tests.iter().filter(|test| reaches(test)).count();
        let mut blocks = 0;
        for test in &self.tests {
            if reaches(test) {
                let result = worker.run_job(&test.job)?.result;
                match result.verdict {
                    Verdict::Passed => {}
                    Verdict::Failed(failure) => {
                        let (by, blocks) = (
                            DetectionKind::from_mismatch(&failure.mismatch),
                            blocks + result.counts.blocks + 1,
                        );
                        let shrink_failure = |time_limit| {
                            triage::shrink_case(
                                FailureCase::rebuild(&test.job, &setup, *failure)?,
                                &setup,
                                time_limit,
                            )
                        };
                        let shrunk_blocks =
                            shrink_time.map(shrink_failure).transpose()?.map(|case| case.count_blocks());
                        return Ok(MutantResult {
                            kill: Some(MutantDetection { by, test: result.name, blocks, shrunk_blocks }),
                            reached_by,
                        });
                    }
                    Verdict::Unsupported(cause) | Verdict::Excluded(cause) | Verdict::Error(cause) => {
                        bail!("{cause} (in {}, with mutant {id})", result.name)
                    }
                }
            }
            blocks += test.block_count;
        }
        Ok(MutantResult { kill: None, reached_by })
    }
}

/// Runs one baseline test, which must pass. Returns `None` if the configuration excludes the test.
fn run_baseline_test(worker: &mut Worker, job: &TestJob, report_path: &Path) -> Result<Option<PassedTest>> {
    let result = worker.run_job(job)?.result;
    match result.verdict {
        Verdict::Passed => {}
        Verdict::Excluded(_) => return Ok(None),
        Verdict::Failed(failure) => {
            bail!(BaselineFailed { test: result.name, mismatch: failure.mismatch.to_string() })
        }
        Verdict::Unsupported(cause) | Verdict::Error(cause) => bail!("{cause} (in {})", result.name),
    }
    let reached = fs::read(report_path).and_then(|reached| fs::remove_file(report_path).map(|()| reached));
    let reached =
        reached.with_context(|| format!("the DUT did not report which mutants test {} reaches", job.name))?;
    // The test is known to apply, so no worker need check that again.
    Ok(Some(PassedTest {
        job: TestJob { is_optional: false, is_required: false, ..job.clone() },
        block_count: result.counts.blocks,
        reached,
    }))
}
