//! The requirement of each bin: what a profile must allow for the bin to be reachable.
//!
//! A covergroup or a row without an entry is reachable in every profile, so an omission shows as a hole.

use super::covergroups::{
    COMMIT_FAULTS, Covergroup, ELEMENT_WIDTHS, INCOMPLETE_PARENT_COLUMN, NO_FLAG_COLUMN, SHARED_LAYOUTS,
    VALUE_KINDS, get_data_type, get_operation,
};
use super::events::{
    AddressingCase, FaultCause, GprUse, Interruption, SequenceEvent, SizeUse, TallCubeShape, TypeZeroOutcome,
    WaitCase,
};
use super::reachability::{
    accepts_pad_value, can_raise_flag, has_class, is_computational, is_flag_suppressed,
};
use super::rule_requirements::{require_broken_rule, require_illegal_type, require_met_rule};
use super::scope::{BlockCase, MET, Requirement, Restriction, Scope, require, require_any, require_if};
use super::{boundary, hazards, indexed, leaks, matrix, resets, timing, uptime};
use crate::isa::BlockKind::{Tload, Tmov, Tstore};
use crate::isa::{
    self, Action, BlockKind, DataType, FORMS, Fault, Form, Hand, Layout, LayoutCode, decode_size_code,
};
use crate::model::Rule;
use crate::profile::Units;
use crate::stimulus::{MAX_DIMENSION, MemoryWindow, TypeZeroClass};
use strum::VariantArray;

