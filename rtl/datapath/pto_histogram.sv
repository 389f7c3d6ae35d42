// THISTOGRAM. ActPrefix iterates over 256 rows of the filter, clearing bins_q and loading prefix_q
// for a U32 source. ActHistogram counts one row, then writes the cumulative sums and clears bins_q.
module pto_histogram
  import pto_pass_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        prefix_i,  // 1 for ActPrefix, 0 for ActHistogram
  input  logic        half_i,    // 1 for U16, 0 for U32
  input  logic [1:0]  byte_i,

  input  logic        valid_i,
  output logic        ready_o,
  input  logic [7:0]  row_i,
  input  logic        last_i,  // value_i is the last element of its row
  input  offset_t     offset_i,
  input  logic [31:0] value_i,
  input  logic [7:0]  filter_i,  // the filter byte for row_i

  output logic        element_valid_o,
  output element_t    element_o
);

  logic [15:0] bins_q[256];
  logic [23:0] prefix_q;
  logic        summing_q;
  logic [7:0]  bin_q;
  logic [15:0] sum_q;
  offset_t     start_q;

  assign ready_o = !summing_q;

  always_ff @(posedge clk_i) begin
    element_valid_o <= summing_q;
    if (summing_q || valid_i) begin
      automatic logic [7:0]  bin = summing_q ? bin_q : prefix_i ? row_i : value_i[8*byte_i+:8];
      automatic logic [15:0] count = bins_q[bin];
      if (summing_q) begin
        automatic logic [15:0] sum = sum_q + count;
        element_o <= '{1'b0, start_q + 21'({bin_q, 5'b0}), 64'(sum)};
        sum_q     <= sum;
        summing_q <= !(&bin_q);
        bin_q     <= bin_q + 8'd1;
        count = '0;
      end else if (prefix_i) begin
        if (row_i < 8'd3) prefix_q <= {prefix_q[15:0], filter_i};
        count = '0;
      end else begin
        // value_i is counted if its bytes above byte_i equal the filter's.
        automatic logic [23:0] mismatch_bits = half_i ? {16'b0, value_i[15:8] ^ filter_i}
                                                      : value_i[31:8] ^ prefix_q;
        count += 16'(mismatch_bits >> {byte_i, 3'b0} == '0);
        summing_q <= last_i;
        start_q   <= offset_i;
        bin_q     <= '0;
        sum_q     <= '0;
      end
      bins_q[bin] <= count;
    end
    if (!rst_ni) summing_q <= 1'b0;
  end

endmodule
