//! Generates random tile shapes and descriptors.

use super::constraints::{Constraints, MAX_LOCAL_SIZE_CODE};
use super::extent::{MAX_DIMENSION, TileExtent, TileProperties, get_min_extent};
use super::rng::StimulusRng;
use super::throughput::{ThroughputClass, gen_valid_count, gen_valid_region};
use crate::isa::{DataType, Layout, LayoutCode, PeMask, decode_size_code};
use crate::model::Descriptor;

/// Returns the descriptor of a Local tile with `shape`, or `None` if the shape is illegal or its size is
/// not allowed.
pub(super) fn make_local_descriptor(
    constraints: &Constraints,
    shape: TileExtent,
    ty: DataType,
    layout: Layout,
    mask: PeMask,
) -> Option<Descriptor> {
    shape
        .to_descriptor(ty, layout, mask)
        .filter(|tile| constraints.get_local_size_codes().contains(&tile.size_code))
}

/// Generates tile descriptors that satisfy `constraints`.
pub(super) struct ShapeGenerator<'a> {
    pub rng: &'a mut StimulusRng,
    pub constraints: &'a Constraints,
    /// If `true`, the next eligible tile gets the maximum row or column count, and the flag is cleared.
    pub needs_extreme_shape: &'a mut bool,
}

