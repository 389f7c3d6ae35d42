//! Branch-free estimates of exp and log in FP64, for arguments that fit FP32.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// A bound on the relative error of both estimates. Truncation and rounding errors total about 2^-50.
pub(super) const MAX_RELATIVE_ERROR: f64 = 1.0 / (1u64 << 47) as f64;

/// Adding this constant to a number leaves the nearest integer in the low bits of the sum.
const ROUNDING_ADDEND: f64 = (3u64 << 51) as f64;

/// The coefficients of the exp series: entry k is 1 / k!.
const EXP_SERIES: [f64; 13] = {
    let mut series = [1.0; 13];
    let mut k = 2;
    while k < series.len() {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    series
};

/// The coefficients of log((1 + s) / (1 - s)) / s as a series in s^2: entry k is 2 / (2k + 1).
const LOG_SERIES: [f64; 10] = {
    let mut series = [0.0; 10];
    let mut k = 0;
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    series
};

#[inline(always)]
fn evaluate_polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for k in (0..N - 1).rev() {
        sum = sum * x + coefficients[k];
    }
    sum
}

/// Estimates exp(`x`). If `x` is finite and exp(`x`) is far outside FP32's range, the result is an arbitrary
/// value outside that range.
#[inline(always)]
pub(super) fn approximate_exp(x: f64) -> f64 {
    // ln 2 in two parts. `LN_2_HIGH` has few enough bits that its product with `binade` is exact.
    const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff);
    const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    let clamped = x.clamp(-120.0, 120.0);
    let shifted = clamped * LOG2_E + ROUNDING_ADDEND;
    let binade = shifted - ROUNDING_ADDEND;
    let reduced = clamped - binade * LN_2_HIGH - binade * LN_2_LOW;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let result = evaluate_polynomial(&EXP_SERIES, reduced) * scale;
    if x.abs() < f64::INFINITY {
        result
    } else if x < 0.0 {
        0.0
    } else {
        x
    }
}

/// Estimates log(`x`).
#[inline(always)]
pub(super) fn approximate_log(x: f64) -> f64 {
    // Split x into a power of two and a factor between the square roots of 1/2 and 2.
    let exponent_field = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let factor = f64::from_bits(x.to_bits().wrapping_sub(exponent_field.wrapping_sub(1023) << 52));
    let binade = f64::from_bits(ROUNDING_ADDEND.to_bits() | exponent_field) - (ROUNDING_ADDEND + 1023.0);
    let s = (factor - 1.0) / (factor + 1.0);
    let result = binade * LN_2 + s * evaluate_polynomial(&LOG_SERIES, s * s);
    if (x > 0.0) & (x < f64::INFINITY) {
        result
    } else if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < 0.0 {
        f64::NAN
    } else {
        x
    }
}
