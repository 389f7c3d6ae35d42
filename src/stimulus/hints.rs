//! Sends the header commands of the indexed unit, `B.HINT` and Local modifiers, in legal and illegal positions.

use super::constraints::{Constraints, MAX_LOCAL_SIZE_CODE};
use super::emitter::{BlockPhase, Emitter};
use super::random_commands::{
    gen_control_attributes, gen_local_binder, gen_modifier, gen_nonzero_gpr, gen_shared_binder,
    gen_start_command,
};
use super::rng::StimulusRng;
use crate::isa::{Command, ControlAttributes, Hint, PeMode, Subview};

fn gen_hint(rng: &mut StimulusRng) -> Command {
    Command::Hint(Hint {
        is_likely: rng.gen_bool(50),
        has_prediction: rng.gen_bool(50),
        prefetch_size: rng.gen_boundary_biased(0, 4095) as u16,
        temperature: rng.gen_u32_below(4) as u8,
    })
}

/// Returns a `B.SUBVIEW` of either source, whose size may be too large and whose GPR may differ between PEs.
fn gen_local_view(rng: &mut StimulusRng, constraints: &Constraints) -> Option<Command> {
    let large_codes = constraints.size_codes.clone().filter(|&code| code >= MAX_LOCAL_SIZE_CODE);
    let size_code = rng.choose_from_iter(large_codes).filter(|_| rng.gen_bool(30));
    let size_code = size_code.or_else(|| constraints.choose_size_code(rng, 1..=MAX_LOCAL_SIZE_CODE))?;
    let register = if rng.gen_bool(70) { 0 } else { gen_nonzero_gpr(rng) };
    let view = Subview {
        source: rng.gen_u32_below(2) as u8,
        offset: rng.gen_u32_below(3) as u16,
        register,
        size_code,
    };
    constraints.allows_shared.then_some(Command::Subview(view))
}

/// Sometimes sends the open block's only hint, if the test uses the indexed unit.
pub(super) fn send_optional_hint(emitter: &mut Emitter) {
    if emitter.constraints.uses_indexed_unit()
        && !emitter.model.get_header().has_hint
        && emitter.rng.gen_bool(2)
    {
        let hint = gen_hint(&mut emitter.rng);
        emitter.send_command(hint);
    }
}

/// Sends a hint or a modifier, whether or not it is legal at this point.
pub(super) fn send_hint_or_modifier(emitter: &mut Emitter) {
    let command = match emitter.rng.gen_u32_below(10) {
        0..3 => Some(gen_hint(&mut emitter.rng)),
        3 => gen_modifier(&mut emitter.rng, emitter.constraints),
        _ => gen_local_view(&mut emitter.rng, emitter.constraints),
    };
    if let Some(command) = command {
        emitter.send_command(command);
    }
}

/// Sends hints outside tile blocks. If faults are allowed, may send a header of hints and modifiers in any order.
pub(super) fn send_hint_sequence(emitter: &mut Emitter) {
    let is_illegal = emitter.rng.gen_unit_f64() < 2.0 * emitter.constraints.fault_rate;
    let (hint, trace) = (gen_hint(&mut emitter.rng), Command::Trace { is_end: emitter.rng.gen_bool(50) });
    emitter.close_block();
    if is_illegal && emitter.rng.gen_bool(60) {
        return send_random_header(emitter, trace);
    }
    let start = Command::StartStd { short: emitter.rng.gen_bool(50) };
    let trap = Command::Catr(ControlAttributes {
        trap: true,
        dimension_reduction: false,
        ..gen_control_attributes(&mut emitter.rng)
    });
    let legal: [&[Command]; 3] = [&[trace], &[start, hint, trace], &[trace, trace, start, hint]];
    let illegal: [&[Command]; 4] =
        [&[hint], &[trace, hint], &[start, hint, hint], &[start, trap, trace, hint]];
    for &command in emitter.rng.choose_item(if is_illegal { &illegal[..] } else { &legal[..] }) {
        emitter.send_command(command);
    }
    emitter.phase =
        if emitter.model.get_open_block().is_some() { BlockPhase::Standard } else { BlockPhase::Idle };
}

/// Opens a tile block, and sends a binder followed by hints and modifiers. `trace` may try to commit it. Then aborts.
fn send_random_header(emitter: &mut Emitter, trace: Command) {
    let Some(start) = gen_start_command(&mut emitter.rng, emitter.constraints) else { return };
    emitter.open_block(start);
    let mode = if emitter.rng.gen_bool(10) { PeMode(0) } else { emitter.gen_block_mode() };
    let (rng, constraints) = (&mut emitter.rng, emitter.constraints);
    let shared = rng.gen_bool(15).then(|| gen_shared_binder(rng, constraints, emitter.model, mode)).flatten();
    let binder = shared.unwrap_or_else(|| gen_local_binder(rng, constraints, &emitter.tiles, mode));
    emitter.send_command(binder);
    for _ in 0..emitter.rng.gen_u32_in_range(2, 6) {
        if emitter.rng.gen_bool(12) {
            emitter.send_command(trace);
        } else {
            send_hint_or_modifier(emitter);
        }
    }
    emitter.abort_block();
}
