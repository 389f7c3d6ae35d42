// The types that the control unit's modules exchange, and the encodings of the core's ports.
package pto_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_op_pkg::*;
  import pto_shape_pkg::*;

  typedef enum logic [1:0] {CmdInstruction, CmdGprWrite, CmdRelease, CmdAbort} command_kind_e;

  typedef enum logic [3:0] {
    NoFault, IllegalInstruction, BundleControl, TileLegality, TileAllocation, DataAlignment,
    DataPage, BundlePostCommit, Unsupported
  } outcome_e;

  typedef struct packed {
    logic [7:0]    tag;
    command_kind_e kind;
    logic [8:0]    arg;
    logic [63:0]   data;
  } command_t;

  typedef struct packed {
    logic [7:0]  tag;
    outcome_e    outcome;
    logic        commit;
    flags_t      flags;
    form_e       form;
    logic [31:0] fields;
    logic [63:0] address;
  } retirement_t;

  // A read-back request from pto_control to pto_datapath.
  typedef struct packed {
    logic         valid;
    logic         shared;
    name_t        name;
    logic [12:0]  beat;
    logic [127:0] descriptor;
  } peek_t;

  // One bit for each optional unit, in the layout of `unit_disable_i`.
  typedef struct packed {
    logic indexed;
    logic matrix;
  } units_t;

  typedef enum logic [2:0] {
    BlockNone, BlockStd, BlockTload, BlockTstore, BlockTmov, BlockTepl, BlockMatrix, BlockIndexed
  } block_kind_e;

  // The block that a BSTART opens, in the layout of `ret_block_o`.
  typedef struct packed {
    logic [6:0]  selector;  // the TEPL selector, or the function of a matrix or indexed block
    logic [4:0]  dtype;
    block_kind_e kind;
  } block_t;

  typedef struct packed {
    logic [3:0] size_code;
    logic [1:0] hand;
  } destination_t;

  // The Local bindings from a block's B.IOT commands.
  typedef struct packed {
    logic [2:0]         binders;
    logic               paired;  // the first B.IOT binds two sources and no destination
    logic               last;
    logic [3:0]         mask;
    logic [3:0]         sources;
    logic [7:0][5:0]    selector;
    logic [2:0]         destinations;
    destination_t [NumSlots-1:0] destination;  // no operation has more destinations
  } local_bindings_t;

  // A B.SUBVIEW on a Local source.
  typedef struct packed {
    logic [3:0]  size_code;  // size_code is 0 for a source without a view
    logic [11:0] offset;     // in cells, saturated at 2048
  } view_request_t;

  // A B.SUBVIEW on a Shared source.
  typedef struct packed {
    logic [3:0]  size;  // size is 0 without B.SUBVIEW
    logic [4:0]  gpr;
    logic [10:0] offset;
  } shared_view_t;

  // The Shared bindings from a block's B.IOS commands. A writer can commit only with one B.IOS, so
  // the fields of a destination are stored once.
  typedef struct packed {
    logic [2:0]      binders;
    logic [3:0]      mask;
    logic [3:0][5:0] id;         // the Shared register of each binder
    logic [3:0]      destinations;  // bit i is set if binder i is a destination
    logic [3:0]      assembles;  // bit i is set if binder i has a B.ASSEMBLE
    logic [3:0]      size_code;  // size_code is 0 for a source
    logic            last;
    logic [3:0]      parent_size;  // parent_size is nonzero for INIT
    logic [11:0]     first_cell;   // first_cell saturates at 2048
    shared_view_t [3:0] views;     // indexed like `id`
  } shared_bindings_t;

  // The open block's header. The fields of omitted commands are zero.
  typedef struct packed {
    block_t           block;
    logic             has_hint;
    logic             has_catr;
    logic             reduces_dimension;
    logic             trap;
    logic [1:0]       order;
    logic             has_datr;
    datr_t            datr;
    logic             has_fpatr;
    fpatr_t           fpatr;
    logic [2:0]       has_dim;
    dims_t            dims;
    logic             has_ior;
    ior_t             ior;
    logic             saw_zero_mask;
    local_bindings_t  iot;
    shared_bindings_t ios;
    logic             has_views;
    view_request_t [7:0] views;  // indexed like iot.selector
  } header_t;

  // Selects the rules module that checks a block.
  typedef enum logic [2:0] {RouteLocal, RouteCube, RouteShared, RouteIndexed, RouteMatrix} route_e;

  // The properties of a block that depend only on its header and the operation table.
  typedef struct packed {
    route_e     route;
    operation_t operation;
    schema_t    schema;
    logic       converts;        // B.DATR names a CUBE conversion
    logic       counts_ok;       // the Local operand counts match the schema, and `last` is set
    logic       arrangement_ok;  // one B.IOT, or `A, B` and `C -> D` for three sources
    logic       ior_ok;          // B.IOR's unused fields are zero
    logic       datr_ok;
    logic       no_zero_dim;
    data_type_e result_type;    // B.DATR's DataType, unless it is 31 or the operation ignores it
    // the source layout in B.DATR's Layout; `layout` is the destination's
    layout_e    source_layout;
    layout_e    layout;
  } summary_t;

  // The descriptor, allocation mask and padding state of an allocated tile.
  typedef struct packed {
    tile_t      tile;
    logic [3:0] mask;
    padding_e   padding;
  } tile_entry_t;

  // The number of leading sources whose view descriptors are stored.
  localparam int NumViews = 3;

  // The Local storage that a set of tiles occupies.
  typedef struct packed {
    logic [3:0][4:0]         tiles;  // for each hand
    logic [NumPes-1:0][11:0] cells;  // for each PE
  } occupancy_t;

  // A block's Local operands, looked up in the queues.
  typedef struct packed {
    logic        found;  // every source exists on every selected PE
    tile_t [2:0] source;  // a source with a view has the view's descriptor
    view_storage_t [2:0] views;
    logic [3:0]  mask;         // the allocation mask of source[0]
    padding_e    padding;      // the padding state of source[0]
    logic        capacity_ok;  // the hands and the pools have capacity for the destinations
    name_t [NumSlots-1:0] name;  // the names of the destination tiles
  } resolved_t;

  // The scalar operands that a block reads from one PE's GPRs.
  typedef struct packed {
    logic [63:0] x;          // B.IOR's first register
    logic [63:0] y;          // B.IOR's second register
    logic [11:0] view_cell;  // B.SUBVIEW's offset in cells, saturated at 2048
  } scalars_t;

  // A Shared register and its hidden generation.
  typedef struct packed {
    name_t       name;  // the name of `current`; that of `generation` differs in bit 6
    logic        published;
    logic        assembled;  // built by B.ASSEMBLE, so the valid region may have undefined elements
    tile_entry_t current;
    logic        open;
    tile_entry_t generation;
  } shared_entry_t;

  // The result of the legality check. If `outcome` is a fault and `run` is set, the job is a dry
  // run, and `outcome` is reported unless a value check fails.
  typedef struct packed {
    outcome_e    outcome;
    logic        run;
    logic        unpublished;  // the Shared source is not published, so the block stays open
    tile_t       destination;
    logic [15:0] dense_cols;  // a transfer without B.IOR strides by this many elements
  } check_result_t;

  // The jobs that control issues.
  typedef enum logic [2:0] {
    IssueNone,
    IssueBlock,           // the block's own operation
    IssueRelease,         // frees a Local tile
    IssueOpen,            // allocates a generation
    IssueFreeRegister,
    IssueFreeGeneration
  } issue_e;

  // The control strobes that pto_dispatch drives in each cycle.
  typedef struct packed {
    logic write_gpr;
    logic execute_header;
    logic close_group;    // no later modifier attaches to the preceding binder
    logic replace_block;  // clears the header; with open_block, also opens a block
    logic open_block;
    logic resolve;  // looks up the block's operands
    logic scan_matrix;  // advances the scan of pto_matrix_rules
    logic check_view;  // checks the view, if any, of one Local source
    logic check;    // starts the legality check
    logic cover_cells;
    logic assemble;  // adds the B.ASSEMBLE writer to its generation
    logic promote;   // the generation replaces its register
    logic publish;   // publishes the job's destination tiles
    logic commit;
    logic decide;  // registers the command's outcome in ret_o
    logic retire;
  } strobes_t;

  // Returns base + immediate as an offset in cells, saturated at 2048.
  function automatic logic [11:0] compute_cell_offset(logic [63:0] base, logic [10:0] immediate);
    logic [63:0] sum = base + 64'(immediate);
    return sum < 64'(PoolCells) ? sum[11:0] : 12'(PoolCells);
  endfunction

  // Returns `occupancy` with one more tile in `hand`, of `cells` cells on each PE in `mask`.
  function automatic occupancy_t add_tile(occupancy_t occupancy, logic [1:0] hand, logic [3:0] mask,
                                          logic [11:0] cells);
    occupancy_t sum = occupancy;
    sum.tiles[hand] += 5'd1;
    for (int p = 0; p < NumPes; p++) begin
      if (mask[p]) sum.cells[p] += cells;
    end
    return sum;
  endfunction

  // Returns whether the hands and the PEs have capacity for `added` as well as `used`.
  function automatic logic fits_local_storage(occupancy_t used, occupancy_t added);
    logic fits = 1'b1;
    for (int h = 0; h < 4; h++) fits &= used.tiles[h] + added.tiles[h] <= 5'(HandDepth);
    for (int p = 0; p < NumPes; p++) fits &= used.cells[p] + added.cells[p] <= 12'(PoolCells);
    return fits;
  endfunction

  localparam int DescriptorValidBit = 31;

  // Returns the descriptor of `tile` in the format of ret_dest_o and peek_rsp_desc_o.
  function automatic logic [127:0] encode_descriptor(logic valid, tile_t tile, logic [3:0] mask);
    return {
      24'(tile.valid_cols), 24'(tile.valid_rows), 24'(tile.cols), 24'(tile.rows),
      valid, tile.shared, 6'(tile.shared ? tile.name : tile.name >> 4), mask, tile.size_code,
      8'(tile.layout), tile.predicate ? 8'd31 : 8'(tile.data_type)
    };
  endfunction

endpackage
