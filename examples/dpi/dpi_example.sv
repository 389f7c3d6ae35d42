// A scoreboard on the DPI package: loads a tile, adds it to itself and stores the sum, on the
// DUT and on the model. A UVM scoreboard makes the same calls from its monitors' transactions.
module dpi_example;
  import pto_model_pkg::*;
  `include "pto_ports.svh"

  localparam int MemoryBytes = 256;
  localparam int TileU1 = 16;

  chandle model;
  int comparison_count;

  initial forever #5 clk_i = !clk_i;

  // The DUT's memory, at address 0. It accepts every request, and responds in the next cycle.
  logic [8*MemoryBytes-1:0] memory;
  always @(posedge clk_i) begin
    for (int pe = 0; pe < Pes; pe++) begin
      automatic logic [1:0] op = mem_req_op_o[2*pe+:2];
      automatic int bit_offset = 8 * int'(mem_req_addr_o[64*pe+:8]);
      mem_rsp_valid_i[pe] <= rst_ni && mem_req_valid_o[pe] && op != 2'd1;
      mem_rsp_data_i[BeatBits*pe+:BeatBits] <=
          op[1] ? BeatBits'(mem_req_len_o[20*pe+:20]) : memory[bit_offset+:BeatBits];
      for (int nibble = 0; nibble < 2 * Beat; nibble++) begin
        if (mem_req_valid_o[pe] && op == 2'd1 && mem_req_strb_o[2*Beat*pe+nibble]) begin
          memory[bit_offset+4*nibble+:4] <= mem_req_data_o[BeatBits*pe+4*nibble+:4];
        end
      end
    end
    if (!rst_ni) for (int i = 0; i < MemoryBytes; i++) memory[8*i+:8] <= 8'(7 * i);
  end

  function automatic void check_status(int status);
    if (status != 0) $fatal(1, "%s", pto_error());
  endfunction

  function automatic void compare_value(string field_name, logic [127:0] expected, logic [127:0] actual);
    if (actual !== expected) $fatal(1, "%s: expected %0h, actual %0h", field_name, expected, actual);
    comparison_count++;
  endfunction

  // Sends one command to the DUT and the model, and compares their retirements.
  task automatic send_command(pto_kind_e kind, bit [15:0] arg, bit [63:0] data);
    pto_retire_t expected;
    check_status(pto_step(model, kind, int'(arg), data, expected));
    {cmd_valid_i, cmd_kind_i, cmd_arg_i, cmd_data_i} = {1'b1, 2'(kind), arg, data};
    do @(posedge clk_i); while (!cmd_ready_o);
    @(negedge clk_i) cmd_valid_i = 1'b0;
    while (!ret_valid_o) @(negedge clk_i);
    compare_value("outcome", 128'(expected.outcome), 128'(ret_outcome_o));
    if (ret_outcome_o inside {5, 6}) begin
      compare_value("address", 128'(expected.address), 128'(ret_address_o));
    end
    compare_value("commit", 128'(expected.commit), 128'(ret_commit_o));
    compare_value("flags", 128'(expected.flags), 128'(ret_flags_o));
    compare_value("open block", 128'(expected.block), 128'(ret_block_o));
    compare_value("descriptor", expected.dest[127:0], ret_dest_o[31] ? ret_dest_o[127:0] : '0);
    @(negedge clk_i) cmd_tag_i++;
  endtask

  // Compares the first eight bytes of a Local tile on each PE.
  task automatic read_back_tile(int tile);
    bit [127:0] descriptor;
    longint unsigned data, defined;
    {peek_valid_i, peek_tile_i} = {1'b1, 7'(tile)};
    do @(posedge clk_i); while (!peek_ready_o);
    @(negedge clk_i) peek_valid_i = 1'b0;
    while (!peek_rsp_valid_o) @(negedge clk_i);
    for (int pe = 0; pe < Pes; pe++) begin
      check_status(pto_peek(model, tile, pe, 0, descriptor, data, defined));
      compare_value("read-back descriptor", descriptor, peek_rsp_desc_o);
      compare_value("read-back data", 128'(data),
                    {64'd0, peek_rsp_data_o[BeatBits*pe+:64] & defined});
    end
  endtask

  // `pto-cosim asm` prints these words. Bit 0 is set in those that have two halfwords.
  bit [31:0] words[$] = '{
    32'hc8011181,  // BSTART.TLOAD U32
    32'h000000bc,  // C.B.DIMI 2, ->lb0
    32'h0008ee13,  // B.IOT mask=1111, last, ->t<128B>
    32'hc8019181,  // BSTART.VEC TADD, U32
    32'h000000bc,  // C.B.DIMI 2, ->lb0
    32'h0008ce93,  // B.IOT t#1, t#1, mask=1111, last, ->u<128B>
    32'hc8111181,  // BSTART.TSTORE U32
    32'h00010013,  // B.IOR [a0]
    32'h01085e13,  // B.IOT u#1, mask=1111, last
    32'h00000001   // BSTOP
  };

  initial begin
    longint unsigned data;
    {ret_ready_i, mem_req_ready_i} = '1;
    repeat (4) @(negedge clk_i);
    rst_ni = 1'b1;

    model = pto_new();
    check_status(pto_map(model, 0, 64'(MemoryBytes), PtoReadWrite));
    for (int address = 0; address < MemoryBytes; address += 8) begin
      data = memory[8*address+:64];
      check_status(pto_memory(model, 64'(address), 8'hff, data));
    end

    send_command(PtoGprWrite, {12'd2, 4'b1111}, 64'h80);  // a0, on every PE
    foreach (words[i]) send_command(PtoInstruction, 16'(words[i][0]), 64'(words[i]));

    read_back_tile(TileU1);
    for (int address = 0; address < MemoryBytes; address += 8) begin
      check_status(pto_memory(model, 64'(address), 8'h00, data));
      compare_value("memory", 128'(data), 128'(memory[8*address+:64]));
    end
    check_status(pto_memory(model, 64'h80, 8'h00, data));
    pto_free(model);
    $display("PASS: %0d values agree, and the sums are %h", comparison_count, data);
    $finish;
  end
endmodule
