//! Connects the AXI slave to a DUT's pins.

use super::axi_contract::AxiLayout;
use super::axi_pins::AxiPins;
use super::bursts::BurstGenerator;
use crate::dut::Simulation;
use pto_cosim::axi::{self, AxiInterface, AxiSignal, AxiSlave, ForcedStalls, SlaveSignals};
use pto_cosim::isa::PES;
use pto_cosim::scoreboard::{CheckResult, Scoreboard};
use pto_cosim::timing_config::TimingConfig;

/// The masks of the PEs whose port has a request, and of those whose port accepts one, in one cycle.
pub type HandshakeMasks = (u8, u8);

/// The requests of one cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct AxiRequests {
    /// The AR channel.
    pub reads: HandshakeMasks,
    /// The AW and W channels.
    pub writes: HandshakeMasks,
}

/// Serves every AXI port of a DUT.
pub struct AxiResponder {
    pub slave: AxiSlave,
    /// The requests of the latest cycle.
    pub requests: AxiRequests,
    /// Whether any request has been backpressured, and whether any response has had extra latency.
    pub observed_stalls: (bool, bool),
    interface: AxiInterface,
    layout: AxiLayout,
    ports: Vec<AxiPins>,
    /// The forced stalls of the current cycle.
    stalls: [ForcedStalls; PES],
}

impl AxiResponder {
    pub fn new(simulation: &Simulation<'_>, interface: AxiInterface, timing_config: &TimingConfig) -> Self {
        let layout = AxiLayout::from_ports(simulation.ports()).expect("the interface has AXI ports");
        let bind_port = |port| AxiPins::new(simulation, layout, port, interface.data_bytes);
        Self {
            slave: AxiSlave::new(interface, timing_config),
            requests: AxiRequests::default(),
            observed_stalls: (false, false),
            interface,
            layout,
            ports: (0..interface.port_count).map(bind_port).collect(),
            stalls: Default::default(),
        }
    }

    /// Discards every transaction, and lowers the slave's `VALID` and `READY` signals.
    pub fn apply_reset(&mut self, pins: &mut [u8]) {
        self.slave.discard_transactions();
        self.ports.iter().for_each(|port| port.drive_slave(pins, SlaveSignals::default()));
    }

    /// Checks the outputs of a DUT whose reset has taken effect.
    pub fn check_reset(&self, pins: &[u8]) -> CheckResult {
        self.ports.iter().enumerate().try_for_each(|(index, port)| {
            axi::check_reset(&port.read_master(pins)).map_err(|mut mismatch| {
                mismatch.pe = self.interface.get_owner(index);
                mismatch
            })
        })
    }

    /// Drives the inputs of a cycle that begins with `in_flight_count` commands in flight.
    pub fn drive_inputs(&mut self, pins: &mut [u8], bursts: Option<&BurstGenerator>, in_flight_count: usize) {
        for (index, port) in self.ports.iter().enumerate() {
            let pes = self.interface.get_pes(index);
            let stalls = bursts.map(|bursts| bursts.get_axi_stalls(pes, in_flight_count)).unwrap_or_default();
            self.stalls[index] = ForcedStalls { may_await_valid: in_flight_count > 0, ..stalls };
            port.drive_slave(pins, self.slave.get_outputs(index, self.stalls[index]));
        }
    }

    /// Checks and serves the DUT's outputs at the end of `cycle`. Returns whether any channel had a transfer.
    pub fn sample_cycle(
        &mut self,
        pins: &[u8],
        cycle: u64,
        scoreboard: &mut Scoreboard,
    ) -> CheckResult<bool> {
        let mut memory = scoreboard.as_axi_memory().expect("the scoreboard has the same interface");
        let mut has_transfer = false;
        self.requests = AxiRequests::default();
        for (index, port) in self.ports.iter().enumerate() {
            let (master, stalls) = (port.read_master(pins), self.stalls[index]);
            let (slave, pes) = (self.slave.get_outputs(index, stalls), self.interface.get_pes(index).0);
            let add_request = |masks: &mut HandshakeMasks, is_valid: bool, is_ready: bool| {
                *masks =
                    (masks.0 | (u8::from(is_valid) * pes), masks.1 | (u8::from(is_valid && is_ready) * pes));
            };
            add_request(&mut self.requests.reads, master.ar.is_some(), slave.ar_ready);
            add_request(&mut self.requests.writes, master.aw.is_some(), slave.aw_ready);
            add_request(&mut self.requests.writes, master.w.is_some(), slave.w_ready);
            has_transfer |= self.slave.sample_port(index, cycle, &master, stalls, &mut memory)?;
        }
        self.observed_stalls.0 |= self.slave.is_request_stalled();
        self.observed_stalls.1 |= self.slave.take_delay_flag();
        Ok(has_transfer)
    }

    /// Raises each `READY` in turn for `cycle_count` cycles, and returns the name of the one that makes the
    /// deadlocked DUT raise another `VALID`.
    pub fn find_awaited_ready(
        &self,
        simulation: &mut Simulation<'_>,
        cycle_count: u64,
    ) -> CheckResult<Option<String>> {
        let valid_signals = [AxiSignal::AwValid, AxiSignal::WValid, AxiSignal::ArValid];
        for (index, port) in self.ports.iter().enumerate() {
            let low_signals: Vec<_> =
                valid_signals.into_iter().filter(|&valid| !port.is_high(simulation.pins(), valid)).collect();
            for ready in [AxiSignal::AwReady, AxiSignal::WReady, AxiSignal::ArReady] {
                port.write_signal(simulation.pins(), ready, 1);
                for _ in 0..cycle_count {
                    simulation.eval_clock_low()?;
                    if low_signals.iter().any(|&valid| port.is_high(simulation.pins(), valid)) {
                        return Ok(Some(self.layout.get_port_name(ready, index)));
                    }
                    simulation.eval_clock_high()?;
                }
            }
        }
        Ok(None)
    }
}
