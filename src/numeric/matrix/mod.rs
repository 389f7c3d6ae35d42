//! The arithmetic of a matrix block: accumulation, the reductions and the conversion of the result.
//!
//! `general` defines every floating-point sum. `vectorised` computes the same bits and flags with host floats,
//! and leaves to `general` the elements that meet an infinity, a NaN or a tiny number.
//!
//! ```
//! use pto_cosim::isa::{DataType, Flags};
//! use pto_cosim::numeric::NumericOptions;
//! use pto_cosim::numeric::matrix::{Accumulation, MatrixInput, MatrixProduct};
//!
//! let input = |elements| MatrixInput { ty: DataType::S8, elements, scales: None };
//! let (a, b) = (input(&[2, 3]), input(&[10, 0xff]));
//! let product = MatrixProduct { rows: 1, columns: 1, depth: 2, a, b, c: None, c_scales: None, bias: None };
//! let mut flags = Flags::NONE;
//! assert_eq!(product.accumulate(NumericOptions::default(), Accumulation::Sequential, &mut flags), [17]);
//! ```

mod accumulation;
mod convert;
mod exact_sum;
mod general;
mod input;
#[cfg(test)]
mod tests;
mod vectorised;

pub use accumulation::{Accumulation, ParseAccumulationError};
pub use convert::{Converter, is_legal_quant_word, is_legal_slope_word};
pub use input::MatrixInput;

use super::real::{ElementValue, Real};
use super::{BinaryOp, NumericOptions, RoundingControl, format};
use crate::isa::{DataType, Flags};

/// The operands of one PE's product. Matrices are row-major with no gaps, and have little-endian elements.
#[derive(Clone, Copy, Debug)]
pub struct MatrixProduct<'a> {
    /// M.
    pub rows: usize,
    /// N.
    pub columns: usize,
    /// K.
    pub depth: usize,
    /// The M x K matrix A, with M x G scales.
    pub a: MatrixInput<'a>,
    /// The K x N matrix B, with G x N scales.
    pub b: MatrixInput<'a>,
    /// The M x N initial accumulators.
    pub c: Option<&'a [u8]>,
    /// The M exponents by which the rows of `c` are divided.
    pub c_scales: Option<&'a [u8]>,
    /// The N addends.
    pub bias: Option<&'a [u8]>,
}

fn read_words(bytes: &[u8]) -> impl Iterator<Item = u32> + Clone {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

impl MatrixProduct<'_> {
    /// Returns the M x N accumulators after Bias: FP32 if the inputs are floats, and else 32-bit integers.
    pub fn accumulate(
        &self,
        options: NumericOptions,
        accumulation: Accumulation,
        flags: &mut Flags,
    ) -> Vec<u32> {
        let (rows, columns, depth) = (self.rows, self.columns, self.depth);
        let mut sums = self.c.map_or_else(|| vec![0; rows * columns], |c| read_words(c).collect());
        let bias = self.bias.into_iter().flat_map(|bias| read_words(bias).cycle());
        if !self.a.ty.is_float() {
            let (a, b) = (self.a.to_integers(rows * depth), self.b.to_integers(depth * columns));
            for (sums, a_row) in sums.chunks_mut(columns).zip(a.chunks(depth)) {
                vectorised::accumulate_integers(sums, a_row, &b);
            }
            sums.iter_mut().zip(bias).for_each(|(sum, addend)| *sum = sum.wrapping_add(addend));
            return sums;
        }

        for (sums, &exponent) in sums.chunks_mut(columns).zip(self.c_scales.unwrap_or_default()) {
            sums.iter_mut().for_each(|sum| *sum = divide_by_power_of_two(options, *sum, exponent, flags));
        }
        let a = self.a.to_doubles(options, (rows, depth), input::DepthAxis::Columns, flags);
        let b = self.b.to_doubles(options, (depth, columns), input::DepthAxis::Rows, flags);
        let mut row = vectorised::RowAccumulator::new(columns);
        for (sums, a_row) in sums.chunks_mut(columns).zip(a.chunks(depth)) {
            row.accumulate(accumulation, sums, a_row, &b);
            for (column, sum) in sums.iter_mut().enumerate() {
                *sum = row.get_result(column, flags).unwrap_or_else(|| {
                    let factors = a_row.iter().copied().zip(b[column..].iter().copied().step_by(columns));
                    general::accumulate_element(options, accumulation, *sum, factors, flags)
                });
            }
        }
        for (sum, addend) in sums.iter_mut().zip(bias) {
            *sum = options.compute_binary(BinaryOp::Add, DataType::Fp32, (*sum).into(), addend.into(), flags)
                as u32;
        }
        sums
    }
}

/// Returns the FP32 number `bits` times 2^-`exponent`, rounded. An infinity or a NaN is returned unchanged.
fn divide_by_power_of_two(options: NumericOptions, bits: u32, exponent: u8, flags: &mut Flags) -> u32 {
    match format::decode_element(DataType::Fp32, options.flush_input(DataType::Fp32, bits.into())) {
        ElementValue::Finite(x) => {
            let scaled = ElementValue::Finite(Real { exponent: x.exponent - i32::from(exponent), ..x });
            options.round_value(DataType::Fp32, scaled, RoundingControl::ARITHMETIC, flags) as u32
        }
        _ => bits,
    }
}

/// Returns the maximum of `initial` and the accumulators `elements`, of type `ty`, or that of their magnitudes.
pub fn reduce_maxima(
    options: NumericOptions,
    ty: DataType,
    elements: &[u32],
    initial: Option<u32>,
    uses_magnitudes: bool,
    flags: &mut Flags,
) -> u32 {
    let mut maximum = None;
    for element in elements.iter().copied().chain(initial) {
        let element = match ty {
            _ if !uses_magnitudes => element,
            DataType::Fp32 => element & i32::MAX as u32,
            DataType::S32 => (element as i32).checked_abs().unwrap_or_else(|| {
                *flags |= Flags::OF;
                i32::MAX
            }) as u32,
            _ => element,
        };
        let select = |maximum| options.compute_binary(BinaryOp::Max, ty, maximum, element.into(), flags);
        maximum = Some(maximum.map_or(element.into(), select));
    }
    maximum.unwrap_or(0) as u32
}
