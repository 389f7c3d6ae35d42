//! One module for each subcommand.

pub mod asm;
pub mod bench;
pub mod build;
pub mod check;
pub mod disasm;
pub mod exec;
pub mod generate;
pub mod init;
pub mod merge;
pub mod migrate;
pub mod mutate;
pub mod replay;
pub mod run;
pub mod signoff;
pub mod sweep;
pub mod unit;
