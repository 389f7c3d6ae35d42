//! The failed tests of a run, and which of them are new against a baseline.

use crate::report::{Results, read_test_log};
use crate::runner::{Failure, Verdict};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;

/// One suite of a sign-off: the regression or the decoder sweep.
pub struct SuiteRun {
    /// The name of the suite's gate in the report.
    pub name: &'static str,
    /// The directory of `results`, relative to the report.
    pub directory: &'static str,
    pub results: Results,
    pub failures: FailedTests,
    /// The baseline's failures on the same tests, if there is a baseline.
    pub baseline_failures: Option<FailedTests>,
}

/// Each test that failed with a mismatch, by name.
#[derive(Debug, Default)]
pub struct FailedTests(BTreeMap<String, Box<Failure>>);

impl FailedTests {
    /// Reads the results in `directory`.
    pub fn read(directory: &Path) -> Result<Self> {
        let mut failures = BTreeMap::new();
        for result in read_test_log(directory)? {
            let result = result?;
            if let Verdict::Failed(failure) = result.verdict {
                failures.insert(result.name, failure);
            }
        }
        Ok(Self(failures))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Failure)> {
        self.0.iter().map(|(name, failure)| (name, &**failure))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether `failure` of the test `name` is new, with `self` as the baseline. It is not new if the
    /// baseline failed in the same step and field, or in an earlier step, which ended its test.
    pub fn is_new_failure(&self, name: &str, failure: &Failure) -> bool {
        self.0.get(name).is_none_or(|baseline| {
            let (before, after) = (&baseline.mismatch, &failure.mismatch);
            let failed_earlier = before.step.zip(after.step).is_some_and(|(before, after)| before < after);
            !failed_earlier && (before.step, before.field) != (after.step, after.field)
        })
    }
}
