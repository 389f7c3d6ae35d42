//! A worker process: owns the generator, the model and the DUT, and runs one test at a time.

use super::channel::{self, WorkerMessage};
use super::{
    Failure, OperationCost, RunSetup, TestJob, TestProgram, TestReport, TestSource, Verdict, compare_program,
    decoder,
};
use crate::dut::{DutLibrary, Simulation};
use crate::inputs::observer;
use crate::report::console;
use crate::testbench::{Lockstep, LockstepOptions};
use crate::unit::UnitRunner;
use anyhow::Result;
use pto_cosim::coverage::Coverage;
use pto_cosim::model::{Commit, Model, Retire, Step};
use pto_cosim::numeric::{CallerEnvironment, with_default_environment};
use pto_cosim::protocol::{OptionalPorts, PortCommand};
use pto_cosim::scalar::ProgramSummary;
use pto_cosim::scoreboard::{Mismatch, MismatchField};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(100);

/// Serves jobs until the parent closes the socket.
pub fn serve_jobs() -> Result<()> {
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(&socket);
    let setup: RunSetup = serde_json::from_str(&channel::receive_message::<String>(&mut requests)?)?;
    let runner =
        observer::start_observing(setup.path_redirect.clone()).and_then(|()| TestRunner::new(&setup));
    channel::send_message(
        &socket,
        &WorkerMessage::Started(runner.as_ref().err().map(|error| format!("{error:#}"))),
    )?;
    // The parent reports the error, once for the run.
    let Ok(mut runner) = runner else { return Ok(()) };
    let last_heartbeat = Cell::new(Instant::now());
    let heartbeat = || {
        if last_heartbeat.get().elapsed() > HEARTBEAT_INTERVAL {
            last_heartbeat.set(Instant::now());
            if channel::send_message(&socket, &WorkerMessage::Heartbeat).is_err() {
                std::process::exit(2);
            }
        }
    };
    while let Ok(job) = channel::receive_message::<TestJob>(&mut requests) {
        channel::send_message(&socket, &WorkerMessage::Done(Box::new(runner.run_job(&job, &heartbeat))))?;
    }
    Ok(())
}

/// Runs tests in this process.
pub struct TestRunner<'a> {
    setup: &'a RunSetup,
    library: Option<DutLibrary>,
    unit: Option<UnitRunner<'a>>,
}

impl<'a> TestRunner<'a> {
    pub fn new(setup: &'a RunSetup) -> Result<Self> {
        Ok(Self {
            setup,
            library: setup.dut.as_ref().map(DutLibrary::load).transpose()?,
            unit: UnitRunner::new(setup),
        })
    }

    /// Runs one test. Between tests the thread has the DUT's floating-point environment, which DPI code may
    /// have changed when it was loaded or in any call.
    pub fn run_job(&mut self, job: &TestJob, heartbeat: &dyn Fn()) -> TestReport {
        with_default_environment(|dut_environment| self.run_test(job, heartbeat, dut_environment))
    }

    fn run_test(
        &mut self,
        job: &TestJob,
        heartbeat: &dyn Fn(),
        dut_environment: &mut CallerEnvironment,
    ) -> TestReport {
        if let Some(reason) = &job.skip_reason {
            return TestReport::new(job, Verdict::Excluded(reason.clone()));
        }
        let start_time = Instant::now();
        let mut report = TestReport::new(job, Verdict::Passed);
        if let (Some(unit), Some(library)) = (&mut self.unit, &mut self.library) {
            let outcome = unit.run_test(library, job, heartbeat, dut_environment, &mut report);
            report.result.verdict = outcome.err().unwrap_or(Verdict::Passed);
        } else {
            let mut model = self.setup.create_model();
            let progress_bar = self
                .setup
                .is_exec
                .then(|| console::create_progress_bar(None, "instructions"))
                .filter(|_| !self.setup.trace);
            let on_progress = |summary: &ProgramSummary| {
                heartbeat();
                if let Some(bar) = &progress_bar {
                    bar.set_position(summary.instructions);
                    bar.set_message(format!("and {} tile blocks", summary.tile_blocks));
                }
            };
            let outcome = job.load_program(self.setup).and_then(|mut program| {
                program.on_progress = &on_progress;
                check_job(self.setup, job, &program, &mut report.notice)?;
                dut_environment.call(|| {
                    let mut outcome = self.execute_program(job, &program, &mut model, heartbeat, &mut report);
                    report.result.program = program.summary.take();
                    if let Err(Verdict::Failed(failure)) = &mut outcome {
                        self.find_root_cause(&job.name, &mut program, &mut failure.mismatch, heartbeat);
                    }
                    outcome
                })
            });
            progress_bar.iter().for_each(indicatif::ProgressBar::finish_and_clear);
            let has_no_elements = report.result.program.as_ref().is_some_and(|summary| summary.elements == 0);
            let outcome = outcome.and_then(|()| match has_no_elements && job.is_required {
                true => Err(Verdict::Error("the program compared no tile element".into())),
                false => Ok(()),
            });
            report.record_outcome(outcome, &model);
        }
        report.observations = observer::take_observations();
        report.result.seconds = start_time.elapsed().as_secs_f64();
        report
    }

