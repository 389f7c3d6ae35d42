//! Tests of the generator's indexed blocks under restricted options.

use crate::isa::BlockKind;
use crate::model::Model;
use crate::stimulus::{Options, Scenario, generate_test};
use std::ops::ControlFlow;

/// Generates 12 ordinary tests, and checks that the options `toml` permit each step. Returns the numbers of indexed
/// blocks, and of blocks with a Local view, that did work.
fn count_commits(toml: &str) -> (usize, usize) {
    let (options, mut counts) = (Options::from_toml(toml).unwrap(), (0, 0));
    options.validate().unwrap();
    for index in (0..).step_by(3).filter(|&index| Scenario::from_index(index) == Scenario::Ordinary).take(12)
    {
        generate_test(&options, 7, index, &mut Model::new(), &mut |step, retire, model| {
            assert!(
                options.permits_step(step, retire),
                "{toml}\ntest {index}: {step:?} {:?}",
                model.last_rules().broken
            );
            if let Some(commit) = retire.commit.as_ref().filter(|commit| commit.mask.0 != 0) {
                counts.0 += usize::from(matches!(commit.block.kind, BlockKind::Indexed(_)));
                counts.1 += usize::from(!model.get_committed_header().local_views.is_empty());
            }
            ControlFlow::Continue(())
        });
    }
    counts
}

#[test]
fn named_operations_fill_every_test_within_the_options() {
    let all = "operations = ['TLOAD', 'TSTORE', 'TCMPS', 'MGATHER', 'MGATHER.MASK', 'MGATHER.CAS', 'MSCATTER', \
               'MSCATTER.MASK', 'TPREFETCH', 'GMOV']";
    let cases = [
        "operations = ['TPREFETCH']\nfault_rate = 0".to_owned(),
        "operations = ['TLOAD', 'mgather']\ntypes = ['FP64', 'S4X2']\nfault_rate = 1".to_owned(),
        "operations = ['TLOAD', 'GMOV']\nlayouts = ['ND']\nshared = false\nfault_rate = 0.5".to_owned(),
        format!("{all}\nfault_rate = 0"),
        format!("{all}\nmin_bytes = 512\nmax_bytes = 2048\nfault_rate = 0.8"),
        format!("{all}\naddress_bits = 24\nfault_rate = 0"),
        format!("{all}\nmemory_windows = [{{ base = 0x8000_0000, size = 0x20_0000 }}]\nfault_rate = 0.8"),
    ];
    for toml in cases {
        let (block_count, _) = count_commits(&toml);
        assert!(block_count > 24, "{toml}\nonly {block_count} indexed blocks");
    }
}

#[test]
fn views_are_legal_when_fault_rate_is_zero() {
    let (_, view_count) = count_commits("fault_rate = 0\nblocks = 400\nmax_bytes = 2048");
    assert!(view_count > 60, "only {view_count} blocks have a view");
}

#[test]
fn rejects_a_named_operation_that_cannot_run() {
    let cases = [
        ("operations = ['MGATHER']", "MGATHER needs TLOAD"),
        ("operations = ['TLOAD', 'MSCATTER']\ntypes = ['FP16']", "MSCATTER needs an integer type"),
        ("operations = ['TLOAD', 'MGATHER.MASK']", "MGATHER.MASK needs an exact TCMP"),
        ("operations = ['TLOAD', 'GMOV']\ntypes = ['U64']", "GMOV needs a type"),
    ];
    for (toml, expected_message) in cases {
        let error = Options::from_toml(toml).unwrap().validate().unwrap_err().to_string();
        assert!(error.contains(expected_message), "{toml}\nactual error: {error}");
    }
}
