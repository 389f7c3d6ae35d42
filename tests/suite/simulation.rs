//! Simulation accuracy: handshakes, `initial` blocks, reset, power-up state, extra inputs and code coverage.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut};
use crate::other_simulators::{create_icarus_project, run_check, run_icarus};
use std::collections::BTreeSet;

/// Runs a subcommand on `instrumented_core`, with results in `output_directory`.
fn run_instrumented(scratch: &ScratchDirectory, output_directory: &str, arguments: &[&str]) -> CommandOutput {
    let (file_list, config) =
        (get_repo_path("tests/designs/instrumented.f"), get_repo_path("examples/mini/mini.toml"));
    let design = ["--config", &config, "--rtl", &file_list, "--top", "instrumented_core"];
    let options = ["--out", output_directory, "--shrink-time", "0"];
    let waves: &[&str] = if arguments.contains(&"--waves") { &[] } else { &["--no-waves"] };
    scratch.run_cli(&[arguments, &design, &options, waves].concat())
}

fn read_first_failure(scratch: &ScratchDirectory, output_directory: &str) -> serde_json::Value {
    let test_log = scratch.read_file(&format!("{output_directory}/tests.jsonl"));
    let results = test_log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    results.map(|result| result["verdict"]["failed"].clone()).find(|failure| !failure.is_null()).unwrap()
}

#[test]
fn a_valid_that_waits_for_ready_fails_a_random_run_and_its_dump() {
    let config = get_repo_path("examples/mini/mini.toml");
    for (fault, port) in [
        ("retire-waits", "ret_ready_i"),
        ("retire-waits-registered", "ret_ready_i"),
        ("request-waits", "mem_req_ready_i"),
        ("request-waits-registered", "mem_req_ready_i"),
    ] {
        let scratch = ScratchDirectory::new();
        let run = ["run", "--config", &config, "--tests", "8", "--test", "random-*", "--out", "out"];
        run_faulty_dut(&scratch, fault, &run)
            .assert_status(1)
            .assert_contains(&format!("valid stayed low until {port} was high"));
        let dump = scratch.list_directory("out/failures").remove(0);
        assert!(scratch.read_file(&dump).contains("ready=after-valid"));
        run_faulty_dut(&scratch, fault, &["replay", &dump, "--seed", "99"])
            .assert_status(1)
            .assert_contains(&format!("until {port} was high"));
        run_faulty_dut(&scratch, "", &["replay", &dump]).assert_status(0);
    }
}

#[test]
fn testbench_ready_timing_matches_lockstep_and_deadlock_is_reported() {
    let scratch = create_icarus_project();
    scratch.replace_text("vectors.csv", "latency=3", "latency=3 ready=after-valid");
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch).assert_status(0);
    let trace = run_faulty_dut(&scratch, "", &["replay", "vectors.csv", "--test", "sum", "--trace"])
        .assert_status(0)
        .stdout;
    let cycles: Vec<_> =
        trace.lines().filter_map(|line| line.strip_prefix("sum cycle ")?.split(':').next()).collect();
    let log = scratch.read_file("run.log");
    assert_eq!(cycles.len(), 4);
    assert!(cycles.iter().all(|cycle| log.contains(&format!("\n{cycle} retire "))), "{cycles:?}");

    scratch.replace_text(
        "mini/mini_core.sv",
        "ret_valid_o = state_q == Retire",
        "ret_valid_o = state_q == Retire && ret_ready_i",
    );
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch)
        .assert_status(1)
        .assert_contains("valid stayed low until ret_ready_i was high")
        .assert_last_line("1 passed, 1 failed");
}

#[test]
fn gen_exports_tests_whose_ready_waits_for_valid() {
    let scratch = ScratchDirectory::new();
    scratch
        .run_cli(&[
            "gen",
            "--config",
            &get_repo_path("examples/mini/mini.toml"),
            "--tests",
            "8",
            "--out",
            "vec",
        ])
        .assert_status(0);
    assert!((1..8).contains(&scratch.read_file("vec/random-0.csv").matches("ready=after-valid").count()));
}

