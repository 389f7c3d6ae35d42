// TSORT, in three cycles per element. A group is buffered in values_q; then parallel comparators
// compute each element's rank, and the element and its index are written at that rank.
module pto_sorter
  import pto_pass_pkg::*;
(
  input  logic        clk_i,
  input  logic        clear_i,

  input  logic        half_i,  // 1 for FP16, 0 for FP32
  input  logic        descending_i,
  input  logic [6:0]  width_i,

  input  logic        valid_i,
  output logic        ready_o,
  input  logic        last_i,  // value_i is the last element of its row
  input  offset_t     offset_i,
  input  logic [31:0] value_i,

  output logic        element_valid_o,
  output element_t    element_o,
  output logic        invalid_o  // sticky until clear_i
);

  localparam int MaxWidth = 64;

  typedef enum logic [1:0] {Collect, WriteValue, WriteIndex} state_e;

  state_e      state_q;
  logic [31:0] values_q[MaxWidth];
  logic [31:0] keys_q[MaxWidth];
  logic [6:0]  group_size_q;
  logic [5:0]  element_index_q;  // the group element being written
  logic [15:0] start_q;          // the tile index of the group's first element
  logic [15:0] target_q;

  assign ready_o = state_q == Collect;

  // Returns the number of group elements that sort before element_index_q. The sort is stable.
  function automatic logic [5:0] compute_rank();
    logic [5:0] rank = '0;
    for (int i = 0; i < MaxWidth; i++) begin
      if (7'(i) < group_size_q) rank += 6'({keys_q[i], 6'(i)} < {keys_q[element_index_q],
                                                                 element_index_q});
    end
    return rank;
  endfunction

  always_ff @(posedge clk_i) begin
    element_valid_o <= state_q != Collect;
    case (state_q)
      Collect: begin
        if (valid_i) begin
          automatic sort_key_t key = compute_sort_key(value_i, half_i, descending_i);
          values_q[group_size_q[5:0]] <= value_i;
          keys_q[group_size_q[5:0]] <= key.order;
          if (key.is_signaling) invalid_o <= 1'b1;
          if (group_size_q == '0) start_q <= 16'(offset_i >> (half_i ? 4 : 5));
          if (last_i || group_size_q + 7'd1 == width_i) state_q <= WriteValue;
          group_size_q    <= group_size_q + 7'd1;
          element_index_q <= '0;
        end
      end
      WriteValue: begin
        automatic logic [15:0] target = start_q + 16'(compute_rank());
        element_o <= '{1'b0, 21'(target) << (half_i ? 4 : 5), 64'(values_q[element_index_q])};
        target_q  <= target;
        state_q   <= WriteIndex;
      end
      default: begin
        automatic logic done = 7'(element_index_q) + 7'd1 == group_size_q;
        element_o       <= '{1'b1, {target_q, 5'b0}, 64'(element_index_q)};
        element_index_q <= element_index_q + 6'd1;
        state_q         <= done ? Collect : WriteValue;
        if (done) group_size_q <= '0;
      end
    endcase
    if (clear_i) begin
      state_q      <= Collect;
      group_size_q <= '0;
      invalid_o    <= 1'b0;
    end
  end

endmodule
