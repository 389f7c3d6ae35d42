//! Builds reads of Shared registers, with and without `B.SUBVIEW`.

use super::block_builder::{BlockBuilder, OperationCase, create_builder};
use super::header::{set_dimensions, set_ignored_layout_code, set_layout_code};
use super::load::set_transfer_addresses;
use super::operands::add_destination;
use super::shared::build_whole_register_write;
use crate::isa::{BlockKind, CELL_BYTES, Layout, PES, TileName, decode_size_code};
use crate::model::{Descriptor, Payload, Shape};
use crate::stimulus::block::{BlockSpec, IllegalOperand, ModifierSpec, SharedOperandSpec};
use crate::stimulus::constraints::{Constraints, MAX_LOCAL_SIZE_CODE};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::encode::send_block;
use crate::stimulus::extent::get_data_type;
use crate::stimulus::image::compute_row_bytes;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::throughput::{ThroughputClass, gen_valid_region};
use crate::stimulus::waiting_read::open_waiting_read;
use std::sync::Arc;

/// The rows of a ZN or NZ fractal.
const FRACTAL_ROWS: u32 = 16;
/// The maximum number of random views generated to find one with no undefined element.
const MAX_VIEW_ATTEMPTS: usize = 4;

/// The published contents of the register that a block reads.
struct Parent {
    descriptor: Descriptor,
    payload: Arc<Payload>,
}

impl Parent {
    /// Returns whether every valid element of `view`, which starts at cell `offset`, is defined.
    fn is_view_defined(&self, offset: u64, view: &Descriptor) -> bool {
        let first_byte = offset as usize * CELL_BYTES as usize;
        let is_empty = view.count_valid_elements() == 0;
        is_empty
            || view.is_defined_in(
                &self.payload.copy_range(first_byte..first_byte + view.get_capacity_bytes() as usize),
            )
    }

    /// Returns `region` reduced to the most valid rows (or valid columns, if `trims_columns` is `true`) that
    /// have no undefined element.
    fn trim_region(&self, region: Descriptor, trims_columns: bool) -> Option<Descriptor> {
        let resize = |count| {
            if trims_columns {
                Descriptor { valid_columns: count, ..region }
            } else {
                Descriptor { valid_rows: count, ..region }
            }
        };
        let counts: Vec<_> =
            (1..=if trims_columns { region.valid_columns } else { region.valid_rows }).collect();
        let count = counts.partition_point(|&count| resize(count).is_defined_in(&self.payload));
        (count > 0).then(|| resize(count as u32))
    }
}

