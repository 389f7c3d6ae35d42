//! The table of floating-point formats, and the decoding of each data type's bit patterns.

use super::real::{ElementValue, Real};
use crate::isa::DataType;
use std::ops::RangeInclusive;

/// The encoding scheme of a format: which codes are infinities and NaNs, and how the fields are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    /// The maximum exponent field encodes the infinities and NaNs.
    Ieee,
    /// The all-ones magnitude is a quiet NaN, and there is no infinity.
    OneNan,
    /// Every code is a finite number.
    Finite,
    /// HiF8: a prefix selects the widths of the exponent and fraction fields.
    Tapered,
    /// E8M0: an exponent field only, with no sign or fraction.
    Scale,
}

/// A floating-point format. Codes are element bit patterns, including the padding bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatFormat {
    /// The encoding scheme.
    pub coding: Coding,
    /// The width of the exponent field.
    pub exponent_bits: u32,
    /// The width of the fraction field. For a tapered format, the maximum over all codes.
    pub fraction_bits: u32,
    /// The number of low bits of the element that are always zero.
    pub padding_bits: u32,
    /// The exponent of the smallest normal number.
    pub min_exponent: i32,
    /// The code of the largest finite number.
    pub max_finite: u64,
    /// The canonical NaN, or +0 in a format without NaNs.
    pub canonical_nan: u64,
}

/// Returns a row of `FORMATS`. `widths` holds the exponent, fraction and padding widths in bits.
const fn new_format(
    coding: Coding,
    widths: [u32; 3],
    min_exponent: i32,
    max_finite: u64,
    canonical_nan: u64,
) -> FloatFormat {
    let [exponent_bits, fraction_bits, padding_bits] = widths;
    FloatFormat {
        coding,
        exponent_bits,
        fraction_bits,
        padding_bits,
        min_exponent,
        max_finite,
        canonical_nan,
    }
}

/// The floating-point formats, indexed by DataType code.
const FORMATS: [FloatFormat; 15] = [
    new_format(Coding::Ieee, [11, 52, 0], -1022, 0x7fef_ffff_ffff_ffff, 0x7ff8_0000_0000_0000), // FP64
    new_format(Coding::Ieee, [8, 23, 0], -126, 0x7f7f_ffff, 0x7fc0_0000),                       // FP32
    new_format(Coding::Ieee, [8, 10, 13], -126, 0x7f7f_e000, 0x7fc0_0000),                      // TF32
    new_format(Coding::Ieee, [8, 11, 12], -126, 0x7f7f_f000, 0x7fc0_0000),                      // HF32
    new_format(Coding::Ieee, [5, 10, 0], -14, 0x7bff, 0x7e00),                                  // FP16
    new_format(Coding::Ieee, [8, 7, 0], -126, 0x7f7f, 0x7fc0),                                  // BF16
    new_format(Coding::Tapered, [4, 3, 0], -15, 0x6e, 0x80),                                    // HiF8
    new_format(Coding::OneNan, [4, 3, 0], -6, 0x7e, 0x7f),                                      // E4M3
    new_format(Coding::Ieee, [5, 2, 0], -14, 0x7b, 0x7e),                                       // E5M2
    new_format(Coding::Finite, [3, 2, 0], -2, 0x1f, 0),                                         // E3M2
    new_format(Coding::Finite, [2, 3, 0], 0, 0x1f, 0),                                          // E2M3
    new_format(Coding::Finite, [2, 1, 0], 0, 7, 0),                                             // E2M1X2
    new_format(Coding::Finite, [1, 2, 0], 0, 7, 0),                                             // E1M2X2
    new_format(Coding::Scale, [8, 0, 0], -127, 0xfe, 0xff),                                     // E8M0
    new_format(Coding::Finite, [1, 2, 0], 0, 7, 0),                                             // HiF4X2
];

/// Each HiF8 prefix, at its bit position in the code, with its fraction width. The index is the width of the
/// exponent field, which holds a sign bit and then the magnitude without its leading one.
const TAPERED_PREFIXES: [(u64, u32); 5] = [(0x08, 3), (0x10, 3), (0x20, 3), (0x40, 2), (0x60, 1)];
/// The exponent bias of HiF8's subnormal codes 1 to 7, which are powers of two.
pub(super) const TAPERED_SUBNORMAL_BIAS: i32 = 23;

/// Returns the HiF8 code of 2^`exponent` and the fraction width of that binade. `exponent` must be normal.
pub(super) fn encode_tapered_binade(exponent: i32) -> (u64, u32) {
    let magnitude = exponent.unsigned_abs();
    let Some(stored_bits) = magnitude.checked_ilog2() else { return TAPERED_PREFIXES[0] };
    let (prefix, fraction_bits) = TAPERED_PREFIXES[stored_bits as usize + 1];
    let exponent_field = u32::from(exponent < 0) << stored_bits | (magnitude - (1 << stored_bits));
    (prefix | u64::from(exponent_field) << fraction_bits, fraction_bits)
}

