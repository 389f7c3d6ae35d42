use super::{TESTS_PER_PASS, VARIANTS};
use crate::coverage::{Coverage, CoveragePlan};
use crate::model::Model;
use crate::profile::Profile;
use crate::stimulus::{Options, generate_test};
use std::ops::ControlFlow;

/// Runs the first `test_count` boundary tests, checks each step against `options`, and returns the coverage.
fn run_boundary_tests(options: &Options, seed: u64, test_count: usize) -> Coverage {
    run_with_profile(&Profile::default(), options, seed, test_count)
}

fn run_with_profile(profile: &Profile, options: &Options, seed: u64, test_count: usize) -> Coverage {
    let mut total = Coverage::default();
    for index in (1..).step_by(4).take(test_count) {
        let mut coverage = Coverage::default();
        generate_test(
            options,
            seed,
            index,
            &mut Model::with_profile(profile.clone()),
            &mut |step, retire, model| {
                assert_eq!(retire.fault, None, "test {index}: {:?}", model.last_rules().broken);
                assert!(
                    !options.is_restricted() || options.permits_step(step, retire),
                    "test {index}: {step:?}"
                );
                coverage.sample(step, retire, model);
                ControlFlow::Continue(())
            },
        );
        total.merge(&coverage);
    }
    total
}

#[test]
fn one_pass_hits_every_boundary_bin_without_a_fault() {
    assert!(VARIANTS.len() >= TESTS_PER_PASS);
    let groups = run_boundary_tests(&Options::default(), 8, TESTS_PER_PASS).summarize_covergroups();
    let groups: Vec<_> = groups.into_iter().filter(|group| group.name.starts_with("boundaries")).collect();
    assert_eq!(groups.len(), 5);
    assert_eq!(groups.into_iter().flat_map(|group| group.holes).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn model_choices_leave_no_hole_among_the_reachable_boundaries() {
    let options = Options::from_toml(
        "operations = ['TLOAD', 'TROWSUM', 'TCOLPROD', 'TRECIP', 'TQUANT']\ntypes = ['FP32', 'FP16', 'S8']",
    )
    .unwrap();
    for choices in
        ["subnormals=flush-results reduction=tree", "subnormals=flush tininess=before float_to_int=saturate"]
    {
        let profile = Profile { model: choices.parse().unwrap(), ..Profile::default() };
        let coverage = run_with_profile(&profile, &options, 1, 28);
        let holes =
            CoveragePlan::new(&profile, &options, true).unwrap().summarize_coverage(&coverage).list_holes();
        let is_numeric =
            |hole: &&String| hole.starts_with('T') && hole.contains(" has a ") || hole.contains(" sets OF");
        assert_eq!(holes.iter().filter(is_numeric).collect::<Vec<_>>(), [""; 0], "{choices}");
    }
}

#[test]
fn restricted_tests_use_only_allowed_stimulus() {
    let text = "operations = ['TLOAD', 'TCVT', 'TDIVS']\ntypes = ['FP16', 'S4X2', 'FP64']\n\
                min_bytes = 256\nmax_bytes = 1024\nfault_rate = 0";
    let holes = run_boundary_tests(&Options::from_toml(text).unwrap(), 1, 10).list_holes();
    let is_hole = |name: &str| holes.iter().any(|hole| hole == name);
    assert!(!is_hole("TCVT from FP16 to S4X2 has a negative result exactly the limit"));
    // The result of this pair is 16 times as large as its source, which the sizes do not allow.
    assert!(is_hole("TCVT from FP64 to S4X2 has a negative result exactly the limit"));
}
