//! What a profile must allow for each bin of the indexed unit to be reachable.

use super::bins::{FormCase, IndexedEvent, ParentKind, ViewCase, ViewReader};
use crate::coverage::covergroups::{Covergroup, SHARED_LAYOUTS, get_data_type};
use crate::coverage::scope::{MET, Requirement, Restriction, Scope, require, require_any, require_if};
use crate::isa::IndexedForm::{CompareAndSwap, PeerMove, Prefetch};
use crate::isa::{BlockKind, CUBE_TYPES, DataType, IndexedForm, LANE_INDEX_TYPES, Layout};
use crate::model::Rule;
use crate::profile::Units;
use strum::VariantArray;

/// Requires a legal block of a form and a type that satisfy `condition`.
fn require_block(scope: &Scope, condition: impl Fn(IndexedForm, DataType) -> bool) -> Requirement {
    let require_form = |&form| {
        scope.require_op_case(BlockKind::Indexed(form), |case| condition(form, case.ty).then_some(MET))
    };
    require_any(IndexedForm::ALL.iter().map(require_form))
}

fn require_form(scope: &Scope, form: IndexedForm) -> Requirement {
    scope.require_op(BlockKind::Indexed(form))
}

/// Requires a gather or a scatter whose elements have at least `bit_width` bits.
fn require_lanes(scope: &Scope, bit_width: u32) -> Requirement {
    require_block(scope, |form, ty| form.get_lane_roles().is_some() && ty.get_bit_width() >= bit_width)
}

fn require_layout(scope: &Scope, layout: Layout) -> Requirement {
    scope.require_layout(layout)
        & require_if(matches!(layout, Layout::Zn | Layout::Nz), scope.require_local_bytes(512))
}

/// Requires a view of a parent of `kind`, in a source that satisfies `condition`.
fn require_view(
    scope: &Scope,
    kind: ParentKind,
    condition: impl Fn(ViewReader, usize) -> bool,
) -> Requirement {
    let has_source = |op| {
        (0..3).any(|index| ViewReader::from_source(op, index).is_some_and(|reader| condition(reader, index)))
    };
    let require_op = |op| scope.require_op_case(op, |case| CUBE_TYPES.contains(case.ty).then_some(MET));
    require_any(BlockKind::iter_all().filter(|&op| has_source(op)).map(require_op))
        & scope.require_shared()
        & scope.require_layout(kind.get_layout())
        & require_if(kind == ParentKind::TallM32, scope.require_local_bytes(256))
}

fn require_any_view(scope: &Scope) -> Requirement {
    require_any(ParentKind::VARIANTS.iter().map(|&kind| require_view(scope, kind, |_, _| true)))
}

fn require_view_case(scope: &Scope, case: ViewCase, kind: ParentKind) -> Requirement {
    let needs_second_source = matches!(case, ViewCase::SecondSource | ViewCase::SeveralViews);
    let is_odd_size = case == ViewCase::OddSize;
    let accepts_any_size = |reader| {
        matches!(
            reader,
            ViewReader::Store | ViewReader::Reduction | ViewReader::RowBroadcast | ViewReader::Lanes
        )
    };
    let scale = if kind == ParentKind::TallM32 { 2 } else { 1 };
    require_view(scope, kind, |reader, index| {
        (!needs_second_source || index == 1) && (!is_odd_size || accepts_any_size(reader))
    }) & match case {
        ViewCase::LastCell | ViewCase::Cut | ViewCase::EndsEarly => scope.require_local_bytes(256 * scale),
        ViewCase::OddSize => scope.require_local_bytes(512),
        ViewCase::PastEnd | ViewCase::FarOffset => scope.require_faults(),
        _ => MET,
    }
}

fn require_form_case(scope: &Scope, form: IndexedForm, case: FormCase) -> Requirement {
    use FormCase::*;
    let needs_wide_type = matches!(case, MisalignedBase | DisabledMisaligned | Misaligned);
    require_block(scope, |other, ty| other == form && (!needs_wide_type || ty.get_bit_width() > 8))
        & match case {
            OtherIndexLayout => {
                require_any(SHARED_LAYOUTS[1..].iter().map(|&layout| require_layout(scope, layout)))
            }
            AfterStore => scope.require_op(BlockKind::Tstore),
            NoRoom if form.is_scatter() => scope.require_faults() & require_any_view(scope),
            Illegal | NoRoom | Misaligned | Unmapped => scope.require_faults(),
            _ => MET,
        }
}

