use super::Coverage;
use super::covergroups::COVERGROUPS;
use crate::isa::{DataType, PeMask, assemble_text};
use crate::model::{Model, Permission, Step};
use crate::stimulus::{Options, Scenario, generate_test};
use crate::timing_config::ObservedStalls;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};

fn collect_random_coverage(seed: u64, tests: Range<u64>) -> Coverage {
    let mut total = Coverage::default();
    for index in tests {
        let mut coverage = Coverage::default();
        generate_test(&Options::default(), seed, index, &mut Model::new(), &mut |step, retire, model| {
            coverage.sample(step, retire, model);
            ControlFlow::Continue(())
        });
        total.merge(&coverage);
    }
    total
}

/// Returns the names of the bins that `program` hits, with 4 KiB of memory mapped at address 0.
fn collect_hit_bins(program: &str) -> BTreeSet<String> {
    let map = Step::Map { base: 0, size: 4096, permission: Permission { read: true, write: true } };
    let words = program.lines().flat_map(|line| assemble_text(line).unwrap());
    let (mut model, mut coverage) = (Model::new(), Coverage::default());
    for step in [map].into_iter().chain(words.map(Step::Insn)) {
        let retire = model.step(&step).unwrap();
        coverage.sample(&step, &retire, &model);
    }
    let holes: BTreeSet<_> = coverage.list_holes().into_iter().collect();
    Coverage::default().list_holes().into_iter().filter(|bin| !holes.contains(bin)).collect()
}

const LOAD_BLOCK: &str = "BSTART.TLOAD FP16; C.B.DIMI 4, ->lb0; B.IOT mask=1100, last, ->u<256B>; BSTOP";

#[test]
fn random_tests_hit_95_percent_in_3000_tests_and_then_every_bin() {
    let mut coverage = collect_random_coverage(1001, 0..3000);
    assert!(coverage.count_hit_bins() * 100 >= coverage.count_bins() * 95, "{:#?}", coverage.list_holes());
    // Stall and reset bins are sampled from a DUT, so the model alone cannot hit them.
    let mut stall_coverage = Coverage::default();
    stall_coverage.sample_stalls(&ObservedStalls {
        command_gap: true,
        command_backpressure: true,
        retire_backpressure: true,
        memory_backpressure: true,
        memory_response_delayed: true,
    });
    for group in [super::Covergroup::Burst, super::Covergroup::Condition] {
        coverage.counts[COVERGROUPS[group as usize].get_index_range()].fill(1);
    }
    coverage.merge(&stall_coverage);
    coverage.counts[COVERGROUPS[super::Covergroup::ResetInFlight as usize].get_index_range()].fill(1);
    let long_index =
        (0..20_000).find(|&index| Scenario::from_index(index) == Scenario::Uptime { is_long: true }).unwrap();
    coverage.merge(&collect_random_coverage(1001, long_index..long_index + 1));
    for first in (3000..20_000).step_by(500) {
        if coverage.count_hit_bins() < coverage.count_bins() {
            coverage.merge(&collect_random_coverage(1001, first..first + 500));
        }
    }
    assert_eq!(coverage.list_holes(), [""; 0]);
    let bins = COVERGROUPS.iter().flat_map(|table| table.get_index_range().map(move |index| (table, index)));
    let ignored_hits: Vec<_> = bins
        .filter(|&(table, index)| coverage.counts[index] > 0 && table.get_ignore_reason(index).is_some())
        .map(|(table, index)| table.format_bin_name(index))
        .collect();
    assert_eq!(ignored_hits, [""; 0]);
}

#[test]
fn block_hits_only_its_matching_bins() {
    let divide =
        "BSTART.SFU TDIV, FP16; C.B.DIMI 4, ->lb0; B.IOT u#1, u#1, mask=1000, last, ->t<256B>; C.BSTOP";
    let bins = collect_hit_bins(&format!("{LOAD_BLOCK}\n{divide}"));
    let cases = [
        ("TDIV in FP16", "TDIV in BF16"),
        ("TDIV with mask 1000", "TDIV with mask 1100"),
        ("U#1 is read", "T#1 is read"),
        ("a TEPL result, of 256 bytes", "a TEPL result with every element valid, of 256 bytes"),
        ("TDIV sets NV, which was clear", "TDIV sets DZ, which was clear"),
        ("an operand of type FP16 is zero", "an operand of type FP16 is normal"),
        ("a load with no B.IOR", "a store with no B.IOR"),
        ("C.BSTOP commits a block", "L.BSTOP commits a block"),
        ("a block reads the result of the block before it", "a block pushes two tiles to one hand"),
    ];
    for (hit, hole) in cases {
        assert!(bins.contains(hit), "{hit}");
        assert!(
            !bins.contains(hole) && Coverage::default().list_holes().iter().any(|bin| bin == hole),
            "{hole}"
        );
    }
}

