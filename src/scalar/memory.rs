//! The memory of a program. It always holds the current bytes, and records which of them the tile unit lacks.

use super::error::Cause;
use crate::model::{Commit, MEMORY_LIMIT_BYTES, Memory, MemoryRun, Permission, Step};
use rustc_hash::FxHashMap;

const PAGE_BYTES: usize = 4096;
/// The granularity of dirty tracking: a page has one bit of a `u64` for each line.
const LINE_BYTES: usize = PAGE_BYTES / 64;
const CACHE_ENTRIES: usize = 1024;
/// The maximum length of one [`Step::Mem`].
const MAX_STEP_BYTES: usize = 64 << 10;

struct Page {
    /// The padding lets an access of any size move eight bytes.
    bytes: [u8; PAGE_BYTES + 8],
    dirty_lines: u64,
}

const ZERO_PAGE: Page = Page { bytes: [0; PAGE_BYTES + 8], dirty_lines: 0 };

/// A page cache entry: a page number, and its index in `pages`. No page has the number `u64::MAX`.
type CacheEntry = (u64, usize);
const INVALID_ENTRY: CacheEntry = (u64::MAX, 0);

/// The memory that the scalar instructions and the tile blocks of a program share.
pub struct ProgramMemory {
    /// Index 0 is the zero page, which stands for every page that was never written.
    pages: Vec<Page>,
    page_indices: FxHashMap<u64, usize>,
    /// Holds no data.
    permissions: Memory,
    /// Direct-mapped caches, for loads and for stores, of pages that permit the access throughout.
    caches: Box<[[CacheEntry; CACHE_ENTRIES]; 2]>,
}

impl Default for ProgramMemory {
    fn default() -> Self {
        Self {
            pages: vec![ZERO_PAGE],
            page_indices: FxHashMap::default(),
            permissions: Memory::new(),
            caches: Box::new([[INVALID_ENTRY; CACHE_ENTRIES]; 2]),
        }
    }
}

/// Returns the page number of `address`, and its offset in the page.
#[inline(always)]
fn split_address(address: u64) -> (u64, usize) {
    (address / PAGE_BYTES as u64, address as usize % PAGE_BYTES)
}

/// Yields the page number and the range in that page of each part of the `length` bytes at `address`.
fn split_range(mut address: u64, mut length: u64) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
    std::iter::from_fn(move || {
        let (number, offset) = split_address(address);
        let count = length.min((PAGE_BYTES - offset) as u64);
        (address, length) = (address.wrapping_add(count), length - count);
        (count > 0).then_some((number, offset..offset + count as usize))
    })
}

/// Returns the mask of the lines that the non-empty `range` of a page touches.
fn compute_line_mask(range: &std::ops::Range<usize>) -> u64 {
    u64::MAX << (range.start / LINE_BYTES) & u64::MAX >> (63 - (range.end - 1) / LINE_BYTES)
}

impl ProgramMemory {
    pub(super) fn map_range(&mut self, base: u64, size: u64, permission: Permission) {
        self.permissions.map_range(base, size, permission);
        self.caches.as_flattened_mut().fill(INVALID_ENTRY);
    }

    /// Fails unless all `length` bytes at `address` are writable (if `is_write`) or readable.
    pub(super) fn check_range(&self, address: u64, length: u64, is_write: bool) -> Result<(), Box<Cause>> {
        match self.permissions.count_permitted_bytes(address, length, is_write) {
            count if count == length => Ok(()),
            count => Err(Box::new(Cause::DataPage(address.wrapping_add(count)))),
        }
    }

    fn find_page(&self, number: u64) -> usize {
        self.page_indices.get(&number).copied().unwrap_or(0)
    }

    fn allocate_page(&mut self, number: u64) -> Result<usize, Box<Cause>> {
        if let index @ 1.. = self.find_page(number) {
            return Ok(index);
        }
        let index = self.pages.len();
        if index * PAGE_BYTES > MEMORY_LIMIT_BYTES {
            return Err(Box::new(Cause::Model(crate::model::StepError::MemoryLimit)));
        }
        self.pages.push(ZERO_PAGE);
        self.page_indices.insert(number, index);
        self.caches[0][number as usize % CACHE_ENTRIES] = INVALID_ENTRY;
        Ok(index)
    }

    /// Returns the page and the offset of an access of `size` bytes at `address`.
    #[inline(always)]
    fn translate_address(
        &mut self,
        address: u64,
        size: u8,
        is_write: bool,
    ) -> Result<(&mut Page, usize), Box<Cause>> {
        let (number, offset) = split_address(address);
        let (cached_number, mut index) = self.caches[usize::from(is_write)][number as usize % CACHE_ENTRIES];
        if cached_number != number || address & u64::from(size - 1) != 0 {
            index = self.handle_miss(address, size, is_write)?;
        }
        Ok((&mut self.pages[index], offset))
    }

