//! Generates single commands and command fields at random, without sending them.

use super::block::SharedOperandSpec;
use super::constraints::Constraints;
use super::corner_cases::make_low_mask;
use super::rng::StimulusRng;
use super::shared_registers::choose_published_register;
use super::tiles::TileTracker;
use crate::isa::{
    Assemble, BlockKind, Command, ControlAttributes, Form, GPR_NAMES, Hand, LocalBinding, PeMode,
    SHARED_REGISTERS, SharedBinding, Subview, TileName, TypeSet, Word,
};
use crate::model::Model;

pub(super) const GPR_COUNT: u32 = GPR_NAMES.len() as u32;

/// Returns random `B.CATR` attributes with `trap` clear.
pub(super) fn gen_control_attributes(rng: &mut StimulusRng) -> ControlAttributes {
    let [dimension_reduction, far, atomic, acquire, release] = [(); 5].map(|()| rng.gen_bool(50));
    ControlAttributes { dimension_reduction, trap: false, far, atomic, acquire, release }
}

/// Returns a random GPR other than `zero`.
pub(super) fn gen_nonzero_gpr(rng: &mut StimulusRng) -> u8 {
    rng.gen_u32_in_range(1, GPR_COUNT - 1) as u8
}

/// Returns a command that sets dimension `index` to `value`. The immediate is `value` minus the GPR's
/// current contents, which checks that the DUT retains GPR values written much earlier.
pub(super) fn gen_dimension_command(rng: &mut StimulusRng, model: &Model, index: u8, value: u32) -> Command {
    if let Ok(value) = u8::try_from(value)
        && rng.gen_bool(65)
    {
        return Command::ShortDim { index, value };
    }
    let register = if rng.gen_bool(30) { 0 } else { gen_nonzero_gpr(rng) };
    let immediate = value.wrapping_sub(model.read_gpr(0, register) as u32) & 0xffff;
    Command::Dim { index, register, immediate: immediate | u32::from(rng.gen_bool(25)) << 16 }
}

/// Returns a random `B.IOS` operand with no modifier, or `None` if Shared tiles are excluded.
pub(super) fn gen_shared_operand(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    model: &Model,
) -> Option<SharedOperandSpec> {
    constraints.allows_shared.then_some(())?;
    let size_code = if rng.gen_bool(50) { 0 } else { constraints.choose_size_code(rng, 1..=12)? };
    let register = choose_published_register(rng, model).filter(|_| rng.gen_bool(70));
    let register = register.unwrap_or_else(|| rng.gen_u32_below(SHARED_REGISTERS.into()) as u8);
    Some(SharedOperandSpec { register, size_code, modifier: None })
}

/// Returns a word of `form` with random fields. If `legal_fields_only` is `true`, every field is within
/// its allowed ranges.
pub(super) fn gen_word_for_form(rng: &mut StimulusRng, form: &Form, legal_fields_only: bool) -> Word {
    let mut bits = form.pattern | rng.gen_u64() & make_low_mask(form.length.into()) & !form.mask;
    for field in form.fields.iter().filter(|field| !field.allowed.is_empty()) {
        let (low, high) = rng.choose_item(field.allowed);
        let value = match rng.gen_u32_below(6) {
            0 if !legal_fields_only => low.wrapping_sub(1),
            1 if !legal_fields_only => high + 1,
            2 if !legal_fields_only => continue,
            _ => rng.gen_boundary_biased(low, high),
        };
        bits = bits & !field.encode_value(u32::MAX) | field.encode_value(value);
    }
    Word { bits, length: form.length }
}

/// Returns a `B.IOT` of a random form. Unless `mode` is 0, its sources are readable live tiles.
pub(super) fn gen_local_binder(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    tiles: &TileTracker,
    mode: PeMode,
) -> Command {
    let [first_source, second_source] = [(); 2].map(|()| {
        let (hand, age) = rng
            .choose_from_iter(tiles.iter().filter(|(.., live_tile)| live_tile.readable))
            .map(|(hand, age, _)| (hand, age))?;
        Some(if mode == PeMode(0) {
            rng.gen_u32_below(64) as u8
        } else {
            TileName::Local(hand, age).selector()
        })
    });
    let first_source = first_source.filter(|_| rng.gen_bool(75));
    let sources = [first_source, first_source.and(second_source).filter(|_| rng.gen_bool(50))];
    let size_code = rng
        .choose_from_iter(constraints.get_local_size_codes())
        .filter(|_| first_source.is_none() || rng.gen_bool(50));
    let destination = size_code.map(|code| (rng.choose_item(Hand::ALL), code));
    Command::Iot(LocalBinding { sources, destination, mode, last: rng.gen_bool(50) })
}

pub(super) fn gen_shared_binder(
    rng: &mut StimulusRng,
    constraints: &Constraints,
    model: &Model,
    mode: PeMode,
) -> Option<Command> {
    let operand = gen_shared_operand(rng, constraints, model)?;
    Some(Command::Ios(SharedBinding { register: operand.register, size_code: operand.size_code, mode }))
}

pub(super) fn gen_modifier(rng: &mut StimulusRng, constraints: &Constraints) -> Option<Command> {
    let size_code = constraints.choose_size_code(rng, 1..=12).filter(|_| constraints.allows_shared)?;
    let (offset, register) = (rng.gen_log_uniform(2048) as u16 - 1, rng.choose_item(&[0, 0, 5, 23]));
    let [init, last, has_parent_size] = [(); 3].map(|()| rng.gen_bool(50));
    Some(if rng.gen_bool(50) {
        Command::Subview(Subview { source: last.into(), offset, register, size_code })
    } else {
        let parent_size_code = if has_parent_size { size_code } else { 0 };
        Command::Assemble(Assemble { init, offset, register, last, parent_size_code })
    })
}

/// Returns the `BSTART` of a random allowed operation and type.
pub(super) fn gen_start_command(rng: &mut StimulusRng, constraints: &Constraints) -> Option<Command> {
    let op = rng.choose_from_iter(BlockKind::iter_all().filter(|&op| constraints.allows_op(op)))?;
    Some(op.to_start_command(constraints.choose_type(rng, TypeSet::ALL)?))
}

/// Returns a random command that commits the open block and does not start a tile block.
pub(super) fn gen_commit_command(rng: &mut StimulusRng, constraints: &Constraints) -> Command {
    match rng.gen_u32_below(16) {
        2 if constraints.uses_indexed_unit() => Command::Trace { is_end: rng.gen_bool(50) },
        0 => Command::StartStd { short: false },
        1 | 2 => Command::StartStd { short: true },
        3 | 4 => Command::Stop { length: 64 },
        5..9 => Command::Stop { length: 16 },
        _ => Command::Stop { length: 32 },
    }
}
