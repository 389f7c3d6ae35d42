// Checks the legality of a block on Local tiles in the ND, DN, ZN and NZ layouts.
//
// Faults have this priority: missing sources, operand counts, the operation's schema, allocation,
// and a mismatch between the destination and the sources.
module pto_local_rules
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_op_pkg::*;
  import pto_shape_pkg::*;
  import pto_pkg::*;
#(
  parameter bit FloatUnits = 1'b1
) (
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

  localparam logic [15:0] HistogramBins = 16'd256;
  localparam logic [15:0] MaxSortWidth = 16'd64;
  localparam logic [16:0] MaxMergedCols = 17'd32768;

  schema_e    schema;
  data_type_e block_type;
  logic       by_row;
  tile_t      a, b, c;  // sources 0, 1 and 2

  assign schema = summary_i.operation.schema;
  assign block_type = data_type_e'(header_i.block.dtype);
  assign by_row = !header_i.block.selector[4];
  assign {c, b, a} = resolved_i.source;

  // ---------------------------------------------------------------- scalars

  // Returns whether `scale` is a positive finite FP32 and zero_point fits the 8-bit type.
  function automatic logic is_affine_legal(logic [31:0] scale, logic [63:7] zero_point);
    logic is_signed = block_type == TypeS8 || summary_i.result_type == TypeS8;
    return scale != '0 && scale < 32'h7f80_0000 &&
        (is_signed ? zero_point == '0 || zero_point == '1 : zero_point[63:8] == '0);
  endfunction

  // Returns whether x and y are legal for `schema`. pto_lanes checks scalars that are elements.
  function automatic logic are_scalars_legal(logic [63:0] x, logic [63:0] y);
    logic ok;
    case (schema)
      SchemaQuantize, SchemaDequantize: ok = !header_i.has_ior || is_affine_legal(x[31:0], y[63:7]);
      SchemaSort, SchemaMerge:          ok = x <= 64'd1;
      SchemaIota:                       ok = y <= 64'd1;
      SchemaTriangle: ok = y <= 64'd1 && $signed(x) >= -64'sd65535 && $signed(x) <= 64'sd65535;
      default:                          ok = 1'b1;
    endcase
    return ok;
  endfunction

  function automatic logic are_all_scalars_legal();
    logic legal = 1'b1;
    for (int p = 0; p < NumPes; p++) begin
      if (header_i.iot.mask[p]) legal &= are_scalars_legal(scalars_i[p].x, scalars_i[p].y);
    end
    return legal;
  endfunction

  // ---------------------------------------------------------------- the schema

  // Returns whether source s is a numeric ND tile of type block_type.
  function automatic logic has_block_type(logic [1:0] s);
    return !resolved_i.source[s].predicate && resolved_i.source[s].layout == LayoutNd &&
        resolved_i.source[s].data_type == block_type;
  endfunction

  function automatic logic has_type_and_dims(logic [1:0] s, dims_t dims);
    return has_block_type(s) && get_dims(resolved_i.source[s]) == dims;
  endfunction

  // Returns `dims` reduced to one column (by_row) or one row: the shape of a reduction's result,
  // and of an expansion's broadcast operand.
  function automatic dims_t get_reduced_dims(dims_t dims);
    return by_row ? {16'd1, dims.valid_rows, 16'd1} : {dims.cols, 16'd1, dims.valid_cols};
  endfunction

  // Returns whether the destination can inherit the shape of source a. If a is a CUBE tile, a.rows
  // must equal the row count of a non-CUBE tile of the same size.
  function automatic logic can_inherit_shape();
    return !is_cube(a.layout) || a.rows == count_rows(a.size_code, a.data_type, a.cols);
  endfunction

  function automatic logic is_histogram_legal();
    logic [1:0] selected_byte = header_i.datr.pad;
    logic wide = a.data_type == TypeU32;
    // filter_rows is the number of bytes above selected_byte for U32, or a.valid_rows for the low
    // byte of U16.
    logic [15:0] filter_rows = wide ? 16'd3 - 16'(selected_byte) :
                               selected_byte[0] ? 16'd0 : a.valid_rows;
    return header_i.has_dim == '0 && header_i.has_datr && summary_i.result_type == TypeU32 &&
        a.layout == LayoutNd && HistogramTypes[a.data_type] && (wide || !selected_byte[1]) &&
        is_row_col_indexable(b) && b.data_type == TypeU8 && b.valid_rows >= filter_rows;
  endfunction

  function automatic logic [16:0] sum_valid_cols();
    return 17'(a.valid_cols) + 17'(b.valid_cols);
  endfunction

  // Returns whether the sources meet the constraints of `schema` that are checked before
  // allocation.
  function automatic logic are_sources_legal(dims_t dims);
    data_type_e result_type = summary_i.result_type;
    logic a_is_mask = a.predicate && has_same_shape(a, b);
    logic ok;
    case (schema)
      SchemaLoad:          ok = summary_i.no_zero_dim;
      SchemaMove:          ok = result_type != TypeInherit || can_inherit_shape();
      SchemaCompare:       ok = has_type_and_dims(0, dims) && has_same_descriptor(a, b);
      SchemaSelect: begin
        ok = a_is_mask && has_type_and_dims(1, dims) && has_same_descriptor(b, c);
      end
      SchemaSelectScalar:  ok = a_is_mask && has_type_and_dims(1, dims);
      SchemaBroadcast:     ok = has_type_and_dims(0, get_reduced_dims(dims));
      SchemaQuantize:      ok = has_type_and_dims(0, dims) && ByteTypes[result_type];
      SchemaDequantize:    ok = has_type_and_dims(0, dims) && result_type == TypeFp32;
      SchemaIota:          ok = dims.valid_cols <= dims.cols && dims.valid_rows == 16'd1;
      SchemaTriangle:      ok = dims.valid_cols <= dims.cols;
      SchemaHistogram:     ok = summary_i.arrangement_ok && is_histogram_legal();
      SchemaScalar, SchemaCompareScalar, SchemaReduce, SchemaArgReduce: begin
        ok = has_type_and_dims(0, dims);
      end
      SchemaExpand, SchemaExpdif: begin
        ok = has_type_and_dims(0, dims) && has_type_and_dims(1, get_reduced_dims(dims)) &&
            (schema == SchemaExpand || result_type == block_type || result_type == TypeFp32);
      end
      SchemaConvert: begin
        ok = !a.predicate && a.data_type == block_type && a.layout == summary_i.source_layout &&
            (result_type != TypeE8m0 || CommonFloats[block_type]);
      end
      SchemaSort: begin
        ok = has_block_type(0) && header_i.has_dim[2:1] == '0 &&
            header_i.dims.valid_cols <= MaxSortWidth;
      end
      SchemaMerge: begin
        ok = has_block_type(0) && has_block_type(1) && header_i.has_dim == '0 &&
            a.valid_rows == 16'd1 && b.valid_rows == 16'd1 && sum_valid_cols() <= MaxMergedCols;
      end
      default:             ok = 1'b1;
    endcase
    return ok;
  endfunction

  function automatic logic is_schema_legal(dims_t dims);
    logic dims_ok = summary_i.arrangement_ok && header_i.has_dim[0] && summary_i.no_zero_dim;
    return summary_i.datr_ok && !(header_i.has_ior && summary_i.schema.ior == IorNever) &&
        (summary_i.schema.dims != DimsRequired || dims_ok) &&
        (summary_i.schema.dims == DimsOptional || summary_i.operation.types[block_type]) &&
        are_all_scalars_legal() && are_sources_legal(dims);
  endfunction

  // ---------------------------------------------------------------- the destination

  function automatic dims_t get_block_dims();
    logic inherits_shape = summary_i.schema.dims == DimsOptional && schema != SchemaLoad &&
        can_inherit_shape();
    return inherits_shape ? merge_dims(header_i.dims, get_dims(a)) :
        apply_default_dims(header_i.dims);
  endfunction

  function automatic tile_t build_destination(dims_t dims);
    data_type_e data_type = summary_i.result_type;
    dims_t shape = dims;
    tile_t tile;
    case (schema)
      SchemaMove:      if (data_type == TypeInherit) data_type = a.data_type;
      SchemaReduce:    shape = get_reduced_dims(dims);
      SchemaArgReduce: {shape, data_type} = {get_reduced_dims(dims), TypeU32};
      SchemaHistogram: shape = {HistogramBins, a.valid_rows, HistogramBins};
      SchemaSort:      shape = get_dims(a);
      SchemaMerge: begin
        shape = {round_up_to_power_of_two(16'(sum_valid_cols())), 16'd1, 16'(sum_valid_cols())};
      end
      default: ;
    endcase
    tile = build_tile(resolved_i.name[0], header_i.iot.destination[0].size_code, data_type,
                      summary_i.layout, shape);
    if (summary_i.operation.lane == LaneCmp) begin
      tile.predicate = 1'b1;
      tile.data_type = TypeU8;
      tile.rows = a.rows;
    end
    return tile;
  endfunction

  // Returns the row count of TSORT's second destination.
  function automatic logic [15:0] count_index_rows();
    return count_rows(header_i.iot.destination[1].size_code, TypeU32, a.cols);
  endfunction

  function automatic logic fits_size_code(tile_t d);
    logic ok;
    case (schema)
      SchemaStore: ok = 1'b1;
      SchemaSort:  ok = contains_valid_region(d) && d.valid_rows <= count_index_rows();
      SchemaCompare, SchemaCompareScalar: begin
        ok = 22'(a.rows) << compute_log2(a.cols) <= count_bits(d.size_code);
      end
      default:     ok = contains_valid_region(d);
    endcase
    return ok;
  endfunction

  // Returns whether offset + count is at most `bound`.
  function automatic logic is_in_bounds(logic [15:0] offset, logic [15:0] count,
                                        logic [15:0] bound);
    return 17'(offset) + 17'(count) <= 17'(bound);
  endfunction

  // Returns whether the valid region `inner`, offset to row LB0 and column LB1, is within `outer`.
  function automatic logic fits_at_offset(logic [31:0] inner, logic [31:0] outer);
    return is_in_bounds(header_i.dims.valid_cols, inner[31:16], outer[31:16]) &&
        is_in_bounds(header_i.dims.valid_rows, inner[15:0], outer[15:0]);
  endfunction

  function automatic logic matches_sources(tile_t d);
    logic a_type_ok = is_row_col_indexable(a) && a.data_type == d.data_type;
    logic b_type_ok = is_row_col_indexable(b) && b.data_type == d.data_type;
    logic b_is_index = is_row_col_indexable(b) && IndexTypes[b.data_type];
    logic ok;
    case (schema)
      SchemaMove, SchemaUnary, SchemaOpenUnary, SchemaScalar: ok = has_same_descriptor(d, a);
      SchemaBinary, SchemaOpenBinary: begin
        ok = has_same_descriptor(d, a) && has_same_descriptor(d, b);
      end
      SchemaFma: begin
        ok = has_same_descriptor(d, a) && has_same_descriptor(d, b) && has_same_descriptor(d, c);
      end
      SchemaSelect, SchemaSelectScalar:          ok = has_same_descriptor(d, b);
      SchemaExpand:                              ok = has_same_descriptor(d, a);
      SchemaBroadcast:                           ok = d.data_type == a.data_type;
      SchemaConvert, SchemaExpdif:               ok = has_same_shape(d, a);
      SchemaArgReduce:                           ok = ArgReduceTypes[block_type];
      SchemaSort: begin
        ok = d.rows == a.rows && count_index_rows() == a.rows;
      end
      SchemaConcat: begin
        ok = a_type_ok && b_type_ok && a.valid_rows == d.valid_rows &&
            b.valid_rows == d.valid_rows && 17'(d.valid_cols) == sum_valid_cols();
      end
      SchemaExtract: begin
        ok = a_type_ok &&
            fits_at_offset({d.valid_rows, d.valid_cols}, {a.valid_rows, a.valid_cols});
      end
      SchemaInsert: begin
        ok = has_same_descriptor(d, a) && b_type_ok &&
            fits_at_offset({b.valid_rows, b.valid_cols}, {d.valid_rows, d.valid_cols});
      end
      SchemaGather: begin
        ok = a_type_ok && b_is_index && has_same_valid_shape(d, b) && a.valid_cols >= d.valid_cols;
      end
      SchemaScatter: begin
        ok = a_type_ok && b_is_index && has_same_valid_shape(a, b) && a.valid_cols == d.valid_cols;
      end
      default:                                   ok = 1'b1;
    endcase
    return ok;
  endfunction

  // Returns the operand type, which is FP64 if B.DATR type 0 replaces the BSTART's type.
  function automatic data_type_e get_operand_type();
    return takes_second_type(summary_i.schema.attributes) ? block_type : summary_i.result_type;
  endfunction

  function automatic logic are_operands_legal(tile_t d);
    if (schema == SchemaStore) return is_row_col_indexable(a);
    return summary_i.operation.types[get_operand_type()] && has_whole_fractals(d) &&
        matches_sources(d);
  endfunction

  // ---------------------------------------------------------------- the check result

  function automatic check_result_t check_legality();
    dims_t dims = get_block_dims();
    check_result_t v = '{
        outcome: NoFault, run: 1'b0, unpublished: 1'b0, destination: build_destination(dims),
        dense_cols: dims.cols
    };
    if (!FloatUnits && needs_float_units(summary_i.operation.lane, block_type)) begin
      v.outcome = Unsupported;
    end else if (!resolved_i.found) begin
      v.outcome = TileLegality;
    end else if (!summary_i.counts_ok || !summary_i.ior_ok) begin
      v.outcome = BundleControl;
    end else if (!is_schema_legal(dims)) begin
      v.outcome = TileLegality;
    end else if (!resolved_i.capacity_ok || !fits_size_code(v.destination)) begin
      v.outcome = TileAllocation;
      v.run = checks_values_first(schema);
    end else if (!are_operands_legal(v.destination)) begin
      v.outcome = TileLegality;
    end else if (!FloatUnits &&
                 needs_float_units(summary_i.operation.lane, get_operand_type())) begin
      v.outcome = Unsupported;
    end else begin
      v.run = 1'b1;
    end
    return v;
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) check_result_o <= check_legality();
  end

endmodule
