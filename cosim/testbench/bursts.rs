//! Applies a test's bursts. `vectors/bench/pto_bench_stalls.sv` stalls the same cycles.

use super::axi_responder::AxiRequests;
use super::backpressure::ReadySignals;
use super::memory_responder::MemoryResponder;
use super::monitor::PinSample;
use pto_cosim::axi::ForcedStalls;
use pto_cosim::isa::PeMask;
use pto_cosim::protocol::MemoryPorts;
use pto_cosim::timing_config::{BurstConfig, BurstKind, ObservedBurst};

/// Depends only on past transfers, so a truncated test has the same bursts as the full test.
#[derive(Debug)]
pub struct BurstGenerator {
    config: BurstConfig,
    started_count: u16,
    /// The number of transfers that pass before the next burst is armed.
    skip_count: u16,
    /// The length of the latest burst, and the part of it that remains.
    length_cycles: u32,
    remaining_cycles: u32,
    /// The PEs whose waiting request is not of the kind to stall.
    exempt_mask: u8,
    is_in_block: bool,
    /// The completed bursts. A result was compared after each of the first `compared_count`.
    completed_bursts: Vec<ObservedBurst>,
    compared_count: usize,
}

impl BurstGenerator {
    pub fn new(config: BurstConfig) -> Self {
        Self {
            config,
            started_count: 0,
            skip_count: config.skip,
            length_cycles: 0,
            remaining_cycles: 0,
            exempt_mask: 0,
            is_in_block: false,
            completed_bursts: Vec::new(),
            compared_count: 0,
        }
    }

    pub fn get_observed_bursts(&self) -> &[ObservedBurst] {
        &self.completed_bursts[..self.compared_count]
    }

    /// Returns whether a burst is keeping the DUT idle. A drain waits for its end, so that the burst does not
    /// depend on whether another command follows.
    pub fn is_delaying_commands(&self) -> bool {
        self.remaining_cycles > 0
            && matches!(self.config.kind, BurstKind::Command | BurstKind::Block | BurstKind::Reset)
    }

    /// Returns whether a `ready` is low until its `valid` starts a burst. With no command in flight, the DUT may
    /// wait for a `ready` before it accepts a command.
    pub fn is_awaiting_valid(&self, in_flight_count: usize) -> bool {
        self.is_backpressure() && self.is_armed() && in_flight_count > 0
    }

    fn is_backpressure(&self) -> bool {
        matches!(self.config.kind, BurstKind::Retire | BurstKind::Read | BurstKind::Write | BurstKind::Probe)
    }

    fn is_armed(&self) -> bool {
        self.skip_count == 0 && self.remaining_cycles == 0 && self.started_count < self.config.count.get()
    }

    /// Ends the current burst at a reset of the DUT.
    pub fn record_reset(&mut self) {
        (self.remaining_cycles, self.exempt_mask, self.is_in_block) = (0, 0, false);
        self.completed_bursts.truncate(self.compared_count);
        if self.config.kind == BurstKind::Reset {
            self.record_transfer();
        }
    }

    /// Disables the handshakes that a burst stalls in `cycle`.
    #[inline(never)]
    pub fn stall_ports(
        &self,
        ready_signals: &mut ReadySignals,
        memory_responder: &mut MemoryResponder,
        in_flight_count: usize,
        cycle: u64,
    ) {
        let (is_active, pe_mask) = (self.remaining_cycles > 0, self.config.get_pe_mask());
        let is_awaiting_commit =
            self.config.kind == BurstKind::Block && self.is_armed() && in_flight_count > 0;
        if !is_active && !is_awaiting_commit && !self.is_awaiting_valid(in_flight_count) {
            return;
        }
        match self.config.kind {
            BurstKind::Command | BurstKind::Block | BurstKind::Reset => ready_signals.command = false,
            BurstKind::Retire => ready_signals.retire = false,
            BurstKind::Read | BurstKind::Write | BurstKind::Probe => {
                ready_signals.memory &= !pe_mask | if is_active { 0 } else { self.exempt_mask };
            }
            BurstKind::Response => memory_responder.delay_responses(PeMask(pe_mask), cycle + 1),
            BurstKind::ReadBack => ready_signals.read_back = false,
        }
    }

    /// Returns the channels that a burst stalls on the AXI port of `pes`.
    pub fn get_axi_stalls(&self, pes: PeMask, in_flight_count: usize) -> ForcedStalls {
        let is_stalled = self.remaining_cycles > 0 || self.is_awaiting_valid(in_flight_count);
        let stalls_kind =
            |kind| is_stalled && self.config.kind == kind && self.config.get_pe_mask() & pes.0 != 0;
        ForcedStalls {
            reads: stalls_kind(BurstKind::Read),
            writes: stalls_kind(BurstKind::Write),
            responses: stalls_kind(BurstKind::Response),
            may_await_valid: false,
        }
    }

