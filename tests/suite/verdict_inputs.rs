//! The inputs of a verdict, as `signoff --verify`, `merge`, `--prebuilt` and `replay` compare them.

use crate::common::{ScratchDirectory, get_repo_path};
use crate::signoff_project::{
    CONFIG, CORRECT, WRONG_IN_ALL_TYPES, append_text, create_project, run_subcommand,
};

/// Removes each key of `keys` from the JSON file `name`. A key is a JSON pointer.
fn remove_json_keys(scratch: &ScratchDirectory, name: &str, keys: &[&str]) {
    let mut json = scratch.read_json(name);
    for pointer in keys {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        json.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).unwrap();
    }
    scratch.write_file(name, json.to_string());
}

#[test]
fn verification_names_each_changed_input() {
    let scratch = create_project();
    let data_files = ["other.hex", "by-fopen", "by-stream", "by-descriptor"];
    data_files.iter().for_each(|name| scratch.write_file(name, CORRECT));
    let plusargs = "plusargs = ['+image=other.hex', '+fopen=by-fopen', '+stream=by-stream', \
                    '+descriptor=by-descriptor', '+append=log']\ntop =";
    scratch.replace_text(CONFIG, "top =", plusargs);
    run_subcommand(&scratch, "signoff", &["--out", "out", "--seed", "7"]).assert_status(0);
    let verify = |extra_args: &[&str]| {
        run_subcommand(&scratch, "signoff", &[&["--verify", "out"], extra_args].concat())
    };
    let hash = scratch.read_json("out/signoff.json")["inputs"]["hash"].as_str().unwrap().to_owned();
    assert!(scratch.render_page("out/signoff.html").contains(&hash));

    let waiver = "[[signoff.waivers]]\ngroup = 'hang'\nreason = 'r'\nexpires = 2999-01-01\n[signoff]";
    let edits = [
        (CONFIG, "tests = 30", "tests = 31", "policy.tests: expected 30, found 31"),
        (CONFIG, "functional_coverage = 0", "functional_coverage = 99", "policy.functional_coverage"),
        (CONFIG, "[signoff]", waiver, "policy.waivers"),
        (CONFIG, "shared = false", "shared = false\nblocks = 9", "stimulus.blocks"),
        (CONFIG, "[signoff]", "[ulps]\nTEXP = 2\n[signoff]", "ulps.TEXP"),
        (CONFIG, "'+append=log'", "'+append=log', '+fast'", "design.plusargs"),
        (CONFIG, "top =", "patience = 2\ntop =", "cycle_limit_multiplier"),
        ("mini/files.cpp", "O_RDONLY", "O_RDWR", "files.cpp"),
        ("other.hex", "00", "01", "runtime_files.other.hex"),
        ("by-fopen", "00", "01", "runtime_files.by-fopen"),
        ("by-stream", "00", "01", "runtime_files.by-stream"),
        ("by-descriptor", "00", "01", "runtime_files.by-descriptor"),
    ];
    for (name, from, to, component) in edits {
        let original = scratch.read_file(name);
        scratch.replace_text(name, from, to);
        verify(&[]).assert_status(1).assert_contains(component);
        scratch.write_file(name, original);
    }
    verify(&["--plusarg", "+fast"]).assert_status(1).assert_contains("design.plusargs");
    verify(&["--no-stalls"]).assert_status(1).assert_contains("stalls: expected true, found false");
    verify(&["--seed", "1"]).assert_status(1).assert_contains("seed: expected [7], found [1]");

    // A file that the DUT only writes, or does not open, is not an input.
    scratch.write_file("log", "changed");
    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    verify(&[]).assert_status(0).assert_contains("seeds 7");
    verify(&["--seed", "7", "--jobs", "1"]).assert_status(0);

    remove_json_keys(&scratch, "out/signoff.json", &["/inputs", "/used_waivers", "/design"]);
    verify(&[])
        .assert_status(1)
        .assert_contains("passed, but it cannot be verified")
        .assert_contains("0.1.0");
}

#[test]
fn a_missing_or_changing_image_is_an_error() {
    let scratch = create_project();
    let run =
        |plusarg| run_subcommand(&scratch, "run", &["--tests", "2", "--out", "out", "--plusarg", plusarg]);
    let output = run("+image=absent.hex")
        .assert_status(2)
        .assert_contains("cannot open the memory image `absent.hex`");
    assert_eq!(output.stderr.matches("absent.hex").count(), 1);
    assert_eq!(scratch.read_json("out/results.json")["verdict"], "error");
    run("+append=rom.hex")
        .assert_status(2)
        .assert_contains("`rom.hex`, which the DUT reads, changed during the run");
    // The DUT can test the result of `$fopen`, so the file may be optional.
    run("+fopen=optional").assert_status(0).assert_contains("the DUT opens `optional`, which is missing");
}

