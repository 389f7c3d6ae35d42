//! Files of cases: TestFloat's lines, words for `$readmemh`, and CSV.

mod hex_lines;
mod table;

pub use hex_lines::{HexFormat, HexReader, HexWriter};
pub use table::{CsvReader, CsvWriter, is_unit_csv};

use super::{FunctionError, ValueType};
use crate::text::quote_input;

/// A line of a file that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{line}: {cause}")]
pub struct ReadError {
    /// The line's number, from 1.
    pub line: u64,
    /// What is wrong with the line.
    pub cause: ReadErrorCause,
}

/// What is wrong with a line.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the message describes each variant")]
pub enum ReadErrorCause {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Csv(#[from] csv::Error),
    #[error("{0}")]
    Function(#[from] FunctionError),
    #[error("the line is not UTF-8 text")]
    NotText,
    #[error("the lines end with CR alone, and must end with LF or CRLF")]
    CarriageReturn,
    #[error("the line is longer than {0} bytes")]
    LongLine(usize),
    #[error("expected {expected} fields (the operands, the result and the flags), found {actual}")]
    FieldCount { expected: usize, actual: usize },
    #[error("expected {expected} hexadecimal digits, found {}", quote_input(.text))]
    DigitCount { expected: usize, text: String },
    #[error("{} is not a hexadecimal value of at most {bit_count} bits", quote_input(.text))]
    InvalidValue { bit_count: u32, text: String },
    #[error("{} has unknown (x or z) bits", quote_input(.0))]
    UnknownBits(String),
    #[error(
        "the operands are illegal: one is ill-formed, or is a zero integer divisor, or is a scale that is not positive and finite"
    )]
    IllegalOperands,
    #[error("the header has no column `{0}`; columns are separated by commas")]
    MissingColumn(String),
    #[error("{} is not valid in the column `{column}`: expected {expected}", quote_input(.text))]
    InvalidCell { column: String, text: String, expected: &'static str },
}

/// Parses `digits` as a value of at most `bit_count` bits.
fn parse_digits(digits: &str, bit_count: u32) -> Result<u64, ReadErrorCause> {
    let is_unknown = |byte: u8| b"xXzZ".contains(&byte);
    let value = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    value.filter(|value| value.unbounded_shr(bit_count) == 0).ok_or_else(|| {
        if digits.bytes().any(is_unknown)
            && digits.bytes().all(|byte| is_unknown(byte) || byte.is_ascii_hexdigit())
        {
            ReadErrorCause::UnknownBits(digits.into())
        } else {
            ReadErrorCause::InvalidValue { bit_count, text: digits.into() }
        }
    })
}

/// Appends the digits of `bits`, a value of `ty`, in upper case.
fn push_digits(text: &mut Vec<u8>, ty: ValueType, bits: u64) {
    text.extend(
        (0..ty.count_digits()).rev().map(|index| b"0123456789ABCDEF"[(bits >> (4 * index)) as usize & 15]),
    );
}
