//! Decoding and rounding by LLVM's APFloat, for the formats and modes that SoftFloat lacks.

use super::restated;
use crate::operation::{ElementResult, get_low_mask};
use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{Rounding, RoundingControl};
use rustc_apfloat::ieee::{
    BFloat, Double, Float8E4M3FN, Float8E5M2, Half, IeeeFloat, Quad, Semantics, Single,
};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// A format with `FRACTION` fraction bits and a far wider exponent range than any data type.
///
/// Rounding to this format equals rounding with an unbounded exponent. If the number is first scaled so that
/// the minimum normal numbers of both formats coincide, it rounds as in the target format, subnormals
/// included, and to the same code.
struct WideExponent<const FRACTION: usize>;

impl<const FRACTION: usize> Semantics for WideExponent<FRACTION> {
    const BITS: usize = 1 + Self::EXP_BITS + FRACTION;
    const EXP_BITS: usize = 13;
}

/// The parameters of a format, from the specification's table.
struct FormatSpec {
    /// The function that rounds to the format's precision.
    round: fn(Quad, Rounding) -> (Quad, u64),
    bias: i32,
    /// The number of low bits that are always zero.
    padding_bits: u32,
    sign: u64,
    max_finite: u64,
    infinity: Option<u64>,
    nan: Option<u64>,
}

fn get_format_spec(ty: DataType) -> FormatSpec {
    let ieee = |round, bias, padding_bits: u32, max_finite: u64, nan| {
        let (sign, infinity) = (1 << (ty.get_bit_width() - 1), Some(max_finite + (1 << padding_bits)));
        FormatSpec { round, bias, padding_bits, sign, max_finite, infinity, nan: Some(nan) }
    };
    let finite = |round, bias, max_finite| FormatSpec {
        round,
        bias,
        padding_bits: 0,
        sign: max_finite + 1,
        max_finite,
        infinity: None,
        nan: None,
    };
    match ty {
        DataType::Fp64 => ieee(round_fraction::<52>, 1023, 0, f64::MAX.to_bits(), 0x7ff8 << 48),
        DataType::Fp32 => ieee(round_fraction::<23>, 127, 0, f32::MAX.to_bits().into(), 0x7fc0_0000),
        DataType::Tf32 => ieee(round_fraction::<10>, 127, 13, 0x7f7f_e000, 0x7fc0_0000),
        DataType::Hf32 => ieee(round_fraction::<11>, 127, 12, 0x7f7f_f000, 0x7fc0_0000),
        DataType::Fp16 => ieee(round_fraction::<10>, 15, 0, 0x7bff, 0x7e00),
        DataType::Bf16 => ieee(round_fraction::<7>, 127, 0, 0x7f7f, 0x7fc0),
        DataType::E5m2 => ieee(round_fraction::<2>, 15, 0, 0x7b, 0x7e),
        DataType::E4m3 => FormatSpec { infinity: None, ..ieee(round_fraction::<3>, 7, 0, 0x7e, 0x7f) },
        DataType::E3m2 => finite(round_fraction::<2>, 3, 0x1f),
        DataType::E2m3 => finite(round_fraction::<3>, 1, 0x1f),
        DataType::E2m1X2 => finite(round_fraction::<1>, 1, 7),
        DataType::E1m2X2 | DataType::HiF4X2 => finite(round_fraction::<2>, 1, 7),
        _ => panic!("no APFloat format is defined for {ty}"),
    }
}

/// Returns the exponent of the power of two that scales the minimum normal number of a format with `bias` to
/// the minimum normal number of `WideExponent`.
fn get_scale_exponent(bias: i32) -> i32 {
    WideExponent::<1>::MIN_EXP - (1 - bias)
}

fn widen_to_quad<F: FloatConvert<Quad>>(bits: u64) -> Quad {
    let x = F::from_bits(bits.into());
    if x.is_signaling() { Quad::snan(None) } else { x.convert(&mut false).value }
}

/// Converts the host float `x` to a `Quad` exactly.
pub fn from_f64(x: f64) -> Quad {
    widen_to_quad::<Double>(x.to_bits())
}

/// Returns the `f64` that is nearest to `x`.
pub fn to_f64(x: Quad) -> f64 {
    let double: Double = x.convert(&mut false).value;
    f64::from_bits(double.to_bits() as u64)
}

