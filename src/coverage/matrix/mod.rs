//! The covergroups of the matrix unit.

mod bins;
mod requirements;
mod sampler;

pub(super) use bins::build_table;
pub(super) use requirements::{evaluate_requirement, require_rule};
