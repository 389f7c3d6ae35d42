//! Arithmetic on slices of little-endian elements. The slices need no alignment.
//!
//! All slices of one call hold the same number of elements. Raised flags are ORed into `flags`, and a scalar
//! operand is the low bits of its `u64`.

mod convert;
mod double;
mod estimate;
mod float;
mod host;
mod integer;
mod lane;
mod narrow;
mod options;
mod order;
mod reduce;
mod simd;

pub use convert::{convert_elements, dequantize_elements, quantize_elements};
pub use reduce::{StridedRegion, reduce_columns, reduce_rows};
pub use simd::VectorLevel;
pub(super) use {convert::convert_in_batches, simd::run_vectorised};

use super::inspect::get_reserved_bits_mask;
use super::{BinaryOp, Comparison, NumericOptions, UnaryOp};
use crate::isa::{DataType, Flags};
use lane::{RawBits, with_lane};

/// The size of a buffer for intermediate results: a multiple of eight elements of any type.
const BUFFER_BYTES: usize = 1024;

/// Returns the size in bytes of one element of `ty`.
const fn get_element_bytes(ty: DataType) -> usize {
    ty.get_bit_width() as usize / 8
}

/// Writes `left op right` to `out`. AND, OR and XOR act on the bits of any type. Integer division by zero
/// gives zero.
pub fn compute_binary(
    op: BinaryOp,
    ty: DataType,
    left: &[u8],
    right: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    if matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
        integer::compute_binary::<u8>(op, [left, right], out);
    } else if ty.is_float() {
        float::compute_binary(op, ty, [left, right], out, flags);
    } else {
        with_lane!(integer ty, R => integer::compute_binary::<R>(op, [left, right], out));
    }
}

/// As [`compute_binary`], with the scalar `right` as the right operand of every element.
pub fn compute_binary_scalar(
    op: BinaryOp,
    ty: DataType,
    left: &[u8],
    right: u64,
    out: &mut [u8],
    flags: &mut Flags,
) {
    NumericOptions::default().compute_binary_scalar_slice(op, ty, left, right, out, flags);
}

/// Writes `op(source)` to `out`.
pub fn compute_unary(op: UnaryOp, ty: DataType, source: &[u8], out: &mut [u8], flags: &mut Flags) {
    if ty.is_float() {
        float::compute_unary(op, ty, source, out, flags);
    } else {
        with_lane!(integer ty, R => integer::compute_unary::<R>(op, source, out));
    }
}

/// Writes `left * right + addend`, rounded once, to `out`.
pub fn compute_fma(
    ty: DataType,
    left: &[u8],
    right: &[u8],
    addend: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    if ty.is_float() {
        float::compute_fma(ty, [left, right, addend], out, flags);
    } else {
        with_lane!(unsigned ty, R => integer::compute_fma::<R>([left, right, addend], out));
    }
}

/// Writes `exp(left - right)` to `out`. The operands are widened exactly to type `to`, in which both the
/// subtraction and the exponential round.
pub fn compute_expdif(
    from: DataType,
    to: DataType,
    left: &[u8],
    right: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    NumericOptions::default().compute_expdif_slice(from, to, [left, right], out, flags);
}

/// Sets bit `i` of `out` to the result of `comparison` on element `i`, and clears the unused bits of the last
/// byte.
pub fn compare_elements(
    comparison: Comparison,
    ty: DataType,
    left: &[u8],
    right: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    let chunk_bytes = BUFFER_BYTES * get_element_bytes(ty);
    for ((left, right), out) in
        left.chunks(chunk_bytes).zip(right.chunks(chunk_bytes)).zip(out.chunks_mut(BUFFER_BYTES / 8))
    {
        let (mut results, count) = ([0; BUFFER_BYTES], left.len() / get_element_bytes(ty));
        let chunk_results = &mut results[..count];
        *flags |=
            with_lane!(arithmetic ty, L => order::compare_elements::<L>(comparison, [left, right], chunk_results)).to_flags();
        for (byte, &result_bytes) in out[..count.div_ceil(8)].iter_mut().zip(u64::cast_slice(&results)) {
            // The multiplication gathers bit 0 of each of the eight bytes into the product's top byte.
            *byte = (u64::from_bytes(result_bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
    }
}

/// As [`compare_elements`], with the scalar `right` as the right operand of every element.
pub fn compare_with_scalar(
    comparison: Comparison,
    ty: DataType,
    left: &[u8],
    right: u64,
    out: &mut [u8],
    flags: &mut Flags,
) {
    let out_chunks = out.chunks_mut(BUFFER_BYTES / get_element_bytes(ty) / 8);
    broadcast_scalar(ty, left, right, out_chunks, |left, right, out| {
        compare_elements(comparison, ty, left, right, out, flags)
    });
}

/// Calls `kernel` on each chunk of `BUFFER_BYTES` bytes of `left`, an equally long broadcast of `right`, and
/// the next item of `out_chunks`.
fn broadcast_scalar<'a>(
    ty: DataType,
    left: &[u8],
    right: u64,
    out_chunks: impl Iterator<Item = &'a mut [u8]>,
    mut kernel: impl FnMut(&[u8], &[u8], &mut [u8]),
) {
    let mut broadcast = [0; BUFFER_BYTES];
    fill_elements(ty, right, &mut broadcast[..left.len().min(BUFFER_BYTES)]);
    for (left, out) in left.chunks(BUFFER_BYTES).zip(out_chunks) {
        kernel(left, &broadcast[..left.len()], out);
    }
}

/// Sets every element of `out` to `bits`. `ty` may be any type.
pub fn fill_elements(ty: DataType, bits: u64, out: &mut [u8]) {
    if ty.get_bit_width() == 4 {
        out.fill((bits as u8 & 15) * 0x11);
    } else {
        with_lane!(unsigned ty, R => R::cast_slice_mut(out).fill(R::from_word(bits).to_bytes()));
    }
}

/// Returns whether every element of `source` is well formed. `ty` may be any type.
pub fn are_all_well_formed(ty: DataType, source: &[u8]) -> bool {
    let reserved_mask = get_reserved_bits_mask(ty);
    reserved_mask == 0
        || with_lane!(unsigned ty, R => {
            R::cast_slice(source).iter().fold(0, |set_bits, &bytes| set_bits | R::from_bytes(bytes)).to_word() & reserved_mask == 0
        })
}

/// Returns whether any element of `source` is zero. `ty` must be an integer type of at least 8 bits.
pub fn has_zero_element(ty: DataType, source: &[u8]) -> bool {
    with_lane!(unsigned ty, R => R::cast_slice(source).iter().fold(false, |found, &bytes| found | (R::from_bytes(bytes) == 0)))
}
