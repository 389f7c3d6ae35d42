//! Checks the requests of a native port with posted writes.

use super::{RelaxedChecker, Requester};
use crate::isa::PeMask;
use crate::model::Memory;
use crate::protocol::MemoryAccess;
use crate::scoreboard::memory_checker::{check_order_bits, report_unexpected_access};
use crate::scoreboard::{CheckResult, MismatchField};

fn get_requester(access: MemoryAccess) -> Requester {
    Requester { pes: PeMask(1 << access.pe), tag: Some(access.tag) }
}

impl RelaxedChecker {
    /// Returns the step of the block that a request with `tag` belongs to. A retired block may share its tag with
    /// a later one.
    pub fn find_tagged_step(&self, tag: u8) -> Option<usize> {
        let blocks = self.blocks.iter().filter(|block| block.tag == tag);
        blocks.min_by_key(|block| block.is_retired && block.is_settled()).map(|block| block.step)
    }

    /// Returns the step of the oldest block that may still write, if a later block also accesses memory.
    pub fn find_contended_step(&self) -> Option<usize> {
        let (_, earlier_blocks) = self.blocks.split_last()?;
        earlier_blocks.iter().find(|block| !block.is_settled()).map(|block| block.step)
    }

    /// Checks the alignment and the ordering bits of `access`.
    fn check_request(&self, access: MemoryAccess, field: MismatchField, beat_bytes: usize) -> CheckResult {
        if !access.address.is_multiple_of(beat_bytes as u64) {
            return Err(report_unexpected_access(field, access, "only aligned beats"));
        }
        let blocks = self.blocks.iter().filter(|block| block.tag == access.tag);
        let orders = blocks.map(|block| u8::from(block.is_acquire) << 1 | u8::from(block.is_release));
        orders
            .min_by_key(|&order| order != access.order)
            .map_or(Ok(()), |order| check_order_bits(access, order))
    }

    pub fn check_read(&mut self, access: MemoryAccess, beat_bytes: usize) -> CheckResult {
        let result = self.check_request(access, MismatchField::StrayRead, beat_bytes).and_then(|()| {
            let (requester, range) =
                (get_requester(access), (access.address, access.address + (beat_bytes as u64 - 1)));
            let expected = "only aligned beats of this PE's footprint, for a command in flight";
            let step = self.find_reader(requester, range);
            let step =
                step.ok_or_else(|| report_unexpected_access(MismatchField::StrayRead, access, expected))?;
            self.record_read(requester, range, step)
        });
        result.map_err(|mismatch| mismatch.with_default_step(self.find_tagged_step(access.tag)))
    }

    /// Checks a write of `data` with the nibble `strobes`, and applies it to `memory`.
    pub fn check_write(
        &mut self,
        memory: &mut Memory,
        access: MemoryAccess,
        strobes: &[u8],
        data: &[u8],
    ) -> CheckResult {
        let get_strobes = |offset: usize| strobes[offset / 4] >> (offset % 4 * 2) & 3;
        self.check_request(access, MismatchField::StrayStore, data.len())
            .and_then(|()| {
                self.write_beat(memory, get_requester(access), (access.address, data), get_strobes)
            })
            .map(drop)
            .map_err(|mismatch| mismatch.with_default_step(self.find_tagged_step(access.tag)))
    }
}
