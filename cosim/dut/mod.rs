//! The design under test (DUT): Verilates its sources, and caches and loads the resulting shared library.

mod axi_names;
mod bridge;
mod build;
mod cache;
mod compile;
mod dpi;
mod file_list;
mod list_entry;
mod port_directions;
mod port_map;
pub mod port_names;
mod port_types;
mod ports;
pub mod prebuilt;
mod recording;
mod rewrite;
mod simulation;
mod sources;
mod tie_value;
pub mod toolchain;
mod verilate;
mod words;

pub use axi_names::AXI_PREFIX_KEY;
pub use build::{BuildVariant, BuiltDut, VerilatedOutput, build_dut, list_ports, verilate_only};
pub use port_map::{Located, PortMap};
pub use port_types::{PortField, PortTypes};
pub use ports::{Pin, Port, PortDirection};
pub use recording::InputRecording;
pub use simulation::{DutLibrary, Simulation};
pub use sources::{DutSources, SourceRequest};
pub use tie_value::TieValue;
