//! The team's own plan: reachable bins, exclusions, directed tests, skips, and waivers in `run`.

use crate::common::{CommandOutput, ScratchDirectory};
use crate::signoff_project::{
    CONFIG, WRONG_IN_ALL_TYPES, WRONG_IN_U8, append_text, create_project, run_subcommand,
};
use serde_json::{Value, json};

/// Returns a test `name` that applies `operation` to two U8 tiles with common bits.
fn format_test(name: &str, operation: &str) -> String {
    format!(
        ".test {name}\n.map 0 0x1000 rw\n.mem 0 U8 0x35*16\n\
         BSTART.TLOAD U8; B.DIM LB0, 16; B.IOT mask=1111, last, ->t<128B>; BSTOP\n\
         BSTART.TEPL {operation}, U8; B.DIM LB0, 16; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP\n"
    )
}

/// Creates a project with four tests in `mini/tests/`, and a `[tests]` table with the further lines `keys`.
fn create_project_with_tests(keys: &str) -> ScratchDirectory {
    let scratch = create_project();
    scratch.write_file("mini/tests/a.s", format_test("team-add", "TADD") + &format_test("team-xor", "TXOR"));
    scratch
        .write_file("mini/tests/more/b.s", format_test("random-0", "TSUB") + &format_test("team-or", "TOR"));
    append_text(&scratch, CONFIG, &format!("[tests]\ndirected = ['tests/', 'tests/a.s']\n{keys}\n"));
    scratch.replace_text(CONFIG, "tests = 30", "tests = 1");
    scratch
}

fn run_tests(scratch: &ScratchDirectory, directory: &str, arguments: &[&str]) -> CommandOutput {
    run_subcommand(scratch, "run", &[&["--tests", "1", "--out", directory], arguments].concat())
}

fn contains_text(list: &Value, text: &str) -> bool {
    list.as_array().unwrap().iter().any(|item| item.as_str().unwrap().contains(text))
}

#[test]
fn coverage_counts_reachable_bins_and_reports_the_others() {
    let scratch = create_project_with_tests("");
    append_text(
        &scratch,
        CONFIG,
        "[[coverage.exclude]]\npattern = 'PE modes: TADD *'\nreason = 'see <b>\'\n",
    );
    run_tests(&scratch, "out", &["--test", "team-add"])
        .assert_status(0)
        .assert_contains("Unreachable with these choices")
        .assert_contains("need an operation that `operations` leaves out")
        .assert_contains("Excluded by `PE modes: TADD *`, and not counted: 7 bins: see <b>")
        .assert_contains("1 of them were hit: TADD with mask 1111");
    let (coverage, results) = (scratch.read_json("out/coverage.json"), scratch.read_json("out/results.json"));
    assert_eq!(
        (&coverage["TADD in U8"], &coverage["exclusions"][1]["hit"]),
        (&json!(1), &json!(["TADD with mask 1111"]))
    );
    assert!(contains_text(&coverage["holes"], "TXOR in U8"));
    for omitted in ["TADD in U8", "TMUL in", "FP32", "TADD with mask"] {
        assert!(!contains_text(&coverage["holes"], omitted), "{omitted}");
    }
    let [hit, total] = [0, 1].map(|index| results["coverage"][index].as_u64().unwrap());
    let unreachable: u64 =
        coverage["unreachable"].as_object().unwrap().values().map(|n| n.as_u64().unwrap()).sum();
    assert_eq!(coverage["holes"].as_array().unwrap().len() as u64, total - hit);
    assert_eq!(total + unreachable + 7 + 2, pto_cosim::coverage::Coverage::default().count_bins() as u64);
    let page = scratch.read_file("out/report.html");
    for text in [&format!("{unreachable} more bins are unreachable"), "see &lt;b&gt;", "<li>TXOR in U8</li>"]
    {
        assert!(page.contains(text), "{text}");
    }

    scratch.replace_text(CONFIG, "reason = 'see <b>'", "reason = ' '");
    run_tests(&scratch, "out", &[]).assert_status(2).assert_contains("needs a reason");
    scratch.replace_text(CONFIG, "reason = ' '", "");
    run_tests(&scratch, "out", &[]).assert_status(2).assert_contains("missing field `reason`");
    scratch.replace_text(CONFIG, "'PE modes: TADD *'", "'TADD'\nreason = 'x'");
    let line = scratch.read_file(CONFIG).lines().position(|line| line == "pattern = 'TADD'").unwrap() + 1;
    run_tests(&scratch, "out", &[]).assert_status(2).assert_contains(&format!(
        "{CONFIG}: line {line}: [[coverage.exclude]] pattern `TADD` matches no bin"
    ));
}

