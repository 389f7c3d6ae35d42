//! The kinds of injected error, and the injection of those that change only a block's header.

use super::faulty_copy::FaultyCopy;
use super::indexed::{choose_lane, inject_indexed_error, misalign_lane, unmap_lane};
use super::matrix::inject_matrix_error;
use super::operands::{
    inject_illegal_operand, inject_illegal_type, perturb_source_descriptor, replace_source,
};
use crate::isa::{Action, BindingRoles, BlockKind, DataType, PES, TypeSet};
use crate::numeric::Comparison;
use crate::stimulus::block::{BlockSpec, ModifierSpec};
use crate::stimulus::builders::header::randomize_bindings;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::{HeaderPart, plan_header};
use crate::stimulus::random_commands::{gen_control_attributes, gen_shared_operand};
use crate::stimulus::rng::StimulusRng;

/// One modification of a legal block. Most violate a rule; a modified block that stays legal is also valid
/// stimulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InjectedError {
    MissingSource,
    RandomMask,
    WrongOperandCount,
    MissingLast,
    RearrangedBindings,
    UnusedIorField,
    ExtraIor,
    OmittedHeaderPart,
    ZeroDimension,
    WrongDimension,
    UnexpectedAttribute,
    TypeZero,
    RandomLayout,
    RandomType,
    IllegalType,
    RandomOperation,
    WrongSize,
    MismatchedSource,
    RandomSource,
    IllegalValue,
    ScalarBitFlip,
    Misaligned,
    Unmapped,
    FullHand,
    FullPool,
    Trap,
    WrongSharedOperands,
    WrongModifier,
    UnexpectedCommands,
    MatrixRule,
    IndexedRule,
}

/// The selection weight of each error. Errors that apply to few blocks have higher weights.
#[rustfmt::skip]
pub(super) const ERROR_WEIGHTS: [(InjectedError, f64); 27] = {
    use InjectedError::*;
    [
        (MissingSource, 2.0), (RandomMask, 2.0), (WrongOperandCount, 5.0), (MissingLast, 1.5), (RearrangedBindings, 3.0),
        (UnusedIorField, 3.0), (ExtraIor, 3.0), (OmittedHeaderPart, 7.0), (ZeroDimension, 4.0), (WrongDimension, 10.0),
        (UnexpectedAttribute, 9.0), (RandomLayout, 5.0), (RandomType, 3.0), (IllegalType, 6.0), (RandomOperation, 3.0),
        (WrongSize, 6.0), (MismatchedSource, 14.0), (RandomSource, 4.0),  (ScalarBitFlip, 4.0),
        (Misaligned, 14.0), (Unmapped, 30.0), (FullHand, 0.8), (FullPool, 1.2), (Trap, 1.0),
        (WrongSharedOperands, 5.0),  (UnexpectedCommands, 5.0), (TypeZero, 9.0),
    ]
};

/// The errors that target the rules specific to Shared transfers.
pub(super) const SHARED_TRANSFER_ERRORS: [InjectedError; 10] = {
    use InjectedError::*;
    [
        WrongModifier,
        WrongModifier,
        FullPool,
        RandomMask,
        RandomType,
        RandomLayout,
        WrongDimension,
        WrongSize,
        TypeZero,
        UnexpectedCommands,
    ]
};

/// One error for each level of fault priority. Tests iterate over all pairs of these errors.
pub(super) const COMPETING_ERRORS: [InjectedError; 11] = {
    use InjectedError::*;
    [
        MissingSource,
        MissingLast,
        UnusedIorField,
        UnexpectedAttribute,
        ZeroDimension,
        IllegalType,
        FullHand,
        FullPool,
        Misaligned,
        Unmapped,
        Trap,
    ]
};

