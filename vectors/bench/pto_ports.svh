// The signals of the port contract (docs/ports.md), and the DUT instance.
//   PTO_TOP      the DUT's top module, with its parameters if it needs any
//   PTO_BEAT     its beat width in bytes
//   PTO_DECODED  define it if the DUT has ret_form_o and ret_fields_o
//   PTO_PEEK     define it if the DUT has the read-back port
// The DUT may have version 1 or 2 of the contract, with or without the optional ports of version 2.
localparam int Pes = 4;
localparam int Beat = `PTO_BEAT;
localparam int BeatBits = 8 * Beat;

logic clk_i = 1'b0, rst_ni = 1'b0;
logic [7:0] contract_o;

logic cmd_valid_i = 1'b0, cmd_ready_o;
logic [7:0] cmd_tag_i = '0;
logic [1:0] cmd_kind_i = '0;
logic [15:0] cmd_arg_i = '0;
logic [63:0] cmd_data_i = '0;

logic ret_valid_o, ret_ready_i = 1'b0, ret_commit_o;
logic [7:0] ret_tag_o;
logic [3:0] ret_outcome_o;
logic [63:0] ret_address_o;
logic [4:0] ret_flags_o;
logic [15:0] ret_block_o;
logic [255:0] ret_dest_o;
logic [127:0] ret_third_dest;

logic [Pes-1:0] tw_valid_o;
// Two bits for each PE, in both versions.
logic [Pes*2-1:0] tw_destinations;
logic [Pes*8-1:0] tw_tag_o;
logic [Pes*18-1:0] tw_offset_o;
logic [Pes*Beat-1:0] tw_mask_o;
logic [Pes*BeatBits-1:0] tw_data_o;

logic [Pes-1:0] mem_req_valid_o, mem_req_ready_i = '0, mem_rsp_valid_i = '0;
logic [Pes*8-1:0] mem_req_tag_o;
logic [Pes*2-1:0] mem_req_op_o, mem_req_order_o;
logic [Pes*64-1:0] mem_req_addr_o;
logic [Pes*20-1:0] mem_req_len_o;
logic [Pes*2*Beat-1:0] mem_req_strb_o;
logic [Pes*BeatBits-1:0] mem_req_data_o, mem_rsp_data_i = '0;

// A DUT without these ports of version 2 leaves them unconnected.
// verilator lint_off UNDRIVEN
// verilator lint_off UNUSED
logic [1:0] unit_disable_i = '0;
tri0 [Pes-1:0] mem_req_cas_o;
wire [Pes*BeatBits-1:0] mem_req_cmp_o;
// verilator lint_on UNDRIVEN
// verilator lint_on UNUSED

`ifdef PTO_DECODED
logic [6:0] ret_form_o;
logic [31:0] ret_fields_o;
`endif

`ifdef PTO_PEEK
logic peek_valid_i = 1'b0, peek_ready_o, peek_rsp_valid_o;
logic [6:0] peek_tile_i = '0;
logic [17:0] peek_offset_i = '0;
logic [127:0] peek_rsp_desc_o;
logic [Pes*BeatBits-1:0] peek_rsp_data_o;
`endif

// The widths of ret_dest_o and tw_dest_o depend on the version, so they are read by hierarchical name.
// verilator lint_off PINCONNECTEMPTY
`PTO_TOP u_dut (.ret_dest_o(), .tw_dest_o(), .*);
// verilator lint_on PINCONNECTEMPTY

wire is_version_2 = $bits(u_dut.ret_dest_o) == 384;
wire [Pes*2-1:0] tw_dest_bits = (Pes * 2)'(u_dut.tw_dest_o);
assign {ret_third_dest, ret_dest_o} = 384'(u_dut.ret_dest_o);
assign tw_destinations = is_version_2 ? tw_dest_bits
    : {1'b0, tw_dest_bits[3], 1'b0, tw_dest_bits[2], 1'b0, tw_dest_bits[1], 1'b0, tw_dest_bits[0]};
