//! A tile's shape, and the mapping between element positions and storage indices.

use crate::isa::{CELL_BYTES, CUBE_TYPES, DataType, Layout, PeMask, TileType, decode_size_code};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The maximum row count of a tile that is not a predicate.
const MAX_ROWS: u32 = 65535;

/// The three dimensions that a block specifies for a tile. The physical row count is derived from the size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The column count of the valid region (LB0).
    pub valid_columns: u32,
    /// The row count of the valid region (LB1).
    pub valid_rows: u32,
    /// The physical column count (LB2).
    pub columns: u32,
}

/// A tile's type, shape and allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Descriptor {
    /// The element type.
    pub ty: TileType,
    /// The order of elements in storage.
    pub layout: Layout,
    /// The capacity: code 1 is 128 bytes, and each increment doubles the capacity.
    pub size_code: u8,
    /// The allocation mask.
    pub mask: PeMask,
    /// Physical rows.
    pub rows: u32,
    /// Physical columns.
    pub columns: u32,
    /// Rows of the valid region.
    pub valid_rows: u32,
    /// Columns of the valid region.
    pub valid_columns: u32,
}

impl Descriptor {
    /// Creates the descriptor of a data tile, or returns `None` if `shape` does not fit `size_code`. A CUBE
    /// layout ignores `shape.columns`, and rounds the valid region up to whole cells.
    pub fn new(ty: DataType, layout: Layout, size_code: u8, mask: PeMask, shape: Shape) -> Option<Self> {
        let Shape { valid_columns, valid_rows, columns } = shape;
        let capacity = decode_size_code(size_code) * 8 / ty.get_bit_width();
        let (rows, columns) = if layout.is_cube() {
            if !CUBE_TYPES.contains(ty) {
                return None;
            }
            let (cell_rows, cell_columns) = get_block_shape(layout, ty.get_bit_width());
            let rows = if layout == Layout::M16 { cell_rows } else { valid_rows.next_multiple_of(cell_rows) };
            (rows, valid_columns.next_multiple_of(cell_columns))
        } else {
            (capacity.checked_div(columns).filter(|_| columns.is_power_of_two())?, columns)
        };
        let fits = (1..=rows).contains(&valid_rows)
            && (1..=columns).contains(&valid_columns)
            && rows <= MAX_ROWS
            && u64::from(rows) * u64::from(columns) <= capacity.into();
        let ty = TileType::Data(ty);
        fits.then_some(Self { ty, layout, size_code, mask, rows, columns, valid_rows, valid_columns })
    }

    /// Returns the descriptor of the view of `size_code` that starts at cell `offset` of this tile.
    pub(crate) fn to_view(self, offset: u32, size_code: u8) -> Self {
        let [first_element, element_count] = [offset * CELL_BYTES, decode_size_code(size_code)]
            .map(|bytes| bytes * 8 / self.ty.get_bit_width());
        // In every layout, the view's shape and valid region are derived from row-major positions.
        let origin = (first_element / self.columns, first_element % self.columns);
        // `element_count` and `self.columns` are powers of two, so a view wider than a row spans whole rows.
        let columns = element_count.min(self.columns);
        Self {
            size_code,
            rows: element_count / columns,
            columns,
            valid_rows: (element_count / columns).min(self.valid_rows.saturating_sub(origin.0)),
            valid_columns: columns.min(self.valid_columns.saturating_sub(origin.1)),
            ..self
        }
    }

    /// Returns the capacity in bytes.
    pub const fn get_capacity_bytes(&self) -> u32 {
        decode_size_code(self.size_code)
    }

    /// Returns the capacity in cells.
    pub const fn get_cell_count(&self) -> u32 {
        self.get_capacity_bytes() / CELL_BYTES
    }

    /// Returns the element type, or `None` for a predicate tile.
    pub const fn get_data_type(&self) -> Option<DataType> {
        match self.ty {
            TileType::Data(ty) => Some(ty),
            TileType::Predicate => None,
        }
    }

    /// Returns the block dimensions (LB0, LB1, LB2) that correspond to this descriptor.
    pub const fn get_shape(&self) -> Shape {
        Shape { valid_columns: self.valid_columns, valid_rows: self.valid_rows, columns: self.columns }
    }

    /// Returns whether `self` and `other` have the same physical and valid rows and columns.
    pub fn has_same_extent(&self, other: &Self) -> bool {
        self.get_shape() == other.get_shape() && self.rows == other.rows
    }

    /// Returns `(valid_rows, valid_columns)`.
    pub const fn get_valid_extent(&self) -> (usize, usize) {
        (self.valid_rows as usize, self.valid_columns as usize)
    }

    /// Returns the number of elements in the valid region.
    pub const fn count_valid_elements(&self) -> usize {
        self.valid_rows as usize * self.valid_columns as usize
    }

    /// Returns the width of one element in bits.
    pub const fn get_element_bits(&self) -> usize {
        self.ty.get_bit_width() as usize
    }

