//! Transfers to and from a Shared register.

use super::footprint::{TransferFootprint, compute_dense_stride};
use super::view::View;
use crate::isa::{
    BlockKind, CELL_BYTES, DataType, OpenBlock, PES, PeMask, Schema, Subview, TileName, TileType,
    decode_size_code,
};
use crate::model::block::SharedOperand;
use crate::model::commit_context::{CommitContext, CommitEffects};
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::shared_registers::PayloadBuilder;
use crate::model::{Commit, Descriptor, Destination, Payload, Rule, Shape, Tile};
use std::ops::Range;
use std::sync::Arc;

/// Checks and computes a transfer that has a `B.IOS`.
pub fn execute_shared(context: &CommitContext, start: OpenBlock, effects: &mut CommitEffects) -> RuleResult {
    context.check_rule(Rule::SingleSharedOperand, context.header.shared_operands.len() == 1)?;
    let schema = &start.kind.get_schema();
    context.check_rule(Rule::UnusedScalarFields, context.are_unused_scalars_zero(schema))?;
    context.check_attributes(schema)?;

    let operand = &context.header.shared_operands[0];
    let is_destination = operand.binding.size_code != 0;
    let register = context.model.shared_registers.get_published(operand.binding.register);
    // TSTORE checks its binders before waiting for the register; TMOV checks them after waiting.
    let may_wait =
        start.kind == BlockKind::Tmov || start.kind == BlockKind::Tstore && context.has_bindings(&[]);
    if may_wait && !is_destination && register.is_none() {
        effects.waiting_register = Some(operand.binding.register);
        return Ok(());
    }
    let has_roles = match start.kind {
        BlockKind::Tload => is_destination && context.has_bindings(&[]),
        BlockKind::Tstore => !is_destination && context.has_bindings(&[]),
        _ if is_destination => context.has_bindings(Schema::TSTORE.bindings),
        _ => context.has_bindings(Schema::TLOAD.bindings),
    };
    context.check_rule(Rule::SharedRoles, has_roles)?;
    context.check_rule(Rule::CommonMask, operand.binding.mode.to_mask() == context.mask)?;
    match (start.kind, start.get_data_type(), register) {
        (BlockKind::Tload, Some(ty), _) => load_register(context, operand, ty, effects),
        (_, _, Some(parent)) if !is_destination => {
            read_register(context, operand, parent, start, &mut effects.commit)
        }
        _ => move_to_shared(context, operand, effects),
    }
}

fn load_register(
    context: &CommitContext,
    operand: &SharedOperand,
    ty: DataType,
    effects: &mut CommitEffects,
) -> RuleResult {
    let shape = context.resolve_shape(&Schema::TLOAD)?;
    let written_tile = Descriptor::new(ty, context.layouts.1, operand.binding.size_code, context.mask, shape);
    let written_tile = context.checker.check_some(Rule::SharedShapeFits, written_tile)?;
    context.check_rule(Rule::WholeFractals, written_tile.has_whole_fractals())?;
    let builder = TileBuilder::new(written_tile, None);
    write_register(context, operand, written_tile, context.mask, effects, |commit, pe, quarter| {
        let footprint =
            TransferFootprint::new(context, pe, written_tile, compute_dense_stride(shape.columns, ty));
        Ok(builder.build_payload(match quarter {
            Some(bytes) => footprint.load_partial_region(commit, bytes)?,
            None => footprint.load_region(commit)?,
        }))
    })
}

/// Checks and computes a TMOV from a Local tile to a Shared register.
fn move_to_shared(
    context: &CommitContext,
    operand: &SharedOperand,
    effects: &mut CommitEffects,
) -> RuleResult {
    let source = context.get_source(0);
    let written_tile = Descriptor { mask: context.mask, ..source.descriptor };
    context.check_rule(Rule::SourceType, written_tile.ty != TileType::Predicate)?;
    context.check_rule(Rule::SourceLayout, !written_tile.layout.is_cube())?;
    context.check_rule(
        Rule::SharedSizeMatches,
        context.get_source_bytes(0) == decode_size_code(operand.binding.size_code),
    )?;
    // Ruling: PE0, which every mask of several PEs selects, supplies the quarters of unselected PEs.
    write_register(context, operand, written_tile, PeMask::ALL, effects, |_, pe, _| {
        Ok(source.expect_payload(if context.mask.contains(pe) { pe } else { 0 }).clone())
    })
}

/// Writes a tile with descriptor `written_tile` to a register or its generation. `get_payload` returns a PE's
/// payload. If several PEs are selected, only the bytes of each PE's quarter are used, and the quarters of
/// PEs outside `quarter_mask` stay undefined.
fn write_register(
    context: &CommitContext,
    operand: &SharedOperand,
    written_tile: Descriptor,
    quarter_mask: PeMask,
    effects: &mut CommitEffects,
    mut get_payload: impl FnMut(&mut Commit, usize, Option<Range<usize>>) -> RuleResult<Arc<Payload>>,
) -> RuleResult {
    let (registers, register) = (&context.model.shared_registers, operand.binding.register);
    let (descriptor, offset, published) = if let Some(writer) = operand.writer {
        let parent = registers.check_assemble_writer(context.checker, register, written_tile, writer)?;
        effects.parent = Some(parent);
        (written_tile, writer.offset as u32 * CELL_BYTES, writer.last.then_some(parent))
    } else {
        let descriptor = registers.check_write(context.checker, register, written_tile)?;
        (descriptor, 0, Some(descriptor))
    };

    let payload = if context.mask.0.is_power_of_two() {
        get_payload(&mut effects.commit, context.mask.0.trailing_zeros() as usize, None)?
    } else {
        let (mut payload_builder, length) =
            (PayloadBuilder::default(), written_tile.get_capacity_bytes() as usize / PES);
        for pe in quarter_mask.iter() {
            let quarter = pe * length..(pe + 1) * length;
            payload_builder.copy_range(
                &*get_payload(&mut effects.commit, pe, Some(quarter.clone()))?,
                quarter,
                0,
            );
        }
        payload_builder.into_payload()
    };
    let written = Tile::new_shared(descriptor, payload);
    effects.commit.add_destination(Destination {
        name: TileName::Shared(register),
        written,
        offset,
        published,
    });
    Ok(())
}

