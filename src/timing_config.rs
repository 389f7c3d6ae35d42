//! The testbench timing and the DUT's power-up state in one test. The model does not depend on them.

mod burst;

pub use burst::{BurstConfig, BurstKind, ObservedBurst};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The rates at which the testbench stalls the DUT. All zero disables stalls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StallConfig {
    /// Percent of cycles in which no new command is driven. At most 99, as are `retire` and `memory`.
    pub command: u8,
    /// Percent of cycles in which `ret_ready_i` is low.
    pub retire: u8,
    /// Percent of cycles in which a channel's `mem_req_ready_i` is low.
    pub memory: u8,
    /// The maximum extra latency of a memory response, in cycles.
    pub latency: u8,
    /// If `true`, then while a command is in flight, `ret_ready_i` and each bit of `mem_req_ready_i` are low
    /// unless their `valid` was high in the previous cycle. A `valid` that waits for `ready` then deadlocks.
    #[serde(default)]
    pub ready_after_valid: bool,
    /// Long stalls of one port, in addition to the stalls above.
    #[serde(default)]
    pub burst: Option<BurstConfig>,
}

/// The contents of the DUT's flip-flops and memories at power-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PowerUp {
    /// Random values from this seed.
    Random(u32),
    /// Every bit is 0.
    Zeros,
    /// Every bit is 1.
    Ones,
}

impl Default for PowerUp {
    fn default() -> Self {
        Self::Random(0)
    }
}

/// Formats the `value` cell of a `powerup` row.
impl std::fmt::Display for PowerUp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Random(seed) => write!(formatter, "{seed:#x}"),
            Self::Zeros => formatter.write_str("zeros"),
            Self::Ones => formatter.write_str("ones"),
        }
    }
}

/// All inputs other than the stimulus that determine a DUT's behaviour. Vectors store them in rows of the
/// kinds `seed`, `stalls` and `powerup`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimingConfig {
    /// Seeds the choice of cycles to stall.
    pub seed: u64,
    /// The stall rates and the memory latency.
    pub stalls: StallConfig,
    /// The contents of flip-flops and memories at power-up.
    pub power_up: PowerUp,
}

impl TimingConfig {
    /// Returns whether the testbench never delays a command or a retirement.
    pub fn is_full_rate(&self) -> bool {
        let StallConfig { command, retire, ready_after_valid, burst, .. } = self.stalls;
        command == 0 && retire == 0 && !ready_after_valid && burst.is_none_or(|burst| burst.kind.is_per_pe())
    }

    /// Generates the timing configuration of the test `name` in a run with the seed `run_seed`.
    pub fn from_seed_and_name(run_seed: u64, name: &str) -> Self {
        // FNV-1a, because the result must never change with a library's version.
        let hash =
            name.bytes().fold(0xcbf2_9ce4_8422_2325, |h, b| (h ^ u64::from(b)).wrapping_mul(0x100_0000_01b3));
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(run_seed.rotate_left(32) ^ hash);
        let mut choose_level = |levels: [u8; 8]| levels[rng.random::<u32>() as usize % levels.len()];
        let percents = [0, 0, 0, 0, 5, 10, 25, 60];
        let mut stalls = StallConfig {
            command: choose_level(percents),
            retire: choose_level(percents),
            memory: choose_level(percents),
            latency: choose_level([0, 0, 0, 1, 2, 4, 8, 24]),
            ready_after_valid: false,
            burst: None,
        };
        let (seed, power_up) = (rng.random(), PowerUp::Random(rng.random()));
        stalls.ready_after_valid = rng.random::<u32>().is_multiple_of(4);
        Self { seed, stalls, power_up }
    }

    /// Returns the configuration with the bursts, full rate or uniform power-up state of the random test `index`.
    /// They follow a schedule, so that every seed has each of them in its first tests.
    pub fn apply_schedule(mut self, index: u64) -> Self {
        if index.is_multiple_of(4) {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(!self.seed);
            self.stalls.burst = Some(BurstConfig::generate(index / 4, &mut rng));
        } else if index % 16 == 7 {
            self.stalls = StallConfig::default();
        }
        // The period is coprime to those of the bursts and the scenarios.
        match index % 7 {
            2 => self.power_up = PowerUp::Zeros,
            3 => self.power_up = PowerUp::Ones,
            _ => {}
        }
        self
    }
}

/// The kinds of stall that occurred in a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObservedStalls {
    /// `cmd_ready_o` was high while the testbench delayed the next command.
    pub command_gap: bool,
    /// `cmd_valid_i` was high while `cmd_ready_o` was low.
    pub command_backpressure: bool,
    /// `ret_valid_o` was high while `ret_ready_i` was low.
    pub retire_backpressure: bool,
    /// A channel's `mem_req_valid_o` was high while its `mem_req_ready_i` was low.
    pub memory_backpressure: bool,
    /// A memory response had extra latency.
    pub memory_response_delayed: bool,
}
