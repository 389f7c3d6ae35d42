// One PE: its GPRs, its tile storage, and a state machine that transfers one tile with one
// outstanding burst. A burst ends with its row or at a multiple of 2 KiB, so it has at most 256
// beats and never crosses a 4 KiB boundary.
`include "mini_types.svh"

module axi_pe (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        gpr_write_i,
    input  logic [4:0]  gpr_index_i,
    input  logic [63:0] gpr_data_i,
    output logic [15:0] gpr_o,
    // A pulse on run_i or free_i starts an operation. The following inputs hold until busy_o falls.
    input  logic        run_i,
    input  logic        free_i,
    input  header_t     h_i,
    input  tile_t       tile_i,
    input  logic [17:0] dense_stride_i,
    input  logic [5:0]  slot_i,
    input  logic [5:0]  left_slot_i,
    input  logic [5:0]  right_slot_i,
    output logic        busy_o,
    output logic [3:0]  fault_o,          // the outcome of the last run
    output logic [63:0] burst_address_o,  // also the address of a fault
    output logic [7:0]  burst_length_o,   // in beats, less one
    output logic [11:0] free_cells_o,
    output logic        ar_valid_o,
    input  logic        ar_ready_i,
    input  logic        r_valid_i,
    output logic        r_ready_o,
    input  logic [63:0] r_data_i,
    input  logic        r_error_i,
    input  logic        r_last_i,
    output logic        aw_valid_o,
    input  logic        aw_ready_i,
    output logic        writing_o,        // the burst needs the AW and W channels
    output logic        w_valid_o,
    input  logic        w_ready_i,
    output logic [63:0] w_data_o,
    output logic [7:0]  w_strobes_o,
    output logic        w_last_o,
    input  logic        b_valid_i,
    input  logic        b_error_i
);
  typedef enum logic [3:0] {
    Idle, Allocate, Free, Compute, PlanBurst, Request, Receive, Send, AwaitResponse
  } state_e;
  state_e state_q;

  logic [24*64-1:0] gprs_q;
  logic [63:0] row_address_q;
  logic [15:0] row_q;
  logic [16:0] column_q;  // the offset within the row, in bytes
  logic [12:0] beat_q;    // counts down in states Allocate, Free and Compute

  logic store;
  logic [1:0] shift;
  logic [16:0] row_bytes, valid_bytes, remaining_bytes;
  logic [12:0] last_beat;
  logic [63:0] stride;
  assign store = h_i.kind == BlockStore;
  assign shift = `MINI_ELEMENT_SHIFT(tile_i.data_type);
  assign row_bytes = {1'b0, tile_i.columns} << shift;
  assign valid_bytes = {1'b0, tile_i.valid_columns} << shift;
  assign remaining_bytes = valid_bytes - column_q;
  assign last_beat = ~(~13'd7 << tile_i.size_code);
  assign stride = h_i.has_ior ? gprs_q[64*h_i.stride_gpr+:64] : {46'd0, dense_stride_i};
  assign gpr_o = gprs_q[64*gpr_index_i+:16];

  // Each cycle transfers chunk_bytes bytes of a row, within one AXI beat and one tile beat.
  logic [63:0] address;
  logic [15:0] offset;
  logic [16:0] max_chunk_bytes, chunk_bytes, row_end;
  logic [10:0] chunk_end;
  logic [7:0] chunk_mask;
  logic row_ends, beat_ends, burst_ends;
  assign address = row_address_q + {47'd0, column_q};
  assign offset = 16'(row_q * row_bytes + column_q);
  assign max_chunk_bytes = 17'd8 - {14'd0, address[2:0] > offset[2:0] ? address[2:0] : offset[2:0]};
  assign row_ends = remaining_bytes <= max_chunk_bytes;
  assign chunk_bytes = row_ends ? remaining_bytes : max_chunk_bytes;
  assign chunk_mask = ~(8'hff << chunk_bytes);
  assign chunk_end = address[10:0] + chunk_bytes[10:0];
  assign beat_ends = row_ends || chunk_end[2:0] == 3'd0;
  assign burst_ends = row_ends || chunk_end == 11'd0;
  // The offset of the row's last byte from the previous multiple of 2 KiB.
  assign row_end = {6'd0, address[10:0]} + remaining_bytes - 17'd1;

  logic [63:0] left, right, result, store_data;
  logic [7:0] in_region, store_mask, write_mask;
  logic [1:0] pad;
  logic receives, sends;
  assign receives = state_q == Receive && r_valid_i;
  assign sends = state_q == Send && (!w_valid_o || w_ready_i);
  assign pad = h_i.has_datr ? h_i.pad : PadNull;
  assign store_data = left >> {offset[2:0], 3'd0} << {address[2:0], 3'd0};
  assign store_mask = chunk_mask << address[2:0];
  assign write_mask = state_q == Compute ? (pad == PadNull ? in_region : 8'hff)
                    : receives ? chunk_mask << offset[2:0] : 8'd0;

  for (genvar i = 0; i < 8; i++) begin : g_byte
    logic [16:0] byte_offset;
    assign byte_offset = {1'b0, beat_q, 3'(i)};
    assign in_region[i] = byte_offset < tile_i.valid_rows * row_bytes
                       && (byte_offset & (row_bytes - 17'd1)) < valid_bytes;
  end

  mini_storage u_storage (
      .clk_i, .rst_ni, .free_cells_o, .slot_i, .left_slot_i, .right_slot_i,
      .beat_i(state_q == Receive || state_q == Send ? offset[15:3] : beat_q),
      .claim_i(state_q == Allocate), .free_i(state_q == Free), .write_mask_i(write_mask),
      .write_data_i(receives ? r_data_i >> {address[2:0], 3'd0} << {offset[2:0], 3'd0} : result),
      .left_o(left), .right_o(right)
  );

  mini_alu u_alu (
      .selector_i(h_i.selector), .shift_i(shift), .signed_i(h_i.data_type < 5'd24), .pad_i(pad),
      .valid_i(in_region), .left_i(left), .right_i(right), .result_o(result)
  );

  assign busy_o = state_q != Idle;
  assign ar_valid_o = state_q == Request;
  assign r_ready_o = beat_ends;
  assign writing_o = aw_valid_o || w_valid_o || state_q == Send;

  always_ff @(posedge clk_i) begin
    if (aw_ready_i) aw_valid_o <= 1'b0;
    if (w_valid_o && w_ready_i) begin
      w_valid_o <= 1'b0;
      w_strobes_o <= 8'd0;
    end

    case (state_q)
      Idle: begin
        row_address_q <= gprs_q[64*h_i.base_gpr+:64];
        row_q <= 16'd0;
        column_q <= 17'd0;
        beat_q <= last_beat;
        w_strobes_o <= 8'd0;
        if (run_i) begin
          fault_o <= NoFault;
          state_q <= store ? PlanBurst : Allocate;
        end
        if (free_i) state_q <= Free;
      end
      Allocate, Free: begin
        beat_q <= beat_q - 13'd16;
        if (beat_q < 13'd16) begin
          beat_q <= last_beat;
          if (state_q == Free) state_q <= Idle;
          else state_q <= h_i.kind == BlockLoad ? PlanBurst : Compute;
        end
      end
      Compute: begin
        beat_q <= beat_q - 13'd1;
        if (beat_q == 13'd0) state_q <= Idle;
      end
      PlanBurst: begin
        state_q <= Idle;
        if (fault_o == NoFault && row_q != tile_i.valid_rows) begin
          burst_address_o <= address;
          burst_length_o <= (row_end > 17'd2047 ? 8'd255 : row_end[10:3]) - address[10:3];
          if ((address[2:0] & ~(3'd7 << shift)) != 3'd0) begin
            fault_o <= DataAlignment;
          end else if (address[63:40] != 24'd0) begin
            fault_o <= DataPage;
          end else begin
            aw_valid_o <= store;
            state_q <= store ? Send : Request;
          end
        end
      end
      Request: if (ar_ready_i) state_q <= Receive;
      Receive: begin
        if (receives && r_error_i) fault_o <= DataPage;
        if (receives && beat_ends && r_last_i) state_q <= PlanBurst;
      end
      Send: begin
        if (sends) begin
          for (int i = 0; i < 8; i++) begin
            if (store_mask[i]) w_data_o[8*i+:8] <= store_data[8*i+:8];
          end
          w_strobes_o <= (w_valid_o ? 8'd0 : w_strobes_o) | store_mask;
          w_valid_o <= beat_ends;
          w_last_o <= burst_ends;
          if (burst_ends) state_q <= AwaitResponse;
        end
      end
      default: begin
        if (b_valid_i && b_error_i) fault_o <= DataPage;
        if (b_valid_i) state_q <= PlanBurst;
      end
    endcase

    if (receives || sends) begin
      column_q <= row_ends ? 17'd0 : column_q + chunk_bytes;
      if (row_ends) begin
        row_q <= row_q + 16'd1;
        row_address_q <= row_address_q + stride;
      end
    end

    if (gpr_write_i && gpr_index_i != 5'd0) gprs_q[64*gpr_index_i+:64] <= gpr_data_i;
    if (!rst_ni) begin
      state_q <= Idle;
      aw_valid_o <= 1'b0;
      w_valid_o <= 1'b0;
      gprs_q <= '0;
    end
  end

  // Other modules read the remaining fields of h_i and tile_i.
  logic unused;
  assign unused = ^{h_i, tile_i};
endmodule
