//! Executes one command: opens a block, adds to its header, or commits it.

use super::block::{ModifierGroup, set_once};
use super::commit::evaluate_block;
use super::commit_context::CommitEffects;
use super::rule::{RuleChecker, RuleResult};
use super::{Commit, Model, OpenBlock, Retire, Rule};
use crate::isa::{BlockKind, Command, PeMode, TileName, Word, decode_word};
use crate::profile::Units;
use std::sync::Arc;

impl Model {
    /// Executes `word`, and sets the decoded fields and the commit of `retire`.
    pub(super) fn execute_word(
        &mut self,
        checker: &RuleChecker,
        word: Word,
        retire: &mut Retire,
    ) -> RuleResult {
        let decoded = decode_word(word);
        (retire.form, retire.fields) = (decoded.form, decoded.fields);
        checker.check_rule(Rule::KnownForm, decoded.form.is_some())?;
        let command = Command::from_decoded(word, decoded);
        // A decoded non-modifier closes the modifier group even if it then faults.
        if !matches!(command, Some(Command::Subview(_) | Command::Assemble(_))) {
            self.header.modifier_group = ModifierGroup::Closed;
        }
        checker.check_rule(Rule::AssignedSelector, !decoded.illegal)?;
        let command =
            command.filter(|command| self.get_enabled_units().contains(command.get_required_units()));
        let command = checker.check_some(Rule::ExecutedForm, command)?;
        if !command.is_terminator() {
            return self.add_to_header(checker, command, word).inspect_err(|&violation| {
                retire.alternative_faults = self.find_header_faults(command, violation);
            });
        }
        let next_start = command.to_open_block();
        if next_start.is_none() {
            checker.check_rule(Rule::BlockOpen, self.open.is_some())?;
        }
        if let Some(start) = self.open {
            let has_trap = self.header.has_trap();
            retire.commit = self.commit_block(checker, start, retire)?;
            retire.waiting_register = self.waiting_register;
            if retire.commit.is_none() {
                return Ok(());
            }
            std::mem::swap(&mut self.block_words, &mut self.committed_words);
            std::mem::swap(&mut self.header, &mut self.committed_header);
            self.close_block();
            checker.check_rule(Rule::NoTrapAfterCommit, !has_trap)?;
        }
        self.open = next_start;
        self.header.has_hint = matches!(command, Command::Trace { .. });
        self.block_words.extend(next_start.map(|_| word));
        Ok(())
    }

    pub(super) fn close_block(&mut self) {
        (self.open, self.waiting_register) = (None, None);
        self.header.clear();
        self.block_words.clear();
    }

    fn add_to_header(&mut self, checker: &RuleChecker, command: Command, word: Word) -> RuleResult {
        let has_local_views = self.get_enabled_units().contains(Units::INDEXED);
        let (header, gprs) = (&mut self.header, &self.gprs[0]);
        let group = match command {
            Command::Iot(binding) if binding.mode != PeMode(0) => ModifierGroup::Local,
            Command::Ios(binding) if binding.mode != PeMode(0) => ModifierGroup::Shared,
            // A binder with mask 0000 is a strict no-op, which takes priority over `Rule::BlockOpen`.
            Command::Iot(_) | Command::Ios(_) if self.open.is_none() => return Ok(()),
            Command::Iot(_) | Command::Ios(_) => ModifierGroup::ZeroMask,
            _ => header.modifier_group,
        };
        checker.check_rule(Rule::BlockOpen, self.open.is_some())?;
        let mut set_dimension = |index: u8, value: u16| {
            set_once(checker, Rule::SingleDimension, &mut header.dimensions[usize::from(index)], value.into())
        };
        match command {
            Command::Dim { index, register, immediate } => {
                set_dimension(index, gprs[usize::from(register)].wrapping_add(immediate.into()) as u16)?;
            }
            Command::ShortDim { index, value } => set_dimension(index, value.into())?,
            Command::Catr(control) => {
                set_once(checker, Rule::SingleCatr, &mut header.control_attributes, control)?
            }
            Command::Datr(data) => set_once(checker, Rule::SingleDatr, &mut header.data_attributes, data)?,
            Command::Ior(scalars) => set_once(checker, Rule::SingleIor, &mut header.scalar_binding, scalars)?,
            Command::Iot(binding) if group == ModifierGroup::Local => header.bind_local(checker, binding)?,
            Command::Ios(binding) if group == ModifierGroup::Shared => {
                header.bind_shared(checker, binding)?
            }
            Command::Fpatr(post) => {
                let is_matrix_block =
                    self.open.is_some_and(|block| matches!(block.kind, BlockKind::Matrix(_)));
                checker.check_rule(Rule::FpatrInMatrixBlock, is_matrix_block)?;
                header.set_post_processing(checker, post)?
            }
            Command::Hint(_) => {
                checker.check_rule(Rule::SingleHint, !std::mem::replace(&mut header.has_hint, true))?
            }
            Command::Subview(view) if has_local_views && group == ModifierGroup::Local => header
                .add_local_view(
                    checker,
                    view,
                    self.gprs.each_ref().map(|gprs| gprs[usize::from(view.register)]),
                )?,
            Command::Subview(view) => header.add_view(checker, view)?,
            Command::Assemble(writer) => {
                header.add_writer(checker, writer, gprs[usize::from(writer.register)])?
            }
            _ => header.has_zero_mask_binder = true,
        }
        header.modifier_group = group;
        self.block_words.push(word);
        Ok(())
    }

    /// Commits the open block, or returns `None` if it waits for a Shared register. `CommitContext` only
    /// reads the model, so a fault cannot leave a block's effects partially applied.
    fn commit_block(
        &mut self,
        checker: &RuleChecker,
        start: OpenBlock,
        retire: &mut Retire,
    ) -> RuleResult<Option<Arc<Commit>>> {
        let result = evaluate_block(self, checker, start);
        self.waiting_register = result.as_ref().ok().and_then(|effects| effects.waiting_register);
        match result {
            Ok(_) if self.waiting_register.is_some() => Ok(None),
            Ok(effects) => Ok(Some(Arc::new(self.apply_effects(effects)))),
            Err(violation) => {
                retire.alternative_faults = self.find_commit_faults(start, violation);
                retire.attempt = self.find_attempt(start, violation);
                for operand in self.header.shared_operands.iter().filter(|operand| operand.writer.is_some()) {
                    self.shared_registers.discard_generation(operand.binding.register);
                }
                Err(violation)
            }
        }
    }

    fn apply_effects(&mut self, CommitEffects { commit, parent, .. }: CommitEffects) -> Commit {
        self.flags |= commit.raised_flags;
        self.memory.apply_stores(&commit.stores, &commit.store_data);
        for destination in &commit.destinations {
            match (destination.name, parent) {
                (TileName::Local(hand, _), _) => self.hands.push_tile(hand, destination.written.clone()),
                (TileName::Shared(register), None) => {
                    self.shared_registers.publish_tile(register, destination.written.clone())
                }
                (TileName::Shared(register), Some(parent)) => {
                    self.shared_registers.apply_writer(register, destination, parent)
                }
            }
        }
        commit
    }
}