/// Applies `error` to `copy`. Returns `None` if `error` does not apply to the block.
pub(super) fn inject_error(emitter: &mut Emitter, error: InjectedError, copy: &mut FaultyCopy) -> Option<()> {
    let block = &mut copy.block;
    match error {
        InjectedError::MissingSource => match emitter.rng.choose_from_iter(0..block.sources.len()) {
            Some(source_index) => block.sources[source_index] = None,
            None => {
                block.sources.push(None);
                block.pack_bindings();
            }
        },
        InjectedError::RandomMask => block.mode = emitter.rng.gen_pe_mode(),
        InjectedError::WrongOperandCount => change_operand_count(emitter, block)?,
        InjectedError::MissingLast if block.bindings.is_empty() => return None,
        InjectedError::MissingLast => block.last = false,
        InjectedError::RearrangedBindings if block.sources.is_empty() => return None,
        InjectedError::RearrangedBindings => randomize_bindings(&mut emitter.rng, block),
        InjectedError::UnusedIorField => {
            let used_field_count =
                block.scalars.get_or_insert_default().len().max(block.op.get_schema().scalar_count.into());
            block.unused_ior_field = emitter.rng.choose_from_iter(used_field_count..4);
        }
        InjectedError::ExtraIor if block.scalars.is_some() => return None,
        InjectedError::ExtraIor => block.scalars = Some(Vec::new()),
        InjectedError::OmittedHeaderPart => {
            let (parts, _) = plan_header(emitter, block);
            copy.omitted_part =
                emitter.rng.choose_from_iter(parts.into_iter().filter(|&part| part != HeaderPart::Scalars));
        }
        InjectedError::ZeroDimension => block.dimensions[emitter.rng.gen_u32_below(3) as usize] = Some(0),
        InjectedError::WrongDimension => corrupt_dimension(&mut emitter.rng, block),
        InjectedError::UnexpectedAttribute => {
            corrupt_data_attribute(&mut emitter.rng, emitter.constraints, block)?
        }
        InjectedError::TypeZero if !emitter.constraints.types.contains(DataType::Fp64) => return None,
        InjectedError::TypeZero => block.get_or_insert_data_attributes().ty = Some(DataType::Fp64),
        InjectedError::RandomLayout => {
            block.get_or_insert_data_attributes().layout =
                emitter.as_shape_generator().choose_layout_code(|_, _| true)?
        }
        InjectedError::RandomType => {
            block.set_operation(block.op, emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?)
        }
        InjectedError::IllegalType => inject_illegal_type(emitter, block)?,
        InjectedError::RandomOperation => replace_operation(&mut emitter.rng, emitter.constraints, block)?,
        InjectedError::WrongSize => change_destination_size(&mut emitter.rng, emitter.constraints, block)?,
        InjectedError::MismatchedSource => perturb_source_descriptor(emitter, block)?,
        InjectedError::RandomSource => replace_source(emitter, block)?,
        InjectedError::IllegalValue => inject_illegal_operand(emitter, block)?,
        InjectedError::ScalarBitFlip => {
            let (pe, bit) =
                (emitter.rng.choose_from_iter(block.get_mask().iter())?, emitter.rng.gen_u32_below(64));
            let scalars = block.scalars.as_mut()?;
            let scalar_index = emitter.rng.choose_from_iter(0..scalars.len())?;
            scalars[scalar_index][pe] ^= 1 << bit;
        }
        InjectedError::Misaligned if matches!(block.op, BlockKind::Indexed(_)) => {
            let lane = choose_lane(emitter, block)?;
            misalign_lane(emitter, block, lane)?
        }
        InjectedError::Unmapped if matches!(block.op, BlockKind::Indexed(_)) => {
            let lane = choose_lane(emitter, block)?;
            unmap_lane(emitter, copy, lane)?
        }
        InjectedError::Misaligned => {
            let access = block.access.filter(|access| access.alignment > 1)?;
            let scalars = block.scalars.as_mut().filter(|scalars| scalars.len() == 2)?;
            let (scalar_index, pe) =
                (usize::from(emitter.rng.gen_bool(35)), emitter.rng.choose_from_iter(access.mask.iter())?);
            scalars[scalar_index][pe] ^= 1 << emitter.rng.gen_u32_below(access.alignment.ilog2());
        }
        InjectedError::Unmapped => {
            let access = block.access?;
            for _ in 0..emitter.rng.choose_item(&[1, 1, 2, 3]) {
                let pe = emitter.rng.choose_from_iter(access.mask.iter())?;
                let (row, byte) = (
                    emitter.rng.gen_boundary_biased(0, access.rows - 1),
                    emitter.rng.gen_boundary_biased(0, access.row_bytes - 1),
                );
                let address = access.compute_row_address(pe, row).wrapping_add(byte.into());
                copy.unmapped_ranges.push((address, emitter.rng.choose_item(&[1, 1, 8, 4096])));
            }
        }
        InjectedError::FullHand if block.destinations.is_empty() => return None,
        InjectedError::FullHand => copy.fills_hand = true,
        InjectedError::FullPool if block.op == BlockKind::Tstore => {
            return None;
        }
        InjectedError::FullPool => copy.fills_pool = true,
        InjectedError::Trap => {
            block.control_attributes.get_or_insert(gen_control_attributes(&mut emitter.rng)).trap = true
        }
        InjectedError::WrongSharedOperands => corrupt_shared_operands(emitter, block)?,
        InjectedError::WrongModifier => corrupt_modifier(&mut emitter.rng, emitter.constraints, block)?,
        InjectedError::UnexpectedCommands => copy.sends_unexpected_commands = true,
        InjectedError::IndexedRule => inject_indexed_error(emitter, copy)?,
        InjectedError::MatrixRule => inject_matrix_error(emitter, copy)?,
    }
    Some(())
}

