//! Tiny matrix blocks that start with clear flags, so that one missing or extra flag is observable.

use super::operands::build_block;
use super::plan::MatrixPlan;
use crate::isa::{
    BlockKind, CONVERSIONS, DataType, Flags, MatrixSignature, ParameterSource, PeMode, PostProcessing,
    SharedInputs, TypeSet,
};
use crate::stimulus::builders::block_builder::{OperationCase, create_builder};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;

/// The number of such blocks at the end of a test that uses the matrix unit.
const BLOCK_COUNT: u32 = 5;

/// Returns a plan of one row on one PE whose accumulator has `accumulator_type`, if the random types give that.
fn gen_plan(emitter: &mut Emitter, accumulator_type: DataType) -> Option<MatrixPlan> {
    let constraints = emitter.constraints;
    let op = constraints.choose_op(&mut emitter.rng, |op| matches!(op, BlockKind::Matrix(_)))?;
    let BlockKind::Matrix(form) = op else { return None };
    let ty = constraints.choose_type(&mut emitter.rng, constraints.get_usable_types(op))?;
    let second_type = constraints.choose_type(&mut emitter.rng, op.get_second_types(ty))?;
    let builder = create_builder(emitter, OperationCase { op, ty, second_type }, None);
    let plan = MatrixPlan::generate(emitter, &builder, form)?;
    let MatrixSignature { a_type, b_type, .. } = plan.signature;
    (plan.signature.accumulator_type == accumulator_type && ![a_type, b_type].contains(&DataType::HiF4X2))
        .then_some(())?;
    let rng = &mut emitter.rng;
    let signature = MatrixSignature {
        post: PostProcessing::default(),
        shared_inputs: SharedInputs::None,
        total_rows: 1,
        columns: rng.gen_log_uniform(4),
        depth: rng.gen_u32_in_range(1, 3),
        ..plan.signature
    };
    let mode = PeMode(rng.gen_u32_in_range(1, 4) as u8);
    MatrixPlan { signature, mode, aims_at_boundary: true, ..plan }.with_legal_layout(constraints)
}

/// Sends a block with a random conversion, or one whose flags all come from the accumulation.
fn send_boundary_block(emitter: &mut Emitter) -> Option<()> {
    let types = emitter.constraints.types;
    let conversions = CONVERSIONS.iter().filter(|conversion| {
        types.contains(conversion.result_type)
            && (conversion.quant_source != ParameterSource::Vector || types.contains(DataType::U64))
    });
    let conversion = emitter.rng.choose_from_iter(conversions).filter(|_| emitter.rng.gen_bool(70));
    let keeps_integers = emitter.rng.gen_bool(10);
    let accumulator_type = conversion
        .map_or(if keeps_integers { DataType::S32 } else { DataType::Fp32 }, |conversion| {
            conversion.accumulator_type
        });
    let mut plan = (0..16).find_map(|_| gen_plan(emitter, accumulator_type))?;
    plan.signature.post.quant_mode = conversion.map_or(0, |conversion| conversion.mode);
    if emitter.rng.gen_bool(if conversion.is_some() { 30 } else { 8 })
        || conversion.is_none() && keeps_integers
    {
        plan.signature.post.relu_mode =
            emitter.rng.gen_u32_in_range(1, 2 + u32::from(types.contains(DataType::U64))) as u8;
    }
    emitter.commit_pending_block();
    emitter.tiles.pinned.clear();
    if emitter.model.flags() != Flags::NONE {
        emitter.reset_core();
    }
    let block = build_block(emitter, &plan)?;
    send_block(emitter, block, Some(plan.signature.get_result_type())).map(drop)
}

/// Sends the blocks, if the test uses the matrix unit and may reset the core.
pub(in crate::stimulus) fn send_boundary_blocks(emitter: &mut Emitter) {
    let is_usable =
        |op| matches!(op, BlockKind::Matrix(_)) && emitter.constraints.get_usable_types(op) != TypeSet::NONE;
    if emitter.knobs.allows_reset && BlockKind::iter_all().any(is_usable) {
        for _ in 0..BLOCK_COUNT {
            send_boundary_block(emitter);
        }
    }
}
