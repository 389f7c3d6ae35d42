//! Steps the model from a trace's commands, and passes the trace's events to the scoreboard.
//!
//! The model can execute a command only when the responses to its reads are known, which is at its retirement. The
//! scoreboard needs a command's expected result before its events, so events wait in a queue until then.

use super::buffered_event::{BufferedEvent, OwnedBeat, OwnedEvent};
use super::history::StepHistory;
use super::observed_memory::ObservedMemory;
use crate::coverage::Coverage;
use crate::model::{Model, Preemption, Retire, Step};
use crate::profile::{Profile, Units};
use crate::protocol::{
    DutInterface, END_OF_TEST_IDLE_CYCLES, Event, MAX_IN_FLIGHT, MemoryAccess, MemoryRequest, PortCommand,
    ProtocolViolation, RESET_CYCLES, SwapRequest, TileWrite, extract_permitted_count,
};
use crate::scoreboard::{
    CheckError, ComparisonCounts, MemorySource, Mismatch, MismatchField, Scoreboard, TestbenchError,
    UlpBounds,
};
use std::collections::{BTreeMap, VecDeque, btree_map::Entry};

type Result<T = ()> = std::result::Result<T, CheckError>;

/// A tag that is this far from the latest sequence number belongs to no command that the scoreboard knows.
const STALE_TAG_DISTANCE: u64 = 128;

/// A command that the DUT has accepted, and whose retirement the scoreboard has not checked.
#[derive(Debug)]
struct TracedCommand {
    tag: u8,
    cycle: u64,
    step: Step,
    /// The response to the command's first read of each beat, which is empty until it arrives.
    beats: BTreeMap<u64, Vec<u8>>,
    /// The first address that the command loads and that the trace has never shown.
    unread_address: Option<u64>,
}

/// A request that the memory has not answered.
#[derive(Debug)]
enum OutstandingRequest {
    /// The first read of the beat at `address` by the command `sequence`.
    FirstRead {
        sequence: u64,
        address: u64,
    },
    OtherRead,
    Probe {
        address: u64,
        length: u64,
        is_write: bool,
    },
}

/// The passive check of one test. It must not be given events after an error.
#[derive(Debug)]
pub struct PassiveChecker {
    /// The functional coverage of the commands. It is sampled only if it is `Some`.
    pub coverage: Option<Coverage>,
    scoreboard: Scoreboard,
    model: Model,
    memory: ObservedMemory,
    history: StepHistory,
    events: VecDeque<BufferedEvent>,
    commands: VecDeque<TracedCommand>,
    /// The sequence number of the first of `commands`.
    first_sequence: u64,
    /// The number of leading `commands` that the model has executed. The others are in flight.
    executed_count: usize,
    /// The sequence number of the latest command with each tag.
    sequences_by_tag: Box<[Option<u64>; 256]>,
    outstanding_requests: [VecDeque<OutstandingRequest>; crate::isa::PES],
    /// The disabled units from the next reset on, and `None` or the disabled units since the last reset.
    disabled_units: (Units, Option<Units>),
    is_reading_back: bool,
    /// The cycle of the latest event that the scoreboard has checked.
    cycle: u64,
}

impl PassiveChecker {
    /// Creates a checker for a DUT with `interface` and `profile`, whose float results may have the errors in
    /// `bounds`.
    pub fn new(interface: DutInterface, profile: Profile, bounds: UlpBounds) -> Self {
        let profile = Profile { is_passive: true, ..profile };
        let mut scoreboard = Scoreboard::new(interface, MemorySource::Scoreboard, bounds);
        if profile.connection.posted_writes {
            // A trace does not show stalls, so a lost write is found at the next reset or the end, not by a timeout.
            scoreboard.allow_posted_writes(1);
        }
        Self {
            coverage: None,
            scoreboard,
            model: Model::with_profile(profile),
            memory: ObservedMemory::default(),
            history: StepHistory::new(Units::empty(), 0),
            events: VecDeque::new(),
            commands: VecDeque::new(),
            first_sequence: 0,
            executed_count: 0,
            sequences_by_tag: Box::new([None; 256]),
            outstanding_requests: Default::default(),
            disabled_units: (Units::empty(), None),
            is_reading_back: false,
            cycle: 0,
        }
    }

