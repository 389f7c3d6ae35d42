//! Sends a command that faults or waits between a binder and its modifier.

use crate::isa::{
    Assemble, BlockKind, Command, FORMS, PeMode, SharedBinding, Subview, TEPL_FORM, TypeSet, decode_word,
};
use crate::model::Step;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::illegal_words::send_illegal_word;
use crate::stimulus::random_commands::gen_word_for_form;

/// Sends a `B.IOS`, a command that faults or waits, and a modifier that fits the binder. Then aborts.
pub(in crate::stimulus) fn interrupt_modifier_group(emitter: &mut Emitter) -> Option<()> {
    emitter.commit_pending_block();
    let op = emitter.rng.choose_from_iter(
        [BlockKind::Tload, BlockKind::Tstore].into_iter().filter(|&op| emitter.constraints.allows_op(op)),
    )?;
    let (ty, register) =
        (emitter.constraints.choose_type(&mut emitter.rng, TypeSet::ALL)?, emitter.choose_unused_register()?);
    let size_code = *emitter.constraints.size_codes.start();
    let view = Command::Subview(Subview { source: 0, offset: 0, register: 0, size_code });
    let writer = Command::Assemble(Assemble {
        init: true,
        offset: 0,
        register: 0,
        last: true,
        parent_size_code: size_code,
    });
    let (size_code, legal_modifier, illegal_modifier) =
        if op == BlockKind::Tload { (size_code, writer, view) } else { (0, view, writer) };
    let mode = if emitter.rng.gen_bool(15) { PeMode(0) } else { emitter.gen_block_mode() };
    let binder = Command::Ios(SharedBinding { register, size_code, mode });
    // With a zero dimension a load's commit faults. A store's waits, since `register` is unpublished.
    let zero_dimension = Command::ShortDim { index: 0, value: 0 };

    emitter.close_block();
    emitter.open_block(op.to_start_command(ty));
    emitter.send_command(zero_dimension);
    emitter.send_command(binder);
    match emitter.rng.gen_u32_below(10) {
        0 => _ = emitter.send_command(zero_dimension),
        1 => _ = emitter.send_command(binder),
        2 => _ = emitter.send_command(illegal_modifier),
        3..5 => _ = emitter.try_commit_block(),
        5 | 6 => {
            let words =
                [(); 8].map(|()| gen_word_for_form(&mut emitter.rng, &FORMS[usize::from(TEPL_FORM)], true));
            if let Some(word) = words.into_iter().find(|&word| decode_word(word).illegal) {
                emitter.send_step(Step::Insn(word));
            }
        }
        _ => send_illegal_word(emitter),
    }
    emitter.send_command(legal_modifier);
    emitter.abort_block();
    Some(())
}
