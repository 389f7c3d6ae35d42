//! Builders for the arithmetic operations: Modes 0 to 2, TQUANT and TDEQUANT.

use super::block_builder::{BlockBuilder, OperationCase, create_builder};
use super::header::{finalize_header, set_dimensions};
use super::operands::{
    add_destination, add_source, choose_first_source, find_reusable_tile, match_chain_source, set_second_type,
};
use crate::isa::{Action, Axis, DataType, Layout, LayoutCode, PES, TileType};
use crate::model::Descriptor;
use crate::numeric::{BinaryOp, Comparison, UnaryOp};
use crate::stimulus::block::IllegalOperand;
use crate::stimulus::constraints::produces_indices;
use crate::stimulus::corner_cases::{ResultTarget, gen_corner_value};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::extent::{TileExtent, TileProperties};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::shapes::make_local_descriptor;
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::values::{ValueConstraint, ValueDistribution};

/// Returns the constraint on the right operand of `op`.
fn get_right_operand_constraint(op: BinaryOp) -> ValueConstraint {
    if matches!(op, BinaryOp::Div | BinaryOp::Rem) {
        ValueConstraint::ValidDivisor
    } else {
        ValueConstraint::WellFormed
    }
}

/// Returns source and result descriptors of the same shape, with the block's type and second type, in
/// `layouts`.
fn gen_source_and_result(
    emitter: &mut Emitter,
    builder: &BlockBuilder,
    layouts: [Layout; 2],
) -> Option<[Descriptor; 2]> {
    let formats = [(builder.block.ty, layouts[0]), (builder.second_type, layouts[1])];
    let (mask, constraints) = (builder.block.get_mask(), emitter.constraints);
    let make_descriptors = |shape| {
        let [source, result] =
            formats.map(|(ty, layout)| make_local_descriptor(constraints, shape, ty, layout, mask));
        Some([source?, result?])
    };
    let chained_tile = match_chain_source(builder, |tile| tile.layout == layouts[0]);
    chained_tile.and_then(|tile| make_descriptors(TileExtent::from_descriptor(&tile))).or_else(|| {
        let shape =
            emitter.as_shape_generator().gen_shape(&formats, ThroughputClass::from_op(builder.block.op))?;
        make_descriptors(shape)
    })
}

