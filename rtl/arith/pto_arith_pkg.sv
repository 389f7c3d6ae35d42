// Element types, the table of number formats, and the control types of the lane unit (pto_lanes).
package pto_arith_pkg;

  localparam int BeatBits = 256;
  // The maximum number of elements in one request to the lane unit.
  localparam int MaxElements = 32;
  // One bit for each element of a request to the lane unit.
  typedef logic [MaxElements-1:0] element_mask_t;

  // The architectural DataType codes.
  typedef enum logic [4:0] {
    TypeFp64 = 5'd0,  TypeFp32 = 5'd1,  TypeTf32 = 5'd2,  TypeHf32 = 5'd3,  TypeFp16  = 5'd4,
    TypeBf16 = 5'd5,  TypeHif8 = 5'd6,  TypeE4m3 = 5'd7,  TypeE5m2 = 5'd8,  TypeE3m2  = 5'd9,
    TypeE2m3 = 5'd10, TypeE2m1 = 5'd11, TypeE1m2 = 5'd12, TypeE8m0 = 5'd13, TypeHif4  = 5'd14,
    TypeS64  = 5'd16, TypeS32  = 5'd17, TypeS16  = 5'd18, TypeS8   = 5'd19, TypeS4    = 5'd20,
    TypeU64  = 5'd24, TypeU32  = 5'd25, TypeU16  = 5'd26, TypeU8   = 5'd27, TypeU4    = 5'd28
  } data_type_e;

  // B.DATR's RMode codes. The lane unit resolves the default.
  typedef enum logic [2:0] {
    RoundDefault, RoundNearestEven, RoundTowardZero, RoundDown,
    RoundUp, RoundNearestAway, RoundOdd, RoundNearestUp
  } round_mode_e;

  // B.DATR's CMode codes.
  typedef enum logic [2:0] {CmpEq, CmpNe, CmpLt, CmpGt, CmpLe, CmpGe} compare_e;

  // B.DATR's PadValue codes.
  typedef enum logic [1:0] {PadZero, PadMax, PadMin, PadNull} pad_e;

  // Lane operations. One that has a TEPL Mode 0 function of the same name uses that function's
  // code.
  typedef enum logic [4:0] {
    LaneAdd     = 5'd0,
    LaneSub     = 5'd1,
    LaneMul     = 5'd2,
    LaneDiv     = 5'd3,
    LaneRem     = 5'd4,
    LaneCheck = 5'd5,   // returns a, in any whole-byte type; faults if a is ill-formed
    LaneAnd     = 5'd6,
    LaneOr      = 5'd7,
    LaneXor     = 5'd8,
    LaneShl     = 5'd9,
    LaneShr     = 5'd10,
    LaneMax     = 5'd11,
    LaneMin     = 5'd12,
    LaneCmp     = 5'd13,  // bit i of the result is the comparison for element i
    LaneExpdif  = 5'd14,  // exp(a - b), both rounded to dst_type
    LaneAbs     = 5'd15,
    LaneNot     = 5'd16,
    LaneNeg     = 5'd17,
    LaneExp     = 5'd18,
    LaneLog     = 5'd19,
    LaneRecip   = 5'd20,
    LaneSqrt    = 5'd21,
    LaneRsqrt   = 5'd22,
    LaneRelu    = 5'd23,
    LaneQuant   = 5'd24,  // a * scale + zero point: the scale is b[31:0], the zero point c[7:0]
    LaneDequant = 5'd25,  // (a - zero point) * scale, with b and c as for LaneQuant
    LaneCvt     = 5'd27,
    LaneFma     = 5'd28   // a * b + c
  } lane_op_e;

  typedef struct packed {
    lane_op_e    op;
    data_type_e  src_type;
    data_type_e  dst_type;  // equals src_type except in LaneCvt, LaneQuant, LaneDequant, LaneExpdif
    round_mode_e round;     // RoundDefault except in LaneCvt, LaneQuant and LaneDequant
    logic        saturate;  // 0 except in LaneCvt and LaneQuant
    compare_e    compare;   // read by LaneCmp only
  } lane_ctrl_t;

  // The exception flags, in their architectural order.
  typedef struct packed {
    logic nx;
    logic uf;
    logic of;
    logic dz;
    logic nv;
  } flags_t;

  // The encoding scheme of a format.
  typedef enum logic [2:0] {
    CodingIeee,      // the maximum exponent encodes infinities and NaNs
    CodingOneNan,    // only the all-ones magnitude is a NaN, and there is no infinity
    CodingFinite,    // every code is a finite number
    CodingTapered,   // HiF8
    CodingScale,     // E8M0
    CodingSigned,
    CodingUnsigned
  } coding_e;

  typedef struct packed {
    coding_e    coding;
    logic [2:0] size;       // log2 of the bits that an element occupies
    logic [5:0] sign_bit;   // the index of the value's top bit; higher bits must be zero
    logic [5:0] frac_bits;
    logic [3:0] zero_bits;  // bits below the fraction, which must be zero
    logic [9:0] bias;
  } format_t;

  function automatic format_t get_format(data_type_e data_type);
    /* verilator no_inline_task */
    case (data_type)
      //                   coding          size  sign   frac   zero   bias
      TypeFp64: return '{CodingIeee,     3'd6, 6'd63, 6'd52, 4'd0,  10'd1023};
      TypeFp32: return '{CodingIeee,     3'd5, 6'd31, 6'd23, 4'd0,  10'd127};
      TypeTf32: return '{CodingIeee,     3'd5, 6'd31, 6'd10, 4'd13, 10'd127};
      TypeHf32: return '{CodingIeee,     3'd5, 6'd31, 6'd11, 4'd12, 10'd127};
      TypeFp16: return '{CodingIeee,     3'd4, 6'd15, 6'd10, 4'd0,  10'd15};
      TypeBf16: return '{CodingIeee,     3'd4, 6'd15, 6'd7,  4'd0,  10'd127};
      TypeE4m3: return '{CodingOneNan,   3'd3, 6'd7,  6'd3,  4'd0,  10'd7};
      TypeE5m2: return '{CodingIeee,     3'd3, 6'd7,  6'd2,  4'd0,  10'd15};
      TypeE3m2: return '{CodingFinite,   3'd3, 6'd5,  6'd2,  4'd0,  10'd3};
      TypeE2m3: return '{CodingFinite,   3'd3, 6'd5,  6'd3,  4'd0,  10'd1};
      TypeE2m1: return '{CodingFinite,   3'd2, 6'd3,  6'd1,  4'd0,  10'd1};
      TypeE1m2,
      TypeHif4: return '{CodingFinite,   3'd2, 6'd3,  6'd2,  4'd0,  10'd1};
      // The remaining types have no fixed fraction field.
      TypeHif8: return '{coding: CodingTapered, size: 3'd3, sign_bit: 6'd7, default: '0};
      TypeE8m0: return '{coding: CodingScale, size: 3'd3, sign_bit: 6'd7, bias: 127, default: '0};
      // For an integer, data_type[3] is set if it is unsigned, and data_type[2:0] gives its width.
      default: begin
        return '{coding: data_type[3] ? CodingUnsigned : CodingSigned, size: 3'd6 - data_type[2:0],
                 sign_bit: 6'd63 >> data_type[2:0], default: '0};
      end
    endcase
  endfunction

  // Returns whether data_type is an integer type. The specification gives those codes 16 and up.
  function automatic logic is_integer(data_type_e data_type);
    return 5'(data_type) >= 5'd16;
  endfunction

  // Returns log2 of the bits that a data_type element occupies: 2 for the packed types, up to 6.
  function automatic logic [2:0] get_size_log2(data_type_e data_type);
    /* verilator lint_off UNUSEDSIGNAL */  // only format.size is read
    format_t format = get_format(data_type);
    /* verilator lint_on UNUSEDSIGNAL */
    return format.size;
  endfunction

  // Returns the bytes that `count` elements of 2**size bits occupy, rounding a half byte up.
  function automatic logic [19:0] count_bytes(logic [19:0] count, logic [2:0] size);
    logic [19:0] nibbles = count << (size - 3'd2);
    return (nibbles + 20'd1) >> 1;
  endfunction

  // Returns whether `op` takes several cycles for each element.
  function automatic logic is_iterative(lane_op_e op);
    return op inside {LaneDiv, LaneRem, LaneExpdif, LaneExp, LaneLog, LaneRecip, LaneSqrt,
                      LaneRsqrt};
  endfunction

  // Returns whether `op` uses the lane unit's operand b_i as a vector of elements.
  function automatic logic reads_operand_b(lane_op_e op);
    return !(op inside {
      LaneAbs, LaneNot, LaneNeg, LaneExp, LaneLog, LaneRecip, LaneSqrt, LaneRsqrt, LaneRelu,
      LaneQuant, LaneDequant, LaneCvt
    });
  endfunction

  // Returns whether `op` on src_type needs hardware that FloatUnits = 0 omits.
  function automatic logic needs_float_units(lane_op_e op, data_type_e src_type);
    return op != LaneCheck && (!is_integer(src_type) || op inside {LaneCvt, LaneDequant});
  endfunction

  // Returns a word whose low `count` bits are set.
  function automatic logic [63:0] make_low_mask(logic [5:0] count);
    return ~({64{1'b1}} << count);
  endfunction

  // Returns the low 2**size bits of `value`, repeated across a word.
  function automatic logic [63:0] replicate_element(logic [63:0] value, logic [2:0] size);
    case (size)
      3'd2:    return {16{value[3:0]}};
      3'd3:    return {8{value[7:0]}};
      3'd4:    return {4{value[15:0]}};
      3'd5:    return {2{value[31:0]}};
      default: return value;
    endcase
  endfunction

  // Each of the following functions reads only some fields of format_t.
  /* verilator lint_off UNUSEDSIGNAL */

  // Returns the mask of the element bits that may be set in `format`.
  function automatic logic [63:0] get_used_bits(format_t format);
    return {64{1'b1}} >> ~format.sign_bit & ~make_low_mask(6'(format.zero_bits));
  endfunction

  // Returns whether the zero-extended `value` sets a bit that `format` requires to be zero.
  function automatic logic is_ill_formed(format_t format, logic [63:0] value);
    return (value & ~get_used_bits(format)) != '0;
  endfunction

  // Returns the code of the largest finite value of `format`.
  function automatic logic [63:0] get_max_finite(format_t format);
    logic [63:0] magnitude = make_low_mask(format.sign_bit);
    case (format.coding)
      CodingIeee: begin
        return ((magnitude >> format.zero_bits) - (64'd1 << format.frac_bits)) << format.zero_bits;
      end
      CodingOneNan:   return magnitude - 64'd1;
      CodingTapered:  return 64'h6e;
      CodingScale:    return 64'hfe;
      CodingUnsigned: return {magnitude[62:0], 1'b1};
      default:        return magnitude;
    endcase
  endfunction

  // Returns the code of the least finite value of `format`.
  function automatic logic [63:0] get_min_finite(format_t format);
    case (format.coding)
      CodingUnsigned, CodingScale: return '0;
      CodingSigned:                return 64'd1 << format.sign_bit;
      default:                     return 64'd1 << format.sign_bit | get_max_finite(format);
    endcase
  endfunction

  // Returns the code of the value 1 in data_type, an arithmetic type.
  function automatic logic [63:0] encode_one(data_type_e data_type);
    format_t format = get_format(data_type);
    return is_integer(data_type) ? 64'd1 : 64'(format.bias) << format.frac_bits << format.zero_bits;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  // Returns a word of data_type elements with the value `pad`. PadNull gives zero.
  function automatic logic [63:0] make_pad_word(data_type_e data_type, pad_e pad);
    format_t format = get_format(data_type);
    case (pad)
      PadMax:  return replicate_element(get_max_finite(format), format.size);
      PadMin:  return replicate_element(get_min_finite(format), format.size);
      default: return '0;
    endcase
  endfunction

endpackage
