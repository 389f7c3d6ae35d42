//! Sets a transfer's shape and addresses, and loads the source tiles of other blocks.

use super::header::{set_dimensions, set_layout_code};
use crate::isa::{BlockKind, Layout, LayoutCode, PES, PeMask, PeMode};
use crate::model::Descriptor;
use crate::stimulus::access_pattern::AccessPattern;
use crate::stimulus::block::{BlockSpec, ModifierSpec, SharedOperandSpec};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::extent::get_data_type;
use crate::stimulus::image::{TileImage, compute_row_bytes};
use crate::stimulus::memory::{gen_access_addresses, stage_load_data};
use crate::stimulus::shared_registers::get_shared_bytes;
use crate::stimulus::tiles::LiveTileId;

/// Returns the access pattern for the valid region of `tile`, with zero bases and strides.
fn make_access_pattern(block: &BlockSpec, tile: &Descriptor) -> AccessPattern {
    let ty = get_data_type(tile);
    AccessPattern {
        mask: block.get_mask(),
        rows: tile.valid_rows,
        row_bytes: compute_row_bytes(ty, tile.valid_columns),
        alignment: compute_row_bytes(ty, 1),
        is_write: block.op == BlockKind::Tstore,
        bases: [0; PES],
        strides: [0; PES],
    }
}

/// Sends a TLOAD of a new tile with descriptor `tile`, for another block to read. The contents are
/// `image`, or arbitrary bytes if `image` is `None`.
pub(in crate::stimulus) fn load_tile(
    emitter: &mut Emitter,
    tile: &Descriptor,
    image: Option<&TileImage>,
) -> Option<LiveTileId> {
    emitter.constraints.allows_op(BlockKind::Tload).then_some(())?;
    let ty = get_data_type(tile);
    let mut block = BlockSpec::new(BlockKind::Tload, ty, PeMode::from_mask(tile.mask)?);
    emitter.commit_pending_block_before(block.start);
    let access = stage_load_data(emitter, make_access_pattern(&block, tile), image);
    block.scalars = Some(vec![access.bases, access.strides]);
    block.destinations.push((emitter.gen_destination_hand(), tile.size_code));
    set_transfer_shape(emitter, &mut block, tile);
    block.pack_bindings();
    send_block(emitter, block, Some(ty))
}

/// Sends a TLOAD of `tile` to the Shared `register`, or to an unused one, and returns the register. `image` has one
/// plane. If the mask of `tile` has several PEs, they assemble the register.
pub(in crate::stimulus) fn load_shared_tile(
    emitter: &mut Emitter,
    register: Option<u8>,
    tile: &Descriptor,
    image: Option<&TileImage>,
) -> Option<u8> {
    let mut block = BlockSpec::new(BlockKind::Tload, get_data_type(tile), PeMode::from_mask(tile.mask)?);
    emitter.commit_pending_block_before(block.start);
    let register = register.or_else(|| emitter.choose_unused_register())?;
    let free_bytes = emitter.model.get_free_shared_bytes() + get_shared_bytes(emitter.model, register);
    (tile.get_capacity_bytes() <= free_bytes).then_some(())?;
    let access = stage_load_data(
        emitter,
        AccessPattern { mask: PeMask(1), ..make_access_pattern(&block, tile) },
        image,
    );
    block.scalars = Some(vec![access.bases, access.strides]);
    let writer =
        ModifierSpec::Assemble { offset: 0, init: true, last: true, parent_size_code: tile.size_code };
    let modifier = (!tile.mask.0.is_power_of_two()).then_some(writer);
    block.shared_operands.push(SharedOperandSpec { register, size_code: tile.size_code, modifier });
    set_transfer_shape(emitter, &mut block, tile);
    send_block(emitter, block, None).map(|_| register)
}

/// Sets the dimensions and the Layout code of the transfer `block` to match `tile`.
pub(super) fn set_transfer_shape(emitter: &mut Emitter, block: &mut BlockSpec, tile: &Descriptor) {
    if tile.layout.is_cube() {
        let (from, to) =
            if block.op == BlockKind::Tload { (Layout::Nd, tile.layout) } else { (tile.layout, Layout::Nd) };
        block.dimensions = [Some(tile.valid_columns), Some(tile.valid_rows), None];
        let data = block.get_or_insert_data_attributes();
        (data.layout, data.pad) =
            (LayoutCode::from_layouts(from, to).unwrap_or_default(), emitter.rng.gen_u32_below(4) as u8);
    } else {
        set_dimensions(&mut emitter.rng, block, tile, tile);
        set_layout_code(emitter, block, tile.layout);
    }
}

/// Generates and maps random bases and strides for the transfer of `tile` by `block`. `default_stride`
/// applies if the block has no `B.IOR`.
pub(super) fn set_transfer_addresses(
    emitter: &mut Emitter,
    block: &mut BlockSpec,
    tile: &Descriptor,
    default_stride: u32,
) {
    let access = make_access_pattern(block, tile);
    let can_use_default_stride = default_stride.is_multiple_of(access.alignment)
        && u64::from(default_stride) * u64::from(access.rows) < 1 << 19;
    let omits_ior = can_use_default_stride
        && emitter.rng.gen_bool(10)
        && emitter
            .constraints
            .address_space
            .contains_range((0, u64::from(default_stride * (access.rows - 1) + access.row_bytes)));
    emitter.commit_pending_block_before(block.start);
    let access = gen_access_addresses(
        emitter,
        access,
        if can_use_default_stride { default_stride } else { access.row_bytes }.into(),
        omits_ior,
    );
    block.scalars = (!omits_ior).then(|| vec![access.bases, access.strides]);
    block.access = Some(access);
}

/// Makes the TLOAD `block` write `tile` to the Shared `operand`, from random addresses.
pub(super) fn set_shared_load(
    emitter: &mut Emitter,
    block: &mut BlockSpec,
    tile: &Descriptor,
    operand: SharedOperandSpec,
) {
    block.shared_operands.push(operand);
    set_transfer_shape(emitter, block, tile);
    set_transfer_addresses(emitter, block, tile, compute_row_bytes(get_data_type(tile), tile.columns));
}
