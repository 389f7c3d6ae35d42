//! `bench`: compares the speed of lockstep with the same DUT and inputs in a bare C++ loop.

use crate::Status;
use crate::dut::{BuildVariant, DutLibrary, InputRecording};
use crate::options::{DesignArgs, SelectionArgs, StimulusArgs};
use crate::report::console::print_line;
use crate::runner::{RunSetup, TestJob, TestSource, compare_program};
use crate::suite::{RandomBudget, Suite};
use crate::testbench::{Lockstep, LockstepOptions};
use anyhow::{Result, anyhow, ensure};
use pto_cosim::isa::TileName;
use pto_cosim::model::{Retire, Step};
use pto_cosim::protocol::{PortCommand, RetirePayload};
use pto_cosim::scoreboard::ComparisonCounts;
use serde::Serialize;
use serde_json::{Value, json};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

/// Time lockstep, and the same inputs in a bare C++ loop; prints JSON
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Vector files to run instead of the directed suite and random tests
    paths: Vec<PathBuf>,
    /// Write each test with its expectations as a line of JSON, for bench/cocotb_bench.py
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// The seed of the random tests, the backpressure and the power-up state
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// The number of random tests
    #[arg(long, default_value_t = 200, value_name = "N")]
    tests: u64,
    /// Time each test this many times, and keep the minimum of each measurement
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Apply no backpressure to the DUT, and respond to memory requests with no delay
    #[arg(long)]
    no_stalls: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    stimulus: StimulusArgs,
    #[command(flatten)]
    design: DesignArgs,
}

/// The measured times, in seconds. `bare` and `lockstep` exclude `power_up`, which is the same for both.
#[derive(Debug, Default, Serialize)]
struct BenchmarkTimes {
    #[serde(flatten)]
    counts: ComparisonCounts,
    power_up: f64,
    bare: f64,
    lockstep: f64,
}

/// Calls `function`, and lowers `min_seconds` to its duration if that is shorter.
fn measure_min_time<T>(min_seconds: &mut f64, function: impl FnOnce() -> T) -> T {
    let start_time = Instant::now();
    let result = function();
    *min_seconds = min_seconds.min(start_time.elapsed().as_secs_f64());
    result
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut config = self.design.load_config()?;
        self.stimulus.override_options(&mut config.stimulus)?;
        let built = self.design.build_core(&config, BuildVariant::default())?;
        let mut library = DutLibrary::load(&built)?;
        let setup = RunSetup { no_stalls: self.no_stalls, ..RunSetup::new(Some(built), self.seed, &config) };
        let mut total = BenchmarkTimes::default();
        let suite = match self.paths.is_empty() {
            true => Suite::new_regression(RandomBudget::Count(self.tests), &self.selection),
            false => Suite::from_files(&self.paths, &self.selection)?,
        };
        suite.check_patterns()?;
        let mut export = self.export.as_ref().map(File::create).transpose()?;
        for job in suite.iter_jobs() {
            if let Some(file) = &mut export {
                file.write_all((export_job(&job, &setup)?.to_string() + "\n").as_bytes())?;
            }
            let timing = measure_job(&mut library, &setup, &job, self.repeat)?;
            total.counts += timing.counts;
            total.power_up += timing.power_up;
            total.bare += timing.bare;
            total.lockstep += timing.lockstep;
        }
        ensure!(total.counts.commands > 0, "no test is selected");
        print_line(serde_json::to_string(&total)?);
        Ok(Status::Passed)
    }
}

fn export_job(job: &TestJob, setup: &RunSetup) -> Result<Value> {
    let command = |command: PortCommand, retire: &Retire| {
        let destinations = || retire.commit.iter().flat_map(|commit| &commit.destinations);
        let tiles = destinations().enumerate().flat_map(|(index, tile)| {
            tile.iter_payloads().map(move |(pe, payload)| {
                json!([index, pe, tile.offset, payload.bytes, payload.defined.as_deref()])
            })
        });
        let stores = retire.commit.iter().flat_map(|commit| commit.iter_stores());
        json!({
            "command": [command.kind, command.arg, command.data],
            "outcome": RetirePayload::from_retire(retire).outcome,
            "flags": retire.flags.0,
            "shared": destinations().any(|tile| matches!(tile.name, TileName::Shared(_))),
            "tiles": tiles.collect::<Value>(),
            "stores": stores.map(|(run, data)| json!([run.pe, run.address, run.ends_in_nibble, data])).collect::<Value>(),
        })
    };
    let mut steps = Vec::new();
    job.observe_on_model(setup, |step, retire, _| {
        steps.push(match (step, PortCommand::from_step(step)) {
            (_, Some(port)) => command(port, retire),
            (Step::Map { base, size, permission }, _) => {
                json!({"map": [base, size, permission.read, permission.write]})
            }
            (Step::Mem { address, bytes }, _) => json!({"mem": [address, bytes]}),
            _ => json!({"reset": true}),
        });
    })?;
    Ok(steps.into())
}

fn measure_job(
    library: &mut DutLibrary,
    setup: &RunSetup,
    job: &TestJob,
    repeat_count: u32,
) -> Result<BenchmarkTimes> {
    let to_error = |verdict| anyhow!("{}: {verdict:?}", job.name);
    // Generate the steps first, so that the lockstep time covers only the model, the DUT and the scoreboard.
    let mut steps = Vec::new();
    let timing_config = job.observe_on_model(setup, |step, _, _| steps.push(step.clone()))?;
    let job = TestJob::new(job.name.clone(), TestSource::Steps(steps));
    let program = job.load_program(setup).map_err(to_error)?;

    let mut min_times = BenchmarkTimes {
        power_up: f64::MAX,
        bare: f64::MAX,
        lockstep: f64::MAX,
        ..BenchmarkTimes::default()
    };
    let mut recorded = None;
    for round in 0..=repeat_count {
        let options = LockstepOptions {
            timing_config,
            units: setup.profile.units,
            posted_writes: setup.profile.connection.posted_writes,
            ulps: setup.ulps.clone(),
            stimulus: &setup.stimulus,
            timeout_multiplier: setup.timeout_multiplier,
            record_inputs: round == 0,
            on_commit: &mut |_, _, _| (),
            heartbeat: &|| (),
        };
        let simulation = measure_min_time(&mut min_times.power_up, || {
            library.create_simulation(timing_config.power_up, &[], None)
        });
        let run = || {
            let mut lockstep = Lockstep::new(simulation, options);
            compare_program(&program, &mut setup.create_model(), &mut lockstep, |_, _, _| ())
                .map(|()| lockstep)
        };
        let mut lockstep = measure_min_time(&mut min_times.lockstep, run).map_err(to_error)?;
        min_times.counts = lockstep.get_counts();
        let outputs = InputRecording::read_outputs(&mut lockstep.simulation);
        let recording =
            recorded.get_or_insert_with(|| lockstep.recording.take().expect("the first round records"));
        drop(lockstep);
        if round > 0 {
            let mut simulation = library.create_simulation(timing_config.power_up, &[], None);
            measure_min_time(&mut min_times.bare, || simulation.play_recording(recording))
                .map_err(|mismatch| anyhow!("{mismatch}"))?;
            ensure!(
                InputRecording::read_outputs(&mut simulation) == outputs,
                "{}: the DUT's final outputs differ between the bare loop and lockstep",
                job.name
            );
        }
    }
    Ok(min_times)
}
