//! The scoreboard's interface: takes the expected results and the events, and dispatches them to the checkers.

mod result_checks;

use super::command_tracker::CommandTracker;
use super::protocol::{check_contract, report_unexpected_read_back_response, report_violation};
use super::read_back::ReadBackChecker;
use super::relaxed::{CheckedMemory, RelaxedChecker};
use super::response_checker::ResponseChecker;
use super::{CheckError, ComparisonCounts, Stimulus, TestbenchError, UlpBounds};
use crate::axi::AxiMemory;
use crate::model::{Commit, Memory, Model, Retire, Step};
use crate::protocol::{
    DutInterface, END_OF_TEST_IDLE_CYCLES, Event, MAX_IN_FLIGHT, MemoryRequest, PortCommand, ReadBackRequest,
    SwapRequest,
};
pub(super) use result_checks::Insertion;
use std::sync::Arc;

type Result<T = ()> = std::result::Result<T, CheckError>;

/// The memory from which the testbench serves the DUT's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemorySource {
    /// [`Scoreboard::memory`]. The monitor need not report [`Event::MemoryResponse`].
    Scoreboard,
    /// The testbench's own memory, whose responses the scoreboard checks.
    Testbench,
}

/// The scoreboard for one test.
///
/// It has two inputs: the model's expected results ([`expect_step`](Self::expect_step) and
/// [`expect_end`](Self::expect_end)), and a monitor's events ([`check_event`](Self::check_event)). A step must be
/// expected before its event is checked, by any number of cycles. Every test begins with a reset. The scoreboard
/// must not be used after an error.
///
/// ```
/// use pto_cosim::model::{Model, Step};
/// use pto_cosim::protocol::{DutInterface, Event, PortCommand, RetirePayload};
/// use pto_cosim::scoreboard::{CheckError, MemorySource, MismatchField, Scoreboard, UlpBounds};
///
/// let interface = DutInterface { beat_bytes: 32, ..DutInterface::default() };
/// let mut scoreboard = Scoreboard::new(interface, MemorySource::Scoreboard, UlpBounds::new());
/// scoreboard.check_event(4, Event::Reset { contract: 1 })?;
///
/// scoreboard.expect_step(&Step::Abort, &Model::new().step(&Step::Abort)?);
/// let command = PortCommand { kind: 3, arg: 0, data: 0 };
/// scoreboard.check_event(5, Event::Command { tag: 0, command })?;
///
/// // The DUT reports a fault, and the model has none.
/// let payload = RetirePayload { outcome: 2, ..RetirePayload::default() };
/// let result = scoreboard.check_event(6, Event::Retirement(&payload, Default::default()));
/// let Err(CheckError::Mismatch(mismatch)) = result else { panic!("expected a mismatch") };
/// assert_eq!((mismatch.field, mismatch.step), (MismatchField::Outcome, Some(0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Scoreboard {
    interface: DutInterface,
    commands: CommandTracker,
    /// `Some` for [`MemorySource::Testbench`].
    responses: Option<ResponseChecker>,
    /// `Some` after `expect_end` and during a checkpoint, if the DUT has the read-back port.
    read_back: Option<ReadBackChecker>,
    /// `Some` while inserted commands store a result.
    insertion: Option<Insertion>,
    /// The reset or the end of the test that is due after the last expected command.
    final_stimulus: Option<Stimulus>,
    step_count: usize,
    last_retirement_cycle: u64,
}

impl Scoreboard {
    /// Creates a scoreboard for a DUT with `interface`, whose float results may have the errors in `bounds`.
    pub fn new(interface: DutInterface, memory_source: MemorySource, bounds: UlpBounds) -> Self {
        Self {
            interface,
            commands: CommandTracker::new(interface, bounds),
            responses: (memory_source == MemorySource::Testbench).then(ResponseChecker::default),
            read_back: None,
            insertion: None,
            final_stimulus: Some(Stimulus::Reset),
            step_count: 0,
            last_retirement_cycle: 0,
        }
    }

