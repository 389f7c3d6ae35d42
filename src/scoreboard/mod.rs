//! The scoreboard: compares the [`Event`](crate::protocol::Event)s at a DUT's ports with the model's expected
//! results.
//!
//! Lockstep and log playback are two monitors that feed the same [`Scoreboard`], so both get the same checks.

mod command_tracker;
mod diff;
mod dispatch;
mod error;
mod extent;
mod footprint;
mod indexed_diff;
mod matrix_diff;
mod memory_checker;
mod mismatch;
mod outcome;
mod protocol;
mod read_back;
mod relaxed;
mod response_checker;
mod swap;
mod tile_writes;
mod tolerance;
mod ulp_bounds;
mod unknown;
mod untapped;

pub use command_tracker::ComparisonCounts;
pub use diff::{ElementMismatch, TileDiff};
pub use dispatch::{MemorySource, Scoreboard};
pub use error::{CheckError, Stimulus, TestbenchError};
pub use extent::MismatchExtent;
pub use mismatch::{CheckResult, Mismatch, MismatchField};
pub use ulp_bounds::{MAX_ULP_BOUND, UlpBounds, UlpBoundsError, accepts_ulp_bound, validate_ulp_bounds};
pub use untapped::{CheckScheduler, Checkpoint, InsertedCommands, ScheduledItem, plan_stores};

#[cfg(test)]
mod tests;
