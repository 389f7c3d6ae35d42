//! `mutate`, on a copy of `examples/mini`.

use crate::common::{CommandOutput, ScratchDirectory};
use serde_json::Value;
use std::process::Command;

fn run_mutate(scratch: &ScratchDirectory, extra_args: &[&str]) -> CommandOutput {
    let args = "mutate --config mini/mini.toml --mutants 40 --tests 10 --sizes 128B..1KB --out out";
    scratch.run_cli(&args.split(' ').chain(extra_args.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn scores_the_suite_against_injected_faults() {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "mini");
    let output = run_mutate(&scratch, &[])
        .assert_status(0)
        .assert_contains("of 40 mutants killed")
        .assert_contains("Median blocks to a kill");
    let report = scratch.read_json("out/mutation.json");
    let get_count = |counts: &Value, key: &str| counts[key].as_u64().unwrap();
    let total = &report["total"];
    assert!(get_count(total, "comparator") >= 15 && get_count(total, "hang") > 0, "{total}");
    let outcomes = ["comparator", "assertion", "hang", "crash", "survived"];
    assert_eq!(outcomes.map(|outcome| get_count(total, outcome)).iter().sum::<u64>(), 40);
    assert_eq!(
        report["modules"].as_object().unwrap().values().map(|m| get_count(m, "mutants")).sum::<u64>(),
        40
    );

    let (survivors, killed): (Vec<_>, Vec<_>) =
        report["mutants"].as_array().unwrap().iter().partition(|mutant| mutant["kill"].is_null());
    assert_eq!(survivors.len() as u64, get_count(total, "survived"));
    for survivor in survivors {
        let location = format!("SURVIVED {}:{}", survivor["file"].as_str().unwrap(), survivor["line"]);
        assert!(
            output.stdout.contains(&location) && output.stdout.contains(survivor["diff"].as_str().unwrap())
        );
    }

    // The diff of a killed mutant reproduces the fault: the test that killed it fails on the patched DUT.
    let killed_mutant = killed.iter().find(|mutant| mutant["kill"]["by"] == "comparator").unwrap();
    scratch.write_file("mutant.diff", killed_mutant["diff"].as_str().unwrap());
    let mut patch = Command::new("patch");
    CommandOutput::capture(patch.current_dir(scratch.get_path("mini")).args(["-p0", "-i", "../mutant.diff"]))
        .assert_status(0);
    let test = killed_mutant["kill"]["test"].as_str().unwrap();
    run_mutate(&scratch, &["--test", test])
        .assert_status(1)
        .assert_contains(&format!("the unmutated design fails {test}"));
    assert!(!scratch.get_path("out/mutation.json").exists());

    run_mutate(&scratch, &["--module", "absent"])
        .assert_status(2)
        .assert_contains("no module or package `absent`");
}
