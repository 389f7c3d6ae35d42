// The datapath's internal types. A job is a sequence of passes. A pass iterates over a rectangle in
// steps. A step is a run of elements that is within one beat of every tile that it accesses.
package pto_pass_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;

  localparam int NumSources = 3;

  typedef logic [BeatBits-1:0] beat_t;
  // A bit's offset within a tile: 20:13 is its page, 20:10 its cell, 20:8 its beat.
  typedef logic [20:0] offset_t;

  // A job's passes. pto_sequencer runs them in ascending order of code. Most jobs have only
  // PhaseMain.
  typedef enum logic [2:0] {
    PhaseCheck       = 3'd0,
    PhaseCheckSecond = 3'd1,
    PhaseSpan        = 3'd2,
    PhaseProbe       = 3'd3,
    PhasePad         = 3'd4,
    PhasePrepare     = 3'd5,
    PhaseCountMarks  = 3'd6,
    PhaseMain        = 3'd7
  } phase_e;

  // The action that a pass performs at each step.
  typedef enum logic [4:0] {
    ActNone,  // the pass has no steps
    // Actions on whole runs, independent of their position in the rectangle.
    ActProbe, ActStore, ActCheckDefined, ActLoad, ActLanes, ActSelect, ActFill,
    // Reductions in the lane unit.
    ActReduce, ActArgReduce,
    // Actions on single elements: pto_element_unit, pto_merger, pto_sorter and pto_histogram.
    ActIota, ActTriangle, ActPack, ActUnpack, ActGather, ActMark, ActCountMarks, ActScatter,
    ActPermute, ActShuffle, ActCheckOrder, ActMerge, ActSort, ActPrefix, ActHistogram,
    // Actions on the lanes of an indexed job, in pto_indexed_lanes. ActLoadLanes includes CAS.
    ActProbeLanes, ActLoadLanes, ActStoreLanes
  } action_e;

  // A set of actions, indexed by action_e.
  typedef logic [31:0] action_set_t;
  // The actions whose steps are runs of several elements, in any order.
  localparam action_set_t RunActions = 1 << ActProbe | 1 << ActStore | 1 << ActCheckDefined |
      1 << ActLoad | 1 << ActLanes | 1 << ActSelect | 1 << ActFill;
  // The actions that send a request to pto_lanes.
  localparam action_set_t LaneActions = 1 << ActLoad | 1 << ActLanes | 1 << ActSelect |
      1 << ActFill | 1 << ActReduce | 1 << ActArgReduce;
  // The actions of pto_element_unit that read an index from source 2.
  localparam action_set_t IndexedActions = 1 << ActGather | 1 << ActMark | 1 << ActCountMarks |
      1 << ActScatter | 1 << ActPermute | 1 << ActShuffle;
  // The actions whose operands go directly to pto_element_unit.
  localparam action_set_t ElementActions = IndexedActions | 1 << ActIota | 1 << ActTriangle |
      1 << ActPack | 1 << ActUnpack;

  // The actions whose operands go to pto_indexed_lanes.
  localparam action_set_t MemoryLaneActions =
      1 << ActProbeLanes | 1 << ActLoadLanes | 1 << ActStoreLanes;

  // How the lanes of an indexed job access memory. Source 0 is the data to write, source 1 the
  // predicate or the element that a CAS expects, and source 2 the index.
  typedef struct packed {
    logic reads;
    logic writes;  // with `reads`, each lane is a CAS
    logic masked;
    logic signed_index;
    logic strided;  // the lane's position gives its address, and there is no index
  } lane_access_t;

  // One lane's probe, read or write.
  typedef struct packed {
    logic        write;
    logic [63:0] address;
    offset_t     offset;  // the lane's offset in the destination tile
    logic [63:0] data;
    logic [63:0] expected;
  } lane_request_t;

  // Selects the element of an operand that the step at (row, column) accesses.
  typedef enum logic [1:0] {
    UseScalar,  // no element: the operand is a scalar
    UseEach,    // the element at (row, column)
    UseRow,     // the element at (row, 0)
    UseCol      // the element at (0, column)
  } use_e;

  typedef struct packed {
    layout_e     layout;
    logic        swizzle;  // M16 cells of 4-bit types swap their rows' middle 16-bit groups
    logic [2:0]  size;     // log2 of an element's bits
    // pitch is the column count in ND and ZN, the cells per 32-row block in M32, and otherwise the
    // row count.
    logic [15:0] pitch;
    logic [8:0]  first_cell;  // the cell of element (0, 0), which is nonzero only in a Local view
  } geometry_t;

  typedef struct packed {
    name_t     name;
    use_e      usage;
    geometry_t geometry;
  } operand_t;

  typedef struct packed {
    logic [15:0] row;
    logic [15:0] col;
  } position_t;

  typedef struct packed {
    logic        column_major;  // 1 iterates column by column, 0 row by row
    logic [4:0]  run;           // steps are aligned runs of at most 2**run elements
    logic [15:0] rows;
    logic [19:0] cols;  // wide enough for a whole tile as one row
  } iteration_space_t;

  // The value that a pass writes to the destination's definedness bitmap, for each nibble written.
  // BitmapSet is the default. A Local store updates its bitmap only with BitmapCopy.
  typedef enum logic [1:0] {BitmapSet, BitmapClear, BitmapCopy} bitmap_op_e;

  typedef struct packed {
    action_e                   action;
    lane_ctrl_t                lane;
    logic                      writes;       // results are written to the destination
    logic                      from_shared;  // source 0 is in the Shared pool
    logic                      to_shared;
    logic                      from_peer;  // source 0 is in the Local storage of PE peer_pe
    logic [1:0]                peer_pe;
    lane_access_t              access;
    logic [NumSlots-1:0][5:0]  dst_names;  // the names of the Local destinations
    logic [1:0]                grant_pe;  // the PE that runs this pass, if PEs take turns
    // grant_pe skips the steps in these destination quarters
    logic [3:0]                skipped_quarters;
    logic [10:0]               first_cell;  // source 0's offset in a Shared register, in cells
    bitmap_op_e                bitmap_op;
    logic                      span;         // a single probe covers all rows
    // limit[0] is the bound on indices, or a span's last row; limit[1] is TPERMUTE's count of whole
    // bytes in a row. For a merge, `limit` has the two source lengths.
    logic [1:0][15:0]          limit;
    iteration_space_t          space;
    logic [63:0]               word;  // the pad value, a reduction's identity, or TTRI's value 1
    // the position of the rectangle's first element in source 0
    position_t                 src_origin;
    position_t                 dst_origin;
    operand_t                  dst;
    operand_t [NumSources-1:0] src;
  } pass_t;

  // Selects the result of an indirect read.
  typedef struct packed {
    logic other;   // selects source 1 (TPERMUTE) or zero (TSHUF)
    logic nibble;  // only the low half of the byte is valid
  } source_select_t;

  typedef struct packed {
    logic           first;     // the first step of its row, or of its column if column_major
    logic           last;
    logic           indirect_read;  // see indirect_read_t
    source_select_t source_select;  // valid if indirect_read is set
    logic [19:0]    count;
    logic [15:0]    row;
    logic [18:0]    col;
  } step_t;

  // A request to pto_reader for an element whose position depends on data.
  typedef struct packed {
    source_select_t source_select;
    position_t      to;
    position_t      from;       // the position in source 0, and the row in source 1
    logic [15:0]    other_col;  // source 1's column
  } indirect_read_t;

  // The bit positions of a step's run.
  typedef struct packed {
    offset_t                    offset;  // the bit offset in the destination
    logic [NumSources-1:0][7:0] shift;   // the bit offset in each source's beat
  } location_t;

  // One element for a destination.
  typedef struct packed {
    logic        second;  // selects the second destination, TSORT's indices
    offset_t     offset;
    logic [63:0] value;
  } element_t;

  // A write of the low `bits` bits of a beat at `offset` in a tile. It must not cross a beat
  // boundary.
  typedef struct packed {
    slot_t      slot;
    logic [8:0] bits;
    offset_t    offset;
  } write_t;

  // A write as the tile-write port reports it.
  typedef struct packed {
    slot_t                 slot;
    logic [12:0]           beat;
    logic [BeatBits/8-1:0] bytes;
  } tap_t;

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `tile` are read
  function automatic operand_t build_operand(tile_t tile);
    logic [2:0] size = tile.predicate ? 3'd0 : get_size_log2(tile.data_type);
    logic [15:0] pitch = tile.layout inside {LayoutNd, LayoutZn} ? tile.cols : tile.rows;
    if (tile.layout == LayoutM32) pitch = tile.cols >> (3'd5 - size);
    return '{tile.name, UseEach, '{tile.layout, size == 3'd2, size, pitch, '0}};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Returns the bit offset in `tile` of the element at (row, col).
  function automatic offset_t compute_bit_offset(geometry_t tile, logic [15:0] row,
                                                 logic [18:0] col);
    offset_t row_bits = 21'(row) << tile.size;
    offset_t col_bits = 21'(col) << tile.size;
    offset_t major = '0;
    offset_t minor;
    case (tile.layout)
      LayoutNd: begin
        major = row_bits;
        minor = col_bits;
      end
      LayoutDn: begin
        major = col_bits;
        minor = row_bits;
      end
      LayoutZn: begin
        major = 21'({row[15:4], 4'b0}) << tile.size;
        minor = 21'({col, row[3:0]}) << tile.size;
      end
      LayoutNz: begin
        major = {col_bits[20:8], 8'b0};
        minor = {row[12:0], col_bits[7:0]};
      end
      LayoutM16: begin
        minor = {col_bits[16:6], row[3:0],
                 tile.swizzle ? {col_bits[4], col_bits[5]} : col_bits[5:4], col_bits[3:0]};
      end
      LayoutM32: begin
        major = {row[15:5], 10'b0};
        minor = {col_bits[15:5], row[4:0], col_bits[4:0]};
      end
      default: begin
        major = 21'({col[18:3], 3'b0}) << tile.size;
        minor = {row_bits[17:7], col[2:0], row_bits[6:0]};
      end
    endcase
    return major * 21'(tile.pitch) + minor + 21'({tile.first_cell, 10'b0});
  endfunction

  // Returns whether the `bits` bits that start at bit `first` of a beat cross into the next beat.
  function automatic logic crosses_beat(logic [7:0] first, logic [8:0] bits);
    return 9'(first) + bits > 9'(BeatBits);
  endfunction

  // Returns the mask of a beat's nibbles that overlap the `bits` bits that start at bit `first`.
  function automatic logic [63:0] compute_nibble_mask(logic [7:0] first, logic [8:0] bits);
    logic [7:0] trailing_bits = 8'(9'(BeatBits) - 9'(first) - bits);
    return {64{1'b1}} << (first >> 2) & {64{1'b1}} >> (trailing_bits >> 2);
  endfunction

  // Returns the low 2**size bits of `word`, zero-extended.
  function automatic logic [63:0] extract_low_element(logic [63:0] word, logic [2:0] size);
    return word & ~({64{1'b1}} << (7'd1 << size));
  endfunction

  typedef struct packed {
    logic        is_signaling;  // the element is a signalling NaN
    logic [31:0] order;         // elements sort in ascending unsigned `order`
  } sort_key_t;

  // Returns the sort key of an FP16 or FP32 `element`. The two zeros have equal keys, and all NaNs
  // have the largest key.
  function automatic sort_key_t compute_sort_key(logic [31:0] element, logic half,
                                                 logic descending);
    /* verilator no_inline_task */
    logic [31:0] value = half ? element << 16 : element;
    logic [31:0] magnitude = {1'b0, value[30:0]};
    if (magnitude > (half ? 32'h7c00_0000 : 32'h7f80_0000)) begin
      return '{is_signaling: !(half ? value[25] : value[22]), order: '1};
    end
    return '{is_signaling: 1'b0,
             order: 32'h8000_0000 + (value[31] ^ descending ? -magnitude : magnitude)};
  endfunction

endpackage
