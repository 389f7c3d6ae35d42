//! Tests site selection, and that each instrumented mutant is equivalent to its diff applied to the source.

use super::MutationArgs;
use super::inject::inject_mutants;
use super::mutant::Mutant;
use super::sites::{MutationKind, SiteInventory};
use crate::dut::{self, BuildVariant, DutLibrary, DutSources, SourceRequest};
use std::fmt::Write;
use std::fs;
use std::num::NonZeroUsize;

fn list_sites(text: &str) -> Vec<(MutationKind, &str)> {
    SiteInventory::from_texts([text])
        .sites
        .into_iter()
        .map(|site| (site.kind, &text[site.edit_range]))
        .collect()
}

#[test]
fn constant_contexts_and_checks_have_no_sites() {
    let text = "
        package p;
          function automatic int inner(int a); return a + 1; endfunction
          function automatic int outer(int a); return inner(a) * 2; endfunction
          localparam int K = outer(3) - 1;
          typedef enum logic [1:0] {A = 2'd1} e;
        endpackage
        module m #(parameter W = 3 + 1) (input logic [W-1:0] a);
          logic [W-1:0] v = 4'd3;
          if (W > 1) n #(.W(W + 1)) u (.o(q[W-1]), .p({r[0], s}));
          check : assert property (@(posedge c) a + 1 == 2);
          always_ff @(posedge c) if (a != 0) for (int i = 0; i < 2; i++) $error(\"%d\", a + 1);
          initial v = 1;
          assign unused = ^a;
          `CHECK(a + 1)
        `ifndef SYNTHESIS
          assign past = a + 1;
        `endif
          // synopsys translate_off
          assign ghost = a + 1;
          // synopsys translate_on
          assign x[W-1:0] = {W - 1{a[3:1], 8'(b), c[i+:2], $clog2(W + 1)}};
        endmodule";
    assert_eq!(
        list_sites(text),
        [(MutationKind::DroppedAssignment, "{W - 1{a[3:1], 8'(b), c[i+:2], $clog2(W + 1)}}")]
    );
}

#[test]
fn finds_sites_of_every_kind_in_synthesizable_code() {
    let text = "
        package p; function automatic int f(int a); return a * a; endfunction endpackage
        module m;
          always_ff @(posedge c) if (!rst_ni) q <= '0; else q <= d;
          n u (.i(~a));
        endmodule";
    let expected = [
        (MutationKind::Operator, "a * a"),
        (MutationKind::Condition, "!rst_ni"),
        (MutationKind::Operator, "!"),
        (MutationKind::DroppedReset, "q <= '0;"),
        (MutationKind::Constant, "'0"),
        (MutationKind::DroppedAssignment, "q <= d;"),
        (MutationKind::Operator, "~"),
    ];
    assert_eq!(list_sites(text), expected);
}

#[test]
fn seed_determines_mutant_order_and_diffs() {
    let text = "module m;\n  assign y = a\n    && b\n    && c;\nendmodule\n";
    let sample_mutants = |seed| Mutant::sample_sites(SiteInventory::from_texts([text]).sites, seed);
    let list_diffs =
        |seed| sample_mutants(seed).iter().map(|mutant| mutant.format_diff("m.sv", text)).collect::<Vec<_>>();
    assert_eq!(list_diffs(1), list_diffs(1));
    assert!((2..6).any(|seed| list_diffs(seed) != list_diffs(1)));
    let patch = "--- m.sv\n+++ m.sv\n@@ -1,4 +1,4 @@\n module m;\n-  assign y = a\n-    && b\n+  assign y = (a\n+    || b)\n     && c;\n";
    assert!(list_diffs(1).contains(&patch.to_owned()), "{:?}", list_diffs(1));
    assert!(
        sample_mutants(1)
            .iter()
            .all(|mutant| mutant.site.module == "m" && mutant.find_line_number(text) == 2)
    );
}

#[test]
fn reports_unparsed_regions() {
    assert_eq!(
        SiteInventory::from_texts(["module m;\n  assign y = a;\nendmodule\n\n) ) (\n"]).unparsed_regions,
        [(0, 5)]
    );
}

/// A module with widths, signedness and precedences that incorrect instrumentation would change.
const SAMPLE_MODULE: &str = "
module sample (input logic [31:0] x, output logic [159:0] y);
  typedef enum logic {Off, On} mode_e;
  mode_e mode;
  logic signed [7:0] a;
  logic signed [3:0] b;
  logic [7:0] c;
  logic [15:0] wide, shifted, chosen, summed, called;
  logic [69:0] filled;
  function automatic logic signed [7:0] twice(logic signed [7:0] v);
    /* verilator no_inline_task */
    return v * 2;
  endfunction
  assign {a, b, c} = x[19:0];
  assign mode = mode_e'(x[31]);
  assign wide = -a + b - 4'sd7;
  assign shifted = (a >>> c[1:0]) ^ ~b;
  assign filled = c[0] ? '1 : c << 3 | c & 8'h5a ^ c;
  assign called = twice(b) / 3 + {1'b0, a < b, a >= c || !c && ^a};
  always_comb begin
    chosen = '0;
    summed = a;
    casez (c[3:0])
      4'b1??0: chosen[3] = mode == On;
      4'b0011: chosen = c inside {8'b0?1?_0011, [8'd9:8'd99]};
      default: if (a + b) chosen = b; // a comment
    endcase
    case (c[7:6]) 2'd0: summed |= b; 2'd3: summed = a-b; default: ; endcase
  end
  logic [3:0] tied;
  assign tied = 4'd9;
  assign y = {wide, shifted, chosen, summed, called, filled ^ tied};
`ifdef NEVER
  assign y[0] = x[0];
`endif
endmodule
";

#[test]
fn instrumented_mutants_match_patched_sources() {
    let (original, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(original.path().join("sample.sv"), SAMPLE_MODULE).unwrap();
    fs::write(original.path().join("sample.f"), "-Wno-lint sample.sv").unwrap();
    let request = SourceRequest { path: Some(original.path()), top: Some("sample"), ..Default::default() };
    let design = DutSources::locate(&request).unwrap();
    let args = MutationArgs { mutants: NonZeroUsize::MAX, modules: Vec::new(), shrink: None };
    let instrumented_dut = inject_mutants(&design, &args, 1, copy.path()).unwrap();
    let lines = |mutants: &[Mutant]| -> Vec<_> {
        mutants
            .iter()
            .map(|mutant| {
                SAMPLE_MODULE.lines().nth(mutant.find_line_number(SAMPLE_MODULE) - 1).unwrap().trim()
            })
            .collect()
    };
    // Releases of Verilator differ in whether an enum may be tied to zero.
    assert!(lines(&instrumented_dut.rejected).iter().all(|line| line.starts_with("assign mode")));
    assert_eq!(lines(&instrumented_dut.elided), ["assign y[0] = x[0];"; 2]);
    assert!(instrumented_dut.mutants.len() > 50);

    // The testbench instantiates the instrumented module, a patched copy for each mutant, and an unmutated
    // copy.
    let patched_sources = instrumented_dut
        .mutants
        .iter()
        .map(|mutant| (mutant.id, mutant.apply_to_text(SAMPLE_MODULE, 0..SAMPLE_MODULE.len())));
    let mut testbench = format!(
        "module bench (input logic [31:0] x, id, output logic differs, changes);
           logic [159:0] y, plain[{}];
           sample u (.x, .y);
           assign {{differs, changes}} = {{y != plain[id], y != plain[0]}};",
        instrumented_dut.site_count + 1
    );
    let mut copies = String::new();
    for (id, text) in patched_sources.chain([(0, SAMPLE_MODULE.into())]) {
        copies += &text.replace("module sample", &format!("module plain{id}"));
        writeln!(testbench, "plain{id} u{id} (.x, .y(plain[{id}]));").unwrap();
    }
    let mut sources = DutSources { top: "bench".into(), ..instrumented_dut.sources };
    fs::write(sources.root.join("bench.sv"), copies + &testbench + "endmodule\n").unwrap();
    sources.files.push("bench.sv".into());
    let mut library =
        DutLibrary::load(&dut::build_dut(&sources, BuildVariant::default(), |_| Ok(())).unwrap()).unwrap();

    let mut active_count = 0;
    for mutant in &instrumented_dut.mutants {
        let mut simulation =
            library.create_simulation(Default::default(), &[format!("+mutant={}", mutant.id)], None);
        let [x, id, differs, changes] =
            ["x", "id", "differs", "changes"].map(|name| simulation.find_pin(name).unwrap());
        // Where a dropped default leaves a latch, its value depends on the order of evaluation.
        let infers_latch =
            ["chosen = '0;", "summed = a;"].contains(&&SAMPLE_MODULE[mutant.site.edit_range.clone()]);
        let mut changed = false;
        for input in (0..4000_u32).map(|n| n.wrapping_mul(0x9e37_79b9)) {
            x.get_lane_mut(simulation.pins(), 0, 4).copy_from_slice(&input.to_le_bytes());
            id.get_lane_mut(simulation.pins(), 0, 4).copy_from_slice(&(mutant.id as u32).to_le_bytes());
            simulation.eval_clock_low().unwrap();
            let [differs, changes] =
                [differs, changes].map(|pin| pin.get_lane_mut(simulation.pins(), 0, 1)[0] == 1);
            assert!(
                infers_latch || !differs,
                "x = {input:#x}\n{}",
                mutant.format_diff("sample.sv", SAMPLE_MODULE)
            );
            changed |= changes;
        }
        active_count += usize::from(changed);
    }
    assert!(
        active_count * 10 > instrumented_dut.mutants.len() * 9,
        "only {active_count} mutants changed the output"
    );
}
