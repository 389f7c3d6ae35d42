//! The `format` and `end` rows, which are the first and the last row of a CSV file.

use super::builder::RowKind;
use super::cell::{self, CellError};
use crate::ISA_REVISION;
use crate::text::quote_input;
use serde::{Deserialize, Serialize};

/// The version of the vector format, as written in the `format` row.
pub const FORMAT_VERSION: u32 = 1;

/// The `isa` in the `format` row of files that release 0.1.0 wrote.
const UNCORRECTED_ISA_REVISION: &str = "0.58.5";

/// The revision of the model that produced a file's expectations, according to its `format` row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileRevision {
    /// The model of release 0.1.0.
    Uncorrected,
    Current,
}

/// The reason that the `format` and `end` rows do not frame the tests of a file.
#[derive(Debug, thiserror::Error)]
pub enum FramingError {
    #[error("`format` must be the first row")]
    MisplacedFormat,
    #[error("in `format`, {0}")]
    InvalidFormat(CellError),
    #[error("the file has format version {}; this tool reads {FORMAT_VERSION}", quote_input(.0))]
    UnsupportedVersion(String),
    #[error("the file is for ISA revision {}; this tool models {ISA_REVISION}", quote_input(.0))]
    UnsupportedIsa(String),
    #[error(transparent)]
    InvalidEnd(#[from] CellError),
    #[error("`end` counts {declared} tests, but the file has {actual}")]
    TestCount { declared: usize, actual: usize },
    #[error("data row below the `end` row")]
    RowBelowEnd,
    #[error("the file is truncated: it has no `end` row")]
    MissingEnd,
    #[error("the row's `test` is empty; every row requires a test name")]
    MissingTestName,
}

/// Tracks the `format` and `end` rows, which are used to detect a truncated file.
#[derive(Default)]
pub struct FileFraming {
    pub revision: Option<FileRevision>,
    pub has_end_row: bool,
}

impl FileFraming {
    /// Processes a row with an empty `test` cell, which follows `test_count` tests.
    pub fn add_row(&mut self, kind: &str, value: &str, test_count: usize) -> Result<(), FramingError> {
        match RowKind::from_name(kind) {
            Some(RowKind::Format) if self.revision.is_some() || test_count > 0 => {
                Err(FramingError::MisplacedFormat)
            }
            Some(RowKind::Format) => {
                self.revision = Some(check_format(value)?);
                Ok(())
            }
            Some(RowKind::End) => {
                self.has_end_row = true;
                match cell::parse_decimal::<usize>(value)? {
                    count if count == test_count => Ok(()),
                    count => Err(FramingError::TestCount { declared: count, actual: test_count }),
                }
            }
            _ => Err(FramingError::MissingTestName),
        }
    }
}

/// Returns the `value` of the `format` row that the tool writes.
pub fn get_format_value() -> String {
    format!("version={FORMAT_VERSION} isa={ISA_REVISION}")
}

fn check_format(value: &str) -> Result<FileRevision, FramingError> {
    let [version, isa] =
        cell::parse_key_values(value, ["version", "isa"]).map_err(FramingError::InvalidFormat)?;
    if version.parse() != Ok(FORMAT_VERSION) {
        return Err(FramingError::UnsupportedVersion(version.into()));
    }
    if isa.eq_ignore_ascii_case(ISA_REVISION) {
        Ok(FileRevision::Current)
    } else if isa == UNCORRECTED_ISA_REVISION {
        Ok(FileRevision::Uncorrected)
    } else {
        Err(FramingError::UnsupportedIsa(isa.into()))
    }
}
