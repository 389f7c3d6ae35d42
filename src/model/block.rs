//! The header of the open block, which its header commands build.

use super::Rule;
use super::rule::{RuleChecker, RuleResult};
use super::shared_registers::AssembleWriter;
use crate::isa::{
    Assemble, ControlAttributes, DataAttributes, LocalBinding, PES, PeMask, PostProcessing, ScalarBinding,
    SharedBinding, Subview, TileName,
};

/// The maximum number of effective binders of each kind (`B.IOT`, `B.IOS`) in a block.
const MAX_BINDINGS: usize = 4;

/// The largest SizeCode of a Local tile.
const MAX_LOCAL_SIZE_CODE: u8 = 10;

/// A `B.SUBVIEW` on a Local source, whose GPR has been read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalView {
    /// The index of the source among all Local sources of the block.
    pub source_index: usize,
    /// The offset in cells.
    pub offset: u64,
    pub size_code: u8,
}

/// A `B.IOS` with its modifier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SharedOperand {
    pub binding: SharedBinding,
    pub view: Option<Subview>,
    pub writer: Option<AssembleWriter>,
}

/// The kind of binder to which the next modifier applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ModifierGroup {
    #[default]
    Closed,
    ZeroMask,
    Local,
    Shared,
}

/// The dimensions, attributes and bindings that the accepted header commands have set.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockHeader {
    pub dimensions: [Option<u32>; 3],
    pub control_attributes: Option<ControlAttributes>,
    pub data_attributes: Option<DataAttributes>,
    pub scalar_binding: Option<ScalarBinding>,
    pub local_bindings: Vec<LocalBinding>,
    pub shared_operands: Vec<SharedOperand>,
    /// The views of Local sources, in binding order.
    pub local_views: Vec<LocalView>,
    pub post_processing: Option<PostProcessing>,
    pub has_hint: bool,
    pub has_zero_mask_binder: bool,
    pub modifier_group: ModifierGroup,
}

/// Stores `value` in `slot`. Violates `rule` if the block has already set `slot`.
pub(super) fn set_once<T>(checker: &RuleChecker, rule: Rule, slot: &mut Option<T>, value: T) -> RuleResult {
    checker.check_rule(rule, slot.is_none())?;
    *slot = Some(value);
    Ok(())
}

impl BlockHeader {
    /// Clears the header, and keeps its allocations for the next block.
    pub fn clear(&mut self) {
        self.local_bindings.clear();
        self.shared_operands.clear();
        self.local_views.clear();
        (self.post_processing, self.has_hint) = Default::default();
        (self.dimensions, self.control_attributes, self.data_attributes, self.scalar_binding) =
            Default::default();
        (self.has_zero_mask_binder, self.modifier_group) = Default::default();
    }

    /// Returns the mask of the PEs that the effective binders select.
    pub fn get_pe_mask(&self) -> PeMask {
        let local = self.local_bindings.first().map(|binding| binding.mode);
        local
            .or(self.shared_operands.first().map(|operand| operand.binding.mode))
            .unwrap_or_default()
            .to_mask()
    }

    /// Returns whether `B.CATR` requests a trap after the commit.
    pub fn has_trap(&self) -> bool {
        self.control_attributes.is_some_and(|control| control.trap)
    }

    /// Returns whether `B.DATR` has type code 0.
    pub fn has_type_zero(&self) -> bool {
        self.data_attributes.and_then(|data| data.ty).is_some_and(|ty| ty.to_code() == 0)
    }

    /// Returns whether a modifier would now apply to the latest binder.
    pub fn is_modifier_group_open(&self) -> bool {
        self.modifier_group != ModifierGroup::Closed
    }

    /// Returns the `B.SUBVIEW` of the latest effective `B.IOS`.
    pub fn get_view(&self) -> Option<Subview> {
        self.shared_operands.last()?.view
    }

    /// Returns the `B.ASSEMBLE` of the latest effective `B.IOS`.
    pub fn get_writer(&self) -> Option<AssembleWriter> {
        self.shared_operands.last()?.writer
    }

    /// Iterates over the names of the Local sources, in binding order.
    pub fn iter_source_names(&self) -> impl Iterator<Item = TileName> {
        self.local_bindings.iter().flat_map(|binding| binding.sources).flatten().map(TileName::from_selector)
    }

    /// Returns whether the latest effective `B.IOT` is marked `last`.
    pub fn is_terminated(&self) -> bool {
        self.local_bindings.last().is_some_and(|binding| binding.last)
    }

    /// Adds an effective `B.IOT`. Its mask is compared with that of an earlier `B.IOS` only at commit.
    pub(super) fn bind_local(&mut self, checker: &RuleChecker, binding: LocalBinding) -> RuleResult {
        checker.check_rule(Rule::BindingBeforeLast, !self.is_terminated())?;
        checker.check_rule(
            Rule::CommonMask,
            self.local_bindings.iter().all(|other| other.mode == binding.mode),
        )?;
        checker.check_rule(Rule::FourLocalBindings, self.local_bindings.len() < MAX_BINDINGS)?;
        self.local_bindings.push(binding);
        Ok(())
    }

