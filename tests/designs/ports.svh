// The mandatory ports of a DUT, for a beat of `Beat` bytes.
    `include "control_ports.svh"
    ,
    output logic [3:0]   mem_req_valid_o,
    input  logic [3:0]   mem_req_ready_i,
    output logic [31:0]  mem_req_tag_o,
    output logic [7:0]   mem_req_op_o,
    output logic [7:0]   mem_req_order_o,
    output logic [255:0] mem_req_addr_o,
    output logic [79:0]  mem_req_len_o,
    output logic [8*Beat-1:0] mem_req_strb_o,
    output logic [32*Beat-1:0] mem_req_data_o,
    input  logic [3:0]   mem_rsp_valid_i,
    input  logic [32*Beat-1:0] mem_rsp_data_i
