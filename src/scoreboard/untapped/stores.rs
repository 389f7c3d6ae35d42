//! Builds the commands that store the results of a checkpoint, for a DUT that has no read-back.
//!
//! The commands run on a copy of the model, which gives their expected results and shows whether they are legal.

mod builder;

use super::{Checkpoint, UncheckedResult};
use crate::isa::{BlockKind, CELL_BYTES, DataType, PES, Subview, TileName, decode_size_code};
use crate::model::{Commit, Descriptor, Memory, Model, Permission, Retire, Step, Tile, bits};
use crate::scoreboard::CheckResult;
use crate::scoreboard::tolerance::Tolerance;
use crate::stimulus::Options;
use builder::SequenceBuilder;
use std::sync::Arc;

/// The GPRs that hold a transfer's base and stride. The last commands of a checkpoint restore them.
const ADDRESS_GPRS: [u8; 2] = [22, 23];
/// The distance between the PEs' stores in scratch memory. A Shared tile is stored by PE0 alone.
const PE_STRIDE_BYTES: u64 = 256 << 10;
/// The offsets in scratch memory of a row of `PATTERN_BYTE`, of a row of zeros, and of the end.
const PATTERN_OFFSET: u64 = PES as u64 * PE_STRIDE_BYTES;
const ZEROS_OFFSET: u64 = PATTERN_OFFSET + PE_STRIDE_BYTES;
const SCRATCH_BYTES: u64 = ZEROS_OFFSET + PE_STRIDE_BYTES;
/// Each byte of an element that a set predicate bit selects. It gives a normal number in a float type.
const PATTERN_BYTE: u8 = 0x3c;

/// Commands that the testbench sends between two drains of the DUT.
#[derive(Debug)]
pub struct InsertedCommands {
    /// The index of the step that published the result being checked.
    pub step: usize,
    /// Each command and its expected result, in which all stored data is zero.
    pub(in crate::scoreboard) commands: Vec<(Step, Retire)>,
    /// The scratch memory before the commands.
    pub(in crate::scoreboard) memory: Memory,
    /// `None` for the commands that restore the test's state.
    stored: Option<(UncheckedResult, Tile, StoredRegion)>,
}

/// The part of a tile that a TSTORE makes visible.
#[derive(Debug)]
struct StoredRegion {
    /// The region, as a tile whose storage begins at the tile's element `first_index`.
    descriptor: Descriptor,
    first_index: usize,
    /// The TSTORE, with its expected data. For a predicate, it stores one selected element for each bit.
    store: Arc<Commit>,
}

impl InsertedCommands {
    /// Compares the DUT's `stored_data` with the result, and returns the number of elements compared.
    pub(in crate::scoreboard) fn compare_stored_data(
        &self,
        stored_data: &Memory,
        tolerance: &Tolerance,
    ) -> CheckResult<u64> {
        let Some((result, tile, StoredRegion { descriptor, first_index, store })) = &self.stored else {
            return Ok(0);
        };
        let (mut actual_data, mut offset) = (vec![0; store.store_data.len()], 0);
        for run in &store.stores {
            stored_data.read(run.address, &mut actual_data[offset..][..run.length as usize]);
            offset += run.length as usize;
        }
        if actual_data == store.store_data {
            return Ok(store.element_count);
        }
        // Elements outside the region keep their expected values.
        let mut storage: [Vec<u8>; PES] = std::array::from_fn(|pe| {
            tile.get_payload(pe).map(|payload| payload.bytes.clone()).unwrap_or_default()
        });
        let (width, stored_width) =
            (descriptor.get_element_bits(), store.sources[0].1.descriptor.get_element_bits());
        let row_bytes = (descriptor.valid_columns as usize * stored_width).div_ceil(8);
        let rows = store.mask.iter().flat_map(|pe| (0..descriptor.valid_rows).map(move |row| (pe, row)));
        let data_rows = store.store_data.chunks(row_bytes).zip(actual_data.chunks(row_bytes));
        for ((pe, row), (expected_row, actual_row)) in rows.zip(data_rows) {
            for column in 0..descriptor.valid_columns {
                let [expected, actual] = [expected_row, actual_row]
                    .map(|data| bits::get_element(data, column as usize, stored_width));
                if expected != actual {
                    let value = if width == stored_width { actual } else { u64::from(expected == 0) };
                    let index = first_index + descriptor.compute_index(row, column);
                    bits::set_element(&mut storage[pe], index, width, value);
                }
            }
        }
        result.compare_storage(&storage, tolerance).map(|()| store.element_count)
    }
}

/// Returns the commands that store each result of `checkpoint`, as far as a DUT with `options` can, and then restore
/// the GPRs and the open block.
///
/// # Panics
/// If the commands would change the state that the test can observe.
pub fn plan_stores(checkpoint: &Checkpoint, options: &Options) -> Vec<InsertedCommands> {
    let mut planner = StorePlanner {
        model: checkpoint.model.clone(),
        options,
        scratch_base: options.to_address_space().get_main_base(),
        sequences: Vec::new(),
    };
    for result in &checkpoint.results {
        planner.add_result(result, checkpoint.get_tile(result));
    }
    planner.restore_state(&checkpoint.model);
    planner.sequences
}

