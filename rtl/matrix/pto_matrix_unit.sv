// The matrix unit: an output-stationary array of Rows x Cols multiply-accumulate cells on each PE.
// One controller runs all the arrays in lockstep, so a Shared B is read once for all of them.
//
//   fetch -> tile stores -> lines -> dot_step -> epilogue -> Local store
//     +-------> schedule ----^---------^   drain ---^
module pto_matrix_unit
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
  import pto_dot_pkg::*;
  import pto_matrix_pkg::*;
#(
  parameter bit FloatUnits = 1'b1,
  parameter int Rows = 8,  // a power of two from 2 to 32
  parameter int Cols = 4   // 2, 4 or 8
) (
  input  logic              clk_i,    // gated: runs only while a matrix block is open
  input  logic              rst_ni,
  input  logic              clear_i,  // high between jobs and in reset

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of job_i are read
  input  job_t              job_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  matrix_job_t       matrix_i,
  input  source_t           sources_i[NumRoles],
  input  logic              start_i,
  output logic              busy_o,
  // fault_o, a failed value check, and flags_o are sticky until clear_i.
  output logic              fault_o,
  output flags_t            flags_o,

  // read_o goes to every tile store, and stall_o stops their read pipelines.
  output read_t             read_o,
  output logic              stall_o,
  input  beat_t             local_data_i[NumPes],
  input  beat_t             shared_data_i,
  input  logic [63:0]       shared_defined_i,

  // The PEs write their own values to the same element.
  output logic [NumPes-1:0] write_valid_o,
  output write_t            write_o,
  output logic [31:0]       write_value_o[NumPes]
);

  if (!(Rows inside {2, 4, 8, 16, 32} && Cols inside {2, 4, 8})) begin : gen_size_error
    $error("MatrixRows must be 2, 4, 8, 16 or 32, and MatrixCols must be 2, 4 or 8");
  end

  localparam int Cells = Rows * Cols;

  logic  checking, check_busy, undefined;
  read_t check_read;

  pto_matrix_definedness u_definedness (
    .clk_i,
    .rst_ni,
    .start_i,
    .roles_i  (matrix_i.assembled),
    .sources_i,
    .reading_o(checking),
    .busy_o   (check_busy),
    .read_o   (check_read),
    .defined_i(shared_defined_i),
    .fault_o  (undefined)
  );

  logic   fetch_busy, ends_chunk;
  read_t  fetch_read;
  fill_t  fetch_fill;
  chunk_t chunk;

  pto_matrix_fetch #(.Rows(Rows), .Cols(Cols)) u_fetch (
    .clk_i,
    .rst_ni,
    .job_i       (matrix_i),
    .sources_i,
    .start_i     (start_i && matrix_i.computes),
    .advance_i   (!stall_o && !checking),
    .busy_o      (fetch_busy),
    .read_o      (fetch_read),
    .fill_o      (fetch_fill),
    .ends_chunk_o(ends_chunk),
    .chunk_o     (chunk)
  );

  assign read_o = check_read.valid ? check_read : fetch_read;

  logic             schedule_busy, fill_valid, load, finish, drain_valid;
  fill_t            fill;
  array_step_t      step;
  logic [Cells-1:0] cells;
  patch_t           patch;
  drain_step_t      drain_step;

  pto_matrix_schedule #(.Rows(Rows), .Cols(Cols)) u_schedule (
    .clk_i,
    .rst_ni,
    .job_i       (matrix_i),
    .busy_o      (schedule_busy),
    .read_i      (fetch_read.valid),
    .fill_i      (fetch_fill),
    .ends_chunk_i(ends_chunk),
    .chunk_i     (chunk),
    .stall_o,
    .fill_valid_o(fill_valid),
    .fill_o      (fill),
    .load_o      (load),
    .step_o      (step),
    .cells_o     (cells),
    .drain_busy_i(drain_valid),
    .finish_o    (finish),
    .patch_o     (patch)
  );

  pto_matrix_drain #(.Cols(Cols)) u_drain (
    .clk_i,
    .rst_ni,
    .job_i         (matrix_i),
    .destinations_i(job_i.dst),
    .start_i       (finish),
    .patch_i       (patch),
    .valid_o       (drain_valid),
    .step_o        (drain_step),
    .write_valid_o,
    .write_o
  );

  // A sum starts from +0, or from -0 when its first addend is a float C, which may be -0.
  logic [31:0] initial_sum;
  assign initial_sum = {step.kind == ChunkInit && !is_integer(step.a_type), 31'd0};

  flags_t [NumPes-1:0] array_flags, epilogue_flags;
  logic [NumPes-1:0]   ill_formed, illegal_parameter;

  for (genvar p = 0; p < NumPes; p++) begin : gen_pe
    line_t [Rows+Cols-1:0]      lines;
    logic [Rows+Cols-1:0][31:0] words;
    scale_t [Rows+Cols-1:0]     scales;
    logic [Cells-1:0][31:0]     acc;
    logic [Cells-1:0]           pe_cells;

    assign pe_cells = matrix_i.pes[p] ? cells : '0;

    pto_matrix_lines #(.Rows(Rows), .Cols(Cols)) u_lines (
      .clk_i,
      .roles_i     (matrix_i.roles),
      .fill_valid_i(fill_valid && fill.pes[p]),
      .fill_i      (fill),
      .step_i      (step),
      .local_data_i(local_data_i[p]),
      .shared_data_i,
      .load_i      (load),
      .lines_o     (lines),
      .step_valid_i(pe_cells != '0),
      .words_o     (words),
      .scales_o    (scales)
    );

    pto_dot_step #(.FloatUnits(FloatUnits), .Rows(Rows), .Cols(Cols)) u_array (
      .clk_i,
      .valid_i     (pe_cells),
      .a_type_i    (step.a_type),
      .b_type_i    (step.b_type),
      .dual_i      (step.dual),
      .a_i         (words[0+:Rows]),
      .b_i         (words[Rows+:Cols]),
      .a_scale_i   (scales[0+:Rows]),
      .b_scale_i   (scales[Rows+:Cols]),
      .acc_i       (step.starts_sum ? {Cells{initial_sum}} : acc),
      .acc_o       (acc),
      .flags_o     (array_flags[p]),
      .ill_formed_o(ill_formed[p])
    );

    pto_matrix_epilogue #(.FloatUnits(FloatUnits), .Rows(Rows), .Cols(Cols)) u_epilogue (
      .clk_i,
      .job_i       (matrix_i),
      .x_i         (job_i.operands[p].x),
      .y_i         (job_i.operands[p].y),
      .start_i     (finish),
      .starts_row_i(patch.col == '0),
      .lines_i     (lines),
      .acc_i       (acc),
      .valid_i     (drain_valid && matrix_i.pes[p]),
      .step_i      (drain_step),
      .value_o     (write_value_o[p]),
      .flags_o     (epilogue_flags[p]),
      .fault_o     (illegal_parameter[p])
    );
  end

  always_ff @(posedge clk_i) begin
    automatic flags_t flags = flags_o;
    for (int p = 0; p < NumPes; p++) flags |= array_flags[p] | epilogue_flags[p];
    flags_o <= flags;
    // busy_o falls one cycle after its terms, and so covers the last write and the last check.
    busy_o  <= start_i || check_busy || fetch_busy || schedule_busy || drain_valid;
    if (undefined || ill_formed != '0 || illegal_parameter != '0) fault_o <= 1'b1;
    if (clear_i) {busy_o, fault_o, flags_o} <= '0;
  end

`ifndef SYNTHESIS
  matrix_starts_when_idle: assert property (@(posedge clk_i) disable iff (!rst_ni)
      start_i |-> !busy_o);
  read_port_has_one_requester: assert property (@(posedge clk_i) disable iff (!rst_ni)
      check_read.valid |-> !fetch_read.valid && !stall_o);
`endif

endmodule
