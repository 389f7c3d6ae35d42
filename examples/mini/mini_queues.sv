// The four hands' queues. A tile keeps one of its hand's 16 slots until it is released; only
// order_q changes.
`include "mini_types.svh"

module mini_queues (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic [5:0] selector_i,
    output logic       exists_o,
    output logic [5:0] slot_o,
    output tile_t      tile_o,
    input  logic       remove_i,    // removes the tile at selector_i
    input  logic [1:0] hand_i,
    output logic       full_o,
    output logic [5:0] new_slot_o,
    input  logic       push_i,      // pushes tile_i onto hand_i
    input  tile_t      tile_i
);
  // order_q is a permutation of a hand's slots: its tiles, newest in bits 3:0, then the free slots.
  logic [63:0] order_q[4];
  logic [4:0] count_q[4];
  tile_t tiles_q[64];

  logic [1:0] hand;
  logic [3:0] age;
  logic [63:0] order, newer_mask, push_order;
  assign {hand, age} = selector_i;
  assign order = order_q[hand];
  assign newer_mask = ~(~64'd0 << {age, 2'd0});
  assign exists_o = {1'b0, age} < count_q[hand];
  assign slot_o = {hand, order[{age, 2'd0}+:4]};
  assign tile_o = tiles_q[slot_o];

  assign push_order = order_q[hand_i];
  assign full_o = count_q[hand_i] == 5'd16;
  assign new_slot_o = {hand_i, push_order[63:60]};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      for (int i = 0; i < 4; i++) begin
        order_q[i] <= 64'h0123_4567_89ab_cdef;
        count_q[i] <= 5'd0;
      end
    end else if (push_i) begin
      assert (!full_o) else $error("push_i is high while hand %0d is full", hand_i);
      tiles_q[new_slot_o] <= tile_i;
      order_q[hand_i] <= {push_order[59:0], push_order[63:60]};
      count_q[hand_i] <= count_q[hand_i] + 5'd1;
    end else if (remove_i) begin
      order_q[hand] <= order & newer_mask | {slot_o[3:0], order[63:4]} & ~newer_mask;
      count_q[hand] <= count_q[hand] - 5'd1;
    end
  end
endmodule
