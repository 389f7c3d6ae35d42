//! The `pto-cosim` command.

#![deny(clippy::print_stderr, clippy::print_stdout)]

#[macro_use]
mod output;

mod cli;
mod commands;
mod dut;
mod files;
mod inputs;
mod interrupt;
mod manifest;
mod mutate;
mod options;
mod parallel;
mod pattern;
mod regression;
mod report;
mod runner;
mod signoff;
mod streams;
mod suite;
mod testbench;
mod triage;
mod unit;

use clap::Parser;
use std::process::ExitCode;

/// Small blocks cause many short-lived allocations, for which mimalloc is faster than the system allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The result of a subcommand. The discriminant is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed = 0,
    /// A mismatch.
    Failed = 1,
    /// Invalid input, a tool error, or an inconclusive run.
    Error = 2,
}

fn main() -> ExitCode {
    // A preloaded library may have changed the floating-point environment. Threads inherit the default one
    // that is selected here.
    let result = pto_cosim::numeric::with_default_environment(|_| cli::Cli::parse().run());
    let status = result.unwrap_or_else(|error| {
        print_diagnostic!("error: {error:#}");
        Status::Error
    });
    ExitCode::from(status as u8)
}
