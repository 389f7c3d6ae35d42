//! The scheduler: clocks a DUT through one test, and runs the testbench's components in each cycle.

mod result_checks;

use super::axi_responder::AxiResponder;
use super::backpressure::BackpressureGenerator;
use super::bursts::BurstGenerator;
use super::contract::BoundPorts;
use super::driver::Driver;
use super::memory_responder::MemoryResponder;
use super::monitor::{CycleActivity, Monitor, PinSample, report_violation};
use super::posted_writes::WriteArbiter;
use super::watchdog::{Timeout, Watchdog};
use crate::dut::{InputRecording, Simulation};
use pto_cosim::axi::AxiSlave;
use pto_cosim::coverage::{ObservedResets, ResetActivity};
use pto_cosim::model::{Commit, Model, Preemption, Retire, Step};
use pto_cosim::profile::Units;
use pto_cosim::protocol::{
    ContractVersion, CorePorts, END_OF_TEST_IDLE_CYCLES, Event, MAX_IN_FLIGHT, MemoryPorts, PortCommand,
    ProtocolViolation, RESET_CYCLES,
};
use pto_cosim::scoreboard::{
    CheckError, CheckResult, CheckScheduler, ComparisonCounts, MemorySource, Scoreboard, UlpBounds,
};
use pto_cosim::stimulus;
use pto_cosim::timing_config::{BurstConfig, ObservedBurst, ObservedStalls, TimingConfig};

type Result = std::result::Result<(), CheckError>;

/// The model runs this many commands ahead, so that the model and the DUT evict each other from the CPU
/// caches less often. No cycle runs with an empty queue unless a testbench step requires a drain, so batching
/// changes no waveform.
const BATCH_COMMANDS: usize = 64;
const BATCH_ELEMENTS: u64 = 16_384;
const WATCHDOG_INTERVAL_CYCLES: u64 = 1024;
/// After a timeout, each `ready` is raised for this many cycles to find out whether the DUT waited for it.
const DEADLOCK_PROBE_CYCLES: u64 = 256;

/// The parameters of a lockstep run.
pub struct LockstepOptions<'a> {
    pub timing_config: TimingConfig,
    /// The optional units of the profile. The testbench disables the others.
    pub units: Units,
    /// Whether stores may reach memory after their retirement.
    pub posted_writes: bool,
    pub ulps: UlpBounds,
    /// What the DUT implements, which limits the stores that check its results if it has no tap.
    pub stimulus: &'a stimulus::Options,
    pub timeout_multiplier: u32,
    /// If `true`, records the DUT's inputs for playback without the scoreboard.
    pub record_inputs: bool,
    /// Called with each compared commit, its cycle, and the number of cycles since the previous retirement.
    pub on_commit: &'a mut dyn FnMut(&Commit, u64, u64),
    /// Called every `WATCHDOG_INTERVAL_CYCLES` cycles.
    pub heartbeat: &'a dyn Fn(),
}

/// The testbench for one test.
pub struct Lockstep<'a> {
    pub simulation: Simulation<'a>,
    pub recording: Option<InputRecording>,
    pub observed_resets: ObservedResets,
    ports: BoundPorts,
    disabled_units: Units,
    scoreboard: Scoreboard,
    /// `Some` if the DUT has no tile-write tap.
    check_scheduler: Option<CheckScheduler>,
    stimulus: &'a stimulus::Options,
    driver: Driver,
    monitor: Monitor,
    backpressure: BackpressureGenerator,
    bursts: Option<BurstGenerator>,
    memory_responder: MemoryResponder,
    /// Replaces `memory_responder` for a DUT with an AXI port.
    axi: Option<Box<AxiResponder>>,
    /// `Some` if writes are posted.
    write_arbiter: Option<WriteArbiter>,
    watchdog: Watchdog,
    on_commit: &'a mut dyn FnMut(&Commit, u64, u64),
    heartbeat: &'a dyn Fn(),
    /// The element count of the commands in the current batch.
    queued_elements: u64,
    /// The timing of the open preemption window, whose commands run when its reset is pushed.
    preemption: Option<Preemption>,
    cycle: u64,
}

