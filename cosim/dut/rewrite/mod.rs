//! Edits the C++ that Verilator generated, where Verilator has no option or hook for what the testbench
//! needs. `power_up.h` and `trigger_vector.h` declare what the edited code uses.

mod coverage_counters;
mod power_up;

use super::{Port, PortDirection};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// The source of these edits, which is part of a library's cache key.
pub const SOURCE: [&str; 3] =
    [include_str!("mod.rs"), include_str!("coverage_counters.rs"), include_str!("power_up.rs")];

/// Verilator's functions that run variable initializers and `initial` blocks.
const INITIAL_FUNCTIONS: [&str; 2] = ["___024root___eval_static(", "___024root___eval_initial("];

/// The header that declares the triggers of the scheduler.
const ROOT_HEADER: &str = "Vdut___024root.h";

/// A C++ source file that Verilator generated.
struct GeneratedFile {
    name: String,
    text: String,
}

impl GeneratedFile {
    /// Returns whether the file's code runs only at construction, in the first evaluation, or in `final`
    /// blocks.
    fn is_slow(&self) -> bool {
        self.name.ends_with("__Slow.cpp")
    }
}

/// Edits the generated files in `directory`, and writes `instance.inc`, which `shim.cpp` includes.
pub fn rewrite_generated_code(directory: &Path, ports: &[Port]) -> Result<()> {
    // A string literal of the DUT may hold any bytes, but Verilator escapes those that are not ASCII.
    let read_generated_file = |name: &str| {
        let bytes =
            fs::read(directory.join(name)).with_context(|| format!("cannot read generated {name}"))?;
        anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with("Vdut") && name.ends_with(".cpp") {
            files.push(GeneratedFile { text: read_generated_file(&name)?, name });
        }
    }
    let per_cycle_counters = coverage_counters::find_per_cycle_counters(&files);
    // Later versions of Verilator store their triggers as bits, and have no `at` method.
    let has_bool_triggers = files.iter().any(|file| file.text.contains("Triggered.at("));
    let replace_triggers = |text: String| {
        if has_bool_triggers { text.replace("VlTriggerVec<", "pto::TriggerVector<") } else { text }
    };
    fs::write(directory.join(ROOT_HEADER), replace_triggers(read_generated_file(ROOT_HEADER)?))?;
    let mut has_initial_function = false;
    for file in &files {
        let mut text = replace_triggers(power_up::assign_variable_keys(&file.text, file.is_slow()));
        if file.is_slow() {
            text = coverage_counters::retain_one_time_counters(&file.name, &text, &per_cycle_counters);
        }
        for function in INITIAL_FUNCTIONS {
            if let Some(body_start) = find_function_body(&text, function) {
                text.insert_str(body_start, "    const pto::AssertionsEnabled pto_assertions_enabled;\n");
                has_initial_function |= function == INITIAL_FUNCTIONS[1];
            }
        }
        if text != file.text {
            fs::write(directory.join(&file.name), format!("#include \"power_up.h\"\n{text}"))
                .with_context(|| format!("cannot write {} in {}", file.name, directory.display()))?;
        }
    }
    ensure!(
        has_initial_function,
        "this Verilator version is not supported: its C++ has no `_eval_initial` function, so assertions in \
         `initial` blocks cannot be enabled"
    );

    let inputs = ports.iter().filter(|port| port.direction == PortDirection::Input);
    let mut statements: String = inputs.map(|port| format!("tie_to_zero(top->{});\n", port.name)).collect();
    let unreported_count =
        coverage_counters::count_unreported_points(&read_generated_file("Vdut__Syms.h")?, &files);
    statements += &format!("unreported_point_count = {unreported_count};\n");
    Ok(fs::write(directory.join("instance.inc"), statements)?)
}

/// Returns whether a line of generated code starts a function definition.
fn is_function_header(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_alphabetic()) && line.trim_end().ends_with('{')
}

/// Returns the offset of the line after the function header that contains `name`.
fn find_function_body(text: &str, name: &str) -> Option<usize> {
    let mut offset = 0;
    text.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        (is_function_header(line) && line.contains(name)).then_some(offset)
    })
}
