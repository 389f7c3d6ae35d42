//! Many faults, aborts and releases, after which a DUT that has lost or double-freed storage cannot hold
//! exactly full pools and hands.

use super::failing_blocks::{FAILURES, send_failing_load};
use super::small_blocks::{
    Workload, begin_block, finish_header, get_single_pe_mode, make_dimension, make_local_binding,
    make_scalar_binding, make_shared_binding, release_matching_tiles, release_tile,
};
use crate::isa::{
    BlockKind, CELL_BYTES, Command, Fault, HAND_DEPTH, Hand, PES, POOL_BYTES, PeMask, PeMode, TileName,
    decode_size_code,
};
use crate::model::Descriptor;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::sequence::run_test;

/// The number of rounds. Each has every kind of failure, on one PE and one hand.
const ROUND_COUNT: usize = 40;
/// The average number of ordinary random blocks, which add the faults of every other operation.
const ORDINARY_BLOCK_COUNT: u32 = 60;
/// The GPRs that hold the base and the stride of a transfer.
const ADDRESS_GPRS: [u8; 2] = [1, 2];
/// The number of tiles in four full hands.
const MAX_TILE_COUNT: usize = Hand::ALL.len() * HAND_DEPTH as usize;

/// Runs a leak test.
pub(in crate::stimulus) fn run_leak_test(emitter: &mut Emitter) -> Option<()> {
    let workload = Workload::set_up(emitter)?;
    emitter.knobs.allows_reset = false;
    // A filler has one element for each cell, and reads them from consecutive addresses.
    let filler_bytes = u64::from(POOL_BYTES / CELL_BYTES) * workload.get_element_bytes();
    emitter.write_random_bytes((workload.input_address, 2 * filler_bytes));
    for round in 0..ROUND_COUNT {
        let (pe, hand) = (round % PES, Hand::ALL[(round + round / PES) % Hand::ALL.len()]);
        let mode = if emitter.rng.gen_bool(50) { PeMode::ALL } else { get_single_pe_mode(pe) };
        send_local_round(emitter, &workload, pe, hand, mode);
        if emitter.constraints.allows_shared {
            send_shared_round(emitter, &workload, pe, hand, mode);
        }
    }
    let schedule_index = emitter.rng.gen_u64();
    run_test(emitter, ORDINARY_BLOCK_COUNT, schedule_index);
    emitter.close_block();
    workload.map_memory(emitter);

    // With fewer tiles than entries, an allocation faults only because a pool is full. The second fill shows
    // whether those faults leaked.
    let partial_tile_count = emitter.rng.gen_u32_in_range(4, MAX_TILE_COUNT as u32 - 4) as usize;
    for tile_count in [partial_tile_count, MAX_TILE_COUNT] {
        release_matching_tiles(emitter, |_| true);
        fill_local_pools(emitter, &workload, tile_count);
        send_overflowing_loads(emitter, &workload);
        let names: Vec<_> = emitter.tiles.iter().map(|(hand, age, _)| TileName::Local(hand, age)).collect();
        store_tiles(emitter, &workload, &names);
    }
    if emitter.constraints.allows_shared {
        let names = fill_shared_pool(emitter, &workload);
        store_tiles(emitter, &workload, &names);
    }
    Some(())
}

/// Opens a TLOAD, and points `ADDRESS_GPRS` at consecutive elements from random input addresses.
fn begin_load(emitter: &mut Emitter, workload: &Workload) {
    begin_block(emitter, Command::StartTload(workload.ty));
    let bases = workload.gen_input_addresses(&mut emitter.rng);
    emitter.write_gpr(ADDRESS_GPRS[0], &bases, PeMask::ALL);
    emitter.write_gpr(ADDRESS_GPRS[1], &[workload.get_element_bytes(); PES], PeMask::ALL);
}

