// A latch-based clock gate. clk_o pulses with clk_i in each cycle for which enable_i was high at
// the rising edge, and is otherwise low. To target a technology, replace the latch and the AND gate
// with its integrated clock-gating cell.
module pto_clock_gate (
  input  logic clk_i,
  input  logic rst_ni,         // low enables clk_o, because reset is synchronous
  input  logic enable_i,
  input  logic test_enable_i,  // high enables clk_o, for scan shift
  output logic clk_o
);

  // enable_latch is transparent while clk_i is low, so enable_i cannot cause a glitch on clk_o.
  logic enable_latch;

  always_latch begin
    if (!clk_i) enable_latch = enable_i || test_enable_i || !rst_ni;
  end

  assign clk_o = clk_i && enable_latch;

endmodule
