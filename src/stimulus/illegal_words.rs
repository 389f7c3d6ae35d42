//! Sends single commands that must have no effect: illegal, unsupported or misplaced.

use super::block::BlockSpec;
use super::corner_cases::make_low_mask;
use super::emitter::{BlockPhase, Emitter};
use super::encode::HeaderPart;
use super::hints::send_hint_or_modifier;
use super::random_commands::{
    gen_control_attributes, gen_dimension_command, gen_local_binder, gen_modifier, gen_nonzero_gpr,
    gen_shared_binder, gen_word_for_form,
};
use crate::isa::{
    Command, ControlAttributes, DataAttributes, FORMS, PeMode, ScalarBinding, TEPL_FORM, Word, decode_word,
};
use crate::model::Step;

/// Generates a word, and sends the word if it is illegal or unsupported. Most words differ from a form by
/// one bit or one field value.
pub(super) fn send_illegal_word(emitter: &mut Emitter) {
    let form = &FORMS[emitter.rng.gen_u32_below(FORMS.len() as u32) as usize];
    let length = emitter.rng.choose_item(&Word::LENGTHS);
    let word = match emitter.rng.gen_u32_below(16) {
        0..5 => gen_word_for_form(&mut emitter.rng, form, true),
        5..8 => gen_word_for_form(&mut emitter.rng, form, false),
        8..13 => {
            let word = gen_word_for_form(&mut emitter.rng, form, true);
            let fixed_bits = (0..form.length).filter(|bit| form.mask >> bit & 1 != 0);
            Word { bits: word.bits ^ 1 << emitter.rng.choose_from_iter(fixed_bits).unwrap_or(0), ..word }
        }
        13 => gen_word_for_form(&mut emitter.rng, &FORMS[usize::from(TEPL_FORM)], true),
        14 => Word {
            bits: gen_word_for_form(&mut emitter.rng, form, true).bits & make_low_mask(length.into()),
            length,
        },
        _ => Word { bits: emitter.rng.gen_u64() & make_low_mask(length.into()), length },
    };
    let decoded = decode_word(word);
    let units = emitter.model.get_enabled_units();
    let is_executed = Command::from_decoded(word, decoded)
        .is_some_and(|command| units.contains(command.get_required_units()));
    if !is_executed {
        emitter.send_step(Step::Insn(word));
    }
}

/// Sends a random header command, whether or not the command is legal at this point. Binders use `mode`.
fn send_random_header_command(emitter: &mut Emitter, mode: PeMode) {
    let command = match emitter.rng.gen_u32_below(10) {
        0 => Some(Command::Catr(gen_control_attributes(&mut emitter.rng))),
        1 => Some(Command::Datr(DataAttributes {
            pad: emitter.rng.gen_u32_below(4) as u8,
            ..DataAttributes::default()
        })),
        2 | 3 => {
            let (index, value) = (emitter.rng.gen_u32_below(3) as u8, emitter.rng.gen_log_uniform(512));
            Some(gen_dimension_command(&mut emitter.rng, emitter.model, index, value))
        }
        4 => Some(Command::Ior(ScalarBinding {
            destination: 0,
            sources: [gen_nonzero_gpr(&mut emitter.rng), 0, 0],
        })),
        5 | 6 => Some(gen_local_binder(&mut emitter.rng, emitter.constraints, &emitter.tiles, mode)),
        7 => gen_shared_binder(&mut emitter.rng, emitter.constraints, emitter.model, mode),
        _ => gen_modifier(&mut emitter.rng, emitter.constraints),
    };
    if let Some(command) = command {
        emitter.send_command(command);
    }
}

/// Sends an illegal, duplicate or misplaced command in the header of `block`, after `previous_part`.
pub(super) fn send_unexpected_command(emitter: &mut Emitter, block: &BlockSpec, previous_part: HeaderPart) {
    if previous_part == HeaderPart::Shared
        && emitter.rng.gen_bool(70)
        && let Some(modifier) = gen_modifier(&mut emitter.rng, emitter.constraints)
    {
        emitter.send_command(modifier);
        return;
    }
    if emitter.constraints.uses_indexed_unit()
        && emitter.rng.gen_bool(if previous_part == HeaderPart::Local { 60 } else { 15 })
    {
        return send_hint_or_modifier(emitter);
    }
    let words = emitter.model.block_words();
    let random_word = emitter.rng.choose_from_iter(words.iter().skip(1).copied());
    let last_word = words.last().copied().filter(|_| words.len() > 1);
    match (emitter.rng.gen_u32_below(10), random_word.zip(last_word)) {
        (0 | 1, _) => send_illegal_word(emitter),
        (2 | 3, Some((word, _))) | (4, Some((_, word))) => _ = emitter.send_step(Step::Insn(word)),
        (5 | 6, _) => {
            let mode = emitter.rng.gen_pe_mode();
            send_random_header_command(emitter, mode);
        }
        _ => send_random_header_command(emitter, block.mode),
    }
}

/// Sends a burst of illegal words and misplaced commands, in a standard block or outside any block.
pub(super) fn send_illegal_word_burst(emitter: &mut Emitter) {
    emitter.close_block();
    let in_block = emitter.rng.gen_bool(40);
    if in_block {
        let short = emitter.rng.gen_bool(50);
        emitter.send_command(Command::StartStd { short });
    }
    for _ in 0..emitter.rng.gen_u32_in_range(2, 24) {
        match emitter.rng.gen_u32_below(10) {
            0 => {
                let mode = emitter.gen_block_mode();
                send_random_header_command(emitter, mode);
            }
            1 if !in_block => {
                let length = emitter.rng.choose_item(&[16, 32, 64]);
                emitter.send_command(Command::Stop { length });
            }
            _ => send_illegal_word(emitter),
        }
    }
    if in_block {
        if emitter.rng.gen_bool(40) {
            let control = ControlAttributes {
                trap: emitter.rng.gen_bool(50),
                ..gen_control_attributes(&mut emitter.rng)
            };
            emitter.send_command(Command::Catr(control));
        }
        emitter.phase = BlockPhase::Ready(None);
    }
}
