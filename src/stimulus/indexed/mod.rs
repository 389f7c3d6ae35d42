//! Stimulus for the indexed unit: series of blocks that depend on one another through memory.
//!
//! `builders::indexed` and `builders::local_view` build the blocks, `faults::indexed` breaks their rules, and `hints`
//! sends the unit's header commands.

#[cfg(test)]
mod tests;

use super::builders::block_builder::BlockBuilder;
use super::builders::indexed::{LaneRegions, build_region_transfer, build_successor, gen_peers};
use super::constraints::Constraints;
use super::emitter::{BlockPhase, Emitter};
use super::encode::send_block;
use super::sequence::send_built_block;
use crate::isa::{BlockKind, IndexedForm, LANE_INDEX_TYPES, TypeSet};
use crate::model::Descriptor;

/// Returns the types in which `form` can be used, or a description of the requirement that is not met.
pub(super) fn compute_usable_types(
    constraints: &Constraints,
    form: IndexedForm,
) -> Result<TypeSet, &'static str> {
    let has_predicates =
        constraints.iter_comparison_ops().any(|op| constraints.get_usable_types(op) != TypeSet::NONE);
    match (form.get_lane_roles(), constraints.filter_allowed_types(form.get_legal_types())) {
        (_, TypeSet::NONE) => Err("a type that `types` excludes"),
        (Some(_), _) if constraints.filter_allowed_types(LANE_INDEX_TYPES) == TypeSet::NONE => {
            Err("an integer type in `types` for its indices")
        }
        (Some(roles), _) if roles.predicate.is_some() && !has_predicates => {
            Err("an exact TCMP or TCMPS in `operations`, and one of its types, to compute its predicate")
        }
        (_, types) => Ok(types),
    }
}

/// Sends the indexed block that `builder` has built, and blocks that reuse its operands or its memory.
pub(super) fn send_indexed_blocks(
    emitter: &mut Emitter,
    builder: BlockBuilder,
    form: IndexedForm,
) -> Option<()> {
    match builder.lane_regions {
        Some((regions, tile)) if builder.block.local_views.is_empty() => {
            send_lane_series(emitter, builder, regions, &tile)
        }
        _ if form == IndexedForm::PeerMove => send_peer_moves(emitter, builder),
        _ => send_built_block(emitter, builder.block, builder.result_type),
    }
}

/// Sends the block of `builder`. Returns `None` unless it is pending afterwards, since a copy with an injected error,
/// an abort or a reset may replace it.
fn send_pending_block(emitter: &mut Emitter, builder: &BlockBuilder) -> Option<()> {
    send_built_block(emitter, builder.block.clone(), builder.result_type)?;
    let is_open = emitter.model.block_words().first() == Some(&builder.block.start.encode());
    (is_open && matches!(emitter.phase, BlockPhase::Ready(_))).then_some(())
}

/// Sends GMOVs of one source with different peers.
fn send_peer_moves(emitter: &mut Emitter, mut builder: BlockBuilder) -> Option<()> {
    let is_small = builder.block.destinations[0].1 <= 4;
    loop {
        send_pending_block(emitter, &builder)?;
        (is_small && emitter.rng.gen_bool(60)).then_some(())?;
        builder.block.scalars = Some(vec![gen_peers(&mut emitter.rng)]);
        emitter.tiles.pinned = builder.block.sources.iter().flatten().copied().collect();
    }
}

/// Sends a gather or a scatter between other accesses to its `regions`. `tile` is the descriptor of its data.
fn send_lane_series(
    emitter: &mut Emitter,
    mut builder: BlockBuilder,
    regions: LaneRegions,
    tile: &Descriptor,
) -> Option<()> {
    if emitter.rng.gen_bool(30) {
        emitter.commit_pending_block();
        let source = builder.block.sources[0]?;
        let source_tile = Descriptor { mask: tile.mask, ..emitter.find_tile(source)?.descriptor };
        if let Some(store) = build_region_transfer(emitter, regions, &source_tile, Some(source)) {
            send_block(emitter, store, None)?;
        }
    }
    loop {
        send_pending_block(emitter, &builder)?;
        let is_scatter = matches!(builder.block.op, BlockKind::Indexed(form) if form.is_scatter());
        let source = match emitter.rng.gen_u32_below(10) {
            0..5 => {
                builder = build_successor(emitter, &builder.block, tile)?;
                continue;
            }
            5 | 6 => None,
            7 if !is_scatter && emitter.constraints.allows_op(BlockKind::Tstore) => {
                emitter.commit_pending_block_before(BlockKind::Tstore.to_start_command(builder.block.ty));
                Some(emitter.tiles.find_newest_tile()?.id)
            }
            _ => return Some(()),
        };
        let transfer = build_region_transfer(emitter, regions, tile, source)?;
        return send_block(emitter, transfer, source.is_none().then_some(builder.block.ty)).map(drop);
    }
}
