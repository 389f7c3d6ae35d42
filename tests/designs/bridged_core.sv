// The example DUT with an AXI port for each PE, as packed vectors with few optional signals.
// With +unordered, a request does not wait for the posted writes of other PEs.
module bridged_core #(
    localparam int Beat = 8
) (
    `include "control_ports.svh"
    ,
    output logic [3:0]         axi_awvalid_o,
    input  logic [3:0]         axi_awready_i,
    output logic [255:0]       axi_awaddr_o,
    output logic [3:0]         axi_wvalid_o,
    input  logic [3:0]         axi_wready_i,
    output logic [32*Beat-1:0] axi_wdata_o,
    output logic [4*Beat-1:0]  axi_wstrb_o,
    input  logic [3:0]         axi_bvalid_i,
    output logic [3:0]         axi_bready_o,
    output logic [3:0]         axi_arvalid_o,
    input  logic [3:0]         axi_arready_i,
    output logic [255:0]       axi_araddr_o,
    input  logic [3:0]         axi_rvalid_i,
    output logic [3:0]         axi_rready_o,
    input  logic [32*Beat-1:0] axi_rdata_i
);
  logic is_unordered;
  initial is_unordered = $test$plusargs("unordered") != 0;

  logic [3:0] valid, ready, response_valid, busy, is_earlier;
  logic [7:0] op;
  logic [31:0] tag, posted_tags_q;
  logic [255:0] address;
  logic [8*Beat-1:0] strobes;
  logic [32*Beat-1:0] data, response_data;
  mini_core u_core (
      .*,
      .mem_req_valid_o(valid), .mem_req_ready_i(ready), .mem_req_tag_o(tag), .mem_req_op_o(op),
      .mem_req_order_o(), .mem_req_addr_o(address), .mem_req_len_o(), .mem_req_strb_o(strobes),
      .mem_req_data_o(data), .mem_rsp_valid_i(response_valid), .mem_rsp_data_i(response_data),
      .peek_valid_i(1'b0), .peek_tile_i('0), .peek_offset_i('0), .peek_ready_o(), .peek_rsp_valid_o(),
      .peek_rsp_desc_o(), .peek_rsp_data_o()
  );

  assign {axi_araddr_o, axi_bready_o, axi_rready_o} = {axi_awaddr_o, 8'hff};
  for (genvar p = 0; p < 4; p++) begin : g_port
    always_ff @(posedge clk_i) if (ready[p]) posted_tags_q[8*p+:8] <= tag[8*p+:8];
    assign is_earlier[p] = busy[p] && posted_tags_q[8*p+:8] != tag[8*p+:8];
    axi_bridge u_bridge (
        .clk_i, .rst_ni, .valid_i(valid[p] && (is_unordered || is_earlier == 4'd0)), .ready_o(ready[p]),
        .op_i(op[2*p+:2]), .address_i(address[64*p+:64]), .strobes_i(strobes[2*Beat*p+:2*Beat]),
        .data_i(data[8*Beat*p+:8*Beat]), .response_valid_o(response_valid[p]),
        .response_data_o(response_data[8*Beat*p+:8*Beat]), .busy_o(busy[p]),
        .axaddr(axi_awaddr_o[64*p+:64]), .awvalid(axi_awvalid_o[p]),
        .awready(axi_awready_i[p]), .wvalid(axi_wvalid_o[p]), .wready(axi_wready_i[p]),
        .wdata(axi_wdata_o[8*Beat*p+:8*Beat]), .wstrb(axi_wstrb_o[Beat*p+:Beat]), .bvalid(axi_bvalid_i[p]),
        .arvalid(axi_arvalid_o[p]), .arready(axi_arready_i[p]), .rvalid(axi_rvalid_i[p]),
        .rdata(axi_rdata_i[8*Beat*p+:8*Beat])
    );
  end
endmodule
