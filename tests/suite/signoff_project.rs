//! A copy of the example DUT whose TXOR is controlled by a memory image, so that all tests of sign-off inputs
//! and waivers share one build.

use crate::common::{CommandOutput, ScratchDirectory};
use std::process::Command;

/// Values of `rom.hex`. Bit `2 * log2(bytes) + signed` turns TXOR into TOR for that element type.
pub const CORRECT: &str = "00\n";
pub const WRONG_IN_U8: &str = "01\n";
pub const WRONG_IN_ALL_TYPES: &str = "3f\n";

pub const CONFIG: &str = "mini/mini.toml";

const IMAGE_LOGIC: &str = r#"
  import "DPI-C" function void read_with_stream(string path);
  import "DPI-C" function void read_with_descriptor(string path);
  logic [7:0] rom[1];
  logic [6:0] patched_selector;
  string image = "rom.hex", path;
  int file;
  initial begin
    void'($value$plusargs("image=%s", image));
    $readmemh(image, rom);
    if ($value$plusargs("fopen=%s", path)) begin
      file = $fopen(path, "r");
      if (file != 0) $fclose(file);
    end
    if ($value$plusargs("stream=%s", path)) read_with_stream(path);
    if ($value$plusargs("descriptor=%s", path)) read_with_descriptor(path);
    if ($value$plusargs("append=%s", path)) begin
      file = $fopen(path, "a");
      $fdisplay(file, "// appended");
      $fclose(file);
    end
  end
  assign patched_selector = selector_i == Txor && rom[0][{shift_i, signed_i}] ? Tor : selector_i;
  logic [191:0] results;"#;

const DPI_SOURCE: &str = r#"
#include <fcntl.h>
#include <unistd.h>
#include <fstream>
extern "C" void read_with_stream(const char* path) { std::ifstream{path}.get(); }
extern "C" void read_with_descriptor(const char* path) { close(open(path, O_RDONLY)); }
"#;

/// Creates the DUT in `mini/`, with a correct `rom.hex` and a `[signoff]` table at the end of [`CONFIG`].
pub fn create_project() -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "mini");
    scratch.replace_text("mini/mini_alu.sv", "  logic [191:0] results;", IMAGE_LOGIC);
    scratch.replace_text("mini/mini_alu.sv", "(selector_i, signed_i", "(patched_selector, signed_i");
    scratch.replace_text("mini/mini_core.sv", "rst_ni,\n", "rst_ni,\n    input logic scan_enable_i,\n");
    scratch.write_file("mini/files.cpp", DPI_SOURCE);
    append_text(&scratch, "mini/mini.f", "files.cpp\n");
    append_text(&scratch, CONFIG, "\n[signoff]\ntests = 30\nsweep = false\nfunctional_coverage = 0\n");
    scratch.write_file("rom.hex", CORRECT);
    scratch
}

pub fn append_text(scratch: &ScratchDirectory, name: &str, text: &str) {
    scratch.write_file(name, scratch.read_file(name) + text);
}

/// Runs `subcommand` on the project's DUT, with no shrinking and no waves.
pub fn run_subcommand(scratch: &ScratchDirectory, subcommand: &str, arguments: &[&str]) -> CommandOutput {
    scratch
        .run_cli(&[&[subcommand, "--config", CONFIG, "--no-waves", "--shrink-time", "0"], arguments].concat())
}

/// Runs `script` in a shell whose `commit` function commits all files. Returns the trimmed standard output.
pub fn run_git_script(scratch: &ScratchDirectory, script: &str) -> String {
    let prelude =
        "commit() { git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm t; }";
    let mut shell = Command::new("sh");
    shell.current_dir(scratch.get_path("")).args(["-ec", &format!("{prelude}\n{script}")]);
    CommandOutput::capture(&mut shell).assert_status(0).stdout.trim().into()
}
