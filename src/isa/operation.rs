//! The definition of a TEPL operation: its engine, action, types and schema.

use super::schema::{BINARY, NULLARY, TERNARY, TWO_RESULTS, UNARY};
use super::{AttributeSet, DimensionMode, IorPresence, Schema, TypeSet};
use super::{BinaryOp, Reduction, UnaryOp};

/// The unit that executes an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
pub enum Engine {
    /// The vector engine.
    #[strum(serialize = "VEC")]
    Vec,
    /// The special function unit.
    #[strum(serialize = "SFU")]
    Sfu,
}

impl Engine {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Whether a reduction or broadcast has one value for each row or for each column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// One value for each row.
    Row,
    /// One value for each column.
    Column,
}

/// The computation of an operation. Each variant lists its sources and scalars in binding order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// An elementwise operation on a left tile and a right tile.
    Binary(BinaryOp),
    /// An elementwise operation on a left tile and a right scalar.
    BinaryScalar(BinaryOp),
    /// An elementwise operation on one tile.
    Unary(UnaryOp),
    /// An elementwise `left * right + addend` on three tiles.
    Fma,
    /// Compares a left tile with a right tile, and writes a predicate tile.
    Compare,
    /// Compares a tile with a scalar, and writes a predicate tile.
    CompareScalar,
    /// Selects by a predicate tile: from the second source where the bit is 1, else from the third.
    Select,
    /// Selects by a predicate tile: from the second source where the bit is 1, else a scalar.
    SelectScalar,
    /// Writes a scalar to every element.
    Fill,
    /// Converts a tile to another type or layout.
    Convert,
    /// Reduces each row or each column to one element.
    Reduce(Axis, Reduction),
    /// Broadcasts a column or a row over the destination.
    Broadcast(Axis),
    /// An elementwise operation on a left tile and a broadcast column or row.
    Expand(Axis, BinaryOp),
    /// The exponential of the difference between a tile and a broadcast column or row.
    ExpDif(Axis),
    /// Concatenates the columns of two tiles.
    Concat,
    /// Extracts the region of a tile that starts at row LB0 and column LB1.
    Extract,
    /// Copies the first tile, and overwrites the region at row LB0 and column LB1 with the second tile.
    Insert,
    /// TIMG2COL, which is always illegal because no command installs the feature map that it requires.
    ImageToColumn,
    /// Generates consecutive integers. The scalars are the start value, and 1 for descending order.
    Sequence,
    /// Generates a triangular matrix of ones. The scalars are the diagonal offset, and 1 for the upper
    /// triangle.
    Triangle,
    /// Computes each row's cumulative histogram of one byte, over the elements whose higher bytes match a
    /// filter tile.
    Histogram,
    /// Quantizes FP32 to 8-bit integers. The scalars are the scale and the zero point.
    Quantize,
    /// Dequantizes 8-bit integers to FP32. The scalars are the scale and the zero point.
    Dequantize,
    /// Sorts each group of each row, and writes the values and their original indices. The scalar is 1 for
    /// descending order.
    Sort,
    /// Merges two sorted rows. The scalar is 1 for descending order.
    MergeSort,
    /// Gathers a tile's elements from the rows that an index tile selects.
    Gather,
    /// Scatters a tile's elements to the rows that an index tile selects.
    Scatter,
    /// Selects bytes from two CUBE tiles, by the indices in a third tile.
    Permute,
    /// Moves the words of a CUBE tile between rows, as a tile of lane indices and a control word specify.
    Shuffle,
    /// Concatenates the low bytes of the words of two CUBE tiles, as a control word specifies.
    Pack,
    /// Extracts from each word of a CUBE tile the bytes that a control word specifies.
    Unpack,
}

