//! Encodes the blocks that store one result, and runs them on a model.

use super::{ADDRESS_GPRS, PATTERN_OFFSET, PE_STRIDE_BYTES, StoredRegion, ZEROS_OFFSET};
use crate::isa::{
    BlockKind, CELL_BYTES, Command, DataAttributes, DataType, HAND_DEPTH, Hand, Layout, LayoutCode,
    LocalBinding, PES, PeMask, PeMode, ScalarBinding, SharedBinding, Subview, TileName, decode_size_code,
};
use crate::model::{Commit, Descriptor, Model, Retire, Step};
use crate::scoreboard::untapped::rename_after_commit;
use crate::stimulus::{MAX_LOCAL_SIZE_CODE, Options};
use std::sync::Arc;

/// Collects commands. A method returns `None` if one of its commands faults, or the DUT does not implement it.
pub(super) struct SequenceBuilder<'a> {
    pub model: Model,
    pub options: &'a Options,
    pub scratch_base: u64,
    pub commands: Vec<(Step, Retire)>,
}

/// Returns the commands that set the first `count` dimensions of `descriptor`.
fn encode_dimensions(descriptor: &Descriptor, count: u8) -> Vec<Command> {
    let values = [descriptor.valid_columns, descriptor.valid_rows, descriptor.columns];
    (0..count).zip(values).map(|(index, immediate)| Command::Dim { index, register: 0, immediate }).collect()
}

