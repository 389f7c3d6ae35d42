//! Shards, prebuilt designs, merging and sign-off.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut};
use std::process::Command;

#[test]
fn merged_shards_of_a_prebuilt_dut_equal_an_unsharded_run() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/mini/mini.toml"));
    scratch.run_cli(&["build", "--config", &config, "--out", "design"]).assert_status(0);
    let run = |output_directory: &str, extra_args: &[&str]| {
        let mut command = scratch.create_command(
            &[
                &[
                    "run",
                    "--config",
                    &config,
                    "--prebuilt",
                    "design",
                    "--tests",
                    "30",
                    "--out",
                    output_directory,
                ],
                extra_args,
            ]
            .concat(),
        );
        // `PATH` is empty and the cache directory cannot be created, so the run cannot build anything.
        CommandOutput::capture(command.env("PATH", "").env("PTO_COSIM_CACHE", "/dev/null/cache"))
    };
    run("whole", &[]).assert_status(0);
    for shard in ["0", "1", "2"] {
        run(shard, &["--shard", &format!("{shard}/3")]).assert_status(0);
    }
    let merge =
        |directories: &[&str]| scratch.run_cli(&[&["merge", "--out", "merged"], directories].concat());
    merge(&["2", "0", "1"]).assert_status(0);
    let read_totals = |directory: &str| {
        let mut results = scratch.read_json(&format!("{directory}/results.json"));
        results["seconds"].take();
        (
            results,
            scratch.read_file(&format!("{directory}/coverage.json")),
            scratch.read_file(&format!("{directory}/junit.xml")).matches("<testcase").count(),
        )
    };
    assert_eq!(read_totals("merged"), read_totals("whole"));

    merge(&["0", "2"]).assert_status(2).assert_contains("shard 1/3 of seed 1 is missing");
    assert!(!scratch.get_path("merged/results.json").exists());
    merge(&["0", "1", "2", "1"]).assert_status(2).assert_contains("shard 1/3 is repeated");
    run("other", &["--shard", "1/3", "--seed", "2"]).assert_status(0);
    merge(&["0", "other", "2"])
        .assert_status(2)
        .assert_contains("other is incompatible")
        .assert_contains("seed");
    run("second", &["--seed", "2"]).assert_status(0);
    merge(&["--seeds", "0", "1", "2", "second"]).assert_status(0);
    assert!(
        scratch.read_json("merged/results.json")["coverage"][0].as_u64()
            > scratch.read_json("whole/results.json")["coverage"][0].as_u64()
    );

    let test_log = scratch.read_file("2/tests.jsonl");
    scratch.write_file("2/tests.jsonl", test_log.split_once('\n').unwrap().1);
    merge(&["0", "1", "2"]).assert_status(2).assert_contains("2 is damaged");
    scratch.replace_text("1/results.json", "\"complete\": true", "\"complete\": false");
    merge(&["0", "1", "gone"])
        .assert_status(2)
        .assert_contains("1 is unfinished")
        .assert_contains("gone is unfinished");
    scratch.write_file("design/design.so", "damaged");
    run("whole", &[]).assert_status(2).assert_contains("design.so is damaged");
}

#[test]
fn a_failure_in_one_shard_fails_the_merge_and_keeps_its_dump() {
    let (scratch, program) = (ScratchDirectory::new(), get_repo_path("tests/designs/program.s"));
    run_faulty_dut(&scratch, "wrong-bit", &["replay", &program, "--shard", "0/2", "--out", "a"])
        .assert_status(1);
    run_faulty_dut(&scratch, "wrong-bit", &["replay", &program, "--shard", "1/2", "--out", "b"])
        .assert_status(0);
    scratch
        .run_cli(&["merge", "b", "a", "--out", "all"])
        .assert_status(1)
        .assert_contains("element-tadd-integer")
        .assert_last_line("1 passed, 1 failed");
    run_faulty_dut(&scratch, "wrong-bit", &["replay", "all/failures"]).assert_status(1);
}

/// Creates a git repository with a copy of the example DUT and a `[signoff]` table that includes `policy`.
fn create_git_project(policy: &str) -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "mini");
    let table = format!("\n[signoff]\nseeds = [3, 4]\ntests = 25\nsweep = false\n{policy}\n");
    scratch.write_file("mini/mini.toml", scratch.read_file("mini/mini.toml") + &table);
    let commit =
        "git init -q . && git add mini && git -c user.name=t -c user.email=t@example.invalid commit -qm good";
    CommandOutput::capture(Command::new("sh").current_dir(scratch.get_path("")).args(["-c", commit]))
        .assert_status(0);
    scratch
}

