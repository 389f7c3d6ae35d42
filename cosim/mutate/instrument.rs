//! Instruments one source file with many mutants, each guarded by a run-time condition.

use super::host::HostKind;
use super::mutant::Mutant;
use std::cmp::Reverse;
use std::iter::Peekable;
use std::ops::{Range, RangeInclusive};

/// The text that precedes a mutant's ID in its guard condition, and therefore in the generated C++.
pub const MUTANT_ID_MARKER: &str = "pto_mutant==";

/// A source file with its mutants inserted.
#[derive(Debug, Default)]
pub struct InstrumentedFile {
    pub text: String,
    /// The lines of `text` that belong to each mutant, inner ones first.
    mutant_line_ranges: Vec<(usize, RangeInclusive<usize>)>,
    newline_count: usize,
}

impl InstrumentedFile {
    /// Instruments `source` with mutants whose sites are in it.
    pub fn new<'a>(source: &str, mutants: impl IntoIterator<Item = &'a Mutant>) -> Self {
        let mut mutants: Vec<_> = mutants.into_iter().collect();
        // Outer hosts come first, and a driver is outside its own expression.
        mutants.sort_by_key(|Mutant { site, .. }| {
            (site.host_range.start, Reverse(site.host_range.end), site.host_kind == HostKind::Expression)
        });
        let mut instrumented = Self::default();
        instrumented.instrument_range(source, 0..source.len(), &mut mutants.into_iter().peekable());
        instrumented
    }

    /// Returns the ID of the mutant that caused an error on `line`: the innermost there, or one on an
    /// adjacent line.
    pub fn find_mutant_at_line(&self, line: usize) -> Option<usize> {
        let find_on_line =
            |line| self.mutant_line_ranges.iter().find(|(_, lines)| lines.contains(&line)).map(|(id, _)| *id);
        [line, line + 1, line.saturating_sub(1)].into_iter().find_map(find_on_line)
    }

    fn append_text(&mut self, text: &str) {
        self.newline_count += text.matches('\n').count();
        self.text += text;
    }

    fn instrument_range<'a>(
        &mut self,
        source: &str,
        range: Range<usize>,
        mutants: &mut Peekable<impl Iterator<Item = &'a Mutant>>,
    ) {
        let mut offset = range.start;
        while let Some(mutant) = mutants.next_if(|mutant| mutant.site.host_range.end <= range.end) {
            let host = mutant.site.host_range.clone();
            self.append_text(&source[offset..host.start]);
            let (prefix, suffix) = format_selector(mutant, &mutant.apply_to_text(source, host.clone()));
            // Each mutant gets its own lines, so that the line number of a Verilator error identifies the
            // mutant.
            self.append_text("\n");
            let first_line = self.newline_count + 1;
            self.append_text(&prefix);
            self.instrument_range(source, host.clone(), mutants);
            self.append_text(&suffix);
            self.mutant_line_ranges.push((mutant.id, first_line..=self.newline_count + 1));
            self.append_text("\n");
            offset = host.end;
        }
        self.append_text(&source[offset..range.end]);
    }
}

/// Returns the text to insert before and after the original code, so that `mutated` can replace it at run
/// time.
fn format_selector(mutant: &Mutant, mutated: &str) -> (String, String) {
    // Embedded C++, unlike a variable, is allowed in functions that Verilator must not inline.
    // `selector.cpp` defines both names. The comparison reduces the 32-bit result of `$c` to one bit.
    const BEGIN: &str = r#"(0 != $c("({extern int pto_mutant; extern bool pto_reached[];"#;
    let id = mutant.id;
    let is_selected = format!(r#"{BEGIN} pto_reached[{id}]=true; {MUTANT_ID_MARKER}{id};}})"))"#);
    match mutant.site.host_kind {
        HostKind::Expression => (format!("({is_selected} ? ({mutated}) : ("), " ))".into()),
        // A signed bit changes neither the width nor the signedness of the other branch.
        HostKind::Driver => (format!("({is_selected} ? 1'sb0 : ("), " ))".into()),
        HostKind::Statement => {
            (format!("begin if ({is_selected}) begin {mutated} end else begin "), " end end".into())
        }
        HostKind::Boolean => (
            format!(r#"{BEGIN} const bool pto_new=", |({mutated}), ", pto_old=", |("#),
            format!(
                r#" ), "; pto_reached[{id}]|=pto_new!=pto_old; {MUTANT_ID_MARKER}{id} ? pto_new : pto_old;}})"))"#
            ),
        ),
    }
}
