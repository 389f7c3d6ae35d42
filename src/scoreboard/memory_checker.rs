//! Checks one block's reads and writes of memory.
//!
//! Each PE is checked against its own footprint and its own store data. If every PE stores the expected
//! values, then any outcome of a race between PEs is legal, so races need no special case.

use super::footprint::{Footprint, split_at_wrap};
use super::{CheckResult, Mismatch, MismatchField};
use crate::isa::PES;
use crate::model::{Commit, MemoryRun};
use crate::protocol::MemoryAccess;
use std::ops::Range;

/// One PE's expected and actual store data over its footprint. Nibbles that are not stored are zero in both.
#[derive(Debug, Default)]
struct StoreChecker {
    footprint: Footprint,
    expected: Vec<u8>,
    actual: Vec<u8>,
    /// One bit for each nibble that must be stored, sixteen to a word.
    expected_strobes: Vec<u16>,
    actual_strobes: Vec<u16>,
}

fn select_runs(runs: &[MemoryRun], pe: usize) -> impl Iterator<Item = MemoryRun> {
    runs.iter().copied().filter(move |run| usize::from(run.pe) == pe)
}

fn set_bits(words: &mut [u16], bits: Range<usize>) {
    let (first, last) = (bits.start / 16, (bits.end - 1) / 16);
    let (head, tail) = (u16::MAX << (bits.start % 16), u16::MAX >> (15 - (bits.end - 1) % 16));
    if first == last {
        words[first] |= head & tail;
    } else {
        words[first] |= head;
        words[first + 1..last].fill(u16::MAX);
        words[last] |= tail;
    }
}

/// Expands each bit of `strobe` to a nibble.
fn expand_strobe(strobe: u16) -> u64 {
    let steps = [(24, 0x0000_00ff_0000_00ff), (12, 0x000f_000f_000f_000f), (6, 0x0303_0303_0303_0303)];
    let pairs =
        steps.into_iter().fold(u64::from(strobe), |bits, (distance, mask)| (bits | bits << distance) & mask);
    ((pairs | pairs << 3) & 0x1111_1111_1111_1111) * 15
}

impl StoreChecker {
    fn begin_block(&mut self, commit: &Commit, pe: usize, beat_shift: u32) {
        let bytes = self.footprint.rebuild_spans(select_runs(&commit.stores, pe), beat_shift) << beat_shift;
        for data in [&mut self.expected, &mut self.actual] {
            data.clear();
            data.resize(bytes, 0);
        }
        for nibbles in [&mut self.expected_strobes, &mut self.actual_strobes] {
            nibbles.clear();
            nibbles.resize(bytes / 8, 0);
        }
        for (run, data) in commit.iter_stores().filter(|(run, _)| usize::from(run.pe) == pe) {
            for (address, range) in split_at_wrap(run) {
                let slot =
                    self.footprint.find_slot(address >> beat_shift).expect("the footprint covers its runs");
                let start = slot << beat_shift | address as usize & ((1 << beat_shift) - 1);
                let end = start + range.len();
                let ends_in_nibble = run.ends_in_nibble && range.end == data.len();
                let preserved_nibble = self.expected[end - 1] & 0xf0;
                self.expected[start..end].copy_from_slice(&data[range]);
                if ends_in_nibble {
                    self.expected[end - 1] = self.expected[end - 1] & 0x0f | preserved_nibble;
                }
                set_bits(&mut self.expected_strobes, 2 * start..2 * end - usize::from(ends_in_nibble));
            }
        }
    }

    fn check_stores(&self, pe: usize, beat_shift: u32) -> CheckResult {
        if self.actual_strobes == self.expected_strobes && self.actual == self.expected {
            return Ok(());
        }
        let is_missing = |byte: usize| {
            (self.expected_strobes[byte / 8] ^ self.actual_strobes[byte / 8]) >> (byte % 8 * 2) & 3 != 0
        };
        let byte = (0..self.actual.len())
            .find(|&byte| is_missing(byte) || self.actual[byte] != self.expected[byte])
            .expect("some byte differs");
        let address = self.footprint.get_unit_index(byte >> beat_shift) << beat_shift
            | (byte & ((1 << beat_shift) - 1)) as u64;
        let expected = format!("{:#04x}", self.expected[byte]);
        let mismatch = if is_missing(byte) {
            Mismatch::new(
                MismatchField::MissingStore,
                expected,
                "not stored before the commit or a later block's access",
            )
        } else {
            Mismatch::new(MismatchField::Store, expected, format!("{:#04x}", self.actual[byte]))
        };
        Err(mismatch.with_location(Some(pe), format!("address {address:#x}")))
    }
}

