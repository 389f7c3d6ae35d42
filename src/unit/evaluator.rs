//! The expected outcomes of one function under a `[model]` profile.

use super::{ElementFunction, Outcome, ValueType};
use crate::isa::{Action, BinaryOp, DataType, Flags, Rounding, RoundingControl};
use crate::numeric::matrix::Accumulation;
use crate::numeric::{NumericOptions, QuantizationParams};
use crate::profile::ModelProfile;

/// Computes the outcomes of one function. Its methods ignore operands beyond those of the function.
#[derive(Clone, Debug)]
pub struct Evaluator {
    function: ElementFunction,
    action: Action,
    options: NumericOptions,
    accumulation: Accumulation,
    control: RoundingControl,
    operand_types: Vec<ValueType>,
    /// Whether some well-formed operands are illegal.
    has_constraints: bool,
}

impl Evaluator {
    /// Creates the evaluator of `function` with the numeric choices of `profile`.
    pub fn new(function: ElementFunction, profile: &ModelProfile) -> Self {
        use Action::{Binary, BinaryScalar, Dequantize, Expand, Quantize};
        let action = function.get_action();
        let has_constraints = match action {
            Binary(op) | BinaryScalar(op) | Expand(_, op) => {
                matches!(op, BinaryOp::Div | BinaryOp::Rem) && !function.source_type.is_float()
            }
            _ => matches!(action, Quantize | Dequantize),
        };
        let rounding = function.rounding.unwrap_or(Rounding::NearestEven);
        Self {
            function,
            action,
            options: profile.get_numeric_options(function.to_block().kind),
            accumulation: profile.get_accumulation(function.to_block().kind),
            control: RoundingControl { rounding, saturate: function.saturate },
            operand_types: function.list_operand_types(),
            has_constraints,
        }
    }

    /// Returns the function.
    pub fn get_function(&self) -> ElementFunction {
        self.function
    }

    /// Returns the type of each operand.
    pub fn get_operand_types(&self) -> &[ValueType] {
        &self.operand_types
    }

    /// Returns the number of operands.
    #[inline]
    pub fn count_operands(&self) -> usize {
        self.operand_types.len()
    }

    /// Returns the number of bits that well-formed operands use, in total.
    pub fn count_input_bits(&self) -> u32 {
        self.operand_types.iter().map(|ty| ty.get_used_mask().count_ones()).sum()
    }

    /// Returns whether the specification defines a result for `operands`. A block would fault on the others.
    pub fn are_operands_legal(&self, operands: &[u64]) -> bool {
        operands.len() >= self.count_operands()
            && operands.iter().zip(&self.operand_types).all(|(bits, ty)| bits & !ty.get_used_mask() == 0)
            && self.satisfies_constraints(operands)
    }

    /// As [`Self::are_operands_legal`], for well-formed `operands`.
    #[inline]
    pub(super) fn satisfies_constraints(&self, operands: &[u64]) -> bool {
        !self.has_constraints
            || match self.action {
                Action::Quantize | Action::Dequantize => self.decode_parameters(operands).is_some(),
                _ => operands[1] != 0,
            }
    }

    fn decode_parameters(&self, operands: &[u64]) -> Option<QuantizationParams> {
        let ElementFunction { source_type, result_type, .. } = self.function;
        let ty = if self.action == Action::Quantize { result_type } else { source_type };
        let zero_point = if ty == DataType::S8 { operands[2] as i8 as u64 } else { operands[2] };
        QuantizationParams::new(ty, operands[1], zero_point)
    }

    /// Returns the operands in the form that a [`Kernel`](crate::numeric::boundary::Kernel) takes.
    pub(crate) fn to_kernel_operands(&self, operands: &[u64]) -> [u64; 3] {
        let mut padded = [0; 3];
        padded[..self.count_operands()].copy_from_slice(&operands[..self.count_operands()]);
        if matches!(self.action, Action::Quantize | Action::Dequantize) {
            padded[2] = self.decode_parameters(operands).map_or(0, |params| params.zero_point as u64);
        }
        padded
    }

    /// Returns the result and the flags for `operands`, which must be legal.
    #[inline]
    pub fn compute_outcome(&self, operands: &[u64]) -> Outcome {
        let Self { function, options, control, .. } = *self;
        let (from, to, rounding) = (function.source_type, function.result_type, control.rounding);
        let mut raised = Flags::NONE;
        let (first, flags) = (operands[0], &mut raised);
        let get_parameters = || self.decode_parameters(operands).expect("the operands are legal");
        let result = match self.action {
            Action::Binary(op) | Action::BinaryScalar(op) | Action::Expand(_, op) => {
                options.compute_binary_in_mode(op, to, [first, operands[1]], rounding, flags)
            }
            Action::Unary(op) => options.compute_unary_in_mode(op, to, first, rounding, flags),
            Action::Fma => {
                if let Some(dot_product) = function.operation.get_dot_product() {
                    return dot_product.compute_outcome(from, (options, self.accumulation), operands);
                }
                options.compute_fma_in_mode(to, [first, operands[1], operands[2]], rounding, flags)
            }
            Action::Convert => options.convert_element(from, to, control, first, flags),
            Action::Quantize => options.quantize_element(to, get_parameters(), control, first, flags),
            Action::Dequantize => options.dequantize_element(from, get_parameters(), rounding, first, flags),
            Action::Select | Action::SelectScalar => operands[if first != 0 { 1 } else { 2 }],
            Action::ExpDif(_) => {
                let (sources, mut result) = ([first, operands[1]].map(u64::to_le_bytes), [0; 8]);
                let [source_bytes, result_bytes] = [from, to].map(|ty| ty.get_bit_width() as usize / 8);
                let sources = sources.each_ref().map(|bytes| &bytes[..source_bytes]);
                options.compute_expdif_slice(from, to, sources, &mut result[..result_bytes], flags);
                u64::from_le_bytes(result)
            }
            _ => {
                let comparison = function.operation.get_comparison().expect("only TCMP remains");
                options.compare_elements(comparison, from, first, operands[1], flags).into()
            }
        };
        Outcome { result, flags: raised }
    }
}
