//! The verification of one arithmetic unit against the model's element arithmetic.
//!
//! An [`ElementFunction`] is an operation with its types and rounding mode, and an [`Evaluator`] computes its
//! expected results. [`CaseGenerator`] chooses its operands. A [`UnitModel`] arranges the cases of all of a
//! unit's functions into the [`CaseList`] of one test, and [`formats`] reads and writes files of cases.
//!
//! ```
//! use pto_cosim::isa::Flags;
//! use pto_cosim::profile::ModelProfile;
//! use pto_cosim::unit::{ElementFunction, Evaluator};
//!
//! let function: ElementFunction = "TCVT FP32 to FP16 RNE".parse()?;
//! let outcome = Evaluator::new(function, &ModelProfile::default()).compute_outcome(&[0x387f_e000]);
//! assert_eq!((outcome.result, outcome.flags), (0x0400, Flags::UF | Flags::NX));
//! # Ok::<(), pto_cosim::unit::FunctionError>(())
//! ```

mod case_list;
mod compare;
mod dot_product;
mod evaluator;
pub mod formats;
mod function;
mod generator;
mod model;
#[cfg(test)]
mod tests;
mod values;

pub use case_list::{Case, CaseList, Outcome, Transaction};
pub use compare::{CaseMismatch, MismatchLog, UnitFailure};
pub use dot_product::{DotProduct, MAX_DOT_LENGTH};
pub use evaluator::Evaluator;
pub use function::{
    ElementFunction, ElementOperation, FunctionError, parse_flag, parse_rounding, parse_type,
};
pub use generator::{CaseGenerator, MAX_EXHAUSTIVE_BITS};
pub use model::{UnitCapabilities, UnitModel, UnitTest, UnitTestError};
pub use values::ValueType;
