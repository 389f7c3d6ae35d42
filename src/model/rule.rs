//! The legality rules, and the `RuleChecker` through which every rule is checked.

use crate::isa::Fault;
use crate::profile::Units;
use std::cell::{Cell, RefCell};
use std::fmt;
use strum::{EnumMessage, IntoStaticStr, VariantArray};

/// A legality condition that a command must satisfy to execute.
///
/// The one-line doc comment of each variant is its [`Rule::sentence`], which is part of its bin names. The
/// rules of the matrix unit follow the mandatory ones, and those of the indexed unit come last.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    EnumMessage,
    IntoStaticStr,
    VariantArray
)]
pub enum Rule {
    /// A word matches a command form, with allowed values in its fields.
    KnownForm,
    /// A TEPL selector names an operation.
    AssignedSelector,
    /// A form belongs to this unit.
    ExecutedForm,
    /// A modifier applies to a Shared operand.
    SharedModifier,
    /// A header command or BSTOP needs an open block.
    BlockOpen,
    /// A block has at most one B.CATR.
    SingleCatr,
    /// A block has at most one B.DATR.
    SingleDatr,
    /// A block sets each dimension at most once.
    SingleDimension,
    /// A block has at most one B.IOR.
    SingleIor,
    /// No effective B.IOT follows the one marked last.
    BindingBeforeLast,
    /// A block has at most four effective B.IOTs.
    FourLocalBindings,
    /// A block has at most four effective B.IOSs.
    FourSharedBindings,
    /// A block names a Shared register at most once.
    DistinctSharedRegisters,
    /// A modifier follows a binder or another modifier.
    ModifierFollowsBinder,
    /// A binder has the role that its modifier needs.
    ModifierRole,
    /// An operand has at most one modifier.
    SingleModifier,
    /// B.ASSEMBLE has a parent size exactly when it is INIT.
    ParentSizeWithInit,
    /// Only a tile block has the DR attribute.
    ReductionOnTileBlock,
    /// A block binds as many Local sources and destinations as its operation has.
    OperandCount,
    /// A block's final B.IOT is marked last.
    LastBinding,
    /// The B.IOR fields that the operation does not use are zero.
    UnusedScalarFields,
    /// A CUBE rearrangement has exactly the B.IOTs and B.IOR of its schema.
    RearrangementBindings,
    /// TPERMUTE's index tile is neither of its other sources.
    DistinctIndexTile,
    /// All binders of a block carry one mask.
    CommonMask,
    /// A source selector names an entry of its hand.
    SourceExists,
    /// A Local source is allocated on every selected PE.
    SourceOnSelectedPes,
    /// The B.DATR fields that the operation does not take are zero.
    AttributesApply,
    /// The operands are spread over B.IOTs as the operation's schema says.
    BindingArrangement,
    /// An operation that forbids B.IOR has none.
    NoScalarBinding,
    /// A TEPL operation has no Shared operand.
    LocalOperands,
    /// A dimension that the operation requires is given.
    DimensionsGiven,
    /// A dimension that may not be zero is not.
    DimensionsNonzero,
    /// A dimension that the operation does not take is omitted.
    DimensionsAbsent,
    /// The operation takes the block's type.
    LegalType,
    /// B.DATR gives a result type that the operation can produce.
    LegalSecondType,
    /// A source has the type that the operation reads.
    SourceType,
    /// A source has a layout that the operation reads.
    SourceLayout,
    /// A source has the block's dimensions.
    SourceMatchesDimensions,
    /// Sources that are read together have one shape.
    SourcesAgree,
    /// The destination has the shape and layout that its sources imply.
    DestinationMatchesSource,
    /// A ZN or NZ tile is made of whole fractals.
    WholeFractals,
    /// No valid element of a source is an ill-formed pattern.
    WellFormedElements,
    /// A scalar operand is not an ill-formed pattern.
    WellFormedScalar,
    /// No integer divisor is zero.
    NonzeroDivisor,
    /// TCVT does not canonicalize, since it has no matrix source.
    NoCanonicalize,
    /// A broadcast source is one column or one row of the block's shape.
    BroadcastShape,
    /// A flag operand is 0 or 1.
    FlagOperand,
    /// TTRI's diagonal lies within 65535 of zero.
    DiagonalRange,
    /// TCI makes one row, and TCI and TTRI have at least as many columns as valid ones.
    GeneratedShape,
    /// A scale is positive and finite, and a zero point fits its type.
    ScaleAndZeroPoint,
    /// TSORT's groups have at most 64 elements.
    SortWidth,
    /// TMRGSORT's sources are single rows, with at most 32768 elements together.
    MergeShape,
    /// TMRGSORT's sources are already in order.
    MergeOrder,
    /// THISTOGRAM's byte lies within an element.
    HistogramByte,
    /// THISTOGRAM's filter has a row for each byte or row that it filters.
    HistogramFilter,
    /// The region that TEXTRACT reads or TINSERT writes lies in the valid region.
    RegionInside,
    /// Every index names something in the valid region.
    IndexInRange,
    /// TSCATTER writes no element twice.
    DistinctIndices,
    /// TIMG2COL's source has a feature-map descriptor, which no command installs.
    FeatureMap,
    /// A CUBE rearrangement's control word has legal fields.
    ControlWord,
    /// Layouts 21 to 23 are for TLOAD, and 24 to 26 for TSTORE.
    CubeDirection,
    /// A CUBE transfer's B.DATR has type 31, and nothing else but layout and padding.
    CubeAttributes,
    /// A CUBE transfer has one B.IOT, marked last, no B.IOS, and only a base and a stride.
    CubeBindings,
    /// A Shared transfer has one B.IOS.
    SingleSharedOperand,
    /// A Shared transfer's binders have the roles of its form.
    SharedRoles,
    /// Several PEs write a Shared register only through B.ASSEMBLE.
    SingleIssuer,
    /// A Shared tile's shape fits its size.
    SharedShapeFits,
    /// TMOV's Local and Shared operands have one size.
    SharedSizeMatches,
    /// The Shared pool can hold a new tile or parent.
    SharedPoolHasRoom,
    /// A Shared register is rewritten with an identical descriptor.
    RewriteDescriptor,
    /// A Shared register is rewritten by PEs in its allocation mask.
    RewriteMask,
    /// A reader has the register's type, layout and columns, within its valid shape.
    ReadMatchesRegister,
    /// Every valid element of a Shared register that is read is defined.
    ParentDefined,
    /// INIT finds the register's generation closed.
    InitWhenClosed,
    /// A writer that is not INIT finds the register's generation open.
    WriterWhenOpen,
    /// A writer has INIT's mask, columns, type and layout.
    WriterMatchesInit,
    /// A writer's offset is at most 2047 cells.
    WriterOffset,
    /// A writer's cells lie within the parent.
    WriterInsideParent,
    /// No two writers cover one cell.
    WritersDisjoint,
    /// LAST leaves no cell of the parent uncovered.
    LastCoversParent,
    /// A view's cells lie within the parent.
    ViewInsideParent,
    /// A view is part of one row, or whole rows.
    ViewIsRectangle,
    /// A view that TMOV reads holds a valid element of the parent.
    ViewHasElements,
    /// TMOV's destination has exactly the descriptor of each selected PE's view.
    ViewMatchesDestination,
    /// A destination's hand has fewer than 16 tiles.
    HandHasRoom,
    /// Every selected PE has room for the destinations.
    PoolHasRoom,
    /// A destination's shape fits its size.
    ShapeFits,
    /// Every element in memory is aligned to its size.
    AlignedElement,
    /// Every element in memory may be accessed.
    PermittedElement,
    /// B.CATR does not ask for a trap after the commit.
    NoTrapAfterCommit,
    /// Only a matrix block has a B.FPATR.
    FpatrInMatrixBlock,
    /// A block has at most one B.FPATR.
    SingleFpatr,
    /// B.FPATR precedes B.IOR and every effective binder.
    FpatrBeforeOperands,
    /// B.FPATR's RowMaxInit, MaxAbsEn and GroupNCode agree with the reductions that it enables.
    FpatrEnables,
    /// A matrix block does not have the DR attribute.
    NoReductionOnMatrix,
    /// A matrix block has a B.FPATR.
    FpatrGiven,
    /// A and B have types of one class.
    MatrixTypePair,
    /// A matrix block's B.IOSs bind nothing, or in a TMATMUL form either B or both inputs, with their scales.
    MatrixSharedCount,
    /// A matrix block binds as many Local sources as its form and B.FPATR need.
    MatrixSourceCount,
    /// A matrix block binds a destination for D and for each enabled reduction.
    MatrixDestinationCount,
    /// A matrix block's final B.IOT is marked last.
    MatrixLastBinding,
    /// A matrix block's B.IOR has only the scalar words that B.FPATR selects.
    MatrixUnusedScalars,
    /// A TGEMV form has one row.
    VectorHasOneRow,
    /// A cooperative block has at most 128 rows, and its N and K are powers of two.
    CooperativeDimensions,
    /// A cooperative block has the mask 1111.
    CooperativeMask,
    /// TransA and TransB apply to a Shared input.
    TransposeOfShared,
    /// A matrix block has no Shared destination.
    MatrixSharedSource,
    /// A Shared input has the type that the block reads.
    SharedInputType,
    /// A Shared input is ND.
    SharedInputLayout,
    /// A Shared input has exactly the stored columns, and at least the stored rows.
    SharedInputShape,
    /// Every PE's view of a Shared input has exactly the stored shape.
    SharedInputViewShape,
    /// The PEs of a cooperative block that have rows all have the same number.
    EqualRowCounts,
    /// A PE computes at most 32 rows.
    MatrixRowLimit,
    /// A view is not RowMaxIn, Quant or Slope, and is Bias only in an all-Local block with no scale missing.
    MatrixViewRole,
    /// C's selector differs from the number of D's hand.
    AccumulatorAlias,
    /// With PreQuantMode 0, C has D's size.
    AccumulatorSize,
    /// CScale's selector differs from the number of every destination's hand.
    CScaleAlias,
    /// PreQuantMode takes the block's accumulator type.
    ConversionAccumulator,
    /// A Quant word has a positive normal scale and an offset, or a shift count, and no other bit.
    QuantWord,
    /// A Slope word is +0 or a positive normal FP19.
    SlopeWord,
    /// Only TMATMUL.ACC and TMATMULMX.ACC with an FP32 accumulator have CScale.
    CScaleForm,
    /// A block has at most one B.HINT.
    SingleHint,
    /// A Local view has a size code of at most 10.
    LocalViewSize,
    /// The view of a B.IOT's first source precedes that of its second.
    ModifierOrder,
    /// All selected PEs compute the same offset for a Local view.
    CommonViewOffset,
    /// The parent of a Local view is a CUBE tile.
    LocalViewOfCubeTile,
    /// A Local view starts in its parent's cells, and in an M32 parent of over 32 rows holds all later ones.
    LocalViewInsideParent,
    /// The hand of a Local view's parent has an entry for the view.
    LocalViewHandHasRoom,
    /// The PEs of a Local view's parent have room for the view.
    LocalViewPoolHasRoom,
    /// A Local view that is read as ND is whole rows that hold its valid region.
    LocalViewShapeFits,
    /// An indexed block has exactly the B.IOTs of its schema, and no B.IOS.
    IndexedBindings,
    /// A gather or scatter has a B.IOR, and the fields that an indexed block does not use are zero.
    IndexedScalars,
    /// An indexed block has no CUBE layout code.
    IndexedLayoutCode,
    /// An indexed block has at most 32768 lanes, and its LB2 is a power of two and at least LB0.
    LaneShape,
    /// GMOV's source is allocated on all four PEs.
    PeerSourceOnAllPes,
    /// GMOV's source and destination have one size.
    PeerSizeMatches,
    /// Each of GMOV's four peers is a PE.
    PeerInRange,
}

