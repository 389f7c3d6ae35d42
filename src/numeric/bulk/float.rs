//! Floating-point operations on slices: dispatches each to its vector loop, and sends deferred elements to
//! the general path.

use super::lane::{
    self, FloatLane, LaneFlags, RawBits, compute_deferred_elements, map_elements, map_without_flags,
    with_lane,
};
use super::{double, narrow, order};
use crate::isa::{DataType, Flags};
use crate::numeric::{BinaryOp, UnaryOp, general};

/// ORs the flags of `raised` into `flags`, and computes the deferred elements of `out` with `general_path`.
fn finalize_results<const N: usize>(
    raised: LaneFlags,
    ty: DataType,
    sources: [&[u8]; N],
    out: &mut [u8],
    flags: &mut Flags,
    general_path: impl Fn([u64; N], &mut Flags) -> u64,
) {
    *flags |= raised.to_flags();
    if raised.deferred {
        with_lane!(unsigned ty, R => compute_deferred_elements::<R, N>(sources, out, &mut |operands| general_path(operands, flags)));
    }
}

pub(super) fn compute_binary(
    op: BinaryOp,
    ty: DataType,
    sources: [&[u8]; 2],
    out: &mut [u8],
    flags: &mut Flags,
) {
    let raised = match op {
        BinaryOp::Max => with_lane!(float ty, L => order::compute_min_max::<L, true>(sources, out)),
        BinaryOp::Min => with_lane!(float ty, L => order::compute_min_max::<L, false>(sources, out)),
        BinaryOp::Rem => double::defer_all_elements(out),
        _ if ty == DataType::Fp64 => double::compute_binary(op, sources, out),
        _ => with_lane!(narrow ty, L => narrow::compute_binary::<L>(op, sources, out)),
    };
    finalize_results(raised, ty, sources, out, flags, |[a, b], flags| {
        general::compute_binary(op, ty, a, b, flags)
    });
}

pub(super) fn compute_fma(ty: DataType, sources: [&[u8]; 3], out: &mut [u8], flags: &mut Flags) {
    let raised = match ty {
        DataType::Fp64 => double::compute_fma(sources, out),
        _ => with_lane!(narrow ty, L => narrow::compute_fma::<L>(sources, out)),
    };
    finalize_results(raised, ty, sources, out, flags, |operands, flags| {
        general::compute_fma(ty, operands, flags)
    });
}

pub(super) fn compute_unary(op: UnaryOp, ty: DataType, source: &[u8], out: &mut [u8], flags: &mut Flags) {
    let raised = match op {
        UnaryOp::Abs | UnaryOp::Neg => {
            return with_lane!(float ty, L => compute_abs_or_neg::<L>(op, source, out));
        }
        UnaryOp::Relu => with_lane!(float ty, L => compute_relu::<L>(source, out)),
        _ if ty == DataType::Fp64 => double::compute_unary(op, source, out),
        _ => with_lane!(narrow ty, L => narrow::compute_unary::<L>(op, source, out)),
    };
    finalize_results(raised, ty, [source], out, flags, |[x], flags| general::compute_unary(op, ty, x, flags));
}

/// Computes ABS or NEG, which change only the sign bit, even of a NaN.
fn compute_abs_or_neg<L: FloatLane>(op: UnaryOp, source: &[u8], out: &mut [u8]) {
    let forced_sign = if op == UnaryOp::Abs { L::get_sign_mask() } else { RawBits::from_word(0) };
    map_without_flags([source], out, |[x]: [L::RawBits; 1]| (x | forced_sign) ^ L::get_sign_mask());
}

fn compute_relu<L: FloatLane>(source: &[u8], out: &mut [u8]) -> LaneFlags {
    map_elements([source], out, |[x]: [L::RawBits; 1]| {
        let rectified = if x < L::get_sign_mask() { x } else { RawBits::from_word(0) };
        (
            if L::is_nan(x) { L::get_canonical_nan() } else { rectified },
            LaneFlags::from_invalid(L::is_signalling(x)),
        )
    })
}
