//! Converts a tile block of a program into steps: its releases, its GPR values, its memory and its commands.

use super::ProgramSummary;
use super::error::{Cause, Trap};
use super::memory::ProgramMemory;
use super::pe::Pe;
use crate::isa::{BlockKind, Command, HAND_DEPTH, Hand, PES, PeMask, TileName, Word, decode_size_code};
use crate::model::{Model, Retire, Step};
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::rc::Rc;

/// A callback that receives each step, its result, the model, and the address of the step's block.
pub type ProgramObserver<'a> = dyn FnMut(&Step, &Retire, &Model, u64) -> ControlFlow<()> + 'a;

/// The reason that a run ends before every PE has exited.
#[derive(Debug)]
pub(super) enum Halt {
    Trap(Trap),
    /// The observer returned `Break`.
    Stopped,
}

impl From<Trap> for Halt {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

/// The identity of a Local tile.
#[derive(Debug)]
struct TileRecord {
    /// The number of tiles that were created before this one.
    sequence: u64,
    /// The addresses of the block that wrote the tile, and of the block for which it was released.
    producer: u64,
    releaser: Cell<Option<u64>>,
}

/// The tiles of each hand, newest first.
type HandRecords = [VecDeque<Rc<TileRecord>>; 4];

pub(super) struct TilePort<'a> {
    model: &'a mut Model,
    observer: &'a mut ProgramObserver<'a>,
    /// The address of the block being issued, and the lowest PE that issues it.
    address: u64,
    pe: usize,
    live_tiles: HandRecords,
    /// The tiles that each PE would have if it ran alone, including released ones.
    own_tiles: [HandRecords; PES],
    tile_count: u64,
}

/// The GPRs and the Local storage that the commands of a block use.
#[derive(Default)]
struct BlockOperands {
    registers: Vec<u8>,
    dimension_registers: Vec<u8>,
    sources: Vec<TileName>,
    /// The hand and the size in bytes of each destination and each view.
    allocations: Vec<(Hand, u32)>,
    mask: u8,
}

impl BlockOperands {
    fn from_words(words: &[Word], model: &Model) -> Self {
        let (mut operands, mut viewable_sources) = (Self::default(), [None; 2]);
        for command in words.iter().copied().filter_map(Command::decode) {
            match command {
                Command::Dim { register, .. } => operands.dimension_registers.push(register),
                Command::Ior(binding) => operands.registers.extend(binding.sources),
                Command::Assemble(writer) => operands.registers.push(writer.register),
                Command::Ios(_) => viewable_sources = [None; 2],
                Command::Iot(binding) => {
                    viewable_sources = binding.sources.map(|selector| selector.map(TileName::from_selector));
                    operands.sources.extend(viewable_sources.iter().flatten());
                    operands
                        .allocations
                        .extend(binding.destination.map(|(hand, code)| (hand, decode_size_code(code))));
                    operands.mask |= binding.mode.to_mask().0;
                }
                Command::Subview(view) => {
                    operands.registers.push(view.register);
                    if let Some(name @ TileName::Local(hand, _)) = viewable_sources[usize::from(view.source)]
                    {
                        let parent_bytes =
                            model.tile(name).map_or(0, |tile| tile.descriptor.get_capacity_bytes());
                        operands.allocations.push((hand, decode_size_code(view.size_code).min(parent_bytes)));
                    }
                }
                _ => {}
            }
        }
        operands
    }
}

impl<'a> TilePort<'a> {
    /// Creates a port whose first steps are attributed to `address`.
    pub fn new(model: &'a mut Model, observer: &'a mut ProgramObserver<'a>, address: u64) -> Self {
        Self {
            model,
            observer,
            address,
            pe: 0,
            live_tiles: Default::default(),
            own_tiles: Default::default(),
            tile_count: 0,
        }
    }

    fn create_halt(&self, cause: impl Into<Box<Cause>>) -> Halt {
        Halt::Trap(Trap { pe: self.pe, address: self.address, cause: cause.into() })
    }

    /// Executes `step` on the model and passes it to the observer. A fault ends the run after that.
    pub fn send_step(&mut self, step: &Step) -> Result<Retire, Halt> {
        let retire = self.model.step(step).map_err(|error| self.create_halt(Cause::Model(error)))?;
        if (self.observer)(step, &retire, self.model, self.address).is_break() {
            return Err(Halt::Stopped);
        }
        match (retire.fault.and(self.model.last_rules().broken), self.model.get_waiting_block()) {
            (Some(rule), _) => Err(self.create_halt(Cause::TileFault(rule, retire.address))),
            (None, Some(block)) => Err(self.create_halt(Cause::Waiting(block))),
            (None, None) => Ok(retire),
        }
    }

