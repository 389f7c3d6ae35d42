//! Bursts: long stalls of one port, which start at a transfer on that port.

use crate::isa::PES;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU16;
use strum::{IntoStaticStr, VariantArray, VariantNames};

/// What a burst stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(IntoStaticStr, VariantArray, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum BurstKind {
    /// After a command, no command is driven. Only cycles with no command in flight count toward the length.
    Command,
    /// After a commit that leaves no block open, no command is driven. While the burst is due, only one command is
    /// in flight at a time, so that no later command opens a block first.
    Block,
    /// After a reset, no command is driven.
    Reset,
    /// `ret_ready_i` is low while a retirement waits.
    Retire,
    /// `mem_req_ready_i` is low while a read waits.
    Read,
    /// `mem_req_ready_i` is low while a write waits.
    Write,
    /// `mem_req_ready_i` is low while a probe waits.
    Probe,
    /// After a read or a probe, no memory response is driven.
    Response,
    /// After a read-back request, no read-back request is driven.
    ReadBack,
}

impl BurstKind {
    /// Returns whether the burst applies to memory channels, and so depends on [`BurstConfig::pe`].
    pub fn is_per_pe(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Probe | Self::Response)
    }
}

/// The bursts of one test. Positions count the transfers that `kind` names, so they do not depend on cycle
/// numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BurstConfig {
    /// What the bursts stall.
    pub kind: BurstKind,
    /// The PE whose memory channel is stalled, or `None` for all PEs.
    pub pe: Option<u8>,
    /// The length of the first burst.
    pub cycles: NonZeroU16,
    /// Burst `i` lasts `cycles + i % spread` cycles.
    pub spread: NonZeroU16,
    /// The number of transfers that pass before the transfer of the first burst.
    pub skip: u16,
    /// The number of transfers from one burst to the next.
    pub every: NonZeroU16,
    /// The maximum number of bursts.
    pub count: NonZeroU16,
}

/// The kinds that successive tests with bursts use.
const KIND_SCHEDULE: [BurstKind; 10] = {
    use BurstKind::*;
    [Command, Retire, Response, Write, Read, Probe, Reset, Block, Retire, ReadBack]
};
/// The base-2 logarithm of the length in successive rounds of `KIND_SCHEDULE`. The longest is first, because it
/// exceeds every lower threshold in a DUT.
const EXPONENT_SCHEDULE: [u32; 10] = [12, 5, 8, 10, 7, 11, 6, 9, 4, 3];
/// The stalled cycles in one test, unless the minimum number of bursts needs more.
const BUDGET_CYCLES: u16 = 2500;

impl BurstConfig {
    /// Generates the configuration of the test that has the index `ordinal` among the tests with bursts.
    pub(super) fn generate(ordinal: u64, rng: &mut impl Rng) -> Self {
        let (kind, round) = (KIND_SCHEDULE[(ordinal % 10) as usize], ordinal / 10);
        let power = 1u16 << EXPONENT_SCHEDULE[(round % 10) as usize];
        let (cycles, spread, min_count) = match round % 3 {
            0 => (power + rng.random_range(1..=8), 4, 2),
            // Every length around `power`, for a DUT that fails only if a stall ends as its counter expires.
            1 => (power - 3, 8, 8),
            _ => (rng.random_range(power..2 * power), 8, 1),
        };
        let count = (BUDGET_CYCLES / cycles).max(min_count);
        let pe = (kind.is_per_pe() && round / 10 % 2 == 1).then(|| rng.random_range(0..PES as u8));
        let max_exponent = match kind {
            BurstKind::Reset => 0,
            BurstKind::Command | BurstKind::Retire => 6,
            BurstKind::Block => 2,
            _ => 4,
        };
        let mut choose_distance = |max_exponent: u32| {
            let limit = 1u16 << rng.random_range(0..=max_exponent);
            rng.random_range(0..limit)
        };
        let (skip, every) = (choose_distance(max_exponent), 1 + choose_distance(max_exponent.min(5)));
        let [cycles, spread, every, count] =
            [cycles, spread, every, count].map(|value| NonZeroU16::new(value).expect("each is at least 1"));
        Self { kind, pe, cycles, spread, skip, every, count }
    }

    /// Returns the mask of the PEs whose memory channels are stalled.
    pub fn get_pe_mask(&self) -> u8 {
        self.pe.map_or((1 << PES) - 1, |pe| 1 << pe)
    }
}

/// A burst that ran to its end while the other side of the port waited, and after which a result was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObservedBurst {
    /// What the burst stalled.
    pub kind: BurstKind,
    /// Whether the burst stalled the memory channel of only one PE.
    pub is_single_pe: bool,
    /// Whether the latest retirement left a block open.
    pub is_in_block: bool,
    /// The length of the burst.
    pub cycles: u32,
}
