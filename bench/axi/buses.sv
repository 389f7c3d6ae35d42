// Two AXI buses with no logic. cocotb drives both ends of each.
`define AXI_BUS(name) \
  input logic name``_awvalid, name``_awready, name``_awlock, name``_wvalid, name``_wready, name``_wlast, \
  input logic name``_bvalid, name``_bready, name``_arvalid, name``_arready, name``_arlock, \
  input logic name``_rvalid, name``_rready, name``_rlast, \
  input logic [1:0] name``_awburst, name``_arburst, name``_bresp, name``_rresp, \
  input logic [2:0] name``_awsize, name``_arsize, name``_awid, name``_arid, name``_bid, name``_rid, \
  input logic [3:0] name``_awcache, name``_arcache, \
  input logic [7:0] name``_awlen, name``_arlen, \
  input logic [31:0] name``_awaddr, name``_araddr, \
  input logic [DataBytes-1:0] name``_wstrb, \
  input logic [8*DataBytes-1:0] name``_wdata, name``_rdata

module buses #(
    parameter int DataBytes = 8
) (
    input logic clk,
    `AXI_BUS(ours),
    `AXI_BUS(theirs)
);
endmodule
