//! Widens A and B, with their scales, to the numbers that are multiplied.

use super::read_words;
use crate::isa::{DataType, Flags};
use crate::numeric::{NumericOptions, RoundingControl, bulk};

/// The canonical NaN of FP64. Rust does not specify the bits of a NaN that it computes.
const CANONICAL_NAN: f64 = f64::from_bits(0x7ff8 << 48);

/// A or B.
#[derive(Clone, Copy, Debug)]
pub struct MatrixInput<'a> {
    /// The type of the elements.
    pub ty: DataType,
    /// The elements.
    pub elements: &'a [u8],
    /// The scales: a U32 for each 64 elements of HiF4X2, or an E8M0 for each 32 elements of another type.
    pub scales: Option<&'a [u8]>,
}

/// The axis of an input that k indexes.
#[derive(Clone, Copy)]
pub(super) enum DepthAxis {
    Rows,
    Columns,
}

fn get_power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Returns the factor that the HiF4 scale `word` gives `position`, which is below 64. A NaN is `None`.
fn decode_hif4_scale(word: u32, position: usize) -> Option<f64> {
    let get_bit = |index: usize| word >> index & 1;
    let exponent = (word >> 2 & 63) + get_bit(8 + position / 8) + get_bit(16 + position / 4);
    (word as u8 != 0xff).then(|| f64::from(4 + (word & 3)) * get_power_of_two(exponent as i32 - 50))
}

impl MatrixInput<'_> {
    fn widen(&self, to: DataType, count: usize, flags: &mut Flags) -> Vec<u8> {
        let mut words = vec![0; 4 * count];
        bulk::convert_elements(
            self.ty,
            to,
            RoundingControl::ARITHMETIC,
            count,
            self.elements,
            &mut words,
            flags,
        );
        words
    }

    /// Returns the `count` elements, sign- or zero-extended to 32 bits.
    pub(super) fn to_integers(self, count: usize) -> Vec<u32> {
        let mut flags = Flags::NONE;
        read_words(&self.widen(DataType::S32, count, &mut flags)).collect()
    }

    /// Returns the elements times their scales. Ruling: these products are exact. Every element is in some
    /// step, so a signalling NaN raises NV here, and becomes quiet.
    pub(super) fn to_doubles(
        self,
        options: NumericOptions,
        (rows, columns): (usize, usize),
        depth_axis: DepthAxis,
        flags: &mut Flags,
    ) -> Vec<f64> {
        let count = rows * columns;
        let mut values: Vec<f64> = if options == NumericOptions::default() {
            read_words(&self.widen(DataType::Fp32, count, flags))
                .map(|bits| f32::from_bits(bits).into())
                .collect()
        } else {
            let (control, mut doubles) = (RoundingControl::ARITHMETIC, vec![0; 8 * count]);
            bulk::convert_in_batches(
                self.ty,
                DataType::Fp64,
                count,
                self.elements,
                &mut doubles,
                flags,
                |bits, flags| options.convert_element(self.ty, DataType::Fp64, control, bits, flags),
            );
            doubles.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()
        };
        let Some(scales) = self.scales else { return values };

        let is_hif4 = self.ty == DataType::HiF4X2;
        let group_length = if is_hif4 { 64 } else { 32 };
        for (row, values) in values.chunks_mut(columns).enumerate() {
            for (column, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_nan()) {
                let (k, index) = match depth_axis {
                    DepthAxis::Rows => (row, row / group_length * columns + column),
                    DepthAxis::Columns => {
                        (column, row * columns.div_ceil(group_length) + column / group_length)
                    }
                };
                let scale = if is_hif4 {
                    decode_hif4_scale(u32::from_le_bytes(scales.as_chunks().0[index]), k % group_length)
                } else {
                    (scales[index] != 0xff).then(|| get_power_of_two(i32::from(scales[index]) - 127))
                };
                *value = scale.map_or(CANONICAL_NAN, |scale| *value * scale);
            }
        }
        values
    }
}
