//! The parent's messages to a worker: one `RunSetup`, then a `TestJob` for each test.

use super::model_choices::{check_model_choices, create_recorded_model};
use super::{Failure, Verdict, WordBatch};
use crate::dut::BuiltDut;
use crate::inputs::DesignSource;
use crate::inputs::observer::PathRedirect;
use crate::options::Config;
use crate::unit::UnitSetup;
use pto_cosim::coverage::Exclusion;
use pto_cosim::model::{Model, Observer, Retire, Step, StepError};
use pto_cosim::profile::{Profile, Units};
use pto_cosim::scalar::{Program, ProgramSummary};
use pto_cosim::scoreboard::{Mismatch, MismatchField, UlpBounds};
use pto_cosim::stimulus;
use pto_cosim::timing_config::TimingConfig;
use pto_cosim::unit::UnitTest;
use pto_cosim::vector::{self, ErrorKind, Test, TestEntry};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

/// The settings common to all tests of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSetup {
    /// The built DUT. If `None`, only the model runs.
    pub dut: Option<BuiltDut>,
    pub design_source: DesignSource,
    /// Set if the DUT is one arithmetic unit.
    pub unit: Option<UnitSetup>,
    /// Set for a baseline, whose memory images are those of its revision.
    pub path_redirect: Option<PathRedirect>,
    pub plusargs: Vec<String>,
    pub seed: u64,
    pub profile: Profile,
    /// Whether a vector test runs with the `[model]` choices that it records. Never set with a DUT.
    pub uses_recorded_choices: bool,
    /// `[design] units`.
    pub declared_units: Option<Units>,
    pub stimulus: stimulus::Options,
    /// `[stimulus]` as the TOML file has it, if flags may have changed `stimulus`.
    pub file_stimulus: Option<stimulus::Options>,
    pub coverage_exclusions: Vec<Exclusion>,
    pub ulps: UlpBounds,
    /// Multiplies the watchdog's cycle timeouts.
    pub timeout_multiplier: u32,
    /// The maximum time between a worker's heartbeats.
    pub timeout: Duration,
    pub no_stalls: bool,
    /// Print a line for each commit.
    pub trace: bool,
    /// Whether the run is one program, whose progress, counts and cycles are printed.
    pub is_exec: bool,
    /// Sample functional coverage.
    pub coverage: bool,
    /// Whether the DUT was built with Verilator's coverage counters.
    pub code_coverage: bool,
}

impl RunSetup {
    /// Returns whether the DUT is a complete core, and not a standalone decoder.
    pub fn has_core(&self) -> bool {
        self.dut.as_ref().is_some_and(|built| crate::testbench::check_core_ports(&built.ports).is_ok())
    }

    /// Returns a model of the DUT in its initial state.
    pub fn create_model(&self) -> Model {
        Model::with_profile(self.profile.clone())
    }

    pub fn new(dut: Option<BuiltDut>, seed: u64, config: &Config) -> Self {
        let setup = Self {
            dut: None,
            design_source: DesignSource::default(),
            unit: None,
            path_redirect: None,
            plusargs: Vec::new(),
            seed,
            profile: config.to_profile(),
            declared_units: config.design.units,
            uses_recorded_choices: false,
            stimulus: config.stimulus.clone(),
            file_stimulus: config.file_stimulus.clone(),
            coverage_exclusions: config.coverage.list_exclusions(),
            ulps: config.ulps.clone(),
            timeout_multiplier: 1,
            timeout: Duration::from_secs(10),
            no_stalls: false,
            trace: false,
            is_exec: false,
            coverage: true,
            code_coverage: false,
        };
        match dut {
            Some(built) => setup.with_dut(built),
            None => setup,
        }
    }

    /// Sets the DUT, and the settings that its ports determine.
    pub fn with_dut(mut self, built: BuiltDut) -> Self {
        crate::testbench::describe_connection(&built.ports, &mut self.profile.connection);
        if let Ok(interface) = crate::testbench::check_core_ports(&built.ports) {
            self.profile.apply_interface(&interface, self.declared_units);
            self.stimulus = crate::testbench::limit_address_bits(&self.stimulus, &interface);
        }
        Self { dut: Some(built), ..self }
    }
}

