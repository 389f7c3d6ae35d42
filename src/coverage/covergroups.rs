//! The covergroup definitions. Each covergroup is a table of bins, some of which are ignored for a stated
//! reason.

use super::bin_table::{BinTable, to_labels};
use super::boundary::build_boundary_table;
use super::events::{
    AddressingCase, FaultCause, FaultRecovery, GprUse, Interruption, STALL_KINDS, SequenceEvent, SizeUse,
    TERMINATORS, TallCubeShape, TmovSourceCase, TypeZeroOutcome, WaitCase,
};
use super::reachability::{accepts_pad_value, get_raisable_flags, has_class, has_layout, is_computational};
use super::{hazards, indexed, leaks, matrix, uptime};
use crate::isa::{
    ARITHMETIC_TYPES, Action, BlockKind, CUBE_TYPES, DataType, FORMS, Fault, Flags, GPR_NAMES, HAND_DEPTH,
    Hand, Layout, LayoutCode, PES, PeMode, SHARED_REGISTERS, Scope, Word, decode_size_code,
};
use crate::model::Rule;
use crate::numeric::{Comparison, Rounding, ValueKind};

use crate::stimulus::{MAX_LOCAL_SIZE_CODE, MAX_SHARED_SIZE_CODE, TypeZeroClass};
use std::sync::LazyLock;
use strum::VariantArray;

/// A covergroup. [`Covergroup::build_table`] defines its rows and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum Covergroup {
    Form,
    Length,
    Terminator,
    Type,
    Conversion,
    Rounding,
    Comparison,
    Mode,
    Size,
    Dimension,
    Source,
    Release,
    Register,
    Gpr,
    Layout,
    LayoutWidth,
    LayoutCode,
    Pad,
    PadType,
    Flag,
    FlagType,
    Class,
    ClassOperation,
    BoundaryArithmetic,
    BoundaryOperation,
    BoundaryResultType,
    BoundaryConversion,
    BoundaryRounding,
    AddressingCase,
    Rule,
    Fault,
    CompetingFaults,
    FaultRecovery,
    Full,
    TallCube,
    SharedRead,
    SharedMove,
    Wait,
    TypeZero,
    Modifier,
    SequenceEvent,
    MatrixType,
    MatrixPair,
    MatrixScaledPair,
    MatrixMode,
    MatrixCase,
    MatrixShape,
    MatrixRows,
    MatrixOperand,
    MatrixRounding,
    MatrixConversion,
    MatrixReduction,
    MatrixGroup,
    MatrixEvent,
    IndexedType,
    IndexedMode,
    IndexedLayout,
    IndexedPad,
    IndexedCase,
    IndexType,
    IndexValue,
    LaneFault,
    Peer,
    ViewReader,
    ViewCase,
    IndexedEvent,
    Hazard,
    Leak,
    Uptime,
    ResetInFlight,
    Stall,
    Burst,
    Condition,
}

/// The bin table of every covergroup, indexed by discriminant.
pub(super) static COVERGROUPS: LazyLock<Vec<BinTable>> = LazyLock::new(|| {
    let mut next_index = 0;
    let build_indexed_table = |group: &Covergroup| {
        let table = group.build_table().with_first_index(next_index);
        next_index = table.get_index_range().end;
        table
    };
    Covergroup::VARIANTS.iter().map(build_indexed_table).collect()
});

/// The commit faults that are crossed with every operation.
pub(super) const COMMIT_FAULTS: [Fault; 3] =
    [Fault::BundleControl, Fault::TileLegality, Fault::TileAllocation];
