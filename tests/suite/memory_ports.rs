//! The example DUT with posted writes, without probes, and with an AXI port for each PE.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};

const POSTED: &str = "posted_writes = true";
const PROBES: &str = "ports = { mem_req_len_o = 'span' }";
const SMALL_RUN: &[&str] = &["run", "--tests", "40"];

/// Runs a subcommand on `top`, whose `[design]` table also has `settings`.
fn run_on_design(top: &str, settings: &[&str], args: &[&str]) -> CommandOutput {
    let scratch = ScratchDirectory::new();
    let example = std::fs::read_to_string(get_repo_path("examples/mini/mini.toml")).unwrap();
    let stimulus = example[example.find("[stimulus]").unwrap()..].split("\n\n").next().unwrap();
    let (list, settings) = (get_repo_path("tests/designs/memory.f"), settings.join("\n"));
    scratch.write_file(
        "core.toml",
        format!("[design]\nrtl = {list:?}\ntop = {top:?}\n{settings}\n{stimulus}\nmax_bytes = 512"),
    );
    scratch.run_cli(&[args, &["--config", "core.toml", "--no-waves", "--shrink-time", "0"]].concat())
}

fn replay_store_then_load(top: &str, settings: &[&str], plusargs: &[&str]) -> CommandOutput {
    let path = get_repo_path("tests/designs/store_then_load.s");
    let plusargs = plusargs.iter().flat_map(|&plusarg| ["--plusarg", plusarg]);
    run_on_design(top, settings, &["replay", &path].into_iter().chain(plusargs).collect::<Vec<_>>())
}

#[test]
fn register_slice_passes_only_with_posted_writes() {
    replay_store_then_load("posted_core", &[PROBES], &[]).assert_status(1).assert_contains("missing store");
    replay_store_then_load("posted_core", &[POSTED, PROBES], &[]).assert_last_line("2 passed, 0 failed");
    run_on_design("posted_core", &[POSTED, PROBES], SMALL_RUN)
        .assert_status(0)
        .assert_contains("A store may reach memory after its retirement");
}

#[test]
fn lost_and_late_posted_writes_fail_in_the_storing_block() {
    for (plusarg, field) in [("+fault=lost-write", "late store"), ("+fault=late-write", "late store")] {
        let output = replay_store_then_load("posted_core", &[POSTED, PROBES], &[plusarg]);
        output.assert_last_line("0 passed, 2 failed").assert_contains(field).assert_contains("in TSTORE U32");
    }
    let program = get_repo_path("tests/designs/program.s");
    let replay_program = |plusarg| {
        run_on_design("posted_core", &[POSTED, PROBES], &["replay", &program, "--plusarg", plusarg])
    };
    replay_program("+fault=lost-write")
        .assert_status(1)
        .assert_contains("not stored within 1024 idle cycles");
    // No later access overtakes these writes, and they arrive before the timeout.
    replay_program("+fault=late-write").assert_last_line("2 passed, 0 failed");
}

#[test]
fn design_without_probes_gets_no_page_fault() {
    let settings = [POSTED, "plusargs = ['+fault=no-probes']"];
    run_on_design("posted_core", &settings, SMALL_RUN)
        .assert_status(0)
        .assert_contains("No test has a DataPage fault");
    run_on_design("posted_core", &settings, &["replay", &get_repo_path("tests/designs/program.s")])
        .assert_contains("1 excluded")
        .assert_last_line("1 passed, 0 failed");
    replay_store_then_load("posted_core", &[POSTED], &[])
        .assert_status(1)
        .assert_contains("expected  no probe");
}

#[test]
fn axi_port_for_each_pe_passes() {
    run_on_design("bridged_core", &[], SMALL_RUN)
        .assert_status(0)
        .assert_contains("4 x AXI4 with 64 address bits");
    run_on_design("bridged_core", &[POSTED, "plusargs = ['+posted']"], SMALL_RUN).assert_status(0);
}

#[test]
fn posted_axi_writes_must_be_declared_and_ordered() {
    replay_store_then_load("bridged_core", &[], &["+posted"]).assert_last_line("0 passed, 2 failed");
    replay_store_then_load("bridged_core", &[POSTED], &["+posted", "+unordered"])
        .assert_contains("FAIL other-pe: late store")
        .assert_last_line("1 passed, 1 failed");
}
