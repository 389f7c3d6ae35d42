//! Exhausts a hand or a pool with filler tiles, which occupy capacity but take few cycles to load.

use crate::isa::{BlockKind, HAND_DEPTH, Hand, Layout, PeMask, PeMode, TypeSet, decode_size_code};
use crate::model::{Descriptor, Shape};
use crate::stimulus::block::{
    BlockSpec, LocalViewSpec, ModifierSpec, compute_destination_bytes, compute_view_bytes,
    count_destinations_in_hand,
};
use crate::stimulus::builders::block_builder::{OperationCase, create_builder};
use crate::stimulus::builders::load::load_tile;
use crate::stimulus::builders::shared::add_shared_destination;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::shared_registers::get_shared_bytes;

/// Returns a filler descriptor with at most eight valid elements, or with every element valid if
/// `is_fully_valid` is `true`.
fn gen_filler_tile(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    size_code: u8,
    mask: PeMask,
    is_fully_valid: bool,
) -> Option<Descriptor> {
    let ty = constraints.choose_type(rng, TypeSet::ALL)?;
    let element_count = decode_size_code(size_code) * 8 / ty.get_bit_width();
    let columns = element_count.min(2048);
    let (valid_rows, valid_columns) =
        if is_fully_valid { (element_count / columns, columns) } else { (1, rng.gen_log_uniform(8)) };
    Descriptor::new(ty, Layout::Nd, size_code, mask, Shape { valid_columns, valid_rows, columns })
}

/// Loads `tile` into `hand`, without counting the block toward the test's length.
fn load_local_filler(emitter: &mut Emitter, tile: &Descriptor, hand: Hand) -> Option<()> {
    emitter.commit_pending_block();
    let (saved_block_count, saved_hand) = (emitter.block_count, emitter.knobs.preferred_hand.replace(hand));
    let tile_id = load_tile(emitter, tile, None);
    emitter.commit_pending_block();
    (emitter.block_count, emitter.knobs.preferred_hand) = (saved_block_count, saved_hand);
    tile_id.map(drop)
}

/// Fills the hand of the first view of `block`, or of its last destination, until the hand has one entry fewer than
/// `block` needs.
pub(super) fn fill_hand(emitter: &mut Emitter, block: &BlockSpec) -> Option<()> {
    let find_hand = |view: &LocalViewSpec| {
        Some(emitter.tiles.find_hand_and_age((*block.sources.get(view.source_index)?)?)?.0)
    };
    let view_hands: Vec<_> = block.local_views.iter().filter_map(find_hand).collect();
    let hand = view_hands.first().copied().or(block.destinations.last().map(|destination| destination.0))?;
    let entry_count = count_destinations_in_hand(block, hand)
        + view_hands.iter().filter(|&&other| other == hand).count() as u8;
    for _ in 0..2 * HAND_DEPTH {
        if emitter.tiles.get_hand_depth(hand) + entry_count > HAND_DEPTH {
            break;
        }
        let tile = gen_filler_tile(
            &mut emitter.rng,
            emitter.constraints,
            *emitter.constraints.size_codes.start(),
            block.get_mask(),
            false,
        )?;
        load_local_filler(emitter, &tile, hand)?;
    }
    Some(())
}

/// Fills the pool that `block` allocates from. If `block_fits` is `true`, exactly the required bytes stay
/// free; otherwise slightly fewer bytes stay free.
pub(in crate::stimulus) fn fill_pool(
    emitter: &mut Emitter,
    block: &BlockSpec,
    block_fits: bool,
) -> Option<()> {
    emitter.constraints.allows_op(BlockKind::Tload).then_some(())?;
    emitter.commit_pending_block();
    let shared_destination = block.shared_operands.first().filter(|_| block.destinations.is_empty());
    // Either the views or the destinations are the allocation that fails.
    let fails_at_views = !block_fits && !block.local_views.is_empty() && emitter.rng.gen_bool(50);
    let local_bytes =
        compute_view_bytes(block) + if fails_at_views { 0 } else { compute_destination_bytes(block) };
    let required_bytes = shared_destination.map_or(local_bytes, |operand| match operand.modifier {
        Some(ModifierSpec::Assemble { parent_size_code, .. }) => decode_size_code(parent_size_code),
        _ => decode_size_code(operand.size_code),
    });
    let required_bytes = required_bytes.saturating_sub(
        shared_destination.map_or(0, |operand| get_shared_bytes(emitter.model, operand.register)),
    );
    let target_free_bytes = required_bytes.checked_sub(if block_fits {
        0
    } else {
        decode_size_code(*emitter.constraints.size_codes.start())
    })?;
    // The block must fault even if only one of its PEs has a full pool.
    let pe = emitter.rng.choose_from_iter(block.get_mask().iter())?;
    let mask = if shared_destination.is_some() || emitter.rng.gen_bool(60) {
        PeMask(1 << pe)
    } else {
        block.get_mask()
    };
    let is_fully_valid = emitter.rng.gen_bool(8);
    for _ in 0..Hand::ALL.len() * usize::from(HAND_DEPTH) {
        let (free_bytes, size_codes) = match shared_destination {
            Some(_) => (emitter.model.get_free_shared_bytes(), emitter.constraints.size_codes.clone()),
            None => (emitter.model.get_free_local_bytes(pe), emitter.constraints.get_local_size_codes()),
        };
        let size_code =
            size_codes.rev().find(|&code| decode_size_code(code) + target_free_bytes <= free_bytes)?;
        let tile = gen_filler_tile(&mut emitter.rng, emitter.constraints, size_code, mask, is_fully_valid)?;
        if let Some(operand) = shared_destination {
            load_shared_filler(emitter, &tile, operand.register)?;
        } else {
            let has_free_entry = |&hand: &Hand| {
                emitter.tiles.get_hand_depth(hand) + count_destinations_in_hand(block, hand) < HAND_DEPTH
            };
            let hand = emitter.rng.choose_from_iter(Hand::ALL.iter().copied().filter(has_free_entry))?;
            load_local_filler(emitter, &tile, hand)?;
        }
    }
    Some(())
}

/// Loads `tile` into an unused Shared register other than `excluded_register`.
fn load_shared_filler(emitter: &mut Emitter, tile: &Descriptor, excluded_register: u8) -> Option<()> {
    let ty = tile.get_data_type()?;
    let mut builder =
        create_builder(emitter, OperationCase { op: BlockKind::Tload, ty, second_type: ty }, None);
    builder.block.mode = PeMode::from_mask(tile.mask)?;
    builder.shared_register =
        emitter.choose_unused_register().filter(|&register| register != excluded_register);
    add_shared_destination(emitter, &mut builder, tile, None)?;
    send_block(emitter, builder.block, None)?;
    emitter.commit_pending_block();
    Some(())
}
