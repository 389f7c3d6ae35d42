// The descriptors of S0..S63 and of their hidden generations, and the Shared pool's count of free
// cells.
module pto_shared_registers
  import pto_shape_pkg::*;
  import pto_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_ni,

  // register_i selects the register for all the following ports.
  input  logic [5:0]    register_i,
  output shared_entry_t entry_o,
  output logic [12:0]   available_cells_o,  // the cells that no other register reserves

  // At most one of write_i, assemble_i, promote_i and discard_i is high in a cycle.
  input  logic          write_i,     // stores tile_entry_i as the register
  input  logic          assemble_i,  // stores tile_entry_i as the generation, and opens it
  input  logic          promote_i,   // replaces the register with the generation
  input  logic          discard_i,   // closes the open generation
  input  tile_entry_t   tile_entry_i
);

  localparam int NumRegisters = 64;

  // Each register has two entries. side_q selects the current one; the other is the generation, and
  // LAST swaps them.
  tile_entry_t entries_q[2 * NumRegisters];
  logic [NumRegisters-1:0] side_q, published_q, assembled_q, open_q;

  assign entry_o = '{
      name: {side_q[register_i], register_i},
      published: published_q[register_i],
      assembled: assembled_q[register_i],
      current: entries_q[{side_q[register_i], register_i}],
      open: open_q[register_i],
      generation: entries_q[{!side_q[register_i], register_i}]
  };

  // Returns the cells that a register reserves: the larger of the size codes `contents` and
  // `generation`.
  function automatic logic [12:0] count_reserved_cells(logic [3:0] contents,
                                                       logic [3:0] generation);
    logic [3:0] size_code = contents > generation ? contents : generation;
    return size_code == '0 ? '0 : count_cells(size_code);
  endfunction

  logic [12:0] free_cells_q;
  logic [3:0]  contents_size, generation_size;  // size codes; 0 if absent

  assign contents_size = entry_o.published ? entry_o.current.tile.size_code : '0;
  assign generation_size = entry_o.open ? entry_o.generation.tile.size_code : '0;
  assign available_cells_o = free_cells_q + count_reserved_cells(contents_size, generation_size);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      side_q <= '0;
      published_q <= '0;
      open_q <= '0;
      free_cells_q <= 13'(PoolCells);
    end else if (write_i || assemble_i) begin
      pool_has_capacity: assert (count_cells(tile_entry_i.tile.size_code) <= available_cells_o);
      entries_q[tile_entry_i.tile.name] <= tile_entry_i;
      free_cells_q <=
          available_cells_o - count_reserved_cells(tile_entry_i.tile.size_code,
                                                   write_i ? generation_size : contents_size);
      if (write_i) begin
        published_q[register_i] <= 1'b1;
        assembled_q[register_i] <= 1'b0;
      end else begin
        open_q[register_i] <= 1'b1;
      end
    end else if (promote_i) begin
      side_q[register_i] <= !side_q[register_i];
      published_q[register_i] <= 1'b1;
      assembled_q[register_i] <= 1'b1;
      open_q[register_i] <= 1'b0;
      free_cells_q <= available_cells_o - count_cells(generation_size);
    end else if (discard_i) begin
      open_q[register_i] <= 1'b0;
      free_cells_q <= available_cells_o - count_reserved_cells(contents_size, '0);
    end
  end

endmodule
