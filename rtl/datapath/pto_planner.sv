// Builds the descriptor of one pass of a job: each operation's iteration space, sources and
// destination.
module pto_planner
  import pto_arith_pkg::*;
  import pto_job_pkg::*;
  import pto_pass_pkg::*;
(
  input  logic       clk_i,  // gated: one rising edge for each pass
  input  job_t       job_i,
  input  phase_e     phase_i,
  input  logic [1:0] grant_pe_i,
  output pass_t      pass_o
);

  // With Move, the lane unit copies bytes unchanged and cannot fault, because every U8 is
  // well-formed.
  localparam lane_ctrl_t Move = '{op: LaneCheck, src_type: TypeU8, dst_type: TypeU8,
                                  round: RoundDefault, saturate: 1'b0, compare: CmpEq};

  // job_i also has fields that only pto_sequencer and pto_datapath read.
  logic unused_job;
  assign unused_job = ^job_i;

  function automatic iteration_space_t build_iteration_space(logic [15:0] rows, logic [15:0] cols);
    return '{column_major: 1'b0, run: '0, rows: rows, cols: 20'(cols)};
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `tile` are read
  // Returns the iteration space of the valid region of `tile`.
  function automatic iteration_space_t build_valid_space(tile_t tile);
    return build_iteration_space(tile.valid_rows, tile.valid_cols);
  endfunction

  // Returns the operand for job_i.src[k]. A view is read in its parent's layout.
  function automatic operand_t build_source(logic [1:0] k);
    operand_t      source = build_operand(job_i.src[k]);
    view_storage_t view = job_i.src_views[k];
    if (view.present) begin
      source.geometry.layout     = view.layout;
      source.geometry.pitch      = 16'(view.grid_cols);
      source.geometry.first_cell = view.first_cell;
    end
    return source;
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // Returns log2 of the longest aligned run of a row that is contiguous within a beat in `layout`.
  function automatic logic [4:0] get_max_run_log2(layout_e layout, logic swizzle, logic [2:0] size);
    logic [4:0] run;
    case (layout)
      LayoutNd, LayoutNz: run = 5'd8 - 5'(size);
      LayoutM16:          run = (swizzle ? 5'd4 : 5'd6) - 5'(size);
      LayoutM32:          run = 5'd5 - 5'(size);
      default:            run = '0;
    endcase
    return run;
  endfunction

  // Returns the quarters of a Shared writer's tile that PE grant_pe_i does not supply.
  function automatic logic [3:0] get_skipped_quarters();
    logic [3:0] supplied = 4'b1 << grant_pe_i;
    if (job_i.kind == JobCopy && grant_pe_i == '0) supplied |= ~job_i.pes;
    return job_i.quarters ? ~supplied : '0;
  endfunction

  // Returns the PhaseMain pass of job_i.
  function automatic pass_t build_main_pass();
    operand_t [NumSources-1:0] src;
    pass_t       pass = '0;
    tile_t       destination = job_i.dst[0];
    window_t     window = job_i.operands[grant_pe_i].window;
    position_t   offset = '{job_i.operands[grant_pe_i].x[15:0], job_i.operands[grant_pe_i].y[15:0]};
    use_e        broadcast_usage = job_i.by_row ? UseRow : UseCol;
    iteration_space_t source_space = build_valid_space(job_i.src[0]);
    iteration_space_t second_space = build_valid_space(job_i.src[1]);
    logic [15:0] row_bytes;

    for (int k = 0; k < NumSources; k++) src[k] = build_source(2'(k));
    row_bytes = 16'(count_bytes(source_space.cols, src[0].geometry.size));

    // By default, a pass copies source 0 to the destination's valid region.
    pass.action           = ActLanes;
    pass.lane             = Move;
    pass.writes           = !job_i.dry_run;
    pass.grant_pe         = grant_pe_i;
    pass.space            = build_valid_space(destination);
    pass.dst              = build_operand(destination);
    pass.src[0]           = src[0];
    pass.skipped_quarters = get_skipped_quarters();
    for (int d = 0; d < NumSlots; d++) pass.dst_names[d] = job_i.dst[d].name[5:0];

    case (job_i.kind)
      JobLoad: begin
        pass.action    = ActLoad;
        pass.src[0]    = pass.dst;  // memory has the destination's element size
        pass.to_shared = destination.shared;
      end
      JobStore: begin
        pass.action      = ActStore;
        pass.dst         = src[0];
        pass.from_shared = job_i.src[0].shared;
        pass.space       = source_space;
      end
      JobCopy: begin
        pass.from_shared = job_i.src[0].shared;
        pass.to_shared   = destination.shared;
        pass.from_peer   = job_i.from_peer;
        pass.peer_pe     = job_i.operands[grant_pe_i].x[1:0];
      end
      JobMemoryGather, JobCompareSwap, JobMemoryScatter, JobPrefetch: begin
        logic       scatters = job_i.kind == JobMemoryScatter;
        logic       swaps = job_i.kind == JobCompareSwap;
        logic [1:0] index_source = 2'(scatters);
        pass.action = scatters ? ActStoreLanes : ActLoadLanes;
        pass.access = '{
            reads: !scatters, writes: scatters || swaps, masked: job_i.masked,
            signed_index: job_i.src[index_source].data_type < TypeU64,
            strided: job_i.kind == JobPrefetch
        };
        if (swaps) pass.src[0] = src[2];
        if (!pass.access.writes) pass.src[0] = '{'0, UseScalar, pass.dst.geometry};
        if (swaps || job_i.masked) pass.src[1] = scatters ? src[2] : src[1];
        if (!pass.access.strided) pass.src[2] = src[index_source];
      end
      JobMap, JobMapScalar, JobExpand: begin
        pass.lane = job_i.lane;
        pass.space = source_space;
        if (job_i.kind == JobMapScalar) begin
          // TDEQUANT's scale is wider than its elements.
          pass.src[1].geometry.size = job_i.lane.op == LaneDequant ? 3'd5 : src[0].geometry.size;
        end else begin
          if (reads_operand_b(job_i.lane.op)) pass.src[1] = src[1];
          if (job_i.lane.op == LaneFma) pass.src[2] = src[2];
          if (job_i.kind == JobExpand) pass.src[1].usage = broadcast_usage;
        end
      end
      JobSelect, JobSelectScalar: begin
        pass.action = ActSelect;
        pass.src    = {src[0], job_i.kind == JobSelect ? src[2] : src[1], src[1]};
        if (job_i.kind == JobSelectScalar) pass.src[1].usage = UseScalar;
      end
      JobFill: begin
        pass.src[0]       = pass.dst;
        pass.src[0].usage = UseScalar;
      end
      JobBroadcast: pass.src[0].usage = broadcast_usage;
      JobReduce, JobArgReduce: begin
        pass.action             = job_i.kind == JobReduce ? ActReduce : ActArgReduce;
        pass.lane               = job_i.lane;
        pass.space              = source_space;
        pass.space.column_major = !job_i.by_row;
        pass.dst.usage          = broadcast_usage;
      end
      JobConcat: begin
        pass.space          = second_space;
        pass.src[0]         = src[1];
        pass.dst_origin.col = job_i.src[0].valid_cols;
      end
      JobExtract: pass.src_origin = offset;
      JobInsert: begin
        pass.space      = second_space;
        pass.src[0]     = src[1];
        pass.dst_origin = offset;
      end
      JobIota:     pass.action = ActIota;
      JobTriangle: pass.action = ActTriangle;
      JobHistogram: begin
        pass.action       = ActHistogram;
        pass.space        = source_space;
        pass.src[1]       = src[1];
        pass.src[1].usage = UseRow;
        pass.dst.usage    = UseRow;
      end
      JobSort: pass.action = ActSort;
      JobMerge: begin
        pass.action = ActMerge;
        // indirect reads generate the later steps
        pass.space = build_iteration_space(16'd1, 16'd1);
        pass.src[1] = src[1];
        pass.limit = {job_i.src[1].valid_cols, job_i.src[0].valid_cols};
      end
      JobGather: begin
        pass.action   = ActGather;
        pass.src[2]   = src[1];
        pass.limit[0] = job_i.src[0].valid_rows;
      end
      JobScatter: begin
        pass.action   = ActScatter;
        pass.space    = source_space;
        pass.src[2]   = src[1];
        pass.limit[0] = destination.valid_rows;
      end
      JobPermute: begin  // TPERMUTE operates on bytes
        pass.action = ActPermute;
        pass.space.cols = 20'(row_bytes);
        pass.src = src;
        pass.limit = {16'(source_space.cols << src[0].geometry.size >> 3), row_bytes};
        pass.src[0].geometry.size = 3'd3;
        pass.src[1].geometry.size = 3'd3;
        pass.dst.geometry.size = 3'd3;
      end
      JobShuffle: begin  // TSHUF operates on half words, since a swizzled cell splits a word
        pass.action               = ActShuffle;
        pass.space.cols           = (20'(row_bytes) + 20'd1) >> 1;
        pass.src[2]               = src[1];
        pass.limit[0]             = pass.space.rows;
        pass.src[0].geometry.size = 3'd4;
        pass.src[2].geometry.size = 3'd4;
        pass.dst.geometry.size    = 3'd4;
      end
      JobMatrix: begin  // pto_matrix_unit runs the job
        pass.action     = ActNone;
        pass.space.rows = '0;
      end
      JobPack: begin
        pass.action = ActPack;
        pass.src[1] = src[1];
      end
      default: pass.action = ActUnpack;
    endcase

    if (pass.from_shared) begin
      pass.space      = build_iteration_space(window.rows, window.cols);
      pass.first_cell = window.first_cell;
    end
    if (pass.action == ActTriangle || pass.lane.op == LaneMul) begin
      pass.word = replicate_element(encode_one(destination.data_type), pass.dst.geometry.size);
    end
    return pass;
  endfunction

  // Returns the pass for phase_i, derived from the pass `main`.
  function automatic pass_t build_phase_pass(pass_t main);
    pass_t pass = main;
    tile_t destination = job_i.dst[0];
    logic [1:0] checked_index = phase_i == PhaseCheck ? 2'd0 : 2'd1;
    tile_t checked = job_i.src[checked_index];
    // A copy to Shared sets the bitmap for every nibble written, so it must skip undefined padding.
    logic  skips_padding = main.to_shared && job_i.src_padding == PaddingUndefined &&
                           has_padding(destination);
    // A view is not stored in its own layout, so only its valid region can be copied.
    logic  is_view = job_i.src_views[0].present;
    logic  whole_tile = job_i.kind == JobCopy && phase_i == PhaseMain && !skips_padding && !is_view;

    case (phase_i)
      PhaseSpan: begin
        pass.action           = ActProbe;
        pass.span             = 1'b1;
        pass.limit[0]         = main.space.rows - 16'd1;
        pass.space.rows       = 16'(main.space.rows != '0);
        pass.skipped_quarters = '0;
      end
      PhaseProbe: pass.action = is_indexed(job_i.kind) ? ActProbeLanes : ActProbe;
      PhaseCheck, PhaseCheckSecond: begin
        pass.writes = 1'b0;
        if (main.from_shared) begin
          pass.action = ActCheckDefined;
        end else begin
          pass.action        = job_i.kind == JobMerge ? ActCheckOrder : ActLanes;
          pass.lane.src_type = checked.data_type;
          pass.space         = build_valid_space(checked);
          pass.src[0]        = build_source(checked_index);
        end
      end
      PhasePad: begin  // fills the whole tile; PhaseMain overwrites the valid region
        whole_tile  = 1'b1;
        pass.action = ActFill;
        pass.lane   = Move;
        pass.src    = '0;
        pass.word   = make_pad_word(destination.data_type, job_i.pad);
        pass.skipped_quarters = '0;
        pass.bitmap_op        = BitmapClear;
      end
      PhasePrepare: begin
        case (job_i.kind)
          JobScatter: pass.action = ActMark;
          JobHistogram: begin
            pass.action = ActPrefix;
            pass.space  = build_iteration_space(16'd256, 16'd1);
          end
          default: begin  // copies TCONCAT's left source, or TINSERT's old destination
            whole_tile = job_i.kind == JobInsert && !is_view;
            pass.space = build_valid_space(job_i.src[0]);
            pass.src[0] = build_source(2'd0);
            pass.dst_origin = '0;
          end
        endcase
      end
      PhaseCountMarks: begin
        pass.action = ActCountMarks;
        pass.space  = build_valid_space(destination);
        pass.src[0] = pass.dst;
      end
      default: ;
    endcase

    if (whole_tile) begin  // iterates over one row of 64-bit words, in any layout
      pass.space           = build_iteration_space(16'd1, 16'd8 << destination.size_code);
      pass.dst.usage       = UseEach;
      pass.dst.geometry    = '{layout: LayoutNd, size: 3'd6, default: '0};
      pass.src[0].geometry = pass.dst.geometry;
      if (phase_i != PhasePad && job_i.src_padding == PaddingTracked) pass.bitmap_op = BitmapCopy;
    end
    return pass;
  endfunction

  // Returns `planned` with space.run set to the longest run that every operand allows.
  function automatic pass_t set_run_length(pass_t planned);
    pass_t pass = planned;
    operand_t [NumSources:0] operands = {pass.dst, pass.src};
    logic [22:0] row_bits = 23'(pass.space.cols) << pass.dst.geometry.size;
    // `dense` is set if the rows are contiguous, so that the rectangle can be treated as one row.
    logic dense = RunActions[pass.action] && pass.src_origin == '0 && pass.dst_origin == '0;

    if (RunActions[pass.action] || pass.action == ActReduce && pass.space.column_major) begin
      pass.space.run = pass.lane.op == LaneCvt ? 5'($clog2(MaxElements)) : 5'd6;
    end
    for (int k = 0; k <= NumSources; k++) begin
      /* verilator lint_off UNUSEDSIGNAL */  // tile.first_cell is not read
      geometry_t tile = operands[k].geometry;
      /* verilator lint_on UNUSEDSIGNAL */
      logic [4:0] run = get_max_run_log2(tile.layout, tile.swizzle, tile.size);
      if (operands[k].usage != UseScalar) begin
        if (run < pass.space.run) pass.space.run = run;
        dense &= operands[k].usage == UseEach && tile.layout == LayoutNd &&
                 20'(tile.pitch) == pass.space.cols;
      end
    end
    if (pass.action inside {ActProbe, ActLoad, ActStore}) begin
      for (int p = 0; p < NumPes; p++) begin
        if (job_i.pes[p]) dense &= {job_i.operands[p].y, 3'b0} == 67'(row_bits);
      end
    end
    // One probe covers a whole row, unless the PE skips some quarters.
    if (pass.action == ActProbe && pass.skipped_quarters == '0) pass.space.run = 5'd19;

    if (dense) begin
      pass.space.cols = pass.space.cols * 20'(pass.space.rows);
      pass.space.rows = 16'd1;
    end
    return pass;
  endfunction

  always_ff @(posedge clk_i) begin
    pass_o <= set_run_length(build_phase_pass(build_main_pass()));
  end

endmodule
