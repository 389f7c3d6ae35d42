// Tile geometry functions for the legality rules.
package pto_shape_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;

  // The number of cells in one PE's Local storage, and in the Shared pool.
  localparam int PoolCells = 2048;
  // The maximum number of tiles in a hand.
  localparam int HandDepth = 16;

  // The dimensions that B.DIM sets: LB2, LB1 and LB0.
  typedef struct packed {
    logic [15:0] cols;
    logic [15:0] valid_rows;
    logic [15:0] valid_cols;
  } dims_t;

  function automatic logic [12:0] count_cells(logic [3:0] size_code);
    return 13'd1 << (size_code - 4'd1);
  endfunction

  function automatic logic [21:0] count_bits(logic [3:0] size_code);
    return 22'd512 << size_code;
  endfunction

  // Returns the number of data_type elements in `cells` cells.
  function automatic logic [21:0] count_elements(logic [11:0] cells, data_type_e data_type);
    return 22'(cells) << (4'd10 - 4'(get_size_log2(data_type)));
  endfunction

  function automatic logic is_cube(layout_e layout);
    return layout inside {LayoutM16, LayoutM32, LayoutN8};
  endfunction

  function automatic logic is_power_of_two(logic [15:0] value);
    return (value & (value - 16'd1)) == '0;
  endfunction

  // Returns the least power of two that is at least `count`.
  function automatic logic [15:0] round_up_to_power_of_two(logic [15:0] count);
    logic [15:0] smeared = count - 16'd1;
    for (int step = 0; step < 4; step++) smeared |= smeared >> (1 << step);
    return smeared + 16'd1;
  endfunction

  // Returns log2 of `value`, which must be a power of two.
  function automatic logic [3:0] compute_log2(logic [15:0] value);
    return {|(value & 16'hff00), |(value & 16'hf0f0), |(value & 16'hcccc), |(value & 16'haaaa)};
  endfunction

  // Returns the number of rows of `cols` elements that exactly fill size_code, or 0 if there is no
  // such number below 65536.
  function automatic logic [15:0] count_rows(logic [3:0] size_code, data_type_e data_type,
                                             logic [15:0] cols);
    // A row count of 65536 or more truncates to 0 in the 16-bit cast.
    return is_power_of_two(cols) ?
        16'(count_bits(size_code) >> get_size_log2(data_type) >> compute_log2(cols)) : '0;
  endfunction

  // Returns explicit_dims, with each zero field replaced by that field of `fallback`.
  function automatic dims_t merge_dims(dims_t explicit_dims, dims_t fallback);
    return '{
        cols: explicit_dims.cols != '0 ? explicit_dims.cols : fallback.cols,
        valid_rows: explicit_dims.valid_rows != '0 ? explicit_dims.valid_rows : fallback.valid_rows,
        valid_cols: explicit_dims.valid_cols != '0 ? explicit_dims.valid_cols : fallback.valid_cols
    };
  endfunction

  // Returns explicit_dims with defaults for zero fields: valid_rows = 1, valid_cols = 1 and cols =
  // valid_cols.
  function automatic dims_t apply_default_dims(dims_t explicit_dims);
    return merge_dims(explicit_dims,
        {explicit_dims.valid_cols != '0 ? explicit_dims.valid_cols : 16'd1, 16'd1, 16'd1});
  endfunction

  // Returns a Local numeric tile that is not CUBE. Its `rows` is 0 if dims.cols does not divide its
  // size.
  function automatic tile_t build_tile(name_t name, logic [3:0] size_code, data_type_e data_type,
                                       layout_e layout, dims_t dims);
    return '{
        name: name, shared: 1'b0, predicate: 1'b0, data_type: data_type, layout: layout,
        size_code: size_code, rows: count_rows(size_code, data_type, dims.cols), cols: dims.cols,
        valid_rows: dims.valid_rows, valid_cols: dims.valid_cols
    };
  endfunction

  // Returns `count` rounded up to a multiple of `alignment` (a power of two), or 0 for 65536.
  function automatic logic [15:0] round_up_to_multiple(logic [15:0] count, logic [15:0] alignment);
    return (count + alignment - 16'd1) & ~(alignment - 16'd1);
  endfunction

  // Returns the CUBE tile `unrounded`, with rows and cols that cover its valid region in whole
  // 128-byte cells. An M16 tile has 16 rows.
  function automatic tile_t round_up_to_cells(tile_t unrounded);
    tile_t tile = unrounded;
    logic [15:0] cell_elements = 16'd1024 >> get_size_log2(tile.data_type);
    case (tile.layout)
      LayoutM16: begin
        {tile.rows, tile.cols} =
            {16'd16, round_up_to_multiple(tile.valid_cols, cell_elements >> 4)};
      end
      LayoutM32: begin
        tile.rows = round_up_to_multiple(tile.valid_rows, 16'd32);
        tile.cols = round_up_to_multiple(tile.valid_cols, cell_elements >> 5);
      end
      default: begin
        tile.rows = round_up_to_multiple(tile.valid_rows, cell_elements >> 3);
        tile.cols = round_up_to_multiple(tile.valid_cols, 16'd8);
      end
    endcase
    return tile;
  endfunction

  // Each of the following functions reads only some fields of tile_t.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic dims_t get_dims(tile_t tile);
    return {tile.cols, tile.valid_rows, tile.valid_cols};
  endfunction

  function automatic logic contains_valid_region(tile_t tile);
    return tile.valid_rows <= tile.rows && tile.valid_cols <= tile.cols;
  endfunction

  // Returns whether the CUBE tile `d` holds its valid region and fits its size.
  function automatic logic fits_size_code(tile_t d);
    return contains_valid_region(d) &&
        32'(d.rows) * 32'(d.cols) <= 32'(count_bits(d.size_code)) >> get_size_log2(d.data_type);
  endfunction

  // Returns whether `tile`, if it is ZN or NZ, consists of whole fractals: 16 rows of 32 bytes.
  function automatic logic has_whole_fractals(tile_t tile);
    return !(tile.layout inside {LayoutZn, LayoutNz}) ||
        (tile.rows >= 16'd16 && tile.cols >= 16'd256 >> get_size_log2(tile.data_type));
  endfunction

  // Returns whether `tile` is numeric and can be indexed by row and column.
  function automatic logic is_row_col_indexable(tile_t tile);
    return !tile.predicate && !is_cube(tile.layout);
  endfunction

  function automatic logic has_same_valid_shape(tile_t a, tile_t b);
    return a.valid_rows == b.valid_rows && a.valid_cols == b.valid_cols;
  endfunction

  function automatic logic has_same_shape(tile_t a, tile_t b);
    return has_same_valid_shape(a, b) && a.rows == b.rows && a.cols == b.cols;
  endfunction

  // Returns whether a and b have the same shape, layout and type.
  function automatic logic has_same_descriptor(tile_t a, tile_t b);
    return has_same_shape(a, b) && a.layout == b.layout && a.data_type == b.data_type &&
        a.predicate == b.predicate;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

endpackage
