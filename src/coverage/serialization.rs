//! Serialization of [`Coverage`]. Only bins that were hit are written.
//!
//! Text formats identify each bin by name, so a saved file stays readable when the bins change. Binary
//! formats identify bins by index, and are only for communication between processes of one version.

use super::Coverage;
use super::covergroups::COVERGROUPS;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;

/// Iterates over the index and name of every bin that is not ignored.
fn iter_named_bins() -> impl Iterator<Item = (usize, String)> {
    COVERGROUPS.iter().flat_map(|table| {
        table.iter_counted_bins().map(|bin_index| (bin_index, table.format_bin_name(bin_index)))
    })
}

impl Serialize for Coverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            let hit_bins = iter_named_bins().filter(|&(bin_index, _)| self.counts[bin_index] > 0);
            serializer.collect_map(hit_bins.map(|(bin_index, name)| (name, self.counts[bin_index])))
        } else {
            let hit_bins: Vec<_> = self.counts.iter().enumerate().filter(|&(_, &count)| count > 0).collect();
            hit_bins.serialize(serializer)
        }
    }
}

/// A value in a saved file, which also holds lists such as `holes`.
#[derive(Deserialize)]
#[serde(untagged)]
enum SavedValue {
    Count(u64),
    Other(IgnoredAny),
}

impl<'de> Deserialize<'de> for Coverage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut coverage = Self::default();
        if deserializer.is_human_readable() {
            // An unknown bin name is skipped, and a bin that is missing from `saved` gets a count of zero.
            let saved = BTreeMap::<String, SavedValue>::deserialize(deserializer)?;
            for (bin_index, name) in iter_named_bins() {
                coverage.counts[bin_index] = match saved.get(&name) {
                    None => 0,
                    Some(&SavedValue::Count(count)) => count,
                    Some(SavedValue::Other(_)) => {
                        return Err(D::Error::custom(format!("the value of bin `{name}` is not a count")));
                    }
                };
            }
        } else {
            for (bin_index, count) in Vec::<(usize, u64)>::deserialize(deserializer)? {
                *coverage.counts.get_mut(bin_index).ok_or_else(|| {
                    D::Error::custom(format!("coverage bin index {bin_index} is out of range"))
                })? = count;
            }
        }
        Ok(coverage)
    }
}
