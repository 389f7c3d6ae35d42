//! `replay`: runs vector files.

use super::unit::run::UnitRegression;
use crate::Status;
use crate::dut::{BuildVariant, BuiltDut};
use crate::inputs::DumpOrigin;
use crate::options::{Config, DesignArgs, SelectionArgs, SimulationArgs};
use crate::regression::Regression;
use crate::report::OutputDirectory;
use crate::runner::RunSetup;
use crate::suite::Suite;
use crate::unit::{self, UnitDesign};
use anyhow::{Result, ensure};
use pto_cosim::protocol::OptionalPorts;
use pto_cosim::stimulus::Options;
use std::collections::BTreeSet;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  pto-cosim replay pto-results/run-1/failures --rtl my/core.f
  pto-cosim replay tests/softmax.s --model-only --trace";

/// Run vector files, or directories of them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Vectors (.csv), assembly (.s), or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the expectations against the model only, without a DUT
    #[arg(long, conflicts_with_all = ["rtl", "prebuilt"])]
    model_only: bool,
    /// Write an FST file for each test
    #[arg(long, conflicts_with_all = ["model_only", "no_waves"])]
    waves: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    design: DesignArgs,
}

impl Args {
    fn create_setup(&self, config: &Config, design: Option<BuiltDut>) -> RunSetup {
        let uses_recorded_choices = self.model_only && self.design.config.is_none();
        RunSetup { uses_recorded_choices, ..self.simulation.create_setup(config, design) }
    }

    /// Runs the CSV files of an arithmetic unit.
    fn replay_on_unit(&self, config: &Config) -> Result<Status> {
        let suite = unit::read_suite(&self.paths, &self.selection);
        let open_directory = || OutputDirectory::open(self.simulation.out.as_deref());
        let (output_directory, suite) = ((!self.selection.list).then(open_directory).transpose()?, suite?);
        ensure!(!self.model_only, "`pto-cosim unit check` compares a unit's vectors with the model");
        let (design, simulation) = (&self.design, &self.simulation);
        let variant = BuildVariant { waves: self.waves, code_coverage: false };
        let regression = UnitRegression { design, config, simulation, variant, waivers: &[] };
        regression.run_suite(&UnitDesign::load(design, config)?, &suite, output_directory.as_ref())
    }

    pub fn run(self) -> Result<Status> {
        // An invalid TOML file is reported below, once the output directory has been cleared.
        let config = self.design.load_config();
        if let Ok(config @ Config { unit: Some(_), .. }) = &config {
            return self.replay_on_unit(config);
        }
        // Read the vectors before the output directory is cleared, since they may be dumps in that directory.
        let suite = Suite::from_files(&self.paths, &self.selection);
        if self.selection.list {
            return suite?.list_tests(&self.create_setup(&config?, None));
        }
        let (output_directory, suite) = (OutputDirectory::open(self.simulation.out.as_deref())?, suite?);
        let config = config?;
        suite.check_patterns()?;
        let variant = BuildVariant { waves: self.waves, code_coverage: false };
        let design = (!self.model_only).then(|| self.design.build_core(&config, variant)).transpose()?;
        if let Some(built) = &design {
            check_dump_origins(&suite, built, self.design.is_defaulted())?;
        }
        let mut setup = self.create_setup(&config, design);
        // `replay` generates no test, but the stores that replace a tap must suit the DUT, and so must the addresses
        // of a shrunk test.
        if setup.profile.connection.has_ports(OptionalPorts::TileWrites) {
            let Options { address_bits, memory_windows, .. } = setup.stimulus;
            setup.stimulus = Options { address_bits, memory_windows, ..Options::default() };
        }
        let regression =
            self.simulation.create_regression(&setup, &output_directory, Some((&self.design, Some(&config))));
        Ok(Regression { all_waves: self.waves, ..regression }.run(&suite)?.verdict)
    }
}

/// Compares the design that each dump in `suite` records with `built`. A dump of a user's design would
/// pass on the bundled one, so that is an error if `is_defaulted`. Any other difference gets a note.
fn check_dump_origins(suite: &Suite, built: &BuiltDut, is_defaulted: bool) -> Result<()> {
    let mut printed_notes = BTreeSet::new();
    for (path, text) in suite.iter_files() {
        let origin = DumpOrigin::read_from_dump(path, text).filter(|dump| dump.rtl_hash != built.rtl_hash);
        let Some(DumpOrigin { top, bundled, options, .. }) = origin else { continue };
        let (path, name) = (path.display(), top.as_deref().unwrap_or("a decoder"));
        ensure!(
            bundled || !is_defaulted,
            "{path} is a dump of {name}, but no option selects a design, so it would run on the bundled one. \
             The missing options are `{options}`. To replay it on the bundled design, give `--top {}`",
            built.top
        );
        let has_other_top = top.as_ref().is_some_and(|top| *top != built.top);
        let lacks_options = is_defaulted && !options.is_empty();
        if (has_other_top || lacks_options) && printed_notes.insert((top.clone(), options.clone())) {
            let options = if options.is_empty() { options } else { format!(" (`{options}`)") };
            print_diagnostic!("note: {path} is a dump of {name}{options}, and is replayed on {}", built.top);
        }
    }
    Ok(())
}