/// Sends each failure with a destination in `hand`, and releases tiles from the middle and both ends.
fn send_local_round(emitter: &mut Emitter, workload: &Workload, pe: usize, hand: Hand, mode: PeMode) {
    while emitter.tiles.get_hand_depth(hand) < 5 && !emitter.stopped {
        begin_load(emitter, workload);
        workload.send_load(emitter, hand, mode, ADDRESS_GPRS);
        emitter.close_block();
    }
    for fault in FAILURES {
        let max_size_code = *emitter.constraints.get_local_size_codes().end();
        let size_code = (workload.size_code + emitter.rng.gen_u32_below(2) as u8).min(max_size_code);
        send_failing_load(
            emitter,
            workload,
            fault,
            pe,
            &[make_local_binding(&[], Some((hand, size_code)), mode)],
        );
    }
    let middle_age = emitter.rng.gen_u32_in_range(1, 3) as u8;
    release_tile(emitter, hand, middle_age);
    release_tile(emitter, hand, 0);
    release_tile(emitter, hand, emitter.tiles.get_hand_depth(hand).saturating_sub(1));
    // The next load in this hand then has the PEs of its own round.
    while emitter.tiles.get_hand_depth(hand) > 0 && !emitter.stopped && emitter.rng.gen_bool(90) {
        release_tile(emitter, hand, 0);
    }
}

/// Sends each failure with a Shared destination, a discarded generation, a replacement, and a TMOV to `hand`
/// that waits.
fn send_shared_round(emitter: &mut Emitter, workload: &Workload, pe: usize, hand: Hand, mode: PeMode) {
    // Register 0 is published and rewritten. The others stay unpublished.
    let (published_register, issuer_mode) = (0, get_single_pe_mode(pe));
    let Some(unused_register) = emitter.choose_unused_register().filter(|&register| register != 0) else {
        return;
    };
    let make_binder = |register| make_shared_binding(register, workload.size_code, issuer_mode);
    let only_writer = Command::Assemble(workload.make_row_writer(0, 1, 0));
    for fault in FAILURES {
        let binders = match fault {
            Some(Fault::BundlePostCommit) => vec![make_binder(published_register), only_writer],
            _ if emitter.rng.gen_bool(50) => vec![make_binder(unused_register)],
            _ => vec![
                make_binder(emitter.rng.choose_item(&[published_register, unused_register])),
                only_writer,
            ],
        };
        send_failing_load(emitter, workload, fault, pe, &binders);
    }
    begin_load(emitter, workload);
    workload.send_row_writer(
        emitter,
        published_register,
        workload.make_row_writer(0, 1, 0),
        issuer_mode,
        ADDRESS_GPRS,
    );
    begin_load(emitter, workload);
    let bindings = [make_scalar_binding(ADDRESS_GPRS), make_binder(published_register)];
    finish_header(emitter, workload.make_shared_dimensions(1).into_iter().chain(bindings));

    if emitter.constraints.fault_rate > 0.0
        && emitter.constraints.size_codes.contains(&(workload.size_code + 1))
    {
        let register = emitter.rng.choose_item(&[published_register, unused_register]);
        workload.send_row_writer(
            emitter,
            register,
            workload.make_row_writer(0, 2, 0),
            issuer_mode,
            ADDRESS_GPRS,
        );
        let binders = [make_binder(register), Command::Assemble(workload.make_row_writer(1, 2, 1))];
        let fault = emitter.rng.choose_item(&[Fault::BundleControl, Fault::TileLegality, Fault::DataPage]);
        send_failing_load(emitter, workload, Some(fault), pe, &binders);
    }
    if emitter.constraints.allows_op(BlockKind::Tmov) {
        begin_block(emitter, Command::StartTmov(Some(workload.ty)));
        emitter.send_command(make_shared_binding(unused_register, 0, mode));
        emitter.send_command(make_local_binding(&[], Some((hand, workload.size_code)), mode));
        emitter.send_command(Command::Stop { length: 32 });
        emitter.abort_block();
    }
    emitter.close_block();
}

/// Loads a tile of `size_code` through `binder`. Each cell holds one valid element, so two tiles that share
/// any cell corrupt each other.
fn load_filler(emitter: &mut Emitter, workload: &Workload, size_code: u8, binder: Command) {
    begin_load(emitter, workload);
    let (rows, columns) =
        (decode_size_code(size_code) / CELL_BYTES, CELL_BYTES / workload.get_element_bytes() as u32);
    finish_header(
        emitter,
        [make_dimension(1, rows), make_dimension(2, columns), make_scalar_binding(ADDRESS_GPRS), binder],
    );
    emitter.close_block();
}

