// Decodes one command word into its form and fields. Purely combinational.
//
// The case statements select on length_i and the opcode first, so that few comparisons are
// evaluated for each word_i.
module pto_decoder
  import pto_form_pkg::*;
(
  input  logic [63:0] word_i,
  input  logic [1:0]  length_i,
  output logic [6:0]  form_o,
  output logic [31:0] fields_o,
  output logic        illegal_o,
  output logic        unsupported_o
);

  typedef struct packed {
    form_e       form;
    logic [31:0] fields;
  } decoded_t;

  localparam decoded_t NoForm = '{form: FormNone, fields: '0};

  // Sets of field values: bit n is set if the value n is allowed.
  localparam logic [31:0] DataTypes = 32'h1f1f_7fff;
  localparam logic [31:0] Layouts = 32'h5ff6_035b;
  localparam logic [63:0] PreQuantModes = 64'h0000_00ff_1f9f_303f;

  function automatic decoded_t select_form(logic allowed, form_e form, logic [31:0] fields);
    return allowed ? {form, fields} : NoForm;
  endfunction

  function automatic logic is_gpr(logic [4:0] register);
    return register < 5'd24;
  endfunction

  function automatic decoded_t decode_short(logic [15:0] w);
    logic known_branch = w[13:11] inside {3'd1, 3'd5, 3'd7};
    decoded_t d;
    priority casez (w)
      16'h0000:                d = {FormShortStop, 32'd0};
      16'h0840:                d = {FormShortSys, 32'd0};
      16'h???2:                d = {FormShortDirect, 32'(w[15:4])};
      16'h???4:                d = {FormShortCond, 32'(w[15:4])};
      16'b00??_?000_0000_0000: d = select_form(known_branch, FormShortStd, 32'(w[13:11]));
      16'b00??_?000_1000_0000: d = select_form(known_branch, FormShortFp, 32'(w[13:11]));
      16'b????_????_??11_1100:
        d = select_form(w[15:14] != 2'd3, FormShortDim, 32'({w[13:6], w[15:14]}));
      default:                 d = NoForm;
    endcase
    return d;
  endfunction

  // Returns the form for `operation`, among the tile BSTARTs whose only field is the DataType.
  function automatic form_e decode_typed_start(logic [11:0] operation);
    form_e form;
    case (operation)
      12'h002: form = FormTload;
      12'h022: form = FormTstore;
      12'h042: form = FormTmov;
      12'h062: form = FormTprefetch;
      12'h082: form = FormMgather;
      12'h0a2: form = FormMscatter;
      12'h0c2: form = FormMgatherMask;
      12'h0e2: form = FormMscatterMask;
      12'h102: form = FormMgatherCas;
      12'h1a2: form = FormGmov;
      12'h006: form = FormMatmul;
      12'h026: form = FormMatmulBias;
      12'h046: form = FormMatmulAcc;
      12'h086: form = FormMatmulMx;
      12'h0a6: form = FormMatmulMxBias;
      12'h0c6: form = FormMatmulMxAcc;
      12'h206: form = FormGemv;
      12'h226: form = FormGemvBias;
      12'h246: form = FormGemvAcc;
      12'h286: form = FormGemvMx;
      12'h2a6: form = FormGemvMxBias;
      12'h2c6: form = FormGemvMxAcc;
      default: form = FormNone;
    endcase
    return form;
  endfunction

  function automatic decoded_t decode_tile_start(logic [31:15] w);
    logic [4:0] dtype = w[31:27];
    form_e form = decode_typed_start(w[26:15]);
    logic [31:0] selected = 32'({w[24:20], w[26:25], dtype});
    if (w[19:15] == 5'd3) return select_form(DataTypes[dtype], FormTepl, selected);
    return select_form(
        form != FormNone && (DataTypes[dtype] || (form == FormTmov && dtype == TypeInherit)),
        form, 32'(dtype));
  endfunction

  function automatic decoded_t decode_start(logic [31:7] w);
    logic fields_zero = w[31:15] == '0;
    decoded_t d;
    case ({w[14:7], 7'h01})
      15'h0001: d = select_form(fields_zero, FormStop, '0);
      15'h1001: d = select_form(fields_zero, FormStdFall, '0);
      15'h2001: d = {FormStdDirect, 32'(w[31:15])};
      15'h3001: d = {FormStdCond, 32'(w[31:15])};
      15'h5001: d = select_form(fields_zero, FormStdInd, '0);
      15'h6001: d = select_form({w[31:27], w[21:15]} == 12'h52c, FormIcall, 32'(w[26:22]));
      15'h7001: d = select_form(fields_zero, FormStdRet, '0);
      15'h1081: d = select_form(fields_zero, FormSysFall, '0);
      15'h1101: d = select_form(fields_zero, FormFpFall, '0);
      15'h2101: d = {FormFpDirect, 32'(w[31:15])};
      15'h3101: d = {FormFpCond, 32'(w[31:15])};
      15'h5101: d = select_form(fields_zero, FormFpInd, '0);
      15'h7101: d = select_form(fields_zero, FormFpRet, '0);
      15'h1181: d = decode_tile_start(w[31:15]);
      15'h6f81: d = {FormXb, 32'(w[31:15])};
      default:  d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_binder(logic [31:7] w);
    logic [3:0] size = w[18:15];
    logic local_size = size inside {[4'd1 : 4'd10]};
    logic one_source = w[31:26] == '0;
    logic [3:0] source_only = {w[11:9], w[19]};
    logic [9:0] destination = {w[8:7], w[11:9], size, w[19]};
    decoded_t d;
    case (w[14:12])
      3'd0:
        d = select_form(
            w[26:25] == '0 && is_gpr(w[11:7]) && is_gpr(w[19:15]) && is_gpr(w[24:20]) &&
                is_gpr(w[31:27]),
            FormIor, 32'({w[31:27], w[24:15], w[11:7]}));
      3'd1:
        d = select_form(one_source && {w[19], w[8:7]} == '0 && size <= 4'd12, FormIos,
                        32'({w[11:9], size, w[25:20]}));
      3'd4:
        if (size == '0) d = {FormIotSrcSrc, 32'({source_only, w[25:20], w[31:26]})};
        else d = select_form(local_size, FormIotSrcSrcDst, 32'({destination, w[25:20], w[31:26]}));
      3'd5:
        if (size == '0) d = select_form(one_source, FormIotSrc, 32'({source_only, w[25:20]}));
        else d = select_form(one_source && local_size, FormIotSrcDst, 32'({destination, w[25:20]}));
      3'd6: d = select_form(w[31:20] == '0 && local_size, FormIotDst, 32'(destination));
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_attributes(logic [31:0] w);
    decoded_t d;
    case (w[14:12])
      3'd0:
        d = select_form({w[31:27], w[25:20], w[11:7]} == '0, FormCatr,
                        32'({w[15], w[16], w[17], w[18], w[19], w[26]}));
      3'd1:
        d = select_form(
            w[19:18] == '0 && w[31:29] <= 3'd5 && Layouts[w[11:7]] &&
                (DataTypes[w[24:20]] || w[24:20] == TypeInherit),
            FormDatr, 32'({w[11:7], w[17:15], w[24:20], w[25], w[26], w[28:27], w[31:29]}));
      3'd2:
        d = select_form(
            w[11:10] == '0 && PreQuantModes[w[31:26]] && !w[25] && w[22:19] <= 4'd9, FormFpatr,
            {w[9], w[0], w[3:1], w[6:4], w[10], w[8:7], w[11], w[14:12], w[15], w[16], w[17], w[18],
             w[22:19], w[25:23], w[31:26]});
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_hint(logic [31:7] w);
    if ({w[19], w[14:7]} == '0) return {FormHint, 32'({w[18:17], w[31:20], w[15], w[16]})};
    return select_form({w[31:16], w[14:7]} == 24'h20, FormHintTrace, 32'(w[15]));
  endfunction

  // Decodes the commands with three GPR fields: block copies and context saves.
  function automatic decoded_t decode_three_registers(logic [31:7] w);
    logic gprs = is_gpr(w[19:15]) && is_gpr(w[24:20]) && is_gpr(w[31:27]);
    logic [31:0] fields = 32'({w[31:27], w[24:15]});
    decoded_t d;
    case ({w[26:25], w[14:7]})
      10'h00:  d = select_form(gprs, FormMcopy, fields);
      10'h20:  d = select_form(gprs, FormMset, fields);
      10'h40:  d = {FormEsave, fields};
      10'h60:  d = {FormErcov, fields};
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_frame(logic [31:7] w);
    logic range_legal = w[19:15] inside {[5'd2 : 5'd23]} && w[24:20] inside {[5'd2 : 5'd23]};
    logic [31:0] fields = 32'({w[11:7], w[31:15]});
    decoded_t d;
    case (w[14:12])
      3'd0:    d = select_form(range_legal, FormFentry, fields);
      3'd1:    d = select_form(range_legal, FormFexit, fields);
      3'd2:    d = select_form(range_legal, FormFretRa, fields);
      3'd3:    d = select_form(range_legal && w[19:15] == 5'd10, FormFretStk, fields);
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_dimension(logic [31:7] w);
    logic [31:0] fields = 32'({w[11:7], w[31:15]});
    decoded_t d;
    case (w[14:12])
      3'd0:    d = select_form(is_gpr(w[19:15]), FormDimLb0, fields);
      3'd1:    d = select_form(is_gpr(w[19:15]), FormDimLb1, fields);
      3'd2:    d = select_form(is_gpr(w[19:15]), FormDimLb2, fields);
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_modifier(logic [31:7] w);
    logic allowed = is_gpr(w[19:15]) && w[10:7] <= 4'd12;
    logic [16:0] offset = {w[19:15], w[30:20], w[31]};
    decoded_t d;
    case (w[14:12])
      3'd0: d = select_form(allowed && !w[11] &&
                            w[10:7] != '0, FormSubview, 32'({w[10:7], offset}));
      3'd1: d = select_form(allowed, FormAssemble, 32'({w[10:7], w[11], offset}));
      default: d = NoForm;
    endcase
    return d;
  endfunction

  function automatic decoded_t decode_word(logic [31:0] w);
    decoded_t d;
    casez (w[6:0])
      7'h01:   d = decode_start(w[31:7]);
      7'h13:   d = decode_binder(w[31:7]);
      7'h43:   d = decode_dimension(w[31:7]);
      7'h23:   d = decode_attributes(w);
      7'h53:   d = decode_modifier(w[31:7]);
      7'h11:   d = {FormDirect, 32'(w[31:7])};
      7'h21:   d = {FormCond, 32'(w[31:7])};
      7'h31:   d = decode_three_registers(w[31:7]);
      7'h33:   d = decode_hint(w[31:7]);
      7'h41:   d = decode_frame(w[31:7]);
      7'h?2:   d = select_form({w[31:27], w[21:16]} == 11'h296, FormCall, 32'({w[26:22], w[15:4]}));
      default: d = NoForm;
    endcase
    return d;
  endfunction

  // Decodes `w` as one of the queue manager's 48-bit commands.
  function automatic decoded_t decode_queue(logic [47:0] w);
    logic [14:0] registers = {w[40:31], w[27:23]};
    decoded_t d;
    if ((w & 48'he000_707f_ffff) == 48'h0000_007d_000e) begin
      d = {FormQmt, 32'({w[43], w[42], w[44], w[41], registers})};
    end else if ((w & 48'hf000_707f_ffff) == 48'h0000_107d_000e) begin
      d = {FormQpush, 32'({w[42], w[43], w[41], registers})};
    end else begin
      d = select_form((w & 48'hf9f0_707f_07ff) == 48'h0000_207d_000e, FormQpop,
                      32'({w[42:41], w[35:31], w[15:11], w[27:23]}));
    end
    return d;
  endfunction

  decoded_t decoded;

  always_comb begin
    unique case (length_i)
      2'd0: decoded = decode_short(word_i[15:0]);
      2'd1: decoded = decode_word(word_i[31:0]);
      2'd2: decoded = decode_queue(word_i[47:0]);
      2'd3: decoded = select_form(word_i == 64'h1_0000_000f, FormLongStop, '0);
    endcase

    illegal_o = 1'b0;
    unsupported_o = 1'b0;
    case (decoded.form)
      FormNone: illegal_o = 1'b1;
      FormTepl: illegal_o = !pto_op_pkg::AssignedSelectors[word_i[26:20]];
      // Only the FALL variant of FormShortStd, with word_i[13] clear, is supported.
      FormShortStd: unsupported_o = word_i[13];
      FormCatr, FormDatr, FormDimLb0, FormDimLb1, FormDimLb2, FormShortDim, FormIor, FormIos,
      FormIotSrcDst, FormIotSrcSrc, FormIotSrcSrcDst, FormIotSrc, FormIotDst, FormSubview,
      FormAssemble, FormStdFall, FormTload, FormTstore, FormTmov, FormStop, FormShortStop,
      FormLongStop: ;
      default: unsupported_o = 1'b1;
    endcase
  end

  assign form_o = decoded.form;
  assign fields_o = decoded.fields;

endmodule