#[test]
fn merge_rejects_shards_with_other_inputs_and_reads_those_of_release_0_1_0() {
    let scratch = create_project();
    let run_shard = |output_directory: &str, shard: &str, extra_args: &[&str]| {
        run_subcommand(
            &scratch,
            "run",
            &[&["--tests", "4", "--shard", shard, "--out", output_directory], extra_args].concat(),
        )
        .assert_status(0);
    };
    let merge = |second: &str| scratch.run_cli(&["merge", "first", second, "--out", "merged"]);
    run_shard("first", "0/2", &[]);
    run_shard("second", "1/2", &[]);
    run_shard("slow", "1/2", &["--patience", "2"]);
    append_text(&scratch, "rom.hex", "// Another image.\n");
    run_shard("other-image", "1/2", &[]);
    merge("slow").assert_status(2).assert_contains("cycle_limit_multiplier: expected 1, found 2");
    merge("other-image").assert_status(2).assert_contains("runtime_files.rom.hex");
    merge("second").assert_status(0);
    let read_hash = |output_directory: &str| {
        scratch.read_json(&format!("{output_directory}/results.json"))["inputs_hash"]
            .as_str()
            .map(String::from)
    };
    assert_eq!(read_hash("merged").unwrap(), read_hash("first").unwrap());
    assert_ne!(read_hash("merged"), read_hash("other-image"));

    let new_keys = [
        "/inputs_hash",
        "/run/cycle_limit_multiplier",
        "/run/runtime_files",
        "/run/design/source",
        "/run/design/tied_off_inputs",
    ];
    remove_json_keys(&scratch, "first/results.json", &new_keys);
    merge("second").assert_status(2);
    remove_json_keys(&scratch, "second/results.json", &new_keys);
    merge("second").assert_status(0).assert_contains("Not recorded by release 0.1.0");
    assert_eq!(read_hash("merged"), None);
}

#[test]
fn a_prebuilt_design_must_be_the_one_that_the_config_describes() {
    let scratch = create_project();
    scratch.run_cli(&["build", "--config", CONFIG, "--out", "design"]).assert_status(0);
    let run = || run_subcommand(&scratch, "run", &["--prebuilt", "design", "--tests", "1"]);
    assert!(!run().assert_status(0).assert_contains("prebuilt in design").stdout.contains("Not compared"));
    append_text(&scratch, "mini/include/mini_types.svh", "\n");
    run()
        .assert_status(2)
        .assert_contains("not the design that --config describes")
        .assert_contains("mini_types.svh");

    // A farm node has the TOML file and no sources.
    let config = scratch.read_file(CONFIG);
    std::fs::remove_dir_all(scratch.get_path("mini")).unwrap();
    scratch.write_file(CONFIG, &config);
    run().assert_status(0).assert_contains("Not compared with the prebuilt design: the sources");
    for (from, to, component) in [
        ("top =", "defines = ['FAST']\ntop =", "defines: expected none, found [\"FAST\"]"),
        ("top =", "parameters = { Depth = 2 }\ntop =", "parameters.Depth"),
        ("top = \"mini_core\"", "top = \"other_core\"", "top: expected"),
    ] {
        scratch.write_file(CONFIG, config.replacen(from, to, 1));
        run().assert_status(2).assert_contains(component);
    }
    // A file with only the stimulus options describes no design.
    scratch.write_file(CONFIG, &config[config.find("[stimulus]").unwrap()..]);
    run().assert_status(0);
}

#[test]
fn the_flags_of_build_still_apply_to_a_prebuilt_design() {
    let scratch = create_project();
    scratch.replace_text(CONFIG, "top = \"mini_core\"", "top = \"overridden\"");
    scratch.run_cli(&["build", "--config", CONFIG, "--top", "mini_core", "--out", "design"]).assert_status(0);
    run_subcommand(&scratch, "run", &["--prebuilt", "design", "--tests", "1"]).assert_status(0);
}

#[test]
fn a_run_names_its_design_and_a_dump_needs_that_design() {
    let scratch = create_project();
    scratch.write_file("rom.hex", WRONG_IN_ALL_TYPES);
    let expected = ["mini_core, from mini/mini.f", "Inputs of mini_core tied to zero: scan_enable_i"];
    let output = run_subcommand(&scratch, "run", &["--tests", "10", "--out", "out"]).assert_status(1);
    for text in expected {
        assert!(output.stdout.contains(text), "{text}");
        assert!(scratch.render_page("out/report.html").contains(text), "{text}");
    }
    let design = &scratch.read_json("out/results.json")["run"]["design"];
    assert_eq!(design["source"]["path"], "mini/mini.f");
    assert_eq!(design["tied_off_inputs"], serde_json::json!(["scan_enable_i"]));

    let dump = &scratch.list_directory("out/failures")[0];
    scratch
        .run_cli(&["replay", dump])
        .assert_status(2)
        .assert_contains("dump of mini_core")
        .assert_contains("`--config mini/mini.toml`");
    assert!(!run_subcommand(&scratch, "replay", &[dump]).assert_status(1).stderr.contains("note:"));
    scratch.run_cli(&["replay", dump, "--model-only"]).assert_status(0);
    scratch
        .run_cli(&["replay", dump, "--rtl", &get_repo_path("tests/designs/faulty.f"), "--top", "faulty_core"])
        .assert_status(0)
        .assert_contains("is replayed on faulty_core");

    // A dump of release 0.1.0 has no note in its `format` row.
    let text = scratch.read_file(dump);
    let (start, end) = (text.find("\"design {").unwrap(), text.find("}\"").unwrap() + 2);
    scratch.write_file("old.csv", [&text[..start], &text[end..]].concat());
    scratch
        .run_cli(&["replay", "old.csv"])
        .assert_status(0)
        .assert_contains("Design: pto_core, the bundled design");
}
