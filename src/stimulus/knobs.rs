//! The biases that are randomized once per test.

use super::rng::StimulusRng;
use crate::isa::{Hand, PeMode};

/// One test in this many has a tile with thousands of rows or columns. The period is prime, so that every
/// shard includes such tests.
const EXTREME_SHAPE_PERIOD: u64 = 41;

/// Biases that are randomized once per test, so that tests differ from one another more than blocks do.
pub(super) struct TestKnobs {
    /// The PE mode of most blocks. A block can read the results of blocks that have the same mask.
    pub preferred_mode: PeMode,
    /// The hand of most destinations. That hand therefore becomes full and holds old tiles.
    pub preferred_hand: Option<Hand>,
    /// If `true`, reset the core whenever a sticky flag is set, so that each operation's flags are
    /// observable.
    pub clears_flags: bool,
    /// If `false`, the core is never reset, even if `clears_flags` is set.
    pub allows_reset: bool,
    /// If `true`, a reset interrupts the commit of many blocks.
    pub preempts_blocks: bool,
    /// The percentage of operations that read existing tiles.
    pub chain_percent: u32,
    /// The index of the next pair of competing errors to inject together.
    pub error_pair_index: u64,
    /// If `true`, the next eligible tile gets the maximum row or column count.
    pub needs_extreme_shape: bool,
}

impl TestKnobs {
    /// Randomizes the knobs of test `index`.
    pub fn new(rng: &mut StimulusRng, index: u64) -> Self {
        Self {
            preferred_mode: if rng.gen_bool(60) { PeMode::ALL } else { rng.gen_pe_mode() },
            preferred_hand: rng.gen_bool(50).then(|| rng.choose_item(Hand::ALL)),
            clears_flags: rng.gen_bool(40),
            allows_reset: true,
            preempts_blocks: false,
            chain_percent: rng.choose_item(&[15, 30, 50, 85]),
            error_pair_index: index,
            needs_extreme_shape: index % EXTREME_SHAPE_PERIOD == EXTREME_SHAPE_PERIOD - 1,
        }
    }
}
