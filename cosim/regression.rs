//! Runs a suite, records its results and triages its failures. Shared by `run`, `replay` and `sweep`.

use crate::interrupt::Interrupted;
use crate::parallel;
use crate::report::console::{self, print_line};
use crate::report::{OutputDirectory, ResultAggregator, Results, RunIdentity, sanitize_file_name};
use crate::runner::{self, RunSetup, TestJob, TestReport, Verdict};
use crate::signoff::Waiver;
use crate::suite::Suite;
use crate::triage::{BucketSet, FailureBucket, FailureCase, TriageOptions};
use anyhow::Result;
use indicatif::ProgressBar;
use pto_cosim::scoreboard::MismatchField;
use std::collections::{HashMap, HashSet};
use std::time::Instant;

/// The number of failures per mismatch field that are printed and dumped immediately. Each failure bucket
/// gets one more dump at the end, which bounds the terminal output and disk use for a DUT that fails often.
const MAX_IMMEDIATE_DUMPS: usize = 3;

pub struct Regression<'a> {
    pub setup: &'a RunSetup,
    pub worker_count: usize,
    pub output_directory: &'a OutputDirectory,
    pub triage: TriageOptions<'a>,
    /// If `true`, write a waveform for every test. The DUT must have been built with tracing.
    pub all_waves: bool,
}

/// A callback that receives the report of each test.
pub type ReportSink<'a> = dyn FnMut(&TestJob, TestReport) -> Result<()> + Send + 'a;

/// A failed test, and the path of its dump if one has been written.
type BucketExample = Option<(FailureCase, Option<String>)>;

struct ResultRecorder<'a> {
    setup: &'a RunSetup,
    output_directory: &'a OutputDirectory,
    aggregator: ResultAggregator<'a>,
    buckets: BucketSet<BucketExample>,
    failure_counts: HashMap<MismatchField, usize>,
    printed_notices: HashSet<String>,
    progress_bar: ProgressBar,
}

impl Regression<'_> {
    /// Runs `suite`, writes its results, and prints its failures and its summary.
    pub fn run(&self, suite: &Suite) -> Result<Results> {
        self.run_with_waivers(suite, &[])
    }

    /// Like [`Self::run`], and reports the failures that `waivers` cover as known.
    pub fn run_with_waivers(&self, suite: &Suite, waivers: &[Waiver]) -> Result<Results> {
        let Self { setup, output_directory, .. } = *self;
        let all_waves = self.all_waves;
        let jobs = suite.iter_jobs().enumerate().map(|(index, job)| {
            let waves = all_waves.then(|| {
                output_directory.reserve_path(&format!(
                    "waves/{}-{}.fst",
                    sanitize_file_name(&job.name),
                    index + 1
                ))
            });
            Ok(TestJob { waves: waves.transpose()?, ..job })
        });
        let run = RunIdentity { waivers: waivers.to_vec(), ..RunIdentity::new(setup, suite) };
        self.record_suite(suite, run, |record| {
            runner::run_jobs(setup, self.worker_count, jobs, |job, report| record(&job, report))
        })
    }

    /// Like [`Self::run`], but takes each test's report from `source`.
    pub fn record_suite(
        &self,
        suite: &Suite,
        run: RunIdentity,
        source: impl FnOnce(&mut ReportSink<'_>) -> Result<()>,
    ) -> Result<Results> {
        self.setup.stimulus.check_units(self.setup.profile.units)?;
        let Self { setup, output_directory, .. } = *self;
        let mut results = Results::new(run, suite.selection().shard);
        results.replay_options.clone_from(&self.triage.replay_options);
        let progress_bar = if setup.trace || setup.is_exec {
            ProgressBar::hidden()
        } else {
            console::create_progress_bar(suite.count_selected_tests(), "tests")
        };
        let aggregator = ResultAggregator::new(results, output_directory)?;
        let mut recorder = ResultRecorder {
            setup,
            output_directory,
            aggregator,
            buckets: BucketSet::default(),
            failure_counts: HashMap::new(),
            printed_notices: HashSet::new(),
            progress_bar,
        };
        for (name, error) in &suite.unreadable_files {
            let job = TestJob::new(name.clone(), runner::TestSource::Steps(Vec::new()));
            recorder.record_test(&job, TestReport::new(&job, Verdict::Error(error.clone())))?;
        }

        let start_time = Instant::now();
        let run_result = source(&mut |job, report| recorder.record_test(job, report));
        let ResultRecorder { mut aggregator, buckets, progress_bar, .. } = recorder;
        let run_result = run_result.and_then(|()| aggregator.results.run.runtime_files.check_unchanged());
        progress_bar.finish_and_clear();
        aggregator.results.seconds = start_time.elapsed().as_secs_f64();

        let (buckets, examples): (Vec<_>, Vec<_>) = buckets.into_sorted_buckets().into_iter().unzip();
        aggregator.results.groups = buckets;
        let run_result = run_result.and_then(|()| aggregator.apply_waivers());
        aggregator.results.finalize_verdict(run_result.is_ok());
        let triage_result = run_result.and_then(|()| self.triage_failures(&mut aggregator, &examples));
        aggregator.write_reports()?;
        match triage_result {
            Err(error) if !error.is::<Interrupted>() => return Err(error),
            _ => console::print_summary(&aggregator.results, output_directory.path()),
        }
        Ok(aggregator.results)
    }

    /// Dumps and shrinks the example of each DUT failure bucket, and records its waveform.
    fn triage_failures(
        &self,
        aggregator: &mut ResultAggregator<'_>,
        examples: &[BucketExample],
    ) -> Result<()> {
        let Self { setup, output_directory, .. } = *self;
        let setup = &RunSetup {
            trace: false,
            is_exec: false,
            coverage: false,
            code_coverage: false,
            ..setup.clone()
        };
        let (buckets, shrink_time) = (&aggregator.results.groups, self.triage.shrink_time);
        let triage_result = parallel::map_items(self.worker_count, examples, |index, example| {
            let Some((case, dump)) = example else { return Ok(None) };
            let bucket = &buckets[index];
            let dump = dump.clone().map_or_else(|| write_dump(case, &bucket.name, output_directory), Ok)?;
            TriageOptions::create_artifacts(shrink_time, case.clone(), dump, bucket, setup, output_directory)
                .map(Some)
        })?;
        let mut cases: Vec<(usize, FailureCase)> = Vec::new();
        for (index, (artifacts, case)) in
            triage_result.into_iter().enumerate().filter_map(|(index, triaged)| Some((index, triaged?)))
        {
            aggregator.results.groups[index].artifacts = Some(artifacts);
            cases.push((index, case));
        }
        console::print_buckets(&aggregator.results, output_directory.path());

        let Some(build) = self.triage.build_with_waves.as_ref().filter(|_| !cases.is_empty()) else {
            return Ok(());
        };
        // Write the reports now, because the build with waveform tracing is slow.
        aggregator.write_reports()?;
        let setup = match build() {
            Ok(built) => RunSetup { dut: Some(built), ..setup.clone() },
            Err(error) => {
                // The verdict does not depend on the waveforms.
                print_diagnostic!("warning: cannot build the DUT with waves: {error:#}");
                return Ok(());
            }
        };
        for (index, case) in cases {
            let bucket: &mut FailureBucket = &mut aggregator.results.groups[index];
            let waves = TriageOptions::record_waves(&case, bucket, &setup, output_directory)?;
            print_line(match &waves {
                Some((file, cycle)) => {
                    format!(
                        "Waves: {}, cycle {cycle} (time {})",
                        output_directory.path().join(file).display(),
                        cycle * 10
                    )
                }
                None => format!(
                    "No waves for {}: with tracing, the test crashes, times out or has another failure signature",
                    bucket.name
                ),
            });
            bucket.artifacts.iter_mut().for_each(|artifacts| artifacts.waves.clone_from(&waves));
        }
        Ok(())
    }
}

