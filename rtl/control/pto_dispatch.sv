// The state machine that sequences each command until retirement. A commit has these states:
//
//   Idle (look operands up) -> Check -> Decide -> Run
//   and for a B.ASSEMBLE writer:        Decide -> Cover -> Launch -> Run
//   and with views of Local sources: Idle -> View (once for each source) -> Resolve -> Check
//   and for a matrix block:          Idle -> Scan (for each source) -> Resolve -> Check
//
// Every other command takes one cycle. Jobs that free or open a tile continue after their command
// retires.
module pto_dispatch
  import pto_job_pkg::*;
  import pto_form_pkg::*;
  import pto_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_ni,

  // The current command. valid_i is high only when the retirement register can accept its result.
  input  logic          valid_i,
  input  command_kind_e kind_i,
  input  form_e         form_i,
  input  logic          illegal_i,
  input  logic          unsupported_i,
  input  outcome_e      header_outcome_i,

  /* verilator lint_off UNUSEDSIGNAL */  // the state machine reads only some fields of these inputs
  input  header_t       header_i,
  input  check_result_t check_result_i,
  input  shared_entry_t entry_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic          last_view_i,
  input  outcome_e      view_outcome_i,
  input  logic          scan_reads_local_i,
  input  logic          scan_ends_i,
  input  logic          cover_done_i,
  input  logic          cover_rejected_i,
  input  logic          job_valid_i,
  input  logic          job_ready_i,
  input  job_fault_e    job_fault_i,

  output logic          waiting_o,  // a job is running, so the control clock can stop
  output strobes_t      strobes_o,
  output issue_e        issue_o,
  output outcome_e      outcome_o,  // valid with strobes_o.decide
  output logic [1:0]    binder_o    // the index of the B.IOS whose register is looked up
);

  typedef enum logic [3:0] {
    Idle, View, Scan, Resolve, Check, Decide, Cover, Launch, Run, Discard
  } state_e;

  state_e state_d, state_q;
  logic   stops, starts, assembles, is_no_op, is_matrix;
  logic   commit_ends;  // the commit ends in this cycle, with outcome_o

  assign stops = form_i inside {FormStop, FormShortStop, FormLongStop};
  assign starts = BlockStarts[form_i];
  assign waiting_o = state_q == Run && !job_ready_i;
  assign assembles = header_i.ios.assembles[0];
  assign is_matrix = header_i.block.kind == BlockMatrix;
  assign is_no_op = header_i.block.kind == BlockStd ||
      (header_i.saw_zero_mask && header_i.iot.binders == '0 && header_i.ios.binders == '0);

  always_comb begin
    state_d = state_q;
    strobes_o = '0;
    issue_o = IssueNone;
    outcome_o = NoFault;
    commit_ends = 1'b0;

    unique case (state_q)
      Idle: begin
        if (valid_i) begin
          strobes_o.retire = 1'b1;
          unique case (kind_i)
            CmdGprWrite: strobes_o.write_gpr = 1'b1;
            CmdAbort:    strobes_o.replace_block = 1'b1;
            CmdRelease: begin
              if (job_valid_i) strobes_o.retire = 1'b0;
              else issue_o = IssueRelease;
            end
            CmdInstruction: begin
              strobes_o.close_group = !(form_i inside {FormNone, FormSubview, FormAssemble});
              if (illegal_i) begin
                outcome_o = IllegalInstruction;
              end else if (unsupported_i) begin
                outcome_o = Unsupported;
              end else if (!stops && !starts) begin
                strobes_o.execute_header = 1'b1;
                outcome_o = header_outcome_i;
              end else if (header_i.block.kind == BlockNone) begin
                {strobes_o.replace_block, strobes_o.open_block} = {1'b1, starts};
                if (stops) outcome_o = BundleControl;
              end else if (is_no_op) begin
                commit_ends = 1'b1;
                if (header_i.block.kind inside {BlockStd, BlockMatrix} &&
                    header_i.reduces_dimension) begin
                  outcome_o = BundleControl;
                end
              end else begin
                strobes_o.retire = 1'b0;
                strobes_o.resolve = 1'b1;
                state_d = is_matrix ? Scan : header_i.has_views ? View : Check;
              end
            end
          endcase
          strobes_o.decide = strobes_o.retire;
        end
      end
      View: begin
        strobes_o.check_view = 1'b1;
        if (last_view_i) state_d = Resolve;
      end
      Scan: begin
        strobes_o.scan_matrix = 1'b1;
        strobes_o.check_view = scan_reads_local_i;
        if (scan_ends_i) state_d = Resolve;
      end
      // The operands are looked up again, with the views in place of their parents.
      Resolve: begin
        strobes_o.resolve = 1'b1;
        state_d = Check;
        outcome_o = view_outcome_i;
        commit_ends = view_outcome_i != NoFault && !is_matrix;  // pto_matrix_rules orders it
      end
      Check: begin
        strobes_o.check = 1'b1;
        state_d = Decide;
      end
      Decide, Launch: begin
        if (check_result_i.unpublished) begin
          // The command retires with no fault and no commit, and a BSTART opens no block.
          strobes_o.decide = 1'b1;
          strobes_o.retire = 1'b1;
          state_d = Idle;
        end else if (!check_result_i.run) begin
          commit_ends = 1'b1;
          outcome_o = check_result_i.outcome;
        end else if (assembles && state_q == Decide) begin
          strobes_o.cover_cells = 1'b1;
          state_d = Cover;
        end else if (!job_valid_i) begin
          issue_o = IssueBlock;
          state_d = Run;
        end
      end
      Cover: begin
        if (cover_done_i && cover_rejected_i) begin
          commit_ends = 1'b1;
          outcome_o = TileLegality;
        end else if (cover_done_i && !job_valid_i) begin
          strobes_o.assemble = 1'b1;
          if (!entry_i.open) issue_o = IssueOpen;
          state_d = Launch;
        end
      end
      Run: begin
        if (job_ready_i) begin
          outcome_o = job_fault_i != FaultNone ? outcome_e'(4'(job_fault_i)) :
              check_result_i.outcome;
          commit_ends = 1'b1;
          strobes_o.publish = outcome_o == NoFault && !assembles;
          strobes_o.promote = outcome_o == NoFault && header_i.ios.last;
          if (strobes_o.promote && entry_i.published) issue_o = IssueFreeRegister;
        end
      end
      // A failed commit discards every generation that the block names.
      Discard: begin
        if (!job_valid_i) begin
          if (header_i.ios.assembles[binder_o] && entry_i.open) issue_o = IssueFreeGeneration;
          if (binder_o == 2'd3) begin
            strobes_o.retire = 1'b1;
            state_d = Idle;
          end
        end
      end
    endcase

    if (commit_ends) begin
      strobes_o.decide = 1'b1;
      strobes_o.retire = outcome_o == NoFault || header_i.ios.assembles == '0;
      state_d = strobes_o.retire ? Idle : Discard;
      if (outcome_o == NoFault) begin
        strobes_o.commit = 1'b1;
        strobes_o.replace_block = 1'b1;
        strobes_o.open_block = starts && !header_i.trap;
        if (header_i.trap) outcome_o = BundlePostCommit;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Idle;
      binder_o <= '0;
    end else begin
      state_q <= state_d;
      if (state_q == Discard) discard_requires_generation: assert (header_i.ios.assembles != '0);
      if (state_q == Discard && !job_valid_i) binder_o <= binder_o + 2'd1;
    end
  end

`ifndef SYNTHESIS
  command_holds_until_retirement: assert property (@(posedge clk_i) disable iff (!rst_ni)
      state_q != Idle |-> valid_i);
`endif

endmodule
