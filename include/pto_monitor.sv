// A passive checker to bind to a core with the port contract (docs/passive.md). It drives nothing.
//   bind my_core pto_monitor #(.Beat(32)) u_monitor (.*);
//
//   PTO_DECODED       define it if the core has ret_form_o and ret_fields_o
//   PTO_CAS           define it if the core has mem_req_cas_o and mem_req_cmp_o
//   PTO_UNIT_DISABLE  define it if the core has unit_disable_i
//   PTO_NO_DPI        define it to write only the log, for `pto-cosim check --trace`
module pto_monitor #(
    // The beat width in bytes, and the version of the port contract.
    parameter int Beat = 32,
    parameter int Version = 1,
    // Set these to 0 for the ports that the core does not have, and tie those ports to zero.
    parameter bit HasTap = 1'b1,
    parameter bit HasFaultAddress = 1'b1,
    parameter bit HasDescriptors = 1'b1,
    // The core's TOML file, the vector file for a mismatch, and the log. An empty name selects no
    // file. The plusargs +pto_config=, +pto_dump= and +pto_log= override them.
    parameter string Config = "",
    parameter string Dump = "pto-mismatch.csv",
    parameter string Log = "",
    localparam int Pes = 4,
    localparam int BeatBits = 8 * Beat
) (
    input logic clk_i, rst_ni,
    input logic cmd_valid_i, cmd_ready_o,
    input logic [7:0] cmd_tag_i,
    input logic [1:0] cmd_kind_i,
    input logic [15:0] cmd_arg_i,
    input logic [63:0] cmd_data_i,

    input logic ret_valid_o, ret_ready_i, ret_commit_o,
    input logic [7:0] ret_tag_o,
    input logic [3:0] ret_outcome_o,
    input logic [63:0] ret_address_o,
    input logic [4:0] ret_flags_o,
    input logic [15:0] ret_block_o,
    input logic [128*(Version+1)-1:0] ret_dest_o,
`ifdef PTO_DECODED
    input logic [6:0] ret_form_o,
    input logic [31:0] ret_fields_o,
`endif
`ifdef PTO_UNIT_DISABLE
    input logic [1:0] unit_disable_i,
`endif
`ifdef PTO_CAS
    input logic [Pes-1:0] mem_req_cas_o,
    input logic [Pes*BeatBits-1:0] mem_req_cmp_o,
`endif

    input logic [Pes-1:0] tw_valid_o,
    input logic [Pes*8-1:0] tw_tag_o,
    input logic [Pes*Version-1:0] tw_dest_o,
    input logic [Pes*18-1:0] tw_offset_o,
    input logic [Pes*Beat-1:0] tw_mask_o,
    input logic [Pes*BeatBits-1:0] tw_data_o,

    input logic [Pes-1:0] mem_req_valid_o, mem_req_ready_i, mem_rsp_valid_i,
    input logic [Pes*8-1:0] mem_req_tag_o,
    input logic [Pes*2-1:0] mem_req_op_o, mem_req_order_o,
    input logic [Pes*64-1:0] mem_req_addr_o,
    input logic [Pes*20-1:0] mem_req_len_o,
    input logic [Pes*2*Beat-1:0] mem_req_strb_o,
    input logic [Pes*BeatBits-1:0] mem_req_data_o, mem_rsp_data_i
);
  // verilator lint_off BLKSEQ
  // verilator lint_off UNUSED
`ifndef PTO_UNIT_DISABLE
  wire [1:0] unit_disable_i = '0;
`endif
`ifndef PTO_CAS
  wire [Pes-1:0] mem_req_cas_o = '0;
  wire [Pes*BeatBits-1:0] mem_req_cmp_o = '0;
`endif
`ifdef PTO_DECODED
  localparam bit HasDecoded = 1'b1;
`else
  localparam bit HasDecoded = 1'b0;
