//! Builders for TLOAD, TSTORE and TMOV on Local tiles.

use super::block_builder::BlockBuilder;
use super::header::set_ignored_layout_code;
use super::load::{set_transfer_addresses, set_transfer_shape};
use super::operands::{add_destination, add_source, choose_first_source};
use super::shared::{build_shared_write, has_assembly_plan};
use super::shared_read::{build_move_from_shared, build_shared_store};
use crate::isa::{BlockKind, CUBE_TYPES, Command, Layout, TileType, TypeSet};
use crate::model::Descriptor;
use crate::stimulus::constraints::Constraints;
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::{MAX_DIMENSION, get_data_type};
use crate::stimulus::image::compute_row_bytes;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::throughput::ThroughputClass;
use crate::stimulus::values::ValueConstraint;

/// The percentage of transfers that have a Shared operand.
const SHARED_PERCENT: u32 = 28;
/// The percentage of Local transfers that use a CUBE layout.
const CUBE_PERCENT: u32 = 20;
/// The percentage of the other transfers that use DN, ZN or NZ.
const NON_ND_LAYOUT_PERCENT: u32 = 25;

/// Returns the column count that determines the default stride of a transfer of `tile`.
fn get_default_stride_columns(tile: &Descriptor) -> u32 {
    if tile.layout.is_cube() { tile.valid_columns } else { tile.columns }
}

/// Returns a random descriptor that a Local TLOAD can produce.
fn gen_transfer_tile(emitter: &mut Emitter, builder: &BlockBuilder) -> Option<Descriptor> {
    let cube_layout = emitter.rng.choose_item(&[Layout::M16, Layout::M32, Layout::N8]);
    let is_cube = emitter.rng.gen_bool(CUBE_PERCENT)
        && CUBE_TYPES.contains(builder.block.ty)
        && emitter.constraints.allows_layout(cube_layout);
    let layout =
        if is_cube { cube_layout } else { emitter.as_shape_generator().choose_layout(NON_ND_LAYOUT_PERCENT) };
    emitter.as_shape_generator().gen_local_tile(builder.get_tile_properties(layout), ThroughputClass::Beat)
}

fn should_use_shared(rng: &mut StimulusRng, constraints: &Constraints, builder: &BlockBuilder) -> bool {
    let percent = if builder.block.op == BlockKind::Tmov { 2 * SHARED_PERCENT } else { SHARED_PERCENT };
    builder.shared_register.is_some()
        || constraints.allows_shared && rng.gen_bool(if builder.uses_views { percent / 3 } else { percent })
}

pub(super) fn build_tload(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    if should_use_shared(&mut emitter.rng, emitter.constraints, builder) {
        return build_shared_write(emitter, builder);
    }
    let tile = gen_transfer_tile(emitter, builder)?;
    set_transfer_shape(emitter, &mut builder.block, &tile);
    set_transfer_addresses(
        emitter,
        &mut builder.block,
        &tile,
        compute_row_bytes(get_data_type(&tile), get_default_stride_columns(&tile)),
    );
    add_destination(emitter, builder, &tile);
    Some(())
}

pub(super) fn build_tstore(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    if should_use_shared(&mut emitter.rng, emitter.constraints, builder) {
        return build_shared_store(emitter, builder);
    }
    // Store the chain source regardless of the work limit, because only TSTORE makes a result visible in
    // memory.
    let chained_tile = builder
        .chain_source
        .map(|live_tile| Descriptor { mask: builder.block.get_mask(), ..live_tile.descriptor });
    let tile = chained_tile.filter(|tile| tile.ty == TileType::Data(builder.block.ty));
    let tile = tile.or_else(|| gen_transfer_tile(emitter, builder))?;
    add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
    let block = &mut builder.block;
    set_transfer_shape(emitter, block, &tile);
    let mut columns = get_default_stride_columns(&tile);
    // A non-CUBE store uses its header only for the default stride, so randomize the type, dimensions and
    // layout.
    if !tile.layout.is_cube() && emitter.rng.gen_bool(20) {
        block.set_operation(
            BlockKind::Tstore,
            emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?,
        );
        block.dimensions =
            [(); 3].map(|()| emitter.rng.gen_bool(70).then(|| emitter.rng.gen_log_uniform(MAX_DIMENSION)));
        columns = block.dimensions[2].unwrap_or(columns);
        set_ignored_layout_code(emitter, block);
    }
    set_transfer_addresses(emitter, block, &tile, compute_row_bytes(block.ty, columns));
    Some(())
}

pub(super) fn build_tmov(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    if should_use_shared(&mut emitter.rng, emitter.constraints, builder) {
        let writes_shared = has_assembly_plan(emitter, builder) || emitter.rng.gen_bool(45);
        if writes_shared {
            build_shared_write(emitter, builder)
        } else {
            build_move_from_shared(emitter, builder)
        }?;
    } else {
        let tile = choose_first_source(emitter, builder, NON_ND_LAYOUT_PERCENT)?;
        add_source(emitter, builder, &tile, ValueConstraint::Unconstrained, ResultTarget::None)?;
        set_transfer_shape(emitter, &mut builder.block, &tile);
        add_destination(emitter, builder, &tile);
    }
    if emitter.rng.gen_bool(20) {
        builder.block.start = Command::StartTmov(None);
    }
    Some(())
}