impl Rule {
    /// Every rule, in order of discriminant.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the rule's identifier.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the rule's condition as a sentence.
    pub fn sentence(self) -> &'static str {
        self.get_documentation().expect("every rule has a doc comment")
    }

    /// Returns the optional unit without which the rule is never checked, or the empty set.
    pub fn get_required_units(self) -> Units {
        if self >= Self::SingleHint {
            Units::INDEXED
        } else if self >= Self::FpatrInMatrixBlock {
            Units::MATRIX
        } else {
            Units::empty()
        }
    }

    /// Returns the fault that a violation of the rule raises.
    pub const fn fault(self) -> Fault {
        match self {
            Self::KnownForm | Self::AssignedSelector => Fault::IllegalInstruction,
            Self::EqualRowCounts | Self::CommonViewOffset | Self::ExecutedForm | Self::SharedModifier => {
                Fault::Unsupported
            }
            Self::BlockOpen
            | Self::SingleCatr
            | Self::SingleDatr
            | Self::SingleDimension
            | Self::SingleIor
            | Self::BindingBeforeLast
            | Self::FourLocalBindings
            | Self::FourSharedBindings
            | Self::DistinctSharedRegisters
            | Self::ModifierFollowsBinder
            | Self::ModifierRole
            | Self::SingleModifier
            | Self::ParentSizeWithInit
            | Self::ReductionOnTileBlock
            | Self::OperandCount
            | Self::LastBinding
            | Self::UnusedScalarFields
            | Self::RearrangementBindings
            | Self::FpatrInMatrixBlock
            | Self::SingleFpatr
            | Self::FpatrBeforeOperands
            | Self::NoReductionOnMatrix
            | Self::FpatrGiven
            | Self::SingleHint
            | Self::ModifierOrder
            | Self::DistinctIndexTile => Fault::BundleControl,
            Self::CommonMask
            | Self::SourceExists
            | Self::SourceOnSelectedPes
            | Self::AttributesApply
            | Self::BindingArrangement
            | Self::NoScalarBinding
            | Self::LocalOperands
            | Self::DimensionsGiven
            | Self::DimensionsNonzero
            | Self::DimensionsAbsent
            | Self::LegalType
            | Self::LegalSecondType
            | Self::SourceType
            | Self::SourceLayout
            | Self::SourceMatchesDimensions
            | Self::SourcesAgree
            | Self::DestinationMatchesSource
            | Self::WholeFractals
            | Self::WellFormedElements
            | Self::WellFormedScalar
            | Self::NonzeroDivisor
            | Self::NoCanonicalize
            | Self::BroadcastShape
            | Self::FlagOperand
            | Self::DiagonalRange
            | Self::GeneratedShape
            | Self::ScaleAndZeroPoint
            | Self::SortWidth
            | Self::MergeShape
            | Self::MergeOrder
            | Self::HistogramByte
            | Self::HistogramFilter
            | Self::RegionInside
            | Self::IndexInRange
            | Self::DistinctIndices
            | Self::FeatureMap
            | Self::ControlWord
            | Self::CubeDirection
            | Self::CubeAttributes
            | Self::CubeBindings
            | Self::SingleSharedOperand
            | Self::SharedRoles
            | Self::SingleIssuer
            | Self::SharedShapeFits
            | Self::SharedSizeMatches
            | Self::SharedPoolHasRoom
            | Self::RewriteDescriptor
            | Self::RewriteMask
            | Self::ReadMatchesRegister
            | Self::ParentDefined
            | Self::InitWhenClosed
            | Self::WriterWhenOpen
            | Self::WriterMatchesInit
            | Self::WriterOffset
            | Self::WriterInsideParent
            | Self::WritersDisjoint
            | Self::LastCoversParent
            | Self::ViewInsideParent
            | Self::ViewIsRectangle
            | Self::ViewHasElements
            | Self::FpatrEnables
            | Self::MatrixTypePair
            | Self::MatrixSharedCount
            | Self::MatrixSourceCount
            | Self::MatrixDestinationCount
            | Self::MatrixLastBinding
            | Self::MatrixUnusedScalars
            | Self::VectorHasOneRow
            | Self::CooperativeDimensions
            | Self::CooperativeMask
            | Self::TransposeOfShared
            | Self::MatrixSharedSource
            | Self::SharedInputType
            | Self::SharedInputLayout
            | Self::SharedInputShape
            | Self::SharedInputViewShape
            | Self::MatrixRowLimit
            | Self::MatrixViewRole
            | Self::AccumulatorAlias
            | Self::AccumulatorSize
            | Self::CScaleAlias
            | Self::ConversionAccumulator
            | Self::QuantWord
            | Self::SlopeWord
            | Self::CScaleForm
            | Self::LocalViewSize
            | Self::LocalViewOfCubeTile
            | Self::LocalViewInsideParent
            | Self::LocalViewShapeFits
            | Self::IndexedBindings
            | Self::IndexedScalars
            | Self::IndexedLayoutCode
            | Self::LaneShape
            | Self::PeerSourceOnAllPes
            | Self::PeerSizeMatches
            | Self::PeerInRange
            | Self::ViewMatchesDestination => Fault::TileLegality,
            Self::HandHasRoom
            | Self::PoolHasRoom
            | Self::LocalViewHandHasRoom
            | Self::LocalViewPoolHasRoom
            | Self::ShapeFits => Fault::TileAllocation,
            Self::AlignedElement => Fault::DataAlignment,
            Self::PermittedElement => Fault::DataPage,
            Self::NoTrapAfterCommit => Fault::BundlePostCommit,
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.sentence())
    }
}

