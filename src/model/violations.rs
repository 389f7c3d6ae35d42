//! Finds the rules that a faulting block violates besides the one with the highest priority.
//!
//! A commit attempt stops at the first violation. This module runs the same checks independently.

use super::commit_context::CommitContext;
use super::rule::{RuleChecker, RuleResult};
use super::transfer::{check_alignment, check_permission};
use super::{Model, Rule, RuleSet};
use crate::isa::{AttributeSet, BlockKind, DimensionMode, OpenBlock, Schema};

/// The `B.DATR` fields that are not checked here. For a transfer, their legality depends on whether its form
/// is Local, Shared or CUBE.
const UNCHECKED_ATTRIBUTES: AttributeSet =
    AttributeSet::PAD.union(AttributeSet::TYPE).union(AttributeSet::LAYOUT);

impl Model {
    /// Returns rules that the open tile block violates, regardless of their priority.
    ///
    /// Only rules that can be evaluated without a legal shape are checked, and only the base address of a
    /// Local transfer. The set therefore need not contain the rule in [`Model::last_rules`].
    pub fn find_violated_rules(&self) -> RuleSet {
        let Some(block) = self.open.filter(|block| block.kind != BlockKind::Std) else {
            return RuleSet::default();
        };
        let checker = RuleChecker::default();
        let context = CommitContext::new(self, &checker);
        let (header, schema) = (&self.header, block.kind.get_schema());
        let sources_exist =
            header.iter_source_names().try_for_each(|name| context.find_source(name).map(drop));
        if !block.kind.get_required_units().is_empty() {
            // The PEs on which a cooperative block allocates depend on a legal LB0.
            let pools = header.shared_operands.is_empty().then(|| context.check_pool_capacity());
            let results = [sources_exist, context.check_hand_capacity()].into_iter().chain(pools);
            return results.filter_map(|result| Some(result.err()?.rule)).collect();
        }
        let mut results = vec![
            sources_exist,
            context.check_unused_scalars(&schema),
            context
                .check_attributes(&Schema { attributes: schema.attributes | UNCHECKED_ATTRIBUTES, ..schema }),
            context.check_hand_capacity(),
            context.check_pool_capacity(),
            checker.check_rule(Rule::NoTrapAfterCommit, !header.has_trap()),
        ];
        if matches!(schema.dimensions, DimensionMode::Explicit | DimensionMode::Defaulted) {
            results.push(context.check_nonzero_dimensions());
        }
        // With type 0, an operation that inherits its dimensions does not check the `BSTART`'s type.
        let is_type_overridden = schema.dimensions == DimensionMode::Inherited && header.has_type_zero();
        if !is_type_overridden && schema.dimensions != DimensionMode::Ignored {
            results.extend(
                block.get_data_type().map(|ty| context.check_legal_type(block.kind.get_legal_types(), ty)),
            );
        }
        if !header.local_bindings.is_empty() {
            results.push(context.check_last_binding());
            if matches!(block.kind, BlockKind::Tload | BlockKind::Tstore) {
                results.extend(check_base_addresses(&context, block));
            }
        }
        results.into_iter().filter_map(|result| Some(result.err()?.rule)).collect()
    }
}

/// Checks the alignment and the permission of the base address of a TLOAD or TSTORE on each selected PE.
pub(super) fn check_base_addresses(
    context: &CommitContext,
    block: OpenBlock,
) -> impl Iterator<Item = RuleResult> {
    let is_store = block.kind == BlockKind::Tstore;
    // A store's elements have the type of its source, not of its `BSTART`.
    let source = context.header.iter_source_names().find_map(|name| context.model.tile(name));
    let source_type = source.filter(|_| is_store).and_then(|tile| tile.descriptor.get_data_type());
    let element_bytes =
        source_type.or(block.get_data_type()).map_or(1, |ty| ty.get_bit_width().div_ceil(8).into());
    context.mask.iter().flat_map(move |pe| {
        let base = context.read_scalar(pe, 0).unwrap_or(0);
        [
            check_alignment(context, base, element_bytes),
            check_permission(context, base, 1, element_bytes, is_store),
        ]
    })
}
