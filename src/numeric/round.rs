//! Rounding, and the encoding of rounded results in floating-point formats.

use super::format::{Coding, FloatFormat, TAPERED_SUBNORMAL_BIAS, encode_tapered_binade};
use super::real::{ElementValue, Real};
use super::{Rounding, RoundingControl};
use crate::isa::Flags;

/// The flags that every overflow raises: OF and NX.
pub(super) const OVERFLOW: Flags = Flags(Flags::OF.0 | Flags::NX.0);

/// Rounds the magnitude of `x` to a multiple of 2^`quantum`. Returns the multiplier and the inexact flag.
///
/// The result's code is `base` plus the multiplier. Ties-to-even and round-to-odd use the parity of that
/// code.
#[inline]
fn round_magnitude(x: Real, quantum: i32, base: u64, mode: Rounding) -> (u128, bool) {
    const HALF: u128 = 1 << 127;
    let shift = quantum.abs_diff(x.exponent);
    if quantum <= x.exponent {
        return (x.significand << shift, false);
    }
    let truncated = x.significand.unbounded_shr(shift);
    let discarded = if shift <= 128 { x.significand << (128 - shift) } else { u128::from(!x.is_zero()) };
    let is_odd = (truncated as u64 ^ base) & 1 != 0;
    let increments = match mode {
        Rounding::NearestEven => discarded > HALF - u128::from(is_odd),
        Rounding::NearestAway => discarded >= HALF,
        Rounding::NearestUp => discarded > HALF - u128::from(!x.negative),
        Rounding::TowardZero => false,
        Rounding::Down => discarded != 0 && x.negative,
        Rounding::Up => discarded != 0 && !x.negative,
        Rounding::Odd => discarded != 0 && !is_odd,
    };
    (truncated + u128::from(increments), discarded != 0)
}

/// Rounds `x` to an integer, and returns the integer and the inexact flag. If `x` exceeds every integer type,
/// the result is out of range too, and only its sign and low 64 bits are exact.
pub(super) fn round_to_integer(x: Real, mode: Rounding) -> (i128, bool) {
    let (magnitude, inexact) = round_magnitude(Real { exponent: x.exponent.min(64), ..x }, 0, 0, mode);
    (if x.negative { -(magnitude as i128) } else { magnitude as i128 }, inexact)
}

/// A rounded magnitude.
struct RoundedMagnitude {
    /// The code of the magnitude, or `None` if the magnitude exceeds the largest finite number.
    code: Option<u64>,
    inexact: bool,
    tiny: bool,
}

impl FloatFormat {
    /// Rounds `value` to this format and returns its code. Not for E8M0, which `convert_to_e8m0` handles.
    #[inline]
    pub(super) fn encode_value(
        &self,
        value: ElementValue,
        control: RoundingControl,
        flags: &mut Flags,
    ) -> u64 {
        match value {
            ElementValue::Finite(x) => self.encode_finite(x, control, flags),
            ElementValue::Nan { signalling } => {
                if signalling {
                    *flags |= Flags::NV;
                }
                self.canonical_nan
            }
            ElementValue::Infinite { negative } => self.encode_overflow(negative, control.saturate),
        }
    }

    /// Returns whether `x` is nonzero and of smaller magnitude than the smallest normal number.
    #[inline]
    pub(super) fn is_below_normal(&self, x: Real) -> bool {
        !x.is_zero() && x.get_binade() < self.min_exponent
    }

    /// Returns whether the nonzero `x` is tiny after rounding in `mode`.
    pub(super) fn is_tiny_after_rounding(&self, x: Real, mode: Rounding) -> bool {
        if self.coding == Coding::Tapered {
            self.round_tapered(x, mode).tiny
        } else {
            self.round_uniform(x, mode).tiny
        }
    }

    /// Returns the code of the zero with the sign `negative`. HiF8 has no negative zero.
    pub(super) fn encode_zero(&self, negative: bool) -> u64 {
        self.encode_sign(negative && self.coding != Coding::Tapered)
    }

    /// Returns the code of infinity, or of the largest finite number if `saturate` is set or the format has
    /// neither infinity nor NaN.
    pub(super) fn encode_overflow(&self, negative: bool, saturate: bool) -> u64 {
        self.encode_infinity(negative)
            .filter(|_| !saturate)
            .unwrap_or(self.encode_sign(negative) | self.max_finite)
    }

    #[inline]
    fn encode_finite(&self, x: Real, control: RoundingControl, flags: &mut Flags) -> u64 {
        let tapered = self.coding == Coding::Tapered;
        let RoundedMagnitude { code, inexact, tiny } = if x.is_zero() {
            RoundedMagnitude { code: Some(0), inexact: false, tiny: true }
        } else if tapered {
            self.round_tapered(x, control.rounding)
        } else {
            self.round_uniform(x, control.rounding)
        };
        let Some(code) = code else {
            *flags |= OVERFLOW;
            let stays_finite = match control.rounding {
                Rounding::TowardZero | Rounding::Odd => true,
                Rounding::Down => !x.negative,
                Rounding::Up => x.negative,
                Rounding::NearestEven | Rounding::NearestAway | Rounding::NearestUp => false,
            };
            return self.encode_overflow(x.negative, control.saturate || stays_finite);
        };
        if inexact {
            *flags |= if tiny { Flags::UF | Flags::NX } else { Flags::NX };
        }
        // HiF8 has no negative zero.
        self.encode_sign(x.negative && !(tapered && code == 0)) | code
    }

    #[inline]
    fn round_uniform(&self, x: Real, mode: Rounding) -> RoundedMagnitude {
        let fraction_bits = self.fraction_bits as i32;
        let binade = x.get_binade().max(self.min_exponent);
        let (units, inexact) = round_magnitude(x, binade - fraction_bits, 0, mode);
        // The addition carries the leading one, and any overflow of the fraction, into the exponent field.
        let code = ((((binade - self.min_exponent) as u128) << fraction_bits) + units) << self.padding_bits;
        // Tininess is detected with an unbounded exponent, where the next lower binade has one more bit.
        let tiny = x.get_binade() < self.min_exponent
            && round_magnitude(x, binade - fraction_bits - 1, 0, mode).0 < 2 << fraction_bits;
        RoundedMagnitude { code: (code <= self.max_finite.into()).then_some(code as u64), inexact, tiny }
    }

    fn round_tapered(&self, x: Real, mode: Rounding) -> RoundedMagnitude {
        let max_exponent = -self.min_exponent;
        let encode_binade = |binade: i32| {
            if binade < self.min_exponent {
                ((binade + TAPERED_SUBNORMAL_BIAS) as u64, 0)
            } else {
                encode_tapered_binade(binade)
            }
        };
        let binade = x.get_binade().max(1 - TAPERED_SUBNORMAL_BIAS);
        if binade > max_exponent {
            return RoundedMagnitude { code: None, inexact: true, tiny: false };
        }
        let (first_code, fraction_bits) = encode_binade(binade);
        let base = first_code - (1 << fraction_bits);
        let (units, inexact) = round_magnitude(x, binade - fraction_bits as i32, base, mode);
        // HiF8 codes are not monotonic in magnitude, so a carry must look up the code of the next binade.
        let carried = units == 2 << fraction_bits;
        let code = if carried {
            (binade < max_exponent).then(|| encode_binade(binade + 1).0)
        } else {
            Some(base + units as u64).filter(|&code| code != self.get_overflow_code())
        };
        RoundedMagnitude { code, inexact, tiny: binade + i32::from(carried) < self.min_exponent }
    }
}
