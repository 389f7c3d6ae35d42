//! Drives the command port, the read-back requests and the `ready` inputs.

use super::backpressure::ReadySignals;
use super::contract::BoundPorts;
use pto_cosim::scoreboard::Scoreboard;

/// Drives the stimulus that the scoreboard expects next.
#[derive(Debug, Default)]
pub struct Driver {
    /// The step index of the command that is driven and has not been accepted.
    pub driven_step: Option<usize>,
    /// The number of steps issued to the DUT, including the command currently driven.
    pub issued_step_count: usize,
    /// Whether the test has reached its read-back.
    pub is_reading_back: bool,
}

impl Driver {
    /// Drives this cycle's inputs, except for the memory responses.
    #[inline]
    pub fn drive_inputs(
        &mut self,
        ports: &BoundPorts,
        pins: &mut [u8],
        ready_signals: ReadySignals,
        scoreboard: &Scoreboard,
    ) {
        if self.driven_step.is_none() {
            self.drive_command(ports, pins, ready_signals.command, scoreboard);
        }
        ports.core.ret_ready_i.write_value(pins, u8::from(ready_signals.retire));
        if let Some(ports) = &ports.memory {
            ports.mem_req_ready_i.write_value(pins, ready_signals.memory);
        }
        if let Some(ports) = ports.read_back.as_ref().filter(|_| self.is_reading_back) {
            let request = scoreboard.get_next_read_back().filter(|_| ready_signals.read_back);
            ports.peek_valid_i.write_value(pins, u8::from(request.is_some()));
            ports.peek_tile_i.write_value(pins, request.unwrap_or_default().tile);
            ports.peek_offset_i.write_value(pins, request.unwrap_or_default().offset);
        }
    }

    #[inline]
    fn drive_command(
        &mut self,
        ports: &BoundPorts,
        pins: &mut [u8],
        is_enabled: bool,
        scoreboard: &Scoreboard,
    ) {
        let ports = &ports.core;
        if let Some((step, tag, command)) = scoreboard.get_next_command().filter(|_| is_enabled) {
            ports.cmd_tag_i.write_value(pins, tag);
            ports.cmd_kind_i.write_value(pins, command.kind);
            ports.cmd_arg_i.write_value(pins, command.arg);
            ports.cmd_data_i.write_value(pins, command.data);
            (self.driven_step, self.issued_step_count) = (Some(step), step + 1);
        } else if ports.cmd_valid_i.read_value::<u8>(pins) != 0 {
            // Invert `cmd_data_i` when `cmd_valid_i` falls, so that a DUT that samples it a cycle late
            // mismatches.
            let previous_data: u64 = ports.cmd_data_i.read_value(pins);
            ports.cmd_data_i.write_value(pins, !previous_data);
        }
        ports.cmd_valid_i.write_value(pins, u8::from(self.driven_step.is_some()));
    }

    /// Lowers the `valid` inputs for a reset.
    pub fn apply_reset(&mut self, ports: &BoundPorts, pins: &mut [u8]) {
        for input in
            [ports.core.cmd_valid_i].into_iter().chain(ports.memory.map(|ports| ports.mem_rsp_valid_i))
        {
            input.write_value(pins, 0u8);
        }
        self.driven_step = None;
    }
}
