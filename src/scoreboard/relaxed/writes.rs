//! Attributes each written nibble to a block, and applies it to memory.
//!
//! Without tags the attribution can be ambiguous, because a block may omit the stores that it overwrites, and a
//! faulting block may omit any. The oldest block that can have made a write owns it. If that block is already
//! complete, the newest one that can have made the write is credited instead, since memory holds the value either way.

use super::block::{MemoryBlock, overlaps_range};
use super::{RelaxedChecker, Requester, StepRange, merge_steps};
use crate::axi::MAX_DATA_BYTES;
use crate::isa::PeMask;
use crate::model::Memory;
use crate::scoreboard::{CheckResult, Mismatch, MismatchField};

/// The write of one nibble.
#[derive(Clone, Copy, Debug)]
struct NibbleWrite {
    requester: Requester,
    address: u64,
    is_high: bool,
    /// The whole byte on the data bus.
    byte: u8,
    /// The write changes nothing and may be half of a read-modify-write, so it needs no owner.
    is_optional: bool,
}

impl NibbleWrite {
    fn get_value(&self) -> u8 {
        if self.is_high { self.byte >> 4 } else { self.byte & 15 }
    }
}

/// The result of a [`NibbleWrite`]. Blocks are given by their index.
#[derive(Clone, Copy, Debug, Default)]
struct Attribution {
    owner: Option<usize>,
    /// The newest block that is credited and does not fault.
    newest: Option<usize>,
    /// The new value in memory, if it changes.
    stored_value: Option<u8>,
}

/// The steps of the blocks that made a write.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WriteOrigin {
    /// The oldest block that cannot retire without the write.
    pub waiting_step: Option<usize>,
    steps: Option<StepRange>,
    may_be_faulting: bool,
}

impl RelaxedChecker {
    /// Checks the write of `data` at `address`, and applies it to `memory`. `get_strobes` returns the two nibble
    /// strobes of a byte of `data`.
    pub(super) fn write_beat(
        &mut self,
        memory: &mut Memory,
        requester: Requester,
        (address, data): (u64, &[u8]),
        get_strobes: impl Fn(usize) -> u8,
    ) -> CheckResult<WriteOrigin> {
        let range = (address, address + (data.len() as u64 - 1));
        let is_concerned = |block: &MemoryBlock| {
            block.stores.overlaps_range(range.0, range.1) || overlaps_range(&block.loads, PeMask::ALL, range)
        };
        self.overlapping_indices.clear();
        self.overlapping_indices
            .extend((0..self.blocks.len()).filter(|&index| is_concerned(&self.blocks[index])));
        // Only a port without tags has byte strobes.
        let may_merge = requester.tag.is_none()
            && self.overlapping_indices.iter().any(|&index| self.blocks[index].has_half_bytes);
        let mut buffer = [0; MAX_DATA_BYTES];
        let contents = &mut buffer[..data.len()];
        memory.read(address, contents);
        let (mut origin, mut has_changed) = (WriteOrigin::default(), false);
        for (offset, (&byte, content)) in data.iter().zip(&mut *contents).enumerate() {
            let (address, strobes) = (address + offset as u64, get_strobes(offset));
            let may_be_merged =
                may_merge && strobes != 0 && self.find_half_byte_step(requester, address).is_some();
            for is_high in [false, true].into_iter().filter(|&is_high| strobes >> u8::from(is_high) & 1 != 0)
            {
                let is_optional = may_be_merged && (byte ^ *content) & if is_high { 0xf0 } else { 0x0f } == 0;
                let result =
                    self.write_nibble(NibbleWrite { requester, address, is_high, byte, is_optional })?;
                if let Some(value) = result.stored_value {
                    *content = if is_high { *content & 15 | value << 4 } else { *content & 0xf0 | value };
                    has_changed = true;
                }
                self.record_origin(result, &mut origin);
            }
        }
        if has_changed {
            memory.write(address, contents);
        }
        if let Some(steps) = origin.steps.filter(|_| !origin.may_be_faulting) {
            self.check_order(steps, address)?;
        }
        Ok(origin)
    }

    /// Returns the step of the newest block for which `requester` may store half of the byte at `address`.
    fn find_half_byte_step(&self, requester: Requester, address: u64) -> Option<usize> {
        let blocks = self.overlapping_indices.iter().rev().map(|&index| &self.blocks[index]);
        let mut blocks = blocks.filter(|block| block.has_half_bytes);
        let block = blocks.find(|block| {
            overlaps_range(&block.pe_stores, requester.select_pes(block), (address, address))
        })?;
        Some(block.step)
    }

    #[inline]
    fn record_origin(&mut self, attribution: Attribution, origin: &mut WriteOrigin) {
        let Some(owner) = attribution.owner else { return };
        let newest = attribution.newest.unwrap_or(owner);
        let steps = (self.blocks[owner].step, self.blocks[newest].step);
        origin.steps = merge_steps(origin.steps, steps);
        origin.waiting_step = Some(origin.waiting_step.map_or(steps.1, |step| step.min(steps.1)));
        origin.may_be_faulting |= self.blocks[owner].is_faulting;
        self.blocks[owner].progress_time = self.idle_cycle_count;
    }

