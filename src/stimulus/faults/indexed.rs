//! Injected errors that break one rule in a copy of an indexed block, or of a block with a Local view.

use super::faulty_copy::FaultyCopy;
use super::operands::{get_reloadable_source, perturb_source_descriptor, reload_source};
use crate::isa::{BlockKind, CELL_BYTES, IndexedForm, MAX_LANES, PES};
use crate::model::{Descriptor, LaneAddresses};
use crate::stimulus::block::{BlockSpec, LocalViewSpec};
use crate::stimulus::builders::indexed::{compute_prefetch_address, load_predicate};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::image::ElementPosition;

/// A PE and one of its lanes.
type LaneId = (usize, u32);

/// Applies one error to `copy`. Returns `None` if the chosen error does not apply to it.
pub(super) fn inject_indexed_error(emitter: &mut Emitter, copy: &mut FaultyCopy) -> Option<()> {
    let (block, choice) = (&mut copy.block, emitter.rng.gen_u32_below(20));
    let form = match block.op {
        BlockKind::Indexed(form) if block.local_views.is_empty() || emitter.rng.gen_bool(40) => form,
        _ => return corrupt_local_view(emitter, copy),
    };
    match (form, choice) {
        (IndexedForm::Prefetch, 0..3) => {
            let column_count = emitter.rng.choose_item(&[1, 3, 256, 257, 10923, MAX_LANES]);
            // Some of these products are 0 modulo 2^16.
            let row_count =
                emitter.rng.choose_item(&[MAX_LANES / column_count + 1, MAX_LANES / column_count + 1, 256]);
            block.dimensions = [column_count, row_count, column_count.next_power_of_two()].map(Some);
            (row_count * column_count > MAX_LANES).then_some(())?;
        }
        (IndexedForm::Prefetch, _) => inject_lane_faults(emitter, copy)?,
        (_, 0) => {
            (block.sources, block.destinations, block.local_views) = Default::default();
            block.pack_bindings();
        }
        (_, 1 | 2) => replace_source_by_predicate(emitter, block)?,
        (_, 3..6) => perturb_source_descriptor(emitter, block)?,
        (IndexedForm::PeerMove, 6..10) => {
            let tile = Descriptor { mask: block.get_mask(), ..get_reloadable_source(emitter, block, 0)? };
            reload_source(emitter, block, 0, &tile, |_| {})?;
        }
        (IndexedForm::PeerMove, 10..12) => copy.fills_hand = true,
        // The peer of a PE that is not selected is checked too.
        (IndexedForm::PeerMove, _) => {
            block.scalars.as_mut()?.first_mut()?[emitter.rng.gen_u32_below(PES as u32) as usize] |=
                1 << emitter.rng.gen_boundary_biased(2, 63)
        }
        (_, 6) => block.scalars = None,
        (_, 7) => {
            let roles = form.get_lane_roles()?;
            *block.sources.get_mut(roles.predicate?)? = *block.sources.get(roles.indices)?;
        }
        (_, 8) if !form.is_scatter() => {
            *if emitter.rng.gen_bool(50) { &mut copy.fills_hand } else { &mut copy.fills_pool } = true
        }
        _ => inject_lane_faults(emitter, copy)?,
    }
    Some(())
}

/// Replaces one source by a predicate with the same valid region.
fn replace_source_by_predicate(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let source_index = emitter.rng.choose_from_iter(0..block.sources.len())?;
    let tile = get_reloadable_source(emitter, block, source_index)?;
    let predicate = load_predicate(emitter, tile.mask, (tile.valid_rows, tile.valid_columns), |_, _| false)?;
    block.sources[source_index] = Some(predicate);
    Some(())
}

/// Makes one lane fault, or several lanes in different ways, which then compete.
fn inject_lane_faults(emitter: &mut Emitter, copy: &mut FaultyCopy) -> Option<()> {
    let mut lane = choose_lane(emitter, &copy.block)?;
    for _ in 0..emitter.rng.choose_item(&[1, 1, 1, 2, 2, 3]) {
        if emitter.rng.gen_bool(50) || misalign_lane(emitter, &mut copy.block, lane).is_none() {
            unmap_lane(emitter, copy, lane)?;
        }
        if emitter.rng.gen_bool(75) {
            lane = choose_lane(emitter, &copy.block)?;
        }
    }
    Some(())
}

/// Returns a lane of `block`, biased toward the first and the last of a PE.
pub(super) fn choose_lane(emitter: &mut Emitter, block: &BlockSpec) -> Option<LaneId> {
    emitter.commit_pending_block();
    let [column_count, row_count, _] = block.dimensions.map(|dimension| dimension.unwrap_or(1));
    let lane = emitter.rng.gen_boundary_biased(0, (row_count * column_count).checked_sub(1)?);
    Some((emitter.rng.choose_from_iter(block.get_mask().iter())?, lane))
}

