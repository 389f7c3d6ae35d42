//! Samples the bins of Shared reads, TMOV writers, waits and modifier groups.

use super::Coverage;
use super::covergroups::{Covergroup, INCOMPLETE_PARENT_COLUMN};
use super::events::{Interruption, SequenceEvent, TmovSourceCase, WaitCase};
use crate::isa::{BlockKind, Command, Fault, PeMode, TileName};
use crate::model::{Commit, Descriptor, Model, Payload, Retire};

/// Returns the number of defined elements outside the valid region of a Local tile.
fn count_defined_padding(descriptor: &Descriptor, payload: &Payload) -> usize {
    payload.count_defined_bits() / descriptor.get_element_bits() - descriptor.count_valid_elements()
}

impl Coverage {
    /// Samples a committed transfer that has a `B.IOS`.
    pub(super) fn sample_shared_transfer(
        &mut self,
        op: BlockKind,
        mode: PeMode,
        commit: &Commit,
        model: &Model,
    ) {
        let header = model.get_committed_header();
        let (has_view, has_writer) = (header.get_view().is_some(), header.get_writer().is_some());
        match commit.sources.first() {
            Some(&(TileName::Shared(register), ref parent)) => {
                let row = 2 * usize::from(op == BlockKind::Tmov) + usize::from(has_view);
                self.increment_bin(Covergroup::SharedRead, row, parent.descriptor.layout as usize);
                if !model.is_readable(register) {
                    self.increment_bin(Covergroup::SharedRead, row, INCOMPLETE_PARENT_COLUMN);
                }
                self.sample_wait_case(
                    WaitCase::Published,
                    self.history.awaited_registers >> register & 1 != 0,
                );
                let copies_padding = has_view
                    && commit.destinations.iter().any(|result| {
                        result.iter_payloads().any(|(_, payload)| {
                            count_defined_padding(&result.written.descriptor, payload) > 0
                        })
                    });
                self.sample_event(SequenceEvent::ViewPadding, copies_padding);
            }
            Some((_, source)) if has_writer => {
                let payloads: Vec<_> = commit.mask.iter().filter_map(|pe| source.get_payload(pe)).collect();
                let (descriptor, row) = (&source.descriptor, usize::from(mode.0) - 1);
                let padding_count =
                    (descriptor.rows * descriptor.columns) as usize - descriptor.count_valid_elements();
                if padding_count > 0 {
                    let padding = match count_defined_padding(descriptor, payloads[0]) {
                        0 => TmovSourceCase::UndefinedPadding,
                        count if count < padding_count => TmovSourceCase::PartlyDefinedPadding,
                        _ => TmovSourceCase::DefinedPadding,
                    };
                    self.increment_bin(Covergroup::SharedMove, row, padding as usize);
                }
                if payloads.len() > 1 && payloads.is_sorted_by(|left, right| left.bytes != right.bytes) {
                    self.increment_bin(
                        Covergroup::SharedMove,
                        row,
                        TmovSourceCase::DifferentPayloads as usize,
                    );
                }
            }
            _ => {}
        }
    }

    /// Samples `case` for the block that was open before the step, if `is_hit`.
    pub(super) fn sample_wait_case(&mut self, case: WaitCase, is_hit: bool) {
        if let Some(open) = self.history.open.filter(|_| is_hit) {
            self.increment_bin(Covergroup::Wait, usize::from(open.kind == BlockKind::Tmov), case as usize);
        }
    }

    /// Samples a `command` whose commit waited for `register`.
    pub(super) fn sample_wait(&mut self, command: Option<Command>, register: u8, model: &Model) {
        let header = model.get_header();
        let is_move = self.history.open.is_some_and(|open| open.kind == BlockKind::Tmov);
        let has_legal_binding =
            matches!(header.local_bindings[..], [only] if only.last && only.sources[0].is_none());
        let is_stop = matches!(command, Some(Command::Stop { .. }));
        let cases = [
            (WaitCase::AtStop, is_stop),
            (WaitCase::AtStart, !is_stop),
            (WaitCase::OpenGeneration, model.get_generation(register).is_some()),
            (WaitCase::WithView, header.get_view().is_some()),
            (WaitCase::WithTrap, header.has_trap()),
            (WaitCase::IllegalBindings, is_move && !has_legal_binding),
            (WaitCase::Repeated, self.history.block.is_waiting),
        ];
        cases.into_iter().for_each(|(case, is_hit)| self.sample_wait_case(case, is_hit));
        self.history.block.is_waiting = true;
        self.history.awaited_registers |= 1 << register;
    }

    /// Samples a modifier that follows an `Interruption`, and records whether this step is an `Interruption`.
    pub(super) fn sample_modifier_group(
        &mut self,
        command: Option<Command>,
        is_commit: bool,
        retire: &Retire,
    ) {
        let is_modifier = matches!(command, Some(Command::Subview(_) | Command::Assemble(_)));
        if let Some(interruption) = self.history.block.interruption.take_if(|_| is_modifier) {
            self.increment_bin(Covergroup::Modifier, interruption as usize, 0);
        }
        let interruption = match retire.fault {
            None if retire.waiting_register.is_some() => Interruption::Wait,
            None => return,
            Some(_) if retire.form.is_none() => Interruption::NoForm,
            Some(_) if is_modifier => Interruption::ModifierFault,
            Some(Fault::IllegalInstruction) => Interruption::UnassignedSelector,
            Some(Fault::Unsupported) => Interruption::Unsupported,
            Some(_) if is_commit => Interruption::CommitFault,
            Some(_) => Interruption::HeaderFault,
        };
        if self.history.was_modifier_group_open {
            self.history.block.interruption = Some(interruption);
        }
    }
}
