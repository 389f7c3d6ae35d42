//! Detects values and rows that a misplaced delimiter or a lost line end moved into a cell that is not
//! interpreted, where they would go unchecked.

use super::builder::{RowCells, RowKind, TestBuilder};
use super::cell;
use crate::isa::Word;
use crate::model::Step;

/// Returns whether `text` consists only of values that are valid in the `value` cell of a row of `kind`.
pub fn is_value_list(kind: RowKind, text: &str) -> bool {
    let is_value = |token: &str| match kind {
        RowKind::Data | RowKind::Pad if token.eq_ignore_ascii_case("x") => true,
        RowKind::Data | RowKind::Pad | RowKind::Mem | RowKind::Stored | RowKind::Gpr | RowKind::Fault => {
            token.starts_with('0') && crate::text::parse_hex_digits(token).is_ok()
        }
        RowKind::Insn => token.starts_with('0') && token.parse::<Word>().is_ok(),
        RowKind::Flags => cell::parse_flags(token).is_ok_and(|flags| flags.0 != 0),
        _ => false,
    };
    let mut tokens = text.split([' ', '\t', ',', ';']).filter(|token| !token.is_empty()).peekable();
    tokens.peek().is_some() && tokens.all(is_value)
}

/// Returns the kind of a valid row among `fragments`, which are the delimited parts of uninterpreted cells.
/// `positions` has the column indices of `test`, `kind`, `pe`, `at` and `value`, and `test_name` is the test
/// of the row that contains the fragments.
pub fn find_row(fragments: &[&str], positions: [usize; 5], test_name: &str) -> Option<RowKind> {
    fragments.iter().enumerate().find_map(|(index, fragment)| {
        let kind = RowKind::from_name(fragment)?;
        let [test, _, pe, at, value] = positions.map(|position| {
            let fragment =
                (index + position).checked_sub(positions[1]).and_then(|index| fragments.get(index));
            fragment.copied().unwrap_or_default()
        });
        // `reset` and `abort` have no operand, and are also English words.
        let has_operand = !at.is_empty() || !value.is_empty();
        let continues_test =
            !test_name.is_empty() && test.ends_with(test_name) && index + 2 < fragments.len();
        ((has_operand || continues_test) && is_valid_row(RowCells { kind, pe, at, value })).then_some(kind)
    })
}

fn is_valid_row(cells: RowCells) -> bool {
    // A `mem` row may continue the one above it, and a `fault` row needs a command above it.
    let previous = match cells.kind {
        RowKind::Actual => return false,
        RowKind::Mem => Step::Mem { address: 0, bytes: Vec::new() },
        _ => Step::Insn(Word { bits: 0, length: 16 }),
    };
    let mut builder = TestBuilder::default();
    builder.add_step(0, previous).and_then(|()| builder.add_row(0, cells)).is_ok()
}
