//! Verilator's line and branch coverage, summed over tests and instances.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Write;

/// Starts the comment that `shim.cpp` appends to a coverage file.
const UNREPORTED_PREFIX: &str = "# Unreported points: ";

/// The DUT's line and branch coverage, each as `(hit, total)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodeCoverageSummary {
    pub lines: (usize, usize),
    pub branches: (usize, usize),
    /// Each line that never ran or has a branch that was never taken, as `file:line description`.
    pub holes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct CodeCoverage {
    /// The count of each point, by its record in Verilator's format without the instance.
    counts: BTreeMap<String, u64>,
    /// The number of points that Verilator counts and does not report.
    unreported_point_count: usize,
}

#[derive(Default)]
struct LineCounts {
    /// The lowest count of the blocks and arms that have a statement on this line.
    statement_count: Option<u64>,
    /// The highest count of the points that only have their condition or header on this line.
    header_count: u64,
    branches: Vec<u64>,
}

impl LineCounts {
    /// Returns 0 unless every statement on the line ran.
    fn get_count(&self) -> u64 {
        self.statement_count.unwrap_or(self.header_count)
    }
}

impl CodeCoverage {
    /// Adds a coverage file, whose lines are like `C '^Af^Bcore.sv^Al^B12^Ah^Btop.u' 7`.
    pub fn add_file(&mut self, file: &[u8]) -> Result<()> {
        let text = std::str::from_utf8(file)?;
        if let Some(count) = text.lines().next_back().and_then(|line| line.strip_prefix(UNREPORTED_PREFIX)) {
            self.unreported_point_count = self.unreported_point_count.max(count.parse()?);
        }
        for line in text.lines().filter_map(|line| line.strip_prefix("C '")) {
            let (point, count) = line.rsplit_once("' ").context("a coverage point has no count")?;
            let (point, count) = (point.split("\x01h\x02").next().unwrap_or(point), count.parse::<u64>()?);
            match self.counts.get_mut(point) {
                Some(sum) => *sum += count,
                None => _ = self.counts.insert(point.into(), count),
            }
        }
        Ok(())
    }

    /// Returns the summed counts in the format that [`Self::add_file`] and `verilator_coverage` read.
    pub fn to_verilator_data(&self) -> String {
        let points = self.counts.iter().map(|(point, count)| format!("C '{point}' {count}\n"));
        let comment = format!("{UNREPORTED_PREFIX}{}\n", self.unreported_point_count);
        ["# SystemC::Coverage-3\n".to_owned()].into_iter().chain(points).chain([comment]).collect()
    }

    /// Returns a limitation message if Verilator does not report all of the DUT's coverage points.
    pub fn describe_limitation(&self) -> Option<String> {
        let count = self.unreported_point_count;
        (count > 0).then(|| {
            format!(
                "Not in the line coverage: functions in packages are not instrumented \
                 (Verilator omits {count} of their coverage points)"
            )
        })
    }

    fn collect_line_counts(&self) -> BTreeMap<&str, BTreeMap<u32, LineCounts>> {
        let mut files = BTreeMap::<_, BTreeMap<_, LineCounts>>::new();
        for (point, &count) in &self.counts {
            let fields: BTreeMap<_, _> =
                point.split('\x01').filter_map(|field| field.split_once('\x02')).collect();
            let field = |name: &str| fields.get(name).copied().unwrap_or_default();
            let (lines, point_line) = (files.entry(field("f")).or_default(), field("l").parse::<u32>().ok());
            // `S` lists the lines of the point's statements, like `4,7-9`.
            let parse_range = |text: &str| {
                let (first, last) = text.split_once('-').unwrap_or((text, text));
                Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
            };
            let line_numbers: Vec<_> = field("S").split(',').filter_map(parse_range).flatten().collect();
            let (is_branch, kind) = (field("page").starts_with("v_branch"), field("o"));
            // An `if` arm always lists the line of its condition, and has a statement there if it lists no
            // other. The arms of `?:` are branches and not statements.
            let has_own_statement = match kind {
                "if" | "elsif" => line_numbers.len() == 1,
                _ => true,
            };
            for &number in &line_numbers {
                let line = lines.entry(number).or_default();
                if !kind.starts_with("cond_") && (has_own_statement || Some(number) != point_line) {
                    line.statement_count =
                        Some(line.statement_count.map_or(count, |lowest| lowest.min(count)));
                }
                line.header_count = line.header_count.max(count);
            }
            if let Some(line) = point_line.map(|point_line| lines.entry(point_line).or_default()) {
                line.header_count = line.header_count.max(count);
                line.branches.extend(is_branch.then_some(count));
            }
        }
        files
    }

    /// Returns the line and branch totals, or `None` if no coverage was measured.
    pub fn compute_summary(&self) -> Option<CodeCoverageSummary> {
        let mut summary = CodeCoverageSummary { lines: (0, 0), branches: (0, 0), holes: Vec::new() };
        for (file, lines) in self.collect_line_counts() {
            for (number, line) in lines {
                let taken_count = line.branches.iter().filter(|&&count| count > 0).count();
                summary.lines = (summary.lines.0 + usize::from(line.get_count() > 0), summary.lines.1 + 1);
                summary.branches =
                    (summary.branches.0 + taken_count, summary.branches.1 + line.branches.len());
                if line.get_count() == 0 || taken_count < line.branches.len() {
                    let description =
                        if line.get_count() == 0 { "never ran" } else { "has a branch that was never taken" };
                    summary.holes.push(format!("{file}:{number} {description}"));
                }
            }
        }
        (!self.counts.is_empty()).then_some(summary)
    }

    pub fn to_lcov(&self) -> String {
        let mut text = String::from("TN:\n");
        for (file, lines) in self.collect_line_counts() {
            let _ = writeln!(text, "SF:{file}");
            for (number, line) in &lines {
                let _ = writeln!(text, "DA:{number},{}", line.get_count());
                for (branch, count) in line.branches.iter().enumerate() {
                    let _ = writeln!(text, "BRDA:{number},0,{branch},{count}");
                }
            }
            let hit = lines.values().filter(|line| line.get_count() > 0).count();
            let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
        }
        text
    }
}
