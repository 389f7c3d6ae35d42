//! Verifies one arithmetic unit at its ports.
//!
//! `table` reads `[unit]`, and `setup` and `mapping` resolve it against the design's ports, once for a run. In a
//! worker, `pins` compiles that mapping to word operations, and `testbench` runs the cycles of each test.

mod mapping;
mod pins;
mod runner;
mod scoreboard;
mod setup;
mod suite;
mod table;
mod testbench;

pub use runner::{UnitRunner, create_timing_config, get_unit_test};
pub use setup::{UnitDesign, UnitIdentity, UnitSetup};
pub use suite::{create_regression_suite, read_suite};
pub use table::UnitTable;
