//! Predicates that determine which bins are reachable. A test compares them with the bins that the model
//! hits.

use super::scope::{BlockCase, Scope};
use crate::isa::{Action, AttributeSet, BlockKind, DataType, Flags, Layout};
use crate::numeric::boundary::Kernel;
use crate::numeric::{
    BinaryOp, FloatToInt, Reduction, Rounding, RoundingControl, UnaryOp, ValueKind, classify_element,
    is_well_formed,
};

/// Returns the flags that `op` can raise.
pub(super) fn get_raisable_flags(op: BlockKind) -> Flags {
    use Flags as F;
    let (sum_flags, product_flags) = (F::NV | F::OF | F::NX, F::NV | F::OF | F::UF | F::NX);
    match op.get_action() {
        Some(Action::Binary(op) | Action::BinaryScalar(op) | Action::Expand(_, op)) => match op {
            BinaryOp::Add | BinaryOp::Sub => sum_flags,
            BinaryOp::Mul => product_flags,
            BinaryOp::Div => product_flags | F::DZ,
            BinaryOp::Rem => F::NV | F::NX,
            BinaryOp::Max | BinaryOp::Min => F::NV,
            _ => F::NONE,
        },
        Some(Action::Unary(op)) => match op {
            UnaryOp::Exp => product_flags,
            UnaryOp::Recip => product_flags | F::DZ,
            UnaryOp::Log | UnaryOp::Rsqrt => F::NV | F::DZ | F::NX,
            UnaryOp::Sqrt => F::NV | F::NX,
            UnaryOp::Relu => F::NV,
            _ => F::NONE,
        },
        Some(Action::Reduce(_, Reduction::Sum) | Action::Quantize) => sum_flags,
        Some(Action::Reduce(_, Reduction::Prod) | Action::Fma | Action::Convert | Action::ExpDif(_)) => {
            product_flags
        }
        Some(Action::Reduce(..) | Action::Compare | Action::CompareScalar) => F::NV,
        Some(Action::Sort | Action::MergeSort) => F::NV,
        Some(Action::Dequantize) => F::OF | F::NX,
        _ => F::NONE,
    }
}

/// Returns whether a block of `case` can raise the flag whose bit index is `flag_index`.
pub(super) fn can_raise_flag(scope: &Scope, case: BlockCase, flag_index: usize) -> bool {
    let (BlockCase { op, ty, second_type }, choices) = (case, &scope.profile.model);
    let has_flag = |flags: Flags| flags.0 >> flag_index & 1 != 0;
    let Some(action) = op.get_action().filter(|_| has_flag(get_raisable_flags(op))) else { return false };
    match action {
        Action::Convert => Kernel::from_action(action, ty, second_type).is_some_and(|kernel| {
            let options = choices.get_numeric_options(op);
            let control = RoundingControl { rounding: Rounding::NearestEven, saturate: false };
            iter_extreme_patterns(ty)
                .any(|bits| has_flag(kernel.evaluate_with_options(options, [bits, 0, 0], control).1))
        }),
        Action::Dequantize => true,
        // Only these are invalid for finite operands. The others need an infinity or a signalling NaN.
        Action::Binary(BinaryOp::Div | BinaryOp::Rem)
        | Action::BinaryScalar(BinaryOp::Div | BinaryOp::Rem)
        | Action::Expand(_, BinaryOp::Div)
        | Action::Unary(UnaryOp::Log | UnaryOp::Sqrt | UnaryOp::Rsqrt) => ty.is_float(),
        _ => ty.is_float() && (!has_flag(Flags::NV) || has_class(ty, ValueKind::Infinite, false)),
    }
}

/// Returns whether the `[model]` choices keep `op` from raising the flag whose bit index is `flag_index`. Only
/// the reciprocal of a subnormal number overflows, and a saturating TQUANT raises NV in place of OF.
pub(super) fn is_flag_suppressed(scope: &Scope, op: BlockKind, flag_index: usize) -> bool {
    let options = scope.profile.model.get_numeric_options(op);
    1 << flag_index == Flags::OF.0
        && match op.get_action() {
            Some(Action::Unary(UnaryOp::Recip)) => options.subnormals.flushes_inputs(),
            Some(Action::Quantize) => options.float_to_int == FloatToInt::Saturate,
            _ => false,
        }
}

/// Iterates over the well-formed patterns of `ty` that are one run of ones, or its complement. They include the
/// type's limits, its least values, its infinities and both kinds of NaN.
fn iter_extreme_patterns(ty: DataType) -> impl Iterator<Item = u64> {
    let width = ty.get_bit_width();
    let runs =
        (0..width).flat_map(move |low| (1..=width - low).map(move |length| u64::MAX >> (64 - length) << low));
    runs.flat_map(move |run| [run, run ^ u64::MAX >> (64 - width)])
        .filter(move |&bits| is_well_formed(ty, bits))
}

/// Returns whether `op` computes on its source values, as opposed to only copying their bits.
pub(super) fn is_computational(op: BlockKind) -> bool {
    use Action::{Binary, BinaryScalar, Unary};
    get_raisable_flags(op) != Flags::NONE
        || matches!(op.get_action(), Some(Binary(_) | BinaryScalar(_) | Unary(_)))
}

/// Returns whether `ty` has a value of class `kind` with the sign `negative`.
pub(super) fn has_class(ty: DataType, kind: ValueKind, negative: bool) -> bool {
    // In every type, the top 16 bits are sufficient to produce each value class.
    let low_bits = ty.get_bit_width().saturating_sub(16);
    let step = if ty.get_bit_width() > 8 { 8 } else { 1 };
    let patterns = (0..1u64 << (ty.get_bit_width() - low_bits)).step_by(step).flat_map(|top| [top, top + 1]);
    patterns
        .map(|top| classify_element(ty, top << low_bits))
        .any(|class| (class.kind, class.negative) == (kind, negative))
}

/// Returns whether the result of `op`, or the source of a TSTORE, may have `layout`.
pub(super) fn has_layout(op: BlockKind, layout: Layout) -> bool {
    match op {
        BlockKind::Tload | BlockKind::Tstore => true,
        BlockKind::Tepl(operation) if operation.action.is_cube() => {
            matches!(layout, Layout::M16 | Layout::M32)
        }
        _ => {
            layout == Layout::Nd
                || op.get_schema().attributes.contains(AttributeSet::LAYOUT) && !layout.is_cube()
        }
    }
}

/// Returns whether `B.DATR` can set a pad value for the result of `op`. TLOAD's CUBE forms accept one.
pub(super) fn accepts_pad_value(op: BlockKind) -> bool {
    op == BlockKind::Tload
        || op.get_schema().attributes.contains(AttributeSet::PAD)
            && op.get_action() != Some(Action::Histogram)
}
