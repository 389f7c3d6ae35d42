//! The general path of accumulation, which computes one element in integers.

use super::Accumulation;
use super::exact_sum::ExactSum;
use crate::isa::DataType::{Fp32, Fp64};
use crate::isa::Flags;
use crate::numeric::format::decode_element;
use crate::numeric::general::{add_values, multiply_values, propagate_nan};
use crate::numeric::real::ElementValue;
use crate::numeric::{BinaryOp, NumericOptions, RoundingControl};

/// Returns the FP32 number `initial` plus the products of `factors`, none of which is a signalling NaN.
pub(super) fn accumulate_element(
    options: NumericOptions,
    accumulation: Accumulation,
    initial: u32,
    factors: impl Iterator<Item = (f64, f64)>,
    flags: &mut Flags,
) -> u32 {
    let factors: Vec<_> = factors.map(|(left, right)| [left.to_bits(), right.to_bits()]).collect();
    let round =
        |value, flags: &mut Flags| options.round_value(Fp32, value, RoundingControl::ARITHMETIC, flags);
    let mut sum = u64::from(initial);
    for group in factors.chunks(accumulation.get_group_length()) {
        let mut products = group.iter().map(|&factors| multiply_factors(factors));
        let select_factor_nan = |result| options.select_nan(Fp64, Fp32, group.as_flattened(), result);
        sum = if accumulation == Accumulation::Unfused {
            let product = select_factor_nan(round(products.next().expect("a group is not empty"), flags));
            options.compute_binary(BinaryOp::Add, Fp32, product, sum, flags)
        } else {
            let addend = decode_element(Fp32, options.flush_input(Fp32, sum));
            let result = round(add_exactly(addend, products), flags);
            select_factor_nan(options.select_nan(Fp32, Fp32, &[sum], result))
        };
    }
    sum as u32
}

/// Returns the exact product of two FP64 `factors`.
fn multiply_factors(factors: [u64; 2]) -> ElementValue {
    let [left, right] = factors.map(|bits| decode_element(Fp64, bits));
    propagate_nan(left, right).unwrap_or_else(|| multiply_values(left, right))
}

/// Returns `addend` plus `products`. A signalling NaN or opposite infinities among the terms make the sum
/// invalid, whether or not another term is a quiet NaN.
fn add_exactly(addend: ElementValue, products: impl ExactSizeIterator<Item = ElementValue>) -> ElementValue {
    let add = |a, b| propagate_nan(a, b).unwrap_or_else(|| add_values(a, b));
    if products.len() == 1 {
        return products.fold(addend, add);
    }
    let (mut finite, mut infinite, mut nan) = (ExactSum::default(), None, None);
    for term in products.chain([addend]) {
        match term {
            ElementValue::Finite(x) => finite.add(x),
            ElementValue::Infinite { .. } => infinite = Some(infinite.map_or(term, |sum| add(sum, term))),
            ElementValue::Nan { .. } => nan = Some(nan.map_or(term, |sum| add(sum, term))),
        }
    }
    infinite.into_iter().chain(nan).reduce(add).unwrap_or_else(|| ElementValue::Finite(finite.to_real()))
}
