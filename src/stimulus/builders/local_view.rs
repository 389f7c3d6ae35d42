//! Supplies the ND sources of a block as `B.SUBVIEW`s of CUBE tiles.
//!
//! [`enable_views`] makes the builder choose a shape that a view can have. Each source that the builder then loads may
//! become a part of a larger parent.

use super::block_builder::BlockBuilder;
use super::load::load_tile;
use crate::isa::{
    Action, BlockKind, CELL_BYTES, CUBE_TYPES, DimensionMode, IndexedForm, Layout, MAX_PE_ROWS, PES, PeMask,
    decode_size_code,
};
use crate::model::{Descriptor, Shape, ViewFormat};
use crate::stimulus::block::LocalViewSpec;
use crate::stimulus::constraints::MAX_LOCAL_SIZE_CODE;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::image::{ElementPosition, TileImage, make_zero_image};
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::tiles::{LiveTile, LiveTileId};

const CUBE_LAYOUTS: [Layout; 3] = [Layout::M16, Layout::M32, Layout::N8];

/// Returns the number of bytes in the cells of the CUBE tile `tile`.
fn compute_cell_bytes(tile: &Descriptor) -> u32 {
    tile.rows * tile.columns * tile.ty.get_bit_width() / 8
}

/// Returns a random ND descriptor whose valid region is that of a view, and whose size is the view's, rounded up.
fn gen_view_shape(emitter: &mut Emitter, builder: &BlockBuilder) -> Option<Descriptor> {
    let (rng, constraints) = (&mut emitter.rng, emitter.constraints);
    let layout =
        rng.choose_from_iter(CUBE_LAYOUTS.into_iter().filter(|&layout| constraints.allows_layout(layout)))?;
    let properties = builder.get_tile_properties(layout);
    let cell = properties.to_cube_descriptor(1, (1, 1))?;
    let cell_count = rng.choose_item(&[1, 1, 2, 2, 3, 4, 4, 6, 8]) << (constraints.size_codes.start() - 1);
    let (down, across) = match layout {
        Layout::N8 => (cell_count, 1),
        Layout::M32 if cell_count > 1 && rng.gen_bool(60) => {
            let across = if cell_count % 2 == 0 && cell_count > 2 { rng.gen_u32_in_range(1, 2) } else { 1 };
            (cell_count / across, across)
        }
        _ => (1, cell_count),
    };
    let valid_rows = (down - 1) * cell.rows + rng.gen_boundary_biased(1, cell.rows);
    let valid_columns = (across - 1) * cell.columns + rng.gen_boundary_biased(1, cell.columns);
    let size_code =
        constraints.get_local_size_codes().find(|&code| decode_size_code(code) >= cell_count * CELL_BYTES)?;
    let takes_columns = matches!(
        builder.block.op.get_schema().dimensions,
        DimensionMode::Explicit | DimensionMode::Inherited
    );
    let columns = valid_columns.next_power_of_two() << u32::from(takes_columns && rng.gen_bool(30));
    Descriptor::new(
        properties.ty,
        Layout::Nd,
        size_code,
        properties.mask,
        Shape { valid_columns, valid_rows, columns },
    )
    .filter(|tile| ThroughputClass::from_op(builder.block.op).is_within_work_limit(tile))
}

/// Lets the sources of the block in `builder` be views, if its operation reads ND tiles.
pub(in crate::stimulus) fn enable_views(emitter: &mut Emitter, builder: &mut BlockBuilder) {
    let op = builder.block.op;
    if op.get_schema().count_sources() > 0
        && !op.get_action().is_some_and(Action::is_cube)
        && CUBE_TYPES.contains(builder.block.ty)
        && let Some(descriptor) = (0..8).find_map(|_| gen_view_shape(emitter, builder))
    {
        // The builder takes only the shape of this tile, since it reuses no tile while `uses_views` is set.
        builder.chain_source = Some(LiveTile { id: LiveTileId::default(), descriptor, readable: false });
        builder.uses_views = true;
    }
}

/// Returns whether source `source_index` of `op` may have any size.
fn accepts_any_size(op: BlockKind, source_index: usize) -> bool {
    match (op, op.get_action()) {
        (BlockKind::Indexed(form), _) => form != IndexedForm::PeerMove,
        (_, Some(Action::Expand(..) | Action::ExpDif(_))) => source_index == 1,
        (_, Some(Action::Reduce(..) | Action::Broadcast(_))) => true,
        _ => op == BlockKind::Tstore,
    }
}