impl<'a> Lockstep<'a> {
    /// Creates the testbench. The DUT's ports must have passed [`check_core_ports`](super::check_core_ports).
    pub fn new(simulation: Simulation<'a>, options: LockstepOptions<'a>) -> Self {
        let mut ports = BoundPorts::new(&simulation);
        if !options.units.is_empty() {
            // The ports of a DUT with no tap and no descriptors do not show its version.
            ports.interface.version = ContractVersion::V2;
        }
        let mut scoreboard = Scoreboard::new(ports.interface, MemorySource::Scoreboard, options.ulps);
        if options.posted_writes {
            scoreboard.allow_posted_writes(options.timeout_multiplier);
        }
        let is_port_shared = ports.interface.axi.is_some_and(|axi| axi.port_count == 1);
        let burst = options
            .timing_config
            .stalls
            .burst
            .map(|burst| BurstConfig { pe: burst.pe.filter(|_| !is_port_shared), ..burst });
        Self {
            recording: options.record_inputs.then(|| InputRecording::new(&simulation)),
            axi: ports
                .interface
                .axi
                .map(|axi| Box::new(AxiResponder::new(&simulation, axi, &options.timing_config))),
            write_arbiter: options.posted_writes.then(WriteArbiter::default),
            simulation,
            ports,
            disabled_units: !options.units,
            scoreboard,
            check_scheduler: ports.tile_writes.is_none().then(CheckScheduler::default),
            stimulus: options.stimulus,
            driver: Driver::default(),
            monitor: Monitor::default(),
            backpressure: BackpressureGenerator::new(&options.timing_config),
            bursts: burst.map(BurstGenerator::new),
            memory_responder: MemoryResponder::new(options.timing_config.stalls, ports.interface.beat_bytes),
            watchdog: Watchdog::new(options.timeout_multiplier),
            on_commit: options.on_commit,
            heartbeat: options.heartbeat,
            queued_elements: 0,
            observed_resets: ObservedResets::default(),
            preemption: None,
            cycle: 0,
        }
    }

    pub fn get_counts(&self) -> ComparisonCounts {
        ComparisonCounts { cycles: self.cycle, ..self.scoreboard.counts() }
    }

    pub fn get_observed_stalls(&self) -> ObservedStalls {
        let mut stalls = self.monitor.observed_stalls;
        stalls.memory_response_delayed = self.memory_responder.has_delayed_response;
        if let Some(axi) = &self.axi {
            (stalls.memory_backpressure, stalls.memory_response_delayed) = axi.observed_stalls;
        }
        stalls
    }

    pub fn get_observed_bursts(&self) -> &[ObservedBurst] {
        self.bursts.as_ref().map_or(&[], BurstGenerator::get_observed_bursts)
    }

    /// Returns the number of steps issued to the DUT, including the command currently driven. Without a tap, it
    /// also includes the later steps that determined the checkpoints.
    pub fn get_issued_step_count(&self) -> usize {
        self.check_scheduler.as_ref().map_or(self.driver.issued_step_count, CheckScheduler::count_steps)
    }

    /// Applies the power-up reset to the DUT.
    pub fn start(&mut self) -> Result {
        if let Some(ports) = self.ports.units {
            ports.unit_disable_i.write_value(self.simulation.pins(), self.disabled_units.bits());
        }
        self.simulation.begin_power_up()?;
        self.reset_dut(RESET_CYCLES)?;
        self.simulation.end_power_up();
        self.recording.iter_mut().for_each(InputRecording::end_power_up);
        Ok(())
    }

    /// Queues `step` and its model result `expected`. A mismatch may be returned by a later call.
    #[inline]
    fn run_step(&mut self, step: &Step, expected: &Retire) -> Result {
        if PortCommand::from_step(step).is_none() {
            return self.run_testbench_step(step, expected);
        }
        if let Some(commit) = &expected.commit {
            self.watchdog.record_commit(commit);
            self.queued_elements += commit.element_count;
        }
        self.scoreboard.expect_step(step, expected);
        let is_batch_full =
            self.scoreboard.count_queued() == BATCH_COMMANDS || self.queued_elements > BATCH_ELEMENTS;
        if is_batch_full && self.preemption.is_none() {
            self.queued_elements = 0;
            self.run_while(|this| this.scoreboard.count_queued() > 0)?;
        }
        Ok(())
    }

