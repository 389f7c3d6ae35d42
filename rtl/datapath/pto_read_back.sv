// Reads a beat of a tile through read port 0 of each tile store, while no job is running.
module pto_read_back
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
(
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic               test_enable_i,  // see pto_clock_gate
  // local_busy_o and shared_busy_o enable the clocks of the PEs and of the Shared pool.
  output logic               local_busy_o,
  output logic               shared_busy_o,

  input  logic               valid_i,
  input  logic               shared_i,
  input  name_t              name_i,
  input  logic [12:0]        beat_i,
  input  logic [127:0]       desc_i,

  output logic               read_o,
  output name_t              name_o,
  output logic [12:0]        beat_o,
  input  beat_t              local_data_i[NumPes],
  input  beat_t              shared_data_i,

  output logic               rsp_valid_o,
  output logic [127:0]       rsp_desc_o,
  output beat_t [NumPes-1:0] rsp_data_o
);

  // Index 0 is the request register; indices 1 and 2 match the tile stores' two read stages.
  logic [2:0]        valid_q, shared_q;
  logic [2:0][127:0] desc_q;
  logic              gated_clk;

  assign read_o        = valid_q[0];
  assign local_busy_o  = |(valid_q[1:0] & ~shared_q[1:0]);
  assign shared_busy_o = |(valid_q[1:0] & shared_q[1:0]);

  pto_clock_gate u_gate (
    .clk_i, .rst_ni, .test_enable_i, .enable_i(valid_i || |valid_q || rsp_valid_o),
        .clk_o(gated_clk)
  );

  always_ff @(posedge gated_clk) begin
    name_o <= name_i;
    beat_o <= beat_i;
    {rsp_valid_o, valid_q} <= rst_ni ? {valid_q, valid_i} : '0;
    {rsp_desc_o, desc_q}   <= {desc_q, desc_i};
    shared_q   <= {shared_q[1:0], shared_i};
    rsp_data_o <= {local_data_i[3], local_data_i[2], local_data_i[1],
                   shared_q[2] ? shared_data_i : local_data_i[0]};
  end

`ifndef SYNTHESIS
  peek_response_follows_request: assert property (@(posedge gated_clk) disable iff (!rst_ni)
      rsp_valid_o |-> $past(valid_i, 4));
`endif

endmodule
