//! The top-level sequence of a test, which chooses each next operation.

use super::block::{BlockSpec, ModifierSpec};
use super::builders::block_builder::{BlockBuilder, OperationCase, create_builder};
use super::builders::build_block;
use super::builders::local_view::enable_views;
use super::constraints::Constraints;
use super::emitter::{BlockPhase, Emitter};
use super::encode::{send_block, send_zero_mask_binder};
use super::faults::modifier_group::interrupt_modifier_group;
use super::faults::resource_exhaustion::fill_pool;
use super::faults::{send_faulty_copies, send_illegal_block};
use super::hints::send_hint_sequence;
use super::illegal_words::send_illegal_word_burst;
use super::indexed::send_indexed_blocks;
use super::matrix::{send_boundary_blocks, send_matrix_blocks};
use super::random_commands::{gen_control_attributes, gen_nonzero_gpr};
use super::rng::StimulusRng;
use super::shared_registers::{choose_published_register, get_shared_bytes, get_shared_descriptor};
use super::throughput::ThroughputClass;
use super::tile_contents::has_mostly_finite_nonzero_values;
use super::tiles::LiveTile;
use super::waiting_read::send_random_waiting_read;
use crate::isa::{
    Action, BlockKind, Command, ControlAttributes, DataType, Flags, PES, PeMask, PeMode, TypeSet,
};
use crate::model::Step;
use std::sync::LazyLock;

/// The number of `CASE_SCHEDULE` entries assigned to each test.
const SCHEDULED_CASES_PER_TEST: u64 = 5;

/// The percentage of blocks with new sources that may read views, in a test that uses the indexed unit.
const VIEW_PERCENT: u32 = 20;
/// The percentage of the unscheduled blocks of such a test whose operation is chosen in order to read views.
const VIEW_READER_PERCENT: u32 = 15;

/// Every legal combination of operation, type and second type. Tests take entries round-robin, which covers
/// all of them much sooner than random selection. Entries with the same type are adjacent, so that one can
/// read another's result.
static CASE_SCHEDULE: LazyLock<Vec<OperationCase>> = LazyLock::new(|| {
    let mut cases = Vec::new();
    for ty in TypeSet::ALL.iter() {
        let ops = BlockKind::iter_mandatory().filter(|op| op.get_legal_types().contains(ty));
        cases.extend(ops.flat_map(|op| {
            op.get_second_types(ty).iter().map(move |second_type| OperationCase { op, ty, second_type })
        }));
    }
    cases
});

/// Returns whether `op` has `Beat` throughput and can produce a tile of its first source's shape from that
/// source alone.
fn is_fast_elementwise(op: BlockKind) -> bool {
    ThroughputClass::from_op(op) == ThroughputClass::Beat
        && matches!(
            op.get_action(),
            Some(Action::Binary(_) | Action::BinaryScalar(_) | Action::Unary(_) | Action::Fma)
        )
}

/// Sends about `average_block_count` more blocks. `schedule_index` selects their group of
/// `CASE_SCHEDULE` entries.
pub(super) fn run_test(emitter: &mut Emitter, average_block_count: u32, schedule_index: u64) {
    let block_count = emitter
        .rng
        .gen_u32_in_range(average_block_count.div_ceil(2), average_block_count + average_block_count / 4);
    let target_block_count = emitter.block_count + block_count;
    let first_case_index = schedule_index % CASE_SCHEDULE.len() as u64 * SCHEDULED_CASES_PER_TEST;
    let mut scheduled_cases = (first_case_index..first_case_index + SCHEDULED_CASES_PER_TEST)
        .map(|case_index| CASE_SCHEDULE[case_index as usize % CASE_SCHEDULE.len()]);
    let max_weight = emitter.constraints.compute_max_weight();
    // A builder fails if no allowed tile size holds its shapes, so limit attempts as well as blocks.
    for _ in 0..64 + 16 * block_count {
        if emitter.stopped || emitter.block_count >= target_block_count {
            break;
        }
        emitter.tiles.pinned.clear();
        send_inter_block_steps(emitter);
        let case = super::preemption::choose_transfer_case(emitter)
            .or_else(|| if emitter.rng.gen_bool(45) { scheduled_cases.next() } else { None });
        let builder = match case
            .filter(|&case| accepts_scheduled_case(&mut emitter.rng, emitter.constraints, case, max_weight))
        {
            Some(case) => Some(start_independent_block(emitter, case)),
            None => start_random_block(emitter),
        };
        builder.and_then(|builder| build_and_send_block(emitter, builder));
        if emitter.rng.gen_u32_below(1000) < emitter.knobs.chain_percent {
            send_dependent_burst(emitter);
        }
    }
    send_boundary_blocks(emitter);
    if emitter.rng.gen_bool(90) {
        emitter.close_block();
    }
    emitter.commit_pending_block();
}

