// Samples a DUT's ports in one cycle: checks the handshakes, and writes a record of the log format for
// each transfer. The module that includes this file declares the ports, `cycle` and `test_aborted`,
// and defines PTO_WRITE(format, value), which appends to a record, and PTO_END_RECORD.

`define PTO_BEGIN_RECORD(keyword) \
  `PTO_WRITE("%0d", cycle) \
  `PTO_WRITE(" %0s", keyword)

// Appends `value` in hexadecimal, or in binary if it has an X or Z bit.
`define PTO_FIELD(value) \
  if (^(value) === 1'bx) begin `PTO_WRITE(" 'b%b", value) end \
  else begin `PTO_WRITE(" %h", value) end

// The payloads that were backpressured in the previous cycle, and must remain stable.
localparam int RequestBits = 2 + 8 + 2 + 64 + 2 * Beat + BeatBits + 1 + BeatBits;
localparam int RetirementBits = 8 + 4 + 64 + 1 + 5 + 16 + 384 + 7 + 32;
logic [RequestBits-1:0] previous_request[Pes];
logic [RetirementBits-1:0] previous_retirement;
bit [Pes-1:0] request_stalled;
bit retirement_stalled;

// The transfers that the latest call of `record_transfers` found.
bit is_command_accepted;
bit [Pes-1:0] accepted_request_pes;

// Records the test's first violation, which is `reason` with `detail`.
task automatic abort_test(string reason, string detail);
  if (!test_aborted) begin
    `PTO_BEGIN_RECORD(reason)
    `PTO_WRITE(" %0s", detail)
    `PTO_END_RECORD
  end
  test_aborted = 1'b1;
endtask

task automatic record_command;
  if (^cmd_ready_o === 1'bx) begin
    abort_test("unknown", "cmd_ready_o");
  end else if (cmd_ready_o) begin
    `PTO_BEGIN_RECORD("cmd")
    `PTO_FIELD(cmd_tag_i)
    `PTO_FIELD(cmd_kind_i)
    `PTO_FIELD(cmd_arg_i)
    `PTO_FIELD(cmd_data_i)
    `PTO_END_RECORD
    is_command_accepted = 1'b1;
  end
endtask

task automatic record_tile_write(int pe);
  `PTO_BEGIN_RECORD("tile")
  `PTO_WRITE(" %0d", pe)
  `PTO_FIELD(tw_tag_o[8*pe+:8])
  `PTO_FIELD(tw_destinations[2*pe+:2])
  `PTO_FIELD(tw_offset_o[18*pe+:18])
  `PTO_FIELD(tw_mask_o[Beat*pe+:Beat])
  `PTO_FIELD(tw_data_o[BeatBits*pe+:BeatBits])
  `PTO_END_RECORD
endtask

task automatic record_request(int pe, bit [1:0] op);
  string keyword;
  if (op[1]) keyword = "probe";
  else if (!op[0]) keyword = "read";
  else if (mem_req_cas_o[pe]) keyword = "cas";
  else keyword = "write";
  `PTO_BEGIN_RECORD(keyword)
  `PTO_WRITE(" %0d", pe)
  if (op[1]) begin
    `PTO_WRITE(" %0d", op[0])
  end else begin
    `PTO_FIELD(mem_req_tag_o[8*pe+:8])
    `PTO_FIELD(mem_req_order_o[2*pe+:2])
  end
  `PTO_FIELD(mem_req_addr_o[64*pe+:64])
  if (op[1]) begin
    `PTO_FIELD(mem_req_len_o[20*pe+:20])
  end else if (op[0]) begin
    `PTO_FIELD(mem_req_strb_o[2*Beat*pe+:2*Beat])
    `PTO_FIELD(mem_req_data_o[BeatBits*pe+:BeatBits])
    if (mem_req_cas_o[pe]) begin
      `PTO_FIELD(mem_req_cmp_o[BeatBits*pe+:BeatBits])
    end
  end
  `PTO_END_RECORD
endtask

task automatic sample_request(int pe);
  logic [1:0] op;
  logic [RequestBits-1:0] request;
  op = mem_req_op_o[2*pe+:2];
  // Only the ports that `op` uses must be stable.
  request = '0;
  request[65:0] = {op, mem_req_addr_o[64*pe+:64]};
  if (op[1]) request[85:66] = mem_req_len_o[20*pe+:20];
  else request[75:66] = {mem_req_tag_o[8*pe+:8], mem_req_order_o[2*pe+:2]};
  if (op == 2'd1) begin
    request[RequestBits-1:76] =
        {mem_req_cas_o[pe], mem_req_cas_o[pe] ? mem_req_cmp_o[BeatBits*pe+:BeatBits] : BeatBits'(0),
         mem_req_strb_o[2*Beat*pe+:2*Beat], mem_req_data_o[BeatBits*pe+:BeatBits]};
  end
  if (request_stalled[pe] && (!mem_req_valid_o[pe] || request !== previous_request[pe])) begin
    abort_test("unsteady", "mem_req_valid_o");
  end else if (^op === 1'bx) begin
    abort_test("unknown", "mem_req_op_o");
  end else if (op == 2'd1 && mem_req_cas_o[pe] === 1'bx) begin
    abort_test("unknown", "mem_req_cas_o");
  end else if (mem_req_ready_i[pe]) begin
    record_request(pe, op);
    accepted_request_pes[pe] = 1'b1;
  end
  request_stalled[pe] = !mem_req_ready_i[pe];
  previous_request[pe] = request;
endtask

task automatic sample_retirement;
  logic [RetirementBits-1:0] retirement;
  retirement = {39'd0, ret_tag_o, ret_outcome_o, ret_address_o, ret_commit_o, ret_flags_o,
                ret_block_o, ret_third_dest, ret_dest_o[255:0]};
`ifdef PTO_DECODED
  retirement[RetirementBits-1-:39] = {ret_form_o, ret_fields_o};
`endif
  if (!retirement_stalled) begin
    `PTO_BEGIN_RECORD("retire")
    `PTO_FIELD(ret_tag_o)
    `PTO_FIELD(ret_outcome_o)
    `PTO_FIELD(ret_address_o)
    `PTO_FIELD(ret_commit_o)
    `PTO_FIELD(ret_flags_o)
    `PTO_FIELD(ret_block_o)
    `PTO_FIELD(ret_dest_o[127:0])
    `PTO_FIELD(ret_dest_o[255:128])
    if (is_version_2) begin
      `PTO_FIELD(ret_third_dest)
    end
`ifdef PTO_DECODED
    `PTO_FIELD(ret_form_o)
    `PTO_FIELD(ret_fields_o)
`endif
    `PTO_END_RECORD
  end else if (!ret_valid_o || retirement !== previous_retirement) begin
    abort_test("unsteady", "ret_valid_o");
  end
  retirement_stalled = !ret_ready_i;
  previous_retirement = retirement;
endtask

// Records the command, the tile writes, the memory requests and the retirement of this cycle.
task automatic record_transfers;
  {is_command_accepted, accepted_request_pes} = '0;
  if (^tw_valid_o === 1'bx) abort_test("unknown", "tw_valid_o");
  if (^mem_req_valid_o === 1'bx) abort_test("unknown", "mem_req_valid_o");
  if (^ret_valid_o === 1'bx) abort_test("unknown", "ret_valid_o");
  if (cmd_valid_i) record_command();
  for (int pe = 0; pe < Pes; pe++) if (tw_valid_o[pe]) record_tile_write(pe);
  for (int pe = 0; pe < Pes; pe++) begin
    if (mem_req_valid_o[pe] || request_stalled[pe]) sample_request(pe);
  end
  if (ret_valid_o || retirement_stalled) sample_retirement();
endtask
