//! The accumulation modes.

use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

/// Where a floating-point matrix product rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accumulation {
    /// Each product is added by one FP32 FMA.
    #[default]
    Sequential,
    /// Each product is rounded to FP32, and then added.
    Unfused,
    /// Each group of this many products is added to the running sum exactly, and the result is rounded.
    Grouped(NonZeroU16),
}

impl Accumulation {
    /// Returns the number of products between two roundings of the running sum.
    pub fn get_group_length(self) -> usize {
        match self {
            Self::Grouped(length) => length.get().into(),
            _ => 1,
        }
    }
}

impl fmt::Display for Accumulation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sequential => formatter.write_str("sequential"),
            Self::Unfused => formatter.write_str("unfused"),
            Self::Grouped(length) => write!(formatter, "grouped:{length}"),
        }
    }
}

/// Text that does not name an [`Accumulation`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a value of `accumulation`: the values are `sequential`, `unfused`, and `grouped:N` with N from \
     1 to 65535"
)]
pub struct ParseAccumulationError(String);

impl FromStr for Accumulation {
    type Err = ParseAccumulationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "sequential" => Ok(Self::Sequential),
            "unfused" => Ok(Self::Unfused),
            _ => {
                let length = text.strip_prefix("grouped:").and_then(|digits| digits.parse().ok());
                length.map(Self::Grouped).ok_or_else(|| ParseAccumulationError(text.into()))
            }
        }
    }
}