/// Checks and computes a TSTORE of a Shared register, or a TMOV from a Shared register to a Local tile.
fn read_register(
    context: &CommitContext,
    operand: &SharedOperand,
    parent: &Tile,
    start: OpenBlock,
    commit: &mut Commit,
) -> RuleResult {
    commit.sources.push((TileName::Shared(operand.binding.register), parent.clone()));
    if !matches!((start.kind, operand.view), (BlockKind::Tstore, Some(_))) {
        context.check_rule(Rule::ReadMatchesRegister, context.layouts.1 == parent.descriptor.layout)?;
    }
    match (start.kind, start.get_data_type(), operand.view) {
        (BlockKind::Tstore, Some(ty), None) => {
            context.check_nonzero_dimensions()?;
            let region = resolve_read_region(context, parent, Some(ty))?;
            let (tile, stride) = (parent.with_descriptor(region), compute_dense_stride(region.columns, ty));
            let dense = tile.to_dense(context.mask.0.trailing_zeros() as usize);
            let store = |pe| {
                TransferFootprint::new(context, pe, region, stride).store_region(commit, dense[..].into())
            };
            context.mask.iter().try_for_each(store)
        }
        (BlockKind::Tstore, Some(ty), Some(view)) => {
            let stride =
                compute_dense_stride(context.header.dimensions[2].unwrap_or(parent.descriptor.columns), ty);
            resolve_views(context, parent, view)?.iter().filter(|(_, view)| !view.is_empty()).try_for_each(
                |(pe, view)| {
                    TransferFootprint::new(context, *pe, view.descriptor, stride)
                        .store_region(commit, view.to_dense().into())
                },
            )
        }
        (_, ty, None) => {
            let descriptor = resolve_read_region(context, parent, ty)?;
            context.check_rule(Rule::SharedSizeMatches, context.get_size_code(0) == descriptor.size_code)?;
            check_destination(context, &descriptor)?;
            context.push_results(commit, [parent.with_descriptor(descriptor)]);
            Ok(())
        }
        (_, ty, Some(view)) => move_view_to_local(context, parent, view, ty, commit),
    }
}

/// Returns the region of `parent` that a block without a view reads. Its valid region may be smaller than
/// `parent`'s.
fn resolve_read_region(
    context: &CommitContext,
    parent: &Tile,
    ty: Option<DataType>,
) -> RuleResult<Descriptor> {
    let register = &parent.descriptor;
    let Shape { valid_columns, valid_rows, columns } = context.resolve_shape_or(Some(register.get_shape()));
    let matches = has_type(register, ty)
        && columns == register.columns
        && valid_rows <= register.valid_rows
        && valid_columns <= register.valid_columns;
    context.check_rule(Rule::ReadMatchesRegister, matches)?;
    let region = Descriptor { mask: context.mask, valid_rows, valid_columns, ..*register };
    context.check_rule(Rule::ParentDefined, region.is_defined_in(parent.expect_payload(0)))?;
    Ok(region)
}

/// Checks that TMOV can allocate a Local copy of `source`. `B.DATR` type 0 makes the destination FP64.
fn check_destination(context: &CommitContext, source: &Descriptor) -> RuleResult {
    context.check_capacity()?;
    let Some(ty) = context.data_attributes.ty else { return Ok(()) };
    let destination = context.make_descriptor(0, ty, source.layout, source.get_shape())?;
    context.check_rule(Rule::LegalSecondType, destination.ty == source.ty)
}

fn has_type(register: &Descriptor, ty: Option<DataType>) -> bool {
    ty.is_none() || ty == register.get_data_type()
}

/// Returns each selected PE's view of `parent`. All views are checked before any memory access is checked.
fn resolve_views(context: &CommitContext, parent: &Tile, view: Subview) -> RuleResult<Vec<(usize, View)>> {
    context.mask.iter().map(|pe| Ok((pe, View::new(context, parent, view, pe)?))).collect()
}

fn move_view_to_local(
    context: &CommitContext,
    parent: &Tile,
    view: Subview,
    ty: Option<DataType>,
    commit: &mut Commit,
) -> RuleResult {
    let views = resolve_views(context, parent, view)?;
    context.check_rule(Rule::ViewHasElements, !views.iter().any(|(_, view)| view.is_empty()))?;
    let descriptor = views[0].1.descriptor;
    context.check_rule(Rule::SharedSizeMatches, context.get_size_code(0) == descriptor.size_code)?;
    let matches = has_type(&descriptor, ty)
        && context.resolve_shape_or(Some(parent.descriptor.get_shape())) == descriptor.get_shape()
        && views.iter().all(|(_, view)| view.descriptor == descriptor);
    context.check_rule(Rule::ViewMatchesDestination, matches)?;
    check_destination(context, &descriptor)?;
    let mut tile = Tile { descriptor, payloads: Default::default() };
    for (pe, view) in views {
        tile.payloads[pe] = Some(view.payload);
    }
    context.push_results(commit, [tile]);
    Ok(())
}
