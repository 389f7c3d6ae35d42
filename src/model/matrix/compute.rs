//! Computes the destinations of a matrix block that has passed every check.

use super::MatrixOperands;
use crate::isa::{BlockKind, Flags, MatrixOperand, PES};
use crate::model::commit_context::CommitContext;
use crate::model::dense::TileBuilder;
use crate::model::{Descriptor, Tile, bits};
use crate::numeric::matrix::{MatrixInput, MatrixProduct, reduce_maxima};

/// Returns the tiles with the descriptors `destinations`: D, and then the enabled reductions.
pub(super) fn compute_results(
    context: &CommitContext,
    operands: &mut MatrixOperands,
    destinations: &[Descriptor],
    flags: &mut Flags,
) -> Vec<Tile> {
    let mut regions: [Vec<Vec<u8>>; PES] = Default::default();
    for pe in context.mask.iter() {
        regions[pe] = compute_regions(context, operands, pe, flags);
    }
    let build_tile = |(index, &descriptor): (usize, _)| {
        TileBuilder::new(descriptor, None).build_tile(|pe| std::mem::take(&mut regions[pe][index]))
    };
    destinations.iter().enumerate().map(build_tile).collect()
}

/// Returns the valid region of each destination on `pe`, in dense form, and records the accumulators.
fn compute_regions(
    context: &CommitContext,
    operands: &mut MatrixOperands,
    pe: usize,
    flags: &mut Flags,
) -> Vec<Vec<u8>> {
    use MatrixOperand::{A, B, Bias, C, CScale, Quant, RowMaxIn, ScaleA, ScaleB, Slope};
    let (signature, choices) = (operands.signature, &context.model.profile().model);
    let (kind, post, columns) =
        (BlockKind::Matrix(signature.form), signature.post, signature.columns as usize);
    let (options, accumulator_type) = (choices.get_numeric_options(kind), signature.accumulator_type);
    let [a, a_scales, b, b_scales, c, c_scales, bias, row_maxima] =
        [A, ScaleA, B, ScaleB, C, CScale, Bias, RowMaxIn].map(|operand| operands.read_matrix(operand, pe));
    let product = MatrixProduct {
        rows: signature.get_pe_rows() as usize,
        columns,
        depth: signature.depth as usize,
        a: MatrixInput {
            ty: signature.a_type,
            elements: &a.unwrap_or_default(),
            scales: a_scales.as_deref(),
        },
        b: MatrixInput {
            ty: signature.b_type,
            elements: &b.unwrap_or_default(),
            scales: b_scales.as_deref(),
        },
        c: c.as_deref(),
        c_scales: c_scales.as_deref(),
        bias: bias.as_deref(),
    };
    let accumulators = product.accumulate(options, choices.get_accumulation(kind), flags);

    let [quant_words, slope_words] = [Quant, Slope].map(|operand| operands.read_words(operand, pe));
    let width = signature.get_result_type().get_bit_width() as usize;
    let mut result = vec![0; (accumulators.len() * width).div_ceil(8)];
    for (index, (&accumulator, column)) in accumulators.iter().zip((0..columns).cycle()).enumerate() {
        let [quant_word, slope_word] =
            [&quant_words, &slope_words].map(|words| words[column.min(words.len() - 1)]);
        bits::set_element(
            &mut result,
            index,
            width,
            operands.converter.convert(accumulator, quant_word, slope_word, flags),
        );
    }

    let mut regions = vec![result];
    let mut reduce = |elements: &[u32], initial| {
        reduce_maxima(options, accumulator_type, elements, initial, post.uses_magnitudes, flags).to_le_bytes()
    };
    let rows = accumulators.chunks(columns);
    if post.has_row_max {
        let get_initial = |row| row_maxima.as_ref().map(|maxima| bits::get_element(maxima, row, 32) as u32);
        regions.push(
            rows.clone().enumerate().flat_map(|(index, row)| reduce(row, get_initial(index))).collect(),
        );
    }
    if post.has_group_max {
        let groups = rows.flat_map(|row| row.chunks(post.get_group_width() as usize));
        regions.push(groups.flat_map(|group| reduce(group, None)).collect());
    }
    operands.accumulators[pe] = accumulators;
    regions
}
