//! TCVT, TQUANT and TDEQUANT on one element.

use super::format::{Coding, FloatFormat, decode_element, decode_integer, encode_integer, get_integer_range};
use super::real::{ElementValue, Real};
use super::round::{OVERFLOW, round_to_integer};
use super::{Rounding, RoundingControl};
use crate::isa::{DataType, Flags};

/// Computes TCVT of `source`. The results for NaNs, infinities and out-of-range numbers are rulings.
#[inline]
pub fn convert_element(
    from: DataType,
    to: DataType,
    control: RoundingControl,
    source: u64,
    flags: &mut Flags,
) -> u64 {
    if !from.is_float() && !to.is_float() {
        return narrow_integer(to, decode_integer(from, source), control.saturate);
    }
    let value = decode_element(from, source);
    if !to.is_float() {
        return convert_to_integer(to, value, control, flags);
    }
    let format = FloatFormat::from_type(to);
    if format.coding == Coding::Scale {
        return convert_to_e8m0(format, value, control, flags);
    }
    let keeps_infinity = matches!(format.coding, Coding::Ieee | Coding::Tapered) && !control.saturate;
    if matches!(value, ElementValue::Infinite { .. }) && !keeps_infinity {
        *flags |= OVERFLOW;
    }
    format.encode_value(value, control, flags)
}

/// Returns `integer` as an element of `ty`: clamped if `saturate` is set, else truncated to its low bits.
fn narrow_integer(ty: DataType, integer: i128, saturate: bool) -> u64 {
    let (min, max) = get_integer_range(ty).into_inner();
    encode_integer(ty, if saturate { integer.clamp(min, max) } else { integer })
}

/// Returns the minimum of the integer type `ty` if `negative`, else the maximum.
pub(super) fn get_integer_limit(ty: DataType, negative: bool) -> u64 {
    narrow_integer(ty, if negative { i128::MIN } else { i128::MAX }, true)
}

pub(super) fn convert_to_integer(
    to: DataType,
    value: ElementValue,
    control: RoundingControl,
    flags: &mut Flags,
) -> u64 {
    let (bits, raised) = match value {
        ElementValue::Finite(x) => {
            let (integer, inexact) = round_to_integer(x, control.rounding);
            let raised =
                if get_integer_range(to).contains(&integer) { get_inexact_flag(inexact) } else { OVERFLOW };
            (narrow_integer(to, integer, control.saturate), raised)
        }
        ElementValue::Nan { .. } if control.saturate => (0, Flags::NV),
        ElementValue::Infinite { negative } if control.saturate => {
            (get_integer_limit(to, negative), Flags::NV)
        }
        _ => (get_integer_limit(to, to.is_signed_integer()), Flags::NV),
    };
    *flags |= raised;
    bits
}

pub(super) fn get_inexact_flag(inexact: bool) -> Flags {
    if inexact { Flags::NX } else { Flags::NONE }
}

/// Converts `value` to E8M0: checks the range first, and then rounds the base-two logarithm.
fn convert_to_e8m0(
    format: &FloatFormat,
    value: ElementValue,
    control: RoundingControl,
    flags: &mut Flags,
) -> u64 {
    let saturate_or_nan = |code| if control.saturate { code } else { format.canonical_nan };
    let (bits, raised) = match value {
        ElementValue::Finite(x) if !x.negative && !x.is_zero() => {
            // Two fraction bits suffice for rounding: the logarithm is an integer, or its fraction is below
            // or above 1/2.
            let (leading_bit, exact) = (x.significand.ilog2(), x.significand.is_power_of_two());
            let above_half = (x.significand * x.significand).ilog2() > 2 * leading_bit;
            let log2_quarters = 4 * x.get_binade() + i32::from(!exact) + 2 * i32::from(above_half);
            if log2_quarters < 4 * format.min_exponent {
                (saturate_or_nan(0), Flags::UF | Flags::NX)
            } else if log2_quarters > -4 * format.min_exponent {
                (saturate_or_nan(format.max_finite), OVERFLOW)
            } else {
                let logarithm = Real { exponent: -2, ..i128::from(log2_quarters).into() };
                let (exponent, inexact) = round_to_integer(logarithm, control.rounding);
                ((exponent as i32 - format.min_exponent) as u64, get_inexact_flag(inexact))
            }
        }
        ElementValue::Infinite { negative: false } => (saturate_or_nan(format.max_finite), OVERFLOW),
        _ => (format.canonical_nan, Flags::NV),
    };
    *flags |= raised;
    bits
}

