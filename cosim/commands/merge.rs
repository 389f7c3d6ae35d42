//! `merge`: merges the shards of a run, and runs of one DUT with different seeds.

use crate::Status;
use crate::inputs::VerdictInputs;
use crate::options::Shard;
use crate::report::{OutputDirectory, ResultAggregator, Results, RunIdentity, console, read_test_log};
use crate::triage::{BucketSet, FailureArtifacts};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  pto-cosim merge night/shard-* --out night/merged
  pto-cosim merge --seeds monday tuesday --out week";

/// Merge shards into the results of the whole run
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The result directories to merge
    #[arg(required = true, value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// Also merge runs that differ in their seeds or their tests, to accumulate their coverage
    #[arg(long)]
    seeds: bool,
    /// The output directory for the merged results [default: a new one under pto-results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let target = self.out.as_ref().and_then(|output_directory| output_directory.canonicalize().ok());
        let is_input = target.is_some()
            && self.directories.iter().any(|directory| directory.canonicalize().ok() == target);
        ensure!(!is_input, "--out is one of the directories to merge");
        let output_directory = OutputDirectory::open(self.out.as_deref())?;
        let results = merge_results(&self.directories, self.seeds, &output_directory)?;
        console::print_buckets(&results, output_directory.path());
        console::print_summary(&results, output_directory.path());
        Ok(results.verdict)
    }
}

/// Returns the inputs in which `run` differs from `merged`. If there are none, adds to `merged` the files
/// that the DUT read only in the tests of `run`. `allow_other_tests` is the value of `--seeds`.
fn merge_inputs(merged: &mut RunIdentity, run: &RunIdentity, allow_other_tests: bool) -> Vec<String> {
    let (mut expected, mut actual) = (merged.clone(), run.clone());
    expected.runtime_files.add_missing_files(&run.runtime_files);
    actual.runtime_files.add_missing_files(&merged.runtime_files);
    // `suite` covers the patterns, and release 0.1.0 does not list them.
    actual.test_patterns.clone_from(&merged.test_patterns);
    if allow_other_tests {
        (actual.seed, actual.suite) = (merged.seed, merged.suite.clone());
        actual.tests.files.clone_from(&merged.tests.files);
    }
    let inputs = [&expected, &actual].map(|identity| VerdictInputs::new(&identity.collect_inputs()));
    if inputs[0].hash == inputs[1].hash {
        *merged = expected;
    }
    inputs[0].find_differences(&inputs[1]).iter().map(ToString::to_string).collect()
}

/// The directory and the totals of each run to merge.
type MergeInputs<'a> = Vec<(&'a Path, Results)>;

/// Loads the results in `directories` and merges their inputs. Fails with all errors if they do not form
/// complete runs.
fn load_results(directories: &[PathBuf], allow_other_tests: bool) -> Result<(MergeInputs<'_>, RunIdentity)> {
    let (mut parts, mut errors, mut merged) = (MergeInputs::new(), Vec::new(), None);
    for directory in directories {
        let name = directory.display();
        match Results::load(directory) {
            Err(error) => errors.push(format!("{name} is unfinished or damaged: {error:#}")),
            Ok(results) if !results.complete => errors.push(format!("{name} is unfinished")),
            Ok(results) => {
                let merged = merged.get_or_insert_with(|| results.run.clone());
                let differences = merge_inputs(merged, &results.run, allow_other_tests);
                if differences.is_empty() {
                    parts.push((directory, results));
                } else {
                    errors.push(format!(
                        "{name} is incompatible: its inputs differ from those of {} in {}",
                        parts[0].0.display(),
                        differences.join("; ")
                    ));
                }
            }
        }
    }
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for (directory, results) in &parts {
        for &seed in [&results.run.seed].into_iter().chain(&results.other_seeds) {
            let shard = results.shard.unwrap_or(Shard { index: 0, count: 1 });
            runs.entry((seed, &results.run.suite)).or_default().push((shard, directory.display()));
        }
    }
    for ((seed, _), shards) in runs {
        let count = shards[0].0.count;
        let mut directories_by_shard = BTreeMap::new();
        for (shard, name) in &shards {
            if shard.count != count {
                errors.push(format!(
                    "{name} is incompatible: its shard count is {}, expected {count}",
                    shard.count
                ));
            } else if let Some(other) = directories_by_shard.insert(shard.index, name) {
                errors.push(format!("shard {}/{count} is repeated: {other} and {name}", shard.index));
            }
        }
        let missing = (0..count).filter(|index| !directories_by_shard.contains_key(index)).take(1000);
        errors.extend(missing.map(|index| format!("shard {index}/{count} of seed {seed} is missing")));
    }
    ensure!(errors.is_empty(), "these results do not form a complete run:\n  {}", errors.join("\n  "));
    Ok((parts, merged.context("there are no results to merge")?))
}

