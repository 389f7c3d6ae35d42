//! `junit.xml`, for CI systems.

use super::Results;
use crate::runner::{Failure, TestResult, Verdict};
use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::HashMap;
use std::time::Duration;

/// CI systems track a test's history by the suite's name, so it must be the same in every run.
const SUITE_NAME: &str = "pto-cosim";

/// Replaces the noncharacters that XML 1.0 forbids. `quick_junit` removes only the control characters.
fn sanitize_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Some CI systems show the `message` attribute, and others only the element's content, `description`.
fn add_text(mut status: TestCaseStatus, message: &str, description: &str) -> TestCaseStatus {
    status.set_message(sanitize_text(message)).set_description(sanitize_text(description));
    status
}

fn create_error_status(cause: &str) -> TestCaseStatus {
    add_text(TestCaseStatus::non_success(NonSuccessKind::Error), cause, cause)
}

fn create_failure_status(failure: &Failure, seed: u64) -> TestCaseStatus {
    let message = failure.mismatch.to_string();
    let mut description = format!("{message}\nseed {seed}");
    description.extend(failure.cycle.map(|cycle| format!(", cycle {cycle}")));
    if !failure.output.is_empty() {
        description += &format!("\nDUT output:\n{}", failure.output);
    }
    add_text(TestCaseStatus::non_success(NonSuccessKind::Failure), &message, &description)
}

pub fn render_xml(results: &Results, tests: impl Iterator<Item = Result<TestResult>>) -> Result<Vec<u8>> {
    let mut suite = TestSuite::new(SUITE_NAME);
    suite.add_property(("seed", results.run.seed.to_string().as_str()));
    for limitation in &results.limitations {
        suite.add_property(("limitation", sanitize_text(limitation).as_str()));
    }
    for choice in &results.choices.choices {
        suite.add_property(("choice", sanitize_text(&choice.to_string()).as_str()));
    }
    for check in &results.choices.weakened_checks {
        suite.add_property(("weakened_check", sanitize_text(check).as_str()));
    }
    let known_failures: HashMap<_, _> =
        results.known_failures.iter().map(|known| (&known.test, known)).collect();
    for test in tests {
        let TestResult { name, origin, verdict, seconds, waiting, .. } = test?;
        let status = match verdict {
            Verdict::Passed => TestCaseStatus::success(),
            Verdict::Failed(failure) => match known_failures.get(&name) {
                Some(known) => {
                    let message = format!("known failure: {known}");
                    add_text(TestCaseStatus::skipped(), &message, &format!("{message}\n{}", failure.mismatch))
                }
                None => create_failure_status(&failure, results.run.seed),
            },
            Verdict::Excluded(reason) => add_text(TestCaseStatus::skipped(), &reason, &reason),
            Verdict::Unsupported(cause) | Verdict::Error(cause) => create_error_status(&cause),
        };
        let mut case = TestCase::new(sanitize_text(&name), status);
        let file = origin.as_deref().and_then(|origin| origin.rsplit_once(':'));
        case.set_classname(sanitize_text(file.map_or("generated", |(file, _)| file)));
        if let Some(block) = waiting {
            case.set_system_out(format!("At the end of the test, {block}"));
        }
        case.set_time(Duration::try_from_secs_f64(seconds)?);
        suite.add_test_case(case);
    }
    // Add an error for an inconclusive run, so that a CI system that reads only this file does not report a
    // pass.
    suite.add_test_cases(
        results
            .find_inconclusive_reason()
            .map(|reason| TestCase::new("the run", create_error_status(reason))),
    );
    let (mut report, mut xml) = (Report::new(SUITE_NAME), Vec::new());
    report.add_test_suite(suite).serialize(&mut xml)?;
    Ok(xml)
}
