//! Limits a block's valid region, and therefore its simulation time.

use super::extent::MAX_DIMENSION;
use super::rng::StimulusRng;
use crate::isa::{Action, BlockKind, Layout};
use crate::model::Descriptor;
use crate::numeric::{BinaryOp, UnaryOp};

/// A DUT's expected throughput for an operation. The class limits the valid element count, and therefore a
/// test's simulation time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ThroughputClass {
    /// Many elements per cycle.
    Beat,
    /// About one element per cycle.
    Element,
    /// Many cycles per element.
    Iterative,
}

impl ThroughputClass {
    pub fn from_op(op: BlockKind) -> Self {
        use BinaryOp::{Div, Rem};
        use UnaryOp::{Abs, Neg, Not, Relu};
        let Some(action) = op.get_action() else { return Self::Beat };
        match action {
            Action::Binary(Div | Rem) | Action::BinaryScalar(Div | Rem) | Action::Expand(_, Div) => {
                Self::Iterative
            }
            Action::Binary(_) | Action::BinaryScalar(_) | Action::Unary(Abs | Neg | Not | Relu) => Self::Beat,
            Action::Unary(_) | Action::ExpDif(_) => Self::Iterative,
            Action::Fma | Action::Fill | Action::Expand(..) | Action::Broadcast(_) => Self::Beat,
            Action::Compare | Action::CompareScalar | Action::Select | Action::SelectScalar => Self::Beat,
            _ => Self::Element,
        }
    }

    /// Returns the throughput class of the same operation on a tile in `layout`.
    pub fn adjust_for_layout(self, layout: Layout) -> Self {
        if layout == Layout::Nd { self } else { self.max(Self::Element) }
    }

    /// Returns the work limits of a typical, a large and a rare very large tile. The unit is valid rows for
    /// `Beat`, and valid elements otherwise.
    fn get_work_limits(self) -> [u32; 3] {
        match self {
            Self::Beat => [64, 1024, MAX_DIMENSION],
            Self::Element => [128, 1024, 2 * MAX_DIMENSION + MAX_DIMENSION / 2],
            Self::Iterative => [64, 400, 4096],
        }
    }

    /// Returns whether the existing `tile` is small enough to be a source: at most twice the typical work
    /// limit.
    pub fn is_within_work_limit(self, tile: &Descriptor) -> bool {
        let throughput = self.adjust_for_layout(tile.layout);
        let work = tile.valid_rows * if throughput == Self::Beat { 1 } else { tile.valid_columns };
        work <= 2 * throughput.get_work_limits()[0]
    }
}

/// Returns a random limit on one block's valid rows or elements, from the work limits of `throughput`.
pub(super) fn gen_work_limit(rng: &mut StimulusRng, throughput: ThroughputClass) -> u32 {
    throughput.get_work_limits()[match rng.gen_u32_below(1000) {
        0..950 => 0,
        950..997 => 1,
        _ => 2,
    }]
}

/// Returns a valid row or column count in `1..=max_count`, biased toward `max_count`, `max_count - 1` and
/// small values.
pub(super) fn gen_valid_count(rng: &mut StimulusRng, max_count: u32) -> u32 {
    match rng.gen_u32_below(10) {
        0..3 => max_count,
        3 => (max_count - 1).max(1),
        4 | 5 => rng.gen_log_uniform(max_count),
        _ => rng.gen_u32_in_range(1, max_count),
    }
}

/// Returns random valid row and column counts within `rows`, `columns` and a work limit of `throughput`.
pub(super) fn gen_valid_region(
    rng: &mut StimulusRng,
    rows: u32,
    columns: u32,
    throughput: ThroughputClass,
) -> (u32, u32) {
    let limit = gen_work_limit(rng, throughput);
    if throughput == ThroughputClass::Beat {
        (gen_valid_count(rng, rows.min(limit)), gen_valid_count(rng, columns))
    } else if rng.gen_bool(65) {
        let valid_columns = gen_valid_count(rng, columns.min(limit));
        (gen_valid_count(rng, rows.min(limit / valid_columns)), valid_columns)
    } else {
        let valid_rows = gen_valid_count(rng, rows.min(limit));
        (valid_rows, gen_valid_count(rng, columns.min(limit / valid_rows)))
    }
}
