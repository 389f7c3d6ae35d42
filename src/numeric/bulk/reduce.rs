//! Row and column reductions. Each row or column is folded from index 0 upward or as a tree, and rounded at
//! every step.

use super::lane::{self, RawBits, with_lane};
use super::order::OrderedLane;
use super::{fill_elements, get_element_bytes};
use crate::isa::{Axis, DataType, Flags};
use crate::numeric::{BinaryOp, NanResult, NumericOptions, Reduction, ReductionOrder, encode_one};
use std::mem;

/// A row-major region of at least one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StridedRegion {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The distance in elements from the start of one row to the start of the next.
    pub stride: usize,
}

/// Reduces each row of `region`. `out` receives one element for each row: of type `ty`, or a U32 index for
/// ARGMAX and ARGMIN.
pub fn reduce_rows(
    op: Reduction,
    ty: DataType,
    source: &[u8],
    region: StridedRegion,
    out: &mut [u8],
    flags: &mut Flags,
) {
    NumericOptions::default().reduce_region((Axis::Row, op), ty, source, region, out, flags);
}

/// Reduces each column of `region`, as [`reduce_rows`] reduces each row.
pub fn reduce_columns(
    op: Reduction,
    ty: DataType,
    source: &[u8],
    region: StridedRegion,
    out: &mut [u8],
    flags: &mut Flags,
) {
    NumericOptions::default().reduce_region((Axis::Column, op), ty, source, region, out, flags);
}

impl NumericOptions {
    /// As [`reduce_rows`] or [`reduce_columns`], which `axis` selects.
    pub fn reduce_region(
        self,
        (axis, op): (Axis, Reduction),
        ty: DataType,
        source: &[u8],
        StridedRegion { rows, columns, stride }: StridedRegion,
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        let (line_count, line_stride, line_length, element_stride) = match axis {
            Axis::Row => (rows, stride, columns, 1),
            Axis::Column => (columns, 1, rows, stride),
        };
        // The first element of a MAX or MIN is not an operand unless the line has a second one.
        let source = &source[..((rows - 1) * stride + columns) * get_element_bytes(ty)];
        let source = &*if line_length > 1 { self.flush_inputs(ty, source) } else { source.into() };
        ReductionLines { options: self, source, line_count, line_stride, line_length, element_stride }
            .reduce(op, ty, out, flags);
    }
}

/// The rows or the columns of a region. Element `i` of line `n` is at index `n * line_stride + i *
/// element_stride`.
struct ReductionLines<'a> {
    options: NumericOptions,
    source: &'a [u8],
    line_count: usize,
    line_stride: usize,
    line_length: usize,
    element_stride: usize,
}

