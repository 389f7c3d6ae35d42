// Steps the epilogues through a finished patch, one value in each cycle, and addresses their
// writes. Each row's elements are followed by its GroupMax and RowMax, where the patch completes
// them.
module pto_matrix_drain
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter int Cols = 4
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of job_i are read
  input  matrix_job_t          job_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  tile_t [NumSlots-1:0] destinations_i,

  input  logic                 start_i,
  input  patch_t               patch_i,
  output logic                 valid_o,
  output drain_step_t          step_o,

  // The write of the previous cycle's step.
  output logic [NumPes-1:0]    write_valid_o,
  output write_t               write_o
);

  patch_t      patch_q;
  output_e     kind_q;
  logic [4:0]  row_q;
  logic [2:0]  col_q;
  logic [12:0] group_q;        // the GroupMax column of the patch
  logic [7:0]  group_offset_q;  // the patch's first column within that group
  logic        fills_group;

  assign fills_group = group_offset_q + 8'(Cols) == job_i.group_width;
  assign step_o = '{
      kind: kind_q, row: row_q, col: col_q, starts_row: patch_q.col == '0 && col_q == '0,
      starts_group: group_offset_q == '0 && col_q == '0
  };

  always_ff @(posedge clk_i) begin
    write_valid_o <= valid_o ? job_i.pes : '0;
    if (start_i) begin
      valid_o <= 1'b1;
      patch_q <= patch_i;
      kind_q  <= OutputElement;
      {row_q, col_q} <= '0;
      if (patch_i.col == '0) {group_q, group_offset_q} <= '0;
      else if (fills_group) {group_q, group_offset_q} <= {group_q + 13'd1, 8'd0};
      else group_offset_q <= group_offset_q + 8'(Cols);
    end else if (valid_o) begin
      automatic logic ends_row = patch_q.col + 16'(patch_q.cols) == job_i.n;
      automatic logic ends_group = job_i.group_width != '0 && (ends_row || fills_group);
      automatic slot_t slot = 2'd1;
      automatic logic [15:0] col = '0;
      /* verilator lint_off UNUSEDSIGNAL */  // only tile.geometry is read
      automatic operand_t tile;
      /* verilator lint_on UNUSEDSIGNAL */
      if (kind_q == OutputElement) {slot, col} = {2'd0, patch_q.col + 16'(col_q)};
      if (kind_q == OutputGroupMax) {slot, col} = {2'd1 + 2'(job_i.row_max), 16'(group_q)};
      tile = build_operand(destinations_i[slot]);
      write_o <= '{
          slot: slot, bits: 9'd1 << tile.geometry.size,
          offset: compute_bit_offset(tile.geometry, 16'(patch_q.row) + 16'(row_q), 19'(col))
      };

      if (4'(col_q) + 4'd1 != patch_q.cols) begin
        col_q <= col_q + 3'd1;
      end else if (kind_q == OutputElement && ends_group) begin
        kind_q <= OutputGroupMax;
      end else if (kind_q != OutputRowMax && job_i.row_max && ends_row) begin
        kind_q <= OutputRowMax;
      end else begin
        kind_q  <= OutputElement;
        row_q   <= row_q + 5'd1;
        col_q   <= '0;
        valid_o <= 6'(row_q) + 6'd1 != patch_q.rows;
      end
    end
    if (!rst_ni) {valid_o, write_valid_o} <= '0;
  end

`ifndef SYNTHESIS
  drain_starts_when_idle: assert property (@(posedge clk_i) disable iff (!rst_ni)
      start_i |-> !valid_o);

  // A write to padding, or a repeated write of a partial maximum, changes no result.
  int write_count_q;

  always_ff @(posedge clk_i) begin
    if (start_i && patch_i.row == '0 && patch_i.col == '0) write_count_q <= 0;
    else if (rst_ni && valid_o) begin
      automatic int groups = job_i.group_width == '0 ? 0 :
          (int'(job_i.n) + int'(job_i.group_width) - 1) / int'(job_i.group_width);
      write_count_q <= write_count_q + 1;
      each_value_is_written_once:
      assert (write_count_q < int'(job_i.m) * (int'(job_i.n) + groups + int'(job_i.row_max)));
    end
  end
`endif

endmodule
