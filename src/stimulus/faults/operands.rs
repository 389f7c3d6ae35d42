//! Injected errors that give a block a minimally illegal operand.

use crate::isa::{BlockKind, DataType, Layout, PeMode, TypeSet};
use crate::model::Descriptor;
use crate::numeric::encode_one;
use crate::stimulus::block::{BlockSpec, IllegalOperand, ModifierSpec};
use crate::stimulus::builders::load::load_tile;
use crate::stimulus::constraints::produces_indices;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::{TileExtent, TileProperties};
use crate::stimulus::image::{ElementPosition, TileImage, make_zero_image};
use crate::stimulus::shapes::make_local_descriptor;
use crate::stimulus::tile_contents::get_tile_element;

/// The maximum number of valid elements in a source that is reloaded to inject an error.
const MAX_RELOADED_ELEMENTS: usize = 2048;

/// Returns the descriptor of source `source_index`, or `None` if the source is missing, is a predicate,
/// or has more than `MAX_RELOADED_ELEMENTS` valid elements.
pub(super) fn get_reloadable_source(
    emitter: &mut Emitter,
    block: &BlockSpec,
    source_index: usize,
) -> Option<Descriptor> {
    emitter.commit_pending_block();
    let tile = emitter.find_tile((*block.sources.get(source_index)?)?)?.descriptor;
    let copyable = tile.get_data_type().is_some() && tile.count_valid_elements() <= MAX_RELOADED_ELEMENTS;
    copyable.then_some(tile)
}

/// Replaces source `source_index` with a new tile that has descriptor `tile`. The new tile holds the old
/// elements, repeated as needed, after `edit_image` is applied.
pub(super) fn reload_source(
    emitter: &mut Emitter,
    block: &mut BlockSpec,
    source_index: usize,
    tile: &Descriptor,
    edit_image: impl FnOnce(&mut TileImage),
) -> Option<()> {
    let (old_tile, mut image) = (emitter.find_tile(block.sources[source_index]?)?, make_zero_image(tile));
    let Descriptor { valid_rows, valid_columns, mask, .. } = old_tile.descriptor;
    let (same_type, fill_value) = (old_tile.descriptor.ty == tile.ty, encode_one(image.ty));
    image.fill_with(|ElementPosition { plane, row, column }| {
        let plane = plane % mask.0.count_ones();
        let position = ElementPosition { plane, row: row % valid_rows, column: column % valid_columns };
        // Do not copy bits of another type, which might violate a second rule.
        if same_type { get_tile_element(old_tile, position).unwrap_or(0) } else { fill_value }
    });
    edit_image(&mut image);
    block.sources[source_index] = Some(load_tile(emitter, tile, Some(&image))?);
    Some(())
}

/// Applies a random entry of `block.illegal_operands`.
pub(super) fn inject_illegal_operand(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let pe = emitter.rng.choose_from_iter(block.get_mask().iter())?;
    match emitter.rng.choose_from_iter(block.illegal_operands.iter().copied())? {
        IllegalOperand::Element(source_index, value) => {
            corrupt_element(emitter, block, source_index, Some(value))?
        }
        IllegalOperand::DuplicateElement(source_index) => {
            corrupt_element(emitter, block, source_index, None)?
        }
        IllegalOperand::Scalar(scalar_index, value) => {
            block.scalars.as_mut()?.get_mut(scalar_index)?[pe] = value
        }
        IllegalOperand::Dimension(index, value) => block.dimensions[index] = Some(value),
        IllegalOperand::ValidRegion(source_index, valid_region) => {
            let tile = get_reloadable_source(emitter, block, source_index)?;
            let tile = emitter
                .as_shape_generator()
                .gen_tile_with_valid_region(TileProperties::from_descriptor(&tile), valid_region)?;
            reload_source(emitter, block, source_index, &tile, |_| {})?;
        }
        IllegalOperand::DuplicateSource(source_index) => {
            *block.sources.last_mut()? = *block.sources.get(source_index)?
        }
        IllegalOperand::SecondType(ty) => block.get_or_insert_data_attributes().ty = Some(ty),
        IllegalOperand::Writer(modifier) => block.shared_operands.first_mut()?.modifier = Some(modifier),
        IllegalOperand::Mode(mode) => block.mode = mode,
        IllegalOperand::Pad(pad) => block.get_or_insert_data_attributes().pad = pad,
        IllegalOperand::ViewOffset(offset) => {
            if let Some(ModifierSpec::Subview { offsets, .. }) =
                &mut block.shared_operands.first_mut()?.modifier
            {
                offsets[pe] = offset;
            }
        }
    }
    Some(())
}

/// Sets one element of source `source_index` on one PE to `value`. If `value` is `None`, copies another
/// element of the same column.
fn corrupt_element(
    emitter: &mut Emitter,
    block: &mut BlockSpec,
    source_index: usize,
    value: Option<u64>,
) -> Option<()> {
    let tile = get_reloadable_source(emitter, block, source_index)?;
    let position = ElementPosition {
        plane: emitter.rng.gen_u32_below(tile.mask.0.count_ones()),
        row: emitter.rng.gen_boundary_biased(0, tile.valid_rows - 1),
        column: emitter.rng.gen_boundary_biased(0, tile.valid_columns - 1),
    };
    let other_row =
        (position.row + emitter.rng.gen_log_uniform(tile.valid_rows.max(2) - 1)) % tile.valid_rows;
    reload_source(emitter, block, source_index, &tile, |image| {
        image.set_element(
            position,
            value.unwrap_or(image.get_element(ElementPosition { row: other_row, ..position })),
        )
    })
}

