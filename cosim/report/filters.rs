//! The limitations that test filters and stimulus options put on a run.

use crate::options::Shard;
use pto_cosim::stimulus;
use std::collections::BTreeSet;

/// Returns a sentence each for the `--test` patterns, the weights of zero and the `inexact` operations.
pub fn describe_filters(test_patterns: &[String], options: &stimulus::Options) -> Vec<String> {
    let patterns = test_patterns.iter().map(|pattern| format!("`{pattern}`")).collect();
    let zero_weights =
        options.weights.iter().filter(|(_, weight)| **weight == 0.0).map(|(name, _)| name.clone());
    let inexact = options.inexact.iter().map(|name| name.to_uppercase()).collect();
    let lists: [(&str, BTreeSet<String>); 3] = [
        ("Filtered: only the tests that match --test ran", patterns),
        ("Not chosen by random tests, with a weight of 0", zero_weights.collect()),
        ("Not used as operands by random tests, the results of inexact operations", inexact),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(heading, names)| format!("{heading}: {}", Vec::from_iter(names).join(", "))).collect()
}

pub fn describe_shard(Shard { index, count }: Shard) -> String {
    format!("Filtered: only the tests of --shard {index}/{count} ran")
}
