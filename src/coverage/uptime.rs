//! The covergroup of uptime: how many events of each kind have occurred since a reset.

use super::bin_table::{BinTable, to_labels};
use super::scope::{MET, Requirement, Scope};
use crate::isa::{PES, TileName};
use crate::model::{Model, Retire, Step};
use strum::{Display, VariantArray};

/// The counts at which a counter of 8, 12, 16 or 20 bits wraps.
const THRESHOLDS: [u64; 4] = [1 << 8, 1 << 12, 1 << 16, 1 << 20];

/// An event that a DUT may count. Loads and stores on each PE follow these in the table's rows.
#[derive(Clone, Copy, Debug, Display, VariantArray)]
enum CountedEvent {
    #[strum(serialize = "commands")]
    Command,
    #[strum(serialize = "committed blocks")]
    Commit,
    #[strum(serialize = "Local allocations")]
    Allocation,
    #[strum(serialize = "releases")]
    Release,
    #[strum(serialize = "faults")]
    Fault,
    #[strum(serialize = "aborts")]
    Abort,
    #[strum(serialize = "Shared generations")]
    Generation,
}

const FIRST_LOAD_ROW: usize = CountedEvent::VARIANTS.len();
const FIRST_STORE_ROW: usize = FIRST_LOAD_ROW + PES;
const ROW_COUNT: usize = FIRST_STORE_ROW + PES;

/// Returns whether the bin of `row` and `column` is beyond the longest generated test.
fn is_ignored(row: usize, column: usize) -> bool {
    row != CountedEvent::Command as usize && THRESHOLDS[column] > 1 << 16
}

/// Builds the table, with a row for each kind of event and a column for each threshold.
pub(super) fn build_table() -> BinTable {
    let mut rows = to_labels(CountedEvent::VARIANTS);
    rows.extend(
        ["loads", "stores"].into_iter().flat_map(|kind| (0..PES).map(move |pe| format!("{kind} on PE{pe}"))),
    );
    BinTable::new(
        "uptime",
        "a result is checked after over {c} {r} with no reset",
        rows,
        to_labels(THRESHOLDS),
    )
    .ignore_bins("only commands are counted beyond 65536", is_ignored)
}

/// Evaluates the requirement of the bins of `row`.
pub(super) fn evaluate_requirement(scope: &Scope, row: usize) -> Requirement {
    scope.require_stress_tests()
        & match CountedEvent::VARIANTS.get(row) {
            Some(CountedEvent::Fault) => scope.require_faults(),
            Some(CountedEvent::Generation) => scope.require_shared(),
            _ => MET,
        }
}

/// Counts the events since a reset.
#[derive(Clone, Debug, Default)]
pub(super) struct UptimeSampler {
    counts: [u64; ROW_COUNT],
    /// The number of thresholds whose bin each row has hit.
    hit_counts: [usize; ROW_COUNT],
}

impl UptimeSampler {
    /// Samples `step`, and calls `hit_bin` with the row and the column of each bin that the step hits. A bin
    /// is hit by the first block that writes a tile or memory after the count has exceeded the threshold.
    pub fn sample(
        &mut self,
        step: &Step,
        retire: &Retire,
        model: &Model,
        mut hit_bin: impl FnMut(usize, usize),
    ) {
        let mut count_event =
            |event: CountedEvent, has_occurred: bool| self.counts[event as usize] += u64::from(has_occurred);
        count_event(
            CountedEvent::Command,
            !matches!(step, Step::Map { .. } | Step::Mem { .. } | Step::Reset),
        );
        count_event(CountedEvent::Release, matches!(step, Step::Release { .. }));
        count_event(CountedEvent::Abort, matches!(step, Step::Abort));
        count_event(CountedEvent::Fault, retire.fault.is_some());
        let Some(commit) = &retire.commit else { return };
        count_event(CountedEvent::Commit, true);
        count_event(
            CountedEvent::Generation,
            model.get_committed_header().get_writer().is_some_and(|writer| writer.last),
        );
        for destination in &commit.destinations {
            count_event(CountedEvent::Allocation, matches!(destination.name, TileName::Local(..)));
        }
        for (first_row, runs) in [(FIRST_LOAD_ROW, &commit.loads), (FIRST_STORE_ROW, &commit.stores)] {
            let pes = runs.iter().fold(0u64, |pes, run| pes | 1 << run.pe);
            (0..PES).for_each(|pe| self.counts[first_row + pe] += pes >> pe & 1);
        }
        if commit.element_count == 0 {
            return;
        }
        for (row, (&count, column)) in self.counts.iter().zip(&mut self.hit_counts).enumerate() {
            if THRESHOLDS.get(*column).is_some_and(|&threshold| count > threshold)
                && !is_ignored(row, *column)
            {
                hit_bin(row, *column);
                *column += 1;
            }
        }
    }
}
