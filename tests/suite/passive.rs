//! Passive checking: the monitor that is bound to a core, `check --trace`, and the C library.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut};
use crate::dpi::{get_library_directory, run_c_program};
use crate::other_simulators::{build_with_verilator, create_icarus_project, run_icarus};
use std::process::Command;

fn check_trace(scratch: &ScratchDirectory, log: &str) -> CommandOutput {
    scratch.run_cli(&["check", "--trace", log, "--out", "out"])
}

#[test]
fn bound_monitor_checks_a_core_that_fetches_its_own_commands() {
    let [design, monitor, core, testbench] = [
        "tests/designs/faulty.f",
        "include/pto_monitor.f",
        "examples/passive/fetching_core.sv",
        "examples/passive/passive_example.sv",
    ]
    .map(get_repo_path);
    let library = format!("{}/libpto_cosim.so", get_library_directory());
    let arguments = ["-DPTO_TOP=faulty_core", "-F", &design, "-F", &monitor, &core, &testbench, &library];
    let (build_directory, scratch) =
        (build_with_verilator("passive_example", &arguments), ScratchDirectory::new());
    let simulate = |fault: &str| {
        let mut command = Command::new(build_directory.path().join("Vtop"));
        command.current_dir(scratch.get_path("")).args([&format!("+fault={fault}"), "+pto_log=run.log"]);
        CommandOutput::capture(&mut command)
    };

    simulate("").assert_status(0).assert_contains("PASS: 48 commands, 9 blocks and 72 elements");
    check_trace(&scratch, "run.log").assert_status(0).assert_contains("Compared 9 blocks and 72 elements");

    for (fault, field) in [
        ("wrong-bit", "element"),
        ("fault-address", "fault address"),
        ("wrong-store", "stored data"),
        ("missing-store", "missing store"),
        ("stray-read", "stray read"),
        ("descriptor", "descriptor"),
    ] {
        let output = simulate(fault).assert_contains(&format!(": {field}"));
        assert!(!output.stdout.contains("PASS"), "{fault}");
        let replay = ["replay", "pto-mismatch.csv", "--out", "out"];
        run_faulty_dut(&scratch, fault, &replay).assert_status(1).assert_contains(&format!("trace: {field}"));
        run_faulty_dut(&scratch, "", &replay).assert_status(0);
    }
    assert!(!simulate("dropped-commit").stdout.contains("PASS"));
    assert!(!simulate("stall").assert_contains("the end of the trace").stdout.contains("PASS"));
}

#[test]
fn check_needs_no_vectors_for_a_trace() {
    let scratch = create_icarus_project();
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    check_trace(&scratch, "run.log")
        .assert_status(0)
        .assert_contains("taken from the trace's responses")
        .assert_last_line("2 passed, 0 failed");

    let log = scratch.read_file("run.log");
    let check_lines = |lines: Vec<&str>| {
        scratch.write_file("edited.log", lines.join("\n") + "\n");
        check_trace(&scratch, "edited.log")
    };
    let remove_lines = |patterns: &[&str]| {
        check_lines(log.lines().filter(|line| !patterns.iter().any(|p| line.contains(p))).collect())
    };
    // The memory returns other data than the DUT writes to the tile.
    scratch.write_file("edited.log", log.replacen("reply 0 0000006500000064", "reply 0 0000006500000066", 1));
    check_trace(&scratch, "edited.log").assert_status(1).assert_contains("element");
    run_faulty_dut(&scratch, "", &["replay", "out/failures", "--out", "replay"]).assert_status(0);
    // The DUT faults although no probe was denied.
    remove_lines(&[" probe ", " read ", " reply "]).assert_status(1).assert_contains("DataPage");
    remove_lines(&[" write "]).assert_status(1).assert_contains("missing store");
    // The last write of the store follows its retirement.
    let mut lines: Vec<_> = log.lines().map(String::from).collect();
    let write_index = lines
        .iter()
        .take_while(|line| *line != "test top")
        .collect::<Vec<_>>()
        .iter()
        .rposition(|line| line.contains(" write "))
        .unwrap();
    let write = lines.remove(write_index);
    let retire_index =
        write_index + lines[write_index..].iter().position(|line| line.contains(" retire ")).unwrap();
    let cycle = lines[retire_index].split(' ').next().unwrap();
    lines.insert(retire_index + 1, format!("{cycle} {}", write.split_once(' ').unwrap().1));
    check_lines(lines.iter().map(String::as_str).collect()).assert_status(1).assert_contains("missing store");
    scratch.write_file("posted.toml", "[design]\nposted_writes = true");
    let check_posted =
        || scratch.run_cli(&["check", "--trace", "edited.log", "--config", "posted.toml", "--out", "out"]);
    check_posted().assert_status(0);
    remove_lines(&[" write "]);
    check_posted().assert_status(1);
    remove_lines(&[" reset "]).assert_status(2).assert_contains("the trace must begin with a reset");
    check_lines(log.lines().take(30).collect()).assert_status(2).assert_contains("the log is truncated");
    let header = ["pto-log 1", "design core", "ports 8"];
    check_lines([&header[..], &["end 0"]].concat()).assert_status(2);
    check_lines([&header[..], &["test idle", "4 reset 1", "90 done", "end 1"]].concat())
        .assert_status(2)
        .assert_contains("compared no commands");
    let release =
        ["test release", "4 reset 1", "5 cmd 0 2 0 0", "6 retire 0 0 0 0 0 0 0 0", "9 done", "end 1"];
    check_lines([&header[..], &release].concat()).assert_status(2).assert_contains("edited.log:7");
}