    /// Replaces `mismatch` by that of an earlier wrong result, if there is one. Without a tap, a later block may fail
    /// on such a result before it is compared, so the test is run again up to that block.
    fn find_root_cause(
        &mut self,
        name: &str,
        program: &mut TestProgram<'_>,
        mismatch: &mut Mismatch,
        heartbeat: &dyn Fn(),
    ) {
        program.step_limit = mismatch.step.and_then(NonZeroUsize::new);
        let has_tap = self.setup.profile.connection.has_ports(OptionalPorts::TileWrites);
        if has_tap || mismatch.tile.is_some() || program.step_limit.is_none() {
            return;
        }
        let job = TestJob::new(name.into(), TestSource::Steps(Vec::new()));
        let (mut model, mut report) = (self.setup.create_model(), TestReport::new(&job, Verdict::Passed));
        if let Err(Verdict::Failed(earlier)) =
            self.execute_program(&job, program, &mut model, heartbeat, &mut report)
            && matches!(earlier.mismatch.field, MismatchField::Element | MismatchField::Descriptor)
        {
            *mismatch = earlier.mismatch;
        }
    }

    fn execute_program(
        &mut self,
        job: &TestJob,
        program: &TestProgram<'_>,
        model: &mut Model,
        heartbeat: &dyn Fn(),
        report: &mut TestReport,
    ) -> Result<(), Verdict> {
        let setup = self.setup;
        let mut coverage = setup.coverage.then(Coverage::default);
        let (mut step_count, is_traced) = (0u32, setup.trace && program.step_limit.is_none());
        let mut sample = |step: &Step, retire: &Retire, model: &Model| {
            if let Some(coverage) = &mut coverage {
                coverage.sample(step, retire, model);
            }
            if is_traced && retire.waiting_register.is_some() {
                model
                    .get_waiting_block()
                    .into_iter()
                    .for_each(|block| write_trace_line(&format!("{}: {block}\n", job.name)));
            }
            step_count = step_count.wrapping_add(1);
            if step_count.is_multiple_of(64) {
                heartbeat();
            }
        };
        let Some(library) = &mut self.library else {
            let counts = &mut report.result.counts;
            program.run(model, &mut |step, retire, model| {
                sample(step, retire, model);
                if PortCommand::from_step(step).is_some() && !model.is_preemptible() {
                    counts.add_command(retire);
                }
                retire.commit.iter().filter(|_| is_traced).for_each(|commit| trace_commit(job, commit, None));
                ControlFlow::Continue(())
            })?;
            report.coverage = coverage;
            return Ok(());
        };

        let mut simulation =
            library.create_simulation(program.timing_config.power_up, &setup.plusargs, job.waves.as_deref());
        if let TestSource::WordBatch(words) = job.source {
            let sweep_result = decoder::sweep_words(&mut simulation, words, heartbeat);
            report.result.counts.commands =
                sweep_result.as_ref().err().and_then(|m| m.step).map_or(words.count.into(), |i| i as u64);
            return sweep_result
                .map_err(|mismatch| Verdict::Failed(Box::new(Failure::from_mismatch(*mismatch))));
        }

        let mut costs = BTreeMap::<_, OperationCost>::new();
        let mut on_commit = |commit: &Commit, cycle, cycles| {
            *costs.entry(commit.block.get_operation_name()).or_default() +=
                OperationCost { blocks: 1, elements: commit.element_count, cycles };
            if is_traced {
                trace_commit(job, commit, Some(cycle));
            }
        };
        let options = LockstepOptions {
            timing_config: program.timing_config,
            units: setup.profile.units,
            posted_writes: setup.profile.connection.posted_writes,
            ulps: setup.ulps.clone(),
            stimulus: &setup.stimulus,
            timeout_multiplier: setup.timeout_multiplier,
            record_inputs: false,
            on_commit: &mut on_commit,
            heartbeat,
        };
        let mut lockstep = Lockstep::new(simulation, options);
        let outcome = compare_program(program, model, &mut lockstep, &mut sample);
        report.result.counts = lockstep.get_counts();
        outcome?;
        if setup.code_coverage {
            report.code_coverage = read_code_coverage(&mut lockstep.simulation)
                .map_err(|error| Verdict::Error(format!("{error:#}")))?;
        }
        if let Some(coverage) = &mut coverage {
            let stalls = lockstep.get_observed_stalls();
            coverage.sample_stalls(&stalls);
            coverage.sample_resets(&lockstep.observed_resets);
            lockstep.get_observed_bursts().iter().for_each(|burst| coverage.sample_burst(burst));
            if report.result.counts.blocks > 0 {
                coverage.sample_conditions(program.timing_config.power_up, &stalls);
            }
        }
        drop(lockstep);
        report.coverage = coverage;
        report.operation_costs = costs.into_iter().map(|(name, cost)| (name.into(), cost)).collect();
        Ok(())
    }
}