#[test]
fn no_stalls_does_not_shrink_the_bins_of_a_signoff() {
    let scratch = create_project_with_tests("");
    run_subcommand(&scratch, "signoff", &["--no-stalls", "--out", "out"])
        .assert_contains("in spite of --no-stalls");
    let (report, run) =
        (scratch.read_json("out/signoff.json"), scratch.read_json("out/regression/coverage.json"));
    assert!(report["coverage"]["covergroups"].to_string().contains("\"a memory response is late\""));
    assert!(!contains_text(&run["holes"], "a memory response is late"));
    assert!(run["unreachable"].to_string().contains("--no-stalls"));
}

#[test]
fn choices_and_weakened_checks_are_in_every_report_and_dump() {
    let scratch = create_project_with_tests("skip = ['team-o?']\n[ulps]\nTADD = 2");
    scratch.replace_text(CONFIG, "directed = ['tests/', 'tests/a.s']", "directed = ['tests/']");
    scratch.write_file("rom.hex", WRONG_IN_U8);
    let console = run_subcommand(&scratch, "signoff", &["--out", "out"]).assert_status(1).stdout;
    let dump = scratch.list_directory("out/regression/failures").remove(0);
    let names = [
        "signoff.json",
        "signoff.html",
        "regression/results.json",
        "regression/junit.xml",
        "regression/report.html",
    ];
    let texts = names.map(|name| scratch.read_file(&format!("out/{name}")));
    for (index, text) in texts.into_iter().chain([console, scratch.read_file(&dump)]).enumerate() {
        for expected in [
            "stimulus.shared",
            "ulps.TADD",
            "tests.skip",
            "Not generated: Shared tiles",
            "TADD is checked to 2 ulp",
            "Skipped: the tests that match `team-o?`",
            "Decoded forms and fields are not compared",
        ] {
            assert!(text.contains(expected), "output {index} lacks `{expected}`");
        }
    }
    let report = scratch.read_json("out/signoff.json");
    assert!(report["choices"].as_array().unwrap().contains(&json!({"key": "ulps.TADD", "value": "2"})));
    assert!(contains_text(&report["weakened_checks"], "2 ulp"));
    run_subcommand(&scratch, "replay", &[&dump]).assert_status(1);
}

#[test]
fn directed_tests_run_and_skipped_tests_do_not_pass() {
    let scratch = create_project_with_tests("skip = ['team-or', 'random-9999']");
    let listed = run_tests(&scratch, "out", &["--list"]).assert_status(0).stdout;
    assert!(listed.ends_with("\nteam-add\nteam-xor\ntests/more/b.s:random-0\nrandom-0\n"), "{listed}");
    let mutate_list = run_subcommand(&scratch, "mutate", &["--list", "--tests", "1"]).assert_status(0).stdout;
    assert_eq!(mutate_list, listed);

    run_tests(&scratch, "out", &["--test", "team-*"]).assert_status(0).assert_last_line("2 passed, 0 failed");
    let expected = json!({"the test matches `team-or` in [tests] skip": ["team-or"]});
    assert_eq!(scratch.read_json("out/results.json")["excluded_tests"], expected);
    run_tests(&scratch, "out", &["--test", "team-or"])
        .assert_status(2)
        .assert_contains("nothing was compared");
    // A flag narrows the random tests, and says nothing about the DUT.
    run_tests(&scratch, "out", &["--test", "team-xor", "--ops", "TLOAD,TADD"])
        .assert_last_line("1 passed, 0 failed");

    scratch.write_file("mini/tests/c.s", format_test("team-add", "TMUL"));
    run_tests(&scratch, "out", &["--test", "*:team-add"])
        .assert_status(2)
        .assert_contains("tests/c.s:team-add is in [tests] directed, but the test uses a feature")
        .assert_last_line("1 passed, 1 failed");
    scratch.write_file("mini/tests/c.s", "");
    run_subcommand(&scratch, "mutate", &[]).assert_status(2).assert_contains("c.s");
    std::fs::remove_file(scratch.get_path("mini/tests/c.s")).unwrap();
    scratch.replace_text(CONFIG, "'team-or'", "'team-'");
    run_tests(&scratch, "out", &[]).assert_status(2).assert_contains("skip pattern `team-` matches no test");
    scratch.replace_text(CONFIG, "'team-'", "'*'");
    run_tests(&scratch, "out", &[]).assert_status(2).assert_contains("nothing was compared");
    scratch.replace_text(CONFIG, "'tests/a.s'", "'absent'");
    run_tests(&scratch, "out", &[])
        .assert_status(2)
        .assert_contains("[tests] directed")
        .assert_contains("absent");
}