/// The source of a test's steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TestSource {
    /// A test in a vector file, and the bytes of its rows.
    Vector {
        entry: TestEntry,
        #[serde(with = "serde_bytes")]
        text: Vec<u8>,
    },
    /// The generator's test with this index.
    Random(u64),
    /// A program for the scalar core.
    Program(Box<Program>),
    /// An explicit list of steps, such as a candidate of the shrinker.
    Steps(Vec<Step>),
    /// Instruction words for a standalone decoder.
    WordBatch(WordBatch),
    /// Cases for an arithmetic unit, whose random tests are `Random`.
    Unit(UnitTest),
}

/// One test for a worker to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestJob {
    pub name: String,
    pub source: TestSource,
    /// Overrides the timing configuration that the test specifies or that its seed generates.
    pub timing_config: Option<TimingConfig>,
    /// The path of the waveform file, if the DUT was built with tracing.
    pub waves: Option<PathBuf>,
    /// If `true`, the test is excluded when it needs a feature that the `RunSetup` excludes.
    pub is_optional: bool,
    /// If `true`, it is an error if the test needs a feature that the TOML file excludes.
    pub is_required: bool,
    /// If set, the test is reported as excluded, and does not run.
    pub skip_reason: Option<String>,
}

impl TestJob {
    /// The name of a random test, without its index.
    pub const RANDOM_PREFIX: &str = "random-";

    pub fn new(name: String, source: TestSource) -> Self {
        Self {
            name,
            source,
            timing_config: None,
            waves: None,
            is_optional: false,
            is_required: false,
            skip_reason: None,
        }
    }

    pub fn from_random_index(index: u64) -> Self {
        Self::new(format!("{}{index}", Self::RANDOM_PREFIX), TestSource::Random(index))
    }

    /// Returns the index of the random test `name`.
    pub fn parse_random_index(name: &str) -> Option<u64> {
        name.strip_prefix(Self::RANDOM_PREFIX)?.parse().ok()
    }

    /// Returns the file and line of a test from a vector file, or the file of a program.
    pub fn format_origin(&self) -> Option<String> {
        match &self.source {
            TestSource::Vector { entry, .. } => Some(format!("{}:{}", entry.path.display(), entry.line)),
            TestSource::Program(program) => Some(program.name.clone()),
            _ => None,
        }
    }

    /// Runs the test on the model alone, calls `observer` for each step, and returns the timing
    /// configuration.
    pub fn observe_on_model(
        &self,
        setup: &RunSetup,
        mut observer: impl FnMut(&Step, &Retire, &Model),
    ) -> anyhow::Result<TimingConfig> {
        let observed = self.load_program(setup).and_then(|program| {
            program.run(&mut setup.create_model(), &mut |step, retire, model| {
                observer(step, retire, model);
                ControlFlow::Continue(())
            })?;
            Ok(program.timing_config)
        });
        observed.map_err(|verdict| anyhow::anyhow!("{}: {verdict:?}", self.name))
    }

    /// Parses the test, and resolves its timing configuration.
    pub fn load_program<'a>(&'a self, setup: &'a RunSetup) -> Result<TestProgram<'a>, Verdict> {
        let body = match &self.source {
            TestSource::Vector { entry, text } => TestBody::Vector(entry.parse(text)?),
            TestSource::Random(index) => TestBody::Random(*index),
            TestSource::Program(program) => TestBody::Program(program),
            TestSource::Steps(steps) => TestBody::Steps(steps),
            TestSource::WordBatch(_) | TestSource::Unit(_) => TestBody::Steps(&[]),
        };
        if matches!(&body, TestBody::Vector(test) if !setup.profile.can_disable_units(test.get_disabled_units()))
        {
            let reason = "the test needs an optional unit to be disabled, and the DUT has no unit_disable_i";
            return Err(Verdict::Excluded(reason.into()));
        }
        let explicit_config =
            self.timing_config.or(if let TestBody::Vector(test) = &body { test.timing_config } else { None });
        let mut timing_config = explicit_config.unwrap_or_else(|| {
            let config = TimingConfig::from_seed_and_name(setup.seed, &self.name);
            match body {
                TestBody::Random(index) => {
                    stimulus::Scenario::from_index(index).constrain_timing(config.apply_schedule(index))
                }
                _ => config,
            }
        });
        if setup.no_stalls {
            timing_config.stalls = Default::default();
        }
        Ok(TestProgram {
            setup,
            body,
            timing_config,
            step_limit: None,
            on_progress: &|_| {},
            summary: Cell::new(None),
        })
    }
}

