//! The addresses that a DUT can reach, which `address_bits` and `memory_windows` restrict.
//!
//! The generator places each transfer inside the space. An injected error may move a transfer out of it, so the
//! emitter also omits every commit for which [`AddressSpace::permits_commit`] is `false`.

use super::access_pattern::AccessPattern;
use super::error::OptionsError;
use super::rng::StimulusRng;
use crate::isa::{BlockKind, Command, Fault, Word};
use crate::model::{Memory, Model, Permission, Retire, Step};
use crate::protocol::MIN_ADDRESS_BITS;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// The alignment of a window's base and size, so that no beat or page crosses its boundary.
pub(super) const WINDOW_ALIGNMENT_BYTES: u64 = 4096;
/// The minimum size of the largest window, half of which holds the largest transfer of all four PEs.
pub(super) const MIN_MAIN_WINDOW_BYTES: u64 = 2 << 20;

/// A range of addresses that a DUT can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryWindow {
    /// The first address.
    pub base: u64,
    /// The number of bytes.
    pub size: u64,
}

impl MemoryWindow {
    fn get_end(self) -> u128 {
        u128::from(self.base) + u128::from(self.size)
    }

    fn contains_range(self, (address, size): (u64, u64)) -> bool {
        size <= self.size && address.wrapping_sub(self.base) <= self.size - size
    }

    /// Returns a multiple of `size`, a power of two of at most half the window, at which `size` bytes fit. The bits
    /// of `random` select it.
    pub(super) fn select_aligned_address(self, size: u64, random: u64) -> u64 {
        let first = self.base.next_multiple_of(size);
        first + random / size % ((self.size - (first - self.base)) / size) * size
    }
}

impl Display for MemoryWindow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}..{:#x}", self.base, self.get_end())
    }
}

/// The set of addresses that tests may access, or fault on. The default has all 2^64 addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AddressSpace {
    /// Disjoint, non-adjacent windows in ascending order. Empty if no address is excluded.
    windows: Vec<MemoryWindow>,
}

impl AddressSpace {
    /// Checks the options `address_bits` and `memory_windows`, and returns the space that they leave.
    pub(super) fn new(address_bits: Option<u32>, windows: &[MemoryWindow]) -> Result<Self, OptionsError> {
        let address_bits = address_bits.unwrap_or(64);
        if !(MIN_ADDRESS_BITS as u32..=64).contains(&address_bits) {
            return Err(OptionsError::InvalidAddressBits(address_bits));
        }
        let mut sorted = windows.to_vec();
        sorted.sort();
        if sorted.is_empty() {
            sorted.extend(1u64.checked_shl(address_bits).map(|size| MemoryWindow { base: 0, size }));
        }
        let mut merged: Vec<MemoryWindow> = Vec::new();
        for window in sorted {
            if window.size == 0 || !(window.base | window.size).is_multiple_of(WINDOW_ALIGNMENT_BYTES) {
                return Err(OptionsError::MisalignedWindow(window));
            }
            if window.get_end() > 1 << address_bits {
                return Err(OptionsError::WindowOutOfRange { window, address_bits });
            }
            match merged.last_mut() {
                Some(last) if last.get_end() > window.base.into() => {
                    return Err(OptionsError::OverlappingWindow(window));
                }
                Some(last) if last.get_end() == window.base.into() => {
                    match last.size.checked_add(window.size) {
                        Some(size) => last.size = size,
                        None => return Ok(Self::default()),
                    }
                }
                _ => merged.push(window),
            }
        }
        let space = Self { windows: merged };
        match space.get_main_window() {
            Some(window) if window.size < MIN_MAIN_WINDOW_BYTES => Err(OptionsError::SmallWindows),
            _ => Ok(space),
        }
    }

    /// Returns the windows, of which there are none if no address is excluded.
    pub fn windows(&self) -> &[MemoryWindow] {
        &self.windows
    }

