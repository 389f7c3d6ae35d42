// Checks the legality of a block on CUBE tiles: a conversion by TLOAD or TSTORE, or one of the
// rearrangements TPERMUTE, TSHUF, TPACK and TUNPACK.
module pto_cube_rules
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_op_pkg::*;
  import pto_shape_pkg::*;
  import pto_pkg::*;
(
  input  logic                  clk_i,
  /* verilator lint_off UNUSEDSIGNAL */  // each rules module reads only some fields of these inputs
  input  header_t               header_i,
  input  summary_t              summary_i,
  input  resolved_t             resolved_i,
  input  scalars_t [NumPes-1:0] scalars_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic                  start_i,
  output check_result_t         check_result_o  // valid from the cycle after start_i
);

  localparam types_t CubeTypes = MovableTypes & ~WideTypes;

  schema_e schema;
  /* verilator lint_off UNUSEDSIGNAL */  // the rows and cols fields of a, b and c are not read
  tile_t a, b, c;                        // sources 0, 1 and 2
  /* verilator lint_on UNUSEDSIGNAL */

  assign schema = summary_i.operation.schema;
  assign {c, b, a} = resolved_i.source;

  // ---------------------------------------------------------------- conversions

  function automatic logic is_conversion_legal();
    logic direction_ok;
    case (schema)
      SchemaLoad: direction_ok = is_cube(summary_i.layout);
      SchemaStore: begin
        direction_ok = is_cube(a.layout) && a.layout == summary_i.source_layout &&
            a.data_type == summary_i.result_type && a.valid_rows == header_i.dims.valid_rows &&
            a.valid_cols == header_i.dims.valid_cols;
      end
      default: direction_ok = 1'b0;
    endcase
    return direction_ok && header_i.has_dim == 3'b011 && summary_i.no_zero_dim &&
        header_i.datr.dtype == TypeInherit && summary_i.datr_ok && header_i.ios.binders == '0 &&
        summary_i.counts_ok && summary_i.ior_ok && CubeTypes[summary_i.result_type];
  endfunction

  // ---------------------------------------------------------------- rearrangements

  // Returns the schema fault, if any, that has priority over TileAllocation.
  function automatic outcome_e check_schema();
    // A view has its parent's name, but is a different tile.
    logic indices_distinct = resolved_i.views[2].present ||
        (resolved_i.views[0].present || c.name != a.name) &&
        (resolved_i.views[1].present || c.name != b.name);
    logic binding_ok = schema == SchemaPermute ? !header_i.has_ior &&
        indices_distinct : header_i.has_ior;
    if (!summary_i.counts_ok || !summary_i.ior_ok) return BundleControl;
    if (!summary_i.datr_ok) return TileLegality;
    if (!summary_i.arrangement_ok || !binding_ok) return BundleControl;
    return is_cube(a.layout) ? NoFault : TileLegality;
  endfunction

  // Returns whether source s has the layout and valid rows of source 0, the type data_type, and
  // `cols` valid columns.
  function automatic logic matches_first_source(logic [1:0] s, data_type_e data_type,
                                                logic [17:0] cols);
    return resolved_i.source[s].layout == a.layout &&
        resolved_i.source[s].valid_rows == a.valid_rows &&
        resolved_i.source[s].data_type == data_type && 18'(resolved_i.source[s].valid_cols) == cols;
  endfunction

  function automatic logic are_sources_legal();
    logic [17:0] row_bytes = 18'(count_bytes(20'(a.valid_cols), get_size_log2(a.data_type)));
    logic b_matches = matches_first_source(1, a.data_type, 18'(a.valid_cols));
    logic ok;
    case (schema)
      SchemaPermute: ok = b_matches && matches_first_source(2, TypeU8, row_bytes);
      SchemaShuffle: ok = matches_first_source(1, TypeU32, (row_bytes + 18'd3) >> 2);
      SchemaPack:    ok = a.data_type == TypeU32 && b_matches;
      default:       ok = a.data_type == TypeU32;
    endcase
    return ok;
  endfunction

  // Returns whether `control`, the low three bytes of a control word, is legal for `schema`.
  function automatic logic is_control_legal(logic [2:0][7:0] control);
    logic within_word = 9'(control[0]) + 9'(control[1]) <= 9'd4 && control[1] != '0;
    logic ok;
    case (schema)
      SchemaShuffle: begin
        ok = control[0] <= 8'd3 && control[1] <= (a.layout == LayoutM32 ? 8'd4 : 8'd3) &&
            control[2] <= 8'd1;
      end
      SchemaPack:   ok = within_word && control[0] != '0;
      SchemaUnpack: ok = within_word;
      default:      ok = 1'b1;
    endcase
    return ok;
  endfunction

  function automatic logic is_rearrangement_legal();
    logic legal = a.layout != LayoutN8 && are_sources_legal();
    for (int p = 0; p < NumPes; p++) begin
      if (header_i.iot.mask[p]) begin
        legal &= scalars_i[p].x[63:32] == '0 && is_control_legal(scalars_i[p].x[23:0]);
      end
    end
    return legal;
  endfunction

  // ---------------------------------------------------------------- the destination

  function automatic tile_t build_destination();
    tile_t tile = a;
    tile.name = resolved_i.name[0];
    tile.size_code = header_i.iot.destination[0].size_code;
    if (summary_i.converts) begin
      tile = build_tile(tile.name, tile.size_code, summary_i.result_type, summary_i.layout,
                        header_i.dims);
    end
    return round_up_to_cells(tile);
  endfunction

  function automatic check_result_t check_legality();
    check_result_t v = '{
        outcome: NoFault, run: 1'b0, unpublished: 1'b0, destination: build_destination(),
        dense_cols: header_i.dims.valid_cols
    };
    if (!resolved_i.found) v.outcome = TileLegality;
    else if (!summary_i.converts) v.outcome = check_schema();
    else if (!is_conversion_legal()) v.outcome = TileLegality;
    if (v.outcome != NoFault) return v;

    if (schema != SchemaStore && !(resolved_i.capacity_ok && fits_size_code(v.destination))) begin
      v.outcome = TileAllocation;
    end else if (!summary_i.converts && !is_rearrangement_legal()) begin
      v.outcome = TileLegality;
    end else begin
      v.run = 1'b1;
    end
    return v;
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) check_result_o <= check_legality();
  end

endmodule
