// The example DUT behind a register slice on each memory channel, so that its stores are posted.
// +fault=NAME injects a fault, and +fault=no-probes answers every probe inside the wrapper. The probe
// length has another name, so that a TOML file decides whether the design has probes.
module posted_core #(
    localparam int Beat = 8
) (
    `include "control_ports.svh"
    ,
    output logic [3:0]   mem_req_valid_o,
    input  logic [3:0]   mem_req_ready_i,
    output logic [31:0]  mem_req_tag_o,
    output logic [7:0]   mem_req_op_o,
    output logic [7:0]   mem_req_order_o,
    output logic [255:0] mem_req_addr_o,
    output logic [79:0]  span,
    output logic [63:0]  mem_req_strb_o,
    output logic [255:0] mem_req_data_o,
    input  logic [3:0]   mem_rsp_valid_i,
    input  logic [255:0] mem_rsp_data_i
);
  string fault = "";
  logic answers_probes, loses_write, delays_writes;
  initial begin
    void'($value$plusargs("fault=%s", fault));
    answers_probes = fault == "no-probes";
    loses_write = fault == "lost-write";
    delays_writes = fault == "late-write";
  end

  logic [3:0] valid, ready, response_valid;
  logic [7:0] op, order;
  logic [31:0] tag;
  logic [63:0] strobes;
  logic [79:0] length;
  logic [255:0] address, data, response_data;
  mini_core u_core (
      .*,
      .mem_req_valid_o(valid), .mem_req_ready_i(ready), .mem_req_tag_o(tag), .mem_req_op_o(op),
      .mem_req_order_o(order), .mem_req_addr_o(address), .mem_req_len_o(length),
      .mem_req_strb_o(strobes), .mem_req_data_o(data), .mem_rsp_valid_i(response_valid),
      .mem_rsp_data_i(response_data), .peek_valid_i(1'b0), .peek_tile_i('0), .peek_offset_i('0),
      .peek_ready_o(), .peek_rsp_valid_o(), .peek_rsp_desc_o(), .peek_rsp_data_o()
  );

  for (genvar p = 0; p < 4; p++) begin : g_channel
    logic [175:0] request, slice_q, delayed_q;
    logic is_valid_q, is_free, is_local_probe, is_write, is_delayed_q, answers_q;
    logic [7:0] delay_q;
    assign request = {tag[8*p+:8], op[2*p+:2], order[2*p+:2], address[64*p+:64], length[20*p+:20],
                      strobes[16*p+:16], data[64*p+:64]};
    assign {mem_req_tag_o[8*p+:8], mem_req_op_o[2*p+:2], mem_req_order_o[2*p+:2], mem_req_addr_o[64*p+:64],
            span[20*p+:20], mem_req_strb_o[16*p+:16], mem_req_data_o[64*p+:64]} = slice_q;
    assign mem_req_valid_o[p] = is_valid_q;
    assign is_free = !is_valid_q || mem_req_ready_i[p];
    assign is_local_probe = answers_probes && op[2*p+1];
    assign is_write = op[2*p+:2] == 2'd1;
    // With late-write, a write waits in a second register for 255 cycles, or until the next write.
    assign ready[p] = is_free && !(is_delayed_q && (is_write || delay_q == 8'd0));
    assign response_valid[p] = mem_rsp_valid_i[p] || answers_q;
    assign response_data[64*p+:64] = answers_q ? '1 : mem_rsp_data_i[64*p+:64];

    always_ff @(posedge clk_i) begin
      answers_q <= valid[p] && ready[p] && is_local_probe;
      if (delay_q != 8'd0) delay_q <= delay_q - 8'd1;
      if (is_free) begin
        is_valid_q <= valid[p] && !is_local_probe
            && !(is_write && (delays_writes || loses_write && address[64*p+3+:2] == 2'd1));
        slice_q <= request;
        if (is_delayed_q && (valid[p] && is_write || delay_q == 8'd0)) begin
          {is_valid_q, slice_q, is_delayed_q} <= {1'b1, delayed_q, 1'b0};
        end else if (delays_writes && valid[p] && ready[p] && is_write) begin
          {is_delayed_q, delayed_q, delay_q} <= {1'b1, request, 8'd255};
        end
      end
      if (!rst_ni) {is_valid_q, is_delayed_q, answers_q} <= '0;
    end
  end
endmodule
