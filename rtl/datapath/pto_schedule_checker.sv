// Assertions that a job takes the passes, steps and writes that it needs, and no more. Most
// violations cost cycles and energy but change no result, so no comparison at the ports detects
// them.
`ifndef SYNTHESIS
module pto_schedule_checker
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
(
  input logic              clk_i,
  input logic              rst_ni,

  /* verilator lint_off UNUSEDSIGNAL */  // the assertions read only some fields of the structs
  input job_t              job_i,
  input pass_t             pass_i,
  input logic              job_ready_i,
  input job_fault_e        job_fault_i,  // valid with job_ready_i
  input logic              plan_i,       // pass_i is being planned for phase_i
  input phase_e            phase_i,
  input logic [NumPes-1:0] start_i,      // the PEs that start pass_i
  input logic [NumPes-1:0] write_valid_i,
  input logic [8:0]        shared_write_bits_i,  // the size of a write to the Shared pool
  input logic              span_probe_failed_i
);

  phase_e phase_q;             // the phase of pass_i
  logic   planned_q;           // job_i has had a pass
  logic   repeats_phase_q;     // the previous pass of job_i was also for phase_q
  logic   probed_rows_q;       // job_i has had a pass for PhaseProbe
  int     pass_write_count_q;  // summed over the PEs
  int     shared_bit_count_q;  // the bits that job_i has written to the Shared pool

  // Returns whether `count` consecutive elements of a row of `tile` are adjacent in one beat.
  function automatic logic is_contiguous(geometry_t tile, int count);
    return !(tile.layout inside {LayoutDn, LayoutZn, LayoutN8}) && count << tile.size <= BeatBits &&
        int'(compute_bit_offset(tile, '0, 19'(count - 1))) ==
        1024 * int'(tile.first_cell) + ((count - 1) << tile.size);
  endfunction

  // Returns whether the lane unit and every operand of pass_i allow runs of `count` elements.
  function automatic logic allows_run(int count);
    logic allowed = count <= (pass_i.lane.op == LaneCvt ? MaxElements : BeatBits / 4) &&
        is_contiguous(pass_i.dst.geometry, count);
    for (int k = 0; k < NumSources; k++) begin
      if (pass_i.src[k].usage != UseScalar) allowed &= is_contiguous(pass_i.src[k].geometry, count);
    end
    return allowed;
  endfunction

  // Returns whether the valid region of `tile` is a single range of its storage.
  function automatic logic is_dense_tile(tile_t tile);
    return tile.layout == LayoutNd && tile.valid_cols == tile.cols;
  endfunction

  // Returns whether the valid region of `tile` is a single range of memory too, on each PE.
  function automatic logic is_dense_transfer(tile_t tile);
    logic [66:0] row_bits = 67'(tile.cols) << get_size_log2(tile.data_type);
    logic dense = is_dense_tile(tile) && !tile.predicate;
    for (int p = 0; p < NumPes; p++) begin
      if (job_i.pes[p]) dense &= 67'(job_i.operands[p].y) * 8 == row_bits;
    end
    return dense;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Returns whether job_i is an elementwise operation or a transfer with no gaps between rows.
  function automatic logic is_dense_job();
    int source_count;
    // In a dry run, the destination's shape may differ from the sources'.
    logic dense = !job_i.dry_run && is_dense_tile(job_i.dst[0]);
    if (job_i.src_views != '0) return 1'b0;
    case (job_i.kind)
      JobLoad:      return !job_i.quarters && is_dense_transfer(job_i.dst[0]);
      JobStore:     return !job_i.src[0].shared && is_dense_transfer(job_i.src[0]);
      JobFill:      source_count = 0;
      JobMapScalar: source_count = 1;
      JobSelect:    source_count = 3;
      JobMap: begin
        source_count = job_i.lane.op == LaneFma ? 3 : reads_operand_b(job_i.lane.op) ? 2 : 1;
      end
      default:      return 1'b0;
    endcase
    for (int k = 0; k < NumSources; k++) begin
      if (k < source_count) dense &= is_dense_tile(job_i.src[k]);
    end
    return dense;
  endfunction

  // Returns whether PhaseMain writes every element of the destination.
  function automatic logic overwrites_destination();
    case (job_i.kind)
      JobScatter: return 1'b0;
      JobCopy:    if (!job_i.dst[0].shared || job_i.src_padding != PaddingUndefined) return 1'b1;
      default:    if (job_i.masked || job_i.quarters && job_i.pes != '1) return 1'b0;
    endcase
    return !has_padding(job_i.dst[0]);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {planned_q, probed_rows_q} <= '0;
    end else if (plan_i) begin
      phase_q            <= phase_i;
      planned_q          <= 1'b1;
      repeats_phase_q    <= planned_q && phase_i == phase_q;
      pass_write_count_q <= 0;
      if (!planned_q) shared_bit_count_q <= 0;
      if (phase_i == PhaseProbe) probed_rows_q <= 1'b1;
    end else if (start_i != '0) begin
      pass_requires_job: assert (planned_q);
      if (!pass_i.from_shared && !pass_i.to_shared && !pass_i.from_peer &&
          !(job_i.kind == JobCompareSwap && phase_q == PhaseMain)) begin
        local_pass_runs_on_all_pes_at_once: assert (start_i == job_i.pes);
      end
      if (repeats_phase_q) begin
        only_pe_dependent_phase_repeats:
        assert (phase_q != PhasePad && (phase_q != PhaseCheck || job_i.view));
      end

      if (is_dense_job()) dense_job_iterates_over_one_row: assert (pass_i.space.rows <= 16'd1);
      if (pass_i.action == ActProbe) begin
        row_takes_one_probe: assert (job_i.quarters || pass_i.space.cols <= 1 << pass_i.space.run);
      end else if (RunActions[pass_i.action] || job_i.kind == JobReduce && !job_i.by_row) begin
        runs_are_maximal: assert (!allows_run(2 << pass_i.space.run));
      end

      if (job_i.dry_run && phase_q == PhaseMain && pass_i.action == ActLanes) begin
        dry_run_has_no_copy_pass: assert (pass_i.lane.op != LaneCheck);
      end
      if (phase_q == PhaseSpan) span_takes_one_probe: assert (pass_i.space.rows <= 16'd1);
      if (phase_q == PhaseProbe && !is_indexed(job_i.kind)) begin
        row_probes_follow_failed_span_probe: assert (span_probe_failed_i);
      end
      if (phase_q == PhasePad) begin
        pad_pass_is_not_overwritten: assert (!overwrites_destination());
        pad_pass_writes_whole_beats:
        assert (1 << pass_i.space.run << pass_i.dst.geometry.size == BeatBits);
        dry_run_has_no_pad_pass: assert (!job_i.dry_run);
        if (!job_i.dst[0].shared && job_i.kind != JobScatter && !is_indexed(job_i.kind)) begin
          null_padding_is_not_written: assert (job_i.pad != PadNull);
        end
      end
    end else if (write_valid_i != '0) begin
      pass_write_count_q <= pass_write_count_q + $countones(write_valid_i);
      if (pass_i.to_shared) shared_bit_count_q <= shared_bit_count_q + int'(shared_write_bits_i);
      check_pass_writes_nothing: assert (!(phase_q inside {PhaseCheck, PhaseCheckSecond}));
      if (job_i.kind inside {JobReduce, JobArgReduce} && phase_q == PhaseMain) begin
        reduction_writes_no_partial_result: assert (pass_write_count_q <
            $countones(job_i.pes) * int'(job_i.dst[0].valid_rows) * int'(job_i.dst[0].valid_cols));
      end
    end else if (job_ready_i) begin
      {planned_q, probed_rows_q} <= '0;
      if (probed_rows_q && job_fault_i == FaultNone) begin
        legal_dense_transfer_probes_once: assert (!is_dense_job());
      end
      // A nibble that is not written would keep the definedness of the page's previous tile.
      if (planned_q && pass_i.to_shared && job_fault_i == FaultNone) begin
        shared_writer_covers_its_tile: assert (shared_bit_count_q >>
            get_size_log2(job_i.dst[0].data_type) >= job_i.dst[0].rows * job_i.dst[0].cols);
      end
    end
  end

endmodule
`endif
