//! One block's footprint, and the progress of each nibble that it stores.

use crate::isa::{PES, PeMask};
use crate::model::{Commit, MemoryRun};
use crate::scoreboard::footprint::{Footprint, split_at_wrap};
use crate::scoreboard::swap::reads_own_stores;
use crate::scoreboard::{Mismatch, MismatchField};
use std::collections::BTreeMap;

/// One nibble of memory that a block stores.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StoredNibble {
    /// The last value that each PE stores.
    values: [u8; PES],
    /// The mask of the PEs that store the nibble.
    pub pes: u8,
    /// The mask of the PEs whose last value has not been written.
    pub missing_pes: u8,
    /// Whether the latest write is one of `values`.
    pub is_final: bool,
    /// How many of the block's stores have not been written. A DUT may omit those that the same PE overwrites.
    pub remaining_count: u32,
}

impl StoredNibble {
    /// Returns whether memory has, or has had, the block's result.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.missing_pes == 0 && self.is_final
    }

    /// Returns the mask of the PEs among `pes` whose last value is `value`.
    #[inline]
    pub fn match_value(&self, pes: u8, value: u8) -> u8 {
        (0..PES).fold(0, |mask, pe| mask | u8::from(self.values[pe] == value) << pe) & self.pes & pes
    }

    /// Returns the highest PE among `pes` that stores the nibble, and its last value.
    pub fn find_highest(&self, pes: u8) -> Option<(usize, u8)> {
        let pe = (self.pes & pes).checked_ilog2()? as usize;
        Some((pe, self.values[pe]))
    }
}

/// A block that accesses memory, from the acceptance of its command until its last write.
#[derive(Debug)]
pub(super) struct MemoryBlock {
    /// The index of the committing step, which also orders the blocks.
    pub step: usize,
    pub tag: u8,
    pub is_acquire: bool,
    pub is_release: bool,
    /// The block has a data fault. It may access any part of its footprint, and its stores have no effect.
    pub is_faulting: bool,
    /// The block is a compare-and-swap, so the stores of different PEs are ordered.
    pub is_atomic: bool,
    /// The block stores 4-bit elements, so a port with byte strobes may rewrite the other half of any byte.
    pub has_half_bytes: bool,
    pub loads: [Footprint; PES],
    pub pe_stores: [Footprint; PES],
    /// The bytes that any PE stores. Byte `slot` has `nibbles[2 * slot]` and `nibbles[2 * slot + 1]`.
    pub stores: Footprint,
    pub nibbles: Vec<StoredNibble>,
    pub incomplete_count: usize,
    /// The sum of the nibbles' `remaining_count`.
    remaining_count: u64,
    /// Each loaded byte whose latest read came before an earlier block's store, and the step of that block.
    pub stale_loads: BTreeMap<u64, usize>,
    /// Whether a read may have been made for the block.
    pub has_read: bool,
    pub is_retired: bool,
    /// The idle cycle count at the block's retirement or at its latest write, whichever is later.
    pub progress_time: u64,
}

impl MemoryBlock {
    /// Creates the block that has the accesses of `commit`. A faulting block's addresses are reduced by
    /// `address_mask`, since its later rows may lie outside the address space.
    pub fn new(step: usize, tag: u8, commit: &Commit, is_faulting: bool, address_mask: u64) -> Self {
        let address_mask = if is_faulting { address_mask } else { u64::MAX };
        let is_atomic = reads_own_stores(commit);
        let create_footprint = |runs: &[MemoryRun], pes: PeMask| {
            let runs = runs.iter().filter(|run| pes.contains(run.pe.into()));
            let mut footprint = Footprint::default();
            let byte_count = footprint
                .rebuild_spans(runs.map(|run| MemoryRun { address: run.address & address_mask, ..*run }), 0);
            (footprint, byte_count)
        };
        // Since a faulting block's stores have no effect, any of its comparisons may hold.
        let store_runs = if is_faulting && is_atomic { &commit.loads } else { &commit.stores };
        let (stores, byte_count) = create_footprint(store_runs, PeMask::ALL);
        let mut block = Self {
            step,
            tag,
            is_acquire: commit.memory_order & 2 != 0,
            is_release: commit.memory_order & 1 != 0,
            is_faulting,
            is_atomic,
            has_half_bytes: commit.stores_half_bytes(),
            loads: std::array::from_fn(|pe| create_footprint(&commit.loads, PeMask(1 << pe)).0),
            pe_stores: std::array::from_fn(|pe| create_footprint(store_runs, PeMask(1 << pe)).0),
            stores,
            nibbles: Vec::new(),
            incomplete_count: 0,
            remaining_count: 0,
            stale_loads: BTreeMap::new(),
            has_read: false,
            is_retired: false,
            progress_time: 0,
        };
        if !is_faulting {
            block.nibbles.resize(2 * byte_count, StoredNibble::default());
            commit.iter_stores().for_each(|(run, data)| block.expect_run(run, data));
        }
        block
    }

