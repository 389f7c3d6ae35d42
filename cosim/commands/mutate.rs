//! `mutate`: scores the suite against injected faults.

use super::run::DEFAULT_TESTS;
use crate::Status;
use crate::mutate::{self, BaselineFailed, MutationArgs};
use crate::options::{DesignArgs, SelectionArgs, SimulationArgs, StimulusArgs};
use crate::report::OutputDirectory;
use crate::report::console::print_line;
use crate::runner::RunSetup;
use crate::suite::{RandomBudget, Suite};
use crate::unit::{UnitDesign, create_regression_suite};
use anyhow::{Result, ensure};

/// The maximum test count, because a campaign keeps a record of each test in memory.
const MAX_TESTS: usize = 1_000_000;

const EXAMPLES: &str = "\
Examples:
  pto-cosim mutate --seed 7
  pto-cosim mutate --config my/core.toml --module my_alu --mutants 50";

/// Inject faults into the DUT, and count how many the suite detects
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    plan: MutationArgs,
    /// The number of random tests that a mutant must pass, after the directed suite, to survive [default: as in
    /// `run`, or in `unit run` for a unit]
    #[arg(long, value_name = "N")]
    tests: Option<u64>,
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
        let open_directory = || OutputDirectory::open(self.simulation.out.as_deref());
        let output_directory = (!self.selection.list).then(open_directory).transpose()?;
        let config = self.stimulus.override_config(self.design.load_config()?)?;
        let mut unit = config.unit.is_some().then(|| UnitDesign::load(&self.design, &config)).transpose()?;
        let test_count = self.tests.unwrap_or(if unit.is_some() {
            super::unit::run::DEFAULT_TESTS
        } else {
            DEFAULT_TESTS
        });
        let random_budget = RandomBudget::Count(test_count);
        let suite = match &mut unit {
            Some(unit) => create_regression_suite(&mut unit.setup, false, random_budget, &self.selection)?,
            None => Suite::new_regression(random_budget, &self.selection),
        };
        let suite = suite.with_test_plan(&config)?;
        let Some(output_directory) = output_directory else {
            return suite.list_tests(&self.simulation.create_setup(&config, None));
        };
        suite.check_patterns()?;
        ensure!(
            suite.iter_jobs().nth(MAX_TESTS).is_none(),
            "--tests {test_count} selects more than {MAX_TESTS} tests, which is the limit of `mutate`"
        );
        let (design, unit) = match unit {
            Some(UnitDesign { sources, setup }) => (sources, Some(setup)),
            None => (self.design.locate_core_sources(&config)?, None),
        };
        let setup = RunSetup { unit, ..self.simulation.create_setup(&config, None) };
        match mutate::score_suite(
            &design,
            &self.plan,
            &setup,
            self.simulation.get_worker_count(),
            &suite,
            &output_directory,
        ) {
            Ok(score) => {
                print_diagnostic!("Results are in {}", output_directory.path().display());
                print_line(&score);
                Ok(if score.complete { Status::Passed } else { Status::Error })
            }
            Err(error) if error.is::<BaselineFailed>() => {
                print_diagnostic!("error: {error}");
                Ok(Status::Failed)
            }
            Err(error) => Err(error),
        }
    }
}
