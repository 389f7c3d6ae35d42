//! The covergroups of bursts and of a test's conditions, which are sampled from a DUT's ports.

use super::Coverage;
use super::bin_table::{BinTable, to_labels};
use super::covergroups::Covergroup;
use super::scope::{MET, Requirement, Scope};
use crate::isa::BlockKind;
use crate::profile::ConnectionProfile;
use crate::timing_config::{BurstKind, ObservedBurst, ObservedStalls, PowerUp};

const BURST_ROWS: [&str; 12] = [
    "idle between blocks",
    "idle inside a block",
    "idle after reset",
    "a retirement stalled",
    "reads stalled on all PEs",
    "reads stalled on one PE",
    "writes stalled on all PEs",
    "writes stalled on one PE",
    "probes stalled on all PEs",
    "probes stalled on one PE",
    "responses delayed on all PEs",
    "responses delayed on one PE",
];
/// The minimum length of each class of burst, in cycles.
const MIN_CYCLES: [u32; 5] = [16, 64, 256, 1024, 4096];
const CONDITION_ROWS: [&str; 4] = [
    "power-up with random values",
    "power-up with all zeros",
    "power-up with all ones",
    "a test at full rate",
];

pub(super) fn build_burst_table() -> BinTable {
    let labels = MIN_CYCLES.iter().enumerate().map(|(index, min)| match MIN_CYCLES.get(index + 1) {
        Some(next_min) => format!("{min} to {}", next_min - 1),
        None => format!("{min} or more"),
    });
    BinTable::new("bursts", "{r} for {c} cycles", to_labels(BURST_ROWS), labels.collect())
}

pub(super) fn build_condition_table() -> BinTable {
    BinTable::new_coverpoint("power-up and rate", "{r}", to_labels(CONDITION_ROWS))
}

/// Evaluates the requirement of `row` of [`STALL_KINDS`](super::events::STALL_KINDS).
pub(super) fn evaluate_stall_requirement(scope: &Scope, row: usize) -> Requirement {
    match row {
        // The DUT itself refuses a command.
        1 => MET,
        0 | 2 => scope.require_stalls(),
        _ => scope.require_stalls() & scope.require_transfer(|_| true),
    }
}

/// Evaluates the requirement of `row` of `BURST_ROWS`.
pub(super) fn evaluate_burst_requirement(scope: &Scope, row: usize) -> Requirement {
    let is_single_pe = row >= 4 && row % 2 == 1;
    scope.require_stalls()
        & scope.require_memory_port(|port| !is_single_pe || port.axi.is_none_or(|axi| axi.port_count > 1))
        & match row {
            0..4 => MET,
            6 | 7 => scope.require_op(BlockKind::Tstore),
            8 | 9 => {
                scope.require_transfer(|_| true) & scope.require_memory_port(ConnectionProfile::has_probes)
            }
            _ => scope.require_op(BlockKind::Tload),
        }
}

impl Coverage {
    /// Samples a burst of a test that passed.
    pub fn sample_burst(&mut self, burst: &ObservedBurst) {
        let pe_offset = usize::from(burst.is_single_pe);
        let row = match burst.kind {
            BurstKind::Command | BurstKind::Block => usize::from(burst.is_in_block),
            BurstKind::Reset => 2,
            BurstKind::Retire => 3,
            BurstKind::Read => 4 + pe_offset,
            BurstKind::Write => 6 + pe_offset,
            BurstKind::Probe => 8 + pe_offset,
            BurstKind::Response => 10 + pe_offset,
            // The read-back ports are optional, and a DUT without them must be able to hit every bin.
            BurstKind::ReadBack => return,
        };
        if let Some(column) = MIN_CYCLES.iter().rposition(|&min| burst.cycles >= min) {
            self.increment_bin(Covergroup::Burst, row, column);
        }
    }

    /// Samples the power-up state and the rate of a test that passed and compared at least one block.
    pub fn sample_conditions(&mut self, power_up: PowerUp, stalls: &ObservedStalls) {
        let row = match power_up {
            PowerUp::Random(_) => 0,
            PowerUp::Zeros => 1,
            PowerUp::Ones => 2,
        };
        self.increment_bin(Covergroup::Condition, row, 0);
        // Command backpressure comes from the DUT, and every other stall from the testbench.
        if (ObservedStalls { command_backpressure: false, ..*stalls }) == ObservedStalls::default() {
            self.increment_bin(Covergroup::Condition, 3, 0);
        }
    }
}
