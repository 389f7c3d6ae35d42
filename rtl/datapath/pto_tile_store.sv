// Tile storage, addressed by tile name: one PE's Local storage, or the Shared pool.
module pto_tile_store
  import pto_arith_pkg::*;
  import pto_pass_pkg::*;
#(
  parameter  int Capacity = 256,  // the maximum sum of tile sizes, in KiB
  parameter  int Names = 64,
  parameter  int TilePages = 64,  // the size of the largest tile, in KiB
  parameter  int Reads = 1,
  localparam int NameBits = $clog2(Names)
) (
  input  logic                clk_i,
  input  logic                rst_ni,

  // These allocation ports connect directly to pto_page_map.
  input  logic                allocate_i,
  input  logic                free_i,
  input  logic [NameBits-1:0] name_i,
  input  logic [3:0]          size_code_i,
  output logic                allocating_o,
  output logic                freeing_o,
  output logic                clock_request_o,

  // bitmap_enable_i enables the definedness bitmap, which has one bit for each nibble. It must be
  // stable for a whole pass.
  input  logic                bitmap_enable_i,

  // The read ports are a two-stage pipeline, enabled by advance_i.
  input  logic                           advance_i,
  input  logic [Reads-1:0]               read_i,
  input  logic [Reads-1:0][NameBits-1:0] read_name_i,
  input  logic [Reads-1:0][12:0]         read_beat_i,
  output beat_t [Reads-1:0]              read_data_o,
  output logic [63:0]                    defined_o,  // the bitmap word for read_data_o[0]

  // A write updates the SRAM at the end of the cycle after write_valid_i, and tap_valid_o reports
  // it one cycle later.
  input  logic                write_valid_i,
  input  logic [NameBits-1:0] write_name_i,
  input  write_t              write_i,
  input  beat_t               write_data_i,
  input  logic [63:0]         write_defined_i,  // aligned to the beat, unlike write_data_i
  output logic                writing_o,
  output logic                tap_valid_o,
  output tap_t                tap_o,
  output beat_t               tap_data_o
);

  // Pages includes one extra page for each name, because a tile smaller than a page occupies a
  // whole page.
  localparam int Pages = Capacity + Names;
  localparam int PageBits = $clog2(Pages);
  localparam int IndexBits = $clog2(TilePages);

  logic [Reads-1:0]                         lookup, lookup_valid_q, fetch;
  logic [Reads-1:0][NameBits+IndexBits-1:0] read_entry;
  logic [Reads-1:0][PageBits-1:0]           read_page;
  logic [Reads-1:0][PageBits+4:0]           fetch_addr;
  logic [PageBits-1:0]                      write_page;

  assign lookup = advance_i ? read_i : '0;
  assign fetch  = advance_i ? lookup_valid_q : '0;

  always_ff @(posedge clk_i) begin
    if (advance_i) lookup_valid_q <= read_i;
  end

  for (genvar r = 0; r < Reads; r++) begin : gen_read
    logic [4:0] beat_q;  // the beat index within the page
    always_ff @(posedge clk_i) begin
      if (advance_i) beat_q <= read_beat_i[r][4:0];
    end
    assign read_entry[r] = {read_name_i[r], IndexBits'(read_beat_i[r] >> 5)};
    assign fetch_addr[r] = {read_page[r], beat_q};
  end

  pto_page_map #(
    .Pages(Pages), .Names(Names), .TilePages(TilePages), .Lookups(Reads + 1)
  ) u_page_map (
    .clk_i,
    .rst_ni,
    .allocate_i,
    .free_i,
    .name_i,
    .size_code_i,
    .allocating_o,
    .freeing_o,
    .clock_request_o,
    .lookup_i      ({write_valid_i, lookup}),
    .lookup_entry_i({write_name_i, write_i.offset[13+:IndexBits], read_entry}),
    .lookup_page_o ({write_page, read_page})
  );

  write_t      write_q;
  beat_t       data_q, mask_q;
  logic [63:0] defined_q, defined_mask_q, unused_defined;

  always_ff @(posedge clk_i) begin
    tap_valid_o <= writing_o;
    if (writing_o) begin
      automatic logic [7:0] trailing_bits =
          8'(9'(BeatBits) - 9'(write_q.offset[7:0]) - write_q.bits);
      tap_o <= '{slot: write_q.slot, beat: write_q.offset[20:8],
                 bytes: {32{1'b1}} << write_q.offset[7:3] & {32{1'b1}} >> (trailing_bits >> 3)};
    end

    writing_o <= rst_ni && write_valid_i;
    if (write_valid_i) begin
      write_q <= write_i;
      if (write_i.bits[8]) begin  // a whole-beat write bypasses the shifters
        data_q <= write_data_i;
        mask_q <= '1;
      end else begin
        data_q <= write_data_i << write_i.offset[7:0];
        mask_q <= ~({BeatBits{1'b1}} << write_i.bits) << write_i.offset[7:0];
      end
      if (bitmap_enable_i) begin
        defined_q      <= write_defined_i;
        defined_mask_q <= compute_nibble_mask(write_i.offset[7:0], write_i.bits);
      end
      if (rst_ni) write_fits_beat: assert (!crosses_beat(write_i.offset[7:0], write_i.bits));
    end
  end

  pto_sram #(.Width(BeatBits), .Depth(32 * Pages), .Reads(Reads)) u_beats (
    .clk_i,
    .read_i      (fetch),
    .read_addr_i (fetch_addr),
    .read_data_o,
    .write_i     (writing_o),
    .write_addr_i({write_page, write_q.offset[12:8]}),
    .write_mask_i(mask_q),
    .write_data_i(data_q),
    .written_o   (tap_data_o)
  );

  pto_sram #(.Width(64), .Depth(32 * Pages)) u_bitmap (
    .clk_i,
    .read_i      (bitmap_enable_i && fetch[0]),
    .read_addr_i (fetch_addr[0]),
    .read_data_o (defined_o),
    .write_i     (bitmap_enable_i && writing_o),
    .write_addr_i({write_page, write_q.offset[12:8]}),
    .write_mask_i(defined_mask_q),
    .write_data_i(defined_q),
    .written_o   (unused_defined)
  );

`ifndef SYNTHESIS
  // A byte that tap_o marks but no write changed has the expected value, so no port shows it.
  int written_byte_count_q;

  always_ff @(posedge clk_i) begin
    if (writing_o) written_byte_count_q <= (int'(write_q.offset[2:0]) + int'(write_q.bits) + 7) / 8;
    if (rst_ni && tap_valid_o) begin
      tap_marks_only_written_bytes: assert ($countones(tap_o.bytes) == written_byte_count_q);
    end
  end
`endif

endmodule
