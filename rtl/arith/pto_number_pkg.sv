// The format-independent number_t, with the functions that classify, add and multiply it.
package pto_number_pkg;
  import pto_arith_pkg::*;

  typedef enum logic [1:0] {KindZero, KindFinite, KindInfinite, KindNan} kind_e;
  typedef logic signed [13:0] exponent_t;

  // A finite number is sig * 2**(exp - 63), with bit 63 of sig set. An inexact number has a sticky
  // bit set in sig, below the round bit.
  typedef struct packed {
    kind_e       kind;
    logic        raises_flag;  // a NaN that raises NV, or an infinity that raises DZ
    logic        sign;
    exponent_t   exp;
    logic [63:0] sig;
  } number_t;

  localparam number_t One = '{KindFinite, 1'b0, 1'b0, '0, 64'd1 << 63};

  function automatic number_t make_zero(logic sign);
    return '{kind: KindZero, sign: sign, default: '0};
  endfunction

  function automatic number_t make_finite(logic sign, exponent_t exp, logic [63:0] sig);
    return '{KindFinite, 1'b0, sign, exp, sig};
  endfunction

  function automatic number_t make_infinity(logic sign, logic divided_by_zero);
    return '{kind: KindInfinite, raises_flag: divided_by_zero, sign: sign, default: '0};
  endfunction

  function automatic number_t make_nan(logic invalid);
    return '{kind: KindNan, raises_flag: invalid, default: '0};
  endfunction

  function automatic number_t negate_number(number_t x);
    return '{x.kind, x.raises_flag, !x.sign, x.exp, x.sig};
  endfunction

  // Returns the number of leading zeros of `sig`, or 63 if `sig` is zero.
  function automatic logic [5:0] count_leading_zeros(logic [63:0] sig);
    /* verilator no_inline_task */
    logic [63:0] s = sig;
    logic [5:0] shift_count;
    shift_count[5] = s[63:32] == '0;  s <<= {shift_count[5], 5'd0};
    shift_count[4] = s[63:48] == '0;  s <<= {shift_count[4], 4'd0};
    shift_count[3] = s[63:56] == '0;  s <<= {shift_count[3], 3'd0};
    shift_count[2] = s[63:60] == '0;  s <<= {shift_count[2], 2'd0};
    shift_count[1] = s[63:62] == '0;  s <<= {shift_count[1], 1'd0};
    shift_count[0] = !s[63];
    return shift_count;
  endfunction

  // Returns sig * 2**(exp - 63) as a normalized number, for any `sig`.
  function automatic number_t normalize_number(logic sign, exponent_t exp, logic [63:0] sig);
    logic [5:0] shift_count = count_leading_zeros(sig);
    return '{sig == '0 ? KindZero : KindFinite, 1'b0, sign, exp - exponent_t'(shift_count),
             sig << shift_count};
  endfunction

  // Returns sig >> shift_count, with bit 0 set if any set bit is shifted out.
  function automatic logic [63:0] shift_with_sticky_bit(logic [63:0] sig, exponent_t shift_count);
    logic [5:0] limited = shift_count[13:6] != '0 ? '1 : shift_count[5:0];
    return sig >> limited | 64'((sig & make_low_mask(limited)) != '0);
  endfunction

  // ---- Classification. Each `element` argument is zero-extended. ----

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of the struct arguments are read
  // Classifies `element` in a `format` that has a sign, an exponent field and a fraction field.
  function automatic number_t classify_binary(format_t format, logic [63:0] element);
    logic sign = element[format.sign_bit];
    logic [63:0] magnitude = element & make_low_mask(format.sign_bit);
    logic [5:0] point = format.frac_bits + 6'(format.zero_bits);
    logic [10:0] field = 11'(magnitude >> point);
    logic [62:0] fraction = 63'(magnitude << ~point);
    exponent_t exp = exponent_t'(field) - exponent_t'(format.bias);
    if (format.coding == CodingIeee && field == {format.bias, 1'b1}) begin
      return fraction == '0 ? make_infinity(sign, 1'b0) : make_nan(!fraction[62]);
    end
    if (format.coding == CodingOneNan &&
        magnitude == make_low_mask(format.sign_bit)) return make_nan(1'b0);
    if (field == '0) return normalize_number(sign, exp, {fraction, 1'b0});
    return make_finite(sign, exp, {1'b1, fraction});
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Classifies a HiF8 `code`: a prefix gives the exponent's length, and the exponent is in
  // sign-magnitude form.
  function automatic number_t classify_tapered(logic [7:0] code);
    logic [4:0] exp;  // {sign, magnitude}
    logic [2:0] fraction = code[2:0];
    if (code[6:0] == '0) return code[7] ? make_nan(1'b0) : make_zero(1'b0);
    if (code[6:0] == 7'h6f) return make_infinity(code[7], 1'b0);
    casez (code[6:3])
      4'b11??: {exp, fraction} = {code[4], 1'b1, code[3:0], 2'b00};
      4'b10??: {exp, fraction} = {code[4], 2'b01, code[3:0], 1'b0};
      4'b01??: exp = {code[4], 3'b001, code[3]};
      4'b001?: exp = {code[3], 4'd1};
      4'b0001: exp = '0;
      default: return make_finite(code[7], exponent_t'(fraction) - 14'sd23, One.sig);
    endcase
    return make_finite(code[7], exp[4] ? -exponent_t'(exp[3:0]) : exponent_t'(exp[3:0]),
                       {1'b1, fraction, 60'd0});
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of the struct arguments are read
  // Returns the sign and magnitude of the integer `element`, not normalized.
  function automatic number_t convert_to_sign_magnitude(format_t format, logic [63:0] element);
    logic sign = format.coding == CodingSigned && element[format.sign_bit];
    return make_finite(sign, 14'sd63,
                       sign ? -(element | ~make_low_mask(format.sign_bit)) : element);
  endfunction

  function automatic number_t classify_element(format_t format, logic [63:0] element);
    case (format.coding)
      CodingSigned, CodingUnsigned: begin
        number_t x = convert_to_sign_magnitude(format, element);
        return normalize_number(x.sign, x.exp, x.sig);
      end
      CodingTapered: return classify_tapered(element[7:0]);
      CodingScale: begin
        if (element[7:0] == '1) return make_nan(1'b0);
        return make_finite(1'b0, exponent_t'(element[7:0]) - exponent_t'(format.bias), One.sig);
      end
      default: return classify_binary(format, element);
    endcase
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // ---- Arithmetic, exact except for the sticky bit. ----

  // Returns x + y. A zero sum has the sign for rounding to nearest, the only mode in which the sign
  // is observable.
  function automatic number_t add_numbers(number_t x, number_t y);
    logic subtract = x.sign != y.sign;
    logic swap = x.exp == y.exp ? x.sig < y.sig : x.exp < y.exp;
    exponent_t exp = swap ? y.exp : x.exp;
    logic [63:0] larger, smaller, sum;
    if (x.kind == KindNan || y.kind == KindNan) return make_nan(x.raises_flag || y.raises_flag);
    if (x.kind == KindInfinite) return y.kind == KindInfinite && subtract ? make_nan(1'b1) : x;
    if (y.kind == KindZero) return x.kind == KindZero ? make_zero(x.sign && y.sign) : x;
    if (y.kind == KindInfinite || x.kind == KindZero) return y;
    // Both significands are shifted right by one bit, so that a carry fits in `sum`.
    larger = (swap ? y.sig : x.sig) >> 1;
    smaller = shift_with_sticky_bit(swap ? x.sig : y.sig, exp - (swap ? x.exp : y.exp) + 14'sd1);
    sum = subtract ? larger - smaller : larger + smaller;
    return normalize_number(sum != '0 && (swap ? y.sign : x.sign), exp + 14'sd1, sum);
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of the struct arguments are read
  // Returns x * y, given the top 64 bits `sig` of the product of their significands.
  function automatic number_t build_product(number_t x, number_t y, logic [63:0] sig);
    logic sign = x.sign != y.sign;
    logic by_zero = x.kind == KindZero || y.kind == KindZero;
    if (x.kind == KindNan || y.kind == KindNan) return make_nan(x.raises_flag || y.raises_flag);
    if (x.kind == KindInfinite || y.kind == KindInfinite) begin
      return by_zero ? make_nan(1'b1) : make_infinity(sign, 1'b0);
    end
    if (by_zero) return make_zero(sign);
    return make_finite(sign, x.exp + y.exp + exponent_t'(sig[63]), sig << !sig[63]);
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Returns x * y for significands of up to 24 bits, whose exact product fits number_t.
  function automatic number_t multiply_narrow_numbers(number_t x, number_t y);
    return build_product(x, y, {48'(x.sig[63:40]) * 48'(y.sig[63:40]), 16'd0});
  endfunction

  // For significands of up to 53 bits, x * y + z is a sum of three numbers: z and the two halves of
  // the product. `pair` is the sum of the two whose sticky bit cannot change the rounded result,
  // and `third` is the remaining addend.
  function automatic void compute_fma_addends(number_t x, number_t y, number_t z,
                                              output number_t pair, output number_t third);
    logic [105:0] product = 106'(x.sig[63:11]) * 106'(y.sig[63:11]);
    number_t high = build_product(x, y, {product[105:53], 11'd0});
    number_t low = normalize_number(high.sign, x.exp + y.exp - 14'sd52, {product[52:0], 11'd0});
    exponent_t exponent_difference = z.exp - high.exp;
    number_t first, second;
    if (exponent_difference > 2) {first, second, third} = {high, low, z};
    else if (exponent_difference < -2) {first, second, third} = {low, z, high};
    else {first, second, third} = {high, z, low};  // high and z may cancel; their sum is exact
    pair = add_numbers(first, second);
  endfunction

endpackage
