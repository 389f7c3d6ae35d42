//! Checks for X and Z bits. Such a bit fails only where it is compared, regardless of the ulp bounds.

use super::{CheckResult, Mismatch, MismatchField};
use crate::isa::TileName;
use crate::model::{Commit, Descriptor, Payload};
use crate::protocol::{MAX_BEAT_BYTES, TileWrite};
use std::collections::BTreeMap;
use std::fmt::Display;

/// Returns the mismatch for an unknown bit at `location`, which is a port or an element.
pub fn report_unknown_bit(pe: Option<usize>, location: impl Display) -> Box<Mismatch> {
    Mismatch::new(MismatchField::Unknown, "0 or 1", "X or Z").with_location(pe, location)
}

/// Returns the index of the first bit that is defined in `payload` and set in `bits`, which start at byte
/// `offset`.
pub fn find_first_defined_bit(payload: &Payload, offset: usize, bits: &[u8]) -> Option<usize> {
    (offset..payload.bytes.len()).zip(bits).find_map(|(byte, bits)| {
        let defined_bits = bits & payload.defined.as_ref().map_or(u8::MAX, |defined| defined[byte]);
        (defined_bits != 0).then(|| byte * 8 + defined_bits.trailing_zeros() as usize)
    })
}

/// Fails if a defined element of one PE's copy of a tile has an `unknown` bit.
pub fn check_elements(
    (name, descriptor): (TileName, &Descriptor),
    (pe, payload): (usize, &Payload),
    offset: usize,
    unknown: &[u8],
) -> CheckResult {
    let Some(bit) = find_first_defined_bit(payload, offset, unknown) else { return Ok(()) };
    let (row, column) = descriptor.compute_position(bit / descriptor.ty.get_bit_width() as usize);
    let pe = matches!(name, TileName::Local(..)).then_some(pe);
    Err(report_unknown_bit(pe, format!("{name} row {row} column {column}")))
}

/// Fails if a nibble that `strobes` enables has an `unknown` bit.
pub fn check_store(pe: usize, address: u64, strobes: &[u8], unknown: &[u8]) -> CheckResult {
    let is_unknown = |&nibble: &usize| {
        strobes[nibble / 8] >> (nibble % 8) & 1 != 0 && unknown[nibble / 2] >> (nibble % 2 * 4) & 15 != 0
    };
    let Some(nibble) = (0..strobes.len() * 8).find(is_unknown) else { return Ok(()) };
    Err(report_unknown_bit(Some(pe), format!("address {:#x}", address.wrapping_add(nibble as u64 / 2))))
}

/// The unknown bits that one block has written to its destinations, and not overwritten since.
#[derive(Debug, Default)]
pub struct UnknownWrites {
    /// Keyed by the destination index, the PE that owns the copy, and the offset within the destination.
    beats: BTreeMap<(usize, usize, usize), [u8; MAX_BEAT_BYTES]>,
}

impl UnknownWrites {
    /// Records the unknown bits of a `write` that the scoreboard has accepted.
    #[inline]
    pub fn record_write(&mut self, commit: &Commit, write: &TileWrite<'_>) {
        if write.unknown_data.is_some() || !self.beats.is_empty() {
            self.update_beat(commit, write);
        }
    }

    #[cold]
    fn update_beat(&mut self, commit: &Commit, write: &TileWrite<'_>) {
        let destination = &commit.destinations[write.destination];
        let owner_pe = if matches!(destination.name, TileName::Shared(_)) { 0 } else { write.pe };
        let key = (write.destination, owner_pe, write.offset - destination.offset as usize);
        let mut bits = self.beats.remove(&key).unwrap_or([0; MAX_BEAT_BYTES]);
        for byte in (0..write.data.len()).filter(|byte| write.mask >> byte & 1 != 0) {
            bits[byte] = write.unknown_data.map_or(0, |unknown| unknown[byte]);
        }
        if bits != [0; MAX_BEAT_BYTES] {
            self.beats.insert(key, bits);
        }
    }

    /// Fails if a recorded unknown bit is in a defined element of a destination of `commit`.
    pub fn check_destinations(&self, commit: &Commit) -> CheckResult {
        self.beats.iter().try_for_each(|(&(destination, owner_pe, offset), bits)| {
            let destination = &commit.destinations[destination];
            let tile = (destination.name, &destination.written.descriptor);
            let mut copies = destination.iter_payloads().filter(|&(pe, _)| pe == owner_pe);
            copies.try_for_each(|copy| check_elements(tile, copy, offset, bits))
        })
    }
}
