// Grants an AXI channel to one PE at a time, in round-robin order. A grant holds until its request
// falls.
module axi_arbiter (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic [3:0] request_i,
    output logic [1:0] grant_o
);
  always_ff @(posedge clk_i) begin
    if (!rst_ni) grant_o <= 2'd0;
    else if (!request_i[grant_o]) grant_o <= grant_o + 2'd1;
  end
endmodule