impl Covergroup {
    /// Evaluates the requirement of the bin at `row` and `column`, which must not be ignored.
    pub(super) fn evaluate_requirement(self, scope: &Scope, row: usize, column: usize) -> Requirement {
        let require_row_op = |select: &dyn Fn(BlockCase) -> bool| {
            scope.require_op_case(get_operation(row), |case| select(case).then_some(MET))
        };
        let has_row_type = |case: BlockCase| case.ty == get_data_type(row);
        let is_conversion = |case: BlockCase| case.op.get_action() == Some(Action::Convert);
        match self {
            Self::Form => require_form(scope, &FORMS[row]),
            Self::Length => require_if(column > 0, scope.require_faults()),
            Self::Terminator => {
                let command = match row {
                    0..5 => MET,
                    5..8 => scope.require_op([Tload, Tstore, Tmov][row - 5]),
                    _ => scope.require_action(|_| true),
                };
                command & require_if(column == 1, scope.require_faults())
            }
            Self::Type => require_row_op(&|case| case.ty == get_data_type(column)),
            Self::Conversion => scope.require_block(|case| {
                is_conversion(case) && has_row_type(case) && case.second_type == get_data_type(column)
            }),
            Self::Rounding => match row.checked_sub(DataType::ALL.len()) {
                None => {
                    scope.require_block(|case| is_conversion(case) && case.second_type == get_data_type(row))
                }
                Some(index) => {
                    scope.require_action(|action| action == [Action::Quantize, Action::Dequantize][index])
                }
            },
            Self::Comparison => scope.require_block(|case| {
                has_row_type(case)
                    && matches!(case.op.get_action(), Some(Action::Compare | Action::CompareScalar))
            }),
            Self::Mode => scope.require_op(get_operation(row)),
            Self::Size => require_size(scope, SizeUse::VARIANTS[row], column as u8 + 1),
            Self::Dimension => require_dimension(scope, row == 2, 1 << column),
            Self::Source => require_source_count(scope, 1),
            Self::Register => {
                scope.require_shared_write() & require_if(column == 1, scope.require_shared_read())
            }
            Self::Gpr => match GprUse::VARIANTS[column] {
                GprUse::Written | GprUse::Dimension => MET,
                // The GPR `zero` gives a transfer the same base as an omitted `B.IOR` does.
                GprUse::First if row == 0 => {
                    scope.require_any_op(|op| op.get_schema().scalar_count >= 1 && op.get_action().is_some())
                        | (scope.require_transfer(|_| true)
                            & require_addresses(scope, AddressingCase::Omitted))
                }
                GprUse::First => scope.require_any_op(|op| op.get_schema().scalar_count >= 1),
                GprUse::Second => scope.require_any_op(|op| op.get_schema().scalar_count >= 2),
                GprUse::Offset => scope.require_shared_write(),
            },
            Self::Layout => scope
                .require_op_case(get_operation(row), |case| scope.require_tile(case, Layout::ALL[column])),
            Self::LayoutWidth => scope.require_any_case(|case| {
                let has_width = case.get_result_type()?.get_bit_width() == ELEMENT_WIDTHS[column];
                scope.require_tile(case, Layout::ALL[row]).filter(|_| has_width)
            }),
            Self::LayoutCode => require_layout_code(scope, LayoutCode::ALL[row].1, LayoutCode::ALL[row].2),
            Self::Pad => scope.require_op_case(get_operation(row), |case| require_padding(scope, case)),
            Self::PadType => scope.require_any_case(|case| {
                (case.get_result_type()? == get_data_type(row)).then(|| require_padding(scope, case))?
            }),
            Self::Flag if column == NO_FLAG_COLUMN => {
                require_row_op(&|case| case.ty.is_float() || case.op.get_action() == Some(Action::Dequantize))
            }
            Self::Flag if is_flag_suppressed(scope, get_operation(row), column) => {
                require(false, Restriction::ModelChoices)
            }
            Self::Flag => scope.require_op_case(get_operation(row), |case| {
                // `can_raise_flag` is slow for a conversion, so it is evaluated only for an allowed case.
                (scope.require_case(case) != MET || can_raise_flag(scope, case, column)).then_some(MET)
            }),
            Self::FlagType => scope.require_block(|case| {
                has_row_type(case) && !is_conversion(case) && can_raise_flag(scope, case, column)
            }),
            Self::Class => scope.require_block(|case| has_row_type(case) && is_computational(case.op)),
            Self::ClassOperation => {
                require_row_op(&|case| case.ty.is_float() && has_class(case.ty, VALUE_KINDS[column], false))
            }
            Self::BoundaryArithmetic
            | Self::BoundaryOperation
            | Self::BoundaryResultType
            | Self::BoundaryConversion
            | Self::BoundaryRounding => boundary::evaluate_requirement(self, scope, row, column),
            Self::AddressingCase => scope.require_op_case([Tload, Tstore][column], |case| {
                (AddressingCase::VARIANTS[row] != AddressingCase::Nibble || case.ty.get_bit_width() == 4)
                    .then(|| require_addresses(scope, AddressingCase::VARIANTS[row]))
            }),
            Self::MatrixType
            | Self::MatrixPair
            | Self::MatrixScaledPair
            | Self::MatrixMode
            | Self::MatrixCase
            | Self::MatrixShape
            | Self::MatrixRows
            | Self::MatrixOperand
            | Self::MatrixRounding
            | Self::MatrixConversion
            | Self::MatrixReduction
            | Self::MatrixGroup
            | Self::MatrixEvent => matrix::evaluate_requirement(self, scope, row, column),
            Self::Rule if Rule::ALL[row].get_required_units() == Units::MATRIX => {
                matrix::require_rule(scope, Rule::ALL[row], column == 1)
            }
            Self::IndexedType
            | Self::IndexedMode
            | Self::IndexedLayout
            | Self::IndexedPad
            | Self::IndexedCase
            | Self::IndexType
            | Self::IndexValue
            | Self::LaneFault
            | Self::Peer
            | Self::ViewReader
            | Self::ViewCase
            | Self::IndexedEvent => indexed::evaluate_requirement(self, scope, row, column),
            Self::Rule if Rule::ALL[row].get_required_units() == Units::INDEXED => {
                indexed::require_rule(scope, Rule::ALL[row], column == 1)
            }
            Self::Rule if column == 0 => require_met_rule(scope, Rule::ALL[row]),
            Self::Rule => require_broken_rule(scope, Rule::ALL[row]),
            Self::Fault => require_commit_fault(scope, get_operation(row), COMMIT_FAULTS[column]),
            Self::CompetingFaults => [row, column].into_iter().fold(scope.require_faults(), |all, index| {
                all & require_cause(scope, FaultCause::VARIANTS[index])
            }),
            Self::FaultRecovery => require_fault(scope, Fault::ALL[row]),
            Self::Full => require_if(row >= Hand::ALL.len(), scope.require_full_pool()),
            Self::TallCube => {
                let is_narrow = TallCubeShape::VARIANTS[column] == TallCubeShape::OneCellWide;
                scope.require_op_case(get_operation(row), |case| scope.require_tile(case, Layout::M32))
                    & scope.require_local_bytes(if is_narrow { 256 } else { 512 })
            }
            Self::SharedRead => {
                let layout =
                    if column == INCOMPLETE_PARENT_COLUMN { Layout::Nd } else { SHARED_LAYOUTS[column] };
                scope.require_shared_write()
                    & scope.require_op_case([Tstore, Tmov][row / 2], |case| scope.require_tile(case, layout))
            }
            Self::SharedMove => scope.require_shared() & scope.require_op(Tmov),
            Self::Wait => {
                let case = match WaitCase::VARIANTS[column] {
                    WaitCase::Faulted => scope.require_faults(),
                    _ => MET,
                };
                scope.require_shared() & scope.require_op([Tstore, Tmov][row]) & case
            }
            Self::TypeZero => {
                require_type_zero(scope, TypeZeroClass::ALL[row], TypeZeroOutcome::VARIANTS[column])
            }
            Self::Modifier => {
                let is_wait = Interruption::VARIANTS[row] == Interruption::Wait;
                scope.require_shared_write()
                    & scope.require_faults()
                    & require_if(is_wait, scope.require_shared_read())
            }
            Self::SequenceEvent => require_event(scope, SequenceEvent::VARIANTS[row]),
            Self::Hazard => hazards::evaluate_requirement(scope, row, column),
            Self::Leak => leaks::evaluate_requirement(scope, row, column),
            Self::Uptime => uptime::evaluate_requirement(scope, row),
            Self::ResetInFlight => resets::evaluate_requirement(scope, row),
            Self::Stall => timing::evaluate_stall_requirement(scope, row),
            Self::Burst => timing::evaluate_burst_requirement(scope, row),
            _ => MET,
        }
    }
}