    fn run_testbench_step(&mut self, step: &Step, expected: &Retire) -> Result {
        if self.scoreboard.try_overlap_memory_step(step, expected) {
            return Ok(());
        }
        match self.preemption {
            Some(_) => self.run_preemption_window()?,
            None => self.drain_commands()?,
        }
        let preemption = self.preemption.take();
        self.scoreboard.expect_step(step, expected);
        self.driver.issued_step_count = self.scoreboard.count_steps();
        match (step, preemption) {
            (&Step::Preempt(preemption), _) => self.preemption = Some(preemption),
            (Step::Reset, Some(Preemption { reset_cycles, .. })) => {
                let activity = self.sample_reset_activity();
                self.observed_resets.record_reset(activity, reset_cycles > RESET_CYCLES);
                self.reset_dut(reset_cycles)?;
            }
            (&Step::DisableUnits(units), _) => self.disabled_units |= units,
            (Step::Reset, None) => self.reset_dut(RESET_CYCLES)?,
            _ => {}
        }
        Ok(())
    }

    /// Runs the open preemption window until its reset is due. A second call runs no cycle.
    fn run_preemption_window(&mut self) -> Result {
        let delay_cycles =
            self.preemption.as_mut().map_or(0, |window| std::mem::take(&mut window.delay_cycles));
        let end_cycle = self.cycle + u64::from(delay_cycles);
        self.queued_elements = 0;
        self.run_while(|this| this.cycle < end_cycle && !this.is_drained())
    }

    /// Returns what a reset in the next cycle interrupts.
    fn sample_reset_activity(&mut self) -> ResetActivity {
        let (in_flight_count, oldest) = (self.count_in_flight(), self.scoreboard.get_oldest_in_flight());
        let commit = oldest.and_then(|(_, retire)| retire.commit.as_ref());
        let has_just_transferred = self.watchdog.last_transfer_cycle + 1 == self.cycle;
        let axi_slave = self.axi.as_ref().map(|axi| &axi.slave);
        let conditions = [
            (ResetActivity::COMMAND_WAITING, self.driver.driven_step.is_some()),
            (ResetActivity::ONE_IN_FLIGHT, in_flight_count == 1),
            (ResetActivity::SEVERAL_IN_FLIGHT, in_flight_count > 1),
            (ResetActivity::RETIREMENT_WAITING, self.monitor.retirement.is_stalled()),
            (
                ResetActivity::REQUEST_WAITING,
                self.monitor.requests.get_stalled_mask() != 0
                    || axi_slave.is_some_and(AxiSlave::is_request_stalled),
            ),
            (
                ResetActivity::RESPONSE_DUE,
                !self.memory_responder.is_idle() || axi_slave.is_some_and(AxiSlave::is_response_due),
            ),
            (
                ResetActivity::LOADING,
                has_just_transferred && commit.is_some_and(|commit| !commit.loads.is_empty()),
            ),
            (
                ResetActivity::STORING,
                has_just_transferred && commit.is_some_and(|commit| !commit.stores.is_empty()),
            ),
            (
                ResetActivity::COMPUTING,
                has_just_transferred
                    && commit.is_some_and(|commit| commit.loads.is_empty() && commit.stores.is_empty()),
            ),
        ];
        conditions.into_iter().filter(|&(_, is_active)| is_active).map(|(activity, _)| activity).collect()
    }

    /// Returns whether no memory request is waiting, and no response is due.
    fn is_memory_port_idle(&self) -> bool {
        self.memory_responder.is_idle()
            && self.monitor.requests.get_stalled_mask() == 0
            && self.axi.as_ref().is_none_or(|axi| axi.slave.is_idle())
    }

    fn is_drained(&self) -> bool {
        self.scoreboard.count_queued() + self.count_in_flight() == 0
            && self.is_memory_port_idle()
            && !self.scoreboard.has_posted_writes()
            && !self.bursts.as_ref().is_some_and(BurstGenerator::is_delaying_commands)
    }

    /// Runs until every command so far has retired.
    fn drain_commands(&mut self) -> Result {
        self.queued_elements = 0;
        self.run_while(|this| !this.is_drained())
    }

    /// Ends the test: reads back the tiles of `model`, and checks that the DUT then stays idle.
    pub fn finish(&mut self, model: &Model) -> Result {
        self.complete_steps()?;
        self.scoreboard.expect_end(model);
        self.driver.is_reading_back = true;
        self.run_while(|this| this.scoreboard.is_read_back_pending())?;
        let end_cycle = self.cycle + END_OF_TEST_IDLE_CYCLES;
        self.run_while(|this| this.cycle < end_cycle)?;
        self.drain_commands()?;
        let contract = Some(self.ports.read_contract(self.simulation.pins()));
        self.scoreboard.check_event(self.cycle, Event::EndOfTest { contract })?;
        Ok(self.simulation.run_final_blocks()?)
    }

