//! Builds blocks that access the memory of a gather or a scatter again. They need no load and no testbench step,
//! so a pipelined DUT has both blocks in flight.

use super::LaneRegions;
use super::lanes::set_lane_shape;
use crate::isa::{BlockKind, IndexedForm, PES, PeMode};
use crate::model::Descriptor;
use crate::stimulus::block::BlockSpec;
use crate::stimulus::builders::block_builder::{BlockBuilder, OperationCase, create_builder};
use crate::stimulus::builders::header::finalize_header;
use crate::stimulus::builders::load::set_transfer_shape;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::image::compute_row_bytes;
use crate::stimulus::tiles::LiveTileId;

/// Builds a TSTORE of `source`, or without one a TLOAD, of `tile` at the start of `regions`.
pub(in crate::stimulus) fn build_region_transfer(
    emitter: &mut Emitter,
    regions: LaneRegions,
    tile: &Descriptor,
    source: Option<LiveTileId>,
) -> Option<BlockSpec> {
    let (op, ty) =
        (if source.is_some() { BlockKind::Tstore } else { BlockKind::Tload }, tile.get_data_type()?);
    let (row_bytes, bases) =
        (u64::from(compute_row_bytes(ty, tile.valid_columns)), regions.map(|address| address & !7));
    let is_in_arena =
        |pe: usize| emitter.arena.contains_range((bases[pe], row_bytes * u64::from(tile.valid_rows)));
    (emitter.constraints.allows_op(op) && tile.mask.iter().all(is_in_arena)).then_some(())?;
    let mut block = BlockSpec::new(op, ty, PeMode::from_mask(tile.mask)?);
    block.scalars = Some(vec![bases, [row_bytes; PES]]);
    match source {
        Some(_) => block.sources.push(source),
        None => block.destinations.push((emitter.gen_destination_hand(), tile.size_code)),
    }
    set_transfer_shape(emitter, &mut block, tile);
    block.pack_bindings();
    Some(block)
}

/// Commits the pending block, which is `previous`, and builds a gather or a scatter with the same addresses. Its data
/// is what `previous` stored or loaded, and has descriptor `tile`.
pub(in crate::stimulus) fn build_successor(
    emitter: &mut Emitter,
    previous: &BlockSpec,
    tile: &Descriptor,
) -> Option<BlockBuilder> {
    use IndexedForm::{CompareAndSwap, Gather, MaskedGather, MaskedScatter, Scatter};
    let BlockKind::Indexed(previous_form) = previous.op else { return None };
    let (roles, ty) = (previous_form.get_lane_roles()?, previous.ty);
    let (indices, predicate) =
        (previous.sources[roles.indices], roles.predicate.map(|index| previous.sources[index]));
    let forms: &[_] = match predicate {
        Some(_) => &[MaskedGather, MaskedScatter],
        None if emitter.find_tile(indices?)?.descriptor.layout == tile.layout => {
            &[Gather, Scatter, CompareAndSwap]
        }
        None => &[Gather, CompareAndSwap],
    };
    let constraints = emitter.constraints;
    let op = constraints.choose_op(&mut emitter.rng, |op| {
        matches!(op, BlockKind::Indexed(form) if forms.contains(&form))
            && constraints.get_usable_types(op).contains(ty)
    })?;
    let BlockKind::Indexed(form) = op else { return None };

    emitter.commit_pending_block_before(op.to_start_command(ty));
    let stored = roles.stored.map(|index| previous.sources[index]);
    let data = if previous_form.is_scatter() { stored?? } else { emitter.tiles.find_newest_tile()?.id };
    let mut builder = create_builder(emitter, OperationCase { op, ty, second_type: ty }, None);
    let block = &mut builder.block;
    block.sources = match form {
        Scatter | MaskedScatter => vec![Some(data), indices],
        CompareAndSwap => vec![indices, Some(data), stored.unwrap_or(Some(data))],
        _ => vec![indices],
    };
    block.sources.extend(predicate);
    (block.mode, block.scalars) = (previous.mode, previous.scalars.clone());
    emitter.tiles.pinned = block.sources.iter().flatten().copied().collect();
    set_lane_shape(emitter, &mut builder, form, tile);
    finalize_header(&mut emitter.rng, constraints, &mut builder.block);
    Some(builder)
}
