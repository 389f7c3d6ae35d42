//! The TEPL operations. Each function runs the checks that have priority over allocation, allocates the
//! destination, runs the remaining checks, and computes every selected PE's valid region in dense form.

mod context;
mod convert;
mod cube;
mod elementwise;
mod generate;
mod rearrange;
mod reduce;
mod sort;

use super::commit_context::CommitContext;
use super::rule::RuleResult;
use super::{Commit, Rule};
use crate::isa::{Action, DataType, IorPresence, Operation};
use context::TeplContext;

/// Checks and computes a TEPL block.
pub(super) fn execute_block(
    context: &CommitContext,
    operation: &'static Operation,
    ty: DataType,
    commit: &mut Commit,
) -> RuleResult {
    let schema = &operation.schema;
    context.check_rule(Rule::LocalOperands, context.header.shared_operands.is_empty())?;
    context.check_operand_counts(schema)?;
    let has_legal_bindings = schema.any_arrangement || context.has_bindings(schema.bindings);
    let has_legal_ior = match schema.ior_presence {
        IorPresence::Optional => true,
        IorPresence::Forbidden => context.header.scalar_binding.is_none(),
        IorPresence::Required => context.header.scalar_binding.is_some(),
    };
    if operation.action.is_cube() {
        context.check_attributes(schema)?;
        context.check_rule(Rule::RearrangementBindings, has_legal_bindings && has_legal_ior)?;
        if let [a, b, indices] = context.sources {
            // A view is a tile of its own.
            let is_distinct = |index, name| indices.0 != name || context.is_view(index) || context.is_view(2);
            context.check_rule(Rule::DistinctIndexTile, is_distinct(0, a.0) && is_distinct(1, b.0))?;
        }
    } else {
        context.check_rule(Rule::BindingArrangement, has_legal_bindings)?;
        context.check_rule(Rule::NoScalarBinding, has_legal_ior)?;
        context.check_attributes(schema)?;
    }

    let tepl = &TeplContext::new(context, operation, ty)?;
    let mut second_result = None;
    let first_result = match operation.action {
        Action::Binary(op) => elementwise::execute_binary(tepl, op),
        Action::BinaryScalar(op) => elementwise::execute_binary_scalar(tepl, op),
        Action::Unary(op) => elementwise::execute_unary(tepl, op),
        Action::Fma => elementwise::execute_fma(tepl),
        Action::Compare | Action::CompareScalar => elementwise::execute_compare(tepl),
        Action::Select | Action::SelectScalar => elementwise::execute_select(tepl),
        Action::Fill => generate::execute_fill(tepl),
        Action::Convert => convert::execute_convert(tepl),
        Action::Reduce(axis, reduction) => reduce::execute_reduce(tepl, axis, reduction),
        Action::Broadcast(axis) => reduce::execute_broadcast(tepl, axis),
        Action::Expand(axis, op) => reduce::execute_expand(tepl, axis, op),
        Action::ExpDif(axis) => reduce::execute_exponential_difference(tepl, axis),
        Action::Concat => rearrange::execute_concat(tepl),
        Action::Extract => rearrange::execute_extract(tepl),
        Action::Insert => rearrange::execute_insert(tepl),
        Action::ImageToColumn => rearrange::execute_image_to_column(tepl),
        Action::Sequence => generate::execute_sequence(tepl),
        Action::Triangle => generate::execute_triangle(tepl),
        Action::Histogram => reduce::execute_histogram(tepl),
        Action::Quantize | Action::Dequantize => convert::execute_quantize(tepl),
        Action::Sort => sort::execute_sort(tepl).map(|(values, indices)| {
            second_result = Some(indices);
            values
        }),
        Action::MergeSort => sort::execute_merge_sort(tepl),
        Action::Gather => rearrange::execute_gather(tepl),
        Action::Scatter => rearrange::execute_scatter(tepl),
        Action::Permute => cube::execute_permute(tepl),
        Action::Shuffle => cube::execute_shuffle(tepl),
        Action::Pack => cube::execute_pack(tepl),
        Action::Unpack => cube::execute_unpack(tepl),
    }?;
    context.push_results(commit, std::iter::once(first_result).chain(second_result));
    commit.raised_flags = tepl.raised_flags();
    commit.scalar =
        (schema.scalar_count > 0).then(|| std::array::from_fn(|pe| tepl.get_scalar_operand(pe, 0)));
    Ok(())
}
