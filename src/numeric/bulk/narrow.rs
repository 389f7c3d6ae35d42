//! Rounded arithmetic on types of at most 32 bits, in a host float with more than twice their precision.
//!
//! In that host float a product is exact, no operation overflows or underflows, and double rounding of a sum,
//! quotient or square root gives the same result as a single rounding.

use super::estimate;
use super::host::{HostFloat, narrow_from_host, widen_to_single};
use super::lane::{FloatLane, LaneFlags, RawBits, defer_element, map_vectorised};
use crate::numeric::{BinaryOp, UnaryOp};

/// Applies `operation` to the widened elements of `sources`. `operation` returns the result and its flags,
/// and this function adds NV for a signalling NaN operand.
#[inline(always)]
fn map_widened<L: FloatLane, H: HostFloat, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    operation: impl Fn([H; N]) -> (L::RawBits, LaneFlags) + Copy,
) -> LaneFlags {
    map_vectorised(
        sources,
        out,
        #[inline(always)]
        move |operands: [L::RawBits; N]| {
            let (mut values, mut is_signalling) = ([H::zero(); N], false);
            for n in 0..N {
                values[n] = H::from_single(widen_to_single::<L>(operands[n]));
                is_signalling |= L::is_signalling(operands[n]);
            }
            let (result, raised) = operation(values);
            (result, raised | LaneFlags::from_invalid(is_signalling))
        },
    )
}

/// Calls `map_widened` with an always-inlined closure, so that the closure is compiled for each vector level.
macro_rules! map_lanes {
    ($host:ty, $sources:expr, $out:expr, |$operands:pat_param| $body:expr) => {
        map_widened::<L, $host, _>(
            $sources,
            $out,
            #[inline(always)]
            |$operands| $body,
        )
    };
}

/// Returns NV if `result` is a NaN and neither `a` nor `b` is.
#[inline(always)]
fn detect_invalid<H: HostFloat>(result: H, a: H, b: H) -> LaneFlags {
    LaneFlags::from_invalid(result.is_nan() & !(a.is_nan() | b.is_nan()))
}

/// Returns DZ if `result` is infinite and `operand` is finite.
#[inline(always)]
fn detect_divide_by_zero<H: HostFloat>(result: H, operand: H) -> LaneFlags {
    LaneFlags { divide_by_zero: result.is_infinite() & operand.is_finite(), ..LaneFlags::default() }
}

#[inline(always)]
fn round_result<L: FloatLane, H: HostFloat>(
    result: H,
    inexact: bool,
    raised: LaneFlags,
) -> (L::RawBits, LaneFlags) {
    let (bits, rounding_flags) = narrow_from_host::<L, H>(result, inexact);
    (bits, raised | rounding_flags)
}

#[inline(always)]
fn compute_sum<L: FloatLane, H: HostFloat>(a: H, b: H) -> (L::RawBits, LaneFlags) {
    let sum = a + b;
    let (bits, raised) = round_result::<L, H>(sum, sum.is_rounded_sum(a, b), detect_invalid(sum, a, b));
    // A tiny sum is always exact. Clearing `underflow` lets the compiler remove the tininess test.
    (bits, LaneFlags { underflow: false, ..raised })
}

/// Adds FP32 or BF16 operands in the host's `f32`, which has twice the lanes of `f64` but can overflow.
#[inline(always)]
fn compute_sum_in_single<L: FloatLane>(a: f32, b: f32) -> (L::RawBits, LaneFlags) {
    let (sum, dropped_bits) = (a + b, 32 - L::TYPE.get_bit_width());
    // Round to nearest even: add half an ulp, minus one if the retained bits are even, and truncate.
    let odd = sum.to_bits() >> dropped_bits & 1;
    let kept_bits =
        sum.to_bits().wrapping_add(((1 << dropped_bits) - 1 + odd * u32::from(dropped_bits != 0)) / 2)
            >> dropped_bits;
    let (result, finite) = (f32::from_bits(kept_bits << dropped_bits), a.is_finite() & b.is_finite());
    let inexact = finite & ((result != sum) | sum.is_rounded_sum(a, b));
    let raised = LaneFlags { overflow: finite & result.is_infinite(), inexact, ..detect_invalid(sum, a, b) };
    (if sum.is_nan() { L::get_canonical_nan() } else { RawBits::from_word(kept_bits.into()) }, raised)
}

#[inline(always)]
fn compute_quotient<L: FloatLane, H: HostFloat>(a: H, b: H) -> (L::RawBits, LaneFlags) {
    round_result::<L, H>(a / b, false, detect_invalid(a / b, a, b) | detect_divide_by_zero(a / b, a))
}

