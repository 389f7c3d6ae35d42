// One PE: its GPRs, its tile storage, and a state machine that iterates over one tile with one
// outstanding memory access.
`include "mini_types.svh"

module mini_pe (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        gpr_write_i,
    input  logic [4:0]  gpr_index_i,
    input  logic [63:0] gpr_data_i,
    output logic [15:0] gpr_o,
    // A pulse on probe_i, run_i or free_i starts an operation. The following inputs hold until
    // busy_o falls.
    input  logic        probe_i,
    input  logic        run_i,
    input  logic        free_i,
    input  header_t     h_i,
    input  tile_t       tile_i,
    input  logic [17:0] dense_stride_i,
    input  logic [5:0]  slot_i,
    input  logic [5:0]  left_slot_i,
    input  logic [5:0]  right_slot_i,
    output logic        busy_o,
    output logic [3:0]  fault_o,          // the outcome of the last probe
    output logic [63:0] fault_address_o,
    output logic [11:0] free_cells_o,
    input  logic [12:0] peek_beat_i,      // the beat of left_slot_i to read in state Idle
    output logic [63:0] peek_data_o,
    output logic [17:0] tw_offset_o,
    output logic [7:0]  tw_mask_o,
    output logic [63:0] tw_data_o,
    output logic        req_valid_o,
    input  logic        req_ready_i,
    output logic [1:0]  req_op_o,
    output logic [63:0] req_addr_o,
    output logic [19:0] req_len_o,
    output logic [15:0] req_strb_o,
    output logic [63:0] req_data_o,
    input  logic        rsp_valid_i,
    input  logic [63:0] rsp_data_i
);
  typedef enum logic [3:0] {
    Idle, Probe, AwaitProbe, Allocate, Free, Read, AwaitRead, Write, Compute
  } state_e;
  state_e state_q;

  logic [24*64-1:0] gprs_q;
  logic [63:0] row_address_q;
  logic [15:0] row_q;
  logic [16:0] column_q;  // the offset within the row, in bytes
  logic [12:0] beat_q;    // counts down in states Allocate, Free and Compute

  logic store;
  logic [1:0] shift;
  logic [16:0] row_bytes, valid_bytes;
  logic [12:0] last_beat;
  logic [63:0] stride, misalignment;
  assign store = h_i.kind == BlockStore;
  assign shift = `MINI_ELEMENT_SHIFT(tile_i.data_type);
  assign row_bytes = {1'b0, tile_i.columns} << shift;
  assign valid_bytes = {1'b0, tile_i.valid_columns} << shift;
  assign last_beat = ~(~13'd7 << tile_i.size_code);
  assign stride = h_i.has_ior ? gprs_q[64*h_i.stride_gpr+:64] : {46'd0, dense_stride_i};
  assign misalignment = ~(~64'd0 << shift);
  assign gpr_o = gprs_q[64*gpr_index_i+:16];

  // Each access transfers chunk_bytes bytes of a row, within one memory beat and one tile beat.
  logic [63:0] address;
  logic [15:0] offset;
  logic [16:0] max_chunk_bytes, chunk_bytes;
  logic [7:0] chunk_mask, store_mask;
  logic row_ends, aligned;
  assign address = row_address_q + {47'd0, column_q};
  assign offset = 16'(row_q * row_bytes + column_q);
  assign max_chunk_bytes = 17'd8 - {14'd0, address[2:0] > offset[2:0] ? address[2:0] : offset[2:0]};
  assign row_ends = valid_bytes - column_q <= max_chunk_bytes;
  assign chunk_bytes = row_ends ? valid_bytes - column_q : max_chunk_bytes;
  assign chunk_mask = ~(8'hff << chunk_bytes);
  assign store_mask = chunk_mask << address[2:0];
  assign aligned = (row_address_q & misalignment) == 64'd0;

  logic [63:0] left, right, result, store_data;
  logic [12:0] beat;
  logic [7:0] in_region;
  logic [1:0] pad;
  logic allocates, frees, transfers;
  assign allocates = state_q == Allocate;
  assign frees = state_q == Free;
  assign transfers = state_q == AwaitRead || state_q == Write;
  assign beat = state_q == Idle ? peek_beat_i : transfers ? offset[15:3] : beat_q;
  assign pad = h_i.has_datr ? h_i.pad : PadNull;
  assign store_data = left >> {offset[2:0], 3'd0} << {address[2:0], 3'd0};

  for (genvar i = 0; i < 8; i++) begin : g_byte
    logic [16:0] byte_offset;
    assign byte_offset = {1'b0, beat_q, 3'(i)};
    assign in_region[i] = byte_offset < tile_i.valid_rows * row_bytes
                       && (byte_offset & (row_bytes - 17'd1)) < valid_bytes;
    assign req_strb_o[2*i+:2] = {2{store_mask[i] && state_q == Write}};
    assign req_data_o[8*i+:8] = req_strb_o[2*i] ? store_data[8*i+:8] : 8'd0;
  end

  mini_storage u_storage (
      .clk_i, .rst_ni, .free_cells_o, .slot_i, .left_slot_i, .right_slot_i,
      .beat_i(beat), .claim_i(allocates), .free_i(frees),
      .write_mask_i(tw_mask_o), .write_data_i(tw_data_o), .left_o(left), .right_o(right)
  );

  mini_alu u_alu (
      .selector_i(h_i.selector), .shift_i(shift), .signed_i(h_i.data_type < 5'd24), .pad_i(pad),
      .valid_i(in_region), .left_i(left), .right_i(right), .result_o(result)
  );

  assign busy_o = state_q != Idle;
  assign peek_data_o = left;
  assign tw_offset_o = {2'd0, beat, 3'd0};
  assign tw_mask_o = state_q == Compute ? (pad == PadNull ? in_region : 8'hff)
                   : state_q == AwaitRead && rsp_valid_i ? chunk_mask << offset[2:0] : 8'd0;
  assign tw_data_o = state_q == Compute ? result
                   : rsp_data_i >> {address[2:0], 3'd0} << {offset[2:0], 3'd0};
  assign req_valid_o = state_q == Probe && aligned || state_q == Read || state_q == Write;
  assign req_op_o = {state_q == Probe, store};
  assign req_addr_o = state_q == Probe ? address : {address[63:3], 3'd0};
  assign req_len_o = {3'd0, valid_bytes};

  logic probe_passes, advances;
  assign probe_passes = rsp_data_i[19:0] >= req_len_o;
  assign advances = state_q == Write ? req_ready_i
                  : rsp_valid_i && (state_q == AwaitRead || state_q == AwaitProbe && probe_passes);

  always_ff @(posedge clk_i) begin
    case (state_q)
      Idle: begin
        row_address_q <= gprs_q[64*h_i.base_gpr+:64];
        row_q <= 16'd0;
        column_q <= 17'd0;
        beat_q <= last_beat;
        if (probe_i) begin
          fault_o <= NoFault;
          state_q <= Probe;
        end
        if (run_i && store) state_q <= Write;
        if (run_i && !store) state_q <= Allocate;
        if (free_i) state_q <= Free;
      end
      Probe: begin
        if (!aligned) begin
          fault_o <= DataAlignment;
          fault_address_o <= address;
          state_q <= Idle;
        end else if (req_ready_i) begin
          state_q <= AwaitProbe;
        end
      end
      AwaitProbe: begin
        if (rsp_valid_i && probe_passes) begin
          state_q <= Probe;
        end else if (rsp_valid_i) begin
          fault_o <= DataPage;
          fault_address_o <= address + ({44'd0, rsp_data_i[19:0]} & ~misalignment);
          state_q <= Idle;
        end
      end
      Allocate, Free: begin
        beat_q <= beat_q - 13'd16;
        if (beat_q < 13'd16) begin
          beat_q <= last_beat;
          if (frees) state_q <= Idle;
          else if (h_i.kind == BlockLoad) state_q <= Read;
          else state_q <= Compute;
        end
      end
      Read: if (req_ready_i) state_q <= AwaitRead;
      AwaitRead: if (rsp_valid_i) state_q <= Read;
      Compute: begin
        beat_q <= beat_q - 13'd1;
        if (beat_q == 13'd0) state_q <= Idle;
      end
      default: ;
    endcase

    if (advances) begin
      if (transfers && !row_ends) begin
        column_q <= column_q + chunk_bytes;
      end else begin
        column_q <= 17'd0;
        row_q <= row_q + 16'd1;
        row_address_q <= row_address_q + stride;
        if (row_q + 16'd1 == tile_i.valid_rows) state_q <= Idle;
      end
    end

    if (gpr_write_i && gpr_index_i != 5'd0) gprs_q[64*gpr_index_i+:64] <= gpr_data_i;
    if (!rst_ni) begin
      state_q <= Idle;
      gprs_q <= '0;
    end
  end

  // Other modules read the remaining fields of h_i and tile_i.
  logic unused;
  assign unused = ^{h_i, tile_i};
endmodule