fn run_signoff(scratch: &ScratchDirectory, extra_args: &[&str]) -> CommandOutput {
    scratch.run_cli(&[&["signoff", "--config", "mini/mini.toml", "--no-waves"], extra_args].concat())
}

#[test]
fn signoff_passes_and_is_invalidated_by_an_rtl_change() {
    let scratch = create_git_project("functional_coverage = 70");
    run_signoff(&scratch, &["--out", "out"]).assert_status(0).assert_contains("Sign-off: PASS");
    let page = scratch.render_page("out/signoff.html");
    let hash = scratch.read_json("out/signoff.json")["designs"][0]["rtl_hash"].as_str().unwrap().to_owned();
    for expected_text in [
        &hash,
        "SIGNED OFF",
        "decoded fields",
        "TEXP",
        "Not run: the decoder sweep",
        "Verilator 5",
        "0.58.5",
        "3, 4",
    ] {
        assert!(page.contains(expected_text), "{expected_text}");
    }
    run_signoff(&scratch, &["--verify", "out"]).assert_status(0).assert_contains("matches the RTL");
    run_signoff(&scratch, &["--verify", "out", "-D", "FAST"]).assert_status(1).assert_contains("options");
    scratch
        .write_file("mini/include/mini_types.svh", scratch.read_file("mini/include/mini_types.svh") + "\n");
    run_signoff(&scratch, &["--verify", "out"]).assert_status(1).assert_contains("include/mini_types.svh");
}

#[test]
fn a_signoff_fails_on_coverage_with_every_test_passing() {
    let scratch = create_git_project("functional_coverage = 99\nline_coverage = 50");
    run_signoff(&scratch, &["--out", "out"])
        .assert_status(1)
        .assert_contains("FAIL functional coverage")
        .assert_contains("PASS line coverage")
        .assert_contains("PASS regression");
    run_signoff(&scratch, &["--verify", "out"]).assert_status(1).assert_contains("did not pass");
}

#[test]
fn a_signoff_fails_on_a_new_bug_until_it_is_waived() {
    let scratch = create_git_project("functional_coverage = 50");
    scratch.replace_text("mini/mini_alu.sv", "a ^ b", "a | b");
    run_signoff(&scratch, &["--baseline-rev", "HEAD", "--out", "out"])
        .assert_status(1)
        .assert_contains("Sign-off: FAIL")
        .assert_contains("element-txor-integer");
    let report = scratch.read_json("out/signoff.json");
    let count = |list: &str| report["baseline"][list].as_array().unwrap().len() as u64;
    assert_eq!((count("new_failures"), count("fixed_failures")), (report["failed"].as_u64().unwrap(), 0));
    assert!(count("new_failures") > 0 && count("lost_coverage") > 0 && count("cycles") > 0);

    let waiver = "[[signoff.waivers]]\ngroup = \"element-txor-integer\"\nreason = \"next stepping\"\nexpires = 2020-01-01\n";
    scratch.write_file("mini/mini.toml", scratch.read_file("mini/mini.toml") + waiver);
    run_signoff(&scratch, &["--out", "out"]).assert_status(1).assert_contains("expired on 2020-01-01");
    scratch.replace_text("mini/mini.toml", "2020-01-01", "2999-01-01");
    run_signoff(&scratch, &["--out", "out"]).assert_status(1).assert_contains("not applied");
    scratch.replace_text("mini/mini.toml", "2999-01-01", "2999-01-01\nmax_failures = 100");
    run_signoff(&scratch, &["--baseline-rev", "HEAD", "--out", "out"])
        .assert_status(1)
        .assert_contains("FAIL baseline");
    run_signoff(&scratch, &["--out", "out"]).assert_status(0).assert_contains("next stepping");
    let waived = scratch.read_json("out/signoff.json");
    assert_eq!((&waived["passed"], &waived["waived"]), (&report["passed"], &report["failed"]));
}

#[test]
fn a_signoff_of_the_bundled_design_sweeps_its_decoder() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("quick.toml", "[signoff]\ntests = 5\nsweep_sample = 1000\nfunctional_coverage = 10\n");
    scratch
        .run_cli(&["signoff", "--config", "quick.toml", "--out", "out"])
        .assert_status(0)
        .assert_contains("PASS decoder sweep");
    let verify = ["signoff", "--config", "quick.toml", "--verify", "out", "--rtl", &get_repo_path("rtl")];
    scratch.run_cli(&verify).assert_status(0);
}

#[test]
fn signoff_checks_the_mutation_score_on_request() {
    let scratch = create_git_project("functional_coverage = 70\nmutants = 12\nmutation_score = 30");
    run_signoff(&scratch, &["--mutation", "--out", "out"])
        .assert_status(0)
        .assert_contains("PASS mutation score")
        .assert_contains(" of 12 ");
}
