//! The bins against which a run is measured: those that its profile can reach, less the user's exclusions.

use super::covergroups::{COVERGROUPS, Covergroup};
use super::scope::{Restriction, Scope};
use super::{Coverage, CovergroupReport};
use crate::profile::Profile;
use crate::stimulus::{Options, OptionsError};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::VariantArray;

/// Which bins count. It depends only on declared settings, and the default counts every bin.
///
/// ```
/// use pto_cosim::coverage::{Coverage, CoveragePlan};
/// use pto_cosim::{profile::Profile, stimulus::Options};
///
/// let plan = CoveragePlan::new(&Profile::default(), &Options::from_toml("shared = false")?, true)?;
/// let summary = plan.summarize_coverage(&Coverage::default());
/// assert!(summary.list_holes().iter().all(|hole| hole != "S0 is published"));
/// assert_eq!(summary.total + summary.omitted.count_unreachable(), Coverage::default().count_bins());
/// # Ok::<(), pto_cosim::stimulus::OptionsError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CoveragePlan {
    /// The restriction of each unreachable bin, by bin index.
    restrictions: BTreeMap<usize, Restriction>,
    exclusions: Vec<Exclusion>,
    /// The index in `exclusions` of the first exclusion that matches a bin, by bin index.
    exclusion_indices: BTreeMap<usize, usize>,
}

/// Bins that the user takes out of the measurement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    /// The pattern that selects the bins.
    pub pattern: String,
    /// The user's justification.
    pub reason: String,
}

/// The effect of one [`Exclusion`] on a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExclusionReport {
    /// The pattern and its reason.
    #[serde(flatten)]
    pub exclusion: Exclusion,
    /// The bins that would count without the exclusion.
    pub bins: Vec<String>,
    /// The members of `bins` that the run hit.
    pub hit: Vec<String>,
}

/// The bins that a run is not measured against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OmittedBins {
    /// The number of unreachable bins, by what they need.
    pub unreachable: BTreeMap<String, usize>,
    /// The effect of each exclusion.
    pub exclusions: Vec<ExclusionReport>,
}

/// A run's coverage, measured against a [`CoveragePlan`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CoverageSummary {
    /// The number of bins in `total` that were hit.
    pub hit: usize,
    /// The number of bins that are reachable or were hit, and are not excluded.
    pub total: usize,
    /// The counts and the holes of each covergroup.
    pub covergroups: Vec<CovergroupReport>,
    /// The bins that are not in `total`.
    #[serde(flatten)]
    pub omitted: OmittedBins,
}

impl CoveragePlan {
    /// Creates the plan of a DUT with `profile`, whose stimulus obeys `options`.
    pub fn new(profile: &Profile, options: &Options, has_stalls: bool) -> Result<Self, OptionsError> {
        let scope = Scope::new(profile, options, has_stalls)?;
        let mut plan = Self::default();
        for (group, table) in Covergroup::VARIANTS.iter().zip(COVERGROUPS.iter()) {
            plan.restrictions.extend(table.iter_counted_bins().filter_map(|bin_index| {
                let (row, column) = table.get_row_and_column(bin_index);
                Some((bin_index, group.evaluate_requirement(&scope, row, column).0?))
            }));
        }
        Ok(plan)
    }

    /// Excludes each bin for whose covergroup name and bin name `matches` returns `true`. Returns the number
    /// of such bins, reachable or not.
    pub fn add_exclusion(&mut self, exclusion: Exclusion, matches: impl Fn(&str, &str) -> bool) -> usize {
        let mut match_count = 0;
        for table in COVERGROUPS.iter() {
            for bin_index in table.iter_counted_bins() {
                if matches(table.name, &table.format_bin_name(bin_index)) {
                    self.exclusion_indices.entry(bin_index).or_insert(self.exclusions.len());
                    match_count += 1;
                }
            }
        }
        self.exclusions.push(exclusion);
        match_count
    }

    pub(super) fn is_reachable(&self, bin_index: usize) -> bool {
        !self.restrictions.contains_key(&bin_index)
    }

    pub(super) fn is_excluded(&self, bin_index: usize) -> bool {
        self.exclusion_indices.contains_key(&bin_index)
    }

    /// Measures `coverage`. A bin that was hit counts as reachable.
    pub fn summarize_coverage(&self, coverage: &Coverage) -> CoverageSummary {
        let mut summary = CoverageSummary::default();
        let OmittedBins { unreachable, exclusions } = &mut summary.omitted;
        exclusions.extend(self.exclusions.iter().map(|exclusion| ExclusionReport {
            exclusion: exclusion.clone(),
            bins: Vec::new(),
            hit: Vec::new(),
        }));
        for table in COVERGROUPS.iter() {
            let mut group = CovergroupReport { name: table.name, hit: 0, total: 0, holes: Vec::new() };
            for bin_index in table.iter_counted_bins() {
                let (is_hit, format_name) =
                    (coverage.counts[bin_index] > 0, || table.format_bin_name(bin_index));
                if let Some(restriction) = self.restrictions.get(&bin_index).filter(|_| !is_hit) {
                    *unreachable.entry(restriction.to_string()).or_default() += 1;
                } else if let Some(&exclusion_index) = self.exclusion_indices.get(&bin_index) {
                    exclusions[exclusion_index].bins.push(format_name());
                    exclusions[exclusion_index].hit.extend(is_hit.then(format_name));
                } else {
                    (group.hit, group.total) = (group.hit + usize::from(is_hit), group.total + 1);
                    group.holes.extend((!is_hit).then(format_name));
                }
            }
            (summary.hit, summary.total) = (summary.hit + group.hit, summary.total + group.total);
            summary.covergroups.push(group);
        }
        summary
    }
}

impl CoverageSummary {
    /// Returns the name of every bin that counts and was not hit.
    pub fn list_holes(&self) -> Vec<String> {
        self.covergroups.iter().flat_map(|group| &group.holes).cloned().collect()
    }
}

impl OmittedBins {
    /// Returns the number of unreachable bins.
    pub fn count_unreachable(&self) -> usize {
        self.unreachable.values().sum()
    }

    /// Returns the number of excluded bins.
    pub fn count_excluded(&self) -> usize {
        self.exclusions.iter().map(|report| report.bins.len()).sum()
    }
}
