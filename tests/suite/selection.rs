//! No test, file or value is skipped without an error or a reported limitation.

use crate::common::{ScratchDirectory, get_repo_path, run_faulty_dut};
use std::process::Stdio;

const HUGE_COUNT: &str = "10000000000";

#[test]
fn a_directory_must_match_its_manifest() {
    let scratch = ScratchDirectory::new();
    scratch
        .run_cli(&["gen", "--tests", "51", "--blocks", "1", "--sizes", "128B", "--out", "all/vec"])
        .assert_status(0);
    let replay = |path: &str| scratch.run_cli(&["replay", path, "--model-only"]);
    let assert_rejected = |cause: &str| {
        replay("all/vec").assert_status(2).assert_contains(cause);
        replay("all").assert_status(2).assert_contains(cause);
        scratch.run_cli(&["check", "all/vec", "run.log"]).assert_status(2).assert_contains(cause);
    };
    scratch.write_file("all/manifest.json", r#"{"owner": "another tool"}"#);
    replay("all").assert_status(0).assert_last_line("51 passed, 0 failed");

    // The file is still valid, but has lost an expectation.
    let text = scratch.read_file("all/vec/random-50.csv");
    let row = text.split_inclusive('\n').find(|row| row.contains(",flags,")).unwrap();
    scratch.replace_text("all/vec/random-50.csv", row, "");
    assert_rejected("random-50.csv does not have the hash");
    replay("all/vec/random-50.csv")
        .assert_status(0)
        .assert_contains("warning: all/vec/random-50.csv does not have the hash");
    std::fs::remove_file(scratch.get_path("all/vec/random-50.csv")).unwrap();
    assert_rejected("random-50.csv, which is missing");
    scratch.write_file("all/vec/manifest.json", &scratch.read_file("all/vec/manifest.json")[..100]);
    assert_rejected("manifest.json is damaged");
}

#[test]
fn each_pattern_must_match_a_test() {
    let (scratch, program) = (ScratchDirectory::new(), get_repo_path("tests/designs/program.s"));
    for command in [
        &["run", "--test", "random-1"][..],
        &["run", "--test", "random-1", "--list"],
        &["run", "--test", "random-1", "--time", "8h"],
        &["run", "--test", "random-1", "--tests", HUGE_COUNT],
        &["gen", "--test", "random-1"],
        &["mutate", "--test", "random-1"],
        &["sweep", "--test", "words-16"],
        &["replay", &program, "--model-only", "--test", "sum"],
    ] {
        scratch
            .run_cli(&[command, &["--test", "kernal-*"]].concat())
            .assert_status(2)
            .assert_contains("`kernal-*` matches no test");
    }
    scratch
        .run_cli(&["run", "--tests", "10", "--test", "random-10"])
        .assert_status(2)
        .assert_contains("there are 10 random tests");
    scratch
        .run_cli(&["gen", "--tests", "2", "--shard", "2/3", "--list"])
        .assert_status(2)
        .assert_contains("the shard is empty");
}

#[test]
fn the_list_names_the_tests_that_run_and_filters_are_limitations() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/mini/mini.toml"));
    let run =
        ["run", "--config", &config, "--tests", "4", "--types", "U8,U32", "--shard", "1/2", "--out", "out"];
    let listed = scratch.run_cli(&[&run[..], &["--list"]].concat()).assert_status(0).stdout;
    let output = scratch.run_cli(&run).assert_status(0).assert_contains("only the tests of --shard 1/2 ran");
    output.assert_last_line(&format!("{} passed, 0 failed", listed.lines().count()));
    assert!(scratch.read_json("out/results.json")["excluded"].as_u64() > Some(0));
    scratch.run_cli(&["run", "--list", "--ops", "TNOSUCH"]).assert_status(2).assert_contains("TNOSUCH");
    scratch
        .run_cli(&["sweep", "--list", "--config", "missing.toml"])
        .assert_status(2)
        .assert_contains("missing.toml");

    scratch.copy_directory("examples/mini", "mini");
    scratch.replace_text("mini/mini.toml", "[stimulus]", "[stimulus]\ninexact = ['tadd']");
    let filtered = ["--tests", HUGE_COUNT, "--test", "random-42", "--weights", "TSUB=0", "--out", "out"];
    scratch
        .run_cli(&[&["run", "--config", "mini/mini.toml"], &filtered[..]].concat())
        .assert_status(0)
        .assert_last_line("1 passed, 0 failed");
    let limitations = scratch.read_json("out/results.json")["limitations"].to_string();
    for expected in ["--test ran: `random-42`", "weight of 0: TSUB", "inexact operations: TADD"] {
        assert!(limitations.contains(expected), "{limitations}");
    }
}

