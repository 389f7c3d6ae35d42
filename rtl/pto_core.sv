// A PTO tile core with four PEs. docs/ports.md is the contract of these ports.
module pto_core
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_matrix_pkg::*;
  import pto_pkg::*;
#(
  // With FloatUnits = 0 there is no float arithmetic or conversion, and blocks that need either
  // retire as Unsupported.
  parameter bit FloatUnits = 1'b1,
  // With FlushToZero = 1 subnormal operands and tiny results are replaced by zero.
  parameter bit FlushToZero = 1'b0,
  // The size of each PE's multiply-accumulate array: 2, 4, 8, 16 or 32 rows, and 2, 4 or 8 columns.
  parameter int MatrixRows = 8,
  parameter int MatrixCols = 4
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  output logic [7:0]                   contract_o,
  input  logic [1:0]                   unit_disable_i,

  input  logic                         cmd_valid_i,
  output logic                         cmd_ready_o,
  input  logic [7:0]                   cmd_tag_i,
  input  logic [1:0]                   cmd_kind_i,
  input  logic [15:0]                  cmd_arg_i,
  input  logic [63:0]                  cmd_data_i,

  output logic                         ret_valid_o,
  input  logic                         ret_ready_i,
  output logic [7:0]                   ret_tag_o,
  output logic [3:0]                   ret_outcome_o,
  output logic [63:0]                  ret_address_o,
  output logic                         ret_commit_o,
  output logic [4:0]                   ret_flags_o,
  output logic [15:0]                  ret_block_o,
  output logic [NumSlots*128-1:0]      ret_dest_o,
  output logic [6:0]                   ret_form_o,
  output logic [31:0]                  ret_fields_o,

  output logic [NumPes-1:0]            tw_valid_o,
  output logic [NumPes*8-1:0]          tw_tag_o,
  output logic [NumPes*2-1:0]          tw_dest_o,
  output logic [NumPes*18-1:0]         tw_offset_o,
  output logic [NumPes*BeatBits/8-1:0] tw_mask_o,
  output logic [NumPes*BeatBits-1:0]   tw_data_o,

  output logic [NumPes-1:0]            mem_req_valid_o,
  input  logic [NumPes-1:0]            mem_req_ready_i,
  output logic [NumPes*8-1:0]          mem_req_tag_o,
  output logic [NumPes*2-1:0]          mem_req_op_o,
  output logic [NumPes*2-1:0]          mem_req_order_o,
  output logic [NumPes*64-1:0]         mem_req_addr_o,
  output logic [NumPes*20-1:0]         mem_req_len_o,
  output logic [NumPes*BeatBits/4-1:0] mem_req_strb_o,
  output logic [NumPes*BeatBits-1:0]   mem_req_data_o,
  output logic [NumPes-1:0]            mem_req_cas_o,
  output logic [NumPes*BeatBits-1:0]   mem_req_cmp_o,
  input  logic [NumPes-1:0]            mem_rsp_valid_i,
  input  logic [NumPes*BeatBits-1:0]   mem_rsp_data_i,

  input  logic                         peek_valid_i,
  output logic                         peek_ready_o,
  input  logic [6:0]                   peek_tile_i,
  input  logic [17:0]                  peek_offset_i,
  output logic                         peek_rsp_valid_o,
  output logic [127:0]                 peek_rsp_desc_o,
  output logic [NumPes*BeatBits-1:0]   peek_rsp_data_o
);

  retirement_t retirement;
  block_t      block;
  logic        job_valid, job_ready;
  job_t        job;
  matrix_job_t matrix_job;
  source_t    matrix_sources[NumRoles];
  job_result_t result;
  peek_t       peek;

  // No command uses cmd_arg_i[15:9], and peek_offset_i is aligned to a beat.
  logic [11:0] unused_inputs;
  assign unused_inputs = {cmd_arg_i[15:9], peek_offset_i[4:0]};

  // test_enable opens every clock gate. The port contract has no scan ports, so it is tied low
  // here; connect it to the scan enable when inserting scan chains.
  logic test_enable;
  assign test_enable = 1'b0;

  assign contract_o = 8'd2;
  assign ret_tag_o = retirement.tag;
  assign ret_outcome_o = retirement.outcome;
  assign ret_address_o = retirement.address;
  assign ret_commit_o = retirement.commit;
  assign ret_flags_o = retirement.flags;
  assign ret_block_o = 16'(block);
  assign ret_form_o = retirement.form;
  assign ret_fields_o = retirement.fields;

  // All the registers of the matrix unit, in control and in the datapath, share one gated clock.
  logic matrix_clk;

  pto_clock_gate u_matrix_gate (
    .clk_i, .rst_ni, .test_enable_i(test_enable), .clk_o(matrix_clk),
    .enable_i(block.kind == BlockMatrix)
  );

`ifndef SYNTHESIS
  always_ff @(posedge matrix_clk) begin
    if (rst_ni && !test_enable) matrix_clock_stops_when_idle: assert (block.kind == BlockMatrix);
  end
`endif

  pto_control #(
    .FloatUnits(FloatUnits)
  ) u_control (
    .clk_i,
    .matrix_clk_i (matrix_clk),
    .rst_ni,
    .test_enable_i(test_enable),
    .unit_disable_i,
    .cmd_valid_i,
    .cmd_ready_o,
    .cmd_i        ({cmd_tag_i, cmd_kind_i, cmd_arg_i[8:0], cmd_data_i}),
    .ret_valid_o,
    .ret_ready_i,
    .ret_o        (retirement),
    .ret_dest_o,
    .ret_block_o  (block),
    .job_valid_o  (job_valid),
    .job_ready_i  (job_ready),
    .job_o        (job),
    .matrix_job_o (matrix_job),
    .matrix_sources_o(matrix_sources),
    .result_i     (result),
    .peek_valid_i,
    .peek_ready_o,
    .peek_tile_i,
    .peek_beat_i  (peek_offset_i[17:5]),
    .peek_o       (peek)
  );

  pto_datapath #(
    .FloatUnits(FloatUnits),
    .FlushToZero(FlushToZero),
    .MatrixRows(MatrixRows),
    .MatrixCols(MatrixCols)
  ) u_datapath (
    .clk_i,
    .matrix_clk_i (matrix_clk),
    .rst_ni,
    .test_enable_i(test_enable),
    .job_valid_i  (job_valid),
    .job_ready_o  (job_ready),
    .job_i        (job),
    .matrix_job_i (matrix_job),
    .matrix_sources_i(matrix_sources),
    .result_o     (result),
    .tw_valid_o,
    .tw_tag_o,
    .tw_dest_o,
    .tw_offset_o,
    .tw_mask_o,
    .tw_data_o,
    .mem_req_valid_o,
    .mem_req_ready_i,
    .mem_req_tag_o,
    .mem_req_op_o,
    .mem_req_order_o,
    .mem_req_addr_o,
    .mem_req_len_o,
    .mem_req_strb_o,
    .mem_req_data_o,
    .mem_req_cas_o,
    .mem_req_cmp_o,
    .mem_rsp_valid_i,
    .mem_rsp_data_i,
    .peek_valid_i (peek.valid),
    .peek_shared_i(peek.shared),
    .peek_name_i  (peek.name),
    .peek_beat_i  (peek.beat),
    .peek_desc_i  (peek.descriptor),
    .peek_rsp_valid_o,
    .peek_rsp_desc_o,
    .peek_rsp_data_o
  );

endmodule
