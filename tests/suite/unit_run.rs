//! `unit run`, and `replay`, `merge` and `mutate` on a unit.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};

/// The TOML file of `faulty_unit`, with `$OUTPUT` for the keys of one kind of output.
const CONFIG: &str = r#"[design]
rtl = "$RTL"
top = "faulty_unit"
parameters = { EqualOp = 1 }
ports = { clock = "clock", reset = "reset", reset_polarity = "high" }
tie = { enable = 1 }

[unit]
lanes = 2
operands = ["request.a[{lane}]", "b[{lane}]"]
extension = { integer_operands = "any", integer_results = "natural" }
$OUTPUT

[unit.types]
S16 = {}
S8 = { request.is_byte = 1 }
FP16 = {}

[[unit.operation]]
name = "TADD"
types = ["S16", "S8"]
set = { "request.op" = "ADD" }

[[unit.operation]]
name = "TNEG"
types = ["S16"]
set = { "request.op" = "op_e::NEG" }

[[unit.operation]]
name = "TCMP.EQ"
types = ["FP16"]
set = { "request[34:33]" = "2'b01" }
"#;
const MERGED: &str = "result = 'direct.value'\nflags.NV = 'direct_nv'\nlatency = 0";
const DELAYED: &str = "result = 'delayed.value[2:1]'\nflags.NV = 'delayed.nv'\nlatency = 2";
const TAGGED: &str = "result = 'out.value'\nflags.NV = 'out.nv[{lane}]'
input = { valid = 'in_valid', ready = '!in_stall', tag = 'in_tag' }
output = { valid = 'out_valid', ready = 'out_ready', tag = 'out_tag' }";
const NO_TRIAGE: &str = "--shrink-time 0 --no-waves";

fn create_project(output_keys: &str) -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    let config = CONFIG.replace("$RTL", &get_repo_path("tests/designs/faulty_unit.f"));
    scratch.write_file("unit.toml", config.replace("$OUTPUT", output_keys));
    scratch
}

fn run_with_config(scratch: &ScratchDirectory, arguments: &str) -> CommandOutput {
    scratch.run_cli(&arguments.split_whitespace().chain(["--config", "unit.toml"]).collect::<Vec<_>>())
}

fn run_with_fault(output_keys: &str, fault: &str, options: &str) -> CommandOutput {
    run_with_config(
        &create_project(output_keys),
        &format!("unit run --plusarg +fault={fault} {NO_TRIAGE} {options}"),
    )
}

#[test]
fn example_passes_and_reaches_every_bin() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/unit/fma.toml"));
    scratch
        .run_cli(&["unit", "run", "--config", &config, "--tests", "8", "--out", "out"])
        .assert_status(0)
        .assert_last_line("92 passed, 0 failed");
    let results = scratch.read_json("out/results.json");
    assert_eq!(results["coverage"][0], results["coverage"][1]);
    assert_eq!(results["limitations"], serde_json::json!([]));
    assert!(scratch.read_file("out/junit.xml").contains("boundary-TFMA-BF16-RHB"));
}

#[test]
fn dot_product_unit_passes_only_with_its_accumulation_mode() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/unit/dot.toml"));
    let run = |config: &str| {
        let options = format!("--tests 4 --out out {NO_TRIAGE}");
        scratch.run_cli(
            &["unit", "run", "--config", config].into_iter().chain(options.split(' ')).collect::<Vec<_>>(),
        )
    };
    run(&config).assert_status(0).assert_last_line("12 passed, 0 failed");
    let results = scratch.read_json("out/results.json");
    assert_eq!(results["coverage"][0], results["coverage"][1]);

    let text =
        std::fs::read_to_string(&config).unwrap().replace("dot.f", &get_repo_path("examples/unit/dot.f"));
    scratch.write_file("unfused.toml", text + "[model]\naccumulation = 'unfused'\n");
    run("unfused.toml").assert_status(1).assert_contains("TMATMUL.K1.FP32 FP32 of");
}

#[test]
fn passes_with_each_kind_of_output_and_lists_weakened_checks() {
    run_with_fault(TAGGED, "", "--tests 3")
        .assert_status(0)
        .assert_contains("(100.0%)")
        .assert_contains("Not checked: the flags DZ OF UF NX");
    run_with_fault(MERGED, "", "--tests 1")
        .assert_status(0)
        .assert_contains("merged over the lanes")
        .assert_contains("tied to zero: in_valid, in_tag, out_ready");
    run_with_fault(DELAYED, "", "--tests 1").assert_status(0);
    let with_valid = format!("{DELAYED}\ninput.valid = 'in_valid'\noutput.valid = 'delayed_valid'");
    run_with_fault(&with_valid, "", "--tests 1").assert_status(0);
    run_with_fault(&with_valid.replace("= 2", "= 3"), "", "--tests 0")
        .assert_status(1)
        .assert_contains("a result 3 cycles after");
    run_with_fault(&DELAYED.replace("= 2", "= 1"), "", "--tests 0").assert_status(1);
}