/// The layouts of a Shared tile, by discriminant.
pub(super) const SHARED_LAYOUTS: [Layout; 4] = [Layout::Nd, Layout::Dn, Layout::Zn, Layout::Nz];
/// The column of [`Covergroup::SharedRead`] for a parent with an undefined valid element.
pub(super) const INCOMPLETE_PARENT_COLUMN: usize = SHARED_LAYOUTS.len();
/// The column of [`Covergroup::Flag`] for a block that leaves every flag clear.
pub(super) const NO_FLAG_COLUMN: usize = Flags::NAMES.len();
/// The column of [`Covergroup::Rounding`] for saturation.
pub(super) const SATURATION_COLUMN: usize = 8;
/// The columns of [`Covergroup::LayoutWidth`], in bits.
pub(super) const ELEMENT_WIDTHS: [u32; 5] = [4, 8, 16, 32, 64];
/// The value classes that an operand may have: all except ill-formed.
pub(super) const VALUE_KINDS: &[ValueKind] = ValueKind::ALL.split_at(ValueKind::IllFormed as usize).0;

pub(super) fn get_operation(row: usize) -> BlockKind {
    BlockKind::iter_mandatory().nth(row).expect("`row` is less than the number of operations")
}

pub(super) fn get_data_type(index: usize) -> DataType {
    DataType::ALL[index]
}

const NEVER_COMMITS_REASON: &str = "TIMG2COL needs a feature-map descriptor, which no command installs";
const ILLEGAL_TYPE_REASON: &str = "the operation does not take the type";

/// Creates a cross of every operation with `columns`. TIMG2COL never commits, so its bins are ignored.
fn cross_with_operations(name: &'static str, template: &'static str, columns: Vec<String>) -> BinTable {
    BinTable::new(name, template, to_labels(BlockKind::iter_mandatory().map(BlockKind::get_name)), columns)
        .ignore_bins(NEVER_COMMITS_REASON, |row, _| {
            get_operation(row).get_action() == Some(Action::ImageToColumn)
        })
}

fn cross_with_types(name: &'static str, template: &'static str, columns: Vec<String>) -> BinTable {
    BinTable::new(name, template, to_labels(DataType::ALL), columns)
}

fn cross_hands_with_ages(name: &'static str, template: &'static str) -> BinTable {
    BinTable::new(name, template, to_labels(Hand::ALL), to_labels(1..=HAND_DEPTH))
}

