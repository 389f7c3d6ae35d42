//! `migrate`, on vectors that release 0.1.0 generated and on files that users write.

use crate::common::{ScratchDirectory, get_repo_path};

const GENERATED: &str = "tests/release-0.1.0/generated.csv";

/// A TLOAD with `B.DATR` type 0, which release 0.1.0 loaded as U32.
const EDITED: &str = "\
value;note;test;kind;at;pe;owner\r
0x1000 rw;;load;map;0x0;;lsu\r
0x00000019 0x00000001;\"two; words\";load;mem;0x0;;lsu\r
0xc8011181;BSTART.TLOAD U32;load;insn;;;lsu\r
0x00001023;B.DATR with type 0;load;insn;;;lsu\r
0x0008ee13;;load;insn;;;lsu\r
0x00000001;;load;insn;;;lsu\r
0x00000019;;load;data;T#1[0];;lsu\r
none;still holds;load;flags;;;lsu\r
;;# a comment;;;;\r
";

fn get_rows<'a>(text: &'a str, kinds: &[&str]) -> Vec<&'a str> {
    text.lines().filter(|line| kinds.contains(&line.split(',').nth(1).unwrap())).collect()
}

#[test]
fn migrates_vectors_of_release_0_1_0() {
    let scratch = ScratchDirectory::new();
    let old = std::fs::read_to_string(get_repo_path(GENERATED)).unwrap();
    scratch.write_file("old/set/generated.csv", &old);
    scratch
        .run_cli(&["replay", "old", "--model-only"])
        .assert_contains("pto-cosim migrate")
        .assert_contains("FAIL random-1414");

    scratch
        .run_cli(&["migrate", "old", "--out", "new"])
        .assert_status(0)
        .assert_contains("generated.csv:27: random-1414: N#1: expected type=U16")
        .assert_last_line("Migrated 6 tests in 1 files: 5 changed, 0 of them unexplained");
    scratch.run_cli(&["replay", "new"]).assert_status(0).assert_last_line("6 passed, 0 failed");
    assert_eq!(scratch.read_file("old/set/generated.csv"), old);

    let new = scratch.read_file("new/set/generated.csv");
    let stimulus = ["insn", "gpr", "map", "mem", "abort", "reset", "seed", "stalls", "powerup"];
    assert_eq!(get_rows(&new, &stimulus), get_rows(&old, &stimulus));
    assert!(get_rows(&new, &["release"]).len() < get_rows(&old, &["release"]).len());
    assert!(new.contains("random-1414,tile,,N#1,type=FP64 layout=ND shape=8x2 valid=1x2"));

    let report = scratch.read_json("new/migration.json");
    let changes = report["files"][0]["changes"].as_array().unwrap();
    let causes: Vec<_> =
        changes.iter().filter_map(|change| change["cause"]["corrections"][0].as_str()).collect();
    assert_eq!(
        causes,
        ["datr-type-zero", "unpublished-read", "datr-type-zero", "view-layout", "modifier-after-fault"]
    );

    scratch.run_cli(&["migrate", "new", "--out", "again"]).assert_status(0).assert_contains("0 changed");
    assert_eq!(scratch.read_file("again/set/generated.csv"), new);
}

#[test]
fn keeps_the_columns_notes_and_line_endings_of_an_edited_file() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("load.csv", EDITED);
    let replayed = scratch.run_cli(&["replay", "load.csv", "--model-only"]).assert_status(1);
    assert!(!replayed.stdout.contains("migrate"), "the tool did not write this file");

    scratch
        .run_cli(&["migrate", "load.csv", "--out", "new"])
        .assert_status(0)
        .assert_contains("B.DATR type 0 is FP64");
    let new_rows = "type=FP64 layout=ND shape=16x1 valid=1x1 bytes=128 mask=1111;;load;tile;\"T#1\";;\r\n\
                    0x0000000100000019;;load;data;\"T#1[0]\";;\r\nx;;load;pad;\"T#1\";;\r\n";
    let expected = EDITED.replace("0x00000019;;load;data;T#1[0];;lsu\r\n", &new_rows.replace('"', ""));
    assert_eq!(scratch.read_file("new/load.csv"), expected);
}

