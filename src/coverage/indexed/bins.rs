//! The bins of the indexed unit.

use crate::coverage::bin_table::{BinTable, to_labels};
use crate::coverage::covergroups::{Covergroup, SHARED_LAYOUTS, get_data_type};
use crate::isa::{
    Action, Axis, BlockKind, DataType, Fault, IndexedForm, LANE_INDEX_TYPES, Layout, PES, PeMode,
};
use strum::{Display, VariantArray};

/// The faults of a lane.
pub(super) const LANE_FAULTS: [Fault; 2] = [Fault::DataAlignment, Fault::DataPage];
/// The positions of a faulting lane among those of its PE.
const LANE_POSITIONS: [&str; 3] = ["the first", "a middle", "the last"];
/// The column of [`Covergroup::IndexedPad`] for a block with no `B.DATR`.
pub(super) const NO_PAD_CODE_COLUMN: usize = 4;

/// A property of one block, which is crossed with the forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum FormCase {
    #[strum(serialize = "has one lane")]
    OneLane,
    #[strum(serialize = "has over 64 lanes")]
    ManyLanes,
    #[strum(serialize = "has two lanes of one PE with one address")]
    DuplicateInPe,
    #[strum(serialize = "has two PEs with one address")]
    DuplicateAcrossPes,
    #[strum(serialize = "has a misaligned base and aligned lanes")]
    MisalignedBase,
    #[strum(serialize = "has indices that are not in its layout")]
    OtherIndexLayout,
    #[strum(serialize = "enables every lane")]
    AllEnabled,
    #[strum(serialize = "enables no lane")]
    NoneEnabled,
    #[strum(serialize = "enables some lanes of a PE")]
    SomeEnabled,
    #[strum(serialize = "enables lanes on only some of its PEs")]
    IdlePe,
    #[strum(serialize = "has a disabled lane that is misaligned")]
    DisabledMisaligned,
    #[strum(serialize = "has a disabled lane that is unmapped")]
    DisabledUnmapped,
    #[strum(serialize = "accesses bytes that the block before it stored")]
    AfterStore,
    #[strum(serialize = "stores bytes that the block before it loaded")]
    AfterLoad,
    #[strum(serialize = "reads the result of the block before it")]
    DependentBlock,
    #[strum(serialize = "reads a GPR that the step before its commit wrote")]
    LateGprWrite,
    #[strum(serialize = "has no B.IOR")]
    NoScalars,
    #[strum(serialize = "has aq or rl")]
    Ordered,
    #[strum(serialize = "has only binders with mask 0000")]
    AllMasksZero,
    #[strum(serialize = "raises TileLegality")]
    Illegal,
    #[strum(serialize = "raises TileAllocation")]
    NoRoom,
    #[strum(serialize = "raises DataAlignment")]
    Misaligned,
    #[strum(serialize = "raises DataPage")]
    Unmapped,
}

impl FormCase {
    pub fn applies_to(self, form: IndexedForm) -> bool {
        use FormCase::*;
        let roles = form.get_lane_roles();
        match self {
            OneLane | ManyLanes | Misaligned | Unmapped => form != IndexedForm::PeerMove,
            DuplicateInPe | DuplicateAcrossPes | MisalignedBase | AfterStore => roles.is_some(),
            OtherIndexLayout => matches!(form, IndexedForm::Gather | IndexedForm::CompareAndSwap),
            AllEnabled | NoneEnabled | SomeEnabled | IdlePe | DisabledMisaligned | DisabledUnmapped => {
                is_masked(form)
            }
            AfterLoad => roles.is_some_and(|roles| roles.stored.is_some()),
            DependentBlock | NoRoom => form != IndexedForm::Prefetch,
            NoScalars => roles.is_none(),
            LateGprWrite | Ordered | AllMasksZero | Illegal => true,
        }
    }
}

/// A property of the index of an enabled lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum IndexCase {
    #[strum(serialize = "is the least of its type")]
    Least,
    #[strum(serialize = "is the greatest of its type")]
    Greatest,
    #[strum(serialize = "has its top bit set")]
    TopBit,
}

