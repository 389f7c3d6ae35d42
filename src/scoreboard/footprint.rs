//! The set of beats or bytes that some memory runs cover.

use crate::model::MemoryRun;
use std::ops::Range;

/// The units `first..=last`, which have the indices `slot..` within a footprint.
#[derive(Clone, Copy, Debug)]
struct Span {
    first: u64,
    last: u64,
    slot: usize,
}

/// A set of aligned units of memory, numbered in order of address. A unit is a beat or a byte.
#[derive(Debug, Default)]
pub(super) struct Footprint {
    spans: Vec<Span>,
    /// The index of the span that the previous lookup found, which the next lookup tries first.
    cached_span_index: usize,
}

/// Splits `run` in two if its address wraps at 2^64. Returns each part's address and byte range within `run`.
pub(super) fn split_at_wrap(run: &MemoryRun) -> impl Iterator<Item = (u64, Range<usize>)> + use<> {
    let length = run.length as usize;
    let before_wrap = (!run.address).min(length as u64 - 1) as usize + 1;
    [(run.address, 0..before_wrap), (0, before_wrap..length)]
        .into_iter()
        .filter(|(_, range)| !range.is_empty())
}

impl Footprint {
    /// Rebuilds `spans` from `runs` with units of `1 << unit_shift` bytes, and returns the number of units.
    pub fn rebuild_spans(&mut self, runs: impl Iterator<Item = MemoryRun>, unit_shift: u32) -> usize {
        self.spans.clear();
        self.cached_span_index = 0;
        for (address, range) in runs.flat_map(|run| split_at_wrap(&run)) {
            let last = (address + (range.len() as u64 - 1)) >> unit_shift;
            self.spans.push(Span { first: address >> unit_shift, last, slot: 0 });
        }
        self.spans.sort_unstable_by_key(|span| span.first);
        self.spans.dedup_by(|next, previous| {
            let is_contiguous = next.first <= previous.last.saturating_add(1);
            if is_contiguous {
                previous.last = previous.last.max(next.last);
            }
            is_contiguous
        });
        self.spans.iter_mut().fold(0, |slot, span| {
            span.slot = slot;
            slot + (span.last - span.first) as usize + 1
        })
    }

    #[inline]
    pub fn find_slot(&mut self, unit: u64) -> Option<usize> {
        let contains_unit = |span: &&Span| (span.first..=span.last).contains(&unit);
        if self.spans.get(self.cached_span_index).filter(contains_unit).is_none() {
            self.cached_span_index = self.spans.partition_point(|span| span.last < unit);
        }
        self.spans
            .get(self.cached_span_index)
            .filter(contains_unit)
            .map(|span| span.slot + (unit - span.first) as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns whether the footprint has one of the units `first..=last`.
    #[inline]
    pub fn overlaps_range(&self, first: u64, last: u64) -> bool {
        self.spans
            .get(self.spans.partition_point(|span| span.last < first))
            .is_some_and(|span| span.first <= last)
    }

    pub fn get_unit_index(&self, slot: usize) -> u64 {
        let span = self.spans[self.spans.partition_point(|span| span.slot <= slot) - 1];
        span.first + (slot - span.slot) as u64
    }
}
