//! The result types of one test.

use crate::inputs::observer::ObservedFiles;
use pto_cosim::coverage::Coverage;
use pto_cosim::model::OpenBlock;
use pto_cosim::scoreboard::{ComparisonCounts, Mismatch};
use pto_cosim::unit::UnitFailure;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A mismatch, and the test's progress when it was detected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub mismatch: Mismatch,
    /// The cycle in which the mismatch was detected. `None` if the worker crashed or timed out.
    pub cycle: Option<u64>,
    /// The number of the test's steps needed to reproduce the mismatch. `None` means all.
    pub steps: Option<usize>,
    /// The block that was open at the failing step. The parent process sets this field.
    pub block: Option<OpenBlock>,
    /// The tail of the DUT's printed output.
    pub output: String,
    /// Set if an arithmetic unit gave a wrong result.
    #[serde(default)]
    pub unit: Option<UnitFailure>,
}

impl Failure {
    pub fn from_mismatch(mismatch: Mismatch) -> Self {
        Self { mismatch, cycle: None, steps: None, block: None, output: String::new(), unit: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The test ran to completion with no mismatch.
    Passed,
    Failed(Box<Failure>),
    /// The model returned `Unsupported` where the test did not expect it.
    Unsupported(String),
    /// The test needs a feature that the configuration excludes, and was not run.
    Excluded(String),
    /// Invalid input or an internal tool error. This is not a DUT failure.
    Error(String),
}

/// The record of one test, as stored in `tests.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    pub name: String,
    /// The file and line of a test from a vector file.
    pub origin: Option<String>,
    pub verdict: Verdict,
    pub counts: ComparisonCounts,
    pub seconds: f64,
    /// The block that was still waiting when the test ended, and its Shared register.
    #[serde(default)]
    pub waiting: Option<String>,
    /// The counts of a program.
    #[serde(default)]
    pub program: Option<pto_cosim::scalar::ProgramSummary>,
}

/// The totals for one operation's blocks. `cycles` counts from the retirement before each commit to the
/// commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationCost {
    pub blocks: u64,
    pub elements: u64,
    pub cycles: u64,
}

impl std::ops::AddAssign for OperationCost {
    fn add_assign(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.elements += other.elements;
        self.cycles += other.cycles;
    }
}

/// A worker's completion record. All fields except `result`, `observations` and `notice` are empty unless the test
/// passed.
#[derive(Debug, Serialize, Deserialize)]
pub struct TestReport {
    pub result: TestResult,
    pub coverage: Option<Coverage>,
    /// The index and the count of each bin of an arithmetic unit that the test hit.
    pub unit_coverage: Vec<(usize, u64)>,
    /// The costs, keyed by operation name.
    pub operation_costs: BTreeMap<String, OperationCost>,
    /// Verilator's coverage file.
    pub code_coverage: Vec<u8>,
    pub observations: ObservedFiles,
    /// A line for the terminal. Identical lines of several tests are printed once.
    pub notice: Option<String>,
}

impl TestReport {
    pub fn new(job: &super::TestJob, verdict: Verdict) -> Self {
        let result = TestResult {
            name: job.name.clone(),
            origin: job.format_origin(),
            verdict,
            counts: ComparisonCounts::default(),
            seconds: 0.0,
            waiting: None,
            program: None,
        };
        let observations = ObservedFiles::default();
        Self {
            result,
            coverage: None,
            unit_coverage: Vec::new(),
            operation_costs: BTreeMap::new(),
            code_coverage: Vec::new(),
            observations,
            notice: None,
        }
    }
}
