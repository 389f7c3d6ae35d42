// The four PEs and the Shared pool. Runs one job at a time (see pto_job_pkg).
module pto_datapath
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter bit FlushToZero = 1'b0,
  parameter int MatrixRows = 8,
  parameter int MatrixCols = 4
) (
  input  logic                              clk_i,
  input  logic                              matrix_clk_i,   // must run during a JobMatrix
  input  logic                              rst_ni,
  input  logic                              test_enable_i,  // see pto_clock_gate

  // job_i is not copied: it must come from registers, and hold with job_valid_i until job_ready_o.
  // job_ready_o is a registered one-cycle pulse, with result_o, after every write has reached its
  // port. The next job may be offered in the following cycle.
  input  logic                              job_valid_i,
  output logic                              job_ready_o,
  input  job_t                              job_i,
  input  matrix_job_t                       matrix_job_i,
  input  source_t                           matrix_sources_i[NumRoles],
  output job_result_t                       result_o,

  // Tile writes and memory, as in docs/ports.md.
  output logic [NumPes-1:0]                 tw_valid_o,
  output logic [NumPes-1:0][7:0]            tw_tag_o,
  output slot_t [NumPes-1:0]                tw_dest_o,
  output logic [NumPes-1:0][17:0]           tw_offset_o,
  output logic [NumPes-1:0][BeatBits/8-1:0] tw_mask_o,
  output logic [NumPes-1:0][BeatBits-1:0]   tw_data_o,

  output logic [NumPes-1:0]                 mem_req_valid_o,
  input  logic [NumPes-1:0]                 mem_req_ready_i,
  output logic [NumPes-1:0][7:0]            mem_req_tag_o,
  output logic [NumPes-1:0][1:0]            mem_req_op_o,
  output logic [NumPes-1:0][1:0]            mem_req_order_o,
  output logic [NumPes-1:0][63:0]           mem_req_addr_o,
  output logic [NumPes-1:0][19:0]           mem_req_len_o,
  output logic [NumPes-1:0][BeatBits/4-1:0] mem_req_strb_o,
  output logic [NumPes-1:0][BeatBits-1:0]   mem_req_data_o,
  output logic [NumPes-1:0]                 mem_req_cas_o,
  output logic [NumPes-1:0][BeatBits-1:0]   mem_req_cmp_o,
  input  logic [NumPes-1:0]                 mem_rsp_valid_i,
  input  logic [NumPes-1:0][BeatBits-1:0]   mem_rsp_data_i,

  // Read-back: peek_valid_i comes from a register, in any cycle without a job. The response has a
  // fixed latency and returns peek_desc_i. Its data is undefined if peek_name_i is not allocated.
  input  logic                              peek_valid_i,
  input  logic                              peek_shared_i,
  input  name_t                             peek_name_i,
  input  logic [12:0]                       peek_beat_i,  // the byte offset divided by 32
  input  logic [127:0]                      peek_desc_i,
  output logic                              peek_rsp_valid_o,
  output logic [127:0]                      peek_rsp_desc_o,
  output logic [NumPes-1:0][BeatBits-1:0]   peek_rsp_data_o
);

  pass_t             pass;
  logic              allocate, free;
  slot_t             slot;
  logic [NumPes-1:0] active_pe_mask, start, busy, allocating, freeing, span_probe_failed;
  logic              pool_writing, pool_allocating, pool_freeing;
  job_fault_e        fault  [NumPes];
  logic [63:0]       address[NumPes];
  flags_t            flags  [NumPes];
  logic              matrix_busy, matrix_fault;
  flags_t            matrix_flags;

  pto_sequencer u_sequencer (
    .clk_i,
    .rst_ni,
    .test_enable_i,
    .job_valid_i,
    .job_ready_o,
    .job_i,
    .result_o,
    .allocate_o         (allocate),
    .free_o             (free),
    .slot_o             (slot),
    .allocating_i       (|allocating || pool_allocating),
    .freeing_i          (|freeing || pool_freeing),
    .pass_o             (pass),
    .active_pe_mask_o   (active_pe_mask),
    .start_o            (start),
    .busy_i             (|busy || pool_writing || matrix_busy),
    .fault_i            (fault),
    .address_i          (address),
    .flags_i            (flags),
    .matrix_fault_i     (matrix_fault),
    .matrix_flags_i     (matrix_flags),
    .span_probe_failed_i(|span_probe_failed)
  );

  // name, size_code and in_pool describe the tile to allocate or free.
  name_t      name;
  logic [3:0] size_code;
  logic       in_pool;
  assign name      = job_i.dst[slot].name;
  assign size_code = job_i.dst[slot].size_code;
  assign in_pool   = job_i.dst[0].shared;

  // Each gated clock runs only during the jobs that use its units.
  logic peeking, pool_peeking, pool_page_map_busy;
  logic memory_clk, element_clk, iterative_clk, pool_clk;

  pto_clock_gate u_memory_gate (
    .clk_i, .rst_ni, .test_enable_i, .clk_o(memory_clk),
    .enable_i(job_valid_i && (job_i.kind inside {JobLoad, JobStore} || is_indexed(job_i.kind)))
  );
  pto_clock_gate u_element_gate (
    .clk_i, .rst_ni, .test_enable_i, .clk_o(element_clk),
    .enable_i(job_valid_i && needs_element_clock(job_i.kind))
  );
  pto_clock_gate u_iterative_gate (
    .clk_i, .rst_ni, .test_enable_i, .clk_o(iterative_clk),
    .enable_i(job_valid_i && is_iterative(pass.lane.op))
  );
  pto_clock_gate u_pool_gate (
    .clk_i, .rst_ni, .test_enable_i, .clk_o(pool_clk),
    .enable_i(job_valid_i && (pass.from_shared || pass.to_shared) || pool_page_map_busy ||
              pool_peeking || matrix_busy)
  );

  // Each PE's read and write requests to the Shared pool.
  logic [NumPes-1:0] advance, read, write_valid;
  logic [12:0]       read_beat [NumPes];
  write_t            write     [NumPes];
  beat_t             write_data[NumPes];
  logic [63:0]       write_defined[NumPes];

  logic        peek;
  name_t       peek_name;
  logic [12:0] peek_beat;
  beat_t       peek_data[NumPes];
  logic [63:0] peek_defined[NumPes];

  read_t             matrix_read;
  logic              matrix_stall;
  logic [NumPes-1:0] matrix_write_valid;
  write_t            matrix_write;
  logic [31:0]       matrix_write_value[NumPes];

  // The address of a read-back or a matrix read, which go to every store, or of PE pass.grant_pe's
  // read of the Shared pool or of its peer.
  name_t       remote_name;
  logic [12:0] remote_beat;
  assign remote_name = peek ? peek_name : matrix_read.valid ? matrix_read.name : pass.src[0].name;
  assign remote_beat = peek ? peek_beat : matrix_read.valid ? matrix_read.beat :
      read_beat[pass.grant_pe] + {pass.first_cell, 2'b00};

  beat_t       pool_data, remote_data;
  logic [63:0] pool_defined, remote_defined;
  write_t      pool_write;
  logic        pool_tap_valid;
  tap_t        pool_tap;
  beat_t       pool_tap_data;

  assign remote_data    = pass.from_peer ? peek_data[pass.peer_pe] : pool_data;
  assign remote_defined = pass.from_peer ? peek_defined[pass.peer_pe] : pool_defined;

  always_comb begin
    pool_write = write[pass.grant_pe];
    pool_write.offset[20:10] += job_i.first_cell;
  end

  pto_tile_store #(.Capacity(512), .Names(128), .TilePages(256)) u_pool (
    .clk_i          (pool_clk),
    .rst_ni,
    .allocate_i     (allocate && in_pool),
    .free_i         (free && in_pool),
    .name_i         (name),
    .size_code_i    (size_code),
    .allocating_o   (pool_allocating),
    .freeing_o      (pool_freeing),
    .clock_request_o(pool_page_map_busy),
    .bitmap_enable_i(1'b1),
    .advance_i      (&advance),
    .read_i         (peek || matrix_read.valid || pass.from_shared && |read),
    .read_name_i    (remote_name),
    .read_beat_i    (remote_beat),
    .read_data_o    (pool_data),
    .defined_o      (pool_defined),
    .write_valid_i  (pass.to_shared && |write_valid),
    .write_name_i   (pass.dst.name),
    .write_i        (pool_write),
    .write_data_i   (write_data[pass.grant_pe]),
    .write_defined_i(write_defined[pass.grant_pe]),
    .writing_o      (pool_writing),
    .tap_valid_o    (pool_tap_valid),
    .tap_o          (pool_tap),
    .tap_data_o     (pool_tap_data)
  );

  for (genvar p = 0; p < NumPes; p++) begin : gen_pe
    logic owns_destination, clock_request, pe_clk, tap_valid, is_peer, lane_write;
    logic [63:0] expected;
    tap_t local_tap, tap;
    beat_t tap_data;

    assign owns_destination = job_i.pes[p] && !in_pool;
    assign is_peer = pass.from_peer && pass.peer_pe == 2'(p);

    pto_clock_gate u_gate (
      .clk_i, .rst_ni, .test_enable_i, .clk_o(pe_clk),
      .enable_i(job_valid_i && (active_pe_mask[p] || is_peer) || job_ready_o || clock_request ||
                peeking)
    );

    pto_pe #(.FloatUnits(FloatUnits), .FlushToZero(FlushToZero)) u_pe (
      .clk_i              (pe_clk),
      .memory_clk_i       (memory_clk),
      .element_clk_i      (element_clk),
      .iterative_clk_i    (iterative_clk),
      .rst_ni,
      .clear_i            (job_ready_o || !rst_ni),
      .allocate_i         (allocate && owns_destination),
      .free_i             (free && owns_destination),
      .name_i             (name[5:0]),
      .size_code_i        (size_code),
      .allocating_o       (allocating[p]),
      .freeing_o          (freeing[p]),
      .clock_request_o    (clock_request),
      .start_i            (start[p]),
      .pass_i             (pass),
      .x_i                (job_i.operands[p].x),
      .y_i                (job_i.operands[p].y),
      .busy_o             (busy[p]),
      .fault_o            (fault[p]),
      .fault_address_o    (address[p]),
      .span_probe_failed_o(span_probe_failed[p]),
      .flags_o            (flags[p]),
      .advance_o          (advance[p]),
      .read_o             (read[p]),
      .read_beat_o        (read_beat[p]),
      .shared_data_i      (remote_data),
      .shared_defined_i   (remote_defined),
      .write_valid_o      (write_valid[p]),
      .write_o            (write[p]),
      .write_data_o       (write_data[p]),
      .write_defined_o    (write_defined[p]),
      .tap_valid_o        (tap_valid),
      .tap_o              (local_tap),
      .tap_data_o         (tap_data),
      .mem_req_valid_o    (mem_req_valid_o[p]),
      .mem_req_ready_i    (mem_req_ready_i[p]),
      .mem_req_addr_o     (mem_req_addr_o[p]),
      .mem_req_len_o      (mem_req_len_o[p]),
      .mem_req_strb_o     (mem_req_strb_o[p]),
      .mem_req_data_o     (mem_req_data_o[p]),
      .mem_req_lane_write_o(lane_write),
      .mem_req_cmp_o      (expected),
      .mem_rsp_valid_i    (mem_rsp_valid_i[p]),
      .mem_rsp_data_i     (mem_rsp_data_i[p]),
      .matrix_stall_i     (matrix_stall),
      .matrix_write_valid_i(matrix_write_valid[p]),
      .matrix_write_i     (matrix_write),
      .matrix_write_value_i(matrix_write_value[p]),
      .peek_i             (peek || matrix_read.valid || is_peer && |read),
      .peek_name_i        (remote_name[5:0]),
      .peek_beat_i        (remote_beat),
      .peek_data_o        (peek_data[p]),
      .peek_defined_o     (peek_defined[p])
    );

    assign mem_req_tag_o[p]   = job_i.tag;
    assign mem_req_op_o[p]    = {pass.action inside {ActProbe, ActProbeLanes},
                                 job_i.kind == JobStore || lane_write};
    assign mem_req_cas_o[p]   = pass.action == ActLoadLanes && pass.access.writes;
    assign mem_req_cmp_o[p]   = {BeatBits / 64{expected}};
    assign mem_req_order_o[p] = job_i.order;

    // PE pass.grant_pe reports the Shared pool's writes on its tile-write port.
    assign tap            = pool_tap_valid ? pool_tap : local_tap;
    assign tw_valid_o[p]  = tap_valid || pool_tap_valid && pass.grant_pe == 2'(p);
    assign tw_tag_o[p]    = job_i.tag;
    assign tw_dest_o[p]   = tap.slot;
    assign tw_offset_o[p] = {tap.beat, 5'b0};
    assign tw_mask_o[p]   = tap.bytes;
    assign tw_data_o[p]   = pool_tap_valid ? pool_tap_data : tap_data;
  end

  pto_matrix_unit #(.FloatUnits(FloatUnits), .Rows(MatrixRows), .Cols(MatrixCols)) u_matrix (
    .clk_i           (matrix_clk_i),
    .rst_ni,
    .clear_i         (job_ready_o || !rst_ni),
    .job_i,
    .matrix_i        (matrix_job_i),
    .sources_i       (matrix_sources_i),
    .start_i         (start != '0 && job_i.kind == JobMatrix),
    .busy_o          (matrix_busy),
    .fault_o         (matrix_fault),
    .flags_o         (matrix_flags),
    .read_o          (matrix_read),
    .stall_o         (matrix_stall),
    .local_data_i    (peek_data),
    .shared_data_i   (pool_data),
    .shared_defined_i(pool_defined),
    .write_valid_o   (matrix_write_valid),
    .write_o         (matrix_write),
    .write_value_o   (matrix_write_value)
  );

  pto_read_back u_read_back (
    .clk_i,
    .rst_ni,
    .test_enable_i,
    .local_busy_o (peeking),
    .shared_busy_o(pool_peeking),
    .valid_i      (peek_valid_i),
    .shared_i     (peek_shared_i),
    .name_i       (peek_name_i),
    .beat_i       (peek_beat_i),
    .desc_i       (peek_desc_i),
    .read_o       (peek),
    .name_o       (peek_name),
    .beat_o       (peek_beat),
    .local_data_i (peek_data),
    .shared_data_i(pool_data),
    .rsp_valid_o  (peek_rsp_valid_o),
    .rsp_desc_o   (peek_rsp_desc_o),
    .rsp_data_o   (peek_rsp_data_o)
  );

`ifndef SYNTHESIS
  tile_write_requires_job: assert property (@(posedge clk_i) disable iff (!rst_ni)
      tw_valid_o != '0 |-> job_valid_i);

  // These assertions are on the gated clocks, so they cost no simulation time while those stop.
  always_ff @(posedge memory_clk) begin
    if (rst_ni && !test_enable_i) memory_clock_stops_when_idle: assert (job_valid_i);
  end
  always_ff @(posedge element_clk) begin
    if (rst_ni && !test_enable_i) element_clock_stops_when_idle: assert (job_valid_i);
  end
  always_ff @(posedge iterative_clk) begin
    if (rst_ni && !test_enable_i) iterative_clock_stops_when_idle: assert (job_valid_i);
  end

  pto_schedule_checker u_schedule_checker (
    .clk_i,
    .rst_ni,
    .job_i,
    .pass_i             (pass),
    .job_ready_i        (job_ready_o),
    .job_fault_i        (result_o.fault),
    .plan_i             (u_sequencer.plan),
    .phase_i            (u_sequencer.phase),
    .start_i            (start),
    .write_valid_i      (write_valid),
    .shared_write_bits_i(pool_write.bits),
    .span_probe_failed_i(|span_probe_failed)
  );
`endif

endmodule
