//! The assembler's public error type.

/// An error in assembly text, with its location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct AsmError {
    /// The one-based line number.
    pub line: u64,
    /// The one-based column, in characters.
    pub column: usize,
    /// The description of the error.
    pub cause: String,
}
