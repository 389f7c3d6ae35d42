//! The only code that sends steps to the model, and the state that those steps create.

use super::access_pattern::{PerPeValues, find_raced_ranges};
use super::arena::Arena;
use super::block::{BlockSpec, compute_destination_bytes, compute_view_bytes, count_destinations_in_hand};
use super::constraints::Constraints;
use super::knobs::TestKnobs;
use super::random_commands::{gen_commit_command, gen_start_command};
use super::rng::StimulusRng;
use super::shapes::ShapeGenerator;
use super::shared_registers::{AssemblyPlan, get_shared_descriptor};
use super::tiles::{LiveTile, LiveTileId, TileTracker};
use crate::isa::{
    BlockKind, Command, DataType, Fault, HAND_DEPTH, Hand, PeMask, PeMode, SHARED_REGISTERS, TileName, Word,
};
use crate::model::{Commit, Model, Observer, Retire, Step, Tile};

/// The state of the open block in the generated command stream.
///
/// A complete header is not committed immediately, so that the next block's `BSTART` can commit the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockPhase {
    /// No block is open.
    Idle,
    /// A standard block is open. No environment step can change its outcome.
    Standard,
    /// This `BSTART` has opened a block, whose header is not complete.
    Header(Word),
    /// The header is complete. Holds the type of the Local tile that the commit will push, if any.
    Ready(Option<DataType>),
}

/// Sends the steps of one test to the model and the observer, and tracks the state that the steps create.
pub(super) struct Emitter<'a> {
    pub constraints: &'a Constraints,
    pub rng: StimulusRng,
    pub knobs: TestKnobs,
    pub phase: BlockPhase,
    pub tiles: TileTracker,
    pub arena: Arena,
    /// The `B.ASSEMBLE` generations that have pending writers.
    pub assembly_plans: Vec<AssemblyPlan>,
    /// The number of blocks committed.
    pub block_count: u32,
    /// If `true`, the observer has stopped the test and further steps are discarded.
    pub stopped: bool,
    has_probes: bool,
    pub model: &'a mut Model,
    observer: &'a mut Observer<'a>,
}

impl<'a> Emitter<'a> {
    /// Creates the emitter of test `index` of the run with `seed`.
    pub fn new(
        constraints: &'a Constraints,
        (seed, index): (u64, u64),
        model: &'a mut Model,
        observer: &'a mut Observer<'a>,
    ) -> Self {
        let mut rng = StimulusRng::new(seed, index);
        let knobs = TestKnobs::new(&mut rng, index);
        Self {
            constraints,
            knobs,
            phase: BlockPhase::Idle,
            tiles: TileTracker::default(),
            arena: Arena::new(&mut rng, &constraints.address_space),
            assembly_plans: Vec::new(),
            block_count: 0,
            stopped: false,
            has_probes: model.profile().connection.has_probes(),
            rng,
            model,
            observer,
        }
    }

    /// Sends `step` to the model and the observer immediately, regardless of `self.phase`. A commit that would
    /// leave the address space is not sent, and has the result of a commit that faults.
    pub fn send_step(&mut self, step: Step) -> Retire {
        if matches!(step, Step::Insn(word) if !self.constraints.address_space.permits_commit(self.model, word))
        {
            return Retire {
                fault: Some(Fault::DataPage),
                block: self.model.get_open_block(),
                ..Retire::default()
            };
        }
        let step = if self.has_probes { step } else { self.adapt_permissions(step) };
        if self.stopped {
            return Retire::default();
        }
        let retire = self.model.step(&step).expect("a generated release step must name a live tile");
        self.stopped = (self.observer)(&step, &retire, self.model).is_break();
        if let Some(commit) = &retire.commit {
            self.phase = match (step, retire.block) {
                (Step::Insn(word), Some(block)) if BlockKind::from_block(block).is_some() => {
                    BlockPhase::Header(word)
                }
                (_, Some(_)) => BlockPhase::Standard,
                (_, None) => BlockPhase::Idle,
            };
            self.record_commit(commit);
        }
        retire
    }

