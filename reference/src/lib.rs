//! Checks of the model's arithmetic against Berkeley SoftFloat, LLVM's APFloat and CORE-MATH.

pub mod check;
pub mod corners;
pub mod operation;
pub mod oracle;
pub mod plan;
pub mod program;
pub mod sweep;
pub mod vectors;
