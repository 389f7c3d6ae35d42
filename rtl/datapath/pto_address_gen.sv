// Generates the steps of a pass: the row, column and element count of each run in space_i.
module pto_address_gen
  import pto_pass_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,

  input  logic             start_i,
  input  iteration_space_t space_i,
  // Runs are aligned in both the source and the destination, whose first columns are src_col_i and
  // dst_col_i.
  input  logic [5:0]       src_col_i,
  input  logic [5:0]       dst_col_i,
  // With transfer_i (a load or store), runs also end at memory beat boundaries. With
  // unaligned_runs_i only a row's first run does: a later run may start in the beat that the
  // previous run read, and end in the next beat.
  input  logic             transfer_i,
  input  logic             unaligned_runs_i,
  input  logic [2:0]       size_i,
  input  logic [4:0]       base_i,
  input  logic [4:0]       stride_i,

  output logic       valid_o,
  input  logic       ready_i,
  output step_t      step_o
);

  function automatic logic [19:0] get_min(logic [19:0] a, logic [19:0] b);
    return a < b ? a : b;
  endfunction

  function automatic step_t compute_step(logic [15:0] row, logic [19:0] col);
    step_t       step = '{row: row, col: col[18:0], default: '0};
    logic [19:0] run = 20'd1 << space_i.run;
    step.count = get_min(space_i.cols - col, run - (col + 20'(src_col_i) & run - 20'd1));
    step.count = get_min(step.count, run - (col + 20'(dst_col_i) & run - 20'd1));
    if (transfer_i && (!unaligned_runs_i || col == '0)) begin
      logic [7:0] first_bit = {base_i + row[4:0] * stride_i, 3'b0} + (col[7:0] << size_i);
      // step.count is at least 1: a row outside a writer's quarter is never probed, and may be
      // misaligned.
      step.count = get_min(step.count, {12'b0, ~first_bit >> size_i} + 20'd1);
    end
    step.first = space_i.column_major ? row == '0 : col == '0;
    step.last = space_i.column_major ? row + 16'd1 == space_i.rows :
        col + step.count == space_i.cols;
    return step;
  endfunction

`ifndef SYNTHESIS
  // Returns whether step_o ends at the end of its row, of an aligned run, or of a memory beat.
  function automatic logic ends_at_boundary();
    int next_col = int'(step_o.col) + int'(step_o.count);
    int run_mask = (1 << space_i.run) - 1;
    if (next_col == int'(space_i.cols) || (next_col + int'(src_col_i) & run_mask) == 0 ||
        (next_col + int'(dst_col_i) & run_mask) == 0) return 1'b1;
    if (!transfer_i || unaligned_runs_i && step_o.col != '0) return 1'b0;
    return (8 * (int'(base_i) + int'(step_o.row) * int'(stride_i)) + (next_col << size_i) & 255) <
        1 << size_i;
  endfunction

  always_ff @(posedge clk_i) begin
    if (rst_ni && valid_o && ready_i) step_ends_at_boundary: assert (ends_at_boundary());
  end
`endif

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
    end else if (start_i || valid_o && ready_i) begin
      automatic logic [15:0] row = step_o.row;
      automatic logic [19:0] col = 20'(step_o.col);
      if (start_i) begin
        {row, col} = '0;
      end else if (space_i.column_major == step_o.last) begin
        col += step_o.count;
        if (space_i.column_major) row = '0;
      end else begin
        row += 16'd1;
        if (!space_i.column_major) col = '0;
      end
      valid_o <= row != space_i.rows && col != space_i.cols;
      step_o  <= compute_step(row, col);
    end
  end

endmodule
