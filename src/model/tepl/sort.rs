//! TSORT and TMRGSORT. Both are stable, order NaNs last, and compare +0 and -0 as equal.

use super::TeplContext;
use crate::isa::{DataType, Flags, Layout};
use crate::model::rule::RuleResult;
use crate::model::{Rule, Shape, Tile, bits};
use crate::numeric::{self, ValueKind};

const DEFAULT_GROUP_WIDTH: usize = 32;
const MAX_GROUP_WIDTH: usize = 64;
const MAX_MERGED_ELEMENTS: u32 = 32768;

/// A source element, ordered by `key` and then by `position`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortEntry {
    key: u64,
    position: u32,
    value: u32,
}

/// Returns the valid elements of `source` on PE `pe`, numbered from `first_position`. A signalling NaN raises
/// NV.
fn read_sort_entries(tepl: &TeplContext, source: &Tile, pe: usize, first_position: u32) -> Vec<SortEntry> {
    let (dense, descending) = (source.to_dense(pe), tepl.get_scalar_operand(pe, 0) == 1);
    let entry = |index| {
        let value = bits::get_element(&dense, index, tepl.ty.get_bit_width() as usize);
        if numeric::classify_element(tepl.ty, value).kind == ValueKind::SignallingNan {
            tepl.raise_flags(Flags::NV);
        }
        SortEntry {
            key: numeric::compute_sort_key(tepl.ty, value, descending),
            position: first_position + index as u32,
            value: value as u32,
        }
    };
    (0..source.descriptor.count_valid_elements()).map(entry).collect()
}

fn write_values(tepl: &TeplContext, entries: &[SortEntry], output: &mut [u8]) {
    for (index, entry) in entries.iter().enumerate() {
        bits::set_element(output, index, tepl.ty.get_bit_width() as usize, entry.value.into());
    }
}

/// Executes TSORT. Returns the sorted values, and each value's original index within its group.
pub(super) fn execute_sort(tepl: &TeplContext) -> RuleResult<(Tile, Tile)> {
    tepl.check_flag_operand(0)?;
    let group = tepl.header.dimensions[0]
        .filter(|&width| width != 0)
        .map_or(DEFAULT_GROUP_WIDTH, |width| width as usize);
    tepl.check_rule(Rule::SortWidth, group <= MAX_GROUP_WIDTH)?;
    tepl.check_type()?;
    let source = tepl.get_row_major_source(0)?;
    tepl.check_capacity()?;
    let shape = source.descriptor.get_shape();
    let (values, indices) = (
        tepl.make_descriptor(0, tepl.ty, Layout::Nd, shape)?,
        tepl.make_descriptor(1, DataType::U32, Layout::Nd, shape)?,
    );
    tepl.check_extent(&values, source)?;
    tepl.check_extent(&indices, source)?;

    let sorted = tepl.map_each_pe(|pe| {
        let mut entries = read_sort_entries(tepl, source, pe, 0);
        for group in entries.chunks_mut(shape.valid_columns as usize).flat_map(|row| row.chunks_mut(group)) {
            (0..).zip(&mut *group).for_each(|(position, entry)| entry.position = position);
            group.sort_unstable();
        }
        Ok(entries)
    })?;
    let write_indices = |pe: usize, output: &mut [u8], _: &mut Flags| {
        output
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&sorted[pe])
            .for_each(|(output, entry)| *output = entry.position.to_le_bytes());
    };
    let values = tepl.build_result(values, None, |pe, output, _| write_values(tepl, &sorted[pe], output));
    Ok((values, tepl.build_result(indices, None, write_indices)))
}

pub(super) fn execute_merge_sort(tepl: &TeplContext) -> RuleResult<Tile> {
    tepl.check_flag_operand(0)?;
    tepl.check_type()?;
    let (left, right) = (tepl.get_row_major_source(0)?, tepl.get_row_major_source(1)?);
    let valid_columns = left.descriptor.valid_columns + right.descriptor.valid_columns;
    let are_single_rows = left.descriptor.valid_rows == 1 && right.descriptor.valid_rows == 1;
    tepl.check_rule(Rule::MergeShape, are_single_rows && valid_columns <= MAX_MERGED_ELEMENTS)?;

    let merged = tepl.map_each_pe(|pe| {
        let runs = [
            read_sort_entries(tepl, left, pe, 0),
            read_sort_entries(tepl, right, pe, left.descriptor.valid_columns),
        ];
        tepl.check_rule(Rule::MergeOrder, runs.iter().all(|run| run.is_sorted()))?;
        let mut entries = runs.concat();
        // The stable sort finds the two runs and merges them in linear time.
        entries.sort();
        Ok(entries)
    })?;
    let shape = Shape { valid_columns, valid_rows: 1, columns: valid_columns.next_power_of_two() };
    Ok(tepl.build_result(tepl.allocate_destination(tepl.ty, shape)?, None, |pe, output, _| {
        write_values(tepl, &merged[pe], output)
    }))
}
