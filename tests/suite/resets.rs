//! Resets with commands in flight.

use crate::common::{ScratchDirectory, get_repo_path, run_faulty_dut, run_with_triage};
use crate::other_simulators::{create_icarus_project, export_vectors, run_check, run_icarus};

const LOAD_BLOCK: &str =
    "BSTART.TLOAD U32; C.B.DIMI 32, ->lb0; B.IOR [a0]; B.IOT mask=1000, last, ->t<128B>; BSTOP";

/// Returns a test for each of `delays`, in which a reset interrupts a store, and a load then reads that memory.
fn format_preempted_stores(delays: &[u32]) -> String {
    let format_test = |delay| {
        format!(
            ".test after-{delay}\n.stalls command=0 retire=50 memory=30 latency=3\n.map 0 0x100 rw\n\
             .mem 0 U32 1..64\n{LOAD_BLOCK}\n.gpr a0 0x80\n\
             BSTART.TSTORE U32; B.IOR [a0]; B.IOT t#1, mask=1000, last\n\
             .preempt after={delay} length=5\nBSTOP\n.gpr a1 7\n.reset\n\
             .gpr a0 0x80\n{LOAD_BLOCK}\n.data T#1[0] U32 33..64\n"
        )
    };
    delays.iter().map(format_test).collect()
}

const DELAYS: [u32; 8] = [0, 1, 3, 7, 20, 31, 42, 5000];

#[test]
fn preempted_commands_are_undone_and_not_counted_in_lockstep_and_in_logs() {
    let scratch = create_icarus_project();
    export_vectors(&scratch, &format_preempted_stores(&DELAYS));
    run_faulty_dut(&scratch, "", &["replay", "vectors.csv", "--out", "lockstep"]).assert_status(0);
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch).assert_status(0).assert_last_line("8 passed, 0 failed");
    for output_directory in ["lockstep", "out"] {
        assert_eq!(
            scratch.read_json(&format!("{output_directory}/results.json"))["blocks"],
            2 * DELAYS.len()
        );
        assert!(!scratch.read_hit_bins(output_directory).contains("TSTORE U32"));
    }
    assert!(scratch.read_hit_bins("lockstep").contains("a reset of more than four cycles while a store"));
    // A store has 16 beats, so some tests must have logged only a part of them.
    let log = scratch.read_file("run.log");
    assert!(log.split("\ntest ").any(|test| (1..16).contains(&test.matches(" write ").count())));
}

#[test]
fn state_that_survives_a_reset_fails_and_shrinks() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("resets.s", format_preempted_stores(&DELAYS));
    run_with_triage(&scratch, "unreset-busy-flag", &["replay", "resets.s", "--out", "out", "--no-waves"])
        .assert_status(1);
    let dumps = scratch.list_directory("out/failures");
    let shrunk_dump = dumps.iter().find(|name| name.contains("shrunk")).unwrap();
    assert!(scratch.read_file(shrunk_dump).contains(" length=4"));
    run_faulty_dut(&scratch, "unreset-busy-flag", &["replay", shrunk_dump, "--out", "again"])
        .assert_status(1);
    run_faulty_dut(&scratch, "", &["replay", shrunk_dump, "--out", "fixed"]).assert_status(0);
}

#[test]
fn resets_in_flight_are_on_by_default_and_their_exclusion_is_reported() {
    let scratch = ScratchDirectory::new();
    let mini = std::fs::read_to_string(get_repo_path("examples/mini/mini.toml")).unwrap();
    scratch.write_file("default.toml", &mini);
    scratch.write_file("idle.toml", mini.replace("[stimulus]", "[stimulus]\nresets_in_flight = false"));
    let run_with_config = |config| {
        let arguments = ["run", "--config", config, "--test", "random-2", "--test", "random-18"];
        run_faulty_dut(&scratch, "unreset-busy-flag", &arguments)
    };
    run_with_config("default.toml").assert_status(1);
    run_with_config("idle.toml")
        .assert_status(0)
        .assert_contains("Not generated: resets with commands in flight");
}

#[test]
fn rejects_malformed_preemption_windows() {
    let scratch = ScratchDirectory::new();
    for (rows, message) in [
        (".preempt after=1 length=3\n.reset", "bad.s:2"),
        (".preempt after=1 length=4", "bad.s:2: `preempt` has no `reset`"),
        (".preempt after=1 length=4\n.map 0 8 r\n.reset", "bad.s:3: only commands are allowed"),
    ] {
        scratch.write_file("bad.s", format!("BSTART.STD FALL\n{rows}\n"));
        scratch.run_cli(&["replay", "bad.s", "--model-only"]).assert_status(2).assert_contains(message);
    }
}
