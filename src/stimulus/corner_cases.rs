//! Generates corner-case elements, which are likely to expose arithmetic bugs.

use super::rng::StimulusRng;
use crate::isa::{DataType, Flags};
use crate::numeric::{self, BinaryOp, FloatFormat, UnaryOp, from_f64, to_f64};

/// Returns a mask of the low `count` bits.
pub(super) fn make_low_mask(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Returns a mask of the bits that a well-formed element of type `ty` may set.
pub(super) fn get_used_bits(ty: DataType) -> u64 {
    make_low_mask(ty.get_bit_width())
        & if ty.is_float() { FloatFormat::from_type(ty).get_used_bits_mask() } else { u64::MAX }
}

/// Returns `width` bits with runs of ones and zeros that cause long carry chains and rounding ties.
fn gen_bit_pattern(rng: &mut StimulusRng, width: u32) -> u64 {
    let low_width = rng.gen_u32_in_range(0, width);
    let high_bits = rng.gen_u64().unbounded_shl(low_width);
    let tie_bit = make_low_mask(low_width) ^ make_low_mask(low_width) >> 1;
    let bits = match rng.gen_u32_below(12) {
        0 | 1 => 0,
        2 => 1,
        3 => u64::MAX,
        4 => tie_bit,
        5 => make_low_mask(low_width) ^ make_low_mask(rng.gen_u32_in_range(0, width)),
        6 => high_bits,
        7 => high_bits | tie_bit,
        8 => high_bits | tie_bit | 1 << rng.gen_u32_below(low_width),
        9 => high_bits | make_low_mask(low_width) >> 1,
        10 => rng.gen_u64() & make_low_mask(low_width),
        _ => rng.gen_u64(),
    };
    bits & make_low_mask(width)
}

fn gen_integer_corner(rng: &mut StimulusRng, ty: DataType) -> u64 {
    let magnitude = match rng.gen_u32_below(8) {
        0 => u64::from(rng.gen_u32_below(4)),
        1 => (1u64 << (ty.get_bit_width() - 1)).wrapping_add_signed(rng.gen_signed_offset(1)),
        2 => u64::from(rng.gen_u32_below(2 * ty.get_bit_width())),
        3 | 4 => {
            let width = rng.gen_u32_in_range(1, ty.get_bit_width());
            gen_bit_pattern(rng, width) | 1 << (width - 1)
        }
        _ => gen_bit_pattern(rng, ty.get_bit_width()),
    };
    if rng.gen_bool(35) { magnitude.wrapping_neg() } else { magnitude }
}

fn gen_float_corner(rng: &mut StimulusRng, format: &FloatFormat) -> u64 {
    if rng.gen_bool(12) {
        let (infinity, min_subnormal) = (format.get_overflow_code(), 1 << format.padding_bits);
        let magnitude = rng.choose_item(&[
            0,
            min_subnormal,
            format.max_finite,
            infinity,
            infinity + min_subnormal,
            format.canonical_nan,
        ]);
        return format.encode_sign(rng.gen_bool(45)) | magnitude;
    }
    let max_exponent = make_low_mask(format.exponent_bits) as i64;
    let bias = max_exponent / 2;
    let exponent = match rng.gen_u32_below(16) {
        0..=2 => 0,
        3 => 1 + i64::from(rng.gen_u32_below(3)),
        4 | 5 => max_exponent,
        6 => max_exponent - 1 - i64::from(rng.gen_u32_below(2)),
        7 | 8 => bias + rng.gen_signed_offset(1),
        9 | 10 => bias + rng.gen_signed_offset(format.fraction_bits + 3),
        11 => rng.choose_item(&[bias / 2, bias + bias / 2]) + rng.gen_signed_offset(2),
        12 | 13 => bias + rng.gen_signed_offset(6),
        _ => i64::from(rng.gen_u32_below(max_exponent as u32 + 1)),
    };
    let exponent = exponent.clamp(0, max_exponent) as u64;
    // Zeros and infinities need a zero fraction, which a uniform fraction would rarely produce.
    let has_zero_fraction = (exponent == 0 || exponent == max_exponent as u64) && rng.gen_bool(25);
    let quiet_bit =
        u64::from(exponent == max_exponent as u64 && rng.gen_bool(30)) << format.fraction_bits >> 1;
    let fraction = if has_zero_fraction { 0 } else { gen_bit_pattern(rng, format.fraction_bits) | quiet_bit };
    format.encode_sign(rng.gen_bool(45))
        | (exponent << format.fraction_bits | fraction) << format.padding_bits
}

/// Returns a well-formed corner case of `ty`: a range limit, a special value, or a number from
/// `gen_bit_pattern`.
pub(super) fn gen_corner_value(rng: &mut StimulusRng, ty: DataType) -> u64 {
    get_used_bits(ty)
        & if ty.is_float() {
            gen_float_corner(rng, FloatFormat::from_type(ty))
        } else {
            gen_integer_corner(rng, ty)
        }
}

/// Returns the difference between adjacent well-formed encodings of `ty`.
fn get_encoding_step(ty: DataType) -> u64 {
    1 << get_used_bits(ty).trailing_zeros()
}

/// Returns `bits` or one of the two adjacent encodings.
fn perturb_by_ulp(rng: &mut StimulusRng, ty: DataType, bits: u64) -> u64 {
    bits.wrapping_add(rng.choose_item(&[0, 0, get_encoding_step(ty), get_encoding_step(ty).wrapping_neg()]))
        & get_used_bits(ty)
}

/// Returns a corner case of `ty` plus 0, 1/4, 1/2, 3/4 or 1 times the distance to the adjacent value.
fn gen_rounding_boundary(rng: &mut StimulusRng, ty: DataType) -> f64 {
    let bits = if rng.gen_bool(15) { numeric::get_pad_value(ty, rng.choose_item(&[1, 2])) } else { None };
    let bits = bits.unwrap_or_else(|| gen_corner_value(rng, ty));
    let value = to_f64(ty, bits);
    let compute_distance_to = |other: u64| to_f64(ty, other & get_used_bits(ty)) - value;
    let distance = match compute_distance_to(bits.wrapping_add(get_encoding_step(ty))) {
        _ if !ty.is_float() => rng.choose_item(&[1.0, -1.0]),
        distance if distance.is_finite() && bits != numeric::get_max_finite(ty) => distance,
        _ => -compute_distance_to(bits.wrapping_sub(get_encoding_step(ty))),
    };
    value + distance * rng.choose_item(&[0.0, 0.25, 0.5, 0.5, 0.5, 0.75, 1.0])
}

/// An operand's role in its operation. The role lets the generator choose a corner case of the *result* and
/// solve for the operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum ResultTarget {
    None,
    /// The operand of a unary operation.
    Unary(UnaryOp),
    /// The right operand of a binary operation, given the left operand.
    RightOperand(BinaryOp),
    /// The addend of a fused multiply-add, given the two factors.
    Addend,
    /// The source of a conversion to the given type.
    Convert(DataType),
    /// The source of a quantization to the given type, with the given scale.
    Quantize(DataType, f32),
}

