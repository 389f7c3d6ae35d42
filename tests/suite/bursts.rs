//! Bursts and uniform power-up states: their lengths, replay, shrinking, coverage and export.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut, run_with_triage};
use crate::other_simulators::{create_icarus_project, export_vectors, run_check, run_icarus};

const KINDS: [&str; 9] =
    ["command", "block", "reset", "retire", "read", "write", "probe", "response", "read-back"];
const NO_RATES: &str = "command=0 retire=0 memory=0 latency=0";

/// Returns the first test of `program.s`, with `stalls` as the value of its `stalls` row.
fn build_program(stalls: &str) -> String {
    let program = std::fs::read_to_string(get_repo_path("tests/designs/program.s")).unwrap();
    let first_test = &program[..program.find("# This test has no TADD").unwrap()];
    // The `BSTOP` gives a `block` burst a position before the last block.
    first_test
        .replace("BSTART.TSTORE", "BSTOP\nBSTART.TSTORE")
        .replace("command=20 retire=50 memory=50 latency=3", stalls)
}

fn format_single_burst(kind: &str, cycles: u32) -> String {
    format!("{NO_RATES} burst={kind} pe=all cycles={cycles} spread=1 skip=0 every=1 count=1")
}

/// Replays `path` on a DUT that stops when a stall of `kind` lasts `limit` cycles.
fn replay_with_limit(
    scratch: &ScratchDirectory,
    path: &str,
    kind: &str,
    limit: u32,
    output: &str,
) -> CommandOutput {
    let plusarg = format!("+stall_limit={limit}");
    run_faulty_dut(
        scratch,
        &format!("long-{kind}"),
        &["replay", path, "--plusarg", &plusarg, "--out", output],
    )
}

fn read_first_result(scratch: &ScratchDirectory, output_directory: &str) -> serde_json::Value {
    let test_log = scratch.read_file(&format!("{output_directory}/tests.jsonl"));
    serde_json::from_str(test_log.lines().next().unwrap()).unwrap()
}

#[test]
fn each_burst_lasts_its_length_and_its_dump_fails_in_the_same_cycle() {
    for kind in KINDS {
        let scratch = ScratchDirectory::new();
        scratch.write_file("test.s", build_program(&format_single_burst(kind, 300)));
        replay_with_limit(&scratch, "test.s", kind, 301, "longer").assert_status(0);
        replay_with_limit(&scratch, "test.s", kind, 300, "out").assert_status(1);
        replay_with_limit(&scratch, "out/failures", kind, 300, "again").assert_status(1);
        let [original, replayed] = ["out", "again"].map(|output| read_first_result(&scratch, output));
        assert_eq!(original["verdict"], replayed["verdict"], "{kind}");
    }
}

#[test]
fn timeouts_exclude_bursts_and_still_expire() {
    let scratch = ScratchDirectory::new();
    for kind in ["command", "write", "response", "read-back"] {
        scratch.write_file("test.s", build_program(&format_single_burst(kind, 25_000)));
        run_faulty_dut(&scratch, "", &["replay", "test.s", "--out", "out"]).assert_status(0);
    }
    scratch.write_file("test.s", build_program(&format_single_burst("write", 300)));
    run_faulty_dut(&scratch, "stall", &["replay", "test.s", "--out", "out"])
        .assert_status(1)
        .assert_contains("no progress");
    run_faulty_dut(&scratch, "request-waits", &["replay", "test.s", "--out", "out"])
        .assert_status(1)
        .assert_contains("valid stayed low until mem_req_ready_i was high");
}

#[test]
fn first_random_tests_have_long_bursts_and_uniform_power_up() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/mini/mini.toml"));
    let run_tests = |fault: &str, options: &[&str]| {
        let arguments = ["run", "--config", &config, "--test", "random-*", "--tests", "8", "--out", "out"];
        run_faulty_dut(&scratch, fault, &[&arguments, options].concat())
    };
    run_tests("long-retire", &["--plusarg", "+stall_limit=4097", "--no-stalls"]).assert_status(0);
    run_tests("long-retire", &["--plusarg", "+stall_limit=4097"]).assert_status(1);
    for state in ["zeros", "ones"] {
        run_tests(state, &[]).assert_status(1).assert_last_line("7 passed, 1 failed");
        run_faulty_dut(&scratch, state, &["replay", "out/failures", "--out", "again"]).assert_status(1);
    }
}

