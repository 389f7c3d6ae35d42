//! Command forms, and the extraction and encoding of their fields.

use super::Word;
use crate::profile::Units;

/// Whether this unit executes a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The form is executed.
    Execute,
    /// The form is executed if its first field, BrType, is 1 (`FALL`).
    FallThrough,
    /// The form is executed as the modifier of a `B.IOS`. The indexed unit adds `B.SUBVIEW` on a Local source.
    AfterShared,
    /// The form is executed if this optional unit is enabled, and else retires with `Unsupported`.
    Optional(Units),
    /// The form is only decoded, and retires with `Unsupported`.
    Decode,
}

/// A contiguous range of bits in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The index of the least significant bit.
    pub low: u8,
    /// The number of bits.
    pub width: u8,
}

impl Piece {
    const fn new(high: u8, low: u8) -> Self {
        Self { low, width: high - low + 1 }
    }

    const fn get_mask(self) -> u64 {
        (1 << self.width) - 1
    }
}

/// One operand field of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormField {
    /// The field's name in the specification.
    pub name: &'static str,
    /// The inclusive ranges of the values that the form allows. Empty if the form allows every value.
    pub allowed: &'static [(u32, u32)],
    /// The field's bit ranges, most significant first. The second has width 0 in a contiguous field.
    pieces: [Piece; 2],
}

impl FormField {
    pub(super) const fn new(name: &'static str, high: u8, low: u8) -> Self {
        Self { name, allowed: &[], pieces: [Piece::new(high, low), Piece { low: 0, width: 0 }] }
    }

    /// Returns the field with bits `high` to `low` appended as its less significant piece.
    pub(super) const fn with_low_piece(mut self, high: u8, low: u8) -> Self {
        self.pieces[1] = Piece::new(high, low);
        self
    }

    /// Returns the field with its values restricted to the ranges `allowed`.
    pub(super) const fn with_allowed(mut self, allowed: &'static [(u32, u32)]) -> Self {
        self.allowed = allowed;
        self
    }

    /// Returns the field's non-empty bit ranges, most significant first.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces[..if self.pieces[1].width == 0 { 1 } else { 2 }]
    }

    /// Returns the width of the field in bits.
    pub const fn get_width(&self) -> u32 {
        (self.pieces[0].width + self.pieces[1].width) as u32
    }

    /// Returns whether the form allows `value` in this field.
    #[inline]
    pub fn allows_value(&self, value: u32) -> bool {
        self.allowed.is_empty() || self.allowed.iter().any(|&(low, high)| low <= value && value <= high)
    }

    /// Returns the field's value in the word `bits`.
    #[inline]
    pub const fn extract_value(&self, bits: u64) -> u32 {
        let [high, low] = self.pieces;
        ((bits >> high.low & high.get_mask()) << low.width | bits >> low.low & low.get_mask()) as u32
    }

    /// Returns a word with `value`, truncated to the field's width, in this field and zero in all other bits.
    #[inline]
    pub const fn encode_value(&self, value: u32) -> u64 {
        let [high, low] = self.pieces;
        let value = value as u64;
        (value >> low.width & high.get_mask()) << high.low | (value & low.get_mask()) << low.low
    }
}

/// One encoding of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// The specification's mnemonic. Several forms may share one.
    pub mnemonic: &'static str,
    /// The length of the word in bits.
    pub length: u8,
    /// The mask of the fixed bits.
    pub mask: u64,
    /// The value of the fixed bits: the specification's "match".
    pub pattern: u64,
    /// Whether this unit executes the form.
    pub scope: Scope,
    /// The operand fields.
    pub fields: &'static [FormField],
}

impl Form {
    /// Returns the word with `values` in its fields, in order. The values are not checked against `allowed`.
    #[inline]
    pub fn encode(&self, values: &[u32]) -> Word {
        let fields =
            self.fields.iter().zip(values).fold(0, |bits, (field, &value)| bits | field.encode_value(value));
        Word { bits: self.pattern | fields, length: self.length }
    }

    /// Returns the fields of `bits` concatenated, with the first field in the lowest bits, or `None` if
    /// `bits` does not match this form.
    #[inline]
    pub(super) fn pack_fields(&self, bits: u64) -> Option<u32> {
        if bits & self.mask != self.pattern {
            return None;
        }
        let (mut packed, mut shift) = (0, 0);
        for field in self.fields {
            let value = field.extract_value(bits);
            if !field.allows_value(value) {
                return None;
            }
            packed |= value << shift;
            shift += field.get_width();
        }
        Some(packed)
    }

    /// Returns each field with its value in `packed`, the `fields` of a [`DecodedWord`](super::DecodedWord).
    pub fn unpack_fields(&self, mut packed: u32) -> impl Iterator<Item = (&'static FormField, u32)> + use<> {
        self.fields.iter().map(move |field| {
            let value = packed & ((1 << field.get_width()) - 1);
            packed >>= field.get_width();
            (field, value)
        })
    }
}
