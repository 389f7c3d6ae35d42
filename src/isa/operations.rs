//! The table of all 85 TEPL operations, and the lookups in it.

use super::Action::*;
use super::Axis::{Column, Row};
use super::DataType::*;
use super::Engine::{Sfu, Vec};
use super::{Action, DataType, Engine, Operation, TypeSet};
use super::{BinaryOp as B, Reduction as R, UnaryOp as U};

const BYTE_TYPES: TypeSet = TypeSet::from_types(&[S8, U8]);
const SEQUENCE_TYPES: TypeSet = TypeSet::from_types(&[S32, S16, U32, U16]);
const INTEGER_TYPES: TypeSet = INDEX_TYPES.union(BYTE_TYPES);
const SORT_TYPES: TypeSet = TypeSet::from_types(&[Fp32, Fp16]);
const COMMON_FLOAT_TYPES: TypeSet = TypeSet::from_types(&[Fp32, Fp16, Bf16]);
const FLOAT_TYPES: TypeSet = COMMON_FLOAT_TYPES.union(TypeSet::from_types(&[Fp64, Tf32, Hf32, E4m3, E5m2]));
const ARG_REDUCTION_TYPES: TypeSet = COMMON_FLOAT_TYPES.union(SEQUENCE_TYPES).union(BYTE_TYPES);
const MOVE_TYPES: TypeSet = TypeSet::ALL.difference(TypeSet::from_types(&[HiF4X2]));
const WHOLE_BYTE_TYPES: TypeSet = MOVE_TYPES.difference(TypeSet::from_types(&[E2m1X2, E1m2X2, S4X2, U4X2]));

/// The types that the arithmetic operations support.
pub const ARITHMETIC_TYPES: TypeSet = FLOAT_TYPES.union(INTEGER_TYPES);
/// The types of TGATHER's and TSCATTER's index tiles.
pub const INDEX_TYPES: TypeSet = SEQUENCE_TYPES.union(TypeSet::from_types(&[S64, U64]));
/// The types that a CUBE tile may have.
pub const CUBE_TYPES: TypeSet = MOVE_TYPES.difference(TypeSet::from_types(&[Fp64, S64, U64]));
/// The types that TCVT can convert to E8M0.
const E8M0_SOURCE_TYPES: TypeSet = COMMON_FLOAT_TYPES;
/// The types that EXPDIF may widen to FP32.
const WIDENING_EXPDIF_TYPES: TypeSet = TypeSet::from_types(&[Fp16, Bf16]);

const fn new_operation(
    mode: u8,
    function: u8,
    name: &'static str,
    engine: Engine,
    action: Action,
    types: TypeSet,
) -> Operation {
    Operation { selector: mode * 32 + function, name, engine, action, types, schema: action.get_schema() }
}

