//! The test plan: the operations to check, and the input cases of each.

use crate::corners::CornerCaseGenerator;
use crate::operation::{ElementFunction, OperandCase, TypedOperation, get_low_mask};
use pto_cosim::isa::DataType::{self, *};
use pto_cosim::numeric::{BinaryOp, Comparison, Rounding, RoundingControl, UnaryOp};

const FLOAT_TYPES: [DataType; 8] = [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4m3, E5m2];

/// Returns every legal combination of function and data type.
pub fn list_operations() -> impl Iterator<Item = TypedOperation> {
    let unary = UnaryOp::ALL.iter().copied().map(ElementFunction::Unary);
    let binary = BinaryOp::ALL.iter().copied().map(ElementFunction::Binary);
    let compare = Comparison::ALL.iter().copied().map(ElementFunction::Compare);
    let controls = Rounding::ALL
        .iter()
        .flat_map(|&rounding| [false, true].map(|saturate| RoundingControl { rounding, saturate }));
    let convert = controls.flat_map(|control| DataType::ALL.map(|to| ElementFunction::Convert(to, control)));
    let functions = unary.chain(binary).chain(compare).chain([ElementFunction::Fma]).chain(convert);
    functions.flat_map(|function| DataType::ALL.map(|ty| TypedOperation { function, ty })).filter(is_legal)
}

fn is_legal(&TypedOperation { function, ty }: &TypedOperation) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let (is_float, is_integer) = (FLOAT_TYPES.contains(&ty), !ty.is_float() && ty.get_bit_width() >= 8);
    match function {
        ElementFunction::Convert(to, _) => to != E8m0 || matches!(ty, Fp32 | Fp16 | Bf16),
        ElementFunction::Unary(Exp | Log | Recip | Sqrt | Rsqrt) => is_float,
        ElementFunction::Unary(Not) | ElementFunction::Binary(And | Or | Xor | Shl | Shr) => is_integer,
        _ => is_float || is_integer,
    }
}

/// Returns the total width in bits of the operands of `operation`.
pub fn count_operand_bits(operation: TypedOperation) -> u32 {
    operation.ty.get_bit_width() * operation.get_arity() as u32
}

/// Returns every case of `operation` that does not fault.
pub fn enumerate_cases(operation: TypedOperation) -> impl Iterator<Item = OperandCase> {
    let width = operation.ty.get_bit_width();
    let case = move |n: u64| [0, 1, 2].map(|operand| n.unbounded_shr(operand * width) & get_low_mask(width));
    // TF32 and HF32 have low bits that are always zero.
    let step = match operation.ty {
        Tf32 => 1 << 13,
        Hf32 => 1 << 12,
        _ => 1,
    };
    (0..=get_low_mask(count_operand_bits(operation)))
        .step_by(step)
        .map(case)
        .filter(move |&case| operation.accepts_case(case))
}

/// A group of operations whose case counts are reported together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckGroup {
    /// Every input of a unary operation on 16 bits or fewer, or on TF32 or HF32.
    Unary,
    /// Every input of a binary operation or a comparison on 8 bits.
    Binary,
    /// Every input of an FMA on an 8-bit float.
    Ternary,
    /// Every input of a conversion from 16 bits or fewer.
    NarrowConversion,
    /// Corner cases of ADD, MUL, DIV, FMA and SQRT in FP32 and FP64.
    BasicArithmetic,
    /// Corner cases of every other operation.
    Other,
    /// Corner cases of every other conversion.
    WideConversion,
}

impl CheckGroup {
    /// Every group.
    pub const ALL: [Self; 7] = [
        Self::Unary,
        Self::Binary,
        Self::Ternary,
        Self::NarrowConversion,
        Self::BasicArithmetic,
        Self::Other,
        Self::WideConversion,
    ];

    /// The groups that are checked on every input.
    pub const EXHAUSTIVE: [Self; 4] = [Self::Unary, Self::Binary, Self::Ternary, Self::NarrowConversion];

    /// Returns the group that contains `operation`.
    pub fn from_operation(operation: TypedOperation) -> Self {
        use {BinaryOp::*, ElementFunction::*};
        let (ty, is_narrow) = (operation.ty, count_operand_bits(operation) <= 16);
        match operation.function {
            Convert(..) if is_narrow => Self::NarrowConversion,
            Convert(..) => Self::WideConversion,
            Unary(_) if is_narrow || matches!(ty, Tf32 | Hf32) => Self::Unary,
            _ if is_narrow => Self::Binary,
            Fma if matches!(ty, E4m3 | E5m2) => Self::Ternary,
            Binary(Add | Mul | Div) | Fma | Unary(UnaryOp::Sqrt) if matches!(ty, Fp32 | Fp64) => {
                Self::BasicArithmetic
            }
            _ => Self::Other,
        }
    }

    /// Returns the description of the group for the report.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Unary => "unary, up to 16 bits and TF32 and HF32: every input",
            Self::Binary => "binary and comparisons, 8 bits: every input",
            Self::Ternary => "FMA, E4M3 and E5M2: every input",
            Self::NarrowConversion => "TCVT from up to 16 bits: every input",
            Self::BasicArithmetic => "FP32 and FP64 ADD, MUL, DIV, FMA, SQRT: corners",
            Self::Other => "all other operations and types: corners",
            Self::WideConversion => "TCVT from 32 and 64 bits: corners",
        }
    }

    /// Returns the operations in the group.
    pub fn list_operations(self) -> impl Iterator<Item = TypedOperation> {
        list_operations().filter(move |&operation| Self::from_operation(operation) == self)
    }
}

/// Returns the cases of `operation` for the long run: every input, or corner cases generated from `seed`.
pub fn gen_long_run_cases(operation: TypedOperation, seed: u64) -> Box<dyn Iterator<Item = OperandCase>> {
    let count = match CheckGroup::from_operation(operation) {
        CheckGroup::BasicArithmetic => 10_000_000,
        CheckGroup::Other if operation.ty.is_float() => 500_000,
        CheckGroup::Other => 50_000,
        CheckGroup::WideConversion => 10_000,
        _ => return Box::new(enumerate_cases(operation)),
    };
    Box::new(CornerCaseGenerator::new(operation, seed).take(count))
}
