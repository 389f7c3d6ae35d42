//! The numeric choices of a DUT, and arithmetic on one element under those choices.
//!
//! `docs/numerics.md` defines each choice. `bulk::options` has the methods that take slices.

use super::convert::{self, QuantizationParams};
use super::format::{Coding, FloatFormat, decode_element, encode_integer, get_integer_range, get_low_mask};
use super::real::{ElementValue, Real};
use super::round::round_to_integer;
use super::{BinaryOp, Comparison, Rounding, RoundingControl, UnaryOp, element, general};
use crate::isa::{DataType, Flags};
use strum::{IntoStaticStr, VariantArray};

/// Which subnormal numbers are replaced by zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Subnormals {
    /// None, as in IEEE 754.
    #[default]
    Keep,
    /// Both operands and results.
    Flush,
    /// Operands. Each is read as a zero of its sign, and raises no flag.
    FlushInputs,
    /// Results. Each tiny result becomes a zero of its sign, and raises UF and NX.
    FlushResults,
}

impl Subnormals {
    /// Returns whether subnormal operands are read as zero.
    pub const fn flushes_inputs(self) -> bool {
        matches!(self, Self::Flush | Self::FlushInputs)
    }

    /// Returns whether tiny results are replaced by zero.
    pub const fn flushes_results(self) -> bool {
        matches!(self, Self::Flush | Self::FlushResults)
    }
}

/// The NaN that an operation returns for a NaN operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum NanResult {
    /// The canonical NaN of the result type.
    #[default]
    Canonical,
    /// The first NaN operand, made quiet.
    Propagate,
}

/// When a result is compared with the smallest normal number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Tininess {
    /// After rounding with an unbounded exponent.
    #[default]
    After,
    /// Before rounding.
    Before,
}

/// The result of converting a NaN or an out-of-range number to an integer type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FloatToInt {
    /// The low bits of the integer, unless `B.DATR` sets Sat.
    #[default]
    Wrap,
    /// As in RISC-V: the nearest limit of the type, or the maximum for a NaN, with NV alone.
    Saturate,
}

/// The order of the steps of a floating-point sum or product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ReductionOrder {
    /// From index 0 upward.
    #[default]
    Sequential,
    /// Adjacent pairs, level by level. The last element of a level of odd length moves up unchanged.
    Tree,
}

/// The numeric choices for one operation. With the default, each method equals the free function of its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NumericOptions {
    /// Which subnormal numbers are replaced by zero.
    pub subnormals: Subnormals,
    /// The NaN that an operation returns for a NaN operand.
    pub nan: NanResult,
    /// When tininess is detected.
    pub tininess: Tininess,
    /// The result of an invalid conversion to an integer type.
    pub float_to_int: FloatToInt,
    /// The order of the steps of a sum or product.
    pub reduction: ReductionOrder,
}

impl NumericOptions {
    /// Returns `bits` as an arithmetic operation reads it: zero if it is subnormal and inputs are flushed.
    #[inline]
    pub fn flush_input(self, ty: DataType, bits: u64) -> u64 {
        if !self.subnormals.flushes_inputs() || !ty.is_float() {
            return bits;
        }
        let format = FloatFormat::from_type(ty);
        match format.decode_pattern(bits) {
            ElementValue::Finite(x) if format.is_below_normal(x) => format.encode_zero(x.negative),
            _ => bits,
        }
    }

    /// Returns `left op right`.
    pub fn compute_binary(self, op: BinaryOp, ty: DataType, left: u64, right: u64, flags: &mut Flags) -> u64 {
        self.compute_binary_in_mode(op, ty, [left, right], Rounding::NearestEven, flags)
    }

    /// As [`Self::compute_binary`], in any rounding mode. Blocks round arithmetic to nearest even, but a
    /// standalone unit may have the other modes too.
    #[inline]
    pub fn compute_binary_in_mode(
        self,
        op: BinaryOp,
        ty: DataType,
        [left, right]: [u64; 2],
        rounding: Rounding,
        flags: &mut Flags,
    ) -> u64 {
        if !reads_floats(op, ty) {
            return element::compute_binary(op, ty, left, right, flags);
        }
        let operands @ [left, right] = [left, right].map(|bits| self.flush_input(ty, bits));
        let result = if matches!(op, BinaryOp::Max | BinaryOp::Min) {
            element::compute_binary(op, ty, left, right, flags)
        } else {
            let mut value = general::evaluate_binary(op, ty, left, right, flags);
            if matches!(op, BinaryOp::Add | BinaryOp::Sub) {
                let sign_mask = FloatFormat::from_type(ty).get_sign_mask();
                let addend = if op == BinaryOp::Sub { right ^ sign_mask } else { right };
                value = select_zero_sign(value, rounding, (left | addend) & sign_mask != 0);
            }
            self.round_value(ty, value, RoundingControl { rounding, saturate: false }, flags)
        };
        self.select_nan(ty, ty, &operands, result)
    }

