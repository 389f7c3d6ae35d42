//! Chooses the cycles in which the testbench stalls each port.

use pto_cosim::isa::PES;
use pto_cosim::timing_config::{StallConfig, TimingConfig};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The handshakes that the testbench enables in one cycle.
#[derive(Clone, Copy, Debug)]
pub struct ReadySignals {
    pub command: bool,
    pub retire: bool,
    pub memory: u8,
    pub read_back: bool,
    /// Four random bits for each PE, which choose the latency of its request.
    pub latency_bits: u16,
}

/// Generates one random number per cycle regardless of DUT activity, so that a truncated test has the same
/// stalls as the full test.
#[derive(Debug)]
pub struct BackpressureGenerator {
    rng: Option<Xoshiro256PlusPlus>,
    /// The stall probabilities of the command, retirement and memory ports, in units of 1/256.
    stall_thresholds: [u8; 3],
    /// See [`StallConfig::ready_after_valid`].
    pub ready_after_valid: bool,
    /// `ret_valid_o` and `mem_req_valid_o` in the previous cycle, if `ready_after_valid` is true.
    pub previous_valid: (bool, u8),
}

impl BackpressureGenerator {
    pub fn new(timing_config: &TimingConfig) -> Self {
        let StallConfig { command, retire, memory, ready_after_valid, .. } = timing_config.stalls;
        let rng = (timing_config.stalls != StallConfig::default())
            .then(|| Xoshiro256PlusPlus::seed_from_u64(timing_config.seed));
        Self {
            rng,
            ready_after_valid,
            previous_valid: (false, 0),
            stall_thresholds: [command, retire, memory]
                .map(|percent| (u32::from(percent.min(99)) * 256 / 100) as u8),
        }
    }

    /// Returns whether each `ready` waits for its `valid` while `in_flight_count` commands are in flight. With none
    /// in flight no `valid` is expected, and the DUT may wait for a `ready` before it accepts a command.
    #[inline]
    pub fn is_ready_after_valid(&self, in_flight_count: usize) -> bool {
        self.ready_after_valid && in_flight_count > 0
    }

    #[inline]
    pub fn gen_ready_signals(&mut self, in_flight_count: usize) -> ReadySignals {
        let random_bits = self.rng.as_mut().map_or(0, Rng::next_u64);
        let ([command, retire, memory], bytes) = (self.stall_thresholds, random_bits.to_le_bytes());
        let (allows_retire, allowed_channels) =
            if self.is_ready_after_valid(in_flight_count) { self.previous_valid } else { (true, u8::MAX) };
        ReadySignals {
            command: bytes[0] >= command,
            retire: bytes[1] >= retire && allows_retire,
            memory: (0..PES).fold(0, |mask, pe| mask | u8::from(bytes[2 + pe] >= memory) << pe)
                & allowed_channels,
            read_back: true,
            latency_bits: (random_bits >> 48) as u16,
        }
    }
}
