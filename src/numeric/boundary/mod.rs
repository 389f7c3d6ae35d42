//! Operands whose exact results lie on and next to the rounding boundaries of an element operation.
//!
//! A [`Kernel`] is an element operation with its types. [`Kernel::classify_case`] returns the [`Boundary`]
//! classes that given operands hit, and a [`Solver`] constructs operands for each reachable class. A class
//! describes the exact result before rounding, so the same operands serve every rounding mode.

mod candidates;
mod class;
mod grid;
mod kernel;
mod operand;
mod reachability;
mod solver;
#[cfg(test)]
mod tests;

pub use class::{Boundary, BoundarySet, Classification, Position, Region};
pub use kernel::{Function, Kernel, Operands};
pub use solver::Solver;
