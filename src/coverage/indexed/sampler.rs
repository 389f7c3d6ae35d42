//! Samples the bins of the indexed unit's blocks and hints.

use super::bins::{FormCase, IndexedEvent, NO_PAD_CODE_COLUMN};
use crate::coverage::Coverage;
use crate::coverage::commit::{get_type_index, has_overlap};
use crate::coverage::covergroups::Covergroup;
use crate::isa::{BlockKind, Command, DataType, Fault, IndexedForm, MAX_LANES, PES, PeMask, PeMode, Word};
use crate::model::{BlockHeader, Commit, LaneAddresses, MemoryRun, Model, Retire, Step, Tile};
use std::sync::Arc;

/// The number of runs of each of two blocks that are searched for a common byte.
const COMPARED_RUN_COUNT: usize = 32;

/// The state recorded from earlier steps, for the bins of the indexed unit.
#[derive(Clone, Debug, Default)]
pub(in crate::coverage) struct IndexedHistory {
    /// The latest tile block, unless a testbench step has waited for it to retire.
    previous_commit: Option<Arc<Commit>>,
    /// The GPR that the previous step wrote.
    written_gpr: Option<u8>,
    /// Whether the previous step was a hint that closed a modifier group.
    has_hint_closed_group: bool,
}

fn have_common_byte(left: &[MemoryRun], right: &[MemoryRun]) -> bool {
    left.iter()
        .take(COMPARED_RUN_COUNT)
        .any(|a| right.iter().take(COMPARED_RUN_COUNT).any(|b| has_overlap(a, b)))
}

/// Returns the value of `B.IOR` source `slot` of `header` on each PE, or zeros if there is no `B.IOR`.
pub(super) fn read_scalars(model: &Model, header: &BlockHeader, slot: usize) -> [u64; PES] {
    std::array::from_fn(|pe| {
        header.scalar_binding.map_or(0, |binding| model.read_gpr(pe, binding.sources[slot]))
    })
}

impl Coverage {
    /// Samples a step of a test in which the indexed unit is enabled.
    pub(in crate::coverage) fn sample_indexed_step(&mut self, step: &Step, retire: &Retire, model: &Model) {
        let mut history = IndexedHistory::default();
        match *step {
            Step::Insn(word) => {
                history.has_hint_closed_group = self.sample_indexed_command(word, retire, model)
            }
            Step::Gpr { register, .. } => history.written_gpr = Some(register),
            Step::Map { .. } | Step::Mem { .. } | Step::Reset => self.history.indexed.previous_commit = None,
            _ => {}
        }
        let commit = retire.commit.clone().filter(|commit| commit.mask != PeMask(0));
        history.previous_commit = commit.or(self.history.indexed.previous_commit.take());
        self.history.indexed = history;
    }

    pub(super) fn sample_indexed_event(&mut self, event: IndexedEvent, is_hit: bool) {
        if is_hit {
            self.increment_bin(Covergroup::IndexedEvent, event as usize, 0);
        }
    }

    pub(super) fn sample_indexed_case(&mut self, form: IndexedForm, case: FormCase, is_hit: bool) {
        if is_hit && case.applies_to(form) {
            self.increment_bin(Covergroup::IndexedCase, form.get_index(), case as usize);
        }
    }

    /// Returns whether `word` is a hint that closed a modifier group.
    fn sample_indexed_command(&mut self, word: Word, retire: &Retire, model: &Model) -> bool {
        let Some(command) = Command::decode(word) else { return false };
        self.sample_hints(command, retire, model);
        match (self.history.open, &retire.commit, retire.fault) {
            (_, Some(commit), _) => {
                self.sample_views(commit, model);
                self.sample_indexed_commit(commit, model);
            }
            (Some(open), None, Some(fault)) if command.is_terminator() => {
                self.sample_view_fault(open.kind, model);
                if let (BlockKind::Indexed(form), Some(ty)) = (open.kind, open.get_data_type()) {
                    self.sample_indexed_fault(form, ty, (fault, retire.address), model);
                }
            }
            _ => {}
        }
        matches!(command, Command::Hint(_)) && self.history.was_modifier_group_open
    }

    fn sample_hints(&mut self, command: Command, retire: &Retire, model: &Model) {
        use IndexedEvent::*;
        let kind = self.history.open.map(|open| open.kind);
        let event = match (command, kind, retire.fault) {
            (Command::Subview(_) | Command::Assemble(_), ..)
                if self.history.indexed.has_hint_closed_group =>
            {
                ModifierAfterHint
            }
            (Command::Hint(_), None, _) => HintOutsideBlock,
            (Command::Hint(_), Some(BlockKind::Std), None) => HintInStandardBlock,
            (Command::Hint(_), _, None) if model.get_header().get_pe_mask() == PeMask(0) => HintBeforeBinders,
            (Command::Hint(_), _, None) => HintAfterBinder,
            (Command::Hint(_), ..) => match model.block_words().first().copied().and_then(Command::decode) {
                Some(Command::Trace { .. }) => HintAfterTrace,
                _ => return,
            },
            (Command::Trace { .. }, None, _) => TraceWhenIdle,
            (Command::Trace { .. }, _, Some(Fault::BundlePostCommit)) => TraceTraps,
            (Command::Trace { .. }, _, Some(_)) => TraceFaults,
            (Command::Trace { .. }, Some(BlockKind::Std), None) => TraceCommitsStandardBlock,
            (Command::Trace { .. }, ..) if retire.commit.is_some() => TraceCommitsTileBlock,
            _ => return,
        };
        self.sample_indexed_event(event, true);
    }

