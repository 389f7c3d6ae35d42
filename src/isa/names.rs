//! Parsers for PE masks, tile names and words: the inverses of their `Display` implementations.

use super::{HAND_DEPTH, Hand, PES, PeMask, SHARED_REGISTERS, TileName, Word};
use crate::text::{HexError, decode_hex_digits, parse_hex_digits, quote_input, strip_prefix_ignoring_case};
use std::str::FromStr;

impl PeMask {
    /// Parses `digits`: four binary digits, with PE0 first.
    pub fn from_digits(digits: &str) -> Option<Self> {
        let append_digit = |mask: u8, digit: char| Some(mask << 1 | digit.to_digit(2)? as u8);
        (digits.len() == PES).then(|| digits.chars().rev().try_fold(0, append_digit))?.map(Self)
    }
}

impl TileName {
    /// Parses a tile `name` such as `T#1` or `S7`, case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some((hand, number)) = name.split_once('#') {
            let age = number.parse::<u8>().ok()?.checked_sub(1).filter(|&age| age < HAND_DEPTH)?;
            return Some(Self::Local(Hand::from_name(hand)?, age));
        }
        let register = strip_prefix_ignoring_case(name, "S")?.parse().ok()?;
        (register < SHARED_REGISTERS).then_some(Self::Shared(register))
    }
}

/// The reason that text is not a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseWordError {
    /// The text is not hexadecimal.
    #[error(transparent)]
    Hex(#[from] HexError),
    /// The text, and its digit count, which is not the length of a command.
    #[error("{} has {} digits; a command has 4, 8, 12 or 16", quote_input(.0), .1)]
    DigitCount(String, usize),
}

impl FromStr for Word {
    type Err = ParseWordError;

    /// Parses `0x` followed by 4, 8, 12 or 16 digits. The digit count determines the length of the word.
    fn from_str(text: &str) -> Result<Self, ParseWordError> {
        match parse_hex_digits(text)? {
            digits if matches!(digits.len(), 4 | 8 | 12 | 16) => {
                Ok(Self { bits: decode_hex_digits(digits), length: 4 * digits.len() as u8 })
            }
            digits => Err(ParseWordError::DigitCount(text.into(), digits.len())),
        }
    }
}
