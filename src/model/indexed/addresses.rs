//! The address of each lane of a gather, a scatter or TPREFETCH.

use crate::isa::{BlockKind, DataType, IndexedForm, PES, PeMask};
use crate::model::{Commit, Tile};

/// Returns the index `bits` of the integer type `ty`, sign- or zero-extended to 64 bits.
pub(crate) fn extend_index(ty: DataType, bits: u64) -> u64 {
    let unused_bits = 64 - ty.get_bit_width();
    let shifted = bits << unused_bits;
    if ty.is_signed_integer() { (shifted as i64 >> unused_bits) as u64 } else { shifted >> unused_bits }
}

/// Returns the offset in bytes of TPREFETCH's element number `element`, which has type `ty`.
pub(crate) fn compute_element_offset(ty: DataType, element: u64) -> u64 {
    if ty.get_bit_width() == 4 { element / 2 } else { element.wrapping_mul((ty.get_bit_width() / 8).into()) }
}

/// The operands that determine the addresses of a gather or a scatter. Lanes are numbered by row, then column.
pub(crate) struct LaneAddresses<'a> {
    pub indices: &'a Tile,
    pub index_type: DataType,
    pub predicate: Option<&'a Tile>,
    pub bases: [u64; PES],
}

impl<'a> LaneAddresses<'a> {
    /// Returns the addresses of a block of `form`, or `None` if it has no index tile. `find_source` receives the
    /// index of a source.
    pub fn new(
        form: IndexedForm,
        find_source: impl Fn(usize) -> Option<&'a Tile>,
        bases: [u64; PES],
    ) -> Option<Self> {
        let roles = form.get_lane_roles()?;
        let indices = find_source(roles.indices)?;
        let index_type = indices.descriptor.get_data_type()?;
        Some(Self { indices, index_type, predicate: roles.predicate.and_then(find_source), bases })
    }

    /// Returns the addresses of `commit`, or `None` if it is not a gather or a scatter.
    pub fn from_commit(commit: &'a Commit) -> Option<Self> {
        let BlockKind::Indexed(form) = commit.block.kind else { return None };
        Self::new(form, |index| Some(&commit.sources.get(index)?.1), commit.scalar?)
    }

    /// Returns the number of lanes on each PE.
    pub fn count_lanes(&self) -> u32 {
        self.indices.descriptor.count_valid_elements() as u32
    }

    /// Returns the element of the source `tile` that belongs to `lane`.
    pub fn get_element(&self, tile: &Tile, pe: usize, lane: u32) -> Option<u64> {
        let column_count = self.indices.descriptor.valid_columns;
        tile.element(pe, lane / column_count, lane % column_count)
    }

    /// Returns the extended index of `lane`.
    pub fn get_index(&self, pe: usize, lane: u32) -> Option<u64> {
        Some(extend_index(self.index_type, self.get_element(self.indices, pe, lane)?))
    }

    /// Returns the sum of the base and the index of `lane`, whether or not the lane is enabled.
    pub fn get_address(&self, pe: usize, lane: u32) -> Option<u64> {
        Some(self.bases[pe].wrapping_add(self.get_index(pe, lane)?))
    }

    pub fn is_enabled(&self, pe: usize, lane: u32) -> bool {
        self.predicate.is_none_or(|predicate| self.get_element(predicate, pe, lane) == Some(1))
    }

    /// Iterates over the PE, the number and the address of each enabled lane, in the order in which they execute.
    pub fn iter_enabled_lanes(&self, mask: PeMask) -> impl Iterator<Item = (usize, u32, u64)> + Clone {
        mask.iter()
            .flat_map(|pe| (0..self.count_lanes()).map(move |lane| (pe, lane)))
            .filter(|&(pe, lane)| self.is_enabled(pe, lane))
            .filter_map(|(pe, lane)| Some((pe, lane, self.get_address(pe, lane)?)))
    }
}
