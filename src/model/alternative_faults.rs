//! The faults that a command may report under `fault_priority = "any"`.
//!
//! A commit attempt stops at the first violation. This module repeats the attempt past each violation that leaves
//! the later checks meaningful, and adds the checks of `violations`, which need no legal operands. A cause that
//! neither can establish is not accepted.

#[cfg(test)]
mod tests;

use super::commit::evaluate_block;
use super::commit_context::CommitContext;
use super::rule::{RuleChecker, Violation};
use super::violations::check_base_addresses;
use super::{Commit, MemoryRun, Model, Rule};
use crate::isa::{AttributeSet, BlockKind, Command, Fault, OpenBlock};
use crate::profile::FaultPriority;
use crate::stimulus::MAX_LOCAL_SIZE_CODE;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The rules on which no later check or computation depends.
const DEFERRABLE_RULES: &[Rule] = &[
    Rule::BindingBeforeLast,
    Rule::FourLocalBindings,
    Rule::FourSharedBindings,
    Rule::DistinctSharedRegisters,
    Rule::UnusedScalarFields,
    Rule::DistinctIndexTile,
    Rule::BindingArrangement,
    Rule::NoScalarBinding,
    Rule::WellFormedElements,
    Rule::WellFormedScalar,
    Rule::NonzeroDivisor,
    Rule::NoCanonicalize,
    Rule::FlagOperand,
    Rule::SharedPoolHasRoom,
    Rule::HandHasRoom,
    Rule::PoolHasRoom,
    Rule::AlignedElement,
    Rule::PermittedElement,
    Rule::NoReductionOnMatrix,
    Rule::MatrixLastBinding,
    Rule::MatrixUnusedScalars,
    Rule::TransposeOfShared,
    Rule::AccumulatorAlias,
    Rule::AccumulatorSize,
    Rule::CScaleAlias,
];

/// The faults whose causes are present in a command or its block.
#[derive(Clone, Debug, Default)]
pub struct AlternativeFaults {
    /// The addresses that each fault may report.
    faults: BTreeMap<Fault, Vec<u64>>,
}

impl AlternativeFaults {
    /// Iterates over the faults.
    pub fn iter_faults(&self) -> impl Iterator<Item = Fault> {
        self.faults.keys().copied()
    }

    /// Returns whether the element at `address` raises the data fault `fault`.
    pub fn has_address(&self, fault: Fault, address: u64) -> bool {
        self.faults.get(&fault).is_some_and(|addresses| addresses.contains(&address))
    }
}

impl FromIterator<Violation> for AlternativeFaults {
    fn from_iter<I: IntoIterator<Item = Violation>>(violations: I) -> Self {
        let mut faults = BTreeMap::new();
        for Violation { rule, address } in violations {
            let fault = rule.fault();
            faults.entry(fault).or_insert_with(Vec::new).extend(fault.has_address().then_some(address));
        }
        Self { faults }
    }
}

impl Model {
    /// Returns whether the open block may report another fault than that of `violation`.
    fn allows_alternatives(&self, violation: Violation) -> bool {
        let allows_any =
            |block: OpenBlock| self.profile.model.get_fault_priority(block.kind) == FaultPriority::Any;
        self.open.is_some_and(allows_any) && violation.rule.fault() != Fault::Unsupported
    }

    /// Returns the faults that the header command `command`, which raised `violation`, may report.
    #[cold]
    pub(super) fn find_header_faults(
        &self,
        command: Command,
        violation: Violation,
    ) -> Option<Arc<AlternativeFaults>> {
        if !self.allows_alternatives(violation) {
            return None;
        }
        let checker = RuleChecker::with_deferred_rules([DEFERRABLE_RULES, &[Rule::CommonMask]].concat());
        let result = match command {
            Command::Iot(binding) => self.header.clone().bind_local(&checker, binding),
            Command::Ios(binding) => self.header.clone().bind_shared(&checker, binding),
            _ => return None,
        };
        Some(Arc::new(
            checker.into_deferred_violations().into_iter().chain(result.err()).chain([violation]).collect(),
        ))
    }

