// The types that mini_core's modules share.
`ifndef MINI_TYPES_SVH
`define MINI_TYPES_SVH

// The encodings of ret_outcome_o.
typedef enum logic [3:0] {
  NoFault, IllegalInstruction, BundleControl, TileLegality, TileAllocation,
  DataAlignment, DataPage, BundlePostCommit, Unsupported
} outcome_e;

// The DataType code of FP64. mini_core supports no FP64 BSTART, but B.DATR can select FP64 for a
// TLOAD.
localparam logic [4:0] Fp64 = 5'd0;

// The encodings of a block's kind in ret_block_o.
typedef enum logic [2:0] {NoBlock, BlockStd, BlockLoad, BlockStore, BlockTepl = 3'd5} block_e;

// The TEPL selectors that are implemented.
typedef enum logic [6:0] {Tadd, Tsub, Tand = 7'd6, Tor, Txor, Tmax = 7'd11, Tmin} selector_e;

typedef enum logic [1:0] {PadZero, PadMax, PadMin, PadNull} pad_e;

// The decoded action of a command.
typedef enum logic [3:0] {
  DoIllegal, DoUnsupported, DoStart, DoStop, DoDim, DoDimi, DoDatr, DoCatr, DoIor, DoIot,
  DoGpr, DoRelease, DoAbort
} action_e;

// A Local tile's descriptor. The layout is always ND.
typedef struct packed {
  logic [15:0] valid_columns, valid_rows, columns, rows;
  logic [3:0]  mask, size_code;
  logic [4:0]  data_type;
} tile_t;

// The open block, and the fields that its header commands have set.
typedef struct packed {
  logic [6:0]  selector;
  logic [4:0]  data_type;
  logic [2:0]  kind;
  logic [2:0]  has_lb;
  logic [15:0] lb2, lb1, lb0;
  logic        has_datr, datr_unusable, datr_fp64;
  logic [4:0]  layout;
  logic [1:0]  pad;
  logic        has_catr, trap, reduce;
  logic [1:0]  order;
  logic        has_ior, ior_third_or_result;
  logic [4:0]  stride_gpr, base_gpr;
  logic        saw_zero_mask, last;
  logic [2:0]  bindings, destinations;
  logic [3:0]  sources;
  logic [47:0] source_list;  // six bits per selector, the first in bits 5:0
  logic [3:0]  mask, size_code;
  logic [1:0]  hand;
} header_t;

// Log2 of an element's bytes. Codes 17..19 are S32, S16 and S8, and 25..27 are U32, U16 and U8.
// Code 0, FP64, gives 3.
`define MINI_ELEMENT_SHIFT(data_type) (2'd3 - 2'(data_type))

`endif
