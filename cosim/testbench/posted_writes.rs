//! Orders the channels of a native port with posted writes.

use super::monitor::PinSample;
use pto_cosim::isa::{PES, PeMask};
use pto_cosim::protocol::MemoryRequest;
use pto_cosim::scoreboard::Scoreboard;

/// The cycles after a write in which the next one may still be in a register slice.
const SLICE_DELAY_CYCLES: u64 = 4;

/// Accepts a waiting write before the requests of later blocks on other channels. A register slice cannot know
/// that another channel is stalled, so memory keeps that order.
#[derive(Debug)]
pub struct WriteArbiter {
    /// The channels that may be ready in the next cycle.
    pub allowed_mask: u8,
    last_write_cycle: u64,
}

impl Default for WriteArbiter {
    fn default() -> Self {
        Self { allowed_mask: PeMask::ALL.0, last_write_cycle: 0 }
    }
}

impl WriteArbiter {
    /// Updates `allowed_mask` after the scoreboard has seen the cycle of `sample`. `ready` is driven before the
    /// request is known, so while blocks compete, only a request that is already waiting is accepted.
    pub fn sample_cycle(&mut self, sample: PinSample<'_>, scoreboard: &Scoreboard) {
        let Some(ports) = &sample.ports.memory else { return };
        let (valid_mask, ready_mask): (u8, u8) =
            (ports.mem_req_valid_o.read_value(sample.pins), ports.mem_req_ready_i.read_value(sample.pins));
        let (mut steps, mut oldest_write_step) = ([0; PES], usize::MAX);
        for pe in PeMask(valid_mask).iter() {
            let (access, is_write) = match sample.read_memory_request(ports, pe) {
                MemoryRequest::Probe { .. } => continue,
                MemoryRequest::Read(access) => (access, false),
                MemoryRequest::Write { access, .. } => (access, true),
                MemoryRequest::Swap(swap) => (swap.access, true),
            };
            steps[pe] = scoreboard.find_tagged_step(access.tag).unwrap_or(0);
            match (is_write, PeMask(ready_mask).contains(pe)) {
                (true, true) => self.last_write_cycle = sample.cycle,
                (true, false) => oldest_write_step = oldest_write_step.min(steps[pe]),
                (false, _) => {}
            }
        }
        self.allowed_mask = scoreboard.find_contended_step().map_or(PeMask::ALL.0, |contended_step| {
            let is_quiet = sample.cycle >= self.last_write_cycle + SLICE_DELAY_CYCLES;
            let newest_step = if is_quiet { oldest_write_step } else { contended_step };
            let waiting_pes = PeMask(valid_mask & !ready_mask).iter();
            waiting_pes.filter(|&pe| steps[pe] <= newest_step).fold(0, |mask, pe| mask | 1 << pe)
        });
    }
}
