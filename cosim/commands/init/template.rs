//! The text of the TOML file that `init` writes.

use super::matching::{PortMatch, PortMatches, infer_reset_polarity};
use crate::dut::{Port, PortDirection};
use crate::options::PORT_ALIASES;
use pto_cosim::profile::ResetPolarity;
use pto_cosim::protocol::{CorePorts, MemoryPorts};

const STIMULUS_TABLE: &str = r#"
# What the design implements. Directed tests that need more are left out.
[stimulus]
# operations = ["TLOAD", "TSTORE", "TADD"]
# types = ["U32", "FP32"]
# layouts = ["ND"]
# shared = false
# memory_windows = [{ base = 0x8000_0000, size = 0x1000_0000 }]
"#;

fn quote_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn quote_key(key: &str) -> String {
    let is_bare = key.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_bare { key.into() } else { quote_string(key) }
}

/// Returns the file for the module `top` of the file list `list`.
pub fn format_config(list: &str, top: &str, matches: &PortMatches) -> String {
    let mut lines = vec![
        "# Written by `pto-cosim init`. docs/own-rtl.md describes each table, and docs/ports.md each port.".into(),
        format!("\n[design]\nrtl = {}\ntop = {}", quote_string(list), quote_string(top)),
        "\n# contract_name = \"design_name\". A port that has its contract name needs no line.\n[design.ports]".into(),
    ];
    lines.extend(matches.matches.iter().flat_map(format_certain_match));
    match &matches.axi_ports {
        Ok(ports) => {
            let format_line =
                |port: &Port| format!("# {} = {}", port.name, quote_string(&port.get_design_name()));
            add_section(
                &mut lines,
                "AXI signals that are found by their names:",
                ports.iter().map(format_line),
            );
        }
        Err(error) => {
            let comments = error
                .to_string()
                .lines()
                .skip(1)
                .map(|line| format!("# {}", line.trim()))
                .collect::<Vec<_>>();
            add_section(
                &mut lines,
                "No AXI port was selected:",
                comments.into_iter().chain(["# axi = \"\"".into()]),
            );
        }
    }
    let doubtful_matches = matches.matches.iter().flat_map(format_candidates);
    add_section(&mut lines, "Doubtful matches. Uncomment those that are right:", doubtful_matches);
    for (is_required, title) in [
        (true, "Required ports that were not matched:"),
        (false, "Optional ports that were not matched. Reports list the checks that their absence weakens:"),
    ] {
        let has_kind = |found: &&PortMatch| {
            CorePorts::ALL.iter().chain(MemoryPorts::ALL).any(|spec| spec.name == found.spec.name)
                == is_required
        };
        let unmatched =
            matches.matches.iter().filter(|found| found.port.is_none() && found.candidates.is_empty());
        add_section(
            &mut lines,
            title,
            unmatched.filter(has_kind).map(|found| format!("# {} = \"\"", get_key(found))),
        );
    }
    let list_others = |direction| matches.other_ports.iter().filter(move |port| port.direction == direction);
    let outputs = list_others(PortDirection::Output).map(|port| format!("#   {}", describe_port(port)));
    add_section(&mut lines, "The design's other outputs, which are ignored:", outputs);

    lines.push("\n# The design's other inputs. Set each enable, and each active-low input, to its working value.\n[design.tie]".into());
    lines.extend(list_others(PortDirection::Input).map(|port| format_tie(port, matches)));
    lines.push(STIMULUS_TABLE.into());
    lines.join("\n")
}

/// Adds `section` under the comment `title`, unless it is empty.
fn add_section(lines: &mut Vec<String>, title: &str, section: impl Iterator<Item = String>) {
    let mut section = section.peekable();
    lines.extend(section.peek().map(|_| format!("\n# {title}")));
    lines.extend(section);
}

fn get_key(found: &PortMatch) -> &'static str {
    PORT_ALIASES.iter().find(|(_, name)| *name == found.spec.name).map_or(found.spec.name, |(alias, _)| alias)
}

fn describe_port(port: &Port) -> String {
    format!("{}, {}", port.get_design_name(), describe_width(port))
}

fn describe_width(port: &Port) -> String {
    if port.width == 0 { "not a packed vector".into() } else { format!("width {}", port.width) }
}

/// Returns the lines that map `found.spec` to `port`.
fn format_mapping(found: &PortMatch, port: &Port) -> Vec<String> {
    let name = port.get_design_name();
    let polarity = infer_reset_polarity(&name).filter(|_| found.spec.name == CorePorts::SPECS.rst_ni.name);
    let polarity = polarity.map(|polarity| if polarity == ResetPolarity::High { "high" } else { "low" });
    let polarity_line =
        polarity.map(|level| format!("reset_polarity = \"{level}\"  # inferred from the name"));
    [format!("{} = {}", get_key(found), quote_string(&name))].into_iter().chain(polarity_line).collect()
}

fn format_certain_match(found: &PortMatch) -> Vec<String> {
    let renamed_port = found.port.as_ref().filter(|port| port.name != found.spec.name);
    renamed_port.map(|port| format_mapping(found, port)).unwrap_or_default()
}

fn format_candidates(found: &PortMatch) -> Vec<String> {
    let format_candidate = |(port, has_valid_width): &(Port, bool)| {
        let note =
            if *has_valid_width { String::new() } else { format!("  # invalid: {}", describe_width(port)) };
        format_mapping(found, port).into_iter().map(move |line| format!("# {line}{note}"))
    };
    found.candidates.iter().flat_map(format_candidate).collect()
}

/// Returns the line of the input `port`. It is a comment if the port may belong to the contract.
fn format_tie(port: &Port, matches: &PortMatches) -> String {
    let is_candidate =
        matches.matches.iter().flat_map(|found| &found.candidates).any(|(other, _)| other == port);
    let is_doubtful = is_candidate || matches.axi_ports.is_err() || port.width == 0;
    let prefix = if is_doubtful { "# " } else { "" };
    format!("{prefix}{} = 0  # {}", quote_key(&port.get_design_name()), describe_width(port))
}
