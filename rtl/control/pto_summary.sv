// Compares a block's header with the operation table. The rules modules map each mismatch in
// summary_o to a fault.
module pto_summary
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_op_pkg::*;
  import pto_pkg::*;
(
  input  logic     clk_i,
  // pto_queues and pto_gprs read the operand fields of header_i
  /* verilator lint_off UNUSEDSIGNAL */
  input  header_t  header_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic     start_i,
  output summary_t summary_o  // valid from the cycle after start_i
);

  function automatic operation_t get_block_operation();
    operation_t op;
    case (header_i.block.kind)
      BlockTload:  op = '{SchemaLoad, LaneCheck, AnyType};
      BlockTstore: op = '{SchemaStore, LaneCheck, AnyType};
      BlockTmov:   op = '{SchemaMove, LaneCheck, AnyType};
      BlockIndexed: op = get_indexed_operation(header_i.block.selector[3:0]);
      default:     op = get_tepl_operation(header_i.block.selector);
    endcase
    return op;
  endfunction

  // Returns {source layout, destination layout} for B.DATR's Layout `code`.
  function automatic logic [5:0] decode_layouts(logic [4:0] code);
    logic [5:0] layouts;
    case (code)
      5'd1:    layouts = {LayoutNd, LayoutDn};
      5'd3:    layouts = {LayoutNd, LayoutZn};
      5'd4:    layouts = {LayoutNd, LayoutNz};
      5'd6:    layouts = {LayoutDn, LayoutNd};
      5'd8:    layouts = {LayoutDn, LayoutZn};
      5'd9:    layouts = {LayoutDn, LayoutNz};
      5'd17:   layouts = {LayoutZn, LayoutNd};
      5'd18:   layouts = {LayoutZn, LayoutDn};
      5'd20:   layouts = {LayoutZn, LayoutNz};
      5'd21:   layouts = {LayoutNd, LayoutM32};
      5'd22:   layouts = {LayoutNd, LayoutM16};
      5'd23:   layouts = {LayoutNd, LayoutN8};
      5'd24:   layouts = {LayoutM32, LayoutNd};
      5'd25:   layouts = {LayoutM16, LayoutNd};
      5'd26:   layouts = {LayoutN8, LayoutNd};
      5'd27:   layouts = {LayoutNz, LayoutNd};
      5'd28:   layouts = {LayoutNz, LayoutDn};
      5'd30:   layouts = {LayoutNz, LayoutZn};
      default: layouts = {LayoutNd, LayoutNd};
    endcase
    return layouts;
  endfunction

  function automatic logic is_datr_legal(attributes_t allowed);
    datr_t datr = header_i.datr;
    attributes_t used = {
      datr.layout != '0, datr.rounding != '0, !(datr.dtype inside {5'd0, TypeInherit}),
      datr.saturate, datr.compare != '0, datr.pad != '0
    };
    // datr.canonicalize is legal only for TCVT with a source that no command can create.
    return (used & ~allowed) == '0 && !datr.canonicalize;
  endfunction

  function automatic logic is_ior_legal(ior_e allowed);
    return header_i.ior.destination == '0 && header_i.ior.source[2] == '0 &&
        (allowed == IorTwo || header_i.ior.source[1] == '0) &&
        (allowed inside {IorOne, IorTwo} || header_i.ior.source[0] == '0);
  endfunction

  function automatic logic [2:0] count_destinations(schema_e schema);
    logic [2:0] count;
    case (schema)
      SchemaStore, SchemaMemoryScatter, SchemaMaskedScatter: count = 3'd0;
      SchemaSort: count = 3'd2;
      default:    count = 3'd1;
    endcase
    return count;
  endfunction

  function automatic summary_t summarize_header();
    summary_t s;
    logic uses_datr_type;
    s.operation = get_block_operation();
    s.schema = get_schema(s.operation.schema);
    s.converts = header_i.datr.layout inside {[5'd21 : 5'd26]};

    if (header_i.block.kind == BlockIndexed) s.route = RouteIndexed;
    else if (header_i.block.kind == BlockMatrix) s.route = RouteMatrix;
    else if (s.converts) s.route = RouteCube;
    else if (header_i.ios.binders != '0) s.route = RouteShared;
    else s.route = s.schema.dims == DimsCube ? RouteCube : RouteLocal;

    s.counts_ok = header_i.iot.last && header_i.iot.sources == 4'(s.schema.sources) &&
        header_i.iot.destinations == count_destinations(s.operation.schema);
    s.arrangement_ok = s.schema.sources == 2'd3 ? header_i.iot.paired &&
        header_i.iot.binders == 3'd2 :
                                                  header_i.iot.binders == 3'd1;
    s.ior_ok = is_ior_legal(s.schema.ior);
    s.datr_ok = is_datr_legal(s.converts ? Layout | Pad : s.schema.attributes);
    s.no_zero_dim = header_i.has_dim == {
      header_i.dims.cols != '0, header_i.dims.valid_rows != '0, header_i.dims.valid_cols != '0
    };

    // A Shared destination (ios.size_code != 0) and an indexed block also ignore B.DATR's type.
    uses_datr_type = header_i.has_datr && header_i.datr.dtype != TypeInherit &&
        !ignores_datr_type(s.operation.schema) && header_i.ios.size_code == '0 &&
        s.route != RouteIndexed;
    s.result_type = data_type_e'(uses_datr_type ? header_i.datr.dtype : header_i.block.dtype);
    {s.source_layout, s.layout} = decode_layouts(header_i.datr.layout);
    return s;
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) summary_o <= summarize_header();
  end

endmodule