`endif
  wire is_version_2 = Version == 2;
  wire [127:0] ret_third_dest = 128'(ret_dest_o >> 256);
  wire [Pes*2-1:0] tw_destinations;
  for (genvar pe = 0; pe < Pes; pe++) begin : gen_destinations
    assign tw_destinations[2*pe+:2] = 2'(tw_dest_o[Version*pe+:Version]);
  end

  longint cycle;
  bit test_aborted, is_in_reset, has_been_reset;
  logic [1:0] disabled_units;
  string record, config_path = Config, dump_path = Dump, log_path = Log;
  int log_file;

`ifndef PTO_NO_DPI
  import pto_model_pkg::*;
  chandle checker_handle;
  // The first status that was not 0. The library repeats it for every later call.
  int checker_status;
`endif

  function automatic void end_record();
    if (log_file != 0) $fwrite(log_file, "%0s\n", record);
`ifndef PTO_NO_DPI
    if (checker_status == 0) begin
      checker_status = pto_check_record(checker_handle, record);
      if (checker_status != 0) $error("%0s", pto_error());
    end
`endif
    record = "";
  endfunction

  `undef PTO_WRITE
  `undef PTO_END_RECORD
  `define PTO_WRITE(format, value) record = {record, $sformatf(format, value)};
  `define PTO_END_RECORD end_record();
  `include "pto_records.svh"

  initial begin
    void'($value$plusargs("pto_config=%s", config_path));
    void'($value$plusargs("pto_dump=%s", dump_path));
    void'($value$plusargs("pto_log=%s", log_path));
`ifdef PTO_NO_DPI
    if (log_path == "") $fatal(1, "pto_monitor has no DPI, so it needs +pto_log=FILE");
`else
    checker_handle = pto_checker_new(
        Version, Beat, int'({!HasDescriptors, !HasFaultAddress, !HasTap, HasDecoded}), config_path, dump_path);
    if (checker_handle == null) $fatal(1, "%0s", pto_error());
`endif
    if (log_path != "") begin
      log_file = $fopen(log_path, "w");
      if (log_file == 0) $fatal(1, "cannot write %0s", log_path);
      $fwrite(log_file, "pto-log %0d\ndesign %m\nports %0d", Version, Beat);
      if (HasDecoded) $fwrite(log_file, " decoded");
      if (!HasTap) $fwrite(log_file, " no-tap");
      if (!HasFaultAddress) $fwrite(log_file, " no-address");
      if (!HasDescriptors) $fwrite(log_file, " no-dest");
      $fwrite(log_file, "\ntest trace\n");
    end
  end

  always @(posedge clk_i) begin
    if (rst_ni !== 1'b1) begin
      is_in_reset |= rst_ni === 1'b0;
      disabled_units = unit_disable_i;
      {request_stalled, retirement_stalled} = '0;
    end else if (is_in_reset || has_been_reset) begin
      if (is_in_reset) begin
        `PTO_BEGIN_RECORD("disable")
        `PTO_FIELD(disabled_units)
        `PTO_END_RECORD
        `PTO_BEGIN_RECORD("reset")
        `PTO_WRITE(" %0d", Version)
        `PTO_END_RECORD
        {is_in_reset, has_been_reset} = 2'b01;
      end
      for (int pe = 0; pe < Pes; pe++) begin
        if (mem_rsp_valid_i[pe]) begin
          `PTO_BEGIN_RECORD("reply")
          `PTO_WRITE(" %0d", pe)
          `PTO_FIELD(mem_rsp_data_i[BeatBits*pe+:BeatBits])
          `PTO_END_RECORD
        end
      end
      if (^cmd_valid_i === 1'bx) abort_test("unknown", "cmd_valid_i");
      record_transfers();
    end
    cycle++;
  end

  final begin
    `PTO_BEGIN_RECORD("done")
    `PTO_END_RECORD
    if (log_file != 0) begin
      $fwrite(log_file, "end 1\n");
      $fclose(log_file);
    end
`ifndef PTO_NO_DPI
    if (checker_status != 0) $fatal(1, "%m: FAIL");
    else $display("%m: PASS: %0s", pto_checker_summary(checker_handle));
    pto_checker_free(checker_handle);
`endif
  end
  // verilator lint_on UNUSED
  // verilator lint_on BLKSEQ
endmodule
