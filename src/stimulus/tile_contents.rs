//! Tests the element values of live tiles.

use super::emitter::Emitter;
use super::image::ElementPosition;
use super::tiles::LiveTileId;
use super::values::ValueConstraint;
use crate::isa::TileType;
use crate::model::{Descriptor, Tile};
use crate::numeric::{ValueKind, classify_element};

/// Returns the element of `tile` at the image position `position`.
pub(super) fn get_tile_element(tile: &Tile, position: ElementPosition) -> Option<u64> {
    tile.element(tile.descriptor.mask.iter().nth(position.plane as usize)?, position.row, position.column)
}

/// Returns whether each element of the valid region of `tile` on `pe` is defined and satisfies `condition`.
fn are_all_elements_valid(tile: &Tile, pe: usize, condition: impl Fn(u64) -> bool) -> bool {
    let Descriptor { valid_rows, valid_columns, .. } = tile.descriptor;
    (0..valid_rows)
        .all(|row| (0..valid_columns).all(|column| tile.element(pe, row, column).is_some_and(&condition)))
}

/// Returns whether most sampled elements of tile `id` are normal or subnormal. Without this check, chains
/// of operations converge to zeros, infinities and NaNs, which mask later DUT errors.
pub(super) fn has_mostly_finite_nonzero_values(emitter: &mut Emitter, id: LiveTileId) -> bool {
    const SAMPLE_COUNT: usize = 6;
    let random_words = [(); SAMPLE_COUNT].map(|()| emitter.rng.gen_u64());
    let Some(tile) = emitter.find_tile(id) else { return false };
    let Descriptor { ty: TileType::Data(ty), mask, valid_rows, valid_columns, .. } = tile.descriptor else {
        return true;
    };
    let finite_nonzero_samples = random_words.into_iter().filter(|&random_word| {
        let extract_index = |shift: u32, end: u32| (u32::from((random_word >> shift) as u16) * end) >> 16;
        let (row, column) = (extract_index(0, valid_rows), extract_index(16, valid_columns));
        let bits = get_tile_element(
            tile,
            ElementPosition { plane: extract_index(32, mask.0.count_ones()), row, column },
        );
        bits.is_some_and(|bits| {
            matches!(classify_element(ty, bits).kind, ValueKind::Normal | ValueKind::Subnormal)
        })
    });
    finite_nonzero_samples.count() > SAMPLE_COUNT / 2
}

/// Returns whether every element of tile `id` satisfies `constraint`.
pub(super) fn satisfies_constraint(emitter: &Emitter, id: LiveTileId, constraint: ValueConstraint) -> bool {
    emitter.find_tile(id).is_some_and(|tile| match tile.descriptor.ty {
        TileType::Data(ty) if constraint.constrains_type(ty) => tile
            .descriptor
            .mask
            .iter()
            .all(|pe| are_all_elements_valid(tile, pe, |bits| constraint.allows_value(ty, bits))),
        _ => true,
    })
}
