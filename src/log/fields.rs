//! Parses the fields of one log line, whose bits may be unknown. Errors do not include the path or line
//! number.

use super::FormatError;
use crate::protocol::MAX_BEAT_BYTES;
use crate::text::quote_input;

type Result<T> = std::result::Result<T, FormatError>;

const UNKNOWN_DIGIT: u8 = 16;
const INVALID_DIGIT: u8 = 32;
const DIGIT_VALUES: [u8; 256] = {
    let (mut table, mut byte) = ([INVALID_DIGIT; 256], 0);
    while byte < 256 {
        let character = byte as u8 as char;
        if let Some(digit) = character.to_digit(16) {
            table[byte] = digit as u8;
        } else if matches!(character, 'x' | 'X' | 'z' | 'Z') {
            table[byte] = UNKNOWN_DIGIT;
        }
        byte += 1;
    }
    table
};

/// A four-state value of up to `N` bytes, little-endian.
#[derive(Clone, Debug)]
pub struct LogicVector<const N: usize> {
    /// Unknown bits are zero here.
    pub value: [u8; N],
    /// The mask of the bits that are X or Z. `None` if all bits are known.
    pub unknown: Option<[u8; N]>,
}

/// The payload of a data port.
pub type LogicBeat = LogicVector<MAX_BEAT_BYTES>;

/// A four-state value of up to 128 bits.
#[derive(Clone, Copy, Debug)]
pub struct LogicScalar {
    pub value: u128,
    pub unknown: u128,
}

impl<const N: usize> LogicVector<N> {
    /// Returns the first `byte_count` bytes of `unknown`.
    pub fn get_unknown_mask(&self, byte_count: usize) -> Option<&[u8]> {
        self.unknown.as_ref().map(|unknown| &unknown[..byte_count])
    }

    /// Parses `text` as `width` bits: hexadecimal digits, or binary digits after `'b`.
    #[inline]
    fn parse(text: &[u8], width: usize) -> Option<Self> {
        // Fast path: nearly every field has all of its digits and no unknown bit.
        if text.len() == width.div_ceil(4) {
            let (mut value, mut digit_union) = ([0; N], 0);
            let (odd, pairs) = text.as_rchunks::<2>();
            for (byte, pair) in value.iter_mut().zip(pairs.iter().rev()) {
                let [high, low] = pair.map(|digit| DIGIT_VALUES[usize::from(digit)]);
                (*byte, digit_union) = (high << 4 | low, digit_union | high | low);
            }
            if let &[digit] = odd {
                value[pairs.len()] = DIGIT_VALUES[usize::from(digit)];
                digit_union |= value[pairs.len()];
            }
            if digit_union < UNKNOWN_DIGIT && DIGIT_VALUES[usize::from(text[0])] >> ((width - 1) % 4 + 1) == 0
            {
                return Some(Self { value, unknown: None });
            }
        }
        Self::parse_digit_by_digit(text, width)
    }

    fn parse_digit_by_digit(text: &[u8], width: usize) -> Option<Self> {
        let (digit_bits, digits) = text.strip_prefix(b"'b").map_or((4, text), |digits| (1, digits));
        // As in Verilog, a short value is extended with zeros, unless its first digit is unknown.
        let fill =
            if DIGIT_VALUES[usize::from(*digits.first()?)] == UNKNOWN_DIGIT { UNKNOWN_DIGIT } else { 0 };
        let mut digits = digits.iter().rev().map(|&digit| DIGIT_VALUES[usize::from(digit)]);
        let (mut value, mut unknown) = ([0; N], [0; N]);
        for bit in (0..width).step_by(digit_bits) {
            let digit_mask = (1 << digit_bits.min(width - bit)) - 1;
            match digits.next().unwrap_or(fill) {
                UNKNOWN_DIGIT => unknown[bit / 8] |= digit_mask << (bit % 8),
                digit if digit <= digit_mask => value[bit / 8] |= digit << (bit % 8),
                _ => return None,
            }
        }
        digits
            .all(|digit| digit == 0)
            .then(|| Self { value, unknown: (unknown != [0; N]).then_some(unknown) })
    }
}