    /// Advances by one cycle, which began with `in_flight_count` commands in flight. Returns whether the cycle
    /// counted toward a burst's length.
    #[inline(never)]
    pub fn sample_cycle(&mut self, sample: PinSample<'_>, axi: AxiRequests, in_flight_count: usize) -> bool {
        let core = &sample.ports.core;
        let has_retired = sample.is_high(core.ret_valid_o) && sample.is_high(core.ret_ready_i);
        if has_retired {
            self.is_in_block = core.ret_block_o.read_value::<u16>(sample.pins) != 0;
        }
        if self.remaining_cycles == 0 {
            let (valid_mask, ready_mask) = self.sample_handshake(sample, axi, in_flight_count);
            if has_retired {
                self.compared_count = self.completed_bursts.len();
            }
            if !(self.is_backpressure() && self.is_armed() && valid_mask & !ready_mask != 0) {
                if valid_mask & ready_mask != 0 {
                    self.record_transfer();
                }
                return false;
            }
            self.start_burst();
        } else if self.is_delaying_commands() && in_flight_count > 0 {
            return false;
        }
        self.remaining_cycles -= 1;
        if self.remaining_cycles == 0 {
            self.completed_bursts.push(ObservedBurst {
                kind: self.config.kind,
                is_single_pe: self.config.pe.is_some(),
                is_in_block: self.is_in_block,
                cycles: self.length_cycles,
            });
        }
        true
    }

    /// Returns the `valid` and `ready` masks of the transfers that the bursts count, and updates `exempt_mask`.
    fn sample_handshake(
        &mut self,
        sample: PinSample<'_>,
        axi: AxiRequests,
        in_flight_count: usize,
    ) -> (u8, u8) {
        let (core, pins) = (&sample.ports.core, sample.pins);
        // Bit `op` is set for each selected value of `mem_req_op_o`.
        let selected_ops = match self.config.kind {
            BurstKind::Reset => return (0, 0),
            BurstKind::Block => {
                let is_last_command = in_flight_count == 1 && !sample.is_high(core.cmd_valid_i);
                let is_counted = sample.is_high(core.ret_valid_o)
                    && sample.is_high(core.ret_commit_o)
                    && !self.is_in_block
                    && (is_last_command || !self.is_armed());
                return (is_counted.into(), core.ret_ready_i.read_value(pins));
            }
            BurstKind::Command => {
                return (core.cmd_valid_i.read_value(pins), core.cmd_ready_o.read_value(pins));
            }
            BurstKind::Retire => {
                return (core.ret_valid_o.read_value(pins), core.ret_ready_i.read_value(pins));
            }
            BurstKind::ReadBack => {
                return sample.ports.read_back.map_or((0, 0), |ports| {
                    (ports.peek_valid_i.read_value(pins), ports.peek_ready_o.read_value(pins))
                });
            }
            BurstKind::Read => 0b0001,
            BurstKind::Write => 0b0010,
            BurstKind::Probe => 0b1100,
            BurstKind::Response => 0b1101,
        };
        let Some(memory) = &sample.ports.memory else {
            let (valid_mask, ready_mask) = match self.config.kind {
                BurstKind::Read => axi.reads,
                BurstKind::Write => axi.writes,
                BurstKind::Response => (axi.reads.0 | axi.writes.0, axi.reads.1 | axi.writes.1),
                _ => (0, 0),
            };
            return (valid_mask & self.config.get_pe_mask(), ready_mask);
        };
        let valid_mask = memory.mem_req_valid_o.read_value::<u8>(pins) & self.config.get_pe_mask();
        let ready_mask: u8 = memory.mem_req_ready_i.read_value(pins);
        let selected_mask = PeMask(valid_mask).iter().fold(0u8, |mask, pe| {
            let op = memory.mem_req_op_o.read_field(pins, pe, MemoryPorts::SPECS.mem_req_op_o.fixed_bits);
            mask | (selected_ops >> op & 1) << pe
        });
        self.exempt_mask = valid_mask & !selected_mask & !ready_mask;
        (selected_mask, ready_mask)
    }

    fn record_transfer(&mut self) {
        if self.is_armed() && !self.is_backpressure() {
            self.start_burst();
        }
        self.skip_count = self.skip_count.saturating_sub(1);
    }

    fn start_burst(&mut self) {
        let BurstConfig { cycles, spread, every, .. } = self.config;
        self.length_cycles = u32::from(cycles.get()) + u32::from(self.started_count % spread);
        (self.remaining_cycles, self.skip_count) = (self.length_cycles, every.get());
        self.started_count += 1;
    }
}
