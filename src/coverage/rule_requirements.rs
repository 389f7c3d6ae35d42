//! The requirements of the bins of the legality rules. A rule without an entry applies in every profile.

use super::requirements::require_fault;
use super::scope::{MET, Requirement, Restriction, Scope, require, require_any};
use crate::isa::BlockKind::{Tload, Tmov, Tstore};
use crate::isa::{Action, AttributeSet, BlockKind, DataType, DimensionMode, IorPresence, Layout, TypeSet};
use crate::model::Rule;
use crate::numeric::{BinaryOp, has_ill_formed_patterns};

/// Requires a command that checks `rule` and satisfies it.
pub(super) fn require_met_rule(scope: &Scope, rule: Rule) -> Requirement {
    use Action::*;
    use Rule::*;
    let require_dimensions =
        |modes: &[DimensionMode]| scope.require_any_op(|op| modes.contains(&op.get_schema().dimensions));
    let require_source = || scope.require_any_op(|op| op.get_schema().count_sources() > 0);
    match rule {
        AssignedSelector | LocalOperands => scope.require_action(|_| true),
        BindingArrangement | NoScalarBinding => scope.require_action(|action| !action.is_cube()),
        SourceExists | SourceOnSelectedPes | SourceType | SourceLayout => require_source(),
        DimensionsGiven => require_dimensions(&[DimensionMode::Explicit]) | require_cube_transfer(scope),
        DimensionsNonzero => require_dimensions(&[DimensionMode::Explicit, DimensionMode::Defaulted]),
        DimensionsAbsent => {
            require_dimensions(&[DimensionMode::GroupWidth, DimensionMode::Absent])
                | require_cube_transfer(scope)
        }
        LegalType => scope.require_action(|_| true) | require_cube_transfer(scope),
        LegalSecondType => scope.require_action(|action| {
            !action.ignores_type_zero() && !action.executes_in_result_type() || action == Fill
        }),
        SourceMatchesDimensions => {
            scope.require_action(is_shaped_like_source)
                | scope.require_op(Tstore) & require_cube_transfer(scope)
        }
        SourcesAgree => scope.require_action(|action| {
            matches!(
                action,
                Compare | Select | SelectScalar | Concat | Gather | Scatter | Permute | Shuffle | Pack
            )
        }),
        DestinationMatchesSource => {
            scope.require_op(Tmov)
                | scope.require_action(|action| {
                    matches!(action, Convert | Concat | Insert | Gather | Scatter)
                        || is_shaped_like_source(action)
                            && !matches!(action, Compare | CompareScalar | Reduce(..) | Quantize | Dequantize)
                })
        }
        WellFormedElements => scope.require_block(|case| {
            let is_checked = |action| {
                action != Select
                    && (is_shaped_like_source(action) || matches!(action, Convert | Broadcast(_)))
            };
            has_ill_formed_patterns(case.ty) && case.op.get_action().is_some_and(is_checked)
        }),
        WellFormedScalar => scope.require_action(has_scalar_element),
        NonzeroDivisor => scope.require_block(|case| {
            let Some(Binary(op) | BinaryScalar(op) | Expand(_, op)) = case.op.get_action() else {
                return false;
            };
            matches!(op, BinaryOp::Div | BinaryOp::Rem) && !case.ty.is_float()
        }),
        RearrangementBindings => scope.require_action(Action::is_cube),
        DistinctIndexTile => scope.require_action(|action| action == Permute),
        NoCanonicalize => scope.require_action(|action| action == Convert),
        BroadcastShape => {
            scope.require_action(|action| matches!(action, Broadcast(_) | Expand(..) | ExpDif(_)))
        }
        FlagOperand => {
            scope.require_action(|action| matches!(action, Sequence | Triangle | Sort | MergeSort))
        }
        DiagonalRange => scope.require_action(|action| action == Triangle),
        GeneratedShape => scope.require_action(|action| matches!(action, Sequence | Triangle)),
        ScaleAndZeroPoint => scope.require_action(|action| matches!(action, Quantize | Dequantize)),
        SortWidth => scope.require_action(|action| action == Sort),
        MergeShape | MergeOrder => scope.require_action(|action| action == MergeSort),
        HistogramByte | HistogramFilter => scope.require_action(|action| action == Histogram),
        RegionInside => scope.require_action(|action| matches!(action, Extract | Insert)),
        IndexInRange => scope.require_action(|action| matches!(action, Gather | Scatter | Permute)),
        DistinctIndices => scope.require_action(|action| action == Scatter),
        FeatureMap => {
            let mut ops = BlockKind::iter_mandatory().filter(|&op| scope.constraints.allows_op(op));
            require(ops.any(|op| op.get_action() == Some(ImageToColumn)), Restriction::Operations)
        }
        ControlWord => scope.require_action(|action| matches!(action, Shuffle | Pack | Unpack)),
        CubeDirection | CubeAttributes | CubeBindings => require_cube_transfer(scope),
        SharedModifier
        | FourSharedBindings
        | DistinctSharedRegisters
        | ModifierFollowsBinder
        | ModifierRole
        | SingleModifier
        | ParentSizeWithInit
        | SingleSharedOperand
        | SharedRoles
        | SingleIssuer
        | SharedShapeFits
        | SharedPoolHasRoom
        | RewriteDescriptor
        | RewriteMask
        | InitWhenClosed
        | WriterOffset
        | WriterInsideParent
        | WritersDisjoint
        | LastCoversParent => scope.require_shared_write(),
        WriterWhenOpen | WriterMatchesInit => scope.require_shared_write() & scope.require_size_count(2),
        ReadMatchesRegister | ParentDefined | ViewInsideParent | ViewIsRectangle => {
            scope.require_shared_read()
        }
        SharedSizeMatches | ViewHasElements | ViewMatchesDestination => {
            scope.require_shared() & scope.require_op(Tmov)
        }
        AlignedElement | PermittedElement => scope.require_transfer(|_| true),
        _ => MET,
    }
}

