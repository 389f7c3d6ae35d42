// A sparse 64-bit memory with permissions. It is a hash table of 8-byte words, because Icarus has
// no associative arrays. Every range wraps at 2^64.
module pto_bench_memory;
  // The written words. `next_indices` and `buckets` hold an index plus one, or 0 for none.
  bit [63:0] addresses[$], words[$];
  int next_indices[$];
  int buckets[65536];
  // The command that last stored to each word, and the nibbles that each of its PEs stored.
  int last_commands[$];
  bit [63:0] pe_strobes[$];

  // While `is_journaling` is set, the index and the previous value of each word that is stored.
  bit is_journaling;
  int journal_indices[$];
  bit [63:0] journal_words[$];

  // The `map` rows. A later region overrides an earlier region.
  bit [63:0] bases[$], sizes[$];
  bit [1:0] permissions[$];

  function automatic bit [15:0] hash_address(bit [63:0] address);
    return 16'((address * 64'h9e3779b97f4a7c15) >> 48);
  endfunction

  function automatic int find_word(bit [63:0] address);
    int index;
    bit found;
    index = buckets[hash_address(address)];
    found = 1'b0;
    while (index != 0 && !found) begin
      found = addresses[index-1] == address;
      if (!found) index = next_indices[index-1];
    end
    return index - 1;
  endfunction

  // Undoes the stores since `is_journaling` was set, and clears it.
  task automatic undo_stores;
    int index;
    for (int i = journal_indices.size() - 1; i >= 0; i--) begin
      index = journal_indices[i];
      words[index] = journal_words[i];
    end
    journal_indices.delete();
    journal_words.delete();
    is_journaling = 1'b0;
  endtask

  task automatic clear_memory;
    undo_stores();
    for (int i = 0; i < addresses.size(); i++) buckets[hash_address(addresses[i])] = 0;
    addresses.delete();
    words.delete();
    next_indices.delete();
    last_commands.delete();
    pe_strobes.delete();
    bases.delete();
    sizes.delete();
    permissions.delete();
  endtask

  // Returns the word at the 8-byte-aligned `address`, or zero if it was never written.
  function automatic bit [63:0] read_word(bit [63:0] address);
    int index;
    index = find_word(address);
    if (index < 0) return '0;
    return words[index];
  endfunction

  // Stores the nibbles that `strobe` selects at the 8-byte-aligned `address`. If PEs of one `command`
  // store to the same nibble, the highest `pe` has priority regardless of timing, as in the model.
  task automatic store_nibbles(int command, int pe, bit [63:0] address, bit [15:0] strobe,
                               bit [63:0] data);
    int index;
    bit [63:0] word, stored_strobes;
    bit [15:0] keep_mask;
    index = find_word(address);
    if (index < 0) begin
      index = addresses.size();
      addresses.push_back(address);
      words.push_back(64'd0);
      last_commands.push_back(command);
      pe_strobes.push_back(64'd0);
      next_indices.push_back(buckets[hash_address(address)]);
      buckets[hash_address(address)] = index + 1;
    end
    stored_strobes = '0;
    if (last_commands[index] == command) stored_strobes = pe_strobes[index];
    keep_mask = ~strobe;
    for (int higher_pe = pe + 1; higher_pe < 4; higher_pe++) begin
      keep_mask = keep_mask | stored_strobes[16*higher_pe+:16];
    end
    word = data;
    if (keep_mask != '0) begin
      word = words[index];
      for (int i = 0; i < 16; i++) if (!keep_mask[i]) word[4*i+:4] = data[4*i+:4];
    end
    if (is_journaling) begin
      journal_indices.push_back(index);
      journal_words.push_back(words[index]);
    end
    words[index] = word;
    last_commands[index] = command;
    pe_strobes[index] = stored_strobes | 64'(strobe) << 16 * pe;
  endtask

  // Writes `length` bytes of `data`, at most 8, at an unaligned `address`, for a `mem` row.
  task automatic write_bytes(bit [63:0] address, int length, bit [63:0] data);
    bit [31:0] strobe;
    bit [127:0] shifted;
    strobe = ((32'd1 << 2 * length) - 32'd1) << 2 * address[2:0];
    shifted = 128'(data) << 8 * address[2:0];
    store_nibbles(-1, 0, address & ~64'd7, strobe[15:0], shifted[63:0]);
    if (strobe[31:16] != '0) begin
      store_nibbles(-1, 0, (address | 64'd7) + 1, strobe[31:16], shifted[127:64]);
    end
  endtask

  // Bit 0 of `permission` allows reads, and bit 1 writes.
  task automatic map_region(bit [63:0] base, bit [63:0] size, bit [1:0] permission);
    if (size != 0) begin
      bases.push_back(base);
      sizes.push_back(size);
      permissions.push_back(permission);
    end
  endtask

  // Returns how many leading bytes of the `length` at `address` are readable, or writable.
  function automatic bit [19:0] count_permitted_bytes(bit [63:0] address, bit [19:0] length,
                                                      bit is_write);
    bit [63:0] current_address, run_length, distance;
    bit [19:0] permitted_count;
    bit [1:0] permission;
    bit found;
    permitted_count = '0;
    permission = 2'b11;
    while (permitted_count < length && permission[is_write]) begin
      current_address = address + 64'(permitted_count);
      run_length = 64'(length) - 64'(permitted_count);
      permission = 2'b00;
      found = 1'b0;
      // The newest region with `current_address` applies, up to its end or a newer region's base.
      for (int i = bases.size() - 1; i >= 0 && !found; i--) begin
        found = current_address - bases[i] < sizes[i];
        distance = bases[i] - current_address;
        if (found) begin
          distance = distance + sizes[i];
          permission = permissions[i];
        end
        if (distance < run_length) run_length = distance;
      end
      if (permission[is_write]) permitted_count = permitted_count + 20'(run_length);
    end
    return permitted_count;
  endfunction
endmodule