/// Returns whether to run a scheduled case: `false` if the constraints exclude the case, and otherwise
/// `true` with a probability of the case's weight divided by `max_weight`.
fn accepts_scheduled_case(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    OperationCase { op, ty, second_type }: OperationCase,
    max_weight: f64,
) -> bool {
    constraints.get_usable_types(op).contains(ty)
        && constraints.types.contains(second_type)
        && rng.gen_unit_f64() * max_weight < constraints.get_weight(op, ty)
}

/// Starts an unscheduled block: an assembly writer, a transfer on a published Shared register, an
/// operation on an existing tile, or an operation on new sources.
fn start_random_block(emitter: &mut Emitter) -> Option<BlockBuilder> {
    if !emitter.assembly_plans.is_empty() && emitter.rng.gen_bool(70) {
        return start_next_assembly_writer(emitter);
    }
    if emitter.constraints.allows_local_views()
        && emitter.rng.gen_bool(VIEW_READER_PERCENT)
        && let Some(builder) = start_view_reader(emitter)
    {
        return Some(builder);
    }
    let shared_transfer = if emitter.constraints.allows_shared && emitter.rng.gen_bool(22) {
        start_published_register_transfer(emitter)
    } else {
        None
    };
    let try_chained_block =
        || emitter.rng.gen_bool(emitter.knobs.chain_percent).then(|| start_chained_block(emitter)).flatten();
    shared_transfer.or_else(try_chained_block).or_else(|| {
        let case = choose_case(&mut emitter.rng, emitter.constraints, None, |_| true)?;
        Some(start_independent_block(emitter, case))
    })
}

/// Starts a block that reads Local views. Each kind of operation that reads its sources differently is equally likely.
fn start_view_reader(emitter: &mut Emitter) -> Option<BlockBuilder> {
    use Action::*;
    let conditions: [fn(BlockKind) -> bool; 8] = [
        |op| op == BlockKind::Tstore,
        |op| op == BlockKind::Tmov,
        |op| matches!(op.get_action(), Some(Binary(_) | Fma)),
        |op| matches!(op.get_action(), Some(Compare | CompareScalar | Select | SelectScalar)),
        |op| matches!(op.get_action(), Some(Convert | Quantize | Dequantize)),
        |op| matches!(op.get_action(), Some(Reduce(..))),
        |op| matches!(op.get_action(), Some(Broadcast(_) | Expand(..) | ExpDif(_))),
        |op| {
            matches!(
                op.get_action(),
                Some(Concat | Extract | Insert | Sort | MergeSort | Gather | Scatter | Histogram)
            )
        },
    ];
    let condition = emitter.rng.choose_item(&conditions);
    let case = choose_case(&mut emitter.rng, emitter.constraints, None, condition)?;
    let mut builder = start_independent_block(emitter, case);
    enable_views(emitter, &mut builder);
    Some(builder)
}

