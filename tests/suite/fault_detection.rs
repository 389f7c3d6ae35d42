//! Each injected DUT fault must fail with the expected mismatch field, and produce a replayable dump.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut};

fn replay_with_fault(scratch: &ScratchDirectory, fault: &str) -> CommandOutput {
    run_faulty_dut(
        scratch,
        fault,
        &[
            "replay",
            &get_repo_path("tests/designs/program.s"),
            "--out",
            "out",
            "--jobs",
            "1",
            "--timeout",
            "2",
        ],
    )
}

fn read_first_failure(scratch: &ScratchDirectory, output_directory: &str) -> serde_json::Value {
    let test_log = scratch.read_file(&format!("{output_directory}/tests.jsonl"));
    serde_json::from_str::<serde_json::Value>(test_log.lines().next().unwrap()).unwrap()["verdict"]["failed"]
        .clone()
}

/// Asserts that `fault` fails the first test with a mismatch in one of `fields`, and that the run continues.
/// The dump must reproduce the same failure in the same cycle with another seed, and pass without `fault`.
#[track_caller]
fn assert_fault_detected(fault: &str, fields: &[&str]) -> CommandOutput {
    let scratch = ScratchDirectory::new();
    let output = replay_with_fault(&scratch, fault).assert_status(1);
    let (failure, results) = (read_first_failure(&scratch, "out"), scratch.read_json("out/results.json"));
    assert!(fields.contains(&failure["mismatch"]["field"].as_str().unwrap()), "{}", output.stdout);
    assert_eq!(results["passed"].as_u64().unwrap() + results["failed"].as_u64().unwrap(), 2);

    let dump = scratch
        .list_directory("out/failures")
        .into_iter()
        .find(|name| name.contains("/sum") && !name.contains("shrunk"));
    let dump = dump.unwrap();
    run_faulty_dut(&scratch, fault, &["replay", &dump, "--out", "again", "--seed", "99", "--timeout", "2"])
        .assert_status(1);
    assert_eq!(read_first_failure(&scratch, "again"), failure);
    run_faulty_dut(&scratch, "", &["replay", &dump, "--out", "fixed"])
        .assert_status(0)
        .assert_last_line("1 passed, 0 failed");
    output
}

macro_rules! define_fault_tests {
    ($($test:ident: $fault:literal => $($field:ident)|+ $(, $text:literal)?;)*) => {$(
        #[test]
        fn $test() {
            assert_fault_detected($fault, &[$(stringify!($field)),+])$(.assert_contains($text))?;
        }
    )*};
}

define_fault_tests! {
    detects_dropped_commit: "dropped-commit" => Retirement;
    detects_repeated_commit: "repeated-commit" => Retirement;
    detects_commit_before_its_writes: "early-commit" => MissingWrite, "not written before the commit";
    detects_write_by_an_unselected_pe: "unselected-write" => StrayWrite, "PE3";
    detects_write_past_the_tile: "write-past-end" => StrayWrite;
    detects_unexpected_store: "stray-store" => StrayStore;
    detects_missing_store: "missing-store" => MissingStore, "address 0x1080";
    detects_wrong_store: "wrong-store" => Store, "address 0x1080";
    detects_read_outside_the_footprint: "stray-read" => StrayRead;
    detects_wrong_acquire_bit: "ordering" => Ordering, "aq=1";
    detects_store_by_a_faulted_block: "faulted-store" => StrayStore | Handshake;
    detects_tile_from_a_faulted_block: "faulted-publish" => Descriptor;
    detects_flag_from_a_faulted_block: "faulted-flags" => Flags;
    detects_wrong_fault_address: "fault-address" => FaultAddress, "0x5004";
    detects_unsupported_where_the_model_executes: "unsupported" => Outcome, "Unsupported";
    detects_wrong_open_block: "open-block" => OpenBlock;
    detects_wrong_descriptor: "descriptor" => Descriptor, "valid=3x3";
    detects_retirement_change_while_stalled: "unstable-retire" => Handshake;
    detects_request_change_while_stalled: "unstable-request" => Handshake;
    detects_storage_corruption: "corrupt-storage" => ReadBack, "PE1";
    detects_unexpected_tile: "extra-tile" => ReadBack, "no tile";
    detects_unrequested_read_back_response: "spurious-peek" => Handshake, "peek_rsp_valid_o";
    detects_read_back_response_in_the_cycle_of_its_request: "immediate-peek" => Handshake, "peek_rsp_valid_o";
    detects_contract_version_change: "changing-contract" => Handshake, "contract_o";
    detects_stall: "stall" => Hang, "1 passed, 1 failed";
    detects_livelock: "livelock" => Hang, "1 passed, 1 failed";
    detects_finish: "finish" => Stop, "$finish";
    detects_fatal: "fatal" => Stop, "injected fatal";
    detects_assertion: "assertion" => Stop, "injected_a";
    detects_error_in_a_final_block: "final-error" => Stop, "injected error";
    detects_evaluation_timeout: "spin" => Spin, "1 passed, 1 failed";
    detects_crash: "crash" => Crash, "1 passed, 1 failed";
    detects_exit_with_status_zero: "exit" => Crash, "1 passed, 1 failed";
}