impl Covergroup {
    fn build_table(self) -> BinTable {
        let pad_labels =
            || to_labels(["zeros", "the largest value", "the most negative value", "undefined elements"]);
        let is_arithmetic_float =
            |row| get_data_type(row).is_float() && ARITHMETIC_TYPES.contains(get_data_type(row));
        match self {
            Self::Form => {
                let forms = FORMS.iter().enumerate().map(|(n, form)| format!("{n}, {}", form.mnemonic));
                BinTable::new_coverpoint("command forms", "a word of form {r}", to_labels(forms))
            }
            Self::Length => {
                let outcomes = to_labels(["executes", "is illegal", "is unsupported"]);
                let has_no_form = |row: usize, scope| {
                    !FORMS.iter().any(|f| (f.length, f.scope) == (Word::LENGTHS[row], scope))
                };
                BinTable::new("word lengths", "a word of {r} bits {c}", to_labels(Word::LENGTHS), outcomes)
                    .ignore_bins("no form of that length has that scope", |row, column| {
                        column == 0 && has_no_form(row, Scope::Execute)
                            || column == 2 && has_no_form(row, Scope::Decode)
                    })
            }
            Self::Terminator => BinTable::new(
                "commits",
                "{r} {c}",
                to_labels(TERMINATORS),
                to_labels(["commits a block", "faults a block"]),
            ),
            Self::Type => {
                cross_with_operations("operations and types", "{r} in {c}", to_labels(DataType::ALL))
                    .ignore_bins(ILLEGAL_TYPE_REASON, |row, column| {
                        !get_operation(row).get_legal_types().contains(get_data_type(column))
                    })
            }
            Self::Conversion => {
                let convert = BlockKind::iter_mandatory().find(|op| op.get_action() == Some(Action::Convert));
                cross_with_types("conversions", "TCVT from {r} to {c}", to_labels(DataType::ALL)).ignore_bins(
                    "only FP32, FP16 and BF16 convert to E8M0",
                    |from, to| {
                        convert.is_some_and(|op| {
                            !op.get_second_types(get_data_type(from)).contains(get_data_type(to))
                        })
                    },
                )
            }
            Self::Rounding => {
                let mut rows = to_labels(DataType::ALL.map(|ty| format!("TCVT to {ty}")));
                rows.extend(to_labels(["TQUANT", "TDEQUANT"]));
                let modes = Rounding::ALL.iter().map(|mode| mode.name());
                let columns =
                    to_labels(["the default rounding"].into_iter().chain(modes).chain(["saturation"]));
                let last = (rows.len() - 1, SATURATION_COLUMN);
                BinTable::new("rounding modes", "{r} with {c}", rows, columns)
                    .ignore_bins("TDEQUANT does not saturate", |row, column| (row, column) == last)
            }
            Self::Comparison => {
                cross_with_types("comparisons", "a comparison {c} in {r}", to_labels(Comparison::ALL))
                    .ignore_bins(ILLEGAL_TYPE_REASON, |row, _| !ARITHMETIC_TYPES.contains(get_data_type(row)))
            }
            Self::Mode => cross_with_operations(
                "PE modes",
                "{r} with mask {c}",
                to_labels((1..8).map(|n| PeMode(n).to_mask())),
            ),
            Self::Size => {
                let sizes = to_labels((1..=MAX_SHARED_SIZE_CODE).map(decode_size_code));
                BinTable::new("sizes", "{r}, of {c} bytes", to_labels(SizeUse::VARIANTS), sizes)
                    .ignore_bins("a Local tile has at most 64 KiB", |row, column| {
                        row < SizeUse::Shared as usize && column >= MAX_LOCAL_SIZE_CODE.into()
                    })
            }
            Self::Dimension => {
                let rows = to_labels(["valid columns", "valid rows", "columns"]);
                let ranges = (0..16).map(|bit| format!("{} to {}", 1 << bit, (2 << bit) - 1));
                BinTable::new("dimensions", "a tile with {c} {r}", rows, to_labels(ranges))
            }
            Self::Source => cross_hands_with_ages("source hands and ages", "{r}#{c} is read"),
            Self::Release => cross_hands_with_ages("releases", "{r}#{c} is released"),
            Self::Register => BinTable::new(
                "Shared registers",
                "S{r} is {c}",
                to_labels(0..SHARED_REGISTERS),
                to_labels(["published", "read"]),
            ),
            Self::Gpr => {
                BinTable::new("GPRs", "GPR {r} {c}", to_labels(GPR_NAMES), to_labels(GprUse::VARIANTS))
            }
            Self::Layout => {
                cross_with_operations("layouts", "{r} with a tile in {c}", to_labels(Layout::ALL))
                    .ignore_bins("the operation does not take the layout", |row, column| {
                        !has_layout(get_operation(row), Layout::ALL[column])
                    })
            }
            Self::LayoutWidth => {
                let widths = ELEMENT_WIDTHS;
                BinTable::new(
                    "layouts and widths",
                    "a tile in {r} of {c}-bit elements",
                    to_labels(Layout::ALL),
                    to_labels(widths),
                )
                .ignore_bins("no CUBE type is that wide", |row, column| {
                    Layout::ALL[row].is_cube()
                        && !CUBE_TYPES.iter().any(|ty| ty.get_bit_width() == widths[column])
                })
            }
            Self::LayoutCode => {
                let codes = LayoutCode::ALL.map(|(_, from, to)| format!("{from} to {to}"));
                BinTable::new_coverpoint("layout codes", "a block with the layout code {r}", to_labels(codes))
            }
            Self::Pad => cross_with_operations("pad values", "{r} pads with {c}", pad_labels())
                .ignore_bins("the operation takes no pad value", |row, _| {
                    !accepts_pad_value(get_operation(row))
                }),
            Self::PadType => {
                cross_with_types("pad values and types", "a tile of {r} is padded with {c}", pad_labels())
            }
            Self::Flag => {
                let mut columns = to_labels(Flags::NAMES.map(|flag| format!("sets {flag}, which was clear")));
                columns.push("leaves all flags clear".to_owned());
                cross_with_operations("flags", "{r} {c}", columns).ignore_bins(
                    "the operation cannot raise the flag",
                    |row, column| {
                        get_raisable_flags(get_operation(row)).0
                            & if column == NO_FLAG_COLUMN { u8::MAX } else { 1 << column }
                            == 0
                    },
                )
            }
            Self::FlagType => cross_with_types(
                "flags and types",
                "arithmetic in {r} sets {c}, which was clear",
                to_labels(Flags::NAMES),
            )
            .ignore_bins("the type has no floating-point arithmetic", |row, _| !is_arithmetic_float(row)),
            Self::Class => {
                let classes =
                    VALUE_KINDS.iter().flat_map(|kind| [format!("{kind}"), format!("negative and {kind}")]);
                cross_with_types("operand classes", "an operand of type {r} is {c}", to_labels(classes))
                    .ignore_bins(
                        "the type has no such value, and a NaN's sign is not told apart",
                        |row, column| {
                            !has_class(get_data_type(row), VALUE_KINDS[column / 2], column % 2 == 1)
                        },
                    )
            }
            Self::ClassOperation => cross_with_operations(
                "operand classes and operations",
                "a float operand of {r} is {c}",
                to_labels(VALUE_KINDS),
            )
            .ignore_bins("the operation does not compute on floats", |row, _| {
                !is_computational(get_operation(row))
                    || !get_operation(row).get_legal_types().iter().any(DataType::is_float)
            }),
            Self::BoundaryArithmetic => build_boundary_table(self, "boundaries of arithmetic"),
            Self::BoundaryOperation => build_boundary_table(self, "boundaries and operations"),
            Self::BoundaryResultType => build_boundary_table(self, "boundaries and result types"),
            Self::BoundaryConversion => build_boundary_table(self, "boundaries and conversions"),
            Self::BoundaryRounding => build_boundary_table(self, "boundaries and rounding modes"),
            Self::AddressingCase => BinTable::new(
                "strides and addresses",
                "a {c} with {r}",
                to_labels(AddressingCase::VARIANTS),
                to_labels(["load", "store"]),
            ),
            Self::Rule => {
                let rules = Rule::ALL.iter().map(|rule| format!("{}: {}", rule.name(), rule.sentence()));
                BinTable::new(
                    "legality rules",
                    "{c} rule {r}",
                    to_labels(rules),
                    to_labels(["meeting", "breaking"]),
                )
                .ignore_bins(NEVER_COMMITS_REASON, |row, column| {
                    (Rule::ALL[row], column) == (Rule::FeatureMap, 0)
                })
            }
            Self::Fault => BinTable::new(
                "faults and operations",
                "{r} raises {c}",
                to_labels(BlockKind::iter_mandatory().map(BlockKind::get_name)),
                to_labels(COMMIT_FAULTS),
            )
            .ignore_bins("TSTORE allocates nothing", |row, column| {
                (get_operation(row), COMMIT_FAULTS[column]) == (BlockKind::Tstore, Fault::TileAllocation)
            }),
            Self::CompetingFaults => {
                let is_memory = |n: usize| {
                    matches!(FaultCause::VARIANTS[n], FaultCause::Misaligned | FaultCause::Unmapped)
                };
                BinTable::new(
                    "competing faults",
                    "a block has both {r} and {c}",
                    to_labels(FaultCause::VARIANTS),
                    to_labels(FaultCause::VARIANTS),
                )
                .ignore_bins("a pair is counted once, in the order of the list", |row, column| row >= column)
                .ignore_bins("a transfer takes every type", |row, column| {
                    FaultCause::VARIANTS[row] == FaultCause::IllegalType && is_memory(column)
                })
            }
            Self::FaultRecovery => BinTable::new(
                "restart",
                "after {r}, {c}",
                to_labels(Fault::ALL),
                to_labels(FaultRecovery::VARIANTS),
            )
            .ignore_bins("the block has already committed", |row, _| {
                Fault::ALL[row] == Fault::BundlePostCommit
            }),
            Self::Full => {
                let hands = Hand::ALL.iter().map(|hand| format!("hand {hand}"));
                let pools = (0..PES).map(|pe| format!("the pool of PE{pe}"));
                BinTable::new_coverpoint(
                    "full hands and pools",
                    "a block leaves {r} exactly full",
                    to_labels(hands.chain(pools)),
                )
            }
            Self::TallCube => cross_with_operations(
                "tall M32 tiles",
                "{r} of an M32 tile of over 32 rows, with {c}",
                to_labels(TallCubeShape::VARIANTS),
            )
            .ignore_bins("the operation does not take the layout", |row, _| {
                !has_layout(get_operation(row), Layout::M32)
            }),
            Self::SharedRead => {
                let rows = to_labels([
                    "TSTORE without a view",
                    "TSTORE of a view",
                    "TMOV without a view",
                    "TMOV of a view",
                ]);
                let mut columns = to_labels(SHARED_LAYOUTS.map(|layout| format!("a register in {layout}")));
                columns.push("around an undefined element of a parent".to_owned());
                BinTable::new("Shared reads", "{r} reads {c}", rows, columns)
            }
            Self::SharedMove => {
                let masks = to_labels((1..8).map(|mode| PeMode(mode).to_mask()));
                BinTable::new(
                    "TMOV writers",
                    "a TMOV writer with mask {r} has {c}",
                    masks,
                    to_labels(TmovSourceCase::VARIANTS),
                )
                .ignore_bins("the mask selects one PE", |row, column| {
                    TmovSourceCase::VARIANTS[column] == TmovSourceCase::DifferentPayloads
                        && PeMode(row as u8 + 1).to_mask().0.is_power_of_two()
                })
            }
            Self::Wait => BinTable::new(
                "waits",
                "{r} {c}",
                to_labels(["TSTORE", "TMOV"]),
                to_labels(WaitCase::VARIANTS),
            )
            .ignore_bins("TSTORE checks its B.IOTs before it waits", |row, column| {
                (row, WaitCase::VARIANTS[column]) == (0, WaitCase::IllegalBindings)
            }),
            Self::TypeZero => {
                let (rows, columns) = (to_labels(TypeZeroClass::ALL), to_labels(TypeZeroOutcome::VARIANTS));
                BinTable::new("B.DATR type 0", "with B.DATR type 0, {r} {c}", rows, columns)
                    .ignore_bins("the result is FP64, and must have the BSTART's type", |row, column| {
                        TypeZeroClass::ALL[row].requires_fp64()
                            && TypeZeroOutcome::VARIANTS[column] == TypeZeroOutcome::OtherType
                    })
                    .ignore_bins("the block ignores type 0", |row, column| {
                        TypeZeroClass::ALL[row].is_ignored()
                            && TypeZeroOutcome::VARIANTS[column] == TypeZeroOutcome::Fault
                    })
            }
            Self::Modifier => BinTable::new_coverpoint(
                "modifier groups",
                "a modifier follows a binder and {r}",
                to_labels(Interruption::VARIANTS),
            ),
            Self::SequenceEvent => {
                BinTable::new_coverpoint("sequences", "{r}", to_labels(SequenceEvent::VARIANTS))
            }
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
            | Self::MatrixEvent => matrix::build_table(self),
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
            | Self::IndexedEvent => indexed::build_table(self),
            Self::Hazard => hazards::build_table(),
            Self::Leak => leaks::build_table(),
            Self::Uptime => uptime::build_table(),
            Self::ResetInFlight => super::resets::build_table(),
            Self::Stall => BinTable::new_coverpoint("stalls", "{r}", to_labels(STALL_KINDS)),
            Self::Burst => super::timing::build_burst_table(),
            Self::Condition => super::timing::build_condition_table(),
        }
    }
}