pub fn read_code_coverage(simulation: &mut Simulation<'_>) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    simulation.write_coverage(file.path());
    Ok(std::fs::read(file.path())?)
}

/// Returns whether `setup` excludes `job` from the run.
pub fn is_excluded(setup: &RunSetup, job: &TestJob) -> bool {
    let check = || job.load_program(setup).and_then(|program| check_job(setup, job, &program, &mut None));
    job.skip_reason.is_some()
        || matches!(job.source, TestSource::Vector { .. } | TestSource::Program(_))
            && matches!(check(), Err(Verdict::Excluded(_)))
}

/// Returns the verdict of a test that does not apply to the DUT. For one of the team's tests it is an error.
fn check_job(
    setup: &RunSetup,
    job: &TestJob,
    program: &TestProgram<'_>,
    notice: &mut Option<String>,
) -> Result<(), Verdict> {
    let outcome = program.check_model_choices(notice).and_then(|()| match &setup.file_stimulus {
        _ if matches!(job.source, TestSource::Random(_)) => Ok(()),
        _ if !job.is_optional && !job.is_required => check_observable_permissions(setup, program),
        // A flag that narrows the stimulus does not describe the DUT, so it does not stop a required test.
        Some(options) if job.is_required => check_applicable(setup, program)
            .or_else(|_| check_applicable(&RunSetup { stimulus: options.clone(), ..setup.clone() }, program)),
        _ => check_applicable(setup, program),
    });
    // The summary lists the built-in tests that did not run.
    notice.take_if(|_| job.is_optional);
    match outcome {
        Err(Verdict::Excluded(reason)) if job.is_required => {
            *notice = None;
            let key = if matches!(job.source, TestSource::Program(_)) { "programs" } else { "directed" };
            Err(Verdict::Error(format!(
                "{}: {} is in [tests] {key}, but {reason}; change the test or the configuration, or add \
                 the test to [tests] skip",
                job.format_origin().unwrap_or_default(),
                job.name
            )))
        }
        outcome => outcome,
    }
}

/// Excludes a test that uses a feature that the DUT does not implement, or depends on an approximate result.
fn check_applicable(setup: &RunSetup, program: &TestProgram<'_>) -> Result<(), Verdict> {
    if !setup.profile.units.is_all() && program.needs_absent_unit() {
        return Err(Verdict::Excluded("the test uses an optional unit that the DUT does not have".into()));
    }
    check_observable_permissions(setup, program)?;
    if !setup.stimulus.is_restricted() && setup.ulps.is_empty() {
        return Ok(());
    }
    let (mut reason, mut approximate_payloads) = (None, Vec::new());
    program.run(&mut setup.create_model(), &mut |step, retire, _| {
        if !setup.stimulus.permits_step(step, retire) {
            reason = Some("the test uses a feature that the stimulus options exclude");
        } else if let Some(commit) = &retire.commit {
            let mut sources = commit.sources.iter().flat_map(|(_, tile)| tile.payloads.iter().flatten());
            if sources.any(|source| approximate_payloads.iter().any(|result| Arc::ptr_eq(source, result))) {
                reason = Some("the test uses the result of an operation that has an ulp bound");
            } else if setup.ulps.contains_key(commit.block.get_operation_name()) {
                approximate_payloads
                    .extend(commit.destinations.iter().flat_map(|d| d.written.payloads.clone()).flatten());
            }
        }
        if reason.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    reason.map_or(Ok(()), |reason| Err(Verdict::Excluded(reason.into())))
}

/// Excludes a test whose results depend on permissions that the DUT's memory port cannot observe.
fn check_observable_permissions(setup: &RunSetup, program: &TestProgram<'_>) -> Result<(), Verdict> {
    let (connection, mut reason) = (&setup.profile.connection, None);
    if !connection.has_probes() {
        // The test's own run reports any other verdict.
        _ = program.run(&mut setup.create_model(), &mut |_, retire, model| {
            reason = connection.find_unobservable_permission(retire, model.memory());
            if reason.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    reason.map_or(Ok(()), |reason| Err(Verdict::Excluded(reason.to_string())))
}

fn trace_commit(job: &TestJob, commit: &Commit, cycle: Option<u64>) {
    let (operation, ty) = (commit.block.get_operation_name(), commit.block.get_type_name());
    let cycle = cycle.map(|cycle| format!(" cycle {cycle}")).unwrap_or_default();
    let mut line = format!("{}{cycle}: {operation} {ty} mask={}", job.name, commit.mask);
    line.extend(commit.sources.iter().map(|(name, _)| format!(" {name}")));
    line.extend(commit.destinations.iter().map(|d| format!(" ->{} {}", d.name, d.written.descriptor)));
    line += &format!(" elements={} flags={}\n", commit.element_count, commit.raised_flags);
    write_trace_line(&line);
}

fn write_trace_line(line: &str) {
    // A single write keeps the lines of several workers from interleaving. The parent reports a closed pipe.
    let _ = std::io::stdout().write_all(line.as_bytes());
}
