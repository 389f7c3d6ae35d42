// Shifts the beats that a step has read so that the first element is at bit 0, and registers them
// as a_o, b_o and c_o for pto_execute.
module pto_operands
  import pto_arith_pkg::*;
  import pto_pass_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  action_e     action_i,
  input  lane_op_e    op_i,
  input  use_e        usage_i[NumSources],
  input  logic [2:0]  size_i [NumSources],
  input  logic        from_shared_i,  // source 0 is shared_i: the Shared pool, or GMOV's peer
  input  logic [63:0] word_i,
  input  logic [63:0] x_i,
  input  logic [7:0]  y_i,  // the zero point of TQUANT and TDEQUANT

  input  logic                   valid_i,
  output logic                   ready_o,
  input  step_t                  step_i,
  input  location_t              location_i,
  input  beat_t [NumSources-1:0] local_i,
  input  beat_t                  shared_i,
  input  beat_t                  memory_i,
  input  beat_t                  accumulator_i,  // the lane unit's last result

  output logic        valid_o,
  input  logic        ready_i,
  output step_t       step_o,
  output offset_t     offset_o,
  output logic        init_accumulator_o,  // a MIN or MAX reduction starts with a_o unchanged
  output beat_t       a_o,
  output beat_t       b_o,
  output beat_t       c_o
);

  beat_t memory_q;  // the previous memory_i beat of a load
  logic  loads, is_reduction;
  assign loads = action_i == ActLoad;
  assign is_reduction = action_i inside {ActReduce, ActArgReduce};

  // In a reduction, the next step needs this step's result in accumulator_i.
  assign ready_o = !valid_o || ready_i && !is_reduction;

  // Returns a word filled with source k's broadcast element: x_i, or the low element of `word`.
  function automatic logic [63:0] broadcast_element(logic [1:0] k, logic [63:0] word);
    return replicate_element(usage_i[k] == UseRow ? word : x_i, size_i[k]);
  endfunction

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      automatic logic init_accumulator = is_reduction && step_i.first &&
          op_i inside {LaneMax, LaneMin};
      automatic beat_t a = loads ? memory_i : from_shared_i ? shared_i : local_i[0];
      automatic beat_t b = local_i[1];

      // Most runs have a shift of 0, and bypass the shifters.
      if (location_i.shift[0] != '0) begin
        if (loads && crosses_beat(location_i.shift[0], step_i.count[8:0] << size_i[0])) begin
          a = beat_t'({a, memory_q} >> location_i.shift[0]);
        end else begin
          a >>= location_i.shift[0];
        end
      end
      memory_q <= memory_i;
      if (location_i.shift[1] != '0) b >>= location_i.shift[1];
      if (usage_i[0] inside {UseScalar, UseRow}) a = {4{broadcast_element(0, a[63:0])}};
      if (usage_i[1] inside {UseScalar, UseRow}) b = {4{broadcast_element(1, b[63:0])}};

      if (usage_i[2] == UseScalar) begin
        c_o[7:0] <= y_i;
      end else begin
        automatic beat_t c = local_i[2] >> location_i.shift[2];
        if (action_i == ActSelect) begin
          for (int i = 0; i < BeatBits / 8; i++) begin
            if (!c[i>>(size_i[0]-3'd3)]) a[8*i+:8] = b[8*i+:8];
          end
        end
        c_o <= c;
      end

      if (is_reduction) b = a;
      if (is_reduction && !step_i.first) a = accumulator_i;
      else if (is_reduction && !init_accumulator || action_i == ActFill) a = {4{word_i}};

      valid_o            <= 1'b1;
      step_o             <= step_i;
      offset_o           <= location_i.offset;
      init_accumulator_o <= init_accumulator;
      a_o                <= a;
      b_o                <= b;
    end else if (ready_i) begin
      valid_o <= 1'b0;
    end
    if (!rst_ni) valid_o <= 1'b0;
  end

endmodule
