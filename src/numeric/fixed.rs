//! Wide fixed-point numbers, for exp and log.

use super::real::Real;
use std::array;
use std::ops::{Add, Mul, Neg, Sub};

/// A two's-complement fixed-point number in `N` limbs, least significant first. The top 12 bits are the
/// integer part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FixedPoint<const N: usize>([u64; N]);

const INTEGER_BITS: u32 = 12;

impl<const N: usize> FixedPoint<N> {
    const FRACTION_BITS: i32 = 64 * N as i32 - INTEGER_BITS as i32;
    pub const ZERO: Self = Self([0; N]);

    /// Converts `x`, truncating toward zero. The significand of `x` has at most 64 bits.
    pub fn new(x: Real) -> Self {
        let position = x.exponent + Self::FRACTION_BITS;
        let magnitude =
            Self(array::from_fn(|limb| shift_left(x.significand as u64, position - 64 * limb as i32)));
        if x.negative { -magnitude } else { magnitude }
    }

    /// Returns 2^`exponent`.
    pub fn from_power_of_two(exponent: i32) -> Self {
        Self::new(Real::new(false, 1, exponent))
    }

    pub fn is_negative(self) -> bool {
        self.0[N - 1] >> 63 != 0
    }

    /// Returns the number truncated to its `M` most significant limbs.
    pub fn truncate_limbs<const M: usize>(self) -> FixedPoint<M> {
        FixedPoint(array::from_fn(|limb| self.0[limb + N - M]))
    }

    /// Returns the value as an `f64`, with an absolute error of at most 2^-40.
    pub fn to_f64(self) -> f64 {
        self.0[N - 1] as i64 as f64 / (1u64 << (64 - INTEGER_BITS)) as f64
    }

    /// Returns the exact product of `self` and `factor`.
    pub fn multiply_by_integer(self, factor: i32) -> Self {
        let mut carry = 0;
        let product = Self(self.0.map(|limb| {
            carry = (carry >> 64) + u128::from(limb) * u128::from(factor.unsigned_abs());
            carry as u64
        }));
        if factor < 0 { -product } else { product }
    }

    /// Returns the truncated quotient of the non-negative `self` and `divisor`.
    pub fn divide_by_integer(mut self, divisor: u32) -> Self {
        let mut remainder = 0;
        for limb in self.0.iter_mut().rev() {
            let dividend = remainder << 64 | u128::from(*limb);
            (*limb, remainder) = ((dividend / u128::from(divisor)) as u64, dividend % u128::from(divisor));
        }
        self
    }

    /// Returns the number truncated to its `bit_count` leading bits. `bit_count` is at most 64.
    pub fn get_leading_bits(self, bit_count: u32) -> Real {
        let negative = self.is_negative();
        let limbs = if negative { -self } else { self }.0;
        let Some(top_limb) = limbs.iter().rposition(|&limb| limb != 0) else { return Real::new_zero(false) };
        let lowest_bit = 64 * top_limb as i32 + limbs[top_limb].ilog2() as i32 + 1 - bit_count as i32;
        let bits = (0..N).fold(0, |bits, limb| bits | shift_left(limbs[limb], 64 * limb as i32 - lowest_bit));
        Real::new(negative, bits.into(), lowest_bit - Self::FRACTION_BITS)
    }
}

/// Shifts `bits` left by any `distance`, or right if `distance` is negative.
fn shift_left(bits: u64, distance: i32) -> u64 {
    if distance < 0 {
        bits.unbounded_shr(distance.unsigned_abs())
    } else {
        bits.unbounded_shl(distance as u32)
    }
}

impl<const N: usize> Add for FixedPoint<N> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let mut carry = 0;
        Self(array::from_fn(|limb| {
            carry = (carry >> 64) + u128::from(self.0[limb]) + u128::from(other.0[limb]);
            carry as u64
        }))
    }
}

impl<const N: usize> Sub for FixedPoint<N> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        let mut borrow = 0;
        Self(array::from_fn(|limb| {
            borrow = (borrow >> 64) + i128::from(self.0[limb]) - i128::from(other.0[limb]);
            borrow as u64
        }))
    }
}

impl<const N: usize> Neg for FixedPoint<N> {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl<const N: usize> Mul for FixedPoint<N> {
    type Output = Self;
    /// Returns the truncated product. Both operands must be non-negative.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let mut halves = [[0; N]; 2];
        let product = halves.as_flattened_mut();
        for (i, &a) in self.0.iter().enumerate() {
            let mut carry = 0;
            for (j, &b) in other.0.iter().enumerate() {
                carry = (carry >> 64) + u128::from(a) * u128::from(b) + u128::from(product[i + j]);
                product[i + j] = carry as u64;
            }
            product[i + N] = (carry >> 64) as u64;
        }
        Self(array::from_fn(|i| product[N + i] << INTEGER_BITS | product[N + i - 1] >> (64 - INTEGER_BITS)))
    }
}
