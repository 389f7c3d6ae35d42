//! The sign-off report, as `signoff.json` and as terminal output.

use super::SignoffPolicy;
use super::SuiteRun;
use super::baseline::BaselineComparison;
use super::policy::Percent;
use super::waiver::{UsedWaiver, WaiverOutcome, WaiverTarget, apply_waivers};
use crate::Status;
use crate::dut::BuiltDut;
use crate::inputs::VerdictInputs;
use crate::report::console::{format_excluded_tests, format_first_names, format_omitted_bins, format_ratio};
use crate::report::{ChoiceSummary, ExcludedTests, Results, RunIdentity};
use pto_cosim::coverage::CoverageSummary;
use serde::Serialize;
use std::fmt::{self, Display};

/// One condition of the sign-off.
#[derive(Debug, Serialize)]
pub struct Gate {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    /// The path of a file with details, relative to the report.
    pub link: Option<String>,
}

impl Gate {
    pub fn from_threshold(name: &'static str, (hit, total): (usize, usize), minimum: Percent) -> Self {
        let is_met = total > 0 && hit as f64 * 100.0 >= minimum.0 * total as f64;
        let detail = format!("{}; at least {}% is required", format_ratio((hit, total)), minimum.0);
        Self { name, status: if is_met { Status::Passed } else { Status::Failed }, detail, link: None }
    }
}

#[derive(Debug, Serialize)]
pub struct SignoffReport {
    pub format: u32,
    pub verdict: Status,
    pub date: String,
    /// The core's top module and its source location.
    pub design: String,
    pub passed: u64,
    /// The number of failed tests that are not waived.
    pub failed: u64,
    pub waived: u64,
    pub gates: Vec<Gate>,
    /// One status message for each waiver.
    pub waivers: Vec<String>,
    pub used_waivers: Vec<UsedWaiver>,
    /// Every excluded operation and absent check.
    pub limitations: Vec<String>,
    #[serde(flatten)]
    pub choices: ChoiceSummary,
    pub excluded_tests: ExcludedTests,
    pub coverage: CoverageSummary,
    pub baseline: Option<BaselineComparison>,
    /// The inputs that `--verify` compares.
    pub inputs: VerdictInputs,
    /// The tool's version, the ISA revision and the options.
    pub run: RunIdentity,
    /// The policy, with `seeds` set to the seeds that were used.
    pub policy: SignoffPolicy,
    /// The core, and the decoder if it was swept, with the hash of every file.
    pub designs: Vec<BuiltDut>,
}

/// Returns today's date in UTC, as YYYY-MM-DD.
pub fn get_current_date() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()[..10].into()
}

impl SignoffReport {
    /// `designs` and `inputs` are those of the whole sign-off, and `regression` is the core's.
    pub fn new(
        regression: &Results,
        coverage: CoverageSummary,
        policy: SignoffPolicy,
        designs: Vec<BuiltDut>,
        inputs: VerdictInputs,
    ) -> Self {
        let mut limitations = regression.limitations.clone();
        if regression.excluded > 0 {
            limitations
                .push(format!("Not run: {} tests that the configuration excludes", regression.excluded));
        }
        Self {
            format: regression.format,
            verdict: Status::Error,
            date: get_current_date(),
            design: regression.run.design.as_ref().map(ToString::to_string).unwrap_or_default(),
            passed: 0,
            failed: 0,
            waived: 0,
            gates: Vec::new(),
            waivers: Vec::new(),
            used_waivers: Vec::new(),
            limitations,
            choices: regression.choices.clone(),
            excluded_tests: regression.excluded_tests.clone(),
            coverage,
            baseline: None,
            inputs,
            run: regression.run.clone(),
            policy,
            designs,
        }
    }

