//! A worker's part in a unit's tests: builds each test's cases, simulates them, and samples their coverage.

use super::pins::UnitPins;
use super::scoreboard::ResultChecker;
use super::setup::UnitSetup;
use super::testbench::{TestProgress, UnitTestbench};
use crate::dut::DutLibrary;
use crate::runner::{Failure, RunSetup, TestJob, TestReport, TestSource, Verdict, child};
use pto_cosim::coverage::UnitCoverage;
use pto_cosim::numeric::CallerEnvironment;
use pto_cosim::scoreboard::{Mismatch, MismatchField};
use pto_cosim::timing_config::{StallConfig, TimingConfig};
use pto_cosim::unit::{CaseList, UnitModel, UnitTest, UnitTestError};
use std::borrow::Cow;

/// The percentage of stalled results in every eighth random test, which fills any queue in the unit.
const HEAVY_BACKPRESSURE_PERCENT: u8 = 90;

/// Returns the stimulus of `job`, a test of a unit.
pub fn get_unit_test(job: &TestJob) -> Cow<'_, UnitTest> {
    match &job.source {
        TestSource::Unit(test) => Cow::Borrowed(test),
        TestSource::Random(index) => Cow::Owned(UnitTest::Random(*index)),
        _ => Cow::Owned(UnitTest::Cases(Vec::new())),
    }
}

/// Returns the backpressure and the power-up state of `job`, a test of a unit.
pub fn create_timing_config(job: &TestJob, setup: &RunSetup) -> TimingConfig {
    let config = job.timing_config.unwrap_or_else(|| {
        let mut config = TimingConfig::from_seed_and_name(setup.seed, &job.name);
        if let TestSource::Random(index) = job.source {
            config = config.apply_schedule(index);
            match index % 8 {
                1 => (config.stalls.command, config.stalls.retire) = (0, HEAVY_BACKPRESSURE_PERCENT),
                2 => (config.stalls.command, config.stalls.ready_after_valid) = (25, true),
                _ => {}
            }
        }
        config
    });
    let StallConfig { command, retire, ready_after_valid, .. } = config.stalls;
    let stalls = StallConfig { command, retire, ready_after_valid, ..StallConfig::default() };
    TimingConfig { stalls: if setup.no_stalls { StallConfig::default() } else { stalls }, ..config }
}

pub struct UnitRunner<'a> {
    setup: &'a RunSetup,
    unit: &'a UnitSetup,
    model: UnitModel<'a>,
    coverage: Option<UnitCoverage>,
    /// Compiled for the first test's simulation.
    pins: Option<UnitPins>,
    list: CaseList,
}

impl<'a> UnitRunner<'a> {
    /// Returns `None` unless the DUT of `setup` is a unit.
    pub fn new(setup: &'a RunSetup) -> Option<Self> {
        let unit = setup.unit.as_ref()?;
        let model = UnitModel::new(&unit.capabilities, &setup.profile.model);
        let coverage = setup.coverage.then(|| UnitCoverage::new(&model));
        Some(Self { setup, unit, model, coverage, pins: None, list: CaseList::default() })
    }

    /// Runs `job`, and sets the counts and the coverage of `report`.
    pub fn run_test(
        &mut self,
        library: &mut DutLibrary,
        job: &TestJob,
        heartbeat: &dyn Fn(),
        dut_environment: &mut CallerEnvironment,
        report: &mut TestReport,
    ) -> Result<(), Verdict> {
        let Self { setup, unit, ref model, ref mut coverage, ref mut pins, ref mut list } = *self;
        let (test, timing_config) = (get_unit_test(job), create_timing_config(job, setup));
        model.build_test(&test, setup.seed, list).map_err(|error| match error {
            UnitTestError::Expectation(_) => {
                let mismatch = Mismatch::new(
                    MismatchField::Expectation,
                    "the model's result to match the vector file",
                    error,
                );
                Verdict::Failed(Box::new(Failure::from_mismatch(*mismatch)))
            }
            UnitTestError::MissingFunction(_) => Verdict::Error(error.to_string()),
        })?;
        if list.get_transactions().is_empty() {
            return Err(Verdict::Error("the test has no cases".into()));
        }
        let stalls = dut_environment.call(|| {
            let mut simulation =
                library.create_simulation(timing_config.power_up, &setup.plusargs, job.waves.as_deref());
            let checker = ResultChecker {
                model,
                pins: pins.get_or_insert_with(|| UnitPins::new(unit, &mut simulation)),
                list,
            };
            let mut testbench = UnitTestbench::new(
                unit,
                checker,
                &timing_config,
                setup.timeout_multiplier,
                job.waves.is_some(),
            );
            let protocol_result = testbench.run_transactions(&mut simulation, heartbeat);
            let TestProgress { counts, offered_count } =
                testbench.first_mismatch_progress.unwrap_or(testbench.get_progress());
            report.result.counts = counts;
            if let Some(failure) = create_failure(&testbench, protocol_result.err()) {
                let (cycle, steps, output) =
                    (Some(counts.cycles), Some(offered_count), simulation.get_printed_output());
                return Err(Verdict::Failed(Box::new(Failure { cycle, steps, output, ..failure })));
            }
            if setup.code_coverage {
                report.code_coverage = child::read_code_coverage(&mut simulation)
                    .map_err(|error| Verdict::Error(format!("{error:#}")))?;
            }
            Ok(testbench.stalls)
        })?;
        if let Some(coverage) = coverage {
            coverage.sample_transactions(model, list, &stalls);
            if matches!(*test, UnitTest::Boundary(_) | UnitTest::Cases(_)) {
                coverage.sample_cases(model, list);
            }
            report.unit_coverage = coverage.take_hits();
        }
        Ok(())
    }
}

/// Returns the test's first wrong result or, if there was none, its violation of the protocol.
fn create_failure(testbench: &UnitTestbench<'_>, violation: Option<Box<Mismatch>>) -> Option<Failure> {
    let Some((mismatch, function, mut unit)) = testbench.log.summarize_mismatches() else {
        return violation.map(|mismatch| Failure::from_mismatch(*mismatch));
    };
    unit.summary.extend(violation.map(|mismatch| mismatch.to_string()));
    Some(Failure { block: Some(function.to_block()), unit: Some(unit), ..Failure::from_mismatch(mismatch) })
}
