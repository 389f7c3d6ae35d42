// The four hands' queues of Local tiles, their descriptors, and each PE's count of used cells.
module pto_queues
  import pto_job_pkg::*;
  import pto_shape_pkg::*;
  import pto_pkg::*;
(
  input  logic            clk_i,
  input  logic            rst_ni,

  // Looks up the tile at selector_i. release_i removes that tile.
  input  logic [5:0]      selector_i,
  output logic            exists_o,
  output tile_entry_t     tile_entry_o,
  input  logic            release_i,

  // resolved_o has the operands of bindings_i, from the cycle after resolve_i.
  /* verilator lint_off UNUSEDSIGNAL */  // only the sources and destinations are read
  input  local_bindings_t bindings_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [3:0]      pes_i,  // the PEs that read the sources and own the destinations
  input  logic            resolve_i,
  output resolved_t       resolved_o,

  // resolve_i replaces each source that has a view with view_tiles_i, and counts reserved_i as
  // occupied.
  input  tile_t         [NumViews-1:0] view_tiles_i,
  input  view_storage_t [NumViews-1:0] view_storage_i,
  input  occupancy_t      reserved_i,
  output occupancy_t      occupancy_o,

  // push_i pushes the destination tiles pushed_i onto their hands.
  input  logic            push_i,
  input  tile_t [NumSlots-1:0] pushed_i,
  input  padding_e        padding_i
);

  localparam int Depth = HandDepth;

  // A hand's slot indices, newest tile first. Free slots follow the first `count` entries, and the
  // next push uses slot[Depth-1].
  typedef struct packed {
    logic [4:0]            count;
    logic [Depth-1:0][3:0] slot;
  } hand_t;

  hand_t       hand_q[4];
  tile_entry_t entries_q[4 * Depth];  // indexed by tile name: {hand, slot}
  logic [11:0] used_cells_q[NumPes];

  function automatic logic has_tile(logic [5:0] selector);
    return 5'(selector[3:0]) < hand_q[selector[5:4]].count;
  endfunction

  function automatic logic [5:0] get_tile_name(logic [5:0] selector);
    return {selector[5:4], hand_q[selector[5:4]].slot[selector[3:0]]};
  endfunction

  assign exists_o = has_tile(selector_i);
  assign tile_entry_o = entries_q[get_tile_name(selector_i)];

  assign occupancy_o = '{
      tiles: {hand_q[3].count, hand_q[2].count, hand_q[1].count, hand_q[0].count},
      cells: {used_cells_q[3], used_cells_q[2], used_cells_q[1], used_cells_q[0]}
  };

  function automatic logic has_all_sources();
    logic found = 1'b1;
    for (int s = 0; s < 8; s++) begin
      if (4'(s) < bindings_i.sources) begin
        found &= has_tile(bindings_i.selector[s]) &&
            (pes_i & ~entries_q[get_tile_name(bindings_i.selector[s])].mask) == '0;
      end
    end
    return found;
  endfunction

  function automatic logic has_destination(int d);
    return d < int'(bindings_i.destinations);
  endfunction

  // Returns the number of the block's destinations that are pushed onto the same hand before
  // destination d.
  function automatic logic [3:0] count_earlier_pushes(int d);
    logic [3:0] count = '0;
    for (int e = 0; e < NumSlots - 1; e++) begin
      if (e < d && bindings_i.destination[e].hand == bindings_i.destination[d].hand) count++;
    end
    return count;
  endfunction

  function automatic logic [12:0] count_required_cells();
    logic [12:0] cells = '0;
    for (int d = 0; d < NumSlots; d++) begin
      if (has_destination(d)) cells += count_cells(bindings_i.destination[d].size_code);
    end
    return cells;
  endfunction

  function automatic logic has_capacity();
    occupancy_t added = reserved_i;
    for (int d = 0; d < NumSlots; d++) begin
      if (has_destination(d)) begin
        added = add_tile(added, bindings_i.destination[d].hand, pes_i,
                         12'(count_cells(bindings_i.destination[d].size_code)));
      end
    end
    return fits_local_storage(occupancy_o, added);
  endfunction

  always_ff @(posedge clk_i) begin
    if (resolve_i) begin
      resolved_o.found <= has_all_sources();
      resolved_o.capacity_ok <= has_capacity();
      resolved_o.mask <= entries_q[get_tile_name(bindings_i.selector[0])].mask;
      resolved_o.padding <= entries_q[get_tile_name(bindings_i.selector[0])].padding;
      if (view_storage_i[0].present) resolved_o.padding <= PaddingUndefined;
      for (int s = 0; s < 3; s++) begin
        resolved_o.source[s] <= entries_q[get_tile_name(bindings_i.selector[s])].tile;
        if (view_storage_i[s].present) resolved_o.source[s] <= view_tiles_i[s];
        resolved_o.views[s] <= view_storage_i[s];
      end
      for (int d = 0; d < NumSlots; d++) begin
        resolved_o.name[d] <=
            7'(get_tile_name({bindings_i.destination[d].hand, ~count_earlier_pushes(d)}));
      end
    end
  end

  // Returns `hand` after 1 + earlier_pushes pushes, each of which rotates the slots by one.
  function automatic hand_t push_slots(hand_t hand, logic [3:0] earlier_pushes);
    return {hand.count + 5'(earlier_pushes) + 5'd1,
            (4 * Depth)'({2{hand.slot}} >> {~earlier_pushes, 2'b00})};
  endfunction

  function automatic hand_t release_slot(hand_t hand, logic [3:0] age);
    logic [4*Depth-1:0] from_age = '1 << {age, 2'b00};
    logic [4*Depth-1:0] compacted = {hand.slot[age], hand.slot[Depth-1:1]};
    return {hand.count - 5'd1, hand.slot & ~from_age | compacted & from_age};
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      for (int h = 0; h < 4; h++) hand_q[h] <= '{count: '0, slot: 64'h0123_4567_89ab_cdef};
      for (int p = 0; p < NumPes; p++) used_cells_q[p] <= '0;
    end else if (push_i) begin
      for (int d = 0; d < NumSlots; d++) begin
        if (has_destination(d)) begin
          // If destinations have the same hand, the last assignment pushes all of them.
          hand_q[bindings_i.destination[d].hand] <=
              push_slots(hand_q[bindings_i.destination[d].hand], count_earlier_pushes(d));
          entries_q[pushed_i[d].name[5:0]] <= {pushed_i[d], pes_i, padding_i};
        end
      end
      for (int p = 0; p < NumPes; p++) begin
        if (pes_i[p]) used_cells_q[p] <= used_cells_q[p] + 12'(count_required_cells());
      end
    end else if (release_i) begin
      released_tile_exists: assert (exists_o);
      hand_q[selector_i[5:4]] <= release_slot(hand_q[selector_i[5:4]], selector_i[3:0]);
      for (int p = 0; p < NumPes; p++) begin
        if (tile_entry_o.mask[p]) begin
          used_cells_q[p] <= used_cells_q[p] - 12'(count_cells(tile_entry_o.tile.size_code));
        end
      end
    end
  end

endmodule
