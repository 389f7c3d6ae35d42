//! `check`: compares logs from another simulator with the model.

use crate::Status;
use crate::options::{Config, SelectionArgs};
use crate::regression::{Regression, ReportSink};
use crate::report::{DesignIdentity, OutputDirectory, RunIdentity};
use crate::runner::{Failure, RunSetup, TestJob, TestReport, TestSource, Verdict, compare_program};
use crate::suite::Suite;
use crate::triage::TriageOptions;
use anyhow::Result;
use pto_cosim::coverage::Coverage;
use pto_cosim::log::{Log, LogError, LogHeader, Playback, PlaybackError};
use pto_cosim::model::Model;
use pto_cosim::passive::PassiveChecker;
use pto_cosim::timing_config::TimingConfig;
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLES: &str = "\
Examples:
  pto-cosim check vec/random-0.csv random-0.log
  pto-cosim check vec logs/*.log --config my/core.toml
  pto-cosim check --trace run.log";

/// Compare logs from another simulator with the model
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The vector file that the testbench drove, or a directory of vector files
    #[arg(required_unless_present = "trace")]
    vectors: Option<PathBuf>,
    /// The testbench's logs, which together must contain every test exactly once
    #[arg(required_unless_present = "trace", value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Check these logs with no vectors: the commands and the memory contents come from the logs themselves
    #[arg(long, num_args = 1.., value_name = "LOG", conflicts_with_all = ["vectors", "logs"])]
    trace: Vec<PathBuf>,
    /// The DUT's TOML file, for its optional units, numerics and ulp bounds
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The output directory [default: a new one under pto-results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        // Read the vectors before the output directory is cleared, since they may be dumps in that directory.
        let suite = Suite::from_files(self.vectors.as_slice(), &SelectionArgs::default());
        let (output_directory, suite) = (OutputDirectory::open(self.out.as_deref())?, suite?);
        let mut setup = RunSetup::new(None, 1, &Config::load(self.config.as_deref())?);
        anyhow::ensure!(
            !setup.profile.connection.posted_writes || self.vectors.is_none(),
            "[design] posted_writes needs the lockstep testbench or --trace, since pto_bench does not wait for posted writes"
        );
        let mut logs = self.logs.iter().chain(&self.trace).map(|path| (path, Log::open(path))).peekable();
        let header = logs.peek().and_then(|(_, log)| Some(log.as_ref().ok()?.header().clone()));
        header
            .iter()
            .for_each(|header| setup.profile.apply_interface(&header.interface, setup.declared_units));
        setup.profile.is_passive = self.vectors.is_none();
        let run = RunIdentity {
            design: header.as_ref().map(create_design_identity),
            ..RunIdentity::new(&setup, &suite)
        };

        let replay_options = self.config.iter().map(|path| format!("--config={}", path.display())).collect();
        let triage = TriageOptions { replay_options, ..TriageOptions::default() };
        let regression = Regression {
            setup: &setup,
            worker_count: 1,
            output_directory: &output_directory,
            triage,
            all_waves: false,
        };
        let results = regression.record_suite(&suite, run, |record| {
            let mut tests = PendingTests { remaining: suite.iter_jobs(), skipped: Vec::new() };
            for (path, log) in logs {
                let log_error = match log {
                    Ok(log) if header.as_ref().is_some_and(|first| first != log.header()) => Some(format!(
                        "{}: the header differs from the first log's, so the DUT is incompatible",
                        log.get_location()
                    )),
                    Ok(mut log) if setup.profile.is_passive => {
                        check_traces(&mut log, &setup, record)?.map(|error| error.to_string())
                    }
                    Ok(mut log) => {
                        check_log(&mut log, &mut tests, &setup, record)?.map(|error| error.to_string())
                    }
                    Err(error) => Some(error.to_string()),
                };
                log_error.map(|cause| record_error(path.display().to_string(), cause, record)).transpose()?;
            }
            tests.skipped.into_iter().chain(tests.remaining).try_for_each(|job| {
                let cause = format!("{}: no log has this test", job.format_origin().unwrap_or_default());
                record(&job, TestReport::new(&job, Verdict::Error(cause)))
            })
        })?;
        Ok(results.verdict)
    }
}

fn create_design_identity(header: &LogHeader) -> DesignIdentity {
    DesignIdentity {
        top: header.dut_name.clone(),
        rtl_hash: "unknown".into(),
        verilator: "another simulator, by its log".into(),
        beat_bytes: Some(header.interface.beat_bytes),
        absent_checks: header.interface.list_skipped_checks().into_iter().map(Into::into).collect(),
        ..DesignIdentity::default()
    }
}

/// The tests that have not appeared in a log yet. Logs are usually in suite order, so `skipped` stays short.
struct PendingTests<I> {
    remaining: I,
    skipped: Vec<TestJob>,
}

impl<I: Iterator<Item = TestJob>> PendingTests<I> {
    fn take_job(&mut self, name: &str) -> Option<TestJob> {
        if let Some(index) = self.skipped.iter().position(|job| job.name == name) {
            return Some(self.skipped.remove(index));
        }
        loop {
            match self.remaining.next()? {
                job if job.name == name => return Some(job),
                job => self.skipped.push(job),
            }
        }
    }
}

fn record_error(name: String, cause: String, record: &mut ReportSink<'_>) -> Result<()> {
    let job = TestJob::new(name, TestSource::Steps(Vec::new()));
    record(&job, TestReport::new(&job, Verdict::Error(cause)))
}

/// Checks each test of `log`. Returns the error if the log itself is malformed.
fn check_log(
    log: &mut Log,
    tests: &mut PendingTests<impl Iterator<Item = TestJob>>,
    setup: &RunSetup,
    record: &mut ReportSink<'_>,
) -> Result<Option<LogError>> {
    loop {
        let name = match log.read_next_test() {
            Ok(Some(name)) => name,
            end_result => return Ok(end_result.err()),
        };
        let Some(job) = tests.take_job(&name) else {
            let cause = format!(
                "{}: the test is not in the vectors, or duplicates an earlier log entry",
                log.get_location()
            );
            record_error(name.escape_debug().to_string(), cause, record)?;
            continue;
        };
        let (start_time, mut report) = (Instant::now(), TestReport::new(&job, Verdict::Passed));
        let mut model = setup.create_model();
        let outcome = check_test(log, &job, setup, &mut model, &mut report);
        report.record_outcome(outcome, &model);
        report.result.seconds = start_time.elapsed().as_secs_f64();
        record(&job, report)?;
    }
}

/// Checks each test of `log` passively. Returns the error if the log itself is malformed.
fn check_traces(log: &mut Log, setup: &RunSetup, record: &mut ReportSink<'_>) -> Result<Option<LogError>> {
    loop {
        let name = match log.read_next_test() {
            Ok(Some(name)) => name.escape_debug().to_string(),
            end_result => return Ok(end_result.err()),
        };
        let start_time = Instant::now();
        let mut checker =
            PassiveChecker::new(log.header().interface, setup.profile.clone(), setup.ulps.clone());
        checker.coverage = Some(Coverage::default());
        let outcome = log.check_trace(&mut checker);
        let counts = checker.get_counts();
        let steps = if outcome.is_ok() { Vec::new() } else { checker.to_steps() };
        // A trace does not record the stalls, so its dump has none.
        let job = TestJob {
            timing_config: Some(TimingConfig::default()),
            ..TestJob::new(name, TestSource::Steps(steps))
        };
        let mut report = TestReport::new(&job, Verdict::Passed);
        report.coverage = checker.coverage.take().filter(|_| outcome.is_ok());
        report.coverage.iter_mut().for_each(Coverage::discard_hazards);
        report.result.counts = counts;
        let outcome = outcome.map_err(|error| match error {
            PlaybackError::Mismatch(mismatch) => Verdict::Failed(Box::new(Failure {
                cycle: Some(counts.cycles),
                ..Failure::from_mismatch(*mismatch)
            })),
            PlaybackError::Invalid(cause) => Verdict::Error(cause.to_string()),
        });
        report.record_outcome(outcome, checker.model());
        report.result.seconds = start_time.elapsed().as_secs_f64();
        record(&job, report)?;
    }
}

fn check_test(
    log: &mut Log,
    job: &TestJob,
    setup: &RunSetup,
    model: &mut Model,
    report: &mut TestReport,
) -> Result<(), Verdict> {
    let program = job.load_program(setup)?;
    program.check_model_choices(&mut report.notice)?;
    let (mut playback, mut coverage) = (Playback::new(log, setup.ulps.clone()), Coverage::default());
    let outcome = compare_program(&program, model, &mut playback, |step, retire, model| {
        coverage.sample(step, retire, model)
    });
    report.result.counts = playback.get_counts();
    outcome?;
    // The log's testbench may have left gaps between commands.
    coverage.discard_hazards();
    report.coverage = Some(coverage);
    Ok(())
}
