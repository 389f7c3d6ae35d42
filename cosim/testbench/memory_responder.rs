//! Responds to the requests on the four memory channels.

use super::contract::BoundPorts;
use pto_cosim::isa::{PES, PeMask};
use pto_cosim::protocol::{MemoryRequest, ProbePorts};
use pto_cosim::scoreboard::Scoreboard;
use pto_cosim::timing_config::StallConfig;
use std::collections::VecDeque;

#[derive(Debug, Default)]
struct ResponderChannel {
    /// The cycle in which each response is due.
    due_cycles: VecDeque<u64>,
    /// The data of the queued responses, one beat each, starting at index `head`.
    data: Vec<u8>,
    head: usize,
}

impl ResponderChannel {
    /// Queues a response for `due_cycle`, and returns its data buffer for the caller to fill.
    #[inline]
    fn queue_response(&mut self, due_cycle: u64, beat_bytes: usize) -> &mut [u8] {
        let mut end = self.head + self.due_cycles.len() * beat_bytes;
        if end == self.data.len() {
            self.data.copy_within(self.head.., 0);
            (end, self.head) = (end - self.head, 0);
            self.data.resize(self.data.len().max(4 * end).max(16 * beat_bytes), 0);
        }
        self.due_cycles.push_back(due_cycle);
        &mut self.data[end..end + beat_bytes]
    }
}

/// Serves the DUT's reads, probes and compare-and-swaps.
#[derive(Debug, Default)]
pub struct MemoryResponder {
    channels: [ResponderChannel; PES],
    beat_bytes: usize,
    max_latency: u64,
    /// The PEs that have a queued response.
    pending_mask: u8,
    /// The PEs that have a driven response.
    responding_mask: u8,
    /// Whether any response has had extra latency.
    pub has_delayed_response: bool,
}

impl MemoryResponder {
    pub fn new(stalls: StallConfig, beat_bytes: usize) -> Self {
        Self { beat_bytes, max_latency: stalls.latency.into(), ..Self::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.pending_mask == 0
    }

    /// Delays the queued responses of `pes` until at least `cycle`.
    pub fn delay_responses(&mut self, pes: PeMask, cycle: u64) {
        for pe in pes.iter() {
            if let Some(due_cycle) = self.channels[pe].due_cycles.front_mut() {
                *due_cycle = cycle.max(*due_cycle);
                self.has_delayed_response = true;
            }
        }
    }

    /// Discards the queued responses, at a reset.
    pub fn discard_responses(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.due_cycles.clear());
        (self.pending_mask, self.responding_mask) = (0, 0);
    }

    /// Drives this cycle's responses.
    #[inline]
    pub fn drive_responses(&mut self, ports: &BoundPorts, pins: &mut [u8], cycle: u64) {
        if self.pending_mask | self.responding_mask == 0 {
            return;
        }
        let (Some(ports), beat_bytes) = (&ports.memory, self.beat_bytes) else { return };
        let previous_responding = std::mem::take(&mut self.responding_mask);
        for pe in PeMask(self.pending_mask | previous_responding).iter() {
            let (channel, lane) =
                (&mut self.channels[pe], ports.mem_rsp_data_i.get_lane_mut(pins, pe, beat_bytes));
            if channel.due_cycles.front().is_some_and(|&due_cycle| due_cycle <= cycle) {
                channel.due_cycles.pop_front();
                lane.copy_from_slice(&channel.data[channel.head..][..beat_bytes]);
                channel.head += beat_bytes;
                self.responding_mask |= 1 << pe;
                self.pending_mask &= !(u8::from(channel.due_cycles.is_empty()) << pe);
            } else if previous_responding >> pe & 1 != 0 {
                // Invert `mem_rsp_data_i` when `mem_rsp_valid_i` falls, so that a DUT that samples it a cycle
                // late mismatches.
                lane.iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
        ports.mem_rsp_valid_i.write_value(pins, self.responding_mask);
    }

    /// Queues the response to `request`, which was accepted in `cycle`. `latency_bits` has four random bits for
    /// each PE.
    #[inline]
    pub fn serve_request(
        &mut self,
        request: &MemoryRequest<'_>,
        scoreboard: &Scoreboard,
        cycle: u64,
        latency_bits: u16,
    ) {
        let memory = scoreboard.memory();
        match *request {
            MemoryRequest::Write { .. } => {}
            MemoryRequest::Read(access) => {
                memory.read(access.address, self.queue_response(access.pe, cycle, latency_bits))
            }
            MemoryRequest::Swap(swap) => {
                self.queue_response(swap.access.pe, cycle, latency_bits)
                    .copy_from_slice(scoreboard.get_swap_response());
            }
            MemoryRequest::Probe { pe, address, length, write } => {
                // The DUT must ignore the bits above the count, so drive them with nonzero values.
                let ignored_bits = !cycle << ProbePorts::SPECS.mem_req_len_o.fixed_bits;
                let response = memory.count_permitted_bytes(address, length, write) | ignored_bits;
                self.queue_response(pe, cycle, latency_bits)[..8].copy_from_slice(&response.to_le_bytes());
            }
        }
    }

    #[inline]
    fn queue_response(&mut self, pe: usize, cycle: u64, latency_bits: u16) -> &mut [u8] {
        let delay = u64::from(latency_bits >> (4 * pe) & 15) * (self.max_latency + 1) / 16;
        self.pending_mask |= 1 << pe;
        self.has_delayed_response |= delay > 0;
        self.channels[pe].queue_response(cycle + 1 + delay, self.beat_bytes)
    }
}
