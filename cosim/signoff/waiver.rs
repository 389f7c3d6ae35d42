//! `[[signoff.waivers]]`: which failures a waiver covers.

use super::FailedTests;
use crate::report::Results;
use crate::runner::Failure;
use pto_cosim::isa::{BlockKind, DataType};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::num::NonZeroU64;

/// A waiver with neither `types` nor `max_failures` covers at most one in this many tests.
const TESTS_PER_DEFAULT_FAILURE: u64 = 100;

/// Permits failures of one failure bucket, named by `group`, until the date `expires`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    group: String,
    /// The operations of the failing block. Empty means any.
    #[serde(default, deserialize_with = "parse_operations", skip_serializing_if = "Vec::is_empty")]
    operations: Vec<String>,
    /// The element types of the failing block. Empty means any.
    #[serde(default, deserialize_with = "parse_types", skip_serializing_if = "Vec::is_empty")]
    types: Vec<String>,
    /// If more tests than this match, over all seeds, none is waived.
    max_failures: Option<NonZeroU64>,
    #[serde(deserialize_with = "parse_reason")]
    reason: String,
    /// The last day on which the waiver is valid, in UTC, as YYYY-MM-DD.
    #[serde(deserialize_with = "parse_date")]
    expires: String,
}

/// A waiver on which a verdict depends. The sign-off expires when the waiver does.
#[derive(Debug, Deserialize, Serialize)]
pub struct UsedWaiver {
    pub group: String,
    pub expires: String,
}

/// A failed test that a waiver covers.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct KnownFailure {
    pub test: String,
    pub group: String,
    pub reason: String,
    pub expires: String,
}

impl Display for KnownFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is waived until {}: {}", self.group, self.expires, self.reason)
    }
}

/// A run to which waivers apply.
pub struct WaiverTarget<'a> {
    pub results: &'a Results,
    pub failures: &'a FailedTests,
    /// The baseline's failures on the same tests, if there is a baseline.
    pub baseline_failures: Option<&'a FailedTests>,
}

pub struct WaiverOutcome {
    /// The waived tests of each run.
    pub known_failures: Vec<Vec<KnownFailure>>,
    /// One status message for each waiver.
    pub messages: Vec<String>,
    pub used_waivers: Vec<UsedWaiver>,
}

/// A failure that a waiver matches.
struct WaiverMatch<'a> {
    run_index: usize,
    test: &'a str,
    failure: &'a Failure,
    is_new: bool,
}

/// Returns the operation and the type of the failing block. Both are empty if no block was open.
fn get_operation_and_type(failure: &Failure) -> (&'static str, &'static str) {
    failure.block.map(|block| (block.get_operation_name(), block.get_type_name())).unwrap_or_default()
}

impl Waiver {
    fn matches(&self, bucket_name: &str, failure: &Failure) -> bool {
        let (operation, data_type) = get_operation_and_type(failure);
        let allows = |names: &[String], name| names.is_empty() || names.iter().any(|allowed| allowed == name);
        self.group == bucket_name && allows(&self.operations, operation) && allows(&self.types, data_type)
    }

    /// Returns the limit that `matches` exceed, if any. `test_count` is the number of tests in their runs.
    fn find_exceeded_limit(&self, matches: &[WaiverMatch<'_>], test_count: u64) -> Option<String> {
        let failure_count = matches.len() as u64;
        if let Some(limit) = self.max_failures {
            return (failure_count > limit.get()).then(|| format!("max_failures is {limit}"));
        }
        let limit = test_count.div_ceil(TESTS_PER_DEFAULT_FAILURE);
        let blocks: BTreeSet<_> =
            matches.iter().map(|waiver_match| get_operation_and_type(waiver_match.failure)).collect();
        (self.types.is_empty() && (blocks.len() > 1 || failure_count > limit)).then(|| {
            let names: Vec<_> =
                blocks.iter().map(|(name, data_type)| format!("{name} {data_type}")).collect();
            format!(
                "a waiver with neither `types` nor `max_failures` covers one operation and type, in at most \
                 {limit} of {test_count} tests. The failures are in: {}",
                names.join(", ")
            )
        })
    }
}

/// Returns, for each of `waivers`, the DUT's failures in `runs` for which it is the first valid match.
fn match_failures<'a>(
    waivers: &[Waiver],
    runs: &[WaiverTarget<'a>],
    date: &str,
) -> Vec<Vec<WaiverMatch<'a>>> {
    let mut matches: Vec<_> = waivers.iter().map(|_| Vec::new()).collect();
    for (run_index, run) in runs.iter().enumerate() {
        let buckets = &run.results.groups;
        for (name, failure) in run.failures.iter() {
            let bucket_index =
                buckets.iter().position(|bucket| bucket.is_dut_failure && bucket.contains(failure));
            let Some(bucket_index) = bucket_index else { continue };
            let applies = |waiver: &Waiver| {
                waiver.expires.as_str() >= date && waiver.matches(&buckets[bucket_index].name, failure)
            };
            let Some(waiver_index) = waivers.iter().position(applies) else { continue };
            let is_new = run.baseline_failures.is_some_and(|old| old.is_new_failure(name, failure));
            matches[waiver_index].push(WaiverMatch { run_index, test: name, failure, is_new });
        }
    }
    matches
}

