//! A summary of mismatching elements.

use crate::isa::PeMask;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// The bounding box and the maximum error of a set of mismatching elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MismatchExtent {
    /// The number of mismatching elements.
    pub count: u64,
    /// The PEs that have a mismatching element. Empty for a Shared tile.
    pub pes: PeMask,
    /// The first and last row that has a mismatching element.
    pub rows: (u32, u32),
    /// The first and last column that has a mismatching element.
    pub columns: (u32, u32),
    /// The largest error in units in the last place, among the elements whose ulp distance is defined.
    pub ulps: Option<u64>,
}

impl MismatchExtent {
    pub(super) const EMPTY: Self =
        Self { count: 0, pes: PeMask(0), rows: (u32::MAX, 0), columns: (u32::MAX, 0), ulps: None };

    /// Returns the extent that covers both `self` and `other`.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let span = |a: (u32, u32), b: (u32, u32)| (a.0.min(b.0), a.1.max(b.1));
        Self {
            count: self.count + other.count,
            pes: PeMask(self.pes.0 | other.pes.0),
            rows: span(self.rows, other.rows),
            columns: span(self.columns, other.columns),
            ulps: self.ulps.max(other.ulps),
        }
    }
}

impl Display for MismatchExtent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_range = |axis: &str, (first, last): (u32, u32)| {
            if first == last { format!("{axis} {first}") } else { format!("{axis}s {first}..{last}") }
        };
        write!(f, "{} wrong{}", self.count, if self.pes.0 == 0 { "" } else { " on" })?;
        self.pes.iter().try_for_each(|pe| write!(f, " PE{pe}"))?;
        write!(f, ", in {}, {}", format_range("row", self.rows), format_range("column", self.columns))?;
        self.ulps.map_or(Ok(()), |ulps| write!(f, ", by up to {ulps} ulp"))
    }
}
