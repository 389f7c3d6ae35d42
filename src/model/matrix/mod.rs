//! The matrix unit: the TMATMUL and TGEMV forms.
//!
//! `header` checks what the commands alone determine, `operands` binds and checks the sources, and `compute`
//! passes them to [`crate::numeric::matrix`]. The calls below are in the order of the faults' priority.

mod compute;
mod header;
mod operands;

pub use operands::MatrixOperands;

use super::commit_context::{CommitContext, CommitEffects};
use super::indexed::{ViewFormat, apply_views};
use super::rule::RuleResult;
use super::{Descriptor, Rule, Shape};
use crate::isa::{DataType, Layout, MatrixForm, MatrixOperand, MatrixSignature, TileName};
use std::sync::Arc;

/// Checks and computes a matrix block that has an effective binder or no binder. `context` has no sources.
pub(super) fn execute_block(
    context: &CommitContext,
    form: MatrixForm,
    a_type: DataType,
    effects: &mut CommitEffects,
) -> RuleResult {
    let signature = header::check_header(context, form, a_type)?;
    let bindings = context.header.shared_operands.iter().map(|operand| operand.binding);
    let mut registers = bindings.filter(|binding| binding.size_code == 0).map(|binding| binding.register);
    effects.waiting_register =
        registers.find(|&register| context.model.tile(TileName::Shared(register)).is_none());
    if effects.waiting_register.is_some() {
        return Ok(());
    }
    let mut operands = MatrixOperands::new(signature, context.data_attributes);
    let shared_sources = operands.bind_shared(context)?;
    if signature.is_cooperative() {
        context
            .check_rule(Rule::EqualRowCounts, signature.total_rows.is_multiple_of(signature.get_pe_rows()))?;
    }

    let context = &CommitContext { mask: signature.get_active_pes(context.mask), ..*context };
    let mut sources = context.resolve_sources()?;
    let get_view_format = |index| match signature.iter_local_operands().nth(index) {
        Some(bias @ MatrixOperand::Bias) if signature.allows_view(bias) => ViewFormat::RowMajor,
        _ => ViewFormat::Cube,
    };
    let views = apply_views(context, &mut sources, get_view_format)?;
    let context = &CommitContext { sources: &sources, views: &views, ..*context };
    let layout = operands.bind_local(context)?;
    operands.check_values(context)?;
    let destinations = allocate_destinations(context, &signature, layout)?;

    let commit = &mut effects.commit;
    let results = compute::compute_results(context, &mut operands, &destinations, &mut commit.raised_flags);
    context.push_results(commit, results);
    commit.mask = context.mask;
    commit.operation_count =
        u64::from(signature.get_pe_rows()) * u64::from(signature.columns) * u64::from(signature.depth);
    commit.matrix = Some(Arc::new(operands));
    sources.extend(shared_sources);
    commit.sources = sources;
    Ok(())
}

/// Returns the descriptors of D, and of RowMax and GroupMax if they are enabled.
fn allocate_destinations(
    context: &CommitContext,
    signature: &MatrixSignature,
    layout: Layout,
) -> RuleResult<Vec<Descriptor>> {
    context.check_capacity()?;
    let (post, accumulator_type) = (signature.post, signature.accumulator_type);
    let formats = [
        Some((signature.get_result_type(), layout, signature.columns)),
        post.has_row_max.then_some((accumulator_type, Layout::Nd, 1)),
        post.has_group_max.then(|| (accumulator_type, Layout::Nd, signature.count_column_groups())),
    ];
    let make_descriptor = |(index, (ty, layout, columns))| {
        let shape = Shape { valid_rows: signature.get_pe_rows(), valid_columns: columns, columns };
        context.make_descriptor(index, ty, layout, shape)
    };
    formats.into_iter().flatten().enumerate().map(make_descriptor).collect()
}
