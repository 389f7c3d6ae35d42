//! The memory footprint of a transfer: alignment and permission checks, loads and stores.

use crate::isa::DataType;
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;
use crate::model::{Commit, Descriptor, MemoryRun, Rule, bits};
use std::borrow::Cow;
use std::ops::Range;

/// Returns the stride of a block without `B.IOR`: the size of `columns` elements of `ty`, rounded up to
/// bytes.
pub fn compute_dense_stride(columns: u32, ty: DataType) -> u64 {
    (columns * ty.get_bit_width()).div_ceil(8).into()
}

/// Checks that `address` is a multiple of `element_bytes`, a power of two.
#[inline]
pub fn check_alignment(context: &CommitContext, address: u64, element_bytes: u64) -> RuleResult {
    context.checker.check_rule_at(Rule::AlignedElement, address & (element_bytes - 1) == 0, address)
}

/// Checks the permission of `length` bytes from `address`. A fault reports the first element that is denied.
#[inline]
pub fn check_permission(
    context: &CommitContext,
    address: u64,
    length: u64,
    element_bytes: u64,
    is_write: bool,
) -> RuleResult {
    let permitted_bytes = context.model.memory.count_permitted_bytes(address, length, is_write);
    let fault_address = address.wrapping_add(permitted_bytes & !(element_bytes - 1));
    context.checker.check_rule_at(Rule::PermittedElement, permitted_bytes == length, fault_address)
}

/// The base address and row stride of a tile's valid region in memory, for one PE.
pub struct TransferFootprint<'a> {
    context: &'a CommitContext<'a>,
    pe: usize,
    base: u64,
    stride: u64,
    tile: Descriptor,
}

impl<'a> TransferFootprint<'a> {
    pub fn new(context: &'a CommitContext, pe: usize, tile: Descriptor, default_stride: u64) -> Self {
        let (base, stride) =
            (context.read_scalar(pe, 0).unwrap_or(0), context.read_scalar(pe, 1).unwrap_or(default_stride));
        Self { context, pe, base, stride, tile }
    }

    fn get_row_bits(&self) -> usize {
        self.tile.valid_columns as usize * self.tile.get_element_bits()
    }

    /// Checks the alignment and permission of the bit range `span` of `row`, and returns its byte range.
    /// `span` may extend into the following rows if they are contiguous.
    fn check_span(&self, row: u32, span: Range<usize>, is_write: bool) -> RuleResult<MemoryRun> {
        let start = self.base.wrapping_add(self.stride.wrapping_mul(row.into()));
        let (address, length) =
            (start.wrapping_add(span.start as u64 / 8), span.end.div_ceil(8) - span.start / 8);
        let element_bytes = self.tile.get_element_bits().div_ceil(8) as u64;
        check_alignment(self.context, address, element_bytes)?;
        check_permission(self.context, address, length as u64, element_bytes, is_write)?;
        Ok(MemoryRun {
            address,
            length: length as u32,
            pe: self.pe as u8,
            ends_in_nibble: !span.end.is_multiple_of(8),
        })
    }

    /// Checks the entire valid region, and appends its byte ranges to `runs`.
    fn check_region(&self, runs: &mut Vec<MemoryRun>, is_write: bool) -> RuleResult {
        let (rows, row_bits) = (self.tile.valid_rows, self.get_row_bits());
        if self.stride.checked_mul(8) == Some(row_bits as u64) {
            runs.push(self.check_span(0, 0..rows as usize * row_bits, is_write)?);
            return Ok(());
        }
        runs.reserve(rows as usize);
        for row in 0..rows {
            runs.push(self.check_span(row, 0..row_bits, is_write)?);
        }
        Ok(())
    }

    /// Returns a zeroed buffer for the valid region, with each row byte-aligned as in memory.
    fn allocate_buffer(&self) -> Vec<u8> {
        vec![0; self.tile.valid_rows as usize * self.get_row_bits().div_ceil(8)]
    }

    /// Loads the valid region in dense form.
    pub fn load_region(&self, commit: &mut Commit) -> RuleResult<Vec<u8>> {
        let first_run_index = commit.loads.len();
        self.check_region(&mut commit.loads, false)?;
        let (mut rows, mut byte_offset) = (self.allocate_buffer(), 0);
        for run in &commit.loads[first_run_index..] {
            self.context.model.memory.read(run.address, &mut rows[byte_offset..][..run.length as usize]);
            byte_offset += run.length as usize;
        }
        Ok(bits::pack_rows(rows, self.tile.valid_rows as usize, self.get_row_bits()))
    }

    /// Like `load_region`, but loads only the elements stored in the tile's byte range `bytes`. The values of
    /// the other elements are unspecified.
    pub fn load_partial_region(&self, commit: &mut Commit, bytes: Range<usize>) -> RuleResult<Vec<u8>> {
        let (tile, width) = (&self.tile, self.tile.get_element_bits());
        // In every non-CUBE layout, the storage index increases with the column.
        let columns: Vec<usize> =
            (0..tile.valid_columns).map(|column| tile.compute_column_index(column)).collect();
        let mut rows = self.allocate_buffer();
        for (row, buffer) in (0..).zip(rows.chunks_mut(self.get_row_bits().div_ceil(8))) {
            let count_columns_before = |byte| {
                columns.partition_point(|column| (tile.compute_row_index(row) + column) * width < byte * 8)
            };
            let span = count_columns_before(bytes.start) * width..count_columns_before(bytes.end) * width;
            if !span.is_empty() {
                let run = self.check_span(row, span.clone(), false)?;
                self.context
                    .model
                    .memory
                    .read(run.address, &mut buffer[span.start / 8..span.end.div_ceil(8)]);
                commit.loads.push(run);
            }
        }
        Ok(bits::pack_rows(rows, tile.valid_rows as usize, self.get_row_bits()))
    }

    /// Records the stores of a valid region, given in dense form.
    pub fn store_region(&self, commit: &mut Commit, dense: Cow<'_, [u8]>) -> RuleResult {
        self.check_region(&mut commit.stores, true)?;
        let rows = bits::align_rows_to_bytes(dense, self.tile.valid_rows as usize, self.get_row_bits());
        if commit.store_data.is_empty() {
            commit.store_data.reserve(rows.len() * self.context.mask.iter().count());
        }
        commit.store_data.extend_from_slice(&rows);
        commit.element_count += self.tile.count_valid_elements() as u64;
        Ok(())
    }
}
