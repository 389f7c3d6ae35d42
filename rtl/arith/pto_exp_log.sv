// The exponential or natural logarithm of one element, by shift and add.
//
// Step k may multiply `product` by 1 + 2**-k and take the logarithm of that from `residue`.
//   EXP: x = n ln 2 + residue. Driving the residue to 0 takes the product from 1 to exp(x) / 2**n.
//   LOG: x = 2**(n-1) * product. Driving the product to 2 takes the residue to log(x / 2**n).
// Each step adds one bit of precision; type_i sets the step count for correct rounding to nearest.
module pto_exp_log
  import pto_arith_pkg::*;
  import pto_number_pkg::*;
  import pto_log_table_pkg::*;
#(
  // Width is 2 integer bits plus the fraction bits: 64 for types of up to 32 bits, 192 for FP64.
  parameter int Width = 64,
  parameter int StepsPerCycle = 16
) (
  input  logic       clk_i,
  input  logic       rst_ni,

  // start_i is a one-cycle pulse. The other inputs hold until done_o.
  input  logic       start_i,
  input  logic       log_i,
  input  data_type_e type_i,
  input  number_t    x_i,

  // done_o is a one-cycle pulse, with result_o.
  output logic       done_o,
  output number_t    result_o
);

  // long_t has twelve integer bits, including the sign, for an operand or a whole logarithm.
  localparam int LongWidth = Width + 10;
  typedef logic [Width-1:0] fixed_t;
  typedef logic [LongWidth-1:0] long_t;

  localparam fixed_t Unit = fixed_t'(1) << (Width - 2);
  localparam long_t Ln2 = long_t'(LogTable[0][TableBits-1-:Width]);
  // For x = 1 + d within a few ulps of 1, d - d*d/2 can be a tie, which the next term always breaks
  // away from zero. That term may be below the working precision, so TieBias replaces it.
  localparam long_t TieBias = long_t'(128);

  logic       busy_q;
  logic [7:0] step_q;
  exponent_t  n_q;
  fixed_t     product_q, residue_q;

  // Returns ln(1 + 2**-k). For k >= TableSteps, two terms of the series give every bit.
  function automatic fixed_t get_log_constant(logic [7:0] k);
    if (Width > TableSteps && k >= 8'(TableSteps)) return (Unit >> k) - (Unit >> {k, 1'b1});
    return LogTable[6'(k)][TableBits-1-:Width];
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of number_t and format_t are read
  // Returns the result for an x whose logarithm or exponential is exact or NaN.
  function automatic number_t get_special_result(logic log, number_t x);
    if (x.kind == KindNan) return x;
    if (x.kind == KindZero) return log ? make_infinity(1'b1, 1'b1) : One;
    if (x.sign) return log ? make_nan(1'b1) : make_zero(1'b0);
    return x.kind == KindInfinite ? x : make_zero(1'b0);
  endfunction

  // Returns x in fixed point. x.exp saturates at 10, because every format overflows or underflows
  // from 1024.
  function automatic long_t convert_to_fixed(number_t x);
    long_t magnitude = long_t'(x.sig) << (LongWidth - 65) >> (x.exp > 10 ? '0 : 14'sd10 - x.exp);
    return x.sign ? -magnitude : magnitude;
  endfunction

  // Returns x / ln 2 from the top 16 bits of x, biased down so that the residue is between 0 and 1.
  function automatic exponent_t estimate_exponent(long_t x);
    localparam int Log2e = 23637;  // log2(e) * 2**14
    int estimate = int'(signed'(x[LongWidth-1-:16])) * Log2e - 2 ** 16;  // 18 fraction bits
    return estimate[31:18];
  endfunction

  // Returns value * 2**scale with the sticky bit set. The leading bit of `value` must be within 64
  // bits of 2**9.
  function automatic number_t convert_to_number(long_t value, exponent_t scale, logic log);
    logic sign = value[LongWidth-1];
    long_t magnitude = ((sign ? -value : value) + (log ? TieBias : '0)) << 2;
    logic [5:0] shift_count = count_leading_zeros(magnitude[LongWidth-1-:64]);
    magnitude <<= shift_count;
    return make_finite(sign, scale + 14'sd9 - exponent_t'(shift_count),
                       {magnitude[LongWidth-1-:63], 1'b1});
  endfunction

  function automatic logic has_enough_steps(format_t format, logic [7:0] steps);
    return steps >= 8'd3 * 8'(format.frac_bits) + 8'd14 || steps == 8'(Width);
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    done_o <= 1'b0;
    if (!rst_ni) begin
      busy_q <= 1'b0;
    end else if (start_i && (x_i.kind != KindFinite || (log_i && (x_i.sign || x_i == One)))) begin
      done_o <= 1'b1;
      result_o <= get_special_result(log_i, x_i);
    end else if (start_i) begin
      automatic long_t x = convert_to_fixed(x_i);
      automatic exponent_t n = log_i ? x_i.exp + 14'sd1 : estimate_exponent(x);
      operation_starts_when_idle: assert (!busy_q);
      busy_q <= 1'b1;
      step_q <= '0;
      n_q <= n;
      product_q <= log_i ? fixed_t'(x_i.sig) << (Width - 64) >> 1 : Unit;
      residue_q <= log_i ? '0 : fixed_t'(x - long_t'(n) * Ln2);
    end else if (busy_q) begin
      automatic fixed_t product = product_q;
      automatic fixed_t residue = residue_q;
      for (int i = 0; i < StepsPerCycle; i++) begin
        automatic logic [7:0] k = step_q & ~8'(StepsPerCycle - 1) | 8'(i);
        automatic fixed_t next_product = product + (product >> k);
        automatic fixed_t next_residue = residue - get_log_constant(k);
        if (!(log_i ? next_product[Width-1] : next_residue[Width-1])) begin
          product = next_product;
          residue = next_residue;
        end
      end
      product_q <= product;
      residue_q <= residue;
      step_q <= step_q + 8'(StepsPerCycle);
      if (has_enough_steps(get_format(type_i), step_q + 8'(StepsPerCycle))) begin
        busy_q <= 1'b0;
        done_o <= 1'b1;
        result_o <= convert_to_number(
            log_i ? long_t'(n_q) * Ln2 + long_t'(signed'(residue)) : long_t'(product),
            log_i ? '0 : n_q, log_i);
      end
    end
  end

endmodule