#[test]
fn checks_a_unit_without_a_clock_exhaustively() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("max.f", "max.sv");
    scratch.write_file("max.sv", "module max (input [7:0] a, b, output [7:0] y);\nassign y = a > b && {a, b} != 16'hb731 ? a : b;\nendmodule");
    let unit = "operands = ['a', 'b']\nresult = 'y'\noperation = [{ name = 'TMAX', types = ['U8'] }]";
    scratch.write_file("unit.toml", format!("[design]\nrtl = 'max.f'\ntop = 'max'\n[unit]\n{unit}"));
    run_with_config(&scratch, "unit run --tests 0").assert_status(0);
    run_with_config(&scratch, "unit run --tests 0 --exhaustive --no-waves")
        .assert_status(1)
        .assert_contains("TMAX U8 of 0xb7 (183), 0x31 (49)");
}

#[test]
fn detects_each_wrong_result() {
    for (output_keys, fault, message) in [
        (DELAYED, "lane_1", "TADD S16 of 0x7fff (32767), 0x0001 (1) in lane 1"),
        (DELAYED, "missing_nv", "Group flags-tcmp-float-missing-nv"),
        (MERGED, "missing_nv", "expected  merged flags NV"),
        (DELAYED, "no_extension", "Group element-tadd-integer-extension-bits"),
        (DELAYED, "reads_unused", "TNEG S16 of"),
        (DELAYED, "stale_op", "FAIL random-0"),
    ] {
        run_with_fault(output_keys, fault, "--tests 1").assert_status(1).assert_contains(message);
    }
}

#[test]
fn detects_each_protocol_violation() {
    for (fault, test, message) in [
        ("drop", "boundary-TADD-S8", "the missing result of transaction"),
        ("duplicate", "boundary-TADD-S8", "an unexpected or duplicate result"),
        ("tag_bit", "boundary-TADD-S8", "a result whose tag is in flight"),
        ("never_ready", "boundary-TADD-S8", "the unit to accept transaction 40"),
        ("ignores_ready", "random-1", "a stalled result to stay valid"),
        ("valid_waits", "random-2", "the output's ready waits for its valid"),
    ] {
        run_with_fault(TAGGED, fault, &format!("--test {test}")).assert_status(1).assert_contains(message);
    }
    let with_key = |key: &str| TAGGED.replace("'out_tag'", &format!("'out_tag', {key} = true"));
    run_with_fault(&with_key("in_order"), "", "--tests 0")
        .assert_status(1)
        .assert_contains("the result with the tag");
    run_with_fault(&with_key("valid_waits_for_ready"), "valid_waits", "--test random-2")
        .assert_status(0)
        .assert_contains("does not wait for its ready");
}

#[test]
fn dumps_shrink_and_replay_with_waves_and_reports() {
    let scratch = create_project(TAGGED);
    run_with_config(&scratch, "unit run --tests 0 --plusarg +fault=lane_1 --out run")
        .assert_status(1)
        .assert_contains("in 1 transaction(s)");
    let artifacts = &scratch.read_json("run/results.json")["groups"][0]["evidence"];
    let get_path = |value: &serde_json::Value| format!("run/{}", value.as_str().unwrap());
    assert!(scratch.get_path(&get_path(&artifacts["waves"][0])).metadata().unwrap().len() > 0);
    let page = scratch.render_page("run/report.html");
    assert!(page.contains("0x7fff (32767)") && page.contains("TADD S16 in lane 1"), "{page}");
    for dump in [&artifacts["dump"], &artifacts["smallest"]].map(get_path) {
        run_with_config(&scratch, &format!("replay {dump} --plusarg +fault=lane_1 {NO_TRIAGE}"))
            .assert_status(1)
            .assert_contains("in lane 1");
        run_with_config(&scratch, &format!("replay {dump}")).assert_status(0);
        scratch.run_cli(&["replay", &dump, "--model-only"]).assert_status(2).assert_contains("give --config");
    }
    // A violation of the protocol depends on the stalls, which the dump holds.
    run_with_config(
        &scratch,
        "unit run --test random-1 --plusarg +fault=ignores_ready --no-waves --out stalls",
    )
    .assert_status(1);
    run_with_config(&scratch, &format!("replay stalls/failures --plusarg +fault=ignores_ready {NO_TRIAGE}"))
        .assert_contains("stay valid")
        .assert_last_line("0 passed, 2 failed");

    let header = "operation,type,operand0,operand1,result,flags\n";
    for (row, status, message) in [
        ("TADD,S8,0x01,0x02,,", 0, "1 passed"),
        ("TADD,S8,0x01,0x02,0x04,none", 1, "the file differs from the model"),
        ("TSUB,S8,0x01,0x02,,", 2, "does not have TSUB S8"),
        ("", 2, "has no cases"),
    ] {
        scratch.write_file("cases.csv", format!("{header}{row}"));
        run_with_config(&scratch, "replay cases.csv").assert_status(status).assert_contains(message);
    }
}

