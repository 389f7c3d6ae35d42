// Reads a vector file (docs/vectors.md) as the tool writes it, a row at a time and with no limit on
// a row's length. Text is held in packed vectors, which are portable between simulators.
module pto_bench_vectors;
  typedef bit [8*201-1:0] name_t;
  typedef bit [8*16-1:0] text_t;
  localparam int EndOfFile = -1, LineFeed = 10, CarriageReturn = 13;
  localparam int Space = 32, Quote = 34, TextPrefix = 39;

  // The cells of the current row. After the last row, `name` is zero.
  name_t name;
  text_t kind, at;
  bit [3:0] pes;

  // The latest word of a cell, its length, and its value if it is hexadecimal.
  text_t word;
  int word_length;
  bit [63:0] value;
  bit is_hex;
  // The character that follows `word`.
  int terminator = LineFeed;

  string path;
  int file, line;
  bit has_format;
  // The test count in the `end` row, or -1 before that row is read.
  int declared_test_count = -1;

  task automatic report_error(string cause);
    $fatal(1, "%0s:%0d: %0s", path, line, cause);
  endtask

  function automatic bit is_in_cell();
    return terminator != "," && terminator != LineFeed && terminator != EndOfFile;
  endfunction

  task automatic read_word;
    int digit;
    word = '0;
    word_length = 0;
    value = '0;
    is_hex = 1'b0;
    terminator = $fgetc(file);
    while (terminator == Space) terminator = $fgetc(file);
    while (terminator > Space && terminator != "," && terminator != "=") begin
      word = {word[8*15-1:0], 8'(terminator)};
      word_length++;
      digit = terminator <= "9" ? terminator - "0"
            : (terminator | 32) >= "a" ? (terminator | 32) - "a" + 10 : -1;
      if (word_length == 2) is_hex = word == "0x";
      else if (digit < 0 || digit > 15) is_hex = 1'b0;
      else if (is_hex) value = {value[59:0], 4'(digit)};
      terminator = $fgetc(file);
    end
    if (terminator == CarriageReturn) terminator = $fgetc(file);
  endtask

  task automatic require_hex;
    if (!is_hex || word_length < 3 || word_length > 18) begin
      report_error("expected 0x and 1 to 16 hexadecimal digits");
    end
  endtask

  task automatic read_hex;
    read_word();
    require_hex();
  endtask

  // Returns the value of `text`, or -1 unless it is one to nine decimal digits.
  function automatic int parse_decimal(text_t text);
    int number, digit;
    number = 0;
    for (int i = 8; i >= 0; i--) begin
      digit = int'(text[8*i+:8]) - "0";
      if (text[8*i+:8] != 0 && (digit < 0 || digit > 9)) return -1;
      if (text[8*i+:8] != 0) number = 10 * number + digit;
    end
    return text == '0 || text >> 8 * 9 != '0 ? -1 : number;
  endfunction

  // Reads the next key of a `stalls` or `preempt` row, which must be `key`.
  task automatic read_key(text_t key);
    read_word();
    if (word != key && kind == "preempt") report_error("expected after=N length=N");
    if (word != key) begin
      report_error({"expected command=N retire=N memory=N latency=N, and for a burst ",
                    "burst=KIND pe=PE cycles=N spread=N skip=N every=N count=N"});
    end
  endtask

  // Reads a word, or clears `word` at the end of the cell.
  task automatic read_optional_word;
    word = '0;
    if (is_in_cell()) read_word();
  endtask

  // Reads `key=number`.
  task automatic read_setting(text_t key, int limit, output int number);
    read_key(key);
    read_word();
    number = parse_decimal(word);
    if (number < 0 || number > limit) report_error($sformatf("`%0s` is out of range", key));
  endtask

  // Reads the optional `ready=after-valid` at the end of a `stalls` row. `word` is its first word, or zero.
  task automatic read_ready_setting(output bit ready_after_valid);
    ready_after_valid = word != '0;
    if (ready_after_valid) begin
      if (word == "ready") read_word();
      if (word != "after-valid") report_error("expected ready=after-valid, or the end of the cell");
    end
  endtask

  task automatic skip_line;
    logic [8*128-1:0] unused_characters;
    while (terminator != LineFeed && terminator != EndOfFile) begin
      if ($fgets(unused_characters, file) == 0) terminator = EndOfFile;
      else terminator = int'(8'(unused_characters));
    end
  endtask

  task automatic read_name;
    bit is_quoted, is_literal;
    int previous;
    name = '0;
    is_quoted = 1'b0;
    previous = 0;
    terminator = $fgetc(file);
    while (terminator != LineFeed && terminator != EndOfFile && (is_quoted || terminator != ",")) begin
      if (terminator == Quote) is_quoted = !is_quoted;
      is_literal = terminator == Quote ? is_quoted && previous == Quote
              : terminator != CarriageReturn
                && !(terminator == TextPrefix && name == '0 && previous != TextPrefix);
      if (is_literal) name = {name[8*200-1:0], 8'(terminator)};
      if (is_literal && terminator == "#" && name == "#") skip_line();
      previous = terminator;
      if (terminator != LineFeed && terminator != EndOfFile) terminator = $fgetc(file);
    end
    if (name == "#") name = '0;
  endtask

  task automatic open_file(string file_name);
    path = file_name;
    file = $fopen(file_name, "r");
    if (file == 0) $fatal(1, "cannot read %0s", file_name);
    line = 1;
    for (int column = 0; column < 5; column++) begin
      read_word();
      // Column 0 may start with a byte-order mark.
      if (column == 0 ? word[31:0] != "test" : column == 1 ? word != "kind"
          : column == 2 ? word != "pe" : column == 3 ? word != "at" : word != "value") begin
        report_error("the header is not test,kind,pe,at,value, as pto-cosim writes it");
      end
    end
  endtask

  // Reads a line up to its `value` cell. `kind` is zero if it is a comment, or empty.
  task automatic read_row;
    skip_line();
    line++;
    read_name();
    kind = '0;
    if (terminator == ",") begin
      read_word();
      kind = word;
    end
    if (kind == '0 && name != '0) report_error("the row has no kind: the file may be truncated");
    if (kind != '0 && declared_test_count >= 0) report_error("there is a row below `end`");
    case (kind)
      "map", "mem", "gpr", "insn", "release", "preempt", "disable", "seed", "stalls", "format", "end": begin
        pes = '0;
        do begin
          read_word();
          if (word_length == 1 && word >= "0" && word <= "3") pes[word[1:0]] = 1'b1;
          else if (word_length != 0) report_error("invalid `pe`: expected 0, 1, 2 or 3");
        end while (is_in_cell());
        read_word();
        at = word;
        if (terminator != ",") report_error("a cell is missing: the file may be truncated");
      end
      "abort", "reset", "powerup", '0: ;
      "fault", "tile", "data", "pad", "stored", "flags", "actual", "model": ;
      default: report_error("unknown kind");
    endcase
  endtask

  // Reads up to the next row that belongs to a test. `word` is then its `at` cell.
  task automatic read_test_row;
    do begin
      read_row();
      if (kind == "format") begin
        has_format = 1'b1;
        read_word();
        read_word();
        if (word != "1") report_error("the testbench reads version 1 of the vector format");
      end else if (kind == "end") begin
        read_word();
        declared_test_count = parse_decimal(word);
      end else if (kind != '0 && name == '0) begin
        report_error("the row's `test` cell is empty");
      end
    end while (name == '0 && terminator != EndOfFile);
  endtask

  // Closes the file. Fails if `test_count` is zero or differs from the `end` row.
  task automatic close_file(int test_count);
    if (test_count == 0) report_error("the file has no test");
    if (has_format && declared_test_count != test_count) begin
      report_error("the file is truncated, or the count in `end` is wrong");
    end
    $fclose(file);
  endtask

  // Returns the index of the GPR that `at` names, or -1.
  function automatic int parse_register();
    int digit;
    digit = parse_decimal(at & 'hff);
    if (at == "zero") return 0;
    if (at == "sp") return 1;
    if (at == "ra") return 10;
    if (at >> 8 == "a" && digit >= 0 && digit < 8) return 2 + digit;
    if (at >> 8 == "s" && digit >= 0 && digit < 9) return 11 + digit;
    if (at >> 8 == "x" && digit >= 0 && digit < 4) return 20 + digit;
    return -1;
  endfunction

  // Returns the cmd_arg_i encoding of the Local tile that `at` names, or -1.
  function automatic int parse_local_tile();
    int digits, age;
    text_t hand;
    digits = at[15:8] == "#" ? 1 : 2;
    hand = at >> 8 * digits;
    age = parse_decimal(at ^ hand << 8 * digits) - 1;
    if (age < 0 || age > 15) return -1;
    return hand == "T#" ? age : hand == "U#" ? 16 + age : hand == "M#" ? 32 + age
         : hand == "N#" ? 48 + age : -1;
  endfunction
endmodule
