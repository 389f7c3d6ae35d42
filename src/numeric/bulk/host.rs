//! Branch-free conversion of narrow floats to a wider host float and back.

use super::lane::{FloatLane, LaneFlags, RawBits};
use crate::isa::DataType;
use crate::numeric::format::Coding;
use num_traits::{Float, One, WrappingAdd, WrappingSub};

/// A floating-point type of the host: `f32` or `f64`.
pub(super) trait HostFloat: Float {
    type Bits: RawBits;
    const FRACTION_BITS: u32;
    const BIAS: i32;
    fn to_raw_bits(self) -> Self::Bits;
    fn from_raw_bits(bits: Self::Bits) -> Self;
    fn from_single(single: f32) -> Self;
    fn to_single(self) -> f32;

    #[inline(always)]
    fn from_power_of_two(exponent: i32) -> Self {
        Self::from_raw_bits(Self::Bits::from_word(((exponent + Self::BIAS) as u64) << Self::FRACTION_BITS))
    }

    /// Returns whether `self`, the sum of the finite `a` and `b`, was rounded. Subtracting the larger operand
    /// from the sum is exact.
    #[inline(always)]
    fn is_rounded_sum(self, a: Self, b: Self) -> bool {
        (self - a != b) | (self - b != a)
    }

    /// Returns the rounded sum and its exact rounding error (the 2Sum algorithm).
    #[inline(always)]
    fn compute_two_sum(self, other: Self) -> (Self, Self) {
        let sum = self + other;
        let other_part = sum - self;
        (sum, (self - (sum - other_part)) + (other - other_part))
    }

    /// Returns the sum rounded to odd. Rounding this result again to fewer bits equals rounding the exact
    /// sum.
    #[inline(always)]
    fn add_round_to_odd(self, other: Self) -> Self {
        let (sum, error) = self.compute_two_sum(other);
        let rounded_away = (sum.to_raw_bits() ^ error.to_raw_bits()) >> (8 * size_of::<Self>() - 1);
        let odd_sum = Self::from_raw_bits(sum.to_raw_bits().wrapping_sub(&rounded_away) | Self::Bits::one());
        // `error` is a NaN if `sum` is not finite, so the comparison then selects `sum`.
        if error.abs() > Self::zero() { odd_sum } else { sum }
    }
}

macro_rules! impl_host_float {
    ($($float:ty, $bits:ty;)*) => {$(
        impl HostFloat for $float {
            type Bits = $bits;
            const FRACTION_BITS: u32 = Self::MANTISSA_DIGITS - 1;
            const BIAS: i32 = Self::MAX_EXP - 1;
            #[inline(always)]
            fn to_raw_bits(self) -> $bits {
                self.to_bits()
            }
            #[inline(always)]
            fn from_raw_bits(bits: $bits) -> Self {
                Self::from_bits(bits)
            }
            #[inline(always)]
            fn from_single(single: f32) -> Self {
                single as Self
            }
            #[inline(always)]
            fn to_single(self) -> f32 {
                self as f32
            }
        }
    )*};
}
impl_host_float!(f32, u32; f64, u64;);

/// Returns the exact value of the element `bits`, whose type has at most 32 bits.
#[inline(always)]
pub(super) fn widen_to_single<L: FloatLane>(bits: L::RawBits) -> f32 {
    let format = L::FORMAT;
    let aligned = (bits.to_word() as u32) << (32 - L::TYPE.get_bit_width());
    if format.exponent_bits == 8 {
        return f32::from_bits(aligned);
    }
    let sign = aligned & 1 << 31;
    let fields = (aligned ^ sign) >> (8 - format.exponent_bits);
    let min_normal = f32::from_power_of_two(format.min_exponent);
    let first_special = (format.get_overflow_code() as u32) << (23 - format.fraction_bits);
    let magnitude = if fields < 1 << 23 {
        (f32::from_bits(fields | min_normal.to_bits()) - min_normal).to_bits()
    } else if fields < first_special {
        fields + (min_normal.to_bits() - (1 << 23))
    } else {
        fields | f32::INFINITY.to_bits()
    };
    f32::from_bits(sign | magnitude)
}

/// Rounds the host float `value` to nearest even in the narrower type `L`. `inexact` means that `value` was
/// already rounded, in a way that does not change this result.
#[inline(always)]
pub(super) fn narrow_from_host<L: FloatLane, H: HostFloat>(
    value: H,
    inexact: bool,
) -> (L::RawBits, LaneFlags) {
    let format = L::FORMAT;
    let magnitude = value.abs();
    let (bits, changed, exceeds_max) = if const { matches!(L::TYPE, DataType::Fp32) } {
        let single = value.to_single();
        (
            L::RawBits::from_word(single.to_bits().into()),
            H::from_single(single) != value,
            single.is_infinite(),
        )
    } else {
        narrow_by_addition::<L, H>(value)
    };
    let finite = magnitude < H::infinity();
    let inexact = finite & (inexact | changed | exceeds_max);
    // The smallest value that rounds up to the minimum normal number when the exponent is unbounded.
    let tiny_threshold = H::from_power_of_two(format.min_exponent)
        - H::from_power_of_two(format.min_exponent - format.fraction_bits as i32 - 2);
    let underflow = inexact & (magnitude < tiny_threshold);
    let nan = value.is_nan() | (exceeds_max & (format.coding == Coding::OneNan));
    let raised = LaneFlags { overflow: finite & exceeds_max, underflow, inexact, ..LaneFlags::default() };
    (if nan { L::get_canonical_nan() } else { bits }, raised)
}

/// Rounds `value` to `L`. Returns the element, whether it is inexact, and whether it exceeds the largest
/// finite number.
#[inline(always)]
fn narrow_by_addition<L: FloatLane, H: HostFloat>(value: H) -> (L::RawBits, bool, bool) {
    let format = L::FORMAT;
    let dropped_bits = (H::FRACTION_BITS - format.fraction_bits) as usize;
    let binade_count = (format.max_finite >> (format.padding_bits + format.fraction_bits)) as i32;
    let (min_normal, max_magnitude) =
        (H::from_power_of_two(format.min_exponent), H::from_power_of_two(format.min_exponent + binade_count));
    let magnitude = if value.abs() < max_magnitude { value.abs() } else { max_magnitude };
    let binade = H::from_raw_bits(magnitude.to_raw_bits() & H::infinity().to_raw_bits());
    let binade = if binade > min_normal { binade } else { min_normal };
    // `rounding_addend` has the ulp of the result, so the host's addition rounds at that bit.
    let rounding_addend = binade * H::from_power_of_two(dropped_bits as i32);
    let sum = magnitude + rounding_addend;
    let units = sum.to_raw_bits().wrapping_sub(&rounding_addend.to_raw_bits());
    let code =
        units.wrapping_add(&(binade.to_raw_bits().wrapping_sub(&min_normal.to_raw_bits()) >> dropped_bits));
    let code = code << format.padding_bits as usize;
    let sign = (value.to_raw_bits() >> (8 * size_of::<H>() - L::TYPE.get_bit_width() as usize))
        & H::Bits::from_word(format.get_sign_mask());
    (
        L::RawBits::from_word((sign | code).to_word()),
        sum - rounding_addend != magnitude,
        code > H::Bits::from_word(format.max_finite),
    )
}