impl ResultTarget {
    /// Maps `bits`, a small number with a short significand, to an operand for which the unary operation is
    /// exact. Returns `bits` unchanged if the operation needs no mapping.
    pub fn to_exact_operand(self, ty: DataType, bits: u64) -> u64 {
        let square = |bits| numeric::compute_binary(BinaryOp::Mul, ty, bits, bits, &mut Flags::default());
        match self {
            Self::Unary(UnaryOp::Exp) => 0,
            Self::Unary(UnaryOp::Log) => numeric::encode_one(ty),
            Self::Unary(UnaryOp::Sqrt) => square(bits),
            Self::Unary(UnaryOp::Rsqrt | UnaryOp::Recip) => {
                square(bits & !make_low_mask(numeric::encode_one(ty).trailing_zeros()))
            }
            _ => bits,
        }
    }

    /// Returns an operand of type `ty` that makes the result a corner case, given `previous_operands`.
    pub fn gen_operand(self, rng: &mut StimulusRng, ty: DataType, previous_operands: [u64; 2]) -> u64 {
        let apply_op = |op, left, right| numeric::compute_binary(op, ty, left, right, &mut Flags::default());
        let [left, factor] = previous_operands;
        let bits = match self {
            Self::Convert(DataType::E8m0) if rng.gen_bool(50) => {
                // E8M0 rounds the base-2 logarithm, so the ties are at odd powers of the square root of 2.
                from_f64(ty, std::f64::consts::SQRT_2 * 2f64.powi(rng.gen_signed_offset(14) as i32))
            }
            Self::Convert(result_type) => from_f64(ty, gen_rounding_boundary(rng, result_type)),
            Self::Quantize(result_type, scale) => {
                from_f64(ty, gen_rounding_boundary(rng, result_type) / f64::from(scale))
            }
            Self::Unary(UnaryOp::Exp) => from_f64(ty, to_f64(ty, gen_corner_value(rng, ty)).abs().ln()),
            Self::Unary(UnaryOp::Log) => {
                let distance = rng.gen_log_uniform(1 << 20) as u64 % numeric::encode_one(ty).min(1 << 20)
                    * get_encoding_step(ty);
                numeric::encode_one(ty).wrapping_add(rng.choose_item(&[distance, distance.wrapping_neg()]))
            }
            Self::Unary(UnaryOp::Sqrt | UnaryOp::Rsqrt) => {
                let root = gen_corner_value(rng, ty);
                apply_op(BinaryOp::Mul, root, root)
            }
            Self::RightOperand(BinaryOp::Mul) if ty.is_float() => {
                apply_op(BinaryOp::Div, gen_corner_value(rng, ty), left)
            }
            Self::RightOperand(BinaryOp::Div | BinaryOp::Rem) if rng.gen_bool(75) => {
                apply_op(BinaryOp::Div, left, gen_corner_value(rng, ty))
            }
            Self::RightOperand(BinaryOp::Add) if rng.gen_bool(25) => {
                apply_op(BinaryOp::Sub, gen_corner_value(rng, ty), left)
            }
            Self::RightOperand(BinaryOp::Sub) if rng.gen_bool(25) => {
                apply_op(BinaryOp::Sub, left, gen_corner_value(rng, ty))
            }
            Self::RightOperand(_) => gen_related_operand(rng, ty, left),
            Self::Addend => gen_related_operand(rng, ty, apply_op(BinaryOp::Mul, left, factor)),
            Self::None | Self::Unary(_) => return gen_corner_value(rng, ty),
        };
        perturb_by_ulp(rng, ty, bits)
    }
}