    /// Lets stores reach memory after their retirement. Call this before the first step, and call
    /// [`count_idle_cycle`](Self::count_idle_cycle) from then on. `timeout_multiplier` scales the time that a store
    /// may take.
    pub fn allow_posted_writes(&mut self, timeout_multiplier: u32) {
        self.commands.relaxed_checker = RelaxedChecker::new(&self.interface, true, timeout_multiplier);
    }

    /// Counts a cycle in which the DUT could have offered a posted write, and fails if one has timed out.
    pub fn count_idle_cycle(&mut self) -> Result {
        Ok(self.commands.relaxed_checker.as_mut().map_or(Ok(()), |checker| checker.count_idle_cycle())?)
    }

    /// Returns whether a retired block may still write. A step that is not a command must wait for that.
    pub fn has_posted_writes(&self) -> bool {
        self.commands.relaxed_checker.as_ref().is_some_and(|checker| checker.has_posted_writes())
    }

    /// With posted writes, returns the step index of the block that a memory request with `tag` belongs to.
    pub fn find_tagged_step(&self, tag: u8) -> Option<usize> {
        self.commands.relaxed_checker.as_ref()?.find_tagged_step(tag)
    }

    /// With posted writes, returns the step index of the oldest block that may still write, if a later block also
    /// accesses memory.
    pub fn find_contended_step(&self) -> Option<usize> {
        self.commands.relaxed_checker.as_ref()?.find_contended_step()
    }

    /// Returns the memory for the slave of the DUT's AXI ports, if it has any. It checks every access.
    pub fn as_axi_memory(&mut self) -> Option<impl AxiMemory> {
        let CommandTracker { relaxed_checker, memory, .. } = &mut self.commands;
        Some(CheckedMemory {
            insertion: self.insertion.as_mut(),
            interface: self.interface.axi.as_ref()?,
            checker: relaxed_checker.as_mut()?,
            memory,
        })
    }

    /// Returns the counts so far. `cycles` is zero, because the scoreboard has no clock.
    pub fn counts(&self) -> ComparisonCounts {
        self.commands.counts
    }

    /// Returns the memory contents that are visible to the DUT, which lag behind the model's.
    #[inline]
    pub fn memory(&self) -> &Memory {
        &self.commands.memory
    }

    /// Returns the response to the latest compare-and-swap: its beat before the write.
    pub fn get_swap_response(&self) -> &[u8] {
        &self.commands.swap_response
    }

    /// Returns the number of steps that have been expected.
    pub fn count_steps(&self) -> usize {
        self.step_count
    }

    /// Returns the number of commands that have been accepted and not retired.
    #[inline]
    pub fn count_in_flight(&self) -> usize {
        self.commands.count_in_flight()
    }

    /// Returns the number of commands that have been expected and not accepted.
    #[inline]
    pub fn count_queued(&self) -> usize {
        self.commands.count_queued()
    }

    /// Returns the step index and the expected result of the oldest command in flight.
    pub fn get_oldest_in_flight(&self) -> Option<(usize, &Retire)> {
        self.commands.get_oldest_in_flight()
    }

    /// Returns the step index, the tag and the encoding of the command that the DUT must accept next.
    #[inline]
    pub fn get_next_command(&self) -> Option<(usize, u8, PortCommand)> {
        self.commands.get_next_command()
    }

    /// Returns the stimulus that the testbench must drive next, or `None` if all expected steps were driven.
    #[inline]
    pub fn get_next_stimulus(&self) -> Option<Stimulus> {
        self.get_next_command()
            .map(|(_, tag, command)| Stimulus::Command(tag, command))
            .or(self.final_stimulus)
    }

    /// Returns the next of the read-back requests that the scoreboard needs, for a testbench that has no order
    /// of its own.
    #[inline]
    pub fn get_next_read_back(&self) -> Option<ReadBackRequest> {
        self.read_back.as_ref()?.get_next_request()
    }

    /// Returns whether a read-back response that the scoreboard needs is still due.
    #[inline]
    pub fn is_read_back_pending(&self) -> bool {
        self.read_back.as_ref().is_some_and(|read_back| !read_back.is_complete())
    }