/// Chooses a case whose operation satisfies `condition`, with type `ty`, or with a random type if `ty` is
/// `None`.
fn choose_case(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    ty: Option<DataType>,
    condition: fn(BlockKind) -> bool,
) -> Option<OperationCase> {
    let takes_type = |op| ty.is_none_or(|ty| constraints.get_usable_types(op).contains(ty));
    let op = constraints.choose_op(rng, |op| takes_type(op) && condition(op))?;
    let Some(ty) = ty else {
        // Choose the result type first. Otherwise a type that few types convert to would be rare.
        let result_types = constraints
            .get_usable_types(op)
            .iter()
            .fold(TypeSet::NONE, |types, ty| types.union(op.get_second_types(ty)));
        let second_type = constraints.choose_type(rng, result_types)?;
        let source_types = constraints
            .get_usable_types(op)
            .iter()
            .filter(|&ty| op.get_second_types(ty).contains(second_type));
        let source_types =
            source_types.fold(TypeSet::NONE, |types, ty| types.union(TypeSet::from_types(&[ty])));
        return Some(OperationCase { op, ty: constraints.choose_type(rng, source_types)?, second_type });
    };
    Some(OperationCase { op, ty, second_type: constraints.choose_type(rng, op.get_second_types(ty))? })
}

/// Starts a block for `case` with newly loaded sources. If `clears_flags` is set and the operation can
/// raise a flag, may reset the core first.
fn start_independent_block(emitter: &mut Emitter, case: OperationCase) -> BlockBuilder {
    let is_matrix = matches!(case.op, BlockKind::Matrix(_));
    let may_raise_flags =
        case.op.get_action().is_some() && (case.ty.is_float() || case.second_type.is_float()) || is_matrix;
    // A matrix block has many sources of flags, so more tests clear them before it.
    let clears_flags = emitter.knobs.clears_flags || is_matrix && emitter.knobs.preferred_hand.is_none();
    if may_raise_flags && emitter.knobs.allows_reset && clears_flags && emitter.assembly_plans.is_empty() {
        emitter.commit_pending_block();
        if emitter.model.flags() != Flags::NONE {
            emitter.reset_core();
        }
    }
    create_builder(emitter, case, None)
}

/// Starts a block that reads an existing tile, usually the previous block's result.
fn start_chained_block(emitter: &mut Emitter) -> Option<BlockBuilder> {
    if matches!(emitter.phase, BlockPhase::Ready(Some(_))) && emitter.rng.gen_bool(60) {
        return start_block_on_pending_result(emitter, |_| true);
    }
    emitter.commit_pending_block();
    let oldest = emitter.tiles.iter().max_by_key(|&(_, age, _)| age).map(|(.., &live_tile)| live_tile);
    let oldest = oldest.filter(|live_tile| live_tile.readable && emitter.rng.gen_bool(25));
    let chain_source = oldest.or_else(|| emitter.rng.choose_from_iter(emitter.tiles.iter_readable()))?;
    let case = choose_case(
        &mut emitter.rng,
        emitter.constraints,
        Some(chain_source.descriptor.get_data_type()?),
        |_| true,
    )?;
    start_block_on_tile(emitter, case, chain_source)
}

/// Starts a block that reads the pending block's result, with an operation that satisfies `condition`.
fn start_block_on_pending_result(
    emitter: &mut Emitter,
    condition: fn(BlockKind) -> bool,
) -> Option<BlockBuilder> {
    let BlockPhase::Ready(Some(ty)) = emitter.phase else { return None };
    let case = choose_case(&mut emitter.rng, emitter.constraints, Some(ty), condition)?;
    emitter.commit_pending_block_before(case.op.to_start_command(ty));
    start_block_on_tile(
        emitter,
        case,
        emitter.tiles.find_newest_tile().filter(|live_tile| live_tile.readable)?,
    )
}

/// Pins `chain_source` and starts a block that reads that tile. Returns `None` if the tile holds mostly
/// zeros, infinities or NaNs.
fn start_block_on_tile(
    emitter: &mut Emitter,
    case: OperationCase,
    chain_source: LiveTile,
) -> Option<BlockBuilder> {
    emitter.tiles.pinned.push(chain_source.id);
    has_mostly_finite_nonzero_values(emitter, chain_source.id)
        .then(|| create_builder(emitter, case, Some(chain_source)))
}

