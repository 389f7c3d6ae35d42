// The interface from control to the datapath: tiles and jobs. A job has passed every static check.
package pto_job_pkg;
  import pto_arith_pkg::*;

  localparam int NumPes = 4;

  // A destination's slot is its index in binding order.
  localparam int NumSlots = 3;
  typedef logic [1:0] slot_t;

  typedef enum logic [2:0] {
    LayoutNd, LayoutDn, LayoutZn, LayoutNz, LayoutM16, LayoutM32, LayoutN8
  } layout_e;

  // A tile's identifier, which control assigns: 0..63 for Local tiles, independent of their masks,
  // and 0..127 for Shared registers and generations. A name is reusable after its tile is freed.
  // Control also checks capacity: allocation always succeeds while sizes sum to at most 256 KiB on
  // each PE, and to 512 KiB in the Shared pool, where a register and its generation coexist.
  typedef logic [6:0] name_t;

  typedef struct packed {
    name_t       name;
    logic        shared;
    logic        predicate;  // one bit per element, in LayoutNd; data_type is TypeU8
    data_type_e  data_type;
    layout_e     layout;
    logic [3:0]  size_code;  // the tile has 64 << size_code bytes
    logic [15:0] rows;
    logic [15:0] cols;
    logic [15:0] valid_rows;
    logic [15:0] valid_cols;
  } tile_t;

  // The storage of a view of a Local CUBE tile. The view's own tile_t has the parent's name.
  typedef struct packed {
    logic       present;     // the source is a view
    layout_e    layout;      // the parent's layout
    logic [8:0] first_cell;  // the cell of the view's first element
    logic [8:0] grid_cols;   // the parent's cells in each block of 32 rows, for LayoutM32
  } view_storage_t;

  // Which elements outside a tile's valid region are defined.
  typedef enum logic [1:0] {
    PaddingUndefined,
    PaddingDefined,
    PaddingTracked  // given by the tile store's definedness bitmap; used for all Shared tiles
  } padding_e;

  // The part of a Shared register that one PE reads: a tile whose storage starts at first_cell,
  // with a valid region of rows x cols, which may be empty.
  typedef struct packed {
    logic [10:0] first_cell;
    logic [15:0] rows;
    logic [15:0] cols;
  } window_t;

  // Job kinds. src and dst are in binding order; x and y are per-PE scalars. A job with a
  // destination allocates it on the PEs in `pes` (or in the Shared pool), and frees it on a fault.
  typedef enum logic [5:0] {
    JobFree,          // frees dst[0], given its name and `shared`; `pes` is the allocation mask
    JobOpen,          // allocates the Shared dst[0]: B.ASSEMBLE's INIT
    JobLoad,          // loads dst[0]'s valid region from base x with byte stride y
    JobStore,         // stores src[0]'s valid region or Shared window to base x with stride y
    JobCopy,          // TMOV: copies every defined element of src[0] or of its Shared window
    JobMap,           // `lane` on src[0..2]: the tile-tile operations, TCMP and TCVT
    JobMapScalar,     // `lane` on src[0], x and y: tile-scalar operations, TCMPS, TQUANT, TDEQUANT
    JobSelect,        // TSEL: src[0] ? src[1] : src[2]
    JobSelectScalar,  // TSELS: src[0] ? src[1] : x
    JobFill,          // TEXPANDS: fills dst[0] with x
    JobBroadcast,     // TROWEXPAND, TCOLEXPAND: src[0] along `by_row`
    JobExpand,        // the other expansions: `lane` on src[0] and the broadcast of src[1]
    JobReduce,        // reduces src[0] with `lane` (ADD, MUL, MAX or MIN) along `by_row`
    JobArgReduce,     // returns the index of the MAX or MIN of src[0] along `by_row`
    JobConcat,
    JobExtract,    // TEXTRACT: copies from row x, column y of src[0]
    JobInsert,     // TINSERT: copies src[1] into src[0] at row x, column y
    JobIota,       // TCI: starts at x; descends if y[0]
    JobTriangle,   // TTRI: the diagonal is x; the upper triangle if y[0]
    JobHistogram,  // x is the selected byte
    JobSort,       // descends if x[0]; y is the group width, 1..64
    JobMerge,      // descends if x[0]
    JobGather,
    JobScatter,
    JobPermute,
    JobShuffle,    // x is the control word, as in JobPack and JobUnpack
    JobPack,
    JobUnpack,
    JobMatrix,     // see pto_matrix_pkg; x and y are the scalar Quant and Slope words
    // The indexed jobs have a lane for each element of dst[0]'s valid region, at base x. Only
    // JobMemoryGather and JobCompareSwap allocate dst[0].
    JobMemoryGather,   // the indices are src[0], and the predicate src[1]
    JobCompareSwap,    // the indices are src[0]; stores src[2] where memory equals src[1]
    JobMemoryScatter,  // stores src[0]; the indices are src[1], and the predicate src[2]
    JobPrefetch        // only probes; y is the row stride in elements
  } job_kind_e;

  function automatic logic is_indexed(job_kind_e kind);
    return kind inside {JobMemoryGather, JobCompareSwap, JobMemoryScatter, JobPrefetch};
  endfunction

  // Returns whether a job of this `kind` needs the clock of the single-element units.
  function automatic logic needs_element_clock(job_kind_e kind);
    return kind inside {
      JobArgReduce, JobIota, JobTriangle, JobHistogram, JobSort, JobMerge, JobGather, JobScatter,
      JobPermute, JobShuffle, JobPack, JobUnpack
    };
  endfunction

  typedef struct packed {
    logic [63:0] x;
    logic [63:0] y;
    window_t     window;  // the window of a Shared source, in JobStore and JobCopy
  } pe_operands_t;

  typedef struct packed {
    job_kind_e         kind;
    logic [7:0]        tag;
    logic [NumPes-1:0] pes;      // bit p selects PE p
    logic [1:0]        order;    // acquire (bit 1) and release
    lane_ctrl_t        lane;     // for JobMap, JobMapScalar, JobExpand and the reductions
    // dst[0]'s pad value. It is PadNull except in Modes 0 to 2, TEXTRACT, CUBE loads and indexed
    // blocks: other operations leave padding undefined or have their own rule.
    pad_e              pad;
    logic              masked;     // a gather or scatter has a predicate
    logic              from_peer;  // GMOV: JobCopy reads the src[0] of PE x
    logic              by_row;   // 1 for a TROW operation, 0 for a TCOL operation
    // With dry_run, only the value checks run: nothing is allocated or written, and dst[0] need not
    // fit its size. It applies to JobMap, JobMapScalar, JobSelectScalar, JobBroadcast, JobExpand,
    // the reductions, JobMerge, and JobCopy from Shared.
    logic              dry_run;
    padding_e          src_padding;  // the padding state of src[0], for JobCopy and JobInsert
    // view and check_defined apply to a Shared source. With `view`, src[0] has the view's physical
    // shape, and the PEs' windows may differ.
    logic              view;
    logic              check_defined;  // fault if a window's valid region has an undefined element
    // in_place, first_cell and quarters describe a Shared destination, and are otherwise 0. For a
    // B.ASSEMBLE writer, dst[0] has the generation's name and the writer's size and shape.
    logic              in_place;    // dst[0] is already allocated: a register or a generation
    logic [10:0]       first_cell;  // the writer's offset within dst[0], in cells
    // With `quarters`, PE q supplies byte quarter q, and in JobCopy PE0 also supplies the quarters
    // of unselected PEs. Otherwise `pes` has one bit set.
    logic              quarters;
    tile_t [2:0]       src;
    view_storage_t [2:0] src_views;
    slot_t             last_slot;  // the job allocates dst[0] to dst[last_slot]
    tile_t [NumSlots-1:0] dst;     // after dst[0]: TSORT's indices, or a matrix job's maxima
    pe_operands_t [NumPes-1:0] operands;
  } job_t;

  // A job's fault, with the encoding of ret_outcome_o.
  typedef enum logic [2:0] {
    FaultNone = 3'd0, FaultValue = 3'd3, FaultAlignment = 3'd5, FaultPage = 3'd6
  } job_fault_e;

  typedef struct packed {
    job_fault_e  fault;    // FaultValue, a failed value check, is TileLegality
    logic [63:0] address;  // the fault address for FaultAlignment and FaultPage
    flags_t      flags;    // the OR of the PEs' flags; ignored after a fault or a dry run
  } job_result_t;

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `tile` are read
  // Returns whether `tile` has elements outside its valid region.
  function automatic logic has_padding(tile_t tile);
    return tile.valid_rows != tile.rows || tile.valid_cols != tile.cols;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

endpackage
