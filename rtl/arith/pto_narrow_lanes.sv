// The eight narrow lanes of pto_lanes: one aligned group of eight elements per cycle, for floats of
// up to 32 bits.
module pto_narrow_lanes
  import pto_arith_pkg::*;
  import pto_round_pkg::*;
  import pto_float_pkg::*;
  import pto_flush_pkg::*;
#(
  parameter bit FlushToZero = 1'b0
) (
  input  logic                   clk_i,

  input  logic                   valid_i,
  input  logic                   first_batch_i,  // clears flags_o and fault_o
  input  lane_ctrl_t             ctrl_i,
  input  element_mask_t          batch_i,        // the elements to compute, all in one group
  input  logic [BeatBits-1:0]    a_i,
  input  logic [BeatBits-1:0]    b_i,
  input  logic [BeatBits-1:0]    c_i,

  // The outputs are registered when valid_i is high, and accumulate over a request's batches.
  output logic [BeatBits-1:0]    result_o,
  output flags_t                 flags_o,
  output logic                   fault_o  // an operand is ill-formed
);

  localparam int NarrowLanes = 8;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      automatic format_t format = get_format(ctrl_i.src_type);
      automatic flags_t flags = first_batch_i ? NoFlags : flags_o;
      automatic logic fault = !first_batch_i && fault_o;
      automatic logic [1:0] group = {|batch_i[31:16], |{batch_i[31:24], batch_i[15:8]}};
      for (int lane = 0; lane < NarrowLanes; lane++) begin
        automatic logic [4:0] index = {group, 3'(lane)};
        if (batch_i[index]) begin
          automatic logic [7:0] bit_offset = 8'(index) << format.size;
          automatic logic [31:0] mask = ~({32{1'b1}} << (7'd1 << format.size));
          automatic logic [31:0] a = a_i[bit_offset[7:5]*32+:32] >> bit_offset[4:0] & mask;
          automatic logic [31:0] b = b_i[bit_offset[7:5]*32+:32] >> bit_offset[4:0] & mask;
          automatic logic [31:0] c = c_i[bit_offset[7:5]*32+:32] >> bit_offset[4:0] & mask;
          /* verilator lint_off UNUSEDSIGNAL */  // element.value[63:32] is not read
          automatic element_t element;
          /* verilator lint_on UNUSEDSIGNAL */
          if (!reads_operand_b(ctrl_i.op)) b = '0;
          if (ctrl_i.op != LaneFma) c = '0;
          if (FlushToZero) begin
            a = 32'(flush_operand(ctrl_i.op, format, 64'(a)));
            b = 32'(flush_operand(ctrl_i.op, format, 64'(b)));
            c = 32'(flush_operand(ctrl_i.op, format, 64'(c)));
          end
          compute_narrow_element(ctrl_i, format, a, b, c, element);
          if (FlushToZero) element = flush_result(ctrl_i.op, format, element);
          flags |= element.flags;
          fault |= is_ill_formed(format, {32'd0, a | b | c});
          if (ctrl_i.op == LaneCmp) result_o[8'(index)] <= element.value[0];
          else if (format.size == 3) result_o[index*8+:8] <= element.value[7:0];
          else if (format.size == 4) result_o[index[3:0]*16+:16] <= element.value[15:0];
          else result_o[lane*32+:32] <= element.value[31:0];
        end
      end
      flags_o <= flags;
      fault_o <= fault;
    end
  end

endmodule