impl Action {
    /// Returns whether this is one of the four rearrangements of CUBE tiles.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Permute | Self::Shuffle | Self::Pack | Self::Unpack)
    }

    /// Whether `B.DATR` type 0 makes the whole operation FP64, whatever the `BSTART`'s type. These
    /// operations compare their sources only with their destination.
    pub const fn executes_in_result_type(self) -> bool {
        use Action::*;
        matches!(
            self,
            Binary(_)
                | Unary(_)
                | Fma
                | Fill
                | Sequence
                | Triangle
                | Extract
                | Insert
                | Gather
                | Scatter
                | ImageToColumn
        )
    }

    /// Whether `B.DATR` type 0 has no effect, because the result's type follows from the sources.
    pub const fn ignores_type_zero(self) -> bool {
        use Action::{Compare, CompareScalar, Concat, MergeSort, Reduce, Sort};
        self.is_cube() || matches!(self, Compare | CompareScalar | Reduce(..) | Concat | Sort | MergeSort)
    }

    pub(super) const fn get_schema(self) -> Schema {
        use AttributeSet as A;
        use BinaryOp::{And, Or, Shl, Shr, Xor};
        use DimensionMode::{Absent, Explicit, GroupWidth, Ignored, Inherited};
        use IorPresence::{Forbidden, Required};
        use UnaryOp::{Abs, Neg, Not, Relu};
        const COMPARE_FIELDS: A = A::PAD.union(A::COMPARISON);
        const ROUND_FIELDS: A = A::TYPE.union(A::ROUNDING);
        const CONVERT_FIELDS: A =
            ROUND_FIELDS.union(A::SATURATE).union(A::PAD).union(A::CANONICALIZE).union(A::LAYOUT);
        match self {
            Self::Binary(And | Or | Xor | Shl | Shr) => {
                Schema::new(BINARY, Inherited, A::PAD).with_any_arrangement()
            }
            Self::Binary(_) => Schema::new(BINARY, Explicit, A::PAD),
            Self::BinaryScalar(_) => Schema::new(UNARY, Explicit, A::PAD).with_scalar_count(1),
            Self::Unary(Abs | Not | Neg | Relu) => Schema::new(UNARY, Explicit, A::PAD),
            Self::Unary(_) => Schema::new(UNARY, Inherited, A::PAD).with_any_arrangement(),
            Self::Fma | Self::Select => Schema::new(TERNARY, Explicit, A::PAD).with_ior_presence(Forbidden),
            Self::Compare => Schema::new(BINARY, Explicit, COMPARE_FIELDS).with_ior_presence(Forbidden),
            Self::CompareScalar => Schema::new(UNARY, Explicit, COMPARE_FIELDS).with_scalar_count(1),
            Self::SelectScalar => Schema::new(BINARY, Explicit, A::PAD).with_scalar_count(1),
            Self::Fill => Schema::new(NULLARY, Explicit, A::PAD).with_scalar_count(1),
            Self::Convert => Schema::new(UNARY, Explicit, CONVERT_FIELDS).with_ior_presence(Forbidden),
            Self::Reduce(..) | Self::Broadcast(_) => {
                Schema::new(UNARY, Explicit, A::PAD).with_ior_presence(Forbidden)
            }
            Self::Expand(..) => Schema::new(BINARY, Explicit, A::PAD).with_ior_presence(Forbidden),
            Self::ExpDif(_) => {
                Schema::new(BINARY, Explicit, A::PAD.union(A::TYPE)).with_ior_presence(Forbidden)
            }
            Self::Concat | Self::Insert | Self::Gather | Self::Scatter => {
                Schema::new(BINARY, Inherited, A::LAYOUT).with_any_arrangement()
            }
            Self::Extract => Schema::new(UNARY, Inherited, A::LAYOUT).with_any_arrangement(),
            Self::ImageToColumn => Schema::new(UNARY, Inherited, A::empty()).with_any_arrangement(),
            Self::Sequence | Self::Triangle => {
                Schema::new(NULLARY, Explicit, A::empty()).with_scalar_count(2)
            }
            Self::Histogram => Schema::new(BINARY, Absent, A::PAD.union(A::TYPE)),
            Self::Quantize => {
                Schema::new(UNARY, Explicit, ROUND_FIELDS.union(A::SATURATE)).with_scalar_count(2)
            }
            Self::Dequantize => Schema::new(UNARY, Explicit, ROUND_FIELDS).with_scalar_count(2),
            Self::Sort => {
                Schema::new(TWO_RESULTS, GroupWidth, A::empty()).with_scalar_count(1).with_any_arrangement()
            }
            Self::MergeSort => {
                Schema::new(BINARY, Absent, A::empty()).with_scalar_count(1).with_any_arrangement()
            }
            Self::Permute => Schema::new(TERNARY, Ignored, A::LAYOUT).with_ior_presence(Forbidden),
            Self::Shuffle | Self::Pack => {
                Schema::new(BINARY, Ignored, A::LAYOUT).with_scalar_count(1).with_ior_presence(Required)
            }
            Self::Unpack => {
                Schema::new(UNARY, Ignored, A::LAYOUT).with_scalar_count(1).with_ior_presence(Required)
            }
        }
    }
}

/// One row of the table of operations.
#[derive(Debug, Eq)]
pub struct Operation {
    /// The TEPL selector: Mode * 32 + Function.
    pub selector: u8,
    /// The operation's name in the specification.
    pub name: &'static str,
    /// The engine that executes the operation.
    pub engine: Engine,
    /// The computation that the operation performs.
    pub action: Action,
    /// The `BSTART` data types with which the operation can commit.
    pub types: TypeSet,
    /// The required structure of a legal block.
    pub schema: Schema,
}

/// The selector identifies an operation.
impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.selector == other.selector
    }
}
