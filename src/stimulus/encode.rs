//! Converts a [`BlockSpec`] to commands, choosing randomly among equivalent orders and encodings.

use super::access_pattern::PerPeValues;
use super::block::{BlockSpec, ModifierSpec, SharedOperandSpec};
use super::emitter::{BlockPhase, Emitter};
use super::hints::send_optional_hint;
use super::matrix::avoid_aliases;
use super::random_commands::{
    GPR_COUNT, gen_control_attributes, gen_dimension_command, gen_local_binder, gen_modifier,
    gen_nonzero_gpr, gen_shared_binder,
};
use super::tiles::LiveTileId;
use crate::isa::{
    Addend, Assemble, BindingRoles, Command, DataType, HAND_DEPTH, Hand, LocalBinding, PES, PeMask, PeMode,
    ScalarBinding, SharedBinding, Subview, TileName,
};

/// The largest immediate of a modifier.
const MAX_MODIFIER_IMMEDIATE: u32 = 2047;

/// One item of a block's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HeaderPart {
    /// The GPR writes for the `B.IOR` sources. The writes may follow `B.IOR`, because the GPRs are read at
    /// commit.
    Scalars,
    Data,
    Control,
    PostProcessing,
    Dimension(usize),
    Ior,
    /// The next `B.IOT`, and its modifiers.
    Local,
    /// The next `B.IOS`, and its modifier.
    Shared,
}

/// The GPRs allocated to a header, and the numbers of its bindings and operands sent so far.
#[derive(Default)]
pub(super) struct HeaderProgress {
    /// The source registers of `B.IOR`.
    pub ior_registers: [u8; 3],
    /// The GPRs that must keep their values until the commit, as a bit set.
    reserved_gprs: u32,
    binding_count: usize,
    source_count: usize,
    destination_count: usize,
    shared_operand_count: usize,
}

/// Sends the header of the legal `block`, without committing the block. Returns the ID that its first
/// Local destination will have. `result_type` is the type of the Local result, if any.
pub(super) fn send_block(
    emitter: &mut Emitter,
    mut block: BlockSpec,
    result_type: Option<DataType>,
) -> Option<LiveTileId> {
    if block.control_attributes.is_none() && emitter.rng.gen_bool(if block.access.is_some() { 25 } else { 6 })
    {
        let control = block.control_attributes.insert(gen_control_attributes(&mut emitter.rng));
        control.dimension_reduction &= block.matrix.is_none();
    }
    emitter.commit_pending_block_before(block.start);
    emitter.release_tiles_to_fit(&block, false)?;
    avoid_aliases(emitter, &mut block)?;
    emitter.open_block(block.start);
    // Selectors are resolved at commit, so a release may follow the `B.IOT` commands. It could create an alias.
    let may_alias = block.matrix.is_some_and(|signature| signature.form.addend == Addend::Accumulator);
    let release = if !may_alias && emitter.rng.gen_bool(4) { emitter.release_unpinned_tile() } else { None };
    let (parts, mut progress) = plan_header(emitter, &block);
    send_optional_hint(emitter);
    for part in parts {
        send_header_part(emitter, &block, part, &mut progress);
        send_optional_hint(emitter);
        if emitter.rng.gen_bool(1) {
            send_zero_mask_binder(emitter);
        }
    }
    if let Some(step) = release {
        emitter.send_step(step);
    }
    emitter.phase = BlockPhase::Ready(result_type);
    Some(emitter.tiles.pin_next_tile())
}

/// Returns the header parts of `block` in sending order, and a `HeaderProgress` with the `B.IOR`
/// registers allocated.
pub(super) fn plan_header(emitter: &mut Emitter, block: &BlockSpec) -> (Vec<HeaderPart>, HeaderProgress) {
    let mut parts = Vec::with_capacity(12);
    parts.extend(block.scalars.as_ref().map(|_| HeaderPart::Scalars));
    parts.extend(block.control_attributes.map(|_| HeaderPart::Control));
    parts.extend(block.data_attributes.map(|_| HeaderPart::Data));
    parts.extend((0..3).filter(|&index| block.dimensions[index].is_some()).map(HeaderPart::Dimension));
    parts.extend(block.scalars.as_ref().map(|_| HeaderPart::Ior));
    parts.extend(block.bindings.iter().map(|_| HeaderPart::Local));
    parts.extend(block.shared_operands.iter().map(|_| HeaderPart::Shared));
    if emitter.rng.gen_bool(40) {
        emitter.rng.shuffle_slice(&mut parts);
    }
    if block.matrix.is_some() {
        let is_operand =
            |part: &HeaderPart| matches!(part, HeaderPart::Ior | HeaderPart::Local | HeaderPart::Shared);
        let last_index = parts.iter().position(is_operand).unwrap_or(parts.len());
        parts.insert(emitter.rng.gen_u32_in_range(0, last_index as u32) as usize, HeaderPart::PostProcessing);
    }
    let mut progress = HeaderProgress::default();
    for (scalar_index, values) in block.scalars.iter().flatten().enumerate() {
        progress.ior_registers[scalar_index] =
            allocate_gpr(emitter, values, block.get_scalar_mask(), &mut progress);
    }
    (parts, progress)
}

