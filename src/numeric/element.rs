//! Arithmetic on one element. Rounded operations use the general path; the others call `bulk` on a
//! one-element slice.

use super::{BinaryOp, Comparison, UnaryOp, bulk, general};
use crate::isa::{DataType, Flags};

/// Calls the bulk function `kernel` on one-element slices of `operands`, and returns the result element.
fn run_on_single_element<const N: usize>(
    ty: DataType,
    operands: [u64; N],
    kernel: impl FnOnce([&[u8]; N], &mut [u8]),
) -> u64 {
    let element_bytes = ty.get_bit_width() as usize / 8;
    let (operands, mut result) = (operands.map(u64::to_le_bytes), [0; 8]);
    kernel(operands.each_ref().map(|bytes| &bytes[..element_bytes]), &mut result[..element_bytes]);
    u64::from_le_bytes(result)
}

/// Returns `left op right`. Integer division by zero returns zero: the caller must raise the fault first.
pub fn compute_binary(op: BinaryOp, ty: DataType, left: u64, right: u64, flags: &mut Flags) -> u64 {
    use BinaryOp::{Add, Div, Mul, Rem, Sub};
    if ty.is_float() && matches!(op, Add | Sub | Mul | Div | Rem) {
        return general::compute_binary(op, ty, left, right, flags);
    }
    run_on_single_element(ty, [left, right], |[left, right], out| {
        bulk::compute_binary(op, ty, left, right, out, flags)
    })
}

/// Returns `op(source)`.
pub fn compute_unary(op: UnaryOp, ty: DataType, source: u64, flags: &mut Flags) -> u64 {
    if matches!(op, UnaryOp::Abs | UnaryOp::Not | UnaryOp::Neg | UnaryOp::Relu) {
        return run_on_single_element(ty, [source], |[source], out| {
            bulk::compute_unary(op, ty, source, out, flags)
        });
    }
    general::compute_unary(op, ty, source, flags)
}

/// Returns `left * right + addend`, rounded once.
pub fn compute_fma(ty: DataType, left: u64, right: u64, addend: u64, flags: &mut Flags) -> u64 {
    if ty.is_float() {
        return general::compute_fma(ty, [left, right, addend], flags);
    }
    run_on_single_element(ty, [left, right, addend], |[a, b, c], out| {
        bulk::compute_fma(ty, a, b, c, out, flags)
    })
}

/// Returns whether `comparison` is true of `left` and `right`.
pub fn compare_elements(
    comparison: Comparison,
    ty: DataType,
    left: u64,
    right: u64,
    flags: &mut Flags,
) -> bool {
    run_on_single_element(ty, [left, right], |[a, b], out| {
        bulk::compare_elements(comparison, ty, a, b, &mut out[..1], flags)
    }) != 0
}
