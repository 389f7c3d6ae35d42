//! Checks the memory accesses of a DUT whose blocks overlap in memory: one with posted writes or an AXI port.
//!
//! Memory holds what the DUT has really written. Each write is attributed, nibble by nibble, to the oldest block
//! that still stores its address, so the stores of different blocks to one address must arrive in order. A
//! block's stores must be complete at its retirement or, if writes are posted, before a timeout.

mod axi_memory;
mod block;
mod native;
mod reads;
#[cfg(test)]
mod tests;
mod writes;

pub(super) use axi_memory::CheckedMemory;

use super::{CheckResult, Mismatch, MismatchField};
use crate::axi::Burst;
use crate::isa::PeMask;
use crate::model::Retire;
use crate::protocol::DutInterface;
use block::MemoryBlock;

/// The idle cycles of the memory port after which a posted write that is still missing is lost.
const POSTED_WRITE_TIMEOUT_CYCLES: u64 = 1024;
/// The number of settled blocks that are kept after their retirement, since a DUT may repeat a write.
const RETAINED_BLOCK_COUNT: usize = 2;

/// What a port says about the origin of an access.
#[derive(Clone, Copy, Debug)]
struct Requester {
    /// The PEs that use the port.
    pes: PeMask,
    /// The command's tag, on the native port.
    tag: Option<u8>,
}

impl Requester {
    /// Returns the PEs of `block` that may have made the access.
    #[inline]
    fn select_pes(self, block: &MemoryBlock) -> PeMask {
        if self.tag.is_none_or(|tag| tag == block.tag) { self.pes } else { PeMask(0) }
    }

    /// Returns the mismatch for an access to `address` that belongs to no block.
    #[cold]
    fn report_stray(self, field: MismatchField, address: u64, expected: &str, actual: &str) -> Box<Mismatch> {
        let pe = self.pes.iter().next().filter(|_| self.pes != PeMask::ALL);
        Mismatch::new(field, expected, actual).with_location(pe, format!("address {address:#x}"))
    }
}

/// The steps of the oldest and the newest block that may have made an access.
type StepRange = (usize, usize);

fn merge_steps(range: Option<StepRange>, (oldest, newest): StepRange) -> Option<StepRange> {
    Some(range.map_or((oldest, newest), |range| (range.0.min(oldest), range.1.max(newest))))
}

/// An AXI write whose response has not been driven.
#[derive(Debug)]
struct UnansweredWrite {
    key: u64,
    burst: Burst,
    /// The step of the oldest block that must wait for the response. `None` until the write is visible.
    step: Option<usize>,
}

#[derive(Debug)]
pub(super) struct RelaxedChecker {
    posted_writes: bool,
    address_mask: u64,
    timeout_cycles: u64,
    /// In order of step. The retired blocks come first.
    blocks: Vec<MemoryBlock>,
    unanswered_writes: Vec<UnansweredWrite>,
    /// The number of cycles in which the memory port was idle.
    idle_cycle_count: u64,
    /// The step of the newest block that has certainly accessed memory, and of the newest such release block.
    newest_access_step: usize,
    newest_release_step: usize,
    /// The indices in `blocks` of those that the current write may concern.
    overlapping_indices: Vec<usize>,
}

impl RelaxedChecker {
    /// Creates the checker, or returns `None` if the DUT's blocks use memory in order.
    pub fn new(interface: &DutInterface, posted_writes: bool, timeout_multiplier: u32) -> Option<Box<Self>> {
        (posted_writes || interface.axi.is_some()).then(|| {
            Box::new(Self {
                posted_writes,
                address_mask: u64::MAX >> (64 - interface.memory_address_bits),
                timeout_cycles: POSTED_WRITE_TIMEOUT_CYCLES * u64::from(timeout_multiplier),
                blocks: Vec::new(),
                unanswered_writes: Vec::new(),
                idle_cycle_count: 0,
                newest_access_step: 0,
                newest_release_step: 0,
                overlapping_indices: Vec::new(),
            })
        })
    }

    /// Records that the DUT accepted the command of `step`, which has `tag` and the model result `expected`.
    pub fn accept_command(&mut self, step: usize, tag: u8, expected: &Retire) {
        let accesses = expected.commit.as_ref().or(expected.attempt.as_ref());
        if let Some(commit) = accesses.filter(|commit| !commit.loads.is_empty() || !commit.stores.is_empty())
        {
            self.blocks.push(MemoryBlock::new(
                step,
                tag,
                commit,
                expected.commit.is_none(),
                self.address_mask,
            ));
        }
    }

