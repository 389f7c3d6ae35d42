//! The indexed unit: the gathers and scatters, TPREFETCH, GMOV, and views of Local tiles.

mod addresses;
mod lanes;
mod peer_move;
mod prefetch;
mod view;

pub(crate) use addresses::{LaneAddresses, compute_element_offset};
pub(crate) use view::ViewFormat;
pub(super) use view::apply_views;

use super::commit_context::CommitContext;
use super::rule::RuleResult;
use super::{Commit, Rule};
use crate::isa::{DataType, IndexedForm, IorPresence, MAX_LANES};
use addresses::extend_index;

/// Checks and computes a block of the indexed unit.
pub(super) fn execute_block(
    context: &CommitContext,
    form: IndexedForm,
    ty: DataType,
    commit: &mut Commit,
) -> RuleResult {
    let (schema, header) = (&form.get_schema(), context.header);
    let has_legal_bindings = header.shared_operands.is_empty() && context.has_bindings(schema.bindings);
    context.check_rule(Rule::IndexedBindings, has_legal_bindings)?;
    let has_required_ior = schema.ior_presence != IorPresence::Required || header.scalar_binding.is_some();
    context.check_rule(Rule::IndexedScalars, has_required_ior && context.are_unused_scalars_zero(schema))?;
    context.check_attributes(schema)?;
    context.check_rule(Rule::IndexedLayoutCode, !context.has_cube_layout_code())?;
    context.check_legal_type(form.get_legal_types(), ty)?;
    let shape = context.resolve_shape(schema)?;
    if form == IndexedForm::PeerMove {
        return peer_move::execute_peer_move(context, ty, commit);
    }

    let lane_count = shape.valid_rows * shape.valid_columns;
    let has_legal_columns = shape.columns.is_power_of_two() && shape.valid_columns <= shape.columns;
    context.check_rule(Rule::LaneShape, has_legal_columns && lane_count <= MAX_LANES)?;
    commit.operation_count = lane_count.into();
    if form == IndexedForm::Prefetch {
        prefetch::execute_prefetch(context, ty, shape, commit)
    } else {
        lanes::execute_lanes(context, form, ty, shape, commit)
    }
}
