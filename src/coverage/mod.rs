//! Functional coverage.
//!
//! `covergroups` defines the bins from the tables of forms, operations and rules. `sample` and `commit`
//! sample them from the model's results, so vector files and generated tests are counted in the same way.
//! `requirements` declares what each bin needs of a profile, and a [`CoveragePlan`] measures a run against the
//! bins whose requirements are met.

mod bin_table;
mod boundary;
mod commit;
mod covergroups;
mod events;
mod hazards;
mod indexed;
mod leaks;
mod matrix;
mod plan;
mod reachability;
#[cfg(test)]
mod reachability_tests;
mod requirements;
mod resets;
mod rule_requirements;
mod sample;
mod scope;
mod serialization;
mod shared;
#[cfg(test)]
mod tests;
mod timing;
mod unit;
mod uptime;

pub use plan::{CoveragePlan, CoverageSummary, Exclusion, ExclusionReport, OmittedBins};
pub use resets::{ObservedResets, ResetActivity};
pub use unit::UnitCoverage;

use crate::isa::{BlockKind, DataType};
use crate::timing_config::{ObservedStalls, TimingConfig};
use bin_table::BinTable;
use covergroups::{COVERGROUPS, Covergroup};
use sample::SampleHistory;
use serde::Serialize;

/// The hit count of each bin.
///
/// The JSON form maps the name of each hit bin to its count, so that a later version can read it.
///
/// ```
/// use pto_cosim::coverage::Coverage;
/// use pto_cosim::isa::Command;
/// use pto_cosim::model::{Model, Step};
///
/// let (mut model, mut coverage) = (Model::new(), Coverage::default());
/// let step = Step::Insn(Command::StartStd { short: false }.encode());
/// let retire = model.step(&step)?;
/// coverage.sample(&step, &retire, &model);
/// assert!(coverage.count_hit_bins() > 0);
/// assert_eq!(coverage.list_holes().len(), coverage.count_bins() - coverage.count_hit_bins());
/// # Ok::<(), pto_cosim::model::StepError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coverage {
    /// The hit count of every bin of every covergroup, including ignored bins.
    counts: Vec<u64>,
    history: SampleHistory,
}

/// The summary of one covergroup in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CovergroupReport {
    /// The covergroup's name.
    pub name: &'static str,
    /// The number of bins that were hit.
    pub hit: usize,
    /// The number of bins, excluding ignored bins.
    pub total: usize,
    /// The names of the bins that were not hit.
    pub holes: Vec<String>,
}

/// The bins of one covergroup that are ignored for the same reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct IgnoredBins {
    /// The name of the first ignored bin, and the number of others.
    pub bins: String,
    /// The reason why the bins are ignored.
    pub reason: &'static str,
}

/// One operation's row of the operation-by-type matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MatrixRow {
    /// The operation's name.
    pub operation: &'static str,
    /// The number of blocks committed in each of [`DataType::ALL`], or `None` where the pair does not count.
    pub blocks: [Option<u64>; DataType::ALL.len()],
}

impl Default for Coverage {
    fn default() -> Self {
        Self {
            counts: vec![0; COVERGROUPS.last().map_or(0, |table| table.get_index_range().end)],
            history: SampleHistory::default(),
        }
    }
}

impl PartialEq for Coverage {
    fn eq(&self, other: &Self) -> bool {
        self.counts == other.counts
    }
}

impl Eq for Coverage {}

impl Coverage {
    #[inline]
    fn increment_bin(&mut self, group: Covergroup, row: usize, column: usize) {
        self.counts[COVERGROUPS[group as usize].get_bin_index(row, column)] += 1;
    }

    /// Samples the kinds of stall that occurred on the DUT's ports during a test. Call this after the last
    /// step, because some stalls clear the test's hazard bins.
    pub fn sample_stalls(&mut self, stalls: &ObservedStalls) {
        if stalls.command_gap || stalls.retire_backpressure {
            self.discard_hazards();
        }
        let has_stalled = [
            stalls.command_gap,
            stalls.command_backpressure,
            stalls.retire_backpressure,
            stalls.memory_backpressure,
            stalls.memory_response_delayed,
        ];
        (0..has_stalled.len())
            .filter(|&kind| has_stalled[kind])
            .for_each(|kind| self.increment_bin(Covergroup::Stall, kind, 0));
    }

