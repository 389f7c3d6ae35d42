//! Builds writes to Shared registers, with and without `B.ASSEMBLE`.

use super::block_builder::BlockBuilder;
use super::load::{set_shared_load, set_transfer_shape};
use super::operands::add_source;
use super::padding::create_padded_source;
use crate::isa::{BlockKind, CELL_BYTES, Layout, POOL_BYTES, PeMask, PeMode, decode_size_code};
use crate::model::{Descriptor, Shape};
use crate::stimulus::block::{IllegalOperand, ModifierSpec, SharedOperandSpec};
use crate::stimulus::constraints::{MAX_LOCAL_SIZE_CODE, MAX_SHARED_SIZE_CODE};
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::MAX_DIMENSION;
use crate::stimulus::shared_registers::{
    AssemblyPlan, choose_single_pe_mode, get_shared_bytes, get_shared_descriptor,
};
use crate::stimulus::throughput::{ThroughputClass, gen_valid_count, gen_valid_region, gen_work_limit};
use crate::stimulus::values::ValueConstraint;

/// The percentage of Shared tiles that are not ND.
const NON_ND_LAYOUT_PERCENT: u32 = 30;
/// The maximum element count of a DN, ZN or NZ tile that is made fully valid so that its views are defined.
const MAX_FULLY_VALID_ELEMENTS: u32 = 2048;

/// Returns a SizeCode of at most `max_size_code` that fits in the Shared pool. Takes the larger of two
/// random choices, because views and writers need a tile of many cells.
fn choose_shared_size_code(emitter: &mut Emitter, register: u8, max_size_code: u8) -> Option<u8> {
    let free_size_code = ((emitter.model.get_free_shared_bytes() + get_shared_bytes(emitter.model, register))
        / decode_size_code(0))
    .checked_ilog2()? as u8;
    [(); 2]
        .map(|()| {
            emitter.constraints.choose_size_code(&mut emitter.rng, 1..=max_size_code.min(free_size_code))
        })
        .into_iter()
        .max()?
}

pub(super) fn has_assembly_plan(emitter: &Emitter, builder: &BlockBuilder) -> bool {
    emitter.assembly_plans.iter().any(|plan| Some(plan.register) == builder.shared_register)
}

/// Builds a TLOAD or TMOV into a Shared register.
pub(super) fn build_shared_write(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    emitter.commit_pending_block_before(builder.block.start);
    builder.chain_source = None;
    if !has_assembly_plan(emitter, builder) && emitter.rng.gen_bool(45) {
        plan_assembly(emitter, builder)?;
    }
    if has_assembly_plan(emitter, builder) {
        build_next_writer(emitter, builder)
    } else {
        build_whole_register_write(emitter, builder)
    }
}

/// Builds a single-PE write to an unused register, or to a published register with the same descriptor.
pub(super) fn build_whole_register_write(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let existing_tile =
        builder.shared_register.and_then(|register| get_shared_descriptor(emitter.model, register));
    builder.block.mode = choose_single_pe_mode(
        &mut emitter.rng,
        existing_tile.map_or(PeMask::ALL, |existing_tile| existing_tile.mask),
    )?;
    let (ty, mask) = (builder.block.ty, builder.block.get_mask());
    let non_owner_mode = existing_tile.and_then(|existing_tile| {
        choose_single_pe_mode(&mut emitter.rng, PeMask(PeMask::ALL.0 & !existing_tile.mask.0))
    });
    builder.block.illegal_operands.push(IllegalOperand::Mode(
        non_owner_mode.unwrap_or(PeMode(emitter.rng.gen_u32_in_range(5, 7) as u8)),
    ));
    let tile = match existing_tile {
        Some(existing_tile) => ThroughputClass::Beat
            .is_within_work_limit(&existing_tile)
            .then_some(Descriptor { mask, ..existing_tile })?,
        None => {
            builder.shared_register = Some(emitter.choose_unused_register()?);
            let max_size_code =
                if builder.block.op == BlockKind::Tmov { MAX_LOCAL_SIZE_CODE } else { MAX_SHARED_SIZE_CODE };
            let (layout, size_code) = (
                emitter.as_shape_generator().choose_layout(NON_ND_LAYOUT_PERCENT),
                choose_shared_size_code(emitter, builder.shared_register?, max_size_code)?,
            );
            let mut shape = emitter.as_shape_generator().gen_shape_for_size_code(ty, layout, size_code)?;
            // Outside ND, most views of a partly valid tile include undefined padding.
            if layout != Layout::Nd
                && shape.rows * shape.columns <= MAX_FULLY_VALID_ELEMENTS
                && emitter.rng.gen_bool(50)
            {
                (shape.valid_rows, shape.valid_columns) = (shape.rows, shape.columns);
            }
            shape.to_descriptor(ty, layout, mask)?
        }
    };
    add_shared_destination(emitter, builder, &tile, None)
}

/// Makes the block write `tile` to `builder.shared_register` with `modifier`, from memory (TLOAD) or from
/// a Local source (TMOV).
pub(in crate::stimulus) fn add_shared_destination(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    modifier: Option<ModifierSpec>,
) -> Option<()> {
    let operand =
        SharedOperandSpec { register: builder.shared_register?, size_code: tile.size_code, modifier };
    if builder.block.op == BlockKind::Tload {
        set_shared_load(emitter, &mut builder.block, tile, operand);
        return Some(());
    }
    builder.block.shared_operands.push(operand);
    set_transfer_shape(emitter, &mut builder.block, tile);
    (tile.size_code <= MAX_LOCAL_SIZE_CODE).then_some(())?;
    let written_size_code = match modifier {
        Some(ModifierSpec::Assemble { parent_size_code, .. }) => parent_size_code.max(tile.size_code),
        _ => tile.size_code,
    };
    if emitter.rng.gen_bool(50)
        && let Some(id) =
            create_padded_source(emitter, tile, builder.shared_register?, decode_size_code(written_size_code))
    {
        builder.block.sources.push(Some(id));
        return Some(());
    }
    add_source(emitter, builder, tile, ValueConstraint::Unconstrained, ResultTarget::None)
}

