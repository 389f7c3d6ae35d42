//! Builds a matrix block from its plan: loads or reuses each source, and sets the header.

use super::plan::MatrixPlan;
use super::storage::{Placement, place_local_view, place_shared_input};
use super::values::MatrixValues;
use super::words::gen_illegal_word;
use crate::isa::{
    BindingRoles, BlockKind, CELL_BYTES, DataAttributes, Hand, Layout, MatrixOperand, MatrixSignature, PES,
    ParameterSource, PeMask, SHARED_REGISTERS, TileName, TileType, decode_size_code,
};
use crate::model::Descriptor;
use crate::numeric::has_ill_formed_patterns;
use crate::numeric::matrix::{is_legal_quant_word, is_legal_slope_word};
use crate::profile::Units;
use crate::stimulus::block::{BlockSpec, IllegalOperand, LocalViewSpec, ModifierSpec, SharedOperandSpec};
use crate::stimulus::builders::load::{load_shared_tile, load_tile};
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::image::{ElementPosition, TileImage};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::shared_registers::get_shared_descriptor;
use crate::stimulus::tile_contents::satisfies_constraint;
use crate::stimulus::tiles::LiveTile;
use crate::stimulus::values::ValueConstraint;

/// The maximum number of `B.IOT`s in a block.
const MAX_BINDERS: usize = 4;

/// Returns the image of the tile of `placement`. Its elements outside `operand` are random copies of those inside.
fn make_stored_image(
    rng: &mut StimulusRng,
    plan: &MatrixPlan,
    values: &MatrixValues,
    operand: MatrixOperand,
    placement: &Placement,
) -> Option<TileImage> {
    let (signature, logical, tile) = (&plan.signature, values.get_image(operand), &placement.tile);
    let (ty, rows, columns) = signature.get_stored_format(operand)?;
    let mask = if signature.is_shared(operand) { PeMask(1) } else { tile.mask };
    let mut image = TileImage::new(ty, mask, tile.valid_rows, tile.valid_columns);
    let planes: Vec<_> =
        mask.iter().map(|pe| plan.get_active_pes().iter().position(|active| active == pe)).collect();
    image.fill_with(|ElementPosition { plane, row, column }| {
        let (row, column) = (row.wrapping_sub(placement.origin.0), column.wrapping_sub(placement.origin.1));
        let Some(plane) = planes[plane as usize].filter(|_| row < rows && column < columns) else {
            return logical.get_element(logical.get_position(rng.gen_u32_below(logical.count_elements())));
        };
        let (row, column) = if signature.is_transposed(operand) { (column, row) } else { (row, column) };
        // The rows of a Shared A continue in the next plane.
        let plane = (plane as u32 + row / logical.rows) % logical.plane_count;
        logical.get_element(ElementPosition { plane, row: row % logical.rows, column })
    });
    Some(image)
}

/// Returns the newest readable tile that can be `operand`.
fn find_local_input(emitter: &Emitter, plan: &MatrixPlan, operand: MatrixOperand) -> Option<LiveTile> {
    let (ty, rows, columns) = plan.signature.get_stored_format(operand)?;
    let is_match = |live_tile: &LiveTile| {
        let tile = &live_tile.descriptor;
        (tile.ty, tile.valid_rows, tile.valid_columns) == (TileType::Data(ty), rows, columns)
            && tile.layout == plan.signature.get_layout(operand, plan.layout)
            && tile.mask.is_superset_of(plan.get_active_pes())
            && satisfies_constraint(emitter, live_tile.id, ValueConstraint::WellFormed)
    };
    let has_any_values = !matches!(operand, MatrixOperand::Quant | MatrixOperand::Slope);
    emitter
        .tiles
        .iter_readable()
        .filter(|live_tile| has_any_values && is_match(live_tile))
        .max_by_key(|live_tile| live_tile.id)
}

/// Adds the Local source `operand` to `block`, and returns its size in bytes.
fn add_local_input(
    emitter: &mut Emitter,
    plan: &MatrixPlan,
    values: &MatrixValues,
    operand: MatrixOperand,
    block: &mut BlockSpec,
) -> Option<u32> {
    if let Some(live_tile) = plan.reuses_operands.then(|| find_local_input(emitter, plan, operand)).flatten()
    {
        emitter.tiles.pinned.push(live_tile.id);
        block.sources.push(Some(live_tile.id));
        return Some(live_tile.descriptor.get_capacity_bytes());
    }
    let (ty, rows, columns) = plan.signature.get_stored_format(operand)?;
    let mask = if emitter.rng.gen_bool(8) { PeMask::ALL } else { plan.get_active_pes() };
    let properties = TileProperties { ty, layout: plan.signature.get_layout(operand, plan.layout), mask };
    let is_view = plan.forced_view == Some(operand)
        || emitter.model.get_enabled_units().contains(Units::INDEXED)
            && emitter.constraints.allows_shared
            && plan.signature.allows_view(operand)
            && emitter.rng.gen_bool(10);
    let placement =
        is_view.then(|| place_local_view(emitter, plan, operand, properties)).flatten().or_else(|| {
            let tile =
                emitter.as_shape_generator().gen_tile_with_valid_region(properties, (rows, columns))?;
            Some(Placement { tile, origin: (0, 0), view: None, bytes: tile.get_capacity_bytes() })
        })?;
    let image = make_stored_image(&mut emitter.rng, plan, values, operand, &placement)?;
    let source_index = block.sources.len();
    block.sources.push(Some(load_tile(emitter, &placement.tile, Some(&image))?));
    block.local_views.extend(placement.view.map(|(offsets, size_code)| LocalViewSpec {
        source_index,
        offsets,
        size_code,
    }));
    Some(placement.bytes)
}

