// Maps tiles onto a pool of 1 KiB pages. Any page can belong to any tile, so the pool cannot
// fragment.
//
// Allocating and freeing each take one cycle per page. They may overlap: an allocation that reuses
// the pages or the name of a tile being freed starts later and has the same rate, so it stays
// behind.
module pto_page_map #(
  parameter  int Pages = 320,
  parameter  int Names = 64,
  parameter  int TilePages = 64,  // the page count of the largest tile
  parameter  int Lookups = 1,
  localparam int NameBits = $clog2(Names),
  localparam int PageBits = $clog2(Pages),
  localparam int IndexBits = $clog2(TilePages)
) (
  input  logic                clk_i,  // must run while clock_request_o is high
  input  logic                rst_ni,

  input  logic                allocate_i,
  input  logic                free_i,
  input  logic [NameBits-1:0] name_i,
  input  logic [3:0]          size_code_i,
  output logic                allocating_o,
  output logic                freeing_o,
  output logic                clock_request_o,

  // lookup_page_o is the physical page for lookup_entry_i, from the cycle after lookup_i until the
  // next lookup.
  input  logic [Lookups-1:0]                         lookup_i,
  input  logic [Lookups-1:0][NameBits+IndexBits-1:0] lookup_entry_i,  // {name, page index}
  output logic [Lookups-1:0][PageBits-1:0]           lookup_page_o
);

  typedef logic [PageBits-1:0] page_t;

  typedef struct packed {
    logic [NameBits-1:0]  name;
    logic [IndexBits-1:0] index;
  } entry_t;

  // Returns the index of the last page of a tile of size_code_i. A page has eight cells.
  function automatic logic [IndexBits-1:0] get_last_index();
    return IndexBits'(~({IndexBits + 3{1'b1}} << (size_code_i - 4'd1)) >> 3);
  endfunction

  function automatic page_t increment_pointer(page_t pointer);
    return pointer == page_t'(Pages - 1) ? '0 : pointer + 1'b1;
  endfunction

  // The free list is a circular buffer. While first_traversal_q is set, entry i is implicitly page
  // i, so the list needs no initialization.
  page_t head_q, tail_q, initial_page_q, freed_page, popped_page, allocated_page;
  page_t unused_entry, unused_page;
  logic  first_traversal_q, use_initial_page_q, table_write_q, pushing_q;

  // The current and last page indices of the allocation and of the free operation.
  logic [NameBits-1:0]  name_q;
  logic [IndexBits-1:0] index_q, write_index_q, last_index_q;
  entry_t               free_q;
  logic [IndexBits-1:0] last_freed_q;

  assign clock_request_o = allocate_i || allocating_o || table_write_q || free_i || freeing_o ||
      pushing_q;
  assign allocated_page = use_initial_page_q ? initial_page_q : popped_page;

  always_ff @(posedge clk_i) begin
    table_write_q <= allocating_o;
    if (!rst_ni) begin
      allocating_o      <= 1'b0;
      head_q            <= '0;
      first_traversal_q <= 1'b1;
    end else if (allocate_i) begin
      allocation_starts_when_idle: assert (!allocating_o);
      allocating_o <= 1'b1;
      name_q       <= name_i;
      index_q      <= '0;
      last_index_q <= get_last_index();
    end else if (allocating_o) begin
      allocating_o       <= index_q != last_index_q;
      write_index_q      <= index_q;
      index_q            <= index_q + 1'b1;
      use_initial_page_q <= first_traversal_q;
      initial_page_q     <= head_q;
      head_q             <= increment_pointer(head_q);
      if (increment_pointer(head_q) == '0) first_traversal_q <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    pushing_q <= freeing_o;
    if (rst_ni && pushing_q) tail_is_in_free_list: assert (int'(tail_q) < Pages);
    if (pushing_q) tail_q <= increment_pointer(tail_q);
    if (!rst_ni) begin
      freeing_o <= 1'b0;
      tail_q    <= '0;
    end else if (free_i) begin
      free_starts_when_idle: assert (!allocating_o && !freeing_o);
      freeing_o    <= 1'b1;
      free_q       <= '{name: name_i, index: '0};
      last_freed_q <= get_last_index();
    end else if (freeing_o) begin
      freeing_o    <= free_q.index != last_freed_q;
      free_q.index <= free_q.index + 1'b1;
    end
  end

  pto_sram #(.Width(PageBits), .Depth(Names * TilePages), .Reads(Lookups + 1)) u_table (
    .clk_i,
    .read_i      ({freeing_o, lookup_i}),
    .read_addr_i ({free_q, lookup_entry_i}),
    .read_data_o ({freed_page, lookup_page_o}),
    .write_i     (table_write_q),
    .write_addr_i({name_q, write_index_q}),
    .write_mask_i('1),
    .write_data_i(allocated_page),
    .written_o   (unused_entry)
  );

  pto_sram #(.Width(PageBits), .Depth(Pages)) u_free_list (
    .clk_i,
    .read_i      (allocating_o),
    .read_addr_i (head_q),
    .read_data_o (popped_page),
    .write_i     (pushing_q),
    .write_addr_i(tail_q),
    .write_mask_i('1),
    .write_data_i(freed_page),
    .written_o   (unused_page)
  );

endmodule
