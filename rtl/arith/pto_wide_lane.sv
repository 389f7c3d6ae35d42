// The wide lane of pto_lanes, with the iterative units whose results it rounds. It computes one
// element at a time: FP64 arithmetic, conversions, and every is_iterative() operation.
module pto_wide_lane
  import pto_arith_pkg::*;
  import pto_int_pkg::word_t;
  import pto_number_pkg::*;
  import pto_round_pkg::*;
  import pto_float_pkg::*;
  import pto_flush_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter bit FlushToZero = 1'b0
) (
  input  logic                   clk_i,
  input  logic                   iterative_clk_i,
  input  logic                   rst_ni,

  // valid_i and the other inputs hold until done_o.
  input  logic                   valid_i,
  output logic                   done_o,         // high in the last cycle of an element
  input  logic                   iterative_i,    // is_iterative(ctrl_i.op)
  input  logic                   first_batch_i,  // clears flags_o and fault_o
  input  lane_ctrl_t             ctrl_i,
  input  element_mask_t          batch_i,        // one-hot: the element to compute
  input  logic [BeatBits-1:0]    a_i,
  input  logic [BeatBits-1:0]    b_i,
  input  logic [BeatBits-1:0]    c_i,

  // The outputs accumulate over a request's elements, and are valid in the cycle after done_o.
  output logic [BeatBits-1:0]    result_o,
  output flags_t                 flags_o,
  output logic                   fault_o  // a zero integer divisor or an ill-formed operand
);

  // The state of an element in an iterative operation. EXPDIF subtracts before it iterates.
  typedef enum logic [1:0] {PhaseFirst, PhaseSubtracted, PhaseIterating} phase_e;

  phase_e phase_q;
  logic   iteration_done;

  assign done_o = !iterative_i || iteration_done;

  // ---- The iterative units ----

  logic        start_divider_q, divider_done;
  logic [1:0]  start_exp_log_q, exp_log_done;  // index 0 is the 64-bit unit, 1 the FP64 unit
  number_t     x_q, y_q, divider_result;
  number_t     exp_log_result[2];
  logic [31:0] difference_q;

  pto_divider #(.FloatUnits(FloatUnits)) u_divider (
    .clk_i(iterative_clk_i), .rst_ni,
    .start_i(start_divider_q), .op_i(ctrl_i.op), .type_i(ctrl_i.dst_type), .x_i(x_q), .y_i(y_q),
    .done_o(divider_done), .result_o(divider_result)
  );

  for (genvar i = 0; i < 2; i++) begin : gen_exp_log
    if (FloatUnits) begin : gen_unit
      pto_exp_log #(.Width(i == 0 ? 64 : 192), .StepsPerCycle(i == 0 ? 16 : 8)) u_exp_log (
        .clk_i(iterative_clk_i), .rst_ni,
        .start_i(start_exp_log_q[i]), .log_i(ctrl_i.op == LaneLog), .type_i(ctrl_i.dst_type),
        .x_i(x_q), .done_o(exp_log_done[i]), .result_o(exp_log_result[i])
      );
    end else begin : gen_absent
      assign exp_log_done[i] = start_exp_log_q[i];
      assign exp_log_result[i] = '0;
    end
  end

  assign iteration_done = divider_done || |exp_log_done;

  // ---- The wide lane ----

  // Returns the index of the set bit of one_hot.
  function automatic logic [4:0] encode_one_hot(element_mask_t one_hot);
    return {|(one_hot & 32'hffff_0000), |(one_hot & 32'hff00_ff00), |(one_hot & 32'hf0f0_f0f0),
            |(one_hot & 32'hcccc_cccc), |(one_hot & 32'haaaa_aaaa)};
  endfunction

  // Returns the element of 2**size bits that starts at bit `offset` of `word`.
  function automatic word_t extract_element(word_t word, logic [5:0] offset, logic [2:0] size);
    return word >> offset & ~({64{1'b1}} << (7'd1 << size));
  endfunction

  always_ff @(posedge clk_i) begin
    start_divider_q <= 1'b0;
    start_exp_log_q <= '0;
    if (!rst_ni) begin
      phase_q <= PhaseFirst;
    end else if (valid_i && (phase_q != PhaseIterating || iteration_done)) begin
      automatic format_t format = get_format(ctrl_i.src_type);
      automatic logic continuing = !first_batch_i || phase_q != PhaseFirst;
      automatic flags_t flags = continuing ? flags_o : NoFlags;
      automatic logic fault = continuing && fault_o;
      automatic logic [4:0] index = encode_one_hot(batch_i);
      automatic logic [7:0] bit_offset = 8'(index) << format.size;
      automatic word_t a =
          extract_element(a_i[bit_offset[7:6]*64+:64], bit_offset[5:0], format.size);
      automatic word_t b =
          extract_element(b_i[bit_offset[7:6]*64+:64], bit_offset[5:0], format.size);
      automatic word_t c = c_i[index[1:0]*64+:64];
      automatic lane_ctrl_t ctrl = ctrl_i;
      automatic logic is_float = FloatUnits && needs_float_units(ctrl.op, ctrl.src_type);
      automatic number_t x, y, z;

      iteration_done_follows_start: assert (!iteration_done || phase_q == PhaseIterating);
      batch_is_not_empty: assert (batch_i != '0);
      if (!reads_operand_b(ctrl.op)) b = '0;
      fault |= is_ill_formed(format, a | b) || (!is_float && b == '0);
      if (ctrl.op inside {LaneQuant, LaneDequant}) {b, c} = {64'(b_i[31:0]), 64'(c_i[7:0])};
      if (FlushToZero) begin
        a = flush_operand(ctrl.op, format, a);
        b = flush_operand(ctrl.op, ctrl.op == LaneDequant ? get_format(TypeFp32) : format, b);
        if (ctrl.op == LaneFma) c = flush_operand(ctrl.op, format, c);
      end
      if (ctrl.op == LaneExpdif && phase_q == PhaseFirst) ctrl.op = LaneSub;
      if (phase_q == PhaseSubtracted) {a, ctrl.src_type} = {64'(difference_q), ctrl.dst_type};

      if (is_float) classify_operands(ctrl, a, b, c, x, y, z);
      else {x, y, z} = {convert_to_sign_magnitude(format, a), convert_to_sign_magnitude(format, b),
                        make_zero(1'b0)};

      if (!done_o && ctrl.op != LaneSub) begin
        phase_q <= PhaseIterating;
        x_q <= ctrl.op inside {LaneRecip, LaneRsqrt} ? One : x;
        y_q <= ctrl.op inside {LaneRecip, LaneRsqrt} ? x : ctrl.op == LaneSqrt ? One : y;
        if (ctrl.op inside {LaneExp, LaneLog, LaneExpdif}) begin
          start_exp_log_q <= ctrl.dst_type == TypeFp64 ? 2'b10 : 2'b01;
        end else start_divider_q <= 1'b1;
      end else begin
        automatic element_t element = '{NoFlags, divider_result.sig};
        if (is_float) begin
          compute_wide_element(ctrl, a, b, x, y, z,
                               divider_done ? divider_result : exp_log_result[exp_log_done[1]],
                               element);
        end
        if (FlushToZero) element = flush_result(ctrl.op, get_format(ctrl.dst_type), element);
        flags |= element.flags;
        phase_q <= done_o ? PhaseFirst : PhaseSubtracted;
        difference_q <= element.value[31:0];
        case (ctrl.op == LaneCmp ? 3'd0 : get_size_log2(ctrl.dst_type))
          3'd0:    result_o[8'(index)] <= element.value[0];
          3'd2:    result_o[index*4+:4] <= element.value[3:0];
          3'd3:    result_o[index*8+:8] <= element.value[7:0];
          3'd4:    result_o[index[3:0]*16+:16] <= element.value[15:0];
          3'd5:    result_o[index[2:0]*32+:32] <= element.value[31:0];
          default: result_o[index[1:0]*64+:64] <= element.value;
        endcase
      end
      flags_o <= flags;
      fault_o <= fault;
    end
  end

endmodule
