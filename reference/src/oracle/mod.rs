//! The oracle, which computes the expected result of each operation without calling the model's arithmetic.

mod apfloat;
mod restated;
pub mod softfloat;

use crate::operation::{ElementFunction, ElementResult, OperandCase, TypedOperation};
use apfloat::{decode_element, encode_element, from_f64, to_f64};
use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{BinaryOp, RoundingControl, UnaryOp};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

/// Returns the expected result and flags of an operation on `case`.
pub fn compute_expected(TypedOperation { function, ty }: TypedOperation, case: OperandCase) -> ElementResult {
    match function {
        ElementFunction::Convert(to, control) if ty.is_float() || to.is_float() => {
            convert_value(decode_element(ty, case[0]), to, control)
        }
        _ if !ty.is_float() => (restated::compute_integer(function, ty, case), Flags::NONE),
        _ => {
            softfloat::compute_native(function, ty, case).unwrap_or_else(|| compute_float(function, ty, case))
        }
    }
}

fn compute_float(function: ElementFunction, ty: DataType, case: OperandCase) -> ElementResult {
    let operands @ [a, b, _] = case.map(|bits| decode_element(ty, bits));
    let sign = 1 << (ty.get_bit_width() - 1);
    let signalling_flags = if a.is_signaling() || b.is_signaling() { Flags::NV } else { Flags::NONE };
    let (result, raised) = match function {
        ElementFunction::Compare(comparison) => return softfloat::compare_values(comparison, a, b),
        ElementFunction::Unary(UnaryOp::Abs) => return (case[0] & !sign, Flags::NONE),
        ElementFunction::Unary(UnaryOp::Neg) => return (case[0] ^ sign, Flags::NONE),
        ElementFunction::Unary(_) if a.is_nan() => (a, Flags::NONE),
        ElementFunction::Unary(UnaryOp::Relu) => (a.maximum(Quad::ZERO), Flags::NONE),
        ElementFunction::Unary(op @ (UnaryOp::Exp | UnaryOp::Log | UnaryOp::Rsqrt)) => {
            return compute_elementary(op, ty, to_f64(a));
        }
        ElementFunction::Binary(BinaryOp::Max | BinaryOp::Min) if a.is_nan() => (b, signalling_flags),
        ElementFunction::Binary(BinaryOp::Max | BinaryOp::Min) if b.is_nan() => (a, signalling_flags),
        ElementFunction::Binary(BinaryOp::Max) => (a.maximum(b), Flags::NONE),
        ElementFunction::Binary(BinaryOp::Min) => (a.minimum(b), Flags::NONE),
        ElementFunction::Binary(BinaryOp::Rem) if a.is_nan() || b.is_nan() => (Quad::NAN, signalling_flags),
        ElementFunction::Binary(BinaryOp::Rem) => compute_remainder(a, b),
        _ => softfloat::compute_in_quad(function, operands)
            .expect("SoftFloat implements every remaining `function`"),
    };
    let (bits, flags) = encode_element(ty, result, RoundingControl::ARITHMETIC);
    (bits, flags | raised)
}

/// Returns the floored remainder of `a` and `b`, derived from the host's exact truncated remainder.
fn compute_remainder(a: Quad, b: Quad) -> (Quad, Flags) {
    let truncated = from_f64(to_f64(a) % to_f64(b));
    if truncated.is_nan() {
        (Quad::NAN, Flags::NV)
    } else if truncated.is_zero() || truncated.is_negative() == b.is_negative() {
        (truncated.copy_sign(b), Flags::NONE)
    } else {
        softfloat::compute_in_quad(ElementFunction::Binary(BinaryOp::Add), [truncated, b, b])
            .expect("SoftFloat implements ADD")
    }
}

/// Returns CORE-MATH's result for `op` of `x`. For a type that CORE-MATH lacks, the FP64 result is rounded
/// again: no result of those types is close enough to a tie for double rounding to change it.
fn compute_elementary(op: UnaryOp, ty: DataType, x: f64) -> ElementResult {
    let result = match (op, ty) {
        (_, DataType::Fp32) => get_fp32_function(op)(x as f32).into(),
        (UnaryOp::Exp, _) => core_math::exp(x),
        (UnaryOp::Log, _) => core_math::log(x),
        _ => core_math::rsqrt(x),
    };
    let (bits, rounding_flags) = encode_element(
        ty,
        if result.is_nan() { Quad::NAN } else { from_f64(result) },
        RoundingControl::ARITHMETIC,
    );
    let min_normal = if ty == DataType::Fp32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    (bits, rounding_flags | compute_elementary_flags(op, x, result, min_normal))
}

/// Returns CORE-MATH's FP32 function for `op`: EXP, LOG or RSQRT.
pub fn get_fp32_function(op: UnaryOp) -> fn(f32) -> f32 {
    match op {
        UnaryOp::Exp => core_math::expf,
        UnaryOp::Log => core_math::logf,
        _ => core_math::rsqrtf,
    }
}

/// Returns the flags of EXP, LOG or RSQRT of the non-NaN `x`, derived from the correctly rounded `result`.
#[inline]
pub fn compute_elementary_flags(op: UnaryOp, x: f64, result: f64, min_normal: f64) -> Flags {
    let is_power_of_two = |x: f64| x.to_bits() << 12 == 0;
    let exact = match op {
        UnaryOp::Exp => x == 0.0,
        UnaryOp::Log => x == 1.0,
        _ => is_power_of_two(result) && x * result * result == 1.0,
    };
    if result.is_nan() {
        Flags::NV
    } else if exact || x.is_infinite() {
        Flags::NONE
    } else if result.is_infinite() {
        if x == 0.0 { Flags::DZ } else { Flags::OF | Flags::NX }
    } else if result.abs() < min_normal {
        Flags::UF | Flags::NX
    } else {
        Flags::NX
    }
}

fn convert_value(x: Quad, to: DataType, control: RoundingControl) -> ElementResult {
    if let Some(result) = softfloat::convert_value(x, to, control.rounding).filter(|_| !control.saturate) {
        return result;
    }
    let (bits, flags) = match to {
        DataType::E8m0 => return restated::convert_to_e8m0(to_f64(x), control),
        _ if !to.is_float() && x.is_finite() => return apfloat::convert_to_integer(to, x, control),
        _ if !to.is_float() => {
            return restated::convert_non_finite_to_integer(to, to_f64(x), control.saturate);
        }
        DataType::HiF8 if x.is_nan() => (0x80, if x.is_signaling() { Flags::NV } else { Flags::NONE }),
        DataType::HiF8 if x.is_infinite() => {
            (u64::from(x.is_negative()) << 7 | (0x6f - u64::from(control.saturate)), Flags::NONE)
        }
        DataType::HiF8 => restated::convert_to_hif8(to_f64(x), control),
        _ => encode_element(to, x, control),
    };
    let lost_infinity = x.is_infinite() && !decode_element(to, bits).is_infinite();
    (bits, if lost_infinity { Flags::OF | Flags::NX } else { flags })
}
