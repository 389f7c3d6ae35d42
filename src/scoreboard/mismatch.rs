//! A mismatch between a DUT and the model.

use super::TileDiff;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// The value or protocol rule that mismatched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
pub enum MismatchField {
    /// Reported as "outcome".
    #[strum(serialize = "outcome")]
    Outcome,
    /// Reported as "fault address".
    #[strum(serialize = "fault address")]
    FaultAddress,
    /// Reported as "decoded form".
    #[strum(serialize = "decoded form")]
    Form,
    /// Reported as "decoded fields".
    #[strum(serialize = "decoded fields")]
    Fields,
    /// Reported as "commit".
    #[strum(serialize = "commit")]
    Commit,
    /// Reported as "flags".
    #[strum(serialize = "flags")]
    Flags,
    /// Reported as "open block".
    #[strum(serialize = "open block")]
    OpenBlock,
    /// Reported as "descriptor".
    #[strum(serialize = "descriptor")]
    Descriptor,
    /// Reported as "element".
    #[strum(serialize = "element")]
    Element,
    /// Reported as "missing tile write".
    #[strum(serialize = "missing tile write")]
    MissingWrite,
    /// Reported as "stray tile write".
    #[strum(serialize = "stray tile write")]
    StrayWrite,
    /// Reported as "stored data".
    #[strum(serialize = "stored data")]
    Store,
    /// Reported as "missing store".
    #[strum(serialize = "missing store")]
    MissingStore,
    /// Reported as "stray store".
    #[strum(serialize = "stray store")]
    StrayStore,
    /// Reported as "stray read".
    #[strum(serialize = "stray read")]
    StrayRead,
    /// Reported as "missing read".
    #[strum(serialize = "missing read")]
    MissingRead,
    /// Reported as "memory ordering".
    #[strum(serialize = "memory ordering")]
    Ordering,
    /// Reported as "retirement order".
    #[strum(serialize = "retirement order")]
    Retirement,
    /// Reported as "handshake".
    #[strum(serialize = "handshake")]
    Handshake,
    /// Reported as "read-back".
    #[strum(serialize = "read-back")]
    ReadBack,
    /// Reported as "unknown bit".
    #[strum(serialize = "unknown bit")]
    Unknown,
    /// Reported as "design stopped".
    #[strum(serialize = "design stopped")]
    Stop,
    /// Reported as "no progress".
    #[strum(serialize = "no progress")]
    Hang,
    /// Reported as "endless evaluation".
    #[strum(serialize = "endless evaluation")]
    Spin,
    /// Reported as "crash".
    #[strum(serialize = "crash")]
    Crash,
    /// Reported as "expectation".
    #[strum(serialize = "expectation")]
    Expectation,
    /// Reported as "late store".
    #[strum(serialize = "late store")]
    LateStore,
    /// Reported as "AXI protocol".
    #[strum(serialize = "AXI protocol")]
    AxiProtocol,
}

impl MismatchField {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The result of a comparison.
pub type CheckResult<T = ()> = Result<T, Box<Mismatch>>;

/// The first mismatch between the DUT and the model in a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The value or protocol rule that mismatched.
    pub field: MismatchField,
    /// The index of the failing step among all the test's steps, if known.
    pub step: Option<usize>,
    /// The index of the failing PE, if the mismatch is specific to one.
    pub pe: Option<usize>,
    /// The element, tile, address or port. May be empty.
    #[serde(rename = "at")]
    pub location: String,
    /// The expected value or behaviour.
    pub expected: String,
    /// The DUT's actual value or behaviour.
    pub actual: String,
    /// The element-level difference, if a tile mismatched.
    pub tile: Option<TileDiff>,
}

impl Mismatch {
    /// Creates a mismatch with no step index and no location.
    #[cold]
    pub fn new(field: MismatchField, expected: impl Display, actual: impl Display) -> Box<Self> {
        let (expected, actual) = (expected.to_string(), actual.to_string());
        Box::new(Self { field, step: None, pe: None, location: String::new(), expected, actual, tile: None })
    }

    /// Sets the PE and the location of the mismatch.
    #[must_use]
    pub fn with_location(mut self: Box<Self>, pe: Option<usize>, location: impl Display) -> Box<Self> {
        (self.pe, self.location) = (pe, location.to_string());
        self
    }

    /// Sets the step index to `step`, unless it is already set.
    #[must_use]
    pub fn with_default_step(mut self: Box<Self>, step: Option<usize>) -> Box<Self> {
        self.step = self.step.or(step);
        self
    }

    /// Formats the PE and the location.
    pub fn format_location(&self) -> String {
        let pe = self.pe.map(|pe| format!("PE{pe} ")).unwrap_or_default();
        format!("{pe}{}", self.location).trim_end().into()
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = self.format_location();
        let separator = if location.is_empty() { "" } else { " at " };
        write!(f, "{}{separator}{location}: expected {}, actual {}", self.field, self.expected, self.actual)
    }
}