    fn expect_run(&mut self, run: &MemoryRun, data: &[u8]) {
        for (address, range) in split_at_wrap(run) {
            let first = 2 * self.stores.find_slot(address).expect("the footprint covers its runs");
            let ends_in_nibble = run.ends_in_nibble && range.end == data.len();
            let nibbles = &mut self.nibbles[first..][..2 * range.len() - usize::from(ends_in_nibble)];
            for (nibble, value) in
                nibbles.iter_mut().zip(data[range].iter().flat_map(|byte| [byte & 15, byte >> 4]))
            {
                self.incomplete_count += usize::from(nibble.pes == 0);
                nibble.values[usize::from(run.pe)] = value;
                nibble.pes |= 1 << run.pe;
                nibble.missing_pes = nibble.pes;
                nibble.remaining_count += 1;
            }
            self.remaining_count += nibbles.len() as u64;
        }
    }

    /// Returns whether no further write of the block is expected.
    pub fn is_settled(&self) -> bool {
        self.incomplete_count == 0
            && self.remaining_count == 0
            && (!self.is_faulting || self.stores.is_empty())
    }

    /// Returns the index in `nibbles` of the low or the high nibble at `address`, if the block stores it.
    #[inline]
    pub fn find_nibble(&mut self, address: u64, is_high: bool) -> Option<usize> {
        let index = 2 * self.stores.find_slot(address)? + usize::from(is_high);
        self.nibbles.get(index).is_some_and(|nibble| nibble.pes != 0).then_some(index)
    }

    /// Applies `update` to `nibbles[index]`, and maintains the counts.
    #[inline]
    pub fn update_nibble(&mut self, index: usize, update: impl FnOnce(&mut StoredNibble)) {
        let nibble = &mut self.nibbles[index];
        let previous = *nibble;
        update(nibble);
        self.incomplete_count += usize::from(previous.is_complete());
        self.incomplete_count -= usize::from(nibble.is_complete());
        self.remaining_count -= u64::from(previous.remaining_count - nibble.remaining_count);
    }

    /// Returns whether the block stores a nibble at `address` that is not complete.
    pub fn is_store_pending(&mut self, address: u64) -> bool {
        self.incomplete_count > 0
            && [false, true].into_iter().any(|is_high| {
                self.find_nibble(address, is_high).is_some_and(|index| !self.nibbles[index].is_complete())
            })
    }

    /// Returns the address of the first nibble that is not complete.
    pub fn find_pending_store(&self) -> Option<u64> {
        let is_pending = |nibble: &StoredNibble| nibble.pes != 0 && !nibble.is_complete();
        let index = (self.incomplete_count > 0).then(|| self.nibbles.iter().position(is_pending))??;
        Some(self.stores.get_unit_index(index / 2))
    }

    /// Returns the mismatch for the byte at `address`, which one of `pes` stores. Prefers a PE whose store is
    /// missing.
    #[cold]
    pub fn report_store(
        &mut self,
        field: MismatchField,
        address: u64,
        pes: u8,
        actual: &str,
    ) -> Box<Mismatch> {
        let slot = self.stores.find_slot(address).expect("the block stores the byte");
        let [low, high] = [self.nibbles[2 * slot], self.nibbles[2 * slot + 1]];
        let missing_pes = (low.missing_pes | high.missing_pes) & pes;
        let pes = if missing_pes != 0 { missing_pes } else { pes };
        let (pe, low_value) = low.find_highest(pes).unwrap_or_default();
        let expected = match high.find_highest(1 << pe) {
            Some((_, high_value)) => format!("{:#04x}", high_value << 4 | low_value),
            None => format!("{low_value:#x} in the low nibble"),
        };
        Mismatch::new(field, expected, actual)
            .with_location(Some(pe), format!("address {address:#x}"))
            .with_default_step(Some(self.step))
    }
}

/// Returns whether one of `pes` has a byte from `first` to `last` in its entry of `footprints`.
#[inline]
pub(super) fn overlaps_range(footprints: &[Footprint; PES], pes: PeMask, (first, last): (u64, u64)) -> bool {
    pes.iter().any(|pe| footprints[pe].overlaps_range(first, last))
}
