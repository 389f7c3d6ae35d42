//! A block's operands, and whether a wrong value of one would have changed the block's result.

use super::bins::{Reader, Writer};
use crate::isa::{BlockKind, CELL_BYTES, PES, PeMask, Subview, TileName};
use crate::model::{Commit, MemoryRun, Model, Tile};
use std::sync::Arc;

/// A hazard whose effect on the reader's result is not known yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hazard {
    pub writer: Writer,
    pub distance: u64,
    pub operand: Operand,
    /// The wrong value of the operand: a dimension, an address, a stride, an offset, a selector, a Shared
    /// tile's first element, or the address of a stale byte. `None` if the operand would be missing.
    pub wrong_value: Option<u64>,
}

/// One operand of a block on one PE.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub reader: Reader,
    pub pe: usize,
    /// The index of the dimension, for `Reader::Dimension`.
    pub dimension_index: usize,
}

impl Operand {
    pub fn new(reader: Reader, pe: usize) -> Self {
        Self { reader, pe, dimension_index: 0 }
    }
}

/// The operands of an open block, as a commit would read them now.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandValues {
    pub dimensions: [Option<u32>; 3],
    pub scalar_gprs: Option<[u8; 3]>,
    pub scalars: [[u64; PES]; 2],
    pub view: Option<Subview>,
    pub view_offsets: [u64; PES],
    pub writer_offset: Option<u64>,
    pub local_source: Option<TileName>,
    /// The register of the `B.IOS`, and the first element of its published tile.
    pub shared_operand: Option<(u8, Option<u64>)>,
    /// For a TSTORE, the byte of memory at each PE's base.
    pub base_bytes: [u8; PES],
}

impl OperandValues {
    pub fn from_model(model: &Model) -> Self {
        let header = model.get_header();
        let (scalar_gprs, view) = (header.scalar_binding.map(|binding| binding.sources), header.get_view());
        let read_gprs = |register| std::array::from_fn(|pe| model.read_gpr(pe, register));
        let scalars: [[u64; PES]; 2] =
            scalar_gprs.map(|gprs| [read_gprs(gprs[0]), read_gprs(gprs[1])]).unwrap_or_default();
        let is_store = model.get_open_block().is_some_and(|block| block.kind == BlockKind::Tstore);
        Self {
            dimensions: header.dimensions,
            scalar_gprs,
            scalars,
            view,
            view_offsets: view
                .map(|view| read_gprs(view.register).map(|value: u64| value.wrapping_add(view.offset.into())))
                .unwrap_or_default(),
            writer_offset: header.get_writer().map(|writer| writer.offset),
            local_source: header.iter_source_names().next(),
            shared_operand: header.shared_operands.first().map(|operand| {
                let register = operand.binding.register;
                (register, model.tile(TileName::Shared(register)).and_then(|tile| tile.element(0, 0, 0)))
            }),
            base_bytes: if is_store && scalar_gprs.is_some() {
                scalars[0].map(|base| read_byte(model, base))
            } else {
                [0; PES]
            },
        }
    }

    /// Returns the value of `operand`, or `None` if the block does not have that operand.
    pub fn get_value(&self, Operand { reader, pe, dimension_index }: Operand) -> Option<u64> {
        match reader {
            Reader::Dimension => self.dimensions[dimension_index].map(u64::from),
            Reader::StoreBase | Reader::LoadBase | Reader::LoadData => {
                self.scalar_gprs.map(|_| self.scalars[0][pe])
            }
            Reader::StoreStride => self.scalar_gprs.map(|_| self.scalars[1][pe]),
            Reader::View => self.view.map(|_| self.view_offsets[pe]),
            Reader::Assemble => self.writer_offset,
            Reader::LocalSource => self.local_source.map(|name| name.selector().into()),
            Reader::SharedSource => self.shared_operand.map(|(register, _)| register.into()),
        }
    }