/// Returns a parent in which a view of `size_code` is exactly the CUBE tile `view`, the view's offset, and the row and
/// column at which it starts.
pub(in crate::stimulus) fn gen_view_parent(
    emitter: &mut Emitter,
    view: &Descriptor,
    size_code: u8,
) -> Option<(Descriptor, u64, (u32, u32))> {
    let ((cell_rows, cell_columns), is_n8) = (view.get_cell_shape(), view.layout == Layout::N8);
    // The parent may continue past a view of whole cells that its size ends.
    let (is_exact, rng) = (compute_cell_bytes(view) == decode_size_code(size_code), &mut emitter.rng);
    let (first_row, first_column) = (if is_n8 { rng.gen_u32_below(3) } else { 0 }, rng.gen_u32_below(3));
    let first_column =
        if view.rows <= MAX_PE_ROWS && rng.gen_bool(4) { rng.gen_log_uniform(40) } else { first_column };
    let mut gen_extra =
        |can_continue: bool, step| if can_continue { rng.gen_u32_in_range(0, step) } else { 0 };
    let origin = (first_row * cell_rows, first_column * cell_columns);
    let continues_down = is_n8 && is_exact && view.valid_rows == view.rows;
    let continues_across =
        view.valid_columns == view.columns && (is_n8 || is_exact && view.rows <= MAX_PE_ROWS);
    let extent = (
        origin.0 + view.valid_rows + gen_extra(continues_down, cell_rows),
        origin.1 + view.valid_columns + gen_extra(continues_across, cell_columns),
    );
    let parent = emitter
        .as_shape_generator()
        .gen_tile_with_valid_region(TileProperties::from_descriptor(view), extent)?;
    let offset = if is_n8 { first_column * (parent.rows / cell_rows) + first_row } else { first_column };
    Some((parent, offset.into(), origin))
}

/// Adds a view with the valid region of `tile` and the elements of `image` as the next source. Returns `None` if
/// the source is to be an ordinary tile.
pub(super) fn add_view_source(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    image: &TileImage,
) -> Option<()> {
    let (op, source_index, constraints) =
        (builder.block.op, builder.block.sources.len(), emitter.constraints);
    let is_only_chance =
        builder.block.local_views.is_empty() && source_index + 1 >= op.get_schema().count_sources();
    (tile.layout == Layout::Nd && (is_only_chance || emitter.rng.gen_bool(65))).then_some(())?;
    let is_legal = |view: &Descriptor| {
        let (bytes, row_bits) = (compute_cell_bytes(view), tile.columns * tile.ty.get_bit_width());
        (bytes == tile.get_capacity_bytes() || accepts_any_size(op, source_index))
            && (bytes * 8).is_multiple_of(row_bits)
            && tile.valid_rows <= bytes * 8 / row_bits
    };
    let mask = if emitter.rng.gen_bool(25) { PeMask::ALL } else { tile.mask };
    let views =
        CUBE_LAYOUTS.into_iter().filter(|&layout| constraints.allows_layout(layout)).filter_map(|layout| {
            TileProperties { layout, mask, ..TileProperties::from_descriptor(tile) }
                .to_cube_descriptor(MAX_LOCAL_SIZE_CODE, (tile.valid_rows, tile.valid_columns))
                .filter(|view| layout != Layout::N8 || view.columns == view.get_cell_shape().1)
                .filter(|view| compute_cell_bytes(view) <= 4 * tile.get_capacity_bytes().min(1024))
        });
    let may_be_illegal = emitter.rng.gen_unit_f64() < constraints.fault_rate;
    let view = emitter.rng.choose_from_iter(views.clone().filter(is_legal));
    let view = view.or_else(|| emitter.rng.choose_from_iter(views.filter(|_| may_be_illegal)))?;

    let mut size_codes = constraints
        .get_local_size_codes()
        .filter(|&code| decode_size_code(code) >= compute_cell_bytes(&view));
    let size_code =
        if emitter.rng.gen_bool(75) { size_codes.next() } else { emitter.rng.choose_from_iter(size_codes) }?;
    let (parent, offset, origin) = gen_view_parent(emitter, &view, size_code)?;
    // The elements outside the view are arbitrary, so they may be ill-formed or zero divisors.
    let mut parent_image = make_zero_image(&parent);
    emitter.rng.fill_bytes(&mut parent_image.bytes);
    for position in (0..image.count_elements()).map(|index| image.get_position(index)) {
        let plane = if mask == tile.mask {
            position.plane
        } else {
            tile.mask.iter().nth(position.plane as usize)? as u32
        };
        let target =
            ElementPosition { plane, row: origin.0 + position.row, column: origin.1 + position.column };
        parent_image.set_element(target, image.get_element(position));
    }
    builder.block.sources.push(Some(load_tile(emitter, &parent, Some(&parent_image))?));
    builder.block.local_views.push(LocalViewSpec { source_index, offsets: [offset; PES], size_code });
    builder.may_be_illegal |= !is_legal(&view);
    if ViewFormat::from_source(op, source_index) == ViewFormat::RowMajor {
        builder.view_tiles.push(*tile);
    }
    Some(())
}

/// Checks that LB2 gives each view the columns of the tile that it replaces, and otherwise sets `may_be_illegal`.
pub(super) fn check_view_columns(builder: &mut BlockBuilder) {
    let is_inherited = builder.block.op.get_schema().dimensions == DimensionMode::Inherited;
    let is_first_source_view = builder.block.local_views.first().is_some_and(|view| view.source_index == 0);
    let lb2 = &mut builder.block.dimensions[2];
    for (index, tile) in builder.view_tiles.iter().enumerate() {
        let get_columns = |lb2: Option<u32>| {
            lb2.filter(|&columns| columns >= tile.valid_columns)
                .unwrap_or(tile.valid_columns.next_power_of_two())
        };
        // An inherited LB2 is the first source's, so stating it changes nothing else.
        if get_columns(*lb2) != tile.columns
            && is_inherited
            && is_first_source_view
            && index == 0
            && lb2.unwrap_or(0) == 0
        {
            *lb2 = Some(tile.columns);
        }
        builder.may_be_illegal |= get_columns(*lb2) != tile.columns;
    }
}