    /// Returns whether the steps so far end in a preemption window, or in its reset if that has not occurred. The
    /// commands in a window are checked as far as the DUT executes them, and are not counted.
    #[inline]
    pub fn is_preemptible(&self) -> bool {
        self.commands.is_preemptible()
    }

    /// Adds the test's next `step`, whose model result is `expected`.
    ///
    /// # Panics
    /// If `step` is not a command, and a command has not retired. The exception is the reset that closes a
    /// preemption window.
    #[inline]
    pub fn expect_step(&mut self, step: &Step, expected: &Retire) {
        match PortCommand::from_step(step) {
            Some(command) => self.commands.queue_command(self.step_count, command, expected.clone()),
            None => {
                self.commands.apply_testbench_step(step);
                if *step == Step::Reset {
                    self.final_stimulus = Some(Stimulus::Reset);
                }
            }
        }
        self.step_count += 1;
    }

    /// Adds `step` while commands are pending, and returns `true`, if it is a `mem` step inside a block that may
    /// load, and no pending command or posted write accesses its bytes. A program's scalar stores arrive this way.
    pub fn try_overlap_memory_step(&mut self, step: &Step, expected: &Retire) -> bool {
        use crate::isa::BlockKind::{Indexed, Tload};
        let (Step::Mem { address, bytes }, Some(Tload | Indexed(_))) =
            (step, expected.block.map(|block| block.kind))
        else {
            return false;
        };
        if self.has_posted_writes() || self.commands.is_range_pending(*address, bytes.len() as u64) {
            return false;
        }
        self.commands.memory.write(*address, bytes);
        self.step_count += 1;
        true
    }

    /// Ends the test's steps, once every command has retired. The read-back must find the tiles of `model`.
    pub fn expect_end(&mut self, model: &Model) {
        let DutInterface { beat_bytes, has_read_back, .. } = self.interface;
        self.read_back = has_read_back.then(|| ReadBackChecker::new(model, beat_bytes));
        self.final_stimulus = Some(Stimulus::EndOfTest);
    }

    /// Like [`expect_end`](Self::expect_end), for a test that ends with no read-back.
    pub(crate) fn expect_end_without_read_back(&mut self) {
        self.final_stimulus = Some(Stimulus::EndOfTest);
    }

    /// Sets the bytes at `address` in [`memory`](Self::memory) to the `bytes` that a response showed.
    pub(crate) fn observe_memory(&mut self, address: u64, bytes: &[u8]) {
        self.commands.memory.write(address, bytes);
    }

    /// Checks `event`, which occurred in `cycle`. Returns the commit that the event retired, if any.
    // Inlining resolves the `match` at each call site, so that constructing an `Event` costs nothing.
    #[inline(always)]
    pub fn check_event(&mut self, cycle: u64, event: Event<'_>) -> Result<Option<Arc<Commit>>> {
        let result = match event {
            Event::DisabledUnits(_) => Ok(()),
            Event::Reset { contract } => self.check_reset(contract),
            Event::Command { tag, command } => self.accept_command(tag, command),
            Event::TileWrite(write) => self.commands.check_tile_write(&write).map_err(Into::into),
            Event::MemoryRequest(request) => self.check_memory_request(&request),
            Event::MemoryResponse { pe, data, unknown } => match &mut self.responses {
                Some(responses) => responses.check_response(pe, data, unknown).map_err(Into::into),
                None => Ok(()),
            },
            Event::Retirement(payload, unknown) => {
                self.last_retirement_cycle = cycle;
                return Ok(self
                    .commands
                    .check_retirement(payload, unknown)?
                    .filter(|_| self.insertion.is_none()));
            }
            Event::ReadBackRequest(request) => match &mut self.read_back {
                Some(read_back) => {
                    read_back.record_request(request, cycle);
                    Ok(())
                }
                None => Err(TestbenchError::EarlyReadBack.into()),
            },
            Event::ReadBackResponse(response) => match &mut self.read_back {
                Some(read_back) => read_back.check_response(response, cycle, &self.commands.tolerance),
                None if self.interface.has_read_back => Err(report_unexpected_read_back_response().into()),
                None => Err(TestbenchError::EarlyReadBack.into()),
            },
            Event::Violation(violation) => Err(report_violation(violation).into()),
            Event::EndOfTest { contract } => self.check_end(cycle, contract),
        };
        match result {
            Ok(()) => Ok(None),
            Err(error) => Err(error.with_default_step(self.get_oldest_in_flight().map(|(step, _)| step))),
        }
    }

