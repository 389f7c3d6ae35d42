//! The general path of the rounded operations: handles special values, computes an exact result, and rounds
//! once.

use super::format::FloatFormat;
use super::real::ElementValue::{self, Finite, Infinite, Nan};
use super::real::Real;
use super::{BinaryOp, RoundingControl, UnaryOp, elementary};
use crate::isa::{DataType, Flags};

/// The result of an invalid operation. `encode_value` raises NV for this value.
const INVALID: ElementValue = Nan { signalling: true };

/// Computes ADD, SUB, MUL, DIV or REM in the floating-point type `ty`.
pub(super) fn compute_binary(op: BinaryOp, ty: DataType, left: u64, right: u64, flags: &mut Flags) -> u64 {
    let value = evaluate_binary(op, ty, left, right, flags);
    FloatFormat::from_type(ty).encode_value(value, RoundingControl::ARITHMETIC, flags)
}

/// Returns the result of [`compute_binary`] before rounding.
#[inline(always)]
pub(super) fn evaluate_binary(
    op: BinaryOp,
    ty: DataType,
    left: u64,
    right: u64,
    flags: &mut Flags,
) -> ElementValue {
    let format = FloatFormat::from_type(ty);
    let (a, b) = (format.decode_pattern(left), format.decode_pattern(right));
    propagate_nan(a, b).unwrap_or_else(|| match op {
        BinaryOp::Add => add_values(a, b),
        BinaryOp::Sub => add_values(a, format.decode_pattern(right ^ format.get_sign_mask())),
        BinaryOp::Mul => multiply_values(a, b),
        BinaryOp::Div => divide_values(a, b, flags),
        BinaryOp::Rem => compute_remainder(a, b),
        _ => panic!("{op} is not a rounded operation on {ty}"),
    })
}

/// Computes `left * right + addend` in the floating-point type `ty`.
pub(super) fn compute_fma(ty: DataType, operands: [u64; 3], flags: &mut Flags) -> u64 {
    FloatFormat::from_type(ty).encode_value(evaluate_fma(ty, operands), RoundingControl::ARITHMETIC, flags)
}

/// Returns the result of [`compute_fma`] before rounding.
#[inline(always)]
pub(super) fn evaluate_fma(ty: DataType, [left, right, addend]: [u64; 3]) -> ElementValue {
    let format = FloatFormat::from_type(ty);
    let (a, b, c) =
        (format.decode_pattern(left), format.decode_pattern(right), format.decode_pattern(addend));
    // Ruling: 0 * inf raises NV for every addend. A quiet NaN times inf is a quiet NaN, so adding inf raises
    // no NV.
    let product = propagate_nan(a, b).unwrap_or_else(|| multiply_values(a, b));
    propagate_nan(product, c).unwrap_or_else(|| add_values(product, c))
}

/// Computes EXP, LOG, RECIP, SQRT or RSQRT. Ruling: each function is correctly rounded.
pub(super) fn compute_unary(op: UnaryOp, ty: DataType, source: u64, flags: &mut Flags) -> u64 {
    let value = evaluate_unary(op, ty, source, flags);
    FloatFormat::from_type(ty).encode_value(value, RoundingControl::ARITHMETIC, flags)
}

/// Returns the result of [`compute_unary`] before rounding.
#[inline(always)]
pub(super) fn evaluate_unary(op: UnaryOp, ty: DataType, source: u64, flags: &mut Flags) -> ElementValue {
    use UnaryOp::{Exp, Log, Recip, Rsqrt, Sqrt};
    let format = FloatFormat::from_type(ty);
    let value = format.decode_pattern(source);
    match (op, value) {
        (_, Nan { .. }) => value,
        (Recip, _) => divide_values(Finite(Real::ONE), value, flags),
        (Exp, Finite(x)) => Finite(elementary::compute_exp(x)),
        (Exp, Infinite { negative: true }) => Finite(Real::new_zero(false)),
        (Log, Finite(x)) if x.is_zero() => raise_divide_by_zero(true, flags),
        (Sqrt, Finite(x)) if x.is_zero() => value,
        (Rsqrt, Finite(x)) if x.is_zero() => raise_divide_by_zero(x.negative, flags),
        (Log | Sqrt | Rsqrt, _) if is_negative(value) => INVALID,
        (Exp | Log | Sqrt, Infinite { .. }) => value,
        (Rsqrt, Infinite { .. }) => Finite(Real::new_zero(false)),
        (Log, Finite(x)) => Finite(elementary::compute_log(x)),
        (Sqrt, Finite(x)) => Finite(x.compute_sqrt()),
        (Rsqrt, Finite(x)) => Finite(x.compute_rsqrt()),
        _ => panic!("{op} is not a rounded operation on {ty}"),
    }
}

/// Returns the NaN result if `a` or `b` is a NaN. The functions below require that neither operand is a NaN.
pub(super) fn propagate_nan(a: ElementValue, b: ElementValue) -> Option<ElementValue> {
    match (a, b) {
        (INVALID, _) | (_, INVALID) => Some(INVALID),
        (nan @ Nan { .. }, _) | (_, nan @ Nan { .. }) => Some(nan),
        _ => None,
    }
}

fn is_negative(value: ElementValue) -> bool {
    matches!(value, Finite(Real { negative: true, .. }) | Infinite { negative: true })
}

fn is_zero(value: ElementValue) -> bool {
    matches!(value, Finite(x) if x.is_zero())
}

/// Raises DZ, and returns the infinity with the sign `negative`.
fn raise_divide_by_zero(negative: bool, flags: &mut Flags) -> ElementValue {
    *flags |= Flags::DZ;
    Infinite { negative }
}

#[inline]
pub(super) fn add_values(a: ElementValue, b: ElementValue) -> ElementValue {
    match (a, b) {
        (Finite(x), Finite(y)) => Finite(x + y),
        (Finite(_), infinite) | (infinite, Finite(_)) => infinite,
        _ if a == b => a,
        _ => INVALID,
    }
}

#[inline]
pub(super) fn multiply_values(a: ElementValue, b: ElementValue) -> ElementValue {
    match (a, b) {
        (Finite(x), Finite(y)) => Finite(x * y),
        _ if is_zero(a) || is_zero(b) => INVALID,
        _ => Infinite { negative: is_negative(a) != is_negative(b) },
    }
}

fn divide_values(a: ElementValue, b: ElementValue, flags: &mut Flags) -> ElementValue {
    let negative = is_negative(a) != is_negative(b);
    match (a, b) {
        (Finite(x), Finite(y)) if !y.is_zero() => Finite(x / y),
        (Finite(x), Finite(_)) if !x.is_zero() => raise_divide_by_zero(negative, flags),
        (Finite(_), Infinite { .. }) => Finite(Real::new_zero(negative)),
        (Infinite { .. }, Finite(_)) => Infinite { negative },
        _ => INVALID,
    }
}

/// Returns `a` modulo `b`. Ruling: the remainder is floored, so the result has the sign of `b`.
fn compute_remainder(a: ElementValue, b: ElementValue) -> ElementValue {
    match (a, b) {
        (Finite(x), Finite(y)) if !y.is_zero() => Finite(x.compute_floored_remainder(y)),
        (Finite(x), Infinite { negative }) if x.is_zero() => Finite(Real::new_zero(negative)),
        (Finite(x), Infinite { negative }) if x.negative == negative => a,
        (Finite(_), Infinite { .. }) => b,
        _ => INVALID,
    }
}