/// Splits a new parent into writers. The writers usually define every valid element, so that the parent
/// is readable.
fn plan_assembly(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let register = builder.shared_register.or_else(|| emitter.choose_unused_register())?;
    emitter.model.get_generation(register).is_none().then_some(())?;
    let (ty, layout) = (builder.block.ty, emitter.as_shape_generator().choose_layout(NON_ND_LAYOUT_PERCENT));
    let parent_size_code = choose_shared_size_code(
        emitter,
        register,
        if layout == Layout::Nd { MAX_SHARED_SIZE_CODE } else { 5 },
    )?;
    let min_size_code = (*emitter.constraints.size_codes.start())
        .max(if matches!(layout, Layout::Nd | Layout::Dn) { 1 } else { 3 });
    let mut writer_size_codes = vec![parent_size_code];
    for _ in 0..emitter.rng.gen_u32_below(5) {
        let split_index = emitter.rng.gen_u32_below(writer_size_codes.len() as u32) as usize;
        if writer_size_codes[split_index] > min_size_code {
            writer_size_codes[split_index] -= 1;
            writer_size_codes.push(writer_size_codes[split_index]);
        }
    }
    emitter.rng.shuffle_slice(&mut writer_size_codes);
    let shape =
        emitter.as_shape_generator().gen_shape_for_size_code(ty, layout, *writer_size_codes.iter().min()?)?;
    let count_rows = |size_code| decode_size_code(size_code) * 8 / ty.get_bit_width() / shape.columns;
    (count_rows(parent_size_code) <= MAX_DIMENSION).then_some(())?;
    let is_fully_defined = count_rows(parent_size_code)
        <= 4 * gen_work_limit(&mut emitter.rng, ThroughputClass::Beat)
        && emitter.rng.gen_bool(65);
    let mask = match emitter.rng.gen_u32_below(10) {
        0..3 => PeMask::ALL,
        3..5 => builder.block.get_mask(),
        5..7 => PeMode(emitter.rng.gen_u32_in_range(5, 6) as u8).to_mask(),
        _ => emitter.rng.gen_pe_mode().to_mask(),
    };
    let (mut writers, mut offset) = (Vec::new(), 0);
    for (writer_index, &size_code) in writer_size_codes.iter().enumerate() {
        let mut writer_shape = Shape {
            valid_rows: count_rows(size_code),
            valid_columns: shape.valid_columns,
            columns: shape.columns,
        };
        if !is_fully_defined {
            (writer_shape.valid_rows, writer_shape.valid_columns) = gen_valid_region(
                &mut emitter.rng,
                writer_shape.valid_rows,
                writer_shape.columns,
                ThroughputClass::Element,
            );
        } else if layout != Layout::Nd {
            writer_shape.valid_columns = writer_shape.columns;
        } else if writer_index + 1 == writer_size_codes.len() {
            writer_shape.valid_rows = gen_valid_count(&mut emitter.rng, writer_shape.valid_rows);
        }
        writers.push((offset, Descriptor::new(ty, layout, size_code, mask, writer_shape)?));
        offset += decode_size_code(size_code) / CELL_BYTES;
    }
    emitter.rng.shuffle_slice(&mut writers);
    emitter.assembly_plans.push(AssemblyPlan { register, parent_size_code, writers });
    builder.shared_register = Some(register);
    Some(())
}

/// Builds the next writer of the planned generation, and records illegal variants of its `B.ASSEMBLE`.
fn build_next_writer(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let plan = emitter.assembly_plans.iter().find(|plan| Some(plan.register) == builder.shared_register)?;
    let written_count =
        emitter.model.get_generation(plan.register).map_or(0, |generation| generation.covered_cells().len());
    let &(offset, tile) = plan.writers.get(written_count)?;
    let (init, last) = (written_count == 0, written_count + 1 == plan.writers.len());
    let make_modifier = |offset: u32, init, last| {
        let parent_size_code = if init { plan.parent_size_code } else { 0 };
        ModifierSpec::Assemble { offset: offset.into(), init, last, parent_size_code }
    };
    let (other_offset, other_tile) = plan.writers[emitter.rng.gen_u32_below(written_count as u32) as usize];
    let illegal_offsets = [
        other_offset + other_tile.get_cell_count() - 1,
        (other_offset + 1).saturating_sub(tile.get_cell_count()),
        decode_size_code(plan.parent_size_code) / CELL_BYTES - tile.get_cell_count() + 1,
        offset + POOL_BYTES / CELL_BYTES,
    ];
    let illegal_modifiers =
        illegal_offsets.map(|offset| make_modifier(offset, init, last && emitter.rng.gen_bool(30)));
    let illegal_modifiers = illegal_modifiers
        .into_iter()
        .chain([make_modifier(offset, !init, last), make_modifier(offset, init, true)]);
    builder.block.illegal_operands.extend(illegal_modifiers.map(IllegalOperand::Writer));
    builder.block.mode = PeMode::from_mask(tile.mask)?;
    let modifier = make_modifier(offset, init, last);
    add_shared_destination(emitter, builder, &tile, Some(modifier))
}
