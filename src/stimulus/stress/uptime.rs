//! A long test with no reset, in which a DUT's counters and pointers wrap.

use super::failing_blocks::{FAILURES, send_failing_load};
use super::small_blocks::{
    Workload, begin_block, finish_header, make_dimension, make_local_binding, make_scalar_binding,
    make_standard_dimensions, release_matching_tiles, release_tile,
};
use crate::isa::{
    Command, HAND_DEPTH, Hand, PES, POOL_BYTES, PeMask, PeMode, SHARED_REGISTERS, TileName, decode_size_code,
};
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::sequence::run_test;
use std::ops::RangeInclusive;

/// The number of phases in a test. Each is a sequence of ordinary random blocks, and then small blocks.
const PHASE_COUNT: u32 = 16;
/// The average number of ordinary random blocks in a phase.
const ORDINARY_BLOCKS_PER_PHASE: u32 = 40;
/// The GPRs that hold addresses in the input region.
const INPUT_GPRS: RangeInclusive<u8> = 1..=10;
/// The GPRs that hold addresses in the output regions.
const OUTPUT_GPRS: RangeInclusive<u8> = 11..=16;
/// The GPRs that hold strides.
const STRIDE_GPRS: RangeInclusive<u8> = 17..=21;

/// The number of rounds in a test, and the percentage of rounds that have each kind of block.
struct RoundWeights {
    round_count: u32,
    load: u32,
    compute: u32,
    store: u32,
    generation: u32,
    failing_load: u32,
}

/// Exceeds 2^16 commands, blocks, allocations, releases and faults.
const SHORT_TEST: RoundWeights =
    RoundWeights { round_count: 68_000, load: 55, compute: 45, store: 15, generation: 7, failing_load: 7 };
/// Also exceeds 2^20 commands, and 2^16 generations, aborts, and loads and stores on each PE.
const LONG_TEST: RoundWeights = RoundWeights {
    round_count: 80_000,
    load: 100,
    compute: 25,
    store: 100,
    generation: 90,
    failing_load: 100,
};

/// Runs an uptime test. The ordinary random blocks obey `local_constraints`, which exclude Shared tiles,
/// because those blocks would fill the Shared pool and only a reset empties that pool.
pub(in crate::stimulus) fn run_uptime_test<'a>(
    emitter: &mut Emitter<'a>,
    local_constraints: &'a Constraints,
    is_long: bool,
) -> Option<()> {
    let workload = Workload::set_up(emitter)?;
    let weights = if is_long { LONG_TEST } else { SHORT_TEST };
    emitter.knobs.allows_reset = false;
    for _ in 0..PHASE_COUNT {
        let constraints = std::mem::replace(&mut emitter.constraints, local_constraints);
        let schedule_index = emitter.rng.gen_u64();
        run_test(emitter, ORDINARY_BLOCKS_PER_PHASE, schedule_index);
        emitter.close_block();
        emitter.constraints = constraints;

        release_matching_tiles(emitter, |tile| !workload.is_standard_tile(tile));
        workload.map_memory(emitter);
        for register in *INPUT_GPRS.start()..=*STRIDE_GPRS.end() {
            randomize_gpr(emitter, &workload, register, PeMask::ALL);
        }
        for _ in 0..weights.round_count / PHASE_COUNT {
            if emitter.stopped {
                return Some(());
            }
            send_round(emitter, &workload, &weights);
        }
        emitter.close_block();
    }
    Some(())
}

/// Writes a new address or stride to `register` on the PEs of `mask`.
fn randomize_gpr(emitter: &mut Emitter, workload: &Workload, register: u8, mask: PeMask) {
    let values = match register {
        _ if INPUT_GPRS.contains(&register) => workload.gen_input_addresses(&mut emitter.rng),
        _ if OUTPUT_GPRS.contains(&register) => workload.gen_output_addresses(&mut emitter.rng),
        _ => workload.gen_strides(&mut emitter.rng),
    };
    emitter.write_gpr(register, &values, mask);
}

/// Returns a base register from `base_gprs` and a stride register.
fn choose_address_gprs(rng: &mut StimulusRng, base_gprs: RangeInclusive<u8>) -> [u8; 2] {
    [base_gprs, STRIDE_GPRS]
        .map(|gprs| rng.gen_u32_in_range((*gprs.start()).into(), (*gprs.end()).into()) as u8)
}

fn choose_load_gprs(rng: &mut StimulusRng) -> [u8; 2] {
    choose_address_gprs(rng, *INPUT_GPRS.start()..=*OUTPUT_GPRS.end())
}

fn choose_mode(rng: &mut StimulusRng) -> PeMode {
    if rng.gen_bool(85) { PeMode::ALL } else { rng.gen_pe_mode() }
}

