//! Errors from parsing a vector file or running a test.

use crate::isa::AsmError;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The file is unreadable or malformed, or has a step that the model rejects.
    Input,
    /// The model's result differs from the expected value.
    Expectation,
    /// A command raised `Unsupported`, which the test does not expect.
    Unsupported,
}

/// An error with its source location. It is displayed as `file:line: cause`, with a column for assembly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    kind: ErrorKind,
    path: PathBuf,
    line: Option<u64>,
    column: Option<usize>,
    cause: String,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, path: &Path, line: u64, cause: impl fmt::Display) -> Self {
        Self { kind, path: path.to_owned(), line: Some(line), column: None, cause: cause.to_string() }
    }

    pub(super) fn at_line(path: &Path, line: u64, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, path, line, cause)
    }

    pub(super) fn for_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self { line: None, ..Self::at_line(path, 0, cause) }
    }

    pub(super) fn from_asm_error(path: &Path, error: AsmError) -> Self {
        Self { column: Some(error.column), ..Self::at_line(path, error.line, error.cause) }
    }

    /// Returns the error's category.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the line, counted from 1, or `None` if the error applies to the whole file.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// Returns the message without the source location.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(column) = self.column {
            write!(f, ":{column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Error {}
