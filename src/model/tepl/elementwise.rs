//! Arithmetic, comparison and selection, element by element.

use super::TeplContext;
use crate::isa::TileType;
use crate::model::rule::RuleResult;
use crate::model::{Descriptor, Rule, Tile, bits};
use crate::numeric::{self, BinaryOp, Comparison, UnaryOp, bulk};

/// Allocates the destination of an operation with only tile operands, and then checks its sources.
fn allocate_then_check_sources(tepl: &TeplContext) -> RuleResult<Descriptor> {
    let destination = tepl.allocate_destination(tepl.ty, tepl.shape)?;
    tepl.check_type()?;
    for index in 0..tepl.sources.len() {
        tepl.check_extent(&destination, tepl.get_numeric_source(index)?)?;
    }
    Ok(destination)
}

pub(super) fn execute_binary(tepl: &TeplContext, op: BinaryOp) -> RuleResult<Tile> {
    let destination = allocate_then_check_sources(tepl)?;
    let (left, right) = (tepl.get_source(0), tepl.get_source(1));
    tepl.check_divisors(op, right)?;
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        tepl.numerics.compute_binary_slice(
            op,
            tepl.ty,
            [&left.to_dense(pe), &right.to_dense(pe)],
            output,
            flags,
        );
    }))
}

pub(super) fn execute_unary(tepl: &TeplContext, op: UnaryOp) -> RuleResult<Tile> {
    let destination = allocate_then_check_sources(tepl)?;
    let source = tepl.get_source(0);
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        tepl.numerics.compute_unary_slice(op, tepl.ty, &source.to_dense(pe), output, flags)
    }))
}

pub(super) fn execute_fma(tepl: &TeplContext) -> RuleResult<Tile> {
    let destination = allocate_then_check_sources(tepl)?;
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        let [left, right, addend] = [0, 1, 2].map(|index| tepl.get_source(index).to_dense(pe));
        tepl.numerics.compute_fma_slice(tepl.ty, [&left, &right, &addend], output, flags);
    }))
}

/// Returns the scalar operand on PE `pe`, truncated to the element width.
fn get_scalar_element(tepl: &TeplContext, pe: usize) -> u64 {
    tepl.get_scalar_operand(pe, 0) & bits::make_low_mask(tepl.ty.get_bit_width() as usize)
}

fn check_scalar(tepl: &TeplContext) -> RuleResult {
    tepl.check_each_pe(Rule::WellFormedScalar, |pe| {
        numeric::is_well_formed(tepl.ty, get_scalar_element(tepl, pe))
    })
}

pub(super) fn execute_binary_scalar(tepl: &TeplContext, op: BinaryOp) -> RuleResult<Tile> {
    tepl.check_type()?;
    let left = tepl.get_numeric_source(0)?;
    check_scalar(tepl)?;
    if tepl.is_integer_division(op) {
        tepl.check_each_pe(Rule::NonzeroDivisor, |pe| get_scalar_element(tepl, pe) != 0)?;
    }
    Ok(tepl.build_padded_result(tepl.allocate_with_extent(tepl.ty, left)?, |pe, output, flags| {
        tepl.numerics.compute_binary_scalar_slice(
            op,
            tepl.ty,
            &left.to_dense(pe),
            get_scalar_element(tepl, pe),
            output,
            flags,
        );
    }))
}

fn check_same_extent(tepl: &TeplContext, left: &Tile, right: &Tile) -> RuleResult {
    tepl.check_rule(Rule::SourcesAgree, left.descriptor.has_same_extent(&right.descriptor))
}

/// Executes TCMP or TCMPS. The predicate has its source's rows and columns, regardless of its SizeCode.
pub(super) fn execute_compare(tepl: &TeplContext) -> RuleResult<Tile> {
    tepl.check_type()?;
    let left = tepl.get_numeric_source(0)?;
    let right = (tepl.sources.len() == 2).then(|| tepl.get_numeric_source(1)).transpose()?;
    match right {
        Some(right) => check_same_extent(tepl, left, right)?,
        None => check_scalar(tepl)?,
    }
    tepl.check_capacity()?;
    let (size_code, mask) = (tepl.get_size_code(0), tepl.mask);
    let destination = Descriptor { ty: TileType::Predicate, size_code, mask, ..left.descriptor };
    tepl.check_rule(
        Rule::ShapeFits,
        destination.rows * destination.columns <= destination.get_capacity_bytes() * 8,
    )?;

    let comparison = Comparison::ALL[usize::from(tepl.data_attributes.comparison)];
    Ok(tepl.build_padded_result(destination, |pe, output, flags| match right {
        Some(right) => tepl.numerics.compare_slices(
            comparison,
            tepl.ty,
            [&left.to_dense(pe), &right.to_dense(pe)],
            output,
            flags,
        ),
        None => tepl.numerics.compare_slice_with_scalar(
            comparison,
            tepl.ty,
            &left.to_dense(pe),
            get_scalar_element(tepl, pe),
            output,
            flags,
        ),
    }))
}

/// Executes TSEL or TSELS.
pub(super) fn execute_select(tepl: &TeplContext) -> RuleResult<Tile> {
    tepl.check_type()?;
    let (predicate, true_source) = (tepl.get_source(0), tepl.get_shaped_source(1)?);
    tepl.check_rule(Rule::SourceType, predicate.descriptor.ty == TileType::Predicate)?;
    check_same_extent(tepl, predicate, true_source)?;
    let false_source = (tepl.sources.len() == 3).then(|| tepl.get_shaped_source(2)).transpose()?;
    match false_source {
        Some(false_source) => check_same_extent(tepl, true_source, false_source)?,
        // TSEL only copies bits, but TSELS checks its tile as every tile-scalar operation does.
        None => tepl.check_well_formed(true_source)?,
    }
    let width = tepl.ty.get_bit_width() as usize;
    Ok(tepl.build_padded_result(tepl.allocate_with_extent(tepl.ty, true_source)?, |pe, output, _| {
        match false_source {
            Some(false_source) => output.copy_from_slice(&false_source.to_dense(pe)),
            None => bulk::fill_elements(tepl.ty, get_scalar_element(tepl, pe), output),
        }
        let copy_selected = match width {
            8 => copy_selected_elements::<1>,
            16 => copy_selected_elements::<2>,
            32 => copy_selected_elements::<4>,
            _ => copy_selected_elements::<8>,
        };
        copy_selected(&predicate.to_dense(pe), &true_source.to_dense(pe), output);
    }))
}

/// Copies the `N`-byte elements of `source` whose bits are set in `predicate`.
fn copy_selected_elements<const N: usize>(predicate: &[u8], source: &[u8], output: &mut [u8]) {
    let groups = output.as_chunks_mut::<N>().0.chunks_mut(8).zip(source.as_chunks::<N>().0.chunks(8));
    for ((output, source), predicate_byte) in groups.zip(predicate) {
        for (bit, (output, source)) in output.iter_mut().zip(source).enumerate() {
            *output = std::hint::select_unpredictable(predicate_byte >> bit & 1 != 0, *source, *output);
        }
    }
}