/// Builds an operation whose result has the shape of its sources, or the shape of a broadcast.
pub(super) fn build_elementwise(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    action: Action,
) -> Option<()> {
    let [tile, mut result] = gen_source_and_result(emitter, builder, [Layout::Nd; 2])?;
    let difference_target = ResultTarget::RightOperand(BinaryOp::Sub);
    // Operands at or near 1 give EXPDIF small and zero differences, which other operands rarely produce.
    let near_one_target = (matches!(action, Action::ExpDif(_)) && emitter.rng.gen_bool(40))
        .then_some(ResultTarget::Unary(UnaryOp::Log));
    match action {
        Action::Fill | Action::Broadcast(_) => {}
        Action::Select | Action::SelectScalar => {
            add_predicate_source(emitter, builder, &tile)?;
            let constraint = if action == Action::Select {
                ValueConstraint::Unconstrained
            } else {
                ValueConstraint::WellFormed
            };
            add_source(emitter, builder, &tile, constraint, ResultTarget::None)?;
        }
        Action::Unary(op) => {
            add_source(emitter, builder, &tile, ValueConstraint::WellFormed, ResultTarget::Unary(op))?
        }
        _ => add_source(
            emitter,
            builder,
            &tile,
            ValueConstraint::WellFormed,
            near_one_target.unwrap_or(ResultTarget::None),
        )?,
    }
    match action {
        Action::Binary(op) => add_source(
            emitter,
            builder,
            &tile,
            get_right_operand_constraint(op),
            ResultTarget::RightOperand(op),
        )?,
        Action::BinaryScalar(op) => add_scalar(
            &mut emitter.rng,
            builder,
            get_right_operand_constraint(op),
            ResultTarget::RightOperand(op),
        ),
        Action::Fma => {
            add_source(
                emitter,
                builder,
                &tile,
                ValueConstraint::WellFormed,
                ResultTarget::RightOperand(BinaryOp::Mul),
            )?;
            add_source(emitter, builder, &tile, ValueConstraint::WellFormed, ResultTarget::Addend)?;
        }
        Action::Compare => {
            add_source(emitter, builder, &tile, ValueConstraint::WellFormed, difference_target)?
        }
        Action::CompareScalar => {
            add_scalar(&mut emitter.rng, builder, ValueConstraint::WellFormed, difference_target)
        }
        Action::Select => {
            add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?
        }
        Action::SelectScalar | Action::Fill => {
            add_scalar(&mut emitter.rng, builder, ValueConstraint::Unconstrained, ResultTarget::None)
        }
        Action::Broadcast(axis) => add_broadcast_source(
            emitter,
            builder,
            &tile,
            axis,
            ValueConstraint::WellFormed,
            ResultTarget::None,
        )?,
        Action::Expand(axis, op) => add_broadcast_source(
            emitter,
            builder,
            &tile,
            axis,
            get_right_operand_constraint(op),
            ResultTarget::RightOperand(op),
        )?,
        Action::ExpDif(axis) => {
            add_broadcast_source(
                emitter,
                builder,
                &tile,
                axis,
                ValueConstraint::WellFormed,
                near_one_target.unwrap_or(difference_target),
            )?;
            set_second_type(&mut emitter.rng, emitter.constraints, builder);
        }
        _ => {}
    }
    if matches!(action, Action::Compare | Action::CompareScalar) {
        if emitter.rng.gen_bool(90) {
            builder.block.get_or_insert_data_attributes().comparison =
                emitter.rng.choose_item(Comparison::ALL) as u8;
        }
        result.ty = TileType::Predicate;
        result.size_code = emitter
            .as_shape_generator()
            .choose_size_code_for_bytes((tile.rows * tile.columns).div_ceil(8))?;
    }
    set_dimensions(&mut emitter.rng, &mut builder.block, &tile, &tile);
    add_destination(emitter, builder, &result);
    Some(())
}

/// Adds a scalar operand that satisfies `constraint`, or occasionally omits `B.IOR` so that the scalar is
/// 0.
fn add_scalar(
    rng: &mut StimulusRng,
    builder: &mut BlockBuilder,
    constraint: ValueConstraint,
    target: ResultTarget,
) {
    let ty = builder.block.ty;
    if let Some(value) = constraint.gen_violating_value(rng, ty) {
        let upper_bits = rng.gen_u64().unbounded_shl(ty.get_bit_width());
        builder.block.illegal_operands.push(IllegalOperand::Scalar(0, value | upper_bits));
    }
    let values = match rng.gen_u32_below(25) {
        0 if constraint.allows_value(ty, 0) => return,
        1 if constraint.allows_value(ty, 0) => [0; PES],
        _ => builder.make_operand_spec(constraint, target).gen_scalars(rng, ty, &builder.previous_operands),
    };
    builder.block.scalars = Some(vec![values]);
}

/// Returns the descriptor of a tile with one element for each valid row or column of `tile`, according to
/// `axis`.
fn gen_vector_tile(
    emitter: &mut Emitter,
    properties: TileProperties,
    tile: &Descriptor,
    axis: Axis,
) -> Option<Descriptor> {
    match axis {
        Axis::Row => emitter.as_shape_generator().gen_tile_with_columns(properties, 1, (tile.valid_rows, 1)),
        Axis::Column => emitter.as_shape_generator().gen_tile_with_columns(
            properties,
            tile.columns,
            (1, tile.valid_columns),
        ),
    }
}

fn add_broadcast_source(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    tile: &Descriptor,
    axis: Axis,
    constraint: ValueConstraint,
    target: ResultTarget,
) -> Option<()> {
    let vector_tile = gen_vector_tile(emitter, TileProperties::from_descriptor(tile), tile, axis)?;
    add_source(emitter, builder, &vector_tile, constraint, target)
}