/// Applies `waivers` to the failures of `runs`, on the day `date`.
pub fn apply_waivers(waivers: &[Waiver], runs: &[WaiverTarget<'_>], date: &str) -> WaiverOutcome {
    let mut known_failures = vec![Vec::new(); runs.len()];
    let (mut messages, mut used_waivers) = (Vec::new(), Vec::new());
    for (waiver, matches) in waivers.iter().zip(match_failures(waivers, runs, date)) {
        let Waiver { group, reason, expires, .. } = waiver;
        let run_indices: BTreeSet<_> = matches.iter().map(|waiver_match| waiver_match.run_index).collect();
        let test_count = run_indices
            .iter()
            .map(|&index| runs[index].results)
            .map(|results| results.passed + results.failed)
            .sum();
        if expires.as_str() < date {
            messages.push(format!("{group}: expired on {expires}"));
        } else if matches.is_empty() {
            messages.push(format!("{group}: matches no failure"));
        } else if let Some(limit) = waiver.find_exceeded_limit(&matches, test_count) {
            messages.push(format!("{group}: not applied, because {} tests match and {limit}", matches.len()));
        } else {
            let (new, known): (Vec<_>, Vec<_>) = matches.iter().partition(|waiver_match| waiver_match.is_new);
            if !new.is_empty() {
                messages.push(format!("{group}: not applied to {} new failures", new.len()));
            }
            if !known.is_empty() {
                for waiver_match in &known {
                    known_failures[waiver_match.run_index].push(KnownFailure {
                        test: waiver_match.test.into(),
                        group: group.clone(),
                        reason: reason.clone(),
                        expires: expires.clone(),
                    });
                }
                messages.push(format!("{group}: {} tests waived until {expires}: {reason}", known.len()));
                used_waivers.push(UsedWaiver { group: group.clone(), expires: expires.clone() });
            }
        }
    }
    WaiverOutcome { known_failures, messages, used_waivers }
}

/// Parses a non-empty list of names. `find_name` returns a name's canonical spelling, and `kind` is for errors.
fn parse_names<'de, D: Deserializer<'de>>(
    deserializer: D,
    kind: &str,
    find_name: fn(&str) -> Option<&'static str>,
) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    if names.is_empty() {
        return Err(Error::custom(format!("expected at least one {kind}; omit the key to match any")));
    }
    let parse_name = |name: &String| {
        find_name(name).map(String::from).ok_or_else(|| Error::custom(format!("unknown {kind} `{name}`")))
    };
    names.iter().map(parse_name).collect()
}

fn parse_operations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    parse_names(deserializer, "operation", |name| {
        let mut names =
            BlockKind::iter_all().chain([BlockKind::Std]).map(BlockKind::get_name).chain(["TEPL"]);
        names.find(|known| known.eq_ignore_ascii_case(name))
    })
}

fn parse_types<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    parse_names(deserializer, "type", |name| DataType::from_name(name).map(DataType::name))
}

fn parse_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = Some(String::deserialize(deserializer)?).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Error::custom("a waiver needs a reason"))
}

fn parse_date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let parsed = match toml::Value::deserialize(deserializer)? {
        toml::Value::Datetime(time) => Some(time),
        other => other.as_str().and_then(|text| text.parse().ok()),
    };
    let date = parsed.and_then(|time| time.date).map(|date| date.to_string());
    date.ok_or_else(|| Error::custom("expected a date, like 2027-03-31"))
}