/// Sends up to 12 fast operations back to back. Each reads the previous result, with no TLOAD in between.
/// If the constraints allow no fast operation, any operation from a tile to a tile is used.
fn send_dependent_burst(emitter: &mut Emitter) -> Option<()> {
    let is_usable = |op| is_fast_elementwise(op) && emitter.constraints.get_usable_types(op) != TypeSet::NONE;
    let condition: fn(BlockKind) -> bool = match BlockKind::iter_all().any(is_usable) {
        true => is_fast_elementwise,
        false => |op| op.get_schema().count_sources() > 0 && op.get_schema().count_destinations() > 0,
    };
    for _ in 0..emitter.rng.gen_u32_in_range(3, 12) {
        emitter.tiles.pinned.clear();
        let mut builder = start_block_on_pending_result(emitter, condition)?;
        builder.avoids_loads = true;
        build_block(emitter, &mut builder)?;
        send_block(emitter, builder.block, builder.result_type)?;
    }
    Some(())
}

/// Starts a transfer to or from a published Shared register.
fn start_published_register_transfer(emitter: &mut Emitter) -> Option<BlockBuilder> {
    emitter.commit_pending_block();
    let mut candidates = [
        choose_published_register(&mut emitter.rng, emitter.model)?,
        choose_published_register(&mut emitter.rng, emitter.model)?,
    ];
    // A register with undefined valid elements comes first, since it has more corner cases.
    candidates.sort_by_key(|&register| emitter.model.is_readable(register));
    let register = candidates[0];
    let ops = [BlockKind::Tstore, BlockKind::Tstore, BlockKind::Tmov, BlockKind::Tmov, BlockKind::Tload];
    start_shared_transfer(
        emitter,
        &ops,
        register,
        get_shared_descriptor(emitter.model, register)?.get_data_type()?,
    )
}

/// Starts the next writer of a randomly chosen open `B.ASSEMBLE` generation.
fn start_next_assembly_writer(emitter: &mut Emitter) -> Option<BlockBuilder> {
    emitter.commit_pending_block();
    emitter.assembly_plans.retain(|plan| emitter.model.get_generation(plan.register).is_some());
    let plan = emitter.rng.choose_from_iter(emitter.assembly_plans.iter())?;
    start_shared_transfer(
        emitter,
        &[BlockKind::Tload, BlockKind::Tload, BlockKind::Tmov],
        plan.register,
        plan.get_tile_properties().ty,
    )
}

/// Starts a transfer on the Shared `register`, with an allowed operation chosen from `ops`.
fn start_shared_transfer(
    emitter: &mut Emitter,
    ops: &[BlockKind],
    register: u8,
    ty: DataType,
) -> Option<BlockBuilder> {
    emitter.assembly_plans.retain(|plan| emitter.model.get_generation(plan.register).is_some());
    let op =
        emitter.rng.choose_from_iter(ops.iter().copied().filter(|&op| emitter.constraints.allows_op(op)))?;
    let mut builder = create_builder(emitter, OperationCase { op, ty, second_type: ty }, None);
    builder.shared_register = Some(register);
    Some(builder)
}

/// Builds and sends the block of `builder`. Copies with injected errors may precede the block, and a
/// reset or an abort may replace its commit.
fn build_and_send_block(emitter: &mut Emitter, mut builder: BlockBuilder) -> Option<()> {
    if let BlockKind::Matrix(form) = builder.block.op {
        return send_matrix_blocks(emitter, &builder, form);
    }
    let constraints = emitter.constraints;
    if constraints.allows_local_views()
        && builder.chain_source.is_none()
        && builder.shared_register.is_none()
        && emitter.rng.gen_bool(VIEW_PERCENT)
    {
        enable_views(emitter, &mut builder);
    }
    build_block(emitter, &mut builder)?;
    match builder.block.op {
        _ if builder.may_be_illegal => {
            (constraints.fault_rate > 0.0).then(|| send_illegal_block(emitter, &builder.block))
        }
        BlockKind::Indexed(form) => send_indexed_blocks(emitter, builder, form),
        _ => send_built_block(emitter, builder.block, builder.result_type),
    }
}

