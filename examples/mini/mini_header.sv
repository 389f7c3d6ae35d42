// Holds the open block's header, and checks and executes each header command.
`include "mini_types.svh"

module mini_header (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        execute_i,  // executes the command if outcome_o is NoFault
    input  logic [3:0]  action_i,
    input  logic [31:0] word_i,
    input  logic [15:0] gpr_i,      // PE0's value of the GPR that B.DIM names
    input  logic        replace_i,  // clears the header and opens block_i, which may be NoBlock
    input  logic [14:0] block_i,
    output logic [3:0]  outcome_o,
    output header_t     header_o
);
  // The PE mask of each PEMode.
  localparam logic [31:0] Masks = 32'hf738_4210;

  header_t h_q;
  assign header_o = h_q;

  logic [3:0] mask, new_sources;
  logic [1:0] lb_index;
  logic [15:0] lb_value;
  logic [11:0] new_selectors;
  logic [2:0] has_lb;
  assign mask = Masks[{word_i[11:9], 2'd0}+:4];
  assign new_sources = 4'd2 - {2'd0, word_i[13:12]};
  assign new_selectors = word_i[31:20];  // absent selectors are zero in a legal word
  assign lb_index = action_i == DoDimi ? word_i[15:14] : word_i[13:12];
  assign lb_value = action_i == DoDimi ? {8'd0, word_i[13:6]}
                                       : gpr_i + {word_i[10:7], word_i[31:20]};
  assign has_lb = h_q.has_lb;

  logic binds, repeated;
  assign binds = action_i == DoIot;
  assign repeated = action_i == DoDatr ? h_q.has_datr
                  : action_i == DoCatr ? h_q.has_catr
                  : action_i == DoIor  ? h_q.has_ior
                  : binds              ? h_q.last : has_lb[lb_index];
  assign outcome_o = binds && mask == 4'd0                             ? NoFault
                   : h_q.kind == NoBlock || repeated                   ? BundleControl
                   : binds && h_q.bindings != 3'd0 && mask != h_q.mask ? TileLegality
                   : binds && h_q.bindings == 3'd4                     ? BundleControl : NoFault;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      h_q <= '0;
    end else if (replace_i) begin
      h_q <= '0;
      h_q.kind <= block_i[2:0];
      h_q.data_type <= block_i[7:3];
      h_q.selector <= block_i[14:8];
    end else if (execute_i && outcome_o == NoFault) begin
      case (action_i)
        DoDim, DoDimi: begin
          h_q.has_lb <= has_lb | 3'd1 << lb_index;
          if (lb_index == 2'd0) h_q.lb0 <= lb_value;
          if (lb_index == 2'd1) h_q.lb1 <= lb_value;
          if (lb_index == 2'd2) h_q.lb2 <= lb_value;
        end
        DoDatr: begin
          h_q.has_datr <= 1'b1;
          h_q.layout <= word_i[11:7];
          h_q.pad <= word_i[28:27];
          // No operation here takes CMode, Sat, Canonicalize, RMode or a second type.
          h_q.datr_unusable <= {word_i[31:29], word_i[26:25], word_i[17:15]} != 8'd0
                            || (word_i[24:20] != Fp64 && word_i[24:20] != 5'd31);
          h_q.datr_fp64 <= word_i[24:20] == Fp64;
        end
        DoCatr: begin
          h_q.has_catr <= 1'b1;
          h_q.reduce <= word_i[26];
          h_q.trap <= word_i[19];
          h_q.order <= word_i[16:15];
        end
        DoIor: begin
          h_q.has_ior <= 1'b1;
          h_q.base_gpr <= word_i[19:15];
          h_q.stride_gpr <= word_i[24:20];
          h_q.ior_third_or_result <= {word_i[31:27], word_i[11:7]} != 10'd0;
        end
        default: begin
          if (mask == 4'd0) begin
            h_q.saw_zero_mask <= 1'b1;
          end else begin
            h_q.bindings <= h_q.bindings + 3'd1;
            h_q.mask <= mask;
            h_q.last <= word_i[19];
            h_q.sources <= h_q.sources + new_sources;
            h_q.source_list <= h_q.source_list | {36'd0, new_selectors} << 6 * h_q.sources;
            if (word_i[18:15] != 4'd0) begin
              h_q.destinations <= h_q.destinations + 3'd1;
              h_q.size_code <= word_i[18:15];
              h_q.hand <= word_i[8:7];
            end
          end
        end
      endcase
    end
  end

  // word_i[5:0] is the opcode, which only mini_decoder reads.
  logic unused;
  assign unused = ^word_i[5:0];
endmodule
