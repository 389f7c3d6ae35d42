// Drives a vector file into a DUT, and logs every transfer on its ports for `pto-cosim check`.
// It has no scoreboard. docs/other-simulators.md describes the defines, plusargs and log format.
//
// Inputs change at the falling edge, outputs are sampled just before the rising edge, and the tests
// advance at the rising edge, so no result depends on a simulator's order of events.
module pto_bench;
  `include "pto_ports.svh"
  `define PTO_QUOTE(text) `"text`"

  localparam int ResetCycles = 4;
  // Idle cycles at the end of a test, which detect a late or duplicate transfer.
  localparam int DrainCycles = 64;

  pto_bench_vectors u_vectors ();
  pto_bench_memory u_memory ();
  pto_bench_stalls u_backpressure ();

  int log_file;
  longint timeout_cycles = 1_000_000;
  bit [63:0] default_seed = 1;
  bit [1:0] always_disabled_units;

  // The state of the current test.
  longint cycle, last_transfer_cycle, last_progress_cycle;
  int accepted_count, retired_count;
  bit in_reset = 1'b1, test_aborted, has_timing_config;
  // Whether the test's first reset has occurred. It follows the rows that configure the test.
  bit has_started;
  bit [17:0] highest_offset;
  // The cycle in which a `preempt` row's reset is due, and the length of the next reset.
  localparam longint NoPreemption = 64'h7fff_ffff_ffff_ffff;
  longint preempt_cycle;
  int reset_cycles;
  // The next command's kind, argument and data.
  bit [81:0] command;
  bit command_pending, command_driven;
  // The start address of a `mem` row whose `at` cell is empty.
  bit [63:0] next_address;
`ifdef PTO_PEEK
  // The next read-back request's tile and offset.
  bit [24:0] peek_request;
  bit peek_pending;
  // `peeked_bytes` is the tile size in the latest response, or 0 if the tile does not exist.
  int pending_peek_count, peeked_bytes;
`endif

  `include "pto_bench_cycle.svh"

  initial begin
    // An asynchronous reset behind a closed clock gate needs a falling edge. A four-state simulator
    // gets it from X, so that checks that are conditional on rst_ni ignore the power-up state.
`ifdef VERILATOR
    #5 rst_ni = 1'b1;
`else
    #5 rst_ni = 1'bx;
`endif
    #5;
    forever begin
      clk_i = 1'b0;
      rst_ni = !in_reset;
      if (!in_reset) drive_inputs();
      else {cmd_valid_i, mem_rsp_valid_i} = '0;
