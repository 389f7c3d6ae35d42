// A bitmap of the cells of each generation that have a writer, scanned one word at a time.
//
// One scan both tests and sets the bits of a writer's range. That is safe because a later fault of
// the writer discards the generation.
module pto_cell_coverage (
  input  logic        clk_i,
  input  logic        rst_ni,

  // register_i and the inputs after it must be stable from start_i to done_o.
  input  logic        start_i,
  input  logic [5:0]  register_i,
  input  logic        init_i,
  input  logic        last_i,
  input  logic [12:0] first_cell_i,
  input  logic [12:0] cells_i,
  input  logic [12:0] parent_cells_i,

  // done_o and rejected_o hold until the next start_i. rejected_o is set if the writer overlaps an
  // earlier writer, or if last_i is set and a cell has no writer.
  output logic        done_o,
  output logic        rejected_o
);

  localparam int WordCells = 64;
  localparam int WordsPerRegister = 32;

  typedef enum logic [1:0] {Idle, Read, Mark} state_e;

  state_e               state_q;
  logic [4:0]           word_q;
  logic [WordCells-1:0] range_q;  // the writer's cells in word word_q
  logic [WordCells-1:0] stored, previous_cells, covered_cells, unused_written;

  assign previous_cells = init_i ? '0 : stored;
  assign covered_cells  = previous_cells | range_q;

  pto_sram #(
    .Width(WordCells),
    .Depth(64 * WordsPerRegister)
  ) u_covered (
    .clk_i,
    .read_i      (state_q == Read),
    .read_addr_i ({register_i, word_q}),
    .read_data_o (stored),
    .write_i     (state_q == Mark),
    .write_addr_i({register_i, word_q}),
    .write_mask_i('1),
    .write_data_i(covered_cells),
    .written_o   (unused_written)
  );

  // Returns the mask of the cells in word word_q whose index is less than `bound`.
  function automatic logic [WordCells-1:0] get_cells_below(logic [12:0] bound);
    if (bound[12:6] < 7'(word_q)) return '0;
    if (bound[12:6] > 7'(word_q)) return '1;
    return ~({WordCells{1'b1}} << bound[5:0]);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Idle;
    end else if (state_q == Read) begin
      range_q <= get_cells_below(first_cell_i + cells_i) & ~get_cells_below(first_cell_i);
      state_q <= Mark;
    end else if (state_q == Mark) begin
      if ((previous_cells & range_q) != '0) rejected_o <= 1'b1;
      if (last_i && covered_cells != get_cells_below(parent_cells_i)) rejected_o <= 1'b1;
      word_q <= word_q + 5'd1;
      if ((13'(word_q) + 13'd1) * 13'(WordCells) < parent_cells_i) begin
        state_q <= Read;
      end else begin
        state_q <= Idle;
        done_o <= 1'b1;
      end
    end else if (start_i) begin
      state_q <= Read;
      word_q <= '0;
      done_o <= 1'b0;
      rejected_o <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  scan_starts_when_idle: assert property (@(posedge clk_i) disable iff (!rst_ni)
      start_i |-> state_q == Idle);
`endif

endmodule
