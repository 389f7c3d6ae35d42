//! Builders for the Mode 3 operations that move, generate, count and sort elements.

use super::block_builder::BlockBuilder;
use super::header::{set_dimensions, set_layout_code};
use super::operands::{
    add_destination, add_source, add_source_from_image, choose_first_source, match_chain_source,
    set_second_type,
};
use crate::isa::{Action, DataType, INDEX_TYPES, Layout, PES};
use crate::model::Descriptor;
use crate::numeric::compute_sort_key;
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::block::IllegalOperand;
use crate::stimulus::corner_cases::{ResultTarget, gen_corner_value};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::{MAX_DIMENSION, TileExtent, TileProperties};
use crate::stimulus::image::{ElementPosition, make_zero_image};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::shapes::make_local_descriptor;
use crate::stimulus::throughput::{ThroughputClass, gen_valid_count, gen_valid_region, gen_work_limit};
use crate::stimulus::values::{ValueConstraint, ValueDistribution};

/// The percentage of tiles that are not ND, for operations that accept any layout.
const NON_ND_LAYOUT_PERCENT: u32 = 20;
/// The maximum offset of TTRI's diagonal from the main diagonal.
const MAX_DIAGONAL_OFFSET: i64 = 65535;

/// Returns a descriptor with type `ty` and `valid_region`, in a random layout that can hold that region.
fn gen_tile_in_any_layout(
    emitter: &mut Emitter,
    builder: &BlockBuilder,
    ty: DataType,
    valid_region: (u32, u32),
) -> Option<Descriptor> {
    let properties = TileProperties {
        ty,
        ..builder.get_tile_properties(emitter.as_shape_generator().choose_layout(NON_ND_LAYOUT_PERCENT))
    };
    emitter.as_shape_generator().gen_tile_with_valid_region(properties, valid_region).or_else(|| {
        emitter
            .as_shape_generator()
            .gen_tile_with_valid_region(TileProperties { layout: Layout::Nd, ..properties }, valid_region)
    })
}

/// Adds the destination `result`, and sets its shape and layout in the header. Omitted dimensions are
/// inherited from `first_source`.
fn add_destination_with_shape(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    result: &Descriptor,
    first_source: &Descriptor,
) {
    set_dimensions(&mut emitter.rng, &mut builder.block, result, first_source);
    set_layout_code(emitter, &mut builder.block, result.layout);
    add_destination(emitter, builder, result);
}

