//! The errors of reading and playing back a log.

use crate::scoreboard::{Mismatch, TestbenchError};
use std::fmt::{self, Display};
use std::path::PathBuf;

/// A line of a log file.
#[derive(Clone, Debug)]
pub struct LogLocation {
    /// The path of the log.
    pub path: PathBuf,
    /// The line number, from 1.
    pub line: u64,
}

impl Display for LogLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line)
    }
}

/// The reason that a log proves nothing. This is not a DUT failure.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// The file with this path cannot be opened.
    #[error("cannot read {path}: {1}", path = .0.display())]
    Open(PathBuf, std::io::Error),
    /// The log is malformed or truncated.
    #[error("{0}: {1}")]
    Format(LogLocation, FormatError),
    /// The log is not a run of the test.
    #[error("{0}: {1}")]
    Testbench(LogLocation, TestbenchError),
}

/// The reason that a test did not pass.
#[derive(Debug, thiserror::Error)]
pub enum PlaybackError {
    /// The DUT's outputs differ from the model's.
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// The log is malformed, truncated, or not a run of this test.
    #[error("{0}")]
    Invalid(Box<LogError>),
}

/// A violation of the log format. Each `String` is the quoted field that was found.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// Reading the file failed.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The log has no line.
    #[error("the log is empty")]
    Empty,
    /// The log ends before its `end` line.
    #[error("the log is truncated: the simulation did not reach its end")]
    Truncated,
    /// A line is longer than this number of bytes.
    #[error("the line is longer than the limit of {0} bytes")]
    LineTooLong(u64),
    /// The header does not have the line with this keyword.
    #[error("expected a log's `{0}` line, and found {1}")]
    MissingHeaderLine(&'static str, String),
    /// The header states this format version.
    #[error("the log's format is {0}, but the supported format versions are 1 and 2")]
    UnsupportedVersion(u64),
    /// The header states this beat width.
    #[error("the beat width must be 8, 16, 32, 64 or 128 bytes, not {0}")]
    InvalidBeatWidth(u64),
    /// The header names an unknown group of ports.
    #[error("{0} is not `decoded`, `peek`, `disable`, `no-tap`, `no-address` or `no-dest`")]
    UnknownPortGroup(String),
    /// A record is outside every test.
    #[error("expected `test` or `end`, and found {0}")]
    RecordOutsideTest(String),
    /// The next test or the `end` line comes before the test's `done` record.
    #[error("the test has no `done` line")]
    MissingDone,
    /// The `end` line states the first count, and the log has the second.
    #[error("`end` counts {0} tests, and the log has {1}")]
    WrongTestCount(u64, u64),
    /// The `end` line is not the last.
    #[error("there is a line below `end`")]
    LineAfterEnd,
    /// A record has this cycle, which is less than the previous record's.
    #[error("cycle {0} is less than the previous record's cycle")]
    DecreasingCycle(u64),
    /// A record has an unknown keyword.
    #[error("unknown record {0}")]
    UnknownRecord(String),
    /// The field with this description is not a decimal number.
    #[error("expected {0} in decimal, and found {1}")]
    InvalidDecimal(&'static str, String),
    /// The line has no field for this port.
    #[error("the line lacks {0}")]
    MissingField(&'static str),
    /// A field is not a value of the port with this name and width.
    #[error("{0} is not a value of {1}, which has {2} bits")]
    InvalidValue(String, &'static str, usize),
    /// The DUT input with this name has an X or Z bit.
    #[error("the testbench drove X or Z on {0}")]
    UnknownInput(&'static str),
    /// The line has too many fields.
    #[error("the line has an unexpected extra field: {0}")]
    ExtraField(String),
}
