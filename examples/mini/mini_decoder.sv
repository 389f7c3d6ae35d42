// Decodes a command into action_o: a supported action, DoUnsupported or DoIllegal.
`include "mini_types.svh"

module mini_decoder (
    input  logic [1:0]  kind_i,
    input  logic [1:0]  length_i,
    input  logic [63:0] word_i,
    output logic [3:0]  action_o,
    output logic [14:0] opens_o    // for DoStart: the new block, in the layout of ret_block_o
);
  // Sets of codes: bit n is set if code n is in the set.
  localparam logic [31:0] DataTypes = 32'h1f1f_7fff;
  localparam logic [31:0] MiniTypes = 32'h0e0e_0000;
  localparam logic [31:0] Layouts = 32'h5ff6_035b;
  localparam logic [127:0] Selectors = 128'h01e1_bddd_3fff_3fff_0c00_3fdf_1cff_bfdf;
  localparam logic [127:0] MiniSelectors = 128'h19c3;
  localparam logic [63:0] QuantModes = 64'hff_1f9f_303f;

  function automatic logic [3:0] require_legal(logic legal, logic [3:0] action);
    return legal ? action : DoIllegal;
  endfunction

  function automatic logic is_gpr(logic [4:0] register);
    return register < 5'd24;
  endfunction

  function automatic logic [3:0] decode_halfword(logic [15:0] w);
    casez (w)
      16'h0000: return DoStop;
      16'h0800: return DoStart;
      16'b????????_??111100: return require_legal(w[15:14] != 2'd3, DoDimi);
      16'h???2, 16'h???4, 16'h2800, 16'h3800, 16'h0840, 16'h0880, 16'h2880, 16'h3880:
        return DoUnsupported;
      default: return DoIllegal;
    endcase
  endfunction

  // Decodes the BSTARTs that have a DataType field.
  function automatic logic [3:0] decode_tile_start(logic [31:12] w);
    logic [3:0] start;
    start = require_legal(DataTypes[w[31:27]], MiniTypes[w[31:27]] ? DoStart : DoUnsupported);
    if (w[19:12] == 8'h19) begin
      if (MiniSelectors[w[26:20]]) return start;
      return require_legal(DataTypes[w[31:27]] && Selectors[w[26:20]], DoUnsupported);
    end
    case (w[26:12])
      15'h0011, 15'h0111: return start;
      15'h0211: return require_legal(DataTypes[w[31:27]] || w[31:27] == 5'd31, DoUnsupported);
      15'h0311, 15'h0411, 15'h0511, 15'h0611, 15'h0711, 15'h0811, 15'h0d11,
      15'h0031, 15'h0131, 15'h0231, 15'h0431, 15'h0531, 15'h0631,
      15'h1031, 15'h1131, 15'h1231, 15'h1431, 15'h1531, 15'h1631:
        return require_legal(DataTypes[w[31:27]], DoUnsupported);
      default: return DoIllegal;
    endcase
  endfunction

  function automatic logic [3:0] decode_word(logic [31:0] w);
    logic three_gprs, size_legal, frame_legal;
    three_gprs = is_gpr(w[19:15]) && is_gpr(w[24:20]) && is_gpr(w[31:27]) && w[26:25] == 2'd0;
    size_legal = w[18:15] <= 4'd10;
    frame_legal = is_gpr(w[19:15]) && is_gpr(w[24:20]) && w[19:16] != 4'd0 && w[24:21] != 4'd0;
    if (w == 32'h0000_0001) return DoStop;
    if (w == 32'h0000_1001) return DoStart;
    if (w[11:0] == 12'h181) return decode_tile_start(w[31:12]);
    case ({w[14:12], 1'b0, w[6:0]})
      11'h023: return require_legal(w[31:27] == 5'd0 && w[25:20] == 6'd0 &&
                                    w[11:7] == 5'd0, DoCatr);
      11'h123:
        return require_legal(w[31:29] <= 3'd5 && w[19:18] == 2'd0 && Layouts[w[11:7]]
                             && (DataTypes[w[24:20]] || w[24:20] == 5'd31), DoDatr);
      11'h043, 11'h143, 11'h243: return require_legal(is_gpr(w[19:15]), DoDim);
      11'h013: return require_legal(three_gprs && is_gpr(w[11:7]), DoIor);
      11'h413: return require_legal(size_legal, DoIot);
      11'h513: return require_legal(size_legal && w[31:26] == 6'd0, DoIot);
      11'h613: return require_legal(size_legal && w[18:15] != 4'd0 && w[31:20] == 12'd0, DoIot);
      // The remaining cases are legal commands that this design does not support.
      11'h113:
        return require_legal(w[31:26] == 6'd0 && w[19:15] <= 5'd12 &&
                             w[8:7] == 2'd0, DoUnsupported);
      11'h053:
        return require_legal(is_gpr(w[19:15]) && w[11:7] != 5'd0 &&
                             w[11:7] <= 5'd12, DoUnsupported);
      11'h153: return require_legal(is_gpr(w[19:15]) && w[10:7] <= 4'd12, DoUnsupported);
      11'h223:
        return require_legal(QuantModes[w[31:26]] && w[22:19] <= 4'd9 && !w[25]
                             && w[11:10] == 2'd0, DoUnsupported);
      11'h033: return require_legal(!w[19] && w[11:7] == 5'd0, DoUnsupported);
      11'h133: return require_legal(w[31:16] == 16'd0 && w[11:7] == 5'd0, DoUnsupported);
      11'h031, 11'h131: return require_legal(three_gprs && w[11:7] == 5'd0, DoUnsupported);
      11'h231, 11'h331: return require_legal(w[26:25] == 2'd0 && w[11:7] == 5'd0, DoUnsupported);
      11'h041, 11'h141, 11'h241: return require_legal(frame_legal, DoUnsupported);
      11'h341: return require_legal(frame_legal && w[19:15] == 5'd10, DoUnsupported);
      default: return require_legal(is_branch(w), DoUnsupported);
    endcase
  endfunction

  // Returns whether `w` is a 32-bit BSTART of the scalar core.
  function automatic logic is_branch(logic [31:0] w);
    return w[6:0] == 7'h11 || w[6:0] == 7'h21 || w[14:0] == 15'h6f81
        || (w & 32'h0000_6eff) == 32'h0000_2001 || (w & 32'hffff_deff) == 32'h0000_5001
        || (w & 32'hf83f_000f) == 32'h5016_0002 || (w & 32'hf83f_ffff) == 32'h5016_6001
        || w == 32'h0000_1101 || w == 32'h0000_1081;
  endfunction

  function automatic logic [3:0] decode_instruction(logic [1:0] length, logic [63:0] w);
    case (length)
      2'd0: return decode_halfword(w[15:0]);
      2'd1: return decode_word(w[31:0]);
      2'd2:
        return require_legal((w[47:0] & 48'he000_707f_ffff) == 48'h0000_007d_000e
                             || (w[47:0] & 48'hf9f0_707f_07ff) == 48'h0000_207d_000e
                             || (w[47:0] & 48'hf000_707f_ffff) == 48'h0000_107d_000e,
                                 DoUnsupported);
      default: return require_legal(w == 64'h0000_0001_0000_000f, DoStop);
    endcase
  endfunction

  assign action_o = kind_i == 2'd0 ? decode_instruction(length_i, word_i)
                  : kind_i == 2'd1 ? DoGpr
                  : kind_i == 2'd2 ? DoRelease : DoAbort;

  assign opens_o = !word_i[16] ? {12'd0, BlockStd}
                 : word_i[15]  ? {word_i[26:20], word_i[31:27], BlockTepl}
                 : {7'd0, word_i[31:27], word_i[20] ? BlockStore : BlockLoad};
endmodule