    /// Checks that the block of `step`, if it accesses memory, may retire.
    pub fn retire_command(&mut self, step: usize) -> CheckResult {
        let Some(index) = self.blocks.iter().position(|block| block.step == step) else { return Ok(()) };
        let block = &mut self.blocks[index];
        if let Some((address, storing_step)) = block.stale_loads.pop_first() {
            let expected = "a store to reach memory before a later block reads it";
            let mismatch =
                Mismatch::new(MismatchField::LateStore, expected, "a read that overtook the store");
            return Err(mismatch
                .with_location(None, format!("address {address:#x}"))
                .with_default_step(Some(storing_step)));
        }
        (block.is_retired, block.progress_time) = (true, self.idle_cycle_count);
        if !self.posted_writes {
            let pending_address = block.find_pending_store();
            let is_awaited = |write: &&UnansweredWrite| {
                let (first, last) = write.burst.get_bounds();
                write.step == Some(step)
                    || write.step.is_none()
                        && pending_address.is_some_and(|address| (first..=last).contains(&address))
            };
            if let Some(write) = self.unanswered_writes.iter().find(is_awaited) {
                let expected = "the write response before the retirement, since posted_writes is not set";
                let actual = format!("a retirement before the response to {}", write.burst);
                return Err(Mismatch::new(MismatchField::LateStore, expected, actual));
            }
            return self.remove_oldest_block("not stored before the retirement");
        }
        if block.stores.is_empty() {
            self.blocks.remove(index);
        }
        while self.blocks.iter().take_while(|block| block.is_retired && block.is_settled()).count()
            > RETAINED_BLOCK_COUNT
        {
            self.blocks.remove(0);
        }
        Ok(())
    }

    /// Removes the oldest block, and fails with `actual` if its stores are not complete.
    fn remove_oldest_block(&mut self, actual: &str) -> CheckResult {
        let mut block = self.blocks.remove(0);
        if let Some(next) = self.blocks.first_mut() {
            next.progress_time = next.progress_time.max(block.progress_time);
        }
        match block.find_pending_store() {
            Some(address) => {
                Err(block.report_store(MismatchField::MissingStore, address, PeMask::ALL.0, actual))
            }
            None => Ok(()),
        }
    }

    /// Counts a cycle in which no request waited and no response was due, and expires the retired blocks.
    #[inline]
    pub fn count_idle_cycle(&mut self) -> CheckResult {
        self.idle_cycle_count += 1;
        while self.blocks.first().is_some_and(|block| {
            block.is_retired && self.idle_cycle_count - block.progress_time > self.timeout_cycles
        }) {
            self.remove_oldest_block(&format!(
                "not stored within {} idle cycles after the retirement (--patience raises the limit)",
                self.timeout_cycles
            ))?;
        }
        Ok(())
    }

    /// Returns whether a retired block may still write.
    pub fn has_posted_writes(&self) -> bool {
        self.blocks.iter().any(|block| block.is_retired && !block.is_settled())
    }

    /// Forgets the complete blocks, whose bytes a testbench step may change.
    pub fn discard_complete_blocks(&mut self) {
        self.blocks.retain(|block| block.incomplete_count > 0);
    }

    /// Checks that no store is missing, once every command has retired.
    pub fn check_drained(&mut self) -> CheckResult {
        while !self.blocks.is_empty() {
            self.remove_oldest_block("not stored before the reset or the end of the test")?;
        }
        Ok(())
    }

    /// Forgets every block and the order of their accesses.
    pub fn discard_blocks(&mut self) {
        self.blocks.clear();
        self.unanswered_writes.clear();
        (self.newest_access_step, self.newest_release_step) = (0, 0);
    }

    /// Checks the acquire and release order of an access to `address` by a block within `steps`.
    fn check_order(&mut self, (oldest, newest): StepRange, address: u64) -> CheckResult {
        let only_block = self.blocks.iter().find(|block| (block.step, block.step) == (oldest, newest));
        let expected = if newest < self.newest_release_step {
            "every access before those of a later block with release"
        } else if newest < self.newest_access_step && only_block.is_some_and(|block| block.is_acquire) {
            "every access of a block with acquire before those of later blocks"
        } else {
            self.newest_access_step = self.newest_access_step.max(oldest);
            if only_block.is_some_and(|block| block.is_release) {
                self.newest_release_step = oldest;
            }
            return Ok(());
        };
        Err(Mismatch::new(MismatchField::Ordering, expected, "an access after the later block's")
            .with_location(None, format!("address {address:#x}"))
            .with_default_step(Some(newest)))
    }
}
