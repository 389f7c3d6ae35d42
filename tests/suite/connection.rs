//! Connects a core that was not built for the port contract. All tests share one build of `renamed_core`.

mod addresses;
mod init;
mod port_map;
mod untapped;

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};

const CONFIG: &str = "core/renamed.toml";

/// The edits that add faults to the example DUT. Each fault is selected by a plusarg.
const FAULT_EDITS: [(&str, &str); 2] = [
    ("Tsub: return a - b;", "Tsub: return a - b ^ 32'(has_subtract_fault && a[31:28] == b[31:28]) << 24;"),
    (
        "  // Returns one result element.",
        "  bit has_subtract_fault;\n  initial has_subtract_fault = $test$plusargs(\"subtract_fault\") != 0;\n  //",
    ),
];

/// Returns a directory with the design in `core`, whose TOML file omits the lines that start with one of
/// `omitted_prefixes`.
fn create_project(omitted_prefixes: &[&str]) -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "core");
    scratch.copy_directory("tests/designs/renamed_core.sv", "core");
    scratch.replace_text("core/mini.f", "mini_core.sv", "mini_core.sv\nrenamed_core.sv");
    FAULT_EDITS.iter().for_each(|(from, to)| scratch.replace_text("core/mini_alu.sv", from, to));
    let config = std::fs::read_to_string(get_repo_path("tests/designs/renamed.toml")).unwrap();
    let is_kept = |line: &&str| !omitted_prefixes.iter().any(|prefix| line.starts_with(prefix));
    scratch.write_file(CONFIG, config.split_inclusive('\n').filter(is_kept).collect::<String>());
    scratch
}

/// Runs a subcommand on the project's design, with no waves.
fn run_on_core(scratch: &ScratchDirectory, args: &[&str]) -> CommandOutput {
    scratch.run_cli(&[args, &["--config", CONFIG, "--no-waves", "--jobs", "1"]].concat())
}

fn replay_program(scratch: &ScratchDirectory, args: &[&str]) -> CommandOutput {
    run_on_core(scratch, &[&["replay", &get_repo_path("tests/designs/program.s")], args].concat())
}
