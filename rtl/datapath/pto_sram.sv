// A synchronous memory, to be replaced with a technology's macros (see docs/design.md). read_data_o
// holds until the port's next read, and a read of the address being written returns the old word.
// write_mask_i has an enable for each bit. written_o has the whole updated word, from the cycle
// after write_i.
module pto_sram #(
  parameter  int Width = 32,
  parameter  int Depth = 32,
  parameter  int Reads = 1,
  localparam int AddrBits = $clog2(Depth)
) (
  input  logic                           clk_i,

  input  logic [Reads-1:0]               read_i,
  input  logic [Reads-1:0][AddrBits-1:0] read_addr_i,
  output logic [Reads-1:0][Width-1:0]    read_data_o,

  input  logic                           write_i,
  input  logic [AddrBits-1:0]            write_addr_i,
  input  logic [Width-1:0]               write_mask_i,
  input  logic [Width-1:0]               write_data_i,
  output logic [Width-1:0]               written_o
);

  logic [Width-1:0] words_q[Depth];

  for (genvar r = 0; r < Reads; r++) begin : gen_read
    always_ff @(posedge clk_i) begin
      if (read_i[r]) read_data_o[r] <= words_q[read_addr_i[r]];
    end
  end

  always_ff @(posedge clk_i) begin
    if (write_i) begin
      automatic logic [Width-1:0] word;
      word = words_q[write_addr_i] & ~write_mask_i | write_data_i & write_mask_i;
      words_q[write_addr_i] <= word;
      written_o <= word;
    end
  end

endmodule