/// Every TEPL operation, in order of selector.
pub static OPERATIONS: [Operation; 85] = [
    new_operation(0, 0, "TADD", Vec, Binary(B::Add), ARITHMETIC_TYPES),
    new_operation(0, 1, "TSUB", Vec, Binary(B::Sub), ARITHMETIC_TYPES),
    new_operation(0, 2, "TMUL", Vec, Binary(B::Mul), ARITHMETIC_TYPES),
    new_operation(0, 3, "TDIV", Sfu, Binary(B::Div), ARITHMETIC_TYPES),
    new_operation(0, 4, "TREM", Sfu, Binary(B::Rem), ARITHMETIC_TYPES),
    new_operation(0, 6, "TAND", Vec, Binary(B::And), INTEGER_TYPES),
    new_operation(0, 7, "TOR", Vec, Binary(B::Or), INTEGER_TYPES),
    new_operation(0, 8, "TXOR", Vec, Binary(B::Xor), INTEGER_TYPES),
    new_operation(0, 9, "TSHL", Vec, Binary(B::Shl), INTEGER_TYPES),
    new_operation(0, 10, "TSHR", Vec, Binary(B::Shr), INTEGER_TYPES),
    new_operation(0, 11, "TMAX", Vec, Binary(B::Max), ARITHMETIC_TYPES),
    new_operation(0, 12, "TMIN", Vec, Binary(B::Min), ARITHMETIC_TYPES),
    new_operation(0, 13, "TCMP", Vec, Compare, ARITHMETIC_TYPES),
    new_operation(0, 15, "TABS", Vec, Unary(U::Abs), ARITHMETIC_TYPES),
    new_operation(0, 16, "TNOT", Vec, Unary(U::Not), INTEGER_TYPES),
    new_operation(0, 17, "TNEG", Vec, Unary(U::Neg), ARITHMETIC_TYPES),
    new_operation(0, 18, "TEXP", Sfu, Unary(U::Exp), FLOAT_TYPES),
    new_operation(0, 19, "TLOG", Sfu, Unary(U::Log), FLOAT_TYPES),
    new_operation(0, 20, "TRECIP", Sfu, Unary(U::Recip), FLOAT_TYPES),
    new_operation(0, 21, "TSQRT", Sfu, Unary(U::Sqrt), FLOAT_TYPES),
    new_operation(0, 22, "TRSQRT", Sfu, Unary(U::Rsqrt), FLOAT_TYPES),
    new_operation(0, 23, "TRELU", Vec, Unary(U::Relu), ARITHMETIC_TYPES),
    new_operation(0, 26, "TSEL", Vec, Select, ARITHMETIC_TYPES),
    new_operation(0, 27, "TCVT", Vec, Convert, TypeSet::ALL),
    new_operation(0, 28, "TFMA", Vec, Fma, ARITHMETIC_TYPES),
    new_operation(1, 0, "TADDS", Vec, BinaryScalar(B::Add), ARITHMETIC_TYPES),
    new_operation(1, 1, "TSUBS", Vec, BinaryScalar(B::Sub), ARITHMETIC_TYPES),
    new_operation(1, 2, "TMULS", Vec, BinaryScalar(B::Mul), ARITHMETIC_TYPES),
    new_operation(1, 3, "TDIVS", Sfu, BinaryScalar(B::Div), ARITHMETIC_TYPES),
    new_operation(1, 4, "TREMS", Sfu, BinaryScalar(B::Rem), ARITHMETIC_TYPES),
    new_operation(1, 6, "TANDS", Vec, BinaryScalar(B::And), INTEGER_TYPES),
    new_operation(1, 7, "TORS", Vec, BinaryScalar(B::Or), INTEGER_TYPES),
    new_operation(1, 8, "TXORS", Vec, BinaryScalar(B::Xor), INTEGER_TYPES),
    new_operation(1, 9, "TSHLS", Vec, BinaryScalar(B::Shl), INTEGER_TYPES),
    new_operation(1, 10, "TSHRS", Vec, BinaryScalar(B::Shr), INTEGER_TYPES),
    new_operation(1, 11, "TMAXS", Vec, BinaryScalar(B::Max), ARITHMETIC_TYPES),
    new_operation(1, 12, "TMINS", Vec, BinaryScalar(B::Min), ARITHMETIC_TYPES),
    new_operation(1, 13, "TCMPS", Vec, CompareScalar, ARITHMETIC_TYPES),
    new_operation(1, 26, "TSELS", Vec, SelectScalar, ARITHMETIC_TYPES),
    new_operation(1, 27, "TEXPANDS", Vec, Fill, ARITHMETIC_TYPES),
    new_operation(2, 0, "TROWSUM", Sfu, Reduce(Row, R::Sum), ARITHMETIC_TYPES),
    new_operation(2, 1, "TROWMAX", Sfu, Reduce(Row, R::Max), ARITHMETIC_TYPES),
    new_operation(2, 2, "TROWMIN", Sfu, Reduce(Row, R::Min), ARITHMETIC_TYPES),
    new_operation(2, 3, "TROWPROD", Sfu, Reduce(Row, R::Prod), ARITHMETIC_TYPES),
    new_operation(2, 4, "TROWEXPAND", Sfu, Broadcast(Row), ARITHMETIC_TYPES),
    new_operation(2, 5, "TROWEXPANDADD", Sfu, Expand(Row, B::Add), ARITHMETIC_TYPES),
    new_operation(2, 6, "TROWEXPANDSUB", Sfu, Expand(Row, B::Sub), ARITHMETIC_TYPES),
    new_operation(2, 7, "TROWEXPANDMUL", Sfu, Expand(Row, B::Mul), ARITHMETIC_TYPES),
    new_operation(2, 8, "TROWEXPANDDIV", Sfu, Expand(Row, B::Div), ARITHMETIC_TYPES),
    new_operation(2, 9, "TROWEXPANDMAX", Sfu, Expand(Row, B::Max), ARITHMETIC_TYPES),
    new_operation(2, 10, "TROWEXPANDMIN", Sfu, Expand(Row, B::Min), ARITHMETIC_TYPES),
    new_operation(2, 11, "TROWEXPANDEXPDIF", Sfu, ExpDif(Row), COMMON_FLOAT_TYPES),
    new_operation(2, 12, "TROWARGMAX", Sfu, Reduce(Row, R::ArgMax), ARG_REDUCTION_TYPES),
    new_operation(2, 13, "TROWARGMIN", Sfu, Reduce(Row, R::ArgMin), ARG_REDUCTION_TYPES),
    new_operation(2, 16, "TCOLSUM", Sfu, Reduce(Column, R::Sum), ARITHMETIC_TYPES),
    new_operation(2, 17, "TCOLMAX", Sfu, Reduce(Column, R::Max), ARITHMETIC_TYPES),
    new_operation(2, 18, "TCOLMIN", Sfu, Reduce(Column, R::Min), ARITHMETIC_TYPES),
    new_operation(2, 19, "TCOLPROD", Sfu, Reduce(Column, R::Prod), ARITHMETIC_TYPES),
    new_operation(2, 20, "TCOLEXPAND", Sfu, Broadcast(Column), ARITHMETIC_TYPES),
    new_operation(2, 21, "TCOLEXPANDADD", Sfu, Expand(Column, B::Add), ARITHMETIC_TYPES),
    new_operation(2, 22, "TCOLEXPANDSUB", Sfu, Expand(Column, B::Sub), ARITHMETIC_TYPES),
    new_operation(2, 23, "TCOLEXPANDMUL", Sfu, Expand(Column, B::Mul), ARITHMETIC_TYPES),
    new_operation(2, 24, "TCOLEXPANDDIV", Sfu, Expand(Column, B::Div), ARITHMETIC_TYPES),
    new_operation(2, 25, "TCOLEXPANDMAX", Sfu, Expand(Column, B::Max), ARITHMETIC_TYPES),
    new_operation(2, 26, "TCOLEXPANDMIN", Sfu, Expand(Column, B::Min), ARITHMETIC_TYPES),
    new_operation(2, 27, "TCOLEXPANDEXPDIF", Sfu, ExpDif(Column), COMMON_FLOAT_TYPES),
    new_operation(2, 28, "TCOLARGMAX", Sfu, Reduce(Column, R::ArgMax), ARG_REDUCTION_TYPES),
    new_operation(2, 29, "TCOLARGMIN", Sfu, Reduce(Column, R::ArgMin), ARG_REDUCTION_TYPES),
    new_operation(3, 0, "TCONCAT", Sfu, Concat, MOVE_TYPES),
    new_operation(3, 2, "TEXTRACT", Sfu, Extract, MOVE_TYPES),
    new_operation(3, 3, "TINSERT", Sfu, Insert, MOVE_TYPES),
    new_operation(3, 4, "TIMG2COL", Sfu, ImageToColumn, TypeSet::NONE),
    new_operation(3, 6, "TCI", Sfu, Sequence, SEQUENCE_TYPES),
    new_operation(3, 7, "TTRI", Sfu, Triangle, SEQUENCE_TYPES.union(SORT_TYPES)),
    new_operation(3, 8, "THISTOGRAM", Sfu, Histogram, TypeSet::from_types(&[U16, U32])),
    new_operation(3, 10, "TQUANT", Sfu, Quantize, TypeSet::from_types(&[Fp32])),
    new_operation(3, 11, "TDEQUANT", Sfu, Dequantize, BYTE_TYPES),
    new_operation(3, 12, "TSORT", Sfu, Sort, SORT_TYPES),
    new_operation(3, 13, "TMRGSORT", Sfu, MergeSort, SORT_TYPES),
    new_operation(3, 15, "TGATHER", Sfu, Gather, WHOLE_BYTE_TYPES),
    new_operation(3, 16, "TSCATTER", Sfu, Scatter, WHOLE_BYTE_TYPES),
    new_operation(3, 21, "TPERMUTE", Sfu, Permute, CUBE_TYPES),
    new_operation(3, 22, "TSHUF", Sfu, Shuffle, CUBE_TYPES),
    new_operation(3, 23, "TPACK", Sfu, Pack, TypeSet::from_types(&[U32])),
    new_operation(3, 24, "TUNPACK", Sfu, Unpack, TypeSet::from_types(&[U32])),
];

