//! The element operations, and their combinations with types and rounding modes.

use super::dot_product::DOT_FORM;
use super::{DotProduct, MAX_DOT_LENGTH, ValueType};
use crate::isa::{Action, BlockKind, Comparison, DataType, Flags, Operation, Rounding, TypeSet};
use crate::model::OpenBlock;
use crate::numeric::boundary::{Function, Kernel};
use crate::text::{format_expected_names, quote_input};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// The reason that names do not select an [`ElementFunction`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the message describes each variant")]
pub enum FunctionError {
    #[error("{} is not an elementwise operation, comparison or conversion, such as TADD, TCMP.LT or TCVT", quote_input(.0))]
    UnknownOperation(String),
    #[error("{} needs a comparison, as in {}.LT: {}", .0, .0, format_expected_names(Comparison::ALL))]
    MissingComparison(&'static str),
    #[error("{} is not a dot product such as TMATMUL.K4 or TMATMUL.K4.E5M2, with K from 1 to {MAX_DOT_LENGTH}", quote_input(.0))]
    InvalidDotProduct(String),
    #[error("{} is not a type: {}", quote_input(.0), format_expected_names(DataType::ALL))]
    UnknownType(String),
    #[error("{} is not a rounding mode: {}", quote_input(.0), format_expected_names(Rounding::ALL))]
    UnknownRounding(String),
    #[error("{} is not a flag: {}", quote_input(.0), format_expected_names(Flags::NAMES))]
    UnknownFlag(String),
    #[error("{} is not defined on {}: {}", .0, .1, format_expected_names(.0.get_source_types().iter()))]
    IllegalType(ElementOperation, DataType),
    #[error("{0} from {1} cannot have the result type {2}")]
    IllegalResultType(ElementOperation, DataType, DataType),
    #[error("{0} needs a result type")]
    MissingResultType(ElementOperation),
    #[error("{0} on {1} takes no rounding mode")]
    UnexpectedRounding(ElementOperation, DataType),
    #[error("{0} has no saturating form")]
    UnexpectedSaturation(ElementOperation),
}

/// Parses the name of a type, in any letter case.
pub fn parse_type(name: &str) -> Result<DataType, FunctionError> {
    DataType::from_name(name).ok_or_else(|| FunctionError::UnknownType(name.into()))
}

/// Parses the name of a rounding mode, in any letter case.
pub fn parse_rounding(name: &str) -> Result<Rounding, FunctionError> {
    let mode = Rounding::ALL.iter().find(|mode| mode.name().eq_ignore_ascii_case(name));
    mode.copied().ok_or_else(|| FunctionError::UnknownRounding(name.into()))
}

/// Parses the name of one flag, in any letter case.
pub fn parse_flag(name: &str) -> Result<Flags, FunctionError> {
    Flags::from_name(&name.to_ascii_uppercase()).ok_or_else(|| FunctionError::UnknownFlag(name.into()))
}

/// A TEPL operation that computes each result from one element of each operand, such as `TADD` or `TCMP.LT`, or a
/// dot product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ElementOperation {
    selector: u8,
    comparison: Option<Comparison>,
    dot_product: Option<DotProduct>,
}

impl ElementOperation {
    /// Returns the operation's row of the table of operations. A dot product has the row of TFMA.
    fn get_definition(self) -> &'static Operation {
        Operation::from_selector(self.selector).expect("`from_str` checks the selector")
    }

    /// Returns the kind of block that executes the operation in a core.
    pub fn get_block_kind(self) -> BlockKind {
        self.dot_product.map_or(BlockKind::Tepl(self.get_definition()), |_| BlockKind::Matrix(DOT_FORM))
    }

    /// Returns the parameters of a dot product.
    pub fn get_dot_product(self) -> Option<DotProduct> {
        self.dot_product
    }

    /// Returns the legal source types. Those of a dot product are the types of its left vector.
    pub fn get_source_types(self) -> TypeSet {
        let right_class = self.dot_product.and_then(|dot| DOT_FORM.find_input_class(dot.right_type?));
        right_class.map_or(self.get_block_kind().get_legal_types(), |(_, types)| types)
    }

    /// Returns the legal result types for `source_type`.
    pub fn get_result_types(self, source_type: DataType) -> TypeSet {
        match self.find_accumulator_type(source_type) {
            Some(ty) => TypeSet::from_types(&[ty]),
            None => self.get_definition().get_result_types(source_type),
        }
    }

    fn find_accumulator_type(self, source_type: DataType) -> Option<DataType> {
        self.dot_product.and(DOT_FORM.find_input_class(source_type)).map(|(ty, _)| ty)
    }

    /// Returns the comparison of TCMP or TCMPS.
    pub fn get_comparison(self) -> Option<Comparison> {
        self.comparison
    }

    /// Returns whether the result type is not implied by the source type.
    pub fn needs_result_type(self) -> bool {
        matches!(self.get_definition().action, Action::Convert | Action::Quantize)
    }

    /// Returns whether the operation has a saturating form.
    pub fn accepts_saturation(self) -> bool {
        self.needs_result_type()
    }

    /// Returns whether the operation takes a rounding mode when its sources have the type `ty`.
    pub fn accepts_rounding(self, ty: DataType) -> bool {
        Kernel::from_action(self.get_definition().action, ty, ty)
            .is_some_and(|kernel| self.dot_product.is_none() && kernel.function != Function::ExpDif)
    }
}