    /// Returns `op(source)`.
    pub fn compute_unary(self, op: UnaryOp, ty: DataType, source: u64, flags: &mut Flags) -> u64 {
        self.compute_unary_in_mode(op, ty, source, Rounding::NearestEven, flags)
    }

    /// As [`Self::compute_unary`], in any rounding mode.
    #[inline]
    pub fn compute_unary_in_mode(
        self,
        op: UnaryOp,
        ty: DataType,
        source: u64,
        rounding: Rounding,
        flags: &mut Flags,
    ) -> u64 {
        if !reads_float(op, ty) {
            return element::compute_unary(op, ty, source, flags);
        }
        let source = self.flush_input(ty, source);
        let result = if op == UnaryOp::Relu {
            element::compute_unary(op, ty, source, flags)
        } else {
            let value = general::evaluate_unary(op, ty, source, flags);
            self.round_value(ty, value, RoundingControl { rounding, saturate: false }, flags)
        };
        self.select_nan(ty, ty, &[source], result)
    }

    /// Returns `left * right + addend`, rounded once.
    pub fn compute_fma(self, ty: DataType, left: u64, right: u64, addend: u64, flags: &mut Flags) -> u64 {
        self.compute_fma_in_mode(ty, [left, right, addend], Rounding::NearestEven, flags)
    }

    /// As [`Self::compute_fma`], in any rounding mode.
    #[inline]
    pub fn compute_fma_in_mode(
        self,
        ty: DataType,
        [left, right, addend]: [u64; 3],
        rounding: Rounding,
        flags: &mut Flags,
    ) -> u64 {
        if !ty.is_float() {
            return element::compute_fma(ty, left, right, addend, flags);
        }
        let operands = [left, right, addend].map(|bits| self.flush_input(ty, bits));
        let has_negative_term = ((left ^ right) | addend) & FloatFormat::from_type(ty).get_sign_mask() != 0;
        let value = select_zero_sign(general::evaluate_fma(ty, operands), rounding, has_negative_term);
        let control = RoundingControl { rounding, saturate: false };
        self.select_nan(ty, ty, &operands, self.round_value(ty, value, control, flags))
    }

    /// Returns whether `comparison` is true of `left` and `right`.
    pub fn compare_elements(
        self,
        comparison: Comparison,
        ty: DataType,
        left: u64,
        right: u64,
        flags: &mut Flags,
    ) -> bool {
        let [left, right] = [left, right].map(|bits| self.flush_input(ty, bits));
        element::compare_elements(comparison, ty, left, right, flags)
    }

    /// Computes TCVT of `source`.
    pub fn convert_element(
        self,
        from: DataType,
        to: DataType,
        control: RoundingControl,
        source: u64,
        flags: &mut Flags,
    ) -> u64 {
        let source = self.flush_input(from, source);
        let value = decode_element(from, source);
        if from.is_float() && !to.is_float() && self.float_to_int == FloatToInt::Saturate {
            return saturate_to_integer(to, value, control.rounding, flags);
        }
        let has_fraction = to.is_float() && to != DataType::E8m0;
        if has_fraction && matches!(value, ElementValue::Finite(_)) {
            return self.round_value(to, value, control, flags);
        }
        let result = convert::convert_element(from, to, control, source, flags);
        if has_fraction { self.select_nan(from, to, &[source], result) } else { result }
    }

    /// Computes TQUANT of the FP32 element `source`.
    pub fn quantize_element(
        self,
        to: DataType,
        params: QuantizationParams,
        control: RoundingControl,
        source: u64,
        flags: &mut Flags,
    ) -> u64 {
        let (params, source) = (self.flush_scale(params), self.flush_input(DataType::Fp32, source));
        match self.float_to_int {
            FloatToInt::Wrap => convert::quantize_element(to, params, control, source, flags),
            FloatToInt::Saturate => {
                saturate_to_integer(to, params.evaluate_quantization(source), control.rounding, flags)
            }
        }
    }

