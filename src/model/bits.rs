//! Little-endian bit strings, in which elements are 1, 4, 8, 16, 32 or 64 bits wide.

use std::borrow::Cow;

/// Returns element `index` of `bytes`. Elements are `width` bits wide.
#[inline]
pub fn get_element(bytes: &[u8], index: usize, width: usize) -> u64 {
    fn get_chunk<const N: usize>(bytes: &[u8], index: usize) -> [u8; N] {
        bytes.as_chunks().0[index]
    }
    match width {
        8 => bytes[index].into(),
        16 => u16::from_le_bytes(get_chunk(bytes, index)).into(),
        32 => u32::from_le_bytes(get_chunk(bytes, index)).into(),
        64 => u64::from_le_bytes(get_chunk(bytes, index)),
        _ => u64::from(bytes[index * width / 8] >> (index * width % 8)) & make_low_mask(width),
    }
}

/// Replaces element `index` of `bytes` with the low bits of `value`.
#[inline]
pub fn set_element(bytes: &mut [u8], index: usize, width: usize, value: u64) {
    match width {
        8 => bytes[index] = value as u8,
        16 => bytes.as_chunks_mut().0[index] = (value as u16).to_le_bytes(),
        32 => bytes.as_chunks_mut().0[index] = (value as u32).to_le_bytes(),
        64 => bytes.as_chunks_mut().0[index] = value.to_le_bytes(),
        _ => write_partial_byte(bytes, index * width, width, value as u8),
    }
}

/// Returns a mask with the low `width` bits set.
#[inline]
pub const fn make_low_mask(width: usize) -> u64 {
    u64::MAX >> (64 - width)
}

/// Returns the number of set bits in `bytes`.
pub fn count_ones(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks();
    let word_total: u32 = words.iter().map(|&word| u64::from_le_bytes(word).count_ones()).sum();
    (word_total + rest.iter().map(|byte| byte.count_ones()).sum::<u32>()) as usize
}

/// Writes the low `length` bits of `value` at `bit_offset`. The bits must not cross a byte boundary.
#[inline]
fn write_partial_byte(bytes: &mut [u8], bit_offset: usize, length: usize, value: u8) {
    let mask = (make_low_mask(length) as u8) << (bit_offset % 8);
    bytes[bit_offset / 8] = bytes[bit_offset / 8] & !mask | value << (bit_offset % 8) & mask;
}

/// Copies `length` bits from bit `source_bit` of `source` to bit `target_bit` of `target`.
#[inline]
pub fn copy_bits(
    target: &mut [u8],
    mut target_bit: usize,
    source: &[u8],
    mut source_bit: usize,
    mut length: usize,
) {
    if (target_bit | source_bit).is_multiple_of(8) {
        let byte_count = length / 8;
        target[target_bit / 8..][..byte_count].copy_from_slice(&source[source_bit / 8..][..byte_count]);
        (target_bit, source_bit, length) =
            (target_bit + 8 * byte_count, source_bit + 8 * byte_count, length % 8);
    }
    while length > 0 {
        let chunk_bits = length.min(8 - target_bit % 8).min(8 - source_bit % 8);
        write_partial_byte(target, target_bit, chunk_bits, source[source_bit / 8] >> (source_bit % 8));
        (target_bit, source_bit, length) =
            (target_bit + chunk_bits, source_bit + chunk_bits, length - chunk_bits);
    }
}

/// Changes the pitch of `rows` rows of `length` bits from `old_pitch` to `new_pitch` bits.
fn change_pitch(
    source: Cow<'_, [u8]>,
    rows: usize,
    length: usize,
    old_pitch: usize,
    new_pitch: usize,
) -> Cow<'_, [u8]> {
    if old_pitch == new_pitch {
        return source;
    }
    let mut target = vec![0; (rows * new_pitch).div_ceil(8)];
    for row in 0..rows {
        copy_bits(&mut target, row * new_pitch, &source, row * old_pitch, length);
    }
    target.into()
}

/// Aligns each of the `rows` rows of `length` bits in `dense` to a byte boundary, padding with zeros.
pub fn align_rows_to_bytes(dense: Cow<'_, [u8]>, rows: usize, length: usize) -> Cow<'_, [u8]> {
    change_pitch(dense, rows, length, length, length.next_multiple_of(8))
}

/// Removes the padding between byte-aligned rows: the inverse of [`align_rows_to_bytes`].
pub fn pack_rows(aligned: Vec<u8>, rows: usize, length: usize) -> Vec<u8> {
    change_pitch(aligned.into(), rows, length, length.next_multiple_of(8), length).into_owned()
}
