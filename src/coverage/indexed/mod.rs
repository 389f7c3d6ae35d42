//! The covergroups of the indexed unit.

mod bins;
mod lanes;
mod requirements;
mod sampler;
mod views;

pub(super) use bins::build_table;
pub(super) use requirements::{evaluate_requirement, require_rule};
pub(super) use sampler::IndexedHistory;
