//! TCVT, TQUANT and TDEQUANT on slices.

use super::host::{narrow_from_host, widen_to_single};
use super::lane::{self, FloatLane, LaneFlags, RawBits, map_vectorised, with_lane};
use crate::isa::{DataType, Flags};
use crate::numeric::{self, QuantizationParams, Rounding, RoundingControl};

/// The number of elements in a batch. The number is even, so a batch of 4-bit elements starts on a byte
/// boundary.
const BATCH_SIZE: usize = 128;

/// Computes TCVT of `count` elements. A 4-bit type starts at a low nibble, and an odd `count` leaves the last
/// high nibble of `out` zero.
pub fn convert_elements(
    from: DataType,
    to: DataType,
    control: RoundingControl,
    count: usize,
    source: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    let (source, out) = (&source[..get_byte_count(from, count)], &mut out[..get_byte_count(to, count)]);
    if has_vector_loop(from, to, control) {
        let mut doubles = [0; 8 * BATCH_SIZE];
        for (source, out) in source
            .chunks(get_byte_count(from, BATCH_SIZE))
            .zip(out.chunks_mut(get_byte_count(to, BATCH_SIZE)))
        {
            let doubles = &mut doubles[..8 * source.len() / get_byte_count(from, 1)];
            *flags |= with_lane!(narrow from, L => widen_to_doubles::<L>(source, doubles)).to_flags();
            *flags |= with_lane!(narrow to, L => narrow_from_doubles::<L>(doubles, out)).to_flags();
        }
    } else {
        convert_in_batches(from, to, count, source, out, flags, |bits, flags| {
            numeric::convert_element(from, to, control, bits, flags)
        });
    }
}

/// Returns whether a vector loop computes this conversion. E4M3 is not a destination, because TCVT and
/// arithmetic treat an infinity differently in E4M3.
pub(super) fn has_vector_loop(from: DataType, to: DataType, control: RoundingControl) -> bool {
    use DataType::{Bf16, E4m3, E5m2, Fp16, Fp32, Hf32, Tf32};
    control == RoundingControl::ARITHMETIC
        && matches!(from, Fp32 | Tf32 | Hf32 | Fp16 | Bf16 | E4m3 | E5m2)
        && matches!(to, Fp32 | Tf32 | Hf32 | Fp16 | Bf16 | E5m2)
}

/// Computes TQUANT from FP32 to the integer type `to`.
pub fn quantize_elements(
    to: DataType,
    params: QuantizationParams,
    control: RoundingControl,
    source: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    let convert_one = |bits, flags: &mut Flags| numeric::quantize_element(to, params, control, bits, flags);
    convert_in_batches(DataType::Fp32, to, out.len(), source, out, flags, convert_one);
}

/// Computes TDEQUANT from the integer type `from` to FP32.
pub fn dequantize_elements(
    from: DataType,
    params: QuantizationParams,
    rounding: Rounding,
    source: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
) {
    let convert_one =
        |bits, flags: &mut Flags| numeric::dequantize_element(from, params, rounding, bits, flags);
    convert_in_batches(from, DataType::Fp32, source.len(), source, out, flags, convert_one);
}

const fn get_byte_count(ty: DataType, count: usize) -> usize {
    (count * ty.get_bit_width() as usize).div_ceil(8)
}

fn widen_to_doubles<L: FloatLane>(source: &[u8], out: &mut [u8]) -> LaneFlags {
    map_vectorised(
        [source],
        out,
        #[inline(always)]
        |[bits]| {
            (f64::from(widen_to_single::<L>(bits)).to_bits(), LaneFlags::from_invalid(L::is_signalling(bits)))
        },
    )
}

fn narrow_from_doubles<L: FloatLane>(source: &[u8], out: &mut [u8]) -> LaneFlags {
    map_vectorised(
        [source],
        out,
        #[inline(always)]
        |[bits]| narrow_from_host::<L, f64>(f64::from_bits(bits), false),
    )
}

/// Applies `convert_one` to each element of `source`. Uses a lookup table if the type `from` has at most 8
/// bits and fewer bit patterns than `count`.
pub(in crate::numeric) fn convert_in_batches(
    from: DataType,
    to: DataType,
    count: usize,
    source: &[u8],
    out: &mut [u8],
    flags: &mut Flags,
    convert_one: impl Fn(u64, &mut Flags) -> u64,
) {
    let (source, out) = (&source[..get_byte_count(from, count)], &mut out[..get_byte_count(to, count)]);
    let pattern_count = if from.get_bit_width() <= 8 && count > 1 << from.get_bit_width() {
        1 << from.get_bit_width()
    } else {
        0
    };
    let table: Vec<_> = (0..pattern_count)
        .map(|bits| {
            let mut raised = Flags::NONE;
            (convert_one(bits, &mut raised), raised)
        })
        .collect();
    let (mut words, mut all_flags) = ([0; BATCH_SIZE], Flags::NONE);
    let batches =
        source.chunks(get_byte_count(from, BATCH_SIZE)).zip(out.chunks_mut(get_byte_count(to, BATCH_SIZE)));
    for (batch_index, (source, out)) in batches.enumerate() {
        let words = &mut words[..BATCH_SIZE.min(count - batch_index * BATCH_SIZE)];
        unpack_elements(from, source, words);
        if table.is_empty() {
            words.iter_mut().for_each(|word| *word = convert_one(*word, &mut all_flags));
        } else {
            for word in &mut *words {
                let (result, raised) = table[*word as usize];
                (*word, all_flags) = (result, all_flags | raised);
            }
        }
        pack_elements(to, words, out);
    }
    *flags |= all_flags;
}

fn unpack_elements(ty: DataType, source: &[u8], words: &mut [u64]) {
    if ty.get_bit_width() == 4 {
        for (i, word) in words.iter_mut().enumerate() {
            *word = u64::from(source[i / 2] >> (i % 2 * 4) & 15);
        }
    } else {
        with_lane!(unsigned ty, R => words.iter_mut().zip(R::cast_slice(source)).for_each(|(word, &bytes)| {
            *word = R::from_bytes(bytes).to_word();
        }));
    }
}

fn pack_elements(ty: DataType, words: &[u64], out: &mut [u8]) {
    if ty.get_bit_width() == 4 {
        for (byte, pair) in out.iter_mut().zip(words.chunks(2)) {
            *byte = (pair[0] | pair.get(1).map_or(0, |high| high << 4)) as u8;
        }
    } else {
        with_lane!(unsigned ty, R => R::cast_slice_mut(out).iter_mut().zip(words).for_each(|(bytes, &word)| {
            *bytes = R::from_word(word).to_bytes();
        }));
    }
}
