//! The settings of a run that differ from their defaults, and the checks that they weaken.

use super::RunIdentity;
use pto_cosim::profile::Profile;
use pto_cosim::stimulus;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fmt::{self, Display};

/// One setting that differs from its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.key, self.value)
    }
}

/// The two lists that every report and dump of a run includes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChoiceSummary {
    pub choices: Vec<Setting>,
    pub weakened_checks: Vec<String>,
}

impl ChoiceSummary {
    pub fn new(run: &RunIdentity) -> Self {
        let mut summary = Self::default();
        for choice in run.profile.iter().flat_map(Profile::list_choices) {
            summary.add_choice(choice.key, choice.value, choice.weakened_check);
        }
        for (name, bound) in &run.ulps {
            let check = format!("Not exact: {name} is checked to {bound} ulp");
            summary.add_choice(format!("ulps.{name}"), bound, Some(check));
        }
        summary.add_stimulus(&run.stimulus);
        if !run.tests.directed.is_empty() {
            summary.add_choice("tests.directed", json!(run.tests.directed), None);
        }
        if !run.tests.skip.is_empty() {
            let check = format!("Skipped: the tests that match `{}`", run.tests.skip.join("`, `"));
            summary.add_choice("tests.skip", json!(run.tests.skip), Some(check));
        }
        for exclusion in &run.coverage_exclusions {
            let check = format!("Not measured: the bins that match `{}`", exclusion.pattern);
            summary.add_choice("coverage.exclude", json!(exclusion.pattern), Some(check));
        }
        summary.weakened_checks.extend(run.unit.iter().flat_map(|unit| unit.limitations.clone()));
        if !run.stalls {
            summary.add_choice("--no-stalls", true, Some("No stalls were applied".into()));
        }
        summary
    }

    fn add_choice(&mut self, key: impl Into<String>, value: impl Display, weakened_check: Option<String>) {
        self.choices.push(Setting { key: key.into(), value: value.to_string() });
        self.weakened_checks.extend(weakened_check.filter(|check| !self.weakened_checks.contains(check)));
    }

    fn add_stimulus(&mut self, options: &stimulus::Options) {
        let (values, defaults) = (json!(options), json!(stimulus::Options::default()));
        for (key, value) in
            values.as_object().into_iter().flatten().filter(|&(key, value)| defaults[key] != *value)
        {
            self.add_choice(format!("stimulus.{key}"), value, None);
        }
        let features = options.describe_exclusions().into_iter();
        self.weakened_checks.extend(features.map(|feature| format!("Not generated: {feature}")));
        self.weakened_checks.extend(super::filters::describe_stimulus_filters(options));
    }

    /// Returns one line for each choice, and then one for each weakened check.
    pub fn format_lines(&self) -> Vec<String> {
        let choices = self.choices.iter().map(|setting| format!("Choice: {setting}"));
        choices.chain(self.weakened_checks.iter().map(|check| format!("Weakened check: {check}"))).collect()
    }

    /// Returns [`Self::format_lines`], followed by the `limitations` that are not weakened checks.
    pub fn format_with_limitations(&self, limitations: &[String]) -> Vec<String> {
        let others = limitations.iter().filter(|text| !self.weakened_checks.contains(text));
        self.format_lines().into_iter().chain(others.cloned()).collect()
    }
}
