//! `results.json`: the totals of a run, and the identity of its inputs.

use super::{ChoiceSummary, OutputDirectory, code_coverage};
use crate::Status;
use crate::inputs::{DesignSource, RuntimeFiles, VerdictInputs};
use crate::options::{Shard, create_coverage_plan};
use crate::runner::{OperationCost, RunSetup, TestResult, Verdict};
use crate::signoff::{KnownFailure, Waiver};
use crate::suite::{Suite, TestPlan};
use crate::testbench::{check_core_ports, list_tied_off_inputs};
use crate::triage::FailureBucket;
use crate::unit::{UnitIdentity, UnitSetup};
use anyhow::{Context, Result, ensure};
use pto_cosim::coverage::{CoveragePlan, Exclusion, OmittedBins};
use pto_cosim::profile::Profile;
use pto_cosim::scoreboard::{ComparisonCounts, UlpBounds};
use pto_cosim::stimulus;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const RESULTS_FILE: &str = "results.json";

/// The format version of the files in an output directory.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DesignIdentity {
    pub top: String,
    pub rtl_hash: String,
    pub verilator: String,
    /// `None` for a decoder.
    pub beat_bytes: Option<usize>,
    /// The checks that are skipped because the DUT lacks their ports.
    pub absent_checks: Vec<String>,
    pub plusargs: Vec<String>,
    /// Input ports outside the port contract, which are tied to zero.
    #[serde(default)]
    pub tied_off_inputs: Vec<String>,
    #[serde(default)]
    pub source: DesignSource,
}

impl std::fmt::Display for DesignIdentity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {} (RTL hash {:.12})", self.top.escape_debug(), self.source, self.rtl_hash)
    }
}

/// The inputs that determine a run's verdicts. All shards of one run have the same identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunIdentity {
    pub tool: String,
    pub isa: String,
    pub seed: u64,
    /// A hash of the vector files, the number of random tests and the `--test` patterns.
    pub suite: String,
    /// The `--test` patterns.
    #[serde(default)]
    pub test_patterns: Vec<String>,
    /// `None` if only the model ran.
    pub design: Option<DesignIdentity>,
    pub stimulus: stimulus::Options,
    pub ulps: UlpBounds,
    pub stalls: bool,
    /// The value of `--patience`. `None` in results of release 0.1.0, which record no `runtime_files` either.
    pub cycle_limit_multiplier: Option<u32>,
    #[serde(default)]
    pub runtime_files: RuntimeFiles,
    /// `None` in results of release 0.1.0.
    pub profile: Option<Profile>,
    #[serde(default)]
    pub tests: TestPlan,
    #[serde(default)]
    pub coverage_exclusions: Vec<Exclusion>,
    /// The waivers that `run` and `merge` apply. A sign-off applies its own, over all its runs.
    #[serde(default)]
    pub waivers: Vec<Waiver>,
    /// Set if the DUT is one arithmetic unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<UnitIdentity>,
}

impl RunIdentity {
    pub fn new(setup: &RunSetup, suite: &Suite) -> Self {
        let design = setup.dut.as_ref().map(|built| {
            let contract = check_core_ports(&built.ports).ok();
            DesignIdentity {
                top: built.top.clone(),
                rtl_hash: built.rtl_hash.clone(),
                verilator: built.verilator.clone(),
                beat_bytes: contract.as_ref().map(|contract| contract.beat_bytes),
                absent_checks: contract
                    .iter()
                    .flat_map(|contract| contract.list_skipped_checks())
                    .map(Into::into)
                    .collect(),
                plusargs: setup.plusargs.clone(),
                tied_off_inputs: match &setup.unit {
                    Some(unit) => unit.tied_off_inputs.clone(),
                    None => list_tied_off_inputs(&built.ports, contract.is_some()),
                },
                source: setup.design_source.clone(),
            }
        });
        Self {
            tool: env!("CARGO_PKG_VERSION").into(),
            isa: pto_cosim::ISA_REVISION.into(),
            seed: setup.seed,
            suite: suite.compute_fingerprint(),
            test_patterns: suite.selection().patterns.clone(),
            design,
            stimulus: setup.stimulus.clone(),
            ulps: setup.ulps.clone(),
            stalls: !setup.no_stalls,
            cycle_limit_multiplier: Some(setup.timeout_multiplier),
            runtime_files: RuntimeFiles::default(),
            profile: Some(setup.profile.clone()),
            tests: suite.get_test_plan().clone(),
            coverage_exclusions: setup.coverage_exclusions.clone(),
            unit: setup.unit.as_ref().map(UnitSetup::to_identity),
            waivers: Vec::new(),
        }
    }