#[test]
fn single_bit_mismatch_is_reported_with_its_operands() {
    let output = assert_fault_detected("wrong-bit", &["Element"]);
    let expected_texts = [
        "BSTART.VEC TADD, U32",
        "PE2 U#1 row 0 column 1",
        "0x0000006d (109)  T#1",
        "0x000000da (218)",
        "0x000000db (219)",
    ];
    expected_texts
        .iter()
        .fold(output, |output, text| output.assert_contains(text))
        .assert_last_line("1 passed, 1 failed");
}

#[test]
fn correct_dut_passes_with_any_value_in_undefined_padding() {
    for fault in ["", "padding-garbage"] {
        replay_with_fault(&ScratchDirectory::new(), fault)
            .assert_status(0)
            .assert_contains("decoded fields")
            .assert_last_line("2 passed, 0 failed");
    }
}

#[test]
fn a_dump_keeps_the_power_up_state() {
    let (scratch, program) = (ScratchDirectory::new(), "program.s");
    // A test that specifies any timing setting gets no randomised settings, so `.stalls` is removed.
    scratch.write_file(program, std::fs::read(get_repo_path("tests/designs/program.s")).unwrap());
    scratch.replace_text(program, ".stalls", "#");
    let seeds: Vec<_> = (1..=12).map(|seed| seed.to_string()).collect();
    let fails = |seed: &&String| {
        run_faulty_dut(&scratch, "power-up", &["replay", program, "--seed", seed, "--out", seed]).status
            == Some(1)
    };
    let (failing, passing): (Vec<_>, Vec<_>) = seeds.iter().partition(fails);
    let dumps = format!("{}/failures", failing[0]);
    run_faulty_dut(&scratch, "power-up", &["replay", &dumps, "--seed", passing[0], "--out", "again"])
        .assert_status(1)
        .assert_contains("0 passed");
}

#[test]
fn run_without_comparisons_fails() {
    let scratch = ScratchDirectory::new();
    run_faulty_dut(&scratch, "", &["run", "--test", "random-0", "--shard", "1/2", "--out", "out"])
        .assert_status(2)
        .assert_contains("nothing was compared");
    assert_eq!(scratch.read_json("out/results.json")["verdict"], "error");
    std::fs::create_dir(scratch.get_path("empty")).unwrap();
    scratch.run_cli(&["replay", "empty"]).assert_status(2).assert_contains("no vector files");
}

#[test]
fn an_unexpected_unsupported_is_never_a_pass() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("matrix.csv", "test,kind,pe,at,value\nm,insn,,,0x08031181\n");
    run_faulty_dut(&scratch, "", &["replay", "matrix.csv", "--out", "out"])
        .assert_status(2)
        .assert_last_line("0 passed, 0 failed");
    assert_eq!(scratch.read_json("out/results.json")["unsupported"], 1);
}

#[test]
fn wrong_expectation_fails_and_run_continues_after_a_malformed_file() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("v/program.s", std::fs::read(get_repo_path("tests/designs/program.s")).unwrap());
    scratch.replace_text("v/program.s", "216 218", "216 219");
    scratch
        .run_cli(&["replay", "v", "--model-only"])
        .assert_status(1)
        .assert_contains("program.s:24")
        .assert_last_line("1 passed, 1 failed");
    scratch.write_file("v/a.csv", "no,header\n");
    scratch
        .run_cli(&["replay", "v", "--model-only"])
        .assert_status(2)
        .assert_contains("a.csv")
        .assert_last_line("1 passed, 2 failed");
}