#[test]
fn shrinking_leaves_one_minimal_burst_and_deletes_steps() {
    let scratch = ScratchDirectory::new();
    let stalls = "command=20 retire=5 memory=50 latency=3 burst=retire pe=all cycles=900 spread=4 skip=20 every=3 count=2";
    scratch.write_file("test.s", build_program(stalls));
    let arguments = ["replay", "test.s", "--plusarg", "+stall_limit=100", "--no-waves", "--out", "out"];
    run_with_triage(&scratch, "long-retire", &arguments).assert_status(1);
    let dumps = scratch.list_directory("out/failures");
    let shrunk = scratch.read_file(dumps.iter().find(|name| name.ends_with("shrunk.csv")).unwrap());
    assert!(shrunk.contains(&format_single_burst("retire", 100)), "{shrunk}");
    assert_eq!(shrunk.matches(",insn,").count(), 1, "{shrunk}");
}

#[test]
fn burst_bin_needs_a_later_retirement() {
    let scratch = ScratchDirectory::new();
    for (skip, is_hit) in [(0, true), (1, false)] {
        let stalls = format_single_burst("command", 300).replace("skip=0", &format!("skip={skip}"));
        scratch.write_file("test.s", format!(".test idle\n.stalls {stalls}\nBSTART.STD FALL\nBSTOP\n"));
        run_faulty_dut(&scratch, "", &["replay", "test.s", "--out", "out"]).assert_status(0);
        let counts = scratch.read_hit_bins("out");
        assert_eq!(counts.contains("idle inside a block for 256 to 1023 cycles"), is_hit);
        assert!(!counts.contains("idle between blocks"));
    }
}

#[test]
fn standalone_testbench_stalls_the_same_cycles() {
    let (scratch, mut program) = (create_icarus_project(), String::new());
    for kind in &KINDS[..8] {
        let (pe, skip) =
            (if *kind == "write" { "1" } else { "all" }, u8::from(!["reset", "block"].contains(kind)));
        let stalls = format!(
            "command=20 retire=10 memory=30 latency=3 burst={kind} pe={pe} cycles=520 spread=2 skip={skip} every=2 count=2"
        );
        program += &build_program(&stalls).replace(".test sum", &format!(".test {kind}"));
    }
    program += &build_program(&format_single_burst("read-back", 520));
    export_vectors(&scratch, &program);
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch).assert_status(0).assert_last_line("9 passed, 0 failed");
    let trace = run_faulty_dut(&scratch, "", &["replay", "vectors.csv", "--trace", "--out", "lockstep"]);
    let log = scratch.read_file("run.log");
    let commits: Vec<_> =
        trace.stdout.lines().filter_map(|line| line.split_once(':')?.0.split_once(" cycle ")).collect();
    assert_eq!(commits.len(), 9 * 4);
    for (name, cycle) in commits {
        let records = log.split(&format!("\ntest {name}\n")).nth(1).unwrap().split(" done\n").next().unwrap();
        assert!(records.contains(&format!("\n{cycle} retire ")), "{name} has no retirement in cycle {cycle}");
    }
    let peek_cycles: Vec<u32> = (log.split("\ntest sum\n").nth(1).unwrap().lines())
        .filter_map(|line| line.split_once(" peek ")?.0.parse().ok())
        .collect();
    assert_eq!(peek_cycles[1] - peek_cycles[0], 521);
}

#[test]
fn invalid_burst_settings_are_rejected() {
    let (scratch, valid) = (ScratchDirectory::new(), format_single_burst("retire", 9));
    for (from, to, message) in [
        ("every=1", "every=0", "`every=` must be at least 1"),
        ("pe=all", "pe=1", "`burst=retire` needs `pe=all`"),
        (" count=1", "", "`count=` is missing"),
        ("burst=retire", "burst=tile", "unknown burst"),
    ] {
        scratch.write_file("test.s", build_program(&valid.replace(from, to)));
        scratch.run_cli(&["replay", "test.s", "--model-only"]).assert_status(2).assert_contains(message);
    }
}