pub(super) fn build_concat(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let left = choose_first_source(emitter, builder, NON_ND_LAYOUT_PERCENT)?;
    let (ty, rows) = (builder.block.ty, left.valid_rows);
    let right_columns = gen_valid_count(&mut emitter.rng, left.valid_columns + 4);
    let right = gen_tile_in_any_layout(emitter, builder, ty, (rows, right_columns))?;
    let result = gen_tile_in_any_layout(emitter, builder, ty, (rows, left.valid_columns + right_columns))?;
    add_source(emitter, builder, &left, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_source(emitter, builder, &right, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_destination_with_shape(emitter, builder, &result, &left);
    Some(())
}

/// Builds TEXTRACT. LB0 and LB1 are both the offsets and the result's shape, so their sum must not exceed
/// the source's valid rows or valid columns.
pub(super) fn build_extract(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let ty = builder.block.ty;
    let is_large_enough =
        |tile: &Descriptor| !tile.layout.is_cube() && tile.valid_rows.min(tile.valid_columns) > 1;
    let source = match_chain_source(builder, is_large_enough).or_else(|| {
        let side_length = 2 * gen_work_limit(&mut emitter.rng, ThroughputClass::Element).isqrt().min(128);
        let side_length = emitter.rng.gen_u32_in_range(2, side_length);
        let [rows, columns] = [(); 2].map(|()| side_length + emitter.rng.choose_item(&[0, 0, 1, 7]));
        gen_tile_in_any_layout(emitter, builder, ty, (rows, columns))
    })?;
    let side_length = source.valid_rows.min(source.valid_columns);
    let columns = emitter.rng.gen_u32_in_range(1, side_length - 1);
    let valid_region = match emitter.rng.gen_u32_below(8) {
        0 => (source.valid_rows, source.valid_columns),
        _ => (gen_valid_count(&mut emitter.rng, side_length - columns), columns),
    };
    let result = gen_tile_in_any_layout(emitter, builder, ty, valid_region)?;
    add_source(emitter, builder, &source, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_destination_with_shape(emitter, builder, &result, &source);
    if valid_region.0 == source.valid_rows {
        set_zero_offset(&mut emitter.rng, builder, 0);
        set_zero_offset(&mut emitter.rng, builder, 1);
    } else {
        // One more row or column exceeds the source's shorter side.
        let (index, count) =
            emitter.rng.choose_item(&[(0, side_length - valid_region.0), (1, side_length - valid_region.1)]);
        builder.block.illegal_operands.push(IllegalOperand::Dimension(index, count + 1));
    }
    Some(())
}

/// Selects an offset of 0, by setting `dimension` to 0 or by omitting the dimension.
fn set_zero_offset(rng: &mut StimulusRng, builder: &mut BlockBuilder, dimension: usize) {
    builder.block.dimensions[dimension] = rng.gen_bool(40).then_some(0);
}

/// Builds TINSERT. Each offset is 0 or the extent of the other axis, because the same dimension register
/// also gives the result's shape.
pub(super) fn build_insert(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let base_tile = choose_first_source(emitter, builder, NON_ND_LAYOUT_PERCENT)?;
    let (rows, columns) = (base_tile.valid_rows, base_tile.valid_columns);
    let has_offset = emitter.rng.gen_bool(75);
    let row_offset = if has_offset && columns < rows { columns } else { 0 };
    let column_offset = if has_offset && rows < columns { rows } else { 0 };
    let valid_region = (
        gen_valid_count(&mut emitter.rng, rows - row_offset),
        gen_valid_count(&mut emitter.rng, columns - column_offset),
    );
    let inserted_tile = gen_tile_in_any_layout(emitter, builder, builder.block.ty, valid_region)?;
    let oversized_regions =
        [(rows - row_offset + 1, valid_region.1), (valid_region.0, columns - column_offset + 1)];
    builder
        .block
        .illegal_operands
        .extend(oversized_regions.map(|valid_region| IllegalOperand::ValidRegion(1, valid_region)));
    add_source(emitter, builder, &base_tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_source(emitter, builder, &inserted_tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_destination_with_shape(emitter, builder, &base_tile, &base_tile);
    for (dimension, offset) in [row_offset, column_offset].into_iter().enumerate() {
        builder.block.dimensions[dimension] = Some(offset);
        if offset == 0 {
            set_zero_offset(&mut emitter.rng, builder, dimension);
        }
    }
    Some(())
}

/// Returns a random 0 or 1 for each PE, and records an illegal value for the `B.IOR` source
/// `scalar_index`.
fn gen_boolean_scalar(rng: &mut StimulusRng, builder: &mut BlockBuilder, scalar_index: usize) -> PerPeValues {
    let illegal_value = 1 << rng.gen_boundary_biased(1, 63) | rng.gen_u64() & 1;
    builder.block.illegal_operands.push(IllegalOperand::Scalar(scalar_index, illegal_value));
    [(); PES].map(|()| rng.gen_u64() & 1)
}

/// Builds TCI or TTRI.
pub(super) fn build_sequence_or_triangle(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    action: Action,
) -> Option<()> {
    let mut tile = emitter
        .as_shape_generator()
        .gen_local_tile(builder.get_tile_properties(Layout::Nd), ThroughputClass::Element)?;
    let first_scalar = if action == Action::Sequence {
        tile.valid_rows = 1;
        builder.block.illegal_operands.push(IllegalOperand::Dimension(1, 2));
        let upper_bits = emitter.rng.gen_u64() << builder.block.ty.get_bit_width();
        [(); PES].map(|()| gen_corner_value(&mut emitter.rng, builder.block.ty) | upper_bits)
    } else {
        let illegal_offset =
            emitter.rng.choose_item(&[MAX_DIAGONAL_OFFSET + 1, -MAX_DIAGONAL_OFFSET - 1, 1 << 32, i64::MIN]);
        builder.block.illegal_operands.push(IllegalOperand::Scalar(0, illegal_offset as u64));
        [(); PES].map(|()| match emitter.rng.gen_u32_below(8) {
            0 => emitter.rng.choose_item(&[MAX_DIAGONAL_OFFSET, -MAX_DIAGONAL_OFFSET]),
            1 => {
                emitter.rng.choose_item(&[1, -1])
                    * i64::from(emitter.rng.gen_log_uniform(MAX_DIAGONAL_OFFSET as u32))
            }
            _ => {
                i64::from(emitter.rng.gen_u32_below(tile.valid_rows + tile.valid_columns + 1))
                    - i64::from(tile.valid_rows)
            }
        } as u64)
    };
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::Dimension(2, tile.valid_columns.next_power_of_two() / 2));
    let scalars = vec![first_scalar, gen_boolean_scalar(&mut emitter.rng, builder, 1)];
    builder.block.scalars = emitter.rng.gen_bool(90).then_some(scalars);
    set_dimensions(&mut emitter.rng, &mut builder.block, &tile, &tile);
    add_destination(emitter, builder, &tile);
    Some(())
}

pub(super) fn build_histogram(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let ty = builder.block.ty;
    let mut tile = emitter
        .as_shape_generator()
        .gen_local_tile(builder.get_tile_properties(Layout::Nd), ThroughputClass::Element)?;
    // Limit the rows, because each row produces 256 counts regardless of its length.
    tile.valid_rows = tile.valid_rows.min(if emitter.rng.gen_bool(3) { 64 } else { 3 });
    let top_byte_index = ty.get_bit_width() / 8 - 1;
    let byte_index = emitter.rng.gen_u32_in_range(0, top_byte_index);
    let required_filter_rows =
        if ty == DataType::U16 && byte_index == 0 { tile.valid_rows } else { top_byte_index - byte_index };
    let valid_region = (
        required_filter_rows.max(1) + emitter.rng.choose_item(&[0, 0, 0, 2]),
        emitter.rng.gen_log_uniform(3),
    );
    let filter = gen_tile_in_any_layout(emitter, builder, DataType::U8, valid_region)?;
    let result = emitter.as_shape_generator().gen_tile_with_columns(
        TileProperties { ty: builder.second_type, ..TileProperties::from_descriptor(&tile) },
        256,
        (tile.valid_rows, 256),
    )?;
    let (mut values, mut keys) = (make_zero_image(&tile), make_zero_image(&filter));
    emitter.rng.fill_bytes(&mut keys.bytes);
    // A narrow `bin_mask` produces large counts, and consecutive updates of the same bin.
    let bin_mask = emitter.rng.choose_item(&[0xff, 0xff, 0x83, 0]) << (8 * byte_index);
    let base_value = emitter.rng.gen_u64();
    values.fill_with(|position| {
        (byte_index + 1..=top_byte_index).fold(
            base_value & !bin_mask | emitter.rng.gen_u64() & (bin_mask | !(0xff << (8 * byte_index))),
            |bits, key_byte_index| {
                let row = if ty == DataType::U16 { position.row } else { top_byte_index - key_byte_index };
                let mismatch_bit = u64::from(emitter.rng.gen_bool(15)) << emitter.rng.gen_u32_below(8);
                bits & !(0xff << (8 * key_byte_index))
                    | (keys.get_element(ElementPosition { row, column: 0, ..position }) ^ mismatch_bit)
                        << (8 * key_byte_index)
            },
        )
    });
    add_source_from_image(emitter, builder, &tile, &values)?;
    add_source_from_image(emitter, builder, &filter, &keys)?;
    set_second_type(&mut emitter.rng, emitter.constraints, builder);
    builder.block.get_or_insert_data_attributes().pad = byte_index as u8;
    builder
        .block
        .illegal_operands
        .extend((ty == DataType::U16).then(|| IllegalOperand::Pad(emitter.rng.choose_item(&[2, 3]))));
    builder.block.illegal_operands.extend(
        (required_filter_rows > 1)
            .then(|| IllegalOperand::ValidRegion(1, (required_filter_rows - 1, valid_region.1))),
    );
    add_destination(emitter, builder, &result);
    Some(())
}

/// Adds a sort direction for each PE, and returns the directions. Without a `B.IOR`, every PE sorts
/// ascending.
fn add_sort_directions(rng: &mut StimulusRng, builder: &mut BlockBuilder) -> PerPeValues {
    if rng.gen_bool(30) {
        builder.distribution = ValueDistribution::Duplicates;
    }
    let descending = gen_boolean_scalar(rng, builder, 0);
    builder.block.scalars = rng.gen_bool(85).then(|| vec![descending]);
    builder.block.scalars.as_ref().map_or([0; PES], |_| descending)
}

pub(super) fn build_sort(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let formats = [(builder.block.ty, Layout::Nd), (DataType::U32, Layout::Nd)];
    let chained_shape = match_chain_source(builder, |tile| tile.layout == Layout::Nd)
        .map(|tile| TileExtent::from_descriptor(&tile));
    let shape = chained_shape
        .or_else(|| emitter.as_shape_generator().gen_shape(&formats, ThroughputClass::Element))?;
    let [tile, indices] = formats.map(|(ty, layout)| {
        make_local_descriptor(emitter.constraints, shape, ty, layout, builder.block.get_mask())
    });
    let (tile, indices) = (tile?, indices?);
    add_sort_directions(&mut emitter.rng, builder);
    add_source(emitter, builder, &tile, ValueConstraint::WellFormed, ResultTarget::None)?;
    let widths = [
        None,
        Some(0),
        Some(64),
        Some(emitter.rng.gen_log_uniform(64)),
        Some(emitter.rng.gen_u32_in_range(2, 63)),
    ];
    builder.block.dimensions[0] = emitter.rng.choose_item(&widths);
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::Dimension(0, emitter.rng.choose_item(&[1, 1, 64, 192, 1 << 15]) + 64));
    add_destination(emitter, builder, &tile);
    add_destination(emitter, builder, &indices);
    Some(())
}

pub(super) fn build_merge_sort(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let (ty, properties) = (builder.block.ty, builder.get_tile_properties(Layout::Nd));
    let limit = gen_work_limit(&mut emitter.rng, ThroughputClass::Element).min(MAX_DIMENSION) / 2;
    let lengths = [(); 2].map(|()| gen_valid_count(&mut emitter.rng, limit));
    let total_length = lengths[0] + lengths[1];
    let result = emitter.as_shape_generator().gen_tile_with_columns(
        properties,
        total_length.next_power_of_two(),
        (1, total_length),
    )?;
    let descending = add_sort_directions(&mut emitter.rng, builder);
    // Take both sorted runs from one image, so that the runs contain equal elements.
    let mut combined_image = make_zero_image(&result);
    builder.make_operand_spec(ValueConstraint::WellFormed, ResultTarget::None).fill_image(
        &mut emitter.rng,
        &mut combined_image,
        &[],
    );
    for columns in [0..lengths[0], lengths[0]..total_length] {
        let tile =
            emitter.as_shape_generator().gen_tile_with_valid_region(properties, (1, columns.len() as u32))?;
        let make_sorted_run = |(plane, pe): (u32, usize)| {
            let mut run: Vec<_> = columns
                .clone()
                .map(|column| combined_image.get_element(ElementPosition { plane, row: 0, column }))
                .collect();
            run.sort_by_key(|&bits| compute_sort_key(ty, bits, descending[pe] == 1));
            run
        };
        let runs: Vec<_> = (0..).zip(properties.mask.iter()).map(make_sorted_run).collect();
        builder
            .block
            .illegal_operands
            .push(IllegalOperand::ValidRegion(builder.block.sources.len(), (2, tile.valid_columns)));
        let mut image = make_zero_image(&tile);
        image.fill_with(|position| runs[position.plane as usize][position.column as usize]);
        builder.block.illegal_operands.push(IllegalOperand::Element(
            builder.block.sources.len(),
            gen_corner_value(&mut emitter.rng, ty),
        ));
        add_source_from_image(emitter, builder, &tile, &image)?;
    }
    add_destination(emitter, builder, &result);
    Some(())
}

/// Returns the descriptor of a tile of indices below `rows`, and records an out-of-range index as an
/// illegal operand.
fn gen_index_tile(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    valid_region: (u32, u32),
    rows: u32,
) -> Option<Descriptor> {
    let ty = emitter.constraints.choose_type(&mut emitter.rng, INDEX_TYPES)?;
    let high_bit =
        1 << emitter.rng.gen_boundary_biased(rows.next_power_of_two().ilog2(), ty.get_bit_width() - 1);
    let illegal_index = emitter.rng.choose_item(&[rows.into(), rows.into(), u64::MAX, high_bit, high_bit]);
    builder.block.illegal_operands.push(IllegalOperand::Element(1, illegal_index));
    gen_tile_in_any_layout(emitter, builder, ty, valid_region)
}

pub(super) fn build_gather(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let source = choose_first_source(emitter, builder, NON_ND_LAYOUT_PERCENT)?;
    let valid_region = gen_valid_region(
        &mut emitter.rng,
        2 * source.valid_rows + 2,
        source.valid_columns,
        ThroughputClass::Element,
    );
    let indices = gen_index_tile(emitter, builder, valid_region, source.valid_rows)?;
    let result = gen_tile_in_any_layout(emitter, builder, builder.block.ty, valid_region)?;
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::ValidRegion(0, (source.valid_rows, valid_region.1 - 1)));
    let mut image = make_zero_image(&indices);
    image.fill_with(|_| emitter.rng.gen_u32_below(source.valid_rows).into());
    add_source(emitter, builder, &source, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_source_from_image(emitter, builder, &indices, &image)?;
    add_destination_with_shape(emitter, builder, &result, &source);
    Some(())
}

pub(super) fn build_scatter(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let source = choose_first_source(emitter, builder, NON_ND_LAYOUT_PERCENT)?;
    let valid_region = (source.valid_rows, source.valid_columns);
    let max_extra_rows = (gen_work_limit(&mut emitter.rng, ThroughputClass::Element) / valid_region.1).max(2);
    let rows = (valid_region.0 + emitter.rng.gen_log_uniform(max_extra_rows) - 1).min(MAX_DIMENSION);
    let indices = gen_index_tile(emitter, builder, valid_region, rows)?;
    let result = gen_tile_in_any_layout(emitter, builder, builder.block.ty, (rows, valid_region.1))?;
    let mut image = make_zero_image(&indices);
    let mut target_rows: Vec<u64> = (0..rows.into()).collect();
    for plane in 0..image.plane_count {
        for column in 0..valid_region.1 {
            emitter.rng.shuffle_slice(&mut target_rows);
            (0..valid_region.0).for_each(|row| {
                image.set_element(ElementPosition { plane, row, column }, target_rows[row as usize])
            });
        }
    }
    builder.block.illegal_operands.push(IllegalOperand::DuplicateElement(1));
    add_source(emitter, builder, &source, ValueConstraint::Unconstrained, ResultTarget::None)?;
    add_source_from_image(emitter, builder, &indices, &image)?;
    add_destination_with_shape(emitter, builder, &result, &source);
    Some(())
}
