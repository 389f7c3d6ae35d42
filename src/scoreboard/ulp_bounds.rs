//! The `[ulps]` table.

use crate::isa::{Action, Operation};
use crate::numeric::{BinaryOp, Reduction, UnaryOp};
use std::collections::BTreeMap;

/// The error allowed in an operation's float results, in units in the last place, by the operation's
/// name. Every other operation is exact.
pub type UlpBounds = BTreeMap<String, u64>;

/// The largest meaningful bound. It leaves 10 correct fraction bits in FP32, which is what OpenCL requires
/// of its least accurate functions.
pub const MAX_ULP_BOUND: u64 = 8192;

/// An invalid entry of `[ulps]`, with its line number and its operation.
#[derive(Debug, thiserror::Error)]
pub enum UlpBoundsError {
    /// The key is not an operation.
    #[error("line {0}: [ulps] names `{1}`, which is not an operation")]
    UnknownOperation(usize, String),
    /// The bound is 0.
    #[error("line {0}: a bound of 0 ulp is exact, so leave {1} out of [ulps]")]
    ZeroBound(usize, String),
    /// The bound, which is the last field, exceeds [`MAX_ULP_BOUND`].
    #[error("line {0}: a bound of {2} ulp for {1} would accept wrong results; the limit is {MAX_ULP_BOUND}")]
    ExcessiveBound(usize, String, u64),
    /// The operation does not round.
    #[error("line {0}: {1} has no rounded floating-point result, so leave it out of [ulps]")]
    ExactOperation(usize, String),
    /// Two keys differ only in letter case.
    #[error("line {0}: [ulps] names {1} twice")]
    DuplicateOperation(usize, &'static str),
}

/// Checks `bounds`, which come from the TOML document `text`, and returns them under their canonical names.
pub fn validate_ulp_bounds(bounds: &UlpBounds, text: &str) -> Result<UlpBounds, UlpBoundsError> {
    let mut canonical_bounds = UlpBounds::new();
    for (name, &bound) in bounds {
        let line =
            text.lines().position(|line| line.trim_start().starts_with(name)).map_or(1, |index| index + 1);
        let name = name.clone();
        let Some(operation) = Operation::from_name(&name) else {
            return Err(UlpBoundsError::UnknownOperation(line, name));
        };
        if bound == 0 {
            return Err(UlpBoundsError::ZeroBound(line, name));
        } else if bound > MAX_ULP_BOUND {
            return Err(UlpBoundsError::ExcessiveBound(line, name, bound));
        } else if !accepts_ulp_bound(operation) {
            return Err(UlpBoundsError::ExactOperation(line, name));
        } else if canonical_bounds.insert(operation.name.into(), bound).is_some() {
            return Err(UlpBoundsError::DuplicateOperation(line, operation.name));
        }
    }
    Ok(canonical_bounds)
}

/// Returns whether `operation` computes float results that a DUT could approximate. The others copy,
/// select or compare values, or give integers.
pub fn accepts_ulp_bound(operation: &Operation) -> bool {
    use BinaryOp::{Add, Div, Mul, Rem, Sub};
    match operation.action {
        Action::Binary(op) | Action::BinaryScalar(op) | Action::Expand(_, op) => {
            matches!(op, Add | Sub | Mul | Div | Rem)
        }
        Action::Unary(op) => !matches!(op, UnaryOp::Abs | UnaryOp::Not | UnaryOp::Neg | UnaryOp::Relu),
        Action::Reduce(_, reduction) => matches!(reduction, Reduction::Sum | Reduction::Prod),
        action => matches!(action, Action::Fma | Action::Convert | Action::ExpDif(_) | Action::Dequantize),
    }
}