impl ReductionLines<'_> {
    fn reduce(&self, op: Reduction, ty: DataType, out: &mut [u8], flags: &mut Flags) {
        let (fold_op, initial) = match op {
            Reduction::Sum => (BinaryOp::Add, Some(0)),
            Reduction::Prod => (BinaryOp::Mul, Some(encode_one(ty))),
            Reduction::Max | Reduction::ArgMax => (BinaryOp::Max, None),
            Reduction::Min | Reduction::ArgMin => (BinaryOp::Min, None),
        };
        let returns_indices = matches!(op, Reduction::ArgMax | Reduction::ArgMin);
        if let Some(initial) =
            initial.filter(|_| ty.is_float() && self.options.reduction == ReductionOrder::Tree)
        {
            return self.reduce_as_tree(fold_op, ty, initial, out, flags);
        }
        // A floating-point fold cannot be reordered, so it can be vectorised only across lines.
        let in_parallel = if ty.is_float() && initial.is_some() {
            self.line_count >= 3
        } else {
            self.line_count >= 16 && (self.line_stride == 1 || ty.is_float())
        };
        // `reduce_min_max` returns only canonical NaNs.
        let selects_nan = ty.is_float() && initial.is_none() && self.options.nan == NanResult::Propagate;
        if !returns_indices && (in_parallel || selects_nan) {
            return self.fold_in_parallel(fold_op, ty, initial, out, flags);
        }
        match (fold_op, initial) {
            (_, Some(initial)) if ty.is_float() => {
                with_lane!(unsigned ty, R => self.fold_each_line(initial, out, |a: R, b| {
                    R::from_word(self.options.compute_binary(fold_op, ty, a.to_word(), b.to_word(), flags))
                }))
            }
            (BinaryOp::Add, Some(initial)) => {
                with_lane!(unsigned ty, R => self.fold_each_line(initial, out, R::wrapping_add))
            }
            (_, Some(initial)) => {
                with_lane!(unsigned ty, R => self.fold_each_line(initial, out, R::wrapping_mul))
            }
            (BinaryOp::Max, _) => {
                with_lane!(arithmetic ty, L => self.reduce_min_max::<L, true>(returns_indices, out, flags))
            }
            _ => with_lane!(arithmetic ty, L => self.reduce_min_max::<L, false>(returns_indices, out, flags)),
        }
    }

    /// Reduces each line by combining adjacent pairs, level by level, and then `initial` with the root.
    fn reduce_as_tree(&self, op: BinaryOp, ty: DataType, initial: u64, out: &mut [u8], flags: &mut Flags) {
        // A node holds one element of each line, so that a level is one elementwise operation.
        let node_bytes = self.line_count * get_element_bytes(ty);
        let mut level = vec![0; self.line_length * node_bytes];
        for (index, node) in level.chunks_mut(node_bytes).enumerate() {
            let source = &self.source[index * self.element_stride * get_element_bytes(ty)..];
            with_lane!(unsigned ty, R => gather_elements::<R>(source, self.line_stride, node));
        }
        while level.len() > node_bytes {
            let (mut left, mut right) = (Vec::new(), Vec::new());
            for pair in level.chunks_exact(2 * node_bytes) {
                left.extend_from_slice(&pair[..node_bytes]);
                right.extend_from_slice(&pair[node_bytes..]);
            }
            level.drain(left.len()..2 * left.len());
            self.options.compute_binary_slice(op, ty, [&left, &right], &mut level[..left.len()], flags);
        }
        let mut initial_node = vec![0; node_bytes];
        fill_elements(ty, initial, &mut initial_node);
        self.options.compute_binary_slice(op, ty, [&initial_node, &level], &mut out[..node_bytes], flags);
    }

    /// Folds all lines in parallel, with one elementwise operation for each element index.
    fn fold_in_parallel(
        &self,
        op: BinaryOp,
        ty: DataType,
        initial: Option<u64>,
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        let element_bytes = ty.get_bit_width() as usize / 8;
        let total_bytes = self.line_count * element_bytes;
        let mut scratch = vec![0; 3 * total_bytes];
        let (gathered, totals) = scratch.split_at_mut(total_bytes);
        let (mut total, mut next) = totals.split_at_mut(total_bytes);
        fill_elements(ty, initial.unwrap_or(0), total);
        for i in 0..self.line_length {
            let remaining_source = &self.source[i * self.element_stride * element_bytes..];
            let elements = if self.line_stride == 1 {
                &remaining_source[..total_bytes]
            } else {
                with_lane!(unsigned ty, R => gather_elements::<R>(remaining_source, self.line_stride, gathered));
                &*gathered
            };
            if i == 0 && initial.is_none() {
                next.copy_from_slice(elements);
            } else {
                self.options.compute_binary_slice(op, ty, [total, elements], next, flags);
            }
            mem::swap(&mut total, &mut next);
        }
        out[..total_bytes].copy_from_slice(total);
    }

    /// Folds line `n` with `combine`, starting from `initial` at element index `first`.
    #[inline(always)]
    fn fold_line<R: RawBits, T>(
        &self,
        n: usize,
        first: usize,
        initial: T,
        mut combine: impl FnMut(T, R) -> T,
    ) -> T {
        let line = &R::cast_slice(self.source)[n * self.line_stride..];
        if self.element_stride == 1 {
            line[first..self.line_length]
                .iter()
                .fold(initial, |total, &bytes| combine(total, R::from_bytes(bytes)))
        } else {
            (first..self.line_length)
                .fold(initial, |total, i| combine(total, R::from_bytes(line[i * self.element_stride])))
        }
    }

    fn fold_each_line<R: RawBits>(&self, initial: u64, out: &mut [u8], mut combine: impl FnMut(R, R) -> R) {
        for (n, result) in R::cast_slice_mut(out)[..self.line_count].iter_mut().enumerate() {
            *result = self.fold_line(n, 0, R::from_word(initial), &mut combine).to_bytes();
        }
    }

    /// Writes each line's MAX or MIN to `out`, or its index if `returns_indices` is set. The index changes
    /// only when the running result changes to the bits of the current element.
    fn reduce_min_max<L: OrderedLane, const MAX: bool>(
        &self,
        returns_indices: bool,
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        let mut invalid = false;
        let mut select_next = |best, element| {
            let (next, is_signalling) = L::select_min_max::<MAX>(best, element);
            invalid |= is_signalling;
            next
        };
        for n in 0..self.line_count {
            let first = L::Bits::from_bytes(L::Bits::cast_slice(self.source)[n * self.line_stride]);
            if returns_indices {
                let (_, index, _) = self.fold_line(n, 1, (first, 0, 1u32), |(best, index, i), element| {
                    let next = select_next(best, element);
                    (next, if (next == element) & (next != best) { i } else { index }, i + 1)
                });
                u32::cast_slice_mut(out)[n] = index.to_bytes();
            } else {
                L::Bits::cast_slice_mut(out)[n] = self.fold_line(n, 1, first, &mut select_next).to_bytes();
            }
        }
        if invalid {
            *flags |= Flags::NV;
        }
    }
}

fn gather_elements<R: RawBits>(source: &[u8], line_stride: usize, out: &mut [u8]) {
    let source = R::cast_slice(source);
    R::cast_slice_mut(out).iter_mut().enumerate().for_each(|(n, element)| *element = source[n * line_stride]);
}
