// Converts the operands of one PE's gather, scatter or prefetch lanes to requests for
// pto_memory_port, one in each cycle, and extracts each gathered element from its response.
module pto_indexed_lanes
  import pto_pass_pkg::*;
(
  input  logic          clk_i,  // gated: runs only during jobs that use memory
  input  logic          rst_ni,

  // These inputs are stable for a whole pass.
  input  action_e       action_i,
  input  lane_access_t  access_i,
  input  logic [2:0]    size_i,        // log2 of the bits in an element
  input  logic [2:0]    index_size_i,  // log2 of the bits in an index
  input  logic [63:0]   base_i,
  input  logic [63:0]   stride_i,      // TPREFETCH's row stride, in elements

  // One lane's operands.
  input  logic          valid_i,
  output logic          ready_o,
  input  position_t     position_i,
  input  offset_t       offset_i,     // the lane's offset in the destination tile
  input  logic [63:0]   data_i,
  input  logic [63:0]   condition_i,  // the predicate in bit 0, or the element that a CAS expects
  input  logic [63:0]   index_i,

  output logic          request_valid_o,
  input  logic          request_ready_i,
  output lane_request_t request_o,

  // A response, with the offset and the bit shift that pto_memory_port stored for its request.
  input  logic          rsp_valid_i,
  input  beat_t         rsp_data_i,
  input  offset_t       rsp_offset_i,
  input  logic [7:0]    rsp_shift_i,

  output logic          element_valid_o,
  output element_t      element_o
);

  // A CAS lane is probed for reading and then for writing. write_probe_pending is high during the
  // first of those two requests.
  logic write_probe_pending;
  assign write_probe_pending = access_i.writes && !request_o.write;
  assign ready_o = !request_valid_o || request_ready_i && !write_probe_pending;

  // Returns the lane's byte displacement from base_i.
  function automatic logic [63:0] compute_displacement();
    logic [63:0] element = 64'(position_i.row) * stride_i + 64'(position_i.col);
    logic [63:0] index = extract_low_element(index_i, index_size_i);
    logic [63:0] sign_bit = 64'(access_i.signed_index) << (7'd1 << index_size_i) - 7'd1;
    if (access_i.strided) return 64'(67'(element) << size_i >> 3);
    return (index ^ sign_bit) - sign_bit;
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      request_valid_o <= 1'b0;
    end else if (valid_i && ready_o) begin
      request_valid_o <= !access_i.masked || condition_i[0];
      request_o <= '{
          write: action_i == ActProbeLanes ? !access_i.reads : access_i.writes,
          address: base_i + compute_displacement(), offset: offset_i, data: data_i,
          expected: condition_i
      };
    end else if (request_valid_o && request_ready_i) begin
      request_valid_o <= write_probe_pending;
      request_o.write <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    element_valid_o <= 1'b0;
    if (rsp_valid_i && action_i == ActLoadLanes) begin
      element_valid_o <= 1'b1;
      element_o <= '{second: 1'b0, offset: rsp_offset_i,
                     value: rsp_data_i[64*rsp_shift_i[7:6]+:64] >> rsp_shift_i[5:0]};
    end
  end

`ifndef SYNTHESIS
  // These assertions are on the gated clock, so they cost no simulation time while it stops.
  logic request_stalled_q;

  always_ff @(posedge clk_i) begin
    request_stalled_q <= rst_ni && request_valid_o && !request_ready_i;
    if (rst_ni && request_stalled_q) lane_request_holds_until_ready: assert (request_valid_o);
    if (rst_ni && request_valid_o && action_i != ActProbeLanes) begin
      accessed_lane_is_aligned: assert (({request_o.address[2:0], 3'b0} >> size_i) << size_i ==
                                        {request_o.address[2:0], 3'b0});
    end
  end
`endif

endmodule
