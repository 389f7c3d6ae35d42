//! The checks of a compare-and-swap block, whose lanes see the stores of earlier lanes.

use super::memory_checker::report_unexpected_access;
use super::{CheckResult, Mismatch, MismatchField};
use crate::model::{Commit, Memory};
use crate::protocol::MemoryAccess;
use std::ops::Range;

/// Returns whether the block's loads may depend on its own stores.
#[inline]
pub(super) fn reads_own_stores(commit: &Commit) -> bool {
    !commit.loads.is_empty() && !commit.stores.is_empty()
}

/// Iterates over the two strobe bits of each byte of a beat.
fn iter_byte_strobes(strobes: &[u8]) -> impl Iterator<Item = u8> + Clone {
    strobes.iter().flat_map(|bits| [0, 2, 4, 6].map(|shift| bits >> shift & 3))
}

/// Returns the byte range of the element that `strobes` select. Fails unless they select exactly one.
pub(super) fn find_element(access: MemoryAccess, strobes: &[u8]) -> CheckResult<Range<usize>> {
    let bytes = iter_byte_strobes(strobes);
    let start = bytes.clone().take_while(|&strobe| strobe == 0).count();
    let size = bytes.clone().skip(start).take_while(|&strobe| strobe == 3).count();
    if matches!(size, 1 | 2 | 4 | 8)
        && start % size == 0
        && bytes.skip(start + size).all(|strobe| strobe == 0)
    {
        return Ok(start..start + size);
    }
    let expected = "the strobes of a compare-and-swap to select one aligned element";
    Err(report_unexpected_access(MismatchField::StrayStore, access, expected))
}

/// Writes each byte of the beat `data` that has both of its strobes set.
pub(super) fn write_bytes(memory: &mut Memory, address: u64, strobes: &[u8], data: &[u8]) {
    for ((strobe, byte), offset) in iter_byte_strobes(strobes).zip(data).zip(0..) {
        if strobe == 3 {
            memory.write(address + offset, &[*byte]);
        }
    }
}

/// Checks that the DUT's writes, which `memory` holds, left what the stores of `commit` leave in lane order.
pub(super) fn check_final_memory(memory: &mut Memory, commit: &Commit) -> CheckResult {
    let addresses = commit
        .stores
        .iter()
        .flat_map(|run| (0..run.length).map(|offset| run.address.wrapping_add(offset.into())));
    let read_byte = |memory: &Memory, address| {
        let mut byte = [0];
        memory.read(address, &mut byte);
        byte[0]
    };
    let actual_bytes: Vec<_> = addresses.map(|address| (address, read_byte(memory, address))).collect();
    memory.apply_stores(&commit.stores, &commit.store_data);
    actual_bytes.into_iter().try_for_each(|(address, actual)| match read_byte(memory, address) {
        expected if expected == actual => Ok(()),
        expected => {
            Err(Mismatch::new(MismatchField::Store, format!("{expected:#04x}"), format!("{actual:#04x}"))
                .with_location(None, format!("address {address:#x}")))
        }
    })
}

#[cfg(test)]
mod tests;
