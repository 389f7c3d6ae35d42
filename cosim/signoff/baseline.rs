//! The differences between a baseline design and the DUT, on the same tests.

use super::FailedTests;
use crate::report::{Results, read_coverage};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaselineIdentity {
    /// The path, or the commit id that `revision` resolved to.
    pub name: String,
    /// The argument of `--baseline-rev`.
    pub revision: Option<String>,
    pub rtl_hash: String,
}

#[derive(Debug, Serialize)]
pub struct BaselineComparison {
    #[serde(flatten)]
    pub identity: BaselineIdentity,
    pub new_failures: Vec<String>,
    pub fixed_failures: Vec<String>,
    /// The functional bins that only the baseline hit.
    pub lost_coverage: Vec<String>,
    /// Line coverage before and after, if it was measured.
    pub lines: Option<[(usize, usize); 2]>,
    pub cycles: Vec<CycleChange>,
}

/// The mean cycles of an operation's blocks, in the tests that passed.
#[derive(Debug, Serialize)]
pub struct CycleChange {
    pub operation: String,
    pub before: f64,
    pub after: f64,
    pub percent: f64,
}

impl BaselineComparison {
    /// Compares coverage and cycles. `before` and `after` are each a results directory and its totals.
    pub fn new(
        identity: BaselineIdentity,
        before: (&Path, &Results),
        after: (&Path, &Results),
    ) -> Result<Self> {
        let old_holes: BTreeSet<_> = read_coverage(before.0)?.list_holes().into_iter().collect();
        let mut lost_coverage = read_coverage(after.0)?.list_holes();
        lost_coverage.retain(|hole| !old_holes.contains(hole));
        let cycles = after.1.operations.iter().filter_map(|(operation, new)| {
            let [before, after] = [before.1.operations.get(operation)?, new]
                .map(|cost| cost.cycles as f64 / cost.blocks as f64);
            let percent = if before == after { 0.0 } else { (after / before - 1.0) * 100.0 };
            Some(CycleChange { operation: operation.clone(), before, after, percent })
        });
        let mut cycles: Vec<_> = cycles.collect();
        cycles.sort_by(|a, b| b.percent.abs().total_cmp(&a.percent.abs()));
        let get_lines = |results: &Results| results.code_coverage.as_ref().map(|code| code.lines);
        Ok(Self {
            identity,
            new_failures: Vec::new(),
            fixed_failures: Vec::new(),
            lost_coverage,
            lines: get_lines(before.1).zip(get_lines(after.1)).map(Into::into),
            cycles,
        })
    }

    /// Adds the new and the fixed failures of one suite.
    pub fn add_failures(&mut self, before: &FailedTests, after: &FailedTests) {
        let new = after.iter().filter(|(name, failure)| before.is_new_failure(name, failure));
        self.new_failures.extend(new.map(|(name, _)| name.clone()));
        let fixed = before.iter().filter(|(name, _)| !after.contains(name));
        self.fixed_failures.extend(fixed.map(|(name, _)| name.clone()));
    }
}
