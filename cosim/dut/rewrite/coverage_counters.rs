//! Finds the line-coverage counters that must survive the power-up reset, and those that Verilator omits.

use super::GeneratedFile;
use std::collections::BTreeSet;
use std::ops::Range;

const COUNTER_ARRAY: &str = "__Vcoverage";
const REGISTRATION: &str = "__vlCoverInsert(";

/// The C++ class whose array holds a counter (empty for the global array), and the counter's index.
type CounterId = (String, usize);

/// Parses the index in text that follows `COUNTER_ARRAY`: `[12]` or ` + 12`.
fn parse_index(text: &str) -> Option<usize> {
    text.trim_start_matches(['[', ' ', '+']).split(|digit: char| !digit.is_ascii_digit()).next()?.parse().ok()
}

/// Returns the counter that `statement` increments, and the range of the expression that names it.
fn find_increment(file_name: &str, statement: &str) -> Option<(CounterId, Range<usize>)> {
    let array = statement.find(COUNTER_ARRAY)?;
    let end = array + statement[array..].find(']')? + 1;
    let is_in_path = |character: char| character.is_ascii_alphanumeric() || "_.->".contains(character);
    let start = statement[..array].trim_end_matches(is_in_path).len();
    if !statement[..start].trim_end_matches('(').ends_with("++")
        && !statement[end..].starts_with(".fetch_add(")
    {
        return None;
    }
    // A module's files are named like `Vdut_alu__3__Slow.cpp`.
    let stem = file_name.trim_end_matches(".cpp").trim_end_matches("__Slow");
    let class =
        stem.rsplit_once("__").filter(|_| statement[start..].starts_with("vlSelf")).unwrap_or_default().0;
    Some(((class.into(), parse_index(&statement[array + COUNTER_ARRAY.len()..])?), start..end))
}

/// Returns the counters that can be incremented after the first evaluation.
pub fn find_per_cycle_counters(files: &[GeneratedFile]) -> BTreeSet<CounterId> {
    let files = files.iter().filter(|file| !file.is_slow());
    files
        .flat_map(|file| {
            file.text.split(';').filter_map(|statement| Some(find_increment(&file.name, statement)?.0))
        })
        .collect()
}

/// Marks the counters of `initial` blocks and of constant logic, which run once, so that they keep their
/// counts when the other counters are cleared at the end of the power-up reset.
pub fn retain_one_time_counters(file_name: &str, text: &str, per_cycle: &BTreeSet<CounterId>) -> String {
    let rewrite_statement = |statement: &str| match find_increment(file_name, statement) {
        Some((counter, Range { start, end })) if !per_cycle.contains(&counter) => {
            let (before, expression, after) =
                (&statement[..start], &statement[start..end], &statement[end..]);
            format!("{before}pto::retain_counter({expression}){after}")
        }
        _ => statement.to_owned(),
    };
    text.split_inclusive(';').map(rewrite_statement).collect()
}

/// Returns the number of counters that `symbols_header` declares and no file registers for the coverage report.
/// Verilator 5.006 and 5.052 omit all but one of the points in a package's functions.
pub fn count_unreported_points(symbols_header: &str, files: &[GeneratedFile]) -> usize {
    let declared_count = symbols_header.split_once(COUNTER_ARRAY).and_then(|(_, rest)| parse_index(rest));
    let global_array = format!("vlSymsp->{COUNTER_ARRAY}");
    let registrations =
        files.iter().flat_map(|file| file.text.lines()).filter(|line| line.contains(REGISTRATION));
    let registered: BTreeSet<_> =
        registrations.filter_map(|line| parse_index(line.split_once(&global_array)?.1)).collect();
    declared_count.unwrap_or(0).saturating_sub(registered.len())
}
