//! Builders for the gathers and scatters.

use super::addresses::{LanePlan, LaneRequest};
use crate::isa::{
    Action, BlockKind, DataType, IndexedForm, LANE_INDEX_TYPES, Layout, MAX_LANES, PES, PeMask, PeMode,
};
use crate::model::Descriptor;
use crate::numeric::{Comparison, encode_one};
use crate::stimulus::block::BlockSpec;
use crate::stimulus::builders::block_builder::BlockBuilder;
use crate::stimulus::builders::header::{set_dimensions, set_layout_code};
use crate::stimulus::builders::load::load_tile;
use crate::stimulus::builders::operands::{
    add_destination, add_source, add_source_from_image, match_chain_source,
};
use crate::stimulus::corner_cases::{ResultTarget, gen_corner_value, make_low_mask};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::image::{TileImage, make_zero_image};
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::tiles::LiveTileId;
use crate::stimulus::values::ValueConstraint;
use rustc_hash::FxHashMap;

/// The percentage of tiles in DN, ZN or NZ, where the operation accepts those.
const NON_ND_LAYOUT_PERCENT: u32 = 30;

/// Returns the descriptor of the destination, or of a scatter's data.
fn gen_data_tile(emitter: &mut Emitter, builder: &BlockBuilder, is_masked: bool) -> Option<Descriptor> {
    let is_usable = |tile: &Descriptor| {
        (tile.layout == Layout::Nd || !is_masked && !tile.layout.is_cube())
            && ThroughputClass::Element.is_within_work_limit(tile)
    };
    match_chain_source(builder, is_usable).or_else(|| {
        let shapes = &mut emitter.as_shape_generator();
        let layout = shapes.choose_layout(if is_masked { 0 } else { NON_ND_LAYOUT_PERCENT });
        if shapes.rng.gen_bool(15) {
            let tile =
                shapes.gen_local_tile(builder.get_tile_properties(layout), ThroughputClass::Element)?;
            let valid_rows = tile.valid_rows.min(MAX_LANES / tile.valid_columns);
            return Some(Descriptor { valid_rows, ..tile });
        }
        let valid_region = (shapes.rng.gen_log_uniform(5), shapes.rng.gen_log_uniform(12));
        shapes.gen_tile_with_valid_region(builder.get_tile_properties(layout), valid_region)
    })
}

/// Returns the descriptor of a source of type `ty` with the valid region of `data_tile`.
fn gen_source_tile(
    emitter: &mut Emitter,
    builder: &BlockBuilder,
    data_tile: &Descriptor,
    ty: DataType,
) -> Option<Descriptor> {
    let (shapes, valid_region) =
        (&mut emitter.as_shape_generator(), (data_tile.valid_rows, data_tile.valid_columns));
    let properties = TileProperties { ty, ..TileProperties::from_descriptor(data_tile) };
    if builder.uses_views {
        return shapes.gen_tile_with_columns(properties, data_tile.columns, valid_region);
    }
    let layout = match builder.block.op {
        BlockKind::Indexed(IndexedForm::Gather | IndexedForm::CompareAndSwap) => {
            shapes.choose_layout(NON_ND_LAYOUT_PERCENT)
        }
        _ => data_tile.layout,
    };
    shapes.gen_tile_with_valid_region(TileProperties { layout, ..properties }, valid_region)
}

/// Returns the image of `tile` in which each lane of each PE holds `get_value(pe, lane)`.
fn make_lane_image(tile: &Descriptor, mut get_value: impl FnMut(usize, usize) -> u64) -> TileImage {
    let (mut image, pes) = (make_zero_image(tile), tile.mask.iter().collect::<Vec<_>>());
    image.fill_with(|position| {
        get_value(
            pes[position.plane as usize],
            (position.row * tile.valid_columns + position.column) as usize,
        )
    });
    image
}

