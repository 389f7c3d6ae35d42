//! The dataflow graph of a test: its blocks, and the tiles that they produce and consume.
//!
//! Selectors are relative, so deleting a block changes the tiles that later selectors refer to. Here each
//! source refers to its producer, and selectors are recomputed for any subset of the blocks. A source whose
//! producer was deleted is loaded from memory, which reduces a long dependency chain to its last block.

use super::reload::{SCRATCH_GPRS, build_load_steps, get_scratch_window};
use crate::runner::RunSetup;
use pto_cosim::isa::{Command, Hand, LocalBinding, PeMask, TileName};
use pto_cosim::model::{Descriptor, Model, Retire, Step, Tile};
use pto_cosim::stimulus::MemoryWindow;
use std::ops::Range;

/// Identifies a tile by its producer's block index and its index among that block's destinations.
type ProducedTileId = (usize, usize);

enum DataflowItem {
    Plain(Step),
    Bind(LocalBinding, [Option<ProducedTileId>; 2]),
    Release(ProducedTileId),
}

/// A `BSTART` and every step up to the next.
#[derive(Default)]
struct DataflowBlock {
    items: Vec<DataflowItem>,
    produced_tiles: Vec<(TileName, Tile)>,
    /// The block's stores, as `Step::Mem` backdoor writes.
    store_steps: Vec<Step>,
}

/// A rectangle to which every tile with the valid shape `valid_shape` is cropped.
#[derive(Clone, Debug)]
pub struct CropWindow {
    /// The valid rows and columns of the tiles to crop.
    pub valid_shape: (u32, u32),
    pub rows: Range<u32>,
    pub columns: Range<u32>,
}

impl CropWindow {
    /// Returns whether the window lies inside the valid region and is smaller than that region.
    pub fn is_proper_subregion(&self) -> bool {
        let (rows, columns) = self.valid_shape;
        self.rows.end <= rows
            && self.columns.end <= columns
            && (&self.rows, &self.columns) != (&(0..rows), &(0..columns))
    }

    /// Returns the range to keep of dimension `index`: LB0 is the columns and LB1 the rows.
    fn crop_dimension(window: Option<&Self>, index: u8, extent: u32) -> Range<u32> {
        match (window, index) {
            (Some(window), 0) if extent == window.valid_shape.1 => window.columns.clone(),
            (Some(window), 1) if extent == window.valid_shape.0 => window.rows.clone(),
            _ => 0..extent,
        }
    }
}

pub fn decode_command(step: &Step) -> Option<Command> {
    if let Step::Insn(word) = step { Command::decode(*word) } else { None }
}

pub fn encode_step(command: Command) -> Step {
    Step::Insn(command.encode())
}

/// Returns whether `step` opened a block.
pub fn is_block_start(step: &Step, retire: &Retire) -> bool {
    retire.fault.is_none()
        && retire.waiting_register.is_none()
        && decode_command(step).and_then(Command::to_open_block).is_some()
}

/// Returns the index and the value of the dimension that `step` sets.
pub fn decode_dimension(step: &Step, model: &Model) -> Option<(u8, u32)> {
    match decode_command(step)? {
        Command::ShortDim { index, value } => Some((index, value.into())),
        Command::Dim { index, register, immediate } => {
            Some((index, (model.read_gpr(0, register) as u16).wrapping_add(immediate as u16).into()))
        }
        _ => None,
    }
}

pub fn encode_dimension(index: u8, value: u32) -> Step {
    encode_step(Command::Dim { index, register: 0, immediate: value })
}

/// Runs steps on the model, and tracks the id of each tile in the hands.
#[derive(Default)]
struct HandTracker {
    model: Model,
    /// The tile ids of each hand, newest first.
    hands: [Vec<ProducedTileId>; 4],
    /// The id of the open block's first destination.
    open_block_id: ProducedTileId,
    steps: Vec<Step>,
}

