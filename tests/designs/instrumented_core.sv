// Wraps the example design with logic that observes how it is simulated. +check=NAME selects a check.
package instrumented_pkg;
  function automatic logic [7:0] saturate(logic [7:0] value);
    logic [7:0] result = value;
    if (value > 8'd9) result = 8'd9;
    return result;
  endfunction
endpackage

// State that is never reset or written, and an assertion in a nested `initial` block.
module unreset_state (
    input logic clk_i,
    input logic write_i
);
  logic [31:0] scalar_q, duplicate_q, assigned_x_q;
  logic [99:0] memory_q[4][3];
  logic [30:0] narrow_memory_q[4];
  always_ff @(posedge clk_i) begin
    assigned_x_q <= write_i ? '0 : 'x;
    if (write_i) memory_q[scalar_q[1:0]][0] <= '0;
    if (write_i) narrow_memory_q[scalar_q[1:0]] <= '0;
  end
  // Two registers with the same logic, which Verilator may merge.
  always_ff @(posedge clk_i) if (write_i) scalar_q <= '0;
  always_ff @(posedge clk_i) if (write_i) duplicate_q <= '0;
  initial assert (!$test$plusargs("check=nested-initial")) else $fatal(1, "nested initial assertion");
endmodule

module instrumented_core #(
    parameter bit HasUnrelatedState = 0,
    localparam int Beat = 8
) (
    `include "ports.svh"
    ,
    input  logic [31:0] array_i[2][3],
    input  logic [99:0] wide_array_i[2],
    input  real         real_i,
    inout  wire  [31:0] pad_io,
    output logic [31:0] array_o[2]
);
  mini_core u_core (
      .*,
      .peek_valid_i(1'b0), .peek_tile_i('0), .peek_offset_i('0), .peek_ready_o(), .peek_rsp_valid_o(),
      .peek_rsp_desc_o(), .peek_rsp_data_o()
  );

  string check = "";
  initial void'($value$plusargs("check=%s", check));  // COVERED
  initial assert (!$test$plusargs("check=initial")) else $fatal(1, "top-level initial assertion");

  // `never` is always 0, but Verilator cannot constant-fold it.
  logic never;
  assign never = cmd_arg_i == 16'hffff && cmd_kind_i == 2'd3;
  assign array_o = '{default: '0};

  if (HasUnrelatedState) begin : g_unrelated
    logic [63:0] count_q;
    always_ff @(posedge clk_i) count_q <= count_q + 64'd1;
    always_ff @(posedge clk_i) if (never) $display(count_q);
  end
  logic [31:0] only_traced_q;
  always_ff @(posedge clk_i) only_traced_q <= only_traced_q + 32'd1;
  unreset_state u_first (.clk_i, .write_i(never));
  unreset_state u_second (.clk_i, .write_i(never));

  // A register with an asynchronous reset, behind a clock gate that stays closed.
  logic gated_clk;
  logic [31:0] gated_q;
  assign gated_clk = clk_i && never;
  always_ff @(posedge gated_clk or negedge rst_ni) begin
    if (!rst_ni) gated_q <= '0;
    else gated_q <= gated_q + 32'd1;
  end

  // `state_q` is nonzero only at power-up, so neither check may fire and neither arm counts as covered.
  logic [31:0] state_q;
  logic [7:0] arm_q;
  always_comb if (rst_ni && state_q != '0) $fatal(1, "state_q is random");
  always_ff @(posedge clk_i) begin
    state_q <= never ? 32'(arm_q) : '0;
    assert (state_q == '0);
    if (state_q != '0) begin
      arm_q <= 8'd1;  // NOT COVERED
    end
    if (cmd_valid_i) arm_q <= instrumented_pkg::saturate(cmd_tag_i);  // COVERED
    else if (never) arm_q <= 8'd2;  // NOT COVERED
    else arm_q <= 8'd3;  // COVERED
    if (ret_valid_o) arm_q <= 8'd4;  // COVERED
    else if (never) arm_q <= 8'd5;  // NOT COVERED
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (gated_q == '0) else $fatal(1, "gated_q was not reset");
      assert (array_i[1][2] == '0 && wide_array_i[1] == '0 && real_i == 0.0 && pad_io == '0)
      else $fatal(1, "an extra input is not zero");
      if (check == "power-up") begin
        $fatal(1, "state: %h %h %h %h %h %h %h %h %h", u_first.scalar_q, u_second.scalar_q, u_first.assigned_x_q,
               u_first.memory_q[1][2], u_first.memory_q[2][1], u_second.memory_q[1][2],
               u_first.duplicate_q, u_first.narrow_memory_q[0], u_first.narrow_memory_q[3]);
      end
    end
  end
endmodule
