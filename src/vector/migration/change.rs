//! The description of one changed expectation.

use super::correction::Correction;
use serde::Serialize;
use std::fmt;

/// A step whose expectations changed, or that was removed.
#[derive(Clone, Debug, Serialize)]
pub struct ExpectationChange {
    /// The test's name.
    pub test: String,
    /// The line in the input file of the first row that changed.
    pub line: u64,
    /// The first difference between the input file and the model.
    pub difference: String,
    /// The reason for the difference.
    pub cause: ChangeCause,
}

/// The reason that an expectation changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeCause {
    /// The corrections that apply to the step, or else to the steps before it.
    Corrections(Vec<Correction>),
    /// The state has differed since the test's first change, which is at this line.
    FollowsLine(u64),
    /// No correction applies, so release 0.1.0 would have failed the expectation too.
    Unexplained,
}

impl fmt::Display for ChangeCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Corrections(corrections) => {
                let descriptions: Vec<_> = corrections.iter().map(Correction::to_string).collect();
                f.write_str(&descriptions.join("; or "))
            }
            Self::FollowsLine(line) => write!(f, "the change at line {line}"),
            Self::Unexplained => f.write_str("no correction applies, so review the old expectation"),
        }
    }
}