impl HandTracker {
    /// Runs `step` on the model. If `step` opens a block, `block_id` is the id of its first destination.
    fn run_step(&mut self, step: Step, block_id: ProducedTileId) -> Option<Retire> {
        let retire = self.model.step(&step).ok()?;
        for (index, destination) in retire.commit.iter().flat_map(|commit| &commit.destinations).enumerate() {
            if let TileName::Local(hand, _) = destination.name {
                self.hands[hand as usize].insert(0, (self.open_block_id.0, self.open_block_id.1 + index));
            }
        }
        match step {
            Step::Release { hand, age } => _ = self.hands[hand as usize].remove(age.into()),
            Step::Reset => self.hands = Default::default(),
            _ if is_block_start(&step, &retire) => self.open_block_id = block_id,
            _ => {}
        }
        self.steps.push(step);
        Some(retire)
    }

    fn resolve_selector(&self, selector: u8) -> Option<ProducedTileId> {
        self.hands[usize::from(selector >> 4)].get(usize::from(selector & 15)).copied()
    }

    fn find_tile(&self, id: ProducedTileId) -> Option<(Hand, u8)> {
        let find_age = |hand: Hand| self.hands[hand as usize].iter().position(|&tile_id| tile_id == id);
        Hand::ALL.iter().find_map(|&hand| Some((hand, find_age(hand)? as u8)))
    }

    /// Emits a TLOAD of a copy of `tile`, cropped to `window`, with the tile id `id`.
    fn load_tile(
        &mut self,
        id: ProducedTileId,
        hand: Hand,
        tile: &Tile,
        window: Option<&CropWindow>,
        scratch: MemoryWindow,
    ) -> Option<()> {
        let (rows, columns) = (
            CropWindow::crop_dimension(window, 1, tile.descriptor.valid_rows),
            CropWindow::crop_dimension(window, 0, tile.descriptor.valid_columns),
        );
        let descriptor = Descriptor {
            valid_rows: rows.len() as u32,
            valid_columns: columns.len() as u32,
            ..tile.descriptor
        };
        let read_element = |pe, row, column| tile.element(pe, rows.start + row, columns.start + column);
        let steps = build_load_steps(
            TileName::Local(hand, 0),
            &descriptor,
            (scratch, self.steps.len()),
            read_element,
        )?;
        let restore_gprs = |pe: usize| {
            SCRATCH_GPRS.map(|register| Step::Gpr {
                pes: PeMask(1 << pe),
                register,
                value: self.model.read_gpr(pe, register),
            })
        };
        let restore_steps: Vec<_> = descriptor.mask.iter().flat_map(restore_gprs).collect();
        steps.into_iter().chain(restore_steps).try_for_each(|step| self.run_step(step, id).map(drop))
    }
}

pub struct Dataflow {
    /// `blocks[0]` holds the steps before the first `BSTART`.
    blocks: Vec<DataflowBlock>,
    initial_model: Model,
    /// The memory from which source tiles are reloaded.
    scratch: MemoryWindow,
}