    #[inline(never)]
    fn handle_miss(&mut self, address: u64, size: u8, is_write: bool) -> Result<usize, Box<Cause>> {
        if !address.is_multiple_of(size.into()) {
            return Err(Box::new(Cause::DataAlignment(address)));
        }
        self.check_range(address, size.into(), is_write)?;
        let (number, page_bytes) = (split_address(address).0, PAGE_BYTES as u64);
        let index = if is_write { self.allocate_page(number)? } else { self.find_page(number) };
        if self.permissions.count_permitted_bytes(number * page_bytes, page_bytes, is_write) == page_bytes {
            self.caches[usize::from(is_write)][number as usize % CACHE_ENTRIES] = (number, index);
        }
        Ok(index)
    }

    /// Loads and zero-extends `size` (1, 2, 4 or 8) bytes.
    #[inline(always)]
    pub(super) fn load_value(&mut self, address: u64, size: u8) -> Result<u64, Box<Cause>> {
        let (page, offset) = self.translate_address(address, size, false)?;
        let bytes = page.bytes[offset..].first_chunk().expect("a page is padded");
        Ok(u64::from_le_bytes(*bytes) & u64::MAX >> (64 - 8 * size))
    }

    /// Stores the low `size` (1, 2, 4 or 8) bytes of `value`.
    #[inline(always)]
    pub(super) fn store_value(&mut self, address: u64, size: u8, value: u64) -> Result<(), Box<Cause>> {
        let (page, offset) = self.translate_address(address, size, true)?;
        let (bytes, mask) =
            (page.bytes[offset..].first_chunk_mut().expect("a page is padded"), u64::MAX >> (64 - 8 * size));
        *bytes = (u64::from_le_bytes(*bytes) & !mask | value & mask).to_le_bytes();
        page.dirty_lines |= 1 << (offset / LINE_BYTES);
        Ok(())
    }

    /// Returns the `length` bytes at `address`, ignoring permissions.
    pub fn read_bytes(&self, address: u64, length: u64) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(length as usize);
        for (number, range) in split_range(address, length) {
            bytes.extend_from_slice(&self.pages[self.find_page(number)].bytes[range]);
        }
        bytes
    }

    /// Writes `bytes` at `address`, ignoring permissions. `is_dirty` says that the tile unit lacks them.
    pub(super) fn write_bytes(
        &mut self,
        address: u64,
        mut bytes: &[u8],
        is_dirty: bool,
    ) -> Result<(), Box<Cause>> {
        for (number, range) in split_range(address, bytes.len() as u64) {
            let index = self.allocate_page(number)?;
            let (page, part);
            (page, (part, bytes)) = (&mut self.pages[index], bytes.split_at(range.len()));
            page.dirty_lines |= if is_dirty { compute_line_mask(&range) } else { 0 };
            page.bytes[range].copy_from_slice(part);
        }
        Ok(())
    }

    /// Applies the stores of a tile block, which the tile unit's memory already has.
    pub(super) fn apply_stores(&mut self, commit: &Commit) -> Result<(), Box<Cause>> {
        for (run, bytes) in commit.iter_stores() {
            let whole_count = bytes.len() - usize::from(run.ends_in_nibble);
            self.write_bytes(run.address, &bytes[..whole_count], false)?;
            if let Some(nibble) = bytes.get(whole_count) {
                let address = run.address.wrapping_add(whole_count as u64);
                self.write_bytes(address, &[self.read_bytes(address, 1)[0] & 0xf0 | nibble & 0x0f], false)?;
            }
        }
        Ok(())
    }

    /// Returns the steps that send the dirty lines under `runs` to the tile unit, and marks those lines clean.
    pub(super) fn flush_lines(&mut self, runs: &[MemoryRun]) -> Vec<Step> {
        let mut line_addresses = Vec::new();
        for (number, range) in runs.iter().flat_map(|run| split_range(run.address, run.length.into())) {
            let index = self.find_page(number);
            let mut lines = self.pages[index].dirty_lines & compute_line_mask(&range);
            self.pages[index].dirty_lines &= !lines;
            while lines != 0 {
                line_addresses
                    .push(number * PAGE_BYTES as u64 + u64::from(lines.trailing_zeros()) * LINE_BYTES as u64);
                lines &= lines - 1;
            }
        }
        line_addresses.sort_unstable();
        let spans = line_addresses.chunk_by(|first, second| second - first == LINE_BYTES as u64);
        let create_step = |lines: &[u64]| Step::Mem {
            address: lines[0],
            bytes: self.read_bytes(lines[0], (lines.len() * LINE_BYTES) as u64),
        };
        spans.flat_map(|span| span.chunks(MAX_STEP_BYTES / LINE_BYTES)).map(create_step).collect()
    }
}