/// Writes the dump of `case`, and returns its relative path. `tag` distinguishes tests of the same name.
fn write_dump(case: &FailureCase, tag: &str, output_directory: &OutputDirectory) -> Result<String> {
    let name = format!("failures/{}-{tag}.csv", sanitize_file_name(&case.name));
    output_directory.write_file(&name, &case.to_vector_file()?)?;
    Ok(name)
}

impl ResultRecorder<'_> {
    fn record_test(&mut self, job: &TestJob, mut report: TestReport) -> Result<()> {
        if let Some(notice) =
            report.notice.take().filter(|notice| self.printed_notices.insert(notice.clone()))
        {
            self.progress_bar.suspend(|| print_line(notice));
        }
        if self.setup.is_exec {
            console::print_program_report(&report);
        }
        let mut example = None;
        match &mut report.result.verdict {
            Verdict::Failed(failure) => {
                let mut case = FailureCase::rebuild(job, self.setup, (**failure).clone())?;
                case.comments = self.aggregator.results.choices.format_lines();
                failure.block = case.failure.block;
                example = self.report_failure(case)?;
            }
            Verdict::Error(error) if error.contains(&job.name) => {
                self.progress_bar.suspend(|| print_diagnostic!("error: {error}"))
            }
            Verdict::Error(error) => {
                self.progress_bar.suspend(|| print_diagnostic!("error: {error} (in {})", job.name))
            }
            Verdict::Unsupported(cause) => {
                self.progress_bar.suspend(|| print_line(format!("UNSUPPORTED {}: {cause}", job.name)))
            }
            Verdict::Passed | Verdict::Excluded(_) => {}
        }
        if let Some(block) = &report.result.waiting {
            self.progress_bar
                .suspend(|| print_line(format!("WAITING {}: at the end of the test, {block}", job.name)));
        }
        self.buckets.add_result(&report.result, example);
        self.aggregator.add_report(report)?;
        if self.aggregator.results.failed > 0 {
            self.progress_bar.set_message(format!("{} failed", self.aggregator.results.failed));
        }
        self.progress_bar.inc(1);
        Ok(())
    }

    fn report_failure(&mut self, case: FailureCase) -> Result<BucketExample> {
        if !case.is_dut_failure() {
            self.progress_bar.suspend(|| print_line(&case));
            return Ok(None);
        }
        let failure_count = self.failure_counts.entry(case.failure.mismatch.field).or_default();
        *failure_count += 1;
        let tag = (self.aggregator.results.failed + 1).to_string();
        let dump = (*failure_count <= MAX_IMMEDIATE_DUMPS)
            .then(|| write_dump(&case, &tag, self.output_directory))
            .transpose()?;
        if let Some(dump) = &dump {
            self.progress_bar.suspend(|| {
                print_line(format!(
                    "{case}  dump      {}\n",
                    self.output_directory.path().join(dump).display()
                ))
            });
        }
        Ok(Some((case, dump)))
    }
}