/// Reserves a GPR that already holds `values` on the PEs of `mask`, or otherwise any unreserved GPR.
fn allocate_gpr(
    emitter: &mut Emitter,
    values: &PerPeValues,
    mask: PeMask,
    progress: &mut HeaderProgress,
) -> u8 {
    let first_register = emitter.rng.gen_u32_below(GPR_COUNT);
    let mut registers = (first_register..GPR_COUNT).chain(0..first_register).map(|register| register as u8);
    let is_free = |register: &u8| progress.reserved_gprs >> register & 1 == 0;
    let holds_values =
        |&register: &u8| mask.iter().all(|pe| emitter.model.read_gpr(pe, register) == values[pe]);
    let register = if holds_values(&0) && emitter.rng.gen_bool(50) {
        Some(0)
    } else {
        registers.clone().filter(is_free).find(holds_values)
    };
    let register =
        register.or_else(|| registers.find(|register| *register != 0 && is_free(register))).unwrap_or(1);
    progress.reserved_gprs |= 1 << register;
    register
}

/// Sends the commands or GPR writes for `part` of the header of `block`, and advances `progress`.
pub(super) fn send_header_part(
    emitter: &mut Emitter,
    block: &BlockSpec,
    part: HeaderPart,
    progress: &mut HeaderProgress,
) {
    let command = match part {
        HeaderPart::Scalars => {
            for (values, &register) in block.scalars.iter().flatten().zip(&progress.ior_registers) {
                emitter.write_gpr(register, values, block.get_scalar_mask());
            }
            None
        }
        HeaderPart::Data => block.data_attributes.map(Command::Datr),
        HeaderPart::Control => block.control_attributes.map(Command::Catr),
        HeaderPart::PostProcessing => block.matrix.map(|signature| Command::Fpatr(signature.post)),
        HeaderPart::Dimension(index) => block.dimensions[index]
            .map(|value| gen_dimension_command(&mut emitter.rng, emitter.model, index as u8, value)),
        HeaderPart::Ior => {
            let [a, b, c] = progress.ior_registers;
            let mut fields = [a, b, c, 0];
            if let Some(field) = block.unused_ior_field {
                fields[field] = gen_nonzero_gpr(&mut emitter.rng);
            }
            let [a, b, c, destination] = fields;
            Some(Command::Ior(ScalarBinding { destination, sources: [a, b, c] }))
        }
        HeaderPart::Local => return send_next_local_binding(emitter, block, progress),
        HeaderPart::Shared => return send_next_shared_binding(emitter, block, progress),
    };
    if let Some(command) = command {
        emitter.send_command(command);
    }
}

/// Returns the selector of the tile `source`. If `source` is not a live tile, selects a hand entry that
/// does not exist.
fn resolve_selector(emitter: &mut Emitter, source: Option<LiveTileId>) -> u8 {
    let (hand, age) = source.and_then(|id| emitter.tiles.find_hand_and_age(id)).unwrap_or_else(|| {
        let non_full_hands =
            Hand::ALL.iter().copied().filter(|&hand| emitter.tiles.get_hand_depth(hand) < HAND_DEPTH);
        let hand = emitter.rng.choose_from_iter(non_full_hands).unwrap_or(Hand::T);
        let depth = emitter.tiles.get_hand_depth(hand).min(HAND_DEPTH - 1).into();
        (hand, if emitter.rng.gen_bool(50) { depth } else { emitter.rng.gen_u32_in_range(depth, 15) } as u8)
    });
    TileName::Local(hand, age).selector()
}

