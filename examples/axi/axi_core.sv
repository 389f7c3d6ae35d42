// A core with its own port names, an active-high reset, an enable input and one AXI4 master port.
// It runs one command while the next waits. Its four PEs share the port, and each uses its number
// as its ID.
`include "mini_types.svh"

module axi_core (
    input  logic         aclk,
    input  logic         areset,
    input  logic         enable,

    input  logic         issue_valid,
    output logic         issue_ready,
    input  logic [7:0]   issue_id,
    input  logic [1:0]   issue_kind,
    input  logic [15:0]  issue_arg,
    input  logic [63:0]  issue_data,

    output logic         done_valid,
    input  logic         done_ready,
    output logic [7:0]   done_id,
    output logic [3:0]   done_status,
    output logic [63:0]  done_address,
    output logic         done_commit,
    output logic [4:0]   done_flags,
    output logic [15:0]  done_block,
    output logic [255:0] done_tiles,

    output logic         m_axi_awvalid,
    input  logic         m_axi_awready,
    output logic [1:0]   m_axi_awid,
    output logic [39:0]  m_axi_awaddr,
    output logic [7:0]   m_axi_awlen,
    output logic [2:0]   m_axi_awsize,
    output logic [1:0]   m_axi_awburst,
    output logic         m_axi_wvalid,
    input  logic         m_axi_wready,
    output logic [63:0]  m_axi_wdata,
    output logic [7:0]   m_axi_wstrb,
    output logic         m_axi_wlast,
    input  logic         m_axi_bvalid,
    output logic         m_axi_bready,
    input  logic [1:0]   m_axi_bid,
    input  logic [1:0]   m_axi_bresp,
    output logic         m_axi_arvalid,
    input  logic         m_axi_arready,
    output logic [1:0]   m_axi_arid,
    output logic [39:0]  m_axi_araddr,
    output logic [7:0]   m_axi_arlen,
    output logic [2:0]   m_axi_arsize,
    output logic [1:0]   m_axi_arburst,
    input  logic         m_axi_rvalid,
    output logic         m_axi_rready,
    input  logic [1:0]   m_axi_rid,
    input  logic [63:0]  m_axi_rdata,
    input  logic [1:0]   m_axi_rresp,
    input  logic         m_axi_rlast
);
  typedef enum logic [2:0] {Idle, Execute, Resolve, Check, Run, Commit, Free, Retire} state_e;
  state_e state_q;

  logic clk_i, rst_ni;
  assign clk_i = aclk;
  assign rst_ni = !areset;

  // The command that waits for the current one to retire.
  logic waiting_q;
  logic [82:0] waiting_command_q;
  assign issue_ready = !waiting_q && enable;
  always_ff @(posedge clk_i) begin
    if (!waiting_q) waiting_command_q <= {issue_id, issue_kind, issue_arg[8:0], issue_data};
    waiting_q <= rst_ni && (waiting_q ? state_q != Idle : issue_valid && issue_ready);
  end

  // The registers of the current command.
  logic [1:0] kind_q;
  logic [8:0] arg_q;
  logic [63:0] data_q;
  logic [3:0] action;
  logic [14:0] new_block;
  mini_decoder u_decoder (
      .kind_i(kind_q), .length_i(arg_q[1:0]), .word_i(data_q), .action_o(action),
      .opens_o(new_block)
  );

  header_t h;
  logic [3:0] header_outcome;
  logic [63:0] gprs;
  logic executes, in_header, releases, sets_gpr;
  assign executes = state_q == Execute;
  assign in_header = action inside {DoDim, DoDimi, DoDatr, DoCatr, DoIor, DoIot};
  assign releases = action == DoRelease;
  assign sets_gpr = action == DoGpr;
  mini_header u_header (
      .clk_i, .rst_ni, .execute_i(executes && in_header), .action_i(action), .word_i(data_q[31:0]),
      .gpr_i(gprs[15:0]), .replace_i(state_q == Commit || executes && action == DoAbort),
      .block_i(action == DoStart && !h.trap ? new_block : 15'd0),
      .outcome_o(header_outcome), .header_o(h)
  );

  tile_t selected_tile, left_q, right_q, tile;
  logic [5:0] selected_slot, new_slot, left_slot_q, right_slot_q;
  logic [3:0] source_q, busy, faulted;
  logic exists, hand_full, idle, finishes, publishes, discards;
  assign idle = busy == 4'd0;
  assign finishes = state_q == Run && idle;
  assign publishes = finishes && h.kind != BlockStore && faulted == 4'd0;
  // A load finds its fault after it has allocated its tile.
  assign discards = finishes && h.kind != BlockStore && faulted != 4'd0;
  mini_queues u_queues (
      .clk_i, .rst_ni, .exists_o(exists), .slot_o(selected_slot), .tile_o(selected_tile),
      .selector_i(state_q == Resolve ? 6'(h.source_list >> 6 * source_q) : arg_q[5:0]),
      .remove_i(state_q == Free && idle && releases), .hand_i(h.hand), .full_o(hand_full),
      .new_slot_o(new_slot), .push_i(publishes), .tile_i(tile)
  );

  logic [3:0] check_outcome, insufficient_cells;
  logic [17:0] dense_stride;
  mini_legality u_legality (
      .h_i(h), .left_i(left_q), .right_i(right_q),
      .room_i(!hand_full && insufficient_cells == 4'd0),
      .outcome_o(check_outcome), .tile_o(tile), .dense_stride_o(dense_stride)
  );

  logic [3:0][63:0] burst_addresses, w_data;
  logic [3:0][7:0] burst_lengths, w_strobes;
  logic [3:0][3:0] faults;
  logic [3:0] ar_valid, r_ready, aw_valid, writing, w_valid, w_last;
  logic [1:0] first_faulted;
  assign first_faulted = faulted[0] ? 2'd0 : faulted[1] ? 2'd1 : faulted[2] ? 2'd2 : 2'd3;

  for (genvar p = 0; p < 4; p++) begin : g_pe
    logic [11:0] free_cells;
    assign insufficient_cells[p] = h.mask[p] && {free_cells, 1'b0} < 13'd1 << h.size_code;
    assign faulted[p] = h.mask[p] && faults[p] != NoFault;
    axi_pe u_pe (
        .clk_i, .rst_ni, .gpr_write_i(executes && sets_gpr && arg_q[p]),
        .gpr_index_i(sets_gpr ? arg_q[8:4] : data_q[19:15]), .gpr_data_i(data_q),
        .gpr_o(gprs[16*p+:16]), .run_i(state_q == Check && check_outcome == NoFault && h.mask[p]),
        .free_i(executes && releases && selected_tile.mask[p] || discards && h.mask[p]),
        .h_i(h), .tile_i(releases ? selected_tile : tile), .dense_stride_i(dense_stride),
        .slot_i(releases ? selected_slot : new_slot), .left_slot_i(left_slot_q),
        .right_slot_i(right_slot_q), .busy_o(busy[p]), .fault_o(faults[p]),
        .burst_address_o(burst_addresses[p]), .burst_length_o(burst_lengths[p]),
        .free_cells_o(free_cells),
        .ar_valid_o(ar_valid[p]), .ar_ready_i(m_axi_arready && m_axi_arid == p),
        .r_valid_i(m_axi_rvalid && m_axi_rid == p), .r_ready_o(r_ready[p]), .r_data_i(m_axi_rdata),
        .r_error_i(m_axi_rresp[1]), .r_last_i(m_axi_rlast),
        .aw_valid_o(aw_valid[p]), .aw_ready_i(m_axi_awready && m_axi_awid == p),
        .writing_o(writing[p]), .w_valid_o(w_valid[p]), .w_ready_i(m_axi_wready && m_axi_awid == p),
        .w_data_o(w_data[p]), .w_strobes_o(w_strobes[p]), .w_last_o(w_last[p]),
        .b_valid_i(m_axi_bvalid && m_axi_bid == p), .b_error_i(m_axi_bresp[1])
    );
  end

  axi_arbiter u_read_arbiter (.clk_i, .rst_ni, .request_i(ar_valid), .grant_o(m_axi_arid));
  assign m_axi_arvalid = ar_valid[m_axi_arid];
  assign m_axi_araddr = burst_addresses[m_axi_arid][39:0];
  assign m_axi_arlen = burst_lengths[m_axi_arid];
  assign m_axi_arsize = 3'd3;
  assign m_axi_arburst = 2'd1;  // INCR
  assign m_axi_rready = r_ready[m_axi_rid];

  axi_arbiter u_write_arbiter (.clk_i, .rst_ni, .request_i(writing), .grant_o(m_axi_awid));
  assign m_axi_awvalid = aw_valid[m_axi_awid];
  assign m_axi_awaddr = burst_addresses[m_axi_awid][39:0];
  assign m_axi_awlen = burst_lengths[m_axi_awid];
  assign m_axi_awsize = 3'd3;
  assign m_axi_awburst = 2'd1;
  assign m_axi_wvalid = w_valid[m_axi_awid];
  assign m_axi_wdata = w_data[m_axi_awid];
  assign m_axi_wstrb = w_strobes[m_axi_awid];
  assign m_axi_wlast = w_last[m_axi_awid];
  assign m_axi_bready = 1'b1;

  assign done_valid = state_q == Retire;
  assign done_flags = 5'd0;  // integer operations raise no flags
  assign done_block = {1'b0, h.selector, h.data_type, h.kind};

  always_ff @(posedge clk_i) begin
    case (state_q)
      Idle: begin
        {done_id, kind_q, arg_q, data_q} <= waiting_command_q;
        done_status <= NoFault;
        done_address <= 64'd0;
        done_commit <= 1'b0;
        done_tiles <= 256'd0;
        source_q <= 4'd0;
        if (waiting_q) state_q <= Execute;
      end
      Execute: begin
        state_q <= Retire;
        case (action)
          DoIllegal: done_status <= IllegalInstruction;
          DoUnsupported: done_status <= Unsupported;
          DoRelease: state_q <= Free;
          DoStart, DoStop: begin
            if (h.kind == NoBlock ? action == DoStop : h.kind == BlockStd && h.reduce) begin
              done_status <= BundleControl;
            end else if (h.kind == NoBlock || h.kind == BlockStd
                         || h.saw_zero_mask && h.bindings == 3'd0) begin
              state_q <= Commit;
            end else begin
              state_q <= Resolve;
            end
          end
          default: if (in_header) done_status <= header_outcome;
        endcase
      end
      Resolve: begin
        source_q <= source_q + 4'd1;
        if (source_q == h.sources) begin
          state_q <= Check;
        end else if (!exists || (h.mask & ~selected_tile.mask) != 4'd0) begin
          done_status <= TileLegality;
          state_q <= Retire;
        end else if (source_q == 4'd0) begin
          left_q <= selected_tile;
          left_slot_q <= selected_slot;
        end else begin
          right_q <= selected_tile;
          right_slot_q <= selected_slot;
        end
      end
      Check: begin
        done_status <= check_outcome;
        state_q <= check_outcome == NoFault ? Run : Retire;
      end
      Run: begin
        if (publishes) begin
          done_tiles[127:0] <= {8'd0, tile.valid_columns, 8'd0, tile.valid_rows, 8'd0, tile.columns,
                                8'd0, tile.rows, 6'b10_0000, h.hand, tile.mask, tile.size_code,
                                11'd0, tile.data_type};
        end
        if (idle && faulted == 4'd0) begin
          state_q <= Commit;
        end else if (idle) begin
          done_status <= faults[first_faulted];
          done_address <= burst_addresses[first_faulted];
          state_q <= Free;
        end
      end
      Commit: begin
        done_commit <= h.kind != NoBlock;
        if (h.trap) done_status <= BundlePostCommit;
        state_q <= Retire;
      end
      Free: if (idle) state_q <= Retire;
      default: if (done_ready) state_q <= Idle;
    endcase
    if (!rst_ni) state_q <= Idle;
  end

  // No command uses issue_arg[15:9], B.DIM reads only PE0's registers, and no access is exclusive.
  logic unused;
  assign unused = ^{issue_arg[15:9], gprs[63:16], h, m_axi_bresp[0], m_axi_rresp[0]};
endmodule
