//! Injected errors that break one rule in a copy of a legal matrix block.

use super::faulty_copy::FaultyCopy;
use super::operands::{
    get_reloadable_source, inject_illegal_operand, perturb_source_descriptor, reload_source,
};
use crate::isa::{ControlAttributes, Hand, Layout, MatrixOperand, PES, PeMask, PeMode, TypeSet};
use crate::model::Descriptor;
use crate::stimulus::block::{BlockSpec, ModifierSpec};
use crate::stimulus::builders::load::load_shared_tile;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::image::{ElementPosition, TileImage};
use crate::stimulus::matrix::make_shared_descriptor;
use crate::stimulus::random_commands::gen_shared_operand;
use crate::stimulus::shared_registers::get_shared_descriptor;
use crate::stimulus::values::ValueConstraint;

/// The maximum number of valid elements in a Shared input that is reloaded to inject an error.
const MAX_RELOADED_ELEMENTS: usize = 1024;

/// Applies one error to the matrix block `copy`. Returns `None` if the chosen error does not apply to it.
pub(super) fn inject_matrix_error(emitter: &mut Emitter, copy: &mut FaultyCopy) -> Option<()> {
    let block = &mut copy.block;
    match emitter.rng.gen_u32_below(if block.shared_operands.is_empty() { 20 } else { 40 }) {
        0..7 => perturb_source_descriptor(emitter, block)?,
        7..11 => inject_illegal_operand(emitter, block)?,
        11..14 => inject_alias(emitter, block)?,
        14 => {
            block.control_attributes =
                Some(ControlAttributes { dimension_reduction: true, ..Default::default() })
        }
        15 => {
            let post = &mut block.matrix.as_mut()?.post;
            *if emitter.rng.gen_bool(50) { &mut post.transposes_a } else { &mut post.transposes_b } ^= true;
        }
        16 | 17 => {
            let index = emitter.rng.choose_from_iter(0..block.destinations.len())?;
            let size_code = &mut block.destinations[index].1;
            *size_code = emitter.rng.choose_item(&[*size_code - 1, *size_code - 1, *size_code + 1]);
            let allowed_codes = emitter.constraints.get_local_size_codes();
            *size_code = (*size_code).clamp(*allowed_codes.start(), *allowed_codes.end());
        }
        18 | 19 => corrupt_local_view(emitter, copy)?,
        20..30 => corrupt_shared_input(emitter, block)?,
        30..33 => corrupt_shared_view(emitter, block)?,
        33..38 => corrupt_shared_binders(emitter, block)?,
        38 => block.mode = PeMode(emitter.rng.gen_u32_in_range(1, 6) as u8),
        _ => block.shared_mode = Some(PeMode(emitter.rng.gen_u32_in_range(1, 6) as u8)),
    }
    Some(())
}

/// Moves C or CScale to one of `T#1` to `T#4`, and gives a destination the hand with that selector's number.
fn inject_alias(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let signature = block.matrix?;
    let sources = signature
        .iter_local_operands()
        .enumerate()
        .filter(|(_, operand)| matches!(operand, MatrixOperand::C | MatrixOperand::CScale));
    let (source_index, _) = emitter.rng.choose_from_iter(sources)?;
    let tile = get_reloadable_source(emitter, block, source_index)?;
    let saved_hand = emitter.knobs.preferred_hand.replace(Hand::T);
    let mut ids = Vec::new();
    for _ in 0..emitter.rng.gen_log_uniform(5) {
        ids.extend(
            reload_source(emitter, block, source_index, &tile, |_| {}).map(|()| block.sources[source_index]),
        );
        emitter.commit_pending_block();
    }
    emitter.knobs.preferred_hand = saved_hand;
    block.sources[source_index] = *ids.first()?;
    let (_, age) = emitter.tiles.find_hand_and_age(block.sources[source_index]?)?;
    // C may alias RowMax and GroupMax, and `T#5` nothing.
    let destination_index = emitter.rng.choose_from_iter(0..block.destinations.len())?;
    block.destinations[destination_index].0 = Hand::ALL[usize::from(age % 4)];
    Some(())
}

/// Changes the offset or the size of a Local view, or fills the hand of its parent.
fn corrupt_local_view(emitter: &mut Emitter, copy: &mut FaultyCopy) -> Option<()> {
    let (block, rng) = (&mut copy.block, &mut emitter.rng);
    let index = rng.choose_from_iter(0..block.local_views.len())?;
    let view = &mut block.local_views[index];
    match rng.gen_u32_below(5) {
        0 | 1 => view.offsets = [view.offsets[0].wrapping_add_signed(rng.choose_item(&[-1, 1, 1, 64])); PES],
        2 => view.size_code = rng.choose_from_iter(emitter.constraints.get_local_size_codes().take(4))?,
        _ => {
            block.destinations.last_mut()?.0 =
                emitter.tiles.find_hand_and_age((*block.sources.get(view.source_index)?)?)?.0;
            copy.fills_hand = true;
        }
    }
    Some(())
}

