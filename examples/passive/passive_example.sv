// A testbench that knows nothing of the model: a clock, a memory and a core that runs its own program.
// The `bind` statement adds all the checks.
module passive_example;
  localparam int MemoryBytes = 256;

  logic clk_i = 1'b0, rst_ni = 1'b0, halted_o;
  logic [3:0] mem_req_valid_o, mem_req_ready_i = '0, mem_rsp_valid_i = '0;
  logic [7:0] mem_req_op_o;
  logic [63:0] mem_req_strb_o;
  logic [79:0] mem_req_len_o;
  logic [255:0] mem_req_addr_o, mem_req_data_o, mem_rsp_data_i;
  fetching_core u_core (.*);

  bind `PTO_TOP pto_monitor #(.Beat(8)) u_monitor (.*);

  // Only the first MemoryBytes addresses are mapped. Another master increments one word every 100 cycles.
  logic [63:0] words[MemoryBytes/8];
  int cycle;
  always @(posedge clk_i) begin
    for (int pe = 0; pe < 4; pe++) begin
      automatic logic [1:0] op = mem_req_op_o[2*pe+:2];
      automatic logic [63:0] address = mem_req_addr_o[64*pe+:64];
      automatic logic is_accepted = rst_ni && mem_req_valid_o[pe] && mem_req_ready_i[pe];
      mem_rsp_valid_i[pe] <= is_accepted && op != 2'd1;
      if (!op[1]) mem_rsp_data_i[64*pe+:64] <= words[address[7:3]];
      else mem_rsp_data_i[64*pe+:64] <= address < 64'(MemoryBytes) ? 64'(mem_req_len_o[20*pe+:20]) : '0;
      // The program stores whole beats.
      if (is_accepted && op == 2'd1 && &mem_req_strb_o[16*pe+:16]) words[address[7:3]] <= mem_req_data_o[64*pe+:64];
    end
    mem_req_ready_i <= {4{cycle % 3 != 0}};
    if (cycle == 0) for (int i = 0; i < MemoryBytes / 8; i++) words[i] <= 64'h0101_0101_0101_0101 * 64'(i);
    else if (cycle % 100 == 0) words[16] <= words[16] + 1;
    cycle <= cycle + 1;
  end

  initial forever #5 clk_i = !clk_i;
  initial begin
    repeat (4) @(negedge clk_i);
    rst_ni = 1'b1;
    while (!halted_o && cycle < 10_000) @(negedge clk_i);
    $finish;
  end
endmodule
