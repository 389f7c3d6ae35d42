//! The operands of the scalar forms, and their decoding.

use super::Dialect;
use super::instruction::{Instruction, RightModifier, T_QUEUE};

/// The lowest bits of the fields that have one position in all forms.
pub(super) const MODIFIER_BIT: u8 = 25;
pub(super) const SHIFT_BIT: u8 = 27;

/// One operand of a form. A slot is an index into [`Instruction::sources`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    /// A source selector: its slot, and its lowest bit.
    Source(u8, u8),
    /// The implicit source `t#1`, with its slot.
    Newest(u8),
    /// A destination selector, with its lowest bit.
    Destination(u8),
    /// An implicit destination, with its selector.
    FixedDestination(u8),
    Immediate(ImmediateField),
    /// The 12-bit immediate of `SETC`, shifted by bits 11:7, and whether it is signed.
    ShiftedImmediate(bool),
    /// `SrcRType`.
    Modifier(ModifierSet),
    /// The encoded shift of the right source.
    Shift,
    /// The implicit shift of the right source.
    Scale(u8),
    FieldOffset,
    FieldWidth,
    /// An implicit field of this width at bit 0.
    LowBits(u8),
    /// `immr` and `imms` of `HL.BFI`.
    InsertedField,
    /// The brackets around an address.
    Open,
    Close,
}

/// What an immediate is added to, which also decides how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    /// Nothing. It is written scaled.
    Zero,
    /// Nothing. It is written as a count of pages.
    Page,
    /// The instruction's address. It is written as a count of pages.
    RelativePage,
    /// The instruction's address. It is written as the sum.
    Instruction,
    /// The instruction's address, rounded down to four bytes. It is written as the sum.
    AlignedInstruction,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ImmediateField {
    /// The lowest bit and the width of each piece, least significant first.
    pub pieces: [(u8, u8); 2],
    pub is_signed: bool,
    /// The left shift of the field's value.
    pub scale: u8,
    pub anchor: Anchor,
}

/// Returns `width` (0..64) bits of `bits` from bit `low`.
pub(super) fn extract_bits(bits: u64, low: u8, width: u8) -> u64 {
    bits >> low & ((1 << width) - 1)
}

/// Sign-extends the low `width` (1..=64) bits of `value`.
#[inline]
pub(super) fn sign_extend(value: u64, width: u8) -> u64 {
    ((value << (64 - width)) as i64 >> (64 - width)) as u64
}

impl ImmediateField {
    /// Returns the field of [`Operand::ShiftedImmediate`] whose shift is `scale`.
    pub fn from_shift(is_signed: bool, scale: u8) -> Self {
        Self { pieces: [(20, 12), (0, 0)], is_signed, scale, anchor: Anchor::Zero }
    }

    /// Returns the value to which the scaled field is added, for an instruction at `address`.
    pub fn get_base(self, address: u64) -> u64 {
        match self.anchor {
            Anchor::Zero | Anchor::Page => 0,
            Anchor::RelativePage | Anchor::Instruction => address,
            Anchor::AlignedInstruction => address & !3,
        }
    }

    /// Returns the scaled value of the field in `bits`.
    pub fn decode_offset(self, bits: u64) -> u64 {
        let [(low, low_width), (high, high_width)] = self.pieces;
        let value = extract_bits(bits, low, low_width) | extract_bits(bits, high, high_width) << low_width;
        (if self.is_signed { sign_extend(value, low_width + high_width) } else { value }) << self.scale
    }

    /// Returns the bits that encode the scaled `offset`, or `None` if it is misaligned or out of range.
    pub fn encode_offset(self, offset: u64) -> Option<u64> {
        let [(low, low_width), (high, high_width)] = self.pieces;
        let bits = extract_bits(offset, self.scale, low_width) << low
            | extract_bits(offset, self.scale + low_width, high_width) << high;
        (self.decode_offset(bits) == offset).then_some(bits)
    }
}

/// The meanings of `SrcRType` in one family of forms.
#[derive(Clone, Copy, Debug)]
pub(super) enum ModifierSet {
    Arithmetic,
    Bitwise,
    Ordered,
    Logical,
    Selection,
    Address,
}

impl ModifierSet {
    /// Returns the modifier of each code. A code past the end is reserved.
    pub fn list_modifiers(self, dialect: Dialect) -> &'static [RightModifier] {
        use RightModifier::{Invert, Negate, SignExtend, Unchanged, ZeroExtend};
        match (self, dialect) {
            (Self::Arithmetic, Dialect::Pto) => &[SignExtend, ZeroExtend, Negate, Unchanged],
            (Self::Bitwise, Dialect::Pto) => &[SignExtend, ZeroExtend, Invert, Unchanged],
            (Self::Arithmetic, _) => &[Unchanged, SignExtend, ZeroExtend, Negate],
            (Self::Bitwise | Self::Logical, _) => &[Unchanged, SignExtend, ZeroExtend, Invert],
            (Self::Ordered, _) => &[Unchanged, SignExtend, ZeroExtend, Unchanged],
            (Self::Selection, _) => &[Unchanged, Unchanged, Unchanged, Negate],
            (Self::Address, _) => &[Unchanged, SignExtend, ZeroExtend],
        }
    }
}

impl Operand {
    /// Sets this operand of `instruction` from the word `bits`. Returns `None` for a reserved value.
    pub fn decode(self, bits: u64, dialect: Dialect, instruction: &mut Instruction) -> Option<()> {
        let get_field = |low, width| extract_bits(bits, low, width) as u8;
        match self {
            Self::Source(slot, low) => instruction.sources[usize::from(slot)] = get_field(low, 5),
            Self::Newest(slot) => instruction.sources[usize::from(slot)] = T_QUEUE,
            Self::Destination(low) => instruction.destination = get_field(low, 5),
            Self::FixedDestination(selector) => instruction.destination = selector,
            Self::Immediate(field) => {
                instruction.immediate =
                    field.get_base(instruction.address).wrapping_add(field.decode_offset(bits));
            }
            Self::ShiftedImmediate(is_signed) => {
                instruction.immediate =
                    ImmediateField::from_shift(is_signed, get_field(7, 5)).decode_offset(bits);
            }
            Self::Modifier(set) => {
                instruction.modifier =
                    *set.list_modifiers(dialect).get(usize::from(get_field(MODIFIER_BIT, 2)))?;
            }
            Self::Shift => instruction.shift = get_field(SHIFT_BIT, 5),
            Self::Scale(shift) => instruction.shift = shift,
            Self::FieldOffset => instruction.field_offset = get_field(26, 6),
            Self::FieldWidth => instruction.field_width = get_field(20, 6) + 1,
            Self::LowBits(width) => instruction.field_width = width,
            Self::InsertedField => {
                let (immr, imms) = (get_field(4, 6), get_field(10, 6));
                (instruction.field_offset, instruction.field_width) = match dialect {
                    Dialect::Pto => (immr, imms.wrapping_sub(immr) % 64 + 1),
                    Dialect::Linx64v5 if immr < 8 && imms < 8 => (imms * 8, (immr + 1) * 8),
                    Dialect::Linx64v5 => return None,
                };
            }
            Self::Open | Self::Close => {}
        }
        Some(())
    }
}