#[test]
fn faulted_block_hits_fault_bins_and_no_operation_bin() {
    let bins = collect_hit_bins(
        "BSTART.VEC TNOT, FP16; C.B.DIMI 4, ->lb0; B.IOT t#1, mask=1111, ->t<128B>; BSTOP; BSTOP",
    );
    let find_bins_with_prefix =
        |prefix: &str| bins.iter().filter(|bin| bin.starts_with(prefix)).cloned().collect::<Vec<_>>();
    assert_eq!(find_bins_with_prefix("TNOT"), ["TNOT raises TileLegality"]);
    assert_eq!(find_bins_with_prefix("after"), ["after TileLegality, the block faults again"]);
    assert_eq!(find_bins_with_prefix("breaking").len(), 1);
    let pairs = [
        "a block has both a missing source and an illegal type",
        "a block has both a missing source and no `last`",
        "a block has both no `last` and an illegal type",
    ];
    assert_eq!(find_bins_with_prefix("a block has both"), pairs);
}

#[test]
fn waiting_block_hits_wait_bins_and_no_commit_bin() {
    let bins =
        collect_hit_bins("BSTART.TSTORE U32; B.IOS S3, mask=1000; BSTOP; B.SUBVIEW 0, zero, 0, 128B; BSTOP");
    let store_bins: Vec<_> = bins.iter().filter(|bin| bin.starts_with("TSTORE")).collect();
    assert_eq!(store_bins, ["TSTORE waits again", "TSTORE waits at a BSTOP"]);
    assert!(bins.contains("a modifier follows a binder and a commit that waits"));
    assert!(!bins.contains("BSTOP commits a block"));
}

#[test]
fn merged_shards_equal_unsharded_coverage() {
    let mut merged = collect_random_coverage(1, 7..12);
    merged.merge(&collect_random_coverage(1, 0..7));
    assert!(merged == collect_random_coverage(1, 0..12));
    assert!(merged.count_hit_bins() > collect_random_coverage(1, 0..7).count_hit_bins());
    assert_eq!(merged.count_hit_bins() + merged.list_holes().len(), merged.count_bins());
}

#[test]
fn deserialization_ignores_unknown_bin_names() {
    let coverage = collect_random_coverage(1, 0..5);
    let mut saved: BTreeMap<String, u64> =
        serde_json::from_value(serde_json::to_value(&coverage).unwrap()).unwrap();
    assert_eq!(saved.len(), coverage.count_hit_bins());
    saved.insert("a bin of an older version".to_owned(), 3);
    assert!(serde_json::from_str::<Coverage>(&serde_json::to_string(&saved).unwrap()).unwrap() == coverage);
}

#[test]
fn bin_names_are_unique() {
    let empty = Coverage::default();
    assert_eq!(empty.list_holes().into_iter().collect::<BTreeSet<_>>().len(), empty.count_bins());
}

#[test]
fn type_matrix_distinguishes_illegal_from_uncovered_types() {
    let matrix = Coverage::default().build_type_matrix(&super::CoveragePlan::default());
    let row = matrix.iter().find(|row| row.operation == "TPACK").unwrap();
    assert_eq!(row.blocks, DataType::ALL.map(|ty| (ty == DataType::U32).then_some(0)));
    assert!(Coverage::list_ignored_bins().iter().any(|exclusion| exclusion.reason.contains("TIMG2COL")));
}

