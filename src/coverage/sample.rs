//! Samples the bins of commands, faults and testbench steps.

use super::Coverage;
use super::covergroups::{COMMIT_FAULTS, COVERGROUPS, Covergroup};
use super::events::{
    FaultCause, FaultRecovery, GprUse, Interruption, SequenceEvent, TypeZeroOutcome, WaitCase,
};
use super::hazards::HazardSampler;
use super::indexed::IndexedHistory;
use super::leaks::LeakSampler;
use super::uptime::UptimeSampler;
use crate::isa::{BlockKind, Command, Fault, Flags, TileName, Word};
use crate::model::{BlockHeader, MemoryRun, Model, OpenBlock, Retire, Rule, RuleSet, Step};
use crate::profile::Units;
use crate::stimulus::TypeZeroClass;
use strum::VariantArray;

/// The state recorded from earlier steps of the test, for bins that cover a sequence.
#[derive(Clone, Debug, Default)]
pub(super) struct SampleHistory {
    pub flags: Flags,
    pub open: Option<OpenBlock>,
    pub block: BlockHistory,
    /// Whether the modifier group was open after the previous step.
    pub was_modifier_group_open: bool,
    /// The rules whose "meeting" bin has been sampled, as a bit set. For speed, each is sampled only once per
    /// test.
    satisfied_rules: RuleSet,
    /// The latest block's Local result, until a release changes its name.
    pub last_result: Option<TileName>,
    /// Whether `last_result` is the D of a matrix block.
    pub has_matrix_result: bool,
    /// The number of consecutive blocks that have each read the previous block's result.
    pub dependency_chain_length: u32,
    /// The first run of the latest load, and of the latest store.
    pub last_runs: [Option<MemoryRun>; 2],
    /// The Shared registers that a block has waited for, as a bit set.
    pub awaited_registers: u64,
    pub indexed: IndexedHistory,
    hazards: HazardSampler,
    leaks: LeakSampler,
    uptime: UptimeSampler,
}

/// The outcomes of the open block's earlier commands.
#[derive(Clone, Debug, Default)]
pub(super) struct BlockHistory {
    /// The command that was rejected while the modifier group was open, until a command is accepted.
    pub interruption: Option<Interruption>,
    /// Whether the latest commit attempt waited.
    pub is_waiting: bool,
    /// The latest fault since the block opened.
    pub fault: Option<Fault>,
}

/// Returns the class of a block of `kind`, if its `header` has `B.DATR` type 0.
pub(super) fn classify_type_zero(kind: BlockKind, header: &BlockHeader) -> Option<TypeZeroClass> {
    let shared_size_code = header.shared_operands.last().map(|operand| operand.binding.size_code);
    header.has_type_zero().then(|| TypeZeroClass::classify_block(kind, shared_size_code))?
}

/// Returns the index of `command` in [`TERMINATORS`](super::events::TERMINATORS), if it can commit a block.
fn get_terminator_index(command: Command) -> Option<usize> {
    Some(match command {
        Command::Stop { length } => (length / 16).ilog2() as usize,
        Command::StartStd { short } => 4 - usize::from(short),
        Command::StartTload(_) => 5,
        Command::StartTstore(_) => 6,
        Command::StartTmov(_) => 7,
        Command::StartTepl(..) => 8,
        _ => return None,
    })
}

impl Coverage {
    /// Samples a `step` that `model` has just executed, with its result `retire`.
    ///
    /// Use a new `Coverage` for each test, and merge it only if the scoreboard checked the test.
    pub fn sample(&mut self, step: &Step, retire: &Retire, model: &Model) {
        // The DUT may never execute a command in a preemption window.
        if model.is_preemptible() {
            return;
        }
        let SampleHistory { open, flags, .. } = self.history;
        let header = model.get_header();
        let (has_sources, has_scalars) = (!header.local_bindings.is_empty(), header.scalar_binding.is_some());
        let is_waiting = self.history.block.is_waiting;
        self.sample_stress_bins(step, retire, model);
        if model.get_enabled_units().contains(Units::INDEXED) {
            self.sample_indexed_step(step, retire, model);
        }
        match *step {
            Step::Insn(word) => self.sample_instruction(word, retire, model),
            Step::Gpr { register, .. } => {
                self.increment_bin(Covergroup::Gpr, register.into(), GprUse::Written as usize);
                self.sample_event(SequenceEvent::LateGprWrite, has_scalars);
            }
            Step::Release { hand, age } => {
                self.increment_bin(Covergroup::Release, hand as usize, age.into());
                self.sample_event(SequenceEvent::LateRelease, has_sources);
                self.history
                    .last_result
                    .take_if(|result| matches!(*result, TileName::Local(h, a) if h == hand && a >= age));
            }
            Step::Abort => {
                self.sample_event(
                    if open.is_some() { SequenceEvent::AbortOpen } else { SequenceEvent::AbortIdle },
                    true,
                );
                self.sample_wait_case(WaitCase::Aborted, is_waiting);
                self.end_block(FaultRecovery::Abort);
            }
            Step::Reset => {
                self.sample_event(SequenceEvent::ResetOpen, open.is_some());
                self.sample_wait_case(WaitCase::Reset, is_waiting);
                self.sample_event(SequenceEvent::ResetFlags, flags != Flags::NONE);
                self.history = SampleHistory {
                    satisfied_rules: self.history.satisfied_rules,
                    ..SampleHistory::default()
                };
            }
            Step::Map { .. } | Step::Mem { .. } | Step::Preempt(_) | Step::DisableUnits(_) => {}
        }
        (self.history.flags, self.history.open) = (retire.flags, retire.block);
        self.history.was_modifier_group_open = header.is_modifier_group_open();
    }