    /// Counts the committed block, tracks its Local destinations, and rewrites the bytes that several PEs
    /// stored.
    fn record_commit(&mut self, commit: &Commit) {
        self.block_count += 1;
        let is_exact = BlockKind::from_block(commit.block).is_none_or(|op| !self.constraints.is_inexact(op));
        for destination in &commit.destinations {
            if let TileName::Local(hand, _) = destination.name {
                self.tiles.push_tile(hand, destination.written.descriptor, is_exact);
            }
        }
        // The reset that closes a preemption window undoes the stores.
        if self.model.is_preemptible() {
            return;
        }
        // The DUT may keep any writer's value.
        for range in find_raced_ranges(&commit.stores) {
            self.write_random_bytes(range);
        }
    }

    /// Encodes `command` and sends the word.
    pub fn send_command(&mut self, command: Command) -> Retire {
        self.send_step(Step::Insn(command.encode()))
    }

    /// Sends the environment step `step`, after committing any pending block whose outcome the step could
    /// change.
    pub fn send_environment_step(&mut self, step: Step) {
        self.commit_pending_block();
        self.send_step(step);
    }

    /// Commits the open block if its header is complete, so that its results are visible in the model. Aborts
    /// the block if the commit faults.
    pub fn commit_pending_block(&mut self) {
        if matches!(self.phase, BlockPhase::Ready(_)) {
            let commit_command = gen_commit_command(&mut self.rng, self.constraints);
            if self.send_command(commit_command).commit.is_none() {
                self.abort_block();
            }
        }
    }

    /// Commits the pending block. Half of the time the committing command is `start`, the next block's
    /// `BSTART`.
    pub fn commit_pending_block_before(&mut self, start: Command) {
        if matches!(self.phase, BlockPhase::Ready(_)) && self.rng.gen_bool(50) {
            self.open_block(start);
        }
        self.commit_pending_block();
    }

    /// Opens a block with the command `start`, unless that command has already opened the current block.
    pub fn open_block(&mut self, start: Command) {
        let word = start.encode();
        match self.phase {
            BlockPhase::Header(open_word) if open_word == word => return,
            BlockPhase::Header(_) => self.abort_block(),
            BlockPhase::Standard if self.rng.gen_bool(30) => self.close_block(),
            _ => {}
        }
        if self.send_step(Step::Insn(word)).fault.is_some() {
            self.abort_block();
            self.send_step(Step::Insn(word));
        }
        self.phase = BlockPhase::Header(word);
    }

    /// Commits or aborts the open block, so that `self.phase` is `Idle`.
    pub fn close_block(&mut self) {
        self.commit_pending_block();
        if self.phase == BlockPhase::Standard {
            let length = self.rng.choose_item(&[16, 32, 64]);
            self.send_command(Command::Stop { length });
        }
        if self.phase != BlockPhase::Idle {
            self.abort_block();
        }
    }

    /// Sends an abort, which discards the open block.
    pub fn abort_block(&mut self) {
        self.send_step(Step::Abort);
        self.phase = BlockPhase::Idle;
    }

    /// Resets the core, without closing an open block first.
    pub fn reset_core(&mut self) {
        self.send_step(Step::Reset);
        self.phase = BlockPhase::Idle;
        self.tiles.clear();
        self.assembly_plans.clear();
    }

