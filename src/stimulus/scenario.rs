//! Maps the index of a random test to the kind of test that the generator produces.

use crate::timing_config::{StallConfig, TimingConfig};

/// One test in this many is a boundary test.
const BOUNDARY_PERIOD: u64 = 4;
/// One test in this many is a hazard test.
const HAZARD_PERIOD: u64 = 32;
/// One test in this many is a leak test.
const LEAK_PERIOD: u64 = 256;
/// One test in this many is a reset test.
const RESET_PERIOD: u64 = 16;
/// The uptime tests repeat after this many tests, which is the length of a sign-off.
const UPTIME_PERIOD: u64 = 20_000;
/// The index of the short uptime test. A default run starts that test in its first quarter.
const SHORT_UPTIME_INDEX: u64 = 604;
/// The index of the long uptime test, which is beyond a default run and early in a sign-off.
const LONG_UPTIME_INDEX: u64 = 10_004;

/// The kind of a random test. If the options exclude what a scenario needs, the test is `Ordinary`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// Random blocks with random operands, some with injected errors.
    Ordinary,
    /// Operands at the rounding boundaries of one or two operations, with flags that are clear.
    Boundaries {
        /// The index of the test among the boundary tests.
        ordinal: u64,
    },
    /// Writers and readers of the same state, one to three commands apart.
    Hazards {
        /// The index of the test among the hazard tests.
        ordinal: u64,
    },
    /// Many faults, aborts and releases, after which every pool and hand is filled exactly.
    Leaks,
    /// Ordinary blocks, with resets while commands are in flight.
    Resets,
    /// A long test with no reset.
    Uptime {
        /// If `true`, the test passes 2^20 commands. Otherwise the test passes 2^16 blocks.
        is_long: bool,
    },
}

impl Scenario {
    /// Returns the scenario of the random test `index`.
    pub fn from_index(index: u64) -> Self {
        match index % UPTIME_PERIOD {
            SHORT_UPTIME_INDEX => Self::Uptime { is_long: false },
            LONG_UPTIME_INDEX => Self::Uptime { is_long: true },
            _ if index % BOUNDARY_PERIOD == 1 => Self::Boundaries { ordinal: index / BOUNDARY_PERIOD },
            _ if index % HAZARD_PERIOD == 10 => Self::Hazards { ordinal: index / HAZARD_PERIOD },
            _ if index % LEAK_PERIOD == 22 => Self::Leaks,
            _ if index % RESET_PERIOD == 2 => Self::Resets,
            _ => Self::Ordinary,
        }
    }

    /// Returns the randomly generated `config`, changed to suit this scenario.
    pub fn constrain_timing(self, config: TimingConfig) -> TimingConfig {
        let stalls = match self {
            // Stalls would spend cycles on nothing that depends on an operand's value.
            Self::Boundaries { .. } => StallConfig::default(),
            // A slow memory keeps a writer in flight for longer, and adds no gap between commands.
            Self::Hazards { ordinal } if ordinal % 5 == 4 => {
                StallConfig { memory: 25, latency: 8, ..StallConfig::default() }
            }
            Self::Hazards { .. } => StallConfig::default(),
            // Low rates bound the length of these tests, and still vary the occupancy of the DUT's queues.
            Self::Leaks | Self::Uptime { .. } => {
                StallConfig { command: 2, retire: 5, memory: 5, latency: 1, ..StallConfig::default() }
            }
            // Backpressure and latency keep transfers pending until the reset.
            Self::Resets => match config.seed % 4 {
                0 => return config,
                1 => StallConfig { retire: 90, memory: 25, ..config.stalls },
                2 => StallConfig { retire: 40, memory: 75, latency: 4, ..config.stalls },
                _ => StallConfig { retire: 40, memory: 40, latency: 24, ..config.stalls },
            },
            _ => return config,
        };
        TimingConfig { seed: config.seed, stalls, power_up: config.power_up }
    }
}
