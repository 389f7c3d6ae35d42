//! The memory image of a tile's valid region on each PE, before a load.

use super::extent::get_data_type;
use crate::isa::{DataType, PeMask};
use crate::model::Descriptor;

/// Returns a zero-filled image of the valid region of `tile`.
pub(super) fn make_zero_image(tile: &Descriptor) -> TileImage {
    TileImage::new(get_data_type(tile), tile.mask, tile.valid_rows, tile.valid_columns)
}

/// The position of one element in a [`TileImage`].
#[derive(Clone, Copy, Debug)]
pub(super) struct ElementPosition {
    /// The index of the PE among those that the mask selects, not among all PEs.
    pub plane: u32,
    pub row: u32,
    pub column: u32,
}

/// Densely packed rows of elements, with one consecutive plane for each PE of a mask.
pub(super) struct TileImage {
    pub ty: DataType,
    pub plane_count: u32,
    pub rows: u32,
    pub columns: u32,
    pub bytes: Vec<u8>,
}

/// Returns the size in bytes of `columns` elements of type `ty`.
pub(super) fn compute_row_bytes(ty: DataType, columns: u32) -> u32 {
    (columns * ty.get_bit_width()).div_ceil(8)
}

impl TileImage {
    /// Creates a zero-filled image with one plane for each PE in `mask`.
    pub fn new(ty: DataType, mask: PeMask, rows: u32, columns: u32) -> Self {
        let plane_count = mask.0.count_ones();
        Self {
            ty,
            plane_count,
            rows,
            columns,
            bytes: vec![0; (plane_count * rows * compute_row_bytes(ty, columns)) as usize],
        }
    }

    /// Returns the number of elements in all planes.
    pub fn count_elements(&self) -> u32 {
        self.plane_count * self.rows * self.columns
    }

    /// Returns the position of element `index`, in plane, row, column order.
    pub fn get_position(&self, index: u32) -> ElementPosition {
        let row_index = index / self.columns;
        ElementPosition {
            plane: row_index / self.rows,
            row: row_index % self.rows,
            column: index % self.columns,
        }
    }

    /// Sets each element to `compute_value(position)`.
    pub fn fill_with(&mut self, mut compute_value: impl FnMut(ElementPosition) -> u64) {
        for plane in 0..self.plane_count {
            for row in 0..self.rows {
                for column in 0..self.columns {
                    let position = ElementPosition { plane, row, column };
                    self.set_element(position, compute_value(position));
                }
            }
        }
    }

    /// Returns the offset of the byte that holds an element's least significant bit.
    fn compute_byte_offset(&self, ElementPosition { plane, row, column }: ElementPosition) -> usize {
        ((plane * self.rows + row) * compute_row_bytes(self.ty, self.columns)
            + column * self.ty.get_bit_width() / 8) as usize
    }

    /// Returns the elements of `plane`, with no gap after a row that ends within a byte.
    pub fn to_dense(&self, plane: u32) -> Vec<u8> {
        let mut dense = Self::new(self.ty, PeMask(1), 1, self.rows * self.columns);
        dense.fill_with(|position| {
            self.get_element(self.get_position(plane * self.rows * self.columns + position.column))
        });
        dense.bytes
    }

    /// Returns the bits of the element at `position`.
    pub fn get_element(&self, position: ElementPosition) -> u64 {
        let element_bytes = &self.bytes[self.compute_byte_offset(position)..];
        match self.ty.get_bit_width() {
            4 => u64::from(element_bytes[0] >> (position.column % 2 * 4) & 15),
            bits => element_bytes[..bits as usize / 8]
                .iter()
                .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
        }
    }

    /// Sets the element at `position` to the low bits of `value`.
    pub fn set_element(&mut self, position: ElementPosition, value: u64) {
        let (offset, bytes) = (self.compute_byte_offset(position), value.to_le_bytes());
        let element_bytes = &mut self.bytes[offset..];
        match self.ty.get_bit_width() {
            4 if position.column.is_multiple_of(2) => {
                element_bytes[0] = element_bytes[0] & 0xf0 | bytes[0] & 15
            }
            4 => element_bytes[0] = element_bytes[0] & 15 | bytes[0] << 4,
            8 => element_bytes[0] = bytes[0],
            16 => element_bytes[..2].copy_from_slice(&bytes[..2]),
            32 => element_bytes[..4].copy_from_slice(&bytes[..4]),
            _ => element_bytes[..8].copy_from_slice(&bytes),
        }
    }
}
