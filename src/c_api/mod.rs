//! The C library. `include/pto_model.h` declares and documents these functions, and `include/pto_model_pkg.sv`
//! imports them through the DPI.

mod call;
pub mod checker;
pub mod model;

pub use call::pto_error;
