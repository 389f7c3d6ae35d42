//! An operation with its data type, and its evaluation by the model's single-element and slice paths.

use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{self, BinaryOp, Comparison, RoundingControl, UnaryOp, bulk};
use std::fmt;

/// The operands of one element. Operands beyond the operation's arity are ignored.
pub type OperandCase = [u64; 3];
/// A result's bits, and the flags raised.
pub type ElementResult = (u64, Flags);

/// The function that an operation computes on each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementFunction {
    /// A unary operation.
    Unary(UnaryOp),
    /// A binary operation.
    Binary(BinaryOp),
    /// A comparison.
    Compare(Comparison),
    /// A fused multiply-add.
    Fma,
    /// TCVT to a destination type, with a rounding mode and saturation setting.
    Convert(DataType, RoundingControl),
}

/// A function, and the type of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedOperation {
    /// The function to compute.
    pub function: ElementFunction,
    /// The operands' type.
    pub ty: DataType,
}

impl TypedOperation {
    /// Returns the number of operands.
    pub fn get_arity(self) -> usize {
        match self.function {
            ElementFunction::Unary(_) | ElementFunction::Convert(..) => 1,
            ElementFunction::Binary(_) | ElementFunction::Compare(_) => 2,
            ElementFunction::Fma => 3,
        }
    }

    /// Returns the width of a result in bits.
    pub fn get_result_width(self) -> u32 {
        match self.function {
            ElementFunction::Compare(_) => 1,
            ElementFunction::Convert(to, _) => to.get_bit_width(),
            _ => self.ty.get_bit_width(),
        }
    }

    /// Returns whether `case` is legal: no operand is ill-formed or an integer zero divisor, which would
    /// fault.
    pub fn accepts_case(self, case: OperandCase) -> bool {
        let divides = matches!(self.function, ElementFunction::Binary(BinaryOp::Div | BinaryOp::Rem));
        !(divides && !self.ty.is_float() && case[1] == 0)
            && case[..self.get_arity()].iter().all(|&bits| numeric::is_well_formed(self.ty, bits))
    }

    /// Returns the model's result for one element.
    pub fn compute_element(self, [a, b, c]: OperandCase) -> ElementResult {
        let (ty, mut flags) = (self.ty, Flags::NONE);
        let bits = match self.function {
            ElementFunction::Unary(op) => numeric::compute_unary(op, ty, a, &mut flags),
            ElementFunction::Binary(op) => numeric::compute_binary(op, ty, a, b, &mut flags),
            ElementFunction::Compare(comparison) => {
                numeric::compare_elements(comparison, ty, a, b, &mut flags).into()
            }
            ElementFunction::Fma => numeric::compute_fma(ty, a, b, c, &mut flags),
            ElementFunction::Convert(to, control) => numeric::convert_element(ty, to, control, a, &mut flags),
        };
        (bits, flags)
    }

    /// Runs the model's slice path on `count` elements, writes the results to `out`, and returns the flags.
    pub fn compute_slices(self, [a, b, c]: &[Vec<u8>; 3], count: usize, out: &mut [u8]) -> Flags {
        let (ty, mut flags) = (self.ty, Flags::NONE);
        match self.function {
            ElementFunction::Unary(op) => bulk::compute_unary(op, ty, a, out, &mut flags),
            ElementFunction::Binary(op) => bulk::compute_binary(op, ty, a, b, out, &mut flags),
            ElementFunction::Compare(comparison) => {
                bulk::compare_elements(comparison, ty, a, b, out, &mut flags)
            }
            ElementFunction::Fma => bulk::compute_fma(ty, a, b, c, out, &mut flags),
            ElementFunction::Convert(to, control) => {
                bulk::convert_elements(ty, to, control, count, a, out, &mut flags)
            }
        }
        flags
    }

    /// Packs each operand of `cases` into bytes, in the storage format of a tile.
    pub fn pack_operands(self, cases: &[OperandCase]) -> [Vec<u8>; 3] {
        [0, 1, 2].map(|operand| {
            let mut bytes = allocate_elements(self.ty.get_bit_width(), cases.len());
            for (i, case) in cases.iter().enumerate() {
                write_element(&mut bytes, self.ty.get_bit_width(), i, case[operand]);
            }
            bytes
        })
    }
}

impl fmt::Display for TypedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ty = self.ty;
        match self.function {
            ElementFunction::Unary(op) => write!(f, "{ty}-{op}"),
            ElementFunction::Binary(op) => write!(f, "{ty}-{op}"),
            ElementFunction::Compare(comparison) => write!(f, "{ty}-{comparison}"),
            ElementFunction::Fma => write!(f, "{ty}-FMA"),
            ElementFunction::Convert(to, RoundingControl { rounding, saturate }) => {
                write!(f, "{ty}-to-{to}-{rounding}{}", if saturate { "-sat" } else { "" })
            }
        }
    }
}

/// Returns a mask of the low `bit_count` bits.
pub fn get_low_mask(bit_count: u32) -> u64 {
    !u64::MAX.unbounded_shl(bit_count)
}

/// Returns a zeroed buffer for `count` elements of `width` bits.
pub fn allocate_elements(width: u32, count: usize) -> Vec<u8> {
    vec![0; (count * width as usize).div_ceil(8)]
}

/// Returns element `index` of `bytes`, whose elements have `width` bits.
pub fn read_element(bytes: &[u8], width: u32, index: usize) -> u64 {
    let bit_offset = index * width as usize;
    let element_bytes = &bytes[bit_offset / 8..][..width.div_ceil(8) as usize];
    element_bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)) >> (bit_offset % 8)
        & get_low_mask(width)
}

/// Sets element `index` of `bytes`, whose elements have `width` bits, to `bits`.
pub fn write_element(bytes: &mut [u8], width: u32, index: usize, bits: u64) {
    let bit_offset = index * width as usize;
    let (field_mask, value) =
        ((get_low_mask(width) << (bit_offset % 8)).to_le_bytes(), (bits << (bit_offset % 8)).to_le_bytes());
    for (i, byte) in bytes[bit_offset / 8..][..width.div_ceil(8) as usize].iter_mut().enumerate() {
        *byte = *byte & !field_mask[i] | value[i];
    }
}
