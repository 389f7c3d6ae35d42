//! Checks reads against the footprints of the blocks, and against the stores that they overtake.

use super::block::{MemoryBlock, overlaps_range};
use super::{RelaxedChecker, Requester, merge_steps};
use crate::scoreboard::CheckResult;

/// Returns whether `block` may read within `range`. A block that stores may read in order to merge its data.
fn may_read(block: &MemoryBlock, requester: Requester, range: (u64, u64)) -> bool {
    let pes = requester.select_pes(block);
    !block.is_retired && overlaps_range(&block.loads, pes, range)
        || overlaps_range(&block.pe_stores, pes, range)
}

impl RelaxedChecker {
    /// Returns the step of the newest block for which `requester` may read within `range`.
    pub(super) fn find_reader(&self, requester: Requester, range: (u64, u64)) -> Option<usize> {
        self.blocks.iter().rev().find(|block| may_read(block, requester, range)).map(|block| block.step)
    }

    /// Records that the bytes of `range` were read now, for a block no newer than `newest_step`.
    ///
    /// A read that overtakes a store fails only at the loading block's retirement, because the block may have
    /// needed other bytes of the beat, and may read the overtaken ones again.
    pub(super) fn record_read(
        &mut self,
        requester: Requester,
        range: (u64, u64),
        newest_step: usize,
    ) -> CheckResult {
        let (mut steps, mut is_oldest_reader, mut may_be_faulting) = (None, true, false);
        for index in 0..self.blocks.partition_point(|block| block.step <= newest_step) {
            let (earlier_blocks, rest) = self.blocks.split_at_mut(index);
            let block = &mut rest[0];
            if !may_read(block, requester, range) {
                continue;
            }
            steps = merge_steps(steps, (block.step, block.step));
            may_be_faulting |= block.is_faulting;
            block.has_read = true;
            let may_overtake = |earlier: &MemoryBlock| {
                earlier.incomplete_count > 0 && earlier.stores.overlaps_range(range.0, range.1)
            };
            let marks_stale =
                is_oldest_reader && !block.is_faulting && earlier_blocks.iter().any(may_overtake);
            if marks_stale || !block.stale_loads.is_empty() {
                let is_loaded =
                    |&address: &u64| overlaps_range(&block.loads, requester.pes, (address, address));
                for address in (range.0..=range.1).filter(is_loaded) {
                    let find_step =
                        |earlier: &mut MemoryBlock| earlier.is_store_pending(address).then_some(earlier.step);
                    match earlier_blocks.iter_mut().find_map(find_step) {
                        Some(step) if marks_stale => _ = block.stale_loads.insert(address, step),
                        Some(_) => {}
                        None => _ = block.stale_loads.remove(&address),
                    }
                }
            }
            is_oldest_reader &= !block.has_half_bytes && !overlaps_range(&block.loads, requester.pes, range);
        }
        steps.filter(|_| !may_be_faulting).map_or(Ok(()), |steps| self.check_order(steps, range.0))
    }
}