/// Requires the addresses that a transfer of `case` accesses.
fn require_addresses(scope: &Scope, case: AddressingCase) -> Requirement {
    let windows = scope.constraints.address_space.windows();
    let is_possible_in = |window: &MemoryWindow| match case {
        AddressingCase::Omitted => window.base == 0,
        AddressingCase::LargeStride => window.size > 1 << 32,
        AddressingCase::HighAddress => (window.base + (window.size - 1)) >> 63 != 0,
        AddressingCase::Wrap => false,
        _ => true,
    };
    require(windows.is_empty() || windows.iter().any(is_possible_in), Restriction::Addresses)
}

fn require_source_count(scope: &Scope, count: usize) -> Requirement {
    scope.require_any_op(|op| op.get_schema().count_sources() >= count)
}

fn require_form(scope: &Scope, form: &Form) -> Requirement {
    match (form.mnemonic, form.scope) {
        ("B.IOS", _) | (_, isa::Scope::AfterShared) => scope.require_shared(),
        (_, isa::Scope::Optional(units)) => scope.require_units(units) | scope.require_faults(),
        (_, isa::Scope::Decode) => scope.require_faults(),
        ("BSTART.TLOAD", _) => scope.require_op(Tload),
        ("BSTART.TSTORE", _) => scope.require_op(Tstore),
        ("BSTART.TMOV", _) => scope.require_op(Tmov),
        // An unassigned selector has this form too.
        ("BSTART.TEPL", _) => scope.require_action(|_| true) | scope.require_faults(),
        _ => MET,
    }
}

fn require_size(scope: &Scope, role: SizeUse, size_code: u8) -> Requirement {
    let block = match role {
        SizeUse::Loaded => scope.require_op(Tload),
        SizeUse::Computed | SizeUse::FullyValid => scope.require_action(|_| true),
        SizeUse::Stored => scope.require_op(Tstore),
        SizeUse::Shared | SizeUse::Writer => scope.require_shared_write(),
        SizeUse::View => scope.require_shared_read(),
    };
    block
        & require(scope.constraints.size_codes.contains(&size_code), Restriction::Sizes)
        & require(scope.constraints.get_size_weight(size_code) > 0.0, Restriction::Weights)
}

/// Requires a destination with a dimension of `length`. Unlike a valid count, the physical column count must
/// also leave at most `MAX_DIMENSION` rows.
fn require_dimension(scope: &Scope, is_physical: bool, length: u32) -> Requirement {
    scope.require_any_case(|case| {
        let has_shared = case.op == Tload && scope.constraints.allows_shared;
        let mut size_codes = if has_shared {
            scope.constraints.size_codes.clone()
        } else {
            scope.constraints.get_local_size_codes()
        };
        let width = case.get_result_type()?.get_bit_width();
        let fits = size_codes.any(|size_code| {
            let element_count = decode_size_code(size_code) * 8 / width;
            element_count >= length && (!is_physical || element_count / length <= MAX_DIMENSION)
        });
        Some(require(fits, Restriction::Sizes))
    })
}

fn require_layout_code(scope: &Scope, from: Layout, to: Layout) -> Requirement {
    let require_tile = |op, layout| scope.require_op_case(op, |case| scope.require_tile(case, layout));
    let block = match (from, to) {
        (Layout::Nd, Layout::Nd) => MET,
        _ if from.is_cube() => require_tile(Tstore, from),
        _ if to.is_cube() => require_tile(Tload, to),
        // A store ignores the code, so it needs no tile in either layout.
        _ => require_tile(Tload, to) | scope.require_op(Tstore),
    };
    scope.require_layout(from) & scope.require_layout(to) & block
}

