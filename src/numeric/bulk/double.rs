//! Rounded arithmetic in FP64. The host's result is used where NX is the only possible flag, and an exact
//! residual determines NX. All other elements are deferred to the general path.

use super::host::HostFloat;
use super::lane::{LaneFlags, defer_element, map_vectorised};
use crate::numeric::{BinaryOp, UnaryOp};

/// Returns whether the magnitude `x` is in the range where products, quotients and residuals neither overflow
/// nor underflow.
#[inline(always)]
fn is_in_safe_range(x: f64) -> bool {
    (x == 0.0) | ((x > f64::from_power_of_two(-400)) & (x < f64::from_power_of_two(400)))
}

/// Applies `operation`, which returns the result and the inexact flag, to each element. Defers an element if
/// an operand is outside the safe range or the result is not finite.
#[inline(always)]
fn map_doubles<const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    operation: impl Fn([f64; N]) -> (f64, bool) + Copy,
) -> LaneFlags {
    map_vectorised(
        sources,
        out,
        #[inline(always)]
        move |operands: [u64; N]| {
            let (mut values, mut in_safe_range) = ([0.0; N], true);
            for n in 0..N {
                values[n] = f64::from_bits(operands[n]);
                in_safe_range &= is_in_safe_range(values[n].abs());
            }
            let (result, inexact) = operation(values);
            if in_safe_range & result.is_finite() {
                (result.to_bits(), LaneFlags { inexact, ..LaneFlags::default() })
            } else {
                defer_element()
            }
        },
    )
}

/// Calls `map_doubles` with an always-inlined closure, so that the closure is compiled for each vector level.
macro_rules! map_lanes {
    ($sources:expr, $out:expr, |$operands:pat_param| $body:expr) => {
        map_doubles(
            $sources,
            $out,
            #[inline(always)]
            |$operands| $body,
        )
    };
}

/// Returns whether the exact value of `a * b` differs from `product`.
#[inline(always)]
fn is_inexact_product(a: f64, b: f64, product: f64) -> bool {
    a.mul_add(b, -product) != 0.0
}

/// Marks every element of `out` as deferred to the general path.
pub(super) fn defer_all_elements(out: &mut [u8]) -> LaneFlags {
    let (byte, raised) = defer_element();
    out.fill(byte);
    raised
}

/// Computes ADD, SUB, MUL or DIV.
pub(super) fn compute_binary(op: BinaryOp, sources: [&[u8]; 2], out: &mut [u8]) -> LaneFlags {
    match op {
        BinaryOp::Add => map_lanes!(sources, out, |[a, b]| (a + b, (a + b).is_rounded_sum(a, b))),
        BinaryOp::Sub => map_lanes!(sources, out, |[a, b]| (a - b, (a - b).is_rounded_sum(a, -b))),
        BinaryOp::Mul => map_lanes!(sources, out, |[a, b]| (a * b, is_inexact_product(a, b, a * b))),
        BinaryOp::Div => map_lanes!(sources, out, |[a, b]| (a / b, is_inexact_product(a / b, b, a))),
        _ => panic!("the FP64 vector loop does not support {op}"),
    }
}

pub(super) fn compute_fma(sources: [&[u8]; 3], out: &mut [u8]) -> LaneFlags {
    map_lanes!(sources, out, |[a, b, c]| {
        // Compute the exact error of the fused multiply-add with the Boldo-Muller algorithm.
        let (result, product) = (a.mul_add(b, c), a * b);
        let (low, lowest) = c.compute_two_sum(a.mul_add(b, -product));
        let (high, middle) = product.compute_two_sum(low);
        (result, ((high - result) + middle) + lowest != 0.0)
    })
}

/// Computes RECIP or SQRT, and defers every element of EXP, LOG or RSQRT.
pub(super) fn compute_unary(op: UnaryOp, source: &[u8], out: &mut [u8]) -> LaneFlags {
    match op {
        UnaryOp::Recip => map_lanes!([source], out, |[x]| (x.recip(), is_inexact_product(x.recip(), x, 1.0))),
        UnaryOp::Sqrt => {
            map_lanes!([source], out, |[x]| (x.sqrt(), is_inexact_product(x.sqrt(), x.sqrt(), x)))
        }
        _ => defer_all_elements(out),
    }
}
