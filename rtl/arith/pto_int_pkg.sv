// The integer lanes: one 64-bit word, partitioned into elements of 8, 16, 32 or 64 bits.
//
// In every function, msb_mask marks the most significant bit of each element. Carries stop at that
// bit, and a per-element condition is returned in it.
package pto_int_pkg;
  import pto_arith_pkg::*;

  typedef logic [63:0] word_t;

  function automatic word_t get_msb_mask(logic [2:0] size);
    return replicate_element(64'd1 << make_low_mask(6'(size)), size);
  endfunction

  function automatic word_t add_elements(word_t a, word_t b, word_t msb_mask);
    return ((a & ~msb_mask) + (b & ~msb_mask)) ^ ((a ^ b) & msb_mask);
  endfunction

  function automatic word_t subtract_elements(word_t a, word_t b, word_t msb_mask);
    return ((a | msb_mask) - (b & ~msb_mask)) ^ (~(a ^ b) & msb_mask);
  endfunction

  // Returns the condition a < b for each element: from the MSBs if they differ, and otherwise from
  // the sign of a - b.
  function automatic word_t find_less_elements(word_t a, word_t b, word_t msb_mask,
                                               logic is_signed);
    return ((a ^ b) & (is_signed ? a : b) | ~(a ^ b) & subtract_elements(a, b, msb_mask)) &
        msb_mask;
  endfunction

  function automatic word_t find_nonzero_elements(word_t a, word_t msb_mask);
    return (((a & ~msb_mask) + ~msb_mask) | a) & msb_mask;
  endfunction

  // Returns each element from `a` if its bit in `conditions` is set, and otherwise from `b`.
  function automatic word_t select_elements(word_t conditions, word_t a, word_t b,
                                            logic [2:0] size);
    word_t mask = conditions | (conditions - (conditions >> make_low_mask(6'(size))));
    return a & mask | b & ~mask;
  endfunction

  // Returns `conditions` packed so that bit i is the condition of element i.
  function automatic logic [7:0] pack_conditions(word_t conditions, logic [2:0] size);
    case (size)
      3'd3: begin
        return {conditions[63], conditions[55], conditions[47], conditions[39],
                conditions[31], conditions[23], conditions[15], conditions[7]};
      end
      3'd4:    return 8'({conditions[63], conditions[47], conditions[31], conditions[15]});
      3'd5:    return 8'({conditions[63], conditions[31]});
      default: return 8'(conditions >> 63);
    endcase
  endfunction

  function automatic word_t multiply_elements(word_t a, word_t b, logic [2:0] size);
    /* verilator no_inline_task */
    word_t product = '0;
    case (size)
      3'd3:    for (int i = 0; i < 64; i += 8) product[i+:8] = a[i+:8] * b[i+:8];
      3'd4:    for (int i = 0; i < 64; i += 16) product[i+:16] = a[i+:16] * b[i+:16];
      3'd5:    for (int i = 0; i < 64; i += 32) product[i+:32] = a[i+:32] * b[i+:32];
      default: product = a * b;
    endcase
    return product;
  endfunction

  // A logarithmic shifter: stage k shifts by 2**k bits each element of `a` whose count has bit k
  // set.
  function automatic word_t shift_elements(word_t a, word_t counts, logic left, word_t msb_mask,
                                           logic [2:0] size);
    /* verilator no_inline_task */
    word_t value = a;
    for (int k = 0; k < 6; k++) begin
      if (3'(k) < size) begin
        // the low 2**k bits of each element
        word_t crossing_bits = replicate_element(make_low_mask(6'(1 << k)), size);
        word_t shifted = left ? value << (1 << k) & ~crossing_bits :
            (value & ~crossing_bits) >> (1 << k);
        value = select_elements(counts << (make_low_mask(6'(size)) - 64'(k)) & msb_mask, shifted,
                                value, size);
      end
    end
    return value;
  endfunction

  // Returns the result of `op` on one word, for the operations that preserve the element width. Any
  // other `op` returns `a`.
  function automatic word_t compute_integer_word(lane_op_e op, logic [2:0] size, logic is_signed,
                                                 word_t msb_mask, word_t a, word_t b, word_t c);
    /* verilator no_inline_task */
    word_t negative = is_signed ? a & msb_mask : '0;
    case (op)
      LaneAdd: return add_elements(a, b, msb_mask);
      LaneSub: return subtract_elements(a, b, msb_mask);
      LaneMul, LaneFma: begin
        return add_elements(multiply_elements(a, b, size), op == LaneFma ? c : '0, msb_mask);
      end
      LaneAnd: return a & b;
      LaneOr:  return a | b;
      LaneXor: return a ^ b;
      LaneNot: return ~a;
      LaneShl, LaneShr: begin
        // Inverting a negative element around a logical shift makes the shift arithmetic.
        word_t invert = op == LaneShr ? select_elements(negative, '1, '0, size) : '0;
        return shift_elements(a ^ invert, b, op == LaneShl, msb_mask, size) ^ invert;
      end
      LaneMax, LaneMin: begin
        word_t less = find_less_elements(a, b, msb_mask, is_signed);
        return select_elements(op == LaneMax ? less ^ msb_mask : less, a, b, size);
      end
      LaneNeg:  return subtract_elements('0, a, msb_mask);
      LaneAbs:  return select_elements(negative, subtract_elements('0, a, msb_mask), a, size);
      LaneRelu: return select_elements(negative, '0, a, size);
      default:  return a;
    endcase
  endfunction

  // Returns the result of `compare` for up to eight pairs, from their `less` and `equal` bits.
  function automatic logic [7:0] evaluate_comparison(compare_e compare, logic [7:0] less,
                                                     logic [7:0] equal);
    case (compare)
      CmpEq:   return equal;
      CmpNe:   return ~equal;
      CmpLt:   return less;
      CmpGt:   return ~(less | equal);
      CmpLe:   return less | equal;
      default: return ~less;
    endcase
  endfunction

  // Returns the result of `compare` on the elements of a and b, with element i in bit i.
  function automatic logic [7:0] compare_word(compare_e compare, logic [2:0] size, logic is_signed,
                                              word_t msb_mask, word_t a, word_t b);
    /* verilator no_inline_task */
    logic [7:0] less = pack_conditions(find_less_elements(a, b, msb_mask, is_signed), size);
    logic [7:0] equal = ~pack_conditions(find_nonzero_elements(a ^ b, msb_mask), size);
    return evaluate_comparison(compare, less, equal) & pack_conditions(msb_mask, size);
  endfunction

endpackage