/// Samples a load of U#1 and a store of that tile. The store's base changes from `old_base` to 64 on PE0, and
/// `later_steps` come between that GPR write and the commit.
fn sample_store_after_gpr_write(old_base: u64, later_steps: &[Step]) -> Coverage {
    let write_base = |value| Step::Gpr { pes: PeMask(1), register: 2, value };
    let map = Step::Map { base: 0, size: 4096, permission: Permission { read: true, write: true } };
    let assemble_steps = |text| assemble_text(text).unwrap().into_iter().map(Step::Insn);
    let mut steps = vec![map, write_base(old_base)];
    steps.extend(
        assemble_steps(LOAD_BLOCK)
            .chain(assemble_steps("BSTART.TSTORE FP16; B.IOR [a0], []; B.IOT u#1, mask=1000, last")),
    );
    steps.push(write_base(64));
    steps.extend(later_steps.iter().cloned().chain(assemble_steps("BSTOP")));
    let (mut model, mut coverage) = (Model::new(), Coverage::default());
    for step in &steps {
        let retire = model.step(step).unwrap();
        assert_eq!(retire.fault, None);
        coverage.sample(step, &retire, &model);
    }
    coverage
}

#[test]
fn hazard_bin_needs_different_stale_value_and_no_gap() {
    let list_gpr_hazards = |coverage: &Coverage| {
        let counts: BTreeMap<String, u64> =
            serde_json::from_value(serde_json::to_value(coverage).unwrap()).unwrap();
        counts.into_keys().filter(|bin| bin.ends_with("after a GPR write")).collect::<Vec<_>>()
    };
    let mut adjacent = sample_store_after_gpr_write(0, &[]);
    assert_eq!(list_gpr_hazards(&adjacent), ["a store's base on PE0, at distance 1 after a GPR write"]);
    let other_write = Step::Gpr { pes: PeMask(2), register: 2, value: 8 };
    assert_eq!(
        list_gpr_hazards(&sample_store_after_gpr_write(0, &[other_write])),
        ["a store's base on PE0, at distance 2 after a GPR write"]
    );
    assert_eq!(list_gpr_hazards(&sample_store_after_gpr_write(64, &[])), [""; 0]);
    let drain = Step::Mem { address: 0, bytes: vec![1] };
    assert_eq!(list_gpr_hazards(&sample_store_after_gpr_write(0, &[drain])), [""; 0]);
    adjacent.sample_stalls(&ObservedStalls { command_gap: true, ..ObservedStalls::default() });
    assert_eq!(list_gpr_hazards(&adjacent), [""; 0]);
}

#[test]
fn boundary_bin_counts_only_if_a_wrong_flag_is_observable() {
    const BIN: &str = "TCVT from FP32 to FP16 has a result 1/2 ulp above the largest subnormal";
    const CONVERT: &str = "BSTART.VEC TCVT, FP32; C.B.DIMI 2, ->lb0; B.DATR FP16; \
                           B.IOT t#1, mask=1000, last, ->u<128B>; BSTOP";
    // Converts each pair of FP32 elements in turn, with no reset between the blocks.
    let is_hit = |blocks: &[[u32; 2]]| {
        let load = "BSTART.TLOAD FP32; C.B.DIMI 2, ->lb0; B.IOT mask=1000, last, ->t<256B>; BSTOP";
        let mut steps =
            vec![Step::Map { base: 0, size: 8, permission: Permission { read: true, write: false } }];
        for elements in blocks {
            steps.push(Step::Mem { address: 0, bytes: elements.map(u32::to_le_bytes).concat() });
            steps.extend(
                [load, CONVERT].into_iter().flat_map(|text| assemble_text(text).unwrap()).map(Step::Insn),
            );
        }
        let (mut model, mut coverage) = (Model::new(), Coverage::default());
        for step in steps {
            let retire = model.step(&step).unwrap();
            assert_eq!(retire.fault, None);
            coverage.sample(&step, &retire, &model);
        }
        !coverage.list_holes().iter().any(|hole| hole == BIN)
    };
    let (tie, exact, underflow) = (0x387f_e000, 0x3f80_0000, 0x0000_0001);
    assert!(is_hit(&[[exact, exact], [exact, tie]]));
    assert!(!is_hit(&[[underflow, tie]]), "another element raises the same flags");
    assert!(!is_hit(&[[underflow, exact], [exact, tie]]), "the flags were already set");
}