    /// Returns the largest window, or `None` if no address is excluded.
    pub fn get_main_window(&self) -> Option<MemoryWindow> {
        self.windows.iter().copied().max_by_key(|window| window.size)
    }

    /// Returns the first address of a range of at least 2 MiB. It is 0 if no address is excluded.
    pub fn get_main_base(&self) -> u64 {
        self.get_main_window().map_or(0, |window| window.base)
    }

    /// Returns whether the space has every byte of the `(address, size)` range.
    pub fn contains_range(&self, range: (u64, u64)) -> bool {
        self.windows.is_empty() || self.windows.iter().any(|window| window.contains_range(range))
    }

    /// Returns whether the space has every access of `retire`, and its fault address.
    pub fn permits_retire(&self, retire: &Retire) -> bool {
        let mut runs = retire.commit.iter().flat_map(|commit| commit.loads.iter().chain(&commit.stores));
        runs.all(|run| self.contains_range((run.address, run.length.into())))
            && (!retire.fault.is_some_and(Fault::has_address) || self.contains_range((retire.address, 1)))
    }

    /// Returns `false` if `word` would commit a block of `model` whose footprint leaves the space, whatever memory
    /// is mapped.
    pub(super) fn permits_commit(&self, model: &Model, word: Word) -> bool {
        let may_access_memory = !self.windows.is_empty()
            && model.get_open_block().is_some_and(|block| {
                !matches!(block.kind, BlockKind::Std | BlockKind::Tmov | BlockKind::Tepl(_))
            });
        if !may_access_memory || !Command::decode(word).is_some_and(Command::is_terminator) {
            return true;
        }
        let mut memory = Memory::new();
        for window in &self.windows {
            memory.map_range(window.base, window.size, Permission { read: true, write: true });
        }
        let retire = model.clone_with_memory(memory).step(&Step::Insn(word));
        retire.is_ok_and(|retire| retire.fault != Some(Fault::DataPage) && self.permits_retire(&retire))
    }

    /// Moves the rows of `pe` in `access` into a window, unless they are in one. Halves the stride until they fit.
    pub(super) fn fit_access(&self, rng: &mut StimulusRng, access: &mut AccessPattern, pe: usize) {
        let Some(main_window) = self.get_main_window() else { return };
        let (last_row, row_bytes) = (u128::from(access.rows - 1), u128::from(access.row_bytes));
        let (stride, alignment_mask) = (access.strides[pe] as i64, !u64::from(access.alignment - 1));
        let mut magnitude = stride.unsigned_abs();
        while u128::from(magnitude) * last_row.max(1) + row_bytes > main_window.size.into() {
            magnitude = (magnitude / 2) & alignment_mask;
        }
        let distance = magnitude * last_row as u64;
        let (size, base_offset) = (distance + row_bytes as u64, if stride < 0 { distance } else { 0 });
        let lowest_address = self.fit_range(rng, (access.bases[pe].wrapping_sub(base_offset), size));
        access.bases[pe] = (lowest_address & alignment_mask) + base_offset;
        access.strides[pe] = if stride < 0 { magnitude.wrapping_neg() } else { magnitude };
    }

    /// Returns `address` if the space has the range. Otherwise returns the start of `size` bytes in a random window:
    /// at either end of it, or with the low bits of `address`. `size` is at most that of the largest window.
    pub(super) fn fit_range(&self, rng: &mut StimulusRng, (address, size): (u64, u64)) -> u64 {
        if self.contains_range((address, size)) {
            return address;
        }
        let windows = self.windows.iter().filter(|window| window.size >= size);
        let window = rng.choose_from_iter(windows).expect("the largest window holds the range");
        let max_offset = window.size - size;
        let low_bits = address.wrapping_sub(window.base) & u64::MAX >> (window.size - 1).leading_zeros();
        window.base
            + match rng.gen_u32_below(8) {
                0 => 0,
                1 => max_offset,
                _ => low_bits % (max_offset + 1),
            }
    }
}

#[cfg(test)]
mod tests;
