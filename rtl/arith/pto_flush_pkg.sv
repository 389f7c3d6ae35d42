// The flushing of subnormal numbers for FlushToZero = 1, as docs/numerics.md defines it.
package pto_flush_pkg;
  import pto_arith_pkg::*;
  import pto_round_pkg::*;

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of the struct arguments are read
  // Returns the bits to clear in an element of `format` to make it a zero of its sign. These leave
  // an ill-formed element ill-formed. HiF8 has no negative zero, so its sign is cleared too.
  function automatic logic [63:0] get_flush_mask(format_t format);
    return get_used_bits(format) & ~(64'(format.coding != CodingTapered) << format.sign_bit);
  endfunction

  // Returns whether the low element of `word` is subnormal: its exponent field, or HiF8's prefix,
  // is zero, and the bits below are not.
  function automatic logic is_subnormal(format_t format, logic [63:0] word);
    logic [63:0] magnitude = word & make_low_mask(format.sign_bit);
    logic [5:0] point =
        format.frac_bits + 6'(format.zero_bits) + 6'({2{format.coding == CodingTapered}});
    return !(format.coding inside {CodingScale, CodingSigned, CodingUnsigned}) &&
           magnitude != '0 && magnitude >> point == '0;
  endfunction

  // Returns `word` with its low element as `op` reads it. ABS, NEG and copies do not flush.
  function automatic logic [63:0] flush_operand(lane_op_e op, format_t format, logic [63:0] word);
    logic flush = !(op inside {LaneAbs, LaneNeg, LaneCheck}) && is_subnormal(format, word);
    return word & ~(get_flush_mask(format) & {64{flush}});
  endfunction

  // Returns `result`, or a zero that underflows if `result` is tiny. An inexact tiny result has UF
  // already, and an exact one is subnormal. A comparison's result is not an element.
  function automatic element_t flush_result(lane_op_e op, format_t format, element_t result);
    logic flush = !(op inside {LaneAbs, LaneNeg, LaneCmp}) && format.coding != CodingScale &&
                  (result.flags.uf || is_subnormal(format, result.value));
    return '{result.flags | Underflow & {5{flush}},
             result.value & ~(get_flush_mask(format) & {64{flush}})};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

endpackage
