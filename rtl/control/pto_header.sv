// Holds the open block's header, and checks and executes header commands.
module pto_header
  import pto_form_pkg::*;
  import pto_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  // The current command, and PE0's value of the GPR that the command names.
  input  form_e       form_i,
  /* verilator lint_off UNUSEDSIGNAL */  // the fixed fields of B.FPATR are not read
  input  logic [31:0] fields_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [4:0]  function_i,  // bits 24:20 of the word
  input  logic [63:0] gpr_i,

  // For B.SUBVIEW on a Local source: the GPR's value on the PEs in header_o.iot.mask, and whether
  // it is the same on all of them.
  input  logic        local_views_enabled_i,
  input  logic [63:0] view_gpr_i,
  input  logic        view_gpr_uniform_i,

  // outcome_o is the result of checking a header command; execute_i executes the command.
  output outcome_e    outcome_o,
  input  logic        execute_i,

  // close_group_i is high for a decoded command that is not a modifier. It clears group_q even if
  // the command does not execute.
  input  logic        close_group_i,

  // replace_i clears header_o. With open_i, it also opens the block of the current BSTART.
  input  logic        replace_i,
  input  logic        open_i,

  output header_t     header_o
);

  localparam logic [3:0] MaxLocalSizeCode = 4'd10;

  // The kind of binder to which the next modifier attaches.
  typedef enum logic [2:0] {
    GroupNone, GroupSkipped, GroupLocal, GroupSharedSource, GroupSharedDestination
  } group_e;

  // The five B.IOT forms, in one layout.
  typedef struct packed {
    logic [1:0]      sources;
    logic [1:0]      hand;
    logic [2:0]      pe_mode;
    logic [3:0]      size;  // size is 0 without a destination
    logic            last;
    logic [1:0][5:0] source;
  } iot_t;

  function automatic logic [3:0] decode_pe_mask(logic [2:0] pe_mode);
    logic [3:0] pes;
    unique case (pe_mode)
      3'd0: pes = 4'b0000;
      3'd1: pes = 4'b0001;
      3'd2: pes = 4'b0010;
      3'd3: pes = 4'b0100;
      3'd4: pes = 4'b1000;
      3'd5: pes = 4'b0011;
      3'd6: pes = 4'b0111;
      3'd7: pes = 4'b1111;
    endcase
    return pes;
  endfunction

  group_e    group_q;
  // In GroupLocal: the index of the binder's first source, and a bit for each of its two source
  // roles that can still take a B.SUBVIEW.
  logic [2:0] first_source_q;
  logic [1:0] open_roles_q;
  iot_t      iot;
  ios_t      ios;
  subview_t  subview;
  /* verilator lint_off UNUSEDSIGNAL */  // assemble.gpr is not read: gpr_i has the register's value
  assemble_t assemble;
  /* verilator lint_on UNUSEDSIGNAL */
  logic      is_iot;
  logic [3:0] mask;  // the PE mask of the current B.IOT or B.IOS
  logic [1:0] dim_index;
  logic [11:0] swapped;  // a B.IOT with two sources has the second in its lowest field

  assign ios = fields_i[$bits(ios_t)-1:0];
  assign subview = fields_i[$bits(subview_t)-1:0];
  assign assemble = fields_i[$bits(assemble_t)-1:0];
  assign swapped = {fields_i[5:0], fields_i[11:6]};
  assign is_iot =
      form_i inside {FormIotSrcDst, FormIotSrcSrc, FormIotSrcSrcDst, FormIotSrc, FormIotDst};
  assign mask = decode_pe_mask(is_iot ? iot.pe_mode : ios.pe_mode);

  always_comb begin
    case (form_i)
      FormIotSrcSrcDst: iot = {2'd2, fields_i[21:12], swapped};
      FormIotSrcSrc:    iot = {2'd2, fields_i[17:13], 4'd0, fields_i[12], swapped};
      FormIotSrcDst:    iot = {2'd1, fields_i[15:6], 12'(fields_i[5:0])};
      FormIotSrc:       iot = {2'd1, fields_i[11:7], 4'd0, fields_i[6], 12'(fields_i[5:0])};
      default:          iot = {2'd0, fields_i[9:0], swapped};
    endcase
    case (form_i)
      FormDimLb0: dim_index = 2'd0;
      FormDimLb1: dim_index = 2'd1;
      FormDimLb2: dim_index = 2'd2;
      default:    dim_index = fields_i[1:0];
    endcase
  end

  // Returns whether `mask` differs from earlier_mask, which is 0 if there is no earlier binder.
  function automatic logic has_mask_conflict(logic [3:0] earlier_mask);
    return earlier_mask != '0 && earlier_mask != mask;
  endfunction

  function automatic outcome_e check_iot();
    if (header_o.iot.last) return BundleControl;
    if (has_mask_conflict(header_o.iot.mask)) return TileLegality;
    return header_o.iot.binders == 3'd4 ? BundleControl : NoFault;
  endfunction

  function automatic outcome_e check_ios();
    logic rejected = header_o.ios.binders == 3'd4;
    for (int i = 0; i < 3; i++) begin
      rejected |= 3'(i) < header_o.ios.binders && header_o.ios.id[i] == ios.id;
    end
    if (has_mask_conflict(header_o.iot.mask) ||
        has_mask_conflict(header_o.ios.mask)) return TileLegality;
    return rejected ? BundleControl : NoFault;
  endfunction

  function automatic outcome_e check_modifier(logic fits_binder);
    if (group_q == GroupLocal) return Unsupported;
    return group_q == GroupSkipped || fits_binder ? NoFault : BundleControl;
  endfunction

  function automatic outcome_e check_local_view();
    if (subview.size > MaxLocalSizeCode) return TileLegality;
    if (!open_roles_q[subview.second_source]) return BundleControl;
    return view_gpr_uniform_i ? NoFault : Unsupported;
  endfunction

  function automatic fpatr_t decode_fpatr();
    return {fields_i[31], fields_i[22:21], fields_i[16:9], fields_i[7:0]};
  endfunction

  function automatic outcome_e check_fpatr();
    /* verilator lint_off UNUSEDSIGNAL */  // only the fields of the reductions are read
    fpatr_t fpatr = decode_fpatr();
    /* verilator lint_on UNUSEDSIGNAL */
    if (header_o.block.kind != BlockMatrix || header_o.has_fpatr || header_o.has_ior ||
        header_o.iot.binders != '0 || header_o.ios.binders != '0) return BundleControl;
    return fpatr.row_max_init && !fpatr.row_max || fpatr.group_max != (fpatr.group_code != '0) ||
        fpatr.max_abs && !fpatr.row_max && !fpatr.group_max ? TileLegality : NoFault;
  endfunction

  function automatic outcome_e check_duplicate(logic present);
    return present ? BundleControl : NoFault;
  endfunction

  always_comb begin
    if ((is_iot || form_i == FormIos) && mask == '0) begin
      outcome_o = NoFault;  // a zero mask is a no-op even with no open block
    end else if (header_o.block.kind == BlockNone) begin
      outcome_o = BundleControl;
    end else if (is_iot) begin
      outcome_o = check_iot();
    end else begin
      case (form_i)
        FormHint: outcome_o = check_duplicate(header_o.has_hint);
        FormCatr: outcome_o = check_duplicate(header_o.has_catr);
        FormDatr: outcome_o = check_duplicate(header_o.has_datr);
        FormIor:  outcome_o = check_duplicate(header_o.has_ior);
        FormIos:  outcome_o = check_ios();
        FormFpatr: outcome_o = check_fpatr();
        FormSubview: begin
          outcome_o = group_q == GroupLocal && local_views_enabled_i ? check_local_view() :
              check_modifier(group_q == GroupSharedSource && !subview.second_source);
        end
        FormAssemble: begin
          outcome_o = check_modifier(
              group_q == GroupSharedDestination && assemble.init == (assemble.parent_size != '0));
        end
        default: outcome_o = check_duplicate(header_o.has_dim[dim_index]);
      endcase
    end
  end

  function automatic block_t decode_block();
    logic [4:0] dtype = fields_i[4:0];
    logic [6:0] selector = {fields_i[6:5], fields_i[11:7]};
    block_t block;
    case (form_i)
      FormTload:  block = '{selector: '0, dtype: dtype, kind: BlockTload};
      FormTstore: block = '{selector: '0, dtype: dtype, kind: BlockTstore};
      FormTmov:   block = '{selector: '0, dtype: dtype, kind: BlockTmov};
      FormTepl:   block = '{selector: selector, dtype: dtype, kind: BlockTepl};
      default:    block = '{selector: '0, dtype: '0, kind: BlockStd};
    endcase
    if (MatrixStarts[form_i]) block = '{7'(function_i), dtype, BlockMatrix};
    if (IndexedStarts[form_i]) block = '{7'(function_i), dtype, BlockIndexed};
    return block;
  endfunction

  function automatic local_bindings_t add_local_binding(local_bindings_t bound);
    local_bindings_t next = bound;
    next.binders = bound.binders + 3'd1;
    if (bound.binders == '0) next.paired = form_i == FormIotSrcSrc;
    next.last = iot.last;
    next.mask = mask;
    // Selectors at index next.sources and above are ignored, so both are written for every form.
    next.selector[3'(bound.sources)] = iot.source[0];
    next.selector[3'(bound.sources) + 3'd1] = iot.source[1];
    next.sources = bound.sources + 4'(iot.sources);
    if (iot.size != '0) begin
      next.destination[bound.destinations[1:0]] = '{size_code: iot.size, hand: iot.hand};
      next.destinations = bound.destinations + 3'd1;
    end
    return next;
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      header_o <= '0;
      group_q <= GroupNone;
    end else if (replace_i) begin
      header_o <= '0;
      if (open_i) header_o.block <= decode_block();
      header_o.has_hint <= form_i == FormHintTrace;
      group_q <= GroupNone;
    end else if (execute_i && outcome_o == NoFault) begin
      group_q <= GroupNone;
      if ((is_iot || form_i == FormIos) && mask == '0) begin
        header_o.saw_zero_mask <= 1'b1;
        group_q <= GroupSkipped;
      end else if (is_iot) begin
        header_o.iot <= add_local_binding(header_o.iot);
        group_q <= GroupLocal;
        first_source_q <= header_o.iot.sources[2:0];
        open_roles_q <= {iot.sources == 2'd2, iot.sources != '0};
      end else if (form_i == FormSubview && group_q == GroupLocal) begin
        header_o.has_views <= 1'b1;
        header_o.views[3'(first_source_q + 3'(subview.second_source))] <=
            '{size_code: subview.size, offset: compute_cell_offset(view_gpr_i, subview.offset)};
        group_q <= GroupLocal;
        open_roles_q <= {open_roles_q[1] && !subview.second_source, 1'b0};
      end else if (form_i inside {FormSubview, FormAssemble} && group_q == GroupSkipped) begin
        group_q <= GroupSkipped;
      end else begin
        case (form_i)
          FormHint: header_o.has_hint <= 1'b1;
          FormCatr: begin
            header_o.has_catr <= 1'b1;
            header_o.reduces_dimension <= fields_i[0];
            header_o.trap <= fields_i[1];
            header_o.order <= {fields_i[4], fields_i[5]};
          end
          FormDatr: begin
            header_o.has_datr <= 1'b1;
            header_o.datr <= fields_i[$bits(datr_t)-1:0];
          end
          FormFpatr: {header_o.has_fpatr, header_o.fpatr} <= {1'b1, decode_fpatr()};
          FormIor: begin
            header_o.has_ior <= 1'b1;
            header_o.ior <= fields_i[$bits(ior_t)-1:0];
          end
          FormIos: begin
            header_o.ios.binders <= header_o.ios.binders + 3'd1;
            header_o.ios.id[2'(header_o.ios.binders)] <= ios.id;
            header_o.ios.destinations[2'(header_o.ios.binders)] <= ios.size != '0;
            header_o.ios.mask <= mask;
            header_o.ios.size_code <= ios.size;
            group_q <= ios.size == '0 ? GroupSharedSource : GroupSharedDestination;
          end
          FormSubview: begin
            header_o.ios.views[2'(header_o.ios.binders - 3'd1)] <=
                '{subview.size, subview.gpr, subview.offset};
          end
          FormAssemble: begin
            header_o.ios.assembles[2'(header_o.ios.binders - 3'd1)] <= 1'b1;
            header_o.ios.last <= assemble.last;
            header_o.ios.parent_size <= assemble.parent_size;
            header_o.ios.first_cell <= compute_cell_offset(gpr_i, assemble.offset);
          end
          default: begin
            header_o.has_dim[dim_index] <= 1'b1;
            header_o.dims[16*dim_index+:16] <=
                form_i == FormShortDim ? 16'(fields_i[9:2]) : gpr_i[15:0] + fields_i[20:5];
          end
        endcase
      end
    end else if (close_group_i) begin
      group_q <= GroupNone;
    end
  end

endmodule
