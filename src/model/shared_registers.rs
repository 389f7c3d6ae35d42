//! The Shared registers, their unpublished generations, and the pool from which both are allocated.

use super::rule::{RuleChecker, RuleResult};
use super::{Descriptor, Destination, Payload, Rule, Shape, Tile};
use crate::isa::{CELL_BYTES, POOL_BYTES, TileName};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A `B.ASSEMBLE` whose GPR has been read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AssembleWriter {
    /// The GPR that was added to `offset`.
    pub offset_register: u8,
    /// INIT's ParentSizeCode. `None` for a later writer.
    pub parent_size_code: Option<u8>,
    /// Whether the writer is LAST, and so publishes the parent.
    pub last: bool,
    /// The writer's offset in the parent, in cells.
    pub offset: u64,
}

/// Builds a payload from byte ranges of other payloads.
#[derive(Clone, Debug, Default)]
pub(super) struct PayloadBuilder {
    bytes: Vec<u8>,
    defined: Vec<u8>,
}

impl PayloadBuilder {
    /// Copies the bytes in `range` of `payload`, and their definedness, to `range` shifted by `offset`.
    pub fn copy_range(&mut self, payload: &Payload, range: Range<usize>, offset: usize) {
        let source_range = range.start..range.end.min(payload.bytes.len());
        if source_range.is_empty() {
            return;
        }
        let target_range = source_range.start + offset..source_range.end + offset;
        let length = self.bytes.len().max(target_range.end);
        self.bytes.resize(length, 0);
        self.defined.resize(length, 0);
        self.bytes[target_range.clone()].copy_from_slice(&payload.bytes[source_range.clone()]);
        match &payload.defined {
            Some(defined) => self.defined[target_range].copy_from_slice(&defined[source_range]),
            None => self.defined[target_range].fill(0xff),
        }
    }

    pub fn into_payload(self) -> Arc<Payload> {
        let has_gaps = self.defined.iter().fold(0xff, |all, byte| all & byte) != 0xff;
        Arc::new(Payload { bytes: self.bytes, defined: has_gaps.then(|| self.defined.into()) })
    }
}

/// A parent that `B.ASSEMBLE` writers are building.
#[derive(Clone, Debug)]
pub struct Generation {
    descriptor: Descriptor,
    covered_cells: Vec<Range<u32>>,
    contents: PayloadBuilder,
}

impl Generation {
    /// Returns the parent's descriptor after the writers committed so far.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Returns the cell range of each committed writer, in commit order.
    pub fn covered_cells(&self) -> &[Range<u32>] {
        &self.covered_cells
    }
}

/// The published contents and open generations of all Shared registers.
#[derive(Clone, Debug, Default)]
pub(super) struct SharedRegisterFile {
    published: BTreeMap<u8, Tile>,
    generations: BTreeMap<u8, Generation>,
}

impl SharedRegisterFile {
    pub fn get_published(&self, register: u8) -> Option<&Tile> {
        self.published.get(&register)
    }

    pub fn get_generation(&self, register: u8) -> Option<&Generation> {
        self.generations.get(&register)
    }

    pub fn discard_generation(&mut self, register: u8) {
        self.generations.remove(&register);
    }

    pub fn iter(&self) -> impl Iterator<Item = (TileName, &Tile)> {
        self.published.iter().map(|(&number, tile)| (TileName::Shared(number), tile))
    }

    /// Returns the pool bytes allocated to `register`: the larger of its published tile and its open
    /// generation, which replaces that tile when published.
    fn get_allocated_bytes(&self, register: u8) -> u32 {
        let published = self.get_published(register).map(|old| old.descriptor.get_capacity_bytes());
        published
            .max(self.get_generation(register).map(|open| open.descriptor.get_capacity_bytes()))
            .unwrap_or(0)
    }

    pub fn get_free_bytes(&self) -> u32 {
        let unpublished = self.generations.keys().filter(|register| !self.published.contains_key(register));
        POOL_BYTES
            - self
                .published
                .keys()
                .chain(unpublished)
                .map(|&register| self.get_allocated_bytes(register))
                .sum::<u32>()
    }

    fn has_capacity(&self, register: u8, tile: &Descriptor) -> bool {
        tile.get_capacity_bytes() <= self.get_free_bytes() + self.get_allocated_bytes(register)
    }

