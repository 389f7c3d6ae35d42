// The backpressure generator. It draws one xoshiro256++ number per cycle, like the lockstep
// testbench, so a test with a `seed` row has the same stalls in both.
module pto_bench_stalls;
  // Each bit is 0 if its channel stalls in the current cycle.
  bit command_enable, retire_ready;
  bit [3:0] memory_ready;
  // If set, each ready is low unless its valid was high in the previous cycle.
  bit ready_after_valid;

  bit [63:0] s0, s1, s2, s3;
  bit [15:0] delays;
  // The stall probabilities, in units of 1/256.
  bit [7:0] command_threshold, retire_threshold, memory_threshold;
  int max_latency;

  // The burst settings of a `stalls` row. `burst_count` is 0 if the test has no bursts.
  localparam int BurstCommand = 0, BurstReset = 1, BurstRetire = 2, BurstRead = 3, BurstWrite = 4;
  localparam int BurstProbe = 5, BurstResponse = 6, BurstReadBack = 7, BurstBlock = 8;
  int burst_kind, burst_cycles, burst_spread, burst_every, burst_count;
  bit [3:0] burst_pes;
  // The bursts so far, the transfers that pass before the next is armed, and the rest of the current one.
  int started_count, skip_count, remaining_cycles;
  // The PEs whose waiting request is not of the kind to stall.
  bit [3:0] exempt_pes;
  // The state of the current cycle. `is_awaiting_valid`: a ready is low until its valid starts a burst.
  bit has_command_in_flight, is_awaiting_valid, is_read_back_paused;
  bit [3:0] delayed_response_pes;

  // Returns output `index` of the SplitMix64 generator that is seeded with `value`.
  function automatic bit [63:0] compute_splitmix64(bit [63:0] value, bit [63:0] index);
    bit [63:0] z;
    z = value + index * 64'h9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 64'hbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 64'h94d049bb133111eb;
    return z ^ (z >> 31);
  endfunction

  task automatic set_seed(bit [63:0] value);
    s0 = compute_splitmix64(value, 1);
    s1 = compute_splitmix64(value, 2);
    s2 = compute_splitmix64(value, 3);
    s3 = compute_splitmix64(value, 4);
  endtask

  task automatic set_rates(int command_percent, int retire_percent, int memory_percent, int latency);
    command_threshold = 8'(command_percent * 256 / 100);
    retire_threshold = 8'(retire_percent * 256 / 100);
    memory_threshold = 8'(memory_percent * 256 / 100);
    max_latency = latency;
    ready_after_valid = 1'b0;
    burst_count = 0;
    started_count = 0;
    remaining_cycles = 0;
  endtask

  function automatic bit is_backpressure_burst();
    return burst_kind >= BurstRetire && burst_kind <= BurstProbe;
  endfunction

  function automatic bit is_burst_armed();
    return skip_count == 0 && remaining_cycles == 0 && started_count < burst_count;
  endfunction

  function automatic bit is_delaying_commands();
    return remaining_cycles > 0 &&
        (burst_kind == BurstCommand || burst_kind == BurstBlock || burst_kind == BurstReset);
  endfunction

  task automatic start_burst;
    remaining_cycles = burst_cycles + started_count % burst_spread;
    skip_count = burst_every;
    started_count++;
  endtask

  task automatic record_transfer;
    if (is_burst_armed() && !is_backpressure_burst()) start_burst();
    if (skip_count > 0) skip_count--;
  endtask

  // Ends the current burst at a reset of the DUT.
  task automatic record_reset;
    remaining_cycles = 0;
    exempt_pes = '0;
    if (burst_kind == BurstReset) record_transfer();
  endtask

  // Disables the handshakes that a burst stalls in the current cycle. Call this after `draw_cycle`.
  task automatic apply_burst(bit is_in_flight);
    has_command_in_flight = is_in_flight;
    is_awaiting_valid = is_backpressure_burst() && is_burst_armed() && is_in_flight;
    {is_read_back_paused, delayed_response_pes} = '0;
    // One command is in flight at a time, so that no later command opens a block before the burst.
    if (burst_kind == BurstBlock && is_burst_armed() && is_in_flight) command_enable = 1'b0;
    if (remaining_cycles > 0 || is_awaiting_valid) begin
      case (burst_kind)
        BurstCommand, BurstBlock, BurstReset: command_enable = 1'b0;
        BurstRetire: retire_ready = 1'b0;
        BurstResponse: delayed_response_pes = burst_pes;
        BurstReadBack: is_read_back_paused = 1'b1;
        default: memory_ready = memory_ready & (~burst_pes | (is_awaiting_valid ? exempt_pes : 4'd0));
      endcase
    end
  endtask

  // Advances the bursts by one cycle. Each handshake is {valid, ready}. `is_stalled` is set if the cycle
  // counted toward a burst's length.
  task automatic sample_burst(bit [1:0] command_handshake, bit [1:0] retire_handshake,
                              bit [1:0] block_handshake,
                              bit [1:0] read_back_handshake, bit [7:0] request_handshake,
                              bit [7:0] request_ops, output bit is_stalled);
    bit [3:0] valid, ready, selected_ops;
    is_stalled = remaining_cycles > 0 && !(is_delaying_commands() && has_command_in_flight);
    if (remaining_cycles == 0 && started_count < burst_count) begin
      {valid, ready, selected_ops} = '0;
      case (burst_kind)
        BurstCommand: {valid[0], ready[0]} = command_handshake;
        BurstBlock: {valid[0], ready[0]} = block_handshake;
        BurstRetire: {valid[0], ready[0]} = retire_handshake;
        BurstReadBack: {valid[0], ready[0]} = read_back_handshake;
        BurstRead: selected_ops = 4'b0001;
        BurstWrite: selected_ops = 4'b0010;
        BurstProbe: selected_ops = 4'b1100;
        BurstResponse: selected_ops = 4'b1101;
        default: ;
      endcase
      if (selected_ops != '0) begin
        {valid, ready} = request_handshake & {burst_pes, 4'hf};
        exempt_pes = valid & ~ready;
        for (int pe = 0; pe < 4; pe++) valid[pe] = valid[pe] && selected_ops[request_ops[2*pe+:2]];
        exempt_pes = exempt_pes & ~valid;
      end
      is_stalled = is_backpressure_burst() && is_burst_armed() && (valid & ~ready) != '0;
      if (is_stalled) start_burst();
      else if ((valid & ready) != '0) record_transfer();
    end
    if (is_stalled) remaining_cycles--;
  endtask

  task automatic draw_cycle;
    bit [63:0] random_bits, shifted;
    random_bits = s0 + s3;
    random_bits = {random_bits[40:0], random_bits[63:41]} + s0;
    shifted = s1 << 17;
    s2 = s2 ^ s0;
    s3 = s3 ^ s1;
    s1 = s1 ^ s2;
    s0 = s0 ^ s3;
    s2 = s2 ^ shifted;
    s3 = {s3[18:0], s3[63:19]};
    command_enable = random_bits[7:0] >= command_threshold;
    retire_ready = random_bits[15:8] >= retire_threshold;
    for (int pe = 0; pe < 4; pe++) memory_ready[pe] = random_bits[16+8*pe+:8] >= memory_threshold;
    delays = random_bits[63:48];
  endtask

  // Returns the additional latency, in cycles, of the response to the current request of `pe`.
  function automatic int get_response_delay(int pe);
    return int'(delays[4*pe+:4]) * (max_latency + 1) / 16;
  endfunction
endmodule
