//! `pto-cosim init`.

use super::{CONFIG, create_project, replay_program};
use crate::common::ScratchDirectory;

#[test]
fn written_file_connects_the_design_once_its_inputs_are_set() {
    let scratch = create_project(&[]);
    let (expected, args) =
        (scratch.read_file(CONFIG), ["init", "core/mini.f", "--top", "renamed_core", "--out", CONFIG]);
    scratch.run_cli(&args).assert_status(2).assert_contains("core/renamed.toml exists");
    assert_eq!(scratch.read_file(CONFIG), expected);

    std::fs::remove_file(scratch.get_path(CONFIG)).unwrap();
    scratch.run_cli(&args).assert_status(0).assert_contains("Every required port is connected");
    let read_ports =
        |text: &str| text.parse::<toml::Table>().unwrap()["design"]["ports"].as_table().unwrap().clone();
    let (actual, mut expected_ports) = (scratch.read_file(CONFIG), read_ports(&expected));
    // No word of `version` is in `contract_o`.
    expected_ports.remove("contract_o");
    assert_eq!(read_ports(&actual), expected_ports);
    assert!(actual.contains("# contract_o = \"\"") && actual.contains("#   version, width 8"), "{actual}");

    scratch.replace_text(CONFIG, "fetch_enable = 0", "fetch_enable = 1");
    scratch.replace_text(CONFIG, "boot__key = 0", "boot__key = '0x8000_0000_0000_0001_0000_00ff'");
    replay_program(&scratch, &[]).assert_status(0);
}

#[test]
fn doubtful_ports_are_comments_and_axi_signals_are_not_tied() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("rtl/core.f", "--top-module core\ncore.sv");
    scratch.write_file(
        "rtl/core.sv",
        "module core (input aclk, aresetn, req_vld, m_axi_awready, \\mode.a , input real gain, output m_axi_awvalid);\nendmodule",
    );
    scratch.write_file("settings/.keep", "");
    scratch
        .run_cli(&["init", "rtl", "--out", "settings/core.toml"])
        .assert_status(0)
        .assert_contains("cmd_valid_i is missing");
    let text = scratch.read_file("settings/core.toml");
    let expected = "rtl = '../rtl'\ntop = 'core'\ntie = { 'mode.a' = 0 }\n\
                    ports = { clock = 'aclk', reset = 'aresetn', reset_polarity = 'low' }";
    assert_eq!(
        text.parse::<toml::Table>().unwrap()["design"],
        toml::Value::Table(expected.parse().unwrap()),
        "{text}"
    );
    for line in ["# cmd_valid_i = \"req_vld\"", "# axi_awready_i = \"m_axi_awready\"", "# gain = 0"] {
        assert!(text.contains(line), "{text}");
    }
    assert!(!text.contains("mem_req_valid_o"), "{text}");
}
