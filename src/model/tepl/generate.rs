//! The operations that have no source tile: TEXPANDS, TCI and TTRI.

use super::TeplContext;
use crate::model::rule::RuleResult;
use crate::model::{Rule, Tile, bits};
use crate::numeric::{self, bulk};

const MAX_DIAGONAL: u64 = 65535;

pub(super) fn execute_fill(tepl: &TeplContext) -> RuleResult<Tile> {
    let destination = tepl.allocate_destination(tepl.ty, tepl.shape)?;
    tepl.check_type()?;
    Ok(tepl.build_padded_result(destination, |pe, output, _| {
        bulk::fill_elements(tepl.ty, tepl.get_scalar_operand(pe, 0), output)
    }))
}

pub(super) fn execute_sequence(tepl: &TeplContext) -> RuleResult<Tile> {
    tepl.check_flag_operand(1)?;
    tepl.check_rule(
        Rule::GeneratedShape,
        tepl.shape.valid_columns <= tepl.shape.columns && tepl.shape.valid_rows == 1,
    )?;
    let destination = tepl.allocate_destination(tepl.ty, tepl.shape)?;
    tepl.check_type()?;
    Ok(tepl.build_result(destination, None, |pe, output, _| {
        let (first, step) =
            (tepl.get_scalar_operand(pe, 0), if tepl.get_scalar_operand(pe, 1) == 1 { -1 } else { 1 });
        for column in 0..destination.count_valid_elements() {
            bits::set_element(
                output,
                column,
                destination.get_element_bits(),
                first.wrapping_add_signed(step * column as i64),
            );
        }
    }))
}

pub(super) fn execute_triangle(tepl: &TeplContext) -> RuleResult<Tile> {
    let diagonal = |pe| tepl.get_scalar_operand(pe, 0) as i64;
    tepl.check_flag_operand(1)?;
    tepl.check_each_pe(Rule::DiagonalRange, |pe| diagonal(pe).unsigned_abs() <= MAX_DIAGONAL)?;
    tepl.check_rule(Rule::GeneratedShape, tepl.shape.valid_columns <= tepl.shape.columns)?;
    let destination = tepl.allocate_destination(tepl.ty, tepl.shape)?;
    tepl.check_type()?;
    let (width, columns, one) =
        (destination.get_element_bits(), destination.get_valid_extent().1, numeric::encode_one(tepl.ty));
    let offset = |column: i64| column.clamp(0, columns as i64) as usize * width / 8;
    Ok(tepl.build_result(destination, None, |pe, output, _| {
        let is_upper = tepl.get_scalar_operand(pe, 1) == 1;
        for (boundary, row) in (diagonal(pe)..).zip(output.chunks_mut(columns * width / 8)) {
            let ones = if is_upper { &mut row[offset(boundary)..] } else { &mut row[..offset(boundary + 1)] };
            bulk::fill_elements(tepl.ty, one, ones);
        }
    }))
}
