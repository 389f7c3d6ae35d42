//! GMOV: each selected PE receives its peer's payload of a tile.

use crate::isa::{DataType, PES, PeMask, TileType, decode_size_code};
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;
use crate::model::{Commit, Descriptor, Rule, Tile};

pub(super) fn execute_peer_move(context: &CommitContext, ty: DataType, commit: &mut Commit) -> RuleResult {
    let (source, size_code) = (context.get_source(0), context.get_size_code(0));
    context.check_rule(Rule::PeerSourceOnAllPes, source.descriptor.mask == PeMask::ALL)?;
    context.check_rule(Rule::SourceType, source.descriptor.ty == TileType::Data(ty))?;
    context.check_rule(Rule::SourceLayout, source.descriptor.layout == context.layouts.1)?;
    context.check_rule(Rule::PeerSizeMatches, context.get_source_bytes(0) == decode_size_code(size_code))?;
    let peers: [u64; PES] = std::array::from_fn(|pe| context.read_scalar(pe, 0).unwrap_or(0));
    context.check_rule(Rule::PeerInRange, peers.iter().all(|&peer| peer < PES as u64))?;
    context.check_capacity()?;

    let payloads = std::array::from_fn(|pe| {
        context.mask.contains(pe).then(|| source.expect_payload(peers[pe] as usize).clone())
    });
    let descriptor = Descriptor { mask: context.mask, ..source.descriptor };
    context.push_results(commit, [Tile { descriptor, payloads }]);
    commit.scalar = Some(peers);
    Ok(())
}
