// Checks that the stored shape of each assembled Shared source is defined, in every PE's view. That
// shape has all the columns of its ND tile, so it is one range of the definedness bitmap.
module pto_matrix_definedness
  import pto_job_pkg::*;
  import pto_matrix_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        start_i,
  input  role_set_t   roles_i,  // the sources to check
  /* verilator lint_off UNUSEDSIGNAL */  // only some fields of sources_i are read
  input  source_t     sources_i[NumRoles],
  /* verilator lint_on UNUSEDSIGNAL */
  output logic        reading_o,  // read_o is valid in the next cycle
  output logic        busy_o,     // fault_o may be high in a later cycle

  output read_t       read_o,
  input  logic [63:0] defined_i,
  output logic        fault_o  // defined_i lacks a nibble of the range
);

  role_set_t       pending_q;
  logic [1:0]      pe_q;
  logic [12:0]     beat_q;
  logic [2:0][6:0] nibbles_q;  // the nibbles to check in the address, lookup and data stages

  assign reading_o = pending_q != '0;
  assign busy_o    = reading_o || nibbles_q[1:0] != '0;
  assign fault_o   = (~defined_i & ~({64{1'b1}} << nibbles_q[2])) != '0;

  always_ff @(posedge clk_i) begin
    read_o.valid <= reading_o;
    nibbles_q    <= {nibbles_q[1:0], 7'd0};
    if (start_i) begin
      pending_q <= roles_i;
      {pe_q, beat_q} <= '0;
    end else if (reading_o) begin
      /* verilator lint_off UNUSEDSIGNAL */  // only some fields of `source` are read
      automatic source_t     source = sources_i[find_first_role(pending_q)];
      /* verilator lint_on UNUSEDSIGNAL */
      automatic logic [19:0] remaining = source.nibbles - {1'b0, beat_q, 6'd0};
      read_o.name  <= source.name;
      read_o.beat  <= beat_q + {source.first_cell[pe_q], 2'b00};
      nibbles_q[0] <= 7'd64;
      beat_q       <= beat_q + 13'd1;
      if (remaining <= 20'd64) begin
        nibbles_q[0] <= remaining[6:0];
        beat_q       <= '0;
        pe_q         <= pe_q + 2'(source.view);
        if (!source.view || pe_q == 2'd3) pending_q <= pending_q & (pending_q - 1'b1);
      end
    end
    if (!rst_ni) {pending_q, nibbles_q} <= '0;
  end

endmodule
