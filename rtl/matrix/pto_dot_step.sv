// One step of Rows x Cols dot products: acc_o = acc_i + a_i[row] * b_i[col] in each cell, from the
// cycle after its valid_i. Each operand is decoded once, and is used by a whole row or column of
// cells. With the default parameters the module is a single multiply-accumulate unit.
//
// Floats accumulate in FP32 with one FMA, and integers wrap at 32 bits.
module pto_dot_step
  import pto_arith_pkg::*;
  import pto_dot_pkg::*;
#(
  parameter  bit FloatUnits = 1'b1,  // 0 leaves only the integer types
  parameter  int Rows = 1,
  parameter  int Cols = 1,
  localparam int Cells = Rows * Cols  // the cell of (row, col) has index row * Cols + col
) (
  input  logic                   clk_i,

  input  logic [Cells-1:0]       valid_i,
  // Both types are floats, or both are integers.
  input  data_type_e             a_type_i,
  input  data_type_e             b_type_i,
  // Each word has an element in its low bits. With dual_i, a word of integers of up to 16 bits has
  // a second element above it, and the step adds both products.
  input  logic                   dual_i,
  input  logic [Rows-1:0][31:0]  a_i,
  input  logic [Cols-1:0][31:0]  b_i,
  input  scale_t [Rows-1:0]      a_scale_i,  // for floats only
  input  scale_t [Cols-1:0]      b_scale_i,
  input  logic [Cells-1:0][31:0] acc_i,

  // A cell's acc_o holds until its next step. The other outputs are the OR over the cells that
  // were valid in the previous cycle.
  output logic [Cells-1:0][31:0] acc_o,
  output flags_t                 flags_o,
  output logic                   ill_formed_o  // an element is not a legal TF32, HF32 or FP6 code
);

  localparam int Lines = Rows + Cols;  // the rows of A, then the columns of B

  always_ff @(posedge clk_i) begin
    automatic flags_t flags = '0;
    automatic logic   ill_formed = 1'b0;
    if (valid_i != '0) begin
      automatic logic [Lines-1:0][31:0] words = {b_i, a_i};
      if (!FloatUnits || is_integer(a_type_i)) begin
        automatic integer_pair_t pairs[Lines];
        for (int line = 0; line < Lines; line++) begin
          pairs[line] = decode_integers(line < Rows ? a_type_i : b_type_i, words[line], dual_i);
        end
        for (int index = 0; index < Cells; index++) begin
          if (valid_i[index]) begin
            automatic integer_pair_t a = pairs[index / Cols];
            automatic integer_pair_t b = pairs[Rows + index % Cols];
            automatic logic signed [31:0] second_product = 32'(a.second) * 32'(b.second);
            acc_o[index] <= acc_i[index] + a.first * b.first + second_product;
          end
        end
      end else begin
        automatic scale_t [Lines-1:0] scales = {b_scale_i, a_scale_i};
        automatic factor_t factors[Lines];
        for (int line = 0; line < Lines; line++) begin
          factors[line] =
              decode_factor(line < Rows ? a_type_i : b_type_i, words[line], scales[line]);
        end
        for (int index = 0; index < Cells; index++) begin
          if (valid_i[index]) begin
            automatic factor_t a = factors[index / Cols];
            automatic factor_t b = factors[Rows + index % Cols];
            automatic word_result_t sum = compute_fma(a, b, acc_i[index]);
            acc_o[index] <= sum.value;
            flags |= sum.flags;
            ill_formed |= a.ill_formed || b.ill_formed;
          end
        end
      end
    end
    flags_o      <= flags;
    ill_formed_o <= ill_formed;
  end

endmodule
