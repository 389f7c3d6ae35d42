//! A tile's extent and properties, and their conversion to a descriptor.

use crate::isa::{DataType, Layout, PeMask, TileType, decode_size_code};
use crate::model::{Descriptor, Shape};

/// The maximum row or column count: the largest power of two that a dimension register holds.
pub(crate) const MAX_DIMENSION: u32 = 1 << 15;
/// The row count of a ZN or NZ fractal, and the bits per row.
const FRACTAL_SHAPE: (u32, u32) = (16, 256);

/// The physical and valid extent of a tile that is not CUBE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TileExtent {
    pub rows: u32,
    pub columns: u32,
    pub valid_rows: u32,
    pub valid_columns: u32,
}

impl TileExtent {
    pub fn from_descriptor(
        &Descriptor { rows, columns, valid_rows, valid_columns, .. }: &Descriptor,
    ) -> Self {
        Self { rows, columns, valid_rows, valid_columns }
    }

    /// Returns the descriptor of a tile with this extent, or `None` if the extent is illegal for `ty` and
    /// `layout`.
    pub fn to_descriptor(self, ty: DataType, layout: Layout, mask: PeMask) -> Option<Descriptor> {
        let Self { rows, columns, valid_rows, valid_columns } = self;
        let total_bits = u64::from(rows) * u64::from(columns) * u64::from(ty.get_bit_width());
        let size_code = (total_bits / u64::from(8 * decode_size_code(0))).checked_ilog2()? as u8;
        let (min_rows, min_columns) = get_min_extent(ty, layout);
        let is_legal = (min_rows.max(valid_rows)..=MAX_DIMENSION).contains(&rows)
            && (min_columns.max(valid_columns)..=MAX_DIMENSION).contains(&columns)
            && valid_rows.min(valid_columns) > 0;
        let ty = TileType::Data(ty);
        is_legal.then_some(Descriptor {
            ty,
            layout,
            size_code,
            mask,
            rows,
            columns,
            valid_rows,
            valid_columns,
        })
    }
}

/// Returns the minimum row and column counts of a non-CUBE tile of type `ty` in `layout`.
pub(super) fn get_min_extent(ty: DataType, layout: Layout) -> (u32, u32) {
    if matches!(layout, Layout::Zn | Layout::Nz) {
        (FRACTAL_SHAPE.0, FRACTAL_SHAPE.1 / ty.get_bit_width())
    } else {
        (1, 1)
    }
}

/// Returns the element type of `descriptor`. Panics if `descriptor` describes a predicate tile.
pub(super) fn get_data_type(descriptor: &Descriptor) -> DataType {
    descriptor
        .get_data_type()
        .expect("`descriptor` must not be a predicate tile, which is never loaded, stored or reshaped")
}

/// The type, layout and PE mask of a tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct TileProperties {
    pub ty: DataType,
    pub layout: Layout,
    pub mask: PeMask,
}

impl TileProperties {
    pub fn from_descriptor(tile: &Descriptor) -> Self {
        Self { ty: get_data_type(tile), layout: tile.layout, mask: tile.mask }
    }

    /// Returns the CUBE descriptor with these properties, or `None` if the valid region does not fit.
    pub fn to_cube_descriptor(
        self,
        size_code: u8,
        (valid_rows, valid_columns): (u32, u32),
    ) -> Option<Descriptor> {
        let shape = Shape { valid_columns, valid_rows, columns: valid_columns };
        Descriptor::new(self.ty, self.layout, size_code, self.mask, shape)
    }
}
