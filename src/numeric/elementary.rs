//! exp and log, with enough precision to round correctly in every format.
//!
//! Each function is first computed in 128 bits with a known error bound. If the ends of the error interval
//! differ in the bits that rounding reads, the same algorithm runs again in 256 bits. That gives at least 165
//! correct bits, and the hardest-to-round FP64 cases need fewer than 160.

use super::fixed::FixedPoint;
use super::format::FloatFormat;
use super::real::{ElementValue, Real};
use crate::isa::DataType;
use std::array;
use std::f64::consts::LN_2;
use std::sync::LazyLock;

/// The length of the table of powers. exp reduces its argument by multiples of ln 2 / `TABLE_SIZE`.
const TABLE_SIZE: usize = 64;
/// The number of leading bits that determine every rounding: FP64's 53, plus two.
const ROUNDING_BITS: u32 = 55;

/// The series lengths and the error bound of an evaluation in `N` 64-bit limbs.
struct PrecisionLevel<const N: usize> {
    /// The number of terms of the exp series, whose argument is below 2^-6.5.
    exp_terms: usize,
    /// The number of terms of the log series, whose argument is below 2^-37.
    log_terms: usize,
    /// The absolute error is below 2^`error_exponent`. The bound is four times the sum of the first omitted
    /// term of the exp series and 2^17 ulps from argument reduction.
    error_exponent: i32,
}

const PRECISION_128: PrecisionLevel<2> = PrecisionLevel { exp_terms: 10, log_terms: 2, error_exponent: -84 };
const PRECISION_256: PrecisionLevel<4> = PrecisionLevel { exp_terms: 23, log_terms: 6, error_exponent: -220 };

struct SeriesConstants {
    /// The step of argument reduction: ln 2 / `TABLE_SIZE`.
    step: FixedPoint<4>,
    /// Entry j is 2^(j / `TABLE_SIZE`).
    powers: [FixedPoint<4>; TABLE_SIZE],
    /// The coefficients of the exp series: entry k is 1 / k!.
    exp_series: [FixedPoint<4>; 56],
    /// The coefficients of the log series: entry k is 1 / (k + 1).
    log_series: [FixedPoint<4>; PRECISION_256.log_terms],
}

static CONSTANTS: LazyLock<SeriesConstants> = LazyLock::new(|| {
    // ln 2 is the sum of 2^-k / k. A fifth limb holds guard bits for the truncation error of each term.
    let ln_2 = (1..300).fold(FixedPoint::<5>::ZERO, |sum, k| {
        sum + FixedPoint::from_power_of_two(-k).divide_by_integer(k as u32)
    });
    let step = ln_2.divide_by_integer(TABLE_SIZE as u32).truncate_limbs();
    let one = FixedPoint::from_power_of_two(0);
    let mut term = one;
    let exp_series = array::from_fn(|k| {
        term = term.divide_by_integer(k.max(1) as u32);
        term
    });
    let powers = array::from_fn(|j| evaluate_polynomial(&exp_series, step.multiply_by_integer(j as i32)));
    SeriesConstants {
        step,
        powers,
        exp_series,
        log_series: array::from_fn(|k| one.divide_by_integer(k as u32 + 1)),
    }
});

fn evaluate_polynomial<const N: usize>(coefficients: &[FixedPoint<4>], x: FixedPoint<N>) -> FixedPoint<N> {
    coefficients
        .iter()
        .rev()
        .fold(FixedPoint::ZERO, |sum, coefficient| sum * x + coefficient.truncate_limbs())
}

/// The number `value * 2^scale`, to within the error bound of its `PrecisionLevel`.
struct Approximation<const N: usize> {
    value: FixedPoint<N>,
    scale: i32,
}

impl<const N: usize> Approximation<N> {
    /// Returns the leading `ROUNDING_BITS` bits and a sticky bit, which is 1 because the exact result is
    /// irrational.
    fn to_real(&self) -> Real {
        let Real { negative, significand, exponent } = self.value.get_leading_bits(ROUNDING_BITS);
        Real::new(negative, significand << 1 | 1, exponent - 1 + self.scale)
    }
}

impl<const N: usize> PrecisionLevel<N> {
    /// Returns `approximation` as a `Real`, or `None` if a value within the error bound could round
    /// differently.
    fn try_to_real(&self, approximation: &Approximation<N>) -> Option<Real> {
        let (value, error) = (approximation.value, FixedPoint::from_power_of_two(self.error_exponent));
        let is_unambiguous = (value - error).get_leading_bits(ROUNDING_BITS)
            == (value + error).get_leading_bits(ROUNDING_BITS);
        is_unambiguous.then(|| approximation.to_real())
    }

