//! A reference model of PTO ISA tile blocks, and the components that verify a DUT against the model.
//!
//! Data flows one way: [`Step`](model::Step)s come from a vector file or the generator, the
//! [`Model`](model::Model) maps each step to a [`Retire`](model::Retire), and the scoreboard
//! compares the DUT's ports with these expected results. The library does not depend on Verilator.

#![warn(missing_docs)]

pub mod axi;
pub mod c_api;
pub mod coverage;
pub mod isa;
pub mod log;
pub mod model;
pub mod numeric;
pub mod passive;
pub mod profile;
pub mod protocol;
pub mod scalar;
pub mod scoreboard;
pub mod stimulus;
mod text;
pub mod timing_config;
pub mod unit;
pub mod vector;

pub use text::HexError;

/// The revision of the PTO ISA that the model implements: the draft of 0.58.5 at this commit of pto-spec.
pub const ISA_REVISION: &str = "0.58.5-draft+7dc8b7e5b";

/// [`ISA_REVISION`] in words, for `--version` and the reports.
pub const ISA_DESCRIPTION: &str =
    "the 0.58.5 draft at pto-spec commit 7dc8b7e5b, without the later additions of the tag v0.58.5.0";
