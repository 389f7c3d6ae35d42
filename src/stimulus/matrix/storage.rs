//! Chooses the Shared tile, or the Local parent of a view, that holds an operand.

use super::plan::MatrixPlan;
use crate::isa::{CELL_BYTES, DataType, Layout, MatrixOperand, PES, PeMask, decode_size_code};
use crate::model::{Descriptor, Shape};
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::builders::local_view::gen_view_parent;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;

/// A tile, and the position of an operand in it.
pub(super) struct Placement {
    pub tile: Descriptor,
    /// The row and column of the operand's first element. With a view, another PE may read elsewhere.
    pub origin: (u32, u32),
    /// The offset on each PE and the SizeCode of the `B.SUBVIEW`, if there is one.
    pub view: Option<(PerPeValues, u8)>,
    /// The size of the operand: of the view, or else of the tile.
    pub bytes: u32,
}

/// Returns the least allowed SizeCode, Local or Shared, of at least `bytes`.
fn find_size_code(emitter: &Emitter, bytes: u32) -> Option<u8> {
    emitter.constraints.size_codes.clone().find(|&code| decode_size_code(code) >= bytes)
}

/// Returns a Shared tile with `shape`, which one PE writes or, less often, all four assemble.
pub(in crate::stimulus) fn make_shared_descriptor(
    emitter: &mut Emitter,
    ty: DataType,
    layout: Layout,
    shape: Shape,
    min_bytes: u32,
) -> Option<Descriptor> {
    let bytes = (shape.valid_rows * shape.columns * ty.get_bit_width()).div_ceil(8).max(min_bytes);
    let is_oversized = emitter.rng.gen_bool(15);
    let size_code = find_size_code(emitter, if is_oversized { 2 * bytes } else { bytes })?;
    let mask = if emitter.rng.gen_bool(15) {
        PeMask::ALL
    } else {
        PeMask(1 << emitter.rng.gen_u32_below(PES as u32))
    };
    Descriptor::new(ty, layout, size_code, mask, shape).filter(Descriptor::has_whole_fractals)
}

/// Returns a Shared tile for an operand with the stored `rows` and `columns`: the whole tile, its first rows, or a view.
pub(super) fn place_shared_input(
    emitter: &mut Emitter,
    (ty, rows, columns): (DataType, u32, u32),
) -> Option<Placement> {
    let (row_bits, mut shape) =
        (columns * ty.get_bit_width(), Shape { valid_rows: rows, valid_columns: columns, columns });
    let size_code = find_size_code(emitter, (rows * row_bits).div_ceil(8))?;
    let bytes = decode_size_code(size_code);
    let (view_rows, rng) = (bytes * 8 / row_bits, &mut emitter.rng);
    let is_exact = view_rows == rows;
    if bytes > 1024 || !rng.gen_bool(if is_exact { 50 } else { 10 }) {
        shape.valid_rows += if rng.gen_bool(25) { rng.gen_log_uniform(3) } else { 0 };
        return Some(Placement {
            tile: make_shared_descriptor(emitter, ty, Layout::Nd, shape, 0)?,
            origin: (0, 0),
            view: None,
            bytes,
        });
    }
    // A view that the parent's valid rows must clip has the same offset on every PE.
    let step_cells =
        if rows == 1 && is_exact && rng.gen_bool(50) { 0 } else { row_bits.div_ceil(8 * CELL_BYTES) };
    let last_offset = rng.gen_u32_below(if is_exact { 4 } else { 2 }) * step_cells;
    let mut offsets = [(); PES].map(|()| {
        if is_exact {
            rng.gen_u32_in_range(0, last_offset / step_cells.max(1)) * step_cells
        } else {
            last_offset
        }
    });
    let mut origin = (offsets[0] * CELL_BYTES * 8 / row_bits, 0);
    shape.valid_rows += last_offset * CELL_BYTES * 8 / row_bits;
    if step_cells == 0 {
        // The view is a part of one row of a wider parent.
        offsets = [(); PES].map(|()| rng.gen_u32_in_range(0, bytes / CELL_BYTES));
        origin.1 = offsets[0] * CELL_BYTES * 8 / ty.get_bit_width();
        (shape.columns, shape.valid_columns) = (2 * columns, 2 * columns);
    }
    let tile = make_shared_descriptor(emitter, ty, Layout::Nd, shape, last_offset * CELL_BYTES + bytes)?;
    Some(Placement { tile, origin, view: Some((offsets.map(u64::from), size_code)), bytes })
}

/// Returns a CUBE parent and a view of it that is exactly `operand`, or `None` if no view has its shape.
pub(super) fn place_local_view(
    emitter: &mut Emitter,
    plan: &MatrixPlan,
    operand: MatrixOperand,
    mut properties: TileProperties,
) -> Option<Placement> {
    let (signature, is_row_major) = (&plan.signature, properties.layout == Layout::Nd);
    let (_, rows, columns) = signature.get_stored_format(operand)?;
    if is_row_major {
        let layouts = [Layout::M16, Layout::M32, Layout::N8].into_iter();
        properties.layout = emitter
            .rng
            .choose_from_iter(layouts.filter(|&layout| emitter.constraints.allows_layout(layout)))?;
    }
    let view = emitter.as_shape_generator().gen_tile_with_valid_region(properties, (rows, columns))?;
    let (_, cell_columns) = view.get_cell_shape();
    let (element_count, is_n8) = (view.rows * view.columns, properties.layout == Layout::N8);
    let bytes = element_count * properties.ty.get_bit_width() / 8;
    let row_length = if signature.depth >= columns { signature.depth } else { columns.next_power_of_two() };
    let is_legal = (!is_n8 || columns <= cell_columns)
        && (!is_row_major || row_length.is_power_of_two() && element_count.is_multiple_of(row_length))
        && (operand != MatrixOperand::C
            || signature.post.quant_mode != 0
            || bytes == view.get_capacity_bytes());
    is_legal.then_some(())?;

    let (tile, offset, origin) = gen_view_parent(emitter, &view, view.size_code)?;
    Some(Placement { tile, origin, view: Some(([offset; PES], view.size_code)), bytes })
}