/// The scale and zero point of TQUANT and TDEQUANT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuantizationParams {
    /// The scale: the bits of a positive, finite FP32 number.
    pub scale: u32,
    /// The zero point: a value in the range of the integer type.
    pub zero_point: i32,
}

impl QuantizationParams {
    /// Decodes the GPR values `scale` and `zero_point`. Returns `None` unless `ty` is S8 or U8, the low 32
    /// bits of `scale` are a positive, finite FP32 number, and all 64 bits of `zero_point` are a value of
    /// `ty`.
    pub fn new(ty: DataType, scale: u64, zero_point: u64) -> Option<Self> {
        let (scale, zero_point) = (scale as u32, zero_point as i64);
        let legal = matches!(ty, DataType::S8 | DataType::U8)
            && (1..=FloatFormat::from_type(DataType::Fp32).max_finite).contains(&scale.into())
            && get_integer_range(ty).contains(&zero_point.into());
        legal.then_some(Self { scale, zero_point: zero_point as i32 })
    }

    /// Returns `source * scale + zero_point` before rounding, or the FP32 `source` if it is not finite.
    #[inline]
    pub(super) fn evaluate_quantization(self, source: u64) -> ElementValue {
        let value = decode_element(DataType::Fp32, source);
        let x = match value {
            ElementValue::Finite(x) => x,
            // Only a flushed scale is zero.
            ElementValue::Infinite { .. } if self.scale == 0 => {
                return ElementValue::Nan { signalling: true };
            }
            _ => return value,
        };
        // With an exponent above 16, `product` is out of range and its low bits are zero. Limiting the
        // exponent keeps the zero point exact in the sum.
        let product = x * self.decode_scale();
        let product = Real { exponent: product.exponent.min(16), ..product };
        ElementValue::Finite(product + i128::from(self.zero_point).into())
    }

    /// Returns `(source - zero_point) * scale` before rounding. `source` has the integer type `from`.
    pub(super) fn evaluate_dequantization(self, from: DataType, source: u64) -> Real {
        Real::from(decode_integer(from, source) - i128::from(self.zero_point)) * self.decode_scale()
    }

    fn decode_scale(self) -> Real {
        match decode_element(DataType::Fp32, self.scale.into()) {
            ElementValue::Finite(scale) => scale,
            _ => panic!("the scale {:#x} is not finite", self.scale),
        }
    }
}

/// Computes TQUANT: `source * scale + zero_point` from FP32, rounded once. A finite `source` raises only NX,
/// if anything.
#[inline]
pub fn quantize_element(
    to: DataType,
    params: QuantizationParams,
    control: RoundingControl,
    source: u64,
    flags: &mut Flags,
) -> u64 {
    let (bits, raised) = match params.evaluate_quantization(source) {
        ElementValue::Nan { .. } => (0, Flags::NV),
        ElementValue::Infinite { negative } => (get_integer_limit(to, negative), OVERFLOW),
        ElementValue::Finite(sum) => {
            let (integer, inexact) = round_to_integer(sum, control.rounding);
            (narrow_integer(to, integer, control.saturate), get_inexact_flag(inexact))
        }
    };
    *flags |= raised;
    bits
}

/// Computes TDEQUANT: `(source - zero_point) * scale` in FP32, rounded once. An overflow gives infinity in
/// every rounding mode.
pub fn dequantize_element(
    from: DataType,
    params: QuantizationParams,
    rounding: Rounding,
    source: u64,
    flags: &mut Flags,
) -> u64 {
    let format = FloatFormat::from_type(DataType::Fp32);
    let x = params.evaluate_dequantization(from, source);
    let mut raised = Flags::NONE;
    let bits = format.encode_value(
        ElementValue::Finite(x),
        RoundingControl { rounding, saturate: false },
        &mut raised,
    );
    *flags |= raised;
    if raised == OVERFLOW { format.encode_sign(x.negative) | format.get_overflow_code() } else { bits }
}