    /// Returns a shape generator that uses this test's random stream and constraints.
    pub fn as_shape_generator(&mut self) -> ShapeGenerator<'_> {
        ShapeGenerator {
            rng: &mut self.rng,
            constraints: self.constraints,
            needs_extreme_shape: &mut self.knobs.needs_extreme_shape,
        }
    }

    /// Returns a random Shared register that holds no tile and has no planned generation.
    pub fn choose_unused_register(&mut self) -> Option<u8> {
        let first_register = self.rng.gen_u32_below(SHARED_REGISTERS.into()) as u8;
        (first_register..SHARED_REGISTERS).chain(0..first_register).find(|&register| {
            get_shared_descriptor(self.model, register).is_none()
                && self.assembly_plans.iter().all(|plan| plan.register != register)
        })
    }

    /// Writes `values` to `register` on the PEs of `mask`. The other PEs' values are unchanged.
    pub fn write_gpr(&mut self, register: u8, values: &PerPeValues, mask: PeMask) {
        for pe in mask.iter() {
            if self.model.read_gpr(pe, register) != values[pe] {
                let pes_with_same_value = mask.iter().filter(|&other| values[other] == values[pe]);
                let pes = PeMask(pes_with_same_value.fold(0, |pes, other| pes | 1 << other));
                self.send_step(Step::Gpr { pes, register, value: values[pe] });
            }
        }
    }

    /// Sends a random command that commits the open block. Returns whether the commit succeeded.
    pub fn try_commit_block(&mut self) -> bool {
        let next_start =
            self.rng.gen_bool(25).then(|| gen_start_command(&mut self.rng, self.constraints)).flatten();
        let commit_command =
            next_start.unwrap_or_else(|| gen_commit_command(&mut self.rng, self.constraints));
        self.send_command(commit_command).commit.is_some()
    }

    /// Returns a random PE mode for a block whose mask is unconstrained, biased toward `preferred_mode`.
    pub fn gen_block_mode(&mut self) -> PeMode {
        if self.rng.gen_bool(75) { self.knobs.preferred_mode } else { self.rng.gen_pe_mode() }
    }

    /// Returns a random destination hand, biased toward `preferred_hand`.
    pub fn gen_destination_hand(&mut self) -> Hand {
        self.knobs
            .preferred_hand
            .filter(|_| self.rng.gen_bool(90))
            .unwrap_or_else(|| self.rng.choose_item(Hand::ALL))
    }

    /// Writes `size` random bytes to memory at `address`.
    pub fn write_random_bytes(&mut self, (address, size): (u64, u64)) {
        let mut bytes = vec![0; size as usize];
        self.rng.fill_bytes(&mut bytes);
        self.send_environment_step(Step::Mem { address, bytes });
    }

    /// Returns the model's tile for `id`. The block that produces the tile must have committed.
    pub fn find_tile(&self, id: LiveTileId) -> Option<&Tile> {
        self.tiles.find_hand_and_age(id).and_then(|(hand, age)| self.model.tile(TileName::Local(hand, age)))
    }

    /// Releases tiles until the destinations of `block` fit, or returns `None` if they cannot fit. If
    /// `selectors_sent` is `true`, the ages of pinned tiles are preserved, so that the selectors stay valid.
    pub fn release_tiles_to_fit(&mut self, block: &BlockSpec, selectors_sent: bool) -> Option<()> {
        loop {
            let tiles = &self.tiles;
            // During the commit, a view occupies an entry of its parent's hand, and at most its size on each PE.
            let view_hands = block.local_views.iter().filter_map(|view| {
                Some(tiles.find_hand_and_age((*block.sources.get(view.source_index)?)?)?.0)
            });
            let view_bytes = compute_view_bytes(block);
            let full_hand = Hand::ALL.iter().find(|&&hand| {
                let view_count = view_hands.clone().filter(|&view_hand| view_hand == hand).count() as u8;
                tiles.get_hand_depth(hand) + view_count + count_destinations_in_hand(block, hand) > HAND_DEPTH
            });
            let full_pe = PeMask::ALL.iter().find(|&pe| {
                let destination_bytes =
                    if block.get_mask().contains(pe) { compute_destination_bytes(block) } else { 0 };
                self.model.get_free_local_bytes(pe) < view_bytes + destination_bytes
            });
            let frees_capacity = |hand, live_tile: &LiveTile| match (full_hand, full_pe) {
                (Some(&hand_at_capacity), _) => hand == hand_at_capacity,
                (None, pe) => pe.is_some_and(|pe| live_tile.descriptor.mask.contains(pe)),
            };
            if full_hand.is_none() && full_pe.is_none() {
                return Some(());
            }
            let candidates = tiles.iter().filter(|&(hand, age, live_tile)| {
                frees_capacity(hand, live_tile)
                    && if selectors_sent {
                        tiles.is_older_than_pinned_tiles(hand, age)
                    } else {
                        !tiles.pinned.contains(&live_tile.id)
                    }
            });
            let (hand, age, _) = self.rng.choose_from_iter(candidates)?;
            let step = self.tiles.release_tile(hand, age);
            self.send_step(step);
        }
    }

    /// Removes a random unpinned tile from the tracker, and returns its release step for the caller to send.
    pub fn release_unpinned_tile(&mut self) -> Option<Step> {
        let candidates =
            self.tiles.iter().filter(|(.., live_tile)| !self.tiles.pinned.contains(&live_tile.id));
        let (hand, age, _) = self.rng.choose_from_iter(candidates)?;
        Some(self.tiles.release_tile(hand, age))
    }
}