/// Returns a published register, not yet bound by `block`, that can be `operand` without a view.
fn find_shared_input(
    emitter: &Emitter,
    signature: &MatrixSignature,
    operand: MatrixOperand,
    block: &BlockSpec,
) -> Option<u8> {
    let (ty, rows, columns) =
        signature.get_stored_format(operand).filter(|(ty, ..)| !has_ill_formed_patterns(*ty))?;
    let is_match = |tile: Descriptor| {
        (tile.ty, tile.layout, tile.columns, tile.valid_columns)
            == (TileType::Data(ty), Layout::Nd, columns, columns)
            && tile.valid_rows >= rows
    };
    (0..SHARED_REGISTERS).find(|&register| {
        get_shared_descriptor(emitter.model, register).is_some_and(is_match)
            && emitter.model.is_readable(register)
            && emitter.assembly_plans.iter().all(|plan| plan.register != register)
            && block.shared_operands.iter().all(|bound| bound.register != register)
    })
}

fn add_shared_input(
    emitter: &mut Emitter,
    plan: &MatrixPlan,
    values: &MatrixValues,
    operand: MatrixOperand,
    block: &mut BlockSpec,
) -> Option<()> {
    let (register, modifier) = match plan
        .reuses_operands
        .then(|| find_shared_input(emitter, &plan.signature, operand, block))
        .flatten()
    {
        Some(register) => (register, None),
        None => {
            let placement = place_shared_input(emitter, plan.signature.get_stored_format(operand)?)?;
            let image = make_stored_image(&mut emitter.rng, plan, values, operand, &placement)?;
            let modifier =
                placement.view.map(|(offsets, size_code)| ModifierSpec::Subview { offsets, size_code });
            (load_shared_tile(emitter, None, &placement.tile, Some(&image))?, modifier)
        }
    };
    block.shared_operands.push(SharedOperandSpec { register, size_code: 0, modifier });
    Some(())
}

/// Sets the scalar words of `block`, and records an illegal variant of each input that can have one.
fn add_words(rng: &mut StimulusRng, plan: &MatrixPlan, values: &MatrixValues, block: &mut BlockSpec) {
    let (signature, post, mut scalars) = (&plan.signature, plan.signature.post, Vec::new());
    let find_source_index = |operand| signature.iter_local_operands().position(|other| other == operand);
    for (operand, source) in
        [(MatrixOperand::Quant, post.get_quant_source()), (MatrixOperand::Slope, post.get_slope_source())]
    {
        let get_word =
            |plane| values.get_image(operand).get_element(ElementPosition { plane, row: 0, column: 0 });
        let is_quant = operand == MatrixOperand::Quant;
        let illegal_word = gen_illegal_word(rng, get_word(0), is_quant, |word| match post.get_conversion() {
            Some(conversion) if is_quant => is_legal_quant_word(conversion.method, word),
            _ => is_legal_slope_word(word),
        });
        if source == ParameterSource::Scalar {
            block
                .illegal_operands
                .extend(illegal_word.map(|word| IllegalOperand::Scalar(scalars.len(), word)));
            // A PE without rows does not read its word.
            let mut words = [rng.gen_u64(); PES];
            (0..).zip(plan.get_active_pes().iter()).for_each(|(plane, pe)| words[pe] = get_word(plane));
            scalars.push(words);
        }
        block.illegal_operands.extend(
            find_source_index(operand)
                .zip(illegal_word)
                .map(|(index, word)| IllegalOperand::Element(index, word)),
        );
    }
    block.scalars = rng.gen_bool(if scalars.is_empty() { 5 } else { 95 }).then_some(scalars);
    for (operand, ty) in [(MatrixOperand::A, signature.a_type), (MatrixOperand::B, signature.b_type)] {
        let ill_formed = ValueConstraint::WellFormed.gen_violating_value(rng, ty);
        block.illegal_operands.extend(
            find_source_index(operand)
                .zip(ill_formed)
                .map(|(index, value)| IllegalOperand::Element(index, value)),
        );
    }
}