/// The index in `OPERATIONS` of each selector, or `u8::MAX` if the selector is unassigned.
static INDEX_BY_SELECTOR: [u8; 128] = {
    let mut indices = [u8::MAX; 128];
    let mut index = 0;
    while index < OPERATIONS.len() {
        indices[OPERATIONS[index].selector as usize] = index as u8;
        index += 1;
    }
    indices
};

impl Operation {
    /// Returns the operation with `selector`, or `None` if `selector` is unassigned.
    #[inline]
    pub fn from_selector(selector: u8) -> Option<&'static Self> {
        OPERATIONS.get(usize::from(*INDEX_BY_SELECTOR.get(usize::from(selector))?))
    }

    /// Returns the operation called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name.eq_ignore_ascii_case(name))
    }

    /// Returns the operation's index in [`OPERATIONS`].
    pub fn get_index(&self) -> usize {
        usize::from(INDEX_BY_SELECTOR[usize::from(self.selector)])
    }

    /// Returns the result types that `B.DATR` may select if the `BSTART` type is `ty`, a member of `types`.
    /// For an operation without a second type, the set contains only `ty`.
    pub const fn get_result_types(&self, ty: DataType) -> TypeSet {
        match self.action {
            Action::Convert if E8M0_SOURCE_TYPES.contains(ty) => TypeSet::ALL,
            Action::Convert => TypeSet::ALL.difference(TypeSet::from_types(&[DataType::E8m0])),
            Action::ExpDif(_) if WIDENING_EXPDIF_TYPES.contains(ty) => {
                TypeSet::from_types(&[ty, DataType::Fp32])
            }
            Action::Histogram => TypeSet::from_types(&[DataType::U32]),
            Action::Quantize => TypeSet::from_types(&[DataType::S8, DataType::U8]),
            Action::Dequantize => TypeSet::from_types(&[DataType::Fp32]),
            _ => TypeSet::from_types(&[ty]),
        }
    }
}