/// Fills every empty Local pool with about `tile_count` tiles of random sizes, as far as the constraints allow.
fn fill_local_pools(emitter: &mut Emitter, workload: &Workload, tile_count: usize) {
    let max_size_code = *emitter.constraints.get_local_size_codes().end();
    let mut size_codes =
        vec![max_size_code; MAX_TILE_COUNT.min((POOL_BYTES / decode_size_code(max_size_code)) as usize)];
    while size_codes.len() < tile_count
        && let Some(index) = emitter
            .rng
            .choose_from_iter((0..size_codes.len()).filter(|&index| size_codes[index] > workload.size_code))
    {
        size_codes[index] -= 1;
        size_codes.push(size_codes[index]);
    }
    emitter.rng.shuffle_slice(&mut size_codes);
    for size_code in size_codes {
        let hands = Hand::ALL.iter().filter(|&&hand| emitter.tiles.get_hand_depth(hand) < HAND_DEPTH);
        let Some(&hand) = emitter.rng.choose_from_iter(hands) else { return };
        load_filler(
            emitter,
            workload,
            size_code,
            make_local_binding(&[], Some((hand, size_code)), PeMode::ALL),
        );
    }
}

/// Tries to allocate one more tile on each PE, and aborts after the fault. Then frees the storage that an
/// allocation needs one to three commands before its commit.
fn send_overflowing_loads(emitter: &mut Emitter, workload: &Workload) {
    for (pe, &hand) in Hand::ALL.iter().enumerate() {
        let is_full =
            emitter.model.get_free_local_bytes(pe) == 0 || emitter.tiles.get_hand_depth(hand) == HAND_DEPTH;
        if is_full && emitter.constraints.fault_rate > 0.0 {
            workload.send_load(emitter, hand, get_single_pe_mode(pe), ADDRESS_GPRS);
            emitter.close_block();
        }
    }
    for distance in 1..=3 {
        let Some((hand, age, &tile)) = emitter.rng.choose_from_iter(emitter.tiles.iter()) else { return };
        begin_load(emitter, workload);
        let Descriptor { rows, columns, size_code, .. } = tile.descriptor;
        let header = [
            make_dimension(1, rows),
            make_dimension(2, columns),
            make_scalar_binding(ADDRESS_GPRS),
            make_local_binding(&[], Some((hand, size_code)), PeMode::ALL),
        ];
        let (before_release, after_release) = header.split_at(header.len() + 1 - distance);
        finish_header(emitter, before_release.iter().copied());
        release_tile(emitter, hand, age);
        finish_header(emitter, after_release.iter().copied());
        emitter.close_block();
    }
}

/// Fills the Shared pool with tiles in unused registers, and returns the names of those tiles.
fn fill_shared_pool(emitter: &mut Emitter, workload: &Workload) -> Vec<TileName> {
    emitter.close_block();
    let mut names = Vec::new();
    while !emitter.stopped
        && let Some(size_code) = emitter
            .constraints
            .size_codes
            .clone()
            .rev()
            .find(|&code| decode_size_code(code) <= emitter.model.get_free_shared_bytes())
        && let Some(register) = emitter
            .choose_unused_register()
            .filter(|&register| emitter.model.get_generation(register).is_none())
    {
        let mode = get_single_pe_mode(names.len() % PES);
        load_filler(emitter, workload, size_code, make_shared_binding(register, size_code, mode));
        names.push(TileName::Shared(register));
    }
    names
}

/// Stores the filler tiles `names`, so that their contents are compared.
fn store_tiles(emitter: &mut Emitter, workload: &Workload, names: &[TileName]) {
    let bases = workload.gen_output_addresses(&mut emitter.rng);
    emitter.write_gpr(ADDRESS_GPRS[0], &bases, PeMask::ALL);
    for &name in names {
        workload.send_store(emitter, name, PeMode::ALL, ADDRESS_GPRS);
    }
    emitter.close_block();
}
