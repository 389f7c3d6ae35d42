//! The operations that rearrange the elements of tiles in non-CUBE layouts.

use super::TeplContext;
use crate::isa::{INDEX_TYPES, TypeSet};
use crate::model::rule::{RuleResult, Violation};
use crate::model::{Descriptor, Payload, Rule, Tile, bits};
use std::sync::Arc;

/// Allocates the destination, which these operations do before any other check. Returns it with the first
/// source.
fn allocate_and_get_source<'a>(tepl: &'a TeplContext) -> RuleResult<(Descriptor, &'a Tile)> {
    let destination = tepl.allocate_destination(tepl.ty, tepl.shape)?;
    tepl.check_type()?;
    Ok((destination, get_value_source(tepl, 0)?))
}

fn get_value_source<'a>(tepl: &'a TeplContext, index: usize) -> RuleResult<&'a Tile> {
    tepl.get_typed_source(index, TypeSet::from_types(&[tepl.ty]))
}

/// Returns the origin (row LB0, column LB1) of `inner`'s valid region within `outer`'s, after checking that
/// it fits.
fn resolve_origin(tepl: &TeplContext, inner: &Descriptor, outer: &Descriptor) -> RuleResult<(u32, u32)> {
    let [row, column, _] = tepl.header.dimensions.map(|offset| offset.unwrap_or(0));
    let fits =
        row + inner.valid_rows <= outer.valid_rows && column + inner.valid_columns <= outer.valid_columns;
    tepl.check_rule(Rule::RegionInside, fits)?;
    Ok((row, column))
}

/// Returns `outer` with the valid rows and columns of `inner`.
fn make_window(inner: &Descriptor, outer: &Descriptor) -> Descriptor {
    Descriptor { valid_rows: inner.valid_rows, valid_columns: inner.valid_columns, ..*outer }
}

pub(super) fn execute_concat(tepl: &TeplContext) -> RuleResult<Tile> {
    let ((destination, left), right) = (allocate_and_get_source(tepl)?, get_value_source(tepl, 1)?);
    let ((rows, left_columns), (right_rows, right_columns)) =
        (left.descriptor.get_valid_extent(), right.descriptor.get_valid_extent());
    tepl.check_rule(Rule::SourcesAgree, rows == right_rows)?;
    tepl.check_rule(
        Rule::DestinationMatchesSource,
        destination.get_valid_extent() == (rows, left_columns + right_columns),
    )?;
    let [left_bits, right_bits] =
        [left_columns, right_columns].map(|columns| columns * destination.get_element_bits());
    Ok(tepl.build_result(destination, None, |pe, output, _| {
        let (left, right) = (left.to_dense(pe), right.to_dense(pe));
        for row in 0..rows {
            let start = row * (left_bits + right_bits);
            bits::copy_bits(output, start, &left, row * left_bits, left_bits);
            bits::copy_bits(output, start + left_bits, &right, row * right_bits, right_bits);
        }
    }))
}

pub(super) fn execute_extract(tepl: &TeplContext) -> RuleResult<Tile> {
    let (destination, source) = allocate_and_get_source(tepl)?;
    let origin = resolve_origin(tepl, &destination, &source.descriptor)?;
    let window = make_window(&destination, &source.descriptor);
    Ok(tepl.build_padded_result(destination, |pe, output, _| {
        output.copy_from_slice(&window.gather_region(&source.expect_payload(pe).bytes, origin))
    }))
}

/// Executes TINSERT, which preserves its first source's padding.
pub(super) fn execute_insert(tepl: &TeplContext) -> RuleResult<Tile> {
    let ((destination, base), inserted) = (allocate_and_get_source(tepl)?, get_value_source(tepl, 1)?);
    tepl.check_rule(Rule::SourceLayout, base.descriptor.layout == destination.layout)?;
    tepl.check_extent(&destination, base)?;
    let origin = resolve_origin(tepl, &inserted.descriptor, &destination)?;
    let mut result = Tile { descriptor: destination, payloads: Default::default() };
    for pe in tepl.mask.iter() {
        let mut payload = Payload::clone(base.expect_payload(pe));
        make_window(&inserted.descriptor, &destination).scatter_region(
            &inserted.to_dense(pe),
            &mut payload.bytes,
            origin,
        );
        result.payloads[pe] = Some(Arc::new(payload));
    }
    Ok(result)
}

