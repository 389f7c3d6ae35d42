// The window that a B.SUBVIEW of size_code selects in the Shared register `parent`.
package pto_window_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_shape_pkg::*;

  typedef struct packed {
    logic    legal;
    window_t window;
  } view_t;

  // Returns how many of the `count` indices that start at `first` are less than `valid`.
  function automatic logic [15:0] clip_count(logic [15:0] first, logic [15:0] count,
                                             logic [15:0] valid);
    if (first >= valid) return '0;
    return count < valid - first ? count : valid - first;
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `parent` are read
  function automatic logic [21:0] count_view_elements(tile_t parent, logic [3:0] size_code);
    return count_bits(size_code) >> get_size_log2(parent.data_type);
  endfunction

  // Returns the view's column count. A view is part of one row, or whole rows.
  function automatic logic [15:0] count_view_cols(tile_t parent, logic [3:0] size_code);
    logic [21:0] elements = count_view_elements(parent, size_code);
    return elements < 22'(parent.cols) ? 16'(elements) : parent.cols;
  endfunction

  function automatic logic [15:0] count_view_rows(tile_t parent, logic [3:0] size_code);
    return 16'(count_view_elements(parent, size_code) >>
               compute_log2(count_view_cols(parent, size_code)));
  endfunction

  function automatic view_t compute_view(tile_t parent, logic [3:0] size_code,
                                         logic [11:0] first_cell);
    /* verilator no_inline_task */
    logic [15:0] cols = count_view_cols(parent, size_code);
    logic [21:0] first_element = count_elements(first_cell, parent.data_type);
    logic [15:0] first_row = 16'(first_element >> compute_log2(parent.cols));
    logic [15:0] first_col = 16'(first_element) & (parent.cols - 16'd1);
    view_t view;
    view.window.first_cell = first_cell[10:0];
    view.window.rows = clip_count(first_row, count_view_rows(parent, size_code), parent.valid_rows);
    view.window.cols = clip_count(first_col, cols, parent.valid_cols);
    view.legal = first_col <= parent.cols - cols &&
        13'(first_cell) + count_cells(size_code) <= count_cells(parent.size_code);
    return view;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

endpackage
