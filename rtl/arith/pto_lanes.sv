// One PE's lane unit: all element arithmetic, on up to a beat of elements per request.
//
// Element i of an operand is bits [i*w +: w], for the width w of src_type; the result uses the
// width of dst_type in the same way. enable_i may select only elements that fit the beat in both
// types, and must be nonzero for a request to the wide lane. Disabled elements raise no flag or
// fault, and their bits of result_o are undefined.
//
// The request is not registered: the inputs hold while req_valid_i is high, and req_ready_o is high
// in the request's last cycle. rsp_valid_o is high in the next cycle, and the response holds until
// the next request starts. The latencies are:
//
//   integers except DIV and REM; LaneCheck                1 cycle
//   floats up to 32 bits: ADD SUB MUL FMA MIN MAX CMP     1 cycle per group of 8 elements that has
//     ABS NEG RELU                                          one enabled
//   those operations in FP64; CVT, QUANT, DEQUANT         1 cycle per enabled element
//   DIV REM RECIP SQRT RSQRT EXP LOG EXPDIF               several per enabled element, depending on
//                                                           the values, so PEs differ in time
module pto_lanes
  import pto_arith_pkg::*;
  import pto_round_pkg::NoFlags;
#(
  // FloatUnits = 0 omits the hardware for every request for which needs_float_units() is true.
  parameter bit FloatUnits = 1'b1,
  parameter bit FlushToZero = 1'b0
) (
  input  logic                   clk_i,
  // iterative_clk_i is a gated clk_i. It must run in reset, and from an is_iterative() request
  // until after its response.
  input  logic                   iterative_clk_i,
  input  logic                   rst_ni,

  input  logic                   req_valid_i,
  output logic                   req_ready_o,  // combinational in req_valid_i, ctrl_i and enable_i
  input  lane_ctrl_t             ctrl_i,
  input  element_mask_t          enable_i,
  input  logic [BeatBits-1:0]    a_i,
  input  logic [BeatBits-1:0]    b_i,          // ignored by unary operations
  input  logic [BeatBits-1:0]    c_i,          // read by LaneFma, LaneQuant and LaneDequant only

  output logic                   rsp_valid_o,
  output logic [BeatBits-1:0]    result_o,
  output flags_t                 flags_o,      // the OR over the request's enabled elements
  output logic                   fault_o       // a zero integer divisor or an ill-formed operand
);

  // Selects the unit for a request: the integer lanes for a whole beat, the narrow lanes for a
  // group of elements, or the wide lane for one element, with or without an iterative unit.
  typedef enum logic [1:0] {RouteInteger, RouteNarrow, RouteWide, RouteIterative} route_e;

  // ---- Sequencing ----

  route_e        route;
  route_e        response_route_q;  // selects the unit that drives the response
  element_mask_t finished_q;        // the elements of this request that are complete
  element_mask_t pending;
  element_mask_t batch;       // the elements computed in this cycle
  logic          batch_done;

  always_comb begin
    if (is_iterative(ctrl_i.op)) route = RouteIterative;
    else if (!FloatUnits || !needs_float_units(ctrl_i.op, ctrl_i.src_type)) route = RouteInteger;
    else if (ctrl_i.op inside {LaneCvt, LaneQuant, LaneDequant}) route = RouteWide;
    else route = ctrl_i.src_type == TypeFp64 ? RouteWide : RouteNarrow;

    pending = enable_i & ~finished_q;
    case (route)
      RouteInteger: batch = pending;
      RouteNarrow: begin
        batch = pending & 32'hff << (|pending[7:0] ? 5'd0 : |pending[15:8] ? 5'd8 :
                                     |pending[23:16] ? 5'd16 : 5'd24);
      end
      default: batch = pending & -pending;
    endcase
  end

  assign req_ready_o = req_valid_i && batch_done && batch == pending;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      rsp_valid_o <= 1'b0;
      finished_q <= '0;
    end else begin
      if (req_valid_i) response_route_q <= route;
      finished_is_zero_when_idle: assert (req_valid_i || finished_q == '0);
      rsp_valid_o <= req_ready_o;
      if (req_valid_i && batch_done) finished_q <= req_ready_o ? '0 : finished_q | batch;
    end
  end

  // ---- The units ----

  // Each unit computes inside its own clocked block, so an idle unit costs no simulation time.
  logic [BeatBits-1:0] integer_beat, narrow_beat, wide_beat;
  flags_t              narrow_flags, wide_flags;
  logic                integer_fault, narrow_fault, wide_fault;

  pto_integer_lanes u_integer_lanes (
    .clk_i,
    .valid_i (req_valid_i && route == RouteInteger),
    .ctrl_i,
    .enable_i,
    .a_i,
    .b_i,
    .c_i,
    .result_o(integer_beat),
    .fault_o (integer_fault)
  );

  if (FloatUnits) begin : gen_narrow_lanes
    pto_narrow_lanes #(.FlushToZero(FlushToZero)) u_narrow_lanes (
      .clk_i,
      .valid_i      (req_valid_i && route == RouteNarrow),
      .first_batch_i(finished_q == '0),
      .ctrl_i,
      .batch_i      (batch),
      .a_i,
      .b_i,
      .c_i,
      .result_o     (narrow_beat),
      .flags_o      (narrow_flags),
      .fault_o      (narrow_fault)
    );
  end else begin : gen_no_narrow_lanes
    assign {narrow_beat, narrow_flags, narrow_fault} = '0;
  end

  pto_wide_lane #(.FloatUnits(FloatUnits), .FlushToZero(FlushToZero)) u_wide_lane (
    .clk_i,
    .iterative_clk_i,
    .rst_ni,
    .valid_i      (req_valid_i && route inside {RouteWide, RouteIterative}),
    .done_o       (batch_done),
    .iterative_i  (route == RouteIterative),
    .first_batch_i(finished_q == '0),
    .ctrl_i,
    .batch_i      (batch),
    .a_i,
    .b_i,
    .c_i,
    .result_o     (wide_beat),
    .flags_o      (wide_flags),
    .fault_o      (wide_fault)
  );

  always_comb begin
    case (response_route_q)
      RouteInteger: begin
        result_o = integer_beat;
        {flags_o, fault_o} = {NoFlags, integer_fault};
      end
      RouteNarrow: begin
        result_o = narrow_beat;
        {flags_o, fault_o} = {narrow_flags, narrow_fault};
      end
      default: begin
        result_o = wide_beat;
        {flags_o, fault_o} = {wide_flags, wide_fault};
      end
    endcase
  end

`ifndef SYNTHESIS
  lane_request_holds_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      req_valid_i && !req_ready_o |=> req_valid_i);
`endif

endmodule