/// Sends a comparison whose result has `valid_region` and the bit `is_enabled(pe, lane)` in each lane.
pub(in crate::stimulus) fn load_predicate(
    emitter: &mut Emitter,
    mask: PeMask,
    valid_region: (u32, u32),
    is_enabled: impl Fn(usize, usize) -> bool,
) -> Option<LiveTileId> {
    let constraints = emitter.constraints;
    let op = emitter.rng.choose_from_iter(constraints.iter_comparison_ops())?;
    let ty = emitter.rng.choose_from_iter(constraints.get_usable_types(op).iter())?;
    let properties = TileProperties { ty, layout: Layout::Nd, mask };
    let tile = emitter.as_shape_generator().gen_tile_with_valid_region(properties, valid_region)?;
    let one = encode_one(ty);
    let image = make_lane_image(&tile, |pe, lane| if is_enabled(pe, lane) { one } else { 0 });
    let mut block = BlockSpec::new(op, ty, PeMode::from_mask(mask)?);
    block.sources.push(Some(load_tile(emitter, &tile, Some(&image))?));
    if op.get_action() == Some(Action::Compare) {
        block.sources.push(Some(load_tile(emitter, &tile, Some(&make_zero_image(&tile)))?));
    }
    // Pad code 1 sets the predicate's padding, which is not a lane.
    let data = block.get_or_insert_data_attributes();
    (data.comparison, data.pad) = (Comparison::Ne as u8, emitter.rng.gen_u32_below(4) as u8);
    let size_code =
        emitter.as_shape_generator().choose_size_code_for_bytes((tile.rows * tile.columns).div_ceil(8))?;
    block.destinations.push((emitter.gen_destination_hand(), size_code));
    set_dimensions(&mut emitter.rng, &mut block, &tile, &tile);
    block.pack_bindings();
    let sources = block.sources.clone();
    let id = send_block(emitter, block, None)?;
    emitter.tiles.pinned.retain(|&pinned| !sources.contains(&Some(pinned)));
    Some(id)
}

/// Returns the expected value and the replacement of each lane of a compare-and-swap. A comparison that fails
/// expects a value that differs in one bit, or that an earlier lane has replaced.
fn gen_swap_values(emitter: &mut Emitter, plan: &LanePlan, ty: DataType) -> [Vec<(u64, u64)>; PES] {
    emitter.commit_pending_block();
    let (rng, memory, width) = (&mut emitter.rng, emitter.model.memory(), ty.get_bit_width());
    let (success_percent, mut stored) = (rng.choose_item(&[0, 50, 50, 75, 75, 100]), FxHashMap::default());
    std::array::from_fn(|pe| {
        let gen_lane = |&index: &u64| {
            let (address, mut bytes) = (plan.bases[pe].wrapping_add(index), [0; 8]);
            memory.read(address, &mut bytes[..width as usize / 8]);
            let initial = u64::from_le_bytes(bytes);
            let current = stored.get(&address).copied().unwrap_or(initial);
            let replacement = if rng.gen_bool(20) { gen_corner_value(rng, ty) } else { rng.gen_u64() };
            if rng.gen_bool(success_percent) {
                stored.insert(address, replacement & make_low_mask(width));
                (current, replacement)
            } else if initial != current && rng.gen_bool(50) {
                (initial, replacement)
            } else {
                (current ^ 1 << rng.gen_boundary_biased(0, width - 1), replacement)
            }
        };
        plan.indices[pe].iter().map(gen_lane).collect()
    })
}

pub(super) fn build_lanes(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    form: IndexedForm,
) -> Option<()> {
    let (ty, is_masked) = (builder.block.ty, form.get_lane_roles()?.predicate.is_some());
    let tile = gen_data_tile(emitter, builder, is_masked)?;
    let index_type = emitter.constraints.choose_type(&mut emitter.rng, LANE_INDEX_TYPES)?;
    let index_tile = gen_source_tile(emitter, builder, &tile, index_type)?;
    let (lane_count, element_bytes) = (tile.count_valid_elements() as u32, ty.get_bit_width() / 8);
    let plan = LanePlan::generate(
        emitter,
        &LaneRequest { form, mask: tile.mask, lane_count, element_bytes, index_type },
    );
    let swap_values = (form == IndexedForm::CompareAndSwap).then(|| gen_swap_values(emitter, &plan, ty));

    if form.is_scatter() {
        add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    }
    let index_image = make_lane_image(&index_tile, |pe, lane| plan.indices[pe][lane]);
    add_source_from_image(emitter, builder, &index_tile, &index_image)?;
    if let Some(values) = swap_values {
        for role in 0..2 {
            let source = gen_source_tile(emitter, builder, &tile, ty)?;
            let image = make_lane_image(&source, |pe, lane| <[u64; 2]>::from(values[pe][lane])[role]);
            add_source_from_image(emitter, builder, &source, &image)?;
        }
    }
    if is_masked {
        let valid_region = (tile.valid_rows, tile.valid_columns);
        let predicate = load_predicate(emitter, tile.mask, valid_region, |pe, lane| plan.enables[pe][lane])?;
        builder.block.sources.push(Some(predicate));
    }
    builder.lane_regions = plan.regions.map(|regions| (regions, tile));
    builder.block.scalars = Some(vec![plan.bases]);
    set_lane_shape(emitter, builder, form, &tile);
    Some(())
}

/// Sets the dimensions and the layout code of a block whose data has descriptor `tile`, and adds its destination.
pub(super) fn set_lane_shape(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    form: IndexedForm,
    tile: &Descriptor,
) {
    set_dimensions(&mut emitter.rng, &mut builder.block, tile, tile);
    set_layout_code(emitter, &mut builder.block, tile.layout);
    if !form.is_scatter() {
        add_destination(emitter, builder, tile);
    }
}