`ifdef PTO_PEEK
      {peek_valid_i, peek_tile_i, peek_offset_i} =
          {peek_pending && !u_backpressure.is_read_back_paused, peek_request};
`endif
      #4;
      if (!in_reset && probe_cycle != 0) sample_deadlock_probe();
      else if (!in_reset) sample_outputs();
      cycle++;
      #1 clk_i = 1'b1;
      #5;
    end
  end

  task automatic wait_until_idle;
    while (!is_idle() && !test_aborted && cycle < preempt_cycle) @(posedge clk_i);
  endtask

  task automatic apply_reset;
    in_reset = 1'b1;
    repeat (reset_cycles) @(posedge clk_i);
    // Discard the commands and the transfers that were in flight.
    {command_pending, command_driven} = '0;
    retired_count = accepted_count;
    clear_channels();
    u_memory.undo_stores();
    preempt_cycle = NoPreemption;
    reset_cycles = ResetCycles;
    in_reset = 1'b0;
    u_backpressure.record_reset();
    last_transfer_cycle = cycle;
    last_progress_cycle = cycle;
    $fwrite(log_file, "%0d reset", cycle);
    `PTO_FIELD(contract_o)
    $fwrite(log_file, "\n");
  endtask

  task automatic send_command(bit [1:0] kind, bit [15:0] arg, bit [63:0] data);
    command = {kind, arg, data};
    command_pending = 1'b1;
    while (command_pending && !test_aborted && cycle < preempt_cycle) @(posedge clk_i);
  endtask

  task automatic run_map_row;
    bit [63:0] base, size;
    u_vectors.require_hex();
    base = u_vectors.value;
    u_vectors.read_hex();
    size = u_vectors.value;
    u_vectors.read_word();
    case (u_vectors.word)
      "none": u_memory.map_region(base, size, 2'b00);
      "r": u_memory.map_region(base, size, 2'b01);
      "w": u_memory.map_region(base, size, 2'b10);
      "rw": u_memory.map_region(base, size, 2'b11);
      default: u_vectors.report_error("invalid permission: expected r, w, rw or none");
    endcase
  endtask

  task automatic run_mem_row;
    int byte_count;
    if (u_vectors.at != '0) begin
      u_vectors.require_hex();
      next_address = u_vectors.value;
    end
    do begin
      u_vectors.read_hex();
      if (u_vectors.word_length % 2 != 0) u_vectors.report_error("a word has an odd digit count");
      byte_count = u_vectors.word_length / 2 - 1;
      u_memory.write_bytes(next_address, byte_count, u_vectors.value);
      next_address = next_address + 64'(byte_count);
    end while (u_vectors.is_in_cell());
  endtask

  // Reads the burst settings of a `stalls` row, after the key `burst`.
  task automatic read_burst_settings;
    int cycles, spread, skip, every, count;
    u_vectors.read_word();
    case (u_vectors.word)
      "command": u_backpressure.burst_kind = u_backpressure.BurstCommand;
      "block": u_backpressure.burst_kind = u_backpressure.BurstBlock;
      "reset": u_backpressure.burst_kind = u_backpressure.BurstReset;
      "retire": u_backpressure.burst_kind = u_backpressure.BurstRetire;
      "read": u_backpressure.burst_kind = u_backpressure.BurstRead;
      "write": u_backpressure.burst_kind = u_backpressure.BurstWrite;
      "probe": u_backpressure.burst_kind = u_backpressure.BurstProbe;
      "response": u_backpressure.burst_kind = u_backpressure.BurstResponse;
      "read-back": u_backpressure.burst_kind = u_backpressure.BurstReadBack;
      default: u_vectors.report_error("unknown kind of burst");
    endcase
    u_vectors.read_key("pe");
    u_vectors.read_word();
    case (u_vectors.word)
      "all": u_backpressure.burst_pes = '1;
      "0", "1", "2", "3": u_backpressure.burst_pes = 4'd1 << u_vectors.word[1:0];
      default: u_vectors.report_error("invalid `pe=`: expected all, 0, 1, 2 or 3");
    endcase
    u_vectors.read_setting("cycles", 65535, cycles);
    u_vectors.read_setting("spread", 65535, spread);
    u_vectors.read_setting("skip", 65535, skip);
    u_vectors.read_setting("every", 65535, every);
    u_vectors.read_setting("count", 65535, count);
    if (cycles == 0 || spread == 0 || every == 0 || count == 0) begin
      u_vectors.report_error("`cycles=`, `spread=`, `every=` and `count=` must be at least 1");
    end
    u_backpressure.burst_cycles = cycles;
    u_backpressure.burst_spread = spread;
    u_backpressure.skip_count = skip;
    u_backpressure.burst_every = every;
    u_backpressure.burst_count = count;
  endtask

  // Applies a `seed`, `stalls` or `powerup` row. The first such row clears the default timing.
  task automatic run_timing_row;
    int command_percent, retire_percent, memory_percent, latency;
    bit ready_after_valid;
    if (accepted_count != 0) begin
      u_vectors.report_error("the testbench needs this row above the test's first command");
    end
    if (!has_timing_config) begin
      u_backpressure.set_seed(0);
      u_backpressure.set_rates(0, 0, 0, 0);
    end
    has_timing_config = 1'b1;
    if (u_vectors.kind == "seed") begin
      u_vectors.read_hex();
      u_backpressure.set_seed(u_vectors.value);
    end else if (u_vectors.kind == "stalls") begin
      u_vectors.read_setting("command", 99, command_percent);
      u_vectors.read_setting("retire", 99, retire_percent);
      u_vectors.read_setting("memory", 99, memory_percent);
      u_vectors.read_setting("latency", 255, latency);
      u_backpressure.set_rates(command_percent, retire_percent, memory_percent, latency);
      u_vectors.read_optional_word();
      if (u_vectors.word == "burst") begin
        read_burst_settings();
        u_vectors.read_optional_word();
      end
      u_vectors.read_ready_setting(ready_after_valid);
      u_backpressure.ready_after_valid = ready_after_valid;
    end
  endtask

  // Schedules the reset that interrupts the commands after this row.
  task automatic run_preempt_row;
    int delay, length;
    u_vectors.read_setting("after", 65535, delay);
    u_vectors.read_setting("length", 65535, length);
    if (length < ResetCycles) u_vectors.report_error("`length` is below the minimum of 4");
    u_memory.is_journaling = 1'b1;
    preempt_cycle = cycle + longint'(delay);
    reset_cycles = length;
  endtask

  task automatic run_disable_row;
    if (has_started) u_vectors.report_error("`disable` must be the test's first stimulus row");
    do begin
      u_vectors.read_word();
      case (u_vectors.word)
        "matrix": unit_disable_i[0] = 1'b1;
        "indexed": unit_disable_i[1] = 1'b1;
        default: u_vectors.report_error("invalid unit: expected matrix or indexed");
      endcase
    end while (u_vectors.is_in_cell());
  endtask

  task automatic start_test;
    if (!has_started) begin
      if (is_version_2) $fwrite(log_file, "%0d disable %h\n", cycle, unit_disable_i);
      apply_reset();
    end
    has_started = 1'b1;
  endtask

  task automatic run_row;
    int number;
    case (u_vectors.kind)
      "map", "mem", "preempt", "reset", "insn", "gpr", "release", "abort": start_test();
      default: ;
    endcase
    case (u_vectors.kind)
      "disable": run_disable_row();
      "seed", "stalls", "powerup": run_timing_row();
      "map", "mem", "preempt", "reset": begin
        if (u_memory.is_journaling && u_vectors.kind != "reset") begin
          u_vectors.report_error("only commands are allowed between `preempt` and `reset`");
        end
        wait_until_idle();
        if (u_vectors.kind == "map") run_map_row();
        else if (u_vectors.kind == "mem") run_mem_row();
        else if (u_vectors.kind == "preempt") run_preempt_row();
        else if (!test_aborted) apply_reset();
      end
      "insn": begin
        u_vectors.read_hex();
        if (u_vectors.word_length % 4 != 2) begin
          u_vectors.report_error("a command has 4, 8, 12 or 16 digits");
        end
        send_command(2'd0, 16'(u_vectors.word_length / 4 - 1), u_vectors.value);
      end
      "gpr": begin
        number = u_vectors.parse_register();
        if (number < 0) u_vectors.report_error("unknown register");
        u_vectors.read_hex();
        send_command(2'd1, {12'(number), u_vectors.pes == '0 ? 4'hf : u_vectors.pes}, u_vectors.value);
      end
      "release": begin
        number = u_vectors.parse_local_tile();
        if (number < 0) u_vectors.report_error("expected a Local tile, from T#1 to N#16");
        send_command(2'd2, 16'(number), '0);
      end
      "abort": send_command(2'd3, '0, '0);
      default: ;  // `pto-cosim check` compares the expectation rows.
    endcase
  endtask

`ifdef PTO_PEEK
  // Reads `tile` up to `highest_offset`, since the test has defined no byte above that offset.
  task automatic read_tile(bit [6:0] tile);
    peeked_bytes = Beat;
    for (int offset = 0; offset < peeked_bytes && offset <= int'(highest_offset); offset += Beat) begin
      peek_request = {tile, 18'(offset)};
      peek_pending = 1'b1;
      // Wait for the response at offset 0, which sets `peeked_bytes`.
      while ((peek_pending || offset == 0 && pending_peek_count > 0) && !test_aborted) @(posedge clk_i);
    end
    while (pending_peek_count > 0 && !test_aborted) @(posedge clk_i);
  endtask

  // Reads each hand up to its first empty entry, then every Shared register.
  task automatic read_back_tiles;
    for (int tile = 0; tile < 128; tile++) begin
      read_tile(7'(tile));
      if (tile < 64 && peeked_bytes == 0) tile = tile | 15;
    end
  endtask
`endif

  task automatic begin_test;
    $fwrite(log_file, "test %0s\n", u_vectors.name);
    accepted_count = 0;
    retired_count = 0;
    highest_offset = '0;
    reset_cycles = ResetCycles;
    {test_aborted, has_timing_config, has_started} = '0;
`ifdef PTO_PEEK
    peek_pending = 1'b0;
    pending_peek_count = 0;
`endif
    u_memory.clear_memory();
    u_backpressure.set_seed(default_seed++);
    u_backpressure.set_rates(10, 10, 25, 4);
    // The reset falls before unit_disable_i changes.
    in_reset = 1'b1;
    @(posedge clk_i);
    cycle = 0;
    unit_disable_i = always_disabled_units;
  endtask

  task automatic end_test;
    start_test();
    wait_until_idle();
`ifdef PTO_PEEK
    read_back_tiles();
`endif
    for (int i = 0; i < DrainCycles && !test_aborted; i++) @(posedge clk_i);
    wait_until_idle();
    $fwrite(log_file, "%0d done\n", cycle);
    $fflush(log_file);
  endtask

  initial begin
    string vectors_path, log_path;
    bit [8*201-1:0] name;
    int test_count;
    if (!$value$plusargs("vectors=%s", vectors_path) || !$value$plusargs("log=%s", log_path)) begin
      $fatal(1, "usage: +vectors=FILE.csv +log=FILE [+seed=N] [+patience=CYCLES] [+unit_disable=MASK]");
    end
    if (log_path == vectors_path) $fatal(1, "+log would overwrite the vectors");
    if ($value$plusargs("seed=%d", default_seed)) $display("Stall seed: %0d", default_seed);
    if ($value$plusargs("patience=%d", timeout_cycles)) $display("Timeout: %0d cycles", timeout_cycles);
    if ($value$plusargs("unit_disable=%d", always_disabled_units)) begin
      $display("Disabled units: %b", always_disabled_units);
    end
    // Truncate `log_path` first, so that a run that fails to start leaves no stale log.
    log_file = $fopen(log_path, "w");
    if (log_file == 0) $fatal(1, "cannot write %0s", log_path);
    u_vectors.open_file(vectors_path);
    @(posedge clk_i);
    $fwrite(log_file, "pto-log %0d\n", is_version_2 ? 2 : 1);
    $fwrite(log_file, "design %0s\nports %0d", `PTO_QUOTE(`PTO_TOP), Beat);
`ifndef PTO_FIXED_UNITS
    if (is_version_2) $fwrite(log_file, " disable");
`endif
`ifdef PTO_DECODED
    $fwrite(log_file, " decoded");
`endif
`ifdef PTO_PEEK
    $fwrite(log_file, " peek");
`endif
    $fwrite(log_file, "\n");

    u_vectors.read_test_row();
    for (test_count = 0; u_vectors.name != '0; test_count++) begin
      name = u_vectors.name;
      begin_test();
      while (u_vectors.name == name) begin
        if (!test_aborted) run_row();
        u_vectors.read_test_row();
      end
      end_test();
    end
    u_vectors.close_file(test_count);
    $fwrite(log_file, "end %0d\n", test_count);
    $fclose(log_file);
    $display("Logged %0d tests in %0s. `pto-cosim check` gives the verdict.", test_count, log_path);
    $finish;
  end
endmodule