    /// Returns the number of commands that the DUT has accepted, and whose retirement has not been transferred.
    #[inline]
    fn count_in_flight(&self) -> usize {
        self.scoreboard.count_in_flight() + usize::from(self.monitor.retirement.is_stalled())
    }

    fn reset_dut(&mut self, cycle_count: u16) -> Result {
        self.memory_responder.discard_responses();
        (self.monitor.retirement, self.monitor.requests) = Default::default();
        self.simulation.drive_reset(true);
        self.driver.apply_reset(&self.ports, self.simulation.pins());
        self.axi.iter_mut().for_each(|axi| axi.apply_reset(self.simulation.pins()));
        for edge_count in 1..=cycle_count {
            self.eval_clock_low()?;
            self.eval_rising_edge()?;
            // The reset may be synchronous, or pass through a synchronizer.
            if let Some(axi) = self.axi.as_ref().filter(|_| edge_count >= RESET_CYCLES) {
                axi.check_reset(self.simulation.pins())?;
            }
        }
        self.simulation.drive_reset(false);
        self.watchdog.last_progress_cycle = self.cycle;
        self.bursts.iter_mut().for_each(BurstGenerator::record_reset);
        let contract = self.ports.read_contract(self.simulation.pins());
        self.scoreboard.check_event(self.cycle, Event::Reset { contract }).map(drop)
    }

    #[inline]
    fn eval_clock_low(&mut self) -> CheckResult {
        if let Some(recording) = &mut self.recording {
            recording.add_cycle(self.simulation.pins());
        }
        self.simulation.eval_clock_low()
    }

    #[inline]
    fn eval_rising_edge(&mut self) -> CheckResult {
        self.simulation.eval_clock_high()?;
        self.cycle += 1;
        Ok(())
    }

    fn run_while(&mut self, should_continue: impl Fn(&Self) -> bool) -> Result {
        while should_continue(self) {
            if let Err(error) = self.run_cycle() {
                let oldest_step = self.scoreboard.get_oldest_in_flight().map(|(step, _)| step);
                return Err(error.with_default_step(oldest_step.or(self.driver.driven_step)));
            }
        }
        Ok(())
    }

    /// Runs one cycle: drives the inputs, evaluates the DUT, samples its outputs, and raises the clock.
    fn run_cycle(&mut self) -> Result {
        let (cycle, in_flight_count) = (self.cycle, self.count_in_flight());
        let mut ready_signals = self.backpressure.gen_ready_signals(in_flight_count);
        if let Some(bursts) = &self.bursts {
            bursts.stall_ports(&mut ready_signals, &mut self.memory_responder, in_flight_count, cycle);
        }
        if let Some(arbiter) = &self.write_arbiter {
            ready_signals.memory &= arbiter.allowed_mask;
        }
        if let Some(axi) = &mut self.axi {
            axi.drive_inputs(self.simulation.pins(), self.bursts.as_ref(), in_flight_count);
        }
        let is_command_gap = !ready_signals.command && self.driver.driven_step.is_none();
        ready_signals.command &= in_flight_count < MAX_IN_FLIGHT;
        self.driver.drive_inputs(&self.ports, self.simulation.pins(), ready_signals, &self.scoreboard);
        self.memory_responder.drive_responses(&self.ports, self.simulation.pins(), cycle);
        self.eval_clock_low()?;

        let (core, pins) = (&self.ports.core, &*self.simulation.pins());
        let sample = PinSample { ports: &self.ports, pins, cycle };
        if is_command_gap {
            self.monitor.observed_stalls.command_gap |=
                sample.is_high(core.cmd_ready_o) && self.scoreboard.count_queued() > 0;
        }
        if self.backpressure.ready_after_valid {
            let request_mask =
                self.ports.memory.as_ref().map_or(0, |ports| ports.mem_req_valid_o.read_value(pins));
            self.backpressure.previous_valid = (sample.is_high(core.ret_valid_o), request_mask);
        }
        let has_axi_transfer = match &mut self.axi {
            Some(axi) => axi.sample_cycle(pins, cycle, &mut self.scoreboard)?,
            None => false,
        };
        let mut activity = CycleActivity::default();
        self.monitor.sample_cycle(sample, &mut self.scoreboard, &mut activity, |request, scoreboard| {
            self.memory_responder.serve_request(request, scoreboard, cycle, ready_signals.latency_bits);
        })?;
        if let Some(bursts) = &mut self.bursts {
            let axi_requests = self.axi.as_ref().map(|axi| axi.requests).unwrap_or_default();
            if bursts.sample_cycle(sample, axi_requests, in_flight_count) {
                self.watchdog.exclude_cycle();
            }
        }
        if let Some(arbiter) = &mut self.write_arbiter {
            arbiter.sample_cycle(sample, &self.scoreboard);
            // A DUT may hold a block's writes until its retirement is accepted.
            if self.is_memory_port_idle() && !self.monitor.retirement.is_stalled() {
                self.scoreboard.count_idle_cycle()?;
            }
        }
        if activity.has_accepted_command {
            self.driver.driven_step = None;
        }
        if let Some(commit) = activity.commit {
            self.observed_resets.record_commit(&commit);
            (self.on_commit)(&commit, cycle, cycle.saturating_sub(self.watchdog.last_progress_cycle));
        }
        if activity.has_transfer || has_axi_transfer {
            self.watchdog.last_transfer_cycle = cycle;
        }
        if activity.has_progress {
            self.watchdog.last_progress_cycle = cycle;
        }
        self.eval_rising_edge()?;
        if self.cycle.is_multiple_of(WATCHDOG_INTERVAL_CYCLES) { self.check_watchdog() } else { Ok(()) }
    }