/// Adds the destinations. `c_bytes` is the size of C, if the block has one.
fn add_destinations(
    emitter: &mut Emitter,
    plan: &MatrixPlan,
    c_bytes: Option<u32>,
    block: &mut BlockSpec,
) -> Option<()> {
    let (signature, post, rows) = (&plan.signature, plan.signature.post, plan.signature.get_pe_rows());
    let size_code = match c_bytes.filter(|_| post.quant_mode == 0) {
        Some(bytes) => {
            emitter.constraints.get_local_size_codes().find(|&code| decode_size_code(code) == bytes)?
        }
        None => {
            let properties = TileProperties {
                ty: signature.get_result_type(),
                layout: plan.layout,
                mask: block.get_mask(),
            };
            emitter
                .as_shape_generator()
                .gen_tile_with_valid_region(properties, (rows, signature.columns))?
                .size_code
        }
    };
    block.destinations.push((emitter.gen_destination_hand(), size_code));
    for columns in
        [post.has_row_max.then_some(1), post.has_group_max.then(|| signature.count_column_groups())]
            .into_iter()
            .flatten()
    {
        let bytes = (4 * rows * columns.next_power_of_two()).max(CELL_BYTES);
        let size_code = emitter.as_shape_generator().choose_size_code_for_bytes(bytes)?;
        block.destinations.push((emitter.gen_destination_hand(), size_code));
    }
    Some(())
}

/// Spreads the Local operands of `block` randomly over at most four `B.IOT`s, if they fit.
fn spread_bindings(rng: &mut StimulusRng, block: &mut BlockSpec) {
    block.pack_bindings();
    if rng.gen_bool(50) && block.bindings.len() <= MAX_BINDERS {
        let count_slots =
            |used: usize, total: usize| (0..total).map(|index| index < used).collect::<Vec<_>>();
        let (mut sources, mut destinations) = (
            count_slots(block.sources.len(), 2 * MAX_BINDERS),
            count_slots(block.destinations.len(), MAX_BINDERS),
        );
        rng.shuffle_slice(&mut sources);
        rng.shuffle_slice(&mut destinations);
        let roles = sources.chunks(2).zip(destinations).map(|(pair, has_destination)| BindingRoles {
            source_count: u8::from(pair[0]) + u8::from(pair[1]),
            has_destination,
        });
        block.bindings = roles.filter(|roles| roles.source_count > 0 || roles.has_destination).collect();
    }
}

/// Loads the sources of `plan`, and returns its block. Returns `None` if the constraints allow no tile for one of them.
pub(super) fn build_block(emitter: &mut Emitter, plan: &MatrixPlan) -> Option<BlockSpec> {
    let signature = plan.signature;
    let mut block = BlockSpec::new(BlockKind::Matrix(signature.form), signature.a_type, plan.mode);
    block.matrix = Some(signature);
    let (values, mut c_bytes) = (MatrixValues::generate(&mut emitter.rng, plan), None);
    for operand in signature.iter_operands() {
        if signature.is_shared(operand) {
            add_shared_input(emitter, plan, &values, operand, &mut block)?;
        } else {
            let bytes = add_local_input(emitter, plan, &values, operand, &mut block)?;
            c_bytes = c_bytes.or((operand == MatrixOperand::C).then_some(bytes));
        }
    }
    add_destinations(emitter, plan, c_bytes, &mut block)?;

    let rng = &mut emitter.rng;
    add_words(rng, plan, &values, &mut block);
    block.dimensions = [signature.total_rows, signature.columns, signature.depth]
        .map(|length| Some(length).filter(|_| length != 1 || rng.gen_bool(50)));
    let is_converted = signature.post.quant_mode != 0 || signature.post.relu_mode != 0;
    if signature.a_type != signature.b_type || rng.gen_bool(if is_converted { 90 } else { 40 }) {
        block.data_attributes = Some(DataAttributes {
            ty: Some(signature.b_type).filter(|&ty| ty != signature.a_type || rng.gen_bool(50)),
            rounding: rng.gen_u32_below(8) as u8,
            saturate: rng.gen_bool(45),
            ..DataAttributes::default()
        });
    }
    spread_bindings(rng, &mut block);
    emitter.commit_pending_block_before(block.start);
    avoid_aliases(emitter, &mut block)?;
    Some(block)
}

/// Changes the hands of the destinations of `block` until they fit and none has the number of C's or CScale's selector.
pub(in crate::stimulus) fn avoid_aliases(emitter: &mut Emitter, block: &mut BlockSpec) -> Option<()> {
    let Some(signature) = block.matrix else { return Some(()) };
    for _ in 0..8 {
        emitter.release_tiles_to_fit(block, false)?;
        let alias = signature.iter_local_operands().zip(&block.sources).find_map(|(operand, source)| {
            let (hand, age) = emitter.tiles.find_hand_and_age((*source)?)?;
            let destination_count = match operand {
                MatrixOperand::C => 1,
                MatrixOperand::CScale => block.destinations.len(),
                _ => 0,
            };
            block
                .destinations
                .iter()
                .take(destination_count)
                .position(|destination| destination.0.to_code() == TileName::Local(hand, age).selector())
        });
        let Some(index) = alias else { return Some(()) };
        block.destinations[index].0 = emitter.rng.choose_item(Hand::ALL);
    }
    None
}
