//! Injects rule violations into legal blocks.
//!
//! The generator copies a legal block and applies one or two [`InjectedError`]s to the copy. After the fault,
//! the generator either aborts the block, or fixes the recoverable causes one at a time and retries the
//! commit.

mod error_injection;
mod faulty_copy;
mod indexed;
mod matrix;
pub(super) mod modifier_group;
mod operands;
pub(super) mod resource_exhaustion;

use crate::isa::BlockKind;
use crate::model::{Permission, Step};
use crate::stimulus::block::BlockSpec;
use crate::stimulus::emitter::{BlockPhase, Emitter};
use crate::stimulus::encode::{HeaderPart, HeaderProgress, plan_header, send_header_part};
use crate::stimulus::illegal_words::send_unexpected_command;
use crate::stimulus::memory::READ_WRITE;
use error_injection::{COMPETING_ERRORS, ERROR_WEIGHTS, InjectedError, SHARED_TRANSFER_ERRORS, inject_error};
use faulty_copy::FaultyCopy;
use resource_exhaustion::{fill_hand, fill_pool};

/// Sends up to seven copies of `legal_block` with injected errors; each costs the DUT only a few cycles.
/// Returns `true` if `legal_block` should not be sent, because a copy committed (with or without fixes)
/// or its generation was discarded.
pub(super) fn send_faulty_copies(emitter: &mut Emitter, legal_block: &BlockSpec) -> bool {
    let pinned_count = emitter.tiles.pinned.len();
    let is_generation_open = |emitter: &Emitter| {
        legal_block
            .shared_operands
            .first()
            .is_some_and(|operand| emitter.model.get_generation(operand.register).is_some())
    };
    let was_generation_open = is_generation_open(emitter);
    for _ in 0..emitter.rng.gen_u32_in_range(1, 7) {
        emitter.tiles.pinned.truncate(pinned_count);
        emitter.commit_pending_block();
        let committed = gen_faulty_copy(emitter, legal_block)
            .and_then(|copy| send_faulty_copy(emitter, &copy, legal_block))
            .unwrap_or(false);
        // After its generation is discarded, a writer can only fault because the generation is not open.
        if committed || was_generation_open && !is_generation_open(emitter) && emitter.rng.gen_bool(80) {
            return true;
        }
    }
    false
}

/// Sends `block`, which is illegal as it is, and aborts it if its commit faults.
pub(super) fn send_illegal_block(emitter: &mut Emitter, block: &BlockSpec) {
    send_faulty_copy(emitter, &FaultyCopy::new(block), block);
}

/// Returns a copy of `legal_block` with the test's next pair of `COMPETING_ERRORS`, or with one or two
/// random errors.
fn gen_faulty_copy(emitter: &mut Emitter, legal_block: &BlockSpec) -> Option<FaultyCopy> {
    let make_copy = || FaultyCopy::new(legal_block);
    let is_indexed = matches!(legal_block.op, BlockKind::Indexed(_));
    if emitter.rng.gen_bool(if legal_block.matrix.is_some() { 8 } else { 25 }) {
        let mut copy = make_copy();
        let pair_index = emitter.knobs.error_pair_index as usize;
        let pair = [
            COMPETING_ERRORS[pair_index % COMPETING_ERRORS.len()],
            COMPETING_ERRORS[pair_index / COMPETING_ERRORS.len() % COMPETING_ERRORS.len()],
        ];
        let memory_error_pair =
            [emitter.rng.choose_item(&[InjectedError::Misaligned, InjectedError::Unmapped]), pair[0]];
        let pair = if (legal_block.access.is_some() || is_indexed) && emitter.rng.gen_bool(60) {
            memory_error_pair
        } else {
            pair
        };
        if pair.into_iter().all(|error| inject_error(emitter, error, &mut copy).is_some()) {
            emitter.knobs.error_pair_index += 1;
            return Some(copy);
        }
    }
    let (mut copy, mut remaining_error_count) = (make_copy(), emitter.rng.choose_item(&[1, 1, 1, 2]));
    for _ in 0..12 {
        let error = match emitter.rng.gen_u32_below(100) {
            0..60 if legal_block.matrix.is_some() => InjectedError::MatrixRule,
            _ if legal_block.matrix.is_some() => {
                emitter.rng.choose_weighted(ERROR_WEIGHTS.iter().copied())?
            }
            0..60 if is_indexed || !legal_block.local_views.is_empty() => InjectedError::IndexedRule,
            0..45 if !legal_block.illegal_operands.is_empty() => InjectedError::IllegalValue,
            45..90 if !legal_block.shared_operands.is_empty() => {
                emitter.rng.choose_item(&SHARED_TRANSFER_ERRORS)
            }
            _ => emitter.rng.choose_weighted(ERROR_WEIGHTS.iter().copied())?,
        };
        remaining_error_count -= u32::from(inject_error(emitter, error, &mut copy).is_some());
        if remaining_error_count == 0 {
            break;
        }
    }
    Some(copy)
}