    #[inline]
    fn check_stimulus(&self, actual: Stimulus) -> Result {
        match self.get_next_stimulus() {
            Some(expected) if expected == actual => Ok(()),
            Some(expected) => Err(TestbenchError::WrongStimulus { expected, actual }.into()),
            None => Err(TestbenchError::EarlyStimulus(actual).into()),
        }
    }

    fn check_reset(&mut self, contract: u8) -> Result {
        check_contract(self.interface.version, contract)?;
        let is_preemption = self.is_preemptible();
        if !is_preemption || self.final_stimulus != Some(Stimulus::Reset) {
            self.check_stimulus(Stimulus::Reset)?;
            if self.count_in_flight() > 0 {
                return Err(TestbenchError::EarlyStimulus(Stimulus::Reset).into());
            }
            self.commands.relaxed_checker.iter_mut().try_for_each(|checker| checker.check_drained())?;
        }
        self.commands.apply_reset();
        self.responses.iter_mut().for_each(|responses| *responses = ResponseChecker::default());
        self.final_stimulus = None;
        Ok(())
    }

    #[inline]
    fn accept_command(&mut self, tag: u8, command: PortCommand) -> Result {
        self.check_stimulus(Stimulus::Command(tag, command))?;
        if self.count_in_flight() == MAX_IN_FLIGHT {
            return Err(TestbenchError::TooManyCommands.into());
        }
        self.commands.accept_command();
        Ok(())
    }

    #[inline(always)]
    fn check_memory_request(&mut self, request: &MemoryRequest<'_>) -> Result {
        match *request {
            MemoryRequest::Read(access) => self.commands.check_memory_read(access)?,
            MemoryRequest::Write { access, strobes, data, unknown } => {
                let data = self.insertion.as_mut().map_or(data, |insertion| {
                    insertion
                        .capture_write(access.address, data, |byte| strobes[byte / 4] >> (byte % 4 * 2) & 3)
                });
                self.commands.check_memory_write(access, strobes, data, unknown)?;
            }
            MemoryRequest::Swap(swap) => self.commands.check_memory_swap(&swap)?,
            MemoryRequest::Probe { .. } => {}
        }
        if let Some(responses) = &mut self.responses {
            let is_deterministic = match request {
                MemoryRequest::Read(access) | MemoryRequest::Swap(SwapRequest { access, .. }) => {
                    !self.commands.has_stores(access.tag)
                }
                // With no command in flight, the testbench may or may not have applied the next `map`.
                _ => self.commands.count_in_flight() > 0,
            };
            let memory = is_deterministic.then_some(&self.commands.memory);
            responses.record_request(request, memory, self.interface.beat_bytes);
        }
        Ok(())
    }

    fn check_end(&mut self, cycle: u64, contract: Option<u8>) -> Result {
        contract.map_or(Ok(()), |contract| check_contract(self.interface.version, contract))?;
        self.check_stimulus(Stimulus::EndOfTest)?;
        self.commands.relaxed_checker.iter_mut().try_for_each(|checker| checker.check_drained())?;
        self.final_stimulus = None;
        let tolerance = &self.commands.tolerance;
        self.read_back.as_mut().map_or(Ok(()), |read_back| read_back.check_deferred_responses(tolerance))?;
        if cycle.saturating_sub(self.last_retirement_cycle) < END_OF_TEST_IDLE_CYCLES {
            return Err(TestbenchError::EarlyEnd.into());
        }
        Ok(())
    }
}