#[test]
fn c_library_compares_typed_events() {
    // A load of one U32 element on PE0. `mode` 1 corrupts the tile write, 2 omits the read, and 3 the retirement.
    const PROGRAM: &str = r#"
        #include "pto_model.h"
        #include <stdio.h>
        static void check_load(int mode) {
            const uint32_t words[] = {0xc8011181, 0x0008e213, 1};
            const uint8_t beat[8] = {mode == 2 ? 0 : 7}, wrong_beat[8] = {6}, mask = 15;
            const pto_request read = {.tag = 42};
            const pto_tile_write write = {.tag = 42, .mask = &mask, .data = mode == 1 ? wrong_beat : beat};
            pto_model *model = pto_new_configured(1, NULL);
            pto_checker *checker = pto_checker_new(1, 8, 0, NULL, "dump.csv");
            pto_retire retire;
            pto_map(model, 0, 8, PTO_READ);
            pto_check_reset(checker, 4, 0);
            for (int i = 0; i < 3; i++) {
                pto_step(model, PTO_INSTRUCTION, 1, words[i], &retire);
                pto_check_command(checker, 10 * i + 5, 40 + i, PTO_INSTRUCTION, 1, words[i]);
                if (i == 2 && mode != 2) {
                    pto_check_request(checker, 26, &read);
                    pto_check_response(checker, 27, 0, beat);
                }
                if (i == 2) pto_check_tile_write(checker, 28, &write);
                if (i < 2 || mode != 3) pto_check_retirement(checker, 10 * i + 9, 40 + i, &retire, NULL);
            }
            const int status = pto_check_finish(checker, 30);
            printf("%d %s\n", status, status ? pto_error() : pto_checker_summary(checker));
            pto_checker_free(checker);
            pto_free(model);
        }
        int main(void) {
            for (int mode = 0; mode < 4; mode++) check_load(mode);
            if (!pto_checker_new(1, 9, 0, NULL, NULL)) puts(pto_error());
            if (!pto_checker_new(1, 8, 0, "missing.toml", NULL)) puts(pto_error());
            pto_checker *checker = pto_checker_new(2, 8, 0, NULL, NULL);
            pto_check_reset(checker, 4, 0);
            printf("%d\n", pto_check_finish(checker, 9));
        }"#;
    run_c_program(&ScratchDirectory::new(), PROGRAM)
        .assert_contains("0 3 commands, 1 blocks and 1 elements agree")
        .assert_contains("1 pto_check_finish: mismatch in cycle 29: element at PE0")
        .assert_contains("1 pto_check_finish: mismatch in cycle 29: missing read at address 0x0")
        .assert_contains("1 pto_check_finish: mismatch in cycle 30: no progress")
        .assert_contains("not 9")
        .assert_contains("cannot access missing.toml")
        .assert_last_line("-1");
}
