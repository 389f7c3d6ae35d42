// Adapts the example DUT to a beat of `Beat` bytes, and omits the optional ports.
module wide_core #(
    parameter int Beat = 128
) (
    `include "ports.svh"
);
  localparam int OffsetBits = $clog2(Beat);

  logic [31:0] tw_mask;
  logic [63:0] req_strb;
  logic [71:0] tw_offset;
  logic [255:0] tw_data, req_addr, req_data, rsp_data;
  mini_core u_core (
      .*,
      .tw_offset_o(tw_offset), .tw_mask_o(tw_mask), .tw_data_o(tw_data), .mem_req_addr_o(req_addr),
      .mem_req_strb_o(req_strb), .mem_req_data_o(req_data), .mem_rsp_data_i(rsp_data),
      .peek_valid_i(1'b0), .peek_tile_i('0), .peek_offset_i('0), .peek_ready_o(), .peek_rsp_valid_o(),
      .peek_rsp_desc_o(), .peek_rsp_data_o()
  );

  for (genvar pe = 0; pe < 4; pe++) begin : g_pe
    // The offset of u_core's 8-byte beat within the wide beat. It is 0 for a probe.
    logic [OffsetBits-1:0] tile_byte_offset, byte_offset, byte_offsets_q[64];
    logic [5:0] request_index_q, response_index_q;
    assign tile_byte_offset = tw_offset[18*pe+:OffsetBits];
    assign byte_offset = mem_req_op_o[2*pe+1] ? '0 : req_addr[64*pe+:OffsetBits];

    assign tw_offset_o[18*pe+:18] = tw_offset[18*pe+:18] - 18'(tile_byte_offset);
    assign tw_mask_o[Beat*pe+:Beat] = Beat'(tw_mask[8*pe+:8]) << tile_byte_offset;
    assign tw_data_o[8*Beat*pe+:8*Beat] = {Beat / 8{tw_data[64*pe+:64]}};
    assign mem_req_addr_o[64*pe+:64] = req_addr[64*pe+:64] - 64'(byte_offset);
    assign mem_req_strb_o[2*Beat*pe+:2*Beat] = (2 * Beat)'(req_strb[16*pe+:16]) << 2 * byte_offset;
    assign mem_req_data_o[8*Beat*pe+:8*Beat] = {Beat / 8{req_data[64*pe+:64]}};
    assign rsp_data[64*pe+:64] = mem_rsp_data_i[8*Beat*pe+8*byte_offsets_q[response_index_q]+:64];

    always_ff @(posedge clk_i) begin
      if (mem_req_valid_o[pe] && mem_req_ready_i[pe] && mem_req_op_o[2*pe+:2] != 2'd1) begin
        byte_offsets_q[request_index_q] <= byte_offset;
        request_index_q <= request_index_q + 6'd1;
      end
      if (mem_rsp_valid_i[pe]) response_index_q <= response_index_q + 6'd1;
      if (!rst_ni) {request_index_q, response_index_q} <= '0;
    end
  end
endmodule
