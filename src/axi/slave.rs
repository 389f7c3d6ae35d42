//! The slave: the state that all ports share, and the interface for a testbench.

use super::exclusive::ExclusiveMonitor;
use super::read_channels::ReadChannels;
use super::timing::SlaveTiming;
use super::write_channels::WriteChannels;
use super::{AxiInterface, AxiMemory, MasterSignals, SlaveSignals};
use crate::scoreboard::CheckResult;
use crate::timing_config::TimingConfig;

/// The number of reads, and of writes, that a port accepts before it answers one.
pub(super) const MAX_OUTSTANDING_BURSTS: usize = 32;

/// The stalls that the testbench forces on one port in one cycle, in addition to the random ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct ForcedStalls {
    /// `ARREADY` is low.
    pub reads: bool,
    /// `AWREADY` and `WREADY` are low.
    pub writes: bool,
    /// No access is performed, and no new response is driven.
    pub responses: bool,
    /// Whether a `READY` may wait for a `VALID`, if the timing configuration selects that.
    pub may_await_valid: bool,
}

/// What the channels of one port use in one cycle.
pub(super) struct CycleContext<'a, M> {
    pub interface: &'a AxiInterface,
    pub port: usize,
    pub cycle: u64,
    pub stalls: ForcedStalls,
    pub timing: &'a mut SlaveTiming,
    pub exclusive_monitor: &'a mut ExclusiveMonitor,
    pub memory: &'a mut M,
    pub has_transfer: bool,
}

/// Chooses among the `transactions` that are ready and are the oldest with their ID. `describe` returns a
/// transaction's ID, and whether it is ready.
pub(super) fn choose_response<T>(
    transactions: &[T],
    describe: impl Fn(&T) -> (u64, bool),
    timing: &mut SlaveTiming,
) -> Option<usize> {
    let mut candidates = (0..transactions.len()).filter(|&index| {
        let (id, is_ready) = describe(&transactions[index]);
        is_ready && transactions[..index].iter().all(|earlier| describe(earlier).0 != id)
    });
    let position = timing.choose_index(candidates.clone().count());
    candidates.nth(position)
}

#[derive(Debug, Default)]
struct SlavePort {
    reads: ReadChannels,
    writes: WriteChannels,
}

/// The slave of every AXI port of one master.
#[derive(Debug)]
pub struct AxiSlave {
    interface: AxiInterface,
    ports: Vec<SlavePort>,
    timing: SlaveTiming,
    exclusive_monitor: ExclusiveMonitor,
}

impl AxiSlave {
    /// Creates an idle slave, whose stalls and latencies are those of `timing_config`.
    pub fn new(interface: AxiInterface, timing_config: &TimingConfig) -> Self {
        Self {
            interface,
            ports: (0..interface.port_count).map(|_| SlavePort::default()).collect(),
            timing: SlaveTiming::new(timing_config),
            exclusive_monitor: ExclusiveMonitor::default(),
        }
    }

    /// Discards every transaction, at a reset.
    pub fn discard_transactions(&mut self) {
        self.ports.fill_with(SlavePort::default);
        self.exclusive_monitor = ExclusiveMonitor::default();
    }

    /// Returns the signals to drive on `port` in this cycle.
    #[inline]
    pub fn get_outputs(&self, port: usize, stalls: ForcedStalls) -> SlaveSignals<'_> {
        let SlavePort { reads, writes } = &self.ports[port];
        SlaveSignals {
            aw_ready: writes.is_address_ready && !stalls.writes,
            w_ready: writes.is_data_ready && !stalls.writes,
            ar_ready: reads.is_address_ready && !stalls.reads,
            b: writes.response.as_ref(),
            r: reads.response.as_ref(),
        }
    }

    /// Checks and serves `master`, the signals on `port` just before the rising edge that ends `cycle`. `stalls`
    /// must be those that [`Self::get_outputs`] had. Returns whether any channel had a transfer.
    pub fn sample_port(
        &mut self,
        port: usize,
        cycle: u64,
        master: &MasterSignals,
        stalls: ForcedStalls,
        memory: &mut impl AxiMemory,
    ) -> CheckResult<bool> {
        let SlaveSignals { aw_ready, w_ready, ar_ready, .. } = self.get_outputs(port, stalls);
        let Self { interface, ports, timing, exclusive_monitor } = self;
        let mut context = CycleContext {
            interface,
            port,
            cycle,
            stalls,
            timing,
            exclusive_monitor,
            memory,
            has_transfer: false,
        };
        let SlavePort { reads, writes } = &mut ports[port];
        // A read comes first, so that it does not see a write that is accepted in the same cycle.
        let result = reads
            .sample_cycle(master, ar_ready, &mut context)
            .and_then(|()| writes.sample_cycle(master, (aw_ready, w_ready), &mut context));
        result.map(|()| context.has_transfer).map_err(|mut mismatch| {
            mismatch.pe = mismatch.pe.or(self.interface.get_owner(port));
            mismatch
        })
    }

    /// Returns whether a `VALID` of the master was high in the previous cycle while its `READY` was low.
    pub fn is_request_stalled(&self) -> bool {
        self.ports.iter().any(|SlavePort { reads, writes }| {
            reads.address.is_stalled() || writes.address.is_stalled() || writes.data.is_stalled()
        })
    }

    /// Returns whether a transaction waits for the slave's response, or for the master to accept it.
    pub fn is_response_due(&self) -> bool {
        self.ports.iter().any(|port| port.reads.is_response_due() || port.writes.is_response_due())
    }

    /// Returns whether no transaction has been started and not completed.
    pub fn is_idle(&self) -> bool {
        !self.is_request_stalled()
            && self.ports.iter().all(|port| !port.reads.is_response_due() && port.writes.is_idle())
    }

    /// Returns whether any response has had extra latency since the previous call.
    pub fn take_delay_flag(&mut self) -> bool {
        std::mem::take(&mut self.timing.has_delayed_response)
    }

    /// Returns the signal or transfer for which the slave waits, to explain a timeout.
    pub fn describe_awaited_signal(&self) -> Option<String> {
        self.ports.iter().find_map(|SlavePort { reads, writes }| match (reads.response, writes.response) {
            (Some(beat), _) => Some(format!("RREADY for ID {}", beat.id)),
            (_, Some(response)) => Some(format!("BREADY for ID {}", response.id)),
            _ => writes.describe_partial_write(),
        })
    }
}
