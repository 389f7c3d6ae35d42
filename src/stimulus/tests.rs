use super::{Options, Scenario, generate_test};
use crate::isa::{BlockKind, Fault, TileName};
use crate::model::{Commit, Model, Retire, Step};
use crate::numeric::{ValueKind, classify_element};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

fn parse_options(toml: &str) -> Options {
    let options = Options::from_toml(toml).unwrap();
    options.validate().unwrap();
    options
}

/// Generates test `index` of `seed`, and calls `check_step` after each step.
fn observe_test(
    options: &Options,
    seed: u64,
    index: u64,
    mut check_step: impl FnMut(&Step, &Retire, &Model),
) {
    generate_test(options, seed, index, &mut Model::new(), &mut |step, retire, model| {
        check_step(step, retire, model);
        ControlFlow::Continue(())
    });
}

fn collect_steps(seed: u64, index: u64) -> Vec<Step> {
    let mut steps = Vec::new();
    observe_test(&Options::default(), seed, index, |step, _, _| steps.push(step.clone()));
    steps
}

fn iter_ordinary_indices(test_count: usize) -> impl Iterator<Item = u64> {
    (0..).filter(|&index| Scenario::from_index(index) == Scenario::Ordinary).take(test_count)
}

/// Returns the commits of tile blocks with a nonzero mask in the first `test_count` ordinary tests.
fn collect_commits(options: &Options, test_count: usize) -> Vec<(BlockKind, Arc<Commit>)> {
    let mut commits = Vec::new();
    for index in iter_ordinary_indices(test_count) {
        observe_test(options, 1, index, |_, retire, _| {
            let commit = retire.commit.clone().filter(|commit| commit.mask.0 != 0);
            commits.extend(commit.and_then(|commit| Some((BlockKind::from_block(commit.block)?, commit))));
        });
    }
    commits
}

