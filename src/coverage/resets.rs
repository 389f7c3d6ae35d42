//! The covergroup of resets that interrupt the DUT, which is sampled at the ports.

use super::Coverage;
use super::bin_table::{BinTable, to_labels};
use super::covergroups::Covergroup;
use super::scope::{Requirement, Restriction, Scope, require, require_if};
use crate::isa::BlockKind;
use crate::model::Commit;
use crate::protocol::OptionalPorts;

bitflags::bitflags! {
    /// The activity at a DUT's ports in the last cycle before a reset.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ResetActivity: u16 {
        /// `cmd_valid_i` is high and `cmd_ready_o` is low.
        const COMMAND_WAITING = 1 << 0;
        /// One command is in flight.
        const ONE_IN_FLIGHT = 1 << 1;
        /// Several commands are in flight.
        const SEVERAL_IN_FLIGHT = 1 << 2;
        /// `ret_valid_o` is high and `ret_ready_i` is low.
        const RETIREMENT_WAITING = 1 << 3;
        /// A memory request is backpressured.
        const REQUEST_WAITING = 1 << 4;
        /// A memory request has not had its response.
        const RESPONSE_DUE = 1 << 5;
        /// There is a transfer, and the oldest command commits a load.
        const LOADING = 1 << 6;
        /// There is a transfer, and the oldest command commits a store.
        const STORING = 1 << 7;
        /// There is a transfer, and the oldest command commits a block that does not access memory.
        const COMPUTING = 1 << 8;
    }
}

/// The label of each [`ResetActivity`], by bit index.
const ACTIVITY_LABELS: [&str; 9] = [
    "a command waits",
    "one command is in flight",
    "several commands are in flight",
    "a retirement waits",
    "a memory request waits",
    "a memory response is due",
    "a load transfers data",
    "a store transfers data",
    "an operation writes its result",
];

/// The activities that a test's resets interrupted, for resets of the minimum length and for longer ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObservedResets {
    /// The activities of the latest reset, until a load has been compared after it.
    unconfirmed: [ResetActivity; 2],
    confirmed: [ResetActivity; 2],
}

impl ObservedResets {
    /// Records a reset that interrupts `activity`. `is_long` is true if the reset exceeds the minimum length.
    pub fn record_reset(&mut self, activity: ResetActivity, is_long: bool) {
        self.unconfirmed = Default::default();
        self.unconfirmed[usize::from(is_long)] = activity;
    }

    /// Records a compared `commit`. A load uses the command, memory, tile and retirement ports, so it confirms
    /// that the DUT recovered from the latest reset.
    #[inline]
    pub fn record_commit(&mut self, commit: &Commit) {
        if !commit.loads.is_empty() {
            for (confirmed, activity) in self.confirmed.iter_mut().zip(std::mem::take(&mut self.unconfirmed))
            {
                *confirmed |= activity;
            }
        }
    }
}

pub(super) fn build_table() -> BinTable {
    let lengths = to_labels(["four cycles", "more than four cycles"]);
    BinTable::new("resets in flight", "a reset of {c} while {r}", to_labels(ACTIVITY_LABELS), lengths)
}

/// Evaluates the requirement of the bins of `row`. Only a load confirms a reset.
pub(super) fn evaluate_requirement(scope: &Scope, row: usize) -> Requirement {
    let activity = ResetActivity::from_bits_retain(1 << row);
    let is_stall = activity.intersects(ResetActivity::RETIREMENT_WAITING | ResetActivity::REQUEST_WAITING);
    let is_computation = |op| !matches!(op, BlockKind::Tload | BlockKind::Tstore);
    let has_tap = scope.profile.connection.has_ports(OptionalPorts::TileWrites);
    require(scope.options.resets_in_flight, Restriction::Resets)
        & scope.require_op(BlockKind::Tload)
        & require_if(is_stall, scope.require_stalls())
        & require_if(activity == ResetActivity::STORING, scope.require_op(BlockKind::Tstore))
        & require_if(
            activity == ResetActivity::COMPUTING,
            scope.require_any_op(is_computation) & require(has_tap, Restriction::TileWrites),
        )
}

impl Coverage {
    /// Samples the resets that interrupted the DUT during a test.
    pub fn sample_resets(&mut self, resets: &ObservedResets) {
        for (column, activities) in resets.confirmed.iter().enumerate() {
            for activity in activities.iter() {
                self.increment_bin(Covergroup::ResetInFlight, activity.bits().ilog2() as usize, column);
            }
        }
    }
}
