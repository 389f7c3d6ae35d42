//! Integer arithmetic on slices, which wraps and raises no flags.

use super::lane::{RawBits, map_without_flags};
use crate::numeric::{BinaryOp, UnaryOp};

pub(super) fn compute_binary<R: RawBits>(op: BinaryOp, sources: [&[u8]; 2], out: &mut [u8]) {
    let shift_amount = |count: R| count.to_word() as usize % (8 * size_of::<R>());
    match op {
        BinaryOp::Add => map_without_flags(sources, out, |[a, b]: [R; 2]| a.wrapping_add(&b)),
        BinaryOp::Sub => map_without_flags(sources, out, |[a, b]: [R; 2]| a.wrapping_sub(&b)),
        BinaryOp::Mul => map_without_flags(sources, out, |[a, b]: [R; 2]| a.wrapping_mul(&b)),
        BinaryOp::Div => map_without_flags(sources, out, |[a, b]: [R; 2]| divide_with_remainder(a, b).0),
        BinaryOp::Rem => map_without_flags(sources, out, |[a, b]: [R; 2]| divide_with_remainder(a, b).1),
        BinaryOp::And => map_without_flags(sources, out, |[a, b]: [R; 2]| a & b),
        BinaryOp::Or => map_without_flags(sources, out, |[a, b]: [R; 2]| a | b),
        BinaryOp::Xor => map_without_flags(sources, out, |[a, b]: [R; 2]| a ^ b),
        BinaryOp::Shl => map_without_flags(sources, out, |[a, b]: [R; 2]| a << shift_amount(b)),
        BinaryOp::Shr => map_without_flags(sources, out, |[a, b]: [R; 2]| a >> shift_amount(b)),
        BinaryOp::Max => map_without_flags(sources, out, |[a, b]: [R; 2]| a.max(b)),
        BinaryOp::Min => map_without_flags(sources, out, |[a, b]: [R; 2]| a.min(b)),
    }
}

/// Returns the truncated quotient and the floored remainder of `a` divided by `b`.
#[inline(always)]
fn divide_with_remainder<R: RawBits>(a: R, b: R) -> (R, R) {
    let zero = R::zero();
    // `a * b` is the wrapped quotient of MIN / -1, and is zero for a zero divisor, which callers reject.
    let Some(quotient) = a.checked_div(&b) else { return (a.wrapping_mul(&b), zero) };
    let remainder = a.wrapping_sub(&quotient.wrapping_mul(&b));
    let signs_differ = (remainder != zero) & ((remainder ^ b) < zero);
    (quotient, remainder.wrapping_add(&if signs_differ { b } else { zero }))
}

pub(super) fn compute_unary<R: RawBits>(op: UnaryOp, source: &[u8], out: &mut [u8]) {
    let zero = R::zero();
    match op {
        UnaryOp::Abs => {
            map_without_flags([source], out, |[a]: [R; 1]| if a < zero { a.wrapping_neg() } else { a })
        }
        UnaryOp::Not => map_without_flags([source], out, |[a]: [R; 1]| !a),
        UnaryOp::Neg => map_without_flags([source], out, |[a]: [R; 1]| a.wrapping_neg()),
        UnaryOp::Relu => map_without_flags([source], out, |[a]: [R; 1]| a.max(zero)),
        _ => panic!("integer types do not support {op}"),
    }
}

pub(super) fn compute_fma<R: RawBits>(sources: [&[u8]; 3], out: &mut [u8]) {
    map_without_flags(sources, out, |[a, b, c]: [R; 3]| a.wrapping_mul(&b).wrapping_add(&c));
}