    /// Returns the bins against which the run is measured.
    pub fn create_coverage_plan(&self) -> Result<CoveragePlan> {
        create_coverage_plan(self.profile.as_ref(), &self.stimulus, self.stalls, &self.coverage_exclusions)
    }

    /// Returns every field except the DUT's location, as the argument of [`VerdictInputs::new`].
    pub fn collect_inputs(&self) -> serde_json::Value {
        let mut inputs = serde_json::json!(self);
        if let Some(design) = inputs["design"].as_object_mut() {
            design.remove("source");
        }
        inputs
    }

    fn has_all_inputs(&self) -> bool {
        self.cycle_limit_multiplier.is_some()
    }

    /// Returns the limitations that concern the DUT's inputs.
    fn list_input_limitations(&self) -> Vec<String> {
        let Some(design) = &self.design else { return Vec::new() };
        let mut limitations = Vec::new();
        if !design.tied_off_inputs.is_empty() {
            limitations.push(format!(
                "Inputs of {} tied to zero: {}",
                design.top,
                design.tied_off_inputs.join(", ")
            ));
        }
        if let Some(error) = &design.source.comparison_error {
            limitations
                .push(format!("Not compared with the prebuilt design: the sources in --config ({error})"));
        }
        if !self.has_all_inputs() {
            limitations
                .push("Not recorded by release 0.1.0: --patience, and the files that the DUT read".into());
        }
        limitations
    }

    /// Returns one message for each check that the run skips or relaxes. Every report includes these
    /// messages.
    pub fn list_limitations(&self) -> Vec<String> {
        let mut limitations = self.list_input_limitations();
        limitations.extend(self.design.is_none().then(|| "Only the model ran: no DUT was checked".into()));
        let absent_checks = self.design.iter().flat_map(|design| &design.absent_checks);
        limitations.extend(
            absent_checks.map(|check| format!("Check skipped, the DUT is missing its ports: {check}")),
        );
        limitations.extend(ChoiceSummary::new(self).weakened_checks);
        limitations.extend(super::filters::describe_test_patterns(&self.test_patterns));
        limitations
    }
}

/// The names of the tests that were skipped or excluded, by reason.
pub type ExcludedTests = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    pub verdict: Status,
    /// `false` while the run is in progress, and permanently if the run was interrupted.
    pub complete: bool,
    pub passed: u64,
    /// The sum of mismatches and errors, so that a consumer cannot count an error as a pass. It leaves
    /// out `known_failures`.
    pub failed: u64,
    /// The failed tests that a waiver covers.
    #[serde(default)]
    pub known_failures: Vec<KnownFailure>,
    /// One status message for each waiver.
    #[serde(default)]
    pub waivers: Vec<String>,
    /// The number of tests in `failed` that had invalid input or a tool error.
    pub errors: u64,
    pub unsupported: u64,
    pub excluded: u64,
    #[serde(default)]
    pub excluded_tests: ExcludedTests,
    /// The tests, of any verdict, that ended while a block was waiting.
    #[serde(default)]
    pub waiting: u64,
    #[serde(flatten)]
    pub counts: ComparisonCounts,
    /// The run time, excluding the DUT build and failure triage.
    pub seconds: f64,
    pub run: RunIdentity,
    /// The hash of `run`. `None` while the run is in progress, and in results of release 0.1.0.
    pub inputs_hash: Option<String>,
    pub shard: Option<Shard>,
    /// Everything that the run did not check, including the weakened checks of `choices`.
    pub limitations: Vec<String>,
    #[serde(flatten)]
    pub choices: ChoiceSummary,
    /// The functional coverage bins that count, as `(hit, total)`.
    pub coverage: (usize, usize),
    #[serde(default)]
    pub omitted_bins: OmittedBins,
    pub code_coverage: Option<code_coverage::CodeCoverageSummary>,
    pub operations: BTreeMap<String, OperationCost>,
    pub groups: Vec<FailureBucket>,
    /// The options that make `replay` use the same DUT.
    pub replay_options: Vec<String>,
    /// The seeds of further runs that were merged in.
    pub other_seeds: BTreeSet<u64>,
}

