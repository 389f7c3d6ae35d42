//! Resets that interrupt a block's commit.

use super::builders::block_builder::OperationCase;
use super::emitter::Emitter;
use super::random_commands::gen_nonzero_gpr;
use crate::isa::{BlockKind, PeMask};
use crate::model::{Preemption, Step};
use crate::protocol::RESET_CYCLES;

/// Returns a load or a store for half of the blocks of a reset test, so that many resets interrupt memory traffic.
pub(super) fn choose_transfer_case(emitter: &mut Emitter) -> Option<OperationCase> {
    if !emitter.knobs.preempts_blocks || emitter.rng.gen_bool(50) {
        return None;
    }
    let op = emitter.rng.choose_item(&[BlockKind::Tload, BlockKind::Tstore]);
    let ty = emitter.constraints.choose_type(&mut emitter.rng, emitter.constraints.get_usable_types(op))?;
    Some(OperationCase { op, ty, second_type: ty })
}

/// Sends up to four GPR writes, usually after the pending block's commit, in a preemption window that ends with
/// the reset.
pub(super) fn preempt_pending_block(emitter: &mut Emitter) {
    // GPR writes alone retire at once, so the reset is then likely to interrupt a retirement.
    let includes_commit = emitter.rng.gen_bool(75);
    if !includes_commit {
        emitter.commit_pending_block();
    }
    let rng = &mut emitter.rng;
    let write_count = if includes_commit { rng.choose_item(&[0, 0, 1, 2, 4]) } else { 4 };
    let delay_cycles = match (includes_commit, rng.gen_bool(50)) {
        (false, _) => rng.gen_u32_in_range(1, 10),
        // The first cycles of a commit pass through the most distinct states of the DUT.
        (true, true) => rng.gen_u32_in_range(1, 48),
        (true, false) => rng.gen_log_uniform(1023),
    } as u16;
    let extra_cycles = if rng.gen_bool(60) { 0 } else { rng.gen_log_uniform(63) as u16 };
    emitter.send_step(Step::Preempt(Preemption { delay_cycles, reset_cycles: RESET_CYCLES + extra_cycles }));
    emitter.commit_pending_block();
    for _ in 0..write_count {
        let (register, value) = (gen_nonzero_gpr(&mut emitter.rng), emitter.rng.gen_u64());
        emitter.send_step(Step::Gpr { pes: PeMask::ALL, register, value });
    }
    emitter.reset_core();
}
