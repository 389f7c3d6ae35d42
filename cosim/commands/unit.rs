//! `unit`: verifies one arithmetic unit, and writes and checks its vectors.

mod check;
mod generate;
pub mod run;

use crate::Status;
use crate::options::Config;
use anyhow::{Context, Result};
use pto_cosim::isa::{DataType, Rounding};
use pto_cosim::profile::ModelProfile;
use pto_cosim::unit::formats::HexFormat;
use pto_cosim::unit::{ElementFunction, ElementOperation, FunctionError, parse_rounding, parse_type};
use std::path::PathBuf;

/// Verify one arithmetic unit, or write and check its vectors
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: UnitCommand,
}

#[derive(Debug, clap::Subcommand)]
enum UnitCommand {
    Run(Box<run::Args>),
    Gen(generate::Args),
    Check(check::Args),
}

impl Args {
    pub fn run(self) -> Result<Status> {
        match self.command {
            UnitCommand::Run(args) => args.run(),
            UnitCommand::Gen(args) => args.run(),
            UnitCommand::Check(args) => args.run(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FileFormat {
    /// Berkeley TestFloat's lines
    Testfloat,
    /// One hexadecimal word for each case, for $readmemh and from $writememh
    Readmemh,
    /// Rows that name their functions
    Csv,
}

impl FileFormat {
    fn to_hex_format(self) -> Option<HexFormat> {
        match self {
            Self::Testfloat => Some(HexFormat::TestFloat),
            Self::Readmemh => Some(HexFormat::Readmemh),
            Self::Csv => None,
        }
    }
}

/// The options that select one function and its numeric choices.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Function")]
struct FunctionArgs {
    /// The operation, such as TMUL, TFMA, TCMP.LT or TCVT
    #[arg(long = "op", value_name = "NAME", requires = "source_type")]
    operation: Option<ElementOperation>,
    /// The type of the operands
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_type, requires = "operation")]
    source_type: Option<DataType>,
    /// The result type of a conversion
    #[arg(long = "to", value_name = "TYPE", value_parser = parse_type, requires = "operation")]
    result_type: Option<DataType>,
    /// RNE, RTZ, RDN, RUP, RNA, RTO or RHB [default: RNE, but RTZ for TCVT from a float to an integer]
    #[arg(long, value_name = "MODE", value_parser = parse_rounding, requires = "operation")]
    rounding: Option<Rounding>,
    /// Use the saturating form of a conversion
    #[arg(long, requires = "operation")]
    saturate: bool,
    /// A TOML file whose [model] table has the numeric choices
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A numeric choice, as in a [model] table, such as float_to_int=saturate
    #[arg(long = "model", value_name = "KEY=VALUE", conflicts_with = "config")]
    model_choices: Vec<String>,
}

impl FunctionArgs {
    /// Returns `None` without `--op`.
    fn create_function(&self) -> Result<Option<ElementFunction>> {
        let Some((operation, source_type)) = self.operation.zip(self.source_type) else { return Ok(None) };
        match ElementFunction::new(operation, source_type, self.result_type, self.rounding, self.saturate) {
            Err(error @ FunctionError::MissingResultType(_)) => anyhow::bail!("{error}: give it with --to"),
            function => Ok(Some(function?)),
        }
    }

    fn load_profile(&self) -> Result<ModelProfile> {
        match &self.config {
            Some(path) => Ok(Config::load(Some(path))?.model),
            None => self.model_choices.join(" ").parse().context("--model"),
        }
    }
}
