//! `[design.ports]`, `[design.tie]` and the optional groups of ports.

use super::{CONFIG, create_project, replay_program};
use crate::common::{ScratchDirectory, get_repo_path};

#[test]
fn renamed_ports_and_tied_inputs_pass() {
    let output = replay_program(&create_project(&[]), &[])
        .assert_status(0)
        .assert_contains("Choice: design.tie.fetch_enable = 1")
        .assert_contains("Choice: design.ports.rst_ni = \"core_rst\"");
    assert!(!output.stdout.contains("tied to zero") && !output.stderr.contains("warning"), "{output:?}");
}

#[test]
fn ties_and_reset_polarity_reach_the_dut() {
    for (omitted_key, symptom) in
        [("boot__key", "boot__key is wrong"), ("fetch_enable", "no progress"), ("reset_polarity", "FAIL sum")]
    {
        let scratch = create_project(&[omitted_key]);
        replay_program(&scratch, &["--shrink-time", "0"]).assert_status(1).assert_contains(symptom);
    }
}

#[test]
fn absent_groups_pass_and_similar_outputs_are_reported() {
    let scratch = create_project(&["contract_o", "ret_address_o", "ret_dest_o", "tw_"]);
    replay_program(&scratch, &[])
        .assert_status(0)
        .assert_contains("has no ret_address_o. These unmatched outputs have similar names")
        .assert_contains("has no ret_dest_o")
        .assert_contains("has no tw_*")
        .assert_contains("tw_vld")
        .assert_contains("Weakened check: Fault addresses are not compared.")
        .assert_contains("Weakened check: Results are compared by read-back.");
}

#[test]
fn partly_present_group_is_an_error() {
    replay_program(&create_project(&["tw_mask_o"]), &[])
        .assert_status(2)
        .assert_contains("tw_mask_o is missing");
}

#[test]
fn invalid_entries_are_reported_with_their_line() {
    let scratch = create_project(&[]);
    let config = scratch.read_file(CONFIG);
    for (from, to, cause) in [
        (
            "cmd_valid_i =",
            "cmd_valdi_i =",
            "is not a port of the contract (the closest name is `cmd_valid_i`)",
        ),
        ("\"cmd_vld\"", "\"cmd_vdl\"", "`cmd_vdl`, which is not a port of the design"),
        ("\"version\"", "\"boot__key\"", "contract_o must be an output, but `boot__key` is an input"),
        ("\"retire_rdy\"", "\"cmd_vld\"", "`cmd_vld` is mapped twice, to cmd_valid_i and to ret_ready_i"),
        ("contract_o = \"version\"", "clk_i = \"fetch_enable\"", "clk_i is mapped twice"),
        ("\"high\"", "\"positive\"", "must be \"high\" or \"low\""),
        ("fetch_enable =", "version =", "cannot tie `version`: it is an output"),
        ("fetch_enable =", "cmd_vld =", "cannot tie `cmd_vld`: the testbench drives it as cmd_valid_i"),
        ("fetch_enable =", "fetch_enabel =", "(the closest name is `fetch_enable`)"),
        ("fetch_enable = 1", "fetch_enable = 2", "the value 2 needs 2 bits, and the port has 1"),
        ("fetch_enable = 1", "fetch_enable = -1", "`-1` is not an unsigned number"),
    ] {
        let line = config.lines().position(|line| line.contains(from)).unwrap() + 1;
        scratch.write_file(CONFIG, config.replacen(from, to, 1));
        let output = replay_program(&scratch, &[]).assert_status(2).assert_contains(cause);
        let locations = [format!("renamed.toml:{line}:"), format!("renamed.toml: line {line}:")];
        assert!(locations.iter().any(|location| output.stderr.contains(location)), "{output:?}");
    }
}

#[test]
fn messages_name_both_ports() {
    let scratch = create_project(&[]);
    scratch.replace_text(CONFIG, "cmd_tag_i = \"cmd_tag\"", "cmd_tag_i = \"cmd_arg\"");
    scratch.replace_text(CONFIG, "cmd_arg_i = \"cmd_arg\"", "cmd_arg_i = \"cmd_tag\"");
    replay_program(&scratch, &[]).assert_status(2).assert_contains("cmd_tag_i (cmd_arg) has width 16");

    let scratch = create_project(&[]);
    scratch.replace_text(CONFIG, "contract_o = \"version\"", "contract_o = \"retire_tag\"");
    scratch.replace_text(CONFIG, "ret_tag_o = \"retire_tag\"", "ret_tag_o = \"version\"");
    replay_program(&scratch, &["--shrink-time", "0"])
        .assert_status(1)
        .assert_contains("contract_o (retire_tag)");
}

#[test]
fn port_map_is_an_input_of_prebuilt_designs_and_of_merge() {
    let (scratch, program) = (create_project(&[]), get_repo_path("tests/designs/program.s"));
    scratch.run_cli(&["build", "--config", CONFIG, "--out", "built"]).assert_status(0);
    scratch.run_cli(&["replay", &program, "--prebuilt", "built"]).assert_status(0);
    replay_program(&scratch, &["--prebuilt", "built", "--shard", "0/2", "--out", "first"]).assert_status(0);

    scratch.replace_text(CONFIG, "contract_o = \"version\"", "");
    replay_program(&scratch, &["--prebuilt", "built"]).assert_status(2).assert_contains("ports.contract_o");
    let output = replay_program(&scratch, &["--shard", "1/2", "--out", "second"]).assert_status(0);
    assert!(!output.stderr.contains("Building"));
    scratch
        .run_cli(&["merge", "first", "second", "--out", "all"])
        .assert_status(2)
        .assert_contains("rtl_hash");
}

#[test]
fn sweep_uses_the_decoder_entries() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("decoder.f", "decoder.sv");
    scratch.write_file(
        "decoder.sv",
        "module pto_decoder (input [63:0] insn, input [1:0] length_i, input [6:0] mode, output [6:0] form_o,\n\
         output [31:0] fields_o, output illegal_o, unsupported_o);\n\
         assign {form_o, fields_o, illegal_o, unsupported_o} = {mode, 34'd0};\nendmodule\n",
    );
    scratch.write_file(
        "design.toml",
        "[design]\nrtl = 'decoder.f'\nports = { word_i = 'insn', clock = 'clk' }\ntie = { mode = 99, enable = 1 }\n",
    );
    let args = ["sweep", "--config", "design.toml", "--sample", "1", "--shrink-time", "0"];
    scratch.run_cli(&args).assert_status(1).assert_contains("form 99");
}
