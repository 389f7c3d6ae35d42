// One PE's 2048 cells of 128 bytes. table_q maps tile offsets to cells, so storage cannot fragment.
module mini_storage (
    input  logic        clk_i,
    input  logic        rst_ni,
    output logic [11:0] free_cells_o,
    input  logic [12:0] beat_i,        // the beat index within a tile, for every port
    input  logic [5:0]  slot_i,        // the tile to allocate, free or write
    input  logic        claim_i,       // allocates the cell at beat_i
    input  logic        free_i,
    input  logic [7:0]  write_mask_i,
    input  logic [63:0] write_data_i,
    input  logic [5:0]  left_slot_i,
    input  logic [5:0]  right_slot_i,
    output logic [63:0] left_o,
    output logic [63:0] right_o
);
  logic [63:0] beats_q[32768];
  logic [10:0] table_q[32768];
  // stack_q holds freed cells. Cells from next_unused_q up have never been allocated, so reset does
  // not initialize stack_q.
  logic [10:0] stack_q[2048];
  logic [11:0] depth_q, next_unused_q;

  logic [14:0] entry, address;
  assign entry = {slot_i, beat_i[12:4]};
  assign address = {table_q[entry], beat_i[3:0]};
  assign left_o = beats_q[{table_q[{left_slot_i, beat_i[12:4]}], beat_i[3:0]}];
  assign right_o = beats_q[{table_q[{right_slot_i, beat_i[12:4]}], beat_i[3:0]}];
  assign free_cells_o = 12'd2048 - next_unused_q + depth_q;

  logic [63:0] bit_mask;
  for (genvar i = 0; i < 8; i++) begin : g_byte
    assign bit_mask[8*i+:8] = {8{write_mask_i[i]}};
  end

  always_ff @(posedge clk_i) begin
    if (write_mask_i != 8'd0) begin
      beats_q[address] <= beats_q[address] & ~bit_mask | write_data_i & bit_mask;
    end
    if (!rst_ni) begin
      depth_q <= 12'd0;
      next_unused_q <= 12'd0;
    end else if (free_i) begin
      stack_q[depth_q[10:0]] <= table_q[entry];
      depth_q <= depth_q + 12'd1;
    end else if (claim_i && depth_q != 12'd0) begin
      table_q[entry] <= stack_q[depth_q[10:0]-11'd1];
      depth_q <= depth_q - 12'd1;
    end else if (claim_i) begin
      assert (next_unused_q != 12'd2048) else $error("claim_i is high with no free cell");
      table_q[entry] <= next_unused_q[10:0];
      next_unused_q <= next_unused_q + 12'd1;
    end
  end
endmodule
