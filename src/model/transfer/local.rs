//! Transfers whose operands are all Local, CUBE conversions included.

use super::footprint::{TransferFootprint, compute_dense_stride};
use crate::isa::{AttributeSet, BlockKind, CUBE_TYPES, DataType, OpenBlock, TileType};
use crate::model::commit_context::CommitContext;
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::{Commit, Descriptor, Rule, Shape, Tile};

/// Checks and computes a Local transfer that has no CUBE layout code.
pub fn execute_local(context: &CommitContext, start: OpenBlock, commit: &mut Commit) -> RuleResult {
    let schema = &start.kind.get_schema();
    context.check_operand_counts(schema)?;
    context.check_attributes(schema)?;
    let shape = context.resolve_shape(schema)?;
    match (start.kind, start.get_data_type()) {
        (BlockKind::Tload, Some(ty)) => {
            // The default stride uses the `BSTART`'s type even where `B.DATR` overrides the tile's.
            let descriptor = context.allocate_destination(context.get_result_type(ty), shape)?;
            load_tile(context, commit, descriptor, None, compute_dense_stride(shape.columns, ty))
        }
        (BlockKind::Tstore, Some(ty)) => {
            let source = &context.get_source(0).descriptor;
            context.check_rule(Rule::SourceType, source.ty != TileType::Predicate)?;
            context.check_rule(Rule::SourceLayout, !source.layout.is_cube())?;
            store_tile(context, commit, compute_dense_stride(shape.columns, ty))
        }
        _ => copy_tile(context, commit, context.data_attributes.ty.or(start.get_data_type()), shape),
    }
}

/// Checks and computes a block whose layout code converts to or from a CUBE layout.
pub fn execute_cube(context: &CommitContext, start: OpenBlock, commit: &mut Commit) -> RuleResult {
    let (source_layout, destination_layout) = context.layouts;
    let ty = match (start.kind, start.get_data_type()) {
        (BlockKind::Tload, Some(ty)) if destination_layout.is_cube() => Some(ty),
        (BlockKind::Tstore, Some(ty)) if source_layout.is_cube() => Some(ty),
        _ => None,
    };
    let ty = context.checker.check_some(Rule::CubeDirection, ty)?;
    let [columns, rows, physical_columns] = context.header.dimensions;
    context.check_rule(Rule::DimensionsGiven, columns.is_some() && rows.is_some())?;
    context.check_rule(Rule::DimensionsAbsent, physical_columns.is_none())?;
    context.check_nonzero_dimensions()?;
    let allowed = AttributeSet::LAYOUT.union(AttributeSet::PAD);
    context.check_rule(
        Rule::CubeAttributes,
        context.data_attributes.ty.is_none() && context.has_only_attributes(allowed),
    )?;
    let schema = &start.kind.get_schema();
    let is_local = context.header.shared_operands.is_empty();
    let has_legal_bindings = context.has_bindings(schema.bindings) && context.are_unused_scalars_zero(schema);
    context.check_rule(Rule::CubeBindings, is_local && has_legal_bindings)?;
    context.check_legal_type(CUBE_TYPES, ty)?;

    let shape = context.resolve_shape_or(None);
    let stride = compute_dense_stride(shape.valid_columns, ty);
    if destination_layout.is_cube() {
        return load_tile(
            context,
            commit,
            context.allocate_destination(ty, shape)?,
            context.get_pad_value(ty),
            stride,
        );
    }
    let source = &context.get_source(0).descriptor;
    context.check_rule(Rule::SourceType, source.ty == TileType::Data(ty))?;
    context.check_rule(Rule::SourceLayout, source.layout == source_layout)?;
    context.check_rule(
        Rule::SourceMatchesDimensions,
        Shape { columns: shape.columns, ..source.get_shape() } == shape,
    )?;
    store_tile(context, commit, stride)
}

fn load_tile(
    context: &CommitContext,
    commit: &mut Commit,
    descriptor: Descriptor,
    padding: Option<u64>,
    stride: u64,
) -> RuleResult {
    let builder = TileBuilder::new(descriptor, padding);
    let mut tile = Tile { descriptor, payloads: Default::default() };
    for pe in context.mask.iter() {
        tile.payloads[pe] = Some(
            builder
                .build_payload(TransferFootprint::new(context, pe, descriptor, stride).load_region(commit)?),
        );
    }
    context.push_results(commit, [tile]);
    Ok(())
}

fn store_tile(context: &CommitContext, commit: &mut Commit, stride: u64) -> RuleResult {
    let source = context.get_source(0);
    let store = |pe| {
        TransferFootprint::new(context, pe, source.descriptor, stride)
            .store_region(commit, source.to_dense(pe))
    };
    context.mask.iter().try_for_each(store)
}

/// Checks and computes a Local TMOV, which preserves the source's padding.
fn copy_tile(context: &CommitContext, commit: &mut Commit, ty: Option<DataType>, shape: Shape) -> RuleResult {
    // The specification assigns a predicate the type U8, which determines whether its shape fits.
    let inherited = context.find_shape_source().map(|source| source.get_data_type().unwrap_or(DataType::U8));
    let ty = context.checker.check_some(Rule::SourceLayout, ty.or(inherited))?;
    let descriptor = context.allocate_destination(ty, shape)?;
    let source = context.get_source(0);
    context.check_rule(Rule::SourceType, source.descriptor.ty == descriptor.ty)?;
    context.check_rule(Rule::SourceLayout, source.descriptor.layout == descriptor.layout)?;
    context.check_rule(Rule::DestinationMatchesSource, descriptor.has_same_extent(&source.descriptor))?;
    context.push_results(commit, [source.with_descriptor(descriptor)]);
    Ok(())
}
