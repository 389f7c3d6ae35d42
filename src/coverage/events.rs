//! The coverpoint values that no ISA table lists, each with the text of its bin name.

use crate::model::Rule;
use strum::{Display, VariantArray};

/// A core-level event or command sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum SequenceEvent {
    #[strum(serialize = "a standard block commits")]
    StandardBlock,
    #[strum(serialize = "a block whose binders all have mask 0000 commits")]
    AllMasksZero,
    #[strum(serialize = "a binder with mask 0000 is in a block that does work")]
    ZeroMaskBinder,
    #[strum(serialize = "a block reads the result of the block before it")]
    DependentBlock,
    #[strum(serialize = "eight blocks running each read the result of the one before")]
    LongDependencyChain,
    #[strum(serialize = "a block reads one tile twice")]
    DuplicateSource,
    #[strum(serialize = "a block pushes two tiles to one hand")]
    TwoPushesToOneHand,
    #[strum(serialize = "a tile is released between a block's B.IOT and its commit")]
    LateRelease,
    #[strum(serialize = "a GPR is written between a block's B.IOR and its commit")]
    LateGprWrite,
    #[strum(serialize = "an open block is aborted")]
    AbortOpen,
    #[strum(serialize = "an abort finds no open block")]
    AbortIdle,
    #[strum(serialize = "the core is reset in mid-block")]
    ResetOpen,
    #[strum(serialize = "a reset clears a flag")]
    ResetFlags,
    #[strum(serialize = "the Shared pool is exactly full")]
    SharedPoolFull,
    #[strum(serialize = "one PE writes a whole Shared register")]
    WholeRegisterWrite,
    #[strum(serialize = "several PEs write quarters of a B.ASSEMBLE writer")]
    MultiPeWriter,
    #[strum(serialize = "one B.ASSEMBLE writer is both INIT and LAST")]
    SingleWriter,
    #[strum(serialize = "a B.ASSEMBLE writer is neither INIT nor LAST")]
    MiddleWriter,
    #[strum(serialize = "a B.ASSEMBLE writer is a TMOV")]
    TmovWriter,
    #[strum(serialize = "a Shared register is read while its next generation is open")]
    ReadWhileOpen,
    #[strum(serialize = "PEs read different views of one parent")]
    ViewPerPe,
    #[strum(serialize = "a view is part of one row")]
    ViewInRow,
    #[strum(serialize = "a view is several whole rows")]
    ViewOfRows,
    #[strum(serialize = "a PE stores a view that has no valid element")]
    EmptyView,
    #[strum(serialize = "TMOV copies defined padding from a view")]
    ViewPadding,
    #[strum(serialize = "INIT on a published register leaves the Shared pool full")]
    ReplaceWhenFull,
    #[strum(serialize = "a CUBE rearrangement has a layout code")]
    IgnoredLayout,
    #[strum(serialize = "TMOV takes its type from its source")]
    InheritedType,
    #[strum(serialize = "a load reads bytes of the latest store")]
    LoadAfterStore,
    #[strum(serialize = "a store writes bytes of the latest load")]
    StoreAfterLoad,
    #[strum(serialize = "two PEs store to one byte")]
    StoreRace,
}

/// The kind of operand whose size code is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum SizeUse {
    #[strum(serialize = "a Local tile loaded")]
    Loaded,
    #[strum(serialize = "a TEPL result")]
    Computed,
    #[strum(serialize = "a TEPL result with every element valid")]
    FullyValid,
    #[strum(serialize = "a Local tile stored")]
    Stored,
    #[strum(serialize = "a Shared tile published")]
    Shared,
    #[strum(serialize = "a B.ASSEMBLE writer")]
    Writer,
    #[strum(serialize = "a B.SUBVIEW")]
    View,
}

/// The role of a GPR in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum GprUse {
    #[strum(serialize = "is written")]
    Written,
    #[strum(serialize = "gives a dimension")]
    Dimension,
    #[strum(serialize = "is B.IOR's first source")]
    First,
    #[strum(serialize = "is B.IOR's second source")]
    Second,
    #[strum(serialize = "gives a modifier's offset")]
    Offset,
}

/// A property of the base address, stride or ordering of one PE's transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum AddressingCase {
    #[strum(serialize = "no B.IOR")]
    Omitted,
    #[strum(serialize = "a stride of zero")]
    Zero,
    #[strum(serialize = "a negative stride")]
    Negative,
    #[strum(serialize = "rows that overlap")]
    Overlapping,
    #[strum(serialize = "rows that touch")]
    Dense,
    #[strum(serialize = "gaps between rows")]
    Padded,
    #[strum(serialize = "a stride of 2^32 or more")]
    LargeStride,
    #[strum(serialize = "a different stride on each PE")]
    PerPe,
    #[strum(serialize = "a base that is not a multiple of 32")]
    BeatUnaligned,
    #[strum(serialize = "address bit 63 set")]
    HighAddress,
    #[strum(serialize = "a row across a 4 KiB boundary")]
    PageCrossing,
    #[strum(serialize = "a row that wraps at 2^64")]
    Wrap,
    #[strum(serialize = "a row that ends in half a byte")]
    Nibble,
    #[strum(serialize = "acquire")]
    Acquire,
    #[strum(serialize = "release")]
    Release,
}

