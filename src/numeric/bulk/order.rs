//! The operations that only order their operands: comparisons, MIN and MAX.

use super::lane::{FloatLane, LaneFlags, RawBits, map_vectorised};
use crate::numeric::Comparison;
use num_traits::Zero;

/// A type whose elements can be ordered.
pub(super) trait OrderedLane {
    type Bits: RawBits;

    /// Returns `[a < b, a == b, a > b]`, and whether `a` or `b` is a signalling NaN.
    fn compare_operands(a: Self::Bits, b: Self::Bits) -> ([bool; 3], bool);

    /// Returns the maximum of `a` and `b` if `MAX`, else the minimum, and whether either is a signalling NaN.
    fn select_min_max<const MAX: bool>(a: Self::Bits, b: Self::Bits) -> (Self::Bits, bool);
}

macro_rules! impl_ordered_lane {
    ($($integer:ty)*) => {$(
        impl OrderedLane for $integer {
            type Bits = Self;
            #[inline(always)]
            fn compare_operands(a: Self, b: Self) -> ([bool; 3], bool) {
                ([a < b, a == b, a > b], false)
            }
            #[inline(always)]
            fn select_min_max<const MAX: bool>(a: Self, b: Self) -> (Self, bool) {
                (if MAX { a.max(b) } else { a.min(b) }, false)
            }
        }
    )*};
}
impl_ordered_lane!(u8 u16 u32 u64 i8 i16 i32 i64);

/// Returns an unsigned key for `bits` that is monotonic in the value, with -0 below +0.
#[inline(always)]
fn compute_order_key<L: FloatLane>(bits: L::RawBits) -> L::RawBits {
    if bits >= L::get_sign_mask() { !bits } else { bits | L::get_sign_mask() }
}

impl<L: FloatLane> OrderedLane for L {
    type Bits = L::RawBits;

    #[inline(always)]
    fn compare_operands(a: L::RawBits, b: L::RawBits) -> ([bool; 3], bool) {
        let ordered = !(L::is_nan(a) | L::is_nan(b));
        let equal = (a == b) | ((a | b) & !L::get_sign_mask()).is_zero();
        let less = compute_order_key::<L>(a) < compute_order_key::<L>(b);
        (
            [ordered & !equal & less, ordered & equal, ordered & !equal & !less],
            L::is_signalling(a) | L::is_signalling(b),
        )
    }

    #[inline(always)]
    fn select_min_max<const MAX: bool>(a: L::RawBits, b: L::RawBits) -> (L::RawBits, bool) {
        let selects_b =
            L::is_nan(a) | (!L::is_nan(b) & ((compute_order_key::<L>(a) < compute_order_key::<L>(b)) == MAX));
        let selected = if selects_b { b } else { a };
        (
            if L::is_nan(selected) { L::get_canonical_nan() } else { selected },
            L::is_signalling(a) | L::is_signalling(b),
        )
    }
}

/// Writes the elementwise maximum of `sources` to `out` if `MAX`, else the minimum.
pub(super) fn compute_min_max<L: OrderedLane, const MAX: bool>(
    sources: [&[u8]; 2],
    out: &mut [u8],
) -> LaneFlags {
    map_vectorised(
        sources,
        out,
        #[inline(always)]
        |[a, b]| {
            let (result, is_signalling) = L::select_min_max::<MAX>(a, b);
            (result, LaneFlags::from_invalid(is_signalling))
        },
    )
}

/// Sets byte `i` of `out` to the result of `comparison` on element `i`: 1 or 0.
pub(super) fn compare_elements<L: OrderedLane>(
    comparison: Comparison,
    sources: [&[u8]; 2],
    out: &mut [u8],
) -> LaneFlags {
    use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
    let if_less = matches!(comparison, Lt | Le);
    let if_equal = matches!(comparison, Eq | Ne | Le | Ge);
    let if_greater = matches!(comparison, Gt | Ge);
    let inverted = comparison == Ne;
    map_vectorised(
        sources,
        out,
        #[inline(always)]
        move |[a, b]| {
            let ([less, equal, greater], is_signalling) = L::compare_operands(a, b);
            let result = ((less & if_less) | (equal & if_equal) | (greater & if_greater)) != inverted;
            (u8::from(result), LaneFlags::from_invalid(is_signalling))
        },
    )
}
