//! The accesses of a block that has a data fault. A DUT with an AXI port finds such a fault only by making them.

use super::commit::evaluate_block;
use super::rule::{RuleChecker, Violation};
use super::{Commit, Model, Retire, Rule};
use crate::isa::{BlockKind, OpenBlock};
use std::sync::Arc;

impl Model {
    /// Returns the value of [`Retire::attempt`] for the open block, whose commit raised `violation`.
    pub(super) fn find_attempt(&self, start: OpenBlock, violation: Violation) -> Option<Arc<Commit>> {
        if self.profile.connection.axi.is_none() || !violation.rule.fault().has_address() {
            return None;
        }
        let checker = RuleChecker::with_deferred_rules(vec![Rule::AlignedElement, Rule::PermittedElement]);
        Some(Arc::new(evaluate_block(self, &checker, start).ok()?.commit))
    }

    /// Returns the data fault that a commit of the open block would raise now, with the block's accesses in
    /// [`Retire::attempt`] whether or not it faults. Returns `None` if the block would access no memory.
    pub(crate) fn preview_accesses(&self) -> Option<Retire> {
        let has_accesses =
            |block: &OpenBlock| !matches!(block.kind, BlockKind::Std | BlockKind::Tmov | BlockKind::Tepl(_));
        let checker = RuleChecker::with_deferred_rules(vec![Rule::AlignedElement, Rule::PermittedElement]);
        let attempt =
            Some(Arc::new(evaluate_block(self, &checker, self.open.filter(has_accesses)?).ok()?.commit));
        let violation = checker.into_deferred_violations().into_iter().next();
        let (fault, address) = violation.map(|violation| (violation.rule.fault(), violation.address)).unzip();
        Some(Retire { fault, address: address.unwrap_or(0), attempt, ..Retire::default() })
    }
}
