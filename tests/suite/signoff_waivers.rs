//! Waiver scope, and the comparison with a baseline.

use crate::common::{CommandOutput, ScratchDirectory};
use crate::signoff_project::{
    CONFIG, CORRECT, WRONG_IN_ALL_TYPES, WRONG_IN_U8, append_text, create_project, run_git_script,
    run_subcommand,
};

const WAIVER: &str =
    "[[signoff.waivers]]\ngroup = 'element-txor-integer'\nreason = 'next stepping'\nexpires = 2999-01-01\n";

/// Signs off into `out/` with one waiver for TXOR, which has the additional TOML lines `keys`.
fn run_with_waiver(scratch: &ScratchDirectory, keys: &str, arguments: &[&str]) -> CommandOutput {
    let config = scratch.read_file(CONFIG);
    scratch.write_file(CONFIG, format!("{}{WAIVER}{keys}\n", config.split(WAIVER).next().unwrap()));
    run_subcommand(scratch, "signoff", &[&["--out", "out"], arguments].concat())
}

fn read_count(scratch: &ScratchDirectory, key: &str) -> u64 {
    scratch.read_json("out/signoff.json")[key].as_u64().unwrap()
}

#[test]
fn a_waiver_is_narrowed_by_operation_type_and_count() {
    let scratch = create_project();
    scratch.write_file("rom.hex", WRONG_IN_U8);
    run_with_waiver(&scratch, "operations = ['txor']\ntypes = ['u8']", &[])
        .assert_status(0)
        .assert_contains("next stepping");
    let waived_count = read_count(&scratch, "waived");
    assert!(waived_count > 1);
    run_with_waiver(&scratch, &format!("max_failures = {waived_count}"), &[]).assert_status(0);
    run_with_waiver(&scratch, &format!("max_failures = {}", waived_count - 1), &[])
        .assert_status(1)
        .assert_contains("not applied")
        .assert_contains("max_failures is");
    run_with_waiver(&scratch, "operations = ['TXORS']\ntypes = ['U8']", &[])
        .assert_status(1)
        .assert_contains("matches no failure");

    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    run_with_waiver(&scratch, "types = ['U8']", &[])
        .assert_status(1)
        .assert_contains("groups: element-txor-integer");
    assert!(read_count(&scratch, "waived") > 0 && read_count(&scratch, "failed") > 0);

    run_with_waiver(&scratch, "types = ['U9']", &[])
        .assert_status(2)
        .assert_contains("unknown type `U9`")
        .assert_contains("line ");
    run_with_waiver(&scratch, "operations = []", &[])
        .assert_status(2)
        .assert_contains("at least one operation");
}

#[test]
fn a_waiver_without_limits_covers_only_one_rare_bug() {
    let scratch = create_project();
    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    run_with_waiver(&scratch, "", &[])
        .assert_status(1)
        .assert_contains("neither `types` nor `max_failures`")
        .assert_contains("TXOR S16");
    assert_eq!(read_count(&scratch, "waived"), 0);
    scratch.write_file("rom.hex", WRONG_IN_U8);
    run_with_waiver(&scratch, "", &[]).assert_status(1).assert_contains("The failures are in: TXOR U8\n");

    // The same bug is rare when few tests have the operation.
    scratch.replace_text(CONFIG, "shared = false", "shared = false\nblocks = 4\nweights = { TXOR = 0.25 }");
    scratch.replace_text(CONFIG, "tests = 30", "tests = 1500");
    run_with_waiver(&scratch, "", &[]).assert_status(0);
    assert!(read_count(&scratch, "waived") > 0);
}

#[test]
fn verification_fails_once_a_used_waiver_has_expired() {
    let scratch = create_project();
    scratch.write_file("rom.hex", WRONG_IN_U8);
    run_with_waiver(&scratch, "types = ['U8']", &[]).assert_status(0);
    run_subcommand(&scratch, "signoff", &["--verify", "out"]).assert_status(0);
    // The test cannot advance the clock, so it moves the recorded date back.
    let mut report = scratch.read_json("out/signoff.json");
    assert_eq!(report["used_waivers"][0]["expires"], "2999-01-01");
    report["used_waivers"][0]["expires"] = "2020-01-01".into();
    scratch.write_file("out/signoff.json", report.to_string());
    run_subcommand(&scratch, "signoff", &["--verify", "out"])
        .assert_status(1)
        .assert_contains("expired on 2020-01-01");
}

#[test]
fn a_failure_that_is_new_against_the_baseline_is_never_waived() {
    let scratch = create_project();
    scratch.write_file("rom.hex", WRONG_IN_U8);
    let commit = run_git_script(&scratch, "git init -q .; commit; git rev-parse HEAD");
    let run = || run_with_waiver(&scratch, "max_failures = 1000", &["--baseline-rev", "HEAD"]);
    run()
        .assert_status(0)
        .assert_contains("PASS baseline")
        .assert_contains(&format!("Against {commit} (HEAD)"));
    assert_eq!(scratch.read_json("out/signoff.json")["baseline"]["name"], commit);
    assert!(scratch.render_page("out/signoff.html").contains(&commit));
    run_subcommand(&scratch, "signoff", &["--verify", "out"]).assert_status(0);

    // The baseline reads its own revision of the image.
    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    run().assert_status(1).assert_contains("FAIL baseline").assert_contains("FAIL regression");
    let new_failure_count =
        scratch.read_json("out/signoff.json")["baseline"]["new_failures"].as_array().unwrap().len();
    assert_eq!(read_count(&scratch, "failed"), new_failure_count as u64);

    scratch.write_file("rom.hex", CORRECT);
    run().assert_status(0).assert_contains("0 new failures");
    assert_ne!(scratch.read_json("out/signoff.json")["baseline"]["fixed_failures"], serde_json::json!([]));
}

#[test]
fn a_baseline_has_its_submodules_at_the_recorded_commits() {
    let scratch = create_project();
    // `mini` is a submodule with the file list, and `mini/include` is a submodule of it.
    let commit = run_git_script(
        &scratch,
        "add() { git config -f .gitmodules submodule.$1.path $1; git config -f .gitmodules submodule.$1.url ./$1; }
         (cd mini/include; git init -q .; echo '* export-ignore' >.gitattributes; commit)
         (cd mini; git init -q .; add include; commit)
         git init -q .; add mini; commit; git submodule -q absorbgitdirs; git rev-parse HEAD",
    );
    run_subcommand(&scratch, "run", &["--tests", "1", "--out", "before"]).assert_status(0);
    let expected_hash = scratch.read_json("before/results.json")["run"]["design"]["rtl_hash"].clone();
    let assert_baseline_is_recorded_commit = || {
        run_subcommand(&scratch, "signoff", &["--baseline-rev", "HEAD", "--out", "out"]).assert_status(0);
        let report = scratch.read_json("out/signoff.json");
        assert_eq!(report["baseline"]["name"], commit);
        assert_eq!(report["baseline"]["rtl_hash"], expected_hash);
        assert_ne!(report["designs"][0]["rtl_hash"], expected_hash);
    };
    append_text(&scratch, "mini/include/mini_types.svh", "// A later commit.\n");
    run_git_script(&scratch, "(cd mini/include; commit); (cd mini; commit)");
    assert_baseline_is_recorded_commit();
    // The directory is no longer a submodule, but git still has its repository.
    std::fs::remove_file(scratch.get_path("mini/include/.git")).unwrap();
    assert_baseline_is_recorded_commit();

    run_subcommand(&scratch, "signoff", &["--baseline-rev", "absent"])
        .assert_status(2)
        .assert_contains("`absent` is not a commit");
}