/// Returns the significand and exponent of the HiF8 magnitude `code`.
fn decode_tapered_magnitude(code: u64) -> (u64, i32) {
    let Some(exponent_bits) = TAPERED_PREFIXES.iter().rposition(|&(prefix, _)| code >= prefix) else {
        return (u64::from(code != 0), code as i32 - TAPERED_SUBNORMAL_BIAS);
    };
    let (prefix, fraction_bits) = TAPERED_PREFIXES[exponent_bits];
    let exponent_field = ((code - prefix) >> fraction_bits) as i32;
    // The exponent's sign bit occupies the position of the magnitude's implicit leading one.
    let leading_one = 1 << exponent_bits >> 1;
    let exponent =
        if exponent_field & leading_one == 0 { exponent_field | leading_one } else { -exponent_field };
    (1 << fraction_bits | code & get_low_mask(fraction_bits), exponent - fraction_bits as i32)
}

/// Returns a mask of the low `bit_count` bits.
pub(super) const fn get_low_mask(bit_count: u32) -> u64 {
    !u64::MAX.unbounded_shl(bit_count)
}

impl FloatFormat {
    /// Returns the format of the floating-point type `ty`.
    pub const fn from_type(ty: DataType) -> &'static Self {
        &FORMATS[ty.to_code() as usize]
    }

    /// Returns the mask of the sign bit.
    pub const fn get_sign_mask(&self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits + self.padding_bits)
    }

    /// Returns the sign bit if `negative`, else zero.
    pub const fn encode_sign(&self, negative: bool) -> u64 {
        if negative { self.get_sign_mask() } else { 0 }
    }

    /// Returns the code that follows `max_finite`. In a format with infinities, this code is +infinity.
    pub const fn get_overflow_code(&self) -> u64 {
        self.max_finite + (1 << self.padding_bits)
    }

    /// Returns the magnitudes that are signalling NaNs. The range is non-empty only for `Coding::Ieee`.
    pub const fn get_signalling_range(&self) -> std::ops::Range<u64> {
        self.get_overflow_code() + 1..self.canonical_nan
    }

    /// Returns the mask of the element bits that a well-formed pattern may set.
    pub const fn get_used_bits_mask(&self) -> u64 {
        (self.get_sign_mask() | (self.get_sign_mask() - 1)) & !get_low_mask(self.padding_bits)
    }

    /// Returns the code of infinity, the NaN code if the format has no infinity, or `None` if it has neither.
    pub const fn encode_infinity(&self, negative: bool) -> Option<u64> {
        match self.coding {
            Coding::Ieee | Coding::Tapered => Some(self.encode_sign(negative) | self.get_overflow_code()),
            Coding::OneNan | Coding::Scale => Some(self.canonical_nan),
            Coding::Finite => None,
        }
    }

    /// Returns the value that the pattern `bits` encodes.
    #[inline]
    pub(super) fn decode_pattern(&self, bits: u64) -> ElementValue {
        let negative = bits & self.get_sign_mask() != 0;
        let magnitude = bits & (self.get_sign_mask() - 1);
        let quiet_nan = ElementValue::Nan { signalling: false };
        let (significand, exponent) = match self.coding {
            Coding::Ieee | Coding::Tapered if magnitude == self.get_overflow_code() => {
                return ElementValue::Infinite { negative };
            }
            Coding::Ieee | Coding::OneNan | Coding::Scale if magnitude > self.max_finite => {
                return ElementValue::Nan { signalling: self.get_signalling_range().contains(&magnitude) };
            }
            Coding::Tapered if negative && magnitude == 0 => return quiet_nan,
            Coding::Tapered => decode_tapered_magnitude(magnitude),
            Coding::Scale => {
                return ElementValue::Finite(Real::new(false, 1, magnitude as i32 + self.min_exponent));
            }
            _ => {
                let code = magnitude >> self.padding_bits;
                let binade = (code >> self.fraction_bits).saturating_sub(1);
                let exponent = binade as i32 + self.min_exponent - self.fraction_bits as i32;
                (code - (binade << self.fraction_bits), exponent)
            }
        };
        ElementValue::Finite(Real::new(negative, significand.into(), exponent))
    }
}

/// Returns the range of values of the integer type `ty`.
pub(super) const fn get_integer_range(ty: DataType) -> RangeInclusive<i128> {
    let value_count = 1 << ty.get_bit_width();
    if ty.is_signed_integer() { -value_count / 2..=value_count / 2 - 1 } else { 0..=value_count - 1 }
}

/// Returns the value of the element `bits` of the integer type `ty`.
pub(super) const fn decode_integer(ty: DataType, bits: u64) -> i128 {
    let unused_bits = 64 - ty.get_bit_width();
    if ty.is_signed_integer() {
        ((bits << unused_bits) as i64 >> unused_bits) as i128
    } else {
        (bits << unused_bits >> unused_bits) as i128
    }
}

/// Returns `value` truncated to the width of `ty`, as an element.
pub(super) const fn encode_integer(ty: DataType, value: i128) -> u64 {
    value as u64 & get_low_mask(ty.get_bit_width())
}

/// Returns the value of the element `bits` of any type `ty`.
#[inline]
pub(super) fn decode_element(ty: DataType, bits: u64) -> ElementValue {
    if ty.is_float() {
        FloatFormat::from_type(ty).decode_pattern(bits)
    } else {
        ElementValue::Finite(decode_integer(ty, bits).into())
    }
}
