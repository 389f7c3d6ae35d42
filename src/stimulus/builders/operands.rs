//! Adds Local sources and destinations to a block, reusing live tiles or loading new ones.

use super::block_builder::BlockBuilder;
use super::load::load_tile;
use super::local_view::add_view_source;
use crate::isa::{Layout, TileType, TypeSet};
use crate::model::Descriptor;
use crate::stimulus::block::IllegalOperand;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::{TileExtent, get_data_type};
use crate::stimulus::image::{TileImage, make_zero_image};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::tile_contents::{has_mostly_finite_nonzero_values, satisfies_constraint};
use crate::stimulus::tiles::{LiveTile, LiveTileId};
use crate::stimulus::values::ValueConstraint;

/// Sets the result type in `B.DATR`, or sometimes omits the type when it equals the `BSTART` type. May
/// also record an illegal second type.
pub(super) fn set_second_type(rng: &mut StimulusRng, constraints: &Constraints, builder: &mut BlockBuilder) {
    let illegal_type = constraints
        .choose_type(rng, TypeSet::ALL.difference(builder.block.op.get_second_types(builder.block.ty)));
    builder
        .block
        .illegal_operands
        .extend(illegal_type.filter(|_| rng.gen_bool(35)).map(IllegalOperand::SecondType));
    if builder.second_type != builder.block.ty || rng.gen_bool(40) {
        builder.block.get_or_insert_data_attributes().ty = Some(builder.second_type);
    }
}

/// Returns the descriptor of `builder.chain_source` with the block's mask, if that tile has the block's
/// type, is within the work limit and satisfies `condition`.
pub(super) fn match_chain_source(
    builder: &BlockBuilder,
    condition: impl Fn(&Descriptor) -> bool,
) -> Option<Descriptor> {
    let tile = builder.chain_source?.descriptor;
    let is_usable = tile.ty == TileType::Data(builder.block.ty)
        && ThroughputClass::from_op(builder.block.op).is_within_work_limit(&tile);
    (is_usable && condition(&tile)).then_some(Descriptor { mask: builder.block.get_mask(), ..tile })
}

/// Returns the first source's descriptor: that of the chain source if usable, and otherwise a new
/// descriptor, which is not ND in at most `non_nd_percent` percent of calls.
pub(super) fn choose_first_source(
    emitter: &mut Emitter,
    builder: &BlockBuilder,
    non_nd_percent: u32,
) -> Option<Descriptor> {
    let condition =
        |tile: &Descriptor| tile.layout == Layout::Nd || non_nd_percent > 0 && !tile.layout.is_cube();
    match_chain_source(builder, condition).or_else(|| {
        let properties =
            builder.get_tile_properties(emitter.as_shape_generator().choose_layout(non_nd_percent));
        emitter.as_shape_generator().gen_local_tile(properties, ThroughputClass::from_op(builder.block.op))
    })
}

/// Finds and pins a live tile that matches `tile` and whose elements satisfy `constraint`.
pub(super) fn find_reusable_tile(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    constraint: ValueConstraint,
) -> Option<LiveTileId> {
    if builder.uses_views {
        return None;
    }
    let is_match = |live_tile: &LiveTile| {
        let candidate = &live_tile.descriptor;
        (candidate.ty, candidate.layout, TileExtent::from_descriptor(candidate))
            == (tile.ty, tile.layout, TileExtent::from_descriptor(tile))
            && (candidate.size_code == tile.size_code || tile.ty == TileType::Predicate)
            && candidate.mask.is_superset_of(tile.mask)
    };
    let id = match builder.chain_source.take_if(|chain_source| is_match(chain_source)) {
        Some(chain_source) => chain_source.id,
        None if builder.reuses_tiles => {
            let id = emitter.rng.choose_from_iter(emitter.tiles.iter_readable().filter(is_match))?.id;
            let is_already_source = builder.block.sources.contains(&Some(id));
            let should_reuse = emitter.rng.gen_bool(if is_already_source { 30 } else { 85 })
                && has_mostly_finite_nonzero_values(emitter, id);
            (should_reuse || builder.avoids_loads).then_some(id)?
        }
        None => return None,
    };
    satisfies_constraint(emitter, id, constraint).then(|| {
        emitter.tiles.pinned.push(id);
        id
    })
}

/// Adds a reused or newly loaded source with descriptor `tile`, whose elements satisfy `constraint`.
pub(super) fn add_source(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    constraint: ValueConstraint,
    target: ResultTarget,
) -> Option<()> {
    // Also inject an ill-formed element into operations that only copy, which must accept the element.
    let constraint_to_violate =
        if constraint == ValueConstraint::Unconstrained { ValueConstraint::WellFormed } else { constraint };
    if let Some(value) = constraint_to_violate.gen_violating_value(&mut emitter.rng, get_data_type(tile)) {
        builder.block.illegal_operands.push(IllegalOperand::Element(builder.block.sources.len(), value));
    }
    if let Some(id) = find_reusable_tile(emitter, builder, tile, constraint) {
        builder.block.sources.push(Some(id));
        return Some(());
    }
    if constraint == ValueConstraint::Unconstrained && !builder.uses_views && emitter.rng.gen_bool(50) {
        builder.block.sources.push(Some(load_tile(emitter, tile, None)?));
        return Some(());
    }
    let mut image = make_zero_image(tile);
    builder.make_operand_spec(constraint, target).fill_image(
        &mut emitter.rng,
        &mut image,
        &builder.previous_operands,
    );
    add_source_from_image(emitter, builder, tile, &image)?;
    builder.previous_operands.push(image);
    Some(())
}

/// Loads `image` into a new tile with descriptor `tile`, or into the parent of a view, and adds that as a source.
pub(super) fn add_source_from_image(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    image: &TileImage,
) -> Option<()> {
    if builder.uses_views && add_view_source(emitter, builder, tile, image).is_some() {
        return Some(());
    }
    let id = load_tile(emitter, tile, Some(image))?;
    builder.block.sources.push(Some(id));
    Some(())
}

/// Adds a Local destination with the size of `tile`.
pub(super) fn add_destination(emitter: &mut Emitter, builder: &mut BlockBuilder, tile: &Descriptor) {
    builder.block.destinations.push((emitter.gen_destination_hand(), tile.size_code));
    builder.result_type = if let TileType::Data(ty) = tile.ty { Some(ty) } else { None };
}
