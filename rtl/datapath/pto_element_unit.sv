// Computes one element per step, from a formula or an index. An indexed element goes through the
// pipeline twice: the first step reads the index from source 2, and an indirect read fetches the
// element.
module pto_element_unit
  import pto_pass_pkg::*;
(
  input  logic        clk_i,
  input  logic        clear_i,

  input  action_e     action_i,
  input  logic [2:0]  size_i,        // log2 of the bits in a source 0 element
  input  logic [2:0]  index_size_i,
  input  logic        m32_i,
  input  logic        column_major_i,        // the reduction is along a column
  input  logic [15:0] limit_i,
  input  logic [15:0] whole_bytes_i,
  input  logic [31:0] one_i,
  input  logic [31:0] x_i,
  input  logic        y_i,

  input  logic        valid_i,
  input  step_t       step_i,
  input  offset_t     offset_i,
  input  logic [63:0] a_i,
  input  logic [31:0] b_i,
  input  logic [63:0] index_i,
  input  logic [31:0] reduced_i,  // ActArgReduce: the MIN or MAX of a_i and b_i

  output logic           element_valid_o,
  output element_t       element_o,
  output logic           indirect_valid_o,
  output indirect_read_t indirect_read_o,
  output logic           fault_o  // sticky until clear_i
);

  logic [15:0] best_index_q;  // the index of the running MIN or MAX
  logic [15:0] mark_count_q;  // TSCATTER: marks written minus marks counted
  logic [4:0]  delta_q;       // TSHUF's control value, saved for the word's upper half

  logic unused_step;
  assign unused_step = ^{step_i.count, step_i.col[18:16]};

  function automatic logic [31:0] get_low_bytes(logic [31:0] word, logic [2:0] count);
    return word & ~({32{1'b1}} << {count, 3'b0});
  endfunction

  // Returns TSHUF's source row for `delta`. Bit 16 is set if the row is outside the segment.
  function automatic logic [16:0] compute_shuffle_row(logic [4:0] delta);
    logic [5:0] index_mask = (6'd2 << x_i[10:8]) - 6'd1;
    logic [5:0] segment_row = step_i.row[5:0] & index_mask;
    logic [5:0] source_row;
    unique case (x_i[1:0])
      2'd0: source_row = segment_row - 6'(delta);
      2'd1: source_row = segment_row + 6'(delta);
      2'd2: source_row = segment_row ^ 6'(delta);
      2'd3: source_row = index_mask & 6'(delta);
    endcase
    return {source_row > index_mask, step_i.row & ~16'(index_mask) | 16'(source_row)};
  endfunction

  always_ff @(posedge clk_i) begin
    element_valid_o  <= 1'b0;
    indirect_valid_o <= 1'b0;

    if (valid_i && IndexedActions[action_i] && !step_i.indirect_read) begin
      automatic position_t position = '{step_i.row, step_i.col[15:0]};
      automatic indirect_read_t indirect_read =
          '{source_select: '0, to: position, from: position, other_col: '0};
      automatic logic [63:0] index = extract_low_element(index_i, index_size_i);
      // A negative index also exceeds limit_i, because no tile has more than 2**15 rows.
      automatic logic        index_fault = index >= 64'(limit_i);
      case (action_i)
        ActGather: indirect_read.from.row = index[15:0];
        ActMark: begin
          indirect_read.to.row = index[15:0];
          mark_count_q <= mark_count_q + 16'd1;
        end
        ActCountMarks: begin
          index_fault = 1'b0;
          mark_count_q <= mark_count_q - 16'(a_i[0]);
        end
        ActScatter: begin
          indirect_read.to.row = index[15:0];
          index_fault = mark_count_q != '0;
        end
        ActPermute: begin
          automatic logic [15:0] index_mask = m32_i ? 16'd3 : 16'd7;
          indirect_read.from.col = position.col & ~index_mask | index[15:0] & index_mask;
          indirect_read.other_col = indirect_read.from.col;
          indirect_read.source_select =
              '{index[15:0] > index_mask, indirect_read.from.col == whole_bytes_i};
          index_fault = index[15:0] >> 1 > index_mask || indirect_read.from.col >= limit_i;
        end
        default: begin
          automatic logic [16:0] row = compute_shuffle_row(position.col[0] ? delta_q : index[4:0]);
          if (row < 17'(limit_i)) indirect_read.from.row = row[15:0];
          else indirect_read.source_select.other = x_i[16];
          delta_q <= index[4:0];
          index_fault = 1'b0;
        end
      endcase
      if (index_fault) fault_o <= 1'b1;
      indirect_valid_o <= !index_fault && action_i != ActCountMarks;
      indirect_read_o  <= indirect_read;

    end else if (valid_i) begin
      automatic logic [63:0] value = a_i;
      case (action_i)
        ActArgReduce: begin
          automatic logic [63:0] reduced = extract_low_element(64'(reduced_i), size_i);
          automatic logic is_new_best = reduced == extract_low_element(64'(b_i), size_i) &&
                                        reduced != extract_low_element(a_i, size_i);
          value = 64'(best_index_q);
          if (is_new_best || step_i.first) begin
            value[15:0] = column_major_i ? step_i.row : step_i.col[15:0];
          end
          best_index_q <= value[15:0];
        end
        ActIota: value[31:0] = y_i ? x_i - 32'(step_i.col) : x_i + 32'(step_i.col);
        ActTriangle: begin
          automatic logic signed [31:0] diagonal_distance = 32'(step_i.col) - 32'(step_i.row) - x_i;
          value[31:0] = (y_i ? diagonal_distance >= 0 : diagonal_distance <= 0) ? one_i : '0;
        end
        ActPack: begin
          value[31:0] = get_low_bytes(a_i[31:0], x_i[2:0]) |
                        get_low_bytes(b_i, x_i[10:8]) << {x_i[1:0], 3'b0};
        end
        ActUnpack:  value[31:0] = get_low_bytes(a_i[31:0] >> {x_i[1:0], 3'b0}, x_i[10:8]);
        ActMark:    value[0] = 1'b1;
        ActPermute: begin
          if (step_i.source_select.other) value[7:0] = b_i[7:0];
          if (step_i.source_select.nibble) value[7:4] = '0;
        end
        ActShuffle: if (step_i.source_select.other) value[15:0] = '0;
        default: ;
      endcase
      element_valid_o <= action_i != ActArgReduce || step_i.last;
      element_o       <= '{second: 1'b0, offset: offset_i, value: value};
    end

    if (clear_i) begin
      fault_o <= 1'b0;
      mark_count_q <= '0;
    end
  end

endmodule