/// Requires a command that violates `rule` and no rule of a higher priority.
pub(super) fn require_broken_rule(scope: &Scope, rule: Rule) -> Requirement {
    let constraints = &scope.constraints;
    let require_layouts = |condition: fn(Layout) -> bool| {
        let layouts = Layout::ALL.iter().copied().filter(|&layout| condition(layout));
        require_any(layouts.map(|layout| scope.require_layout(layout)))
    };
    let has_two_types = require(constraints.types.iter().count() > 1, Restriction::Types);
    let require_predicate =
        || scope.require_action(|action| matches!(action, Action::Compare | Action::CompareScalar));
    let cause = match rule {
        // These need no legal block of their own.
        Rule::AssignedSelector | Rule::SourceExists => return scope.require_faults(),
        Rule::LocalOperands | Rule::SharedModifier => scope.require_shared(),
        Rule::BindingArrangement => scope.require_any_op(|op| {
            !op.get_schema().any_arrangement && op.get_action().is_some_and(|action| !action.is_cube())
        }),
        Rule::NoScalarBinding => scope.require_any_op(|op| {
            op.get_schema().ior_presence == IorPresence::Forbidden && op.get_action() != Some(Action::Permute)
        }),
        Rule::LegalType => require_illegal_type(scope),
        Rule::LegalSecondType => {
            return scope.require_faults()
                & require_any([
                    scope.require_any_case(|case| {
                        let action = case.op.get_action()?;
                        let others = constraints.types.difference(case.op.get_second_types(case.ty));
                        let takes_type = case.op.get_schema().attributes.contains(AttributeSet::TYPE);
                        let is_matched = !action.ignores_type_zero() && !action.executes_in_result_type();
                        let is_broken = action == Action::Histogram
                            || takes_type && others != TypeSet::NONE
                            || is_matched && others.contains(DataType::Fp64);
                        is_broken.then_some(MET)
                    }),
                    scope.require_shared()
                        & scope.require_op(Tmov)
                        & scope.require_type(DataType::Fp64)
                        & has_two_types,
                ]);
        }
        Rule::SourceType => has_two_types | require_predicate(),
        Rule::SourceLayout => require_layouts(|layout| layout != Layout::Nd),
        Rule::WholeFractals => require_layouts(|layout| matches!(layout, Layout::Zn | Layout::Nz)),
        Rule::WellFormedScalar => scope.require_block(|case| {
            has_ill_formed_patterns(case.ty) && case.op.get_action().is_some_and(has_scalar_element)
        }),
        Rule::PoolHasRoom | Rule::SharedPoolHasRoom => scope.require_pool_overflow(),
        _ => MET,
    };
    require_met_rule(scope, rule) & cause & require_fault(scope, rule.fault())
}

/// Requires an allowed type that an allowed operation does not take.
pub(super) fn require_illegal_type(scope: &Scope) -> Requirement {
    let has_illegal_type =
        |op: BlockKind| scope.constraints.types.difference(op.get_legal_types()) != TypeSet::NONE;
    let ops = BlockKind::iter_mandatory().filter(|op| op.get_action().is_some());
    require_any(ops.map(|op| {
        let block = match op.get_action() {
            Some(Action::ImageToColumn) => require(scope.constraints.allows_op(op), Restriction::Operations),
            _ => scope.require_op(op),
        };
        block & require(has_illegal_type(op), Restriction::Types)
    }))
}

fn require_cube_transfer(scope: &Scope) -> Requirement {
    let layouts = Layout::ALL.iter().filter(|layout| layout.is_cube());
    require_any(layouts.map(|&layout| scope.require_op_case(Tload, |case| scope.require_tile(case, layout))))
}

/// Returns whether a source of `action` must have the block's dimensions.
fn is_shaped_like_source(action: Action) -> bool {
    use Action::*;
    matches!(action, Binary(_) | BinaryScalar(_) | Unary(_) | Fma | Compare | CompareScalar | Select)
        || matches!(action, SelectScalar | Reduce(..) | Expand(..) | ExpDif(_) | Quantize | Dequantize)
}

/// Returns whether `action` checks a scalar as an element of the block's type.
fn has_scalar_element(action: Action) -> bool {
    matches!(action, Action::BinaryScalar(_) | Action::CompareScalar)
}
