//! The reference model.
//!
//! [`Model::step`] executes one [`Step`]. `lifecycle` adds each command to the block's header and, at the end
//! of the block, calls `commit`, which passes a `CommitContext` to `transfer`, `tepl`, `matrix` or
//! `indexed`. They check and compute the block without modifying the model. Its effects are applied only if every check passes.

mod alternative_faults;
mod attempt;
pub(crate) mod bits;
mod block;
mod commit;
mod commit_context;
mod dense;
mod descriptor;
mod hands;
mod indexed;
mod lifecycle;
mod matrix;
mod memory;
mod rule;
mod shared_registers;
mod step;
mod tepl;
#[cfg(test)]
mod tests;
mod tile;
mod transfer;
mod violations;

pub use crate::isa::OpenBlock;
pub use alternative_faults::AlternativeFaults;
pub(crate) use block::BlockHeader;
pub use descriptor::{Descriptor, Shape};
pub(crate) use indexed::{LaneAddresses, ViewFormat, compute_element_offset};
pub use matrix::MatrixOperands;
pub use memory::Memory;
pub use rule::{CheckedRules, Rule, RuleSet};
pub use shared_registers::Generation;
pub use step::{Commit, Destination, MemoryRun, Permission, Preemption, Retire, Step, WaitingBlock};
pub use tile::{Payload, Tile};

use crate::isa::{Flags, GPR_NAMES, Hand, PES, TileName, Word};
use crate::profile::{Profile, Units};
use hands::Hands;
use rule::RuleChecker;
use shared_registers::SharedRegisterFile;
use std::sync::Arc;

/// The maximum host memory, in bytes, that one model's [`Memory`] may allocate.
pub const MEMORY_LIMIT_BYTES: usize = 1 << 30;

/// An invalid [`Step`]. Unlike an architectural fault, a `StepError` means that the input is incorrect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// A release named a tile that does not exist.
    #[error("cannot release {0}: there is no such tile")]
    NoSuchTile(TileName),
    /// A GPR write named a register that does not exist.
    #[error("there is no GPR {0}")]
    NoSuchGpr(u8),
    /// More than [`MEMORY_LIMIT_BYTES`] has been written. The step that exceeded the limit took effect.
    #[error("the test has written to more than {} MiB of memory", MEMORY_LIMIT_BYTES >> 20)]
    MemoryLimit,
    /// A preemption window has a step that is not a command.
    #[error("only commands are allowed between `preempt` and `reset`")]
    StepInPreemptionWindow,
    /// A test ended in a preemption window.
    #[error("`preempt` has no `reset` after it")]
    OpenPreemptionWindow,
}

/// The reference model of one core and its memory.
///
/// ```
/// use pto_cosim::isa::{Command, Fault};
/// use pto_cosim::model::{Model, Rule, Step};
///
/// let mut model = Model::new();
/// let stop = Step::Insn(Command::Stop { length: 32 }.encode());
/// assert_eq!(model.step(&stop)?.fault, Some(Fault::BundleControl));
/// assert_eq!(model.last_rules().broken, Some(Rule::BlockOpen));
///
/// model.step(&Step::Insn(Command::StartStd { short: false }.encode()))?;
/// assert!(model.step(&stop)?.commit.is_some());
/// # Ok::<(), pto_cosim::model::StepError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Model {
    profile: Arc<Profile>,
    /// The units that the test has disabled, if it has such a step.
    disabled_units: Option<Units>,
    memory: Memory,
    /// The memory at the start of the open preemption window.
    saved_memory: Option<Memory>,
    gprs: [[u64; GPR_NAMES.len()]; PES],
    flags: Flags,
    hands: Hands,
    shared_registers: SharedRegisterFile,
    open: Option<OpenBlock>,
    header: BlockHeader,
    committed_header: BlockHeader,
    waiting_register: Option<u8>,
    block_words: Vec<Word>,
    committed_words: Vec<Word>,
    last_rules: CheckedRules,
}

/// A callback that receives each step, its [`Retire`] and the model. Returning `Break` stops the test.
pub type Observer<'a> = dyn FnMut(&Step, &Retire, &Model) -> std::ops::ControlFlow<()> + 'a;

impl Model {
    /// Creates a model in the reset state, with no memory mapped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a model of the DUT that `profile` describes, in the reset state, with no memory mapped.
    pub fn with_profile(profile: Profile) -> Self {
        Self { profile: Arc::new(profile), ..Self::default() }
    }

    /// Returns a model with the same profile, in the reset state, with no memory mapped.
    #[must_use]
    pub fn to_initial_state(&self) -> Self {
        Self { profile: self.profile.clone(), ..Self::default() }
    }

    /// Returns a copy of the core that is attached to `memory`, outside any preemption window.
    pub(crate) fn clone_with_memory(&self, memory: Memory) -> Self {
        Self {
            profile: self.profile.clone(),
            disabled_units: self.disabled_units,
            memory,
            saved_memory: None,
            gprs: self.gprs,
            flags: self.flags,
            hands: self.hands.clone(),
            shared_registers: self.shared_registers.clone(),
            open: self.open,
            header: self.header.clone(),
            committed_header: self.committed_header.clone(),
            waiting_register: self.waiting_register,
            block_words: self.block_words.clone(),
            committed_words: self.committed_words.clone(),
            last_rules: self.last_rules,
        }
    }