    /// Checks a write without `B.ASSEMBLE`, and returns the descriptor of `register` after the write.
    pub fn check_write(
        &self,
        checker: &RuleChecker,
        register: u8,
        new: Descriptor,
    ) -> RuleResult<Descriptor> {
        checker.check_rule(Rule::SingleIssuer, new.mask.0.is_power_of_two())?;
        let Some(old) = self.get_published(register).map(|old| old.descriptor) else {
            checker.check_rule(Rule::SharedPoolHasRoom, self.has_capacity(register, &new))?;
            return Ok(new);
        };
        checker.check_rule(Rule::RewriteDescriptor, Descriptor { mask: old.mask, ..new } == old)?;
        checker.check_rule(Rule::RewriteMask, old.mask.is_superset_of(new.mask))?;
        Ok(old)
    }

    /// Checks a `B.ASSEMBLE` writer whose tile is `writer_tile`, and returns the updated parent descriptor.
    pub fn check_assemble_writer(
        &self,
        checker: &RuleChecker,
        register: u8,
        writer_tile: Descriptor,
        writer: AssembleWriter,
    ) -> RuleResult<Descriptor> {
        let open_generation = self.get_generation(register);
        let (mut parent, covered) = if let Some(size_code) = writer.parent_size_code {
            checker.check_rule(Rule::InitWhenClosed, open_generation.is_none())?;
            let shape = Shape { valid_columns: 1, valid_rows: 1, columns: writer_tile.columns };
            let parent = writer_tile
                .get_data_type()
                .and_then(|ty| Descriptor::new(ty, writer_tile.layout, size_code, writer_tile.mask, shape));
            let parent = checker.check_some(Rule::SharedShapeFits, parent)?;
            checker.check_rule(Rule::SharedPoolHasRoom, self.has_capacity(register, &parent))?;
            (parent, &[][..])
        } else {
            let open_generation = checker.check_some(Rule::WriterWhenOpen, open_generation)?;
            let get_attributes = |tile: &Descriptor| (tile.mask, tile.columns, tile.ty, tile.layout);
            checker.check_rule(
                Rule::WriterMatchesInit,
                get_attributes(&writer_tile) == get_attributes(&open_generation.descriptor),
            )?;
            (open_generation.descriptor, open_generation.covered_cells())
        };

        checker.check_rule(Rule::WriterOffset, writer.offset < (POOL_BYTES / CELL_BYTES).into())?;
        let cells = writer.offset as u32..writer.offset as u32 + writer_tile.get_cell_count();
        checker.check_rule(Rule::WriterInsideParent, cells.end <= parent.get_cell_count())?;
        let is_disjoint = |other: &Range<u32>| other.end <= cells.start || cells.end <= other.start;
        checker.check_rule(Rule::WritersDisjoint, covered.iter().all(is_disjoint))?;
        if writer.last {
            let total = cells.len() + covered.iter().map(Range::len).sum::<usize>();
            checker.check_rule(Rule::LastCoversParent, total == parent.get_cell_count() as usize)?;
        }

        let first_element = cells.start * CELL_BYTES * 8 / writer_tile.ty.get_bit_width();
        let end_element =
            first_element + (writer_tile.valid_rows - 1) * writer_tile.columns + writer_tile.valid_columns;
        parent.valid_rows = parent.valid_rows.max(end_element.div_ceil(writer_tile.columns));
        parent.valid_columns = parent.valid_columns.max(writer_tile.valid_columns);
        Ok(parent)
    }

    /// Replaces the contents of `register` with `tile`, whose write has been checked.
    pub fn publish_tile(&mut self, register: u8, tile: Tile) {
        self.published.insert(register, tile);
    }

    /// Adds a checked writer to its generation, whose descriptor becomes `parent`.
    pub fn apply_writer(&mut self, register: u8, writer: &Destination, parent: Descriptor) {
        let new_generation = || Generation {
            descriptor: parent,
            covered_cells: Vec::new(),
            contents: PayloadBuilder::default(),
        };
        let mut generation = self.generations.remove(&register).unwrap_or_else(new_generation);
        let (writer_tile, first_cell) = (&writer.written.descriptor, writer.offset / CELL_BYTES);
        generation.descriptor = parent;
        generation.covered_cells.push(first_cell..first_cell + writer_tile.get_cell_count());
        generation.contents.copy_range(
            writer.written.expect_payload(0),
            0..writer_tile.get_capacity_bytes() as usize,
            writer.offset as usize,
        );
        if writer.published.is_some() {
            self.publish_tile(register, Tile::new_shared(parent, generation.contents.into_payload()));
        } else {
            self.generations.insert(register, generation);
        }
    }
}
