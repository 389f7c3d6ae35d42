//! The terminal output of a run.

use super::{ExcludedTests, Results};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use pto_cosim::coverage::OmittedBins;
use std::io::Write;
use std::path::Path;

/// Prints a line to standard output. A write error is ignored, because the exit status and the result files
/// carry the verdict.
pub fn print_line(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Creates a progress bar on standard error, shown only on a terminal. `unit` names the counted items.
pub fn create_progress_bar(length: Option<u64>, unit: &str) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (
            ProgressBar::new(length),
            format!("{{bar:40}} {{human_pos}}/{{human_len}} {unit} {{msg}} ({{eta}})"),
        ),
        None => (ProgressBar::no_length(), format!("{{spinner}} {{human_pos}} {unit} {{msg}} ({{elapsed}})")),
    };
    bar.with_style(ProgressStyle::with_template(&template).expect("the template is valid"))
}

/// Formats `hit` of `total` with a percentage, which is rounded down so that 100% means `hit == total`.
pub fn format_ratio((hit, total): (usize, usize)) -> String {
    format!("{hit} of {total} ({:.1}%)", (hit * 1000 / total.max(1)) as f64 / 10.0)
}

/// Joins the first five of `names`.
pub fn format_first_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter().map(String::as_str);
    let first_names: Vec<_> = names.by_ref().take(5).collect();
    first_names.join("; ") + if names.next().is_some() { "; ..." } else { "" }
}

/// Returns the lines that say which bins do not count, and why.
pub fn format_omitted_bins(omitted: &OmittedBins) -> Vec<String> {
    let mut lines = Vec::new();
    if let count @ 1.. = omitted.count_unreachable() {
        lines.push(format!("Unreachable with these choices, and not counted: {count} bins"));
        lines.extend(omitted.unreachable.iter().map(|(reason, count)| format!("  {count} need {reason}")));
    }
    for report in &omitted.exclusions {
        let (pattern, reason) = (&report.exclusion.pattern, &report.exclusion.reason);
        lines.push(format!("Excluded by `{pattern}`, and not counted: {} bins: {reason}", report.bins.len()));
        if !report.hit.is_empty() {
            lines.push(format!(
                "  {} of them were hit: {}",
                report.hit.len(),
                format_first_names(&report.hit)
            ));
        }
    }
    lines
}

/// Returns one line for each reason why tests did not run.
pub fn format_excluded_tests(tests: &ExcludedTests) -> impl Iterator<Item = String> {
    tests.iter().map(|(reason, names)| {
        format!("Not run, because {reason}: {} ({})", names.len(), format_first_names(names))
    })
}

/// Prints each DUT failure bucket, with its shrunk case.
pub fn print_buckets(results: &Results, output_directory: &Path) {
    for bucket in results.groups.iter().filter(|bucket| bucket.is_dut_failure) {
        let operations: Vec<_> = bucket.operations.keys().map(String::as_str).take(6).collect();
        let truncation_suffix = if bucket.operations.len() > operations.len() { " and more" } else { "" };
        let operation_list = if operations.is_empty() {
            String::new()
        } else {
            format!(", in {}{truncation_suffix}", operations.join(", "))
        };
        print_line(format!("Group {}: {} failed{operation_list}", bucket.name, bucket.count));
        bucket.extent.iter().for_each(|extent| print_line(format!("  elements  {extent}")));
        let Some(artifacts) = &bucket.artifacts else { continue };
        if results.run.unit.is_some() {
            print_line(format!(
                "  in {} transaction(s):\n{}",
                artifacts.blocks,
                artifacts.explanation.trim_end()
            ));
        } else if artifacts.shrunk_dump != artifacts.dump {
            print_line(format!(
                "  shrunk to {} block(s):\n{}",
                artifacts.blocks,
                artifacts.explanation.trim_end()
            ));
        }
        print_line(format!(
            "  replay    {}\n",
            results.format_replay_command(&output_directory.join(&artifacts.shrunk_dump))
        ));
    }
}