/// Returns a descriptor with the shape of `tile` and the element type `ty`.
fn convert_descriptor_type(emitter: &mut Emitter, tile: &Descriptor, ty: DataType) -> Option<Descriptor> {
    if tile.layout.is_cube() {
        return emitter.as_shape_generator().gen_tile_with_valid_region(
            TileProperties { ty, ..TileProperties::from_descriptor(tile) },
            (tile.valid_rows, tile.valid_columns),
        );
    }
    make_local_descriptor(emitter.constraints, TileExtent::from_descriptor(tile), ty, tile.layout, tile.mask)
}

/// Changes `block` and its operands to a type that the operation does not support, without violating any
/// other rule.
pub(super) fn inject_illegal_type(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let (op, old_type) = (block.op, block.ty);
    let ty =
        emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL.difference(op.get_legal_types()))?;
    for source_index in 0..block.sources.len() {
        let tile = get_reloadable_source(emitter, block, source_index)
            .filter(|tile| tile.get_data_type() == Some(old_type));
        if let Some(tile) = tile.and_then(|tile| convert_descriptor_type(emitter, &tile, ty)) {
            reload_source(emitter, block, source_index, &tile, |_| {});
        }
    }
    if let Some((_, size_code)) = block.destinations.first_mut()
        && !op.get_action().is_some_and(produces_indices)
    {
        let scaled_size_code = (u32::from(*size_code) + ty.get_bit_width().ilog2())
            .saturating_sub(old_type.get_bit_width().ilog2()) as u8;
        *size_code = scaled_size_code.clamp(
            *emitter.constraints.get_local_size_codes().start(),
            *emitter.constraints.get_local_size_codes().end(),
        );
    }
    block.set_operation(op, ty);
    Some(())
}

/// Changes one property of one source: its type, layout, mask, rows, columns or valid region.
pub(super) fn perturb_source_descriptor(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let source_index = emitter.rng.choose_from_iter(0..block.sources.len())?;
    let tile = get_reloadable_source(emitter, block, source_index)?;
    let (mut properties, mut extent) =
        (TileProperties::from_descriptor(&tile), TileExtent::from_descriptor(&tile));
    let increases = emitter.rng.gen_bool(50);
    let add_or_subtract_one = |count: u32| if increases { count + 1 } else { count - 1 };
    let double_or_halve = |count: u32| if increases { count * 2 } else { count / 2 };
    match emitter.rng.gen_u32_below(9) {
        0 | 1 => properties.ty = emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?,
        2 => {
            properties.layout = emitter.rng.choose_from_iter(
                Layout::ALL.iter().copied().filter(|&layout| emitter.constraints.allows_layout(layout)),
            )?
        }
        3 => properties.mask = PeMode(emitter.rng.gen_u32_in_range(1, 6) as u8).to_mask(),
        4 => extent.rows = double_or_halve(extent.rows),
        5 => extent.columns = double_or_halve(extent.columns),
        6 => (extent.rows, extent.columns) = (extent.rows / 2, extent.columns * 2),
        7 => extent.valid_rows = add_or_subtract_one(extent.valid_rows),
        _ => extent.valid_columns = add_or_subtract_one(extent.valid_columns),
    }
    let valid_region = (extent.valid_rows, extent.valid_columns);
    let is_non_cube = !properties.layout.is_cube() && !tile.layout.is_cube();
    let perturbed_tile =
        make_local_descriptor(emitter.constraints, extent, properties.ty, properties.layout, properties.mask)
            .filter(|_| is_non_cube);
    let perturbed_tile = perturbed_tile
        .or_else(|| emitter.as_shape_generator().gen_tile_with_valid_region(properties, valid_region))
        .filter(|perturbed_tile| *perturbed_tile != tile)?;
    reload_source(emitter, block, source_index, &perturbed_tile, |_| {})
}

/// Replaces one source of `block` with a random live tile, which may be a predicate or another source of
/// `block`.
pub(super) fn replace_source(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let source_index = emitter.rng.choose_from_iter(0..block.sources.len())?;
    let choice = emitter.rng.gen_u32_below(3);
    let replacement =
        emitter.rng.choose_from_iter(emitter.tiles.iter_readable().filter(|live_tile| match choice {
            0 => live_tile.descriptor.get_data_type().is_none(),
            1 => {
                block.sources.contains(&Some(live_tile.id))
                    && block.sources[source_index] != Some(live_tile.id)
            }
            _ => {
                block.op == BlockKind::Tstore
                    || live_tile.descriptor.count_valid_elements() <= MAX_RELOADED_ELEMENTS
            }
        }))?;
    emitter.tiles.pinned.push(replacement.id);
    block.sources[source_index] = Some(replacement.id);
    Some(())
}
