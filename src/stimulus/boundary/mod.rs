//! The rounding-boundary scenario: sends the solver's cases so that one wrong flag on one case fails the test.
//!
//! Flags are sticky, and are the union over a block. Every block therefore starts with clear flags, and holds
//! only cases that raise the same flags, which exposes an extra flag. A missing flag shows only if its case is
//! isolated among elements that raise nothing.

mod blocks;
#[cfg(test)]
mod tests;

use super::constraints::Constraints;
use super::emitter::Emitter;
use crate::isa::{Action, BlockKind, DataType, Flags, OPERATIONS, Operation};
use crate::numeric::boundary::{Boundary, Function, Kernel, Operands, Solver};
use crate::numeric::{Rounding, RoundingControl};
use blocks::BlockSender;
pub(crate) use blocks::MAX_MINIMUM_BYTES;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The number of boundary tests that together send every variant once. The default run has more.
const TESTS_PER_PASS: usize = 700;
/// The percentage of a conversion's remaining pairs of case and control that are isolated. Longer runs
/// complete the cross.
const EXTRA_ISOLATION_PERCENT: u32 = 2;

/// An operation with its source and result types.
#[derive(Clone, Copy, Debug)]
struct OperationVariant {
    operation: &'static Operation,
    kernel: Kernel,
}

/// Every variant that rounds. The most widely used come first, so that a run finds their bugs early.
static VARIANTS: LazyLock<Vec<OperationVariant>> = LazyLock::new(|| {
    let mut variants = Vec::new();
    for operation in &OPERATIONS {
        variants.extend(
            Kernel::iter_for_operation(operation).map(|kernel| OperationVariant { operation, kernel }),
        );
    }
    variants.sort_by_key(|&OperationVariant { operation, kernel }| {
        let is_derived_form =
            matches!(operation.action, Action::BinaryScalar(_) | Action::Expand(..) | Action::Reduce(..));
        let rank = match kernel.source_type {
            ty if !ty.is_float() => 4 + u8::from(!kernel.result_type.is_float()),
            _ if is_derived_form => 3,
            DataType::Fp32 => 0,
            DataType::Fp16 | DataType::Bf16 => 1,
            _ => 2,
        };
        (rank, kernel)
    });
    variants
});

impl OperationVariant {
    fn is_allowed(&self, constraints: &Constraints) -> bool {
        let (op, Kernel { source_type, result_type, .. }) = (BlockKind::Tepl(self.operation), self.kernel);
        constraints.get_usable_types(op).contains(source_type)
            && constraints.types.contains(result_type)
            && !constraints.is_inexact(op)
            && constraints.get_weight(op, source_type) > 0.0
            && self.compute_max_case_count(constraints) > 0
    }

    /// Returns the number of rounding modes and saturation settings that the operation takes.
    fn count_controls(&self) -> (usize, usize) {
        match self.kernel.function {
            Function::Convert | Function::Quantize => (Rounding::ALL.len(), 2),
            Function::Dequantize => (Rounding::ALL.len(), 1),
            _ => (1, 1),
        }
    }
}

/// Runs the boundary test with the zero-based `ordinal`. Returns `None`, without sending a step, if the
/// constraints allow no operation that rounds.
pub(super) fn run_test(emitter: &mut Emitter, ordinal: u64) -> Option<()> {
    let variants: Vec<_> =
        VARIANTS.iter().filter(|variant| variant.is_allowed(emitter.constraints)).collect();
    let test_count = variants.len().min(TESTS_PER_PASS);
    let first_index = ordinal.checked_rem(test_count as u64)? as usize;
    blocks::map_operand_memory(emitter);
    for &&variant in variants.iter().skip(first_index).step_by(test_count) {
        send_variant(emitter, variant);
    }
    Some(())
}

/// A case, and the flags with which it has been isolated so far.
struct ScheduledCase {
    operands: Operands,
    is_principal: bool,
    isolated_flags: Vec<Flags>,
}

/// Sends every case of `variant` with every control. A case is isolated once for each set of flags that it
/// raises, and a principal case in every rounding mode.
fn send_variant(emitter: &mut Emitter, variant: OperationVariant) {
    let (kernel, max_case_count) = (variant.kernel, variant.compute_max_case_count(emitter.constraints));
    let mut solver = Solver::new(kernel, emitter.rng.gen_u64());
    let mut all_operands = [solver.solve_nearest_cases(), solver.solve_varied_cases()].concat();
    all_operands.sort_unstable();
    all_operands.dedup();
    emitter.rng.shuffle_slice(&mut all_operands);
    let schedule_case = |operands| {
        let boundaries = kernel.classify_case(operands).boundaries;
        let is_principal = Boundary::PRINCIPAL.iter().any(|&boundary| boundaries.contains(boundary));
        ScheduledCase { operands, is_principal, isolated_flags: Vec::new() }
    };
    let mut cases: Vec<_> = all_operands.into_iter().map(schedule_case).collect();

    let (mode_count, saturation_count) = variant.count_controls();
    let mut control_indices: Vec<_> = (0..mode_count * saturation_count).collect();
    emitter.rng.shuffle_slice(&mut control_indices);
    let saturation_offset = emitter.rng.gen_u32_below(2) as usize;
    for control_index in control_indices {
        let (mode_index, saturation) = (control_index % mode_count, control_index / mode_count);
        let control = RoundingControl { rounding: Rounding::ALL[mode_index], saturate: saturation == 1 };
        let isolates_principal_cases = (mode_index + saturation_offset) % saturation_count == saturation;
        let mut sender = BlockSender { emitter, variant, control, max_case_count };
        let mut groups = BTreeMap::<u8, Vec<Operands>>::new();
        for case in &mut cases {
            let flags = sender.compute_flags(case.operands);
            let is_isolated = flags != Flags::NONE
                && (!case.isolated_flags.contains(&flags)
                    || case.is_principal && isolates_principal_cases
                    || sender.emitter.rng.gen_bool(EXTRA_ISOLATION_PERCENT));
            if is_isolated || variant.has_scalar_operands() {
                case.isolated_flags.push(flags);
                sender.send_isolated_case(case.operands);
            } else {
                groups.entry(flags.bits()).or_default().push(case.operands);
            }
        }
        groups
            .values()
            .flat_map(|group| group.chunks(max_case_count))
            .for_each(|group| sender.send_cases(group));
        if emitter.stopped {
            return;
        }
    }
}
