//! Converts a tile's valid region between storage and the *dense* form that operations use: row-major with no
//! gaps in every layout, and zeros in the unused bits of the last byte.

use super::{Descriptor, Payload, Tile, bits};
use crate::isa::{Layout, TileType};
use crate::numeric::bulk;
use std::borrow::Cow;
use std::sync::Arc;

impl Descriptor {
    /// Returns the size of the dense form in bytes.
    pub(super) const fn get_dense_bytes(&self) -> usize {
        (self.count_valid_elements() * self.get_element_bits()).div_ceil(8)
    }

    /// Returns whether storage begins with exactly the bytes of the dense form.
    fn is_stored_densely(&self) -> bool {
        self.layout == Layout::Nd
            && (self.valid_rows == 1 || self.valid_columns == self.columns)
            && (self.count_valid_elements() * self.get_element_bits()).is_multiple_of(8)
    }

    /// Returns the number of storage bytes up to and including the last valid element.
    fn get_valid_span_bytes(&self) -> usize {
        let rows = self.compute_row_index(self.valid_rows - 1);
        // The M16 swizzle can store the last valid column before other columns of its cell.
        let last = self.valid_columns - 1;
        let columns =
            self.compute_column_index(last).max(self.compute_column_index(last.saturating_sub(last % 4 + 1)));
        ((rows + columns + 1) * self.get_element_bits()).div_ceil(8)
    }

    /// Calls `visit` with the dense index, storage index and length of each run of elements that are
    /// contiguous in both forms. `origin` is the row and column at which the valid region starts.
    #[inline]
    fn for_each_run(&self, origin: (u32, u32), mut visit: impl FnMut(usize, usize, usize)) {
        let (run, mut column) = (self.get_run_length(), 0);
        while column < self.valid_columns {
            let length = (run - (origin.1 + column) % run).min(self.valid_columns - column);
            let start = self.compute_column_index(origin.1 + column);
            for row in 0..self.valid_rows {
                let dense = row * self.valid_columns + column;
                visit(dense as usize, start + self.compute_row_index(origin.0 + row), length as usize);
            }
            column += length;
        }
    }

    /// Returns the dense form of the region of `storage` that starts at `origin` and has the valid region's
    /// extent.
    pub(super) fn gather_region(&self, storage: &[u8], origin: (u32, u32)) -> Vec<u8> {
        let (mut dense, width) = (vec![0; self.get_dense_bytes()], self.get_element_bits());
        self.for_each_run(origin, |to, from, length| copy_run(&mut dense, to, storage, from, length, width));
        dense
    }

    /// Writes `dense` to the region of `storage` that starts at `origin`: the inverse of `gather_region`.
    pub(super) fn scatter_region(&self, dense: &[u8], storage: &mut [u8], origin: (u32, u32)) {
        let width = self.get_element_bits();
        self.for_each_run(origin, |from, to, length| copy_run(storage, to, dense, from, length, width));
    }

    /// Returns whether every valid element of `payload` is defined.
    pub(crate) fn is_defined_in(&self, payload: &Payload) -> bool {
        self.get_valid_span_bytes() <= payload.bytes.len()
            && payload.defined.as_ref().is_none_or(|defined| {
                bits::count_ones(&self.gather_region(defined, (0, 0)))
                    == self.count_valid_elements() * self.get_element_bits()
            })
    }
}

#[inline]
fn copy_run(target: &mut [u8], to: usize, source: &[u8], from: usize, length: usize, width: usize) {
    if length == 1 {
        bits::set_element(target, to, width, bits::get_element(source, from, width));
    } else {
        bits::copy_bits(target, to * width, source, from * width, length * width);
    }
}

impl Tile {
    /// Returns the valid region on PE `pe` in row-major order with no gaps. Panics if `pe` has no payload.
    #[inline]
    pub fn to_dense(&self, pe: usize) -> Cow<'_, [u8]> {
        let (descriptor, storage) = (&self.descriptor, &self.expect_payload(pe).bytes);
        if descriptor.is_stored_densely() {
            storage[..descriptor.get_dense_bytes()].into()
        } else {
            descriptor.gather_region(storage, (0, 0)).into()
        }
    }
}

/// Builds the payloads of one new tile from their dense forms.
pub(super) struct TileBuilder {
    descriptor: Descriptor,
    padding: u64,
    length: usize,
    /// The definedness mask, which all PEs share.
    defined: Option<Arc<[u8]>>,
}

impl TileBuilder {
    /// Creates a builder. `padding` is the value of the elements outside the valid region, or `None` if
    /// undefined.
    pub fn new(descriptor: Descriptor, padding: Option<u64>) -> Self {
        let width = descriptor.get_element_bits();
        let length = match padding {
            Some(_) => descriptor.rows as usize * descriptor.columns as usize * width / 8,
            None => descriptor.get_valid_span_bytes(),
        };
        let has_gaps = padding.is_none() && length * 8 != descriptor.count_valid_elements() * width;
        let defined = has_gaps.then(|| {
            let mut defined = vec![0; length];
            descriptor.scatter_region(&vec![0xff; descriptor.get_dense_bytes()], &mut defined, (0, 0));
            defined.into()
        });
        Self { descriptor, padding: padding.unwrap_or(0), length, defined }
    }

    /// Fills `storage`, which must be all zeros, with the padding value.
    fn fill_padding(&self, storage: &mut [u8]) {
        match self.descriptor.ty {
            _ if self.padding == 0 => {}
            TileType::Data(ty) => bulk::fill_elements(ty, self.padding, storage),
            TileType::Predicate => storage.fill(0xff),
        }
    }

    pub fn build_payload(&self, mut dense: Vec<u8>) -> Arc<Payload> {
        let descriptor = &self.descriptor;
        let bytes = if descriptor.is_stored_densely() {
            let valid_bytes = dense.len();
            if valid_bytes < self.length {
                dense.resize(self.length, 0);
                self.fill_padding(&mut dense[valid_bytes..]);
            }
            dense
        } else {
            let mut storage = vec![0; self.length];
            self.fill_padding(&mut storage);
            descriptor.scatter_region(&dense, &mut storage, (0, 0));
            storage
        };
        Arc::new(Payload { bytes, defined: self.defined.clone() })
    }

    /// Builds the tile. `compute_dense` returns the valid region of each PE in the descriptor's mask.
    #[inline]
    pub fn build_tile(&self, mut compute_dense: impl FnMut(usize) -> Vec<u8>) -> Tile {
        let descriptor = self.descriptor;
        let payloads = std::array::from_fn(|pe| {
            descriptor.mask.contains(pe).then(|| self.build_payload(compute_dense(pe)))
        });
        Tile { descriptor, payloads }
    }
}