/// Returns a value that cancels `other`, equals `other`, or is aligned with the rounding position of `other`.
fn gen_related_operand(rng: &mut StimulusRng, ty: DataType, other: u64) -> u64 {
    if !ty.is_float() {
        let flipped = other ^ 1 << rng.gen_u32_below(ty.get_bit_width());
        return rng.choose_item(&[other, other.wrapping_neg(), !other, flipped]);
    }
    let format = FloatFormat::from_type(ty);
    let (precision, exponent_shift) = (format.fraction_bits, format.fraction_bits + format.padding_bits);
    let exponent = (other >> exponent_shift & make_low_mask(format.exponent_bits)) as i64;
    let exponent_offset = match rng.gen_u32_below(5) {
        0 => return other ^ format.encode_sign(rng.gen_bool(60)),
        1 => {
            let low_bits = rng.gen_u64() & make_low_mask(rng.gen_u32_in_range(0, exponent_shift));
            return other ^ low_bits ^ format.encode_sign(rng.gen_bool(60));
        }
        2 => rng.gen_signed_offset(1),
        3 => rng.choose_item(&[-1, 1]) * (i64::from(precision) + 1) + rng.gen_signed_offset(1),
        _ => rng.gen_signed_offset(2 * precision + 6),
    };
    let exponent =
        (exponent + exponent_offset).clamp(0, make_low_mask(format.exponent_bits) as i64 - 1) as u64;
    format.encode_sign(rng.gen_bool(50))
        | exponent << exponent_shift
        | gen_bit_pattern(rng, precision) << format.padding_bits
}
