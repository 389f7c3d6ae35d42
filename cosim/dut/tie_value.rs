//! A constant of any width for an input of a DUT.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use std::fmt::{self, Display};

/// Verilator's default limit on the width of a literal.
const MAX_DIGIT_COUNT: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "String")]
pub enum TieValue {
    /// An unsigned number, little-endian, with no leading zero byte.
    Number(Vec<u8>),
    /// SystemVerilog's `'1`.
    AllOnes,
}

impl TieValue {
    pub fn from_toml(value: &toml::Value) -> Result<Self> {
        match value {
            toml::Value::Integer(number) => Self::parse(&number.to_string()),
            toml::Value::Boolean(is_set) => Self::parse(if *is_set { "1" } else { "0" }),
            toml::Value::String(text) => Self::parse(text),
            other => bail!("expected an integer, a boolean or a string, found {}", other.type_str()),
        }
    }

    /// Parses `255`, `0xff`, `0o377`, `0b1111`, `8'hff`, `'0` or `'1`.
    fn parse(text: &str) -> Result<Self> {
        let format_error = || format!("`{text}` is not an unsigned number such as 1, 0xff, 128'hff or '1");
        let literal = text.replace(['_', ' '], "").to_ascii_lowercase();
        let (size, base, digits) = match literal.split_once('\'') {
            Some(("", "1")) => return Ok(Self::AllOnes),
            Some(("", "0")) => ("", "d", "0"),
            Some((size, rest)) => {
                let (base, digits) = rest.split_at_checked(1).with_context(format_error)?;
                (size, base, digits)
            }
            None => match literal.split_at_checked(2) {
                Some(("0x", digits)) => ("", "h", digits),
                Some((prefix @ ("0o" | "0b"), digits)) => ("", &prefix[1..], digits),
                _ => ("", "d", literal.as_str()),
            },
        };
        let radix = [("h", 16), ("d", 10), ("o", 8), ("b", 2)].into_iter().find(|(name, _)| *name == base);
        let (_, radix) = radix.filter(|_| !digits.is_empty()).with_context(format_error)?;
        ensure!(digits.len() <= MAX_DIGIT_COUNT, "the value has more than {MAX_DIGIT_COUNT} digits");
        let mut bytes = Vec::new();
        for digit in digits.chars() {
            let mut carry = digit.to_digit(radix).with_context(format_error)?;
            for byte in &mut bytes {
                carry += u32::from(*byte) * radix;
                (*byte, carry) = (carry as u8, carry >> 8);
            }
            bytes.extend((carry > 0).then_some(carry as u8));
        }
        if !size.is_empty() {
            let size: usize = size.parse().ok().with_context(format_error)?;
            ensure!(count_bits(&bytes) <= size, "the value of `{text}` does not fit in its {size} bits");
        }
        Ok(Self::Number(bytes))
    }

    /// Returns the little-endian bytes for a port of `width` bits.
    pub fn to_bytes(&self, width: usize) -> Result<Vec<u8>> {
        let Self::Number(bytes) = self else {
            return Ok((0..width).step_by(8).map(|bit| u8::MAX >> (bit + 8).saturating_sub(width)).collect());
        };
        let bit_count = count_bits(bytes);
        ensure!(bit_count <= width, "the value {self} needs {bit_count} bits, and the port has {width}");
        Ok(bytes.clone())
    }
}

fn count_bits(bytes: &[u8]) -> usize {
    bytes.last().map_or(0, |last| bytes.len() * 8 - last.leading_zeros() as usize)
}

impl Display for TieValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Number(bytes) = self else { return f.write_str("'1") };
        match bytes[..] {
            [] => f.write_str("0"),
            [byte] => write!(f, "{byte}"),
            [ref rest @ .., last] => {
                write!(f, "{last:#x}")?;
                rest.iter().rev().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }
    }
}

impl From<TieValue> for String {
    fn from(value: TieValue) -> Self {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_each_notation() {
        let expected = (1u128 << 64 | 255).to_le_bytes()[..9].to_vec();
        for text in [
            "18446744073709551871",
            "0x1_0000_0000_0000_00FF",
            "65'h100000000000000ff",
            "0o2000000000000000000377",
        ] {
            assert_eq!(TieValue::parse(text).unwrap().to_bytes(65).unwrap(), expected, "{text}");
        }
        assert_eq!(TieValue::parse("3'b101").unwrap().to_bytes(3).unwrap(), [5]);
        assert_eq!(TieValue::parse("'1").unwrap().to_bytes(11).unwrap(), [255, 7]);
        assert_eq!(TieValue::parse("'0").unwrap().to_string(), "0");
        assert_eq!(TieValue::parse("4096").unwrap().to_string(), "0x1000");
    }

    #[test]
    fn rejects_invalid_or_oversized_values() {
        for text in ["", "-1", "0x", "4'hx", "8'", "2'd4", "é'1", "high"] {
            assert!(TieValue::parse(text).is_err(), "{text}");
        }
        let error = TieValue::parse("256").unwrap().to_bytes(8).unwrap_err();
        assert_eq!(error.to_string(), "the value 0x100 needs 9 bits, and the port has 8");
    }
}
