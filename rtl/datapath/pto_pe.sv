// One PE: its Local storage, and the pipeline that runs a pass.
//
//   address_gen -> reader (address, lookup, data) -> operands -> execute -> Local or Shared store
//                     |                                 ^     |
//                     +--------- memory port -----------+ <---+
//
// Probes and reads go to the memory port after the address stage, and a read's response re-enters
// the pipeline at pto_operands. The lanes of an indexed job go from pto_operands through
// pto_indexed_lanes to the memory port, and a gathered element re-enters at pto_execute.
module pto_pe
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter bit FlushToZero = 1'b0
) (
  input  logic                  clk_i,
  // Gated clocks for the memory port, the single-element units and the iterative units.
  input  logic                  memory_clk_i,
  input  logic                  element_clk_i,
  input  logic                  iterative_clk_i,
  input  logic                  rst_ni,
  input  logic                  clear_i,  // high between jobs and in reset

  input  logic                  allocate_i,
  input  logic                  free_i,
  input  logic [5:0]            name_i,  // the tile to allocate or free
  input  logic [3:0]            size_code_i,
  output logic                  allocating_o,
  output logic                  freeing_o,
  output logic                  clock_request_o,  // the tile store needs clk_i

  input  logic                  start_i,
  input  pass_t                 pass_i,
  input  logic [63:0]           x_i,
  input  logic [63:0]           y_i,
  output logic                  busy_o,
  // The fault outputs and flags_o are sticky until clear_i.
  output job_fault_e            fault_o,
  output logic [63:0]           fault_address_o,
  output logic                  span_probe_failed_o,  // see pto_memory_port
  output flags_t                flags_o,

  // The Shared pool's ports, which are connected to this PE when pass_i.grant_pe selects it.
  // With pass_i.from_peer, the read port is connected to the peer's peek port instead.
  output logic                  advance_o,
  output logic                  read_o,
  output logic [12:0]           read_beat_o,
  input  beat_t                 shared_data_i,
  input  logic [63:0]           shared_defined_i,
  output logic                  write_valid_o,
  output write_t                write_o,
  output beat_t                 write_data_o,
  output logic [63:0]           write_defined_o,

  output logic                  tap_valid_o,
  output tap_t                  tap_o,
  output beat_t                 tap_data_o,

  output logic                  mem_req_valid_o,
  input  logic                  mem_req_ready_i,
  output logic [63:0]           mem_req_addr_o,
  output logic [19:0]           mem_req_len_o,
  output logic [BeatBits/4-1:0] mem_req_strb_o,
  output beat_t                 mem_req_data_o,
  output logic                  mem_req_lane_write_o,  // see pto_memory_port
  output logic [63:0]           mem_req_cmp_o,
  input  logic                  mem_rsp_valid_i,
  input  beat_t                 mem_rsp_data_i,

  // pto_matrix_unit reads through the peek port, and writes one element in each cycle.
  input  logic                  matrix_stall_i,
  input  logic                  matrix_write_valid_i,
  input  write_t                matrix_write_i,
  input  logic [31:0]           matrix_write_value_i,

  // peek_data_o and peek_defined_o are valid two cycles after peek_i.
  input  logic                  peek_i,
  input  logic [5:0]            peek_name_i,
  input  logic [12:0]           peek_beat_i,
  output beat_t                 peek_data_o,
  output logic [63:0]           peek_defined_o
);

  logic       loads, stores, from_memory, indexed, from_remote;
  logic [2:0] element_size;
  assign loads        = pass_i.action == ActLoad;
  assign stores       = pass_i.action == ActStore;
  assign from_memory  = loads || pass_i.action == ActProbe;
  assign indexed      = MemoryLaneActions[pass_i.action];
  assign from_remote  = pass_i.from_shared || pass_i.from_peer;
  assign element_size = pass_i.src[0].geometry.size;

  logic           step_valid, address_valid, data_valid, operands_valid, indirect_valid;
  logic           step_ready, operands_ready, consumer_ready, execute_ready, memory_ready;
  logic           reader_busy, execute_busy, memory_busy, indexed_ready, lane_request_valid;
  step_t          generated_step, address_step, data_step, operand_step;
  location_t      address_location, data_location;
  offset_t        operand_offset;
  indirect_read_t indirect_read;

  assign advance_o = from_memory ? memory_ready : operands_ready && !matrix_stall_i;
  assign busy_o    = step_valid || reader_busy || operands_valid || execute_busy || memory_busy ||
                     lane_request_valid;

  assign step_ready     = advance_o && !indirect_valid;
  assign consumer_ready = stores ? memory_ready : indexed ? indexed_ready : execute_ready;

  pto_address_gen u_address_gen (
    .clk_i,
    .rst_ni,
    .start_i,
    .space_i         (pass_i.space),
    .src_col_i       (pass_i.src_origin.col[5:0]),
    .dst_col_i       (pass_i.dst_origin.col[5:0]),
    .transfer_i      (loads || stores),
    .unaligned_runs_i(loads && pass_i.skipped_quarters == '0),
    .size_i          (element_size),
    .base_i          (x_i[4:0]),
    .stride_i        (y_i[4:0]),
    .valid_o         (step_valid),
    .ready_i         (step_ready),
    .step_o          (generated_step)
  );

  use_e        src_usage     [NumSources];
  geometry_t   src_geometry  [NumSources];
  logic [2:0]  src_size      [NumSources];

  logic [NumSources-1:0]       read;
  logic [NumSources-1:0][5:0]  read_name;
  logic [NumSources-1:0][12:0] src_beat, read_beat;
  beat_t [NumSources-1:0]      local_data;

  for (genvar k = 0; k < NumSources; k++) begin : gen_source
    logic peeks;
    assign peeks           = k == 0 && peek_i;
    assign src_usage[k]    = pass_i.src[k].usage;
    assign src_geometry[k] = pass_i.src[k].geometry;
    assign src_size[k]     = src_geometry[k].size;
    assign read[k]         = peeks || read_o && src_usage[k] != UseScalar;
    assign read_name[k]    = peeks ? peek_name_i : pass_i.src[k].name[5:0];
    assign read_beat[k]    = peeks ? peek_beat_i : src_beat[k];
  end

  assign read_o      = address_valid && !from_memory;
  assign read_beat_o = src_beat[0];
  assign peek_data_o = local_data[0];

  pto_reader u_reader (
    .clk_i,
    .rst_ni,
    .src_usage_i       (src_usage),
    .src_geometry_i    (src_geometry),
    .src_origin_i      (pass_i.src_origin),
    .dst_usage_i       (pass_i.dst.usage),
    .dst_geometry_i    (pass_i.dst.geometry),
    .dst_origin_i      (pass_i.dst_origin),
    .skipped_quarters_i(pass_i.skipped_quarters),
    .size_code_i,
    .from_memory_i     (from_memory),
    .advance_i         (advance_o),
    .busy_o            (reader_busy),
    .step_valid_i      (step_valid),
    .step_i            (generated_step),
    .indirect_valid_i  (indirect_valid),
    .indirect_read_i   (indirect_read),
    .address_valid_o   (address_valid),
    .address_step_o    (address_step),
    .address_location_o(address_location),
    .beat_o            (src_beat),
    .data_valid_o      (data_valid),
    .data_step_o       (data_step),
    .data_location_o   (data_location)
  );

  logic        page_map_busy, writing;

  assign clock_request_o = page_map_busy || writing || tap_valid_o;

  pto_tile_store #(.Capacity(256), .Names(64), .TilePages(64), .Reads(NumSources)) u_local (
    .clk_i,
    .rst_ni,
    .allocate_i,
    .free_i,
    .name_i,
    .size_code_i,
    .allocating_o,
    .freeing_o,
    .clock_request_o(page_map_busy),
    .bitmap_enable_i(pass_i.bitmap_op == BitmapCopy),
    .advance_i      (advance_o),
    .read_i         (read),
    .read_name_i    (read_name),
    .read_beat_i    (read_beat),
    .read_data_o    (local_data),
    .defined_o      (peek_defined_o),
    .write_valid_i  (write_valid_o && !pass_i.to_shared),
    .write_name_i   (pass_i.dst_names[write_o.slot]),
    .write_i        (write_o),
    .write_data_i   (write_data_o),
    .write_defined_i(write_defined_o),
    .writing_o      (writing),
    .tap_valid_o,
    .tap_o,
    .tap_data_o
  );

  logic [6:0] load_count;
  offset_t    load_offset;
  logic [7:0] load_shift;
  logic       init_accumulator;
  beat_t      operand_a, operand_b, operand_c, result;

  pto_operands u_operands (
    .clk_i,
    .rst_ni,
    .action_i          (pass_i.action),
    .op_i              (pass_i.lane.op),
    .usage_i           (src_usage),
    .size_i            (src_size),
    .from_shared_i     (from_remote),
    .word_i            (pass_i.word),
    .x_i,
    .y_i               (y_i[7:0]),
    .valid_i           (loads ? mem_rsp_valid_i : data_valid),
    .ready_o           (operands_ready),
    .step_i            (loads ? step_t'{count: 20'(load_count), default: '0} : data_step),
    .location_i        (loads ? location_t'{load_offset, 24'(load_shift)} : data_location),
    .local_i           (local_data),
    .shared_i          (shared_data_i),
    .memory_i          (mem_rsp_data_i),
    .accumulator_i     (result),
    .valid_o           (operands_valid),
    .ready_i           (consumer_ready),
    .step_o            (operand_step),
    .offset_o          (operand_offset),
    .init_accumulator_o(init_accumulator),
    .a_o               (operand_a),
    .b_o               (operand_b),
    .c_o               (operand_c)
  );

  lane_request_t lane_request;
  logic          gathered_valid;
  element_t      gathered;

  pto_indexed_lanes u_indexed_lanes (
    .clk_i          (memory_clk_i),
    .rst_ni,
    .action_i       (pass_i.action),
    .access_i       (pass_i.access),
    .size_i         (element_size),
    .index_size_i   (src_size[2]),
    .base_i         (x_i),
    .stride_i       (y_i),
    .valid_i        (operands_valid && indexed),
    .ready_o        (indexed_ready),
    .position_i     ({operand_step.row, operand_step.col[15:0]}),
    .offset_i       (operand_offset),
    .data_i         (operand_a[63:0]),
    .condition_i    (operand_b[63:0]),
    .index_i        (operand_c[63:0]),
    .request_valid_o(lane_request_valid),
    .request_ready_i(memory_ready),
    .request_o      (lane_request),
    .rsp_valid_i    (mem_rsp_valid_i),
    .rsp_data_i     (mem_rsp_data_i),
    .rsp_offset_i   (load_offset),
    .rsp_shift_i    (load_shift),
    .element_valid_o(gathered_valid),
    .element_o      (gathered)
  );

  logic value_fault;

  pto_execute #(.FloatUnits(FloatUnits), .FlushToZero(FlushToZero)) u_execute (
    .clk_i,
    .element_clk_i,
    .iterative_clk_i,
    .rst_ni,
    .clear_i,
    .pass_i,
    .x_i               (x_i[31:0]),
    .y_i               (y_i[6:0]),
    .busy_o            (execute_busy),
    .valid_i           (operands_valid),
    .ready_o           (execute_ready),
    .step_i            (operand_step),
    .offset_i          (operand_offset),
    .init_accumulator_i(init_accumulator),
    .a_i               (operand_a),
    .b_i               (operand_b),
    .c_i               (operand_c),
    .result_o          (result),
    .indirect_valid_o  (indirect_valid),
    .indirect_read_o   (indirect_read),
    .gathered_valid_i  (gathered_valid),
    .gathered_i        (gathered),
    .matrix_write_valid_i,
    .matrix_write_i,
    .matrix_write_value_i,
    .write_valid_o,
    .write_o,
    .write_data_o,
    .fault_o           (value_fault),
    .flags_o
  );

  job_fault_e data_fault;
  logic       unused_address;
  assign unused_address = ^{address_step, address_location.shift};

  pto_memory_port u_memory_port (
    .clk_i          (memory_clk_i),
    .rst_ni,
    .action_i       (pass_i.action),
    .span_i         (pass_i.span),
    .last_row_i     (pass_i.limit[0]),
    .size_i         (element_size),
    .base_i         (x_i),
    .stride_i       (y_i),
    .busy_o         (memory_busy),
    .valid_i        (stores ? operands_valid :
                     address_valid && from_memory || lane_request_valid),
    .ready_o        (memory_ready),
    .row_i          (stores ? operand_step.row : address_step.row),
    .col_i          (stores ? operand_step.col : address_step.col),
    .count_i        (stores ? operand_step.count : address_step.count),
    .offset_i       (address_location.offset),
    .data_i         (operand_a),
    .lane_i         (lane_request),
    .load_count_o   (load_count),
    .load_offset_o  (load_offset),
    .load_shift_o   (load_shift),
    .clear_i,
    .fault_o        (data_fault),
    .fault_address_o,
    .span_probe_failed_o,
    .req_valid_o    (mem_req_valid_o),
    .req_ready_i    (mem_req_ready_i),
    .req_addr_o     (mem_req_addr_o),
    .req_len_o      (mem_req_len_o),
    .req_strb_o     (mem_req_strb_o),
    .req_data_o     (mem_req_data_o),
    .req_lane_write_o(mem_req_lane_write_o),
    .req_cmp_o      (mem_req_cmp_o),
    .rsp_valid_i    (mem_rsp_valid_i),
    .rsp_permitted_i(mem_rsp_data_i[19:0])
  );

  // A copied beat's bitmap word is delayed by two cycles, to match the operand and lane stages.
  logic [63:0] operand_defined_q;

  always_ff @(posedge clk_i) begin
    if (rst_ni && (pass_i.bitmap_op == BitmapCopy || pass_i.from_peer)) begin
      copy_never_stalls: assert (operands_ready);
    end
    if (pass_i.bitmap_op == BitmapCopy) begin
      operand_defined_q <= from_remote ? shared_defined_i : peek_defined_o;
      write_defined_o   <= operand_defined_q;
    end else begin
      write_defined_o <= {64{pass_i.bitmap_op == BitmapSet}};
    end
  end

  logic undefined_q;  // ActCheckDefined has read an undefined nibble

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      undefined_q <= 1'b0;
    end else if (data_valid && pass_i.action == ActCheckDefined) begin
      automatic logic [8:0] bits = data_step.count[8:0] << element_size;
      if (|(compute_nibble_mask(data_location.shift[0], bits) & ~shared_defined_i)) begin
        undefined_q <= 1'b1;
      end
    end
  end

  assign fault_o = value_fault || undefined_q ? FaultValue : data_fault;

