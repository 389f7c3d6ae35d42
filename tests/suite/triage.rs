//! Failure triage: buckets, shrinking, waves, the report and ulp bounds.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut, run_with_triage};
use std::process::Command;

fn run_random_tests(scratch: &ScratchDirectory, fault: &str, extra_args: &[&str]) -> CommandOutput {
    let config = get_repo_path("examples/mini/mini.toml");
    run_with_triage(
        scratch,
        fault,
        &[&["run", "--config", &config, "--tests", "120", "--test", "random-*", "--out", "out"], extra_args]
            .concat(),
    )
}

#[test]
fn two_bugs_produce_two_buckets_with_shrunk_cases_and_waves() {
    let scratch = ScratchDirectory::new();
    run_random_tests(&scratch, "two-bugs", &[])
        .assert_status(1)
        .assert_contains("Group element-tadd-integer")
        .assert_contains("Waves: ");
    let results = scratch.read_json("out/results.json");
    let buckets = results["groups"].as_array().unwrap();
    let mut names: Vec<_> = buckets.iter().map(|bucket| bucket["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["element-tadd-integer", "flags-tsub-integer"]);
    assert!(results["failed"].as_u64().unwrap() > 50 && scratch.list_directory("out/failures").len() <= 10);

    for bucket in buckets {
        let artifacts = &bucket["evidence"];
        let get_artifact_path = |name: &serde_json::Value| format!("out/{}", name.as_str().unwrap());
        assert!(artifacts["blocks"].as_u64().unwrap() <= 3, "{artifacts}");
        assert!(
            scratch.read_file(&get_artifact_path(&artifacts["smallest"])).len()
                < scratch.read_file(&get_artifact_path(&artifacts["dump"])).len()
        );
        assert!(
            scratch.get_path(&get_artifact_path(&artifacts["waves"][0])).metadata().unwrap().len() > 1000
        );
        run_faulty_dut(&scratch, "two-bugs", &["replay", &get_artifact_path(&artifacts["smallest"])])
            .assert_status(1)
            .assert_contains(&format!("cycle {}", artifacts["waves"][1]));
        run_faulty_dut(&scratch, "", &["replay", &get_artifact_path(&artifacts["smallest"])])
            .assert_status(0);
        if let Some(tile) = artifacts["tile"].as_object() {
            // The bug corrupts byte 4, which is beyond row 0 in a narrow tile. No later row may remain.
            let row_count = tile["first"][0]["row"].as_u64().unwrap() + 1;
            assert_eq!(
                (&tile["descriptor"]["mask"], &tile["descriptor"]["valid_rows"]),
                (&4.into(), &row_count.into())
            );
        }
    }
    assert_eq!(scratch.read_file("out/junit.xml").matches("<failure").count() as u64, results["failed"]);
}

#[test]
fn one_bug_in_every_operation_produces_few_buckets() {
    let scratch = ScratchDirectory::new();
    run_random_tests(&scratch, "descriptor", &["--no-waves", "--shrink-time", "0"]).assert_status(1);
    let results = scratch.read_json("out/results.json");
    assert!(results["failed"].as_u64().unwrap() >= 100 && results["groups"].as_array().unwrap().len() <= 3);
}

#[test]
fn replay_writes_waves_for_any_vector() {
    let scratch = ScratchDirectory::new();
    run_with_triage(
        &scratch,
        "",
        &["replay", &get_repo_path("tests/designs/program.s"), "--waves", "--out", "out"],
    )
    .assert_status(0);
    assert_eq!(scratch.list_directory("out/waves"), ["out/waves/bystander-2.fst", "out/waves/sum-1.fst"]);
}

#[test]
fn report_shows_the_mismatched_element_and_escapes_user_text() {
    let scratch = ScratchDirectory::new();
    let name = "=1+1<img/src=x/onerror=alert(1)>";
    scratch.write_file("it's.s", std::fs::read(get_repo_path("tests/designs/program.s")).unwrap());
    scratch.replace_text("it's.s", ".test sum", &format!(".test {name}"));
    scratch.write_file("broken.csv", "<script>alert(1)</script>\n");
    let output =
        run_faulty_dut(&scratch, "wrong-bit", &["replay", "it's.s", "broken.csv", "--out", "the $out"])
            .assert_status(2);
    let results = scratch.read_json("the $out/results.json");
    let attributions: Vec<_> = results["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|bucket| (bucket["name"].as_str().unwrap(), bucket["blames_design"] == true))
        .collect();
    assert_eq!(attributions, [("tool-error", false), ("element-tadd-integer", true)]);
    assert!(
        !scratch
            .read_file(&scratch.list_directory("the $out/failures")[0])
            .lines()
            .any(|line| line.starts_with('='))
    );

    // The printed replay command runs unmodified in a shell.
    let replay = output.stdout.lines().find_map(|line| line.trim().strip_prefix("replay")).unwrap();
    let mut shell = Command::new("sh");
    shell.current_dir(scratch.get_path("")).env("BIN", env!("CARGO_BIN_EXE_pto-cosim"));
    shell.args(["-c", &format!("{} --no-waves", replay.replacen("pto-cosim", "\"$BIN\"", 1))]);
    CommandOutput::capture(&mut shell).assert_status(1).assert_contains(name);

    let page = scratch.render_page("the $out/report.html");
    assert!(
        page.contains("=1+1&lt;img/src=x/onerror=alert(1)&gt;")
            && !page.contains("<img")
            && !page.contains("<script")
    );
    assert_eq!(page.matches("<svg").count(), 3);
    assert_eq!(page.matches("class=\"wrong\"").count(), 1);
    assert!(
        page.contains("BSTART.VEC TADD, U32") && page.contains("decoded fields") && !page.contains("://")
    );
}

#[test]
fn code_coverage_grows_with_the_tests_and_is_written_as_lcov() {
    let scratch = ScratchDirectory::new();
    let config = get_repo_path("examples/mini/mini.toml");
    let lines = |pattern: &str| {
        scratch
            .run_cli(&[
                "run",
                "--config",
                &config,
                "--code-coverage",
                "--tests",
                "60",
                "--test",
                pattern,
                "--out",
                "out",
            ])
            .assert_status(0);
        let code = &scratch.read_json("out/results.json")["code_coverage"];
        [0, 1].map(|index| code["lines"][index].as_u64().unwrap())
    };
    let ([covered_by_one, line_count], [covered_by_all, _]) = (lines("random-0"), lines("random-*"));
    assert!(
        0 < covered_by_one && covered_by_one < covered_by_all && covered_by_all <= line_count,
        "{covered_by_one} {covered_by_all} {line_count}"
    );
    let lcov = scratch.read_file("out/coverage.info");
    assert!(lcov.contains("SF:mini_alu.sv") && lcov.contains("BRDA:"));
    assert_eq!(
        lcov.lines().filter(|line| line.starts_with("DA:") && !line.ends_with(",0")).count() as u64,
        covered_by_all
    );
}