impl ShapeGenerator<'_> {
    /// Returns a random Local tile shape that is legal for every type and layout pair in `formats`.
    pub fn gen_shape(
        &mut self,
        formats: &[(DataType, Layout)],
        throughput: ThroughputClass,
    ) -> Option<TileExtent> {
        let widths = formats.iter().map(|(ty, _)| ty.get_bit_width());
        let size_code_spread = (widths.clone().max()? / widths.min()?).ilog2() as u8;
        let size_codes = self.constraints.get_local_size_codes();
        let min_extents = formats.iter().map(|&(ty, layout)| get_min_extent(ty, layout));
        let (min_rows, min_columns) = min_extents.fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let min_element_bits = formats.iter().map(|(ty, _)| ty.get_bit_width()).min()?;
        let min_size_code = (min_rows * min_columns * min_element_bits / (8 * decode_size_code(0)))
            .checked_ilog2()
            .unwrap_or(0) as u8;
        let size_codes =
            min_size_code.max(*size_codes.start())..=size_codes.end().checked_sub(size_code_spread)?;
        let throughput =
            formats.iter().fold(throughput, |throughput, format| throughput.adjust_for_layout(format.1));
        if throughput != ThroughputClass::Iterative
            && !size_codes.is_empty()
            && std::mem::take(self.needs_extreme_shape)
        {
            return Some(self.gen_extreme_shape(
                decode_size_code(*size_codes.end()) * 8 / min_element_bits,
                (min_rows, min_columns),
            ));
        }
        let size_code = self.constraints.choose_size_code(self.rng, size_codes)?;
        self.gen_shape_for_element_count(
            decode_size_code(size_code) * 8 / min_element_bits,
            min_element_bits,
            (min_rows, min_columns),
            throughput,
        )
    }

    /// Returns a shape of `element_count` elements with the maximum row or column count, and a large valid
    /// count on that axis.
    fn gen_extreme_shape(&mut self, element_count: u32, min_extent: (u32, u32)) -> TileExtent {
        let maximizes_rows = self.rng.gen_bool(50);
        let long_axis =
            (element_count / if maximizes_rows { min_extent.1 } else { min_extent.0 }).min(MAX_DIMENSION);
        let max_valid_count = (long_axis >> self.rng.gen_u32_below(6)).max(1);
        let long_axis = (long_axis, self.rng.gen_boundary_biased(max_valid_count / 2 + 1, max_valid_count));
        let short_axis =
            (element_count / long_axis.0, gen_valid_count(self.rng, (element_count / long_axis.0).min(2)));
        let ((rows, valid_rows), (columns, valid_columns)) =
            if maximizes_rows { (long_axis, short_axis) } else { (short_axis, long_axis) };
        TileExtent { rows, columns, valid_rows, valid_columns }
    }

    /// Returns a random shape whose size is exactly that of `size_code`.
    pub fn gen_shape_for_size_code(
        &mut self,
        ty: DataType,
        layout: Layout,
        size_code: u8,
    ) -> Option<TileExtent> {
        let element_count = decode_size_code(size_code) * 8 / ty.get_bit_width();
        self.gen_shape_for_element_count(
            element_count,
            ty.get_bit_width(),
            get_min_extent(ty, layout),
            ThroughputClass::Beat.adjust_for_layout(layout),
        )
    }

    fn gen_shape_for_element_count(
        &mut self,
        element_count: u32,
        element_bits: u32,
        min_extent: (u32, u32),
        throughput: ThroughputClass,
    ) -> Option<TileExtent> {
        let min_log_columns = min_extent.1.max(element_count / MAX_DIMENSION).ilog2();
        let max_log_columns = (element_count / min_extent.0)
            .min(MAX_DIMENSION)
            .checked_ilog2()
            .filter(|&max_log_columns| max_log_columns >= min_log_columns)?;
        let log_columns = if self.rng.gen_bool(35) {
            self.rng.gen_boundary_biased(min_log_columns, max_log_columns)
        } else {
            // Choose a shape that is nearly square in bytes, which yields rows both shorter and longer than a
            // beat.
            let square_log_columns = (element_count * 8 / element_bits).ilog2() / 2;
            self.rng
                .gen_u32_in_range(square_log_columns.saturating_sub(1), square_log_columns + 3)
                .clamp(min_log_columns, max_log_columns)
        };
        let (rows, columns) = (element_count >> log_columns, 1 << log_columns);
        let (valid_rows, valid_columns) = gen_valid_region(self.rng, rows, columns, throughput);
        Some(TileExtent { rows, columns, valid_rows, valid_columns })
    }

    /// Returns an allowed Local SizeCode of at least `bytes`, usually the smallest.
    pub fn choose_size_code_for_bytes(&mut self, bytes: u32) -> Option<u8> {
        let mut size_codes =
            self.constraints.get_local_size_codes().filter(|&code| decode_size_code(code) >= bytes);
        if self.rng.gen_bool(85) { size_codes.next() } else { self.rng.choose_from_iter(size_codes.take(3)) }
    }

    /// Returns a descriptor with exactly `columns` columns and enough rows for `valid_region`.
    pub fn gen_tile_with_columns(
        &mut self,
        properties: TileProperties,
        columns: u32,
        valid_region: (u32, u32),
    ) -> Option<Descriptor> {
        let row_bits = columns
            .checked_mul(properties.ty.get_bit_width())
            .filter(|_| columns <= MAX_DIMENSION && valid_region.0 <= MAX_DIMENSION)?;
        let rows = valid_region.0.next_power_of_two().max(get_min_extent(properties.ty, properties.layout).0);
        let size_code = self.choose_size_code_for_bytes(rows.checked_mul(row_bits)?.div_ceil(8))?;
        let rows = (decode_size_code(size_code) * 8 / row_bits).min(MAX_DIMENSION);
        let shape = TileExtent { rows, columns, valid_rows: valid_region.0, valid_columns: valid_region.1 };
        make_local_descriptor(self.constraints, shape, properties.ty, properties.layout, properties.mask)
    }

    /// Returns a random descriptor with the given `properties` and `valid_region`.
    pub fn gen_tile_with_valid_region(
        &mut self,
        properties: TileProperties,
        valid_region: (u32, u32),
    ) -> Option<Descriptor> {
        if properties.layout.is_cube() {
            return self.gen_cube_tile(properties, valid_region);
        }
        let columns =
            valid_region.1.next_power_of_two().max(get_min_extent(properties.ty, properties.layout).1);
        let extra_log_columns = self.rng.choose_item(&[0, 0, 0, 1, 2]);
        self.gen_tile_with_columns(properties, columns << extra_log_columns, valid_region)
            .or_else(|| self.gen_tile_with_columns(properties, columns, valid_region))
    }

    /// Returns a CUBE descriptor with the given `properties` and `valid_region`.
    fn gen_cube_tile(&mut self, properties: TileProperties, valid_region: (u32, u32)) -> Option<Descriptor> {
        let min_shape_tile = properties.to_cube_descriptor(MAX_LOCAL_SIZE_CODE, valid_region)?;
        properties.to_cube_descriptor(
            self.choose_size_code_for_bytes(
                min_shape_tile.rows * min_shape_tile.columns * properties.ty.get_bit_width() / 8,
            )?,
            valid_region,
        )
    }

    /// Returns a Local tile descriptor with the given `properties` and a random shape.
    pub fn gen_local_tile(
        &mut self,
        properties: TileProperties,
        throughput: ThroughputClass,
    ) -> Option<Descriptor> {
        let TileProperties { ty, layout, mask } = properties;
        if !layout.is_cube() {
            let shape = self.gen_shape(&[(ty, layout)], throughput)?;
            return make_local_descriptor(self.constraints, shape, ty, layout, mask);
        }
        let cell_count =
            1 << (self.constraints.choose_size_code(self.rng, self.constraints.get_local_size_codes())? - 1);
        let cell = properties.to_cube_descriptor(1, (1, 1))?;
        if layout == Layout::M32
            && self.rng.gen_bool(35)
            && let Some(tile) = self.gen_multi_block_m32_tile(properties, &cell)
        {
            return Some(tile);
        }
        let cell_rows = if layout == Layout::N8 { self.rng.gen_log_uniform(cell_count) } else { 1 };
        let valid_region = gen_valid_region(
            self.rng,
            cell.rows * cell_rows,
            cell.columns * (cell_count / cell_rows),
            ThroughputClass::Element,
        );
        self.gen_cube_tile(properties, valid_region)
    }

    /// Returns an M32 tile of several 32-row blocks, if an allowed size holds it. `cell` is a tile of one cell.
    fn gen_multi_block_m32_tile(
        &mut self,
        properties: TileProperties,
        cell: &Descriptor,
    ) -> Option<Descriptor> {
        let block_count = if self.rng.gen_bool(97) {
            self.rng.choose_item(&[2, 2, 2, 3, 4])
        } else {
            1 + self.rng.gen_log_uniform(63)
        };
        let valid_rows = (block_count - 1) * cell.rows + self.rng.gen_boundary_biased(1, cell.rows);
        let valid_columns = self.rng.gen_u32_in_range(1, 3 * cell.columns);
        self.gen_cube_tile(properties, (valid_rows, valid_columns))
    }

    /// Returns an allowed non-CUBE layout: DN, ZN or NZ in at most `non_nd_percent` percent of calls, and
    /// otherwise ND.
    pub fn choose_layout(&mut self, non_nd_percent: u32) -> Layout {
        let layout = self.rng.choose_item(&[Layout::Dn, Layout::Zn, Layout::Nz]);
        if self.rng.gen_bool(non_nd_percent) && self.constraints.allows_layout(layout) {
            layout
        } else {
            Layout::Nd
        }
    }

    /// Chooses a Layout code whose source and destination layouts are allowed and satisfy `condition`.
    pub fn choose_layout_code(&mut self, condition: impl Fn(Layout, Layout) -> bool) -> Option<LayoutCode> {
        let is_allowed = |layout| self.constraints.allows_layout(layout);
        let codes = LayoutCode::ALL
            .iter()
            .filter(|&&(_, from, to)| is_allowed(from) && is_allowed(to) && condition(from, to));
        self.rng.choose_from_iter(codes).map(|entry| entry.0)
    }
}
