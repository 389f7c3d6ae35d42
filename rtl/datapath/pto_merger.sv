// TMRGSORT. ActCheckOrder checks that a source is sorted. ActMerge outputs the lesser of left_i and
// right_i, and requests the next pair with an indirect read.
module pto_merger
  import pto_pass_pkg::*;
(
  input  logic             clk_i,
  input  logic             clear_i,

  input  logic             merge_i,  // 1 for ActMerge, 0 for ActCheckOrder
  input  logic             half_i,   // 1 for FP16, 0 for FP32
  input  logic             descending_i,
  input  logic [1:0][15:0] lengths_i,

  input  logic             valid_i,
  input  logic [15:0]      col_i,
  input  offset_t          offset_i,
  input  logic [31:0]      left_i,
  input  logic [31:0]      right_i,

  output logic             element_valid_o,
  output element_t         element_o,
  output logic             indirect_valid_o,
  output indirect_read_t   indirect_read_o,
  // fault_o and invalid_o are sticky until clear_i.
  output logic             fault_o,
  output logic             invalid_o
);

  logic [31:0] previous_q;

  always_ff @(posedge clk_i) begin
    element_valid_o  <= 1'b0;
    indirect_valid_o <= 1'b0;
    if (valid_i) begin
      automatic sort_key_t left = compute_sort_key(left_i, half_i, descending_i);
      if (merge_i) begin
        automatic sort_key_t right = compute_sort_key(right_i, half_i, descending_i);
        automatic logic unused_signaling = right.is_signaling;
        // The previous indirect_read_o holds the number of elements consumed from the left source.
        automatic logic [15:0] left_count = col_i == '0 ? '0 : indirect_read_o.from.col;
        automatic logic [15:0] right_count = col_i - left_count;
        automatic logic take_left = right_count == lengths_i[1] ||
                                    left_count != lengths_i[0] && left.order <= right.order;
        automatic logic [31:0] selected = take_left ? left_i : right_i;
        element_valid_o  <= 1'b1;
        element_o        <= '{1'b0, offset_i, 64'(selected)};
        indirect_valid_o <= col_i + 16'd1 != lengths_i[0] + lengths_i[1];
        indirect_read_o       <= '{source_select: '0, to: '{'0, col_i + 16'd1},
                                   from: '{'0, left_count + 16'(take_left)},
                                   other_col: right_count + 16'(!take_left)};
      end else begin
        if (col_i != '0 && previous_q > left.order) fault_o <= 1'b1;
        if (left.is_signaling) invalid_o <= 1'b1;
        previous_q <= left.order;
      end
    end
    if (clear_i) {fault_o, invalid_o} <= '0;
  end

endmodule
