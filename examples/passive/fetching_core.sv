// A core that fetches its own commands from a ROM, and so has no command port for a testbench to drive.
//   PTO_TOP  its tile unit, which has the port contract with a beat of 8 bytes and the read-back port
module fetching_core (
    input  logic         clk_i,
    input  logic         rst_ni,
    output logic         halted_o,
    output logic [3:0]   mem_req_valid_o,
    input  logic [3:0]   mem_req_ready_i,
    output logic [7:0]   mem_req_op_o,
    output logic [255:0] mem_req_addr_o,
    output logic [79:0]  mem_req_len_o,
    output logic [63:0]  mem_req_strb_o,
    output logic [255:0] mem_req_data_o,
    input  logic [3:0]   mem_rsp_valid_i,
    input  logic [255:0] mem_rsp_data_i
);
  // Each entry is cmd_kind_i, cmd_arg_i and the low half of cmd_data_i. `pto-cosim asm` prints the words.
  localparam int ProgramLength = 16;
  localparam logic [49:0] Program[ProgramLength] = '{
      {2'd1, 16'h02f, 32'h00000400},  // a0 = 0x400, which is not mapped
      {2'd0, 16'd1, 32'hc8011181},  // BSTART.TLOAD U32
      {2'd0, 16'd0, 32'h000000bc},  // C.B.DIMI 2, ->lb0
      {2'd0, 16'd1, 32'h00010013},  // B.IOR [a0]
      {2'd0, 16'd1, 32'h0008ee13},  // B.IOT mask=1111, last, ->t<128B>
      {2'd0, 16'd1, 32'h00000001},  // BSTOP, which faults
      {2'd1, 16'h02f, 32'h00000080},  // a0 = 0x80
      {2'd0, 16'd1, 32'hc8019181},  // BSTART.VEC TADD, U32
      {2'd0, 16'd0, 32'h000000bc},  // C.B.DIMI 2, ->lb0
      {2'd0, 16'd1, 32'h0008ce93},  // B.IOT t#1, t#1, mask=1111, last, ->u<128B>
      {2'd0, 16'd1, 32'hc8111181},  // BSTART.TSTORE U32
      {2'd0, 16'd1, 32'h00010013},  // B.IOR [a0]
      {2'd0, 16'd1, 32'h01085e13},  // B.IOT u#1, mask=1111, last
      {2'd0, 16'd1, 32'h00000001},  // BSTOP
      {2'd2, 16'h000, 32'h0},  // release T#1
      {2'd2, 16'h010, 32'h0}  // release U#1
  };
  localparam int Iterations = 3;

  int issued_count_q, retired_count_q;
  logic cmd_valid_i, cmd_ready_o, ret_valid_o;
  logic [49:0] command;
  assign command = Program[issued_count_q%ProgramLength];
  assign cmd_valid_i = rst_ni && issued_count_q < Iterations * ProgramLength;
  assign halted_o = retired_count_q == Iterations * ProgramLength;

  always_ff @(posedge clk_i) begin
    issued_count_q <= rst_ni ? issued_count_q + int'(cmd_valid_i && cmd_ready_o) : 0;
    retired_count_q <= rst_ni ? retired_count_q + int'(ret_valid_o) : 0;
  end

  // The monitor is bound inside the tile unit, so its other outputs need no connection.
  // verilator lint_off PINMISSING
  `PTO_TOP u_tile_unit (
      .clk_i, .rst_ni, .cmd_valid_i, .cmd_ready_o, .ret_valid_o, .ret_ready_i(1'b1),
      // The tag is the address in the ROM.
      .cmd_tag_i(8'(4 * (issued_count_q % ProgramLength))),
      .cmd_kind_i(command[49:48]), .cmd_arg_i(command[47:32]), .cmd_data_i(64'(command[31:0])),
      .mem_req_valid_o, .mem_req_ready_i, .mem_req_op_o, .mem_req_addr_o, .mem_req_len_o,
      .mem_req_strb_o, .mem_req_data_o, .mem_rsp_valid_i, .mem_rsp_data_i,
      .peek_valid_i(1'b0), .peek_tile_i('0), .peek_offset_i('0)
  );
  // verilator lint_on PINMISSING
endmodule