    /// Sends the block of `words` at `address`, which `pes` issue together.
    pub fn issue_block(
        &mut self,
        words: &[Word],
        address: u64,
        pes: &[&Pe],
        memory: &mut ProgramMemory,
        summary: &mut ProgramSummary,
    ) -> Result<(), Halt> {
        (self.address, self.pe) = (address, pes[0].index as usize);
        let operands = BlockOperands::from_words(words, self.model);
        let differs = |&register: &u8| {
            pes.iter().any(|pe| pe.read_register(register) as u16 != pes[0].read_register(register) as u16)
        };
        if operands.dimension_registers.iter().any(differs) {
            return Err(self.create_halt(Cause::DivergentDimension));
        }
        while let Some(hand) = self.find_hand_to_release(&operands) {
            let tiles = &mut self.live_tiles[hand as usize];
            tiles.pop_back().iter().for_each(|tile| tile.releaser.set(Some(address)));
            let age = tiles.len() as u8;
            self.send_step(&Step::Release { hand, age })?;
            summary.releases += 1;
        }
        pes.iter().try_for_each(|pe| self.check_sources(&operands.sources, pe.index as usize))?;
        for &register in operands.dimension_registers.iter().chain(&operands.registers) {
            self.send_register(register, pes)?;
        }
        for &word in words {
            self.send_step(&Step::Insn(word))?;
        }
        if self
            .model
            .get_open_block()
            .is_some_and(|block| matches!(block.kind, BlockKind::Tload | BlockKind::Indexed(_)))
            && let Some(accesses) = self.model.preview_accesses().and_then(|preview| preview.attempt)
        {
            for step in memory.flush_lines(&accesses.loads) {
                self.send_step(&step)?;
            }
        }
        let Some(commit) = self.send_step(&Step::Insn(Command::Stop { length: 32 }.encode()))?.commit else {
            return Ok(());
        };
        memory.apply_stores(&commit).map_err(|cause| self.create_halt(cause))?;
        summary.elements += commit.element_count;
        for destination in &commit.destinations {
            if let TileName::Local(hand, _) = destination.name {
                self.record_tile(hand, pes);
            }
        }
        Ok(())
    }

    fn record_tile(&mut self, hand: Hand, pes: &[&Pe]) {
        let tile = Rc::new(TileRecord {
            sequence: self.tile_count,
            producer: self.address,
            releaser: Cell::new(None),
        });
        self.tile_count += 1;
        for pe in pes {
            let tiles = &mut self.own_tiles[pe.index as usize][hand as usize];
            tiles.push_front(tile.clone());
            tiles.truncate(HAND_DEPTH.into());
        }
        self.live_tiles[hand as usize].push_front(tile);
    }

    /// Returns the hand whose oldest tile must be released next, if the allocations of `operands` do not fit.
    fn find_hand_to_release(&self, operands: &BlockOperands) -> Option<Hand> {
        let get_tiles = |hand: Hand| &self.live_tiles[hand as usize];
        let occupied_hands = || Hand::ALL.iter().copied().filter(|&hand| !get_tiles(hand).is_empty());
        let count_added =
            |hand| operands.allocations.iter().filter(|allocation| allocation.0 == hand).count();
        occupied_hands().find(|&hand| get_tiles(hand).len() + count_added(hand) > HAND_DEPTH.into()).or_else(
            || {
                let bytes: u32 = operands.allocations.iter().map(|allocation| allocation.1).sum();
                let is_short =
                    PeMask(operands.mask).iter().any(|pe| self.model.get_free_local_bytes(pe) < bytes);
                occupied_hands()
                    .filter(|_| is_short)
                    .min_by_key(|&hand| get_tiles(hand).back().map(|tile| tile.sequence))
            },
        )
    }

    /// Checks that each of `sources` names the same tile in the unit as among the tiles of PE `pe`.
    fn check_sources(&self, sources: &[TileName], pe: usize) -> Result<(), Trap> {
        for &name in sources {
            let TileName::Local(hand, age) = name else { continue };
            let [own, live] =
                [&self.own_tiles[pe], &self.live_tiles].map(|hands| hands[hand as usize].get(age.into()));
            let cause = match own.and_then(|tile| Some((tile.producer, tile.releaser.get()?))) {
                Some((producer, releaser)) => Cause::ReleasedTile { name, producer, releaser },
                None if own.map(|tile| tile.sequence) != live.map(|tile| tile.sequence) => {
                    Cause::DivergentSource(name)
                }
                None => continue,
            };
            return Err(Trap { pe, address: self.address, cause: Box::new(cause) });
        }
        Ok(())
    }

    /// Writes GPR `register` on each PE of the unit whose value differs. A PE that is not in `pes` gets the
    /// value of the first.
    pub fn send_register(&mut self, register: u8, pes: &[&Pe]) -> Result<(), Halt> {
        let values: [u64; PES] = std::array::from_fn(|index| {
            pes.iter().find(|pe| pe.index as usize == index).unwrap_or(&pes[0]).read_register(register)
        });
        for (index, &value) in values.iter().enumerate() {
            if self.model.read_gpr(index, register) != value {
                let mask =
                    (0..PES).filter(|&other| values[other] == value).fold(0, |mask, other| mask | 1 << other);
                self.send_step(&Step::Gpr { pes: PeMask(mask), register, value })?;
            }
        }
        Ok(())
    }
}