    /// Returns the counts so far. After a mismatch, `cycles` is the cycle of the mismatch.
    pub fn get_counts(&self) -> ComparisonCounts {
        ComparisonCounts { cycles: self.cycle, ..self.scoreboard.counts() }
    }

    /// Returns the model, which has executed the retired commands.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Returns the steps of a test that reproduces the trace. [`Mismatch::step`] is an index into them.
    pub fn to_steps(&self) -> Vec<Step> {
        self.history.iter_steps().cloned().collect()
    }

    /// Checks `event`, which occurred in `cycle`. The first event is a reset, and the last is
    /// [`Event::EndOfTest`]. A mismatch may be returned by a later call, at most [`MAX_IN_FLIGHT`] retirements later.
    pub fn check_event(&mut self, cycle: u64, event: Event<'_>) -> Result {
        self.handle_event(cycle, event).map_err(|mut error| {
            if let CheckError::Mismatch(mismatch) = &mut error {
                mismatch.step = mismatch.step.and_then(|index| self.history.convert_index(index));
            }
            error
        })
    }

    fn handle_event(&mut self, cycle: u64, event: Event<'_>) -> Result {
        let (sequence, event) = match event {
            Event::DisabledUnits(units) => {
                self.disabled_units.0 = units;
                return Ok(());
            }
            Event::Reset { .. } => return self.apply_reset(cycle, event),
            _ if self.disabled_units.1.is_none() => return Err(TestbenchError::MissingReset.into()),
            Event::Command { tag, command } => {
                (self.add_command(cycle, tag, command)?, OwnedEvent::Command(command))
            }
            Event::TileWrite(write) => {
                let beat = OwnedBeat::new(write.data, write.unknown_data);
                let TileWrite { pe, tag, destination, offset, mask, unknown_port, .. } = write;
                let write = TileWrite { pe, destination, offset, mask, unknown_port, ..TileWrite::default() };
                (self.find_sequence(tag), OwnedEvent::TileWrite(write, beat))
            }
            Event::MemoryRequest(MemoryRequest::Read(access)) => {
                (self.add_read(access), OwnedEvent::Read(access))
            }
            Event::MemoryRequest(MemoryRequest::Write { access, strobes, data, unknown }) => {
                let (strobes, beat) = (strobes.into(), OwnedBeat::new(data, unknown));
                (self.find_sequence(access.tag), OwnedEvent::Write { access, strobes, beat, compare: None })
            }
            Event::MemoryRequest(MemoryRequest::Swap(SwapRequest {
                access,
                strobes,
                data,
                compare,
                unknown,
            })) => {
                let (strobes, beat, compare) =
                    (strobes.into(), OwnedBeat::new(data, unknown), Some(compare.into()));
                (self.add_read(access), OwnedEvent::Write { access, strobes, beat, compare })
            }
            Event::MemoryRequest(MemoryRequest::Probe { pe, address, length, write }) => {
                self.outstanding_requests[pe].push_back(OutstandingRequest::Probe {
                    address,
                    length,
                    is_write: write,
                });
                return Ok(());
            }
            Event::MemoryResponse { pe, data, .. } => return self.record_response(pe, data),
            Event::Retirement(payload, unknown) => {
                let sequence = self.find_sequence(payload.tag);
                self.execute_commands(self.commands.len().min(self.executed_count + 1))?;
                (sequence, OwnedEvent::Retirement(*payload, unknown))
            }
            Event::EndOfTest { .. } => return self.finish_test(cycle, event),
            Event::ReadBackRequest(_) | Event::ReadBackResponse(_) | Event::Violation(_) => {
                self.flush_events()?;
                if matches!(event, Event::ReadBackRequest(_))
                    && self.commands.is_empty()
                    && !self.is_reading_back
                {
                    self.is_reading_back = true;
                    self.scoreboard.expect_end(&self.model);
                }
                return self.forward_event(cycle, event);
            }
        };
        self.events.push_back(BufferedEvent { cycle, sequence, event });
        self.release_events()
    }

    fn get_next_sequence(&self) -> u64 {
        self.first_sequence + self.commands.len() as u64
    }

    /// Returns the sequence number of the oldest command in flight that has `tag`, or else of the latest retired one.
    fn find_sequence(&self, tag: u8) -> u64 {
        let next_sequence = self.get_next_sequence();
        let mut in_flight = self.commands.iter().zip(self.first_sequence..).skip(self.executed_count);
        in_flight
            .find_map(|(command, sequence)| (command.tag == tag).then_some(sequence))
            .or(self.sequences_by_tag[usize::from(tag)]
                .filter(|sequence| next_sequence - sequence < STALE_TAG_DISTANCE))
            .unwrap_or(next_sequence + STALE_TAG_DISTANCE)
    }

