//! `examples/axi` signs off, and fails for each fault that is injected into a copy of it.

use crate::common::{ScratchDirectory, get_repo_path};

/// Declares `fault`, which holds the name from `+fault=NAME`.
const DECLARATION: &str = "  string fault = \"\";\n  initial void'($value$plusargs(\"fault=%s\", fault));\n";

/// The edits of `axi_core.sv` that add the faults.
const CORE_EDITS: &[(&str, &str)] = &[
    (
        "m_axi_wstrb = w_strobes[m_axi_awid]",
        r#"m_axi_wstrb = fault == "lost-write" && m_axi_wlast && m_axi_awlen != 0 ? 0
            : w_strobes[m_axi_awid] | (fault == "wide-strobe" ? w_strobes[m_axi_awid] << 1 : 0)
                                    | (fault == "inactive-lane" ? 8'd1 : 0)"#,
    ),
    (".r_error_i(m_axi_rresp[1])", r#".r_error_i(m_axi_rresp[1] && fault != "ignored-read-error")"#),
    (
        ".b_error_i(m_axi_bresp[1])",
        r#".b_error_i(m_axi_bresp[1] && fault != "ignored-decerr" || m_axi_bresp == 2)"#,
    ),
    ("m_axi_bid == p", r#"(m_axi_bid == p || fault == "ignored-write-id")"#),
    // The core assumes that read bursts are not interleaved.
    ("m_axi_rid == p", "read_id == p"),
    ("r_ready[m_axi_rid]", "r_ready[read_id]"),
    (
        "  logic [1:0] first_faulted;",
        r#"  logic [1:0] first_faulted, read_id, read_id_q;
  logic is_in_burst_q, is_stalled_q;
  assign read_id = is_in_burst_q && fault == "stale-read-id" ? read_id_q : m_axi_rid;
  always_ff @(posedge clk_i) begin
    if (m_axi_rvalid && m_axi_rready) {read_id_q, is_in_burst_q} <= {read_id, !m_axi_rlast};
    is_stalled_q <= m_axi_arvalid && !m_axi_arready;
    if (!rst_ni) is_in_burst_q <= 1'b0;
  end"#,
    ),
    ("m_axi_arsize = 3'd3", r#"m_axi_arsize = fault == "unstable-size" && is_stalled_q ? 2 : 3"#),
    (
        "m_axi_arlen = burst_lengths[m_axi_arid]",
        r#"m_axi_arlen = burst_lengths[m_axi_arid] + 8'(fault == "long-read"
            || fault == "page-crossing" && m_axi_araddr[11:3] + 9'(burst_lengths[m_axi_arid]) == 9'h1ff)"#,
    ),
    ("m_axi_wlast = w_last[m_axi_awid]", r#"m_axi_wlast = w_last[m_axi_awid] || fault == "early-wlast""#),
    (
        "m_axi_awvalid = aw_valid[m_axi_awid]",
        r#"m_axi_awvalid = aw_valid[m_axi_awid] || areset && fault == "valid-in-reset""#,
    ),
    // W waits until the address has been accepted.
    (
        "m_axi_wvalid = w_valid[m_axi_awid]",
        r#"m_axi_wvalid = w_valid[m_axi_awid] && !(m_axi_awvalid && fault == "late-wvalid")"#,
    ),
    ("m_axi_wready && m_axi_awid", "m_axi_wready && m_axi_wvalid && m_axi_awid"),
];

/// Each fault, and a text in its failure.
const FAULTS: &[(&str, &str)] = &[
    ("alu", "Group element-tsub"),
    ("lost-write", "missing store"),
    ("wide-strobe", "stray store"),
    ("inactive-lane", "strobes only on the active byte lanes"),
    ("ignored-read-error", "Group outcome-tload"),
    ("ignored-decerr", "Group outcome-tstore"),
    ("ignored-write-id", "a retirement before the response"),
    ("stale-read-id", "Group element-tload"),
    ("long-read", "stray read"),
    ("page-crossing", "no burst to cross a 4 KiB boundary"),
    ("unstable-size", "ARVALID and its payload to hold until ARREADY"),
    ("early-wlast", "high on exactly the last beat"),
    ("valid-in-reset", "low during reset"),
    ("late-wvalid", "valid stayed low until axi_awready_i"),
];

#[test]
fn signs_off_with_full_coverage() {
    let scratch = ScratchDirectory::new();
    let config = get_repo_path("examples/axi/axi_core.toml");
    scratch
        .run_cli(&["signoff", "--config", &config, "--out", "out"])
        .assert_status(0)
        .assert_contains("(100.0%)")
        .assert_contains("1 x AXI4 with 40 address bits");
    assert!(!std::fs::read_to_string(config).unwrap().contains("coverage"));
}

#[test]
fn fails_for_each_injected_fault() {
    let scratch = ScratchDirectory::new();
    for example in ["axi", "mini"] {
        scratch.copy_directory(&format!("examples/{example}"), example);
    }
    for (file, anchor) in
        [("axi/axi_core.sv", "  state_e state_q;"), ("mini/mini_alu.sv", "  // Returns one result")]
    {
        scratch.replace_text(file, anchor, &format!("{DECLARATION}{anchor}"));
    }
    CORE_EDITS.iter().for_each(|(from, to)| scratch.replace_text("axi/axi_core.sv", from, to));
    scratch.replace_text("mini/mini_alu.sv", "return a - b;", r#"return fault == "alu" ? b - a : a - b;"#);
    scratch.replace_text("axi/axi_core.toml", "[stimulus]", "[stimulus]\nmax_bytes = 1024");
    let run_with_fault = |fault: &str| {
        let (selection, plusarg) = (["--tests", "24", "--test", "random-*"], format!("+fault={fault}"));
        let options =
            ["--config", "axi/axi_core.toml", "--no-waves", "--shrink-time", "0", "--plusarg", &plusarg];
        scratch.run_cli(&[&["run"], &selection[..], &options].concat())
    };
    run_with_fault("none").assert_status(0);
    let escapes = FAULTS.iter().filter_map(|(fault, text)| {
        let output = run_with_fault(fault);
        let is_detected = output.status == Some(1) && output.stdout.contains(text);
        (!is_detected).then(|| {
            format!(
                "{fault} did not fail with `{text}`:
{}{}",
                output.stdout, output.stderr
            )
        })
    });
    let escapes: String = escapes.collect();
    assert!(escapes.is_empty(), "{escapes}");
}
