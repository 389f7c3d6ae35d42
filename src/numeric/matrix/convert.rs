//! The activation and conversion of an accumulator, and the formats of the Quant and Slope words.

use crate::isa::{ConversionMethod, DataType, Flags, ParameterSource, PostProcessing, Rounding};
use crate::numeric::RoundingControl;
use crate::numeric::convert::{convert_to_integer, get_inexact_flag, get_integer_limit};
use crate::numeric::format::{Coding, FloatFormat, decode_element, get_low_mask};
use crate::numeric::real::{ElementValue, Real};
use crate::numeric::round::{OVERFLOW, round_to_integer};

/// The lowest bits of a Quant word's scale, shift count and offset.
const SCALE_SHIFT: u32 = 13;
const COUNT_SHIFT: u32 = 32;
const OFFSET_SHIFT: u32 = 37;
/// The FP19 codes of the positive normal numbers.
const NORMAL_FP19_CODES: std::ops::Range<u64> = 1 << 10..255 << 10;

/// Returns whether `word` is a legal Quant word for a conversion with `method`.
pub fn is_legal_quant_word(method: ConversionMethod, word: u64) -> bool {
    let offset_bits = match method {
        ConversionMethod::Shift => return word & !(15 << COUNT_SHIFT) == 0,
        ConversionMethod::Offset(bits) => bits,
        ConversionMethod::Round(_) => 0,
    };
    let scale = word & !(get_low_mask(offset_bits) << OFFSET_SHIFT);
    scale & get_low_mask(SCALE_SHIFT) == 0 && NORMAL_FP19_CODES.contains(&(scale >> SCALE_SHIFT))
}

/// Returns whether `word` is a legal Slope word.
pub fn is_legal_slope_word(word: u64) -> bool {
    word == 0 || NORMAL_FP19_CODES.contains(&word)
}

/// Returns the number in the low 19 bits of `code`, which is zero or normal.
fn decode_fp19(code: u64) -> Real {
    match decode_element(DataType::Tf32, (code << SCALE_SHIFT) & get_low_mask(32)) {
        ElementValue::Finite(x) => x,
        _ => panic!("the FP19 code {code:#x} is not finite"),
    }
}

/// Clamps `integer` to `bit_count` signed bits. `flags` gets OF and NX if that changes it.
fn clamp_to_signed_bits(integer: i128, bit_count: u32, flags: &mut Flags) -> i128 {
    let clamped = integer.clamp(-1 << (bit_count - 1), (1 << (bit_count - 1)) - 1);
    if clamped != integer {
        *flags |= OVERFLOW;
    }
    clamped
}

/// Converts the accumulators of one block to elements of D.
#[derive(Clone, Copy, Debug)]
pub struct Converter {
    accumulator_type: DataType,
    result_type: DataType,
    /// `None` if the accumulator is copied.
    method: Option<ConversionMethod>,
    has_scale: bool,
    relu_mode: u8,
    control: RoundingControl,
}

impl Converter {
    /// Creates the converter that `post` selects. `control` holds `B.DATR`'s RMode and Sat.
    pub fn new(accumulator_type: DataType, post: &PostProcessing, mut control: RoundingControl) -> Self {
        let conversion = post.get_conversion();
        let activation = (post.relu_mode != 0).then_some(ConversionMethod::Round(None));
        let method = conversion.map(|conversion| conversion.method).or(activation);
        if let Some(ConversionMethod::Round(Some(rounding))) = method {
            control.rounding = rounding;
        }
        Self {
            accumulator_type,
            result_type: conversion.map_or(accumulator_type, |conversion| conversion.result_type),
            method,
            has_scale: post.get_quant_source() != ParameterSource::None,
            relu_mode: post.relu_mode,
            control,
        }
    }

