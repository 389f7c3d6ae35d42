//! Arithmetic on slices under [`NumericOptions`].
//!
//! Each method flushes the inputs, runs the default loop, and recomputes the elements whose result the options
//! can change: NaNs, and nonzero numbers up to the smallest normal one. On flushed inputs, the options only
//! add flags to the default's.

use super::convert::{convert_in_batches, has_vector_loop};
use super::get_element_bytes;
use super::lane::{self, FloatLane, RawBits, map_without_flags, with_lane};
use crate::isa::{DataType, Flags};
use crate::numeric::options::{reads_float, reads_floats};
use crate::numeric::{
    BinaryOp, Comparison, NanResult, NumericOptions, QuantizationParams, Rounding, RoundingControl, Tininess,
    UnaryOp,
};
use std::borrow::Cow;

/// The number of results that one vectorised search for elements to recompute covers.
const SEARCH_BATCH_SIZE: usize = 64;

impl NumericOptions {
    /// As [`bulk::compute_binary`](super::compute_binary).
    pub fn compute_binary_slice(
        self,
        op: BinaryOp,
        ty: DataType,
        [left, right]: [&[u8]; 2],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        if self == Self::default() || !reads_floats(op, ty) {
            return super::compute_binary(op, ty, left, right, out, flags);
        }
        super::compute_binary(
            op,
            ty,
            &self.flush_inputs(ty, left),
            &self.flush_inputs(ty, right),
            out,
            flags,
        );
        self.recompute_results(ty, out, &mut |index| {
            self.compute_binary(op, ty, read_element(ty, left, index), read_element(ty, right, index), flags)
        });
    }

    /// As [`bulk::compute_binary_scalar`](super::compute_binary_scalar).
    pub fn compute_binary_scalar_slice(
        self,
        op: BinaryOp,
        ty: DataType,
        left: &[u8],
        right: u64,
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        super::broadcast_scalar(ty, left, right, out.chunks_mut(super::BUFFER_BYTES), |left, right, out| {
            self.compute_binary_slice(op, ty, [left, right], out, flags)
        });
    }

    /// As [`bulk::compute_unary`](super::compute_unary).
    pub fn compute_unary_slice(
        self,
        op: UnaryOp,
        ty: DataType,
        source: &[u8],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        if self == Self::default() || !reads_float(op, ty) {
            return super::compute_unary(op, ty, source, out, flags);
        }
        super::compute_unary(op, ty, &self.flush_inputs(ty, source), out, flags);
        self.recompute_results(ty, out, &mut |index| {
            self.compute_unary(op, ty, read_element(ty, source, index), flags)
        });
    }

    /// As [`bulk::compute_fma`](super::compute_fma). `sources` holds the two factors and the addend.
    pub fn compute_fma_slice(self, ty: DataType, sources: [&[u8]; 3], out: &mut [u8], flags: &mut Flags) {
        let [left, right, addend] = sources.map(|source| self.flush_inputs(ty, source));
        super::compute_fma(ty, &left, &right, &addend, out, flags);
        self.recompute_results(ty, out, &mut |index| {
            let [left, right, addend] = sources.map(|source| read_element(ty, source, index));
            self.compute_fma(ty, left, right, addend, flags)
        });
    }

    /// Writes `exp(left - right)` to `out`. The operands are widened exactly to type `to`, in which both the
    /// subtraction and the exponential round.
    pub fn compute_expdif_slice(
        self,
        from: DataType,
        to: DataType,
        [left, right]: [&[u8]; 2],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        use super::BUFFER_BYTES;
        // The widening is exact, so it has no result to flush.
        let widening = Self { nan: self.nan, ..Self::default() };
        let (left, right) = (self.flush_inputs(from, left), self.flush_inputs(from, right));
        let [mut a, mut b, mut difference] = [[0; BUFFER_BYTES]; 3];
        let chunk_bytes = BUFFER_BYTES / get_element_bytes(to) * get_element_bytes(from);
        for ((left, right), out) in
            left.chunks(chunk_bytes).zip(right.chunks(chunk_bytes)).zip(out.chunks_mut(BUFFER_BYTES))
        {
            let difference = &mut difference[..out.len()];
            if from == to {
                self.compute_binary_slice(BinaryOp::Sub, to, [left, right], difference, flags);
            } else {
                let (a, b) = (&mut a[..out.len()], &mut b[..out.len()]);
                let count = out.len() / get_element_bytes(to);
                widening.convert_slice((from, to), RoundingControl::ARITHMETIC, count, left, a, flags);
                widening.convert_slice((from, to), RoundingControl::ARITHMETIC, count, right, b, flags);
                self.compute_binary_slice(BinaryOp::Sub, to, [a, b], difference, flags);
            }
            self.compute_unary_slice(UnaryOp::Exp, to, difference, out, flags);
        }
    }

    /// As [`bulk::compare_elements`](super::compare_elements).
    pub fn compare_slices(
        self,
        comparison: Comparison,
        ty: DataType,
        sources: [&[u8]; 2],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        let [left, right] = sources.map(|source| self.flush_inputs(ty, source));
        super::compare_elements(comparison, ty, &left, &right, out, flags);
    }