/// Adds or removes Local operands of `block`, in some cases beyond what four `B.IOT` commands can bind.
fn change_operand_count(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    match emitter.rng.gen_u32_below(9) {
        0 | 1 => _ = block.sources.pop()?,
        2 | 3 => _ = block.destinations.pop()?,
        4 | 5 => block.sources.push(Some(emitter.rng.choose_from_iter(emitter.tiles.iter_readable())?.id)),
        6 | 7 => {
            block.destinations.push((emitter.gen_destination_hand(), *emitter.constraints.size_codes.start()))
        }
        _ => {
            let source =
                emitter.rng.choose_from_iter(emitter.tiles.iter_readable()).map(|live_tile| live_tile.id);
            block.sources.resize(emitter.rng.gen_u32_in_range(4, 9) as usize, source);
            let sources_per_binding = emitter.rng.gen_u32_in_range(1, 2) as u8;
            block.arrange_bindings(|_, _| BindingRoles {
                source_count: sources_per_binding,
                has_destination: true,
            });
            return Some(());
        }
    }
    block.pack_bindings();
    Some(())
}

fn corrupt_dimension(rng: &mut StimulusRng, block: &mut BlockSpec) {
    let [valid_columns, _, columns] = block.dimensions;
    let dimension = &mut block.dimensions[rng.gen_u32_below(3) as usize];
    let old_value = dimension.unwrap_or(1);
    let new_value = match rng.gen_u32_below(10) {
        0..3 => old_value + 1,
        3 => old_value.saturating_sub(1),
        4 => old_value * 2,
        5 => old_value / 2,
        6 => old_value.next_power_of_two() + 1,
        7 => columns.or(valid_columns).unwrap_or(64) + 1,
        _ => old_value ^ 1 << rng.gen_u32_below(16),
    };
    *dimension = Some(new_value.min(u16::MAX.into()));
}

/// Changes one field of `B.DATR`.
fn corrupt_data_attribute(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    block: &mut BlockSpec,
) -> Option<()> {
    let data = block.get_or_insert_data_attributes();
    match rng.gen_u32_below(6) {
        0 => data.comparison = rng.choose_item(&Comparison::ALL[1..]) as u8,
        1 => data.pad = (data.pad + rng.gen_u32_in_range(1, 3) as u8) % 4,
        2 => data.saturate = true,
        3 => data.canonicalize = true,
        4 => data.rounding = rng.gen_u32_in_range(1, 7) as u8,
        _ => data.ty = Some(constraints.choose_type(rng, TypeSet::ALL)?),
    }
    Some(())
}