    /// Returns exp(`x`) for |`x`| < 1024. The `value` of the result is in [1, 2].
    fn approximate_exp(&self, x: FixedPoint<N>) -> Approximation<N> {
        let constants = &*CONSTANTS;
        let step = constants.step.truncate_limbs();
        // `step_count` is exact or one too large, and never too small.
        let mut step_count = (x.to_f64() * (TABLE_SIZE as f64 / LN_2) + 1e-6).floor() as i32;
        let mut reduced = x - step.multiply_by_integer(step_count);
        if reduced.is_negative() {
            (step_count, reduced) = (step_count - 1, reduced + step);
        }
        let power = constants.powers[step_count.rem_euclid(TABLE_SIZE as i32) as usize].truncate_limbs();
        let value = power * evaluate_polynomial(&constants.exp_series[..self.exp_terms], reduced);
        Approximation { value, scale: step_count.div_euclid(TABLE_SIZE as i32) }
    }

    /// Returns log(`x`) as `estimate + log(1 + d)`, where `1 + d = x * exp(-estimate)`.
    fn approximate_log(&self, x: Real, estimate: Real) -> Approximation<N> {
        let estimate = FixedPoint::new(estimate);
        let inverse = self.approximate_exp(-estimate);
        let scaled = FixedPoint::new(Real { exponent: x.exponent + inverse.scale, ..x });
        let d = scaled * inverse.value - FixedPoint::from_power_of_two(0);
        let series = CONSTANTS.log_series[..self.log_terms].iter().rev();
        let correction =
            series.fold(FixedPoint::ZERO, |tail, coefficient| d * (coefficient.truncate_limbs() - tail));
        Approximation { value: estimate + correction, scale: 0 }
    }
}

/// Returns exp(`x`). The significand of `x` has at most 53 bits.
pub(super) fn compute_exp(x: Real) -> Real {
    if x.is_zero() {
        return Real::ONE;
    }
    match (x.get_binade(), x.negative) {
        // The result is outside every format's range, or so close to 1 that only the sign of `x` affects
        // rounding.
        (10.., false) => Real::new(false, 1, 2000),
        (10.., true) => Real::new(false, 1, -2000),
        (..-60, false) => Real::new(false, (1 << 60) + 1, -60),
        (..-60, true) => Real::new(false, (1 << 60) - 1, -60),
        _ => PRECISION_128
            .try_to_real(&PRECISION_128.approximate_exp(FixedPoint::new(x)))
            .unwrap_or_else(|| PRECISION_256.approximate_exp(FixedPoint::new(x)).to_real()),
    }
}

/// Returns the natural logarithm of `x`, which is positive and has a significand of at most 53 bits.
pub(super) fn compute_log(x: Real) -> Real {
    if x.get_binade() == 0 && x.significand.is_power_of_two() {
        return Real::new_zero(false);
    }
    // The host's logarithm must be accurate to 2^-39. Biasing `estimate` low keeps the correction positive.
    let estimate =
        (x.significand as u64 as f64).ln() + f64::from(x.exponent) * LN_2 - 1.0 / (1u64 << 38) as f64;
    let ElementValue::Finite(estimate) =
        FloatFormat::from_type(DataType::Fp64).decode_pattern(estimate.to_bits())
    else {
        unreachable!("the logarithm of a positive `x` is finite")
    };
    PRECISION_128
        .try_to_real(&PRECISION_128.approximate_log(x, estimate))
        .unwrap_or_else(|| PRECISION_256.approximate_log(x, estimate).to_real())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_within_error<const N: usize>(a: FixedPoint<N>, b: FixedPoint<N>, error_exponent: i32) {
        let difference = (a - b).get_leading_bits(8);
        assert!(difference.is_zero() || difference.get_binade() < error_exponent, "{difference:?}");
    }

    fn gen_arguments() -> impl Iterator<Item = Real> {
        (1..3000u64).map(|i| {
            let significand = i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11;
            Real::new(i % 2 == 0, significand.into(), -43 - (i % 17) as i32)
        })
    }

    #[test]
    fn exp_in_128_bits_is_within_its_error_bound() {
        for x in gen_arguments() {
            let (result_128, result_256) = (
                PRECISION_128.approximate_exp(FixedPoint::new(x)),
                PRECISION_256.approximate_exp(FixedPoint::new(x)),
            );
            assert_eq!(result_128.scale, result_256.scale);
            assert_within_error(
                result_128.value,
                result_256.value.truncate_limbs(),
                PRECISION_128.error_exponent,
            );
        }
    }

    #[test]
    fn exp_in_256_bits_gives_reciprocals_for_negated_arguments() {
        for x in gen_arguments() {
            let (exp_x, exp_minus_x) = (
                PRECISION_256.approximate_exp(FixedPoint::new(x)),
                PRECISION_256.approximate_exp(FixedPoint::new(-x)),
            );
            let expected = FixedPoint::from_power_of_two(-exp_x.scale - exp_minus_x.scale);
            assert_within_error(exp_x.value * exp_minus_x.value, expected, PRECISION_256.error_exponent + 1);
        }
    }
}