impl SequenceBuilder<'_> {
    /// Adds `step`, and returns its result with the stored data.
    pub fn send_step(&mut self, step: Step) -> Retire {
        let retire = self.model.step(&step).expect("an inserted step is valid");
        let commit = retire.commit.as_ref().map(|commit| {
            Arc::new(Commit { store_data: vec![0; commit.store_data.len()], ..Commit::clone(commit) })
        });
        self.commands.push((step, Retire { commit, ..retire.clone() }));
        retire
    }

    pub fn write_gpr(&mut self, register: u8, values: [u64; PES]) {
        for (pe, value) in values.into_iter().enumerate() {
            if self.model.read_gpr(pe, register) != value {
                let pes =
                    PeMask((0..PES).filter(|&other| values[other] == value).map(|other| 1 << other).sum());
                self.send_step(Step::Gpr { pes, register, value });
            }
        }
    }

    /// Sends a whole block, and returns its commit.
    fn send_block(&mut self, start: Command, header: Vec<Command>) -> Option<Arc<Commit>> {
        let mut commit = None;
        for command in [start].into_iter().chain(header).chain([Command::Stop { length: 32 }]) {
            let retire = self.send_step(Step::Insn(command.encode()));
            retire.fault.is_none().then_some(())?;
            commit = retire.commit;
        }
        commit
    }

    /// Returns `None` unless the options permit the last `count` commands.
    fn check_permitted(&self, count: usize) -> Option<()> {
        let mut commands = self.commands.iter().rev().take(count);
        commands.all(|(step, retire)| self.options.permits_step(step, retire)).then_some(())
    }

    /// Writes a transfer's offsets in scratch memory and its stride to GPRs, and returns its `B.IOR`.
    fn bind_addresses(&mut self, offsets: [u64; PES], stride: u64) -> Command {
        let [base_gpr, stride_gpr] = ADDRESS_GPRS;
        self.write_gpr(base_gpr, offsets.map(|offset| self.scratch_base + offset));
        self.write_gpr(stride_gpr, [stride; PES]);
        Command::Ior(ScalarBinding { destination: 0, sources: [base_gpr, stride_gpr, 0] })
    }

    /// Stores the valid region of the data tile `name`, or of its `view`. The test has produced the tile, so the
    /// options need not list its type and layout.
    pub fn send_store(
        &mut self,
        name: TileName,
        tile: Descriptor,
        view: Option<Subview>,
    ) -> Option<StoredRegion> {
        let descriptor = view.map_or(tile, |view| tile.to_view(view.offset.into(), view.size_code));
        let row_bytes = (descriptor.valid_columns as usize * tile.get_element_bits()).div_ceil(8);
        let offsets = std::array::from_fn(|pe| pe as u64 * PE_STRIDE_BYTES);
        let mut header = vec![self.bind_addresses(offsets, row_bytes as u64)];
        let encode_layouts = |from, to| {
            Some(Command::Datr(DataAttributes {
                layout: LayoutCode::from_layouts(from, to)?,
                ..Default::default()
            }))
        };
        match name {
            TileName::Local(..) => {
                if tile.layout.is_cube() {
                    header.extend(encode_dimensions(&tile, 2));
                    header.push(encode_layouts(tile.layout, Layout::Nd)?);
                }
                let (sources, mode) = ([Some(name.selector()), None], PeMode::from_mask(tile.mask)?);
                header.push(Command::Iot(LocalBinding { sources, destination: None, mode, last: true }));
            }
            TileName::Shared(register) => {
                if tile.layout != Layout::Nd {
                    header.push(encode_layouts(Layout::Nd, tile.layout)?);
                }
                header.push(Command::Ios(SharedBinding {
                    register,
                    size_code: 0,
                    mode: PeMode::from_mask(PeMask(1))?,
                }));
                header.extend(view.map(Command::Subview));
            }
        }
        let store = self.send_block(Command::StartTstore(tile.get_data_type()?), header)?;
        // A view is followed only by the `BSTOP`.
        self.check_permitted(if view.is_some() { 2 } else { 0 })?;
        let first_bit = view.map_or(0, |view| usize::from(view.offset) * CELL_BYTES as usize * 8);
        let first_index = first_bit / tile.get_element_bits();
        (!store.stores.is_empty()).then_some(StoredRegion { descriptor, first_index, store })
    }

    /// Stores the predicate `name` through the selection `op` on tiles of `ty`, and releases those tiles.
    pub fn send_selection(
        &mut self,
        name: TileName,
        predicate: Descriptor,
        op: BlockKind,
        ty: DataType,
    ) -> Option<StoredRegion> {
        (self.options.allows_operation(op) && self.options.allows_type(ty)).then_some(())?;
        let byte_count = predicate.rows * predicate.columns * (ty.get_bit_width() / 8);
        let size_code = (1..=MAX_LOCAL_SIZE_CODE).find(|&code| decode_size_code(code) == byte_count)?;
        let (mode, schema) = (PeMode::from_mask(predicate.mask)?, op.get_schema());
        let mut names = vec![name];
        let mut send_producer = |this: &mut Self, start, mut header: Vec<Command>, roles: &[(u8, bool)]| {
            let hand = *Hand::ALL.iter().find(|&&hand| this.model.get_hand_length(hand) < HAND_DEPTH)?;
            let mut selectors = names.iter().map(|name| name.selector());
            header.extend(encode_dimensions(&predicate, 3));
            header.extend(roles.iter().enumerate().map(|(index, &(source_count, has_destination))| {
                Command::Iot(LocalBinding {
                    sources: [0, 1].map(|slot| (slot < source_count).then(|| selectors.next()).flatten()),
                    destination: has_destination.then_some((hand, size_code)),
                    mode,
                    last: index + 1 == roles.len(),
                })
            }));
            let commit = this.send_block(start, header)?;
            names.iter_mut().for_each(|name| *name = rename_after_commit(*name, &commit));
            names.push(commit.destinations.first()?.name);
            Some(commit)
        };
        // TSELS has a scalar of zero in place of the tile of zeros.
        for offset in [PATTERN_OFFSET, ZEROS_OFFSET].into_iter().take(schema.count_sources() - 1) {
            let addresses = self.bind_addresses([offset; PES], 0);
            send_producer(self, Command::StartTload(ty), vec![addresses], &[(0, true)])?;
        }
        let scalars = (schema.scalar_count > 0)
            .then_some(Command::Ior(ScalarBinding { destination: 0, sources: [0; 3] }));
        let roles: Vec<_> =
            schema.bindings.iter().map(|roles| (roles.source_count, roles.has_destination)).collect();
        let selection = send_producer(self, op.to_start_command(ty), scalars.into_iter().collect(), &roles)?;
        let region = self.send_store(*names.last()?, selection.destinations[0].written.descriptor, None)?;
        for name in names[1..].iter().rev() {
            let TileName::Local(hand, _) = *name else { return None };
            self.send_step(Step::Release { hand, age: 0 });
        }
        self.check_permitted(self.commands.len())?;
        Some(StoredRegion { descriptor: predicate, ..region })
    }
}