fn require_event(scope: &Scope, event: IndexedEvent) -> Requirement {
    use IndexedEvent::*;
    let has_stores = |form: IndexedForm| form.get_lane_roles().is_some_and(|roles| roles.stored.is_some());
    let faults = scope.require_faults();
    match event {
        AddressCarry | AddressBorrow => {
            let types = LANE_INDEX_TYPES.iter().filter(|ty| event == AddressCarry || ty.is_signed_integer());
            require_lanes(scope, 8) & require_any(types.map(|ty| scope.require_type(ty)))
        }
        LoadAfterScatter => require_block(scope, |form, _| has_stores(form)),
        StoreAfterGather => {
            require_block(scope, |form, _| form.get_lane_roles().is_some() && !form.is_scatter())
                & scope.require_op(BlockKind::Tstore)
        }
        PageBeforeAlignment | AlignmentBeforePage => require_lanes(scope, 16) & faults,
        LowerLaneOnHigherPe => require_lanes(scope, 8) & faults,
        AllSwapsSucceed | AllSwapsFail | SuccessInPe | FailureInPe | SuccessAcrossPes | FailureAcrossPes => {
            require_form(scope, CompareAndSwap)
        }
        SwapOnReadOnly | SwapOnWriteOnly => require_form(scope, CompareAndSwap) & faults,
        ZeroStride | NegativeStride | LargestPrefetch => require_form(scope, Prefetch),
        OddNibbleStride => require_block(scope, |form, ty| form == Prefetch && ty.get_bit_width() == 4),
        CommonPeer | UnselectedPeer => require_form(scope, PeerMove),
        PeerPadding => {
            require_form(scope, PeerMove) & scope.require_shared() & scope.require_op(BlockKind::Tmov)
        }
        IllegalUnselectedPeer => require_form(scope, PeerMove) & faults,
        HintOutsideBlock | HintAfterTrace | TraceFaults | TraceTraps => faults,
        ModifierAfterHint => faults & scope.require_shared(),
        HintInStandardBlock
        | HintBeforeBinders
        | HintAfterBinder
        | TraceWhenIdle
        | TraceCommitsStandardBlock
        | TraceCommitsTileBlock => MET,
    }
}

/// Evaluates the requirement of the bin at `row` and `column` of `group`, a covergroup of the indexed unit.
pub(in crate::coverage) fn evaluate_requirement(
    group: Covergroup,
    scope: &Scope,
    row: usize,
    column: usize,
) -> Requirement {
    let require_row_form = || require_form(scope, IndexedForm::ALL[row]);
    let require_index_type =
        |index| require_any(LANE_INDEX_TYPES.iter().nth(index).map(|ty| scope.require_type(ty)));
    let requirement = match group {
        Covergroup::IndexedType => {
            require_block(scope, |form, ty| (form, ty) == (IndexedForm::ALL[row], get_data_type(column)))
        }
        Covergroup::IndexedMode | Covergroup::IndexedPad => require_row_form(),
        Covergroup::IndexedLayout if IndexedForm::ALL[row] == Prefetch => {
            require_row_form() & scope.require_layout(SHARED_LAYOUTS[column])
        }
        Covergroup::IndexedLayout => require_row_form() & require_layout(scope, SHARED_LAYOUTS[column]),
        Covergroup::IndexedCase => {
            require_form_case(scope, IndexedForm::ALL[row], FormCase::VARIANTS[column])
        }
        Covergroup::IndexType => require_row_form() & require_index_type(column),
        Covergroup::IndexValue => require_lanes(scope, 8) & require_index_type(row),
        // The first three rows are those of `DataAlignment`.
        Covergroup::LaneFault => require_lanes(scope, if row < 3 { 16 } else { 8 }) & scope.require_faults(),
        Covergroup::Peer => require_form(scope, PeerMove),
        Covergroup::ViewReader => {
            require_view(scope, ParentKind::VARIANTS[column], |reader, _| reader == ViewReader::VARIANTS[row])
        }
        Covergroup::ViewCase => {
            require_view_case(scope, ViewCase::VARIANTS[row], ParentKind::VARIANTS[column])
        }
        _ => require_event(scope, IndexedEvent::VARIANTS[row]),
    };
    scope.require_units(Units::INDEXED) & requirement
}

/// Requires a command that meets `rule`, a rule of the indexed unit, or that breaks it if `is_broken` is set.
pub(in crate::coverage) fn require_rule(scope: &Scope, rule: Rule, is_broken: bool) -> Requirement {
    use Rule::*;
    let require_modifier = || {
        scope.require_shared()
            & scope.require_op(BlockKind::Tload)
            & (scope.require_faults() | require_any_view(scope))
    };
    let require_cube_layout =
        || require_any(ParentKind::VARIANTS.iter().map(|kind| scope.require_layout(kind.get_layout())));
    let command = match rule {
        SingleHint => MET,
        LocalViewSize if is_broken => {
            require_modifier() & require(*scope.constraints.size_codes.end() > 10, Restriction::Sizes)
        }
        LocalViewSize | ModifierOrder | CommonViewOffset => require_modifier(),
        LocalViewOfCubeTile if is_broken => require_modifier(),
        LocalViewPoolHasRoom if is_broken => require_any_view(scope) & scope.require_pool_overflow(),
        LocalViewOfCubeTile
        | LocalViewInsideParent
        | LocalViewHandHasRoom
        | LocalViewPoolHasRoom
        | LocalViewShapeFits => require_any_view(scope),
        IndexedLayoutCode if is_broken => require_block(scope, |_, _| true) & require_cube_layout(),
        LaneShape => require_block(scope, |form, _| form != PeerMove),
        PeerSizeMatches if is_broken => require_form(scope, PeerMove) & scope.require_size_count(2),
        PeerSourceOnAllPes | PeerSizeMatches | PeerInRange => require_form(scope, PeerMove),
        _ => require_block(scope, |_, _| true),
    };
    scope.require_units(Units::INDEXED) & command & require_if(is_broken, scope.require_faults())
}
