// Routes each step's operands to the unit for pass_i.action, and converts results to tile writes.
module pto_execute
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter bit FlushToZero = 1'b0
) (
  input  logic        clk_i,
  input  logic        element_clk_i,  // clocks the single-element units
  input  logic        iterative_clk_i,
  input  logic        rst_ni,
  input  logic        clear_i,  // high between jobs and in reset

  input  pass_t       pass_i,
  input  logic [31:0] x_i,
  input  logic [6:0]  y_i,
  output logic        busy_o,

  input  logic        valid_i,
  output logic        ready_o,
  input  step_t       step_i,
  input  offset_t     offset_i,
  input  logic        init_accumulator_i,
  input  beat_t       a_i,
  input  beat_t       b_i,
  input  beat_t       c_i,
  output beat_t       result_o,  // the lane unit's most recent result

  output logic           indirect_valid_o,
  output indirect_read_t indirect_read_o,

  // An element from pto_indexed_lanes.
  input  logic        gathered_valid_i,
  input  element_t    gathered_i,

  // An element from pto_matrix_unit.
  input  logic        matrix_write_valid_i,
  input  write_t      matrix_write_i,
  input  logic [31:0] matrix_write_value_i,

  output logic        write_valid_o,
  output write_t      write_o,
  output beat_t       write_data_o,

  // fault_o and flags_o are sticky until clear_i.
  output logic        fault_o,
  output flags_t      flags_o
);

  // The other fields of pass_i are for pto_address_gen and pto_reader.
  logic unused_pass;
  assign unused_pass = ^pass_i;

  action_e action;
  logic    half;
  assign action = pass_i.action;
  assign half   = pass_i.src[0].geometry.size == 3'd4;

  // Requests to the lane unit, and its sticky flags.

  lane_ctrl_t lane;
  logic       lane_request_valid, lanes_ready, result_valid, result_fault;
  flags_t     result_flags;

  assign lane_request_valid = valid_i && LaneActions[action];
  always_comb begin
    lane = pass_i.lane;
    if (init_accumulator_i) lane.op = LaneCheck;
  end

  pto_lanes #(.FloatUnits(FloatUnits), .FlushToZero(FlushToZero)) u_lanes (
    .clk_i,
    .iterative_clk_i,
    .rst_ni,
    .req_valid_i(lane_request_valid),
    .req_ready_o(lanes_ready),
    .ctrl_i     (lane),
    .enable_i   (~({MaxElements{1'b1}} << step_i.count[6:0])),
    .a_i,
    .b_i,
    .c_i,
    .rsp_valid_o(result_valid),
    .result_o,
    .flags_o    (result_flags),
    .fault_o    (result_fault)
  );

  logic   write_result_q;  // result_o is written to the destination
  write_t run_q;
  logic   lanes_fault_q;
  flags_t lanes_flags_q;

  always_ff @(posedge clk_i) begin
    write_result_q <= RunActions[action] || action == ActReduce && step_i.last;
    run_q          <= '{2'd0, step_i.count[8:0] << pass_i.dst.geometry.size, offset_i};
    if (clear_i) begin
      lanes_fault_q <= 1'b0;
      lanes_flags_q <= '0;
    end else if (result_valid) begin
      lanes_fault_q <= lanes_fault_q | result_fault;
      lanes_flags_q <= lanes_flags_q | result_flags;
    end
  end

  // The single-element units, indexed by unit_e.

  typedef enum logic [2:0] {UnitElement, UnitMerger, UnitSorter, UnitHistogram, UnitGather} unit_e;

  unit_e          unit;
  logic           element_valid[5];
  element_t       elements[5];
  logic           indexed_valid, merged_valid, index_fault, order_fault;
  indirect_read_t indexed_read, merge_read;
  logic           sorter_ready, histogram_ready, merge_invalid, sort_invalid;

  assign unit = action inside {ActCheckOrder, ActMerge} ? UnitMerger :
                action inside {ActPrefix, ActHistogram} ? UnitHistogram :
                action == ActSort ? UnitSorter :
                action == ActLoadLanes ? UnitGather : UnitElement;

  assign element_valid[UnitGather] = gathered_valid_i;
  assign elements[UnitGather]      = gathered_i;

  // ARGMAX and ARGMIN compare the lane unit's result with its operands as it read them.
  logic [63:0] element_a;
  logic [31:0] element_b;
  if (FlushToZero) begin : gen_flushed_operands
    lane_op_e op;
    assign op = action == ActArgReduce ? LaneMax : LaneCheck;
    assign element_a = pto_flush_pkg::flush_operand(op, get_format(lane.src_type), a_i[63:0]);
    assign element_b = 32'(pto_flush_pkg::flush_operand(op, get_format(lane.src_type), b_i[63:0]));
  end else begin : gen_operands
    assign element_a = a_i[63:0];
    assign element_b = b_i[31:0];
  end

  pto_element_unit u_element_unit (
    .clk_i           (element_clk_i),
    .clear_i,
    .action_i        (action),
    .size_i          (pass_i.src[0].geometry.size),
    .index_size_i    (pass_i.src[2].geometry.size),
    .m32_i           (pass_i.dst.geometry.layout == LayoutM32),
    .column_major_i  (pass_i.space.column_major),
    .limit_i         (pass_i.limit[0]),
    .whole_bytes_i   (pass_i.limit[1]),
    .one_i           (pass_i.word[31:0]),
    .x_i,
    .y_i             (y_i[0]),
    // In a reduction, a_i and b_i hold until the cycle after result_valid.
    .valid_i         (action == ActArgReduce ? result_valid
                                             : valid_i && ElementActions[action]),
    .step_i,
    .offset_i,
    .a_i             (element_a),
    .b_i             (element_b),
    .index_i         (c_i[63:0]),
    .reduced_i       (result_o[31:0]),
    .element_valid_o (element_valid[UnitElement]),
    .element_o       (elements[UnitElement]),
    .indirect_valid_o(indexed_valid),
    .indirect_read_o (indexed_read),
    .fault_o         (index_fault)
  );

  pto_merger u_merger (
    .clk_i           (element_clk_i),
    .clear_i,
    .merge_i         (action == ActMerge),
    .half_i          (half),
    .descending_i    (x_i[0]),
    .lengths_i       (pass_i.limit),
    .valid_i         (valid_i && unit == UnitMerger),
    .col_i           (step_i.col[15:0]),
    .offset_i,
    .left_i          (a_i[31:0]),
    .right_i         (b_i[31:0]),
    .element_valid_o (element_valid[UnitMerger]),
    .element_o       (elements[UnitMerger]),
    .indirect_valid_o(merged_valid),
    .indirect_read_o (merge_read),
    .fault_o         (order_fault),
    .invalid_o       (merge_invalid)
  );

  pto_sorter u_sorter (
    .clk_i          (element_clk_i),
    .clear_i,
    .half_i         (half),
    .descending_i   (x_i[0]),
    .width_i        (y_i),
    .valid_i        (valid_i && unit == UnitSorter),
    .ready_o        (sorter_ready),
    .last_i         (step_i.last),
    .offset_i,
    .value_i        (a_i[31:0]),
    .element_valid_o(element_valid[UnitSorter]),
    .element_o      (elements[UnitSorter]),
    .invalid_o      (sort_invalid)
  );

  pto_histogram u_histogram (
    .clk_i          (element_clk_i),
    .rst_ni,
    .prefix_i       (action == ActPrefix),
    .half_i         (half),
    .byte_i         (x_i[1:0]),
    .valid_i        (valid_i && unit == UnitHistogram),
    .ready_o        (histogram_ready),
    .row_i          (step_i.row[7:0]),
    .last_i         (step_i.last),
    .offset_i,
    .value_i        (a_i[31:0]),
    .filter_i       (b_i[7:0]),
    .element_valid_o(element_valid[UnitHistogram]),
    .element_o      (elements[UnitHistogram])
  );

  assign ready_o = lane_request_valid ? lanes_ready : sorter_ready && histogram_ready;
  assign busy_o  = result_valid || element_valid[unit] || indirect_valid_o || !sorter_ready ||
                   !histogram_ready;
  assign fault_o = lanes_fault_q || index_fault || order_fault;
  assign flags_o = lanes_flags_q | flags_t'{nv: merge_invalid || sort_invalid, default: 1'b0};

  assign indirect_valid_o = indexed_valid || merged_valid;
  assign indirect_read_o  = merged_valid ? merge_read : indexed_read;

  assign write_valid_o = pass_i.writes &&
      (element_valid[unit] || result_valid && write_result_q || matrix_write_valid_i);
  always_comb begin
    write_o      = run_q;
    write_data_o = result_o;
    if (element_valid[unit]) begin
      write_o.slot       = slot_t'(elements[unit].second);
      write_o.offset     = elements[unit].offset;
      write_o.bits       = elements[unit].second ? 9'd32 : 9'd1 << pass_i.dst.geometry.size;
      write_data_o[63:0] = elements[unit].value;
    end else if (matrix_write_valid_i) begin
      write_o            = matrix_write_i;
      write_data_o[31:0] = matrix_write_value_i;
    end
  end

endmodule
