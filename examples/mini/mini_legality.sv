// Checks the legality of a tile block whose sources exist, and computes its destination's
// descriptor.
`include "mini_types.svh"

module mini_legality (
    input  header_t    h_i,
    input  tile_t      left_i,
    input  tile_t      right_i,
    input  logic       room_i,     // the hand and every selected PE have capacity for tile_o
    output logic [3:0] outcome_o,
    output tile_t      tile_o,     // the destination, or the tile that TSTORE reads
    output logic [17:0] dense_stride_o
);
  logic load, store, tepl, logical, inherits;
  assign load = h_i.kind == BlockLoad;
  assign store = h_i.kind == BlockStore;
  assign tepl = h_i.kind == BlockTepl;
  assign logical = tepl && (h_i.selector == Tand || h_i.selector == Tor || h_i.selector == Txor);
  // Logical operations and TSTORE inherit an omitted or zero dimension from left_i.
  assign inherits = logical || store;

  logic [15:0] valid_columns, valid_rows, columns;
  logic [16:0] rows;
  logic [4:0] result_type;
  logic [1:0] shift;
  tile_t destination;
  // B.DATR type 0 replaces the BSTART's type in the destination, but not in the default stride.
  assign result_type = h_i.datr_fp64 ? Fp64 : h_i.data_type;
  assign shift = `MINI_ELEMENT_SHIFT(result_type);
  assign valid_columns = h_i.lb0 != 16'd0 ? h_i.lb0 : inherits ? left_i.valid_columns : 16'd1;
  assign valid_rows = h_i.lb1 != 16'd0 ? h_i.lb1 : inherits ? left_i.valid_rows : 16'd1;
  assign columns = h_i.lb2 != 16'd0 ? h_i.lb2 : inherits ? left_i.columns : valid_columns;
  assign rows = (17'd64 << h_i.size_code >> shift) / {1'b0, columns};
  assign destination = {valid_columns, valid_rows, columns, rows[15:0], h_i.mask, h_i.size_code,
                        result_type};
  assign tile_o = store ? left_i : destination;
  assign dense_stride_o = {2'd0, columns} << `MINI_ELEMENT_SHIFT(h_i.data_type);

  // Returns whether a and b have the same shape and data_type, ignoring mask and size_code.
  function automatic logic has_same_shape_and_type(tile_t a, tile_t b);
    return ((a ^ b) & {{64{1'b1}}, 8'h00, 5'h1f}) == '0;
  endfunction

  logic cube, roles_legal, datr_legal, schema_legal, fits;
  logic [2:0] has_lb;
  assign has_lb = h_i.has_lb;
  assign cube = h_i.layout >= 5'd21 && h_i.layout <= 5'd26;
  assign roles_legal = h_i.last && h_i.destinations == {2'd0, !store}
                    && h_i.sources == {2'd0, tepl, store} && !h_i.ior_third_or_result
                    && !(tepl && {h_i.base_gpr, h_i.stride_gpr} != 10'd0);
  assign datr_legal = !h_i.datr_unusable && h_i.layout == 5'd0 && (tepl || h_i.pad == PadZero);
  assign schema_legal = inherits
      || (has_lb & {h_i.lb2 == 16'd0, h_i.lb1 == 16'd0, h_i.lb0 == 16'd0}) == 3'd0
         && (load || has_lb[0] && h_i.bindings == 3'd1);
  assign fits = (columns & (columns - 16'd1)) == 16'd0 && !rows[16]
             && valid_rows <= rows[15:0] && valid_columns <= columns;

  assign outcome_o = !tepl && h_i.layout != 5'd0 ? Unsupported
                   : cube ? TileLegality
                   : !roles_legal ? BundleControl
                   : !datr_legal || !schema_legal ? TileLegality
                   : !store && !(room_i && fits) ? TileAllocation
                   : tepl && !(has_same_shape_and_type(destination, left_i) &&
                               has_same_shape_and_type(destination, right_i)) ? TileLegality
                   : tepl && h_i.datr_fp64 ? (logical ? TileLegality : Unsupported)
                   : NoFault;

  // Other modules read the remaining fields of h_i.
  logic unused;
  assign unused = ^h_i;
endmodule