impl Dataflow {
    pub fn from_steps(setup: &RunSetup, steps: &[Step]) -> Option<Self> {
        let initial_model = setup.create_model();
        let scratch = get_scratch_window(&setup.stimulus);
        let (mut blocks, mut tracker) = (
            vec![DataflowBlock::default()],
            HandTracker { model: initial_model.clone(), ..HandTracker::default() },
        );
        for step in steps {
            let item = match (step, decode_command(step)) {
                (_, Some(Command::Iot(binding))) => DataflowItem::Bind(
                    binding,
                    binding.sources.map(|selector| tracker.resolve_selector(selector?)),
                ),
                (&Step::Release { hand, age }, _) => {
                    DataflowItem::Release(tracker.resolve_selector(TileName::Local(hand, age).selector())?)
                }
                _ => DataflowItem::Plain(step.clone()),
            };
            let retire = tracker.run_step(step.clone(), (blocks.len(), 0))?;
            if let (Some(commit), Some(block)) = (&retire.commit, blocks.last_mut()) {
                block.produced_tiles = commit
                    .destinations
                    .iter()
                    .map(|destination| (destination.name, destination.written.clone()))
                    .collect();
                let as_step = |(run, data): (&pto_cosim::model::MemoryRun, &[u8])| Step::Mem {
                    address: run.address,
                    bytes: data.into(),
                };
                let stores = commit.iter_stores().filter(|_| !tracker.model.is_preemptible());
                block.store_steps = stores.map(as_step).collect();
            }
            if is_block_start(step, &retire) {
                blocks.push(DataflowBlock::default());
            }
            blocks.last_mut()?.items.push(item);
        }
        Some(Self { blocks, initial_model, scratch })
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    /// Returns the steps of the blocks in the sorted `kept_indices`, and the testbench steps of all blocks.
    /// Returns `None` if a source cannot be loaded.
    pub fn build_steps(&self, kept_indices: &[usize], window: Option<&CropWindow>) -> Option<Vec<Step>> {
        let is_block_kept = |index: usize| kept_indices.binary_search(&index).is_ok();
        let mut tracker = HandTracker { model: self.initial_model.clone(), ..HandTracker::default() };
        for (index, block) in self.blocks.iter().enumerate() {
            let is_kept = is_block_kept(index);
            let sources = block
                .items
                .iter()
                .filter_map(|item| if let DataflowItem::Bind(_, ids) = item { Some(ids) } else { None });
            for &id in sources.filter(|_| is_kept).flatten().flatten() {
                if !is_block_kept(id.0) && tracker.find_tile(id).is_none() {
                    let (TileName::Local(hand, _), tile) = self.blocks[id.0].produced_tiles.get(id.1)? else {
                        return None;
                    };
                    tracker.load_tile(id, *hand, tile, window, self.scratch)?;
                }
            }
            for item in &block.items {
                for step in Self::lower_item(item, block, is_kept, window, &tracker) {
                    tracker.run_step(step, (index, 0))?;
                }
            }
            block
                .store_steps
                .iter()
                .filter(|_| !is_kept)
                .try_for_each(|step| tracker.run_step(step.clone(), (index, 0)).map(drop))?;
        }
        Some(tracker.steps)
    }

    fn lower_item(
        item: &DataflowItem,
        block: &DataflowBlock,
        is_kept: bool,
        window: Option<&CropWindow>,
        tracker: &HandTracker,
    ) -> Vec<Step> {
        match item {
            DataflowItem::Release(id) => {
                tracker.find_tile(*id).map(|(hand, age)| Step::Release { hand, age }).into_iter().collect()
            }
            DataflowItem::Bind(..) | DataflowItem::Plain(Step::Insn(_) | Step::Abort) if !is_kept => {
                Vec::new()
            }
            DataflowItem::Bind(binding, ids) => {
                let selector =
                    |id| tracker.find_tile(id).map(|(hand, age)| TileName::Local(hand, age).selector());
                let sources = [0, 1].map(|index| ids[index].and_then(selector).or(binding.sources[index]));
                vec![encode_step(Command::Iot(LocalBinding { sources, ..*binding }))]
            }
            DataflowItem::Plain(step) => {
                let Some((index, extent)) =
                    decode_dimension(step, &tracker.model).filter(|_| window.is_some())
                else {
                    return vec![step.clone()];
                };
                let cropped =
                    encode_dimension(index, CropWindow::crop_dimension(window, index, extent).len() as u32);
                // An omitted LB2 defaults to LB0, so set LB2 explicitly to keep the physical column count.
                let sets_lb2 = |item: &DataflowItem| matches!(item, DataflowItem::Plain(step) if matches!(decode_dimension(step, &tracker.model), Some((2, _))));
                let explicit_lb2 =
                    (index == 0 && !block.items.iter().any(sets_lb2)).then(|| encode_dimension(2, extent));
                [cropped].into_iter().chain(explicit_lb2).collect()
            }
        }
    }
}
