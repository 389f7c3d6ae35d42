// Converts one native memory channel to an AXI port that has only single beats, no ID and no error
// responses. It permits every probe. With +posted, a write is accepted before its response.
module axi_bridge (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        valid_i,
    output logic        ready_o,
    input  logic [1:0]  op_i,
    input  logic [63:0] address_i,
    input  logic [15:0] strobes_i,
    input  logic [63:0] data_i,
    output logic        response_valid_o,
    output logic [63:0] response_data_o,
    output logic        busy_o,
    output logic [63:0] axaddr,
    output logic        awvalid,
    input  logic        awready,
    output logic        wvalid,
    input  logic        wready,
    output logic [63:0] wdata,
    output logic [7:0]  wstrb,
    input  logic        bvalid,
    output logic        arvalid,
    input  logic        arready,
    input  logic        rvalid,
    input  logic [63:0] rdata
);
  typedef enum logic [1:0] {Idle, Read, Write, Done} state_e;
  state_e state_q;
  logic is_posted;
  initial is_posted = $test$plusargs("posted") != 0;

  assign ready_o = state_q == Done || state_q == Idle && valid_i && is_posted && op_i == 2'd1;
  assign busy_o = state_q == Write && is_posted;

  always_ff @(posedge clk_i) begin
    if (awready) awvalid <= 1'b0;
    if (wready) wvalid <= 1'b0;
    if (arready) arvalid <= 1'b0;
    response_valid_o <= state_q == Done && op_i != 2'd1;
    case (state_q)
      Idle: if (valid_i) begin
        {axaddr, wdata} <= {address_i, data_i};
        for (int i = 0; i < 8; i++) wstrb[i] <= strobes_i[2*i];
        response_data_o <= '1;
        if (op_i[1]) state_q <= Done;
        else if (op_i == 2'd0) {state_q, arvalid} <= {Read, 1'b1};
        else {state_q, awvalid, wvalid} <= {Write, 2'b11};
      end
      Read: if (rvalid) {state_q, response_data_o} <= {Done, rdata};
      Write: if (bvalid) state_q <= is_posted ? Idle : Done;
      default: state_q <= Idle;
    endcase
    if (!rst_ni) {state_q, awvalid, wvalid, arvalid, response_valid_o} <= {Idle, 4'd0};
  end
endmodule
