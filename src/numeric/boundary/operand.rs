//! Encodes computed values as operands, and lists the special operands of a type.

use super::grid::{Grid, make_power_of_two};
use crate::isa::{DataType, Flags};
use crate::numeric::format::{Coding, FloatFormat, encode_integer, get_integer_range};
use crate::numeric::real::{ElementValue, Real};
use crate::numeric::round::round_to_integer;
use crate::numeric::{Rounding, RoundingControl};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Returns `x` as an element of `ty`, rounded by `rounding` and clamped to the finite range.
pub(super) fn encode_operand(ty: DataType, x: Real, rounding: Rounding) -> u64 {
    if !ty.is_float() {
        let (min, max) = get_integer_range(ty).into_inner();
        let x = if x.is_zero() || x.get_binade() <= 64 { x } else { Real::new(x.negative, 2, 64) };
        return encode_integer(ty, round_to_integer(x, rounding).0.clamp(min, max));
    }
    let format = FloatFormat::from_type(ty);
    if ty == DataType::E8m0 {
        let rounds_up = rounding == Rounding::Up && !x.significand.is_power_of_two();
        let code = if x.is_zero() { 0 } else { x.get_binade() + i32::from(rounds_up) - format.min_exponent };
        return code.clamp(0, format.max_finite as i32) as u64;
    }
    let control = RoundingControl { rounding, saturate: true };
    format.encode_value(ElementValue::Finite(x), control, &mut Flags::default())
}

/// Returns the elements of `ty` that are nearest to `x`, strictly below `x`, and strictly above `x`, each
/// clamped to the finite range.
pub(super) fn encode_neighbours(ty: DataType, x: Real) -> [u64; 3] {
    let x = x.truncate_significand(100);
    let epsilon = make_power_of_two(if x.is_zero() { -5000 } else { x.get_binade() - 110 });
    [(x, Rounding::NearestEven), (x + -epsilon, Rounding::Down), (x + epsilon, Rounding::Up)]
        .map(|(x, rounding)| encode_operand(ty, x, rounding))
}

/// Returns the zeros, ones, infinities and NaNs of `ty`. NaNs have random signs and payloads. If
/// `includes_extremes` is set, the least, least normal and largest magnitudes are added.
pub(super) fn list_special_operands(
    ty: DataType,
    includes_extremes: bool,
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<u64> {
    let mut operands = Vec::new();
    for negative in [false, true] {
        let grid = Grid::new(ty, negative);
        let [least, normal] = [grid.min_binade, grid.normal_binade].map(make_power_of_two);
        let magnitudes = [Real::new_zero(false), Real::ONE, least, normal, grid.limit];
        for &magnitude in &magnitudes[..if includes_extremes { 5 } else { 2 }] {
            operands.push(encode_operand(ty, Real { negative, ..magnitude }, Rounding::NearestEven));
        }
    }
    if ty.is_float() {
        let format = FloatFormat::from_type(ty);
        operands.extend([false, true].into_iter().filter_map(|negative| format.encode_infinity(negative)));
        let signalling = format.get_signalling_range();
        if format.coding == Coding::Ieee {
            for range in [signalling.clone(), signalling.end..format.get_sign_mask()] {
                let step = 1 << format.padding_bits;
                let magnitude = rng.random_range(range.start.next_multiple_of(step)..range.end) / step * step;
                operands.push(magnitude | format.encode_sign(rng.random()));
            }
        } else {
            operands.push(format.canonical_nan);
        }
    }
    operands.sort_unstable();
    operands.dedup();
    operands
}
