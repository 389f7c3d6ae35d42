//! The lockstep testbench around a Verilated DUT. [`Lockstep`] schedules its components in each cycle.

mod axi_contract;
mod axi_pins;
mod axi_responder;
mod backpressure;
mod bursts;
mod connection;
mod contract;
mod driver;
mod lockstep;
mod memory_responder;
mod monitor;
mod posted_writes;
mod watchdog;

pub use backpressure::BackpressureGenerator;
pub use connection::{check_connection, describe_connection, limit_address_bits, warn_of_similar_outputs};
pub use contract::{check_core_ports, is_contract_name, is_driven_input, list_tied_off_inputs};
pub use lockstep::{Lockstep, LockstepOptions};
