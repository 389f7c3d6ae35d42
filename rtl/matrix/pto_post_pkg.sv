// B.FPATR's post-processing of one accumulator: activation, conversion and maxima.
package pto_post_pkg;
  import pto_arith_pkg::*;
  import pto_number_pkg::*;
  import pto_round_pkg::*;
  import pto_dot_pkg::*;

  // The source of the Quant word.
  typedef enum logic [1:0] {QuantNone, QuantScalar, QuantVector} quant_e;
  // B.FPATR's ReluMode codes.
  typedef enum logic [1:0] {ReluNone, ReluZero, ReluScalar, ReluVector} relu_e;

  // A row of the PreQuantMode table.
  typedef struct packed {
    data_type_e acc_type;
    data_type_e result_type;
    quant_e     quant;
    logic       shifts;  // the Quant word has a shift count instead of a scale and an offset
  } conversion_t;

  typedef struct packed {
    conversion_t conversion;
    relu_e       relu;
    round_mode_e round;
    logic        saturate;
    logic        copies;  // PreQuantMode and ReluMode are both 0
  } post_ctrl_t;

  // Returns the table row of PreQuantMode `mode`. Mode 0 keeps acc_type.
  function automatic conversion_t get_conversion(logic [5:0] mode, data_type_e acc_type);
    quant_e quant = mode inside {2, 4, 12, 18, 20, 23, 28, 33, [36 : 39]} ? QuantVector
                                                                          : QuantScalar;
    case (mode)
      6'd1:         return '{TypeFp32, TypeFp16, QuantNone, 1'b0};
      6'd16:        return '{TypeFp32, TypeBf16, QuantNone, 1'b0};
      6'd32, 6'd33: return '{TypeFp32, TypeFp16, quant,     1'b0};
      6'd34, 6'd36: return '{TypeFp32, TypeBf16, quant,     1'b0};
      6'd26, 6'd37: return '{TypeFp32, TypeE4m3, quant,     1'b0};
      6'd25, 6'd28: return '{TypeFp32, TypeHif8, quant,     1'b0};
      6'd27, 6'd38: return '{TypeFp32, TypeFp32, quant,     1'b0};
      6'd24, 6'd23: return '{TypeFp32, TypeS8,   quant,     1'b0};
      6'd17, 6'd18: return '{TypeS32,  TypeS4,   quant,     1'b0};
      6'd3,  6'd2:  return '{TypeS32,  TypeS8,   quant,     1'b0};
      6'd19, 6'd20: return '{TypeS32,  TypeS16,  quant,     1'b0};
      6'd5,  6'd4:  return '{TypeS32,  TypeFp16, quant,     1'b0};
      6'd35, 6'd39: return '{TypeS32,  TypeBf16, quant,     1'b0};
      6'd13, 6'd12: return '{TypeS32,  TypeS16,  quant,     1'b1};
      default:      return '{acc_type, acc_type, QuantNone, 1'b0};
    endcase
  endfunction

  // Each of the following functions reads only some fields of its struct arguments.
  /* verilator lint_off UNUSEDSIGNAL */

  // Returns the rounding mode of `conversion`, given B.DATR's RMode `requested`.
  function automatic round_mode_e select_round_mode(conversion_t conversion,
                                                    round_mode_e requested);
    if (conversion.shifts) return RoundDown;
    if (conversion.result_type == TypeHif8) return RoundNearestUp;
    return conversion.acc_type == TypeFp32 &&
        conversion.result_type inside {TypeFp16, TypeBf16, TypeE4m3} ? RoundNearestEven : requested;
  endfunction

  // Returns the width of the Quant word's offset, which is one bit more than an integer result's.
  function automatic logic [5:0] count_offset_bits(conversion_t conversion);
    if (conversion.quant == QuantNone || conversion.shifts ||
        !is_integer(conversion.result_type)) return '0;
    return (6'd1 << get_size_log2(conversion.result_type)) + 6'd1;
  endfunction

  function automatic logic is_positive_normal(logic [18:0] fp19);
    return fp19[18:10] inside {[9'd1 : 9'd254]};
  endfunction

  // Returns whether each of the words `quant` and `slope` is legal, or is not used by `ctrl`. The
  // scalar words are checked only with has_ior.
  function automatic logic are_parameters_legal(post_ctrl_t ctrl, logic has_ior, logic [63:0] quant,
                                                logic [63:0] slope);
    /* verilator no_inline_task */
    logic [63:0] offset_mask = make_low_mask(count_offset_bits(ctrl.conversion)) << 37;
    logic quant_ok = ctrl.conversion.shifts ? {quant[63:36], quant[31:0]} == '0 :
        is_positive_normal(quant[31:13]) && (quant & ~offset_mask) == {32'd0, quant[31:13], 13'd0};
    logic slope_ok = slope == '0 || slope[63:19] == '0 && is_positive_normal(slope[18:0]);
    logic checks_quant = ctrl.conversion.quant == QuantVector ||
        ctrl.conversion.quant == QuantScalar && has_ior;
    logic checks_slope = ctrl.relu == ReluVector || ctrl.relu == ReluScalar && has_ior;
    return (quant_ok || !checks_quant) && (slope_ok || !checks_slope);
  endfunction

  // Returns the FP19 multiplier of an accumulator whose sign is `negative`.
  function automatic logic [17:0] select_multiplier(post_ctrl_t ctrl, logic negative,
                                                    logic [63:0] quant, logic [17:0] slope);
    if (ctrl.conversion.shifts) return {8'd126 - 8'(quant[35:32]), 10'd0};
    if (negative && ctrl.relu != ReluNone) return ctrl.relu == ReluZero ? '0 : slope;
    return ctrl.conversion.quant == QuantNone ? {8'd127, 10'd0} : quant[30:13];
  endfunction

  // Returns x * multiplier exactly. A zero multiplier gives +0, unless x is a NaN or +inf.
  function automatic number_t apply_multiplier(number_t x, logic [17:0] multiplier);
    logic [42:0] product = 43'(x.sig[63:32]) * 43'({1'b1, multiplier[9:0]});
    number_t factor = make_finite(1'b0, exponent_t'(multiplier[17:10]) - 14'sd127, One.sig);
    if (multiplier == '0 && x.kind != KindNan && (x.kind != KindInfinite || x.sign)) begin
      return make_zero(1'b0);
    end
    return build_product(x, factor, {product, 21'd0});
  endfunction

  // Returns the low sign_bit + 1 bits of `value`, sign-extended.
  function automatic logic signed [31:0] extend_sign(logic [31:0] value, logic [5:0] sign_bit);
    return signed'(value << ~sign_bit[4:0]) >>> ~sign_bit[4:0];
  endfunction

  // Rounds y to the integer `format`. With an offset, a finite y is first clamped to the offset's
  // width, and the offset is then added.
  function automatic word_result_t convert_to_integer(post_ctrl_t ctrl, format_t format, number_t y,
                                                      logic [16:0] offset);
    logic adds_offset =
        count_offset_bits(ctrl.conversion) != '0 && y.kind inside {KindZero, KindFinite};
    format_t rounded_format = format;
    element_t result;
    rounded_format.sign_bit += 6'(adds_offset);
    result = round_integer(rounded_format, y, ctrl.round, ctrl.saturate || adds_offset);
    if (adds_offset) begin
      logic signed [31:0] sum = extend_sign(result.value[31:0], rounded_format.sign_bit) +
          extend_sign(32'(offset), rounded_format.sign_bit);
      logic overflows = sum != extend_sign(sum, format.sign_bit);
      result.flags.of |= overflows;
      result.value = overflows && ctrl.saturate ? get_max_finite(format) + 64'(sum[31]) : 64'(sum);
    end
    if (result.flags.of || y.kind == KindInfinite && ctrl.saturate) result.flags = Overflow;
    else if (ctrl.conversion.shifts) result.flags = NoFlags;
    return '{result.flags, result.value[31:0]};
  endfunction

  // Rounds y to the float `format`. Tininess, and overflow in E4M3 and HiF8, are judged before
  // rounding.
  function automatic word_result_t convert_to_float(post_ctrl_t ctrl, format_t format, number_t y);
    logic is_e4m3 = format.coding == CodingOneNan;
    magnitude_t magnitude;
    element_t result;
    if (format.coding == CodingTapered) begin
      magnitude = round_tapered(y, ctrl.round);
      magnitude.tiny = y.exp < -15;
      magnitude.overflow |= y.exp == 15 && y.sig != One.sig;
    end else begin
      magnitude = round_binary(format, y, ctrl.round);
      magnitude.tiny = y.exp + exponent_t'(format.bias) < 14'sd1;
      magnitude.overflow |= is_e4m3 && y.exp == 8 && y.sig > {3'b111, 61'd0};
    end
    result = encode_float(format, y, magnitude, ctrl.round, ctrl.saturate);
    if (result.flags.of || y.kind == KindInfinite && (ctrl.saturate || is_e4m3)) begin
      result = '{Overflow, get_overflow_code(format, y.sign, !ctrl.saturate)};
    end else if (y.kind == KindNan && ctrl.saturate ||
                 y.kind == KindFinite && is_e4m3 && magnitude.rounded.value == '0) begin
      result.value = '0;
    end
    return '{result.flags, result.value[31:0]};
  endfunction

  // Returns the element of D for the accumulator `acc`, in the low bits of the value.
  function automatic word_result_t convert_accumulator(post_ctrl_t ctrl, logic [31:0] acc,
                                                       logic [63:0] quant, logic [17:0] slope);
    /* verilator no_inline_task */
    format_t format = get_format(ctrl.conversion.result_type);
    number_t y;
    if (ctrl.copies) return '{NoFlags, acc};
    y = classify_element(get_format(ctrl.conversion.acc_type), 64'(acc));
    y = apply_multiplier(y, select_multiplier(ctrl, y.sign, quant, slope));
    if (is_integer(ctrl.conversion.result_type)) begin
      return convert_to_integer(ctrl, format, y, quant[53:37]);
    end
    return convert_to_float(ctrl, format, y);
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  // Returns the magnitude of the acc_type `value`. The least S32 saturates, and raises OF alone.
  function automatic word_result_t compute_magnitude(data_type_e acc_type, logic [31:0] value);
    if (!value[31] || acc_type == TypeU32) return '{NoFlags, value};
    if (acc_type == TypeFp32) return '{NoFlags, {1'b0, value[30:0]}};
    if (value[30:0] == '0) return '{'{of: 1'b1, default: 1'b0}, ~value};
    return '{NoFlags, -value};
  endfunction

  // Returns a key whose unsigned order is that of the acc_type `value`. A NaN has the least key.
  function automatic logic [31:0] compute_order_key(data_type_e acc_type, logic [31:0] value);
    if (acc_type == TypeU32) return value;
    if (acc_type == TypeFp32 && is_fp32_nan(value[30:0])) return '0;
    return acc_type == TypeFp32 && value[31] ? ~value : {!value[31], value[30:0]};
  endfunction

  // Returns the larger of `running` and `acc`, or with max_abs of their magnitudes. If `acc` is a
  // NaN, it is the canonical one.
  function automatic word_result_t update_maximum(data_type_e acc_type, logic max_abs,
                                                  logic [31:0] running, logic [31:0] acc);
    /* verilator no_inline_task */
    word_result_t left = max_abs ? compute_magnitude(acc_type, running) : '{NoFlags, running};
    word_result_t right = max_abs ? compute_magnitude(acc_type, acc) : '{NoFlags, acc};
    flags_t flags = left.flags | right.flags;
    flags.nv = acc_type == TypeFp32 && is_fp32_nan(running[30:0]) && !running[22];
    return '{flags, compute_order_key(acc_type, left.value) >
                    compute_order_key(acc_type, right.value) ? left.value : right.value};
  endfunction

endpackage