    /// Samples the dependences of `commit` on the block before it.
    fn sample_dependences(&mut self, commit: &Commit) {
        let Some(previous) = self.history.indexed.previous_commit.take() else { return };
        let follows_lanes =
            matches!(previous.block.kind, BlockKind::Indexed(form) if form.get_lane_roles().is_some());
        let reads_stores = || have_common_byte(&previous.stores, &commit.loads);
        let overwrites_loads = || have_common_byte(&previous.loads, &commit.stores);
        match commit.block.kind {
            BlockKind::Tload if follows_lanes => {
                self.sample_indexed_event(IndexedEvent::LoadAfterScatter, reads_stores())
            }
            BlockKind::Tstore if follows_lanes => {
                self.sample_indexed_event(IndexedEvent::StoreAfterGather, overwrites_loads())
            }
            BlockKind::Indexed(form) => {
                let is_after_store = reads_stores() || have_common_byte(&previous.stores, &commit.stores);
                self.sample_indexed_case(form, FormCase::AfterStore, is_after_store);
                self.sample_indexed_case(form, FormCase::AfterLoad, overwrites_loads());
                let get_identity = |tile: &Tile| tile.payloads.iter().flatten().next().map(Arc::as_ptr);
                let result = previous.destinations.first().and_then(|result| get_identity(&result.written));
                let is_dependent = commit.sources.iter().any(|(_, tile)| get_identity(tile) == result);
                self.sample_indexed_case(form, FormCase::DependentBlock, is_dependent);
            }
            _ => {}
        }
    }

    fn sample_indexed_commit(&mut self, commit: &Commit, model: &Model) {
        if commit.mask != PeMask(0) {
            self.sample_dependences(commit);
        }
        let (BlockKind::Indexed(form), Some(ty)) = (commit.block.kind, commit.block.get_data_type()) else {
            return;
        };
        let Some(mode) = PeMode::from_mask(commit.mask).filter(|_| commit.mask != PeMask(0)) else {
            return self.sample_indexed_case(form, FormCase::AllMasksZero, true);
        };
        let (header, row) = (model.get_committed_header(), form.get_index());
        let layout_code = header.data_attributes.unwrap_or_default().layout;
        let Some((_, layout)) = layout_code.to_layouts() else { return };
        self.increment_bin(Covergroup::IndexedType, row, get_type_index(ty));
        self.increment_bin(Covergroup::IndexedLayout, row, layout as usize);
        let first_register = header.scalar_binding.map(|binding| binding.sources[0]);
        let has_late_write = first_register.is_some() && first_register == self.history.indexed.written_gpr;
        self.sample_indexed_case(form, FormCase::LateGprWrite, has_late_write);
        self.sample_indexed_case(form, FormCase::NoScalars, first_register.is_none());
        self.sample_indexed_case(form, FormCase::Ordered, commit.memory_order != 0);
        self.sample_indexed_case(form, FormCase::OneLane, commit.operation_count == 1);
        self.sample_indexed_case(form, FormCase::ManyLanes, commit.operation_count > 64);
        if form == IndexedForm::Prefetch {
            return self.sample_prefetch(ty, commit, model);
        }
        self.increment_bin(Covergroup::IndexedMode, row, usize::from(mode.0) - 1);
        let Some(lanes) = LaneAddresses::from_commit(commit) else { return self.sample_peer_move(commit) };
        self.sample_indexed_case(form, FormCase::OtherIndexLayout, lanes.indices.descriptor.layout != layout);
        if let Some(result) = commit.destinations.first().map(|result| result.written.descriptor)
            && result.count_valid_elements() < (result.rows * result.columns) as usize
        {
            let column = header.data_attributes.map_or(NO_PAD_CODE_COLUMN, |data| data.pad.into());
            self.increment_bin(Covergroup::IndexedPad, row, column);
        }
        let element_bytes = u64::from(ty.get_bit_width() / 8);
        self.sample_lanes(form, element_bytes, &lanes, commit.mask);
        self.sample_enables(form, element_bytes, &lanes, commit.mask, model);
        if form == IndexedForm::CompareAndSwap {
            self.sample_swaps(&lanes, commit);
        }
    }

    fn sample_prefetch(&mut self, ty: DataType, commit: &Commit, model: &Model) {
        let header = model.get_committed_header();
        self.sample_indexed_event(
            IndexedEvent::LargestPrefetch,
            commit.operation_count == u64::from(MAX_LANES),
        );
        if header.scalar_binding.is_some() && header.dimensions[1] > Some(1) {
            let stride = read_scalars(model, header, 1)[0] as i64;
            self.sample_indexed_event(IndexedEvent::ZeroStride, stride == 0);
            self.sample_indexed_event(IndexedEvent::NegativeStride, stride < 0);
            self.sample_indexed_event(
                IndexedEvent::OddNibbleStride,
                stride % 2 != 0 && ty.get_bit_width() == 4,
            );
        }
    }

    fn sample_peer_move(&mut self, commit: &Commit) {
        let (Some(peers), Some(result)) = (commit.scalar, commit.destinations.first()) else { return };
        for pe in commit.mask.iter() {
            self.increment_bin(Covergroup::Peer, pe, peers[pe] as usize);
            self.sample_indexed_event(
                IndexedEvent::UnselectedPeer,
                !commit.mask.contains(peers[pe] as usize),
            );
        }
        self.sample_indexed_event(
            IndexedEvent::CommonPeer,
            commit.mask == PeMask::ALL && peers == [peers[0]; PES],
        );
        let valid_count = result.written.descriptor.count_valid_elements() * commit.mask.iter().count();
        self.sample_indexed_event(IndexedEvent::PeerPadding, commit.element_count > valid_count as u64);
    }
}
