//! Runs a test's program on the model, and passes its steps to a lockstep simulation or a log playback.

use super::{Failure, TestProgram, TestReport, Verdict};
use crate::dut::Port;
use crate::testbench::Lockstep;
use pto_cosim::log::{Playback, PlaybackError};
use pto_cosim::model::{Model, Retire, Step};
use pto_cosim::numeric::with_default_environment;
use pto_cosim::scoreboard::{CheckError, Mismatch};
use std::ops::ControlFlow;

/// The DUT side of a test: a source of events for the scoreboard.
pub trait EventSource {
    type Error;

    fn start(&mut self) -> Result<(), Self::Error>;
    fn push_step(&mut self, step: &Step, expected: &Retire, model: &Model) -> Result<(), Self::Error>;
    fn drain_commands(&mut self) -> Result<(), Self::Error>;
    fn finish(&mut self, model: &Model) -> Result<(), Self::Error>;
    /// Converts `error`, which the latest call returned, into the test's verdict.
    fn create_verdict(&self, error: Self::Error) -> Verdict;
}

fn create_failure(mismatch: Mismatch, cycle: u64, step_count: usize, output: String) -> Verdict {
    Verdict::Failed(Box::new(Failure {
        cycle: Some(cycle),
        steps: Some(step_count),
        output,
        ..Failure::from_mismatch(mismatch)
    }))
}

impl EventSource for Lockstep<'_> {
    type Error = CheckError;

    fn start(&mut self) -> Result<(), Self::Error> {
        Lockstep::start(self)
    }

    #[inline]
    fn push_step(&mut self, step: &Step, expected: &Retire, model: &Model) -> Result<(), Self::Error> {
        Lockstep::push_step(self, step, expected, model)
    }

    fn drain_commands(&mut self) -> Result<(), Self::Error> {
        Lockstep::complete_steps(self)
    }

    fn finish(&mut self, model: &Model) -> Result<(), Self::Error> {
        Lockstep::finish(self, model)
    }

    fn create_verdict(&self, error: CheckError) -> Verdict {
        match error {
            CheckError::Mismatch(mut mismatch) => {
                for text in [&mut mismatch.location, &mut mismatch.expected, &mut mismatch.actual] {
                    *text = Port::add_design_names(self.simulation.ports(), text);
                }
                let output = self.simulation.get_printed_output();
                create_failure(*mismatch, self.get_counts().cycles, self.get_issued_step_count(), output)
            }
            CheckError::Testbench(cause) => Verdict::Error(format!("internal error: {cause}")),
        }
    }
}

impl EventSource for Playback<'_> {
    type Error = PlaybackError;

    fn start(&mut self) -> Result<(), Self::Error> {
        Playback::start(self)
    }

    #[inline]
    fn push_step(&mut self, step: &Step, expected: &Retire, _: &Model) -> Result<(), Self::Error> {
        Playback::push_step(self, step, expected)
    }

    fn drain_commands(&mut self) -> Result<(), Self::Error> {
        Playback::drain_commands(self)
    }

    fn finish(&mut self, model: &Model) -> Result<(), Self::Error> {
        Playback::finish(self, model)
    }

    fn create_verdict(&self, error: PlaybackError) -> Verdict {
        match error {
            PlaybackError::Mismatch(mismatch) => create_failure(
                *mismatch,
                self.get_counts().cycles,
                self.get_issued_step_count(),
                String::new(),
            ),
            PlaybackError::Invalid(cause) => Verdict::Error(cause.to_string()),
        }
    }
}

/// Compares all of `program` with `source`, and calls `sample` for each step.
pub fn compare_program(
    program: &TestProgram<'_>,
    model: &mut Model,
    source: &mut impl EventSource,
    mut sample: impl FnMut(&Step, &Retire, &Model),
) -> Result<(), Verdict> {
    let (mut check_result, mut is_started) = (Ok(()), false);
    let model_result = with_default_environment(|dut_environment| {
        program.run(model, &mut |step, retire, model| {
            sample(step, retire, model);
            check_result = dut_environment.call(|| {
                // The DUT samples `unit_disable_i` in the power-up reset.
                if !is_started && !matches!(step, Step::DisableUnits(_)) {
                    is_started = true;
                    source.start()?;
                }
                source.push_step(step, retire, model)
            });
            if check_result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    });
    check_result.map_err(|error| source.create_verdict(error))?;
    if !is_started {
        source.start().map_err(|error| source.create_verdict(error))?;
    }
    let Err(model_verdict) = model_result else {
        return source.finish(model).map_err(|error| source.create_verdict(error));
    };
    // The model ended the test early. The preceding steps are still compared, and a mismatch there takes priority.
    match source.drain_commands().map_err(|error| source.create_verdict(error)) {
        Err(failure @ Verdict::Failed(_)) => Err(failure),
        _ => Err(model_verdict),
    }
}

impl TestReport {
    /// Sets the verdict from `outcome`. `model` has run the test's steps.
    pub fn record_outcome(&mut self, outcome: Result<(), Verdict>, model: &Model) {
        if let Err(verdict) = outcome {
            self.result.verdict = verdict;
        } else if self.result.counts.commands == 0 {
            self.result.verdict = Verdict::Error("the test compared no commands".into());
            (self.result.counts, self.coverage, self.code_coverage) = Default::default();
        }
        // The model runs ahead of the DUT, so after a mismatch its state is not that of the test's end.
        if !matches!(&self.result.verdict, Verdict::Failed(failure) if failure.cycle.is_some()) {
            self.result.waiting = model.get_waiting_block().map(|block| block.to_string());
        }
    }
}