pub(super) fn execute_image_to_column(tepl: &TeplContext) -> RuleResult<Tile> {
    tepl.allocate_destination(tepl.ty, tepl.shape)?;
    Err(Violation { rule: Rule::FeatureMap, address: 0 })
}

/// Converts each element of `indices`, in dense order, to an index into the dense form of `target`. The
/// element's value selects the row, and its own column selects the column.
fn resolve_indices(
    tepl: &TeplContext,
    indices: &Tile,
    pe: usize,
    target: &Descriptor,
) -> RuleResult<Vec<u32>> {
    let (dense, width) = (indices.to_dense(pe), indices.descriptor.get_element_bits());
    let is_signed = indices.descriptor.get_data_type().is_some_and(|ty| ty.is_signed_integer());
    let max_row = u64::from(target.valid_rows - 1).min(bits::make_low_mask(width - usize::from(is_signed)));
    let columns =
        (0..indices.descriptor.valid_columns).cycle().take(indices.descriptor.count_valid_elements());
    let to_dense_index = |(index, column)| {
        let row = bits::get_element(&dense, index, width);
        (row <= max_row).then(|| row as u32 * target.valid_columns + column)
    };
    tepl.checker.check_some(Rule::IndexInRange, columns.enumerate().map(to_dense_index).collect())
}

pub(super) fn execute_gather(tepl: &TeplContext) -> RuleResult<Tile> {
    let ((destination, source), indices) =
        (allocate_and_get_source(tepl)?, tepl.get_typed_source(1, INDEX_TYPES)?);
    tepl.check_rule(
        Rule::DestinationMatchesSource,
        destination.get_valid_extent() == indices.descriptor.get_valid_extent(),
    )?;
    tepl.check_rule(Rule::SourcesAgree, destination.valid_columns <= source.descriptor.valid_columns)?;
    let dense_indices = tepl.map_each_pe(|pe| resolve_indices(tepl, indices, pe, &source.descriptor))?;
    let width = destination.get_element_bits();
    Ok(tepl.build_result(destination, None, |pe, output, _| {
        let source = source.to_dense(pe);
        for (destination_index, &source_index) in dense_indices[pe].iter().enumerate() {
            bits::set_element(
                output,
                destination_index,
                width,
                bits::get_element(&source, source_index as usize, width),
            );
        }
    }))
}

/// Executes TSCATTER. Every result element that no index selects is zero, including the padding.
pub(super) fn execute_scatter(tepl: &TeplContext) -> RuleResult<Tile> {
    let ((destination, source), indices) =
        (allocate_and_get_source(tepl)?, tepl.get_typed_source(1, INDEX_TYPES)?);
    tepl.check_rule(
        Rule::SourcesAgree,
        source.descriptor.get_valid_extent() == indices.descriptor.get_valid_extent(),
    )?;
    tepl.check_rule(
        Rule::DestinationMatchesSource,
        destination.valid_columns == source.descriptor.valid_columns,
    )?;
    let dense_indices = tepl.map_each_pe(|pe| resolve_indices(tepl, indices, pe, &destination))?;
    tepl.check_each_pe(Rule::DistinctIndices, |pe| {
        let mut is_written = vec![false; destination.count_valid_elements()];
        dense_indices[pe]
            .iter()
            .all(|&dense_index| !std::mem::replace(&mut is_written[dense_index as usize], true))
    })?;
    let width = destination.get_element_bits();
    Ok(tepl.build_result(destination, Some(0), |pe, output, _| {
        let source = source.to_dense(pe);
        for (source_index, &destination_index) in dense_indices[pe].iter().enumerate() {
            bits::set_element(
                output,
                destination_index as usize,
                width,
                bits::get_element(&source, source_index, width),
            );
        }
    }))
}
