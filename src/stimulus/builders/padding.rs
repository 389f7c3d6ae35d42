//! Creates Local tiles whose padding is wholly or partly defined, for TMOV to copy.

use super::block_builder::{OperationCase, create_builder};
use super::header::{set_dimensions, set_layout_code};
use super::load::set_shared_load;
use crate::isa::{BlockKind, Layout, PES, PeMask, PeMode};
use crate::model::Descriptor;
use crate::stimulus::block::{BlockSpec, SharedOperandSpec};
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::extent::get_data_type;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::shared_registers::choose_single_pe_mode;
use crate::stimulus::tiles::LiveTileId;

/// The largest SizeCode of a tile with defined padding, which bounds the time to write its padding.
const MAX_SIZE_CODE: u8 = 5;

/// Creates a Local `tile` with defined padding. It leaves the Shared register `reserved_register`
/// untouched, and `reserved_bytes` of the pool free.
pub(super) fn create_padded_source(
    emitter: &mut Emitter,
    tile: &Descriptor,
    reserved_register: u8,
    reserved_bytes: u32,
) -> Option<LiveTileId> {
    let has_padding = (tile.valid_rows, tile.valid_columns) != (tile.rows, tile.columns);
    (has_padding && tile.size_code <= MAX_SIZE_CODE).then_some(())?;
    let mut block = if tile.layout == Layout::Nd && emitter.rng.gen_bool(50) {
        build_padded_fill(&mut emitter.rng, emitter.constraints, tile)?
    } else {
        emitter.commit_pending_block();
        (emitter.model.get_free_shared_bytes() >= reserved_bytes + tile.get_capacity_bytes()).then_some(())?;
        let register = emitter.choose_unused_register().filter(|&register| register != reserved_register)?;
        build_narrowing_move(emitter, tile, register)?
    };
    block.destinations.push((emitter.gen_destination_hand(), tile.size_code));
    block.pack_bindings();
    send_block(emitter, block, tile.get_data_type())
}

/// Builds a TEXPANDS of a different scalar on each PE, which defines all of the padding.
fn build_padded_fill(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    tile: &Descriptor,
) -> Option<BlockSpec> {
    let (op, ty) = (BlockKind::from_name("TEXPANDS")?, get_data_type(tile));
    (constraints.get_usable_types(op).contains(ty) && !constraints.is_inexact(op)).then_some(())?;
    let mut block = BlockSpec::new(op, ty, PeMode::from_mask(tile.mask)?);
    block.scalars = Some(vec![[(); PES].map(|()| rng.gen_u64())]);
    block.get_or_insert_data_attributes().pad = rng.gen_u32_below(3) as u8;
    set_dimensions(rng, &mut block, tile, tile);
    Some(block)
}

/// Loads `register` with a larger valid region than `tile`'s, and returns a TMOV of `tile`'s region.
/// The difference between the two regions becomes defined padding.
fn build_narrowing_move(emitter: &mut Emitter, tile: &Descriptor, register: u8) -> Option<BlockSpec> {
    emitter.constraints.allows_op(BlockKind::Tload).then_some(())?;
    let ty = get_data_type(tile);
    let mut loader =
        create_builder(emitter, OperationCase { op: BlockKind::Tload, ty, second_type: ty }, None);
    loader.block.mode = choose_single_pe_mode(&mut emitter.rng, PeMask::ALL)?;
    let parent = Descriptor {
        mask: loader.block.get_mask(),
        valid_rows: emitter.rng.gen_boundary_biased(tile.valid_rows, tile.rows),
        valid_columns: emitter.rng.gen_boundary_biased(tile.valid_columns, tile.columns),
        ..*tile
    };
    let operand = SharedOperandSpec { register, size_code: parent.size_code, modifier: None };
    set_shared_load(emitter, &mut loader.block, &parent, operand);
    send_block(emitter, loader.block, None)?;

    let mut block = BlockSpec::new(BlockKind::Tmov, ty, PeMode::from_mask(tile.mask)?);
    block.shared_operands.push(SharedOperandSpec { register, size_code: 0, modifier: None });
    set_dimensions(&mut emitter.rng, &mut block, tile, &parent);
    set_layout_code(emitter, &mut block, tile.layout);
    Some(block)
}