#[test]
fn an_unrequested_read_back_response_fails_under_icarus() {
    let scratch = create_icarus_project();
    let valid = "peek_rsp_valid_o = state_q == Peek";
    scratch.replace_text("mini/mini_core.sv", valid, &format!("{valid} || state_q == Retire"));
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch)
        .assert_status(1)
        .assert_contains("no read-back request is outstanding")
        .assert_last_line("0 passed, 2 failed");
}

#[test]
fn the_testbench_resets_a_register_behind_a_closed_clock_gate() {
    let scratch = create_icarus_project();
    let register = "logic [4:0] flags_q;\nwire gated_clk = clk_i && 1'b0;\n\
                    always @(posedge gated_clk or negedge rst_ni) flags_q <= rst_ni ? 5'd1 : 5'd0;\n\
                    assign ret_flags_o = flags_q;";
    scratch.replace_text("mini/mini_core.sv", "assign ret_flags_o = 5'd0;", register);
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch).assert_status(0);
}

#[test]
fn assertions_in_initial_blocks_fire() {
    for (plusarg, message) in [
        ("+check=initial", "top-level initial assertion"),
        ("+check=nested-initial", "nested initial assertion"),
    ] {
        let replay = ["replay", &get_repo_path("tests/designs/program.s"), "--plusarg", plusarg];
        run_instrumented(&ScratchDirectory::new(), "out", &replay)
            .assert_status(1)
            .assert_contains(message)
            .assert_last_line("0 passed, 2 failed");
    }
}

/// The DUT's own assertions check the gated register, the extra inputs and the power-up state.
#[test]
fn reset_has_a_falling_edge_and_extra_inputs_are_zero() {
    let scratch = ScratchDirectory::new();
    run_instrumented(&scratch, "out", &["replay", &get_repo_path("tests/designs/program.s")])
        .assert_status(0);
}

#[test]
fn a_power_up_value_depends_only_on_the_seed_and_the_variable() {
    let scratch = ScratchDirectory::new();
    let read_state = |output_directory: &str, arguments: &[&str]| {
        run_instrumented(
            &scratch,
            output_directory,
            &[arguments, &["--plusarg", "+check=power-up"]].concat(),
        )
        .assert_status(1);
        let output = read_first_failure(&scratch, output_directory)["output"].as_str().unwrap().to_owned();
        let values = output.split_once("state: ").unwrap().1.lines().next().unwrap();
        values.split(' ').map(String::from).collect::<Vec<_>>()
    };
    let run = ["run", "--test", "random-0"];
    let expected = read_state("plain", &run);
    assert_eq!(read_state("waves", &["replay", "plain/failures", "--waves"]), expected);
    assert_eq!(read_state("coverage", &[&run[..], &["--code-coverage"]].concat()), expected);
    assert_eq!(read_state("edited", &[&run[..], &["-G", "HasUnrelatedState=1"]].concat()), expected);
    let reseeded = read_state("reseeded", &[&run[..], &["--seed", "2"]].concat());
    assert_eq!(expected.iter().chain(&reseeded).collect::<BTreeSet<_>>().len(), 18);
}

#[test]
fn line_coverage_counts_only_statements_that_ran_after_power_up() {
    let scratch = ScratchDirectory::new();
    run_instrumented(&scratch, "out", &["run", "--test", "random-0", "--code-coverage"])
        .assert_status(0)
        .assert_contains("functions in packages are not instrumented");
    assert!(scratch.read_file("out/report.html").contains("functions in packages are not instrumented"));
    let lcov = scratch.read_file("out/coverage.info");
    let records = lcov.split_once("instrumented_core.sv\n").unwrap().1.split_once("end_of_record").unwrap().0;
    let source = std::fs::read_to_string(get_repo_path("tests/designs/instrumented_core.sv")).unwrap();
    let marked_lines: Vec<_> =
        (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("COVERED")).collect();
    assert_eq!(marked_lines.len(), 7);
    for (number, line) in marked_lines {
        let count = records.lines().find_map(|record| record.strip_prefix(&format!("DA:{number},"))).unwrap();
        assert_eq!(count == "0", line.ends_with("NOT COVERED"), "line {number} has count {count}: {line}");
    }
}