impl FromStr for ElementOperation {
    type Err = FunctionError;

    fn from_str(text: &str) -> Result<Self, FunctionError> {
        use Action::*;
        let (name, suffix) = text.split_once('.').map_or((text, None), |(name, suffix)| (name, Some(suffix)));
        if name.eq_ignore_ascii_case(DOT_FORM.get_name()) {
            let dot_product = DotProduct::parse_suffix(suffix.unwrap_or("K1"));
            let dot_product = dot_product.ok_or_else(|| FunctionError::InvalidDotProduct(text.into()))?;
            return Ok(Self { dot_product: Some(dot_product), .."TFMA".parse()? });
        }
        let create_error = || FunctionError::UnknownOperation(text.into());
        let Operation { selector, name, action, .. } =
            *Operation::from_name(name).ok_or_else(create_error)?;
        let comparison = match (action, suffix) {
            (Compare | CompareScalar, _) => {
                let is_named = |mode: &&Comparison| mode.name().eq_ignore_ascii_case(suffix.unwrap_or(""));
                Some(*Comparison::ALL.iter().find(is_named).ok_or(FunctionError::MissingComparison(name))?)
            }
            (Binary(_) | BinaryScalar(_) | Expand(..) | Unary(_) | Fma | ExpDif(_), None)
            | (Select | SelectScalar | Convert | Quantize | Dequantize, None) => None,
            _ => return Err(create_error()),
        };
        Ok(Self { selector, comparison, dot_product: None })
    }
}

impl Display for ElementOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(dot_product) = self.dot_product {
            return dot_product.fmt(f);
        }
        f.write_str(self.get_definition().name)?;
        self.comparison.iter().try_for_each(|comparison| write!(f, ".{comparison}"))
    }
}

/// An operation with its types, rounding mode and saturation. Its text is like `TADD FP32 RNE`, `TMAX S8` or
/// `TCVT FP32 to S8 RTZ sat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub struct ElementFunction {
    /// The operation.
    pub operation: ElementOperation,
    /// The type of the source elements.
    pub source_type: DataType,
    /// The type of the result. A comparison has its source type here.
    pub result_type: DataType,
    /// `None` if the operation takes no rounding mode.
    pub rounding: Option<Rounding>,
    /// Whether an out-of-range result saturates.
    pub saturate: bool,
}

impl ElementFunction {
    /// Checks the combination. `None` selects the operation's only result type, or its default rounding mode.
    pub fn new(
        operation: ElementOperation,
        source_type: DataType,
        result_type: Option<DataType>,
        rounding: Option<Rounding>,
        saturate: bool,
    ) -> Result<Self, FunctionError> {
        let definition = operation.get_definition();
        let result_type = match result_type {
            Some(ty) => ty,
            None if operation.needs_result_type() => return Err(FunctionError::MissingResultType(operation)),
            None if definition.action == Action::Dequantize => DataType::Fp32,
            None => operation.find_accumulator_type(source_type).unwrap_or(source_type),
        };
        let accepts_rounding = operation.accepts_rounding(source_type);
        if !operation.get_source_types().contains(source_type) {
            Err(FunctionError::IllegalType(operation, source_type))
        } else if !operation.get_result_types(source_type).contains(result_type) {
            Err(FunctionError::IllegalResultType(operation, source_type, result_type))
        } else if rounding.is_some() && !accepts_rounding {
            Err(FunctionError::UnexpectedRounding(operation, source_type))
        } else if saturate && !operation.accepts_saturation() {
            Err(FunctionError::UnexpectedSaturation(operation))
        } else {
            let function = Self { operation, source_type, result_type, rounding, saturate };
            let default =
                function.get_kernel().filter(|_| accepts_rounding).map(Kernel::get_default_rounding);
            Ok(Self { rounding: rounding.or(default), ..function })
        }
    }

