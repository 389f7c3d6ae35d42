//! A sparse 64-bit memory with permissions.

use super::{MemoryRun, Permission};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The page size is small because a store with a large stride allocates a page for each row.
const PAGE_BYTES: usize = 1024;

/// A sparse memory that allocates only the pages that are written. Every address range wraps at 2^64.
#[derive(Clone, Debug)]
pub struct Memory {
    pages: FxHashMap<u64, Box<[u8; PAGE_BYTES]>>,
    /// The start address and permission of each region, in ascending order. The first region starts at 0.
    regions: Vec<(u64, Permission)>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { pages: FxHashMap::default(), regions: vec![(0, Permission::default())] }
    }
}

/// Splits `length` bytes from `address` at page boundaries. Yields the page number, the offset in the page,
/// and the range in the caller's buffer.
fn split_at_pages(address: u64, length: usize) -> impl Iterator<Item = (u64, usize, Range<usize>)> {
    let mut consumed = 0;
    std::iter::from_fn(move || {
        (consumed < length).then(|| {
            let (start, chunk_address) = (consumed, address.wrapping_add(consumed as u64));
            let offset = (chunk_address % PAGE_BYTES as u64) as usize;
            consumed = length.min(start + PAGE_BYTES - offset);
            (chunk_address / PAGE_BYTES as u64, offset, start..consumed)
        })
    })
}

impl Memory {
    /// Creates a memory with no address mapped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the permission of `size` bytes from `base`. The contents are unchanged.
    pub fn map_range(&mut self, base: u64, size: u64, permission: Permission) {
        if size == 0 {
            return;
        }
        let last = base.wrapping_add(size - 1);
        if last < base {
            self.set_permission(base, u64::MAX, permission);
            self.set_permission(0, last, permission);
        } else {
            self.set_permission(base, last, permission);
        }
    }

    fn set_permission(&mut self, first: u64, last: u64, permission: Permission) {
        let next_region = last.checked_add(1).map(|next| (next, self.regions[self.find_region(next)].1));
        let start = self.regions.partition_point(|region| region.0 < first);
        let end = self.find_region(last.saturating_add(1)) + 1;
        self.regions.splice(start..end, [(first, permission)].into_iter().chain(next_region));
    }

    /// Returns the index of the region that contains `address`.
    fn find_region(&self, address: u64) -> usize {
        self.regions.partition_point(|region| region.0 <= address) - 1
    }

    /// Returns how many leading bytes of the `length` bytes at `address` are writable (if `is_write`) or
    /// readable.
    #[inline]
    pub fn count_permitted_bytes(&self, address: u64, length: u64, is_write: bool) -> u64 {
        let (mut region, mut permitted_bytes) = (self.find_region(address), 0);
        while permitted_bytes < length {
            let permission = self.regions[region].1;
            if !(if is_write { permission.write } else { permission.read }) {
                return permitted_bytes;
            }
            region = if region + 1 == self.regions.len() { 0 } else { region + 1 };
            let region_end_offset = self.regions[region].0.wrapping_sub(address);
            if region_end_offset <= permitted_bytes {
                // The search has wrapped around the entire address space.
                break;
            }
            permitted_bytes = region_end_offset;
        }
        length
    }

    /// Returns whether the `length` bytes at `address`, which do not wrap, are all or none writable (if `is_write`)
    /// or readable.
    pub(crate) fn is_uniform(&self, address: u64, length: u64, is_write: bool) -> bool {
        let regions = &self.regions[self.find_region(address)..=self.find_region(address + (length - 1))];
        let is_permitted =
            |(_, permission): (u64, Permission)| if is_write { permission.write } else { permission.read };
        regions.iter().all(|&region| is_permitted(region) == is_permitted(regions[0]))
    }

    /// Returns whether all `length` bytes from `address` are writable if `is_write` is set, or else readable.
    pub(crate) fn is_permitted(&self, address: u64, length: u64, is_write: bool) -> bool {
        self.count_permitted_bytes(address, length, is_write) == length
    }

    /// Fills `bytes` from `address`, ignoring permissions. Bytes that were never written read as zero.
    #[inline]
    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        for (page, offset, range) in split_at_pages(address, bytes.len()) {
            let part = &mut bytes[range];
            match self.pages.get(&page) {
                Some(page) => part.copy_from_slice(&page[offset..offset + part.len()]),
                None => part.fill(0),
            }
        }
    }

    /// Writes `bytes` at `address`, ignoring permissions.
    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for (page, offset, range) in split_at_pages(address, bytes.len()) {
            let page = self.pages.entry(page).or_insert_with(|| Box::new([0; PAGE_BYTES]));
            page[offset..offset + range.len()].copy_from_slice(&bytes[range]);
        }
    }

    /// Applies a block's stores. `data` is the concatenation of the bytes of all `runs`.
    pub fn apply_stores(&mut self, runs: &[MemoryRun], mut data: &[u8]) {
        for run in runs {
            let (bytes, rest) = data.split_at(run.length as usize);
            data = rest;
            match bytes.split_last() {
                Some((last, whole_bytes)) if run.ends_in_nibble => {
                    let (address, mut old) = (run.address.wrapping_add(whole_bytes.len() as u64), [0]);
                    self.read(address, &mut old);
                    self.write(run.address, whole_bytes);
                    self.write(address, &[old[0] & 0xf0 | last & 0x0f]);
                }
                _ => self.write(run.address, bytes),
            }
        }
    }

    /// Returns the number of bytes of host memory that the pages occupy.
    pub fn get_resident_bytes(&self) -> usize {
        self.pages.len() * PAGE_BYTES
    }
}