/// Returns the register that `builder` reads and its contents. Loads an unused register first if
/// `builder.shared_register` is `None`.
fn prepare_shared_source(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<(u8, Parent)> {
    let ty = builder.block.ty;
    if builder.shared_register.is_none() {
        emitter.commit_pending_block();
        let mut loader =
            create_builder(emitter, OperationCase { op: BlockKind::Tload, ty, second_type: ty }, None);
        build_whole_register_write(emitter, &mut loader)?;
        builder.shared_register = loader.shared_register;
        // Read the register before it is published, so that the read waits.
        if emitter.rng.gen_bool(10) && open_waiting_read(emitter, loader.shared_register?).is_some() {
            emitter.abort_block();
        }
        send_block(emitter, loader.block, None)?;
    }
    emitter.commit_pending_block_before(builder.block.start);
    let register = builder.shared_register?;
    let tile = emitter
        .model
        .tile(TileName::Shared(register))
        .filter(|tile| tile.descriptor.get_data_type() == Some(ty))?;
    Some((register, Parent { descriptor: tile.descriptor, payload: tile.payloads[0].clone()? }))
}

/// Returns the offset and the descriptor of a random view of `parent`. With `may_be_empty`, the view
/// may start outside the valid region.
fn gen_view(
    rng: &mut StimulusRng,
    parent: &Descriptor,
    size_code: u8,
    may_be_empty: bool,
) -> Option<(u64, Descriptor)> {
    let (cell, count) = (
        CELL_BYTES * 8 / parent.ty.get_bit_width(),
        decode_size_code(size_code) * 8 / parent.ty.get_bit_width(),
    );
    let columns = count.min(parent.columns);
    let rows = count / columns;
    let (row_limit, column_limit) =
        if may_be_empty { (parent.rows, parent.columns) } else { (parent.valid_rows, parent.valid_columns) };
    let row = rng.gen_boundary_biased(0, (row_limit - 1).min(parent.rows - rows));
    let column = rng.gen_boundary_biased(0, (column_limit - 1).min(parent.columns - columns));
    let offset = (row * parent.columns + column) / cell;
    let (row, column) = (offset * cell / parent.columns, offset * cell % parent.columns);
    let shape = Shape { valid_columns: columns, valid_rows: rows, columns };
    let view = Descriptor {
        valid_rows: rows.min(parent.valid_rows.saturating_sub(row)),
        valid_columns: columns.min(parent.valid_columns.saturating_sub(column)),
        ..Descriptor::new(get_data_type(parent), parent.layout, size_code, parent.mask, shape)?
    };
    Some((offset.into(), view))
}

/// Chooses a view for each PE. Returns the modifier, and a region that covers what every PE reads.
fn choose_views(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    block: &mut BlockSpec,
    source: &Parent,
    max_size_code: u8,
) -> Option<(ModifierSpec, Descriptor)> {
    let (parent, is_store) = (&source.descriptor, block.op == BlockKind::Tstore);
    let has_fractals = matches!(parent.layout, Layout::Zn | Layout::Nz);
    let min_bytes = if has_fractals {
        FRACTAL_ROWS * compute_row_bytes(get_data_type(parent), parent.columns)
    } else {
        0
    };
    let min_size_code = (*constraints.size_codes.start()..=max_size_code)
        .find(|&code| decode_size_code(code) >= min_bytes)?;
    let (first_offset, view) = (0..MAX_VIEW_ATTEMPTS).find_map(|_| {
        let size_code = rng.gen_boundary_biased(min_size_code.into(), max_size_code.into()) as u8;
        gen_view(rng, parent, size_code, false).filter(|(offset, view)| source.is_view_defined(*offset, view))
    })?;
    let (mut offsets, mut region) = ([first_offset; PES], view);
    for pe_offset in &mut offsets {
        // TMOV's PEs need views of one shape. TSTORE's do not, and may have no valid element.
        let may_be_empty = is_store && rng.gen_bool(15);
        let (offset, other) = gen_view(rng, parent, view.size_code, may_be_empty)?;
        if !source.is_view_defined(offset, &other) {
            block.illegal_operands.push(IllegalOperand::ViewOffset(offset));
        } else if (is_store || other == view) && rng.gen_bool(80) {
            *pe_offset = offset;
            region.valid_rows = region.valid_rows.max(other.valid_rows);
            region.valid_columns = region.valid_columns.max(other.valid_columns);
        }
    }
    let count_cells = |elements: u32| (elements * parent.ty.get_bit_width()).div_ceil(8 * CELL_BYTES);
    let boundary_offsets = [
        parent.get_cell_count() - view.get_cell_count() + 1,
        count_cells(parent.valid_rows * parent.columns),
        count_cells(parent.valid_columns),
        1,
    ];
    block.illegal_operands.extend(boundary_offsets.map(|offset| IllegalOperand::ViewOffset(offset.into())));
    Some((ModifierSpec::Subview { offsets, size_code: view.size_code }, region))
}

/// Chooses the valid region of a read without a view. The region ends before any undefined element.
fn choose_region(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    block: &mut BlockSpec,
    source: &Parent,
) -> Option<Descriptor> {
    let mut region = source.descriptor;
    if rng.gen_bool(30) || !ThroughputClass::Beat.is_within_work_limit(&region) {
        let throughput = ThroughputClass::Beat.adjust_for_layout(region.layout);
        (region.valid_rows, region.valid_columns) =
            gen_valid_region(rng, region.valid_rows, region.valid_columns, throughput);
    }
    // Where faults are enabled, the read sometimes includes the undefined element.
    if region.is_defined_in(&source.payload) || constraints.fault_rate > 0.0 && rng.gen_bool(20) {
        return Some(region);
    }
    let trims_columns = rng.gen_bool(50);
    let region =
        source.trim_region(region, trims_columns).or_else(|| source.trim_region(region, !trims_columns))?;
    block.illegal_operands.push(IllegalOperand::Dimension(0, region.valid_columns + 1));
    block.illegal_operands.push(IllegalOperand::Dimension(1, region.valid_rows + 1));
    Some(region)
}

/// Adds a Shared source to a block, and returns the largest region that a PE reads.
fn add_shared_source(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<Descriptor> {
    let (register, source) = prepare_shared_source(emitter, builder)?;
    let (block, parent) = (&mut builder.block, source.descriptor);
    let is_store = block.op == BlockKind::Tstore;
    let max_size_code = if is_store { parent.size_code } else { parent.size_code.min(MAX_LOCAL_SIZE_CODE) };
    let (modifier, mut region) = if max_size_code < parent.size_code || emitter.rng.gen_bool(55) {
        choose_views(&mut emitter.rng, emitter.constraints, block, &source, max_size_code)
            .map(|(modifier, region)| (Some(modifier), region))?
    } else {
        (None, choose_region(&mut emitter.rng, emitter.constraints, block, &source)?)
    };
    block.shared_operands.push(SharedOperandSpec { register, size_code: 0, modifier });
    set_dimensions(&mut emitter.rng, block, &region, &parent);
    set_layout_code(emitter, block, parent.layout);
    if is_store && modifier.is_some() && emitter.rng.gen_bool(30) {
        // A store of a view takes nothing from its header but the default stride.
        block.dimensions =
            [(); 3].map(|()| emitter.rng.gen_bool(70).then(|| emitter.rng.gen_log_uniform(64) - 1));
        region.columns = block.dimensions[2].unwrap_or(parent.columns);
        set_ignored_layout_code(emitter, block);
    }
    Some(region)
}

pub(super) fn build_shared_store(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let region = add_shared_source(emitter, builder)?;
    let default_stride = compute_row_bytes(builder.block.ty, region.columns);
    set_transfer_addresses(emitter, &mut builder.block, &region, default_stride);
    Some(())
}

pub(super) fn build_move_from_shared(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let region = add_shared_source(emitter, builder)?;
    add_destination(emitter, builder, &region);
    Some(())
}