    #[inline]
    fn write_nibble(&mut self, write: NibbleWrite) -> CheckResult<Attribution> {
        let mut result = self.attribute_nibble(write)?;
        let value = write.get_value();
        for &index in &self.overlapping_indices {
            let block = &mut self.blocks[index];
            let Some(nibble_index) = block.find_nibble(write.address, write.is_high) else { continue };
            let (pes, is_atomic) = (write.requester.select_pes(block).0, block.is_atomic);
            block.update_nibble(nibble_index, |nibble| {
                let matching_pes = nibble.match_value(pes, value);
                let highest_value = nibble.find_highest(nibble.pes).map_or(0, |(_, value)| value);
                if result.owner == Some(index) {
                    nibble.remaining_count = nibble.remaining_count.saturating_sub(1);
                } else if result.owner.is_some_and(|owner| index < owner) {
                    nibble.remaining_count = 0;
                }
                if result.newest == Some(index) {
                    nibble.missing_pes &= !matching_pes;
                    if matching_pes == 0 && pes.is_power_of_two() {
                        nibble.missing_pes |= pes;
                    }
                    nibble.is_final = matching_pes != 0 && (!is_atomic || value == highest_value);
                    // Any PE may win a race, and later reads see the model's winner.
                    result.stored_value = Some(if nibble.is_complete() { highest_value } else { value });
                } else if !write.is_optional && result.newest.is_some_and(|newest| index > newest) {
                    nibble.is_final = false;
                }
            });
        }
        Ok(result)
    }

    /// Finds the blocks that made `write`, without changing them. A repetition of the latest write has none.
    #[inline]
    fn attribute_nibble(&mut self, write: NibbleWrite) -> CheckResult<Attribution> {
        let (mut result, mut is_repetition, mut incomplete_index) = (Attribution::default(), false, None);
        let (byte_range, mut is_owner_faulting) = ((write.address, write.address), false);
        for &index in &self.overlapping_indices {
            let block = &mut self.blocks[index];
            let (pes, is_owned) =
                (write.requester.select_pes(block), result.owner.is_some() || write.is_optional);
            if block.is_faulting {
                if !is_owned && overlaps_range(&block.pe_stores, pes, byte_range) {
                    (result.owner, is_owner_faulting) = (Some(index), true);
                }
                continue;
            }
            // The write of a faulting block has no effect, so a compare-and-swap must not read it.
            if block.is_atomic && is_owner_faulting {
                break;
            }
            let Some(nibble_index) = block.find_nibble(write.address, write.is_high) else {
                // Nor must a load. A later block does not write before this one has read.
                if is_owner_faulting
                    && !block.has_read
                    && overlaps_range(&block.loads, PeMask::ALL, byte_range)
                {
                    break;
                }
                continue;
            };
            let nibble = block.nibbles[nibble_index];
            let is_matching = nibble.match_value(pes.0, write.get_value()) != 0;
            // The last store that remains must have a final value.
            let can_own = match is_matching {
                true => nibble.remaining_count > 0 || !nibble.is_complete(),
                false => nibble.remaining_count > 1 && nibble.pes & pes.0 != 0,
            };
            if !is_owned && can_own {
                result.owner = Some(index);
            }
            if can_own && result.owner.is_some() && !is_owner_faulting || is_owned && is_matching {
                result.newest = Some(index);
            }
            if !nibble.is_complete() {
                incomplete_index = Some(index);
                is_repetition &= nibble.missing_pes == nibble.pes;
                break;
            }
            is_repetition = is_matching;
        }
        if result.owner.is_some() || write.is_optional || is_repetition {
            return Ok(result);
        }
        Err(self.report_write(write, incomplete_index))
    }

    /// Returns the mismatch for `write`, which has no owner. `incomplete_index` is the oldest block whose store of
    /// the nibble is pending.
    #[cold]
    fn report_write(&mut self, write: NibbleWrite, incomplete_index: Option<usize>) -> Box<Mismatch> {
        let NibbleWrite { requester, address, is_high, byte, .. } = write;
        let find_nibble = |block: &mut MemoryBlock, is_high| {
            let index = block.find_nibble(address, is_high)?;
            Some((block.nibbles[index], requester.select_pes(block).0))
        };
        if let Some(index) = incomplete_index {
            let has_byte = |block: &mut MemoryBlock| {
                let matches = [(false, byte & 15), (true, byte >> 4)].map(|(is_high, value)| {
                    find_nibble(block, is_high).map(|(nibble, pes)| nibble.match_value(pes, value) != 0)
                });
                matches[usize::from(is_high)].is_some() && !matches.contains(&Some(false))
            };
            let is_overtaken = self.blocks[index + 1..].iter_mut().any(has_byte);
            let block = &mut self.blocks[index];
            if is_overtaken {
                let actual = "a later block's write that overtook the store";
                return block.report_store(MismatchField::LateStore, address, PeMask::ALL.0, actual);
            }
            if let Some((_, pes)) = find_nibble(block, is_high).filter(|(nibble, pes)| nibble.pes & pes != 0)
            {
                return block.report_store(MismatchField::Store, address, pes, &format!("{byte:#04x}"));
            }
        }
        let half_byte_step = self.find_half_byte_step(requester, address);
        let expected = match (half_byte_step, self.posted_writes) {
            (Some(_), _) => "a nibble to keep its value unless the block has yet to store it",
            (None, true) => "only bytes that a block has yet to store",
            (None, false) => "only bytes that a block in flight has yet to store",
        };
        requester
            .report_stray(MismatchField::StrayStore, address, expected, &format!("a write of {byte:#04x}"))
            .with_default_step(half_byte_step)
    }
}
