//! Plays back one test from a log: reads as many records as the test's steps so far account for.

use super::monitor::parse_record;
use super::{Log, LogError, PlaybackError};
use crate::model::{Model, Retire, Step};
use crate::passive::PassiveChecker;
use crate::protocol::{Event, PortCommand};
use crate::scoreboard::{CheckError, ComparisonCounts, MemorySource, Scoreboard, UlpBounds};

type Result<T = ()> = std::result::Result<T, PlaybackError>;

/// The comparison of one test. Call [`start`](Self::start), [`push_step`](Self::push_step) for each step,
/// then [`finish`](Self::finish), and stop at the first error.
#[derive(Debug)]
pub struct Playback<'a> {
    log: &'a mut Log,
    scoreboard: Scoreboard,
    /// The cycle of the latest record.
    cycle: u64,
}

impl<'a> Playback<'a> {
    /// Creates the playback of the test whose name [`Log::read_next_test`] has just returned.
    pub fn new(log: &'a mut Log, bounds: UlpBounds) -> Self {
        let scoreboard = Scoreboard::new(log.header().interface, MemorySource::Testbench, bounds);
        Self { log, scoreboard, cycle: 0 }
    }

    /// Returns the comparison counts so far.
    pub fn get_counts(&self) -> ComparisonCounts {
        ComparisonCounts { cycles: self.cycle, ..self.scoreboard.counts() }
    }

    /// Returns the number of steps issued to the DUT, including the current step.
    pub fn get_issued_step_count(&self) -> usize {
        self.scoreboard.count_steps()
    }

    /// Reads the reset with which every test begins.
    pub fn start(&mut self) -> Result {
        self.read_expected_stimulus()
    }

    /// Reads records until the DUT has accepted `step`, whose model result is `expected`.
    pub fn push_step(&mut self, step: &Step, expected: &Retire) -> Result {
        let is_preemptible = self.scoreboard.is_preemptible();
        if PortCommand::from_step(step).is_none() && !is_preemptible {
            self.drain_commands()?;
        }
        self.scoreboard.expect_step(step, expected);
        // The DUT may never accept a command in a preemption window, so the whole window is read at its reset.
        if is_preemptible && *step != Step::Reset {
            return Ok(());
        }
        self.read_expected_stimulus()
    }

    /// Reads records until every command so far has retired.
    pub fn drain_commands(&mut self) -> Result {
        self.read_while(|scoreboard| scoreboard.count_in_flight() > 0)
    }

    /// Reads the rest of the test, and compares its read-back with the tiles of `model`.
    pub fn finish(&mut self, model: &Model) -> Result {
        self.drain_commands()?;
        self.scoreboard.expect_end(model);
        self.read_expected_stimulus()?;
        self.log.is_in_test = false;
        Ok(())
    }

    fn read_expected_stimulus(&mut self) -> Result {
        self.read_while(|scoreboard| scoreboard.get_next_stimulus().is_some())
    }

    fn read_while(&mut self, should_continue: fn(&Scoreboard) -> bool) -> Result {
        while should_continue(&self.scoreboard) {
            self.log
                .check_record(&mut self.cycle, |cycle, event| self.scoreboard.check_event(cycle, event))?;
        }
        Ok(())
    }
}

impl Log {
    /// Passes the rest of the current test to `checker`.
    pub fn check_trace(&mut self, checker: &mut PassiveChecker) -> Result {
        let mut cycle = 0;
        while self.is_in_test {
            self.is_in_test = self.check_record(&mut cycle, |cycle, event| {
                checker.check_event(cycle, event).map(|()| !matches!(event, Event::EndOfTest { .. }))
            })?;
        }
        Ok(())
    }

    /// Reads the next record of the current test, and passes its cycle and its event to `check`.
    #[inline]
    fn check_record<T>(
        &mut self,
        cycle: &mut u64,
        check: impl FnOnce(u64, Event<'_>) -> std::result::Result<T, CheckError>,
    ) -> Result<T> {
        let interface = self.header().interface;
        let error =
            match self.read_record().and_then(|fields| parse_record(fields.0, interface, cycle, check)) {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(CheckError::Mismatch(mismatch))) => return Err(PlaybackError::Mismatch(mismatch)),
                Ok(Err(CheckError::Testbench(cause))) => LogError::Testbench(self.get_location(), *cause),
                Err(cause) => LogError::Format(self.get_location(), cause),
            };
        Err(PlaybackError::Invalid(Box::new(error)))
    }
}
