//! The scenarios that stress a DUT's control logic with many small blocks.

mod failing_blocks;
mod hazard_blocks;
pub(super) mod hazards;
pub(super) mod leaks;
mod small_blocks;
#[cfg(test)]
mod tests;
pub(super) mod uptime;
