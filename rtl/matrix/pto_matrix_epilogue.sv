// One PE's post-processing. It copies a finished patch, so that the array can start the next one,
// and then converts one accumulator in each cycle and updates the maxima.
module pto_matrix_epilogue
  import pto_arith_pkg::*;
  import pto_dot_pkg::*;
  import pto_post_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter int Rows = 8,
  parameter int Cols = 4
) (
  input  logic                            clk_i,

  /* verilator lint_off UNUSEDSIGNAL */  // only some bits of these inputs are read
  input  matrix_job_t                     job_i,
  input  logic [63:0]                     x_i,  // B.IOR's registers
  input  logic [63:0]                     y_i,

  // With start_i, each row's line has its RowMaxIn, and each column's has {Slope, Quant}.
  input  logic                            start_i,
  input  logic                            starts_row_i,  // the patch is in column 0 of D
  input  line_t [Rows+Cols-1:0]           lines_i,
  input  logic [Rows*Cols-1:0][31:0]      acc_i,

  input  logic                            valid_i,
  input  drain_step_t                     step_i,
  /* verilator lint_on UNUSEDSIGNAL */

  // The results of the previous cycle's step. flags_o and fault_o are 0 if there was none.
  output logic [31:0]                     value_o,
  output flags_t                          flags_o,
  output logic                            fault_o  // a Quant or Slope word is illegal
);

  logic [Rows*Cols-1:0][31:0] acc_q;
  logic [Cols-1:0][1:0][63:0] parameters_q;
  logic [Rows-1:0][31:0]      row_max_q, group_max_q;

  always_ff @(posedge clk_i) begin
    automatic int row = int'(step_i.row) % Rows;
    automatic int col = int'(step_i.col) % Cols;
    flags_o <= '0;
    fault_o <= 1'b0;
    if (start_i) begin
      acc_q        <= acc_i;
      parameters_q <= lines_i[Rows+:Cols];
      if (starts_row_i) for (int r = 0; r < Rows; r++) row_max_q[r] <= lines_i[r][31:0];
    end else if (valid_i && step_i.kind == OutputElement) begin
      automatic data_type_e  acc_type = job_i.post.conversion.acc_type;
      automatic quant_e      quant_source = job_i.post.conversion.quant;
      automatic logic [31:0] acc = acc_q[row*Cols+col];
      automatic logic [63:0] quant = quant_source == QuantVector ? parameters_q[col][0] : x_i;
      automatic logic [63:0] slope = job_i.post.relu == ReluVector ? parameters_q[col][1] :
                                     quant_source == QuantScalar ? y_i : x_i;
      automatic word_result_t element =
          FloatUnits ? convert_accumulator(job_i.post, acc, quant, slope[17:0]) : 37'(acc);
      automatic word_result_t row_max = update_maximum(
          acc_type, job_i.max_abs,
          step_i.starts_row && !job_i.roles[RoleRowMaxIn] ? acc : row_max_q[row], acc);
      /* verilator lint_off UNUSEDSIGNAL */  // row_max.flags includes group_max.flags
      automatic word_result_t group_max = update_maximum(
          acc_type, job_i.max_abs, step_i.starts_group ? acc : group_max_q[row], acc);
      /* verilator lint_on UNUSEDSIGNAL */
      value_o          <= element.value;
      flags_o          <= element.flags | row_max.flags;
      fault_o          <= !are_parameters_legal(job_i.post, job_i.has_ior, quant, slope);
      row_max_q[row]   <= row_max.value;
      group_max_q[row] <= group_max.value;
    end else begin
      value_o <= step_i.kind == OutputRowMax ? row_max_q[row] : group_max_q[row];
    end
  end

endmodule