    /// Applies the waivers to `runs`, and adds a gate for each run: no test failed that is not waived.
    pub fn add_runs(&mut self, runs: &[SuiteRun]) {
        let targets = runs.iter().map(|SuiteRun { results, failures, baseline_failures, .. }| WaiverTarget {
            results,
            failures,
            baseline_failures: baseline_failures.as_ref(),
        });
        let WaiverOutcome { known_failures, messages, used_waivers } =
            apply_waivers(&self.policy.waivers, &targets.collect::<Vec<_>>(), &self.date);
        (self.waivers, self.used_waivers) = (messages, used_waivers);
        for (SuiteRun { name, directory, results, .. }, known) in runs.iter().zip(known_failures) {
            let waived = known.len() as u64;
            let failed = results.failed - waived;
            let mut detail = format!("{} passed, {failed} failed, {waived} waived", results.passed);
            let status = if let Some(reason) = results
                .find_inconclusive_reason()
                .or((results.passed + failed == 0).then_some("no test passed"))
            {
                detail += &format!("; {reason}");
                Status::Error
            } else if failed > 0 {
                let count_known =
                    |group: &str| known.iter().filter(|known| known.group == group).count() as u64;
                let unwaived =
                    results.groups.iter().filter(|bucket| bucket.count > count_known(&bucket.name));
                let names: Vec<_> = unwaived.map(|bucket| bucket.name.as_str()).collect();
                detail += &format!("; groups: {}", names.join(", "));
                Status::Failed
            } else {
                Status::Passed
            };
            (self.passed, self.failed, self.waived) =
                (self.passed + results.passed, self.failed + failed, self.waived + waived);
            self.gates.push(Gate { name, status, detail, link: Some(format!("{directory}/report.html")) });
            for limitation in &results.limitations {
                if !self.limitations.contains(limitation) {
                    self.limitations.push(limitation.clone());
                }
            }
        }
    }

    /// Adds the gate of functional coverage, which also says how many bins do not count.
    pub fn add_coverage_gate(&mut self) {
        let CoverageSummary { hit, total, omitted, .. } = &self.coverage;
        let mut gate =
            Gate::from_threshold("functional coverage", (*hit, *total), self.policy.functional_coverage);
        for (count, label) in
            [(omitted.count_unreachable(), "unreachable"), (omitted.count_excluded(), "excluded")]
        {
            if count > 0 {
                gate.detail += &format!("; {count} more bins are {label}");
            }
        }
        if !self.run.stalls {
            gate.detail += "; the bins of stalls count in spite of --no-stalls";
        }
        self.gates.push(gate);
    }

    /// Adds `comparison`, and the gate that no failure is new.
    pub fn add_baseline(&mut self, comparison: BaselineComparison) {
        let new_count = comparison.new_failures.len();
        self.gates.push(Gate {
            name: "baseline",
            status: if new_count == 0 { Status::Passed } else { Status::Failed },
            detail: format!("{new_count} new failures; a waiver never covers one"),
            link: Some("baseline/report.html".into()),
        });
        self.baseline = Some(comparison);
    }

    pub fn finalize_verdict(&mut self) {
        self.verdict = self.gates.iter().map(|gate| gate.status).max().unwrap_or(Status::Error);
    }
}

impl Display for SignoffReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Design: {}", self.design)?;
        if let Some(baseline) = &self.baseline {
            let lists = [
                ("new failures", &baseline.new_failures),
                ("fixed failures", &baseline.fixed_failures),
                ("bins lost", &baseline.lost_coverage),
            ];
            let revision = baseline.identity.revision.as_ref().map(|revision| format!(" ({revision})"));
            writeln!(f, "Against {}{}:", baseline.identity.name, revision.unwrap_or_default())?;
            for (label, list) in lists {
                writeln!(f, "  {} {label}  {}", list.len(), format_first_names(list))?;
            }
            for change in baseline.cycles.iter().filter(|change| change.percent != 0.0).take(10) {
                writeln!(
                    f,
                    "  {}: {:.1} to {:.1} cycles per block ({:+.1}%)",
                    change.operation, change.before, change.after, change.percent
                )?;
            }
        }
        let lines = self.choices.format_with_limitations(&self.limitations).into_iter();
        lines
            .chain(format_excluded_tests(&self.excluded_tests))
            .chain(format_omitted_bins(&self.coverage.omitted))
            .try_for_each(|text| writeln!(f, "{text}"))?;
        self.waivers.iter().try_for_each(|text| writeln!(f, "Waiver {text}"))?;
        let format_status = |status| if status == Status::Passed { "PASS" } else { "FAIL" };
        self.gates.iter().try_for_each(|gate| {
            writeln!(f, "{} {}: {}", format_status(gate.status), gate.name, gate.detail)
        })?;
        writeln!(f, "Sign-off: {}", format_status(self.verdict))?;
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
