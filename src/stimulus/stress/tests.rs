use crate::coverage::Coverage;
use crate::model::{Model, Retire, Step};
use crate::stimulus::{Options, Scenario, generate_test};
use crate::timing_config::TimingConfig;
use std::ops::ControlFlow;

/// Iterates over the indices of the tests of a sign-off whose scenario satisfies `condition`.
fn iter_indices(condition: fn(Scenario) -> bool) -> impl Iterator<Item = u64> {
    (0..20_000).filter(move |&index| condition(Scenario::from_index(index)))
}

fn is_hazard_test(scenario: Scenario) -> bool {
    matches!(scenario, Scenario::Hazards { .. })
}

/// Generates the tests `indices`, calls `check_step` after each step, and returns the holes of `covergroup`.
fn list_holes(
    covergroup: &str,
    seed: u64,
    indices: impl Iterator<Item = u64>,
    mut check_step: impl FnMut(&Step, &Retire, &Model),
) -> Vec<String> {
    let mut total = Coverage::default();
    for index in indices {
        let mut coverage = Coverage::default();
        generate_test(&Options::default(), seed, index, &mut Model::new(), &mut |step, retire, model| {
            check_step(step, retire, model);
            coverage.sample(step, retire, model);
            ControlFlow::Continue(())
        });
        total.merge(&coverage);
    }
    total.summarize_covergroups().into_iter().find(|group| group.name == covergroup).unwrap().holes
}

#[test]
fn hazard_tests_of_default_run_hit_every_hazard_bin() {
    for seed in 1..=2 {
        let indices = iter_indices(is_hazard_test).take_while(|&index| index < 3000);
        assert_eq!(list_holes("hazards", seed, indices, |_, _, _| {}), [""; 0], "seed {seed}");
    }
}

#[test]
fn hazard_tests_have_no_command_or_retirement_stalls() {
    for index in iter_indices(is_hazard_test).take(30) {
        let config = TimingConfig::from_seed_and_name(1, &format!("random-{index}"));
        assert!(Scenario::from_index(index).constrain_timing(config).is_full_rate(), "test {index}");
    }
}

#[test]
fn leak_tests_of_default_run_hit_every_leak_bin() {
    let indices = iter_indices(|scenario| scenario == Scenario::Leaks).take_while(|&index| index < 3000);
    assert_eq!(list_holes("leaks", 1, indices, |step, _, _| assert_ne!(*step, Step::Reset)), [""; 0]);
}

#[test]
fn short_uptime_test_passes_65536_blocks_in_bounded_memory() {
    let indices = iter_indices(|scenario| scenario == Scenario::Uptime { is_long: false })
        .filter(|&index| index < 1000);
    let holes = list_holes("uptime", 1, indices, |step, _, model| {
        assert_ne!(*step, Step::Reset);
        assert!(model.memory().get_resident_bytes() < 64 << 20);
    });
    for events in ["commands", "committed blocks", "Local allocations", "releases", "faults"] {
        assert!(!holes.iter().any(|hole| hole.contains(&format!("65536 {events}"))), "{holes:#?}");
    }
    assert!(!holes.iter().any(|hole| hole.contains("over 4096")), "{holes:#?}");
}

#[test]
fn long_uptime_test_hits_every_uptime_bin() {
    let indices = iter_indices(|scenario| scenario == Scenario::Uptime { is_long: true });
    assert_eq!(list_holes("uptime", 1, indices, |_, _, _| {}), [""; 0]);
}

#[test]
fn scenarios_obey_restrictions_and_stop_on_request() {
    let cases = [
        "fault_rate = 0",
        "operations = ['TLOAD', 'TSTORE', 'TADD']\ntypes = ['U8']\nlayouts = ['ND']\nshared = false",
        "operations = ['TLOAD', 'TSTORE']\ntypes = ['FP64']\nmax_bytes = 128",
        "types = ['TF32']\nmin_bytes = 4096\nfault_rate = 0",
        "types = ['S16']\nmin_bytes = 256\nmax_bytes = 512\nfault_rate = 0",
    ];
    let conditions = [
        is_hazard_test,
        |scenario| scenario == Scenario::Leaks,
        |scenario| scenario == Scenario::Uptime { is_long: false },
    ];
    for (seed, toml) in (0..).zip(cases) {
        let options = Options::from_toml(toml).unwrap();
        for index in conditions.into_iter().flat_map(|condition| iter_indices(condition).take(3)) {
            for max_step_count in [100, 1000 + 777 * seed, 12_000] {
                let mut step_count = 0;
                generate_test(&options, seed, index, &mut Model::new(), &mut |step, retire, _| {
                    assert!(
                        options.permits_step(step, retire),
                        "{toml}\ntest {index}: {step:?} {:?}",
                        retire.fault
                    );
                    step_count += 1;
                    if step_count == max_step_count {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                });
                assert!(
                    (max_step_count.min(1000)..=max_step_count).contains(&step_count),
                    "{toml}\ntest {index}"
                );
            }
        }
    }
}
