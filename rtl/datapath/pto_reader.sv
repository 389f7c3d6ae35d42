// Computes a step's offset in each tile (the address stage), then delays the step to match the tile
// store's lookup and data stages.
module pto_reader
  import pto_pass_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  use_e        src_usage_i   [NumSources],
  input  geometry_t   src_geometry_i[NumSources],
  input  position_t   src_origin_i,
  input  use_e        dst_usage_i,
  input  geometry_t   dst_geometry_i,
  input  position_t   dst_origin_i,
  // skipped_quarters_i marks the quarters of a Shared writer's tile that other PEs supply. Steps in
  // those quarters are dropped.
  input  logic [3:0]  skipped_quarters_i,
  input  logic [3:0]  size_code_i,
  input  logic        from_memory_i,  // steps end at the address stage, and read no tile

  input  logic        advance_i,  // enables all three stages
  output logic        busy_o,

  input  logic           step_valid_i,
  input  step_t          step_i,
  input  logic           indirect_valid_i,  // has priority over step_valid_i
  input  indirect_read_t indirect_read_i,

  output logic                        address_valid_o,
  output step_t                       address_step_o,
  output location_t                   address_location_o,
  output logic [NumSources-1:0][12:0] beat_o,

  output logic        data_valid_o,
  output step_t       data_step_o,
  output location_t   data_location_o
);

  function automatic offset_t compute_operand_offset(use_e usage, geometry_t tile, logic [15:0] row,
                                                     logic [18:0] col);
    return compute_bit_offset(tile, usage == UseCol ? '0 : row, usage == UseRow ? '0 : col);
  endfunction

  logic      lookup_valid_q;
  step_t     lookup_step_q;
  location_t lookup_location_q;

  assign busy_o = address_valid_o || lookup_valid_q || data_valid_o;

  always_ff @(posedge clk_i) begin
    if (advance_i) begin
      data_valid_o    <= lookup_valid_q;
      data_step_o     <= lookup_step_q;
      data_location_o <= lookup_location_q;

      lookup_valid_q    <= address_valid_o && !from_memory_i;
      lookup_step_q     <= address_step_o;
      lookup_location_q <= address_location_o;

      address_valid_o <= 1'b0;
      if (step_valid_i || indirect_valid_i) begin
        automatic step_t       step = step_i;
        automatic logic [15:0] row = step_i.row + src_origin_i.row;
        automatic logic [18:0] col = step_i.col + 19'(src_origin_i.col);
        automatic location_t      location = '0;
        if (indirect_valid_i) begin
          step = '{indirect_read: 1'b1, source_select: indirect_read_i.source_select,
                   row: indirect_read_i.to.row, col: 19'(indirect_read_i.to.col), default: '0};
          row = indirect_read_i.from.row;
          col = 19'(indirect_read_i.from.col);
        end
        for (int k = 0; k < NumSources; k++) begin
          if (src_usage_i[k] != UseScalar) begin
            automatic offset_t offset = compute_operand_offset(
                src_usage_i[k], src_geometry_i[k], row,
                k == 1 && indirect_valid_i ? 19'(indirect_read_i.other_col) : col);
            beat_o[k] <= offset[20:8];
            location.shift[k] = offset[7:0];
          end
        end
        location.offset =
            compute_operand_offset(dst_usage_i, dst_geometry_i, step.row + dst_origin_i.row,
                                   step.col + 19'(dst_origin_i.col));
        address_valid_o    <= !skipped_quarters_i[2'(location.offset >> 7 >> size_code_i)];
        address_step_o     <= step;
        address_location_o <= location;
      end
    end
    if (!rst_ni) {address_valid_o, lookup_valid_q, data_valid_o} <= '0;
  end

endmodule