#[test]
fn large_test_count_is_enumerated_lazily() {
    let scratch = ScratchDirectory::new();
    let listed = scratch.run_cli(&[
        "run",
        "--tests",
        HUGE_COUNT,
        "--test",
        "*-?999999998",
        "--shard",
        "1/4",
        "--list",
    ]);
    assert_eq!(listed.assert_status(0).stdout, "random-2999999998\nrandom-6999999998\n");
    scratch
        .run_cli(&["mutate", "--tests", HUGE_COUNT])
        .assert_status(2)
        .assert_contains("the limit of `mutate`");

    let mut command =
        scratch.create_command(&["gen", "--tests", HUGE_COUNT, "--blocks", "1", "--sizes", "128B"]);
    let mut generator = command.args(["--jobs", "1", "--out", "vec"]).stdout(Stdio::null()).spawn().unwrap();
    crate::interruption::wait_until("the second file", || {
        assert_eq!(generator.try_wait().unwrap(), None);
        scratch.get_path("vec/random-50.csv").exists()
    });
    generator.kill().unwrap();
    generator.wait().unwrap();
}

#[test]
fn a_value_or_row_in_a_note_is_rejected() {
    let scratch = ScratchDirectory::new();
    let replay = |header: &str, row: &str| {
        let rows =
            "add,map,,0x0,0x8 r\nadd,mem,,0x0,0x00000019\nadd,insn,,,0xc8011181\nadd,insn,,,0x0008ee13\n";
        scratch.write_file(
            "add.csv",
            format!("test,kind,pe,at,value{header}\n{rows}add,insn,,,0x00000001\n{row}\n"),
        );
        scratch.run_cli(&["replay", "add.csv", "--model-only"])
    };
    for (header, row) in [
        (",note", "add,data,,T#1[0],0x19,0x11111111"),
        (",actual,note", "add,data,,T#1[0],0x19,0x11111111 x,"),
        (",note", "add,stored,,0x0,0x19,0x11"),
        (",note", "add,flags,,,none,NX"),
        (",note", "add,insn,,,0x0800,0x00000001"),
        ("", "add,insn,,,0x0800,0x00000001"),
    ] {
        replay(header, row)
            .assert_status(2)
            .assert_contains("add.csv:7:")
            .assert_contains("outside the `value` column");
    }
    for row in [
        "add,insn,,,0x0800,C.BSTART.STDadd,data,,T#1[0],0x11,",
        "add,insn,,,0x0800,add,fault,,,DataPage,",
        "add,insn,,,0x0800,add,reset,,,,",
        "add,flags,,,none,\"add,data,,T#1[0],0x11\"",
        ",,,,,add,flags,,,NX",
    ] {
        replay(",note", row)
            .assert_status(2)
            .assert_contains("add.csv:7:")
            .assert_contains("row is in this row's note");
    }
    replay(",noteadd,gpr,,a0,0x1,", "")
        .assert_status(2)
        .assert_contains("add.csv:1:")
        .assert_contains("`gpr` row");
    for (header, row) in [
        (",note", "add,data,,T#1[0],0x19,0x19 is 25"),
        (",note", "add,data,,T#1[0],0x19,25"),
        (",address,note", "add,data,,T#1[0],0x19,0x1000,"),
        (",note", "add,insn,,,0x0800,then map, data, flags, abort, reset,,,"),
    ] {
        replay(header, row).assert_status(0);
    }
}

#[test]
fn junit_has_failure_text_a_stable_name_and_valid_characters() {
    let scratch = ScratchDirectory::new();
    let program = std::fs::read_to_string(get_repo_path("tests/designs/program.s")).unwrap();
    scratch.write_file("a\u{ffff}\u{1}.s", program.replace(".test sum", ".test s\u{fffe}um"));
    run_faulty_dut(&scratch, "fatal", &["replay", "a\u{ffff}\u{1}.s", "--seed", "77", "--out", "out"])
        .assert_status(1);
    let xml = scratch.read_file("out/junit.xml");
    assert!(
        xml.contains("<testsuite name=\"pto-cosim\"") && xml.contains("name=\"seed\" value=\"77\""),
        "{xml}"
    );
    let content = xml.split_once("</failure>").unwrap().0.rsplit_once('>').unwrap().1;
    assert!(content.contains("injected fatal") && content.contains("seed 77, cycle"), "{xml}");
    assert!(!xml.contains(['\u{1}', '\u{fffe}', '\u{ffff}']), "{xml}");
}
