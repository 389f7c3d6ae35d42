//! The addresses and byte lanes of a burst's beats.

use std::fmt::{self, Display};
use std::ops::Range;

/// No burst crosses a multiple of this size.
pub const PAGE_BYTES: u64 = 4096;

/// The value of `AxBURST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum BurstType {
    /// Every beat has the same address.
    Fixed,
    /// The address increments.
    Incr,
    /// The address increments, and wraps at a multiple of the burst's size.
    Wrap,
}

/// A read or write transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Burst {
    /// The index of the port.
    pub port: usize,
    /// `AxID`.
    pub id: u64,
    /// The address of the first beat.
    pub address: u64,
    /// The number of beats, from 1 to 256.
    pub beat_count: u64,
    /// The maximum number of bytes in a beat, a power of two.
    pub beat_bytes: u64,
    /// How the address advances.
    pub kind: BurstType,
    /// `AxLOCK`.
    pub is_exclusive: bool,
}

impl Burst {
    /// Returns the number of beats times their size.
    pub fn get_total_bytes(&self) -> u64 {
        self.beat_count * self.beat_bytes
    }

    /// Returns the address of the first active byte of beat `index`.
    pub fn get_beat_address(&self, index: u64) -> u64 {
        let incremented = (self.address & !(self.beat_bytes - 1)).wrapping_add(index * self.beat_bytes);
        let wrap_mask = self.get_total_bytes() - 1;
        match self.kind {
            BurstType::Incr if index > 0 => incremented,
            BurstType::Wrap => self.address & !wrap_mask | incremented & wrap_mask,
            _ => self.address,
        }
    }

    /// Returns the active byte lanes of beat `index` on a bus of `data_bytes`.
    pub fn get_lanes(&self, index: u64, data_bytes: usize) -> Range<usize> {
        let first = self.get_beat_address(index) as usize & (data_bytes - 1);
        first..(first | (self.beat_bytes as usize - 1)) + 1
    }

    /// Returns the lowest and the highest address of the burst.
    pub fn get_bounds(&self) -> (u64, u64) {
        match self.kind {
            BurstType::Wrap => self.get_read_block(0, 1),
            _ => (self.address, self.get_beat_address(self.beat_count - 1) | (self.beat_bytes - 1)),
        }
    }

    /// Returns the lowest and the highest address of the aligned block that a master needs if it reads beat
    /// `index`: `granule_bytes`, or the whole of a WRAP burst, which fills a line.
    pub fn get_read_block(&self, index: u64, granule_bytes: usize) -> (u64, u64) {
        let line_bytes = if self.kind == BurstType::Wrap { self.get_total_bytes() } else { 1 };
        let (address, mask) = (self.get_beat_address(index), line_bytes.max(granule_bytes as u64) - 1);
        (address & !mask, address | mask)
    }
}

impl Display for Burst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, address, beat_count, beat_bytes, kind, .. } = self;
        let exclusive = if self.is_exclusive { "exclusive " } else { "" };
        write!(
            f,
            "the {exclusive}{kind} burst of {beat_count} x {beat_bytes} bytes at {address:#x} with ID {id}"
        )
    }
}
