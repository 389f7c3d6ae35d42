//! Builders for the operations of the indexed unit.

mod addresses;
mod lanes;
mod peer_move;
mod prefetch;
mod successors;

pub(in crate::stimulus) use addresses::LaneRegions;
pub(in crate::stimulus) use lanes::load_predicate;
pub(in crate::stimulus) use peer_move::gen_peers;
pub(in crate::stimulus) use prefetch::compute_prefetch_address;
pub(in crate::stimulus) use successors::{build_region_transfer, build_successor};

use super::block_builder::BlockBuilder;
use crate::isa::{DataType, IndexedForm};
use crate::stimulus::emitter::Emitter;

pub(super) fn build_indexed(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    form: IndexedForm,
) -> Option<()> {
    match form {
        IndexedForm::Prefetch => prefetch::build_prefetch(emitter, builder),
        IndexedForm::PeerMove => peer_move::build_peer_move(emitter, builder),
        _ => lanes::build_lanes(emitter, builder, form),
    }?;
    // These blocks ignore `B.DATR` type 0.
    if emitter.constraints.types.contains(DataType::Fp64) && emitter.rng.gen_bool(8) {
        builder.block.get_or_insert_data_attributes().ty = Some(DataType::Fp64);
    }
    Some(())
}
