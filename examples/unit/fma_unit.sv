// A fused multiply-add unit in three stages (multiply, add, round), with a valid/ready handshake on
// each side. It accepts one request in each cycle.
module fma_unit
  import pto_arith_pkg::*;
  import pto_number_pkg::*;
  import pto_round_pkg::*;
  import fma_pkg::*;
(
    input  logic          clk_i,
    input  logic          rst_ni,
    input  logic          request_valid_i,
    output logic          request_ready_o,
    input  fma_request_t  request_i,
    output logic          response_valid_o,
    input  logic          response_ready_i,
    output fma_response_t response_o
);
  typedef struct packed {
    fma_format_e format;
    round_mode_e mode;
  } control_t;

  function automatic format_t decode_format(fma_format_e format);
    case (format)
      FormatFp16: return get_format(TypeFp16);
      FormatBf16: return get_format(TypeBf16);
      default:    return get_format(TypeFp32);
    endcase
  endfunction

  function automatic number_t classify_operand(fma_format_e format, logic [31:0] operand);
    return classify_binary(decode_format(format),
                           format == FormatFp32 ? 64'(operand) : 64'(operand[15:0]));
  endfunction

  logic multiply_valid_q, add_valid_q;
  logic multiply_ready, add_ready, round_ready;
  control_t multiply_control_q, add_control_q;
  number_t product_q, addend_q, sum_q;

  // A stage takes new contents if it is empty, or if the next stage takes its contents.
  assign round_ready = !response_valid_o || response_ready_i;
  assign add_ready = !add_valid_q || round_ready;
  assign multiply_ready = !multiply_valid_q || add_ready;
  assign request_ready_o = multiply_ready;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {multiply_valid_q, add_valid_q, response_valid_o} <= '0;
    end else begin
      if (multiply_ready) multiply_valid_q <= request_valid_i;
      if (add_ready) add_valid_q <= multiply_valid_q;
      if (round_ready) response_valid_o <= add_valid_q;
    end
  end

  always_ff @(posedge clk_i) begin : multiply_stage
    if (multiply_ready && request_valid_i) begin
      automatic number_t product = classify_operand(request_i.format, request_i.operands[0]);
      automatic number_t addend = classify_operand(request_i.format, request_i.operands[2]);
      if (request_i.op inside {OpFma, OpMul}) begin
        product = multiply_narrow_numbers(
            product, classify_operand(request_i.format, request_i.operands[1]));
      end
      // A zero of the product's sign leaves the product unchanged in every rounding mode.
      if (request_i.op == OpMul) addend = make_zero(product.sign);
      product_q <= product;
      addend_q <= request_i.op == OpSub ? negate_number(addend) : addend;
      multiply_control_q <= '{request_i.format, request_i.mode};
    end
  end

  always_ff @(posedge clk_i) begin : add_stage
    if (add_ready && multiply_valid_q) begin
      automatic number_t sum = add_numbers(product_q, addend_q);
      // Terms of opposite signs cancel to -0 only when rounding down.
      if (sum.kind == KindZero && product_q.sign != addend_q.sign) begin
        sum.sign = multiply_control_q.mode == RoundDown;
      end
      sum_q <= sum;
      add_control_q <= multiply_control_q;
    end
  end

  always_ff @(posedge clk_i) begin : round_stage
    if (round_ready && add_valid_q) begin
      automatic format_t format = decode_format(add_control_q.format);
      automatic magnitude_t magnitude = round_binary(format, sum_q, add_control_q.mode);
      /* verilator lint_off UNUSEDSIGNAL */  // no format here has more than 32 bits
      automatic element_t rounded = encode_float(format, sum_q, magnitude, add_control_q.mode, 1'b0);
      /* verilator lint_on UNUSEDSIGNAL */
      response_o.flags <= rounded.flags;
      response_o.result <= add_control_q.format == FormatFp32 ? rounded.value[31:0] :
                                                                {16'hffff, rounded.value[15:0]};
    end
  end
endmodule