/// Returns the requirement of a result of `case` with a pad value, or `None` if it takes none.
fn require_padding(scope: &Scope, case: BlockCase) -> Option<Requirement> {
    if case.op != Tload {
        return accepts_pad_value(case.op).then_some(MET);
    }
    let cube_layouts = Layout::ALL.iter().filter(|layout| layout.is_cube());
    cube_layouts.filter_map(|&layout| scope.require_tile(case, layout)).reduce(|left, right| left | right)
}

/// Requires a command that raises `fault`.
pub(super) fn require_fault(scope: &Scope, fault: Fault) -> Requirement {
    scope.require_faults()
        & match fault {
            Fault::DataAlignment => scope.require_misalignment(),
            Fault::DataPage => scope.require_page_fault(false) | scope.require_page_fault(true),
            _ => MET,
        }
}

fn require_commit_fault(scope: &Scope, op: BlockKind, fault: Fault) -> Requirement {
    // TIMG2COL has no legal block, and still raises each fault.
    let block = match op.get_action() {
        Some(Action::ImageToColumn) => require(scope.constraints.allows_op(op), Restriction::Operations),
        _ => scope.require_op(op),
    };
    let is_transfer_page_fault = fault == Fault::DataPage && matches!(op, Tload | Tstore);
    block
        & require_fault(scope, fault)
        & require_if(is_transfer_page_fault, scope.require_page_fault(op == Tstore))
}

fn require_cause(scope: &Scope, cause: FaultCause) -> Requirement {
    match cause {
        FaultCause::IllegalType => require_illegal_type(scope),
        FaultCause::FullPool => scope.require_pool_overflow(),
        _ => require_fault(scope, cause.get_rule().fault()),
    }
}

fn require_type_zero(scope: &Scope, class: TypeZeroClass, outcome: TypeZeroOutcome) -> Requirement {
    let is_other_type = outcome != TypeZeroOutcome::Fp64;
    let needs_fp64 = outcome != TypeZeroOutcome::Fault && (!is_other_type || class.overrides_type());
    let block = require_any([None, Some(0), Some(1)].map(|shared_size_code| {
        require_if(shared_size_code.is_some(), scope.require_shared())
            & scope.require_block(|case| {
                TypeZeroClass::classify_block(case.op, shared_size_code) == Some(class)
                    && (case.ty == DataType::Fp64) == needs_fp64
            })
    }));
    let has_other_type = scope.constraints.types.iter().any(|ty| ty != DataType::Fp64);
    block
        & scope.require_type(DataType::Fp64)
        & require(!is_other_type || has_other_type, Restriction::Types)
        & require_if(outcome == TypeZeroOutcome::Fault, scope.require_faults())
}

fn require_event(scope: &Scope, event: SequenceEvent) -> Requirement {
    use SequenceEvent::*;
    match event {
        StandardBlock | AllMasksZero | ZeroMaskBinder | LateGprWrite | AbortOpen | AbortIdle | ResetOpen => {
            MET
        }
        DependentBlock | LateRelease => require_source_count(scope, 1),
        LongDependencyChain => scope.require_block(|case| {
            case.op.get_schema().count_sources() > 0 && case.get_result_type() == Some(case.ty)
        }),
        DuplicateSource => require_source_count(scope, 2),
        TwoPushesToOneHand => scope.require_any_op(|op| op.get_schema().count_destinations() == 2),
        ResetFlags => scope.require_any_case(|case| {
            let can_raise = || (0..NO_FLAG_COLUMN).any(|flag| can_raise_flag(scope, case, flag));
            (scope.require_case(case) != MET || can_raise()).then_some(MET)
        }),
        SharedPoolFull | ReplaceWhenFull => scope.require_shared_write() & scope.require_full_pool(),
        WholeRegisterWrite | MultiPeWriter | SingleWriter => scope.require_shared_write(),
        MiddleWriter => scope.require_shared_write() & scope.require_size_count(3),
        TmovWriter | ViewPadding => scope.require_shared() & scope.require_op(Tmov),
        ReadWhileOpen | ViewPerPe | ViewInRow | EmptyView => {
            let reader = if event == EmptyView { scope.require_op(Tstore) } else { MET };
            scope.require_shared_read() & scope.require_size_count(2) & reader
        }
        ViewOfRows => scope.require_shared_read(),
        IgnoredLayout => scope.require_action(Action::is_cube),
        InheritedType => scope.require_op(Tmov),
        LoadAfterStore | StoreAfterLoad | StoreRace => scope.require_op(Tstore),
    }
}
