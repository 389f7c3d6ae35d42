// Division, remainder and roots of one element, by restoring digit recurrence.
//
// Integers and floats share one divider. For SQRT and RSQRT it divides x by 1, or 1 by x, and the
// quotient bits are the input of a square-root recurrence. The two remainders give the sticky bit,
// so every result rounds correctly.
module pto_divider
  import pto_arith_pkg::*;
  import pto_number_pkg::*;
#(
  parameter bit FloatUnits = 1'b1
) (
  input  logic       clk_i,
  input  logic       rst_ni,

  // start_i is a one-cycle pulse. The other inputs hold until done_o.
  input  logic       start_i,
  input  lane_op_e   op_i,
  input  data_type_e type_i,
  input  number_t    x_i,      // the dividend; for integers, from convert_to_sign_magnitude()
  input  number_t    y_i,      // the divisor

  // done_o is a one-cycle pulse. An integer result is in result_o.sig; a float remainder is
  // truncated, not floored.
  output logic       done_o,
  output number_t    result_o
);

  localparam int StepsPerCycle = 16;

  logic        busy_q;
  logic [11:0] steps_q;      // the number of quotient bits remaining
  logic [63:0] remainder_q;
  logic [63:0] bits_q;       // shifts the integer dividend out and the quotient in
  logic [59:0] root_q, root_remainder_q;

  // Each of the following functions reads only some fields of number_t.
  /* verilator lint_off UNUSEDSIGNAL */

  // Returns the result if x or y is zero, infinite or NaN, or if a root's operand is negative.
  function automatic number_t get_special_result(lane_op_e op, logic is_root, number_t x,
                                                 number_t y);
    logic sign = x.sign != y.sign;
    logic invalid = is_root ? sign && x.kind != KindZero && y.kind != KindZero : x.kind == y.kind;
    logic unbounded = x.kind == KindInfinite || y.kind == KindZero;
    if (x.kind == KindNan || y.kind == KindNan) return make_nan(x.raises_flag || y.raises_flag);
    if (op == LaneRem) return unbounded ? make_nan(1'b1) : x.kind == KindZero ? make_zero(y.sign) :
        x;
    if (invalid) return make_nan(1'b1);
    return unbounded ? make_infinity(sign, x.kind == KindFinite) : make_zero(sign);
  endfunction

  // Returns the signed result from the unsigned quotient and remainder. DIV truncates and REM
  // floors.
  function automatic logic [63:0] get_integer_result(lane_op_e op, number_t x, number_t y,
                                                     logic [63:0] quotient, logic [63:0] remainder);
    logic opposite = x.sign != y.sign;
    logic [63:0] floored = opposite && remainder != '0 ? y.sig - remainder : remainder;
    if (op == LaneRem) return y.sign ? -floored : floored;
    return opposite ? -quotient : quotient;
  endfunction

  // Returns the quotient bits that `format` needs: a leading zero, the significand and a round bit.
  // With is_root the count is doubled, and rounded up to a multiple of StepsPerCycle.
  function automatic logic [11:0] count_float_steps(format_t format, logic is_root);
    logic [11:0] bits = 12'(format.frac_bits) + 12'd3;
    return is_root ? (2 * bits + 12'(StepsPerCycle - 1)) & ~12'(StepsPerCycle - 1) : bits;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    done_o <= 1'b0;
    if (!rst_ni) begin
      busy_q <= 1'b0;
    end else if (start_i || busy_q) begin
      automatic logic is_float = FloatUnits && !is_integer(type_i);
      automatic logic is_root = op_i inside {LaneSqrt, LaneRsqrt};
      automatic exponent_t exp = x_i.exp - y_i.exp;
      automatic logic [11:0] length = count_float_steps(get_format(type_i), is_root);
      automatic logic [11:0] steps = steps_q;
      automatic logic [63:0] remainder = remainder_q;
      automatic logic [63:0] bits = bits_q;
      automatic logic [59:0] root = root_q;
      automatic logic [59:0] root_remainder = root_remainder_q;

      operation_starts_when_idle: assert (!(start_i && busy_q));
      if (start_i && is_float) begin
        // The first quotient bit has weight 1; for a root of an even power of two, weight 2.
        steps = op_i == LaneRem ? 12'(exp) + 12'd1 : length;
        remainder = x_i.sig >> (is_root && !exp[0] ? 2 : 1);
        {bits, root, root_remainder} = '0;
      end else if (start_i) begin
        steps = 12'd1 << get_size_log2(type_i);
        remainder = '0;
        bits = x_i.sig << -6'(steps);
      end

      for (int i = 0; i < StepsPerCycle; i++) begin
        if (12'(i) < steps) begin
          automatic logic [63:0] shifted = {remainder[62:0], bits[63] && !is_float};
          automatic logic quotient_bit = remainder[63] || shifted >= y_i.sig;
          remainder = shifted - (y_i.sig & {64{quotient_bit}});
          bits = {bits[62:0], quotient_bit};
        end
      end

      if (is_float && is_root) begin
        for (int i = StepsPerCycle - 2; i >= 0; i -= 2) begin
          automatic logic [59:0] shifted = {root_remainder[57:0], bits[i+:2]};
          automatic logic [59:0] trial = {root[57:0], 2'b01};
          automatic logic quotient_bit = shifted >= trial;
          root_remainder = shifted - (trial & {60{quotient_bit}});
          root = {root[58:0], quotient_bit};
        end
      end

      steps_q <= steps - 12'(StepsPerCycle);
      remainder_q <= remainder;
      bits_q <= bits;
      root_q <= root;
      root_remainder_q <= root_remainder;

      busy_q <= 1'b0;
      done_o <= 1'b1;
      if (is_float && (x_i.kind != KindFinite || y_i.kind != KindFinite ||
                       (op_i == LaneRem && exp < 0) || (is_root && x_i.sign != y_i.sign))) begin
        result_o <= get_special_result(op_i, is_root, x_i, y_i);
      end else if (steps > 12'(StepsPerCycle)) begin
        busy_q <= 1'b1;
        done_o <= 1'b0;
      end else if (is_float) begin
        automatic logic sign = x_i.sign != y_i.sign;
        automatic logic [63:0] sig = {bits[62:0], remainder != '0};
        automatic exponent_t top = exp + 14'sd63 - exponent_t'(length);
        if (op_i == LaneRem) begin
          {sign, top, sig} = {remainder == '0 ? y_i.sign : x_i.sign, y_i.exp, remainder};
        end else if (is_root) begin
          sig = 64'({root, remainder != '0 || root_remainder != '0});
          top = (exp >>> 1) + 14'sd63 - exponent_t'(length[11:1]);
        end
        result_o <= normalize_number(sign, top, sig);
      end else begin
        result_o.sig <= get_integer_result(op_i, x_i, y_i, bits, remainder);
      end
    end
  end

endmodule