/// The outcome of the open block after a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum FaultRecovery {
    #[strum(serialize = "the block commits")]
    Restart,
    #[strum(serialize = "the block faults again")]
    RepeatedFault,
    #[strum(serialize = "the block is aborted")]
    Abort,
}

/// A cause of a fault, for the cross of competing faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum FaultCause {
    #[strum(serialize = "a missing source")]
    MissingSource,
    #[strum(serialize = "no `last`")]
    MissingLast,
    #[strum(serialize = "a stray B.IOR field")]
    UnusedIorField,
    #[strum(serialize = "a stray B.DATR field")]
    UnexpectedAttribute,
    #[strum(serialize = "a zero dimension")]
    ZeroDimension,
    #[strum(serialize = "an illegal type")]
    IllegalType,
    #[strum(serialize = "a full hand")]
    FullHand,
    #[strum(serialize = "a full pool")]
    FullPool,
    #[strum(serialize = "a misaligned base")]
    Misaligned,
    #[strum(serialize = "an unmapped base")]
    Unmapped,
    #[strum(serialize = "a trap after the commit")]
    Trap,
}

impl FaultCause {
    /// Returns the rule that a block with this cause violates.
    pub fn get_rule(self) -> Rule {
        match self {
            Self::MissingSource => Rule::SourceExists,
            Self::MissingLast => Rule::LastBinding,
            Self::UnusedIorField => Rule::UnusedScalarFields,
            Self::UnexpectedAttribute => Rule::AttributesApply,
            Self::ZeroDimension => Rule::DimensionsNonzero,
            Self::IllegalType => Rule::LegalType,
            Self::FullHand => Rule::HandHasRoom,
            Self::FullPool => Rule::PoolHasRoom,
            Self::Misaligned => Rule::AlignedElement,
            Self::Unmapped => Rule::PermittedElement,
            Self::Trap => Rule::NoTrapAfterCommit,
        }
    }
}

/// The condition under which a read of an unpublished Shared register waits, or the outcome of the wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum WaitCase {
    #[strum(serialize = "waits at a BSTOP")]
    AtStop,
    #[strum(serialize = "waits at a BSTART")]
    AtStart,
    #[strum(serialize = "waits while the register's first generation is open")]
    OpenGeneration,
    #[strum(serialize = "waits with a view")]
    WithView,
    #[strum(serialize = "waits with a trap after the commit")]
    WithTrap,
    #[strum(serialize = "waits with illegal B.IOTs")]
    IllegalBindings,
    #[strum(serialize = "waits again")]
    Repeated,
    #[strum(serialize = "faults after it waited")]
    Faulted,
    #[strum(serialize = "is aborted while it waits")]
    Aborted,
    #[strum(serialize = "is reset while it waits")]
    Reset,
    #[strum(serialize = "reads a register that an earlier block waited for")]
    Published,
}

/// A command that is not accepted, between a binder and a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum Interruption {
    #[strum(serialize = "a header command that faults")]
    HeaderFault,
    #[strum(serialize = "a commit that faults")]
    CommitFault,
    #[strum(serialize = "a commit that waits")]
    Wait,
    #[strum(serialize = "an unsupported form")]
    Unsupported,
    #[strum(serialize = "an unassigned TEPL selector")]
    UnassignedSelector,
    #[strum(serialize = "a word with no form")]
    NoForm,
    #[strum(serialize = "a modifier that faults")]
    ModifierFault,
}

/// The outcome of a block with `B.DATR` type 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum TypeZeroOutcome {
    #[strum(serialize = "commits, and its BSTART says FP64")]
    Fp64,
    #[strum(serialize = "commits, and its BSTART names another type")]
    OtherType,
    #[strum(serialize = "faults, and its BSTART names another type")]
    Fault,
}

/// A property of the source of a TMOV that is a `B.ASSEMBLE` writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum TmovSourceCase {
    #[strum(serialize = "undefined padding")]
    UndefinedPadding,
    #[strum(serialize = "partly defined padding")]
    PartlyDefinedPadding,
    #[strum(serialize = "defined padding")]
    DefinedPadding,
    #[strum(serialize = "a different payload on each PE")]
    DifferentPayloads,
}

/// The cell arrangement of an M32 tile of over 32 rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum TallCubeShape {
    #[strum(serialize = "one cell across")]
    OneCellWide,
    #[strum(serialize = "several cells across and a partial last block")]
    PartialBlock,
    #[strum(serialize = "several cells across and whole blocks")]
    WholeBlocks,
}

/// The kinds of stall, in the order of [`ObservedStalls`](crate::timing_config::ObservedStalls).
pub(super) const STALL_KINDS: [&str; 5] = [
    "the next command is held back",
    "the design refuses a command",
    "a retirement waits",
    "a memory request waits",
    "a memory response is late",
];

/// The commands that can commit a block.
pub(super) const TERMINATORS: [&str; 9] = [
    "C.BSTOP",
    "BSTOP",
    "L.BSTOP",
    "C.BSTART.STD",
    "BSTART.STD",
    "BSTART.TLOAD",
    "BSTART.TSTORE",
    "BSTART.TMOV",
    "BSTART.TEPL",
];