/// Returns the value of the element `bits` of type `ty`.
pub fn decode_element(ty: DataType, bits: u64) -> Quad {
    let decode_finite = |widen_to_quad: fn(u64) -> Quad| {
        let FormatSpec { sign, bias, .. } = get_format_spec(ty);
        let magnitude = widen_to_quad(bits & !sign).scalbn(-get_scale_exponent(bias));
        if bits & sign == 0 { magnitude } else { -magnitude }
    };
    match ty {
        DataType::Fp64 => widen_to_quad::<Double>(bits),
        DataType::Fp32 | DataType::Tf32 | DataType::Hf32 => widen_to_quad::<Single>(bits),
        DataType::Fp16 => widen_to_quad::<Half>(bits),
        DataType::Bf16 => widen_to_quad::<BFloat>(bits),
        DataType::E4m3 => widen_to_quad::<Float8E4M3FN>(bits),
        DataType::E5m2 => widen_to_quad::<Float8E5M2>(bits),
        DataType::E2m3 => decode_finite(widen_to_quad::<IeeeFloat<WideExponent<3>>>),
        DataType::E3m2 | DataType::E1m2X2 | DataType::HiF4X2 => {
            decode_finite(widen_to_quad::<IeeeFloat<WideExponent<2>>>)
        }
        DataType::E2m1X2 => decode_finite(widen_to_quad::<IeeeFloat<WideExponent<1>>>),
        DataType::HiF8 => from_f64(restated::decode_hif8(bits)),
        DataType::E8m0 if bits == 0xff => Quad::NAN,
        DataType::E8m0 => from_f64(1.0).scalbn(bits as i32 - 127),
        _ => Quad::from_i128(restated::decode_integer(ty, bits)).value,
    }
}

/// Rounds `x` in any of the seven modes. `round` rounds in APFloat's five modes, and `is_odd` tests the
/// parity of a result.
fn round_in_mode<T>(
    x: Quad,
    mode: Rounding,
    round: impl Fn(Quad, Round) -> T,
    is_odd: impl Fn(&T) -> bool,
) -> T {
    match mode {
        Rounding::NearestEven => round(x, Round::NearestTiesToEven),
        Rounding::TowardZero => round(x, Round::TowardZero),
        Rounding::Down => round(x, Round::TowardNegative),
        Rounding::Up => round(x, Round::TowardPositive),
        Rounding::NearestAway => round(x, Round::NearestTiesToAway),
        Rounding::Odd => Some(round(x, Round::TowardNegative))
            .filter(is_odd)
            .unwrap_or_else(|| round(x, Round::TowardPositive)),
        Rounding::NearestUp if x.is_zero() => round(x, Round::TowardZero),
        // Adding one ulp of the 113-bit significand breaks a tie upward, and changes no other result for a
        // source of at most 64 bits.
        Rounding::NearestUp => round(x.next_up().value, Round::NearestTiesToEven),
    }
}

/// Rounds `x` to `FRACTION` fraction bits. Returns the rounded number and the code of its magnitude.
fn round_fraction<const FRACTION: usize>(x: Quad, mode: Rounding) -> (Quad, u64) {
    let convert = |x: Quad, round| x.convert_r(round, &mut false).value;
    let rounded: IeeeFloat<WideExponent<FRACTION>> =
        round_in_mode(x, mode, convert, |y| y.to_bits() & 1 == 1);
    (rounded.convert(&mut false).value, u64::try_from(rounded.abs().to_bits()).unwrap_or(u64::MAX))
}

/// Rounds `x` to the floating-point type `ty`. An infinite `x` raises no flags.
pub fn encode_element(ty: DataType, x: Quad, control: RoundingControl) -> ElementResult {
    let FormatSpec { round, bias, padding_bits, sign, max_finite, infinity, nan } = get_format_spec(ty);
    let sign = if x.is_negative() { sign } else { 0 };
    let infinity_or_nan = infinity.map(|infinity| sign | infinity).or(nan);
    let encode_overflow = |stays_finite: bool| {
        infinity_or_nan.filter(|_| !stays_finite && !control.saturate).unwrap_or(sign | max_finite)
    };
    if x.is_nan() {
        return (nan.unwrap_or(0), if x.is_signaling() { Flags::NV } else { Flags::NONE });
    } else if x.is_infinite() {
        return (encode_overflow(false), Flags::NONE);
    }
    let scaled = x.scalbn(get_scale_exponent(bias));
    let (rounded, code) = round(scaled, control.rounding);
    if code > max_finite >> padding_bits {
        return (
            encode_overflow(restated::is_overflow_finite(control.rounding, x.is_negative())),
            Flags::OF | Flags::NX,
        );
    }
    let flags = if rounded == scaled {
        Flags::NONE
    } else if round(x, control.rounding).0.ilogb() < 1 - bias {
        Flags::UF | Flags::NX
    } else {
        Flags::NX
    };
    (sign | code << padding_bits, flags)
}

/// Rounds the finite `x` to the integer type `ty`.
pub fn convert_to_integer(ty: DataType, x: Quad, control: RoundingControl) -> ElementResult {
    // No source type has fraction bits at or above 2^52, or nonzero low 64 bits at or above 2^120.
    let integral = if x.ilogb() >= 52 {
        x
    } else {
        let round = |x: Quad, round| x.round_to_integral(round).value;
        round_in_mode(x, control.rounding, round, |integral| integral.to_i128(128).value % 2 != 0)
    };
    let converted = integral.to_i128(128);
    let out_of_range = if x.is_negative() { -1 << 120 } else { 1 << 120 };
    let integer = if converted.status == Status::OK { converted.value } else { out_of_range };
    let clamped = restated::clamp_to_type(ty, integer);
    let flags = match (clamped == integer, integral == x) {
        (false, _) => Flags::OF | Flags::NX,
        (true, false) => Flags::NX,
        (true, true) => Flags::NONE,
    };
    (if control.saturate { clamped } else { integer } as u64 & get_low_mask(ty.get_bit_width()), flags)
}