#[test]
fn steps_depend_only_on_seed_and_index() {
    let expected_tests: Vec<_> = (0..20).map(|index| collect_steps(5, index)).collect();
    for index in (0..20).rev() {
        assert!(
            collect_steps(5, index) == expected_tests[index as usize],
            "test {index} differs when generated in reverse order"
        );
        assert!(
            !expected_tests.contains(&collect_steps(6, index)),
            "test {index} of seed 6 equals a test of seed 5"
        );
    }
    assert!(expected_tests.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn stops_stepping_model_when_observer_breaks() {
    let all_steps = collect_steps(3, 0);
    for step_count in (1..all_steps.len()).step_by(7) {
        let (mut model, mut observed_steps, mut state_at_stop) = (Model::new(), Vec::new(), String::new());
        generate_test(&Options::default(), 3, 0, &mut model, &mut |step, _, model| {
            observed_steps.push(step.clone());
            if observed_steps.len() < step_count {
                return ControlFlow::Continue(());
            }
            state_at_stop =
                format!("{:?}", (model.block_words(), model.iter_live_tiles().count(), model.last_rules()));
            ControlFlow::Break(())
        });
        assert!(observed_steps == all_steps[..step_count]);
        assert_eq!(
            state_at_stop,
            format!("{:?}", (model.block_words(), model.iter_live_tiles().count(), model.last_rules()))
        );
    }
}

#[test]
fn violates_no_rule_when_fault_rate_is_zero() {
    let options = parse_options("fault_rate = 0");
    for index in 0..400 {
        observe_test(&options, 2, index, |_, _, model| {
            assert_eq!(model.last_rules().broken, None, "test {index}")
        });
    }
}

#[test]
fn generated_tests_wait_but_never_end_waiting() {
    let mut wait_count = 0;
    for index in 0..100 {
        let mut is_waiting = false;
        observe_test(&Options::default(), 2, index, |_, retire, model| {
            wait_count += u32::from(retire.waiting_register.is_some());
            is_waiting = model.get_waiting_block().is_some();
        });
        assert!(!is_waiting, "test {index}");
    }
    assert!(wait_count > 50, "only {wait_count} commands waited");
}

#[test]
fn generates_only_steps_that_options_permit() {
    let cases = [
        "operations = ['TLOAD', 'TSTORE', 'TADD']\ntypes = ['U32']\nlayouts = ['ND']\nshared = false",
        "operations = ['tload', 'tmov', 'tcvt', 'trowexpandexpdif']\ntypes = ['FP16', 'U4X2']\nfault_rate = 1",
        "operations = ['TEXPANDS']\nfault_rate = 0.9",
        "types = ['FP32', 'S8']\nlayouts = ['ND', 'NZ', 'M16']\nfault_rate = 0.8",
        "min_bytes = 512\nmax_bytes = 2048\nfault_rate = 0.8",
        "max_bytes = 128\nfault_rate = 0",
        "min_bytes = 65536\nblocks = 6",
    ];
    for toml in cases {
        let (options, mut block_count) = (parse_options(toml), 0);
        assert!(options.is_restricted());
        for index in 0..60 {
            observe_test(&options, 4, index, |step, retire, _| {
                assert!(options.permits_step(step, retire), "{toml}\ntest {index}: {step:?}");
                block_count += u32::from(retire.commit.is_some());
            });
        }
        assert!(block_count > 30 * options.blocks, "{toml}\ncommitted only {block_count} blocks");
    }
}

#[test]
fn each_constraint_rejects_some_unconstrained_steps() {
    let cases = [
        ("operations = ['TLOAD', 'TSTORE']", "the operations TMOV, TADD,"),
        ("types = ['FP32']", "the types FP64, TF32,"),
        ("layouts = ['ND', 'DN', 'ZN', 'NZ', 'M16']", "the layouts M32, N8"),
        ("shared = false", "Shared tiles"),
        ("min_bytes = 256", "tiles under 256 bytes"),
        ("max_bytes = 4096", "tiles over 4096 bytes"),
        ("fault_rate = 0", "commands that fault or are unsupported"),
    ];
    for (toml, expected_prefix) in cases {
        let (constrained, mut rejected_count) = (parse_options(toml), 0);
        for index in 0..10 {
            observe_test(&Options::default(), 1, index, |step, retire, _| {
                assert!(Options::default().permits_step(step, retire));
                rejected_count += u32::from(!constrained.permits_step(step, retire));
            });
        }
        assert!(rejected_count > 0, "{toml}");
        assert!(
            matches!(&constrained.describe_exclusions()[..], [description] if description.starts_with(expected_prefix)),
            "{toml}"
        );
    }
    assert!(!parse_options("weights = { TADD = 3 }\nblocks = 5").is_restricted());
}

#[test]
fn weights_scale_selection_frequency() {
    type CommitFilter = fn(BlockKind, &Commit) -> bool;
    let measure_fraction = |toml, filter: CommitFilter| {
        let commits = collect_commits(&parse_options(toml), 60);
        commits.iter().filter(|(op, commit)| filter(*op, commit)).count() as f64 / commits.len() as f64
    };
    let cases: [(_, CommitFilter); 3] = [
        ("weights.TSORT = 50", |op, _| op.get_name() == "TSORT"),
        ("weights.BF16 = 50", |_, commit| commit.block.type_code == 5),
        ("weights.8KB = 50", |_, commit| {
            commit
                .destinations
                .iter()
                .any(|destination| destination.written.descriptor.get_capacity_bytes() == 8192)
        }),
    ];
    for (toml, filter) in cases {
        assert!(measure_fraction(toml, filter) > 4.0 * measure_fraction("", filter), "{toml}");
    }
    assert_eq!(measure_fraction("weights.TCVT = 0\nfault_rate = 0", |op, _| op.get_name() == "TCVT"), 0.0);
}

#[test]
fn rejects_invalid_options_with_specific_message() {
    let cases = [
        ("operation = ['TADD']", "unknown field `operation`"),
        ("operations = ['TLOAD', 'TADDD']", "unknown name `TADDD` in `operations`"),
        ("operations = ['TADD']", "TADD needs TLOAD"),
        ("operations = ['TLOAD', 'TSEL']", "TSEL needs an exact TCMP"),
        ("operations = ['TLOAD', 'TEXP']\ntypes = ['U8']", "TEXP needs a type"),
        ("operations = ['TLOAD', 'TSORT']\ntypes = ['FP32']", "TSORT needs the type U32"),
        ("layouts = ['NZ']", "must include ND"),
        ("max_bytes = 1000", "power of two"),
        ("min_bytes = 512\nmax_bytes = 256", "at most `max_bytes`"),
        ("fault_rate = nan", "from 0 to 1"),
        ("blocks = 0", "from 1 to"),
        ("weights.TADD = -1", "the weight of `TADD`"),
        ("weights.3KB = 1", "is not an operation, type or size"),
        ("types = ['U8']\nweights.U8 = 0", "no allowed operation has"),
        ("inexact = ['TLOAD']", "a transfer is always exact"),
    ];
    for (toml, expected_message) in cases {
        let error = Options::from_toml(toml).and_then(|options| options.validate()).unwrap_err().to_string();
        assert!(error.contains(expected_message), "{toml}\nactual error: {error}");
    }
}

#[test]
fn never_reads_result_of_inexact_operation() {
    let toml =
        "operations = ['TLOAD', 'TSTORE', 'TMOV', 'TEXP', 'TADD']\ninexact = ['TEXP']\nfault_rate = 0.6";
    // `commits` keeps every payload alive, so payload addresses are unique.
    let commits =
        collect_commits(&parse_options(&format!("{toml}\ntypes = ['FP16']\nweights.TEXP = 30")), 150);
    let results =
        commits.iter().filter(|(op, _)| op.get_name() == "TEXP").flat_map(|(_, commit)| &commit.destinations);
    let inexact_payloads: BTreeSet<_> = results
        .flat_map(|destination| destination.written.payloads.iter().flatten())
        .map(Arc::as_ptr)
        .collect();
    assert!(inexact_payloads.len() > 500);
    for (name, tile) in commits.iter().flat_map(|(_, commit)| &commit.sources) {
        assert!(
            tile.payloads.iter().flatten().all(|payload| !inexact_payloads.contains(&Arc::as_ptr(payload))),
            "{name}"
        );
    }
}

#[test]
fn rewrites_raced_bytes_before_next_commit() {
    let options = parse_options("operations = ['TLOAD', 'TSTORE']\nmax_bytes = 256");
    let iter_addresses =
        |address: u64, length: usize| (0..length as u64).map(move |offset| address.wrapping_add(offset));
    let mut race_count = 0;
    for index in 0..80 {
        let mut raced_addresses = BTreeSet::new();
        observe_test(&options, 1, index, |step, retire, model| {
            if let Step::Mem { address, bytes: data } = step {
                iter_addresses(*address, data.len()).for_each(|byte| _ = raced_addresses.remove(&byte));
            }
            let Some(commit) = &retire.commit else { return };
            assert!(raced_addresses.is_empty(), "test {index}");
            // The reset that ends a preemption window undoes the window's stores.
            if model.is_preemptible() {
                return;
            }
            let mut writers = BTreeMap::new();
            for run in &commit.stores {
                let has_other_writer = |&byte: &u64| *writers.entry(byte).or_insert(run.pe) != run.pe;
                raced_addresses
                    .extend(iter_addresses(run.address, run.length as usize).filter(has_other_writer));
            }
            race_count += u32::from(!raced_addresses.is_empty());
        });
    }
    assert!(race_count > 50);
}

#[test]
fn chained_operands_stay_mostly_finite_and_nonzero() {
    let operations = "['TLOAD', 'TMUL', 'TMULS', 'TSUB', 'TDIV', 'TEXP', 'TLOG', 'TFMA']";
    let options =
        parse_options(&format!("operations = {operations}\ntypes = ['FP16']\nblocks = 200\nfault_rate = 0"));
    // `depths` maps each computed tile's payload to the length of the dependency chain that produced the
    // tile.
    let (commits, mut depths) = (collect_commits(&options, 40), BTreeMap::new());
    let (mut finite_nonzero_count, mut sample_count) = (0u32, 0u32);
    for (_, commit) in commits.iter().filter(|(op, _)| *op != BlockKind::Tload) {
        let pe = commit.mask.iter().next().unwrap();
        let mut depth = 0;
        for (_, tile) in commit.sources.iter().filter(|(name, _)| matches!(name, TileName::Local(..))) {
            let source_depth = depths.get(&tile.payloads[pe].as_ref().map(Arc::as_ptr)).copied().unwrap_or(0);
            depth = source_depth.max(depth);
            for column in (0..tile.descriptor.valid_columns.min(8)).filter(|_| source_depth >= 3) {
                let class = classify_element(
                    tile.descriptor.get_data_type().unwrap(),
                    tile.element(pe, 0, column).unwrap(),
                );
                finite_nonzero_count +=
                    u32::from(matches!(class.kind, ValueKind::Normal | ValueKind::Subnormal));
                sample_count += 1;
            }
        }
        for payload in &commit.destinations[0].written.payloads {
            depths.insert(payload.as_ref().map(Arc::as_ptr), depth + 1);
        }
    }
    assert!(
        sample_count > 500 && finite_nonzero_count * 4 > sample_count * 3,
        "{finite_nonzero_count} of {sample_count} elements at chain depth 3 or more are finite and nonzero"
    );
}

#[test]
fn fault_rate_scales_fault_count() {
    let count_faults = |rate: f64| {
        let (options, mut fault_count) = (Options { fault_rate: rate, ..Options::default() }, 0);
        for index in iter_ordinary_indices(60) {
            observe_test(&options, 1, index, |_, retire, _| {
                fault_count += u32::from(retire.fault == Some(Fault::TileLegality))
            });
        }
        fault_count
    };
    let (low_rate_count, high_rate_count) = (count_faults(0.1), count_faults(0.8));
    assert!(
        low_rate_count > 0 && high_rate_count > 4 * low_rate_count,
        "{low_rate_count} faults at rate 0.1, {high_rate_count} at rate 0.8"
    );
}
