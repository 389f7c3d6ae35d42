//! Queries of the Shared registers, and the plans of open `B.ASSEMBLE` generations.

use super::extent::TileProperties;
use super::rng::StimulusRng;
use crate::isa::{PeMask, PeMode, SHARED_REGISTERS, TileName};
use crate::model::{Descriptor, Model};

/// The plan of one `B.ASSEMBLE` generation.
pub(super) struct AssemblyPlan {
    pub register: u8,
    pub parent_size_code: u8,
    /// Each writer's offset in cells and its descriptor, in write order.
    pub writers: Vec<(u32, Descriptor)>,
}

impl AssemblyPlan {
    /// Returns the type, layout and mask that all writers have in common.
    pub fn get_tile_properties(&self) -> TileProperties {
        TileProperties::from_descriptor(&self.writers[0].1)
    }
}

pub(super) fn get_shared_descriptor(model: &Model, register: u8) -> Option<Descriptor> {
    model.tile(TileName::Shared(register)).map(|tile| tile.descriptor)
}

/// Returns the size of the tile in `register`, or 0 if there is none. A new parent may reuse this
/// capacity.
pub(super) fn get_shared_bytes(model: &Model, register: u8) -> u32 {
    get_shared_descriptor(model, register).map_or(0, |tile| tile.get_capacity_bytes())
}

/// Returns a random published Shared register.
pub(super) fn choose_published_register(rng: &mut StimulusRng, model: &Model) -> Option<u8> {
    let published: Vec<_> =
        (0..SHARED_REGISTERS).filter(|&register| get_shared_descriptor(model, register).is_some()).collect();
    rng.choose_from_iter(published.into_iter())
}

pub(super) fn choose_single_pe_mode(rng: &mut StimulusRng, mask: PeMask) -> Option<PeMode> {
    PeMode::from_mask(PeMask(1 << rng.choose_from_iter(mask.iter())?))
}