    /// Returns the faults that the open block `start`, whose commit raised `violation`, may report. The model is
    /// unchanged afterwards.
    #[cold]
    pub(super) fn find_commit_faults(
        &mut self,
        start: OpenBlock,
        violation: Violation,
    ) -> Option<Arc<AlternativeFaults>> {
        if !self.allows_alternatives(violation) || start.kind == BlockKind::Std {
            return None;
        }
        let checker = RuleChecker::default();
        let context = CommitContext::new(self, &checker);
        let (header, schema) = (&self.header, start.kind.get_schema());
        let is_transfer = matches!(start.kind, BlockKind::Tload | BlockKind::Tstore);
        let is_local = header.shared_operands.is_empty()
            && (is_transfer || matches!(start.kind, BlockKind::Tmov | BlockKind::Tepl(_)));
        // The Shared and CUBE forms have other schemas, and other faults for their bindings.
        let is_ordinary = is_local && !context.has_cube_layout_code();

        let applies = |rule: &Rule| match rule {
            Rule::SourceExists | Rule::HandHasRoom | Rule::PoolHasRoom => true,
            _ => is_ordinary && !rule.fault().has_address() && *rule != Rule::NoTrapAfterCommit,
        };
        let counts = (header.iter_source_names().count(), context.iter_destinations().count());
        let has_wrong_count = is_ordinary && counts != (schema.count_sources(), schema.count_destinations());
        let rules = self
            .find_violated_rules()
            .iter()
            .filter(applies)
            .chain(has_wrong_count.then_some(Rule::OperandCount));
        let mut violations: Vec<_> =
            rules.map(|rule| Violation { rule, address: 0 }).chain([violation]).collect();
        if is_transfer && is_local {
            violations.extend(check_base_addresses(&context, start).filter_map(Result::err));
        }

        // An inapplicable type or layout would change the destination. The other fields are not read.
        let unread_attributes = !(AttributeSet::TYPE | AttributeSet::LAYOUT);
        let mut deferred_rules = DEFERRABLE_RULES.to_vec();
        deferred_rules.extend(
            context
                .has_only_attributes(schema.attributes | unread_attributes)
                .then_some(Rule::AttributesApply),
        );
        let original_header = self.header.clone();
        if let Some(binding) = self.header.local_bindings.last_mut().filter(|_| is_ordinary) {
            binding.last = true;
        }
        violations.extend(self.find_later_violations(start, &deferred_rules));
        self.header = original_header;
        Some(Arc::new(violations.into_iter().collect()))
    }

    /// Evaluates the open block past `deferred_rules`. Enlarges its destinations until their shapes fit.
    fn find_later_violations(&mut self, start: OpenBlock, deferred_rules: &[Rule]) -> Vec<Violation> {
        let mut violations = Vec::new();
        let mut is_enlarged = false;
        loop {
            let checker = RuleChecker::with_deferred_rules(deferred_rules.to_vec());
            let result = evaluate_block(self, &checker, start).map(|effects| effects.commit);
            let last_violation = result.as_ref().err().copied();
            let depends_on_size = |rule| {
                use Rule::{DestinationMatchesSource, PoolHasRoom, SharedSizeMatches, WholeFractals};
                matches!(rule, DestinationMatchesSource | PoolHasRoom | SharedSizeMatches | WholeFractals)
            };
            let found = checker.into_deferred_violations().into_iter().chain(last_violation);
            violations.extend(found.filter(|violation| !(is_enlarged && depends_on_size(violation.rule))));
            if let (Ok(commit), BlockKind::Tload | BlockKind::Tstore) = (&result, start.kind) {
                violations.extend(self.find_faulting_elements(commit));
            }
            is_enlarged = last_violation.is_some_and(|violation| violation.rule == Rule::ShapeFits)
                && self.enlarge_destinations();
            if !is_enlarged {
                return violations;
            }
        }
    }

    /// Doubles the size of each Local destination that is below the maximum. Returns whether there is one.
    fn enlarge_destinations(&mut self) -> bool {
        let destinations =
            self.header.local_bindings.iter_mut().filter_map(|binding| binding.destination.as_mut());
        let mut is_enlarged = false;
        for (_, size_code) in destinations.filter(|(_, size_code)| *size_code < MAX_LOCAL_SIZE_CODE) {
            (*size_code, is_enlarged) = (*size_code + 1, true);
        }
        is_enlarged
    }

    /// Returns a violation for each misaligned element and each denied element of the transfer `commit`.
    fn find_faulting_elements(&self, commit: &Commit) -> Vec<Violation> {
        let is_store = commit.block.kind == BlockKind::Tstore;
        let (runs, tile) = if is_store {
            (&commit.stores, commit.sources.first().map(|(_, tile)| tile))
        } else {
            (&commit.loads, commit.destinations.first().map(|destination| &destination.written))
        };
        let element_bytes = tile.map_or(1, |tile| tile.descriptor.get_element_bits().div_ceil(8));
        let size = element_bytes as u64;
        let mut violations = Vec::new();
        for &MemoryRun { address, length, .. } in runs {
            for address in
                (0..u64::from(length)).step_by(element_bytes).map(|offset| address.wrapping_add(offset))
            {
                if !address.is_multiple_of(size) {
                    violations.push(Violation { rule: Rule::AlignedElement, address });
                }
                if self.memory.count_permitted_bytes(address, size, is_store) < size {
                    violations.push(Violation { rule: Rule::PermittedElement, address });
                }
            }
        }
        violations
    }
}
