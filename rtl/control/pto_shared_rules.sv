// Checks the legality of a block that binds a Shared register. pto_cell_coverage checks B.ASSEMBLE
// writers for overlaps and gaps.
module pto_shared_rules
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_shape_pkg::*;
  import pto_window_pkg::*;
  import pto_pkg::*;
(
  input  logic                  clk_i,
  /* verilator lint_off UNUSEDSIGNAL */  // each rules module reads only some fields of these inputs
  input  header_t               header_i,
  input  summary_t              summary_i,
  input  resolved_t             resolved_i,
  input  scalars_t [NumPes-1:0] scalars_i,
  input  shared_entry_t         entry_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [12:0]           available_cells_i,  // pool capacity for this register
  input  logic                  start_i,

  // The outputs are valid from the cycle after start_i.
  output check_result_t         check_result_o,
  output tile_entry_t           written_o,  // for a writer: the new register or generation
  output tile_t                 source_o,   // for a reader: the register or its view
  output window_t [NumPes-1:0]  window_o    // for a reader: each PE's window
);

  logic writes, assembles, init, has_view;

  assign writes = header_i.ios.size_code != '0;
  assign assembles = header_i.ios.assembles[0];
  assign init = header_i.ios.parent_size != '0;
  assign has_view = header_i.ios.views[0].size != '0;

  function automatic logic are_bindings_legal();
    logic ok;
    case (header_i.block.kind)
      BlockTload:  ok = writes && header_i.iot.binders == '0;
      BlockTstore: ok = !writes && header_i.iot.binders == '0;
      default: begin
        ok = header_i.iot.last && header_i.iot.mask == header_i.ios.mask &&
            header_i.iot.sources == 4'(writes) && header_i.iot.destinations == {2'b00, !writes};
      end
    endcase
    return ok;
  endfunction

  // ---------------------------------------------------------------- writers

  // Returns the descriptor of the tile that a TLOAD or TMOV writes to the Shared register.
  function automatic tile_t build_writer_tile();
    tile_t tile = resolved_i.source[0];
    if (header_i.block.kind == BlockTload) begin
      tile = build_tile(tile.name, header_i.ios.size_code, summary_i.result_type, summary_i.layout,
                        apply_default_dims(header_i.dims));
    end
    tile.shared = 1'b1;
    tile.name = entry_i.name ^ {assembles, 6'd0};
    return tile;
  endfunction

  function automatic logic [15:0] get_max(logic [15:0] x, logic [15:0] y);
    return x > y ? x : y;
  endfunction

  // Returns the generation's descriptor after `writer` is added to it.
  function automatic tile_t build_parent_tile(tile_t writer);
    tile_t parent = writer;
    logic [21:0] first_element = count_elements(header_i.ios.first_cell, writer.data_type);
    logic [21:0] end_of_first_row = first_element + 22'(writer.valid_cols) - 22'd1;
    parent.size_code = init ? header_i.ios.parent_size : entry_i.generation.tile.size_code;
    parent.rows = count_rows(parent.size_code, writer.data_type, writer.cols);
    parent.valid_rows += 16'(end_of_first_row >> compute_log2(writer.cols));
    if (!init) begin
      parent.valid_rows = get_max(parent.valid_rows, entry_i.generation.tile.valid_rows);
      parent.valid_cols = get_max(parent.valid_cols, entry_i.generation.tile.valid_cols);
    end
    return parent;
  endfunction

  function automatic tile_entry_t build_written_entry(tile_t writer);
    tile_entry_t tile_entry = '{tile: writer, mask: header_i.ios.mask, padding: PaddingTracked};
    if (assembles) begin
      tile_entry.tile = build_parent_tile(writer);
    end else if (entry_i.published) begin
      tile_entry.mask = entry_i.current.mask;
    end
    return tile_entry;
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `parent` are read
  function automatic logic is_assemble_legal(tile_t parent);
    logic in_range = 13'(header_i.ios.first_cell) + count_cells(header_i.ios.size_code) <=
        count_cells(parent.size_code);
    logic fits = parent.rows != '0 && count_cells(parent.size_code) <= available_cells_i;
    if (init) return in_range && !entry_i.open && fits;
    return in_range && entry_i.open && entry_i.generation.mask == header_i.ios.mask &&
        entry_i.generation.tile.cols == parent.cols &&
        entry_i.generation.tile.data_type == parent.data_type &&
        entry_i.generation.tile.layout == parent.layout;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic is_write_legal(tile_t writer, tile_t written);
    logic tile_ok = header_i.block.kind == BlockTload ?
        summary_i.no_zero_dim && contains_valid_region(writer) && has_whole_fractals(writer) :
        is_row_col_indexable(writer) && writer.size_code == header_i.ios.size_code;
    if (!tile_ok) return 1'b0;
    if (assembles) return is_assemble_legal(written);
    if (!is_power_of_two(16'(header_i.ios.mask))) return 1'b0;
    if (!entry_i.published) return count_cells(writer.size_code) <= available_cells_i;
    return has_same_descriptor(writer, entry_i.current.tile) &&
        (header_i.ios.mask & ~entry_i.current.mask) == '0;
  endfunction

  // ---------------------------------------------------------------- readers

  typedef struct packed {
    logic                 legal;
    tile_t                source;
    tile_t                copy;  // TMOV's destination
    window_t [NumPes-1:0] window;
  } read_check_t;

  function automatic read_check_t check_read();
    tile_t parent = entry_i.current.tile;
    logic is_tmov = header_i.block.kind == BlockTmov;
    logic type_matches = header_i.block.dtype == TypeInherit ||
        header_i.block.dtype == parent.data_type;
    logic [3:0] size_code = has_view ? header_i.ios.views[0].size : parent.size_code;
    dims_t dims = merge_dims(header_i.dims, get_dims(parent));
    // TMOV's destination is FP64 with B.DATR type 0.
    data_type_e copy_type =
        summary_i.result_type == TypeInherit ? parent.data_type : summary_i.result_type;
    read_check_t r;

    r.source = parent;
    r.copy = build_tile(resolved_i.name[0], size_code, copy_type, parent.layout, dims);
    r.window = {NumPes{11'd0, dims.valid_rows, dims.valid_cols}};
    r.legal = 1'b1;
    if (is_tmov || !has_view) r.legal &= type_matches && summary_i.layout == parent.layout;
    if (is_tmov) r.legal &= header_i.iot.destination[0].size_code == size_code;

    if (!has_view) begin
      r.legal &= (is_tmov || summary_i.no_zero_dim) && dims.cols == parent.cols &&
          dims.valid_rows <= parent.valid_rows && dims.valid_cols <= parent.valid_cols;
    end else begin
      // A view indexes the stored cells with the parent's layout and the view's rows and cols.
      r.source.rows = count_view_rows(parent, size_code);
      r.source.cols = count_view_cols(parent, size_code);
      r.legal &= has_whole_fractals(r.source) && (!is_tmov || dims.cols == r.source.cols);
      for (int p = 0; p < NumPes; p++) begin
        view_t view = compute_view(parent, size_code, scalars_i[p].view_cell);
        logic shape_matches = view.window.rows == dims.valid_rows &&
            view.window.cols == dims.valid_cols;
        r.window[p] = view.window;
        if (header_i.ios.mask[p]) r.legal &= view.legal && (shape_matches || !is_tmov);
      end
    end
    return r;
  endfunction

  // ---------------------------------------------------------------- the check result

  // Returns the fault, if any, that has priority over waiting for an unpublished register.
  function automatic outcome_e check_schema();
    logic one_register = header_i.ios.binders == 3'd1;
    if (!resolved_i.found || header_i.block.kind == BlockTepl || !one_register) return TileLegality;
    if (!summary_i.ior_ok) return BundleControl;
    if (!summary_i.datr_ok) return TileLegality;
    // For TMOV, an unpublished source has priority over the B.IOT checks.
    if (header_i.block.kind == BlockTmov && !writes && !entry_i.published) return NoFault;
    return are_bindings_legal() ? NoFault : TileLegality;
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin : check_legality
      outcome_e outcome;
      tile_t    destination;
      logic     run, unpublished;
      outcome = check_schema();
      unpublished = outcome == NoFault && !writes && !entry_i.published;
      if (writes) begin : writer
        tile_entry_t written;
        destination = build_writer_tile();
        written = build_written_entry(destination);
        written_o <= written;
        if (outcome == NoFault && !is_write_legal(destination, written.tile)) begin
          outcome = TileLegality;
        end
        run = outcome == NoFault;
      end else begin : reader
        read_check_t read;
        read = check_read();
        destination = read.copy;
        source_o <= read.source;
        window_o <= read.window;
        if (outcome == NoFault && !unpublished && !read.legal) outcome = TileLegality;
        // An undefined source element has priority over a destination fault, so `run` stays set for
        // a dry run.
        run = outcome == NoFault && !unpublished;
        if (run && header_i.block.kind == BlockTmov) begin
          if (!resolved_i.capacity_ok || !contains_valid_region(destination)) begin
            outcome = TileAllocation;
          end else if (destination.data_type != read.source.data_type) begin
            outcome = TileLegality;
          end
        end
      end
      check_result_o <= '{
          outcome: outcome, run: run, unpublished: unpublished, destination: destination,
          dense_cols: header_i.has_dim[2] ? header_i.dims.cols : destination.cols
      };
    end
  end

endmodule