/// An event of the indexed unit that is crossed with nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum IndexedEvent {
    #[strum(serialize = "a positive index carries an address past 2^64")]
    AddressCarry,
    #[strum(serialize = "a negative index takes an address below 0")]
    AddressBorrow,
    #[strum(serialize = "a TLOAD reads bytes that the scatter or CAS before it stored")]
    LoadAfterScatter,
    #[strum(serialize = "a TSTORE overwrites bytes that the gather before it loaded")]
    StoreAfterGather,
    #[strum(serialize = "a misaligned lane follows the lane that raises DataPage")]
    PageBeforeAlignment,
    #[strum(serialize = "an unmapped lane follows the lane that raises DataAlignment")]
    AlignmentBeforePage,
    #[strum(serialize = "a higher PE has a faulting lane with a lower number than the reported one")]
    LowerLaneOnHigherPe,
    #[strum(serialize = "every comparison of a CAS succeeds")]
    AllSwapsSucceed,
    #[strum(serialize = "every comparison of a CAS fails")]
    AllSwapsFail,
    #[strum(serialize = "a CAS lane succeeds on a value that its own PE stored")]
    SuccessInPe,
    #[strum(serialize = "a CAS lane fails on a value that its own PE stored")]
    FailureInPe,
    #[strum(serialize = "a CAS lane succeeds on a value that a lower PE stored")]
    SuccessAcrossPes,
    #[strum(serialize = "a CAS lane fails on a value that a lower PE stored")]
    FailureAcrossPes,
    #[strum(serialize = "a CAS lane faults on memory that is only readable")]
    SwapOnReadOnly,
    #[strum(serialize = "a CAS lane faults on memory that is only writable")]
    SwapOnWriteOnly,
    #[strum(serialize = "TPREFETCH has a stride of zero")]
    ZeroStride,
    #[strum(serialize = "TPREFETCH has a negative stride")]
    NegativeStride,
    #[strum(serialize = "TPREFETCH has an odd stride of 4-bit elements")]
    OddNibbleStride,
    #[strum(serialize = "TPREFETCH has 32,768 lanes")]
    LargestPrefetch,
    #[strum(serialize = "all four PEs have one GMOV peer")]
    CommonPeer,
    #[strum(serialize = "GMOV's peer is a PE that is not selected")]
    UnselectedPeer,
    #[strum(serialize = "GMOV copies defined padding")]
    PeerPadding,
    #[strum(serialize = "only an unselected PE has an illegal GMOV peer")]
    IllegalUnselectedPeer,
    #[strum(serialize = "a hint is in a standard block")]
    HintInStandardBlock,
    #[strum(serialize = "a hint precedes the binders of a tile block")]
    HintBeforeBinders,
    #[strum(serialize = "a hint follows a binder")]
    HintAfterBinder,
    #[strum(serialize = "a hint is outside a block")]
    HintOutsideBlock,
    #[strum(serialize = "a hint follows B.HINT TRACE in its block")]
    HintAfterTrace,
    #[strum(serialize = "a modifier follows a binder and a hint")]
    ModifierAfterHint,
    #[strum(serialize = "B.HINT TRACE finds no open block")]
    TraceWhenIdle,
    #[strum(serialize = "B.HINT TRACE commits a standard block")]
    TraceCommitsStandardBlock,
    #[strum(serialize = "B.HINT TRACE commits a tile block")]
    TraceCommitsTileBlock,
    #[strum(serialize = "B.HINT TRACE faults a block")]
    TraceFaults,
    #[strum(serialize = "B.HINT TRACE commits a block that traps")]
    TraceTraps,
}

/// The kind of a view's parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum ParentKind {
    #[strum(serialize = "an M16 tile")]
    M16,
    #[strum(serialize = "an M32 tile")]
    M32,
    #[strum(serialize = "an M32 tile of over 32 rows")]
    TallM32,
    #[strum(serialize = "an N8 tile")]
    N8,
}

impl ParentKind {
    pub fn get_layout(self) -> Layout {
        match self {
            Self::M16 => Layout::M16,
            Self::M32 | Self::TallM32 => Layout::M32,
            Self::N8 => Layout::N8,
        }
    }
}

/// The kind of operand that a view is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum ViewReader {
    #[strum(serialize = "TSTORE")]
    Store,
    #[strum(serialize = "TMOV")]
    Move,
    #[strum(serialize = "an elementwise operation")]
    Elementwise,
    #[strum(serialize = "a comparison or a selection")]
    Comparison,
    #[strum(serialize = "a conversion")]
    Conversion,
    #[strum(serialize = "a reduction")]
    Reduction,
    #[strum(serialize = "a row broadcast")]
    RowBroadcast,
    #[strum(serialize = "a rearrangement")]
    Rearrangement,
    #[strum(serialize = "a gather or a scatter")]
    Lanes,
    #[strum(serialize = "GMOV")]
    PeerMove,
}

impl ViewReader {
    /// Returns the kind of source `source_index` of `op`, or `None` if no bin counts a view in that role.
    pub fn from_source(op: BlockKind, source_index: usize) -> Option<Self> {
        use Action::*;
        Some(match (op, op.get_action()) {
            _ if source_index >= op.get_schema().count_sources() => return None,
            (BlockKind::Tstore, _) => Self::Store,
            (BlockKind::Tmov, _) => Self::Move,
            (BlockKind::Indexed(IndexedForm::PeerMove), _) => Self::PeerMove,
            (BlockKind::Indexed(_), _) => Self::Lanes,
            (_, Some(Broadcast(Axis::Row))) => Self::RowBroadcast,
            (_, Some(Expand(Axis::Row, _) | ExpDif(Axis::Row))) if source_index == 1 => Self::RowBroadcast,
            (_, Some(Binary(_) | BinaryScalar(_) | Unary(_) | Fma | Expand(..) | ExpDif(_))) => {
                Self::Elementwise
            }
            (_, Some(Compare | CompareScalar | Select | SelectScalar)) => Self::Comparison,
            (_, Some(Convert | Quantize | Dequantize)) => Self::Conversion,
            (_, Some(Reduce(..))) => Self::Reduction,
            (_, Some(Concat | Extract | Insert | Sort | MergeSort | Gather | Scatter)) => Self::Rearrangement,
            _ => return None,
        })
    }
}

