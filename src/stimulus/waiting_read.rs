//! Sends reads of an unpublished Shared register, which wait.

use super::block::{BlockSpec, ModifierSpec, SharedOperandSpec};
use super::emitter::{BlockPhase, Emitter};
use super::encode::{HeaderPart, send_block};
use super::illegal_words::send_unexpected_command;
use super::random_commands::{gen_control_attributes, gen_nonzero_gpr};
use super::shared_registers::get_shared_descriptor;
use crate::isa::{BindingRoles, BlockKind, Command, PES, PeMask, TypeSet};
use crate::model::Step;

/// Sends a waiting read of a register that holds no tile, or whose first generation is open. The block
/// ends with an abort or a reset.
pub(super) fn send_random_waiting_read(emitter: &mut Emitter) -> Option<()> {
    emitter.commit_pending_block();
    let assembling = emitter.assembly_plans.iter().map(|plan| plan.register);
    let assembling: Vec<_> =
        assembling.filter(|&register| get_shared_descriptor(emitter.model, register).is_none()).collect();
    let register =
        emitter.rng.choose_from_iter(assembling.into_iter()).or_else(|| emitter.choose_unused_register())?;
    open_waiting_read(emitter, register)?;
    if emitter.rng.gen_bool(15) && emitter.knobs.allows_reset {
        emitter.reset_core();
    } else {
        emitter.abort_block();
    }
    Some(())
}

/// Opens a block that reads the unpublished `register`, and tries to commit it up to three times. The
/// caller must abort the block or reset the core.
pub(super) fn open_waiting_read(emitter: &mut Emitter, register: u8) -> Option<()> {
    let block = build_waiting_read(emitter, register)?;
    send_block(emitter, block.clone(), None)?;
    emitter.phase = BlockPhase::Header(block.start.encode());
    emitter.try_commit_block();
    for _ in 0..emitter.rng.gen_u32_below(3) {
        match emitter.rng.gen_u32_below(4) {
            0 => {
                let (register, value) = (gen_nonzero_gpr(&mut emitter.rng), emitter.rng.gen_u64());
                emitter.send_step(Step::Gpr { pes: PeMask::ALL, register, value });
            }
            // A further header command may turn the wait into a fault.
            1 | 2 if emitter.constraints.fault_rate > 0.0 => {
                send_unexpected_command(emitter, &block, HeaderPart::Ior)
            }
            _ => {}
        }
        emitter.try_commit_block();
    }
    Some(())
}

/// Builds a read of `register` with random values in the fields that are checked only after the wait.
fn build_waiting_read(emitter: &mut Emitter, register: u8) -> Option<BlockSpec> {
    let op = emitter.rng.choose_from_iter(
        [BlockKind::Tstore, BlockKind::Tmov].into_iter().filter(|&op| emitter.constraints.allows_op(op)),
    )?;
    let mut block = BlockSpec::new(
        op,
        emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?,
        emitter.gen_block_mode(),
    );
    let view_size_code =
        emitter.constraints.choose_size_code(&mut emitter.rng, 1..=12).filter(|_| emitter.rng.gen_bool(35));
    let offsets = [(); PES].map(|()| (emitter.rng.gen_log_uniform(4096) - 1).into());
    let modifier = view_size_code.map(|size_code| ModifierSpec::Subview { offsets, size_code });
    block.shared_operands.push(SharedOperandSpec { register, size_code: 0, modifier });
    block.dimensions =
        [(); 3].map(|()| emitter.rng.gen_bool(40).then(|| emitter.rng.gen_log_uniform(64) - 1));
    if emitter.rng.gen_bool(20) {
        block.control_attributes.insert(gen_control_attributes(&mut emitter.rng)).trap = true;
    }
    if op == BlockKind::Tstore {
        block.scalars = emitter.rng.gen_bool(50).then(|| vec![[emitter.rng.gen_u64(); PES], [0; PES]]);
        return Some(block);
    }
    if emitter.rng.gen_bool(20) {
        block.start = Command::StartTmov(None);
    }
    for _ in 0..emitter.rng.choose_item(&[0, 1, 1, 1, 2]) {
        block.destinations.push((emitter.gen_destination_hand(), *emitter.constraints.size_codes.start()));
        block.bindings.push(BindingRoles { source_count: 0, has_destination: true });
    }
    block.last = emitter.rng.gen_bool(80);
    Some(block)
}