/// A set of rules: bit *i* is `Rule::ALL[i]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleSet([u64; RULE_WORDS]);

const RULE_WORDS: usize = Rule::ALL.len().div_ceil(64);

impl RuleSet {
    /// Returns whether `rule` is in the set.
    pub const fn contains(self, rule: Rule) -> bool {
        self.0[rule as usize / 64] >> (rule as usize % 64) & 1 != 0
    }

    /// Returns the rules that are in `self` or in `other`.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    /// Returns the rules that are in `self` and not in `other`.
    #[inline]
    pub fn difference(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & !other.0[index]))
    }

    /// Iterates over the rules in order of discriminant.
    pub fn iter(self) -> impl Iterator<Item = Rule> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = rest.iter().position(|&word| word != 0)?;
            let rule = Rule::ALL[64 * index + rest[index].trailing_zeros() as usize];
            rest[index] &= rest[index] - 1;
            Some(rule)
        })
    }
}

impl FromIterator<Rule> for RuleSet {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        let mut words = [0; RULE_WORDS];
        for rule in rules {
            words[rule as usize / 64] |= 1 << (rule as usize % 64);
        }
        Self(words)
    }
}

/// The rules that were checked during one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CheckedRules {
    /// The rules that were checked and satisfied.
    pub satisfied: RuleSet,
    /// The violated rule, if any. No rule is checked after a violation.
    pub broken: Option<Rule>,
}