    /// Computes TDEQUANT of `source`, which has the integer type `from`.
    pub fn dequantize_element(
        self,
        from: DataType,
        params: QuantizationParams,
        rounding: Rounding,
        source: u64,
        flags: &mut Flags,
    ) -> u64 {
        let params = self.flush_scale(params);
        let x = params.evaluate_dequantization(from, source);
        if FloatFormat::from_type(DataType::Fp32).is_below_normal(x) {
            let control = RoundingControl { rounding, saturate: false };
            return self.round_value(DataType::Fp32, ElementValue::Finite(x), control, flags);
        }
        convert::dequantize_element(from, params, rounding, source, flags)
    }

    fn flush_scale(self, params: QuantizationParams) -> QuantizationParams {
        QuantizationParams { scale: self.flush_input(DataType::Fp32, params.scale.into()) as u32, ..params }
    }

    /// Rounds `value` to the floating-point type `ty`, with the selected tininess detection and flushing.
    #[inline]
    pub(super) fn round_value(
        self,
        ty: DataType,
        value: ElementValue,
        control: RoundingControl,
        flags: &mut Flags,
    ) -> u64 {
        let format = FloatFormat::from_type(ty);
        match value {
            ElementValue::Finite(x)
                if format.is_below_normal(x)
                    && (self.tininess == Tininess::Before
                        || format.is_tiny_after_rounding(x, control.rounding)) =>
            {
                let (is_flushed, mut raised) = (self.subnormals.flushes_results(), Flags::NONE);
                let rounded = format.encode_value(value, control, &mut raised);
                if is_flushed || raised.contains(Flags::NX) {
                    *flags |= Flags::UF | Flags::NX;
                }
                if is_flushed { format.encode_zero(x.negative) } else { rounded }
            }
            _ => format.encode_value(value, control, flags),
        }
    }

    /// Returns the NaN that propagates from `operands`, of type `from`, if `result`, of type `to`, is a NaN.
    /// Otherwise returns `result`.
    #[inline]
    pub(super) fn select_nan(self, from: DataType, to: DataType, operands: &[u64], result: u64) -> u64 {
        let is_nan = |ty, bits| matches!(decode_element(ty, bits), ElementValue::Nan { .. });
        if self.nan == NanResult::Canonical || !is_nan(to, result) {
            return result;
        }
        let Some(&nan) = operands.iter().find(|&&bits| is_nan(from, bits)) else { return result };
        let (from, to) = (FloatFormat::from_type(from), FloatFormat::from_type(to));
        let has_signed_nan = |format: &FloatFormat| matches!(format.coding, Coding::Ieee | Coding::OneNan);
        let negative = has_signed_nan(from) && has_signed_nan(to) && nan & from.get_sign_mask() != 0;
        let payload = if from.coding == Coding::Ieee && to.coding == Coding::Ieee {
            let fraction = nan >> from.padding_bits & get_low_mask(from.fraction_bits);
            fraction << (64 - from.fraction_bits) >> (64 - to.fraction_bits) << to.padding_bits
        } else {
            0
        };
        to.encode_sign(negative) | to.canonical_nan | payload
    }
}

/// Returns `sum` with the sign that an exact zero has in the mode `rounding`. When rounding down, it is negative
/// unless both terms are +0.
#[inline]
fn select_zero_sign(sum: ElementValue, rounding: Rounding, has_negative_term: bool) -> ElementValue {
    match sum {
        ElementValue::Finite(x) if x.is_zero() && rounding == Rounding::Down => {
            ElementValue::Finite(Real::new_zero(has_negative_term))
        }
        _ => sum,
    }
}

/// Returns whether `op` reads its operands of type `ty` as floating-point numbers, and not as bits.
pub(super) fn reads_floats(op: BinaryOp, ty: DataType) -> bool {
    ty.is_float() && !matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

/// Returns whether `op` reads its operand of type `ty` as a floating-point number, and not as bits.
pub(super) fn reads_float(op: UnaryOp, ty: DataType) -> bool {
    ty.is_float() && !matches!(op, UnaryOp::Abs | UnaryOp::Neg | UnaryOp::Not)
}

/// Rounds `value` to the integer type `to`, with RISC-V's results and flags.
fn saturate_to_integer(to: DataType, value: ElementValue, rounding: Rounding, flags: &mut Flags) -> u64 {
    let negative = match value {
        ElementValue::Finite(x) => {
            let (integer, inexact) = round_to_integer(x, rounding);
            if get_integer_range(to).contains(&integer) {
                *flags |= convert::get_inexact_flag(inexact);
                return encode_integer(to, integer);
            }
            x.negative
        }
        ElementValue::Infinite { negative } => negative,
        ElementValue::Nan { .. } => false,
    };
    *flags |= Flags::NV;
    convert::get_integer_limit(to, negative)
}