/// Sends the legal `block`, as [`build_and_send_block`] describes. `result_type` is the type of its Local result.
pub(super) fn send_built_block(
    emitter: &mut Emitter,
    block: BlockSpec,
    result_type: Option<DataType>,
) -> Option<()> {
    if emitter.rng.gen_unit_f64() < emitter.constraints.fault_rate && send_faulty_copies(emitter, &block) {
        return Some(());
    }
    // A parent that replaces a register's tile needs pool capacity only for the size difference, which is
    // observable only when the pool is full.
    let replaces_register = block.shared_operands.iter().any(|operand| {
        matches!(operand.modifier, Some(ModifierSpec::Assemble { init: true, .. }))
            && get_shared_bytes(emitter.model, operand.register) > 0
    });
    if block.op != BlockKind::Tstore
        && emitter.rng.gen_u32_below(if replaces_register { 3 } else { 200 }) == 0
    {
        fill_pool(emitter, &block, true);
    }
    // TPREFETCH has no binder to carry the mask.
    let has_binder = !(block.bindings.is_empty() && block.shared_operands.is_empty());
    if emitter.rng.gen_bool(2) && has_binder {
        send_zero_mask_copy(emitter, &block);
    }
    send_block(emitter, block, result_type)?;
    match emitter.rng.gen_u32_below(200) {
        0..140 if emitter.knobs.preempts_blocks => super::preemption::preempt_pending_block(emitter),
        0 if emitter.knobs.allows_reset => emitter.reset_core(),
        1 | 2 => emitter.abort_block(),
        _ => {}
    }
    Some(())
}

/// Sends a copy of `legal_block` with mask 0000 in every binder, which is legal regardless of the other
/// fields.
fn send_zero_mask_copy(emitter: &mut Emitter, legal_block: &BlockSpec) {
    let mut block = BlockSpec { mode: PeMode(0), last: emitter.rng.gen_bool(50), ..legal_block.clone() };
    block.sources.iter_mut().for_each(|source| *source = source.filter(|_| emitter.rng.gen_bool(50)));
    block.dimensions[0] = block.dimensions[0].filter(|_| emitter.rng.gen_bool(50));
    send_block(emitter, block, None);
    emitter.commit_pending_block();
}

/// Randomly sends steps between tile blocks: illegal words, a GPR write, a release, a binder with mask
/// 0000, an abort or a standard block.
fn send_inter_block_steps(emitter: &mut Emitter) {
    if emitter.rng.gen_unit_f64() < emitter.constraints.fault_rate / 3.0 {
        send_illegal_word_burst(emitter);
    }
    if emitter.constraints.allows_shared && emitter.rng.gen_unit_f64() < emitter.constraints.fault_rate / 10.0
    {
        interrupt_modifier_group(emitter);
    }
    if emitter.constraints.allows_shared
        && emitter.rng.gen_bool(if emitter.assembly_plans.is_empty() { 2 } else { 6 })
    {
        send_random_waiting_read(emitter);
    }
    if emitter.constraints.uses_indexed_unit() && emitter.rng.gen_bool(8) {
        send_hint_sequence(emitter);
    }
    match emitter.rng.gen_u32_below(100) {
        0..10 => {
            let register = if emitter.rng.gen_bool(10) { 0 } else { gen_nonzero_gpr(&mut emitter.rng) };
            let (pes, value) =
                (PeMask(emitter.rng.gen_u32_in_range(1, (1 << PES) - 1) as u8), emitter.rng.gen_u64());
            emitter.send_environment_step(Step::Gpr { pes, register, value });
        }
        10..18 => {
            emitter.commit_pending_block();
            if let Some(release) = emitter.release_unpinned_tile() {
                emitter.send_step(release);
            }
        }
        18 => {
            emitter.close_block();
            if emitter.rng.gen_bool(50) { send_zero_mask_binder(emitter) } else { emitter.abort_block() }
        }
        19 | 20 => {
            let start = Command::StartStd { short: emitter.rng.gen_bool(50) };
            emitter.open_block(start);
            let control =
                ControlAttributes { dimension_reduction: false, ..gen_control_attributes(&mut emitter.rng) };
            emitter.send_command(Command::Catr(control));
            emitter.phase = BlockPhase::Standard;
        }
        _ => {}
    }
}
