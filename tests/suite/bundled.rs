//! Co-simulation of the bundled DUT with the model.

use crate::common::{ScratchDirectory, get_repo_path};

#[test]
fn the_regression_passes() {
    let scratch = ScratchDirectory::new();
    scratch.run_cli(&["run", "--tests", "400"]).assert_status(0);
    let results = scratch.read_json("pto-results/latest/results.json");
    assert!(results["passed"].as_u64().unwrap() > 500 && results["blocks"].as_u64().unwrap() > 10_000);
    assert_eq!(results["limitations"], serde_json::json!([]));
}

#[test]
fn the_conformance_sample_passes() {
    ScratchDirectory::new().run_cli(&["replay", &get_repo_path("vectors/conformance")]).assert_status(0);
}

#[test]
fn a_test_depends_only_on_the_seed_and_its_index() {
    let scratch = ScratchDirectory::new();
    let run_and_read_records = |output_directory: &str, extra_args: &[&str]| {
        scratch
            .run_cli(
                &[&["run", "--tests", "30", "--test", "random-*", "--out", output_directory], extra_args]
                    .concat(),
            )
            .assert_status(0);
        let test_log = scratch.read_file(&format!("{output_directory}/tests.jsonl"));
        let mut lines: Vec<_> =
            test_log.lines().map(|line| line.split("\"seconds\"").next().unwrap().to_owned()).collect();
        lines.sort();
        lines
    };
    let expected = run_and_read_records("one", &["--jobs", "1"]);
    assert_eq!(expected.len(), 30);
    assert_eq!(run_and_read_records("two", &["--jobs", "2"]), expected);
    let mut shards =
        [run_and_read_records("a", &["--shard", "0/2"]), run_and_read_records("b", &["--shard", "1/2"])]
            .concat();
    shards.sort();
    assert_eq!(shards, expected);
    assert_ne!(run_and_read_records("other", &["--seed", "2"]), expected);
}

#[test]
fn large_tiles_stream_at_about_one_beat_per_cycle() {
    for (operation, ty, limit) in [
        ("TADD", "U32", 1.25),
        ("TADD", "S8", 1.25),
        ("TADD", "FP32", 2.0),
        ("TMUL", "FP32", 2.0),
        ("TFMA", "FP32", 2.0),
    ] {
        let scratch = ScratchDirectory::new();
        let rows = if ty == "S8" { 512 } else { 128 };
        let shape = format!("B.DIM LB0, 128; B.DIM LB1, {rows}");
        let sources = if operation == "TFMA" { "t#1, t#1, mask=1111; B.IOT t#1" } else { "t#1, t#1" };
        let load = format!(
            ".map 0 0x10000 r\n.mem 0 FP32 1..16384\nBSTART.TLOAD {ty}; {shape}; B.IOT mask=1111, last, ->t<64KB>"
        );
        let block = format!(
            "BSTART.VEC {operation}, {ty}; {shape}; B.IOT {sources}, mask=1111, last, ->u<64KB>; BSTOP"
        );
        scratch.write_file("large.s", format!("{load}\n{block}\n"));
        scratch.run_cli(&["replay", "large.s", "--no-stalls", "--out", "out"]).assert_status(0);
        let cycles =
            scratch.read_json("out/results.json")["operations"][operation]["cycles"].as_f64().unwrap();
        assert!((1.0..=limit).contains(&(cycles / 2048.0)), "{operation} {ty} took {cycles} cycles");
    }
}

#[test]
fn generated_vectors_are_reproducible_and_replay() {
    let scratch = ScratchDirectory::new();
    let generate = |output_directory: &str, extra_args: &[&str]| {
        scratch
            .run_cli(
                &[&["gen", "--seed", "5", "--tests", "60", "--out", output_directory], extra_args].concat(),
            )
            .assert_status(0);
        scratch.read_json(&format!("{output_directory}/manifest.json"))
    };
    let manifest = generate("a", &["--jobs", "1"]);
    assert_eq!(generate("b", &["--jobs", "2"]), manifest);
    assert_eq!(scratch.read_file("a/random-50.csv"), scratch.read_file("b/random-50.csv"));
    scratch.run_cli(&["replay", "a"]).assert_status(0).assert_last_line("60 passed, 0 failed");

    let text = scratch.read_file("a/random-50.csv");
    scratch.write_file("a/random-50.csv", &text[..=text[..text.len() / 2].rfind('\n').unwrap()]);
    scratch.run_cli(&["replay", "a", "--model-only"]).assert_status(2).assert_contains("random-50.csv");
}

#[test]
fn minimal_test_set_preserves_coverage() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/mini/mini.toml"));
    let generate = |output_directory: &str, extra_args: &[&str]| {
        scratch
            .run_cli(
                &[&["gen", "--tests", "100", "--config", &config, "--out", output_directory], extra_args]
                    .concat(),
            )
            .assert_status(0);
        scratch.read_json(&format!("{output_directory}/manifest.json"))
    };
    let (all, minimal) = (generate("all", &[]), generate("minimal", &["--minimal"]));
    assert_eq!(minimal["coverage"], all["coverage"]);
    assert!(minimal["tests"].as_u64().unwrap() < 60);
}

#[test]
fn the_sweep_passes_and_finds_one_wrong_word() {
    let scratch = ScratchDirectory::new();
    scratch.run_cli(&["sweep", "--sample", "2000000"]).assert_status(0).assert_contains("6,065,536 words");

    scratch.copy_directory("rtl", "rtl");
    let ports = "input logic [63:0] word_i, input logic [1:0] length_i, output logic [6:0] form_o, \
                 output logic [31:0] fields_o, output logic illegal_o, unsupported_o";
    let body = "logic [31:0] fields; pto_decoder u (.*, .fields_o(fields)); assign fields_o = fields ^ 32'(word_i == 64'h0008ee13);";
    scratch.write_file("rtl/wrong.sv", format!("module wrong ({ports}); {body} endmodule\n"));
    scratch.write_file("wrong.f", "-F rtl/pto_core.f rtl/wrong.sv");
    let sweep =
        ["sweep", "--rtl", "wrong.f", "--top", "wrong", "--test", "words-32-00000000", "--out", "out"];
    scratch
        .run_cli(&sweep)
        .assert_status(1)
        .assert_contains("decoded fields")
        .assert_contains("word 0x0008ee13");
    assert!(scratch.read_file(&scratch.list_directory("out/failures")[0]).contains("0x0008ee13"));
    scratch.run_cli(&["replay", "out/failures", "--rtl", "rtl"]).assert_status(0);
}

#[test]
fn an_ulp_bound_is_declared_and_its_results_are_not_reused() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("sfu.toml", "[ulps]\ntexp = 2\n");
    let run = [
        "run", "--config", "sfu.toml", "--tests", "5", "--test", "kernel-*", "--test", "random-*", "--out",
        "out",
    ];
    scratch.run_cli(&run).assert_status(0).assert_contains("TEXP is checked to 2 ulp");
    assert!(scratch.read_file("out/tests.jsonl").contains("has an ulp bound"));
    for report in ["results.json", "report.html", "junit.xml"] {
        assert!(scratch.read_file(&format!("out/{report}")).contains("TEXP is checked to 2 ulp"));
    }
}
