//! Builders for TPERMUTE, TSHUF, TPACK and TUNPACK, which rearrange CUBE tiles.

use super::block_builder::BlockBuilder;
use super::header::set_ignored_layout_code;
use super::operands::{add_destination, add_source, add_source_from_image, match_chain_source};
use crate::isa::{Action, DataType, Layout, PES};
use crate::model::Descriptor;
use crate::stimulus::block::IllegalOperand;
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::image::{compute_row_bytes, make_zero_image};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::values::ValueConstraint;

fn pack_control_word(bytes: [u32; 3]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

pub(super) fn build_cube_rearrangement(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    action: Action,
) -> Option<()> {
    let layouts = [Layout::M16, Layout::M32];
    let tile = match_chain_source(builder, |tile| layouts.contains(&tile.layout)).or_else(|| {
        let layout = emitter.rng.choose_from_iter(
            layouts.into_iter().filter(|&layout| emitter.constraints.allows_layout(layout)),
        )?;
        emitter
            .as_shape_generator()
            .gen_local_tile(builder.get_tile_properties(layout), ThroughputClass::Element)
    })?;
    add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    match action {
        Action::Permute => add_permute_sources(emitter, builder, &tile)?,
        Action::Shuffle => {
            let word_count = compute_row_bytes(builder.block.ty, tile.valid_columns).div_ceil(4);
            let lane_indices = emitter.as_shape_generator().gen_tile_with_valid_region(
                TileProperties { ty: DataType::U32, ..TileProperties::from_descriptor(&tile) },
                (tile.valid_rows, word_count),
            )?;
            add_source(emitter, builder, &lane_indices, ValueConstraint::Unconstrained, ResultTarget::None)?;
        }
        Action::Pack => {
            add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?
        }
        _ => {}
    }
    if action != Action::Permute {
        add_control_words(&mut emitter.rng, builder, action, tile.layout);
    }
    if emitter.rng.gen_bool(20) {
        set_ignored_layout_code(emitter, &mut builder.block);
    }
    for dimension in &mut builder.block.dimensions {
        *dimension = emitter.rng.gen_bool(10).then(|| emitter.rng.gen_log_uniform(1 << 16) - 1);
    }
    let result = emitter.as_shape_generator().gen_tile_with_valid_region(
        TileProperties::from_descriptor(&tile),
        (tile.valid_rows, tile.valid_columns),
    )?;
    add_destination(emitter, builder, &result);
    Some(())
}

/// Adds TPERMUTE's second source and its tile of byte indices.
fn add_permute_sources(emitter: &mut Emitter, builder: &mut BlockBuilder, tile: &Descriptor) -> Option<()> {
    let row_byte_count = compute_row_bytes(builder.block.ty, tile.valid_columns);
    let group_bytes = if tile.layout == Layout::M32 { 4 } else { 8 };
    let indices = emitter.as_shape_generator().gen_tile_with_valid_region(
        TileProperties { ty: DataType::U8, ..TileProperties::from_descriptor(tile) },
        (tile.valid_rows, row_byte_count),
    )?;
    let mut image = make_zero_image(&indices);
    image.fill_with(|position| {
        let valid_group_bytes = group_bytes.min(row_byte_count - position.column / group_bytes * group_bytes);
        (emitter.rng.gen_u32_below(valid_group_bytes) + group_bytes * emitter.rng.gen_u32_below(2)).into()
    });
    let illegal_indices =
        [2 * group_bytes, 2 * group_bytes - 1, group_bytes - 1, 1 << emitter.rng.gen_u32_in_range(4, 7)];
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::Element(2, emitter.rng.choose_item(&illegal_indices).into()));
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::DuplicateSource(emitter.rng.gen_u32_below(2) as usize));
    add_source(emitter, builder, tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_source_from_image(emitter, builder, &indices, &image)
}

/// Adds a control word for each PE. Records two illegal control words: one with a byte just out of range,
/// and one with an extra bit set.
fn add_control_words(rng: &mut StimulusRng, builder: &mut BlockBuilder, action: Action, layout: Layout) {
    let max_shuffle_byte1 = if layout == Layout::M32 { 4 } else { 3 };
    let words = [(); PES].map(|()| {
        let byte0 = rng.gen_u32_in_range(u32::from(action == Action::Pack), 3);
        match action {
            Action::Shuffle => [byte0, rng.gen_u32_in_range(0, max_shuffle_byte1), rng.gen_u32_below(2)],
            _ => [byte0, rng.gen_u32_in_range(1, 4 - byte0), 0],
        }
    });
    let [byte0, byte1, byte2] = words[0];
    let illegal_words = match action {
        Action::Shuffle => [[4, byte1, byte2], [byte0, max_shuffle_byte1 + 1, byte2], [byte0, byte1, 2]],
        _ => [[byte0, 5 - byte0, 0], [byte0, 0, 0], [rng.choose_item(&[0, 4, 255]), byte1, 0]],
    };
    let word_with_extra_bit = pack_control_word(words[0]) | 1 << rng.gen_u32_below(64);
    let illegal_words = [pack_control_word(rng.choose_item(&illegal_words)), word_with_extra_bit];
    builder.block.illegal_operands.extend(illegal_words.map(|word| IllegalOperand::Scalar(0, word)));
    builder.block.scalars = Some(vec![words.map(pack_control_word)]);
}