/// A property of a view, which is crossed with the kinds of parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum ViewCase {
    #[strum(serialize = "has offset 0")]
    FirstCell,
    #[strum(serialize = "has the greatest offset, which is not 0")]
    LastCell,
    #[strum(serialize = "is cut to fewer cells than its size")]
    Cut,
    #[strum(serialize = "ends before its parent")]
    EndsEarly,
    #[strum(serialize = "has a size that is not a power of two")]
    OddSize,
    #[strum(serialize = "takes more columns from LB2")]
    Widened,
    #[strum(serialize = "is the second source of its B.IOT")]
    SecondSource,
    #[strum(serialize = "is not the only view of its block")]
    SeveralViews,
    #[strum(serialize = "is read by only some of its parent's PEs")]
    FewerPes,
    #[strum(serialize = "starts just past the end")]
    PastEnd,
    #[strum(serialize = "has an offset of 2^16 or more")]
    FarOffset,
}

pub(super) fn is_masked(form: IndexedForm) -> bool {
    form.get_lane_roles().is_some_and(|roles| roles.predicate.is_some())
}

/// Creates the table of `group`, a covergroup of the indexed unit.
pub(in crate::coverage) fn build_table(group: Covergroup) -> BinTable {
    let get_form = |row: usize| IndexedForm::ALL[row];
    let cross_with_forms = |name, template, columns| {
        BinTable::new(name, template, to_labels(IndexedForm::ALL.iter().map(|form| form.get_name())), columns)
    };
    let pes = || to_labels((0..PES).map(|pe| format!("PE{pe}")));
    let index_types = || to_labels(LANE_INDEX_TYPES.iter());
    match group {
        Covergroup::IndexedType => {
            cross_with_forms("indexed operations and types", "{r} in {c}", to_labels(DataType::ALL))
                .ignore_bins("the operation does not take the type", |row, column| {
                    !get_form(row).get_legal_types().contains(get_data_type(column))
                })
        }
        Covergroup::IndexedMode => cross_with_forms(
            "indexed PE modes",
            "{r} with mask {c}",
            to_labels((1..8).map(|mode| PeMode(mode).to_mask())),
        )
        .ignore_bins("TPREFETCH has no mask", |row, _| get_form(row) == IndexedForm::Prefetch),
        Covergroup::IndexedLayout => {
            cross_with_forms("indexed layouts", "{r} with a layout code to {c}", to_labels(SHARED_LAYOUTS))
                .ignore_bins("a predicate is ND", |row, column| is_masked(get_form(row)) && column > 0)
        }
        Covergroup::IndexedPad => {
            let columns = to_labels(["pad code 0", "pad code 1", "pad code 2", "pad code 3", "no B.DATR"]);
            cross_with_forms("indexed pad codes", "{r} pads with {c}", columns)
                .ignore_bins("only a gather takes a pad value", |row, _| {
                    get_form(row).get_lane_roles().is_none() || get_form(row).is_scatter()
                })
        }
        Covergroup::IndexedCase => {
            cross_with_forms("indexed blocks", "{r} {c}", to_labels(FormCase::VARIANTS))
                .ignore_bins("the case does not apply to the operation", |row, column| {
                    !FormCase::VARIANTS[column].applies_to(get_form(row))
                })
        }
        Covergroup::IndexType => {
            cross_with_forms("index types", "{r} with indices of type {c}", index_types())
                .ignore_bins("the operation has no index tile", |row, _| {
                    get_form(row).get_lane_roles().is_none()
                })
        }
        Covergroup::IndexValue => BinTable::new(
            "index values",
            "an index of type {r} {c}",
            index_types(),
            to_labels(IndexCase::VARIANTS),
        ),
        Covergroup::LaneFault => {
            let rows = LANE_FAULTS
                .iter()
                .flat_map(|fault| LANE_POSITIONS.map(|position| format!("{fault} at {position}")));
            BinTable::new("faulting lanes", "{r} lane of {c}", to_labels(rows), pes())
        }
        Covergroup::Peer => BinTable::new("GMOV peers", "GMOV copies to {r} from {c}", pes(), pes()),
        Covergroup::ViewReader => BinTable::new(
            "Local views and operations",
            "{r} reads a view of {c}",
            to_labels(ViewReader::VARIANTS),
            to_labels(ParentKind::VARIANTS),
        ),
        Covergroup::ViewCase => BinTable::new(
            "Local views",
            "a view of {c} {r}",
            to_labels(ViewCase::VARIANTS),
            to_labels(ParentKind::VARIANTS),
        )
        .ignore_bins("such a view is all the cells from its offset on", |row, column| {
            (ViewCase::VARIANTS[row], ParentKind::VARIANTS[column])
                == (ViewCase::EndsEarly, ParentKind::TallM32)
        }),
        _ => BinTable::new_coverpoint("indexed events", "{r}", to_labels(IndexedEvent::VARIANTS)),
    }
}
