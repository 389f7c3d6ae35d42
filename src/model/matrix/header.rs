//! The checks of a matrix block that read no tile and no GPR.

use crate::isa::{DataType, MAX_TOTAL_ROWS, MatrixForm, MatrixSignature, PeMask, Schema, SharedInputs};
use crate::model::Rule;
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;

/// Checks the types, the binders, the attributes and the dimensions, and returns the block's signature.
pub(super) fn check_header(
    context: &CommitContext,
    form: MatrixForm,
    a_type: DataType,
) -> RuleResult<MatrixSignature> {
    let (header, checker) = (context.header, context.checker);
    for operand in header.shared_operands.iter().filter(|operand| operand.binding.size_code != 0) {
        let has_one_issuer = operand.binding.mode.to_mask().0.is_power_of_two();
        context.check_rule(Rule::SingleIssuer, has_one_issuer || operand.writer.is_some())?;
    }
    let post = checker.check_some(Rule::FpatrGiven, header.post_processing)?;
    let b_type = context.data_attributes.ty.unwrap_or(a_type);
    let (accumulator_type, b_types) = checker.check_some(Rule::LegalType, form.find_input_class(a_type))?;
    context.check_rule(Rule::MatrixTypePair, b_types.contains(b_type))?;

    let [total_rows, columns, depth] = header.dimensions.map(|dimension| dimension.unwrap_or(1));
    let signatures = SharedInputs::ALL.map(|shared_inputs| MatrixSignature {
        form,
        a_type,
        b_type,
        accumulator_type,
        post,
        shared_inputs,
        total_rows,
        columns,
        depth,
    });
    let signature = signatures.into_iter().find(|signature| {
        signature.iter_shared_operands().count() == header.shared_operands.len()
            && !(form.is_vector && signature.is_cooperative())
    });
    let signature = checker.check_some(Rule::MatrixSharedCount, signature)?;
    context.check_rule(
        Rule::MatrixSourceCount,
        header.iter_source_names().count() == signature.iter_local_operands().count(),
    )?;
    context.check_rule(
        Rule::MatrixDestinationCount,
        context.iter_destinations().count() == post.count_destinations(),
    )?;
    context.check_rule(Rule::MatrixLastBinding, header.is_terminated())?;
    let schema = &Schema { scalar_count: post.count_scalars(), ..Schema::MATRIX };
    context.check_rule(Rule::MatrixUnusedScalars, context.are_unused_scalars_zero(schema))?;
    context.check_attributes(schema)?;

    context.check_nonzero_dimensions()?;
    if form.is_vector {
        context.check_rule(Rule::VectorHasOneRow, total_rows == 1)?;
    }
    if signature.is_cooperative() {
        let has_legal_dimensions =
            total_rows <= MAX_TOTAL_ROWS && columns.is_power_of_two() && depth.is_power_of_two();
        context.check_rule(Rule::CooperativeDimensions, has_legal_dimensions)?;
        context
            .check_rule(Rule::CommonMask, header.shared_operands[0].binding.mode.to_mask() == context.mask)?;
        context.check_rule(Rule::CooperativeMask, context.mask == PeMask::ALL)?;
    }
    Ok(signature)
}