#[test]
fn shards_merge_into_the_whole_run() {
    let scratch = create_project(TAGGED);
    for (name, shard) in [("whole", "0/1"), ("first", "0/2"), ("second", "1/2")] {
        run_with_config(&scratch, &format!("unit run --tests 1 --shard {shard} --out {name}"))
            .assert_status(0);
    }
    scratch.run_cli(&["merge", "first", "second", "--out", "merged"]).assert_last_line("5 passed, 0 failed");
    assert_eq!(scratch.read_json("merged/coverage.json"), scratch.read_json("whole/coverage.json"));
    scratch.replace_text("unit.toml", "flags.NV = 'out.nv[{lane}]'", "");
    run_with_config(&scratch, "unit run --tests 1 --shard 1/2 --out second").assert_status(0);
    scratch.run_cli(&["merge", "first", "second"]).assert_status(2).assert_contains("incompatible");
    run_with_config(&scratch, "unit run --tests 0 --shard 9/10")
        .assert_status(2)
        .assert_contains("nothing was compared");
}

#[test]
fn mutate_scores_a_unit() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/unit/fma.toml"));
    let options =
        "--module fma_unit --mutants 8 --tests 2 --test *FP16-RDN --test random-* --shrink 5s --out out";
    let arguments: Vec<_> = ["mutate", "--config", &config].into_iter().chain(options.split(' ')).collect();
    scratch.run_cli(&arguments).assert_status(0);
    assert!(scratch.read_json("out/mutation.json")["total"]["comparator"].as_u64().unwrap() >= 4);
}

#[test]
fn rejects_an_invalid_mapping_with_its_line() {
    for (from, to, line, message) in [
        ("request.a[{lane}]", "request.c", 10, "the members are op, is_byte, a"),
        ("request.a[{lane}]", "requests", 10, "no port `requests`"),
        ("b[{lane}]", "b", 10, "select one element of an unpacked array"),
        ("b[{lane}]", "b[{lane}][7:0]", 10, "a lane has 8 bits, and its value needs 16"),
        ("b[{lane}]", "request.a", 10, "conflicts with"),
        ("lanes = 2", "lanes = 3", 10, "[2] is outside [0:1]"),
        ("lanes = 2", "lanes = { S8 = 2 }", 9, "no count for S16"),
        ("'direct.value'", "'request.a'", 12, "is an input, and must be an output"),
        ("flags.NV", "flags.IV", 13, "`IV` is not a flag"),
        ("latency = 0", "output.ready = 'out_ready'", 14, "output.ready needs output.valid"),
        ("FP16 = {}", "FP16 = {}\nE4M3 = {}", 20, "no operation uses E4M3"),
        ("S16 = {}", "S16 = { 'request.op' = 3 }", 17, "conflicts with"),
        ("is_byte = 1", "is_byte = 2", 18, "needs 2 bits"),
        ("\"ADD\"", "\"MUL\"", 24, "nor a constant of an enum of 2 bits"),
        ("TNEG", "TADD", 27, "TADD S16 is declared twice"),
        ("TNEG", "TSQRT", 27, "TSQRT is not defined on S16"),
        ("[\"FP16\"]", "[\"BF16\"]", 33, "[unit.types] has no BF16"),
    ] {
        let scratch = create_project(MERGED);
        scratch.replace_text("unit.toml", from, to);
        let location = format!("unit.toml: line {line}:");
        run_with_config(&scratch, "unit run")
            .assert_status(2)
            .assert_contains(&location)
            .assert_contains(message);
    }
    let scratch = create_project(MERGED);
    run_with_config(&scratch, "unit run --type FP32").assert_status(2).assert_contains("matches none");
    run_with_config(&scratch, "run").assert_status(2).assert_contains("use `pto-cosim unit run`");
}