    /// Returns the GPR that `reader` reads at the commit, and the immediate that is added to its value.
    pub fn get_gpr(&self, reader: Reader) -> Option<(u8, u64)> {
        match reader {
            Reader::View => self.view.map(|view| (view.register, view.offset.into())),
            _ => self.scalar_gprs.map(|gprs| (gprs[usize::from(reader == Reader::StoreStride)], 0)),
        }
    }
}

/// A block that has committed or was aborted.
#[derive(Clone, Debug)]
pub(super) struct EndedBlock {
    pub time: u64,
    pub values: OperandValues,
    pub commit: Option<Arc<Commit>>,
    /// Each PE's base, if the block stored a different byte there.
    pub changed_addresses: [Option<u64>; PES],
}

pub(super) fn read_byte(model: &Model, address: u64) -> u8 {
    let mut byte = [0];
    model.memory().read(address, &mut byte);
    byte[0]
}

fn iter_loads(commit: &Commit, pe: usize) -> impl Iterator<Item = &MemoryRun> {
    commit.loads.iter().filter(move |run| usize::from(run.pe) == pe && !run.ends_in_nibble)
}

pub(super) fn loads_address(commit: &Commit, pe: usize, address: u64) -> bool {
    iter_loads(commit, pe).any(|run| address.wrapping_sub(run.address) < run.length.into())
}

/// Returns the first element of the cell at `offset` in the Shared tile `parent`.
fn get_cell_element(parent: &Tile, offset: u64) -> Option<u64> {
    let bits = parent.descriptor.get_element_bits();
    let offset = usize::try_from(offset)
        .ok()
        .filter(|&offset| offset < parent.descriptor.get_cell_count() as usize)?;
    parent.get_payload(0)?.get_element(offset * CELL_BYTES as usize * 8 / bits, bits)
}

impl EndedBlock {
    /// Returns whether the block would have had another result with `hazard.wrong_value`. Only transfers are
    /// analyzed, because every bit of their operands is visible in their results.
    pub fn is_sensitive_to(&self, hazard: &Hazard, model: &Model) -> bool {
        let Some(commit) = &self.commit else { return false };
        let Operand { reader, pe, .. } = hazard.operand;
        let (value, wrong_value) = (self.values.get_value(hazard.operand), hazard.wrong_value);
        let is_local = self.values.shared_operand.is_none();
        let is_local_load = commit.block.kind == BlockKind::Tload && is_local && commit.mask != PeMask(0);
        let source = commit.sources.first().map(|(_, tile)| tile);
        let stored_tile = source.filter(|_| commit.stores.iter().any(|run| usize::from(run.pe) == pe));
        value.is_some()
            && match reader {
                Reader::Dimension => is_local_load && wrong_value != value,
                Reader::Assemble => commit.mask != PeMask(0) && wrong_value != value,
                Reader::StoreBase => stored_tile.is_some() && wrong_value != value,
                Reader::StoreStride => {
                    is_local
                        && stored_tile.is_some_and(|tile| tile.descriptor.valid_rows > 1)
                        && wrong_value != value
                }
                Reader::LoadBase => {
                    let read_base = |base: Option<u64>| base.map(|base| read_byte(model, base));
                    is_local_load
                        && iter_loads(commit, pe).next().is_some()
                        && read_base(wrong_value) != read_base(value)
                }
                Reader::LoadData => wrong_value.is_some_and(|address| loads_address(commit, pe, address)),
                Reader::View => stored_tile.is_some_and(|parent| {
                    let read_view = |offset: Option<u64>| get_cell_element(parent, offset?);
                    read_view(wrong_value) != read_view(value)
                }),
                // A TSTORE pushes no tile, so the selectors have kept their meaning.
                Reader::LocalSource => stored_tile.is_some_and(|tile| {
                    let wrong_tile =
                        wrong_value.and_then(|selector| model.tile(TileName::from_selector(selector as u8)));
                    wrong_tile.and_then(|tile| tile.element(pe, 0, 0)) != tile.element(pe, 0, 0)
                }),
                Reader::SharedSource => {
                    !is_local
                        && self.values.view.is_none()
                        && stored_tile.is_some_and(|tile| tile.element(0, 0, 0) != wrong_value)
                }
            }
    }
}
