//! Parses cell values. The caller adds the source location to an error.

use crate::isa::{DataType, Flags, Layout, PES, PeMask, TileName, TileType};
use crate::model::{Descriptor, Permission, Preemption};
use crate::protocol::RESET_CYCLES;
use crate::text::{HexError, decode_hex_digits, format_expected_names, parse_hex_digits, quote_input};
use crate::timing_config::{BurstConfig, BurstKind, PowerUp, StallConfig};
use std::num::NonZeroU16;
use std::str::FromStr;
use strum::{VariantArray, VariantNames};

type Result<T> = std::result::Result<T, CellError>;

/// The reason that a cell value is invalid. A `String` field is the invalid text.
#[derive(Debug, thiserror::Error)]
pub enum CellError {
    #[error(transparent)]
    Hex(#[from] HexError),
    #[error("{} has more than 16 digits", quote_input(.0))]
    TooManyDigits(String),
    #[error("{} is not a decimal integer in the allowed range", quote_input(.0))]
    InvalidDecimal(String),
    #[error("{} has an odd number of digits, so it is not whole bytes", quote_input(.0))]
    OddDigitCount(String),
    #[error("{} is not a PE: expected 0 to {}", quote_input(.0), PES - 1)]
    InvalidPe(String),
    #[error("{} is not a size and a permission, such as `0x1000 rw`", quote_input(.0))]
    InvalidMapping(String),
    #[error("unknown {category} {}: {expected_names}", quote_input(.name))]
    UnknownName { category: &'static str, name: String, expected_names: String },
    #[error("{} is not a tile: expected T#1 to N#16, or S0 to S63", quote_input(.0))]
    InvalidTileName(String),
    #[error("{} is not a tile and a row, such as T#1[0]", quote_input(.0))]
    InvalidTilePosition(String),
    #[error("{} is not key=value", quote_input(.0))]
    InvalidKeyValue(String),
    #[error("duplicate key {}", quote_input(.0))]
    DuplicateKey(String),
    #[error("`{0}=` is missing")]
    MissingKey(String),
    #[error("invalid tile capacity of {0} bytes: expected a power of two from 128 to 262144")]
    InvalidCapacity(u32),
    #[error("{} is not a mask such as 1100", quote_input(.0))]
    InvalidMask(String),
    #[error("{} is not a shape such as 4x8", quote_input(.0))]
    InvalidShape(String),
    #[error("stall percentage {0} exceeds the maximum of 99")]
    StallPercentage(u8),
    #[error("`burst={0}` needs `pe=all`")]
    BurstPe(&'static str),
    #[error("`{0}=` must be at least 1")]
    ZeroSetting(&'static str),
    #[error("invalid `powerup` {}: expected zeros, ones, or a hexadecimal seed of at most 32 bits", quote_input(.0))]
    InvalidPowerUp(String),
    #[error("a reset length of {0} cycles is below the minimum of {RESET_CYCLES}")]
    ResetLength(u16),
}

impl CellError {
    /// Creates the error for `name`, which is not one of the `valid_names` of its `category`.
    pub fn for_unknown_name(
        category: &'static str,
        name: &str,
        valid_names: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        Self::UnknownName { category, name: name.into(), expected_names: format_expected_names(valid_names) }
    }
}

/// The keys of a `tile` row.
pub const DESCRIPTOR_KEYS: [&str; 6] = ["type", "layout", "shape", "valid", "bytes", "mask"];
/// The spellings of a permission, indexed by its read bit (0) and write bit (1).
pub const PERMISSIONS: [&str; 4] = ["none", "r", "w", "rw"];

/// Parses a hexadecimal bit pattern of up to 64 bits.
pub fn parse_hex(text: &str) -> Result<u64> {
    let digits = parse_hex_digits(text)?;
    if digits.len() > 16 {
        return Err(CellError::TooManyDigits(text.into()));
    }
    Ok(decode_hex_digits(digits))
}

/// Parses a decimal integer.
pub fn parse_decimal<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| CellError::InvalidDecimal(text.into()))
}

/// Parses hexadecimal words into little-endian bytes. The digit count determines each word's width.
pub fn parse_bytes(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    for word in text.split_whitespace() {
        let digits = parse_hex_digits(word)?;
        if digits.len() % 2 != 0 {
            return Err(CellError::OddDigitCount(word.into()));
        }
        bytes.extend(digits.rchunks_exact(2).map(|pair| decode_hex_digits(pair) as u8));
    }
    Ok(bytes)
}

/// Parses an element's bit pattern. Returns `None` for `x` (undefined).
pub fn parse_element(text: &str) -> Result<Option<u64>> {
    if matches!(text, "x" | "X") { Ok(None) } else { parse_hex(text).map(Some) }
}

/// Parses the PE indices of a `pe` cell. Returns `None` if the cell is empty.
pub fn parse_pes(text: &str) -> Result<Option<PeMask>> {
    let mut mask = 0;
    for number in text.split_whitespace() {
        // Data frame libraries export an integer column with missing values as 0.0, 1.0 and so on.
        match number.strip_suffix(".0").unwrap_or(number).as_bytes() {
            &[digit @ b'0'..=b'3'] => mask |= 1 << (digit - b'0'),
            _ => return Err(CellError::InvalidPe(number.into())),
        }
    }
    Ok((mask != 0).then_some(PeMask(mask)))
}

/// Parses the size and permission of a `map` row.
pub fn parse_mapping(text: &str) -> Result<(u64, Permission)> {
    let [size, name] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(CellError::InvalidMapping(text.into()));
    };
    let bits = find_name_index(&PERMISSIONS, name, "permission")?;
    Ok((parse_hex(size)?, Permission { read: bits & 1 != 0, write: bits & 2 != 0 }))
}

fn find_name_index(names: &[&str], name: &str, category: &'static str) -> Result<usize> {
    let index = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    index.ok_or_else(|| CellError::for_unknown_name(category, name, names))
}

/// Parses a tile name, such as `T#1` or `S0`.
pub fn parse_tile_name(text: &str) -> Result<TileName> {
    TileName::from_name(text).ok_or_else(|| CellError::InvalidTileName(text.into()))
}

/// Parses `T#1[row]` or `T#1[row][column]`.
pub fn parse_tile_position(text: &str) -> Result<(TileName, u32, u32)> {
    let (name, indices) = text
        .strip_suffix(']')
        .and_then(|text| text.split_once('['))
        .ok_or_else(|| CellError::InvalidTilePosition(text.into()))?;
    let (row, column) = indices.split_once("][").unwrap_or((indices, "0"));
    Ok((parse_tile_name(name.trim())?, parse_decimal(row.trim())?, parse_decimal(column.trim())?))
}

/// Parses `none` or a list of flag names.
pub fn parse_flags(text: &str) -> Result<Flags> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Flags::NONE);
    }
    text.split_whitespace().try_fold(Flags::NONE, |flags, name| {
        Ok(flags | Flags(1 << find_name_index(&Flags::NAMES, name, "flag")?))
    })
}

