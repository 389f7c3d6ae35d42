// One clock cycle of pto_bench: drives the inputs, then logs the outputs and queues responses.

`define PTO_WRITE(format, value) $fwrite(log_file, format, value);
`define PTO_END_RECORD $fwrite(log_file, "\n");
`include "pto_records.svh"

// Each PE has a ring buffer of responses, and its mem_req_ready_i is low while the buffer is full.
localparam int ResponseQueueDepth = 8192;
bit [BeatBits-1:0] response_data[Pes*ResponseQueueDepth];
longint response_due_cycle[Pes*ResponseQueueDepth];
int responses_queued[Pes], responses_sent[Pes];

// ret_valid_o and mem_req_valid_o in the previous cycle.
bit previous_ret_valid;
bit [Pes-1:0] previous_req_valid;
// After a timeout, each ready is high for this many cycles, to detect a valid that depends on it.
localparam int DeadlockProbeCycles = 256;
// The cycle index of the deadlock probe, from 1, or 0 before a timeout.
int probe_cycle;

task automatic clear_channels;
  request_stalled = '0;
  retirement_stalled = 1'b0;
  {previous_ret_valid, previous_req_valid} = '0;
  probe_cycle = 0;
  for (int pe = 0; pe < Pes; pe++) responses_sent[pe] = responses_queued[pe];
endtask

function automatic bit is_idle();
  for (int pe = 0; pe < Pes; pe++) if (responses_sent[pe] != responses_queued[pe]) return 1'b0;
  if (u_backpressure.is_delaying_commands()) return 1'b0;
  return retired_count >= accepted_count && request_stalled == '0 && !retirement_stalled;
endfunction

// The mode is off with no command outstanding, since cmd_ready_o may then depend on a ready input.
function automatic bit is_ready_after_valid();
  return u_backpressure.ready_after_valid && accepted_count != retired_count;
endfunction

task automatic drive_inputs;
  bit [Pes-1:0] response_valid;
  logic [Pes*BeatBits-1:0] data;
  bit [14:0] slot;
  u_backpressure.draw_cycle();
  u_backpressure.apply_burst(accepted_count != retired_count);
  if (!command_driven && command_pending && u_backpressure.command_enable
      && accepted_count - retired_count < 16) begin
    {cmd_tag_i, cmd_kind_i, cmd_arg_i, cmd_data_i} = {8'(accepted_count), command};
    command_driven = 1'b1;
  end else if (!command_driven && cmd_valid_i) begin
    // Invert cmd_data_i when cmd_valid_i falls, so that a DUT that samples it late mismatches.
    cmd_data_i = ~cmd_data_i;
  end
  cmd_valid_i = command_driven;
  if (probe_cycle != 0) begin
    ret_ready_i = 1'b1;
    mem_req_ready_i = {Pes{probe_cycle > DeadlockProbeCycles}};
  end else if (is_ready_after_valid()) begin
    ret_ready_i = u_backpressure.retire_ready && previous_ret_valid;
    mem_req_ready_i = u_backpressure.memory_ready & previous_req_valid;
  end else begin
    ret_ready_i = u_backpressure.retire_ready;
    mem_req_ready_i = u_backpressure.memory_ready;
  end
  data = mem_rsp_data_i;
  for (int pe = 0; pe < Pes; pe++) begin
    slot = {2'(pe), 13'(responses_sent[pe])};
    response_valid[pe] = responses_sent[pe] != responses_queued[pe] && response_due_cycle[slot] <= cycle
        && !u_backpressure.delayed_response_pes[pe];
    if (responses_queued[pe] - responses_sent[pe] == ResponseQueueDepth) mem_req_ready_i[pe] = 1'b0;
    if (response_valid[pe]) begin
      data[BeatBits*pe+:BeatBits] = response_data[slot];
      responses_sent[pe] = responses_sent[pe] + 1;
      $fwrite(log_file, "%0d reply %0d %h\n", cycle, pe, response_data[slot]);
    end else if (mem_rsp_valid_i[pe]) begin
      data[BeatBits*pe+:BeatBits] = ~data[BeatBits*pe+:BeatBits];
    end
  end
  mem_rsp_valid_i = response_valid;
  mem_rsp_data_i = data;
endtask

task automatic accept_request(int pe, bit [1:0] op, bit [63:0] address);
  bit [BeatBits-1:0] data;
  bit [7:0] age;
  bit [15:0] strobe;
  bit [14:0] slot;
  bit [BeatBits-1:0] write_data, differing_bits;
  bit is_swap, is_written;
  is_swap = op == 2'd1 && mem_req_cas_o[pe];
  // Bits above a probe's 20-bit count are don't-care. Drive ones, to detect a DUT that uses them.
  data = '1;
  if (op[1]) data[19:0] = u_memory.count_permitted_bytes(address, mem_req_len_o[20*pe+:20], op[0]);
  if (op == 2'd0 || is_swap) begin
    for (int i = 0; i < Beat; i += 8) data[8*i+:64] = u_memory.read_word(address + 64'(i));
  end
  if (op == 2'd1) begin
    age = mem_req_tag_o[8*pe+:8] - 8'(retired_count);
    write_data = mem_req_data_o[BeatBits*pe+:BeatBits];
    is_written = 1'b1;
    if (is_swap) begin
      differing_bits = data ^ mem_req_cmp_o[BeatBits*pe+:BeatBits];
      for (int i = 0; i < 2 * Beat; i++) begin
        if (mem_req_strb_o[2*Beat*pe+i] && differing_bits[4*i+:4] != '0) is_written = 1'b0;
      end
    end
    for (int i = 0; i < Beat && is_written; i += 8) begin
      strobe = mem_req_strb_o[2*(Beat*pe+i)+:16];
      if (strobe != '0) begin
        u_memory.store_nibbles(retired_count + int'(age), pe, address + 64'(i), strobe, write_data[8*i+:64]);
      end
    end
  end
  if (op != 2'd1 || is_swap) begin
    slot = {2'(pe), 13'(responses_queued[pe])};
    response_data[slot] = data;
    response_due_cycle[slot] = cycle + 1 + longint'(u_backpressure.get_response_delay(pe));
    responses_queued[pe] = responses_queued[pe] + 1;
  end
  last_transfer_cycle = cycle;
endtask

`ifdef PTO_PEEK
task automatic sample_read_back;
  if (^peek_rsp_valid_o === 1'bx) abort_test("unknown", "peek_rsp_valid_o");
  if (peek_valid_i && ^peek_ready_o === 1'bx) abort_test("unknown", "peek_ready_o");
  if (peek_valid_i && peek_ready_o) begin
    $fwrite(log_file, "%0d peek %h %h\n", cycle, peek_tile_i, peek_offset_i);
    peek_pending = 1'b0;
    pending_peek_count++;
  end
  if (peek_rsp_valid_o) begin
    $fwrite(log_file, "%0d answer", cycle);
    `PTO_FIELD(peek_rsp_desc_o)
    for (int pe = 0; pe < Pes; pe++) begin
      `PTO_FIELD(peek_rsp_data_o[BeatBits*pe+:BeatBits])
    end
    $fwrite(log_file, "\n");
    peeked_bytes = peek_rsp_desc_o[31] === 1'b1 ? 64 << peek_rsp_desc_o[19:16] : 0;
    // Abort on an unexpected response, which would restart the timeout.
    if (pending_peek_count == 0) test_aborted = 1'b1;
    pending_peek_count--;
    last_progress_cycle = cycle;
  end
endtask
`endif

task automatic sample_deadlock_probe;
  if (ret_valid_o || mem_req_valid_o != '0 || tw_valid_o != '0) begin
    if (probe_cycle > DeadlockProbeCycles) abort_test("deadlock", "mem_req_ready_i");
    else abort_test("deadlock", "ret_ready_i");
  end
  if (probe_cycle == 2 * DeadlockProbeCycles) abort_test("hang", "transfer");
  probe_cycle++;
endtask

// The timeouts exclude the cycles of a burst.
task automatic sample_burst;
  bit [1:0] read_back_handshake;
  bit is_stalled, is_last_command, is_block_end;
  is_last_command = accepted_count - retired_count == 1 && !cmd_valid_i;
  is_block_end = ret_valid_o && ret_commit_o && ret_block_o == '0
      && (is_last_command || !u_backpressure.is_burst_armed());
`ifdef PTO_PEEK
  read_back_handshake = {peek_valid_i, peek_ready_o};
`else
  read_back_handshake = '0;
`endif
  u_backpressure.sample_burst({cmd_valid_i, cmd_ready_o}, {ret_valid_o, ret_ready_i},
                              {is_block_end, ret_ready_i}, read_back_handshake,
                              {mem_req_valid_o, mem_req_ready_i}, mem_req_op_o, is_stalled);
  last_transfer_cycle = last_transfer_cycle + longint'(is_stalled);
  last_progress_cycle = last_progress_cycle + longint'(is_stalled);
endtask

task automatic sample_outputs;
  if (u_backpressure.burst_count != 0) sample_burst();
  record_transfers();
  if (is_command_accepted) begin
    accepted_count++;
    {command_pending, command_driven} = '0;
  end
  for (int pe = 0; pe < Pes; pe++) begin
    if (tw_valid_o[pe]) begin
      if (tw_offset_o[18*pe+:18] > highest_offset) highest_offset = tw_offset_o[18*pe+:18];
      last_transfer_cycle = cycle;
    end
    if (accepted_request_pes[pe]) accept_request(pe, mem_req_op_o[2*pe+:2], mem_req_addr_o[64*pe+:64]);
  end
  if (ret_valid_o) begin
    // Abort on an unexpected retirement: `check` fails it, and it would restart the timeout.
    if (retired_count == accepted_count) test_aborted = 1'b1;
    if (ret_ready_i) retired_count++;
    last_progress_cycle = cycle;
  end
`ifdef PTO_PEEK
  sample_read_back();
`endif
  if (last_progress_cycle > last_transfer_cycle) last_transfer_cycle = last_progress_cycle;
  {previous_ret_valid, previous_req_valid} = {ret_valid_o, mem_req_valid_o};
  if (cycle - last_transfer_cycle > timeout_cycles) begin
    if (is_ready_after_valid() || u_backpressure.is_awaiting_valid) probe_cycle = 1;
    else abort_test("hang", "transfer");
  end
  if (cycle - last_progress_cycle > 16 * timeout_cycles) abort_test("hang", "retirement");
endtask