    /// Adds an effective `B.IOS`.
    pub(super) fn bind_shared(&mut self, checker: &RuleChecker, binding: SharedBinding) -> RuleResult {
        let previous_bindings = || self.shared_operands.iter().map(|operand| operand.binding);
        let mut modes = self
            .local_bindings
            .iter()
            .map(|other| other.mode)
            .chain(previous_bindings().map(|other| other.mode));
        checker.check_rule(Rule::CommonMask, modes.all(|mode| mode == binding.mode))?;
        checker.check_rule(
            Rule::DistinctSharedRegisters,
            previous_bindings().all(|other| other.register != binding.register),
        )?;
        checker.check_rule(Rule::FourSharedBindings, self.shared_operands.len() < MAX_BINDINGS)?;
        self.shared_operands.push(SharedOperand { binding, view: None, writer: None });
        Ok(())
    }

    /// Adds a `B.FPATR` to a matrix block.
    pub(super) fn set_post_processing(&mut self, checker: &RuleChecker, post: PostProcessing) -> RuleResult {
        checker.check_rule(Rule::SingleFpatr, self.post_processing.is_none())?;
        let is_early = self.scalar_binding.is_none()
            && self.local_bindings.is_empty()
            && self.shared_operands.is_empty();
        checker.check_rule(Rule::FpatrBeforeOperands, is_early)?;
        checker.check_rule(Rule::FpatrEnables, post.has_consistent_enables())?;
        self.post_processing = Some(post);
        Ok(())
    }

    /// Adds a `B.SUBVIEW` to the latest `B.IOT`, whose group is open. `gpr_values` holds the command's register
    /// on each PE.
    pub(super) fn add_local_view(
        &mut self,
        checker: &RuleChecker,
        view: Subview,
        gpr_values: [u64; PES],
    ) -> RuleResult {
        checker.check_rule(Rule::LocalViewSize, view.size_code <= MAX_LOCAL_SIZE_CODE)?;
        let binding = self.local_bindings.last().expect("an effective `B.IOT` opened the group");
        let (slot, slot_count) = (usize::from(view.source), binding.sources.iter().flatten().count());
        checker.check_rule(Rule::ModifierRole, slot < slot_count)?;
        let source_index = self.iter_source_names().count() - slot_count + slot;
        checker.check_rule(
            Rule::SingleModifier,
            self.local_views.iter().all(|other| other.source_index != source_index),
        )?;
        checker.check_rule(
            Rule::ModifierOrder,
            self.local_views.iter().all(|other| other.source_index < source_index),
        )?;
        let mut values = binding.mode.to_mask().iter().map(|pe| gpr_values[pe]);
        let common_value = values.next().filter(|&first| values.all(|value| value == first));
        let offset =
            checker.check_some(Rule::CommonViewOffset, common_value)?.wrapping_add(view.offset.into());
        self.local_views.push(LocalView { source_index, offset, size_code: view.size_code });
        Ok(())
    }

    /// Returns the operand that a modifier applies to, or `None` if the modifier is skipped.
    fn find_modifier_target(&mut self, checker: &RuleChecker) -> RuleResult<Option<&mut SharedOperand>> {
        checker.check_rule(Rule::ModifierFollowsBinder, self.is_modifier_group_open())?;
        checker.check_rule(Rule::SharedModifier, self.modifier_group != ModifierGroup::Local)?;
        Ok(self.shared_operands.last_mut().filter(|_| self.modifier_group == ModifierGroup::Shared))
    }

    pub(super) fn add_view(&mut self, checker: &RuleChecker, view: Subview) -> RuleResult {
        let Some(operand) = self.find_modifier_target(checker)? else { return Ok(()) };
        checker.check_rule(Rule::ModifierRole, operand.binding.size_code == 0 && view.source == 0)?;
        set_once(checker, Rule::SingleModifier, &mut operand.view, view)
    }

    /// Adds a `B.ASSEMBLE` modifier. `gpr_value` is the value of the command's register on PE0.
    pub(super) fn add_writer(
        &mut self,
        checker: &RuleChecker,
        assemble: Assemble,
        gpr_value: u64,
    ) -> RuleResult {
        let Some(operand) = self.find_modifier_target(checker)? else { return Ok(()) };
        checker.check_rule(Rule::ModifierRole, operand.binding.size_code != 0)?;
        checker.check_rule(Rule::ParentSizeWithInit, assemble.init == (assemble.parent_size_code != 0))?;
        let writer = AssembleWriter {
            parent_size_code: assemble.init.then_some(assemble.parent_size_code),
            last: assemble.last,
            offset_register: assemble.register,
            offset: gpr_value.wrapping_add(assemble.offset.into()),
        };
        set_once(checker, Rule::SingleModifier, &mut operand.writer, writer)
    }
}