/// Quotes a field for a message.
pub fn quote_field(field: &[u8]) -> String {
    quote_input(&String::from_utf8_lossy(field))
}

/// The unparsed remainder of a line.
#[derive(Debug)]
pub struct FieldReader<'a>(pub &'a [u8]);

impl<'a> FieldReader<'a> {
    /// Returns the next field, which is empty at the end of the line.
    #[inline]
    pub fn read_token(&mut self) -> &'a [u8] {
        let rest = self.0.trim_ascii_start();
        let token;
        (token, self.0) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        token
    }

    /// Returns the rest of the line as text.
    pub fn read_remaining_text(&mut self) -> String {
        String::from_utf8_lossy(std::mem::take(&mut self.0).trim_ascii()).into_owned()
    }

    #[inline]
    pub fn parse_decimal(&mut self, description: &'static str) -> Result<u64> {
        let token = self.read_token();
        let append_digit = |number: u64, &digit: &u8| {
            number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
        };
        let number = token.iter().try_fold(0, append_digit).filter(|_| !token.is_empty());
        number.ok_or_else(|| FormatError::InvalidDecimal(description, quote_field(token)))
    }

    /// Parses the value of `port`, which has `width` bits.
    #[inline]
    pub fn parse_logic<const N: usize>(
        &mut self,
        port: &'static str,
        width: usize,
    ) -> Result<LogicVector<N>> {
        let token = self.read_token();
        LogicVector::parse(token, width).ok_or_else(|| match token {
            [] => FormatError::MissingField(port),
            _ => FormatError::InvalidValue(quote_field(token), port, width),
        })
    }

    #[inline]
    pub fn parse_scalar(&mut self, port: &'static str, width: usize) -> Result<LogicScalar> {
        let LogicVector { value, unknown } = self.parse_logic(port, width)?;
        Ok(LogicScalar { value: u128::from_le_bytes(value), unknown: unknown.map_or(0, u128::from_le_bytes) })
    }

    /// Parses the value of the DUT input `port`. Fails if the testbench drove an unknown bit.
    #[inline]
    pub fn parse_input(&mut self, port: &'static str, width: usize) -> Result<u64> {
        match self.parse_scalar(port, width)? {
            LogicScalar { value, unknown: 0 } => Ok(value as u64),
            _ => Err(FormatError::UnknownInput(port)),
        }
    }

    /// Fails if the line has another field.
    #[inline]
    pub fn expect_end(&mut self) -> Result<()> {
        match self.read_token() {
            [] => Ok(()),
            extra => Err(FormatError::ExtraField(quote_field(extra))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_scalar_text(text: &str, width: usize) -> Option<(u128, u128)> {
        FieldReader(text.as_bytes()).parse_scalar("port", width).ok().map(|read| (read.value, read.unknown))
    }

    #[test]
    fn parses_values_as_verilog_literals() {
        assert_eq!(parse_scalar_text("3fF0a", 18), Some((0x3ff0a, 0)));
        assert_eq!(parse_scalar_text("a", 18), Some((0xa, 0)));
        assert_eq!(parse_scalar_text("001", 1), Some((1, 0)));
        assert_eq!(parse_scalar_text("1X2z", 16), Some((0x1020, 0x0f0f)));
        assert_eq!(parse_scalar_text("x1", 18), Some((1, 0x3fff0)));
        assert_eq!(parse_scalar_text("'b1x0z1", 7), Some((0b10001, 0b01010)));
        assert_eq!(parse_scalar_text("'bz", 128), Some((0, u128::MAX)));
    }

    #[test]
    fn rejects_malformed_or_oversized_values() {
        for (text, width) in
            [("40000", 18), ("2", 1), ("100", 8), ("'b2", 8), ("'b", 8), ("0x1g", 16), ("", 4)]
        {
            assert_eq!(parse_scalar_text(text, width), None, "{text}");
        }
    }
}
