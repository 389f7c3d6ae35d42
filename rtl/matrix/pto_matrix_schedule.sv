// Steps the array through each chunk. The next chunk fills the staging buffers meanwhile, and the
// read pipeline stalls while that chunk is complete and waits for the array.
module pto_matrix_schedule
  import pto_arith_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter int Rows = 8,
  parameter int Cols = 4
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of job_i are read
  input  matrix_job_t               job_i,
  /* verilator lint_on UNUSEDSIGNAL */
  output logic                      busy_o,

  // The address stage of pto_matrix_fetch, which advances unless stall_o is high.
  input  logic                      read_i,
  input  fill_t                     fill_i,
  input  logic                      ends_chunk_i,
  input  chunk_t                    chunk_i,
  output logic                      stall_o,

  // The controls of pto_matrix_lines and pto_dot_step.
  output logic                      fill_valid_o,
  output fill_t                     fill_o,
  output logic                      load_o,
  output array_step_t               step_o,
  output logic [Rows-1:0][Cols-1:0] cells_o,

  // finish_o passes patch_o to the epilogue, if drain_busy_i is low.
  input  logic                      drain_busy_i,
  output logic                      finish_o,
  output patch_t                    patch_o
);

  // A read in the tile stores' lookup stage or data stage.
  typedef struct packed {
    logic   read;
    logic   ends_chunk;
    fill_t  fill;
    chunk_t chunk;
  } stage_t;

  stage_t     lookup_q, data_q;
  logic       staged_q, active_q;  // the staging buffers and the working buffers have a chunk
  chunk_t     staged_chunk_q, chunk_q;
  logic [4:0] index_q;             // the element of each line that the step reads
  logic [5:0] next_index;
  logic       ends_chunk;

  assign next_index   = 6'(index_q) + (step_o.dual ? 6'd2 : 6'd1);
  assign finish_o     = active_q && chunk_q.kind == ChunkFinish && !drain_busy_i;
  assign ends_chunk   = chunk_q.kind == ChunkFinish ? !drain_busy_i : next_index == chunk_q.count;
  assign load_o       = staged_q && (!active_q || ends_chunk);
  assign stall_o      = staged_q && !load_o;
  assign fill_valid_o = data_q.read && !stall_o;
  assign fill_o       = data_q.fill;
  assign patch_o      = chunk_q.patch;
  assign busy_o       = lookup_q.ends_chunk || data_q.ends_chunk || staged_q || active_q;

  always_comb begin
    logic [15:0] element;
    logic [Cols-1:0] cols;
    logic multiplies;
    element    = chunk_q.first + 16'(index_q);
    multiplies = chunk_q.kind == ChunkProduct;
    step_o.kind       = chunk_q.kind;
    step_o.a_type     = multiplies ? job_i.a_type : job_i.post.conversion.acc_type;
    step_o.b_type     = multiplies ? job_i.b_type : job_i.post.conversion.acc_type;
    step_o.dual       =
        multiplies && is_integer(job_i.a_type) && 6'(index_q) + 6'd1 != chunk_q.count;
    step_o.starts_sum =
        job_i.roles[RoleC] ? chunk_q.kind == ChunkInit : multiplies && element == '0;
    step_o.a_position = 7'(index_q) << get_size_log2(step_o.a_type);
    step_o.b_position = 7'(index_q) << get_size_log2(step_o.b_type);
    step_o.quad       = element[5:2];

    // ChunkInit loads one column of C in each step.
    cols = chunk_q.kind == ChunkInit ? Cols'(1) << element : ~({Cols{1'b1}} << chunk_q.patch.cols);
    if (!active_q || chunk_q.kind == ChunkFinish) cols = '0;
    cells_o = {Rows{cols}} & ~({Rows * Cols{1'b1}} << int'(chunk_q.patch.rows) * Cols);
  end

  always_ff @(posedge clk_i) begin
    if (!stall_o) begin
      lookup_q       <= '{read_i, ends_chunk_i, fill_i, chunk_i};
      data_q         <= lookup_q;
      staged_q       <= data_q.ends_chunk;
      staged_chunk_q <= data_q.chunk;
    end
    if (!active_q || ends_chunk) begin
      active_q <= staged_q;
      chunk_q  <= staged_chunk_q;
      index_q  <= '0;
    end else if (chunk_q.kind != ChunkFinish) begin
      index_q <= next_index[4:0];
    end
    if (!rst_ni) {lookup_q.ends_chunk, data_q.ends_chunk, staged_q, active_q} <= '0;
  end

`ifndef SYNTHESIS
  // Returns whether the reads of a chunk take no longer than its steps. They do for all-Local
  // operands of the same size that take at least 8 steps, if a chunk needs at most 8 beats.
  function automatic logic is_compute_bound();
    logic [2:0] size = get_size_log2(job_i.a_type);
    return 4 * ((Rows + 7) / 8) + Cols / 2 <= 8 && !job_i.cooperative &&
        size == get_size_log2(job_i.b_type) && (size == 3'd3 || size == 3'd4 && !step_o.dual);
  endfunction

  always_ff @(posedge clk_i) begin
    if (rst_ni && active_q && chunk_q.kind == ChunkProduct && ends_chunk &&
        chunk_q.first + 16'(chunk_q.count) != job_i.k && is_compute_bound()) begin
      array_never_waits_within_patch: assert (staged_q);
      chunk_fills_lines: assert (int'(chunk_q.count) << get_size_log2(job_i.a_type) == LineBits);
    end
  end

  read_holds_while_stalled: assert property (@(posedge clk_i) disable iff (!rst_ni)
      stall_o && read_i |=> read_i);
`endif

endmodule
