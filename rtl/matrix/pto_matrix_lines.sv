// One PE's operand buffers. Beats fill the staging buffers in any layout, while the array reads
// the previous chunk from the working buffers.
module pto_matrix_lines
  import pto_arith_pkg::*;
  import pto_pass_pkg::*;
  import pto_dot_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter  int Rows = 8,
  parameter  int Cols = 4,
  localparam int Lines = Rows + Cols  // the rows of a patch, then its columns
) (
  input  logic                   clk_i,

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of these inputs are read
  input  role_set_t              roles_i,
  input  logic                   fill_valid_i,
  input  fill_t                  fill_i,
  input  array_step_t            step_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  beat_t                  local_data_i,
  input  beat_t                  shared_data_i,
  input  logic                   load_i,  // copies the staging buffers to the working buffers

  output line_t [Lines-1:0]      lines_o,  // the working buffers
  // Each line's operand for step_i, or 0 while step_valid_i is low.
  input  logic                   step_valid_i,
  output logic [Lines-1:0][31:0] words_o,
  output scale_t [Lines-1:0]     scales_o
);

  line_t [Lines-1:0]      staged_lines_q;
  logic [Lines-1:0][31:0] staged_scales_q, scale_words_q;

  always_ff @(posedge clk_i) begin
    if (load_i) begin
      lines_o       <= staged_lines_q;
      scale_words_q <= staged_scales_q;
    end
    if (fill_valid_i) begin
      automatic line_t [1:0] beat = fill_i.shared ? shared_data_i : local_data_i;
      for (int line = 0; line < Lines; line++) begin
        if (fill_i.lines[line]) begin
          automatic logic [7:0] shift = fill_i.shift + (8'(line) << fill_i.stride);
          automatic line_t      run = beat[shift[7]] >> shift[6:0];
          // A line's runs arrive in ascending order, and each overwrites all the bits above it.
          if (fill_i.is_scale) staged_scales_q[line] <= run[31:0];
          else staged_lines_q[line] <= run << fill_i.position |
              staged_lines_q[line] & ~({LineBits{1'b1}} << fill_i.position);
        end
      end
    end
  end

  // Returns the factor of the scale `word` for a data_type element at k = 4 * quad to 4 * quad + 3.
  function automatic scale_t decode_scale(data_type_e data_type, logic [31:0] word,
                                          logic [3:0] quad);
    scale_t scale = '{nan: word[7:0] == '1, exp: 9'(word[7:0]) - 9'd127, fraction: '0};
    if (data_type == TypeHif4) begin
      scale.exp = 9'(word[7:2]) - 9'd48 + 9'(word[{2'b01, quad[3:1]}]) + 9'(word[{1'b1, quad}]);
      scale.fraction = word[1:0];
    end
    return scale;
  endfunction

  function automatic logic [31:0] select_word(int line);
    logic [6:0] position = line < Rows ? step_i.a_position : step_i.b_position;
    // C is multiplied by columns of 1, and Bias by rows of 1.
    if (step_i.kind == (line < Rows ? ChunkBias : ChunkInit)) begin
      return is_integer(step_i.a_type) ? 32'd1 : 32'h3f80_0000;
    end
    return lines_o[line][32*position[6:5]+:32] >> position[4:0];
  endfunction

  function automatic scale_t select_scale(int line);
    if (step_i.kind == ChunkProduct && roles_i[line < Rows ? RoleScaleA : RoleScaleB]) begin
      return decode_scale(line < Rows ? step_i.a_type : step_i.b_type, scale_words_q[line],
                          step_i.quad);
    end
    if (step_i.kind == ChunkInit && line < Rows && roles_i[RoleCScale]) begin
      return '{exp: -9'(scale_words_q[line][7:0]), default: '0};
    end
    return '0;
  endfunction

  always_comb begin
    words_o  = '0;
    scales_o = '0;
    if (step_valid_i) begin
      for (int line = 0; line < Lines; line++) begin
        words_o[line]  = select_word(line);
        scales_o[line] = select_scale(line);
      end
    end
  end

endmodule
