// The descriptor of a B.SUBVIEW on a Local source. A view is not copied: its elements are read from
// the parent's cells.
package pto_view_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_shape_pkg::*;

  typedef struct packed {
    logic          legal;
    logic [9:0]    cells;  // the view's size
    tile_t         tile;   // has the parent's name; size_code is 0 unless `cells` is a power of two
    view_storage_t storage;
  } local_view_t;

  function automatic logic [15:0] get_min(logic [15:0] x, logic [15:0] y);
    return x < y ? x : y;
  endfunction

  // Returns the view of `parent` at `offset` with size_code, in the parent's layout. A CUBE tile is
  // a grid of cells, and the view is a rectangle of that grid.
  function automatic local_view_t build_view(tile_t parent, logic [11:0] offset,
                                             logic [3:0] size_code);
    logic [2:0]  size = get_size_log2(parent.data_type);
    logic        is_n8 = parent.layout == LayoutN8;
    // row_shift and col_shift are log2 of the rows and columns in one cell.
    logic [3:0]  row_shift = is_n8 ? 4'd7 - 4'(size) : parent.layout == LayoutM16 ? 4'd4 : 4'd5;
    logic [3:0]  col_shift = 4'd10 - 4'(size) - row_shift;
    logic [9:0]  grid_rows = 10'(parent.rows >> row_shift);
    logic [9:0]  grid_cols = 10'(parent.cols >> col_shift);
    logic [15:0] max_cells = 16'(count_cells(size_code));
    logic [11:0] first_row = is_n8 ? offset % 12'(grid_rows) : '0;
    logic [11:0] first_col = is_n8 ? offset / 12'(grid_rows) : offset;
    logic [15:0] rows = 16'(grid_rows) - 16'(first_row);
    logic [15:0] cols = 16'(grid_cols) - 16'(first_col);
    local_view_t view;

    if (is_n8) {rows, cols} = {get_min(rows, max_cells), 16'd1};
    else if (grid_rows == 10'd1) cols = get_min(cols, max_cells);

    view.cells = 10'(rows * cols);
    view.legal =
        is_cube(parent.layout) && first_col < 12'(grid_cols) && 16'(view.cells) <= max_cells;
    view.storage = '{present: 1'b1, layout: parent.layout, first_cell: offset[8:0],
                     grid_cols: grid_cols[8:0]};
    view.tile = parent;
    view.tile.size_code =
        is_power_of_two(16'(view.cells)) ? compute_log2(16'(view.cells)) + 4'd1 : '0;
    view.tile.rows = rows << row_shift;
    view.tile.cols = cols << col_shift;
    view.tile.valid_rows =
        get_min(view.tile.rows, parent.valid_rows - (16'(first_row) << row_shift));
    view.tile.valid_cols =
        get_min(view.tile.cols, parent.valid_cols - (16'(first_col) << col_shift));
    return view;
  endfunction

  // Returns cube_view as an ND tile of `cols` columns. `legal` is the result of the shape check.
  function automatic local_view_t convert_view_to_nd(local_view_t cube_view, logic [15:0] cols);
    local_view_t view = cube_view;
    logic [21:0] elements = count_elements(12'(view.cells), view.tile.data_type);
    logic [21:0] rows = elements >> compute_log2(cols);
    view.tile.layout = LayoutNd;
    view.tile.rows = rows[15:0];
    view.tile.cols = cols;
    view.legal = is_power_of_two(cols) && (elements[15:0] & cols - 16'd1) == '0 &&
        rows[21:16] == '0 && contains_valid_region(view.tile);
    return view;
  endfunction

  // Returns the column count of an ND view: lb2 if valid_cols fit in it, else the least power of
  // two in which they do.
  function automatic logic [15:0] count_nd_view_cols(logic [15:0] valid_cols, logic [15:0] lb2);
    return lb2 >= valid_cols ? lb2 : round_up_to_power_of_two(valid_cols);
  endfunction

endpackage
