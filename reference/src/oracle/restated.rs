//! Rules that no external library implements, written from the specification with algorithms other than the
//! model's.

use crate::operation::{ElementFunction, ElementResult, OperandCase, get_low_mask};
use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{BinaryOp, Comparison, Rounding, RoundingControl, UnaryOp};
use std::sync::LazyLock;

/// Returns the value of the element `bits` of the integer type `ty`.
pub fn decode_integer(ty: DataType, bits: u64) -> i128 {
    let negative = ty.is_signed_integer() && bits >> (ty.get_bit_width() - 1) == 1;
    i128::from(bits) - (i128::from(negative) << ty.get_bit_width())
}

/// Clamps `integer` to the range of the integer type `ty`.
pub fn clamp_to_type(ty: DataType, integer: i128) -> i128 {
    let max = i128::from(get_low_mask(ty.get_bit_width() - u32::from(ty.is_signed_integer())));
    integer.clamp(if ty.is_signed_integer() { -max - 1 } else { 0 }, max)
}

/// Computes the integer `function` in 128 bits, and truncates the result to the width of its type.
pub fn compute_integer(function: ElementFunction, ty: DataType, case: OperandCase) -> u64 {
    let [a, b, c] = case.map(|bits| decode_integer(ty, bits));
    let shift_amount = b.rem_euclid(ty.get_bit_width().into());
    let result = match function {
        ElementFunction::Binary(BinaryOp::Add) => a + b,
        ElementFunction::Binary(BinaryOp::Sub) => a - b,
        ElementFunction::Binary(BinaryOp::Mul) => a.wrapping_mul(b),
        ElementFunction::Binary(BinaryOp::Div) => a / b,
        ElementFunction::Binary(BinaryOp::Rem) => (a % b + b) % b,
        ElementFunction::Binary(BinaryOp::And) => a & b,
        ElementFunction::Binary(BinaryOp::Or) => a | b,
        ElementFunction::Binary(BinaryOp::Xor) => a ^ b,
        ElementFunction::Binary(BinaryOp::Shl) => a << shift_amount,
        ElementFunction::Binary(BinaryOp::Shr) => a >> shift_amount,
        ElementFunction::Binary(BinaryOp::Max) => a.max(b),
        ElementFunction::Binary(BinaryOp::Min) => a.min(b),
        ElementFunction::Unary(UnaryOp::Abs) => a.abs(),
        ElementFunction::Unary(UnaryOp::Not) => !a,
        ElementFunction::Unary(UnaryOp::Neg) => -a,
        ElementFunction::Unary(UnaryOp::Relu) => a.max(0),
        ElementFunction::Unary(op) => panic!("integer types do not support {op}"),
        ElementFunction::Fma => a.wrapping_mul(b).wrapping_add(c),
        ElementFunction::Compare(Comparison::Eq) => (a == b).into(),
        ElementFunction::Compare(Comparison::Ne) => (a != b).into(),
        ElementFunction::Compare(Comparison::Lt) => (a < b).into(),
        ElementFunction::Compare(Comparison::Gt) => (a > b).into(),
        ElementFunction::Compare(Comparison::Le) => (a <= b).into(),
        ElementFunction::Compare(Comparison::Ge) => (a >= b).into(),
        ElementFunction::Convert(to, control) => {
            return if control.saturate { clamp_to_type(to, a) } else { a } as u64
                & get_low_mask(to.get_bit_width());
        }
    };
    result as u64 & get_low_mask(ty.get_bit_width())
}

/// Converts `x`, a NaN or an infinity, to the integer type `ty`.
pub fn convert_non_finite_to_integer(ty: DataType, x: f64, saturate: bool) -> ElementResult {
    let indefinite = if ty.is_signed_integer() { i128::MIN } else { i128::MAX };
    (
        clamp_to_type(ty, if saturate { x as i128 } else { indefinite }) as u64
            & get_low_mask(ty.get_bit_width()),
        Flags::NV,
    )
}

/// Returns whether an overflow in rounding `mode` gives the largest finite magnitude instead of infinity.
pub fn is_overflow_finite(mode: Rounding, negative: bool) -> bool {
    [Rounding::TowardZero, Rounding::Odd, if negative { Rounding::Up } else { Rounding::Down }]
        .contains(&mode)
}