    fn find_command(&mut self, sequence: u64) -> Option<&mut TracedCommand> {
        self.commands.get_mut(usize::try_from(sequence.checked_sub(self.first_sequence)?).ok()?)
    }

    /// Records an accepted command, and returns its sequence number.
    fn add_command(&mut self, cycle: u64, tag: u8, command: PortCommand) -> Result<u64> {
        let step = match command.to_step() {
            _ if self.is_reading_back => Err(TestbenchError::EarlyReadBack),
            _ if self.commands.len() - self.executed_count == MAX_IN_FLIGHT => {
                Err(TestbenchError::TooManyCommands)
            }
            step => step.ok_or(TestbenchError::InvalidCommand(command)),
        };
        // A mismatch in an earlier command takes priority.
        let step = step.or_else(|error| self.flush_events().and(Err(error.into())))?;
        let sequence = self.get_next_sequence();
        self.sequences_by_tag[usize::from(tag)] = Some(sequence);
        self.commands.push_back(TracedCommand {
            tag,
            cycle,
            step,
            beats: BTreeMap::new(),
            unread_address: None,
        });
        Ok(sequence)
    }

    /// Records a request that is answered with a beat, and returns the sequence number of its command.
    fn add_read(&mut self, MemoryAccess { pe, tag, address, .. }: MemoryAccess) -> u64 {
        let sequence = self.find_sequence(tag);
        let request = match self.find_command(sequence).map(|command| command.beats.entry(address)) {
            Some(Entry::Vacant(entry)) => {
                entry.insert(Vec::new());
                OutstandingRequest::FirstRead { sequence, address }
            }
            _ => OutstandingRequest::OtherRead,
        };
        self.outstanding_requests[pe].push_back(request);
        sequence
    }

    fn record_response(&mut self, pe: usize, data: &[u8]) -> Result {
        match self.outstanding_requests[pe].pop_front().ok_or(TestbenchError::UnrequestedResponse(pe))? {
            OutstandingRequest::FirstRead { sequence, address } => {
                if let Some(command) = self.find_command(sequence) {
                    command.beats.insert(address, data.into());
                }
            }
            OutstandingRequest::OtherRead => {}
            OutstandingRequest::Probe { address, length, is_write } => {
                self.memory.record_probe(address, length, is_write, extract_permitted_count(data));
            }
        }
        Ok(())
    }

    /// Executes commands on the model until `executed_count` is `count`.
    fn execute_commands(&mut self, count: usize) -> Result {
        while self.executed_count < count {
            let command = &mut self.commands[self.executed_count];
            let result = self.memory.update_model(&command.beats, &mut self.model, &mut self.history);
            let retire = match result.and_then(|()| self.model.step(&command.step)) {
                Ok(retire) => retire,
                Err(error) => {
                    // A mismatch in an earlier command may be the cause.
                    self.discard_commands_in_flight()?;
                    return Err(TestbenchError::InvalidStep(error).into());
                }
            };
            if let Some(commit) = &retire.commit {
                command.unread_address = self.memory.record_commit(commit, &mut self.history);
            }
            let step = command.step.clone();
            self.expect_step(step, &retire);
            self.executed_count += 1;
        }
        Ok(())
    }

    fn expect_step(&mut self, step: Step, retire: &Retire) {
        self.coverage.iter_mut().for_each(|coverage| coverage.sample(&step, retire, &self.model));
        self.scoreboard.expect_step(&step, retire);
        self.history.push_checked(step);
    }

    /// Checks every buffered event, with the responses that the commands in flight have received so far.
    fn flush_events(&mut self) -> Result {
        self.execute_commands(self.commands.len())?;
        self.release_events()
    }

    /// Checks the events of the retired commands, and drops those of the others. Returns the dropped commands.
    fn discard_commands_in_flight(&mut self) -> Result<VecDeque<TracedCommand>> {
        let sequences = self.first_sequence + self.executed_count as u64..self.get_next_sequence();
        self.events.retain(|buffered| {
            !sequences.contains(&buffered.sequence) || matches!(buffered.event, OwnedEvent::Retirement(..))
        });
        let discarded_commands = self.commands.split_off(self.executed_count);
        self.release_events().map(|()| discarded_commands)
    }

