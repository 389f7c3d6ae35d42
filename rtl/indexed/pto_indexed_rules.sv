// Checks the legality of an indexed block: a gather, a scatter, TPREFETCH or GMOV. pto_memory_port
// checks the lanes' addresses.
module pto_indexed_rules
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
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

  localparam logic [31:0] MaxLanes = 32'd32768;

  /* verilator lint_off UNUSEDSIGNAL */  // these functions read only some fields of tile_t

  // Returns whether `tile` is numeric, is not CUBE, and has the block's type.
  function automatic logic is_data_tile(tile_t tile);
    return is_row_col_indexable(tile) && tile.data_type == summary_i.result_type;
  endfunction

  // Returns whether `tile` has an integer type, and is not CUBE.
  function automatic logic is_index_tile(tile_t tile);
    return is_row_col_indexable(tile) && is_integer(tile.data_type);
  endfunction

  // Returns whether the sources are legal for the lanes that `d` describes.
  function automatic logic are_lane_sources_legal(tile_t d);
    tile_t [2:0] source = resolved_i.source;
    logic [2:0]  has_layout;
    logic        legal = summary_i.no_zero_dim && is_power_of_two(d.cols) &&
        d.valid_cols <= d.cols && 32'(d.valid_rows) * 32'(d.valid_cols) <= MaxLanes;
    for (int s = 0; s < 3; s++) begin
      has_layout[s] = source[s].layout == d.layout;
      if (2'(s) < summary_i.schema.sources) legal &= has_same_valid_shape(source[s], d);
    end

    case (summary_i.schema.job)
      JobMemoryGather: begin
        legal &= is_index_tile(source[0]);
        if (is_masked(summary_i.operation.schema)) begin
          legal &= source[1].predicate && &has_layout[1:0];
        end
      end
      JobCompareSwap: begin
        legal &= is_index_tile(source[0]) && is_data_tile(source[1]) && is_data_tile(source[2]);
      end
      JobMemoryScatter: begin
        legal &= is_data_tile(source[0]) && source[0].cols == d.cols && is_index_tile(source[1]) &&
            &has_layout[1:0];
        if (is_masked(summary_i.operation.schema)) legal &= source[2].predicate && has_layout[2];
      end
      default: ;
    endcase
    return legal;
  endfunction

  // Returns whether GMOV's operands are legal. It needs its source and a peer on all four PEs,
  // whatever the block's mask.
  function automatic logic is_peer_move_legal(tile_t source);
    logic legal = header_i.has_dim == '0 && is_data_tile(source) && resolved_i.mask == '1 &&
        source.layout == summary_i.layout &&
        source.size_code == header_i.iot.destination[0].size_code;
    for (int p = 0; p < NumPes; p++) legal &= scalars_i[p].x < 64'(NumPes);
    return legal;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic is_schema_legal();
    logic bindings_ok = summary_i.schema.job == JobPrefetch ? header_i.iot.binders == '0 :
        summary_i.counts_ok && summary_i.arrangement_ok;
    return bindings_ok && header_i.ios.binders == '0 && summary_i.ior_ok && summary_i.datr_ok &&
        !summary_i.converts && summary_i.operation.types[summary_i.result_type] &&
        (summary_i.schema.dims != DimsRequired || header_i.has_dim[0] && header_i.has_ior);
  endfunction

  // For a block without a destination, v.destination only describes the lanes.
  function automatic check_result_t check_legality();
    logic  is_peer_move = summary_i.operation.schema == SchemaPeerMove;
    logic  has_destination = header_i.iot.destinations != '0;
    dims_t dims = is_peer_move ? get_dims(resolved_i.source[0]) : apply_default_dims(header_i.dims);
    check_result_t v = '{
        outcome: NoFault, run: 1'b0, unpublished: 1'b0, dense_cols: dims.cols,
        destination: build_tile(resolved_i.name[0], header_i.iot.destination[0].size_code,
                                summary_i.result_type, summary_i.layout, dims)
    };
    logic operands_ok = is_peer_move ? is_peer_move_legal(resolved_i.source[0]) :
                                       are_lane_sources_legal(v.destination);
    if (!resolved_i.found || !is_schema_legal() || !operands_ok) begin
      v.outcome = TileLegality;
    end else if (!resolved_i.capacity_ok ||
                 has_destination && !contains_valid_region(v.destination)) begin
      v.outcome = TileAllocation;
    end else if (has_destination && !has_whole_fractals(v.destination)) begin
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
