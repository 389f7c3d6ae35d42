//! Signals, full disks, and non-empty output directories.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    // The 10-minute timeout allows for building the DUT on a loaded machine.
    let is_satisfied = (0..30_000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    });
    assert!(is_satisfied, "timeout while waiting for {description}");
}

fn list_child_pids(parent: &Child) -> Vec<String> {
    let tasks = std::fs::read_dir(format!("/proc/{}/task", parent.id())).unwrap();
    let lists = tasks.filter_map(|task| std::fs::read_to_string(task.unwrap().path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(String::from).collect()
}

fn is_running(pid: &String) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

#[test]
fn signal_terminates_workers_and_marks_results_incomplete() {
    let config = get_repo_path("examples/mini/mini.toml");
    for (signal, status) in [("-INT", Some(2)), ("-TERM", Some(2)), ("-KILL", None)] {
        let scratch = ScratchDirectory::new();
        let mut command = scratch.create_command(&[
            "run",
            "--config",
            &config,
            "--time",
            "1h",
            "--jobs",
            "2",
            "--no-waves",
            "--out",
            "out",
        ]);
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let test_log = || std::fs::read_to_string(scratch.get_path("out/tests.jsonl")).unwrap_or_default();
        wait_until("a passed test", || test_log().contains("random-5"));
        scratch
            .run_cli(&["run", "--out", "out"])
            .assert_status(2)
            .assert_contains("is locked by another run");
        let workers = list_child_pids(&run);
        assert_eq!(workers.len(), 2);

        assert!(Command::new("kill").args([signal, &run.id().to_string()]).status().unwrap().success());
        assert_eq!(run.wait().unwrap().code(), status);
        wait_until("the workers' end", || !workers.iter().any(is_running));
        let results = scratch.read_json("out/results.json");
        assert_eq!((&results["complete"], &results["verdict"]), (&false.into(), &"error".into()));
        assert!(status.is_none() || results["passed"] == test_log().matches("\"passed\"").count());
        scratch
            .run_cli(&["run", "--config", &config, "--test", "random-3", "--out", "out"])
            .assert_status(0)
            .assert_last_line("1 passed, 0 failed");
    }
}

#[test]
fn earlier_results_are_archived_and_unrelated_files_are_preserved() {
    let (scratch, program) = (ScratchDirectory::new(), get_repo_path("tests/designs/program.s"));
    crate::common::run_faulty_dut(&scratch, "wrong-bit", &["replay", &program, "--out", "out"])
        .assert_status(1);
    scratch.write_file("out/failures/notes.txt", "mine");
    scratch
        .run_cli(&["replay", &program, "--model-only", "--out", "out"])
        .assert_status(0)
        .assert_contains("Moved earlier files");
    assert_eq!(scratch.list_directory("out/failures"), ["out/failures/notes.txt"]);
    assert_eq!(scratch.read_json("out/.earlier/1/results.json")["failed"], 1);
    assert!(!scratch.list_directory("out/.earlier/1/failures").is_empty());

    // A run that fails to start must not leave the earlier passing `results.json`.
    scratch
        .run_cli(&["replay", &program, "--rtl", "gone.f", "--out", "out"])
        .assert_status(2)
        .assert_contains("gone.f");
    assert!(!scratch.get_path("out/results.json").exists());
}

#[test]
fn results_that_cannot_be_written_are_an_error() {
    let scratch = ScratchDirectory::new();
    // A file size limit makes a write fail, which simulates a full disk.
    let limit_script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" \"$@\"";
    let replay = ["replay", &get_repo_path("vectors/directed"), "--model-only", "--out", "out"];
    let mut command = Command::new("sh");
    command
        .current_dir(scratch.get_path(""))
        .args(["-c", limit_script, env!("CARGO_BIN_EXE_pto-cosim")])
        .args(replay);
    CommandOutput::capture(&mut command).assert_status(2).assert_contains("cannot write out/");
    assert_eq!(scratch.read_json("out/results.json")["complete"], false);
    scratch.run_cli(&replay).assert_status(0);
}
