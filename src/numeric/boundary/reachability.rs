//! The table of the boundary classes that each kernel can hit.
//!
//! `reachable.txt` has one line for each kernel of [`Kernel::list_all`], with one character for each class of
//! [`Boundary::ALL`]: `+` or `-` if the class is reachable with that sign, `*` for both, and `.` for neither.
//! The test `reachability_table_matches_the_search` checks the file, and prints the lines that differ.

use super::{Boundary, BoundarySet, Kernel};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The table's character for each pair of signs. Bit 0 of the index is positive, and bit 1 negative.
pub(super) const SIGN_SYMBOLS: [u8; 4] = *b".+-*";
pub(super) const TABLE: &str = include_str!("reachable.txt");

static REACHABLE_CLASSES: LazyLock<FxHashMap<Kernel, [BoundarySet; 2]>> = LazyLock::new(|| {
    let parse_line = |line: &str| {
        let mut sets = [BoundarySet::default(); 2];
        for (symbol, boundary) in line.bytes().zip(Boundary::ALL) {
            for (sign, set) in sets.iter_mut().enumerate() {
                set.insert_if(symbol == SIGN_SYMBOLS[1 << sign] || symbol == SIGN_SYMBOLS[3], boundary);
            }
        }
        sets
    };
    Kernel::list_all().into_iter().zip(TABLE.lines().map(parse_line)).collect()
});

impl Kernel {
    /// Returns the classes that some operands hit, for a positive and for a negative result. A class without a
    /// finite result counts as positive.
    pub fn get_reachable_classes(self) -> [BoundarySet; 2] {
        REACHABLE_CLASSES.get(&self).copied().unwrap_or_default()
    }

    /// Iterates over the reachable classes that have a finite result, each with whether the result is negative.
    pub(super) fn iter_reachable_results(self) -> impl Iterator<Item = (Boundary, bool)> {
        let reachable = self.get_reachable_classes();
        Boundary::ALL
            .into_iter()
            .filter(|boundary| boundary.has_finite_result())
            .flat_map(|boundary| [(boundary, false), (boundary, true)])
            .filter(move |&(boundary, negative)| reachable[usize::from(negative)].contains(boundary))
    }
}