#[test]
fn converts_changed_assembly_and_reports_unexplained_changes() {
    let scratch = ScratchDirectory::new();
    let load = ".map 0 0x1000 rw; .mem 0 U32 7\nBSTART.TLOAD U32; B.IOT mask=1111, last, ->t<128B>; BSTOP\n";
    scratch.write_file("old/right.s", format!("{load}.stored 0 U32 7\n"));
    scratch.write_file("old/wrong.s", format!("{load}.stored 0 U32 8\n"));
    scratch
        .run_cli(&["migrate", "old", "--out", "new"])
        .assert_status(0)
        .assert_contains("wrong.s:3: wrong:")
        .assert_last_line("Migrated 2 tests in 2 files: 1 changed, 1 of them unexplained");
    assert_eq!(scratch.read_file("new/right.s"), scratch.read_file("old/right.s"));
    assert!(scratch.read_file("new/wrong.s.csv").contains("wrong,data,,T#1[0],0x00000007"));
    scratch
        .run_cli(&["replay", "new", "--model-only"])
        .assert_status(0)
        .assert_last_line("2 passed, 0 failed");
}

#[test]
fn updates_the_manifest() {
    let scratch = ScratchDirectory::new();
    scratch.run_cli(&["gen", "--tests", "2", "--blocks", "2", "--out", "old"]).assert_status(0);
    let mut manifest = scratch.read_json("old/manifest.json");
    let text = scratch.read_file("old/random-0.csv").replace(pto_cosim::ISA_REVISION, "0.58.5");
    scratch.write_file("old/random-0.csv", &text);
    scratch
        .run_cli(&["migrate", "old", "--out", "new"])
        .assert_status(2)
        .assert_contains("does not have the hash");

    let current_hash = manifest["files"][0]["blake3"].take();
    manifest["files"][0]["blake3"] = blake3::hash(text.as_bytes()).to_string().into();
    scratch.write_file("old/manifest.json", manifest.to_string());
    scratch.run_cli(&["migrate", "old", "--out", "new"]).assert_status(0);
    let migrated = scratch.read_json("new/manifest.json");
    assert_eq!(migrated["files"][0]["blake3"], current_hash);
    assert_eq!(migrated["coverage"], manifest["coverage"]);
}

#[test]
fn never_overwrites_an_input() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("old/set/load.csv", EDITED);
    scratch.write_file("other/load.csv", EDITED);
    std::fs::create_dir(scratch.get_path("linked")).unwrap();
    std::os::unix::fs::symlink("../old/set", scratch.get_path("linked/set")).unwrap();
    for (input, out, cause) in [
        ("old", "old", "contains the input"),
        ("old", ".", "contains the input"),
        ("old/set/load.csv", "linked/set", "contains the input"),
        ("old", "linked", "is a directory of the input"),
    ] {
        scratch.run_cli(&["migrate", input, "--out", out]).assert_status(2).assert_contains(cause);
    }
    scratch
        .run_cli(&["migrate", "old/set", "other", "--out", "new"])
        .assert_status(2)
        .assert_contains("would both be written");
    assert_eq!(scratch.list_directory("old/set"), ["old/set/load.csv"]);
    assert_eq!(scratch.read_file("old/set/load.csv"), EDITED);
}

#[test]
fn names_an_unreadable_file_and_migrates_the_others() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("old/bad.csv", EDITED.replace("load;flags", "load;flgs"));
    scratch.write_file("old/good.csv", EDITED);
    scratch
        .run_cli(&["migrate", "old", "--out", "new"])
        .assert_status(2)
        .assert_contains("bad.csv:9: unknown kind");
    assert!(scratch.get_path("new/good.csv").exists() && !scratch.get_path("new/bad.csv").exists());
}

#[test]
fn version_names_the_specification_commit() {
    ScratchDirectory::new()
        .run_cli(&["--version"])
        .assert_status(0)
        .assert_contains("0.58.5 draft")
        .assert_contains("7dc8b7e5b");
}
