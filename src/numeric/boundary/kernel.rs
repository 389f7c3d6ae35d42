//! The element operations that round, and their exact and rounded results.

use crate::isa::{Action, DataType, Flags, OPERATIONS, Operation};
use crate::numeric::format::decode_element;
use crate::numeric::real::{ElementValue, Real};
use crate::numeric::{
    BinaryOp, NumericOptions, QuantizationParams, Reduction, Rounding, RoundingControl, UnaryOp,
    convert_element, elementary,
};
use std::fmt;

/// The bit patterns of one element's operands, in binding order. Unused entries are zero. TQUANT and TDEQUANT
/// have the element, the FP32 scale and the sign-extended zero point.
pub type Operands = [u64; 3];

/// The function that a [`Kernel`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
#[allow(missing_docs, reason = "each variant is the operation of the same name")]
pub enum Function {
    Mul,
    Div,
    Fma,
    Add,
    Sub,
    Rem,
    Recip,
    Sqrt,
    Rsqrt,
    Exp,
    Log,
    ExpDif,
    Quantize,
    Dequantize,
    Convert,
}

impl Function {
    /// Returns the function that `action` applies to its elements, or `None` if `action` never rounds.
    pub fn from_action(action: Action) -> Option<Self> {
        Some(match action {
            Action::Binary(op) | Action::BinaryScalar(op) | Action::Expand(_, op) => match op {
                BinaryOp::Add => Self::Add,
                BinaryOp::Sub => Self::Sub,
                BinaryOp::Mul => Self::Mul,
                BinaryOp::Div => Self::Div,
                BinaryOp::Rem => Self::Rem,
                _ => return None,
            },
            Action::Reduce(_, Reduction::Sum) => Self::Add,
            Action::Reduce(_, Reduction::Prod) => Self::Mul,
            Action::Unary(UnaryOp::Recip) => Self::Recip,
            Action::Unary(UnaryOp::Sqrt) => Self::Sqrt,
            Action::Unary(UnaryOp::Rsqrt) => Self::Rsqrt,
            Action::Unary(UnaryOp::Exp) => Self::Exp,
            Action::Unary(UnaryOp::Log) => Self::Log,
            Action::Fma => Self::Fma,
            Action::ExpDif(_) => Self::ExpDif,
            Action::Quantize => Self::Quantize,
            Action::Dequantize => Self::Dequantize,
            Action::Convert => Self::Convert,
            _ => return None,
        })
    }

    /// Returns the number of operands that have the kernel's source type.
    pub fn count_sources(self) -> usize {
        match self {
            Self::Fma => 3,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem | Self::ExpDif => 2,
            _ => 1,
        }
    }

    /// Returns whether the function takes a rounding mode.
    pub fn is_conversion(self) -> bool {
        matches!(self, Self::Convert | Self::Quantize | Self::Dequantize)
    }
}

/// An element operation with its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kernel {
    /// The function.
    pub function: Function,
    /// The type of the source elements.
    pub source_type: DataType,
    /// The type of the result.
    pub result_type: DataType,
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, source_type, result_type } = self;
        if source_type == result_type && !function.is_conversion() {
            write!(f, "{function} in {source_type}")
        } else {
            write!(f, "{function} from {source_type} to {result_type}")
        }
    }
}

impl Kernel {
    /// Returns the kernel of `action` with the given types, or `None` if `action` does not round in them.
    pub fn from_action(action: Action, source_type: DataType, result_type: DataType) -> Option<Self> {
        Function::from_action(action)
            .filter(|function| function.is_conversion() || source_type.is_float())
            .map(|function| Self { function, source_type, result_type })
    }

    /// Iterates over the kernels of the legal blocks of `operation`.
    pub fn iter_for_operation(operation: &Operation) -> impl Iterator<Item = Self> {
        operation.types.iter().flat_map(move |source_type| {
            let result_types = operation.get_result_types(source_type).iter();
            result_types.filter_map(move |ty| Self::from_action(operation.action, source_type, ty))
        })
    }

    /// Returns the rounding mode that RMode 0 selects.
    pub fn get_default_rounding(self) -> Rounding {
        match self.function {
            Function::Convert => Rounding::get_conversion_default(self.source_type, self.result_type),
            _ => Rounding::NearestEven,
        }
    }

    /// Returns the kernels of all legal blocks, sorted.
    pub fn list_all() -> Vec<Self> {
        let mut kernels: Vec<_> = OPERATIONS.iter().flat_map(Self::iter_for_operation).collect();
        kernels.sort_unstable();
        kernels.dedup();
        kernels
    }

    /// Returns the model's result and flags for `operands`. Only conversions use `control`.
    pub fn evaluate_case(self, operands: Operands, control: RoundingControl) -> (u64, Flags) {
        self.evaluate_with_options(NumericOptions::default(), operands, control)
    }