struct StorePlanner<'a> {
    /// The core after `sequences`.
    model: Model,
    options: &'a Options,
    scratch_base: u64,
    sequences: Vec<InsertedCommands>,
}

impl<'a> StorePlanner<'a> {
    fn add_result(&mut self, result: &UncheckedResult, tile: &Tile) {
        let descriptor = tile.descriptor;
        if descriptor.get_data_type().is_some() {
            if !self
                .try_sequence(result, tile, 0, &|builder| builder.send_store(result.name, descriptor, None))
            {
                self.add_views(result, tile, 0, descriptor.size_code);
            }
            return;
        }
        let mut types: Vec<_> = DataType::ALL.into_iter().filter(|ty| ty.get_bit_width() >= 8).collect();
        types.sort_by_key(|ty| ty.get_bit_width());
        for op in ["TSELS", "TSEL"].into_iter().filter_map(BlockKind::from_name) {
            for &ty in types.iter().filter(|&&ty| op.get_legal_types().contains(ty)) {
                let row_bytes = (descriptor.valid_columns * ty.get_bit_width() / 8) as usize;
                if self.try_sequence(result, tile, row_bytes, &|builder| {
                    builder.send_selection(result.name, descriptor, op, ty)
                }) {
                    return;
                }
            }
        }
    }

    /// Stores the largest views of the Shared `tile` that have no undefined element, within the view of `size_code`
    /// at `cell_offset`.
    fn add_views(&mut self, result: &UncheckedResult, tile: &Tile, cell_offset: u32, size_code: u8) {
        let (first_byte, byte_count) =
            ((cell_offset * CELL_BYTES) as usize, decode_size_code(size_code) as usize);
        let has_defined_bit = tile.get_payload(0).is_some_and(|payload| {
            payload.copy_range(first_byte..first_byte + byte_count).count_defined_bits() > 0
        });
        let view = Subview { source: 0, offset: cell_offset as u16, register: 0, size_code };
        if matches!(result.name, TileName::Shared(_))
            && has_defined_bit
            && !self.try_sequence(result, tile, 0, &|builder| {
                builder.send_store(result.name, tile.descriptor, Some(view))
            })
            && size_code > 1
        {
            for half in 0..2 {
                let offset = cell_offset + half * decode_size_code(size_code - 1) / CELL_BYTES;
                self.add_views(result, tile, offset, size_code - 1);
            }
        }
    }

    /// Adds the commands of `build`, and returns `true`, if they are legal. They may load `pattern_bytes` bytes of
    /// `PATTERN_BYTE`.
    fn try_sequence(
        &mut self,
        result: &UncheckedResult,
        tile: &Tile,
        pattern_bytes: usize,
        build: &dyn Fn(&mut SequenceBuilder<'a>) -> Option<StoredRegion>,
    ) -> bool {
        let mut memory = Memory::new();
        memory.map_range(self.scratch_base, SCRATCH_BYTES, Permission { read: true, write: true });
        memory.write(self.scratch_base + PATTERN_OFFSET, &vec![PATTERN_BYTE; pattern_bytes]);
        let mut builder = self.create_builder(memory.clone());
        if builder.model.get_open_block().is_some() {
            builder.send_step(Step::Abort);
        }
        let Some(region) = build(&mut builder) else { return false };
        let stored = Some((result.clone(), tile.clone(), region));
        self.sequences.push(InsertedCommands {
            step: result.step,
            commands: builder.commands,
            memory,
            stored,
        });
        self.model = builder.model;
        true
    }

    fn create_builder(&self, memory: Memory) -> SequenceBuilder<'a> {
        SequenceBuilder {
            model: self.model.clone_with_memory(memory),
            options: self.options,
            scratch_base: self.scratch_base,
            commands: Vec::new(),
        }
    }

    /// Adds the commands that return the core to the state `original`.
    fn restore_state(&mut self, original: &Model) {
        let Some(step) = self.sequences.last().map(|sequence| sequence.step) else { return };
        let mut builder = self.create_builder(Memory::new());
        for register in ADDRESS_GPRS {
            builder.write_gpr(register, std::array::from_fn(|pe| original.read_gpr(pe, register)));
        }
        if let Some(&start) = original.block_words().first() {
            builder.send_step(Step::Insn(start));
        }
        let get_state = |model: &Model| {
            let tiles: Vec<_> = model.iter_live_tiles().map(|(name, tile)| (name, tile.descriptor)).collect();
            (model.flags(), model.get_open_block(), tiles)
        };
        assert_eq!(
            get_state(&builder.model),
            get_state(original),
            "inserted commands must restore the state"
        );
        self.sequences.push(InsertedCommands {
            step,
            commands: builder.commands,
            memory: Memory::new(),
            stored: None,
        });
    }
}