    /// Checks the buffered events up to the first command that the model has not executed.
    fn release_events(&mut self) -> Result {
        let end_sequence = self.first_sequence + self.executed_count as u64;
        while let Some(buffered) = self.events.pop_front() {
            match buffered.event {
                OwnedEvent::Command(_) if buffered.sequence >= end_sequence => {
                    self.events.push_front(buffered);
                    break;
                }
                // The scoreboard needs the contents of memory to decide the outcome of a compare-and-swap.
                OwnedEvent::Read(_) | OwnedEvent::Write { .. } => {
                    let beats = self
                        .find_command(buffered.sequence)
                        .map(|command| std::mem::take(&mut command.beats));
                    beats
                        .iter()
                        .flatten()
                        .for_each(|(&address, beat)| self.scoreboard.observe_memory(address, beat));
                }
                _ => {}
            }
            let oldest_step = self.scoreboard.get_oldest_in_flight().map(|(step, _)| step);
            buffered.with_event(|event| self.forward_event(buffered.cycle, event))?;
            if let OwnedEvent::Retirement(..) = buffered.event {
                (self.first_sequence, self.executed_count) =
                    (self.first_sequence + 1, self.executed_count - 1);
                if let Some(address) = self.commands.pop_front().and_then(|command| command.unread_address) {
                    let mismatch = Mismatch::new(
                        MismatchField::MissingRead,
                        "a read of each byte that is loaded",
                        "none",
                    );
                    return Err(mismatch
                        .with_location(None, format!("address {address:#x}"))
                        .with_default_step(oldest_step)
                        .into());
                }
            }
        }
        Ok(())
    }

    fn forward_event(&mut self, cycle: u64, event: Event<'_>) -> Result {
        self.cycle = cycle;
        self.scoreboard.check_event(cycle, event).map(drop)
    }

    fn apply_reset(&mut self, cycle: u64, event: Event<'_>) -> Result {
        let discarded_commands = self.discard_commands_in_flight()?;
        self.outstanding_requests = Default::default();
        self.sequences_by_tag.fill(None);
        if let Some(first) = discarded_commands.front() {
            let delay = cycle.saturating_sub(first.cycle + u64::from(RESET_CYCLES));
            let delay_cycles = delay.try_into().unwrap_or(u16::MAX);
            let preemption = Step::Preempt(Preemption { delay_cycles, reset_cycles: RESET_CYCLES });
            // Only a reset with commands in flight may discard posted writes.
            self.scoreboard.expect_step(&preemption, &Retire::default());
            self.history.push_checked(preemption);
            // A `release` is omitted, since its tile exists only if the unchecked commands before it commit.
            let steps = discarded_commands.into_iter().map(|command| command.step);
            steps
                .filter(|step| !matches!(step, Step::Release { .. }))
                .for_each(|step| self.history.push_unchecked(step));
        }
        let (next_units, current_units) = self.disabled_units;
        if current_units.is_some() {
            let retire = self.model.step(&Step::Reset).map_err(TestbenchError::InvalidStep)?;
            self.expect_step(Step::Reset, &retire);
        }
        // A test has one set of disabled units, so a change starts a new history.
        if current_units != Some(next_units) {
            self.disabled_units.1 = Some(next_units);
            self.history = StepHistory::new(next_units, self.scoreboard.count_steps());
            (self.model, self.memory) = (self.model.to_initial_state(), ObservedMemory::default());
            for step in self.history.iter_steps() {
                self.model.step(step).map_err(TestbenchError::InvalidStep)?;
            }
        }
        self.forward_event(cycle, event)
    }

    fn finish_test(&mut self, cycle: u64, event: Event<'_>) -> Result {
        self.flush_events()?;
        if !self.commands.is_empty() {
            let (expected, actual) = ("a retirement of every accepted command", "the end of the trace");
            return self
                .forward_event(cycle, Event::Violation(ProtocolViolation::Timeout { expected, actual }));
        }
        if !self.is_reading_back {
            self.scoreboard.expect_end_without_read_back();
        }
        // The checker does not control the testbench, so it cannot require idle cycles at the end.
        let result = self.forward_event(cycle.saturating_add(END_OF_TEST_IDLE_CYCLES), event);
        self.cycle = cycle;
        result
    }
}
