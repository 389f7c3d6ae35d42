//! Matrix blocks whose operands are built for a header that breaks one rule, and misplaced `B.FPATR`s.

use super::operands::build_block;
use super::plan::MatrixPlan;
use crate::isa::{
    Addend, BlockKind, CONVERSIONS, CUBE_TYPES, Command, DataAttributes, DataType, Layout, MAX_PE_ROWS,
    MAX_TOTAL_ROWS, ParameterSource, PeMode, PostProcessing, ScalarBinding, SharedInputs,
};
use crate::profile::Units;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::faults::{send_faulty_copies, send_illegal_block};
use crate::stimulus::random_commands::{gen_local_binder, gen_shared_binder};
use crate::stimulus::rng::StimulusRng;
use strum::VariantArray;

/// A change to a legal plan that breaks one rule.
#[derive(Clone, Copy, VariantArray)]
enum PlanViolation {
    TypeOfA,
    TypeOfB,
    VectorRows,
    SharedVector,
    LocalRows,
    CooperativeRows,
    UnequalRows,
    CooperativeShape,
    Conversion,
    CScale,
    GroupCount,
    View,
}

/// Applies `violation` to `plan`, or returns `None` if it does not apply.
fn apply_violation(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    mut plan: MatrixPlan,
    violation: PlanViolation,
) -> Option<MatrixPlan> {
    let signature = &mut plan.signature;
    let (form, is_cooperative) = (signature.form, signature.is_cooperative());
    match violation {
        PlanViolation::TypeOfA => {
            signature.a_type = constraints.choose_type(rng, CUBE_TYPES.difference(form.get_legal_types()))?;
            if rng.gen_bool(50) {
                signature.b_type = signature.a_type;
            }
        }
        PlanViolation::TypeOfB => {
            let legal_types = form.find_input_class(signature.a_type)?.1;
            signature.b_type = constraints.choose_type(rng, CUBE_TYPES.difference(legal_types))?;
        }
        PlanViolation::VectorRows if form.is_vector => signature.total_rows = 1 + rng.gen_log_uniform(16),
        PlanViolation::SharedVector if form.is_vector && constraints.allows_shared => {
            signature.shared_inputs = rng.choose_item(&SharedInputs::ALL[1..]);
            [signature.columns, signature.depth] =
                [signature.columns, signature.depth].map(u32::next_power_of_two);
            plan.mode = PeMode::ALL;
        }
        PlanViolation::LocalRows if !form.is_vector && !is_cooperative => {
            signature.total_rows = MAX_PE_ROWS + rng.choose_item(&[1, 1, 2, 16, 32, 33]);
        }
        PlanViolation::CooperativeRows if is_cooperative => {
            signature.total_rows = MAX_TOTAL_ROWS + rng.choose_item(&[1, 32, 128]);
            signature.post.transposes_a &= signature.total_rows.is_power_of_two();
        }
        PlanViolation::UnequalRows if is_cooperative => {
            let any = rng.gen_u32_in_range(17, MAX_TOTAL_ROWS - 1);
            signature.total_rows = rng.choose_item(&[17, 31, 33, 63, 65, 80, 97, 112, 127, any, any, any]);
            signature.post.transposes_a = false;
        }
        // Only the stored rows of a Shared B can be another number than a power of two.
        PlanViolation::CooperativeShape if signature.shared_inputs == SharedInputs::Right => {
            let length =
                if signature.post.transposes_b { &mut signature.columns } else { &mut signature.depth };
            *length = rng.choose_item(&[3, 5, 6, 7]);
        }
        PlanViolation::Conversion => {
            let conversions = CONVERSIONS.iter().filter(|conversion| {
                conversion.accumulator_type != signature.accumulator_type
                    && constraints.types.contains(conversion.result_type)
                    && (conversion.quant_source != ParameterSource::Vector
                        || constraints.types.contains(DataType::U64))
            });
            signature.post.quant_mode = rng.choose_from_iter(conversions)?.mode;
        }
        PlanViolation::CScale
            if constraints.types.contains(DataType::U8) && constraints.allows_layout(Layout::M32) =>
        {
            let is_legal = form.allows_c_scale() && signature.accumulator_type.is_float();
            (!is_legal && (form.addend == Addend::Accumulator || rng.gen_bool(50))).then_some(())?;
            signature.post.has_c_scale = true;
        }
        PlanViolation::GroupCount if !is_cooperative => {
            (signature.post.has_group_max, signature.post.group_code) =
                (true, rng.choose_item(&[1, 1, 2, 3]));
            signature.columns = signature.post.get_group_width() * rng.choose_item(&[2, 2, 4])
                + rng.gen_boundary_biased(1, 8);
        }
        PlanViolation::View => {
            let operands: Vec<_> =
                signature.iter_local_operands().filter(|&operand| !signature.allows_view(operand)).collect();
            plan.forced_view = Some(rng.choose_from_iter(operands.into_iter())?);
        }
        _ => return None,
    }
    let has_scales = |ty| {
        form.get_scale_format(ty)
            .is_none_or(|(ty, _)| constraints.types.contains(ty) && constraints.allows_layout(Layout::M32))
    };
    (has_scales(plan.signature.a_type) && has_scales(plan.signature.b_type)).then_some(())?;
    plan.with_legal_layout(constraints)
}

