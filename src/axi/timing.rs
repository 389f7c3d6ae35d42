//! The slave's random choices: stalls, latencies and the order of responses.

use crate::timing_config::{StallConfig, TimingConfig};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// One latency in this many is longer by this factor, so that other transactions overtake it.
const LONG_LATENCY_FACTOR: u64 = 8;
/// With stalls, one exclusive write in this many fails, as if another master had written its address.
const EXCLUSIVE_FAILURE_PERIOD: u64 = 4;

/// The dependency between `AWREADY` and `WREADY` that the slave has. AXI allows each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WriteOrder {
    Independent,
    /// `AWREADY` waits for the burst's first `WVALID`.
    DataFirst,
    /// `WREADY` waits until the burst's address is accepted.
    AddressFirst,
}

/// Depends only on the test's timing configuration and on the master's past signals, so a truncated test has
/// the same timing as the full test.
#[derive(Debug)]
pub(super) struct SlaveTiming {
    /// `None` if the test has no stalls. Every choice is then the first or the fastest.
    rng: Option<Xoshiro256PlusPlus>,
    stalls: StallConfig,
    pub write_order: WriteOrder,
    /// Whether any response has had extra latency.
    pub has_delayed_response: bool,
}

impl SlaveTiming {
    pub fn new(config: &TimingConfig) -> Self {
        let stalls = config.stalls;
        let rng = (stalls != StallConfig::default())
            .then(|| Xoshiro256PlusPlus::seed_from_u64(config.seed.rotate_left(32)));
        let mut timing =
            Self { rng, stalls, write_order: WriteOrder::Independent, has_delayed_response: false };
        if stalls.ready_after_valid {
            let orders = [WriteOrder::Independent, WriteOrder::DataFirst, WriteOrder::AddressFirst];
            timing.write_order = orders[timing.choose_index(orders.len())];
        }
        timing
    }

    fn gen_below(&mut self, limit: u64) -> u64 {
        self.rng.as_mut().filter(|_| limit > 1).map_or(0, |rng| ((rng.next_u64() >> 32) * limit) >> 32)
    }

    /// Returns an index below `count`, or 0 if `count` is 0.
    pub fn choose_index(&mut self, count: usize) -> usize {
        self.gen_below(count as u64) as usize
    }

    /// Returns whether a channel is stalled in the next cycle.
    #[inline]
    pub fn gen_stall(&mut self) -> bool {
        self.stalls.memory > 0 && self.gen_below(100) < self.stalls.memory.min(99).into()
    }

    /// Returns the next value of a `READY` whose `VALID` is `is_valid` now. `may_wait` is `false` while no
    /// transfer is expected.
    #[inline]
    pub fn gen_ready(&mut self, is_valid: bool, may_wait: bool) -> bool {
        !self.gen_stall() && (is_valid || !may_wait || !self.stalls.ready_after_valid)
    }

    /// Returns the extra cycles before an access is performed, or between that and its response.
    pub fn gen_latency(&mut self) -> u64 {
        let factor = if self.gen_below(LONG_LATENCY_FACTOR) == 1 { LONG_LATENCY_FACTOR } else { 1 };
        let cycles = self.gen_below(u64::from(self.stalls.latency) * factor + 1);
        self.has_delayed_response |= cycles > 0;
        cycles
    }

    pub fn gen_exclusive_failure(&mut self) -> bool {
        self.gen_below(EXCLUSIVE_FAILURE_PERIOD) == 1
    }
}
