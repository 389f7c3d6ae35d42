//! Scores a test suite against faults that are injected into a DUT's SystemVerilog.
//!
//! `sites` finds the mutation sites, `inject` samples mutants and writes one instrumented copy of the DUT
//! that contains them all, `campaign` runs the suite against each mutant, and `score` reports the results.

mod campaign;
mod edits;
mod host;
mod inject;
mod instrument;
mod mutant;
mod score;
mod sites;
mod syntax;
#[cfg(test)]
mod tests;

pub use campaign::BaselineFailed;
pub use score::MutationReport;

use crate::dut::{self, BuildVariant, DutSources};
use crate::report::OutputDirectory;
use crate::runner::RunSetup;
use crate::suite::Suite;
use crate::testbench::check_connection;
use anyhow::{Context, Result, bail};
use campaign::UnmutatedBaseline;
use std::num::NonZeroUsize;
use std::time::Instant;

/// The options that select the mutants.
#[derive(Clone, Debug, clap::Args)]
pub struct MutationArgs {
    /// The number of mutants
    #[arg(long, default_value = "500", value_name = "N")]
    pub mutants: NonZeroUsize,
    /// Inject faults only into this module or package
    #[arg(long = "module", value_name = "NAME")]
    pub modules: Vec<String>,
    /// Shrink each killed mutant's failing test for up to TIME, and report the remaining block count
    #[arg(long, value_name = "TIME", value_parser = crate::options::parse_nonzero_duration)]
    pub shrink: Option<std::time::Duration>,
}

/// Scores `suite` against mutants of `design`, and writes `mutation.json`. `setup.seed` selects the mutants,
/// and the instrumented DUT replaces the DUT of `setup`. If the unmutated DUT fails a test, the error is a
/// [`BaselineFailed`].
pub fn score_suite(
    design: &DutSources,
    args: &MutationArgs,
    setup: &RunSetup,
    worker_count: usize,
    suite: &Suite,
    output_directory: &OutputDirectory,
) -> Result<MutationReport> {
    let start_time = Instant::now();
    if let Some((_, error)) = suite.unreadable_files.first() {
        bail!("{error}");
    }
    let temp_directory = tempfile::tempdir().context("cannot create a temporary directory")?;
    let instrumented_dut = inject::inject_mutants(design, args, setup.seed, temp_directory.path())?;
    print_diagnostic!("Injected {} mutants", instrumented_dut.mutants.len());
    let built =
        dut::build_dut(&instrumented_dut.sources, BuildVariant::default(), |ports| match &setup.unit {
            Some(unit) => unit.check_ports(ports),
            None => check_connection(ports, &setup.stimulus),
        })?;
    let setup = RunSetup { coverage: false, code_coverage: false, ..setup.clone() }.with_dut(built);

    let baseline = UnmutatedBaseline::run(
        &setup,
        worker_count,
        &suite.iter_jobs().collect::<Vec<_>>(),
        temp_directory.path(),
    )?;
    print_diagnostic!("The unmutated design passes {} tests", baseline.count_tests());
    let results = baseline.run_mutants(worker_count, &instrumented_dut.mutants, args.shrink)?;
    let score = MutationReport::new(
        &instrumented_dut,
        &baseline,
        results,
        setup.seed,
        start_time.elapsed().as_secs_f64(),
    );
    output_directory.write_file("mutation.json", &serde_json::to_vec_pretty(&score)?)?;
    Ok(score)
}
