// A two-lane unit with three kinds of output for one request: combinational, fixed-latency, and
// out-of-order with tags. +fault=NAME injects a fault.
package faulty_unit_pkg;
  typedef enum logic [1:0] {ADD, EQ, NEG} op_e;
  typedef enum logic [1:0] {SUB, NEG_ALT} unused_e;
  typedef struct packed {
    op_e              op;
    logic             is_byte;
    logic [0:1][15:0] a;
  } request_t;
  typedef struct packed {
    logic [1:0]       nv;
    logic [2:1][15:0] value;
  } response_t;
endpackage

module faulty_unit
  import faulty_unit_pkg::*;
#(
    parameter op_e EqualOp = NEG,
    parameter type tag_t   = logic [11:0]
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  request_t    request,
    input  logic [15:0] b      [2],
    input  logic        in_valid,
    input  tag_t        in_tag,
    output logic        in_stall,
    output response_t   direct,
    output logic        direct_nv,
    output response_t   delayed,
    output logic        delayed_valid,
    output response_t   out,
    output tag_t        out_tag,
    output logic        out_valid,
    input  logic        out_ready
);
  string fault = "";
  initial void'($value$plusargs("fault=%s", fault));

  op_e previous_op_q;
  always_ff @(posedge clock) previous_op_q <= request.op;

  for (genvar lane = 0; lane < 2; lane++) begin : g_lane
    logic [15:0] x, y, sum;
    logic x_nan, y_nan;
    assign x = request.a[lane];
    assign y = b[lane];
    assign x_nan = x[14:0] > 15'h7c00;
    assign y_nan = y[14:0] > 15'h7c00;
    always_comb begin
      sum = (fault == "stale_op" ? previous_op_q : request.op) == NEG ? -x : x + y;
      if (request.op == NEG && fault == "reads_unused" && y == 16'h8000) sum = '0;
      if (request.is_byte && fault != "no_extension") sum[15:8] = {8{sum[7]}};
      if (fault == "lane_1" && lane == 1 && x == 16'h7fff && y == 16'h0001) sum = x;
      direct.value[lane+1] = enable ? sum : '0;
      direct.nv[lane] = 1'b0;
      if (request.op == EqualOp) begin
        direct.value[lane+1] = 16'(!x_nan && !y_nan && (x == y || {x[14:0], y[14:0]} == '0));
        direct.nv[lane] = (x_nan && !x[9]) || (y_nan && !y[9]);
        if (fault == "missing_nv" && lane == 1 && x == 16'hfc01 && !y_nan) direct.nv[lane] = 1'b0;
      end
    end
  end
  assign direct_nv = |direct.nv;

  response_t first_stage_q;
  logic first_valid_q;
  always_ff @(posedge clock) begin
    {first_stage_q, delayed} <= {direct, first_stage_q};
    {first_valid_q, delayed_valid} <= reset ? '0 : {in_valid, first_valid_q};
  end

  // Two entries wait for a time that depends on their operands, and then leave through a register.
  response_t entries_q[2];
  logic [11:0] tags_q[2];
  logic [1:0] delays_q[2];
  logic [1:0] used_q;
  logic out_valid_q, is_target, source;
  int unsigned accepted_q, sent_q;
  assign in_stall = &used_q || (fault == "never_ready" && accepted_q == 40);
  assign out_valid = out_valid_q && (fault != "valid_waits" || out_ready);
  assign is_target = sent_q == 40;
  assign source = !(used_q[0] && delays_q[0] == '0);

  always_ff @(posedge clock or posedge reset) begin
    if (reset) begin
      {used_q, out_valid_q, accepted_q, sent_q} <= '0;
    end else begin
      for (int i = 0; i < 2; i++) if (delays_q[i] != '0) delays_q[i] <= delays_q[i] - 1'b1;
      if (out_ready || fault == "ignores_ready") out_valid_q <= 1'b0;
      if ((!out_valid_q || out_ready) && used_q[source] && delays_q[source] == '0) begin
        {out, out_tag} <= {entries_q[source], tags_q[source]};
        if (fault == "tag_bit") out_tag[11] <= 1'b0;
        out_valid_q <= !(fault == "drop" && is_target);
        used_q[source] <= fault == "duplicate" && is_target;
        sent_q <= sent_q + 1;
      end
      if (in_valid && !in_stall) begin
        {entries_q[used_q[0]], tags_q[used_q[0]]} <= {direct, in_tag};
        delays_q[used_q[0]] <= request.a[0][1:0];
        used_q[used_q[0]] <= 1'b1;
        accepted_q <= accepted_q + 1;
      end
    end
  end
endmodule
