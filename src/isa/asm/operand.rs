//! The assembly syntax of operand values.

use crate::isa::{
    DataType, Engine, FormField, GPR_NAMES, LayoutCode, NO_TYPE, Operation, PeMask, PeMode, TileName,
    decode_size_code, gpr_from_name,
};
use crate::text::{parse_integer, strip_prefix_ignoring_case};

const NO_TYPE_NAME: &str = "DTYPE_NONE";
const FRAME_UNIT: u32 = 8;

/// The syntax of an operand's value.
#[derive(Clone, Copy, Debug)]
pub enum OperandSyntax {
    Unsigned,
    Signed,
    /// A stack frame's size in bytes.
    Frame,
    Register,
    Tile,
    Shared,
    Mask,
    /// A capacity, or its SizeCode.
    Size,
    Type,
    Layout,
    /// A TEPL operation of one engine, or of either.
    Operation(Option<Engine>),
    /// The names of the values from 0 upward, separated by `|`. An empty name means that the value has no
    /// name.
    Names(&'static str),
    /// One letter for each bit that is set, most significant bit first.
    Letters(&'static str),
}

/// One or more fields, most significant first, that are written as one token.
#[derive(Clone, Debug)]
pub struct Operand {
    pub fields: Vec<&'static FormField>,
    pub syntax: OperandSyntax,
}

impl Operand {
    fn get_width(&self) -> u32 {
        self.fields.iter().map(|field| field.get_width()).sum()
    }

    /// Returns the operand's value in the word `bits`.
    pub fn extract_value(&self, bits: u64) -> u32 {
        self.fields.iter().fold(0, |value, field| value << field.get_width() | field.extract_value(bits))
    }

    /// Returns a word with `value` in the operand's fields and zero in all other bits.
    pub fn encode_value(&self, mut value: u32) -> u64 {
        self.fields.iter().rev().fold(0, |bits, field| {
            let field_bits = field.encode_value(value);
            value >>= field.get_width();
            bits | field_bits
        })
    }

    /// Returns the word bits that `token` encodes, or `None` if `token` is malformed, too large or reserved.
    pub fn parse_token(&self, token: &str) -> Option<u64> {
        let value = self.parse_value(token).filter(|value| value >> self.get_width() == 0)?;
        let bits = self.encode_value(value);
        self.fields.iter().all(|field| field.allows_value(field.extract_value(bits))).then_some(bits)
    }

    fn parse_value(&self, token: &str) -> Option<u32> {
        let parse_unsigned = |text| u32::try_from(parse_integer(text)?).ok();
        match self.syntax {
            OperandSyntax::Unsigned => parse_unsigned(token),
            OperandSyntax::Signed => {
                let half_range = 1 << (self.get_width() - 1);
                parse_integer(token)
                    .filter(|n| (-half_range..half_range).contains(n))
                    .map(|n| n.rem_euclid(2 * half_range) as u32)
            }
            OperandSyntax::Frame => {
                parse_unsigned(token).filter(|n| n % FRAME_UNIT == 0).map(|n| n / FRAME_UNIT)
            }
            OperandSyntax::Register => gpr_from_name(token)
                .map(u32::from)
                .or_else(|| strip_prefix_ignoring_case(token, "r")?.parse().ok()),
            OperandSyntax::Tile => TileName::from_name(token).map(|name| name.selector().into()),
            OperandSyntax::Shared => strip_prefix_ignoring_case(token, "S")?.parse().ok(),
            OperandSyntax::Mask => PeMode::from_mask(PeMask::from_digits(token)?).map(|mode| mode.0.into()),
            OperandSyntax::Size => parse_unsigned(token).or_else(|| parse_size_code(token)),
            OperandSyntax::Type if token.eq_ignore_ascii_case(NO_TYPE_NAME) => Some(NO_TYPE.into()),
            OperandSyntax::Type => DataType::from_name(token).map(|ty| ty.to_code().into()),
            OperandSyntax::Layout if token.eq_ignore_ascii_case("normal") => Some(0),
            OperandSyntax::Layout => (0..32)
                .find(|&code| format_layout_code(code).is_some_and(|name| name.eq_ignore_ascii_case(token))),
            OperandSyntax::Operation(engine) => Operation::from_name(token)
                .filter(|operation| engine.is_none_or(|engine| engine == operation.engine))
                .map(|operation| operation.selector.into()),
            OperandSyntax::Names(names) => {
                let index = names.split('|').position(|name| name.eq_ignore_ascii_case(token));
                index.map(|index| index as u32).or_else(|| parse_alias(self.fields[0].name, token))
            }
            OperandSyntax::Letters(letters) => token.chars().try_fold(0, |bits, letter| {
                Some(
                    bits | 1
                        << letters
                            .chars()
                            .rev()
                            .position(|candidate| candidate.eq_ignore_ascii_case(&letter))?,
                )
            }),
        }
    }

    /// Returns the token for the operand's value in the word `bits`, or `None` if the syntax cannot represent
    /// the value.
    pub fn format_token(&self, bits: u64) -> Option<String> {
        let value = self.extract_value(bits);
        Some(match self.syntax {
            OperandSyntax::Unsigned => value.to_string(),
            OperandSyntax::Signed => {
                ((value << (32 - self.get_width())) as i32 >> (32 - self.get_width())).to_string()
            }
            OperandSyntax::Frame => (value * FRAME_UNIT).to_string(),
            OperandSyntax::Register => {
                GPR_NAMES.get(value as usize).map_or_else(|| format!("r{value}"), |&n| n.into())
            }
            OperandSyntax::Tile => TileName::from_selector(value as u8).to_string().to_lowercase(),
            OperandSyntax::Shared => format!("S{value}"),
            OperandSyntax::Mask => PeMode(value as u8).to_mask().to_string(),
            OperandSyntax::Size => match decode_size_code(value as u8) {
                _ if value == 0 => "0".into(),
                bytes @ ..1024 => format!("{bytes}B"),
                bytes => format!("{}KB", bytes / 1024),
            },
            OperandSyntax::Type => {
                DataType::from_code(value as u8).map_or(NO_TYPE_NAME, DataType::name).into()
            }
            OperandSyntax::Layout => format_layout_code(value)?,
            OperandSyntax::Operation(engine) => Operation::from_selector(value as u8)
                .filter(|operation| engine.is_none_or(|engine| engine == operation.engine))?
                .name
                .into(),
            OperandSyntax::Names(names) => {
                names.split('|').nth(value as usize).filter(|name| !name.is_empty())?.into()
            }
            OperandSyntax::Letters(letters) => {
                let is_set = |&(index, _): &(usize, char)| value >> (letters.len() - 1 - index) & 1 != 0;
                letters.char_indices().filter(is_set).map(|(_, letter)| letter).collect()
            }
        })
    }

    /// Returns a description of the operand's valid tokens, for an error message.
    pub fn describe_syntax(&self) -> String {
        let field = self.fields[0];
        let all_ones = (1 << self.get_width()) - 1;
        let (min, max) = match field.allowed {
            [] => (0, all_ones),
            ranges => (ranges[0].0, ranges[ranges.len() - 1].1),
        };
        let format_value = |value| self.format_token(self.encode_value(value)).unwrap_or_default();
        let format_range = |noun: &str| format!("{noun} from {} to {}", format_value(min), format_value(max));
        match self.syntax {
            OperandSyntax::Unsigned if field.allowed.len() > 1 => format!("an assigned {}", field.name),
            OperandSyntax::Unsigned => format_range("a number"),
            OperandSyntax::Signed => {
                format!("a displacement from {} to {}", format_value(all_ones / 2 + 1), all_ones / 2)
            }
            OperandSyntax::Frame => format_range("a multiple of 8"),
            OperandSyntax::Register => format_range("a register"),
            OperandSyntax::Tile => format_range("a tile"),
            OperandSyntax::Shared => format_range("a Shared register"),
            OperandSyntax::Mask => {
                "a mask that has a PEMode (0000 1000 0100 0010 0001 1100 1110 1111)".into()
            }
            OperandSyntax::Size => format!("{} (codes {min} to {max})", format_range("a power-of-two size")),
            OperandSyntax::Type => "a data type".into(),
            OperandSyntax::Layout => "a layout such as NORM or ND2M16".into(),
            OperandSyntax::Operation(None) => "an operation".into(),
            OperandSyntax::Operation(Some(engine)) => format!("an operation of the {engine} engine"),
            OperandSyntax::Names(names) => {
                let names: Vec<_> = names.split('|').filter(|name| !name.is_empty()).collect();
                format!("`{}`", names.join("`, `"))
            }
            OperandSyntax::Letters(letters) => format!("a combination of the letters `{letters}`"),
        }
    }
}

/// Returns the value of the field `field_name` for a name that LLVM also accepts, and that is never printed.
fn parse_alias(field_name: &str, token: &str) -> Option<u32> {
    match field_name {
        "RMode" if token.eq_ignore_ascii_case("RNONE") => Some(0),
        "Sat" if token.eq_ignore_ascii_case("NOSAT") => Some(0),
        "CMode" | "RMode" => strip_prefix_ignoring_case(token, field_name)?.parse().ok(),
        _ => None,
    }
}

fn format_layout_code(code: u32) -> Option<String> {
    let (from, to) = LayoutCode(code as u8).to_layouts()?;
    Some(if from == to { "NORM".into() } else { format!("{from}2{to}") })
}

fn parse_size_code(token: &str) -> Option<u32> {
    let (digits, unit) = token.split_at(token.find(|c: char| !c.is_ascii_digit())?);
    let scale = match unit.to_ascii_uppercase().as_str() {
        "B" => 1,
        "KB" | "KIB" => 1024,
        _ => return None,
    };
    let bytes = digits.parse::<u32>().ok()?.checked_mul(scale)?;
    (1..16).find(|&code| decode_size_code(code) == bytes).map(u32::from)
}