/// Replaces a Shared input by a register of zeros that differs in one property: its type, layout or shape, an
/// ill-formed element, or undefined quarters.
fn corrupt_shared_input(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let index = emitter.rng.choose_from_iter(0..block.shared_operands.len())?;
    let old = get_shared_descriptor(emitter.model, block.shared_operands[index].register)?;
    (old.count_valid_elements() <= MAX_RELOADED_ELEMENTS).then_some(())?;
    let (mut ty, mut layout, mut shape) = (old.get_data_type()?, old.layout, old.get_shape());
    let ill_formed = ValueConstraint::WellFormed
        .gen_violating_value(&mut emitter.rng, ty)
        .filter(|_| emitter.rng.gen_bool(50));
    let choice = emitter.rng.gen_u32_below(8);
    match choice {
        _ if ill_formed.is_some() => {}
        0 | 1 => ty = emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?,
        2 => {
            layout = Some(emitter.as_shape_generator().choose_layout(100))
                .filter(|&layout| layout != Layout::Nd)?
        }
        3 => shape.valid_rows -= 1,
        4 => shape.valid_columns -= 1,
        5 => shape.columns *= 2,
        6 => (shape.columns, shape.valid_columns) = (2 * shape.columns, 2 * shape.valid_columns),
        _ => {}
    }
    let min_bytes = if matches!(layout, Layout::Zn | Layout::Nz) { 512 } else { 0 };
    let has_view = block.shared_operands[index].modifier.is_some();
    let mut tile = make_shared_descriptor(
        emitter,
        ty,
        layout,
        shape,
        if has_view { old.get_capacity_bytes() } else { min_bytes },
    )?;
    if choice == 7 && ill_formed.is_none() {
        tile = Descriptor { mask: PeMode(emitter.rng.gen_u32_in_range(5, 6) as u8).to_mask(), ..tile };
    }
    let mut image = TileImage::new(ty, PeMask(1), shape.valid_rows, shape.valid_columns);
    let (row, column) = (
        emitter.rng.gen_boundary_biased(0, shape.valid_rows - 1),
        emitter.rng.gen_boundary_biased(0, shape.valid_columns - 1),
    );
    image.set_element(ElementPosition { plane: 0, row, column }, ill_formed.unwrap_or(0));
    block.shared_operands[index].register = load_shared_tile(emitter, None, &tile, Some(&image))?;
    Some(())
}

/// Changes the size of the view of a Shared input or its offset on one PE, or gives an input a view.
fn corrupt_shared_view(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let rng = &mut emitter.rng;
    let has_view = |&index: &usize| block.shared_operands[index].modifier.is_some();
    let indices = 0..block.shared_operands.len();
    let index =
        rng.choose_from_iter(indices.clone().filter(has_view)).or_else(|| rng.choose_from_iter(indices))?;
    let new_size_code = rng.choose_from_iter(emitter.constraints.size_codes.clone().take(3))?;
    match &mut block.shared_operands[index].modifier {
        Some(ModifierSpec::Subview { offsets, .. }) if rng.gen_bool(70) => {
            let offset = &mut offsets[rng.gen_u32_below(PES as u32) as usize];
            *offset = offset.wrapping_add_signed(rng.choose_item(&[-1, 1, 1, 2, 4]));
        }
        Some(ModifierSpec::Subview { size_code, .. }) => *size_code = new_size_code,
        modifier => *modifier = Some(ModifierSpec::Subview { offsets: [0; PES], size_code: new_size_code }),
    }
    Some(())
}

/// Adds or removes a `B.IOS`, or makes one a destination or a source that is unpublished.
fn corrupt_shared_binders(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    emitter.commit_pending_block();
    let index = emitter.rng.choose_from_iter(0..block.shared_operands.len())?;
    let size_code = *emitter.constraints.size_codes.start();
    let operand = &mut block.shared_operands[index];
    match emitter.rng.gen_u32_below(8) {
        0 => _ = block.shared_operands.remove(index),
        1 => block.shared_operands.push(gen_shared_operand(
            &mut emitter.rng,
            emitter.constraints,
            emitter.model,
        )?),
        2 => (operand.size_code, operand.modifier) = (size_code, None),
        3 | 4 => {
            let writer =
                ModifierSpec::Assemble { offset: 0, init: true, last: true, parent_size_code: size_code };
            (operand.size_code, operand.modifier) = (size_code, Some(writer));
        }
        _ => operand.register = emitter.choose_unused_register()?,
    }
    Some(())
}
