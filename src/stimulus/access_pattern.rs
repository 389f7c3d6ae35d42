//! The memory ranges that a transfer accesses, and the ranges in which its PEs race.

use crate::isa::{PES, PeMask};
use crate::model::MemoryRun;

/// A GPR's value on each PE.
pub(super) type PerPeValues = [u64; PES];

/// The maximum number of rows that are mapped or filled individually.
pub(super) const MAX_SCATTERED_ROWS: u32 = 16;

/// The rows of memory that a transfer accesses on each PE.
#[derive(Clone, Copy, Debug)]
pub(super) struct AccessPattern {
    pub mask: PeMask,
    pub rows: u32,
    pub row_bytes: u32,
    /// The alignment of an element, in bytes.
    pub alignment: u32,
    pub is_write: bool,
    pub bases: PerPeValues,
    pub strides: PerPeValues,
}

impl AccessPattern {
    pub fn compute_row_address(&self, pe: usize, row: u32) -> u64 {
        self.bases[pe].wrapping_add(self.strides[pe].wrapping_mul(row.into()))
    }

    /// Returns the offset of the lowest accessed byte from the base of `pe`, and the size of the range from
    /// that byte to the highest. Returns `None` if the first and last rows are at least 512 KiB apart.
    pub fn compute_span(&self, pe: usize) -> Option<(u64, u64)> {
        let stride = self.strides[pe] as i64;
        let last_row_distance = stride
            .unsigned_abs()
            .checked_mul(u64::from(self.rows - 1))
            .filter(|&last_row_distance| last_row_distance < 1 << 19)?;
        Some((
            if stride < 0 { last_row_distance.wrapping_neg() } else { 0 },
            last_row_distance + u64::from(self.row_bytes),
        ))
    }

    /// Iterates over `(address, size)` ranges that cover the rows of `pe`. If `excludes_gaps` is `true` and
    /// there are at most `MAX_SCATTERED_ROWS` rows, the ranges exclude the gaps between rows.
    pub fn iter_ranges(self, pe: usize, excludes_gaps: bool) -> impl Iterator<Item = (u64, u64)> {
        let has_gaps = (self.strides[pe] as i64).unsigned_abs() > self.row_bytes.into();
        let span =
            self.compute_span(pe).filter(|_| !(excludes_gaps && has_gaps && self.rows <= MAX_SCATTERED_ROWS));
        let span_range = span.map(|(span_offset, size)| (self.bases[pe].wrapping_add(span_offset), size));
        let separate_row_count = if span_range.is_some() { 0 } else { self.rows };
        span_range.into_iter().chain(
            (0..separate_row_count)
                .map(move |row| (self.compute_row_address(pe, row), self.row_bytes.into())),
        )
    }
}

/// Returns `(address, size)` ranges that cover the bytes that more than one PE wrote in `stores`.
pub(super) fn find_raced_ranges(stores: &[MemoryRun]) -> Vec<(u64, u64)> {
    if stores.first().map(|run| run.pe) == stores.last().map(|run| run.pe) {
        return Vec::new();
    }
    // Use 128-bit ranges, and add a second copy of any range that wraps at 2^64.
    let mut ranges = Vec::with_capacity(stores.len());
    for run in stores {
        let (start, end) = (i128::from(run.address), i128::from(run.address) + i128::from(run.length));
        ranges.push((start, end, run.pe));
        if end > 1 << 64 {
            ranges.push((start - (1 << 64), end - (1 << 64), run.pe));
        }
    }
    ranges.sort();
    let mut pe_ends = [i128::MIN; PES];
    let mut raced_ranges: Vec<(i128, i128)> = Vec::new();
    for (start, end, pe) in ranges {
        let other_pe_ends = (0..PES).filter(|&other| other != usize::from(pe)).map(|other| pe_ends[other]);
        let overlap_end = other_pe_ends.max().unwrap_or(start).min(end);
        match raced_ranges.last_mut() {
            _ if overlap_end <= start => {}
            Some(last) if start <= last.1 + 256 => last.1 = last.1.max(overlap_end),
            _ => raced_ranges.push((start, overlap_end)),
        }
        pe_ends[usize::from(pe)] = pe_ends[usize::from(pe)].max(end);
    }
    raced_ranges.into_iter().map(|(start, end)| (start as u64, (end - start) as u64)).collect()
}