/// Parses `key=value` pairs and returns the values in the order of `keys`. Each key must occur once.
pub fn parse_key_values<'a, const N: usize>(text: &'a str, keys: [&str; N]) -> Result<[&'a str; N]> {
    let mut values = [None; N];
    for pair in text.split_whitespace() {
        let (key, value) = pair.split_once('=').ok_or_else(|| CellError::InvalidKeyValue(pair.into()))?;
        if values[find_name_index(&keys, key, "key")?].replace(value).is_some() {
            return Err(CellError::DuplicateKey(key.into()));
        }
    }
    match values.iter().position(Option::is_none) {
        Some(missing) => Err(CellError::MissingKey(keys[missing].into())),
        None => Ok(values.map(Option::unwrap_or_default)),
    }
}

/// Parses the `value` cell of a `tile` row.
pub fn parse_descriptor(text: &str) -> Result<Descriptor> {
    let [ty, layout, shape, valid, bytes, mask] = parse_key_values(text, DESCRIPTOR_KEYS)?;
    let (rows, columns) = parse_dimensions(shape)?;
    let (valid_rows, valid_columns) = parse_dimensions(valid)?;
    let capacity: u32 = parse_decimal(bytes)?;
    Ok(Descriptor {
        ty: parse_tile_type(ty)?,
        layout: Layout::from_name(layout)
            .ok_or_else(|| CellError::for_unknown_name("layout", layout, Layout::ALL))?,
        size_code: (1..=12)
            .find(|code| 64 << code == capacity)
            .ok_or(CellError::InvalidCapacity(capacity))?,
        mask: PeMask::from_digits(mask).ok_or_else(|| CellError::InvalidMask(mask.into()))?,
        rows,
        columns,
        valid_rows,
        valid_columns,
    })
}

