//! The memory region that most transfers use.

use super::access_pattern::AccessPattern;
use super::address_space::AddressSpace;
use super::rng::StimulusRng;

/// The size of the arena, unless the address space is small.
const MAX_ARENA_BYTES: u64 = 4 << 20;

/// A memory region that is mapped once, so that most transfers need no `map` step and can overlap in the
/// DUT's pipeline.
pub(super) struct Arena {
    pub base: u64,
    pub size: u64,
    pub mapped: bool,
    /// The offset of the first unallocated byte.
    pub next_offset: u64,
    /// The most recent transfer, which the next transfer may alias.
    pub last_access: Option<AccessPattern>,
}

impl Arena {
    pub fn new(rng: &mut StimulusRng, address_space: &AddressSpace) -> Self {
        let top_bit = rng.choose_item(&[31, 48, 63, 63]);
        let base = (rng.gen_u64() >> (63 - top_bit) | 1 << 24) & !(2 * MAX_ARENA_BYTES - 1);
        let (base, size) = address_space.get_main_window().map_or((base, MAX_ARENA_BYTES), |window| {
            let size = MAX_ARENA_BYTES.min(1 << (window.size / 2).ilog2());
            (window.select_aligned_address(size, base), size)
        });
        Self { base, size, mapped: false, next_offset: 0, last_access: None }
    }

    pub fn contains_range(&self, (address, size): (u64, u64)) -> bool {
        size <= self.size && address.wrapping_sub(self.base) <= self.size - size
    }

    pub fn overlaps_range(&self, (address, size): (u64, u64)) -> bool {
        address.wrapping_sub(self.base) < self.size || self.base.wrapping_sub(address) < size
    }
}
