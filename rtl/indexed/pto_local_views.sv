// Checks the views of a block's Local sources in binding order, one source in each cycle, and
// computes their descriptors.
module pto_local_views
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_op_pkg::*;
  import pto_shape_pkg::*;
  import pto_view_pkg::*;
  import pto_pkg::*;
(
  input  logic        clk_i,
  input  logic        clear_i,  // high at the end of each command, and in reset

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of these inputs are read
  input  header_t     header_i,
  input  tile_entry_t parent_i,  // the tile at selector_o
  /* verilator lint_on UNUSEDSIGNAL */
  input  schema_e     schema_i,
  input  logic        found_i,  // every selector resolves
  input  occupancy_t  occupancy_i,

  // step_i checks the source at selector_o, and advances to the next source.
  input  logic        step_i,
  output logic [5:0]  selector_o,
  output logic        last_o,  // selector_o is the last source

  // These outputs describe the sources that have been checked since clear_i.
  output outcome_e    outcome_o,   // the first fault
  output occupancy_t  reserved_o,  // the hand entries and cells that the views occupy
  // In a matrix block, index 0 has the latest view.
  output tile_t         [NumViews-1:0] tiles_o,
  output view_storage_t [NumViews-1:0] storage_o
);

  logic [2:0] source_q;
  outcome_e   outcome_q;
  logic       is_matrix;

  assign outcome_o = found_i ? outcome_q : TileLegality;
  assign is_matrix = header_i.block.kind == BlockMatrix;
  assign selector_o = header_i.iot.selector[source_q];
  assign last_o = 4'(source_q) + 4'd1 == header_i.iot.sources;

  // Returns whether source_q is the one-column operand of TROWEXPAND or of its arithmetic forms.
  function automatic logic is_row_broadcast();
    return !header_i.block.selector[4] && (source_q == 3'd0 && schema_i == SchemaBroadcast ||
        source_q == 3'd1 && schema_i inside {SchemaExpand, SchemaExpdif});
  endfunction

  // Returns whether source_q is the index that Bias has in an all-Local matrix block with, if it is
  // MX, both scales. A matrix block sees every other view in its parent's layout.
  function automatic logic is_bias_index();
    /* verilator lint_off UNUSEDSIGNAL */  // only form.bias and form.mx are read
    matrix_function_t form = header_i.block.selector[4:0];
    /* verilator lint_on UNUSEDSIGNAL */
    return form.bias && source_q == (form.mx ? 3'd4 : 3'd2);
  endfunction

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      source_q   <= '0;
      outcome_q  <= NoFault;
      reserved_o <= '0;
      storage_o  <= '0;
    end else if (step_i) begin
      automatic view_request_t request = header_i.views[source_q];
      source_q <= source_q + 3'd1;
      if (request.size_code != '0 && outcome_q == NoFault) begin
        automatic local_view_t view = build_view(parent_i.tile, request.offset, request.size_code);
        automatic logic        in_range = view.legal;
        automatic occupancy_t  reserved =
            add_tile(reserved_o, selector_o[5:4], parent_i.mask, 12'(view.cells));
        if (!is_matrix || is_bias_index()) begin
          view = convert_view_to_nd(view, is_row_broadcast() ? 16'd1 :
              count_nd_view_cols(view.tile.valid_cols, header_i.dims.cols));
        end

        if (!in_range) outcome_q <= TileLegality;
        else if (!fits_local_storage(occupancy_i, reserved)) outcome_q <= TileAllocation;
        else if (!view.legal) outcome_q <= TileLegality;
        reserved_o <= reserved;
        for (int s = 0; s < NumViews; s++) begin
          if (is_matrix ? s == 0 : source_q == 3'(s)) begin
            {tiles_o[s], storage_o[s]} <= {view.tile, view.storage};
          end
        end
      end
    end
  end

endmodule