    /// Returns the converter with `rounding` in place of its own mode.
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { control: RoundingControl { rounding, ..self.control }, ..self }
    }

    /// Returns whether Sat is set.
    pub fn is_saturating(&self) -> bool {
        self.control.saturate
    }

    /// Returns the element of D for `accumulator`. The words are those of its column, and are legal or zero.
    #[inline]
    pub fn convert(&self, accumulator: u32, quant_word: u64, slope_word: u64, flags: &mut Flags) -> u64 {
        match self.method {
            None => accumulator.into(),
            Some(ConversionMethod::Shift) => {
                let shifted = accumulator as i32 >> ((quant_word >> COUNT_SHIFT & 15) + 1);
                (clamp_to_signed_bits(shifted.into(), 16, flags) as u16).into()
            }
            Some(_) => self.scale_and_round(accumulator, quant_word, slope_word, flags),
        }
    }

    fn scale_and_round(&self, accumulator: u32, quant_word: u64, slope_word: u64, flags: &mut Flags) -> u64 {
        let value = decode_element(self.accumulator_type, accumulator.into());
        let is_negative = matches!(
            value,
            ElementValue::Finite(Real { negative: true, .. }) | ElementValue::Infinite { negative: true }
        );
        let multiplier = match self.relu_mode {
            1 if is_negative => Real::new_zero(false),
            2 | 3 if is_negative => decode_fp19(slope_word),
            _ if self.has_scale => decode_fp19(quant_word >> SCALE_SHIFT),
            _ => Real::ONE,
        };
        let mut scaled = match value {
            ElementValue::Finite(x) if !multiplier.is_zero() => x * multiplier,
            ElementValue::Finite(_) | ElementValue::Infinite { negative: true } if multiplier.is_zero() => {
                Real::new_zero(false)
            }
            _ => return self.convert_non_finite(value, flags),
        };
        if self.result_type.is_float() {
            return self.round_to_float(scaled, flags);
        }
        if let Some(ConversionMethod::Offset(bit_count)) = self.method {
            let (integer, is_inexact) = round_to_integer(scaled, self.control.rounding);
            *flags |= get_inexact_flag(is_inexact);
            let offset = (quant_word << (64 - OFFSET_SHIFT - bit_count)) as i64 >> (64 - bit_count);
            scaled = (clamp_to_signed_bits(integer, bit_count, flags) + i128::from(offset)).into();
        }
        convert_to_integer(self.result_type, ElementValue::Finite(scaled), self.control, flags)
    }

    fn convert_non_finite(&self, value: ElementValue, flags: &mut Flags) -> u64 {
        let (ty, saturate) = (self.result_type, self.control.saturate);
        let (bits, raised) = match value {
            ElementValue::Infinite { negative } if ty.is_float() => {
                let format = FloatFormat::from_type(ty);
                let is_exact = !saturate && format.coding != Coding::OneNan;
                (format.encode_overflow(negative, saturate), if is_exact { Flags::NONE } else { OVERFLOW })
            }
            ElementValue::Infinite { negative } if saturate => (get_integer_limit(ty, negative), OVERFLOW),
            // An accumulator is never a signalling NaN.
            _ if ty.is_float() => {
                (if saturate { 0 } else { FloatFormat::from_type(ty).canonical_nan }, Flags::NONE)
            }
            _ => (if saturate { 0 } else { get_integer_limit(ty, true) }, Flags::NV),
        };
        *flags |= raised;
        bits
    }

    /// Rounds as TCVT does, except for overflow, tininess, and the sign of an E4M3 result that underflows to zero.
    fn round_to_float(&self, x: Real, flags: &mut Flags) -> u64 {
        let (format, mut raised) = (FloatFormat::from_type(self.result_type), Flags::NONE);
        let bits = format.encode_value(ElementValue::Finite(x), self.control, &mut raised);
        let exceeds_largest = self.result_type.get_bit_width() == 8
            && matches!(format.decode_pattern(format.max_finite), ElementValue::Finite(largest)
                if (largest + Real { negative: true, ..x }).negative);
        if exceeds_largest || raised.contains(Flags::OF) {
            *flags |= OVERFLOW;
            return format.encode_overflow(x.negative, self.control.saturate);
        }
        let is_inexact = raised.contains(Flags::NX);
        *flags |= if is_inexact && format.is_below_normal(x) { Flags::UF | Flags::NX } else { raised };
        if is_inexact && format.coding == Coding::OneNan && bits == format.get_sign_mask() { 0 } else { bits }
    }
}
