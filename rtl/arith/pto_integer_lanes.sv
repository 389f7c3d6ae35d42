// The integer lanes of pto_lanes: one beat per cycle of LaneCheck, or of any integer operation
// except DIV and REM.
module pto_integer_lanes
  import pto_arith_pkg::*;
  import pto_int_pkg::*;
(
  input  logic                   clk_i,

  input  logic                   valid_i,
  /* verilator lint_off UNUSEDSIGNAL */  // integer operations do not round or convert
  input  lane_ctrl_t             ctrl_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  element_mask_t          enable_i,
  input  logic [BeatBits-1:0]    a_i,
  input  logic [BeatBits-1:0]    b_i,
  input  logic [BeatBits-1:0]    c_i,

  // result_o and fault_o are registered when valid_i is high.
  output logic [BeatBits-1:0]    result_o,
  output logic                   fault_o  // LaneCheck found an ill-formed element in a_i
);

  localparam int Words = BeatBits / 64;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      automatic format_t format = get_format(ctrl_i.src_type);
      automatic word_t msb_mask = get_msb_mask(format.size);
      automatic logic is_signed = format.coding == CodingSigned;
      automatic logic checking = ctrl_i.op == LaneCheck && !is_integer(ctrl_i.src_type);
      automatic element_mask_t conditions = '0;
      fault_o <= 1'b0;
      for (int w = 0; w < Words; w++) begin
        result_o[w*64+:64] <= compute_integer_word(ctrl_i.op, format.size, is_signed, msb_mask,
                                                   a_i[w*64+:64], b_i[w*64+:64], c_i[w*64+:64]);
      end
      if (checking || ctrl_i.op == LaneCmp) begin
        // An element of a_i is ill-formed if masking it with `used` changes its value.
        automatic word_t used = replicate_element(get_used_bits(format), format.size);
        // Each word overwrites the bits above the previous word's last element.
        for (int w = 0; w < Words; w++) begin
          conditions[w << (3'd6 - format.size)+:8] = compare_word(
              checking ? CmpNe : ctrl_i.compare, format.size, is_signed, msb_mask, a_i[w*64+:64],
              checking ? a_i[w*64+:64] & used : b_i[w*64+:64]);
        end
        if (checking) fault_o <= (conditions & enable_i) != '0;
        else result_o[MaxElements-1:0] <= conditions;
      end
    end
  end

endmodule
