// Wraps the example DUT, and injects the fault that +fault=NAME selects, so that all fault-detection
// tests share one build.
module faulty_core #(
    localparam int Beat = 8
) (
    `include "ports.svh"
    ,
    input  logic         peek_valid_i,
    output logic         peek_ready_o,
    input  logic [6:0]   peek_tile_i,
    input  logic [17:0]  peek_offset_i,
    output logic         peek_rsp_valid_o,
    output logic [127:0] peek_rsp_desc_o,
    output logic [255:0] peek_rsp_data_o
);
  string fault = "";
  initial void'($value$plusargs("fault=%s", fault));

  // The outputs of u_core, before fault injection.
  logic ret_valid, ret_ready, peek_valid;
  logic [7:0] contract;
  logic [3:0] ret_outcome, tw_valid, req_valid, req_ready;
  logic [4:0] ret_flags;
  logic [7:0] req_op, req_order;
  logic [15:0] ret_block;
  logic [31:0] tw_tag, tw_mask;
  logic [63:0] ret_address, req_strb;
  logic [71:0] tw_offset;
  logic [127:0] peek_desc;
  logic [255:0] ret_dest, tw_data, req_addr, req_data, peek_data;
  mini_core u_core (
      .*,
      .contract_o(contract), .mem_req_ready_i(req_ready), .peek_rsp_valid_o(peek_valid),
      .ret_valid_o(ret_valid), .ret_ready_i(ret_ready), .ret_outcome_o(ret_outcome),
      .ret_address_o(ret_address), .ret_flags_o(ret_flags), .ret_block_o(ret_block),
      .ret_dest_o(ret_dest), .tw_valid_o(tw_valid), .tw_tag_o(tw_tag), .tw_offset_o(tw_offset),
      .tw_mask_o(tw_mask), .tw_data_o(tw_data), .mem_req_valid_o(req_valid), .mem_req_op_o(req_op),
      .mem_req_order_o(req_order), .mem_req_addr_o(req_addr), .mem_req_strb_o(req_strb),
      .mem_req_data_o(req_data), .peek_rsp_desc_o(peek_desc), .peek_rsp_data_o(peek_data)
  );

  logic is_commit, is_add, is_subtract, repeated_q, odd_cycle_q;
  logic [15:0] block_q;  // The block that the current command would commit.
  logic [7:0] never_reset_q;
  assign is_commit = ret_valid && ret_commit_o;
  assign is_add = block_q[2:0] == 3'd5 && block_q[14:8] == 7'd0;
  assign is_subtract = block_q[2:0] == 3'd5 && block_q[14:8] == 7'd1;

  // Whether each port's ready or valid was high in the previous cycle.
  logic ret_ready_seen_q;
  logic [3:0] req_ready_seen_q;
  always_ff @(posedge clk_i) begin
    ret_ready_seen_q <= rst_ni && (ret_ready_i || ret_valid_o);
    req_ready_seen_q <= rst_ni ? mem_req_ready_i | mem_req_valid_o : '0;
  end

  // The length of the current stall of the kind that `fault` names. The DUT stops when it reaches `stall_limit`.
  int stall_limit = 0, stall_cycles_q, in_flight_q, outstanding_q;
  initial void'($value$plusargs("stall_limit=%d", stall_limit));
  logic is_stalled, has_command_q, has_peek_q, is_request_waiting;
  assign is_request_waiting = mem_req_valid_o[0] && !mem_req_ready_i[0];
  always_comb begin
    is_stalled = 1'b0;
    if (stall_limit != 0) begin
      if (fault == "long-command") is_stalled = has_command_q && in_flight_q == 0 && !cmd_valid_i;
      if (fault == "long-block") is_stalled = has_command_q && in_flight_q == 0 && !cmd_valid_i && block_q == '0;
      if (fault == "long-reset") is_stalled = !has_command_q && !cmd_valid_i;
      if (fault == "long-retire") is_stalled = ret_valid_o && !ret_ready_i;
      if (fault == "long-read") is_stalled = is_request_waiting && req_op[1:0] == 2'd0;
      if (fault == "long-write") is_stalled = is_request_waiting && req_op[1:0] == 2'd1;
      if (fault == "long-probe") is_stalled = is_request_waiting && req_op[1];
      if (fault == "long-response") is_stalled = outstanding_q != 0 && !mem_rsp_valid_i[0];
      if (fault == "long-read-back") is_stalled = has_peek_q && !peek_valid_i;
    end
  end
  always_ff @(posedge clk_i) begin
    stall_cycles_q <= is_stalled ? stall_cycles_q + 1 : 0;
    in_flight_q <= in_flight_q + int'(cmd_valid_i && cmd_ready_o) - int'(ret_valid_o && ret_ready_i);
    outstanding_q <= outstanding_q - int'(mem_rsp_valid_i[0])
        + int'(mem_req_valid_o[0] && mem_req_ready_i[0] && req_op[1:0] != 2'd1);
    has_command_q <= has_command_q || cmd_valid_i;
    has_peek_q <= has_peek_q || peek_valid_i;
    if (!rst_ni) {stall_cycles_q, in_flight_q, outstanding_q, has_command_q, has_peek_q} <= '0;
    else if (is_stalled && stall_cycles_q + 1 == stall_limit) $fatal(1, "stall_limit reached");
  end

  logic [63:0] power_up_q;
  always_ff @(posedge clk_i) begin
    power_up_q <= power_up_q;
    if (rst_ni && is_commit && (fault == "zeros" && power_up_q == '0 || fault == "ones" && power_up_q == '1)) begin
      $fatal(1, "uniform power-up state");
    end
  end

  // Set by a reset that comes while a memory request is valid, and never cleared.
  logic was_interrupted_q = 1'b0, had_request_q = 1'b0;
  always_ff @(posedge clk_i) begin
    had_request_q <= rst_ni && req_valid != '0;
    if (!rst_ni && had_request_q) was_interrupted_q <= 1'b1;
  end

  // A 16-cycle delay line of the tw_* outputs.
  logic [15:0][395:0] delayed_tile_writes_q;

  always_ff @(posedge clk_i) begin
    delayed_tile_writes_q <= {delayed_tile_writes_q[14:0], tw_valid, tw_tag, tw_offset, tw_mask, tw_data};
    never_reset_q <= never_reset_q;
    odd_cycle_q <= !odd_cycle_q;
    if (ret_valid && ret_ready_i) repeated_q <= !ret_ready;
    if (ret_valid && ret_ready) block_q <= ret_block;
    if (!rst_ni) {delayed_tile_writes_q, repeated_q, odd_cycle_q, block_q} <= '0;
  end

  always_comb begin
    {ret_valid_o, ret_ready, ret_outcome_o} = {ret_valid, ret_ready_i, ret_outcome};
    {ret_address_o, ret_flags_o, ret_block_o, ret_dest_o} = {ret_address, ret_flags, ret_block, ret_dest};
    {tw_valid_o, tw_tag_o, tw_offset_o, tw_mask_o, tw_data_o} = {tw_valid, tw_tag, tw_offset, tw_mask, tw_data};
    {mem_req_valid_o, mem_req_op_o, mem_req_order_o} = {req_valid, req_op, req_order};
    {mem_req_addr_o, mem_req_strb_o, mem_req_data_o} = {req_addr, req_strb, req_data};
    {peek_rsp_desc_o, peek_rsp_data_o} = {peek_desc, peek_data};
    {contract_o, req_ready, peek_rsp_valid_o} = {contract, mem_req_ready_i, peek_valid};

    if (fault == "retire-waits") ret_valid_o &= ret_ready_i;
    if (fault == "retire-waits-registered" && !ret_ready_seen_q) {ret_valid_o, ret_ready} = 2'b00;
    if (fault == "request-waits") mem_req_valid_o &= mem_req_ready_i;
    if (fault == "request-waits-registered") {mem_req_valid_o, req_ready} &= {2{req_ready_seen_q}};
    if (fault == "spurious-peek") peek_rsp_valid_o |= is_commit && is_add;
    if (fault == "immediate-peek") peek_rsp_valid_o = peek_valid_i && peek_ready_o;
    if (fault == "changing-contract") contract_o[1] = rst_ni && cmd_tag_i != '0;
    if (fault == "unreset-busy-flag") ret_flags_o[0] |= was_interrupted_q;
    if (fault == "wrong-bit" || fault == "two-bugs") tw_data_o[2*64+32] ^= is_add && tw_offset[2*18+:18] == 0;
    if (fault == "two-bugs") ret_flags_o[4] |= is_commit && is_subtract;
    if (fault == "power-up") tw_data_o[0] ^= is_add && never_reset_q[0];
    if (fault == "dropped-commit" && is_commit) {ret_valid_o, ret_ready} = 2'b01;
    if (fault == "repeated-commit" && is_commit) ret_ready = ret_ready_i && repeated_q;
    if (fault == "early-commit") {tw_valid_o, tw_tag_o, tw_offset_o, tw_mask_o, tw_data_o} = delayed_tile_writes_q[15];
    if (fault == "unselected-write" && tw_valid[0]) {tw_valid_o[3], tw_tag_o[31:24]} = {1'b1, tw_tag[7:0]};
    if (fault == "write-past-end") tw_offset_o[17] = 1'b1;
    if (fault == "stray-store") mem_req_strb_o[15:0] = '1;
    if (fault == "missing-store") mem_req_strb_o[0] = 1'b0;
    if (fault == "wrong-store") mem_req_data_o[0] ^= 1'b1;
    if (fault == "stray-read") mem_req_addr_o[20] ^= req_op[1:0] == 2'd0;
    if (fault == "ordering") mem_req_order_o[1] ^= 1'b1;
    if (fault == "faulted-store" && ret_valid && ret_outcome == 4'd6) begin
      {mem_req_valid_o[0], mem_req_op_o[1:0], mem_req_addr_o[63:0]} = {1'b1, 2'd1, 64'h1000};
    end
    if (fault == "faulted-publish") ret_dest_o[31] |= ret_outcome != 4'd0;
    if (fault == "faulted-flags") ret_flags_o[0] |= ret_outcome != 4'd0;
    if (fault == "fault-address") ret_address_o[2] ^= 1'b1;
    if (fault == "alignment-as-page" && ret_outcome == 4'd5) ret_outcome_o = 4'd6;
    if (fault == "unsupported" && is_commit) ret_outcome_o = 4'd8;
    if (fault == "open-block") ret_block_o[3] ^= ret_block != '0;
    if (fault == "descriptor") ret_dest_o[80] ^= 1'b1;
    if (fault == "unstable-retire") ret_address_o[0] ^= odd_cycle_q && ret_outcome == 4'd0;
    if (fault == "unstable-request") mem_req_data_o[63] ^= odd_cycle_q && !mem_req_ready_i[0];
    if (fault == "corrupt-storage") peek_rsp_data_o[64] ^= 1'b1;
    if (fault == "extra-tile") peek_rsp_desc_o[31] = 1'b1;
    if (fault == "stall" && is_commit && is_add) {ret_valid_o, ret_ready} = 2'b00;
    if (fault == "livelock" && is_commit && is_add) begin
      {ret_valid_o, ret_ready, mem_req_valid_o[0], mem_req_op_o[1:0]} = {3'b001, 2'd2};
    end
    // Not a fault: each byte that tw_mask does not select is written with random data.
    if (fault == "padding-garbage") begin
      for (int i = 0; i < 32; i++) if (!tw_mask[i]) tw_data_o[8*i+:8] = 8'ha5 ^ never_reset_q;
      tw_mask_o = '1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni && is_commit && is_add) begin
      if (fault == "finish") $finish;
      if (fault == "fatal") $fatal(1, "injected fatal");
      if (fault == "assertion") injected_a : assert (!is_add);
      if (fault == "spin") while ($c1("true")) $c("asm volatile(\"\");");
      if (fault == "crash") $c("std::abort();");
      if (fault == "exit") $c("std::exit(0);");
    end
  end

  final if (fault == "final-error") $error("injected error");
endmodule
