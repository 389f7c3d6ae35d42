//! Converts the data and expectation directives of an assembly file into rows.
//!
//! A directive consists of a row's kind and cells. It also accepts shorthands that a spreadsheet would
//! corrupt in CSV: decimal numbers, typed values, ranges and repeats.

use super::builder::{CellUsage, RowCells, RowError, RowKind, TestBuilder};
use super::cell::{self, CellError};
use super::limits::MAX_TEST_BYTES;
use crate::isa::asm::source::UnknownDirective;
use crate::isa::{DataType, PES};
use crate::numeric;
use crate::text::{parse_integer, quote_input, strip_prefix_ignoring_case};

/// The reason that a directive is invalid.
#[derive(Debug, thiserror::Error)]
pub enum DirectiveError {
    #[error(transparent)]
    Unknown(#[from] UnknownDirective),
    #[error(transparent)]
    Cell(#[from] CellError),
    #[error(transparent)]
    Row(#[from] RowError),
    #[error("`.test` must start a line, outside any macro")]
    MisplacedTest,
    #[error("`pe` is missing its index, as in `pe0`")]
    MissingPeIndex,
    #[error("memory is byte-addressed; write four-bit elements in pairs, as U8")]
    SubByteType,
    #[error("`.gpr` takes one value, or one for each of the four PEs")]
    GprValueCount,
    #[error("{} is not an ascending range of integers", quote_input(.0))]
    InvalidRange(String),
    #[error("the expanded values exceed the limit of {} MiB", MAX_TEST_BYTES >> 20)]
    ExpansionLimit,
    #[error("{} is not a value of type {}", quote_input(.0), .1)]
    InvalidValue(String, DataType),
    #[error("{} is not a bit pattern; put a type such as S32 or FP32 before the values", quote_input(.0))]
    InvalidBitPattern(String),
}

/// Expands the directives of one test into rows.
#[derive(Default)]
pub struct DirectiveExpander {
    /// The total size of the expanded value lists, in bytes of text.
    expanded_bytes: usize,
}

impl DirectiveExpander {
    /// Adds the rows of the directive `name` with `operands` to `builder`.
    pub fn add_directive(
        &mut self,
        builder: &mut TestBuilder,
        line: u64,
        name: &str,
        operands: &str,
    ) -> Result<(), DirectiveError> {
        let kind = list_directive_kinds().find(|kind| kind.name() == name);
        let kind =
            kind.ok_or_else(|| UnknownDirective::new(name, list_directive_kinds().map(RowKind::name)))?;
        let words: Vec<_> =
            operands.split(|c: char| c.is_whitespace() || c == ',').filter(|w| !w.is_empty()).collect();
        let listed_pes: Vec<_> =
            words.iter().map_while(|word| strip_prefix_ignoring_case(word, "pe")).collect();
        let (pe, mut words) = (listed_pes.join(" "), &words[listed_pes.len()..]);
        if listed_pes.contains(&"") {
            return Err(DirectiveError::MissingPeIndex);
        }
        let takes_at = kind != RowKind::Fault && kind.get_cell_usage()[1] != CellUsage::Never;
        let at = if takes_at { words.split_off_first().copied().unwrap_or_default() } else { "" };
        let mut add_row = |pe: &str, at: &str, value: &str| {
            builder.add_row(line, RowCells { kind, pe, at, value }).map_err(DirectiveError::Row)
        };
        match (kind, words) {
            (RowKind::Map, [size, permission]) => {
                add_row(&pe, &encode_u64(at)?, &format!("{} {permission}", encode_u64(size)?))
            }
            (RowKind::Mem | RowKind::Stored, _) => {
                let ty = take_type(&mut words);
                if ty.is_some_and(|ty| ty.get_bit_width() < 8) {
                    return Err(DirectiveError::SubByteType);
                }
                let values = if ty.is_some() { self.expand_values(ty, words)? } else { words.join(" ") };
                add_row(&pe, &encode_u64(at)?, &values)
            }
            (RowKind::Gpr, _) => {
                let ty = take_type(&mut words).unwrap_or(DataType::U64);
                let values = self.expand_values(Some(ty), words)?;
                match values.split(' ').collect::<Vec<_>>()[..] {
                    [value] => add_row(&pe, at, value),
                    ref pe_values if pe_values.len() == PES && pe.is_empty() => pe_values
                        .iter()
                        .enumerate()
                        .try_for_each(|(pe, value)| add_row(&pe.to_string(), at, value)),
                    _ => Err(DirectiveError::GprValueCount),
                }
            }
            (RowKind::Data, _) => {
                let ty = take_type(&mut words);
                let (tile, first_row, column) = cell::parse_tile_position(at)?;
                words.split(|&word| word == "/").zip(u64::from(first_row)..).try_for_each(|(words, index)| {
                    add_row(&pe, &format!("{tile}[{index}][{column}]"), &self.expand_values(ty, words)?)
                })
            }
            (RowKind::Pad, _) => add_row(&pe, at, &self.expand_values(take_type(&mut words), words)?),
            (RowKind::Tile, _) if words.len() == cell::DESCRIPTOR_KEYS.len() && !operands.contains('=') => {
                let pairs: Vec<_> =
                    cell::DESCRIPTOR_KEYS.iter().zip(words).map(|(k, v)| format!("{k}={v}")).collect();
                add_row(&pe, at, &pairs.join(" "))
            }
            (RowKind::Fault, [fault, address]) => add_row(&pe, &encode_u64(address)?, fault),
            (RowKind::PowerUp, [state @ ("zeros" | "ones")]) => add_row(&pe, at, state),
            (RowKind::Seed | RowKind::PowerUp, [seed]) => add_row(&pe, at, &encode_u64(seed)?),
            _ => add_row(&pe, at, &words.join(" ")),
        }
    }

    /// Expands a list of values, ranges `first..last` and repeats `value*count` into bit patterns.
    fn expand_values(&mut self, ty: Option<DataType>, words: &[&str]) -> Result<String, DirectiveError> {
        let mut text = String::new();
        for word in words {
            let (term, count) = word.split_once('*').unwrap_or((word, "1"));
            let count = cell::parse_decimal::<std::num::NonZeroU64>(count)?.get();
            let range = term.split_once("..").map(|(first, last)| {
                match (parse_integer(first), parse_integer(last)) {
                    (Some(first), Some(last)) if first <= last => Ok(first..=last),
                    _ => Err(DirectiveError::InvalidRange(term.into())),
                }
            });
            let range = range.transpose()?;
            let length = range.as_ref().map_or(1, |range| range.end() - range.start() + 1);
            self.check_expansion_limit(length.saturating_mul(count.into()), ty)?;
            let encoded = match range {
                Some(range) => range
                    .map(|n| Ok(encode_element(ty, &n.to_string())? + " "))
                    .collect::<Result<_, DirectiveError>>()?,
                None => encode_element(ty, term)? + " ",
            };
            text.push_str(&encoded.repeat(count as usize));
        }
        text.pop();
        Ok(text)
    }

    /// Adds the text size of `value_count` values to `expanded_bytes`, and checks it against
    /// `MAX_TEST_BYTES`.
    fn check_expansion_limit(
        &mut self,
        value_count: i128,
        ty: Option<DataType>,
    ) -> Result<(), DirectiveError> {
        let bytes = value_count.saturating_mul(count_hex_digits(ty) as i128 + "0x ".len() as i128);
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes.try_into().unwrap_or(usize::MAX));
        if self.expanded_bytes > MAX_TEST_BYTES {
            return Err(DirectiveError::ExpansionLimit);
        }
        Ok(())
    }
}

/// Returns the row kinds that can be written as directives.
fn list_directive_kinds() -> impl Iterator<Item = RowKind> {
    RowKind::ALL
        .iter()
        .copied()
        .filter(|kind| !matches!(kind, RowKind::Insn | RowKind::Actual | RowKind::Format | RowKind::End))
}

fn take_type(words: &mut &[&str]) -> Option<DataType> {
    let ty = DataType::from_name(words.first()?)?;
    words.split_off_first();
    Some(ty)
}

fn count_hex_digits(ty: Option<DataType>) -> usize {
    ty.map_or(64, DataType::get_bit_width) as usize / 4
}

/// Encodes the address or size `text` as a hexadecimal U64.
fn encode_u64(text: &str) -> Result<String, DirectiveError> {
    encode_element(Some(DataType::U64), text)
}

/// Encodes `text` as a hexadecimal bit pattern of type `ty`. A `0x` prefix always denotes raw bits.
fn encode_element(ty: Option<DataType>, text: &str) -> Result<String, DirectiveError> {
    if text.eq_ignore_ascii_case("x") {
        return Ok(text.into());
    }
    let width = 4 * count_hex_digits(ty);
    let bits = match ty {
        Some(ty) if ty.is_float() && strip_prefix_ignoring_case(text, "0x").is_none() => {
            text.parse().ok().map(|value| numeric::from_f64(ty, value))
        }
        _ => {
            // A negative number requires `ty`, which determines its width.
            let minimum = if ty.is_some() { -1 << (width - 1) } else { 0 };
            parse_integer(text)
                .filter(|n| (minimum..1 << width).contains(n))
                .map(|n| n.rem_euclid(1 << width) as u64)
        }
    };
    bits.map(|bits| format!("0x{bits:00$x}", width / 4)).ok_or_else(|| match ty {
        Some(ty) => DirectiveError::InvalidValue(text.into(), ty),
        None => DirectiveError::InvalidBitPattern(text.into()),
    })
}