/// Prints the counts of a program, and the cycles of each of its operations.
pub fn print_program_report(report: &crate::runner::TestReport) {
    let Some(summary) = &report.result.program else { return };
    print_line(format!("Executed on {} PE(s): {summary}", summary.statuses.len()));
    if summary.elements == 0 {
        print_diagnostic!("warning: the run compared no tile element");
    }
    let mut costs: Vec<_> = report.operation_costs.iter().collect();
    costs.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.cycles));
    if !costs.is_empty() {
        print_line(format!(
            "{:<20} {:>10} {:>14} {:>14} {:>12}",
            "Operation", "Blocks", "Elements", "Cycles", "Per block"
        ));
    }
    for (name, crate::runner::OperationCost { blocks, elements, cycles }) in costs {
        print_line(format!(
            "{name:<20} {blocks:>10} {elements:>14} {cycles:>14} {:>12}",
            cycles / blocks.max(&1)
        ));
    }
}

/// Prints the run's summary. The last line is `N passed, N failed`.
pub fn print_summary(results: &Results, output_directory: &Path) {
    let Results { counts, seconds, .. } = results;
    results.run.design.iter().for_each(|design| print_line(format!("Design: {design}")));
    let compute_rate = |count: u64| count as f64 / seconds.max(1e-6) / 1e6;
    if let Some(unit) = &results.run.unit {
        let (elements, function_count) = (HumanCount(counts.elements), unit.capabilities.functions.len());
        print_line(format!("Compared {elements} elements of {function_count} functions in {seconds:.2} s"));
        let [element_rate, cycle_rate] = [counts.elements, counts.cycles].map(compute_rate);
        print_line(format!("Rate: {element_rate:.2} M elements/s, {cycle_rate:.2} M cycles/s"));
        print_line(format!("Functional coverage: {}", format_ratio(results.coverage)));
    } else if results.run.design.as_ref().is_some_and(|design| design.beat_bytes.is_none()) {
        let words = counts.commands;
        print_line(format!(
            "Compared {} words in {seconds:.2} s ({:.1} M words/s)",
            HumanCount(words),
            compute_rate(words)
        ));
    } else {
        let (blocks, elements) = (HumanCount(counts.blocks), HumanCount(counts.elements));
        print_line(format!("Compared {blocks} blocks and {elements} elements in {seconds:.2} s"));
        let cycles =
            results.run.design.as_ref().map(|_| format!(", {:.2} M cycles/s", compute_rate(counts.cycles)));
        print_line(format!(
            "Rate: {:.1} M elements/s{}",
            compute_rate(counts.elements),
            cycles.unwrap_or_default()
        ));
        print_line(format!("Functional coverage: {}", format_ratio(results.coverage)));
        format_omitted_bins(&results.omitted_bins).iter().for_each(print_line);
    }
    if let Some(code) = &results.code_coverage {
        print_line(format!("Lines: {}; branches: {}", format_ratio(code.lines), format_ratio(code.branches)));
    }
    results.choices.format_with_limitations(&results.limitations).iter().for_each(print_line);
    format_excluded_tests(&results.excluded_tests).for_each(print_line);
    results.waivers.iter().for_each(|text| print_line(format!("Waiver {text}")));
    for (count, label) in [
        (results.excluded, "excluded by the configuration"),
        (results.unsupported, "unsupported"),
        (results.waiting, "ended with a block still waiting"),
    ] {
        if count > 0 {
            print_line(format!("{count} {label}"));
        }
    }
    print_line(format!(
        "Report: {} (seed {})",
        output_directory.join("report.html").display(),
        results.run.seed
    ));
    if let Some(reason) = results.find_inconclusive_reason() {
        print_diagnostic!("error: {reason}");
    }
    if let count @ 1.. = results.known_failures.len() {
        let names = format_first_names(results.known_failures.iter().map(|known| &known.test));
        let conclusion = if results.failed == 0 { "; every failure is known" } else { "" };
        print_line(format!(
            "{count} known failures, which count as neither passed nor failed ({names}){conclusion}"
        ));
    }
    print_line(format!("{} passed, {} failed", results.passed, results.failed));
}