/// Sets up and sends `copy`. Returns whether the block committed, or `None` if its destinations
/// cannot fit.
fn send_faulty_copy(emitter: &mut Emitter, copy: &FaultyCopy, legal_block: &BlockSpec) -> Option<bool> {
    let block = &copy.block;
    emitter.tiles.pinned.extend(block.sources.iter().flatten());
    emitter.commit_pending_block();
    emitter.release_tiles_to_fit(block, false)?;
    if copy.fills_pool {
        fill_pool(emitter, block, false);
    }
    if copy.fills_hand {
        fill_hand(emitter, block);
    }
    emitter.commit_pending_block();
    let write = copy.denies_writes || block.access.is_some_and(|access| access.is_write);
    for &(base, size) in &copy.unmapped_ranges {
        let grants_other_permission = emitter.rng.gen_bool(60);
        emitter.send_step(Step::Map {
            base,
            size,
            permission: Permission {
                read: write && grants_other_permission,
                write: !write && grants_other_permission,
            },
        });
    }
    emitter.open_block(block.start);
    let (mut parts, mut progress) = plan_header(emitter, block);
    let omitted_part =
        parts.iter().rposition(|&part| Some(part) == copy.omitted_part).map(|index| parts.remove(index));
    for part in parts {
        send_header_part(emitter, block, part, &mut progress);
        if copy.sends_unexpected_commands && (part == HeaderPart::Shared || emitter.rng.gen_bool(45)) {
            send_unexpected_command(emitter, block, part);
        }
    }
    let mut unmapped_ranges = copy.unmapped_ranges.clone();
    let skips_commit = copy.sends_unexpected_commands && emitter.rng.gen_bool(15);
    let committed = !skips_commit
        && (emitter.try_commit_block()
            || emitter.rng.gen_bool(50)
                && fix_errors_and_retry(
                    emitter,
                    copy,
                    legal_block,
                    omitted_part,
                    &mut unmapped_ranges,
                    progress,
                ));
    for (base, size) in unmapped_ranges {
        emitter.send_step(Step::Map { base, size, permission: READ_WRITE });
    }
    if !committed {
        emitter.abort_block();
    }
    Some(committed)
}

/// Removes the recoverable fault causes one at a time, and retries the commit after each. Returns whether
/// the block committed.
fn fix_errors_and_retry(
    emitter: &mut Emitter,
    copy: &FaultyCopy,
    legal_block: &BlockSpec,
    omitted_part: Option<HeaderPart>,
    unmapped_ranges: &mut Vec<(u64, u64)>,
    mut progress: HeaderProgress,
) -> bool {
    let block = &copy.block;
    if let Some(part) = omitted_part {
        send_header_part(emitter, block, part, &mut progress);
        if emitter.try_commit_block() {
            return true;
        }
    }
    // A release must preserve the sources' ages, and the sources of an unexpected binder are not tracked.
    let may_release = (copy.fills_hand || copy.fills_pool) && !copy.sends_unexpected_commands;
    if may_release && emitter.release_tiles_to_fit(block, true).is_some() && emitter.try_commit_block() {
        return true;
    }
    if block.scalars.is_some() && block.scalars != legal_block.scalars {
        for (values, &register) in legal_block.scalars.iter().flatten().zip(&progress.ior_registers) {
            emitter.write_gpr(register, values, block.get_scalar_mask());
        }
        if emitter.try_commit_block() {
            return true;
        }
    }
    while let Some((base, size)) = unmapped_ranges.pop() {
        emitter.send_step(Step::Map { base, size, permission: READ_WRITE });
        if emitter.try_commit_block() {
            return true;
        }
    }
    // A retry with no further fix must raise the same fault again.
    matches!(emitter.phase, BlockPhase::Header(_)) && emitter.rng.gen_bool(20) && emitter.try_commit_block()
}
