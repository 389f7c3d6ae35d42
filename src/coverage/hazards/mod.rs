//! The covergroup of hazards: a writer and a reader of the same state, one to three commands apart.
//!
//! Each hazard records the operand that a DUT would use if it ordered the two wrongly. The bin is hit when
//! the reader's block commits, and only if that operand would have given the block another result.

mod bins;
mod operands;
mod sampler;

pub(super) use bins::{build_table, evaluate_requirement};
pub(super) use sampler::HazardSampler;
