// Wraps the example DUT as a core that was not built for the port contract: other port names, an
// active-high reset, 40-bit addresses and two configuration inputs. A test omits an optional group
// of ports by not mapping it, so that all tests share one build.
module renamed_core (
    input  logic         core_clk,
    input  logic         core_rst,
    input  logic         fetch_enable,
    input  logic [95:0]  boot__key,
    output logic [7:0]   version,

    input  logic         cmd_vld,
    output logic         cmd_rdy,
    input  logic [7:0]   cmd_tag,
    input  logic [1:0]   cmd_kind,
    input  logic [15:0]  cmd_arg,
    input  logic [63:0]  cmd_dat,

    output logic         retire_vld,
    input  logic         retire_rdy,
    output logic [7:0]   retire_tag,
    output logic [3:0]   retire_outcome,
    output logic [39:0]  retire_addr,
    output logic         retire_commit,
    output logic [4:0]   retire_flags,
    output logic [15:0]  retire_block,
    output logic [255:0] retire_dst,

    output logic [3:0]   tw_vld,
    output logic [31:0]  tw_tag,
    output logic [3:0]   tw_dst,
    output logic [71:0]  tw_ofs,
    output logic [31:0]  tw_msk,
    output logic [255:0] tw_dat,

    output logic [3:0]   memReqVld,
    input  logic [3:0]   memReqRdy,
    output logic [31:0]  memReqTag,
    output logic [7:0]   memReqOp,
    output logic [7:0]   memReqOrder,
    output logic [159:0] memReqAddr,
    output logic [79:0]  memReqLen,
    output logic [63:0]  memReqStrb,
    output logic [255:0] memReqData,
    input  logic [3:0]   memRespVld,
    input  logic [255:0] memRespData,

    input  logic         peek_vld,
    output logic         peek_rdy,
    input  logic [6:0]   peek_tile,
    input  logic [17:0]  peek_ofs,
    output logic         peek_resp_vld,
    output logic [127:0] peek_resp_desc,
    output logic [255:0] peek_resp_dat
);
  initial if (boot__key != 96'h8000_0000_0000_0001_0000_00ff) $fatal(1, "boot__key is wrong");

  logic [63:0] fault_address;
  logic [255:0] addresses;
  logic core_ready;
  assign cmd_rdy = core_ready && fetch_enable;
  assign retire_addr = fault_address[39:0];
  for (genvar p = 0; p < 4; p++) assign memReqAddr[40*p+:40] = addresses[64*p+:40];

  mini_core u_core (
      .clk_i(core_clk), .rst_ni(!core_rst), .contract_o(version),
      .cmd_valid_i(cmd_vld && fetch_enable), .cmd_ready_o(core_ready), .cmd_tag_i(cmd_tag),
      .cmd_kind_i(cmd_kind), .cmd_arg_i(cmd_arg), .cmd_data_i(cmd_dat),
      .ret_valid_o(retire_vld), .ret_ready_i(retire_rdy), .ret_tag_o(retire_tag),
      .ret_outcome_o(retire_outcome), .ret_address_o(fault_address), .ret_commit_o(retire_commit),
      .ret_flags_o(retire_flags), .ret_block_o(retire_block), .ret_dest_o(retire_dst),
      .tw_valid_o(tw_vld), .tw_tag_o(tw_tag), .tw_dest_o(tw_dst), .tw_offset_o(tw_ofs),
      .tw_mask_o(tw_msk), .tw_data_o(tw_dat),
      .mem_req_valid_o(memReqVld), .mem_req_ready_i(memReqRdy), .mem_req_tag_o(memReqTag),
      .mem_req_op_o(memReqOp), .mem_req_order_o(memReqOrder), .mem_req_addr_o(addresses),
      .mem_req_len_o(memReqLen), .mem_req_strb_o(memReqStrb), .mem_req_data_o(memReqData),
      .mem_rsp_valid_i(memRespVld), .mem_rsp_data_i(memRespData),
      .peek_valid_i(peek_vld), .peek_ready_o(peek_rdy), .peek_tile_i(peek_tile),
      .peek_offset_i(peek_ofs), .peek_rsp_valid_o(peek_resp_vld), .peek_rsp_desc_o(peek_resp_desc),
      .peek_rsp_data_o(peek_resp_dat)
  );
endmodule
