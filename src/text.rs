//! Text utilities for the assembly and vector parsers: line splitting, number parsing and quoting.

/// The UTF-8 byte-order mark, which Windows programs put at the start of a file.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Returns `text` in backticks for an error message, truncated and with control characters escaped.
pub fn quote_input(text: &str) -> String {
    const MAX_QUOTED_CHARS: usize = 48;
    let mut quoted = String::from("`");
    for c in text.chars().take(MAX_QUOTED_CHARS) {
        if c.is_control() { quoted.extend(c.escape_default()) } else { quoted.push(c) }
    }
    quoted + if text.chars().nth(MAX_QUOTED_CHARS).is_some() { "...`" } else { "`" }
}

/// Returns "expected one of ..." with the valid `names`, for the error message about an unknown name.
pub fn format_expected_names(names: impl IntoIterator<Item = impl ToString>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    format!("expected one of {}", names.join(", "))
}

/// Returns `text` without `prefix`, matched case-insensitively, or `None` if the prefix is absent.
pub fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Splits `text` into lines, and removes the line terminators: LF, CRLF or CR.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Parses `text` as a decimal or `0x` hexadecimal integer, with an optional minus sign.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) =
        strip_prefix_ignoring_case(magnitude, "0x").map_or((10, magnitude), |rest| (16, rest));
    Some(sign * i128::from(u64::from_str_radix(digits, radix).ok()?))
}

/// The reason that text is not a hexadecimal bit pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HexError {
    /// The text is empty.
    #[error("a hexadecimal value is missing")]
    Empty,
    /// The text is a decimal number.
    #[error("{} lacks `0x`; if a spreadsheet converted the cell to a number, restore the value and format the \
         column as text", quote_input(.0))]
    MissingPrefix(String),
    /// The text is not a number.
    #[error("{} is not a hexadecimal value such as 0x1f", quote_input(.0))]
    Invalid(String),
}

/// Returns the hexadecimal digits of the bit pattern `text`, which must have the prefix `0x`.
pub fn parse_hex_digits(text: &str) -> Result<&[u8], HexError> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', digits @ ..]
            if !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit) =>
        {
            Ok(digits)
        }
        [] => Err(HexError::Empty),
        _ if text.replace(',', ".").parse::<f64>().is_ok() => Err(HexError::MissingPrefix(text.into())),
        _ => Err(HexError::Invalid(text.into())),
    }
}

/// Returns the value of `digits`: at most 16 digits from [`parse_hex_digits`].
pub fn decode_hex_digits(digits: &[u8]) -> u64 {
    // An ASCII letter has bit 6 set, and its low four bits are 1 for `a` to 6 for `f`.
    digits.iter().fold(0, |value, &digit| value << 4 | u64::from((digit & 15) + 9 * (digit >> 6)))
}