enum TestBody<'a> {
    Vector(Test),
    Random(u64),
    Program(&'a Program),
    Steps(&'a [Step]),
}

/// A loaded test, which can be run repeatedly with identical steps.
pub struct TestProgram<'a> {
    setup: &'a RunSetup,
    body: TestBody<'a>,
    pub timing_config: TimingConfig,
    /// The number of steps after which the test ends early.
    pub step_limit: Option<NonZeroUsize>,
    /// Is called regularly while a program runs, even if it produces no step.
    pub on_progress: &'a dyn Fn(&ProgramSummary),
    /// The counts of a program's latest run.
    pub summary: Cell<Option<ProgramSummary>>,
}

impl TestProgram<'_> {
    /// Excludes a vector test whose expectations need other `[model]` choices. May set `notice`, for the terminal.
    pub fn check_model_choices(&self, notice: &mut Option<String>) -> Result<(), Verdict> {
        match &self.body {
            TestBody::Vector(test) => check_model_choices(self.setup, test, notice),
            _ => Ok(()),
        }
    }

    /// Returns whether the test's expectations fail with the DUT's optional units, and hold with all units.
    pub fn needs_absent_unit(&self) -> bool {
        if !matches!(self.body, TestBody::Vector(_) | TestBody::Program(_)) {
            return false;
        }
        let passes_with = |units| {
            let profile = Profile { units, ..self.setup.profile.clone() };
            let observer: &mut Observer<'_> = &mut |_, _, _| ControlFlow::Continue(());
            match &self.body {
                TestBody::Vector(test) => {
                    let profile = Profile { model: test.model_profile.clone(), ..profile };
                    test.run(&mut Model::with_profile(profile), observer).is_ok()
                }
                _ => self.run_body(&mut Model::with_profile(profile), observer).is_ok(),
            }
        };
        !passes_with(self.setup.profile.units) && passes_with(Units::all())
    }

    /// Runs the test on `model`, which must be in its initial state. The error is the test's verdict, if the
    /// model alone determines it.
    pub fn run(&self, model: &mut Model, observer: &mut Observer<'_>) -> Result<(), Verdict> {
        let Some(step_limit) = self.step_limit else { return self.run_body(model, observer) };
        let mut step_count = 0;
        self.run_body(model, &mut |step, retire, model| {
            observer(step, retire, model)?;
            step_count += 1;
            if step_count < step_limit.get() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    }

    fn run_body(&self, model: &mut Model, observer: &mut Observer<'_>) -> Result<(), Verdict> {
        match &self.body {
            TestBody::Vector(test) => {
                if self.setup.uses_recorded_choices {
                    *model = create_recorded_model(self.setup, test);
                }
                test.run(model, observer)?;
            }
            TestBody::Random(index) => {
                stimulus::generate_test(&self.setup.stimulus, self.setup.seed, *index, model, observer)
            }
            TestBody::Program(program) => {
                let run = program.run(
                    self.setup.seed,
                    model,
                    &mut |step, retire, model, _| observer(step, retire, model),
                    self.on_progress,
                );
                self.summary.set(Some(run.summary));
                run.outcome
                    .map_err(|error| Verdict::from_error(error.kind, "the program to pass", &error))?;
            }
            TestBody::Steps(steps) => {
                for step in *steps {
                    let retire = model.step(step).map_err(|error| Verdict::Error(error.to_string()))?;
                    if observer(step, &retire, model).is_break() {
                        return Ok(());
                    }
                }
                if model.is_preemptible() {
                    return Err(Verdict::Error(StepError::OpenPreemptionWindow.to_string()));
                }
            }
        }
        Ok(())
    }
}

impl From<vector::Error> for Verdict {
    fn from(error: vector::Error) -> Self {
        Self::from_error(error.kind(), "the model's result to match the vector file", &error)
    }
}

impl Verdict {
    /// Returns the verdict of a test that the model alone ended with `error`. `expected` describes a pass.
    fn from_error(kind: ErrorKind, expected: &str, error: &dyn std::fmt::Display) -> Self {
        match kind {
            ErrorKind::Input => Self::Error(error.to_string()),
            ErrorKind::Unsupported => Self::Unsupported(error.to_string()),
            ErrorKind::Expectation => {
                let mismatch = Mismatch::new(MismatchField::Expectation, expected, error);
                Self::Failed(Box::new(Failure::from_mismatch(*mismatch)))
            }
        }
    }
}
