//! Runs the scheduler and the inserted stores on a second model, which stands for a correct DUT.

use super::{CheckScheduler, Checkpoint, InsertedCommands, ScheduledItem, plan_stores};
use crate::isa::TileName;
use crate::model::{Memory, Model, Retire, Step};
use crate::protocol::RetirePayload;
use crate::scoreboard::tolerance::Tolerance;
use crate::scoreboard::{CheckResult, MismatchField, UlpBounds};
use crate::stimulus::{Options, generate_test};
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

/// Returns the items of the test that `run_test` passes to its observer.
fn schedule_test(run_test: impl FnOnce(&mut crate::model::Observer<'_>)) -> Vec<ScheduledItem> {
    let mut scheduler = CheckScheduler::default();
    run_test(&mut |step, retire, model| {
        scheduler.push_step(step, retire, model);
        ControlFlow::Continue(())
    });
    scheduler.finish();
    std::iter::from_fn(|| scheduler.pop_item()).collect()
}

fn schedule_program(program: &str) -> Vec<ScheduledItem> {
    let test = crate::vector::parse_tests(Path::new("test.s"), program.as_bytes()).unwrap().remove(0);
    schedule_test(|observer| test.run(&mut Model::new(), observer).unwrap())
}

fn get_last_checkpoint(items: &[ScheduledItem]) -> &Checkpoint {
    let mut checkpoints =
        items.iter().filter_map(|item| if let ScheduledItem::Check(c) = item { Some(c) } else { None });
    checkpoints.next_back().unwrap()
}

#[track_caller]
fn assert_result(dut: &mut Model, step: &Step, expected: &Retire) {
    let actual = dut.step(step).unwrap();
    assert_eq!(RetirePayload::from_retire(&actual), RetirePayload::from_retire(expected), "{step:?}");
}

/// Runs `inserted` on `dut`, and returns the scratch memory afterwards.
fn run_inserted(dut: &mut Model, inserted: &InsertedCommands) -> Memory {
    let mut scratch = dut.clone_with_memory(inserted.memory.clone());
    inserted.commands.iter().for_each(|(step, expected)| assert_result(&mut scratch, step, expected));
    *dut = scratch.clone_with_memory(dut.memory().clone());
    scratch.memory().clone()
}

/// Compares the last result of `checkpoint`, after XORing the first stored byte with `error`. Returns the number of
/// compared elements.
fn compare_last_result(
    checkpoint: &Checkpoint,
    options: &Options,
    ulps: UlpBounds,
    error: u8,
) -> CheckResult<u64> {
    let (mut dut, mut tolerance, mut element_count) = (checkpoint.model.clone(), Tolerance::new(ulps), 0);
    let result = checkpoint.results.last().unwrap();
    tolerance.record_commit(&result.writers[0].commit);
    for inserted in plan_stores(checkpoint, options) {
        let (mut memory, mut byte) = (run_inserted(&mut dut, &inserted), [0]);
        if inserted.step == result.step {
            memory.read(0, &mut byte);
            memory.write(0, &[byte[0] ^ error]);
            element_count += inserted.compare_stored_data(&memory, &tolerance)?;
        }
    }
    Ok(element_count)
}

#[test]
fn every_result_is_checked_once_and_the_test_is_undisturbed() {
    let options =
        Options::from_toml("max_bytes = 4096\nmemory_windows = [{ base = 0x800000, size = 0x200000 }]")
            .unwrap();
    let mut stored_kinds = BTreeSet::new();
    for index in 0..24 {
        let (mut dut, mut step_index, mut unchecked) = (Model::new(), 0, Vec::new());
        for item in schedule_test(|observer| generate_test(&options, 1, index, &mut Model::new(), observer)) {
            let checkpoint = match item {
                ScheduledItem::Step(step, expected) => {
                    assert!(step != Step::Reset || unchecked.is_empty(), "test {index} loses {unchecked:?}");
                    assert_result(&mut dut, &step, &expected);
                    let destinations = expected.commit.iter().flat_map(|commit| &commit.destinations);
                    unchecked
                        .extend(destinations.filter(|tile| tile.published.is_some()).map(|_| step_index));
                    step_index += 1;
                    continue;
                }
                ScheduledItem::Check(checkpoint) | ScheduledItem::CheckIfDrained(checkpoint) => checkpoint,
            };
            let checked: Vec<_> = checkpoint.results.iter().map(|result| result.step).collect();
            assert_eq!(checked, std::mem::take(&mut unchecked), "test {index}");
            let mut copy = dut.clone();
            let mut stored_steps = BTreeSet::new();
            for inserted in plan_stores(&checkpoint, &options) {
                assert!(inserted.commands.iter().all(|(step, retire)| options.permits_step(step, retire)));
                let memory = run_inserted(&mut copy, &inserted);
                if inserted.compare_stored_data(&memory, &Tolerance::default()).unwrap() > 0 {
                    stored_steps.insert(inserted.step);
                }
            }
            for result in &checkpoint.results {
                let tile = dut.tile(result.name).unwrap();
                let is_shared = matches!(result.name, TileName::Shared(_));
                if !is_shared {
                    assert_eq!(*tile, result.writers[0].get_destination().written);
                }
                let is_predicate = tile.descriptor.get_data_type().is_none();
                if stored_steps.contains(&result.step) {
                    stored_kinds.insert((is_shared, is_predicate, tile.descriptor.layout.is_cube()));
                } else {
                    assert!(
                        is_predicate
                            || !tile
                                .descriptor
                                .is_defined_in(tile.iter_payloads(result.name).next().unwrap().1)
                    );
                }
            }
            // A preemption window stays open on `dut`, and its reset follows.
            if !dut.is_preemptible() {
                assert!((0..4).all(|pe| (0..24).all(|gpr| copy.read_gpr(pe, gpr) == dut.read_gpr(pe, gpr))));
                dut = copy;
            }
        }
        assert_eq!(unchecked, [0usize; 0], "test {index}");
    }
    assert_eq!(stored_kinds.len(), 4, "{stored_kinds:?}");
}

const LOAD: &str = ".map 0 0x1000 rw\n.mem 0 FP32 1.0 2.0 3.0 4.0\n\
                    BSTART.TLOAD FP32\nC.B.DIMI 4, ->lb0\nB.IOT mask=1000, last, ->t<128B>\nBSTOP\n";

fn format_block(operation: &str, sources: &str) -> String {
    format!(
        "BSTART.TEPL {operation}, FP32\nC.B.DIMI 4, ->lb0\nB.IOT {sources}, mask=1000, last, ->t<128B>\nBSTOP\n"
    )
}

#[test]
fn dependent_blocks_are_not_separated() {
    let add = format_block("TADD", "t#1, t#1");
    let items = schedule_program(&format!("{LOAD}{add}{add}{LOAD}{add}.release t#5"));
    let get_label = |item: &ScheduledItem| match item {
        ScheduledItem::Step(_, retire) => Some(retire.commit.as_ref()?.block.kind.get_name()),
        _ => Some("check"),
    };
    let labels: Vec<_> = items.iter().filter_map(get_label).collect();
    assert_eq!(labels, ["TLOAD", "TADD", "TADD", "check", "TLOAD", "TADD", "check"]);
}

#[test]
fn stored_results_keep_their_ulp_bounds() {
    let items = schedule_program(&format!("{LOAD}{}", format_block("TEXP", "t#1")));
    let compare = |bound, error| {
        compare_last_result(
            get_last_checkpoint(&items),
            &Options::default(),
            [("TEXP".into(), bound)].into(),
            error,
        )
    };
    assert_eq!(compare(1, 1), Ok(4));
    let mismatch = compare(1, 2).unwrap_err();
    assert_eq!((mismatch.field, mismatch.location.as_str()), (MismatchField::Element, "T#1 row 0 column 0"));
    assert_eq!(mismatch.tile.unwrap().operands.len(), 1);
}

#[test]
fn predicates_are_compared_only_through_an_allowed_selection() {
    let items = schedule_program(&format!("{LOAD}{}", format_block("TCMP", "t#1, t#1")));
    for selection in ["TSEL", "TSELS", "TADD"] {
        let options =
            Options::from_toml(&format!("operations = ['TLOAD', 'TSTORE', 'TCMP', '{selection}']")).unwrap();
        let compare =
            |error| compare_last_result(get_last_checkpoint(&items), &options, UlpBounds::new(), error);
        if selection == "TADD" {
            assert_eq!(compare(1), Ok(0));
            continue;
        }
        assert_eq!(compare(0), Ok(4));
        let mismatch = compare(1).unwrap_err();
        assert_eq!((mismatch.expected.as_str(), mismatch.actual.as_str()), ("0x1", "0x0"));
    }
}