fn send_round(emitter: &mut Emitter, workload: &Workload, weights: &RoundWeights) {
    if emitter.rng.gen_bool(weights.load) {
        send_load(emitter, workload);
    }
    if emitter.rng.gen_bool(weights.compute) && send_computation(emitter, workload).is_none() {
        send_load(emitter, workload);
    }
    if emitter.rng.gen_bool(weights.store) {
        begin_block(emitter, Command::StartTstore(workload.ty));
        if let Some((name, mask)) = choose_source(emitter, PeMask(0)) {
            let gprs = choose_address_gprs(&mut emitter.rng, OUTPUT_GPRS);
            workload.send_store(emitter, name, PeMode::from_mask(mask).unwrap_or(PeMode::ALL), gprs);
        }
    }
    if emitter.constraints.allows_shared && emitter.rng.gen_bool(weights.generation) {
        send_generation(emitter, workload);
    }
    if emitter.rng.gen_bool(weights.failing_load) {
        begin_block(emitter, Command::StartTload(workload.ty));
        let fault = emitter.rng.choose_item(&FAILURES);
        let (pe, hand) = (emitter.rng.gen_u32_below(PES as u32) as usize, reserve_hand_entry(emitter));
        let binder = make_local_binding(&[], Some((hand, workload.size_code)), PeMode::ALL);
        send_failing_load(emitter, workload, fault, pe, &[binder]);
    }
}

/// Chooses a live tile that is allocated on every PE of `required_pes`, and returns its name and mask.
fn choose_source(emitter: &mut Emitter, required_pes: PeMask) -> Option<(TileName, PeMask)> {
    let hand = emitter.rng.choose_item(Hand::ALL);
    let age = emitter.rng.gen_u32_below(emitter.tiles.get_hand_depth(hand).into()) as u8;
    let name = TileName::Local(hand, age);
    let mask = emitter.model.tile(name)?.descriptor.mask;
    mask.is_superset_of(required_pes).then_some((name, mask))
}

/// Chooses a hand, and releases one of its tiles if the hand is full. The oldest tile is never released, so
/// that blocks read tiles that were written thousands of allocations earlier.
fn reserve_hand_entry(emitter: &mut Emitter) -> Hand {
    let hand = emitter.rng.choose_item(Hand::ALL);
    if emitter.tiles.get_hand_depth(hand) == HAND_DEPTH {
        let age = emitter.rng.gen_u32_below(u32::from(HAND_DEPTH) - 1) as u8;
        release_tile(emitter, hand, age);
    }
    hand
}

/// Sends the dimensions of a standard tile. If faults are allowed, also sends a duplicate dimension or a
/// premature commit, after which the header can continue.
fn send_dimensions_with_fault(emitter: &mut Emitter) {
    for command in make_standard_dimensions() {
        emitter.send_command(command);
    }
    if emitter.constraints.fault_rate > 0.0 {
        let is_commit = emitter.rng.gen_bool(10);
        emitter.send_command(if is_commit { Command::Stop { length: 32 } } else { make_dimension(0, 1) });
    }
}

fn send_load(emitter: &mut Emitter, workload: &Workload) {
    begin_block(emitter, Command::StartTload(workload.ty));
    let (hand, mode) = (reserve_hand_entry(emitter), choose_mode(&mut emitter.rng));
    let gprs = choose_load_gprs(&mut emitter.rng);
    if emitter.rng.gen_bool(30) {
        let (register, pe) = (emitter.rng.choose_item(&gprs), emitter.rng.gen_u32_below(PES as u32));
        randomize_gpr(emitter, workload, register, PeMask(1 << pe));
    }
    send_dimensions_with_fault(emitter);
    finish_header(
        emitter,
        [make_scalar_binding(gprs), make_local_binding(&[], Some((hand, workload.size_code)), mode)],
    );
}

/// Sends an operation on two live tiles. Returns `None` if there is no such operation or no source.
fn send_computation(emitter: &mut Emitter, workload: &Workload) -> Option<()> {
    let op = emitter.rng.choose_from_iter(workload.binary_ops.iter())?;
    begin_block(emitter, op.to_start_command(workload.ty));
    let hand = reserve_hand_entry(emitter);
    let (left, mask) = choose_source(emitter, PeMask(0))?;
    let right = choose_source(emitter, mask).map_or(left, |(name, _)| name);
    let binder =
        make_local_binding(&[left, right], Some((hand, workload.size_code)), PeMode::from_mask(mask)?);
    send_dimensions_with_fault(emitter);
    finish_header(emitter, [binder]);
    Some(())
}

/// Replaces a random Shared register with a generation of one or two writers. Sometimes stores the register
/// first, which checks that its previous generation has survived.
fn send_generation(emitter: &mut Emitter, workload: &Workload) {
    let register_count = (POOL_BYTES / decode_size_code(workload.size_code + 1)).min(SHARED_REGISTERS.into());
    let register = emitter.rng.gen_u32_below(register_count) as u8;
    if emitter.model.is_readable(register) && emitter.rng.gen_bool(25) {
        let gprs = choose_address_gprs(&mut emitter.rng, OUTPUT_GPRS);
        workload.send_store(emitter, TileName::Shared(register), PeMode::ALL, gprs);
    }
    let can_have_two_rows = emitter.constraints.size_codes.contains(&(workload.size_code + 1));
    let row_count = if can_have_two_rows && emitter.rng.gen_bool(25) { 2 } else { 1 };
    let mode = emitter.rng.gen_pe_mode();
    for row in 0..row_count {
        let gprs = choose_load_gprs(&mut emitter.rng);
        workload.send_row_writer(
            emitter,
            register,
            workload.make_row_writer(row, row_count, row),
            mode,
            gprs,
        );
    }
}