/// Changes a low bit of the index of one lane, or of its PE's base.
pub(super) fn misalign_lane(emitter: &mut Emitter, block: &mut BlockSpec, (pe, lane): LaneId) -> Option<()> {
    let BlockKind::Indexed(form) = block.op else { return None };
    let bit = 1 << emitter.rng.choose_from_iter(0..block.ty.get_bit_width().div_ceil(8).ilog2())?;
    let Some(roles) =
        form.get_lane_roles().filter(|_| block.local_views.is_empty() && emitter.rng.gen_bool(90))
    else {
        block.scalars.as_mut()?.first_mut()?[pe] ^= bit;
        return Some(());
    };
    let tile = get_reloadable_source(emitter, block, roles.indices)?;
    let plane = tile.mask.iter().position(|other| other == pe)? as u32;
    let position =
        ElementPosition { plane, row: lane / tile.valid_columns, column: lane % tile.valid_columns };
    (position.row < tile.valid_rows).then_some(())?;
    reload_source(emitter, block, roles.indices, &tile, |image| {
        image.set_element(position, image.get_element(position) ^ bit)
    })
}

/// Removes a permission from one byte of a lane.
pub(super) fn unmap_lane(emitter: &mut Emitter, copy: &mut FaultyCopy, (pe, lane): LaneId) -> Option<()> {
    let block = &copy.block;
    let BlockKind::Indexed(form) = block.op else { return None };
    emitter.commit_pending_block();
    let address = if form == IndexedForm::Prefetch {
        compute_prefetch_address(block, pe, lane)
    } else {
        let find_source = |index: usize| emitter.find_tile((*block.sources.get(index)?)?);
        LaneAddresses::new(form, find_source, *block.scalars.as_ref()?.first()?)?.get_address(pe, lane)?
    };
    let byte = emitter.rng.gen_boundary_biased(0, block.ty.get_bit_width().div_ceil(8) - 1);
    copy.unmapped_ranges.push((address.wrapping_add(byte.into()), 1));
    copy.denies_writes = form.is_scatter() || form == IndexedForm::CompareAndSwap && emitter.rng.gen_bool(60);
    Some(())
}

/// Changes the offset, the size, the order or the source of a Local view, or leaves no room for it.
pub(super) fn corrupt_local_view(emitter: &mut Emitter, copy: &mut FaultyCopy) -> Option<()> {
    emitter.commit_pending_block();
    let block = &mut copy.block;
    let index = emitter.rng.choose_from_iter(0..block.local_views.len())?;
    let (view, mask) = (block.local_views[index], block.get_mask());
    let parent_id = (*block.sources.get(view.source_index)?)?;
    let (parent, (hand, _)) =
        (emitter.find_tile(parent_id)?.descriptor, emitter.tiles.find_hand_and_age(parent_id)?);
    let (rng, views) = (&mut emitter.rng, &mut block.local_views);
    let cell_count = parent.rows * parent.columns * parent.ty.get_bit_width() / (8 * CELL_BYTES);
    let column_count = parent.columns / parent.get_cell_shape().1;
    match rng.gen_u32_below(20) {
        0..4 => {
            views[index].offsets =
                [rng.choose_item(&[cell_count, column_count, cell_count.saturating_sub(1)]).into(); PES]
        }
        4 | 5 => views[index].offsets = [view.offsets[0].wrapping_add_signed(rng.choose_item(&[-1, 1])); PES],
        6 | 7 => views[index].offsets = [view.offsets[0] ^ 1 << rng.gen_u32_in_range(4, 63); PES],
        8 => views[index].offsets[rng.choose_from_iter(mask.iter())?] ^= 1 << rng.gen_boundary_biased(0, 63),
        9..12 => {
            let size_code = view.size_code.checked_add_signed(rng.choose_item(&[-1, -1, 1]))?;
            views[index].size_code =
                emitter.constraints.get_local_size_codes().find(|&code| code == size_code)?;
        }
        12 => views.reverse(),
        13 => views.push(view),
        14 => {
            views.push(LocalViewSpec { source_index: rng.choose_from_iter(0..block.sources.len())?, ..view })
        }
        15 => block.dimensions[2] = Some(rng.choose_item(&[1, 3]) << rng.gen_u32_below(9)),
        16 | 17 => copy.fills_pool = true,
        _ => {
            if let Some(destination) = block.destinations.last_mut().filter(|_| rng.gen_bool(50)) {
                destination.0 = hand;
            }
            copy.fills_hand = true;
        }
    }
    Some(())
}