    /// Returns the operation's action.
    pub fn get_action(self) -> Action {
        self.operation.get_definition().action
    }

    /// Returns the function's kernel, or `None` if it does not round exactly once.
    pub fn get_kernel(self) -> Option<Kernel> {
        Kernel::from_action(self.get_action(), self.source_type, self.result_type)
            .filter(|_| self.operation.dot_product.is_none())
    }

    /// Returns the block that executes the function in a core.
    pub fn to_block(self) -> OpenBlock {
        OpenBlock { kind: self.operation.get_block_kind(), type_code: self.source_type.to_code() }
    }

    /// Returns the type of each operand, in binding order. TQUANT and TDEQUANT have the element, the scale and
    /// the zero point. A dot product has its left vector, its right vector and its accumulator.
    pub fn list_operand_types(self) -> Vec<ValueType> {
        self.list_operand_groups()
            .into_iter()
            .flat_map(|(ty, count)| std::iter::repeat_n(ty, count))
            .collect()
    }

    /// Returns the type and the number of the operands on each port. Only a vector has several.
    pub fn list_operand_groups(self) -> Vec<(ValueType, usize)> {
        let Some(DotProduct { length, right_type }) = self.operation.dot_product else {
            return self.list_scalar_types().into_iter().map(|ty| (ty, 1)).collect();
        };
        let groups = [
            (self.source_type, length),
            (right_type.unwrap_or(self.source_type), length),
            (self.result_type, 1),
        ];
        groups.map(|(ty, count)| (ValueType::Element(ty), count.into())).into()
    }

    fn list_scalar_types(self) -> Vec<ValueType> {
        let [source, result, scale] =
            [self.source_type, self.result_type, DataType::Fp32].map(ValueType::Element);
        match self.get_action() {
            Action::Unary(_) | Action::Convert => vec![source],
            Action::Fma => vec![source; 3],
            Action::Select | Action::SelectScalar => vec![ValueType::Predicate, source, source],
            Action::Quantize => vec![source, scale, result],
            Action::Dequantize => vec![source, scale, source],
            _ => vec![source; 2],
        }
    }

    /// Returns the type of the result's value.
    pub fn get_result_value_type(self) -> ValueType {
        self.operation.comparison.map_or(ValueType::Element(self.result_type), |_| ValueType::Predicate)
    }
}

impl Display for ElementFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.operation, self.source_type)?;
        if self.operation.needs_result_type() || self.result_type != self.source_type {
            write!(f, " to {}", self.result_type)?;
        }
        self.rounding.iter().try_for_each(|rounding| write!(f, " {rounding}"))?;
        f.write_str(if self.saturate { " sat" } else { "" })
    }
}

impl FromStr for ElementFunction {
    type Err = FunctionError;

    fn from_str(text: &str) -> Result<Self, FunctionError> {
        let (text, saturate) = text.strip_suffix(" sat").map_or((text, false), |text| (text, true));
        let (operation, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (source_type, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let (result_type, rounding) = match rest.strip_prefix("to ") {
            Some(rest) => rest.split_once(' ').map_or((Some(rest), ""), |(ty, rest)| (Some(ty), rest)),
            None => (None, rest),
        };
        let rounding = (!rounding.is_empty()).then(|| parse_rounding(rounding)).transpose()?;
        let result_type = result_type.map(parse_type).transpose()?;
        Self::new(operation.parse()?, parse_type(source_type)?, result_type, rounding, saturate)
    }
}

impl From<ElementFunction> for String {
    fn from(function: ElementFunction) -> Self {
        function.to_string()
    }
}

impl TryFrom<String> for ElementFunction {
    type Error = FunctionError;

    fn try_from(text: String) -> Result<Self, FunctionError> {
        text.parse()
    }
}