    /// Returns whether `rows` and `columns` are multiples of the layout's block shape. Only ZN and NZ can
    /// fail.
    pub fn has_whole_fractals(&self) -> bool {
        let (rows, columns) = get_block_shape(self.layout, self.ty.get_bit_width());
        self.rows.is_multiple_of(rows) && self.columns.is_multiple_of(columns)
    }

    /// Returns the rows and columns of one cell of a CUBE tile.
    pub const fn get_cell_shape(&self) -> (u32, u32) {
        get_block_shape(self.layout, self.ty.get_bit_width())
    }

    /// Returns the physical index of the element at `row` and `column`.
    #[inline]
    pub fn compute_index(&self, row: u32, column: u32) -> usize {
        self.compute_row_index(row) + self.compute_column_index(column)
    }

    /// Returns the index of the first element of `row`. In every layout, an element's index is the sum of its
    /// row's index and its column's index.
    #[inline]
    pub(super) fn compute_row_index(&self, row: u32) -> usize {
        let (height, width) = get_block_shape(self.layout, self.ty.get_bit_width());
        let (block_offset, block_start) = (row & (height - 1), row & !(height - 1));
        (match self.layout {
            Layout::Nd => row * self.columns,
            Layout::Dn => row,
            Layout::Zn => block_start * self.columns + block_offset,
            Layout::Nz => row * width,
            Layout::M16 | Layout::M32 => block_start * self.columns + block_offset * width,
            Layout::N8 => block_start * width + block_offset,
        }) as usize
    }

    /// Returns the index of the first element of `column`.
    #[inline]
    pub(super) fn compute_column_index(&self, column: u32) -> usize {
        let (height, width) = get_block_shape(self.layout, self.ty.get_bit_width());
        let (block_offset, block_start) = (column & (width - 1), column & !(width - 1));
        (match self.layout {
            Layout::Nd => column,
            Layout::Dn => column * self.rows,
            Layout::Zn => column * height,
            Layout::Nz => block_start * self.rows + block_offset,
            Layout::M16 | Layout::M32 => block_start * height + self.swizzle_column(block_offset),
            Layout::N8 => block_start * self.rows + block_offset * height,
        }) as usize
    }

    /// Swaps columns 4..8 and 8..12 in an M16 cell of 4-bit elements. Returns any other `column` unchanged.
    #[inline]
    fn swizzle_column(&self, column: u32) -> u32 {
        if self.is_swizzled() && (4..12).contains(&column) { column ^ 12 } else { column }
    }

    fn is_swizzled(&self) -> bool {
        self.layout == Layout::M16 && self.ty.get_bit_width() == 4
    }

    /// Returns the number of elements of a row that are contiguous in storage, starting at each multiple of
    /// that number.
    pub(super) fn get_run_length(&self) -> u32 {
        match self.layout {
            Layout::Nd => self.columns,
            Layout::Dn | Layout::Zn | Layout::N8 => 1,
            _ if self.is_swizzled() => 4,
            Layout::Nz | Layout::M16 | Layout::M32 => get_block_shape(self.layout, self.ty.get_bit_width()).1,
        }
    }

    /// Returns the row and column of physical `index`. If `index` is past the last element, one of them is
    /// out of range.
    pub fn compute_position(&self, index: usize) -> (u32, u32) {
        let (height, width) = get_block_shape(self.layout, self.ty.get_bit_width());
        let (block, block_offset) = (index as u32 / (height * width), index as u32 % (height * width));
        let (block_row_count, block_column_count) =
            ((self.rows / height).max(1), (self.columns / width).max(1));
        let (block_row, block_column) = match self.layout {
            Layout::Nd | Layout::Zn | Layout::M32 => (block / block_column_count, block % block_column_count),
            _ => (block % block_row_count, block / block_row_count),
        };
        let (row, column) = match self.layout {
            Layout::Zn | Layout::N8 => (block_offset % height, block_offset / height),
            _ => (block_offset / width, self.swizzle_column(block_offset % width)),
        };
        (block_row * height + row, block_column * width + column)
    }
}

/// Returns the rows and columns of one block of `layout`: an element, a 512-byte fractal or a 128-byte cell.
#[inline]
const fn get_block_shape(layout: Layout, bits: u32) -> (u32, u32) {
    let shift = bits.trailing_zeros();
    match layout {
        Layout::Nd | Layout::Dn => (1, 1),
        Layout::Zn | Layout::Nz => (16, 256 >> shift),
        Layout::M16 => (16, 64 >> shift),
        Layout::M32 => (32, 32 >> shift),
        Layout::N8 => (128 >> shift, 8),
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ty, layout, mask, rows, columns, valid_rows, valid_columns, .. } = self;
        write!(f, "type={ty} layout={layout} shape={rows}x{columns} valid={valid_rows}x{valid_columns}")?;
        write!(f, " bytes={} mask={mask}", self.get_capacity_bytes())
    }
}
