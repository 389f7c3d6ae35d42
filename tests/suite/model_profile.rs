//! The `[model]` table: a flush-to-zero design, fault priority, and the choices that vectors record.

use crate::common::{ScratchDirectory, run_faulty_dut};
use crate::other_simulators::{create_icarus_project, export_vectors, run_icarus};

const FLUSH: &str = "[model]\nsubnormals = 'flush'\n";
const ANY_FAULT: &str = "[model]\nfault_priority = 'any'\n";

/// Returns a test that doubles the FP32 element `source`, and expects `result`.
fn format_sum_test(name: &str, source: u32, result: u32) -> String {
    format!(
        ".test {name}\n.map 0 4 r\n.mem 0 U32 {source}\nBSTART.TLOAD FP32\nB.IOT mask=1000, last, ->t<128B>\n\
         BSTART.VEC TADD, FP32\nC.B.DIMI 1, ->lb0\nB.IOT t#1, t#1, mask=1000, last, ->u<128B>\nBSTOP\n\
         .data U#1[0] U32 {result}\n"
    )
}

#[test]
fn flush_to_zero_design_passes_only_with_its_profile_and_without_a_bug() {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("rtl", "rtl");
    // With `+bug`, a flushed result is always +0.
    scratch.replace_text(
        "rtl/arith/pto_flush_pkg.sv",
        "    return '{result.flags",
        "    if (flush && $test$plusargs(\"bug\") != 0) return '{Underflow, '0};\n    return '{result.flags",
    );
    let design = "[design]\nrtl = 'rtl'\nparameters = { FlushToZero = true }\nunits = ['indexed']\n";
    scratch.write_file("default.toml", design);
    scratch.write_file("flush.toml", format!("{design}{FLUSH}"));
    let run = |config, more: &[&str]| {
        let common = ["run", "--config", config, "--out", "out", "--shrink-time", "0", "--no-waves"];
        scratch.run_cli(&[&common, more].concat())
    };
    run("default.toml", &["--tests", "16", "--test", "random-*"]).assert_status(1);
    run("flush.toml", &["--tests", "200"]).assert_status(0).assert_contains(
        "assume the default [model] choices, but this run has the [model] choices `subnormals=flush`",
    );
    let results = scratch.read_json("out/results.json");
    assert!(results["passed"].as_u64().unwrap() > 200 && results["excluded"] != 0, "{results}");

    run("flush.toml", &["--tests", "48", "--test", "random-*", "--plusarg", "+bug"])
        .assert_status(1)
        .assert_contains("--config flush.toml");
    let dump = scratch.read_file(&scratch.list_directory("out/failures")[0]);
    assert!(dump.contains(",model,,,subnormals=flush,"), "{dump}");
    scratch.write_file("dump.csv", dump);
    let replay = ["replay", "dump.csv", "--config", "flush.toml", "--shrink-time", "0", "--no-waves"];
    scratch.run_cli(&replay).assert_status(0);
    scratch.run_cli(&[&replay[..], &["--plusarg", "+bug"]].concat()).assert_status(1);
}

#[test]
fn replay_excludes_only_the_tests_that_need_other_choices() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("flush.toml", FLUSH);
    scratch.write_file("default.toml", "");
    let replay = |file, more: &[&str]| {
        scratch.run_cli(&[&["replay", file, "--model-only", "--out", "out"], more].concat())
    };
    let normal = format_sum_test("normal", 0x3f80_0000, 0x4000_0000);
    scratch.write_file("plain.s", format!("{normal}{}", format_sum_test("subnormal", 1, 2)));
    replay("plain.s", &["--config", "flush.toml"]).assert_status(0).assert_contains("EXCLUDED subnormal: ");
    let results = scratch.read_json("out/results.json");
    assert_eq!([&results["passed"], &results["failed"], &results["excluded"]], [1, 0, 1]);
    // An expectation that holds under neither set of choices still fails.
    scratch.write_file("wrong.s", format_sum_test("wrong", 1, 3));
    replay("wrong.s", &["--config", "flush.toml"]).assert_status(1);

    let recorded = [normal, format_sum_test("subnormal", 1, 0)]
        .concat()
        .replace(".map", ".model subnormals=flush\n.map");
    scratch.write_file("recorded.s", &recorded);
    replay("recorded.s", &[]).assert_status(0).assert_last_line("2 passed, 0 failed");
    replay("recorded.s", &["--config", "default.toml"])
        .assert_contains("note: recorded.s records the [model] choices `subnormals=flush`")
        .assert_contains(
            "EXCLUDED subnormal: the test's expectations assume the [model] choices `subnormals=flush`",
        );
    scratch.write_file("misspelled.s", recorded.replace("=flush", "=ftz"));
    replay("misspelled.s", &[])
        .assert_status(2)
        .assert_contains("misspelled.s:2:1: `ftz` is not a value of `subnormals`");
}

