//! Generates Quant and Slope words.

use crate::isa::ConversionMethod;
use crate::stimulus::corner_cases::make_low_mask;
use crate::stimulus::rng::StimulusRng;

const FP19_BIAS: i64 = 127;
const FP19_FRACTION_BITS: u32 = 10;
const SCALE_SHIFT: u32 = 13;
const COUNT_SHIFT: u32 = 32;
const OFFSET_SHIFT: u32 = 37;

/// Returns a positive normal FP19 code, usually near 2^`exponent`. Half are powers of two, which keep ties.
fn gen_fp19(rng: &mut StimulusRng, exponent: i64) -> u64 {
    let exponent = match rng.gen_u32_below(20) {
        0 => i64::from(rng.gen_boundary_biased(1, 254)),
        1 | 2 => FP19_BIAS + exponent + rng.gen_signed_offset(32),
        _ => FP19_BIAS + exponent + rng.gen_signed_offset(2),
    };
    let fraction =
        if rng.gen_bool(50) { 0 } else { rng.gen_boundary_biased(1, (1 << FP19_FRACTION_BITS) - 1) };
    (exponent.clamp(1, 254) as u64) << FP19_FRACTION_BITS | u64::from(fraction)
}

/// Returns a legal Quant word for `method`, whose multiplier is usually near 2^`exponent`. With `is_offset_small`,
/// the offset alone is within the range of D.
pub(super) fn gen_quant_word(
    rng: &mut StimulusRng,
    method: ConversionMethod,
    exponent: i64,
    is_offset_small: bool,
) -> u64 {
    let offset = match method {
        ConversionMethod::Shift => return u64::from(rng.gen_boundary_biased(0, 15)) << COUNT_SHIFT,
        ConversionMethod::Offset(bit_count) => {
            let (least, small, any) = (1 << (bit_count - 1), rng.gen_signed_offset(3) as u64, rng.gen_u64());
            rng.choose_item(&[0, small, small, any, least, least - 1][..if is_offset_small { 3 } else { 6 }])
                & make_low_mask(bit_count)
        }
        ConversionMethod::Round(_) => 0,
    };
    gen_fp19(rng, exponent) << SCALE_SHIFT | offset << OFFSET_SHIFT
}

/// Returns a legal Slope word, usually near 2^`exponent`.
pub(super) fn gen_slope_word(rng: &mut StimulusRng, exponent: i64) -> u64 {
    if rng.gen_bool(12) { 0 } else { gen_fp19(rng, exponent) }
}

/// Returns the number by which the Slope word `word` multiplies.
pub(super) fn decode_slope(word: u64) -> f32 {
    f32::from_bits((word << SCALE_SHIFT) as u32)
}

/// Returns the number by which the Quant word `word` of `method` multiplies.
pub(super) fn decode_multiplier(method: ConversionMethod, word: u64) -> f32 {
    match method {
        ConversionMethod::Shift => 0.5f32.powi(1 + (word >> COUNT_SHIFT) as i32),
        _ => f32::from_bits(word as u32),
    }
}

/// Returns a word that differs from the legal `word` in one field, so that `is_legal` rejects it. The word's FP19
/// number, if it has one, is a Quant word's scale if `is_quant` is set.
pub(super) fn gen_illegal_word(
    rng: &mut StimulusRng,
    word: u64,
    is_quant: bool,
    is_legal: impl Fn(u64) -> bool,
) -> Option<u64> {
    let shift = if is_quant { SCALE_SHIFT } else { 0 };
    let exponent_mask = 255 << (FP19_FRACTION_BITS + shift);
    let candidates = [(); 6].map(|()| match rng.gen_u32_below(10) {
        0 => word | exponent_mask,
        1 => word & !exponent_mask | 1 << (shift + rng.gen_u32_below(FP19_FRACTION_BITS)),
        2 => word & !(make_low_mask(19) << shift),
        // The sign, and the bits next to each field.
        3 | 4 => word | 1 << rng.choose_item(&[18 + shift, 12, 19, 31, 32, 36, 37, 42, 46, 54, 63]),
        _ => word | 1 << rng.gen_u32_below(64),
    });
    candidates.into_iter().find(|&candidate| !is_legal(candidate))
}
