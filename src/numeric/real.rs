//! Format-independent real numbers, and their arithmetic in integers.

use std::ops::{Add, Div, Mul, Neg};

/// The decoded value of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ElementValue {
    Finite(Real),
    Infinite { negative: bool },
    Nan { signalling: bool },
}

/// The number `significand * 2^exponent`, with a sign. Zero is signed too.
///
/// A result that does not fit is truncated to more than 55 bits and has its last (sticky) bit set, so it
/// rounds to any format as the exact result would. Operands must be exact, with a significand of at most 106
/// bits for addition and 53 bits for the other operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Real {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Real {
    pub const ONE: Self = Self::new(false, 1, 0);

    pub const fn new(negative: bool, significand: u128, exponent: i32) -> Self {
        Self { negative, significand, exponent }
    }

    pub const fn new_zero(negative: bool) -> Self {
        Self::new(negative, 0, 0)
    }

    pub const fn is_zero(self) -> bool {
        self.significand == 0
    }

    /// Returns floor(log2(|`self`|)). `self` must be nonzero.
    pub const fn get_binade(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    /// Returns the same nonzero number with its leading one shifted left to bit `position`. The leading one
    /// must not be above `position` already.
    pub const fn with_leading_bit(self, position: u32) -> Self {
        let shift = position - self.significand.ilog2();
        Self::new(self.negative, self.significand << shift, self.exponent - shift as i32)
    }

    /// As `with_leading_bit`, but uses bit `position + 1` if that makes the exponent even.
    const fn with_even_exponent(self, position: u32) -> Self {
        let aligned = self.with_leading_bit(position);
        if aligned.exponent % 2 == 0 { aligned } else { aligned.with_leading_bit(position + 1) }
    }

    /// Returns the square root. `self` must be positive.
    pub fn compute_sqrt(self) -> Self {
        let square = self.with_even_exponent(124);
        Self::new(false, compute_sticky_sqrt(square.significand, false), square.exponent / 2)
    }

    /// Returns the reciprocal of the square root. `self` must be positive.
    pub fn compute_rsqrt(self) -> Self {
        // Divide 2^176 by the significand in two steps. Flooring the quotient does not change the floor of
        // its root.
        let Self { significand: divisor, exponent, .. } = self.with_even_exponent(52);
        let (quotient_high, remainder) = ((1 << 112) / divisor, ((1 << 112) % divisor) << 64);
        let root =
            compute_sticky_sqrt((quotient_high << 64) | (remainder / divisor), remainder % divisor != 0);
        Self::new(false, root, -(176 + exponent) / 2)
    }

    /// Returns the remainder of floored division by the nonzero `divisor`. The result has the sign of
    /// `divisor`.
    pub fn compute_floored_remainder(self, divisor: Self) -> Self {
        let exponent_gap = self.exponent - divisor.exponent;
        let significand = if exponent_gap < 0 {
            // A divisor shifted left by 64 bits exceeds every dividend, so the shift is limited to 64.
            self.significand % (divisor.significand << exponent_gap.unsigned_abs().min(64))
        } else {
            let initial = (self.significand << (exponent_gap % 64)) % divisor.significand;
            (0..exponent_gap / 64).fold(initial, |remainder, _| (remainder << 64) % divisor.significand)
        };
        let truncated = Self::new(self.negative, significand, self.exponent.min(divisor.exponent));
        if truncated.is_zero() {
            Self::new_zero(divisor.negative)
        } else if self.negative == divisor.negative {
            truncated
        } else {
            truncated + divisor
        }
    }
}

/// Returns the integer square root of `square`, with bit 0 set if the root is inexact or `inexact` is set.
fn compute_sticky_sqrt(square: u128, inexact: bool) -> u128 {
    let root = square.isqrt();
    root | u128::from(inexact || root * root != square)
}

impl From<i128> for Real {
    fn from(integer: i128) -> Self {
        Self::new(integer < 0, integer.unsigned_abs(), 0)
    }
}

impl Neg for Real {
    type Output = Self;
    fn neg(self) -> Self {
        Self { negative: !self.negative, ..self }
    }
}

impl Add for Real {
    type Output = Self;
    /// Returns the sum. Exact cancellation gives +0, as in every rounding mode but RDN.
    #[inline]
    fn add(self, other: Self) -> Self {
        let (a, b) = match (self.is_zero(), other.is_zero()) {
            (true, true) => return Self::new_zero(self.negative && other.negative),
            (true, false) => return other,
            (false, true) => return self,
            (false, false) => (self.with_leading_bit(126), other.with_leading_bit(126)),
        };
        let (large, small) =
            if (a.exponent, a.significand) < (b.exponent, b.significand) { (b, a) } else { (a, b) };
        let exponent_gap = large.exponent.abs_diff(small.exponent).min(127);
        let aligned =
            small.significand >> exponent_gap | u128::from(small.significand.trailing_zeros() < exponent_gap);
        let sum =
            if a.negative == b.negative { large.significand + aligned } else { large.significand - aligned };
        Self::new(large.negative && sum != 0, sum, large.exponent)
    }
}

impl Mul for Real {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let negative = self.negative != other.negative;
        Self::new(negative, self.significand * other.significand, self.exponent + other.exponent)
    }
}

impl Div for Real {
    type Output = Self;
    /// Returns the quotient. `divisor` must be nonzero.
    fn div(self, divisor: Self) -> Self {
        let negative = self.negative != divisor.negative;
        if self.is_zero() {
            return Self::new_zero(negative);
        }
        let dividend = self.with_leading_bit(divisor.significand.ilog2() + 62);
        let quotient = dividend.significand / divisor.significand;
        let inexact = quotient * divisor.significand != dividend.significand;
        Self::new(negative, quotient | u128::from(inexact), dividend.exponent - divisor.exponent)
    }
}