    fn sample_stress_bins(&mut self, step: &Step, retire: &Retire, model: &Model) {
        let Self { counts, history, .. } = self;
        let mut increment_bin = |group: Covergroup, row, column| {
            counts[COVERGROUPS[group as usize].get_bin_index(row, column)] += 1
        };
        history
            .hazards
            .sample(step, retire, model, |row, column| increment_bin(Covergroup::Hazard, row, column));
        history.leaks.sample(step, retire, model, |row, column| increment_bin(Covergroup::Leak, row, column));
        history
            .uptime
            .sample(step, retire, model, |row, column| increment_bin(Covergroup::Uptime, row, column));
    }

    #[inline]
    pub(super) fn sample_event(&mut self, event: SequenceEvent, is_hit: bool) {
        if is_hit {
            self.increment_bin(Covergroup::SequenceEvent, event as usize, 0);
        }
    }

    fn sample_recovery(&mut self, recovery: FaultRecovery) {
        if let Some(fault) = self.history.block.fault {
            self.increment_bin(Covergroup::FaultRecovery, fault as usize, recovery as usize);
        }
    }

    fn end_block(&mut self, recovery: FaultRecovery) {
        self.sample_recovery(recovery);
        self.history.block = BlockHistory::default();
    }

    fn sample_instruction(&mut self, word: Word, retire: &Retire, model: &Model) {
        if let Some(form) = retire.form {
            self.increment_bin(Covergroup::Form, form.into(), 0);
        }
        let outcome = match retire.fault {
            Some(Fault::IllegalInstruction) => 1,
            // That rule is one of the block that the word would commit, and not one of the word.
            Some(Fault::Unsupported) if model.last_rules().broken != Some(Rule::EqualRowCounts) => 2,
            _ => 0,
        };
        if let Some(length) = Word::LENGTHS.iter().position(|&length| length == word.length) {
            self.increment_bin(Covergroup::Length, length, outcome);
        }
        let rules = model.last_rules();
        rules
            .satisfied
            .difference(self.history.satisfied_rules)
            .iter()
            .for_each(|rule| self.increment_bin(Covergroup::Rule, rule as usize, 0));
        self.history.satisfied_rules = self.history.satisfied_rules.union(rules.satisfied);
        if let Some(rule) = rules.broken {
            self.increment_bin(Covergroup::Rule, rule as usize, 1);
        }
        let Some(open) = self.history.open else { return };
        let command = Command::decode(word);
        let terminator = command.and_then(get_terminator_index);
        self.sample_modifier_group(command, terminator.is_some(), retire);
        if let BlockKind::Matrix(form) = open.kind
            && retire.commit.is_none()
            && command.is_some_and(Command::is_terminator)
        {
            self.sample_matrix_failure(form, retire.fault);
        }
        if let Some(register) = retire.waiting_register {
            if !open.kind.get_required_units().is_empty() {
                return;
            }
            return self.sample_wait(command, register, model);
        }
        match (&retire.commit, retire.fault) {
            (Some(commit), _) => {
                terminator
                    .into_iter()
                    .for_each(|terminator| self.increment_bin(Covergroup::Terminator, terminator, 0));
                self.sample_commit(commit, model);
                self.end_block(FaultRecovery::Restart);
            }
            (None, Some(fault)) => {
                if let Some(terminator) = terminator {
                    self.increment_bin(Covergroup::Terminator, terminator, 1);
                    self.sample_failed_commit(open, fault, model);
                }
                self.history.block.fault = Some(fault);
            }
            (None, None) => command.into_iter().for_each(|command| self.sample_header_command(command)),
        }
    }

    fn sample_header_command(&mut self, command: Command) {
        if let Command::Dim { register, .. } = command {
            self.increment_bin(Covergroup::Gpr, register.into(), GprUse::Dimension as usize);
        }
        self.history.block.interruption = None;
    }

    fn sample_failed_commit(&mut self, open: OpenBlock, fault: Fault, model: &Model) {
        self.sample_recovery(FaultRecovery::RepeatedFault);
        let was_waiting = std::mem::take(&mut self.history.block.is_waiting);
        self.sample_wait_case(WaitCase::Faulted, was_waiting);
        let Some(op) = BlockKind::from_block(open).filter(|op| op.get_required_units().is_empty()) else {
            return;
        };
        let type_zero = classify_type_zero(op, model.get_header());
        if let Some(class) = type_zero.filter(|class| !class.is_ignored() && open.type_code != 0) {
            self.increment_bin(Covergroup::TypeZero, class as usize, TypeZeroOutcome::Fault as usize);
        }
        // A view that has no room is counted in the bins of its rules, whatever operation reads it.
        let is_view_fault = matches!(
            model.last_rules().broken,
            Some(Rule::LocalViewHandHasRoom | Rule::LocalViewPoolHasRoom)
        );
        if let Some(column) = COMMIT_FAULTS.iter().position(|&known| known == fault && !is_view_fault) {
            self.increment_bin(Covergroup::Fault, op.get_index(), column);
        }
        let violated_rules = model.find_violated_rules();
        let causes = FaultCause::VARIANTS.iter().filter(|cause| violated_rules.contains(cause.get_rule()));
        let causes: Vec<_> = causes.map(|&cause| cause as usize).collect();
        for (index, &first) in causes.iter().enumerate() {
            causes[index + 1..]
                .iter()
                .for_each(|&second| self.increment_bin(Covergroup::CompetingFaults, first, second));
        }
    }
}
