//! Compares the bins that each profile declares reachable with those that its random tests hit.

use super::covergroups::{COVERGROUPS, Covergroup};
use super::{Coverage, CoveragePlan, Exclusion};
use crate::model::Model;
use crate::profile::{Profile, Units};
use crate::stimulus::{Options, Scenario, generate_test};
use std::ops::ControlFlow;

/// The covergroups that are sampled at a DUT's ports.
const DUT_GROUPS: [Covergroup; 4] =
    [Covergroup::ResetInFlight, Covergroup::Stall, Covergroup::Burst, Covergroup::Condition];
/// The number of tests that run even if every reachable bin has been hit.
const MIN_TEST_COUNT: u64 = 1000;
/// A quarter of the tests of a default sign-off.
const MAX_TEST_COUNT: u64 = 5000;

fn create_profile() -> Profile {
    Profile { units: Units::empty(), ..Profile::default() }
}

fn create_plan(options: &str) -> CoveragePlan {
    CoveragePlan::new(&create_profile(), &Options::from_toml(options).unwrap(), true).unwrap()
}

/// Asserts that random tests with the options `text` hit no unreachable bin, and every reachable one
/// except those that contain one of `rare_bins`, which take more than [`MAX_TEST_COUNT`] tests.
fn assert_exact_reachability(text: &str, rare_bins: &[&str]) {
    let (options, plan) = (Options::from_toml(text).unwrap(), create_plan(text));
    let list_bins = |coverage: &Coverage, is_hit: bool| -> Vec<String> {
        let tables = COVERGROUPS.iter().enumerate();
        let tables = tables.filter(|&(index, _)| DUT_GROUPS.iter().all(|&group| group as usize != index));
        let bins = tables.flat_map(|(_, table)| table.iter_counted_bins().map(move |index| (table, index)));
        bins.filter(|&(_, index)| {
            (coverage.counts[index] > 0) == is_hit && plan.is_reachable(index) != is_hit
        })
        .map(|(table, index)| table.format_bin_name(index))
        .filter(|name| is_hit || !rare_bins.iter().any(|rare| name.contains(rare)))
        .collect()
    };
    let mut total = Coverage::default();
    // The long uptime test comes first, since no other test can hit its bins.
    let long_index = (0..).find(|&index| Scenario::from_index(index) == Scenario::Uptime { is_long: true });
    for index in long_index.into_iter().chain(0..MAX_TEST_COUNT) {
        if index >= MIN_TEST_COUNT && index % 250 == 0 && list_bins(&total, false).is_empty() {
            break;
        }
        let (mut coverage, mut model) = (Coverage::default(), Model::with_profile(create_profile()));
        generate_test(&options, 1, index, &mut model, &mut |step, retire, model| {
            coverage.sample(step, retire, model);
            ControlFlow::Continue(())
        });
        total.merge(&coverage);
    }
    let (holes, unexpected) = (list_bins(&total, false), list_bins(&total, true));
    assert!(
        holes.is_empty() && unexpected.is_empty(),
        "reachable and not hit: {holes:#?}\nunreachable and hit: {unexpected:#?}"
    );
}

#[test]
fn reachability_is_exact_for_the_mini_example() {
    let config: toml::Table = include_str!("../../examples/mini/mini.toml").parse().unwrap();
    assert_exact_reachability(&toml::to_string(&config["stimulus"]).unwrap(), &[]);
}

#[test]
fn reachability_is_exact_with_only_floats() {
    assert_exact_reachability("types = ['FP32', 'FP16', 'BF16']", &["32768 to 65535 valid rows"]);
}

#[test]
fn reachability_is_exact_without_faults() {
    assert_exact_reachability("fault_rate = 0", &["32768 to 65535 valid rows"]);
}

#[test]
fn reachability_is_exact_with_one_operation() {
    let options = "operations = ['TLOAD', 'TSTORE', 'TMUL']\ntypes = ['FP16']\nfault_rate = 0";
    assert_exact_reachability(options, &["every element valid, of 32768 bytes"]);
}

#[test]
fn reachability_is_exact_with_small_tiles() {
    let rare_bins = [
        "1024 to 2047 valid rows",
        "breaking rule ViewIsRectangle",
        "several cells across and whole blocks",
        "partly defined padding",
        "TPACK raises TileAllocation",
    ];
    assert_exact_reachability("max_bytes = 512", &rare_bins);
}

#[test]
fn reachability_is_exact_without_shared_tiles() {
    assert_exact_reachability("shared = false\nlayouts = ['ND', 'NZ', 'M16']", &[]);
}

#[test]
fn default_profile_reaches_every_bin() {
    let plan = CoveragePlan::new(&Profile::default(), &Options::default(), true).unwrap();
    let summary = plan.summarize_coverage(&Coverage::default());
    assert_eq!((summary.omitted.count_unreachable(), summary.total), (0, Coverage::default().count_bins()));
}

#[test]
fn each_setting_removes_its_bins_with_its_reason() {
    let cases = [
        ("weights = { TADD = 0 }", "TADD in U32", "weight is 0"),
        ("weights = { 64KB = 0 }", "a TEPL result, of 65536 bytes", "weight is 0"),
        ("resets_in_flight = false", "a reset of four cycles while a command waits", "resets_in_flight"),
        ("inexact = ['TEXP']", "TEXP has ", "ulp bound"),
    ];
    let all_bins = Coverage::default().list_holes();
    for (options, bin, reason) in cases {
        let summary = create_plan(options).summarize_coverage(&Coverage::default());
        assert!(all_bins.iter().any(|name| name.starts_with(bin)), "{bin}");
        assert!(!summary.list_holes().iter().any(|name| name.starts_with(bin)), "{bin}");
        assert!(summary.omitted.unreachable.keys().any(|text| text.contains(reason)), "{options}");
    }
}

#[test]
fn hit_bin_counts_as_reachable_unless_it_is_excluded() {
    let (mut plan, mut coverage) = (create_plan("shared = false"), Coverage::default());
    let total = plan.summarize_coverage(&coverage).total;
    coverage.increment_bin(Covergroup::Register, 0, 0);
    let summary = plan.summarize_coverage(&coverage);
    assert_eq!((summary.hit, summary.total), (1, total + 1));

    let exclusion = Exclusion { pattern: "S0 is *".into(), reason: "reserved".into() };
    assert_eq!(plan.add_exclusion(exclusion, |_, name| name.starts_with("S0 is ")), 2);
    let summary = plan.summarize_coverage(&coverage);
    assert_eq!((summary.hit, summary.total), (0, total));
    assert_eq!(summary.omitted.exclusions[0].hit, ["S0 is published"]);
}
