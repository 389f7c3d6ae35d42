//! `run`: runs the directed suite and random tests in lockstep.

use crate::Status;
use crate::dut::BuildVariant;
use crate::options::{DesignArgs, SelectionArgs, SimulationArgs, StimulusArgs, parse_nonzero_duration};
use crate::report::OutputDirectory;
use crate::runner::RunSetup;
use crate::suite::{RandomBudget, Suite};
use anyhow::Result;
use std::time::Duration;

/// The default of `--tests`, which takes about ten seconds on two cores.
pub const DEFAULT_TESTS: u64 = 3000;

const EXAMPLES: &str = "\
Examples:
  pto-cosim run --seed 7 --tests 20000
  pto-cosim run --rtl my/core.f --top my_core --time 8h
  pto-cosim run --test random-42 --trace";

/// Run the directed suite, then random tests, in lockstep
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The number of random tests
    #[arg(long, default_value_t = DEFAULT_TESTS, value_name = "N")]
    tests: u64,
    /// Soak test: start random tests for this duration (like 90s or 8h), instead of --tests
    #[arg(long, value_name = "TIME", value_parser = parse_nonzero_duration, conflicts_with = "tests")]
    time: Option<Duration>,
    /// Also measure Verilator's line and branch coverage of the DUT, and write it in lcov format
    #[arg(long)]
    code_coverage: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    stimulus: StimulusArgs,
    #[command(flatten)]
    design: DesignArgs,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        // Clear the output directory first, so that an error below does not leave an earlier passing result
        // in it.
        let open_directory = || OutputDirectory::open(self.simulation.out.as_deref());
        let output_directory = (!self.selection.list).then(open_directory).transpose()?;
        let config = self.stimulus.override_config(self.design.load_config()?)?;
        let random_budget = self.time.map_or(RandomBudget::Count(self.tests), RandomBudget::For);
        let suite = Suite::new_regression(random_budget, &self.selection).with_test_plan(&config)?;
        let Some(output_directory) = output_directory else {
            return suite.list_tests(&self.simulation.create_setup(&config, None));
        };
        suite.check_patterns()?;
        let built = self
            .design
            .build_core(&config, BuildVariant { code_coverage: self.code_coverage, waves: false })?;
        let setup = RunSetup {
            code_coverage: self.code_coverage,
            ..self.simulation.create_setup(&config, Some(built))
        };
        let regression =
            self.simulation.create_regression(&setup, &output_directory, Some((&self.design, Some(&config))));
        Ok(regression.run_with_waivers(&suite, &config.signoff.waivers)?.verdict)
    }
}
