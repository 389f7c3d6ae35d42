use crate::isa::Fault;
use crate::model::Model;
use crate::stimulus::{Options, Scenario, generate_test};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::{ControlFlow, Range};
use std::path::Path;

/// A test of each scenario: ordinary, boundaries, resets, hazards, leaks and uptime.
const SCENARIO_INDICES: [u64; 6] = [0, 1, 2, 10, 22, 604];
/// The number of steps after which a test is stopped, which only an uptime test reaches.
const MAX_STEP_COUNT: u32 = 20_000;

/// Returns the `(address, size)` of each access of a test, and of each fault address with size 0.
fn collect_accesses(options: &Options, seed: u64, index: u64) -> Vec<(u64, u64)> {
    let (mut accesses, mut step_count) = (Vec::new(), 0);
    generate_test(options, seed, index, &mut Model::new(), &mut |step, retire, _| {
        assert!(options.permits_step(step, retire), "test {index} has {step:?}");
        let runs = retire.commit.iter().flat_map(|commit| commit.loads.iter().chain(&commit.stores));
        accesses.extend(runs.map(|run| (run.address, run.length.into())));
        accesses.extend(retire.fault.is_some_and(Fault::has_address).then_some((retire.address, 0)));
        step_count += 1;
        if step_count < MAX_STEP_COUNT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    accesses
}

fn is_inside(range: &Range<u128>, (address, size): (u64, u64)) -> bool {
    range.start <= address.into() && u128::from(address) + u128::from(size.max(1)) <= range.end
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_access_or_fault_leaves_the_windows(
        seed: u64,
        address_bits in 32u32..=63,
        page_counts in (512u64..2048, 1u64..32),
        position: u64,
    ) {
        let end = 1u64 << address_bits;
        let [main_size, other_size] = [page_counts.0, page_counts.1].map(|count| count << 12);
        let windows = [((position % (end / 2)) & !0xfff, main_size), (end - other_size, other_size)];
        let tables = windows.map(|(base, size)| format!("{{ base = {base}, size = {size} }}"));
        let window_ranges = windows.map(|(base, size)| u128::from(base)..u128::from(base + size));
        for (windows, ranges) in [(&tables[..], &window_ranges[..]), (&[], &[Range { start: 0, end: end.into() }])] {
            let toml = format!("address_bits = {address_bits}\nmemory_windows = [{}]", windows.join(","));
            let options = Options::from_toml(&toml).unwrap();
            let ordinary_indices = (3..20).filter(|&index| Scenario::from_index(index) == Scenario::Ordinary);
            let mut accesses = Vec::new();
            for index in SCENARIO_INDICES.into_iter().chain(ordinary_indices) {
                accesses.extend(collect_accesses(&options, seed, index));
            }
            let outside = accesses.iter().find(|&&access| !ranges.iter().any(|range| is_inside(range, access)));
            prop_assert_eq!(outside, None, "{}", toml);
            prop_assert!(accesses.iter().any(|&(_, size)| size == 0), "no test has a data fault");
            prop_assert!(accesses.iter().any(|&(address, _)| address >= end / 2), "no test sets the top bit");
        }
    }
}

#[test]
fn excludes_directed_steps_outside_the_space() {
    let options = Options::from_toml("address_bits = 32").unwrap();
    for (address, is_mapped, expected) in [
        (0xffff_fffcu64, true, true),
        (0xffff_fffc, false, true),
        (1 << 32, true, false),
        (1 << 32, false, false),
    ] {
        let map = if is_mapped { ".map 0xffff0000 0x20000 rw" } else { "" };
        let fault = if is_mapped { String::new() } else { format!(".fault DataPage {address:#x}") };
        let program = format!(
            "{map}\n.gpr a0 {address:#x}\nBSTART.TLOAD U32\nB.IOR [a0]\nB.IOT mask=1000, last, ->t<128B>\nBSTOP\n{fault}"
        );
        let test = crate::vector::parse_tests(Path::new("test.s"), program.as_bytes()).unwrap().remove(0);
        let mut is_permitted = true;
        let result = test.run(&mut Model::new(), &mut |step, retire, _| {
            is_permitted &= options.permits_step(step, retire);
            ControlFlow::Continue(())
        });
        result.unwrap();
        assert_eq!(is_permitted, expected, "{program}");
    }
}

#[test]
fn rejects_invalid_spaces_with_cause() {
    for (toml, cause) in [
        ("address_bits = 65", "must be from 24 to 64"),
        ("memory_windows = [{ base = 0x10, size = 0x400000 }]", "multiples of 4096"),
        ("memory_windows = [{ base = 0, size = 0x1000 }]", "at least 2 MiB"),
        ("memory_windows = [{ base = 0, size = 0x400000 }, { base = 0x1000, size = 0x1000 }]", "overlaps"),
        ("address_bits = 32\nmemory_windows = [{ base = 0xffff0000, size = 0x400000 }]", "32-bit"),
    ] {
        let error = Options::from_toml(toml).unwrap().validate().unwrap_err().to_string();
        assert!(error.contains(cause), "{toml} gave: {error}");
    }
}