/// Adds a predicate source with the shape of `tile`. If no live predicate is reused, first sends a
/// comparison block that produces one.
fn add_predicate_source(emitter: &mut Emitter, builder: &mut BlockBuilder, tile: &Descriptor) -> Option<()> {
    let predicate_tile = Descriptor { ty: TileType::Predicate, ..*tile };
    let id = find_reusable_tile(emitter, builder, &predicate_tile, ValueConstraint::Unconstrained).or_else(
        || {
            let (op, ty) =
                (emitter.rng.choose_from_iter(emitter.constraints.iter_comparison_ops())?, builder.block.ty);
            let mut comparison_builder =
                create_builder(emitter, OperationCase { op, ty, second_type: ty }, None);
            comparison_builder.block.mode = builder.block.mode;
            comparison_builder.distribution = ValueDistribution::Nominal;
            add_source(
                emitter,
                &mut comparison_builder,
                tile,
                ValueConstraint::WellFormed,
                ResultTarget::None,
            )?;
            if op.get_action() == Some(Action::Compare) {
                add_source(
                    emitter,
                    &mut comparison_builder,
                    tile,
                    ValueConstraint::WellFormed,
                    ResultTarget::None,
                )?;
            } else {
                add_scalar(
                    &mut emitter.rng,
                    &mut comparison_builder,
                    ValueConstraint::WellFormed,
                    ResultTarget::None,
                );
            }
            comparison_builder.block.get_or_insert_data_attributes().comparison =
                emitter.rng.choose_item(&Comparison::ALL[2..]) as u8;
            let size_code = emitter
                .as_shape_generator()
                .choose_size_code_for_bytes((tile.rows * tile.columns).div_ceil(8))?;
            add_destination(emitter, &mut comparison_builder, &Descriptor { size_code, ..predicate_tile });
            set_dimensions(&mut emitter.rng, &mut comparison_builder.block, tile, tile);
            finalize_header(&mut emitter.rng, emitter.constraints, &mut comparison_builder.block);
            // Unpin the comparison's sources: only the predicate is still needed, and four 64 KiB tiles fill
            // the pool.
            let id = send_block(emitter, comparison_builder.block.clone(), None)?;
            emitter.tiles.pinned.retain(|&pinned| !comparison_builder.block.sources.contains(&Some(pinned)));
            Some(id)
        },
    )?;
    builder.block.sources.push(Some(id));
    Some(())
}

pub(super) fn build_convert(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let source_layout =
        builder.chain_source.map(|live_tile| live_tile.descriptor.layout).filter(|layout| !layout.is_cube());
    let uses_default_layout =
        emitter.rng.gen_bool(80) && source_layout.is_none_or(|layout| layout == Layout::Nd);
    let is_usable_conversion = |from: Layout, to: Layout| {
        !from.is_cube() && !to.is_cube() && source_layout.is_none_or(|layout| layout == from)
    };
    let code = if uses_default_layout {
        LayoutCode::NORM
    } else {
        emitter.as_shape_generator().choose_layout_code(is_usable_conversion)?
    };
    let [tile, result] = gen_source_and_result(emitter, builder, code.to_layouts()?.into())?;
    add_source(
        emitter,
        builder,
        &tile,
        ValueConstraint::WellFormed,
        ResultTarget::Convert(builder.second_type),
    )?;
    set_second_type(&mut emitter.rng, emitter.constraints, builder);
    if builder.block.data_attributes.is_some() || !uses_default_layout || emitter.rng.gen_bool(50) {
        let data = builder.block.get_or_insert_data_attributes();
        (data.layout, data.rounding, data.saturate) =
            (code, emitter.rng.gen_u32_below(8) as u8, emitter.rng.gen_bool(50));
    }
    set_dimensions(&mut emitter.rng, &mut builder.block, &tile, &tile);
    add_destination(emitter, builder, &result);
    Some(())
}

