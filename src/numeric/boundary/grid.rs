//! The representable magnitudes of a type, extended upward with an unbounded exponent.

use super::kernel::decode_finite;
use crate::isa::DataType;
use crate::numeric::format::{
    Coding, FloatFormat, TAPERED_SUBNORMAL_BIAS, encode_tapered_binade, get_integer_range,
};
use crate::numeric::real::Real;

/// One half, as a 128-bit fraction of an ulp.
pub(super) const HALF_ULP: u128 = 1 << 127;
/// The square root of two minus one, as a 128-bit fraction. E8M0 rounds the logarithm, so its ties lie there.
const LOGARITHMIC_HALF_ULP: u128 = 0x6a09_e667_f3bc_c908 << 64;

pub(super) const fn make_power_of_two(exponent: i32) -> Real {
    Real::new(false, 1, exponent)
}

impl Real {
    /// Returns `self` with at most `bit_count` significand bits. The last bit is sticky.
    pub(super) fn truncate_significand(self, bit_count: u32) -> Self {
        let shift = (128 - self.significand.leading_zeros()).saturating_sub(bit_count);
        let sticky = u128::from(self.significand.trailing_zeros() < shift);
        Self::new(self.negative, self.significand >> shift | sticky, self.exponent + shift as i32)
    }

    /// Returns a key that orders numbers by magnitude.
    pub(super) fn get_magnitude_key(self) -> Option<(i32, u128)> {
        (!self.is_zero()).then(|| (self.get_binade(), self.significand << self.significand.leading_zeros()))
    }
}

/// The representable magnitudes of one sign of a type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// The format, or `None` for an integer type.
    format: Option<&'static FloatFormat>,
    /// The largest magnitude. It is zero for the negative sign of an unsigned type.
    pub limit: Real,
    /// The exponent of the least nonzero magnitude.
    pub min_binade: i32,
    /// The exponent of the least normal magnitude.
    pub normal_binade: i32,
}

impl Grid {
    pub fn new(ty: DataType, negative: bool) -> Self {
        if !ty.is_float() {
            let (min, max) = get_integer_range(ty).into_inner();
            let limit = Real::from(if negative { -min } else { max });
            return Self { format: None, limit, min_binade: 0, normal_binade: 0 };
        }
        let format = FloatFormat::from_type(ty);
        let min_binade = match format.coding {
            Coding::Tapered => 1 - TAPERED_SUBNORMAL_BIAS,
            _ => format.min_exponent - format.fraction_bits as i32,
        };
        let limit = decode_finite(ty, format.max_finite).expect("`max_finite` is finite");
        Self { format: Some(format), limit, min_binade, normal_binade: format.min_exponent }
    }

    pub fn is_float(&self) -> bool {
        self.format.is_some()
    }

    pub fn is_logarithmic(&self) -> bool {
        self.format.is_some_and(|format| format.coding == Coding::Scale)
    }

    /// Returns the binade of `limit`, or 0 if `limit` is zero.
    pub fn get_max_binade(&self) -> i32 {
        if self.limit.is_zero() { 0 } else { self.limit.get_binade() }
    }

    /// Returns the maximum number of significant bits.
    pub fn get_precision(&self) -> u32 {
        self.format.map_or(self.get_max_binade() as u32, |format| format.fraction_bits) + 1
    }

    /// Returns the exponent of the ulp at the magnitude of `x`.
    pub fn get_ulp_exponent(&self, x: Real) -> i32 {
        let Some(format) = self.format else { return 0 };
        let binade = if x.is_zero() { self.min_binade } else { x.get_binade() };
        let fraction_bits = match format.coding {
            Coding::Tapered if binade < self.normal_binade => 0,
            Coding::Tapered => encode_tapered_binade(binade.min(self.get_max_binade())).1,
            _ => format.fraction_bits,
        };
        (binade - fraction_bits as i32).max(self.min_binade)
    }

    /// Splits the magnitude of `x`, which must be less than 2^127 ulps, into the representable magnitude at
    /// or below it and a 128-bit fraction of an ulp. The magnitude's significand counts ulps.
    pub fn split_magnitude(&self, x: Real) -> (Real, u128) {
        let exponent = self.get_ulp_exponent(x);
        let shift = exponent.abs_diff(x.exponent);
        if exponent <= x.exponent || x.is_zero() {
            return (Real::new(false, x.significand.unbounded_shl(shift), exponent), 0);
        }
        let mut fraction = if shift <= 128 {
            x.significand << (128 - shift)
        } else {
            x.significand.unbounded_shr(shift - 128) | 1
        };
        if self.is_logarithmic() && (HALF_ULP / 2..HALF_ULP).contains(&fraction) {
            fraction += HALF_ULP - LOGARITHMIC_HALF_ULP;
        }
        (Real::new(false, x.significand.unbounded_shr(shift), exponent), fraction)
    }

    /// Returns the representable `magnitude` plus `quarter_count` quarters of its ulp.
    pub fn add_quarter_ulps(&self, magnitude: Real, quarter_count: u32) -> Real {
        let exponent = self.get_ulp_exponent(magnitude);
        let offset = if self.is_logarithmic() && quarter_count == 2 {
            Real::new(false, LOGARITHMIC_HALF_ULP >> 64, exponent - 64)
        } else {
            Real::new(false, quarter_count.into(), exponent - 2)
        };
        (magnitude + offset).truncate_significand(100)
    }

    /// Returns the largest representable magnitude below the nonzero, representable `magnitude`.
    pub fn get_predecessor(&self, magnitude: Real) -> Real {
        self.split_magnitude(magnitude + -make_power_of_two(magnitude.get_binade() - 90)).0
    }
}