`ifndef SYNTHESIS
  // One bit for each handshake of the pipeline. Verilator copies each variable that a property
  // samples on every evaluation, so the assertions share the two variables valid and stalled_q.
  typedef struct packed {
    logic step, address, data, operands, mem_request, mem_response, indirect_read;
  } handshakes_t;

  handshakes_t valid;
  handshakes_t stalled_q;  // valid was high and ready was low in the previous cycle

  assign valid = '{
      step: step_valid, address: address_valid, data: data_valid, operands: operands_valid,
      mem_request: mem_req_valid_o, mem_response: mem_rsp_valid_i, indirect_read: indirect_valid
  };

  always_ff @(posedge clk_i) begin
    automatic handshakes_t ready = '{
        step: step_ready, address: advance_o, data: advance_o, operands: consumer_ready,
        mem_request: mem_req_ready_i, mem_response: operands_ready || indexed,
        indirect_read: advance_o
    };
    stalled_q <= rst_ni ? valid & ~ready : '0;
  end

  step_holds_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stalled_q.step |-> valid.step);
  address_holds_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stalled_q.address |-> valid.address);
  data_holds_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stalled_q.data |-> valid.data);
  operands_hold_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stalled_q.operands |-> valid.operands);
  mem_request_holds_until_ready: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stalled_q.mem_request |-> valid.mem_request);
  mem_response_never_stalls: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !stalled_q.mem_response);
  indirect_read_never_stalls: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !stalled_q.indirect_read);
`endif

endmodule