/// Rounds `result`, the host's value of a function of `x`, which must round as the exact value does.
#[inline(always)]
fn round_unary_result<L: FloatLane, H: HostFloat>(x: H, result: H) -> (L::RawBits, LaneFlags) {
    round_result::<L, H>(result, false, detect_invalid(result, x, x) | detect_divide_by_zero(result, x))
}

/// Rounds `result`, an estimate of a function of `x` that is exact if `exact` is set, else accurate to
/// `estimate::MAX_RELATIVE_ERROR`. Defers the element if that error could change the result or UF.
#[inline(always)]
fn round_estimate<L: FloatLane>(x: f64, result: f64, exact: bool) -> (L::RawBits, LaneFlags) {
    let margin = if exact { 0.0 } else { estimate::MAX_RELATIVE_ERROR };
    let special_flags = detect_invalid(result, x, x) | detect_divide_by_zero(result, x);
    let (bits, raised) = round_result::<L, f64>(result * (1.0 - margin), !exact, special_flags);
    let (upper_bits, upper_flags) = narrow_from_host::<L, f64>(result * (1.0 + margin), !exact);
    if (bits == upper_bits) & (raised.underflow == upper_flags.underflow) {
        (bits, raised)
    } else {
        defer_element()
    }
}

/// Returns whether `f32` has enough precision and range for arithmetic on the type `L`.
const fn can_compute_in_single<L: FloatLane>() -> bool {
    L::FORMAT.exponent_bits < 8
}

/// As `map_lanes`, in the narrowest host float that has enough precision and range.
macro_rules! map_narrowest_lanes {
    ($($arguments:tt)*) => {
        if const { can_compute_in_single::<L>() } { map_lanes!(f32, $($arguments)*) } else { map_lanes!(f64, $($arguments)*) }
    };
}

/// Computes ADD, SUB, MUL or DIV.
pub(super) fn compute_binary<L: FloatLane>(op: BinaryOp, sources: [&[u8]; 2], out: &mut [u8]) -> LaneFlags {
    let adds_in_single = const { !can_compute_in_single::<L>() && L::FORMAT.padding_bits == 0 };
    match op {
        BinaryOp::Add if adds_in_single => {
            map_lanes!(f32, sources, out, |[a, b]| compute_sum_in_single::<L>(a, b))
        }
        BinaryOp::Sub if adds_in_single => {
            map_lanes!(f32, sources, out, |[a, b]| compute_sum_in_single::<L>(a, -b))
        }
        BinaryOp::Add => map_narrowest_lanes!(sources, out, |[a, b]| compute_sum::<L, _>(a, b)),
        BinaryOp::Sub => map_narrowest_lanes!(sources, out, |[a, b]| compute_sum::<L, _>(a, -b)),
        BinaryOp::Mul => {
            map_narrowest_lanes!(sources, out, |[a, b]| round_result::<L, _>(
                a * b,
                false,
                detect_invalid(a * b, a, b)
            ))
        }
        BinaryOp::Div => map_narrowest_lanes!(sources, out, |[a, b]| compute_quotient::<L, _>(a, b)),
        _ => panic!("the {} vector loop does not support {op}", L::TYPE),
    }
}

pub(super) fn compute_fma<L: FloatLane>(sources: [&[u8]; 3], out: &mut [u8]) -> LaneFlags {
    map_narrowest_lanes!(sources, out, |[a, b, c]| {
        let (product, sum) = (a * b, (a * b).add_round_to_odd(c));
        round_result::<L, _>(sum, false, detect_invalid(product, a, b) | detect_invalid(sum, product, c))
    })
}

/// Computes EXP, LOG, RECIP, SQRT or RSQRT.
pub(super) fn compute_unary<L: FloatLane>(op: UnaryOp, source: &[u8], out: &mut [u8]) -> LaneFlags {
    match op {
        UnaryOp::Recip => map_narrowest_lanes!([source], out, |[x]| round_unary_result::<L, _>(x, x.recip())),
        UnaryOp::Sqrt => map_narrowest_lanes!([source], out, |[x]| round_unary_result::<L, _>(x, x.sqrt())),
        // Two FP64 roundings give an error of at most 2^-52, and no FP32 result is within 2^-51.7 of a tie.
        UnaryOp::Rsqrt => {
            map_lanes!(f64, [source], out, |[x]| round_unary_result::<L, _>(x, x.sqrt().recip()))
        }
        UnaryOp::Exp => map_lanes!(f64, [source], out, |[x]| {
            round_estimate::<L>(x, estimate::approximate_exp(x), (x == 0.0) | x.is_infinite())
        }),
        UnaryOp::Log => map_lanes!(f64, [source], out, |[x]| round_estimate::<L>(
            x,
            estimate::approximate_log(x),
            x == 1.0
        )),
        _ => panic!("{op} is not a rounded operation"),
    }
}
