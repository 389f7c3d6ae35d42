//! The blocks of a hazard test, each with one command whose operand is the subject of the hazard.

use super::small_blocks::{
    VALID_COLUMNS, VALID_ROWS, Workload, get_single_pe_mode, make_dimension, make_local_binding,
    make_scalar_binding, make_shared_binding, make_standard_dimensions,
};
use crate::isa::{Assemble, Command, Hand, PES, PeMode, Subview, TileName};
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::rng::StimulusRng;

/// The number of rows of a Shared parent. A view or a writer covers one row.
pub(super) const PARENT_ROWS: u32 = 4;

/// A block whose `subject` commands can be sent at any position in its header.
pub(super) struct HazardBlock {
    pub start: Command,
    /// The command that names the operand, preceded by its binder if the command is a modifier.
    pub subject: Vec<Command>,
    /// The rest of the header.
    pub other_commands: Vec<Command>,
    /// The GPRs that the block reads, and their values. If `subject` reads a GPR, that GPR is the first.
    pub gprs: Vec<(u8, PerPeValues)>,
    /// Other legal values of the first GPR, which give the block a different result.
    pub stale_values: PerPeValues,
}

/// The operand of a transfer that is the subject of its hazard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TransferOperand {
    Base,
    Stride,
    Tile,
}

/// Builds the blocks of one hazard case.
pub(super) struct HazardBlockBuilder<'a> {
    pub workload: &'a Workload,
    pub rng: &'a mut StimulusRng,
    pub mode: PeMode,
    /// The hand of every Local source and destination.
    pub hand: Hand,
    /// The published Shared register, which has `PARENT_ROWS` rows.
    pub parent_register: u8,
    /// The index of the dimension that a block reads from a GPR.
    pub dimension_index: u8,
    /// If `true`, the subject reads the GPR `zero`.
    pub reads_zero_gpr: bool,
    /// The GPRs that no block of the case uses, in random order.
    pub free_gprs: Vec<u8>,
}

