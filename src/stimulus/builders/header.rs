//! Sets the dimensions, attributes and bindings of a block, choosing randomly among equivalent headers.

use crate::isa::{
    Action, AttributeSet, BindingRoles, BlockKind, DataType, DimensionMode, IorPresence, Layout, TypeSet,
};
use crate::model::Descriptor;
use crate::stimulus::block::BlockSpec;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::type_zero::TypeZeroClass;

/// Arranges the bindings of `block`, and randomizes the header fields that the schema leaves optional.
pub(super) fn finalize_header(rng: &mut StimulusRng, constraints: &Constraints, block: &mut BlockSpec) {
    let schema = block.op.get_schema();
    if schema.any_arrangement && rng.gen_bool(15) {
        randomize_bindings(rng, block);
    } else {
        block.pack_bindings();
    }
    if block.scalars.is_none() && schema.ior_presence == IorPresence::Optional && schema.scalar_count == 0 {
        block.scalars = rng.gen_bool(5).then(Vec::new);
    }
    let takes_pad =
        block.op.get_action() != Some(Action::Histogram) && schema.attributes.contains(AttributeSet::PAD);
    if takes_pad && (block.data_attributes.is_some() || rng.gen_bool(45)) {
        block.get_or_insert_data_attributes().pad = rng.gen_u32_below(4) as u8;
    } else if rng.gen_bool(8) {
        block.get_or_insert_data_attributes();
    }
    add_type_zero(rng, constraints, block);
}

/// Sometimes gives a block `B.DATR` type 0, FP64, where that leaves its result unchanged.
fn add_type_zero(rng: &mut StimulusRng, constraints: &Constraints, block: &mut BlockSpec) -> Option<()> {
    let class = TypeZeroClass::classify_block(
        block.op,
        block.shared_operands.first().map(|operand| operand.size_code),
    )?;
    let (from, to) = block.data_attributes.unwrap_or_default().layout.to_layouts()?;
    let percent = match (block.ty, class.is_ignored()) {
        _ if from.is_cube() || to.is_cube() || !constraints.types.contains(DataType::Fp64) => 0,
        (_, true) => 10,
        (DataType::Fp64, false) => 45,
        (_, false) => 0,
    };
    rng.gen_bool(percent).then_some(())?;
    block.get_or_insert_data_attributes().ty = Some(DataType::Fp64);
    // Without `B.IOR`, the `BSTART`'s type would change a load's stride.
    let keeps_stride = block.op != BlockKind::Tload || block.scalars.is_some();
    if class.overrides_type() && keeps_stride && rng.gen_bool(70) {
        let is_checked = block.op.get_schema().dimensions != DimensionMode::Inherited;
        let types = if is_checked { block.op.get_legal_types() } else { TypeSet::ALL };
        block.start = block.op.to_start_command(constraints.choose_type(rng, types)?);
    }
    Some(())
}

/// Distributes the Local operands of `block` over `B.IOT` commands randomly.
pub(in crate::stimulus) fn randomize_bindings(rng: &mut StimulusRng, block: &mut BlockSpec) {
    block.arrange_bindings(|_, _| BindingRoles {
        source_count: rng.gen_u32_below(3) as u8,
        has_destination: rng.gen_bool(40),
    });
}

/// Sets the dimensions of `block` to those of `tile`, often omitting a dimension that equals its default.
/// `first_source` supplies the defaults of an operation that inherits its dimensions.
pub(super) fn set_dimensions(
    rng: &mut StimulusRng,
    block: &mut BlockSpec,
    tile: &Descriptor,
    first_source: &Descriptor,
) {
    let get_dimensions = |tile: &Descriptor| [tile.valid_columns, tile.valid_rows, tile.columns];
    let dimension_rule = block.op.get_schema().dimensions;
    let defaults = match dimension_rule {
        DimensionMode::Inherited => get_dimensions(first_source),
        _ => [u32::from(dimension_rule == DimensionMode::Defaulted), 1, tile.valid_columns],
    };
    let inherits_zero = dimension_rule == DimensionMode::Inherited && block.shared_operands.is_empty();
    for ((dimension, value), default) in block.dimensions.iter_mut().zip(get_dimensions(tile)).zip(defaults) {
        *dimension = match rng.gen_u32_below(10) {
            0..6 if value == default => None,
            6 if value == default && inherits_zero => Some(0),
            _ => Some(value),
        };
    }
}

/// Sets a random non-CUBE Layout code on `block`, whose operation ignores the code.
pub(super) fn set_ignored_layout_code(emitter: &mut Emitter, block: &mut BlockSpec) {
    if let Some(code) =
        emitter.as_shape_generator().choose_layout_code(|from, to| !from.is_cube() && !to.is_cube())
    {
        block.get_or_insert_data_attributes().layout = code;
    }
}

/// Sets a Layout code on `block` whose destination layout is `layout`. For ND, the code is usually
/// omitted.
pub(super) fn set_layout_code(emitter: &mut Emitter, block: &mut BlockSpec, layout: Layout) {
    if (layout != Layout::Nd || emitter.rng.gen_bool(6))
        && let Some(code) =
            emitter.as_shape_generator().choose_layout_code(|from, to| to == layout && !from.is_cube())
    {
        block.get_or_insert_data_attributes().layout = code;
    }
}
