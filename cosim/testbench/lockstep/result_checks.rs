//! Runs the steps and the checkpoints of a test on a DUT that has no tile-write tap.

use super::{Lockstep, Result};
use pto_cosim::model::{Model, Retire, Step};
use pto_cosim::scoreboard::{CheckError, CheckScheduler, Checkpoint, ScheduledItem, plan_stores};

impl Lockstep<'_> {
    /// Queues `step`, for which `model` has just returned `expected`. A mismatch may be returned by a later call.
    #[inline]
    pub fn push_step(&mut self, step: &Step, expected: &Retire, model: &Model) -> Result {
        let Some(scheduler) = &mut self.check_scheduler else { return self.run_step(step, expected) };
        scheduler.push_step(step, expected, model);
        self.run_scheduled_items()
    }

    /// Runs until every step so far has retired, and every result has been compared.
    pub fn complete_steps(&mut self) -> Result {
        self.check_scheduler.iter_mut().for_each(CheckScheduler::finish);
        self.run_scheduled_items()?;
        self.drain_commands()
    }

    fn run_scheduled_items(&mut self) -> Result {
        while let Some(item) = self.check_scheduler.as_mut().and_then(CheckScheduler::pop_item) {
            match item {
                ScheduledItem::Step(step, expected) => self.run_step(&step, &expected)?,
                ScheduledItem::Check(checkpoint) => {
                    self.drain_commands()?;
                    self.check_results(&checkpoint)?;
                }
                ScheduledItem::CheckIfDrained(checkpoint) => {
                    self.run_preemption_window()?;
                    if self.is_drained() {
                        self.check_results(&checkpoint)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Compares the results of `checkpoint`. Its cycles start no burst, and count toward no coverage bin.
    fn check_results(&mut self, checkpoint: &Checkpoint) -> Result {
        let (bursts, stalls) = (self.bursts.take(), self.monitor.observed_stalls);
        let has_delayed_response = self.memory_responder.has_delayed_response;
        let axi_stalls = self.axi.as_ref().map(|axi| axi.observed_stalls).unwrap_or_default();
        if self.ports.read_back.is_some() {
            self.scoreboard.begin_result_read_back(checkpoint);
            self.driver.is_reading_back = true;
            self.run_while(|this| this.scoreboard.is_read_back_pending())?;
            self.driver.is_reading_back = false;
            self.scoreboard.end_result_read_back(checkpoint);
        } else {
            for inserted in plan_stores(checkpoint, self.stimulus) {
                self.scoreboard.begin_inserted_commands(&inserted);
                self.drain_commands().map_err(|error| attribute_to_result(error, inserted.step))?;
                self.scoreboard.end_inserted_commands(&inserted)?;
            }
        }
        (self.bursts, self.monitor.observed_stalls) = (bursts, stalls);
        self.memory_responder.has_delayed_response = has_delayed_response;
        self.axi.iter_mut().for_each(|axi| axi.observed_stalls = axi_stalls);
        Ok(())
    }
}

/// Attributes `error`, which an inserted command caused, to the `step` that published the result being stored.
fn attribute_to_result(mut error: CheckError, step: usize) -> CheckError {
    if let CheckError::Mismatch(mismatch) = &mut error {
        mismatch.step = Some(step);
        let separator = if mismatch.location.is_empty() { "" } else { ", in " };
        mismatch.location += &format!("{separator}the generated store of this block's result");
    }
    error
}
