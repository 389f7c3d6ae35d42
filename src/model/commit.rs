//! Evaluates a commit attempt: resolves the block's sources, and dispatches to the module of its kind.

use super::commit_context::{CommitContext, CommitEffects};
use super::rule::{RuleChecker, RuleResult};
use super::{Commit, Model, Rule, indexed, matrix, tepl, transfer};
use crate::isa::{BlockKind, Flags, OpenBlock, PeMask};

/// Checks and computes the open block of `model`, which `start` opened.
pub(super) fn evaluate_block(
    model: &Model,
    checker: &RuleChecker,
    start: OpenBlock,
) -> RuleResult<CommitEffects> {
    let header = &model.header;
    let control = header.control_attributes.unwrap_or_default();
    let commit = Commit {
        block: start,
        mask: PeMask(0),
        memory_order: u8::from(control.acquire) << 1 | u8::from(control.release),
        raised_flags: Flags::NONE,
        sources: Vec::new(),
        scalar: None,
        destinations: Vec::new(),
        loads: Vec::new(),
        stores: Vec::new(),
        store_data: Vec::new(),
        element_count: 0,
        operation_count: 0,
        matrix: None,
    };
    let mut effects = CommitEffects { commit, parent: None, waiting_register: None };
    if start.kind == BlockKind::Std {
        checker.check_rule(Rule::ReductionOnTileBlock, !control.dimension_reduction)?;
        return Ok(effects);
    }
    if let BlockKind::Matrix(_) = start.kind {
        checker.check_rule(Rule::NoReductionOnMatrix, !control.dimension_reduction)?;
    }
    let mask = header.get_pe_mask();
    if header.has_zero_mask_binder && mask == PeMask(0) {
        return Ok(effects);
    }

    let context = CommitContext::new(model, checker);
    // A matrix block resolves its own sources, after checks that have a higher priority.
    if let (BlockKind::Matrix(form), Some(ty)) = (start.kind, start.get_data_type()) {
        crate::numeric::with_default_environment(|_| {
            matrix::execute_block(&context, form, ty, &mut effects)
        })?;
        return Ok(effects);
    }
    let mut sources = context.resolve_sources()?;
    let views = indexed::apply_views(&context, &mut sources, |index| {
        indexed::ViewFormat::from_source(start.kind, index)
    })?;
    let context = CommitContext { sources: &sources, views: &views, ..context };
    effects.commit.mask = mask;
    match (start.kind, start.get_data_type()) {
        (BlockKind::Indexed(form), Some(ty)) => {
            indexed::execute_block(&context, form, ty, &mut effects.commit)
        }
        _ if context.has_cube_layout_code() => transfer::execute_cube(&context, start, &mut effects.commit),
        (BlockKind::Tepl(operation), Some(ty)) => crate::numeric::with_default_environment(|_| {
            tepl::execute_block(&context, operation, ty, &mut effects.commit)
        }),
        _ if !header.shared_operands.is_empty() => transfer::execute_shared(&context, start, &mut effects),
        _ => transfer::execute_local(&context, start, &mut effects.commit),
    }?;
    sources.append(&mut effects.commit.sources);
    effects.commit.sources = sources;
    Ok(effects)
}
