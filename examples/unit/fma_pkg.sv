// The request and the response of fma_unit.
package fma_pkg;
  import pto_arith_pkg::*;

  typedef enum logic [1:0] {OpFma, OpMul, OpAdd, OpSub} fma_op_e;
  typedef enum logic [1:0] {FormatFp32, FormatFp16, FormatBf16} fma_format_e;

  // OpMul reads operands 0 and 1, and OpAdd and OpSub read operands 0 and 2. A 16-bit operand is in
  // the low half of its word.
  typedef struct packed {
    fma_op_e          op;
    fma_format_e      format;
    round_mode_e      mode;
    logic [2:0][31:0] operands;
  } fma_request_t;

  // A 16-bit result is NaN-boxed: the high half of its word is all ones.
  typedef struct packed {
    flags_t      flags;
    logic [31:0] result;
  } fma_response_t;
endpackage