    /// Returns the profile of the modelled DUT.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Returns the optional units whose commands execute. The commands of the others are `Unsupported`.
    pub fn get_enabled_units(&self) -> Units {
        self.disabled_units.map_or(self.profile.units, |disabled| self.profile.units - disabled)
    }

    /// Executes `step`. An architectural fault is not an error: it is reported in [`Retire::fault`].
    pub fn step(&mut self, step: &Step) -> Result<Retire, StepError> {
        let (checker, mut retire) = (RuleChecker::default(), Retire::default());
        let mut violation = None;
        match *step {
            Step::Insn(word) => violation = self.execute_word(&checker, word, &mut retire).err(),
            Step::Map { .. } | Step::Mem { .. } | Step::Preempt(_) if self.is_preemptible() => {
                return Err(StepError::StepInPreemptionWindow);
            }
            Step::Preempt(_) => self.saved_memory = Some(self.memory.clone()),
            Step::Map { base, size, permission } => self.memory.map_range(base, size, permission),
            Step::Mem { address, ref bytes } => self.memory.write(address, bytes),
            Step::Gpr { register: 0, .. } => {}
            Step::Gpr { pes, register, value } => {
                for pe in pes.iter() {
                    *self.gprs[pe].get_mut(usize::from(register)).ok_or(StepError::NoSuchGpr(register))? =
                        value;
                }
            }
            Step::Release { hand, age } => {
                self.hands
                    .release_tile(hand, age)
                    .ok_or(StepError::NoSuchTile(TileName::Local(hand, age)))?;
            }
            Step::Abort => self.close_block(),
            Step::Reset => {
                let memory = self.saved_memory.take().unwrap_or_else(|| std::mem::take(&mut self.memory));
                *self = Self { memory, disabled_units: self.disabled_units, ..self.to_initial_state() };
            }
            Step::DisableUnits(units) => self.disabled_units = Some(units),
        }
        self.last_rules = checker.into_checked_rules(violation.map(|violation| violation.rule));
        if self.memory.get_resident_bytes() > MEMORY_LIMIT_BYTES {
            return Err(StepError::MemoryLimit);
        }
        retire.fault = violation.map(|violation| violation.rule.fault());
        retire.address = violation.map_or(0, |violation| violation.address);
        (retire.flags, retire.block) = (self.flags, self.get_open_block());
        Ok(retire)
    }

    /// Returns whether a [`Step::Preempt`] has opened a window that no reset has closed yet.
    #[inline]
    pub fn is_preemptible(&self) -> bool {
        self.saved_memory.is_some()
    }

    /// Returns the Local tile, or the published contents of the Shared register, that `name` selects.
    pub fn tile(&self, name: TileName) -> Option<&Tile> {
        match name {
            TileName::Local(hand, age) => self.hands.get_tile(hand, age),
            TileName::Shared(register) => self.shared_registers.get_published(register),
        }
    }

    /// Iterates over all allocated tiles: each hand from newest to oldest, then the Shared registers.
    pub fn iter_live_tiles(&self) -> impl Iterator<Item = (TileName, &Tile)> {
        self.hands.iter().chain(self.shared_registers.iter())
    }

    /// Returns the model's memory.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Returns the value of GPR `register` (0..=23) on PE `pe`.
    pub fn read_gpr(&self, pe: usize, register: u8) -> u64 {
        self.gprs[pe][usize::from(register)]
    }

    /// Returns the sticky exception flags.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Returns the open block, or `None` if no block is open.
    pub fn get_open_block(&self) -> Option<OpenBlock> {
        self.open
    }

    /// Returns the open block if its latest commit attempt waited for an unpublished Shared register.
    pub fn get_waiting_block(&self) -> Option<WaitingBlock> {
        Some(WaitingBlock { block: self.get_open_block()?, register: self.waiting_register? })
    }

    /// Returns the header of the open block.
    pub(crate) fn get_header(&self) -> &BlockHeader {
        &self.header
    }

    /// Returns the header of the last committed block.
    pub(crate) fn get_committed_header(&self) -> &BlockHeader {
        &self.committed_header
    }

    /// Returns the accepted command words of the open block, starting with its `BSTART`.
    pub fn block_words(&self) -> &[Word] {
        &self.block_words
    }

    /// Returns the accepted command words of the last committed block, excluding its terminating command.
    pub fn committed_words(&self) -> &[Word] {
        &self.committed_words
    }

    /// Returns the rules that the last step satisfied, and the rule that it violated, if any.
    pub fn last_rules(&self) -> CheckedRules {
        self.last_rules
    }

    /// Returns the number of tiles in `hand`.
    pub fn get_hand_length(&self, hand: Hand) -> u8 {
        self.hands.get_length(hand)
    }

    /// Returns the number of free bytes of Local storage on PE `pe`.
    pub fn get_free_local_bytes(&self, pe: usize) -> u32 {
        self.hands.get_free_bytes(pe)
    }

    /// Returns the number of Shared pool bytes that are allocated to neither a register nor an open
    /// generation.
    pub fn get_free_shared_bytes(&self) -> u32 {
        self.shared_registers.get_free_bytes()
    }

    /// Returns the open generation of Shared register `register`, if it has one.
    pub fn get_generation(&self, register: u8) -> Option<&Generation> {
        self.shared_registers.get_generation(register)
    }

    /// Returns whether Shared register `register` is published and all its valid elements are defined.
    pub fn is_readable(&self, register: u8) -> bool {
        self.shared_registers
            .get_published(register)
            .is_some_and(|tile| tile.descriptor.is_defined_in(tile.expect_payload(0)))
    }
}