    /// As [`Kernel::evaluate_case`], with a DUT's numeric `options`.
    pub fn evaluate_with_options(
        self,
        options: NumericOptions,
        operands: Operands,
        control: RoundingControl,
    ) -> (u64, Flags) {
        let (Self { source_type: from, result_type: to, .. }, [a, b, c]) = (self, operands);
        let mut raised = Flags::default();
        let flags = &mut raised;
        let params = QuantizationParams { scale: b as u32, zero_point: c as i32 };
        let result = match self.function {
            Function::Add => options.compute_binary(BinaryOp::Add, to, a, b, flags),
            Function::Sub => options.compute_binary(BinaryOp::Sub, to, a, b, flags),
            Function::Mul => options.compute_binary(BinaryOp::Mul, to, a, b, flags),
            Function::Div => options.compute_binary(BinaryOp::Div, to, a, b, flags),
            Function::Rem => options.compute_binary(BinaryOp::Rem, to, a, b, flags),
            Function::Fma => options.compute_fma(to, a, b, c, flags),
            Function::Recip => options.compute_unary(UnaryOp::Recip, to, a, flags),
            Function::Sqrt => options.compute_unary(UnaryOp::Sqrt, to, a, flags),
            Function::Rsqrt => options.compute_unary(UnaryOp::Rsqrt, to, a, flags),
            Function::Exp => options.compute_unary(UnaryOp::Exp, to, a, flags),
            Function::Log => options.compute_unary(UnaryOp::Log, to, a, flags),
            Function::ExpDif => {
                options.compute_unary(UnaryOp::Exp, to, self.subtract_widened(options, a, b, flags), flags)
            }
            Function::Quantize => options.quantize_element(to, params, control, a, flags),
            Function::Dequantize => options.dequantize_element(from, params, control.rounding, a, flags),
            Function::Convert => options.convert_element(from, to, control, a, flags),
        };
        (result, raised)
    }

    /// Returns EXPDIF's rounded difference `left - right` in the result type.
    fn subtract_widened(self, options: NumericOptions, left: u64, right: u64, flags: &mut Flags) -> u64 {
        let [left, right] = [left, right].map(|bits| {
            convert_element(
                self.source_type,
                self.result_type,
                RoundingControl::ARITHMETIC,
                options.flush_input(self.source_type, bits),
                flags,
            )
        });
        options.compute_binary(BinaryOp::Sub, self.result_type, left, right, flags)
    }

    /// Returns the result before its last rounding, or `None` if an operand or the result is not finite.
    pub(super) fn compute_exact_result(self, operands: Operands) -> Option<Real> {
        let source = |index: usize| decode_finite(self.source_type, operands[index]);
        let (scale, zero_point) =
            (|| decode_finite(DataType::Fp32, operands[1]), || Real::from(i128::from(operands[2] as i32)));
        let nonzero = |x: &Real| !x.is_zero();
        let positive = |x: Real| Some(x).filter(|x| !x.is_zero() && !x.negative);
        let x = source(0)?;
        Some(match self.function {
            Function::Add => x + source(1)?,
            Function::Sub => x + -source(1)?,
            Function::Mul => x * source(1)?,
            Function::Div => x / source(1).filter(nonzero)?,
            Function::Rem => x.compute_floored_remainder(source(1).filter(nonzero)?),
            Function::Fma => x * source(1)? + source(2)?,
            Function::Recip => Real::ONE / Some(x).filter(nonzero)?,
            Function::Sqrt if x.is_zero() => x,
            Function::Sqrt => positive(x)?.compute_sqrt(),
            Function::Rsqrt => positive(x)?.compute_rsqrt(),
            Function::Exp => elementary::compute_exp(x),
            Function::Log => elementary::compute_log(positive(x)?),
            Function::ExpDif => {
                let difference = self.subtract_widened(
                    NumericOptions::default(),
                    operands[0],
                    operands[1],
                    &mut Flags::default(),
                );
                elementary::compute_exp(decode_finite(self.result_type, difference)?)
            }
            Function::Quantize => x * scale()? + zero_point(),
            Function::Dequantize => (x + -zero_point()).truncate_significand(53) * scale()?,
            Function::Convert if self.result_type == DataType::E8m0 => positive(x)?,
            Function::Convert => x,
        })
    }
}

/// Returns the value of the element `bits` of `ty`, or `None` for an infinity or a NaN.
pub(super) fn decode_finite(ty: DataType, bits: u64) -> Option<Real> {
    match decode_element(ty, bits) {
        ElementValue::Finite(x) => Some(x),
        _ => None,
    }
}
