//! Reductions of rows and columns, their broadcasts, and THISTOGRAM.

use super::TeplContext;
use crate::isa::{ARITHMETIC_TYPES, Axis, DataType, Layout, TypeSet};
use crate::model::rule::RuleResult;
use crate::model::{Rule, Shape, Tile, bits};
use crate::numeric::bulk::{self, StridedRegion};
use crate::numeric::{BinaryOp, Reduction};

/// Returns the shape that has one element for each row or column of `shape`, as `axis` selects.
fn get_reduced_shape(axis: Axis, shape: Shape) -> Shape {
    match axis {
        Axis::Row => Shape { valid_columns: 1, columns: 1, ..shape },
        Axis::Column => Shape { valid_rows: 1, ..shape },
    }
}

pub(super) fn execute_reduce(tepl: &TeplContext, axis: Axis, reduction: Reduction) -> RuleResult<Tile> {
    // The narrower set of types that ARGMAX and ARGMIN take is checked only after allocation.
    tepl.check_rule(Rule::LegalType, ARITHMETIC_TYPES.contains(tepl.ty))?;
    let source = tepl.get_numeric_source(0)?;
    let ty = if matches!(reduction, Reduction::ArgMax | Reduction::ArgMin) { DataType::U32 } else { tepl.ty };
    let destination = tepl.allocate_destination(ty, get_reduced_shape(axis, tepl.shape))?;
    tepl.check_type()?;
    let (rows, columns) = source.descriptor.get_valid_extent();
    let region = StridedRegion { rows, columns, stride: tepl.shape.columns as usize };
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        let source = &source.expect_payload(pe).bytes;
        tepl.numerics.reduce_region((axis, reduction), tepl.ty, source, region, output, flags)
    }))
}

/// Checks and returns the block's last source, which is broadcast across the result.
fn get_broadcast_source<'a>(tepl: &'a TeplContext, axis: Axis) -> RuleResult<&'a Tile> {
    tepl.check_type()?;
    let source = tepl.get_row_major_source(tepl.sources.len() - 1)?;
    tepl.check_rule(
        Rule::BroadcastShape,
        source.descriptor.get_shape() == get_reduced_shape(axis, tepl.shape),
    )?;
    tepl.check_well_formed(source)?;
    Ok(source)
}

/// Fills `output`, a dense region of the block's shape, by broadcasting the column or row `values`.
fn broadcast_values(tepl: &TeplContext, axis: Axis, values: &[u8], output: &mut [u8]) {
    let width = tepl.ty.get_bit_width() as usize;
    for (index, row) in output.chunks_exact_mut(tepl.shape.valid_columns as usize * width / 8).enumerate() {
        match axis {
            Axis::Row => bulk::fill_elements(tepl.ty, bits::get_element(values, index, width), row),
            Axis::Column => row.copy_from_slice(values),
        }
    }
}

pub(super) fn execute_broadcast(tepl: &TeplContext, axis: Axis) -> RuleResult<Tile> {
    let source = get_broadcast_source(tepl, axis)?;
    let destination = tepl.allocate_result(tepl.ty)?;
    Ok(tepl.build_padded_result(destination, |pe, output, _| {
        broadcast_values(tepl, axis, &source.to_dense(pe), output)
    }))
}

pub(super) fn execute_expand(tepl: &TeplContext, axis: Axis, op: BinaryOp) -> RuleResult<Tile> {
    let (right, left) = (get_broadcast_source(tepl, axis)?, tepl.get_numeric_source(0)?);
    tepl.check_divisors(op, right)?;
    let destination = tepl.allocate_with_extent(tepl.ty, left)?;
    let mut broadcast = vec![0; left.descriptor.get_dense_bytes()];
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        broadcast_values(tepl, axis, &right.to_dense(pe), &mut broadcast);
        tepl.numerics.compute_binary_slice(op, tepl.ty, [&left.to_dense(pe), &broadcast], output, flags);
    }))
}

pub(super) fn execute_exponential_difference(tepl: &TeplContext, axis: Axis) -> RuleResult<Tile> {
    let result_type = tepl.resolve_result_type()?;
    let (right, left) = (get_broadcast_source(tepl, axis)?, tepl.get_numeric_source(0)?);
    let destination = tepl.allocate_with_extent(result_type, left)?;
    let mut broadcast = vec![0; left.descriptor.get_dense_bytes()];
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        broadcast_values(tepl, axis, &right.to_dense(pe), &mut broadcast);
        let left = left.to_dense(pe);
        tepl.numerics.compute_expdif_slice(tepl.ty, result_type, [&left, &broadcast], output, flags);
    }))
}

/// Executes THISTOGRAM. The element width comes from the source's type, not from the block's type.
pub(super) fn execute_histogram(tepl: &TeplContext) -> RuleResult<Tile> {
    const BIN_COUNT: u32 = 256;
    tepl.check_rule(Rule::LegalSecondType, tepl.header.data_attributes.is_some())?;
    let result_type = tepl.resolve_result_type()?;
    let (source, filter) = (
        tepl.get_typed_source(0, tepl.operation.types)?,
        tepl.get_typed_source(1, TypeSet::from_types(&[DataType::U8]))?,
    );
    tepl.check_rule(Rule::SourceLayout, source.descriptor.layout == Layout::Nd)?;
    let (width, byte) = (source.descriptor.get_element_bits(), u32::from(tepl.data_attributes.pad));
    let bytes_above =
        tepl.checker.check_some(Rule::HistogramByte, (width as u32 / 8 - 1).checked_sub(byte))?;
    // A U16 source has a filter byte for each row. A U32 source has one prefix, highest byte first.
    let valid_rows = source.descriptor.valid_rows;
    let filter_rows = |row| if width == 16 { row..row + bytes_above } else { 0..bytes_above };
    let required_rows = filter_rows(valid_rows - 1);
    tepl.check_rule(
        Rule::HistogramFilter,
        required_rows.is_empty() || required_rows.end <= filter.descriptor.valid_rows,
    )?;

    let destination = tepl.allocate_destination(
        result_type,
        Shape { valid_columns: BIN_COUNT, valid_rows, columns: BIN_COUNT },
    )?;
    let columns = source.descriptor.get_valid_extent().1;
    Ok(tepl.build_result(destination, None, |pe, output, _| {
        let values = source.to_dense(pe);
        for (row, output) in (0..).zip(output.as_chunks_mut::<4>().0.chunks_mut(BIN_COUNT as usize)) {
            let prefix = filter_rows(row)
                .filter_map(|filter_row| filter.element(pe, filter_row, 0))
                .fold(0, |high, low| high << 8 | low);
            let mut counts = [0u32; BIN_COUNT as usize];
            for column in 0..columns {
                let value = bits::get_element(&values, row as usize * columns + column, width) >> (8 * byte);
                counts[usize::from(value as u8)] += u32::from(value >> 8 == prefix);
            }
            let mut total = 0;
            for (output, count) in output.iter_mut().zip(counts) {
                total += count;
                *output = total.to_le_bytes();
            }
        }
    }))
}
