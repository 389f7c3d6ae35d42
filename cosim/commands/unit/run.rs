//! `unit run`: checks an arithmetic unit against the model. `replay` runs a unit's dumps through this module too.

use crate::Status;
use crate::dut::BuildVariant;
use crate::options::{Config, DesignArgs, SelectionArgs, SimulationArgs, parse_nonzero_duration};
use crate::report::OutputDirectory;
use crate::runner::RunSetup;
use crate::signoff::Waiver;
use crate::suite::{RandomBudget, Suite};
use crate::unit::{UnitDesign, UnitSetup, create_regression_suite};
use anyhow::{Result, ensure};
use pto_cosim::isa::{DataType, Rounding};
use pto_cosim::unit::{ElementFunction, ElementOperation, parse_rounding, parse_type};
use std::fmt::Display;
use std::time::Duration;

/// The default number of random tests of a unit.
pub const DEFAULT_TESTS: u64 = 100;

const EXAMPLES: &str = "\
Examples:
  pto-cosim unit run --config examples/unit/fma.toml
  pto-cosim unit run --config cvt.toml --exhaustive --type FP32 --to FP16 --rounding RNE";

/// Check a unit with boundary cases, then random tests
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The number of random tests, each of about 32,768 transactions
    #[arg(long, default_value_t = DEFAULT_TESTS, value_name = "N")]
    tests: u64,
    /// Soak test: start random tests for this duration (like 90s or 8h), instead of --tests
    #[arg(long, value_name = "TIME", value_parser = parse_nonzero_duration, conflicts_with = "tests")]
    time: Option<Duration>,
    /// Also run every case of each function whose operands have at most 32 bits in total
    #[arg(long)]
    exhaustive: bool,
    /// Also measure Verilator's line and branch coverage of the unit, and write it in lcov format
    #[arg(long)]
    code_coverage: bool,
    #[command(flatten)]
    filter: FunctionFilter,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    design: DesignArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Functions")]
struct FunctionFilter {
    /// Test only these operations
    #[arg(long = "op", value_name = "NAMES", value_delimiter = ',')]
    operations: Vec<ElementOperation>,
    /// Test only these types of operand
    #[arg(long = "type", value_name = "TYPES", value_delimiter = ',', value_parser = parse_type)]
    source_types: Vec<DataType>,
    /// Test only these types of result
    #[arg(long = "to", value_name = "TYPES", value_delimiter = ',', value_parser = parse_type)]
    result_types: Vec<DataType>,
    /// Test only these rounding modes
    #[arg(long = "rounding", value_name = "MODES", value_delimiter = ',', value_parser = parse_rounding)]
    rounding_modes: Vec<Rounding>,
}

/// Keeps the functions of `unit` whose key is among `values`, unless that is empty. Fails for a value that none
/// has, since it would silently go untested.
fn filter_functions<T: Copy + PartialEq + Display>(
    unit: &mut UnitSetup,
    option: &str,
    values: &[T],
    get_key: impl Fn(ElementFunction) -> Option<T>,
) -> Result<()> {
    for &value in values {
        let is_present =
            unit.capabilities.functions.iter().any(|&(function, _)| get_key(function) == Some(value));
        ensure!(is_present, "{option} {value} matches none of the unit's selected functions");
    }
    if !values.is_empty() {
        unit.retain_functions(|function| get_key(function).is_some_and(|key| values.contains(&key)));
        let names: Vec<_> = values.iter().map(T::to_string).collect();
        unit.limitations.push(format!("Only the functions that match {option} {} ran", names.join(",")));
    }
    Ok(())
}

impl FunctionFilter {
    fn apply_to_unit(&self, unit: &mut UnitSetup) -> Result<()> {
        filter_functions(unit, "--op", &self.operations, |function| Some(function.operation))?;
        filter_functions(unit, "--type", &self.source_types, |function| Some(function.source_type))?;
        filter_functions(unit, "--to", &self.result_types, |function| Some(function.result_type))?;
        filter_functions(unit, "--rounding", &self.rounding_modes, |function| function.rounding)
    }
}

/// The options of a regression on a unit.
pub struct UnitRegression<'a> {
    pub design: &'a DesignArgs,
    pub config: &'a Config,
    pub simulation: &'a SimulationArgs,
    pub variant: BuildVariant,
    pub waivers: &'a [Waiver],
}

impl UnitRegression<'_> {
    /// Builds `unit`, and runs `suite` on it. Without an `output_directory`, only lists the tests.
    pub fn run_suite(
        &self,
        unit: &UnitDesign,
        suite: &Suite,
        output_directory: Option<&OutputDirectory>,
    ) -> Result<Status> {
        let Self { design, config, simulation, variant, waivers } = *self;
        let setup = RunSetup {
            unit: Some(unit.setup.clone()),
            code_coverage: variant.code_coverage,
            ..simulation.create_setup(config, None)
        };
        let Some(output_directory) = output_directory else { return suite.list_tests(&setup) };
        ensure!(!setup.trace, "--trace prints the commits of a core, and a unit has none");
        suite.check_patterns()?;
        let setup = setup.with_dut(unit.build(variant)?);
        let mut regression =
            simulation.create_regression(&setup, output_directory, Some((design, Some(config))));
        if let Some(build) = &mut regression.triage.build_with_waves {
            *build = Box::new(|| unit.build(BuildVariant { waves: true, code_coverage: false }));
        }
        regression.all_waves = variant.waves;
        Ok(regression.run_with_waivers(suite, waivers)?.verdict)
    }
}

impl Args {
    pub fn run(self) -> Result<Status> {
        // Clear the output directory first, so that an error below does not leave an earlier passing result in it.
        let output_directory = (!self.selection.list)
            .then(|| OutputDirectory::open(self.simulation.out.as_deref()))
            .transpose()?;
        let config = self.design.load_config()?;
        let mut unit = UnitDesign::load(&self.design, &config)?;
        self.filter.apply_to_unit(&mut unit.setup)?;
        let random_budget = self.time.map_or(RandomBudget::Count(self.tests), RandomBudget::For);
        let suite =
            create_regression_suite(&mut unit.setup, self.exhaustive, random_budget, &self.selection)?
                .with_test_plan(&config)?;
        let variant = BuildVariant { waves: false, code_coverage: self.code_coverage };
        UnitRegression {
            design: &self.design,
            config: &config,
            simulation: &self.simulation,
            variant,
            waivers: &config.signoff.waivers,
        }
        .run_suite(&unit, &suite, output_directory.as_ref())
    }
}
