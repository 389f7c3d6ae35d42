//! The builder for GMOV.

use crate::isa::{BlockKind, PES, PeMask, SHARED_REGISTERS};
use crate::model::Descriptor;
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::builders::block_builder::BlockBuilder;
use crate::stimulus::builders::header::set_layout_code;
use crate::stimulus::builders::operands::{add_destination, add_source, match_chain_source};
use crate::stimulus::builders::padding::create_padded_source;
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::values::ValueConstraint;

/// Returns the peer of each PE: itself, a permutation, one common peer, or any of the 256 patterns.
pub(in crate::stimulus) fn gen_peers(rng: &mut StimulusRng) -> PerPeValues {
    let mut peers = std::array::from_fn(|pe| pe as u64);
    match rng.gen_u32_below(16) {
        0 => {}
        1..4 => rng.shuffle_slice(&mut peers),
        4 => peers = [rng.choose_item(&peers); PES],
        _ => peers = peers.map(|_| rng.gen_u32_below(PES as u32).into()),
    }
    peers
}

pub(super) fn build_peer_move(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let chained_tile = match_chain_source(builder, |tile| !tile.layout.is_cube());
    let tile = chained_tile.map(|tile| Descriptor { mask: PeMask::ALL, ..tile }).or_else(|| {
        let shapes = &mut emitter.as_shape_generator();
        let properties =
            TileProperties { mask: PeMask::ALL, ..builder.get_tile_properties(shapes.choose_layout(35)) };
        shapes.gen_local_tile(properties, ThroughputClass::Element)
    })?;
    let can_define_padding =
        emitter.constraints.allows_shared && emitter.constraints.allows_op(BlockKind::Tmov);
    let has_padding = can_define_padding && chained_tile.is_none() && emitter.rng.gen_bool(35);
    match has_padding.then(|| create_padded_source(emitter, &tile, SHARED_REGISTERS, 0)).flatten() {
        Some(source) => builder.block.sources.push(Some(source)),
        None => add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?,
    }
    builder.block.scalars = emitter.rng.gen_bool(90).then(|| vec![gen_peers(&mut emitter.rng)]);
    set_layout_code(emitter, &mut builder.block, tile.layout);
    add_destination(emitter, builder, &tile);
    Some(())
}
