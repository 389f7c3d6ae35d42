// The matrix unit's types. The array computes D in patches of Rows x Cols elements. A line is one
// row of A or one column of B, and a chunk is up to LineBits bits of each line of a patch.
package pto_matrix_pkg;
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_post_pkg::*;

  localparam int LineBits = 128;
  typedef logic [LineBits-1:0] line_t;

  // The sources of a matrix block, in binding order.
  localparam int NumRoles = 10;
  typedef enum logic [3:0] {
    RoleC, RoleA, RoleScaleA, RoleB, RoleScaleB, RoleBias, RoleCScale, RoleRowMaxIn, RoleQuant,
    RoleSlope
  } role_e;

  // A set of sources, indexed by role_e.
  typedef logic [NumRoles-1:0] role_set_t;
  localparam role_set_t RolesA = 1 << RoleA | 1 << RoleScaleA;
  localparam role_set_t RolesB = 1 << RoleB | 1 << RoleScaleB;
  // The sources that have one line for each row of D. The others have one for each column.
  localparam role_set_t RowRoles = RolesA | 1 << RoleC | 1 << RoleCScale | 1 << RoleRowMaxIn;
  localparam role_set_t ScaleRoles = 1 << RoleScaleA | 1 << RoleScaleB | 1 << RoleCScale;

  // Returns the first role of the set `roles`, which must not be empty.
  function automatic role_e find_first_role(role_set_t roles);
    role_set_t first = roles & -roles;
    return role_e'(
        {|(first & 10'h300), |(first & 10'h0f0), |(first & 10'h0cc), |(first & 10'h2aa)});
  endfunction

  // Returns the PEs that have rows in a cooperative block of total_rows rows. PE0 always has rows.
  function automatic logic [NumPes-1:0] get_cooperative_pes(logic [15:0] total_rows);
    if (total_rows > 16'd64) return {total_rows > 16'd96, 3'b111};
    return {total_rows > 16'd48, total_rows > 16'd32, total_rows > 16'd16, 1'b1};
  endfunction

  // The location of a source's elements.
  typedef struct packed {
    name_t                   name;
    logic                    shared;
    logic                    view;        // the PEs' first_cell values may differ
    logic                    transposed;  // a line is a stored column, not a stored row
    geometry_t               geometry;
    logic [NumPes-1:0][10:0] first_cell;  // the offset of each PE's view
    logic [19:0]             nibbles;     // the extent of a Shared source's stored shape
  } source_t;

  // The description of a JobMatrix, whose job_t gives only its destinations and scalars. Its
  // registers have a gated clock, so logic that depends on them is not simulated in other jobs.
  typedef struct packed {
    role_set_t              roles;      // the sources that the block has
    role_set_t              assembled;  // the Shared sources that may have undefined elements
    logic                   computes;   // if 0, only the definedness of `assembled` is checked
    logic                   cooperative;
    logic [NumPes-1:0]      pes;
    logic [5:0]             m;          // the row count of each PE
    logic [15:0]            n;
    logic [15:0]            k;
    data_type_e             a_type;
    data_type_e             b_type;
    post_ctrl_t             post;
    logic                   has_ior;
    logic                   row_max;
    logic                   max_abs;
    logic [7:0]             group_width;  // 0 without GroupMaxEn
  } matrix_job_t;

  // A patch's chunks, in their order. ChunkInit and ChunkBias are steps of the array whose other
  // factor is 1. ChunkFinish passes the accumulators and their parameters to the epilogue.
  typedef enum logic [1:0] {ChunkInit, ChunkProduct, ChunkBias, ChunkFinish} chunk_kind_e;

  typedef struct packed {
    logic [4:0]  row;  // the position in D of the first element
    logic [15:0] col;
    logic [5:0]  rows;  // the size of the part that is inside D
    logic [3:0]  cols;
  } patch_t;

  typedef struct packed {
    patch_t      patch;
    chunk_kind_e kind;
    logic [15:0] first;  // the first k, or in ChunkInit the first column within the patch
    logic [5:0]  count;  // the number of elements in each line
  } chunk_t;

  // Where a beat goes in the line buffers. Lines are numbered with the rows of a patch first.
  typedef struct packed {
    logic              shared;
    logic [NumPes-1:0] pes;
    logic [39:0]       lines;  // one bit for each line that the beat fills
    // Line i takes the bits from (shift + (i << stride)) mod BeatBits.
    logic [7:0]        shift;
    logic [3:0]        stride;
    logic              is_scale;  // the bits go to the line's scale word
    logic [6:0]        position;  // otherwise, they go to this bit of the line
  } fill_t;

  // A read of the tile stores. It returns its beat two enabled cycles later.
  typedef struct packed {
    logic        valid;
    name_t       name;
    logic [12:0] beat;
  } read_t;

  // The operation of the array in the current cycle.
  typedef struct packed {
    chunk_kind_e kind;
    data_type_e  a_type;
    data_type_e  b_type;
    logic        dual;        // the step adds two integer products
    logic        starts_sum;  // the step ignores the accumulators
    logic [6:0]  a_position;  // the bit offset of the step's element in each row
    logic [6:0]  b_position;
    logic [3:0]  quad;        // bits 5:2 of k, which select the micro-exponents of a HiF4 scale
  } array_step_t;

  // The values of the epilogue's result, in their order within a row of a patch.
  typedef enum logic [1:0] {OutputElement, OutputGroupMax, OutputRowMax} output_e;

  // The operation of the epilogue in the current cycle.
  typedef struct packed {
    output_e    kind;
    logic [4:0] row;  // the position within the patch
    logic [2:0] col;
    logic       starts_row;    // the element is in column 0 of D
    logic       starts_group;  // the element is the first of its GroupMax group
  } drain_step_t;

endpackage
