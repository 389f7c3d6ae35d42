//! Stimulus for the matrix unit.
//!
//! `plan` chooses a block's form, shape and post-processing, `values` its elements, and `operands` loads them
//! into the tiles that `storage` chooses.
//! `violations` makes plans that break one rule, and `faults::matrix` breaks one rule in a copy of a built block.

mod boundary;
mod operands;
mod plan;
mod storage;
#[cfg(test)]
mod tests;
mod values;
mod violations;
mod words;

pub(super) use boundary::send_boundary_blocks;
pub(super) use operands::avoid_aliases;
pub(super) use storage::make_shared_descriptor;

use super::builders::block_builder::BlockBuilder;
use super::builders::load::load_shared_tile;
use super::constraints::Constraints;
use super::emitter::{BlockPhase, Emitter};
use super::sequence::send_built_block;
use super::shared_registers::get_shared_descriptor;
use crate::isa::{DataType, Layout, MatrixForm, PeMask, TypeSet};
use crate::model::Descriptor;
use plan::MatrixPlan;

/// Returns the types of A in which `form` can be used, or a description of the requirement that is not met.
pub(super) fn compute_usable_types(
    constraints: &Constraints,
    form: MatrixForm,
) -> Result<TypeSet, &'static str> {
    let allows_layout = |layout| constraints.allows_layout(layout);
    if !(allows_layout(Layout::N8) && (allows_layout(Layout::M16) || allows_layout(Layout::M32))) {
        return Err("N8, and M16 or M32, in `layouts`");
    }
    let is_usable = |&ty: &DataType| {
        let has_scales =
            |(scale_type, _)| constraints.types.contains(scale_type) && allows_layout(Layout::M32);
        // CUBE TLOAD rejects HiF4X2, so such an input is always Shared.
        form.find_input_class(ty)
            .is_some_and(|(accumulator_type, _)| constraints.types.contains(accumulator_type))
            && form.get_scale_format(ty).is_none_or(has_scales)
            && (ty != DataType::HiF4X2 || constraints.allows_shared && !form.is_vector)
    };
    let types: Vec<_> = constraints.types.iter().filter(is_usable).collect();
    match types[..] {
        [] if form.is_scaled => {
            Err("FP32 and an input type in `types`, and for a scaled input E8M0 and the layout M32")
        }
        [] => Err("an input type and its accumulator type (FP32, S32 or U32) in `types`"),
        _ => Ok(TypeSet::from_types(&types)),
    }
}

/// Sends the matrix block that `builder` has started. Illegal blocks may precede it, and blocks that read its
/// operands and results may follow it.
pub(super) fn send_matrix_blocks(
    emitter: &mut Emitter,
    builder: &BlockBuilder,
    form: MatrixForm,
) -> Option<()> {
    // The loads of the operands are small, and do not count toward the test's length.
    let block_count = emitter.block_count + 1;
    let result = send_block_series(emitter, builder, form);
    emitter.block_count = emitter.block_count.min(block_count);
    result
}

fn send_block_series(emitter: &mut Emitter, builder: &BlockBuilder, form: MatrixForm) -> Option<()> {
    let mut plan = MatrixPlan::generate(emitter, builder, form)?;
    if emitter.rng.gen_unit_f64() < emitter.constraints.fault_rate {
        violations::send_illegal_plan(emitter, plan);
    }
    if emitter.rng.gen_unit_f64() < emitter.constraints.fault_rate / 3.0 {
        violations::send_misplaced_fpatrs(emitter, &plan);
    }
    loop {
        let block = operands::build_block(emitter, &plan)?;
        let (local_source, shared_source) = (
            emitter.rng.choose_from_iter(block.sources.iter().copied()),
            block.shared_operands.last().copied(),
        );
        send_built_block(emitter, block, Some(plan.signature.get_result_type()))?;
        if !matches!(emitter.phase, BlockPhase::Ready(_)) {
            return Some(());
        }
        // The DUT must finish reading an operand before a later step frees or overwrites it.
        match (emitter.rng.gen_u32_below(100), shared_source) {
            (0..35, _) => {
                plan = plan.generate_successor(emitter)?;
                emitter.commit_pending_block_before(plan.make_start_command());
                emitter.tiles.pinned.clear();
            }
            (35..45, _) => {
                emitter.commit_pending_block();
                let (hand, age) = emitter.tiles.find_hand_and_age(local_source??)?;
                let release = emitter.tiles.release_tile(hand, age);
                emitter.send_step(release);
                return Some(());
            }
            (45..65, Some(operand)) => {
                let tile = get_shared_descriptor(emitter.model, operand.register)?;
                let mask = PeMask(1 << tile.mask.0.trailing_zeros());
                return load_shared_tile(emitter, Some(operand.register), &Descriptor { mask, ..tile }, None)
                    .map(drop);
            }
            _ => return Some(()),
        }
    }
}
