//! Collects the writes to one block's destinations, and compares them at its commit.

use super::diff::{PayloadComparison, matches_defined_bits};
use super::tolerance::ErrorBound;
use super::unknown::UnknownWrites;
use super::{CheckResult, Mismatch, MismatchField, TileDiff};
use crate::isa::{PES, TileName};
use crate::model::Commit;
use crate::protocol::{MAX_DESTINATIONS, TileWrite};

/// One payload as the DUT wrote it.
#[derive(Debug, Default)]
struct ShadowPayload {
    /// Initialized to the complement of the expected bytes, so that an unwritten bit mismatches.
    bytes: Vec<u8>,
    /// The accumulated `tw_mask_o` of each beat. Used only to describe a mismatch.
    written_masks: Vec<u128>,
}

/// The data that the DUT wrote to one block's destinations. The buffers are reused between blocks.
#[derive(Debug, Default)]
pub(super) struct TileWriteChecker {
    shadows: [[ShadowPayload; PES]; MAX_DESTINATIONS],
    pub unknown_writes: UnknownWrites,
}

impl TileWriteChecker {
    /// Initializes the shadow payloads for the destinations of `commit`.
    pub fn begin_block(&mut self, commit: &Commit, beat_bytes: usize) {
        assert!(
            commit.destinations.len() <= self.shadows.len(),
            "the ports have a slot for each destination"
        );
        self.unknown_writes = UnknownWrites::default();
        for (destination, shadows) in commit.destinations.iter().zip(&mut self.shadows) {
            for shadow in &mut *shadows {
                shadow.bytes.clear();
                shadow.written_masks.clear();
            }
            for (pe, payload) in destination.iter_payloads() {
                let (shadow, beat_count) = (&mut shadows[pe], payload.bytes.len().div_ceil(beat_bytes));
                shadow.bytes.extend(payload.bytes.iter().map(|byte| !byte));
                shadow.bytes.resize(beat_count * beat_bytes, 0);
                shadow.written_masks.resize(beat_count, 0);
            }
        }
    }

    #[inline]
    pub fn record_write(&mut self, commit: &Commit, write: &TileWrite<'_>) -> CheckResult {
        let beat_bytes = write.data.len();
        let report_unexpected = |expected: &str| {
            let actual =
                format!("a write to destination {} at offset {:#x}", write.destination, write.offset);
            Err(Mismatch::new(MismatchField::StrayWrite, expected, actual).with_location(Some(write.pe), ""))
        };
        if !commit.mask.contains(write.pe) {
            return report_unexpected("no write by a PE that is not selected");
        }
        let Some(destination) = commit.destinations.get(write.destination) else {
            return report_unexpected("no write to a destination that the block does not have");
        };
        let offset = write.offset.wrapping_sub(destination.offset as usize);
        if offset >= destination.written.descriptor.get_capacity_bytes() as usize
            || offset & (beat_bytes - 1) != 0
        {
            return report_unexpected("an aligned beat inside the destination");
        }
        self.unknown_writes.record_write(commit, write);
        let owner_pe = if matches!(destination.name, TileName::Shared(_)) { 0 } else { write.pe };
        let shadow = &mut self.shadows[write.destination][owner_pe];
        // Writes beyond the last defined byte are not compared.
        let Some(bytes) = shadow.bytes.get_mut(offset..offset + beat_bytes) else { return Ok(()) };
        shadow.written_masks[offset >> beat_bytes.trailing_zeros()] |= write.mask;
        let mut mask = write.mask;
        while mask != 0 {
            let start = mask.trailing_zeros();
            let end = start + (mask >> start).trailing_ones();
            bytes[start as usize..end as usize].copy_from_slice(&write.data[start as usize..end as usize]);
            mask &= u128::MAX.checked_shl(end).unwrap_or(0);
        }
        Ok(())
    }

    /// Compares every defined element, allowing float results an error of `bound`.
    pub fn check_destinations(
        &self,
        commit: &Commit,
        beat_bytes: usize,
        bound: Option<&ErrorBound>,
    ) -> CheckResult {
        for (destination, shadows) in commit.destinations.iter().zip(&self.shadows) {
            if destination
                .iter_payloads()
                .all(|(pe, expected)| matches_defined_bits(expected, &shadows[pe].bytes))
            {
                continue;
            }
            let mut diff = TileDiff::new(destination.name, &destination.written);
            for (pe, expected) in destination.iter_payloads() {
                let written = |offset: usize| {
                    shadows[pe].written_masks[offset / beat_bytes] >> (offset % beat_bytes) & 1 != 0
                };
                diff.scan_payload(
                    &PayloadComparison { pe, expected, actual: &shadows[pe].bytes, is_written: &written },
                    bound,
                );
            }
            diff.into_result(Some(commit))?;
        }
        Ok(())
    }
}
