//! Accumulates one row of D with host arithmetic, in loops over its columns that vectorise.
//!
//! A product of two inputs is exact in `f64`. Its sum with the accumulator is computed exactly as two `f64`s,
//! rounded to odd, and then rounded to `f32`, which equals one rounding. No numeric choice of a DUT affects a
//! step whose operands and result are zero or normal, and the columns with any other step are deferred.

use super::Accumulation;
use crate::isa::Flags;
use crate::numeric::bulk::run_vectorised;

/// The status bit of a column in which some step was inexact.
const INEXACT: u64 = 1;
/// The status bit of a column that the general path must compute.
const DEFERRED: u64 = 2;

/// Adds the product of the row `a_row` and the matrix `b` to `sums`, modulo 2^32.
pub(super) fn accumulate_integers(sums: &mut [u32], a_row: &[u32], b: &[u32]) {
    run_vectorised(
        #[inline(always)]
        || {
            for (&left, b_row) in a_row.iter().zip(b.chunks_exact(sums.len())) {
                for (sum, &right) in sums.iter_mut().zip(b_row) {
                    *sum = sum.wrapping_add(left.wrapping_mul(right));
                }
            }
        },
    );
}

/// Returns `a + b` rounded, and the rounding error.
#[inline(always)]
fn add_with_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// Returns `value` rounded to `f32`, and updates `status`.
#[inline(always)]
fn round_to_single(value: f64, status: &mut u64) -> f64 {
    let rounded = f64::from(value as f32);
    let is_tiny = (value != 0.0) & (value.abs() < f64::from(f32::MIN_POSITIVE));
    *status |= (u64::from(rounded != value) * INEXACT) | (u64::from(is_tiny) * DEFERRED);
    rounded
}

/// Returns `a + b` rounded once to `f32`, and updates `status`.
#[inline(always)]
fn add_and_round(a: f64, b: f64, status: &mut u64) -> f64 {
    let (sum, error) = add_with_error(a, b);
    // The comparisons are false for the NaN error of an infinite sum, which therefore stays infinite.
    let is_inexact = u64::from(error.abs() > 0.0);
    let is_too_large = (sum.to_bits() ^ error.to_bits()) >> 63 & is_inexact;
    round_to_single(f64::from_bits(sum.to_bits().wrapping_sub(is_too_large) | is_inexact), status)
}

/// The state of each column of one row.
pub(super) struct RowAccumulator {
    sums: Vec<f64>,
    /// Within a group, the exact sum is `sums` plus `errors`.
    errors: Vec<f64>,
    statuses: Vec<u64>,
}

impl RowAccumulator {
    pub fn new(columns: usize) -> Self {
        Self { sums: vec![0.0; columns], errors: vec![0.0; columns], statuses: vec![0; columns] }
    }

    /// Computes the FP32 numbers `initial` plus the product of the row `a_row` and the matrix `b`.
    pub fn accumulate(&mut self, accumulation: Accumulation, initial: &[u32], a_row: &[f64], b: &[f64]) {
        for ((sum, status), &bits) in self.sums.iter_mut().zip(&mut self.statuses).zip(initial) {
            *sum = f32::from_bits(bits).into();
            *status = u64::from(f32::from_bits(bits).is_subnormal()) * DEFERRED;
        }
        run_vectorised(
            #[inline(always)]
            || match (accumulation, accumulation.get_group_length()) {
                (Accumulation::Unfused, _) => self.add_each_product::<true>(a_row, b),
                (_, 1) => self.add_each_product::<false>(a_row, b),
                (_, length) => {
                    for (a_group, b_group) in a_row.chunks(length).zip(b.chunks(length * initial.len())) {
                        self.add_group(a_group, b_group);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn add_each_product<const ROUNDS_PRODUCT: bool>(&mut self, a_row: &[f64], b: &[f64]) {
        for (&left, b_row) in a_row.iter().zip(b.chunks_exact(self.sums.len())) {
            for ((sum, status), &right) in self.sums.iter_mut().zip(&mut self.statuses).zip(b_row) {
                let product =
                    if ROUNDS_PRODUCT { round_to_single(left * right, status) } else { left * right };
                *sum = add_and_round(*sum, product, status);
            }
        }
    }

    #[inline(always)]
    fn add_group(&mut self, a_group: &[f64], b_group: &[f64]) {
        for (&left, b_row) in a_group.iter().zip(b_group.chunks_exact(self.sums.len())) {
            let columns = self.sums.iter_mut().zip(&mut self.errors).zip(&mut self.statuses);
            for (((sum, error), status), &right) in columns.zip(b_row) {
                let (new_sum, new_error) = add_with_error(*sum, left * right);
                let (total_error, lost) = add_with_error(*error, new_error);
                (*sum, *error) = (new_sum, total_error);
                *status |= u64::from(lost != 0.0) * DEFERRED;
            }
        }
        for ((sum, error), status) in self.sums.iter_mut().zip(&mut self.errors).zip(&mut self.statuses) {
            // Adding -0 keeps the sign of a zero sum.
            *sum = add_and_round(*sum, if *error == 0.0 { -0.0 } else { *error }, status);
            *error = 0.0;
        }
    }

    /// Returns the FP32 result of `column` and raises its flags, or returns `None` if the column is deferred.
    #[inline]
    pub fn get_result(&self, column: usize, flags: &mut Flags) -> Option<u32> {
        let (sum, status) = (self.sums[column], self.statuses[column]);
        // An infinity or a NaN never becomes finite again.
        (sum.is_finite() && status & DEFERRED == 0).then(|| {
            *flags |= if status & INEXACT == 0 { Flags::NONE } else { Flags::NX };
            (sum as f32).to_bits()
        })
    }
}
