//! Classifies blocks by the effect of `B.DATR` type 0, for the generator and for coverage.

use crate::isa::{AttributeSet, BlockKind};

/// A kind of block that takes no second type, classified by the effect of type 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray)]
pub enum TypeZeroClass {
    #[strum(serialize = "a Local TLOAD")]
    LocalLoad,
    #[strum(serialize = "a Local TMOV")]
    LocalMove,
    #[strum(serialize = "a TEPL operation that executes in its result's type")]
    Overridden,
    #[strum(serialize = "a TMOV from Shared")]
    MoveFromShared,
    #[strum(serialize = "a TEPL operation whose sources have the BSTART's type")]
    Matched,
    #[strum(serialize = "a Shared TLOAD")]
    SharedLoad,
    #[strum(serialize = "a TMOV to Shared")]
    MoveToShared,
    #[strum(serialize = "a TSTORE")]
    Store,
    #[strum(serialize = "a TEPL operation whose sources give its result's type")]
    SourceTyped,
}

impl TypeZeroClass {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

impl TypeZeroClass {
    /// Returns the class of a block of `op`, or `None` if `op` takes a second type. `shared_size_code` is
    /// that of the block's `B.IOS`, if it has one.
    pub fn classify_block(op: BlockKind, shared_size_code: Option<u8>) -> Option<Self> {
        Some(match (op, shared_size_code) {
            _ if op.get_schema().attributes.contains(AttributeSet::TYPE) => return None,
            (BlockKind::Std | BlockKind::Matrix(_) | BlockKind::Indexed(_), _) => return None,
            (BlockKind::Tload, None) => Self::LocalLoad,
            (BlockKind::Tload, Some(_)) => Self::SharedLoad,
            (BlockKind::Tstore, _) => Self::Store,
            (BlockKind::Tmov, None) => Self::LocalMove,
            (BlockKind::Tmov, Some(0)) => Self::MoveFromShared,
            (BlockKind::Tmov, Some(_)) => Self::MoveToShared,
            (BlockKind::Tepl(operation), _) if operation.action.executes_in_result_type() => Self::Overridden,
            (BlockKind::Tepl(operation), _) if operation.action.ignores_type_zero() => Self::SourceTyped,
            (BlockKind::Tepl(_), _) => Self::Matched,
        })
    }

    /// Returns whether the block executes in FP64 instead of its `BSTART`'s type.
    pub fn overrides_type(self) -> bool {
        matches!(self, Self::LocalLoad | Self::LocalMove | Self::Overridden)
    }

    /// Returns whether the block commits only if its `BSTART`'s type is FP64.
    pub fn requires_fp64(self) -> bool {
        matches!(self, Self::MoveFromShared | Self::Matched)
    }

    /// Returns whether type 0 has no effect on the block.
    pub fn is_ignored(self) -> bool {
        !self.overrides_type() && !self.requires_fp64()
    }
}