    #[cold]
    fn check_watchdog(&mut self) -> Result {
        (self.heartbeat)();
        let oldest = self.scoreboard.get_oldest_in_flight().map(|(_, retire)| retire);
        let Err(Timeout { expected, mut actual }) = self.watchdog.check_timeouts(self.cycle, oldest) else {
            return Ok(());
        };
        if let Some(signal) = self.axi.as_ref().and_then(|axi| axi.slave.describe_awaited_signal()) {
            actual += &format!(", while the AXI slave waited for {signal}");
        }
        let in_flight_count = self.count_in_flight();
        if (self.backpressure.is_ready_after_valid(in_flight_count)
            || self.bursts.as_ref().is_some_and(|bursts| bursts.is_awaiting_valid(in_flight_count)))
            && self.watchdog.count_idle_cycles(self.cycle) >= WATCHDOG_INTERVAL_CYCLES
        {
            match self.find_awaited_ready() {
                Ok(Some(port)) => {
                    return report_violation(
                        &mut self.scoreboard,
                        self.cycle,
                        ProtocolViolation::ValidWaitsForReady(&port),
                    );
                }
                Ok(None) if self.axi.is_some() => actual += ", and each ready waited for its valid",
                Ok(None) => actual += ", while ret_ready_i and mem_req_ready_i waited for valid",
                // The timeout came before the DUT stopped, so the timeout is reported.
                Err(_) => {}
            }
        }
        report_violation(
            &mut self.scoreboard,
            self.cycle,
            ProtocolViolation::Timeout { expected: &expected, actual: &actual },
        )
    }

    /// Raises each `ready` in turn, and returns the name of the one that makes the idle DUT raise a `valid`.
    fn find_awaited_ready(&mut self) -> CheckResult<Option<String>> {
        let (core, memory) = (self.ports.core, self.ports.memory);
        let memory_ready = memory.map(|ports| (MemoryPorts::SPECS.mem_req_ready_i, ports.mem_req_ready_i));
        for (spec, ready) in
            [(CorePorts::SPECS.ret_ready_i, core.ret_ready_i)].into_iter().chain(memory_ready)
        {
            ready.write_value(self.simulation.pins(), (1u8 << spec.lane_count) - 1);
            for _ in 0..DEADLOCK_PROBE_CYCLES {
                self.simulation.eval_clock_low()?;
                let pins = &*self.simulation.pins();
                if [core.ret_valid_o]
                    .into_iter()
                    .chain(memory.map(|ports| ports.mem_req_valid_o))
                    .chain(self.ports.tile_writes.map(|ports| ports.tw_valid_o))
                    .any(|valid| valid.read_value::<u8>(pins) != 0)
                {
                    return Ok(Some(spec.name.into()));
                }
                self.simulation.eval_clock_high()?;
            }
        }
        self.axi
            .as_ref()
            .map_or(Ok(None), |axi| axi.find_awaited_ready(&mut self.simulation, DEADLOCK_PROBE_CYCLES))
    }
}
