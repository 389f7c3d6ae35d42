//! The options for running tests and for the output directory.

use super::{Config, DesignArgs};
use crate::dut::{BuildVariant, BuiltDut};
use crate::regression::Regression;
use crate::report::OutputDirectory;
use crate::runner::RunSetup;
use crate::triage::TriageOptions;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationArgs {
    /// The seed for random tests, backpressure and the power-up state
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// The output directory [default: a new one under pto-results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The number of worker processes [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print a line for each commit
    #[arg(long)]
    trace: bool,
    /// Apply no backpressure to the DUT, and respond to its requests with no delay
    #[arg(long)]
    no_stalls: bool,
    /// Pass a plusarg to the DUT, such as +verbose
    #[arg(long = "plusarg", value_name = "+ARG")]
    plusargs: Vec<String>,
    /// Multiply the cycle timeout of each command by N
    #[arg(long, value_name = "N")]
    patience: Option<NonZeroU32>,
    /// Terminate a worker that sends no heartbeat for TIME
    #[arg(long, default_value = "10s", value_name = "TIME", value_parser = parse_nonzero_duration)]
    timeout: Duration,
    /// The time limit for shrinking each failure bucket; 0 disables shrinking
    #[arg(long, default_value = "20s", value_name = "TIME", value_parser = parse_duration_or_seconds)]
    shrink_time: Duration,
    /// Write no waveforms for failures, which avoids a second build of the DUT
    #[arg(long)]
    no_waves: bool,
}

/// Parses a duration such as `90`, `90s` or `1h 30m`.
fn parse_duration_or_seconds(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

/// Parses a duration such as `90s`, and rejects zero.
pub fn parse_nonzero_duration(text: &str) -> anyhow::Result<Duration> {
    Some(parse_duration_or_seconds(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| anyhow::anyhow!("the duration must not be zero"))
}

impl SimulationArgs {
    /// Returns a regression that triages the failures of `design`, if it is given. If `design` includes a
    /// `Config`, triage can rebuild the DUT with waveform tracing.
    pub fn create_regression<'a>(
        &self,
        setup: &'a RunSetup,
        output_directory: &'a OutputDirectory,
        design: Option<(&'a DesignArgs, Option<&'a Config>)>,
    ) -> Regression<'a> {
        let triage = design.map(|(design, config)| {
            let config = config.filter(|_| !self.no_waves && design.prebuilt.is_none());
            let variant = BuildVariant { waves: true, code_coverage: false };
            // A decoder's dump is replayed on the core, which has another top module.
            let mut replay_options = design.to_command_line(setup.has_core() || setup.unit.is_some());
            replay_options.extend(self.plusargs.iter().map(|plusarg| format!("--plusarg={plusarg}")));
            replay_options.extend(self.patience.map(|patience| format!("--patience={patience}")));
            let waves = config.map(|config| Box::new(move || design.build_core(config, variant)) as Box<_>);
            TriageOptions { shrink_time: self.shrink_time, build_with_waves: waves, replay_options }
        });
        Regression {
            setup,
            worker_count: self.get_worker_count(),
            output_directory,
            triage: triage.unwrap_or_default(),
            all_waves: false,
        }
    }

    pub fn get_worker_count(&self) -> usize {
        self.jobs.map_or_else(crate::parallel::get_core_count, usize::from)
    }

    pub fn create_setup(&self, config: &Config, design: Option<BuiltDut>) -> RunSetup {
        let plusargs = config.design.plusargs.iter().chain(&self.plusargs);
        RunSetup {
            plusargs: plusargs.map(|plusarg| format!("+{}", plusarg.trim_start_matches('+'))).collect(),
            timeout_multiplier: self.patience.or(config.design.patience).map_or(1, u32::from),
            design_source: config.design_source.clone(),
            timeout: self.timeout,
            no_stalls: self.no_stalls,
            trace: self.trace,
            ..RunSetup::new(design, self.seed, config)
        }
    }
}
