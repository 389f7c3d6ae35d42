//! `sweep`: every short and 32-bit word, and a sample of longer ones, through both decoders.

use crate::Status;
use crate::dut::{self, BuildVariant, BuiltDut};
use crate::options::{Config, DesignArgs, SelectionArgs, SimulationArgs};
use crate::report::OutputDirectory;
use crate::runner::{RunSetup, TestJob, TestSource, WordBatch, decoder};
use crate::suite::Suite;
use anyhow::Result;

/// The maximum number of words in one test.
const WORDS_PER_TEST: u64 = 1 << 24;

const EXAMPLES: &str = "\
Examples:
  pto-cosim sweep
  pto-cosim sweep --sample 1000000 --rtl my/decoder.f --top my_decoder";

/// Compare a decoder with the model's on every 16- and 32-bit word, and on a sample of longer ones
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Sample this many words of each length above 16 bits, instead of sweeping every 32-bit word
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    design: DesignArgs,
}

/// Creates the suite of a decoder sweep. `sample` is the value of `--sample`.
pub fn create_suite(seed: u64, sample: Option<u32>, selection: &SelectionArgs) -> Suite {
    let sample_count = sample.map_or(WORDS_PER_TEST, u64::from);
    let parts = [
        (16, 1 << 16, false),
        (32, sample.map_or(1 << 32, u64::from), sample.is_some()),
        (48, sample_count, true),
        (64, sample_count, true),
    ];
    let jobs = parts.into_iter().flat_map(|(length, total, sampled): (u8, u64, bool)| {
        (0..total).step_by(WORDS_PER_TEST as usize).map(move |first| {
            let start = if sampled { seed.rotate_left(32) ^ first } else { first };
            let words = WordBatch {
                length,
                count: WORDS_PER_TEST.min(total - first) as u32,
                start,
                is_sampled: sampled,
            };
            let kind = if sampled { "sample" } else { "words" };
            TestJob::new(format!("{kind}-{length}-{first:08x}"), TestSource::WordBatch(words))
        })
    });
    Suite::from_jobs(jobs.collect(), selection)
}

pub fn get_decoder_top(config: &Config) -> &str {
    config.design.decoder_top.as_deref().unwrap_or("pto_decoder")
}

/// Builds the DUT's decoder. `top` overrides the name in the TOML file.
pub fn build_decoder(design: &DesignArgs, config: &Config, top: Option<&str>) -> Result<BuiltDut> {
    let top = top.unwrap_or(get_decoder_top(config));
    dut::build_dut(
        &design.locate_module_sources(config, top)?,
        BuildVariant::default(),
        decoder::check_decoder_ports,
    )
}

/// Returns the setup for `decoder`, without the stimulus options and ulp bounds, which apply only to the
/// core.
pub fn create_setup(simulation: &SimulationArgs, config: &Config, decoder: BuiltDut) -> RunSetup {
    let (stimulus, ulps, coverage_exclusions) = Default::default();
    let mut setup = RunSetup {
        stimulus,
        ulps,
        coverage_exclusions,
        coverage: false,
        ..simulation.create_setup(config, Some(decoder))
    };
    // A decoder's dump is replayed on the core, which has another top module.
    let options = &mut setup.design_source.options;
    if let Some(index) = options.iter().position(|option| option == "--top") {
        options.drain(index..options.len().min(index + 2));
    }
    setup
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let suite = create_suite(self.simulation.seed, self.sample, &self.selection);
        if self.selection.list {
            return suite.list_tests(&self.simulation.create_setup(&self.design.load_config()?, None));
        }
        let output_directory = OutputDirectory::open(self.simulation.out.as_deref())?;
        suite.check_patterns()?;
        let config = self.design.load_config()?;
        let setup = create_setup(
            &self.simulation,
            &config,
            build_decoder(&self.design, &config, self.design.top.as_deref())?,
        );
        Ok(self
            .simulation
            .create_regression(&setup, &output_directory, Some((&self.design, None)))
            .run(&suite)?
            .verdict)
    }
}
