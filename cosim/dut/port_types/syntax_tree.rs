//! Reads the types of the top module's ports from Verilator's syntax tree, in XML or in JSON.

use super::{EnumItem, PortTypes, SignalType, TypedPort};
use crate::dut::PortDirection;
use std::collections::HashMap;

/// One line of the tree, which holds one node in both formats. The JSON repeats keys and nests without limit,
/// so a JSON parser would reject it.
#[derive(Clone, Copy)]
struct Node<'a>(&'a str);

impl<'a> Node<'a> {
    fn is_xml(self) -> bool {
        self.0.starts_with('<')
    }

    /// Returns the node's kind, in lower case.
    fn get_kind(self) -> Option<String> {
        let rest = self.0.strip_prefix('<').or(self.0.strip_prefix("{\"type\":\""))?;
        Some(rest.split([' ', '>', '"']).next()?.to_ascii_lowercase())
    }

    fn get_attribute(self, xml_name: &str, json_name: &str) -> Option<&'a str> {
        let prefix = if self.is_xml() { format!(" {xml_name}=\"") } else { format!("\"{json_name}\":\"") };
        self.0.split_once(&prefix)?.1.split('"').next()
    }

    fn get_name(self) -> &'a str {
        self.get_attribute("name", "name").unwrap_or_default()
    }

    fn get_subtype_id(self) -> &'a str {
        // In JSON, a type parameter has only its resolved type.
        let id = self.get_attribute("sub_dtype_id", "refDTypep");
        id.or(self.get_attribute("sub_dtype_id", "dtypep")).unwrap_or_default()
    }

    /// Returns the value of a constant whose name is like `32'sh1f`.
    fn parse_constant(self) -> Option<u64> {
        u64::from_str_radix(self.get_name().rsplit_once('h')?.1, 16).ok()
    }
}

/// A type's node, and the members, enum items and constants that follow it.
struct TypeEntry<'a> {
    kind: String,
    node: Node<'a>,
    children: Vec<Node<'a>>,
}

type TypeTable<'a> = HashMap<&'a str, TypeEntry<'a>>;

fn build_type(table: &TypeTable<'_>, id: &str) -> Option<SignalType> {
    let TypeEntry { kind, node, children } = table.get(id)?;
    Some(match kind.as_str() {
        "basicdtype" => {
            let bounds = match node.is_xml() {
                true => node.get_attribute("left", "").zip(node.get_attribute("right", "")),
                false => node.get_attribute("", "range").and_then(|range| range.split_once(':')),
            };
            let Some((left, right)) = bounds else {
                return ["logic", "bit"].contains(&node.get_name()).then_some(SignalType::Bit);
            };
            let element = Box::new(SignalType::Bit);
            SignalType::Array {
                left: left.parse().ok()?,
                right: right.parse().ok()?,
                element,
                is_packed: true,
            }
        }
        "packarraydtype" | "unpackarraydtype" => {
            let parse_bound = |index: usize| Some(i64::from(children.get(index)?.parse_constant()? as i32));
            let element = Box::new(build_type(table, node.get_subtype_id())?);
            SignalType::Array {
                left: parse_bound(0)?,
                right: parse_bound(1)?,
                element,
                is_packed: kind == "packarraydtype",
            }
        }
        "structdtype" | "uniondtype" => {
            let members =
                children.iter().filter(|child| child.get_kind().is_some_and(|kind| kind == "memberdtype"));
            let members = members
                .map(|member| Some((member.get_name().into(), build_type(table, member.get_subtype_id())?)));
            SignalType::Aggregate { members: members.collect::<Option<_>>()?, is_union: kind == "uniondtype" }
        }
        "refdtype" | "paramtypedtype" | "enumdtype" => build_type(table, node.get_subtype_id())?,
        _ => return None,
    })
}

fn list_enum_items(table: &TypeTable<'_>) -> Vec<EnumItem> {
    let mut items = Vec::new();
    for (id, entry) in table.iter().filter(|(_, entry)| entry.kind == "enumdtype") {
        let Some(width) = build_type(table, id).and_then(|ty| ty.get_width()) else { continue };
        // A module's enum has a name like `module.type`.
        let type_name = entry.node.get_name().replace('.', "::");
        items.extend(entry.children.chunks_exact(2).filter_map(|pair| {
            let qualified_name = format!("::{type_name}::{}", pair[0].get_name());
            Some(EnumItem { qualified_name, width, value: pair[1].parse_constant()? })
        }));
    }
    items
}

/// Parses `tree`, whose first module is the top module.
pub(super) fn parse_tree(tree: &str) -> PortTypes {
    let (mut table, mut port_nodes) = (TypeTable::new(), Vec::new());
    let (mut module_count, mut current_id) = (0, None);
    for node in tree.lines().map(|line| Node(line.trim_start())) {
        let Some(kind) = node.get_kind() else { continue };
        match kind.as_str() {
            "module" => (module_count, current_id) = (module_count + 1, None),
            "var" if node.0.contains("\"isPrimaryIO\":true") => port_nodes.push(node),
            "var" if module_count == 1 && node.0.contains(" pinIndex=\"") => port_nodes.push(node),
            "memberdtype" | "enumitem" | "const" => {
                current_id
                    .and_then(|id| table.get_mut(id))
                    .into_iter()
                    .for_each(|entry| entry.children.push(node));
            }
            _ if kind.ends_with("dtype") => {
                current_id = node.get_attribute("id", "addr");
                table.extend(current_id.map(|id| (id, TypeEntry { kind, node, children: Vec::new() })));
            }
            _ => {}
        }
    }
    let create_port = |node: Node<'_>| {
        let is_output =
            node.get_attribute("dir", "direction").is_some_and(|name| name.eq_ignore_ascii_case("output"));
        let ty = node.get_attribute("dtype_id", "dtypep").and_then(|id| build_type(&table, id));
        TypedPort {
            name: node.get_name().into(),
            direction: if is_output { PortDirection::Output } else { PortDirection::Input },
            ty: ty.unwrap_or(SignalType::Unsupported),
        }
    };
    PortTypes {
        ports: port_nodes.into_iter().map(create_port).collect(),
        enum_items: list_enum_items(&table),
    }
}