/// Sends a small block like `plan` that breaks one rule, and sometimes copies of it that break further rules.
pub(super) fn send_illegal_plan(emitter: &mut Emitter, mut plan: MatrixPlan) -> Option<()> {
    let signature = &mut plan.signature;
    (signature.columns, signature.depth) = (signature.columns.min(4), signature.depth.min(4));
    plan.reuses_operands = false;
    let has_views =
        emitter.model.get_enabled_units().contains(Units::INDEXED) && emitter.constraints.allows_shared;
    // Few plans admit the violations of cooperative blocks, so those are tried first in some calls.
    let preferred = [
        PlanViolation::UnequalRows,
        PlanViolation::UnequalRows,
        PlanViolation::CooperativeShape,
        PlanViolation::CooperativeRows,
    ];
    let plan = (0..6).find_map(|attempt| {
        let violations =
            if attempt == 0 && emitter.rng.gen_bool(50) { &preferred } else { PlanViolation::VARIANTS };
        let violation = emitter.rng.choose_item(violations);
        apply_violation(&mut emitter.rng, emitter.constraints, plan, violation)
            .filter(|plan| has_views || plan.forced_view.is_none())
    })?;
    let pinned_count = emitter.tiles.pinned.len();
    let block = build_block(emitter, &plan)?;
    send_illegal_block(emitter, &block);
    if emitter.rng.gen_bool(35) {
        send_faulty_copies(emitter, &block);
    }
    emitter.commit_pending_block();
    emitter.tiles.pinned.truncate(pinned_count);
    Some(())
}

/// Opens a block, sends `B.FPATR`s with arbitrary enables among other header commands, and aborts the block.
pub(super) fn send_misplaced_fpatrs(emitter: &mut Emitter, plan: &MatrixPlan) {
    emitter.close_block();
    match emitter.rng.gen_u32_below(10) {
        0 => {}
        1 => emitter.open_block(Command::StartStd { short: true }),
        2 => emitter.open_block(BlockKind::Tload.to_start_command(plan.signature.a_type)),
        _ => emitter.open_block(plan.make_start_command()),
    }
    for _ in 0..emitter.rng.gen_u32_in_range(2, 6) {
        let (rng, constraints) = (&mut emitter.rng, emitter.constraints);
        let mode = if rng.gen_bool(30) { PeMode(0) } else { plan.mode };
        let command = match rng.gen_u32_below(12) {
            0 => Some(Command::Ior(ScalarBinding::default())),
            1 => Some(gen_local_binder(rng, constraints, &emitter.tiles, mode)),
            2 => gen_shared_binder(rng, constraints, emitter.model, mode),
            3 => Some(Command::Datr(DataAttributes::default())),
            _ => {
                let [has_row_max, has_group_max, has_row_max_input, uses_magnitudes] =
                    [(); 4].map(|()| rng.gen_bool(40));
                let group_code =
                    if has_group_max == rng.gen_bool(70) { rng.gen_u32_in_range(1, 9) as u8 } else { 0 };
                Some(Command::Fpatr(PostProcessing {
                    group_code,
                    has_row_max,
                    has_group_max,
                    has_row_max_input,
                    uses_magnitudes,
                    ..plan.signature.post
                }))
            }
        };
        if let Some(command) = command {
            emitter.send_command(command);
        }
    }
    if emitter.rng.gen_bool(30) {
        emitter.try_commit_block();
    }
    emitter.abort_block();
}
