// Generates the reads of a matrix job, which all PEs execute in lockstep. The loops are, from the
// outermost: patch rows, patch columns, chunks, sources, PEs, runs of a line, and groups of lines.
// The PE loop has several iterations only for a Shared source whose elements depend on the PE.
module pto_matrix_fetch
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter int Rows = 8,
  parameter int Cols = 4
) (
  input  logic              clk_i,
  input  logic              rst_ni,

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of job_i and sources_i are read
  input  matrix_job_t       job_i,
  input  source_t           sources_i[NumRoles],
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic              start_i,
  input  logic              advance_i,
  output logic              busy_o,

  // The address stage. A ChunkFinish with no source has ends_chunk_o and no read.
  output read_t             read_o,
  output fill_t             fill_o,
  output logic              ends_chunk_o,
  output chunk_t            chunk_o
);

  // The indices of the loops within a chunk.
  typedef struct packed {
    role_set_t  finished_roles;
    logic [1:0] pe;
    logic [4:0] element;
    logic [4:0] line;
  } read_index_t;

  logic        active_q;
  logic [4:0]  row_q;
  logic [15:0] col_q, first_q;
  chunk_kind_e kind_q;
  read_index_t index_q;

  assign busy_o = active_q || ends_chunk_o;

  function automatic logic [15:0] get_min(logic [15:0] a, logic [15:0] b);
    return a < b ? a : b;
  endfunction

  function automatic chunk_kind_e get_first_kind();
    return job_i.roles[RoleC] ? ChunkInit : ChunkProduct;
  endfunction

  function automatic role_set_t get_chunk_roles();
    role_set_t roles;
    unique case (kind_q)
      ChunkInit:    roles = 1 << RoleC | 1 << RoleCScale;
      ChunkProduct: roles = RolesA | RolesB;
      ChunkBias:    roles = 1 << RoleBias;
      ChunkFinish:  roles = 1 << RoleRowMaxIn | 1 << RoleQuant | 1 << RoleSlope;
    endcase
    return roles & job_i.roles;
  endfunction

  // Returns the number of elements in each line of all the chunks of kind_q.
  function automatic logic [15:0] count_line_elements(logic [3:0] patch_cols);
    return kind_q == ChunkProduct ? job_i.k : kind_q == ChunkInit ? 16'(patch_cols) : 16'd1;
  endfunction

  function automatic chunk_t build_chunk();
    chunk_t chunk = '{kind: kind_q, first: first_q, default: '0};
    logic [2:0] a_size = sources_i[RoleA].geometry.size;
    logic [2:0] b_size = sources_i[RoleB].geometry.size;
    logic [2:0] size = kind_q != ChunkProduct ? 3'd5 : a_size > b_size ? a_size : b_size;
    chunk.patch = '{row: row_q, col: col_q,
                    rows: 6'(get_min(16'(job_i.m) - 16'(row_q), 16'(Rows))),
                    cols: 4'(get_min(job_i.n - col_q, 16'(Cols)))};
    chunk.count =
        6'(get_min(count_line_elements(chunk.patch.cols) - first_q, 16'(LineBits) >> size));
    return chunk;
  endfunction

  // The arrangement of a source's lines in a beat. Both fields are log2 of a number of bits.
  typedef struct packed {
    logic [3:0] stride;  // the distance between lines; 8 if a beat has one line
    logic [2:0] run;     // the length of a contiguous part of a line
  } beat_shape_t;

  /* verilator lint_off UNUSEDSIGNAL */  // tile.pitch is not read
  function automatic beat_shape_t get_beat_shape(geometry_t tile, logic transposed);
    if (tile.layout == LayoutN8) return '{4'd7, 3'd7};
    if (transposed) return '{tile.layout == LayoutNd ? 4'(tile.size) : 4'd8, tile.size};
    if (tile.layout == LayoutM16) return '{4'd6, tile.swizzle ? 3'd4 : 3'd6};
    return tile.layout == LayoutM32 ? '{4'd5, 3'd5} : '{4'd8, 3'd7};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Returns the index within its line of the first element that `role` reads. A 32-bit scale
  // covers 64 values of k, and an 8-bit scale 32.
  function automatic logic [15:0] get_element_index(role_e role, logic [2:0] size);
    if (ScaleRoles[role]) return first_q >> (size == 3'd5 ? 6 : 5);
    return first_q + 16'(index_q.element) + (role == RoleC ? col_q : '0);
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      active_q <= 1'b1;
      {row_q, col_q, first_q, index_q} <= '0;
      kind_q <= get_first_kind();
    end else if (advance_i && !active_q) begin
      {read_o.valid, ends_chunk_o} <= '0;
    end else if (advance_i) begin
      automatic chunk_t      chunk = build_chunk();
      automatic role_set_t   roles = get_chunk_roles() & ~index_q.finished_roles;
      automatic role_e       role = find_first_role(roles);
      /* verilator lint_off UNUSEDSIGNAL */  // source.nibbles is not read
      automatic source_t     source = sources_i[role];
      /* verilator lint_on UNUSEDSIGNAL */
      automatic beat_shape_t shape = get_beat_shape(source.geometry, source.transposed);
      automatic logic        by_row = RowRoles[role];
      automatic logic        per_pe = source.shared && (by_row || source.view);
      // PE p reads the rows of a Shared A from p * job_i.m.
      automatic logic [15:0] line = 16'(index_q.line) +
          (by_row ? 16'(row_q) + 16'(index_q.pe) * 16'(job_i.m) : col_q);
      automatic logic [15:0] element = get_element_index(role, source.geometry.size);
      automatic offset_t     offset = compute_bit_offset(
          source.geometry, source.transposed ? element : line,
          {3'd0, source.transposed ? line : element});
      automatic logic [5:0]  buffer_line = 6'(index_q.line) + (by_row ? '0 : 6'(Rows));
      automatic logic [6:0]  line_count = 7'(9'(BeatBits) >> shape.stride);
      automatic logic [39:0] lines = ~({40{1'b1}} << line_count) << buffer_line;
      automatic logic [6:0]  next_line = 7'(index_q.line) + line_count;
      automatic logic [5:0]  next_element =
          6'(index_q.element) + (6'd1 << shape.run - source.geometry.size);

      read_o <= '{valid: roles != '0, name: source.name,
                  beat: offset[20:8] + {source.first_cell[index_q.pe], 2'b00}};
      fill_o <= '{
          shared: source.shared, pes: per_pe ? 4'b1 << index_q.pe : job_i.pes,
          lines: by_row ? 40'(lines[Rows-1:0]) : lines,
          shift: offset[7:0] - (8'(buffer_line) << shape.stride), stride: shape.stride,
          is_scale: ScaleRoles[role],
          position: role == RoleSlope ? 7'd64 : 7'(index_q.element) << source.geometry.size
      };
      chunk_o      <= chunk;
      ends_chunk_o <= 1'b0;

      if (roles != '0 && next_line < (by_row ? 7'(chunk.patch.rows) : 7'(chunk.patch.cols))) begin
        index_q.line <= next_line[4:0];
      end else if (roles != '0 && !ScaleRoles[role] && next_element < chunk.count) begin
        index_q <= '{index_q.finished_roles, index_q.pe, next_element[4:0], '0};
      end else if (roles != '0 && per_pe && job_i.pes >> index_q.pe != 4'b1) begin
        index_q <= '{index_q.finished_roles, index_q.pe + 2'd1, '0, '0};
      end else if ((roles & (roles - 1'b1)) != '0) begin
        index_q <= '{index_q.finished_roles | role_set_t'(1) << role, '0, '0, '0};
      end else begin
        automatic logic [15:0] next_first = first_q + 16'(chunk.count);
        automatic logic [15:0] next_col = col_q + 16'(chunk.patch.cols);
        ends_chunk_o <= 1'b1;
        {index_q, first_q} <= '0;
        if (next_first != count_line_elements(chunk.patch.cols)) begin
          first_q <= next_first;
        end else if (kind_q == ChunkInit) begin
          kind_q <= ChunkProduct;
        end else if (kind_q != ChunkFinish) begin
          kind_q <= kind_q == ChunkProduct && job_i.roles[RoleBias] ? ChunkBias : ChunkFinish;
        end else begin
          kind_q <= get_first_kind();
          col_q  <= next_col;
          if (next_col == job_i.n) begin
            col_q    <= '0;
            row_q    <= row_q + 5'(Rows);
            active_q <= 6'(row_q) + chunk.patch.rows != job_i.m;
          end
        end
      end
    end
    if (!rst_ni) {active_q, read_o.valid, ends_chunk_o} <= '0;
  end

`ifndef SYNTHESIS
  // Extra reads cost cycles and change no result. pto_matrix_schedule asserts the array's rate.
  always_ff @(posedge clk_i) begin
    if (rst_ni && read_o.valid && fill_o.pes != job_i.pes) begin
      common_source_is_broadcast: assert (fill_o.shared && (fill_o.lines[Rows-1:0] != '0 ||
          sources_i[fill_o.is_scale ? RoleScaleB : RoleB].view));
    end
  end
`endif

endmodule
