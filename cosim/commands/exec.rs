//! `exec`: runs a compiled program.

use crate::Status;
use crate::dut::BuildVariant;
use crate::options::program::{ProgramArgs, split_assignment};
use crate::options::{DesignArgs, SelectionArgs, SimulationArgs};
use crate::regression::Regression;
use crate::report::OutputDirectory;
use crate::runner::{RunSetup, TestSource};
use crate::suite::Suite;
use anyhow::{Context, Result};
use pto_cosim::model::MEMORY_LIMIT_BYTES;
use std::ops::ControlFlow;
use std::path::Path;

const EXAMPLES: &str = "\
Examples:
  pto-cosim exec matmul.elf --rtl my/core.f --random src0p@4096=FP32:65536:-3..3
  pto-cosim exec kernel.s --model-only --set input=x.npy --expect output=y.npy";

/// Run a program's scalar code on the model, and its tile blocks in lockstep
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,
    /// Write the final BYTES at a location to a raw file
    #[arg(long, value_name = "LOCATION=BYTES:FILE")]
    save: Vec<String>,
    /// Run on the model only, without a DUT
    #[arg(long, conflicts_with_all = ["rtl", "prebuilt"])]
    model_only: bool,
    /// Write an FST file of the whole run
    #[arg(long, conflicts_with_all = ["model_only", "no_waves"])]
    waves: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    design: DesignArgs,
}

/// Parses a value of `--save` into its location, its length and its path.
fn parse_saved_range(text: &str) -> Result<(String, u64, &Path)> {
    let (location, value) = split_assignment("--save", text)?;
    let range = value
        .split_once(':')
        .and_then(|(length, path)| Some((location, length.parse().ok()?, Path::new(path))));
    range.filter(|range| range.1 <= MEMORY_LIMIT_BYTES as u64).with_context(|| {
        format!("--save `{text}` is not LOCATION=BYTES:FILE, with at most {MEMORY_LIMIT_BYTES} bytes")
    })
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let job = self.program.create_job(Path::new(""), |_, _| {});
        let (output_directory, job) = (OutputDirectory::open(self.simulation.out.as_deref())?, job?);
        let saved_ranges =
            self.save.iter().map(|text| parse_saved_range(text)).collect::<Result<Vec<_>>>()?;
        let TestSource::Program(program) = &job.source else { unreachable!("the job is a program") };
        for (location, length, _) in &saved_ranges {
            program.image.resolve_location(location, *length)?;
        }
        let config = self.design.load_config()?;
        let variant = BuildVariant { waves: self.waves, code_coverage: false };
        let design = (!self.model_only).then(|| self.design.build_core(&config, variant)).transpose()?;
        let setup = RunSetup { is_exec: true, ..self.simulation.create_setup(&config, design) };
        let regression =
            self.simulation.create_regression(&setup, &output_directory, Some((&self.design, Some(&config))));
        let suite = Suite::from_jobs(vec![job.clone()], &SelectionArgs::default());
        let verdict = Regression { all_waves: self.waves, ..regression }.run(&suite)?.verdict;
        if !saved_ranges.is_empty() && verdict == Status::Passed {
            let run = program.run(
                setup.seed,
                &mut setup.create_model(),
                &mut |_, _, _, _| ControlFlow::Continue(()),
                &|_| {},
            );
            for (location, length, path) in saved_ranges {
                let bytes =
                    run.memory.read_bytes(program.resolve_range(&run.memory, &location, length)?, length);
                crate::files::write_stream(path, |file| file.write_all(&bytes))?;
            }
        }
        Ok(verdict)
    }
}