    /// Clears the hazard bins. Call this on one test's coverage unless the test ran with no gap between
    /// commands and no retirement backpressure, since either can separate a writer from its reader.
    pub fn discard_hazards(&mut self) {
        self.counts[COVERGROUPS[Covergroup::Hazard as usize].get_index_range()].fill(0);
    }

    /// Clears the hazard bins of one test that ran on the model alone, unless its `timing_config` is full rate.
    pub fn discard_hazards_unless_full_rate(&mut self, timing_config: &TimingConfig) {
        if !timing_config.is_full_rate() {
            self.discard_hazards();
        }
    }

    /// Adds the counts of another test or run.
    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(sum, &count)| *sum = sum.saturating_add(count));
    }

    /// Iterates over the indices of the hit bins. An index is valid only within one version of the library.
    pub fn iter_hit_bins(&self) -> impl Iterator<Item = usize> {
        COVERGROUPS
            .iter()
            .flat_map(BinTable::iter_counted_bins)
            .filter(|&bin_index| self.counts[bin_index] > 0)
    }

    /// Returns the number of bins that were hit.
    pub fn count_hit_bins(&self) -> usize {
        self.iter_hit_bins().count()
    }

    /// Returns the number of bins, excluding ignored bins.
    pub fn count_bins(&self) -> usize {
        COVERGROUPS.iter().flat_map(BinTable::iter_counted_bins).count()
    }

    /// Returns each covergroup's bin counts and coverage holes, among the bins of all profiles.
    pub fn summarize_covergroups(&self) -> Vec<CovergroupReport> {
        CoveragePlan::default().summarize_coverage(self).covergroups
    }

    /// Returns the name of every bin that was not hit, among the bins of all profiles.
    pub fn list_holes(&self) -> Vec<String> {
        CoveragePlan::default().summarize_coverage(self).list_holes()
    }

    /// Returns the operation-by-type matrix of the bins that `plan` counts.
    pub fn build_type_matrix(&self, plan: &CoveragePlan) -> Vec<MatrixRow> {
        let blocks = |op: BlockKind, column| {
            let (table, row) = match op {
                BlockKind::Matrix(form) => (&COVERGROUPS[Covergroup::MatrixType as usize], form.get_index()),
                BlockKind::Indexed(form) => {
                    (&COVERGROUPS[Covergroup::IndexedType as usize], form.get_index())
                }
                _ => (&COVERGROUPS[Covergroup::Type as usize], op.get_index()),
            };
            let bin_index = table.get_bin_index(row, column);
            let is_counted = plan.is_reachable(bin_index) && !plan.is_excluded(bin_index);
            Some(self.counts[bin_index])
                .filter(|&count| table.get_ignore_reason(bin_index).is_none() && (is_counted || count > 0))
        };
        let row = |op: BlockKind| MatrixRow {
            operation: op.get_name(),
            blocks: std::array::from_fn(|ty| blocks(op, ty)),
        };
        BlockKind::iter_all().map(row).collect()
    }

    /// Returns the ignored bins, grouped by covergroup and reason.
    pub fn list_ignored_bins() -> Vec<IgnoredBins> {
        let mut ignored_bins: Vec<IgnoredBins> = Vec::new();
        for table in COVERGROUPS.iter() {
            let mut ignored: Vec<_> = table
                .get_index_range()
                .filter_map(|bin_index| Some((table.get_ignore_reason(bin_index)?, bin_index)))
                .collect();
            ignored.sort_unstable();
            for same_reason in ignored.chunk_by(|a, b| a.0 == b.0) {
                let (reason, first) = same_reason[0];
                let suffix = if same_reason.len() > 1 {
                    format!(", and {} more", same_reason.len() - 1)
                } else {
                    String::new()
                };
                ignored_bins.push(IgnoredBins {
                    bins: format!("{}: {}{suffix}", table.name, table.format_bin_name(first)),
                    reason,
                });
            }
        }
        ignored_bins
    }
}
