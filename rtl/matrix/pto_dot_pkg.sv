// The arithmetic of one multiply-accumulate cell: operand decoding, and an FP32 FMA.
package pto_dot_pkg;
  import pto_arith_pkg::*;
  import pto_number_pkg::*;
  import pto_round_pkg::*;

  localparam logic [31:0] Fp32Infinity = 32'h7f80_0000;
  localparam logic [31:0] Fp32Nan = 32'h7fc0_0000;

  // The factor (1 + fraction / 4) * 2**exp, or a quiet NaN. All zeros is the factor 1.
  typedef struct packed {
    logic              nan;
    logic signed [8:0] exp;
    logic [1:0]        fraction;
  } scale_t;

  // A scaled float element. A finite one is sig * 2**(exp - 23), with bit 23 of sig set.
  typedef struct packed {
    logic               ill_formed;
    kind_e              kind;
    logic               signaling;
    logic               sign;
    logic signed [10:0] exp;
    logic [23:0]        sig;
  } factor_t;

  // Two consecutive integer elements. Only `first` can be a 32-bit element.
  typedef struct packed {
    logic signed [16:0] second;
    logic [31:0]        first;
  } integer_pair_t;

  // An accumulator or a converted element, and the exception flags of its computation.
  typedef struct packed {
    flags_t      flags;
    logic [31:0] value;
  } word_result_t;

  function automatic logic is_fp32_nan(logic [30:0] magnitude);
    return magnitude > Fp32Infinity[30:0];
  endfunction

  // Returns the data_type element in the low bits of `word`, multiplied exactly by `scale`.
  function automatic factor_t decode_factor(data_type_e data_type, logic [31:0] word,
                                            scale_t scale);
    /* verilator no_inline_task */
    format_t format = get_format(data_type);
    logic [63:0] element = 64'(word) & make_low_mask(6'd1 << format.size);
    number_t multiplier = scale.nan ? make_nan(1'b0) :
        make_finite(1'b0, exponent_t'(scale.exp), {1'b1, scale.fraction, 61'd0});
    /* verilator lint_off UNUSEDSIGNAL */  // x.exp and x.sig fit the narrower fields of factor_t
    number_t x = multiply_narrow_numbers(classify_element(format, element), multiplier);
    /* verilator lint_on UNUSEDSIGNAL */
    return '{is_ill_formed(format, element), x.kind, x.raises_flag, x.sign, x.exp[10:0],
             x.sig[63:40]};
  endfunction

  // Returns the two data_type elements in the low bits of `word`. Without `dual`, the second is 0.
  function automatic integer_pair_t decode_integers(data_type_e data_type, logic [31:0] word,
                                                    logic dual);
    /* verilator no_inline_task */
    /* verilator lint_off UNUSEDSIGNAL */  // only format.coding and format.sign_bit are read
    format_t format = get_format(data_type);
    /* verilator lint_on UNUSEDSIGNAL */
    logic [31:0] sign = 32'd1 << format.sign_bit;
    logic [31:0] mask = (sign << 1) - 32'd1;
    // Inverting the sign bit and subtracting its weight extends the sign.
    logic [31:0] bias = format.coding == CodingSigned ? sign : '0;
    logic [31:0] second = word >> format.sign_bit >> 1;
    return '{second: dual ? 17'((second & mask ^ bias) - bias) : '0,
             first: (word & mask ^ bias) - bias};
  endfunction

  // Returns sum * 2**(field - 175), rounded to nearest even in FP32. `sum` and `field` are nonzero.
  function automatic word_result_t round_sum(logic sign, logic [9:0] field, logic [50:0] sum);
    // `headroom` is the exponent field, less one, of a sum whose bit 50 is set.
    logic [9:0] headroom = field + 10'd1;
    logic [9:0] leading_zeros = 10'(count_leading_zeros({sum, 13'd0}));
    logic [9:0] shift_count = leading_zeros < headroom ? leading_zeros : headroom;
    logic [50:0] sig = sum << shift_count[5:0];
    logic increment = sig[26] && (sig[27] || sig[25:0] != '0);
    // The leading bit, and any carry out of it, add into the exponent field.
    logic [32:0] code = {headroom - shift_count, 23'd0} + 33'(sig[50:27]) + 33'(increment);
    // Tininess is detected after rounding to 24 bits, which may give the minimum normal.
    logic tiny = !sig[50] && sig[49:25] != '1;
    if (code >= 33'(Fp32Infinity)) return '{Overflow, {sign, Fp32Infinity[30:0]}};
    return '{sig[26:0] == '0 ? NoFlags : tiny ? Underflow : Inexact, {sign, code[30:0]}};
  endfunction

  // Returns `addend` >> distance, with bit 0 set if any set bit is shifted out.
  function automatic logic [50:0] align_addend(logic [50:0] addend, logic [10:0] distance);
    return 51'(shift_with_sticky_bit(64'(addend), exponent_t'(distance)));
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // the ill_formed fields of a and b are not read
  // Returns the finite, nonzero a * b plus the finite FP32 `acc`, rounded once.
  function automatic word_result_t add_finite_product(factor_t a, factor_t b, logic [31:0] acc);
    logic sign = a.sign != b.sign;
    logic acc_is_normal = acc[30:23] != '0;
    // Bit 48 of each addend has the weight of its biased exponent. Two guard bits suffice: an
    // addend that loses bits in alignment cancels at most one bit of the other.
    logic signed [10:0] product_field = a.exp + b.exp + 11'sd127;
    logic signed [10:0] acc_field = acc_is_normal ? 11'(acc[30:23]) : 11'sd1;
    logic signed [10:0] field = product_field > acc_field ? product_field : acc_field;
    logic [50:0] product =
        align_addend(51'({48'(a.sig) * 48'(b.sig), 2'd0}), field - product_field);
    logic [50:0] addend = align_addend(51'({acc_is_normal, acc[22:0], 25'd0}), field - acc_field);
    logic [50:0] sum = product + addend;
    if (sign != acc[31]) begin
      if (product == addend) return '0;
      sum = product > addend ? product - addend : addend - product;
      if (product < addend) sign = acc[31];
    end
    return round_sum(sign, field[9:0], sum);
  endfunction

  // Returns a * b + acc in FP32, rounded once to nearest even.
  function automatic word_result_t compute_fma(factor_t a, factor_t b, logic [31:0] acc);
    /* verilator no_inline_task */
    logic sign = a.sign != b.sign;
    logic has_nan = a.kind == KindNan || b.kind == KindNan;
    logic has_infinity = a.kind == KindInfinite || b.kind == KindInfinite;
    logic has_zero = a.kind == KindZero || b.kind == KindZero;
    logic acc_is_nan = is_fp32_nan(acc[30:0]);
    logic invalid = a.signaling || b.signaling || acc_is_nan && !acc[22] ||
        has_infinity && (has_zero || !has_nan && acc == {!sign, Fp32Infinity[30:0]});
    if (invalid || has_nan || acc_is_nan) return '{invalid ? Invalid : NoFlags, Fp32Nan};
    if (has_infinity) return '{NoFlags, {sign, Fp32Infinity[30:0]}};
    if (has_zero) return '{NoFlags, acc[30:0] == '0 && !sign ? '0 : acc};
    if (acc[30:0] == Fp32Infinity[30:0]) return '{NoFlags, acc};
    return add_finite_product(a, b, acc);
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

endpackage
