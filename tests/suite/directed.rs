//! The bundled vectors pass on the model, and cover every clause of the three specification records.

use pto_cosim::isa::{Hand, TileName};
use pto_cosim::model::{Model, Rule};
use pto_cosim::vector::{self, Test};
use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

static DIRECTED_TESTS: LazyLock<Vec<Test>> = LazyLock::new(|| read_test_directory("vectors/directed", "s"));

fn read_test_directory(directory: &str, extension: &str) -> Vec<Test> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap();
    let paths = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == extension));
    paths.flat_map(|path| vector::read_tests(&path).unwrap_or_else(|error| panic!("{error}"))).collect()
}

fn run_test(test: &Test) -> Result<Model, vector::Error> {
    let mut model = test.create_model();
    test.run(&mut model, &mut |_, _, _| ControlFlow::Continue(())).map(|()| model)
}

/// Runs the directed test `name` and returns the final model state.
pub fn run_directed_test(name: &str) -> Model {
    run_test(DIRECTED_TESTS.iter().find(|test| test.name == name).expect(name)).unwrap()
}

fn assert_all_pass(tests: &[Test]) {
    assert!(!tests.is_empty());
    let failures: Vec<_> =
        tests.iter().filter_map(|test| Some(format!("{}: {}", test.name, run_test(test).err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn directed_tests_pass_on_the_model() {
    assert_all_pass(&DIRECTED_TESTS);
}

#[test]
fn directed_tests_violate_every_legality_rule() {
    let mut unviolated_rules = Rule::ALL.to_vec();
    for test in DIRECTED_TESTS.iter() {
        let mut observer = |_: &_, _: &_, model: &Model| {
            unviolated_rules.retain(|&rule| Some(rule) != model.last_rules().broken);
            ControlFlow::Continue(())
        };
        test.run(&mut test.create_model(), &mut observer).unwrap();
    }
    assert_eq!(unviolated_rules, []);
}

#[test]
fn conformance_sample_passes_on_the_model() {
    assert_all_pass(&read_test_directory("vectors/conformance", "csv"));
}

#[test]
fn every_clause_names_tests_that_exist() {
    let names: HashSet<_> = DIRECTED_TESTS.iter().map(|test| test.name.as_str()).collect();
    assert_eq!(names.len(), DIRECTED_TESTS.len(), "two directed tests share a name");
    let rows: Vec<Vec<_>> = include_str!("../../docs/clauses.md")
        .lines()
        .filter(|line| line.starts_with("| ") && !line.ends_with("| Tests |"))
        .map(|line| line.trim_matches('|').split('|').map(str::trim).collect())
        .collect();
    for row in &rows {
        let tests = row.last().unwrap().split(',').map(|name| name.trim().trim_matches('`'));
        let missing: Vec<_> = tests.filter(|name| !names.contains(name)).collect();
        assert!(missing.is_empty(), "{} names no test, or {missing:?}, which do not exist", row[0]);
    }
    // The clause count of each record under each heading.
    let headings = ["composition", "default", "legality", "exception", "ordering", "state", "memory"];
    for (record, counts) in
        [("IOT", [1, 3, 5, 4, 1, 3, 0]), ("TEPL", [2, 1, 4, 2, 1, 2, 0]), ("TLOAD", [3, 3, 5, 2, 2, 3, 2])]
    {
        for (heading, count) in headings.into_iter().zip(counts) {
            for clause in (1..=count).map(|number| format!("{record} {heading} {number}")) {
                assert!(rows.iter().any(|row| row[0] == clause), "{clause} is not in docs/clauses.md");
            }
        }
    }
}

/// Vectors address elements by row and column, so only this test checks the storage order. Each element of
/// these tiles has the value `row * columns + column`.
#[test]
fn storage_order_matches_the_layout() {
    let (cube, plain) = (run_directed_test("placement-cube"), run_directed_test("placement-dn-zn-nz"));
    let get_payload_bytes = |model: &Model, age| {
        model.tile(TileName::Local(Hand::T, age)).unwrap().get_payload(0).unwrap().bytes.clone()
    };
    for (layout, storage, samples) in [
        // Cells of 32x2 and of 16x4, each in row order.
        ("M32", get_payload_bytes(&cube, 3), [(1, 1), (2, 4), (63, 125), (64, 2), (127, 127)]),
        ("M16", get_payload_bytes(&cube, 2), [(3, 3), (4, 8), (63, 123), (64, 4), (69, 13)]),
        // Cells of 8x8, each in column order, and down the rows first.
        ("N8", get_payload_bytes(&cube, 1), [(1, 16), (8, 1), (64, 128), (128, 8), (201, 153)]),
        ("DN", get_payload_bytes(&plain, 2), [(1, 32), (31, 992), (32, 1), (65, 34), (1022, 991)]),
        // Blocks of 16x16: ZN has them in row order with columns inside, and NZ the reverse.
        ("ZN", get_payload_bytes(&plain, 1), [(1, 32), (16, 1), (256, 16), (512, 512), (785, 561)]),
        ("NZ", get_payload_bytes(&plain, 0), [(1, 1), (16, 32), (256, 512), (512, 16), (785, 561)]),
    ] {
        for (index, value) in samples {
            assert_eq!(
                u16::from_le_bytes([storage[2 * index], storage[2 * index + 1]]),
                value,
                "{layout} {index}"
            );
        }
    }
    // A row of four-bit elements in M16 has its second and third groups of four swapped.
    assert_eq!(get_payload_bytes(&cube, 0)[..8], [0x10, 0x32, 0x98, 0xba, 0x54, 0x76, 0xdc, 0xfe]);
}