/// Merges the results in `directories` into `output_directory`.
pub fn merge_results(
    directories: &[PathBuf],
    allow_other_tests: bool,
    output_directory: &OutputDirectory,
) -> Result<Results> {
    let (parts, run) = load_results(directories, allow_other_tests)?;
    let first = &parts[0].1;
    let mut merged = Results::new(run, None);
    // With `--seeds`, the runs may have different filters.
    for limitation in parts.iter().flat_map(|(_, part)| part.run.list_limitations()) {
        if !merged.limitations.contains(&limitation) {
            merged.limitations.push(limitation);
        }
    }
    merged.replay_options.clone_from(&first.replay_options);
    let all_seeds = parts.iter().flat_map(|(_, part)| [&part.run.seed].into_iter().chain(&part.other_seeds));
    merged.other_seeds = all_seeds.copied().filter(|&seed| seed != first.run.seed).collect();
    let (mut aggregator, mut buckets) =
        (ResultAggregator::new(merged, output_directory)?, BucketSet::default());
    for (index, (directory, part)) in parts.iter().enumerate() {
        let mut recount = Results::new(part.run.clone(), None);
        for result in read_test_log(directory)? {
            let mut result = result?;
            if !aggregator.results.other_seeds.is_empty() && part.other_seeds.is_empty() {
                result.name = format!("{} (seed {})", result.name, part.run.seed);
            }
            recount.add_result(&result);
            buckets.add_result(&result, index);
            aggregator.add_result(&result)?;
        }
        let get_totals = |results: &Results| {
            (
                results.passed,
                results.count_all_failures(),
                results.unsupported,
                results.excluded,
                results.counts,
            )
        };
        ensure!(
            get_totals(&recount) == get_totals(part),
            "{} is damaged: its tests.jsonl and results.json disagree",
            directory.display()
        );
        aggregator.add_totals(directory, part)?;
    }
    for (mut bucket, index) in buckets.into_sorted_buckets() {
        // The example has the fewest cycles of all shards, so it is also a bucket's example in its own shard.
        let (directory, part) = &parts[index];
        let shard_bucket = part.groups.iter().find(|shard_bucket| {
            shard_bucket.message == bucket.message && bucket.test.starts_with(&shard_bucket.test)
        });
        let artifacts = shard_bucket.and_then(|shard_bucket| shard_bucket.artifacts.clone());
        bucket.artifacts = artifacts
            .map(|artifacts| copy_artifacts(artifacts, directory, index, output_directory))
            .transpose()?;
        aggregator.results.groups.push(bucket);
    }
    aggregator.apply_waivers()?;
    aggregator.results.finalize_verdict(true);
    aggregator.write_reports()?;
    Ok(aggregator.results)
}

fn copy_artifacts(
    mut artifacts: FailureArtifacts,
    directory: &Path,
    part_index: usize,
    output_directory: &OutputDirectory,
) -> Result<FailureArtifacts> {
    for name in artifacts.iter_paths_mut() {
        let source_path = directory.join(&name);
        let kind = if name.ends_with(".fst") { "waves" } else { "failures" };
        *name = format!("{kind}/part{part_index}-{}", source_path.file_name().unwrap_or_default().display());
        output_directory.write_file(
            name,
            &std::fs::read(&source_path).with_context(|| format!("cannot read {}", source_path.display()))?,
        )?;
    }
    Ok(artifacts)
}
