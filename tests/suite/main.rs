//! End-to-end tests. They are modules of one binary, which keeps linking short.
#![cfg(feature = "cosim")]

mod assembler;
mod assembly_commands;
mod bug_library;
mod bundled;
mod bursts;
mod common;
mod connection;
mod custom_dut;
mod decoder;
mod directed;
mod dpi;
mod farm;
mod fault_detection;
mod file_lists;
mod host_environment;
mod interruption;
mod kernels;
mod logs;
mod migration;
mod model_profile;
mod mutation;
mod operations_page;
mod other_simulators;
mod plan;
mod resets;
mod selection;
mod signoff_project;
mod signoff_waivers;
mod simulation;
mod slurm;
mod triage;
mod ulp_bounds;
mod vector_files;
mod verdict_inputs;
mod waiting;
