//! Options that several subcommands share. Flags override the DUT's TOML file.

mod config;
mod design;
mod plan;
mod port_tables;
pub mod program;
mod selection;
mod simulation;
mod stimulus;

pub use config::Config;
pub use design::{BuildRequest, DesignArgs};
pub use plan::{ConfigFile, create_coverage_plan};
pub use port_tables::PORT_ALIASES;
pub use selection::{SelectionArgs, Shard};
pub use simulation::{SimulationArgs, parse_nonzero_duration};
pub use stimulus::StimulusArgs;