#[test]
fn generated_vectors_record_the_choices() {
    let scratch = ScratchDirectory::new();
    let table = "[model]\nsubnormals = 'flush-inputs'\nnan = 'propagate'\ntininess = 'before'\nreduction = 'tree'\n\
                 fault_priority = 'any'\n[model.TCVT]\nfloat_to_int = 'saturate'\n";
    scratch.write_file("core.toml", table);
    scratch.run_cli(&["gen", "--tests", "8", "--config", "core.toml", "--out", "vectors"]).assert_status(0);
    assert_eq!(scratch.read_file("vectors/random-0.csv").matches(" TCVT.float_to_int=saturate,").count(), 8);
    scratch
        .run_cli(&["replay", "vectors", "--model-only"])
        .assert_status(0)
        .assert_last_line("8 passed, 0 failed");
    scratch.run_cli(&["migrate", "vectors", "--out", "migrated"]).assert_status(0);
    assert!(scratch.read_file("migrated/random-0.csv") == scratch.read_file("vectors/random-0.csv"));
}

/// Returns a test that loads `count` U32 elements from `base`, and expects `fault`. Only 0x1000 to 0x100f are mapped.
fn format_load_test(base: u64, count: u32, fault: &str) -> String {
    format!(
        ".test load\n.map 0x1000 16 r\n.gpr a0 {base}\nBSTART.TLOAD U32\nC.B.DIMI {count}, ->lb0\nB.IOR [a0]\n\
         B.IOT mask=1000, last, ->t<128B>\nBSTOP\n.fault {fault}\n"
    )
}

#[test]
fn lockstep_accepts_any_present_fault_and_no_other() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("any.toml", ANY_FAULT);
    for (injected, base, count, fault, status) in [
        ("alignment-as-page", 0x2002, 2, "DataAlignment", 0),
        ("alignment-as-page", 0x1002, 2, "DataAlignment", 1),
        // This DUT reports the address 0x2004.
        ("fault-address", 0x2000, 2, "DataPage", 0),
        ("fault-address", 0x2000, 1, "DataPage", 1),
    ] {
        scratch.write_file("load.s", format_load_test(base, count, fault));
        run_faulty_dut(&scratch, injected, &["replay", "load.s", "--config", "any.toml"])
            .assert_status(status);
        run_faulty_dut(&scratch, injected, &["replay", "load.s"]).assert_status(1);
    }
}

#[test]
fn check_accepts_any_present_fault_and_no_other() {
    let scratch = create_icarus_project();
    scratch.write_file("any.toml", ANY_FAULT);
    export_vectors(&scratch, &format_load_test(0x100a, 2, "DataAlignment"));
    let vectors = scratch.read_file("vectors.csv").replacen(
        "load,map,",
        "load,model,,,fault_priority=any,,\nload,map,",
        1,
    );
    scratch.write_file("vectors.csv", vectors);
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    let log = scratch.read_file("run.log");
    let check = |outcome_and_address, options: &[&str]| {
        let reported = " 5 000000000000100a ";
        assert!(log.contains(reported), "{log}");
        scratch.write_file("edited.log", log.replace(reported, outcome_and_address));
        scratch.run_cli(&[&["check", "vectors.csv", "edited.log"], options].concat())
    };
    let any = ["--config", "any.toml"];
    check(" 6 100e ", &any).assert_status(0);
    check(" 6 100e ", &[])
        .assert_status(1)
        .assert_contains("records the [model] choices `fault_priority=any`");
    check(" 6 100a ", &any).assert_status(1).assert_contains("an element that raises DataPage");
    check(" 6 x ", &any).assert_status(1);
    check(" 3 0 ", &any).assert_status(1).assert_contains("DataAlignment or DataPage");
}
