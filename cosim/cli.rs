//! The command-line parser, and the dispatch to each subcommand.

use crate::commands::{
    asm, bench, build, check, disasm, exec, generate, init, merge, migrate, mutate, replay, run, signoff,
    sweep, unit,
};
use crate::{Status, runner};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::sync::LazyLock;

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (PTO ISA: {})", env!("CARGO_PKG_VERSION"), pto_cosim::ISA_DESCRIPTION));

const EXAMPLES: &str = "\
Examples:
  pto-cosim run                                   Check the bundled DUT
  pto-cosim run --rtl my/core.f --tests 20000     Check your own DUT
  pto-cosim replay pto-results/run-1/failures     Replay the dumps of a failed run
  pto-cosim gen --seed 7 --tests 100 --out vec    Write vectors with expectations

Exit status: 0 passed, 1 a mismatch, 2 bad input or a tool error.";

/// Runs a PTO tile accelerator's RTL in lockstep with a reference model
#[derive(Debug, Parser)]
#[command(name = "pto-cosim", version = VERSION.as_str(), after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Debug, Subcommand)]
enum CliCommand {
    Run(run::Args),
    Init(init::Args),
    Replay(replay::Args),
    Exec(exec::Args),
    Gen(generate::Args),
    Check(check::Args),
    Migrate(migrate::Args),
    Asm(asm::Args),
    Disasm(disasm::Args),
    Sweep(sweep::Args),
    Unit(unit::Args),
    Build(build::Args),
    Merge(merge::Args),
    Signoff(signoff::Args),
    Mutate(mutate::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(pto-cosim completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Bench(bench::Args),
    #[command(hide = true)]
    Worker,
}

impl Cli {
    pub fn run(self) -> Result<Status> {
        match self.command {
            CliCommand::Run(args) => args.run(),
            CliCommand::Init(args) => args.run(),
            CliCommand::Replay(args) => args.run(),
            CliCommand::Exec(args) => args.run(),
            CliCommand::Gen(args) => args.run(),
            CliCommand::Check(args) => args.run(),
            CliCommand::Migrate(args) => args.run(),
            CliCommand::Asm(args) => args.run(),
            CliCommand::Disasm(args) => args.run(),
            CliCommand::Sweep(args) => args.run(),
            CliCommand::Unit(args) => args.run(),
            CliCommand::Build(args) => args.run(),
            CliCommand::Merge(args) => args.run(),
            CliCommand::Signoff(args) => args.run(),
            CliCommand::Mutate(args) => args.run(),
            CliCommand::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "pto-cosim", &mut script);
                crate::output::write_stdout(|stdout| stdout.write_all(&script))?;
                Ok(Status::Passed)
            }
            CliCommand::Bench(args) => args.run(),
            CliCommand::Worker => runner::child::serve_jobs().map(|()| Status::Passed),
        }
    }
}
