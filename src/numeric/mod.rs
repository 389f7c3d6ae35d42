//! Bit-exact element arithmetic, with exception flags, in every data type.
//!
//! The functions of this module take one element as a bit pattern in a `u64`, and ignore the bits above the
//! element width. The functions in [`bulk`] take slices. The caller must check legality: an operation on a
//! type that does not support it panics, and an ill-formed pattern gives an unspecified result.
//!
//! The *general path* defines every rounded result: `format` decodes the operands, `real` and `elementary`
//! compute in integers, and `round` rounds once. [`bulk`] computes the same bits and flags with host floats.
//! The methods of [`NumericOptions`] compute with a DUT's own choices, such as flush-to-zero.
//!
//! ```
//! use pto_cosim::isa::{DataType, Flags};
//! use pto_cosim::numeric::{BinaryOp, compute_binary};
//!
//! let (one, three, mut flags) = (0x3c00, 0x4200, Flags::NONE);
//! assert_eq!(compute_binary(BinaryOp::Div, DataType::Fp16, one, three, &mut flags), 0x3555);
//! assert_eq!(flags, Flags::NX);
//! ```

pub mod boundary;
pub mod bulk;
mod convert;
mod element;
mod elementary;
mod environment;
mod fixed;
mod format;
mod general;
mod inspect;
pub mod matrix;
mod options;
mod real;
mod round;
#[cfg(test)]
mod tests;

pub use crate::isa::{BinaryOp, Comparison, Reduction, Rounding, RoundingControl, UnaryOp};
pub use convert::{QuantizationParams, convert_element, dequantize_element, quantize_element};
pub use element::{compare_elements, compute_binary, compute_fma, compute_unary};
pub use environment::{CallerEnvironment, with_default_environment};
pub(crate) use format::FloatFormat;
pub use inspect::{
    ValueClass, ValueKind, classify_element, compute_sort_key, compute_ulp_distance, describe, encode_one,
    from_f64, get_max_finite, get_pad_value, has_ill_formed_patterns, is_well_formed, to_f64,
};
pub use options::{FloatToInt, NanResult, NumericOptions, ReductionOrder, Subnormals, Tininess};