/// A violated rule, with the faulting address if the rule raises a data fault.
#[derive(Clone, Copy, Debug)]
pub(super) struct Violation {
    pub rule: Rule,
    pub address: u64,
}

/// A value, or the rule violation that prevented its computation.
pub(super) type RuleResult<T = ()> = Result<T, Violation>;

/// Checks rules, and records the satisfied ones as a bit set.
#[derive(Debug, Default)]
pub(super) struct RuleChecker([Cell<u64>; RULE_WORDS], Option<Box<DeferredChecks>>);

/// The rules whose violations are recorded and do not stop an evaluation.
#[derive(Debug)]
struct DeferredChecks {
    rules: Vec<Rule>,
    violations: RefCell<Vec<Violation>>,
}

impl RuleChecker {
    /// Creates a checker whose `check_rule` and `check_rule_at` record a violation of one of `rules`, and succeed.
    pub fn with_deferred_rules(rules: Vec<Rule>) -> Self {
        Self(Default::default(), Some(Box::new(DeferredChecks { rules, violations: RefCell::default() })))
    }

    pub fn into_deferred_violations(self) -> Vec<Violation> {
        self.1.map(|deferred| deferred.violations.take()).unwrap_or_default()
    }

    #[cold]
    fn defer_violation(&self, violation: Violation) -> RuleResult {
        let deferred = self.1.as_ref().filter(|deferred| deferred.rules.contains(&violation.rule));
        deferred.ok_or(violation)?.violations.borrow_mut().push(violation);
        Ok(())
    }

    /// Returns the contents of `value`, or a violation of `rule` if `value` is `None`.
    #[inline]
    pub fn check_some<T>(&self, rule: Rule, value: Option<T>) -> RuleResult<T> {
        let value = value.ok_or(Violation { rule, address: 0 })?;
        self.0[rule as usize / 64].update(|word| word | 1 << (rule as usize % 64));
        Ok(value)
    }

    #[inline]
    pub fn check_rule(&self, rule: Rule, is_satisfied: bool) -> RuleResult {
        self.check_rule_at(rule, is_satisfied, 0)
    }

    /// Like `check_rule`, for a rule whose fault reports `address`.
    #[inline]
    pub fn check_rule_at(&self, rule: Rule, is_satisfied: bool, address: u64) -> RuleResult {
        self.check_some(rule, is_satisfied.then_some(()))
            .or_else(|_| self.defer_violation(Violation { rule, address }))
    }

    pub fn into_checked_rules(self, violated_rule: Option<Rule>) -> CheckedRules {
        let satisfied = RuleSet(self.0.map(Cell::into_inner)).difference(violated_rule.into_iter().collect());
        CheckedRules { satisfied, broken: violated_rule }
    }
}