fn send_next_local_binding(emitter: &mut Emitter, block: &BlockSpec, progress: &mut HeaderProgress) {
    let first_source_index = progress.source_count;
    let BindingRoles { source_count: sources, has_destination: destination } =
        block.bindings[progress.binding_count];
    let mut binding = LocalBinding { mode: block.mode, ..LocalBinding::default() };
    for slot in &mut binding.sources[..sources.into()] {
        *slot = Some(resolve_selector(emitter, block.sources[progress.source_count]));
        progress.source_count += 1;
    }
    binding.destination = destination.then(|| block.destinations[progress.destination_count]);
    progress.destination_count += usize::from(destination);
    progress.binding_count += 1;
    binding.last = block.last && progress.binding_count == block.bindings.len();
    emitter.send_command(Command::Iot(binding));
    let source_indices = first_source_index..progress.source_count;
    for view in block.local_views.iter().filter(|view| source_indices.contains(&view.source_index)) {
        // The offset is read when the modifier executes, so its GPR is free again afterwards.
        let reserved_gprs = progress.reserved_gprs;
        let (register, offset) = split_offsets(emitter, view.offsets, block.mode, progress);
        progress.reserved_gprs = reserved_gprs;
        let source = (view.source_index - first_source_index) as u8;
        emitter.send_command(Command::Subview(Subview {
            source,
            offset,
            register,
            size_code: view.size_code,
        }));
    }
}

fn send_next_shared_binding(emitter: &mut Emitter, block: &BlockSpec, progress: &mut HeaderProgress) {
    let SharedOperandSpec { register, size_code, modifier } =
        block.shared_operands[progress.shared_operand_count];
    progress.shared_operand_count += 1;
    let modifier = modifier.map(|modifier| match modifier {
        ModifierSpec::Subview { offsets, size_code } => {
            let (register, offset) = split_offsets(emitter, offsets, block.mode, progress);
            Command::Subview(Subview { source: 0, offset, register, size_code })
        }
        ModifierSpec::Assemble { offset, init, last, parent_size_code } => {
            let (register, offset) = split_offsets(emitter, [offset; PES], PeMode(1), progress);
            Command::Assemble(Assemble { init, offset, register, last, parent_size_code })
        }
    });
    emitter.send_command(Command::Ios(SharedBinding {
        register,
        size_code,
        mode: block.shared_mode.unwrap_or(block.mode),
    }));
    if let Some(modifier) = modifier {
        emitter.send_command(modifier);
    }
}

/// Splits a modifier's `offsets` into a GPR value and an immediate, and writes the GPR. Returns the
/// register and the immediate.
fn split_offsets(
    emitter: &mut Emitter,
    offsets: PerPeValues,
    mode: PeMode,
    progress: &mut HeaderProgress,
) -> (u8, u16) {
    let min_offset = mode.to_mask().iter().map(|pe| offsets[pe]).min().unwrap_or(0);
    // The addition wraps, so the GPR value may be negative.
    let max_immediate = if emitter.rng.gen_bool(20) {
        MAX_MODIFIER_IMMEDIATE
    } else {
        min_offset.min(MAX_MODIFIER_IMMEDIATE.into()) as u32
    };
    let immediate = emitter.rng.gen_boundary_biased(0, max_immediate);
    let values = offsets.map(|offset| offset.wrapping_sub(immediate.into()));
    let register = allocate_gpr(emitter, &values, mode.to_mask(), progress);
    emitter.write_gpr(register, &values, mode.to_mask());
    (register, immediate as u16)
}

/// Sends a binder with mask 0000. Inside a block, may also send a modifier, which must be skipped.
pub(super) fn send_zero_mask_binder(emitter: &mut Emitter) {
    let shared = emitter
        .rng
        .gen_bool(30)
        .then(|| gen_shared_binder(&mut emitter.rng, emitter.constraints, emitter.model, PeMode(0)))
        .flatten();
    let binder = shared.unwrap_or_else(|| {
        gen_local_binder(&mut emitter.rng, emitter.constraints, &emitter.tiles, PeMode(0))
    });
    if emitter.send_command(binder).block.is_some()
        && emitter.rng.gen_bool(30)
        && let Some(modifier) = gen_modifier(&mut emitter.rng, emitter.constraints)
    {
        emitter.send_command(modifier);
    }
}