#[test]
fn the_plan_is_an_input_of_the_verdict() {
    let scratch = create_project_with_tests("skip = ['team-or']");
    run_subcommand(&scratch, "signoff", &["--out", "signoff"]).assert_status(0);
    let run_shard = |shard: &str| {
        run_tests(&scratch, shard, &["--test", "team-*", "--shard", &format!("{shard}/2")]).assert_status(0)
    };
    run_shard("0");
    for (name, from, to, input) in [
        ("mini/tests/a.s", "0x35", "0x36", "tests.files.tests/a.s"),
        (CONFIG, "'team-or'", "'team-o?'", "tests.skip"),
        (CONFIG, "a reset of *", "a reset of four*", "coverage_exclusions"),
    ] {
        scratch.replace_text(name, from, to);
        run_subcommand(&scratch, "signoff", &["--verify", "signoff"]).assert_status(1).assert_contains(input);
        run_shard("1");
        scratch.run_cli(&["merge", "0", "1", "--out", "merged"]).assert_status(2).assert_contains(input);
        scratch.replace_text(name, to, from);
    }
    run_subcommand(&scratch, "signoff", &["--verify", "signoff"]).assert_status(0);
    run_shard("1");
    scratch
        .run_cli(&["merge", "0", "1", "--out", "merged"])
        .assert_status(0)
        .assert_last_line("2 passed, 0 failed");
}

#[test]
fn run_and_merge_report_waived_tests_as_known_failures() {
    let scratch = create_project_with_tests(
        "[[signoff.waivers]]\ngroup = 'element-txor-integer'\ntypes = ['U8']\nmax_failures = 1\n\
         reason = 'next stepping'\nexpires = 2999-01-01",
    );
    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    let selection = ["--test", "team-*"];
    run_tests(&scratch, "out", &selection)
        .assert_status(0)
        .assert_contains("1 known failures")
        .assert_contains("every failure is known")
        .assert_last_line("2 passed, 0 failed");
    assert_eq!(scratch.read_json("out/results.json")["known_failures"][0]["test"], "team-xor");
    assert!(
        scratch.read_file("out/junit.xml").contains("<skipped message=\"known failure: element-txor-integer")
    );
    assert!(scratch.read_file("out/report.html").contains("2 passed, 0 failed, 1 known failures"));
    assert!(!scratch.read_hit_bins("out").contains("TXOR"));
    run_subcommand(&scratch, "replay", &["out/failures"]).assert_status(1);

    // Each shard has one failure, which is within the limit. The whole run has two.
    scratch.write_file("mini/tests/z.s", format_test("team-xor-2", "TXOR"));
    let run_and_merge_shards = || {
        for shard in ["0", "1", "2"] {
            run_tests(&scratch, shard, &["--test", "team-*", "--shard", &format!("{shard}/3")])
                .assert_status(0);
        }
        scratch.run_cli(&["merge", "0", "1", "2", "--out", "merged"])
    };
    run_and_merge_shards()
        .assert_status(1)
        .assert_contains("max_failures is 1")
        .assert_last_line("2 passed, 2 failed");
    scratch.replace_text(CONFIG, "max_failures = 1", "max_failures = 2");
    run_and_merge_shards()
        .assert_status(0)
        .assert_contains("2 known failures")
        .assert_last_line("2 passed, 0 failed");

    scratch.replace_text(CONFIG, "['U8']", "['U16']");
    run_tests(&scratch, "out", &selection).assert_status(1).assert_last_line("2 passed, 2 failed");
    scratch.replace_text(CONFIG, "['U16']", "['U8']");
    scratch.replace_text(CONFIG, "2999-01-01", "2020-01-01");
    run_tests(&scratch, "out", &selection).assert_status(1).assert_contains("expired on 2020-01-01");
}