    /// As [`bulk::compare_with_scalar`](super::compare_with_scalar).
    pub fn compare_slice_with_scalar(
        self,
        comparison: Comparison,
        ty: DataType,
        left: &[u8],
        right: u64,
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        let (left, right) = (self.flush_inputs(ty, left), self.flush_input(ty, right));
        super::compare_with_scalar(comparison, ty, &left, right, out, flags);
    }

    /// As [`bulk::convert_elements`](super::convert_elements).
    pub fn convert_slice(
        self,
        (from, to): (DataType, DataType),
        control: RoundingControl,
        count: usize,
        source: &[u8],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        if self == Self::default() {
            super::convert_elements(from, to, control, count, source, out, flags);
        } else if has_vector_loop(from, to, control) {
            let out = &mut out[..count * get_element_bytes(to)];
            let flushed = self.flush_inputs(from, &source[..count * get_element_bytes(from)]);
            super::convert_elements(from, to, control, count, &flushed, out, flags);
            self.recompute_results(to, out, &mut |index| {
                self.convert_element(from, to, control, read_element(from, source, index), flags)
            });
        } else {
            convert_in_batches(from, to, count, source, out, flags, |bits, flags| {
                self.convert_element(from, to, control, bits, flags)
            });
        }
    }

    /// As [`bulk::quantize_elements`](super::quantize_elements).
    pub fn quantize_slice(
        self,
        to: DataType,
        params: QuantizationParams,
        control: RoundingControl,
        source: &[u8],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        if self == Self::default() {
            return super::quantize_elements(to, params, control, source, out, flags);
        }
        convert_in_batches(DataType::Fp32, to, out.len(), source, out, flags, |bits, flags| {
            self.quantize_element(to, params, control, bits, flags)
        });
    }

    /// As [`bulk::dequantize_elements`](super::dequantize_elements).
    pub fn dequantize_slice(
        self,
        from: DataType,
        params: QuantizationParams,
        rounding: Rounding,
        source: &[u8],
        out: &mut [u8],
        flags: &mut Flags,
    ) {
        if self == Self::default() {
            return super::dequantize_elements(from, params, rounding, source, out, flags);
        }
        convert_in_batches(from, DataType::Fp32, source.len(), source, out, flags, |bits, flags| {
            self.dequantize_element(from, params, rounding, bits, flags)
        });
    }

    /// Applies [`NumericOptions::flush_input`] to each element of `source`. `ty` must support arithmetic.
    pub fn flush_inputs(self, ty: DataType, source: &[u8]) -> Cow<'_, [u8]> {
        if !self.subnormals.flushes_inputs() || !ty.is_float() {
            return source.into();
        }
        let mut flushed = vec![0; source.len()];
        with_lane!(float ty, L => flush_subnormals::<L>(source, &mut flushed));
        flushed.into()
    }

    /// Replaces each element of `out` that these options can change by `compute_element` of its index.
    fn recompute_results(self, ty: DataType, out: &mut [u8], compute_element: &mut dyn FnMut(usize) -> u64) {
        let selects_small = self.subnormals.flushes_results() || self.tininess == Tininess::Before;
        let selects_nan = self.nan == NanResult::Propagate;
        if ty.is_float() && (selects_small || selects_nan) {
            with_lane!(float ty, L => recompute_selected::<L>(selects_small, selects_nan, out, compute_element));
        }
    }
}

/// Returns element `index` of `source`. `ty` must have at least 8 bits.
fn read_element(ty: DataType, source: &[u8], index: usize) -> u64 {
    with_lane!(unsigned ty, R => R::from_bytes(R::cast_slice(source)[index]).to_word())
}

#[inline(always)]
fn get_min_normal<L: FloatLane>() -> L::RawBits {
    RawBits::from_word(1 << (L::FORMAT.fraction_bits + L::FORMAT.padding_bits))
}

fn flush_subnormals<L: FloatLane>(source: &[u8], out: &mut [u8]) {
    map_without_flags([source], out, |[bits]: [L::RawBits; 1]| {
        if bits & !L::get_sign_mask() < get_min_normal::<L>() { bits & L::get_sign_mask() } else { bits }
    });
}

fn recompute_selected<L: FloatLane>(
    selects_small: bool,
    selects_nan: bool,
    out: &mut [u8],
    compute_element: &mut dyn FnMut(usize) -> u64,
) {
    let is_selected = |bytes| {
        let bits = L::RawBits::from_bytes(bytes);
        let magnitude = bits & !L::get_sign_mask();
        let is_small = (magnitude != RawBits::from_word(0)) & (magnitude <= get_min_normal::<L>());
        (selects_small & is_small) | (selects_nan & L::is_nan(bits))
    };
    for (batch_index, batch) in L::RawBits::cast_slice_mut(out).chunks_mut(SEARCH_BATCH_SIZE).enumerate() {
        if batch.iter().fold(false, |found, &bytes| found | is_selected(bytes)) {
            for (index, bytes) in batch.iter_mut().enumerate().filter(|(_, bytes)| is_selected(**bytes)) {
                *bytes = L::RawBits::from_word(compute_element(batch_index * SEARCH_BATCH_SIZE + index))
                    .to_bytes();
            }
        }
    }
}
