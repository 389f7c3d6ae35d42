//! Instruction streams, which mix commands of four lengths with scalar instructions.

use super::error::AsmError;
use super::source::strip_comment;
use crate::isa::{Word, decode_word};
use crate::text::{BYTE_ORDER_MARK, split_lines, strip_prefix_ignoring_case};

/// Returns the word length in bits that the low four bits of `bits` encode.
pub fn decode_length(bits: u64) -> u8 {
    match bits & 15 {
        14 => 48,
        15 => 64,
        opcode if opcode & 1 == 0 => 16,
        _ => 32,
    }
}

/// Returns whether `word` is not a command and has a major opcode of the scalar core.
pub fn is_scalar_instruction(word: Word) -> bool {
    let scalar_opcode = match word.length {
        // C.B.DIMI uses the quarter of opcode 12 in which bits 5 and 4 are both set.
        16 => matches!(word.bits & 15, 6 | 8 | 10 | 12) && word.bits & 0x3f != 0x3c,
        32 => matches!(word.bits & 15, 5 | 7 | 9 | 11),
        48 => matches!(word.bits >> 16 & 15, 5 | 7 | 9 | 11 | 13),
        _ => false,
    };
    scalar_opcode && decode_length(word.bits) == word.length && decode_word(word).illegal
}

/// Splits the little-endian machine `code` into words. A truncated last word yields its byte offset as the
/// error.
pub fn split_words(code: &[u8]) -> impl Iterator<Item = Result<Word, usize>> {
    let read_word = |offset: usize, length: u8| {
        let bytes = code.get(offset..offset + usize::from(length / 8))?;
        Some(Word { bits: bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), length })
    };
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (start, length) = (offset, decode_length(u64::from(*code.get(offset)?)));
        // BSTART.CALL is 32 bits long, although its low 16 bits encode the 16-bit C.BSTART that it contains.
        let fused = read_word(offset, 32).filter(|&word| length == 16 && !decode_word(word).illegal);
        let word = fused.or_else(|| read_word(offset, length));
        offset += usize::from(word.map_or(length, |word| word.length) / 8);
        Some(word.ok_or(start))
    })
}

/// Concatenates `words` into little-endian machine code.
pub fn join_words(words: &[Word]) -> Vec<u8> {
    words
        .iter()
        .flat_map(|word| word.bits.to_le_bytes().into_iter().take(usize::from(word.length / 8)))
        .collect()
}

/// Parses the hexadecimal words in `text`, with or without `0x`, separated by whitespace, `,`, `;` or
/// comments.
pub fn read_hex_words(text: &str) -> Result<Vec<Word>, AsmError> {
    let mut words = Vec::new();
    for (code, line) in split_lines(text.trim_start_matches(BYTE_ORDER_MARK)).zip(1..) {
        let mut column = 1;
        for token in strip_comment(code).split(|c: char| c.is_whitespace() || matches!(c, ',' | ';')) {
            if !token.is_empty() {
                let word =
                    format!("0x{}", strip_prefix_ignoring_case(token, "0x").unwrap_or(token)).parse::<Word>();
                words.push(word.map_err(|cause| AsmError { line, column, cause: cause.to_string() })?);
            }
            column += token.chars().count() + 1;
        }
    }
    Ok(words)
}