/// Checks the memory accesses of one block. The buffers are reused between blocks.
#[derive(Debug, Default)]
pub(super) struct MemoryChecker {
    /// The base-2 logarithm of the beat width.
    beat_shift: u32,
    loads: [Footprint; PES],
    stores: [StoreChecker; PES],
}

pub(super) fn report_unexpected_access(
    field: MismatchField,
    access: MemoryAccess,
    expected: &str,
) -> Box<Mismatch> {
    let actual = if field == MismatchField::StrayRead { "a read" } else { "a write" };
    Mismatch::new(field, expected, actual)
        .with_location(Some(access.pe), format!("address {:#x}", access.address))
}

/// Checks `mem_req_order_o` against `memory_order`, the bits of the block's `B.CATR`.
#[inline]
pub(super) fn check_order_bits(access: MemoryAccess, memory_order: u8) -> CheckResult {
    if access.order == memory_order {
        return Ok(());
    }
    let [expected, actual] = [memory_order, access.order].map(|o| format!("aq={} rl={}", o >> 1, o & 1));
    Err(Mismatch::new(MismatchField::Ordering, expected, actual)
        .with_location(Some(access.pe), format!("address {:#x}", access.address)))
}

impl MemoryChecker {
    /// Initializes the footprints and the expected store data from `commit`.
    pub fn begin_block(&mut self, commit: &Commit, beat_bytes: usize) {
        self.beat_shift = beat_bytes.trailing_zeros();
        for pe in 0..PES {
            self.loads[pe].rebuild_spans(select_runs(&commit.loads, pe), self.beat_shift);
            self.stores[pe].begin_block(commit, pe, self.beat_shift);
        }
    }

    /// Returns the index of the beat at `address`, or `None` if `address` is unaligned.
    fn get_aligned_beat_index(&self, address: u64) -> Option<u64> {
        (address.trailing_zeros() >= self.beat_shift).then_some(address >> self.beat_shift)
    }

    #[inline]
    pub fn check_read(&mut self, access: MemoryAccess) -> CheckResult {
        let beat = self.get_aligned_beat_index(access.address);
        let (loads, stores) = (&mut self.loads[access.pe], &mut self.stores[access.pe].footprint);
        if beat.is_some_and(|beat| loads.find_slot(beat).or_else(|| stores.find_slot(beat)).is_some()) {
            return Ok(());
        }
        Err(report_unexpected_access(
            MismatchField::StrayRead,
            access,
            "only aligned beats of this PE's footprint",
        ))
    }

    #[inline]
    pub fn check_write(&mut self, access: MemoryAccess, strobes: &[u8], data: &[u8]) -> CheckResult {
        let report_unexpected = |access| {
            Err(report_unexpected_access(
                MismatchField::StrayStore,
                access,
                "only aligned beats and nibbles that this PE stores",
            ))
        };
        let beat = self.get_aligned_beat_index(access.address);
        let stores = &mut self.stores[access.pe];
        let Some(slot) = beat.and_then(|beat| stores.footprint.find_slot(beat)) else {
            return report_unexpected(access);
        };
        let first = slot << (self.beat_shift - 3);
        let actual = stores.actual.as_chunks_mut::<8>().0;
        for (word, (strobe, data)) in
            strobes.as_chunks::<2>().0.iter().zip(data.as_chunks::<8>().0).enumerate()
        {
            let (word_index, strobe) = (first + word, u16::from_le_bytes(*strobe));
            let unexpected_strobes = strobe & !stores.expected_strobes[word_index];
            if unexpected_strobes != 0 {
                let address =
                    access.address + word as u64 * 8 + u64::from(unexpected_strobes.trailing_zeros() / 2);
                return report_unexpected(MemoryAccess { address, ..access });
            }
            stores.actual_strobes[word_index] |= strobe;
            let mask = if strobe == u16::MAX { u64::MAX } else { expand_strobe(strobe) };
            actual[word_index] = (u64::from_le_bytes(actual[word_index]) & !mask
                | u64::from_le_bytes(*data) & mask)
                .to_le_bytes();
        }
        Ok(())
    }

    /// Checks that every PE has stored all of its data.
    pub fn check_stores(&self) -> CheckResult {
        self.stores.iter().enumerate().try_for_each(|(pe, stores)| stores.check_stores(pe, self.beat_shift))
    }
}
