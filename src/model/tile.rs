//! Tiles: a descriptor common to the core, and a payload on each PE.

use super::{Descriptor, bits};
use crate::isa::{PES, TileName};
use std::ops::Range;
use std::sync::Arc;

/// A tile's storage on one PE, in physical order: element *i* starts at bit `i * width`.
///
/// Storage past the end of `bytes` is undefined, so a mostly undefined tile allocates little memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    /// The contents. Undefined bits are zero.
    pub bytes: Vec<u8>,
    /// A mask as long as `bytes`, set where a bit is defined. `None` if every bit of `bytes` is defined.
    pub defined: Option<Arc<[u8]>>,
}

impl Payload {
    /// Returns the element at physical `index`, or `None` if it is undefined. Elements are `width` bits wide.
    #[inline]
    pub fn get_element(&self, index: usize, width: usize) -> Option<u64> {
        let is_defined = (index + 1) * width <= self.bytes.len() * 8
            && self.defined.as_ref().is_none_or(|defined| bits::get_element(defined, index, width) != 0);
        is_defined.then(|| bits::get_element(&self.bytes, index, width))
    }

    /// Returns a new payload with the bytes in `range` and their definedness mask.
    pub(crate) fn copy_range(&self, range: Range<usize>) -> Self {
        let range = range.start.min(self.bytes.len())..range.end.min(self.bytes.len());
        let defined = self.defined.as_ref().map(|defined| defined[range.clone()].into());
        Self { bytes: self.bytes[range].to_vec(), defined }
    }

    /// Returns the number of defined bits.
    pub fn count_defined_bits(&self) -> usize {
        self.defined.as_deref().map_or(self.bytes.len() * 8, bits::count_ones)
    }
}

/// A descriptor and its per-PE payloads. Cloning does not copy the payloads, which are reference-counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The type, shape and allocation, which are common to all PEs.
    pub descriptor: Descriptor,
    /// The payload of each PE in the mask. In a Shared tile, all four entries refer to the same payload.
    pub payloads: [Option<Arc<Payload>>; PES],
}

impl Tile {
    /// Iterates over the payloads and their PE indices. If `name` is a Shared register, yields only PE0's
    /// entry.
    pub fn iter_payloads(&self, name: TileName) -> impl Iterator<Item = (usize, &Payload)> {
        let copy_count = if matches!(name, TileName::Shared(_)) { 1 } else { PES };
        (0..copy_count).filter_map(|pe| Some((pe, self.get_payload(pe)?)))
    }

    /// Creates a Shared tile, in which all PEs refer to `payload`.
    pub(super) fn new_shared(descriptor: Descriptor, payload: Arc<Payload>) -> Self {
        Self { descriptor, payloads: std::array::from_fn(|_| Some(payload.clone())) }
    }

    /// Returns a tile with `descriptor` and this tile's payloads on the PEs of `descriptor.mask`.
    pub(super) fn with_descriptor(&self, descriptor: Descriptor) -> Self {
        let clone_payload = |pe| descriptor.mask.contains(pe).then(|| self.payloads[pe].clone()).flatten();
        Self { descriptor, payloads: std::array::from_fn(clone_payload) }
    }

    /// Returns the payload of PE `pe`, or `None` if the tile is not allocated on that PE.
    pub fn get_payload(&self, pe: usize) -> Option<&Payload> {
        self.payloads[pe].as_deref()
    }

    /// Returns the payload of PE `pe`, or panics if it has none. Every source has a payload on every selected
    /// PE.
    pub(super) fn expect_payload(&self, pe: usize) -> &Arc<Payload> {
        self.payloads[pe].as_ref().expect("a source is allocated on every selected PE")
    }

    /// Returns the element at `row` and `column` on PE `pe`, or `None` if it is out of range or undefined.
    #[inline]
    pub fn element(&self, pe: usize, row: u32, column: u32) -> Option<u64> {
        let descriptor = &self.descriptor;
        let payload =
            self.get_payload(pe).filter(|_| row < descriptor.rows && column < descriptor.columns)?;
        payload.get_element(descriptor.compute_index(row, column), descriptor.get_element_bits())
    }
}
