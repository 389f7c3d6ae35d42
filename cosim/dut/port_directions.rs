//! Reads the directions of the top module's ports from Verilator's syntax tree, for the ports whose
//! declarations in the generated header omit them: unpacked arrays and structs, reals and strings.

use super::PortDirection;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Returns the option with which this Verilator writes its syntax tree. JSON replaced XML in release 5.022.
pub fn get_tree_option(verilator_version: &str) -> &'static str {
    let number = verilator_version.split_whitespace().nth(1).and_then(|number| number.parse::<f64>().ok());
    if number.is_some_and(|number| number < 5.022) { "--xml-only" } else { "--json-only" }
}

/// Returns the text of the syntax tree in `directory`.
pub fn read_tree(directory: &Path) -> Result<String> {
    let json_path = directory.join("Vdut.tree.json");
    let path = if json_path.exists() { json_path } else { directory.join("Vdut.xml") };
    let tree = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&tree).into_owned())
}

/// Returns each top-level port's direction by its C++ name, from the syntax tree in `directory`.
pub fn read_directions(directory: &Path) -> Result<BTreeMap<String, PortDirection>> {
    let tree = read_tree(directory)?;
    // Both formats have one node on each line, and the top module first.
    let (name_prefix, direction_prefix) = if tree.starts_with('{') {
        ("\"origName\":\"", "\"direction\":\"")
    } else {
        (" origName=\"", " dir=\"")
    };
    let mut directions = BTreeMap::new();
    for line in tree.lines() {
        let get_attribute = |prefix: &str| line.split_once(prefix)?.1.split('"').next();
        let is_port = line.contains("\"isPrimaryIO\":true") || line.contains(" pinIndex=\"");
        if let (true, Some(name), Some(direction)) =
            (is_port, get_attribute(name_prefix), get_attribute(direction_prefix))
        {
            let is_output = direction.eq_ignore_ascii_case("output");
            directions.entry(name.into()).or_insert(if is_output {
                PortDirection::Output
            } else {
                PortDirection::Input
            });
        }
    }
    Ok(directions)
}