pub(super) fn build_reduce(
    emitter: &mut Emitter,
    builder: &mut BlockBuilder,
    axis: Axis,
    action: Action,
) -> Option<()> {
    let tile = choose_first_source(emitter, builder, 0)?;
    let ty = if produces_indices(action) { DataType::U32 } else { builder.block.ty };
    let result = gen_vector_tile(
        emitter,
        TileProperties { ty, ..TileProperties::from_descriptor(&tile) },
        &tile,
        axis,
    )?;
    if produces_indices(action) && emitter.rng.gen_bool(25) {
        builder.distribution = ValueDistribution::Duplicates;
    }
    add_source(emitter, builder, &tile, ValueConstraint::WellFormed, ResultTarget::None)?;
    set_dimensions(&mut emitter.rng, &mut builder.block, &tile, &tile);
    add_destination(emitter, builder, &result);
    Some(())
}

/// Builds TQUANT or TDEQUANT.
pub(super) fn build_quantize(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let tile = choose_first_source(emitter, builder, 0)?;
    let properties = TileProperties { ty: builder.second_type, ..TileProperties::from_descriptor(&tile) };
    let result = emitter.as_shape_generator().gen_tile_with_columns(
        properties,
        tile.columns,
        (tile.valid_rows, tile.valid_columns),
    )?;
    let is_quantize = builder.block.ty.is_float();
    let integer_type = if is_quantize { builder.second_type } else { builder.block.ty };
    let (min_zero_point, max_zero_point) =
        if integer_type.is_signed_integer() { (-128, 127) } else { (0, 255) };
    let mut scales = [1f32.to_bits().into(); PES];
    if emitter.rng.gen_bool(90) {
        scales = [(); PES].map(|()| gen_scale(&mut emitter.rng));
        if emitter.rng.gen_bool(60) {
            scales = [scales[0]; PES];
        }
        let zero_points = match emitter.rng.gen_u32_below(3) {
            0 => [0; PES],
            _ => [(); PES]
                .map(|()| (min_zero_point + i64::from(emitter.rng.gen_boundary_biased(0, 255))) as u64),
        };
        builder.block.scalars = Some(vec![scales, zero_points]);
    }
    let illegal_scales = [0, 0x8000_0000, 0x7f80_0000, 0x7fc0_0000, scales[0] | 0x8000_0000];
    let illegal_zero_points =
        [min_zero_point - 1, max_zero_point + 1, 1 << emitter.rng.gen_u32_in_range(8, 63)];
    builder.block.illegal_operands.push(IllegalOperand::Scalar(0, emitter.rng.choose_item(&illegal_scales)));
    builder
        .block
        .illegal_operands
        .push(IllegalOperand::Scalar(1, emitter.rng.choose_item(&illegal_zero_points) as u64));
    let target = if is_quantize {
        ResultTarget::Quantize(integer_type, f32::from_bits(scales[0] as u32))
    } else {
        ResultTarget::None
    };
    add_source(emitter, builder, &tile, ValueConstraint::WellFormed, target)?;
    set_second_type(&mut emitter.rng, emitter.constraints, builder);
    let data = builder.block.get_or_insert_data_attributes();
    (data.rounding, data.saturate) =
        (emitter.rng.gen_u32_below(8) as u8, is_quantize && emitter.rng.gen_bool(50));
    set_dimensions(&mut emitter.rng, &mut builder.block, &tile, &tile);
    add_destination(emitter, builder, &result);
    Some(())
}

/// Returns a positive, finite FP32 scale, sometimes with random values in bits 63:32.
fn gen_scale(rng: &mut StimulusRng) -> u64 {
    let fraction = if rng.gen_bool(50) { 0 } else { rng.gen_u64() >> 41 };
    let nominal_scale = u64::from(rng.gen_u32_in_range(120, 134)) << 23 | fraction;
    let corner_scale = (gen_corner_value(rng, DataType::Fp32) & 0x7fff_ffff).clamp(1, 0x7f7f_ffff);
    let upper_bits = if rng.gen_bool(20) { rng.gen_u64() << 32 } else { 0 };
    upper_bits | if rng.gen_bool(60) { nominal_scale } else { corner_scale }
}