impl Results {
    pub fn new(run: RunIdentity, shard: Option<Shard>) -> Self {
        Self {
            format: FORMAT_VERSION,
            verdict: Status::Error,
            complete: false,
            passed: 0,
            failed: 0,
            known_failures: Vec::new(),
            waivers: Vec::new(),
            errors: 0,
            unsupported: 0,
            excluded: 0,
            excluded_tests: ExcludedTests::new(),
            waiting: 0,
            counts: ComparisonCounts::default(),
            seconds: 0.0,
            limitations: run
                .list_limitations()
                .into_iter()
                .chain(shard.map(super::filters::describe_shard))
                .collect(),
            choices: ChoiceSummary::new(&run),
            run,
            inputs_hash: None,
            shard,
            coverage: (0, 0),
            omitted_bins: OmittedBins::default(),
            code_coverage: None,
            operations: BTreeMap::new(),
            groups: Vec::new(),
            replay_options: Vec::new(),
            other_seeds: BTreeSet::new(),
        }
    }

    pub fn load(directory: &Path) -> Result<Self> {
        let path = directory.join(RESULTS_FILE);
        let read = || {
            let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
            ensure!(
                json["format"] == FORMAT_VERSION,
                "`format` is {}, but this version reads only format {FORMAT_VERSION}",
                json["format"]
            );
            Ok(serde_json::from_value(json)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn save(&self, output_directory: &OutputDirectory) -> Result<()> {
        output_directory.write_file(RESULTS_FILE, &serde_json::to_vec_pretty(self)?).map(drop)
    }

    /// Returns the shell command that replays `dump` on the same DUT.
    pub fn format_replay_command(&self, dump: &Path) -> String {
        let dump = if dump.to_string_lossy().starts_with('-') { &Path::new(".").join(dump) } else { dump };
        let dump = dump.to_string_lossy();
        let words =
            ["pto-cosim", "replay", &dump].into_iter().chain(self.replay_options.iter().map(String::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }

    pub fn add_costs(&mut self, costs: BTreeMap<String, OperationCost>) {
        for (operation, cost) in costs {
            *self.operations.entry(operation).or_default() += cost;
        }
    }

    pub fn add_result(&mut self, result: &TestResult) {
        self.counts += result.counts;
        self.waiting += u64::from(result.waiting.is_some());
        self.errors += u64::from(matches!(result.verdict, Verdict::Error(_)));
        if let Verdict::Excluded(reason) = &result.verdict {
            self.excluded_tests.entry(reason.clone()).or_default().insert(result.name.clone());
        }
        *match result.verdict {
            Verdict::Passed => &mut self.passed,
            Verdict::Failed(_) | Verdict::Error(_) => &mut self.failed,
            Verdict::Unsupported(_) => &mut self.unsupported,
            Verdict::Excluded(_) => &mut self.excluded,
        } += 1;
    }

    /// Returns the number of tests that failed, whether or not a waiver covers them.
    pub fn count_all_failures(&self) -> u64 {
        self.failed + self.known_failures.len() as u64
    }

    /// Returns the reason why the run is inconclusive, or `None` if it has a verdict.
    pub fn find_inconclusive_reason(&self) -> Option<&'static str> {
        if !self.complete {
            Some("the run is incomplete")
        } else if self.errors > 0 {
            Some("some tests could not be run")
        } else if self.unsupported > 0 {
            Some("some tests need commands that the DUT does not execute")
        } else if self.count_all_failures() + self.counts.commands == 0 {
            Some("nothing was compared")
        } else if self.passed + self.failed == 0 && self.run.test_patterns.is_empty() && self.shard.is_none()
        {
            Some("no test passed")
        } else {
            None
        }
    }

    /// Sets `complete`, `inputs_hash` and the final `verdict`.
    pub fn finalize_verdict(&mut self, complete: bool) {
        self.complete = complete;
        // The files that the DUT reads are known only after the tests have run.
        self.limitations.extend(self.run.runtime_files.list_limitations());
        self.inputs_hash =
            self.run.has_all_inputs().then(|| VerdictInputs::new(&self.run.collect_inputs()).hash);
        self.verdict = match (self.find_inconclusive_reason(), self.failed) {
            (Some(_), _) => Status::Error,
            (None, 0) => Status::Passed,
            (None, _) => Status::Failed,
        };
    }
}