/// Replaces the operation of `block` and keeps its operands. This is the only way to generate TIMG2COL,
/// which has no legal block.
fn replace_operation(rng: &mut StimulusRng, constraints: &Constraints, block: &mut BlockSpec) -> Option<()> {
    let is_small = |&(_, size_code): &(_, u8)| size_code <= (*constraints.size_codes.start()).max(3);
    (block.destinations.iter().all(is_small) && block.shared_operands.is_empty()).then_some(())?;
    let forces_timg2col = rng.gen_bool(25);
    let op = rng.choose_from_iter(BlockKind::iter_all().filter(|&op| match op.get_action() {
        Some(Action::ImageToColumn) => constraints.allows_op(op),
        _ => !forces_timg2col && constraints.get_usable_types(op).contains(block.ty),
    }))?;
    block.set_operation(op, block.ty);
    if op.get_action() == Some(Action::ImageToColumn) && rng.gen_bool(80) {
        block.sources.truncate(1);
        (block.data_attributes, block.scalars) = (None, None);
        block.pack_bindings();
    }
    Some(())
}

fn change_destination_size(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    block: &mut BlockSpec,
) -> Option<()> {
    let local_sizes =
        block.destinations.iter_mut().map(|(_, code)| (code, constraints.get_local_size_codes()));
    let shared_sizes = block
        .shared_operands
        .iter_mut()
        .map(|operand| (&mut operand.size_code, constraints.size_codes.clone()));
    let mut sizes: Vec<_> = local_sizes.chain(shared_sizes.filter(|(code, _)| **code != 0)).collect();
    let index = rng.choose_from_iter(0..sizes.len())?;
    let (code, allowed_codes) = sizes.swap_remove(index);
    let new_code =
        rng.choose_item(&[*code - 1, *code - 1, *code + 1, *allowed_codes.start(), *allowed_codes.end()]);
    (new_code != *code && allowed_codes.contains(&new_code)).then(|| *code = new_code)
}

/// Adds Shared operands to `block`, or changes the register or role of its first Shared operand.
fn corrupt_shared_operands(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let random_operand = gen_shared_operand(&mut emitter.rng, emitter.constraints, emitter.model)?;
    match (block.shared_operands.first_mut(), emitter.rng.gen_u32_below(6)) {
        (Some(operand), 0..3) => operand.register = random_operand.register,
        (Some(operand), 3) => operand.size_code = random_operand.size_code,
        (_, 4) => block.shared_operands.extend(
            (0..5).filter_map(|_| gen_shared_operand(&mut emitter.rng, emitter.constraints, emitter.model)),
        ),
        _ => block.shared_operands.push(random_operand),
    }
    Some(())
}

/// Returns `offset` with a small value added, or with one bit changed.
fn perturb_offset(rng: &mut StimulusRng, offset: u64) -> u64 {
    match rng.gen_u32_below(6) {
        0..3 => offset.wrapping_add_signed(rng.choose_item(&[1, 1, -1, 2])),
        3 | 4 => offset ^ 1 << rng.gen_u32_below(12),
        _ => offset | 1 << rng.gen_u32_in_range(11, 63),
    }
}

fn corrupt_modifier(rng: &mut StimulusRng, constraints: &Constraints, block: &mut BlockSpec) -> Option<()> {
    let (mask, choice) = (block.get_mask(), rng.gen_u32_below(10));
    let random_size_code = rng.choose_from_iter(constraints.size_codes.clone())?;
    let modifier = &mut block.shared_operands.first_mut()?.modifier;
    match modifier.as_mut()? {
        _ if choice == 0 => *modifier = None,
        ModifierSpec::Subview { size_code, .. } if choice < 2 => {
            *size_code = random_size_code.min(*size_code)
        }
        ModifierSpec::Subview { size_code, .. } if choice < 4 => {
            *size_code = random_size_code.min(*size_code + 1)
        }
        ModifierSpec::Subview { offsets, .. } => {
            let pe = rng.choose_from_iter(mask.iter())?;
            offsets[pe] = perturb_offset(rng, offsets[pe]);
            if rng.gen_bool(40) {
                *offsets = [offsets[pe]; PES];
            }
        }

        ModifierSpec::Assemble { init, .. } if choice < 4 => *init = !*init,
        ModifierSpec::Assemble { parent_size_code, .. } if choice < 7 => *parent_size_code = random_size_code,
        ModifierSpec::Assemble { offset, .. } => *offset = perturb_offset(rng, *offset),
    }
    Some(())
}