fn parse_tile_type(name: &str) -> Result<TileType> {
    if name.eq_ignore_ascii_case("PRED") {
        return Ok(TileType::Predicate);
    }
    let ty = DataType::from_name(name).map(TileType::Data);
    ty.ok_or_else(|| {
        CellError::for_unknown_name(
            "type",
            name,
            DataType::ALL.iter().map(DataType::to_string).chain(["PRED".into()]),
        )
    })
}

fn parse_dimensions(text: &str) -> Result<(u32, u32)> {
    let (rows, columns) = text.split_once(['x', 'X']).ok_or_else(|| CellError::InvalidShape(text.into()))?;
    Ok((parse_decimal(rows)?, parse_decimal(columns)?))
}

/// Parses the `value` cell of a `preempt` row.
pub fn parse_preemption(text: &str) -> Result<Preemption> {
    let [after, length] = parse_key_values(text, ["after", "length"])?;
    match parse_decimal(length)? {
        reset_cycles @ RESET_CYCLES.. => Ok(Preemption { delay_cycles: parse_decimal(after)?, reset_cycles }),
        reset_cycles => Err(CellError::ResetLength(reset_cycles)),
    }
}

/// The optional last setting of a `stalls` row.
pub const READY_AFTER_VALID: &str = "ready=after-valid";

/// Parses the `value` cell of a `stalls` row.
pub fn parse_stalls(text: &str) -> Result<StallConfig> {
    let settings = text.trim_end().strip_suffix(READY_AFTER_VALID);
    let text = settings.unwrap_or(text);
    let (rates, burst) = text.split_at(text.find("burst=").unwrap_or(text.len()));
    let [command, retire, memory, latency] =
        parse_key_values(rates, ["command", "retire", "memory", "latency"])?;
    let parse_percent = |text| match parse_decimal(text)? {
        percent @ 0..=99 => Ok(percent),
        percent => Err(CellError::StallPercentage(percent)),
    };
    Ok(StallConfig {
        command: parse_percent(command)?,
        retire: parse_percent(retire)?,
        memory: parse_percent(memory)?,
        latency: parse_decimal(latency)?,
        ready_after_valid: settings.is_some(),
        burst: (!burst.is_empty()).then(|| parse_burst(burst)).transpose()?,
    })
}

fn parse_burst(text: &str) -> Result<BurstConfig> {
    let [kind, pe, cycles, spread, skip, every, count] =
        parse_key_values(text, ["burst", "pe", "cycles", "spread", "skip", "every", "count"])?;
    let kind_index = find_name_index(<BurstKind as VariantNames>::VARIANTS, kind, "burst")?;
    let kind = <BurstKind as VariantArray>::VARIANTS[kind_index];
    let pe = find_name_index(&["all", "0", "1", "2", "3"], pe, "PE")?.checked_sub(1).map(|pe| pe as u8);
    if pe.is_some() && !kind.is_per_pe() {
        return Err(CellError::BurstPe(kind.into()));
    }
    let parse_positive = |key, text| NonZeroU16::new(parse_decimal(text)?).ok_or(CellError::ZeroSetting(key));
    Ok(BurstConfig {
        kind,
        pe,
        cycles: parse_positive("cycles", cycles)?,
        spread: parse_positive("spread", spread)?,
        skip: parse_decimal(skip)?,
        every: parse_positive("every", every)?,
        count: parse_positive("count", count)?,
    })
}

/// Parses the `value` cell of a `powerup` row.
pub fn parse_power_up(text: &str) -> Result<PowerUp> {
    match text {
        "zeros" => Ok(PowerUp::Zeros),
        "ones" => Ok(PowerUp::Ones),
        _ => {
            let seed = parse_hex(text).ok().and_then(|seed| seed.try_into().ok());
            seed.map(PowerUp::Random).ok_or_else(|| CellError::InvalidPowerUp(text.into()))
        }
    }
}