impl HazardBlockBuilder<'_> {
    fn allocate_gpr(&mut self) -> u8 {
        self.free_gprs.pop().expect("a case uses fewer than 23 GPRs")
    }

    fn allocate_subject_gpr(&mut self) -> u8 {
        if self.reads_zero_gpr { 0 } else { self.allocate_gpr() }
    }

    fn make_destination_binding(&self, sources: &[TileName]) -> Command {
        make_local_binding(sources, Some((self.hand, self.workload.size_code)), self.mode)
    }

    /// Returns `values`, or sometimes the first value on every PE, so that one write sets every PE's GPR.
    fn maybe_broadcast(&mut self, values: PerPeValues) -> PerPeValues {
        if self.reads_zero_gpr || self.rng.gen_bool(25) { [values[0]; PES] } else { values }
    }

    /// Makes the first GPR of `block` and an immediate add up to `values`, and to `stale_values` if the GPR is
    /// stale. Returns the register and the immediate.
    fn add_offset_gpr(
        &mut self,
        block: &mut HazardBlock,
        values: PerPeValues,
        stale_values: PerPeValues,
    ) -> (u8, u16) {
        let register = self.allocate_subject_gpr();
        let immediate =
            if self.reads_zero_gpr { values[0] } else { self.rng.gen_boundary_biased(0, 2047).into() };
        block.gprs.insert(0, (register, values.map(|value| value.wrapping_sub(immediate))));
        block.stale_values = stale_values.map(|value| value.wrapping_sub(immediate));
        (register, immediate as u16)
    }

    /// Builds a transfer at `bases` whose header is `dimensions`, a `B.IOR` and `binder`.
    fn build_transfer(
        &mut self,
        start: Command,
        operand: TransferOperand,
        bases: PerPeValues,
        dimensions: &[Command],
        binder: Command,
    ) -> HazardBlock {
        let element_bytes = self.workload.get_element_bytes();
        let strides = self.workload.gen_strides(self.rng);
        let values = [bases, self.maybe_broadcast(strides)];
        let registers = [TransferOperand::Base, TransferOperand::Stride]
            .map(|slot| if slot == operand { self.allocate_subject_gpr() } else { self.allocate_gpr() });
        let mut gprs: Vec<_> = registers.into_iter().zip(values).collect();
        let mut commands = [make_scalar_binding(registers), binder];
        match operand {
            TransferOperand::Base => {}
            TransferOperand::Stride => gprs.reverse(),
            TransferOperand::Tile => commands.reverse(),
        }
        let stale_offset = u64::from(self.rng.gen_log_uniform(16)) * element_bytes;
        HazardBlock {
            start,
            subject: vec![commands[0]],
            other_commands: [dimensions, &commands[1..]].concat(),
            stale_values: gprs[0].1.map(|value| value + stale_offset),
            gprs,
        }
    }

    /// Builds a load from `bases`, or from the input region if `bases` is `None`. With `is_standard` the tile
    /// is a standard one. Otherwise the tile has one element, and the header is as short as possible.
    pub fn build_load(
        &mut self,
        operand: TransferOperand,
        bases: Option<PerPeValues>,
        is_standard: bool,
    ) -> HazardBlock {
        let input_addresses = self.workload.gen_input_addresses(self.rng);
        let bases = bases.unwrap_or_else(|| self.maybe_broadcast(input_addresses));
        let dimensions: &[_] = if is_standard { &make_standard_dimensions() } else { &[] };
        let (start, binder) = (Command::StartTload(self.workload.ty), self.make_destination_binding(&[]));
        self.build_transfer(start, operand, bases, dimensions, binder)
    }

    /// Builds a store of the tile `source` to `bases`, or to the output regions if `bases` is `None`.
    pub fn build_store(
        &mut self,
        operand: TransferOperand,
        source: TileName,
        bases: Option<PerPeValues>,
    ) -> HazardBlock {
        let bases = bases.unwrap_or_else(|| self.workload.gen_output_addresses(self.rng));
        let binder = match source {
            TileName::Local(..) => make_local_binding(&[source], None, self.mode),
            TileName::Shared(register) => make_shared_binding(register, 0, self.mode),
        };
        self.build_transfer(Command::StartTstore(self.workload.ty), operand, bases, &[], binder)
    }

    /// Builds a store of `source` that sets the dimension `self.dimension_index`.
    pub fn build_store_with_dimension(&mut self, source: TileName) -> HazardBlock {
        let mut block = self.build_store(TransferOperand::Tile, source, None);
        let value = [VALID_COLUMNS, VALID_ROWS, VALID_COLUMNS][usize::from(self.dimension_index)];
        block.other_commands.push(make_dimension(self.dimension_index, value));
        block
    }

    /// Builds a load whose subject is a `B.DIM` that reads a GPR.
    pub fn build_dimension_load(&mut self) -> HazardBlock {
        let mut block = self.build_load(TransferOperand::Tile, None, false);
        let mut choices = [2, 4, 8];
        self.rng.shuffle_slice(&mut choices);
        // Only PE0's value is read, so a DUT that reads another PE's value gets the third choice.
        let values = self.maybe_broadcast([choices[0], choices[2], choices[2], choices[2]]);
        let (register, immediate) = self.add_offset_gpr(&mut block, values, [choices[1]; PES]);
        block.other_commands.append(&mut block.subject);
        block.subject.push(Command::Dim {
            index: self.dimension_index,
            register,
            immediate: immediate.into(),
        });
        block
    }

    /// Builds an operation on `source` and another tile, in either order. Returns `None` if none is allowed.
    pub fn build_binary_operation(&mut self, source: TileName) -> Option<HazardBlock> {
        let op = self.rng.choose_from_iter(self.workload.binary_ops.iter())?;
        let mut sources = [source, TileName::Local(self.hand, 3)];
        self.rng.shuffle_slice(&mut sources);
        Some(HazardBlock {
            start: op.to_start_command(self.workload.ty),
            subject: vec![self.make_destination_binding(&sources)],
            other_commands: make_standard_dimensions().to_vec(),
            gprs: Vec::new(),
            stale_values: [0; PES],
        })
    }

    /// Builds an operation on `source` whose subject is its scalar. Returns `None` if none is allowed.
    pub fn build_scalar_operation(&mut self, source: TileName) -> Option<HazardBlock> {
        let op = self.rng.choose_from_iter(self.workload.scalar_ops.iter())?;
        let (register, values) = (self.allocate_subject_gpr(), [(); PES].map(|()| self.rng.gen_u64()));
        let values = self.maybe_broadcast(values);
        Some(HazardBlock {
            start: op.to_start_command(self.workload.ty),
            subject: vec![make_scalar_binding([register, 0])],
            other_commands: [&make_standard_dimensions()[..], &[self.make_destination_binding(&[source])]]
                .concat(),
            gprs: vec![(register, values)],
            stale_values: values.map(|value| !value),
        })
    }

    /// Builds a load that writes every row of the parent.
    pub fn build_parent_load(&mut self) -> HazardBlock {
        let size_code = self.workload.size_code + PARENT_ROWS.ilog2() as u8;
        // Each rewrite must come from the PE that first wrote the register.
        let issuer_mode = get_single_pe_mode(usize::from(self.parent_register) % PES);
        let binder = make_shared_binding(self.parent_register, size_code, issuer_mode);
        let (start, bases) =
            (Command::StartTload(self.workload.ty), self.workload.gen_input_addresses(self.rng));
        let dimensions = self.workload.make_shared_dimensions(PARENT_ROWS);
        self.build_transfer(start, TransferOperand::Tile, bases, &dimensions, binder)
    }

    /// Makes the first GPR of `block` select a random row of a parent on each PE. Returns the register and
    /// the immediate.
    fn add_row_gpr(&mut self, block: &mut HazardBlock) -> (u8, u16) {
        let rows = [(); PES].map(|()| self.rng.gen_u32_below(PARENT_ROWS).into());
        let (rows, cell_count) = (self.maybe_broadcast(rows), u64::from(self.workload.get_cell_count()));
        let stale_rows = rows.map(|row| {
            (row + u64::from(self.rng.gen_u32_in_range(1, PARENT_ROWS - 1))) % u64::from(PARENT_ROWS)
        });
        self.add_offset_gpr(block, rows.map(|row| row * cell_count), stale_rows.map(|row| row * cell_count))
    }

    /// Builds a TSTORE, or a TMOV if `is_store` is `false`, whose subject is a view of the parent.
    pub fn build_view_read(&mut self, is_store: bool) -> HazardBlock {
        let mut block = self.build_store(TransferOperand::Tile, TileName::Shared(self.parent_register), None);
        if !is_store {
            block.start = Command::StartTmov(Some(self.workload.ty));
            block.other_commands = self.workload.make_shared_dimensions(1).to_vec();
            block.other_commands.push(self.make_destination_binding(&[]));
            block.gprs.clear();
        }
        let (register, offset) = self.add_row_gpr(&mut block);
        block.subject.push(Command::Subview(Subview {
            source: 0,
            offset,
            register,
            size_code: self.workload.size_code,
        }));
        block
    }

    /// Builds the INIT writer of a generation of `shared_register`, whose subject is its `B.ASSEMBLE`.
    pub fn build_init_writer(&mut self, shared_register: u8) -> HazardBlock {
        let binder = make_shared_binding(shared_register, self.workload.size_code, self.mode);
        let (start, bases) =
            (Command::StartTload(self.workload.ty), self.workload.gen_input_addresses(self.rng));
        let dimensions = self.workload.make_shared_dimensions(1);
        let mut block = self.build_transfer(start, TransferOperand::Tile, bases, &dimensions, binder);
        let (register, offset) = self.add_row_gpr(&mut block);
        let writer = Assemble { register, offset, ..self.workload.make_row_writer(0, PARENT_ROWS, 0) };
        block.subject.push(Command::Assemble(writer));
        block
    }
}