/// Returns whether `mode` rounds `x` to its neighbour `upper` rather than to `lower`.
fn rounds_up(mode: Rounding, x: f64, [lower, upper]: [f64; 2], lower_is_odd: bool) -> bool {
    let midpoint = (lower + upper) / 2.0;
    match mode {
        _ if x == lower || x == upper => x == upper,
        Rounding::Down => false,
        Rounding::Up => true,
        Rounding::TowardZero => x < 0.0,
        Rounding::Odd => !lower_is_odd,
        _ if x != midpoint => x > midpoint,
        Rounding::NearestEven => lower_is_odd,
        Rounding::NearestAway => x > 0.0,
        Rounding::NearestUp => true,
    }
}

/// Returns the value of the HiF8 `code`, parsed from its binary digits, treating the special codes as finite
/// numbers.
fn decode_hif8_as_finite(code: u64) -> f64 {
    let digits = format!("{:07b}", code & 0x7f);
    let parse_binary = |digits: &str| i32::from_str_radix(digits, 2).expect("`digits` is a binary number");
    let magnitude = match ["0001", "001", "01", "10", "11"]
        .iter()
        .enumerate()
        .find(|entry| digits.starts_with(entry.1))
    {
        None if code & 7 == 0 => 0.0,
        None => 2f64.powi(parse_binary(&digits) - 23),
        Some((width, prefix)) => {
            let (exponent_field, fraction) = digits[prefix.len()..].split_at(width);
            let exponent = match exponent_field.split_at_checked(1) {
                None => 0,
                Some((sign, rest)) => parse_binary(&format!("1{rest}")) * if sign == "1" { -1 } else { 1 },
            };
            f64::from(parse_binary(&format!("1{fraction}"))) * 2f64.powi(exponent - fraction.len() as i32)
        }
    };
    if code < 0x80 { magnitude } else { -magnitude }
}

/// Returns the value of the HiF8 `code`.
pub fn decode_hif8(code: u64) -> f64 {
    match code {
        0x80 => f64::NAN,
        0x6f | 0xef => f64::INFINITY.copysign(decode_hif8_as_finite(code)),
        _ => decode_hif8_as_finite(code),
    }
}

/// Rounds the finite `x` to HiF8 by a binary search of the sorted HiF8 values.
pub fn convert_to_hif8(x: f64, control: RoundingControl) -> ElementResult {
    static VALUES: LazyLock<Vec<(f64, u64)>> = LazyLock::new(|| {
        let mut values: Vec<_> =
            (0..256).filter(|&code| code != 0x80).map(|code| (decode_hif8_as_finite(code), code)).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        values
    });
    let x = x.clamp(-49152.0, 49152.0);
    let upper_index = VALUES.partition_point(|&(value, _)| value < x).max(1);
    let (lower, upper) = (VALUES[upper_index - 1], VALUES[upper_index]);
    let (value, code) =
        if rounds_up(control.rounding, x, [lower.0, upper.0], lower.1 % 2 == 1) { upper } else { lower };
    if code & 0x7f == 0x6f {
        let finite = control.saturate || is_overflow_finite(control.rounding, x < 0.0);
        (code - u64::from(finite), Flags::OF | Flags::NX)
    } else if value == x {
        (code, Flags::NONE)
    } else {
        (code, if value.abs() < 2f64.powi(-15) { Flags::UF | Flags::NX } else { Flags::NX })
    }
}

/// Converts `x` to E8M0 by rounding CORE-MATH's base-two logarithm.
pub fn convert_to_e8m0(x: f64, control: RoundingControl) -> ElementResult {
    let saturate_or_nan = |code| if control.saturate { code } else { 0xff };
    let logarithm = core_math::log2(x);
    if x.is_nan() || x <= 0.0 {
        (0xff, Flags::NV)
    } else if logarithm < -127.0 {
        (saturate_or_nan(0), Flags::UF | Flags::NX)
    } else if logarithm > 127.0 {
        (saturate_or_nan(0xfe), Flags::OF | Flags::NX)
    } else {
        let lower = logarithm.floor();
        let selects_upper = rounds_up(control.rounding, logarithm, [lower, lower + 1.0], lower % 2.0 != 0.0);
        (
            (lower + 127.0) as u64 + u64::from(selects_upper),
            if lower == logarithm { Flags::NONE } else { Flags::NX },
        )
    }
}
