//! Finds the sites in a DUT at which a fault can be injected.

use super::edits;
use super::host::{self, HostKind};
use super::syntax::{self, iter_ancestors, iter_descendants, list_children, unwrap_node};
use serde::Serialize;
use std::collections::HashSet;
use std::ops::Range;
use tree_sitter::Node;

/// System functions whose arguments are synthesizable logic.
const DATAPATH_FUNCTIONS: [&str; 5] = ["$signed", "$unsigned", "$countones", "$onehot", "$onehot0"];

/// The construct that a mutation changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MutationKind {
    Operator,
    Constant,
    Condition,
    DroppedAssignment,
    DroppedReset,
}

/// A source location at which a fault can be injected. Ranges are in bytes.
#[derive(Clone, Debug)]
pub struct MutationSite {
    /// The index of the file.
    pub file_index: usize,
    pub kind: MutationKind,
    /// The module or package. Empty in an included fragment.
    pub module: String,
    pub edit_range: Range<usize>,
    /// The texts that may replace `edit_range`.
    pub replacements: Vec<String>,
    /// The expression or statement around `edit_range` whose original or mutated version is selected at run
    /// time.
    pub host_range: Range<usize>,
    pub host_kind: HostKind,
    function: Option<String>,
}

/// All the sites of a DUT.
#[derive(Debug, Default)]
pub struct SiteInventory {
    pub sites: Vec<MutationSite>,
    /// The file index and first line of each region with a parse error.
    pub unparsed_regions: Vec<(usize, usize)>,
    /// The names that constant expressions use.
    constant_names: HashSet<String>,
    /// The edges of the call graph, as (caller, callee).
    call_edges: HashSet<(String, String)>,
}

impl SiteInventory {
    /// Collects the sites in `texts`, the contents of a DUT's files.
    pub fn from_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut inventory = Self::default();
        for (file_index, text) in texts.into_iter().enumerate() {
            let tree = syntax::parse_source(text);
            let simulation_only_ranges = syntax::find_simulation_only_ranges(tree.root_node(), text);
            let mut visitor = SiteVisitor {
                inventory: &mut inventory,
                file_index,
                text,
                simulation_only_ranges,
                module: "",
                function: None,
            };
            visitor.visit_node(tree.root_node(), false);
        }
        inventory.drop_constant_functions();
        inventory
    }

    /// Removes the sites in functions that constant expressions call, directly or not: those run at
    /// elaboration.
    fn drop_constant_functions(&mut self) {
        let names = &mut self.constant_names;
        while let Some((_, callee)) =
            self.call_edges.iter().find(|(caller, callee)| names.contains(caller) && !names.contains(callee))
        {
            names.insert(callee.clone());
        }
        self.sites.retain(|site| site.function.as_ref().is_none_or(|function| !names.contains(function)));
    }
}

struct SiteVisitor<'a> {
    inventory: &'a mut SiteInventory,
    file_index: usize,
    text: &'a str,
    simulation_only_ranges: Vec<Range<usize>>,
    module: &'a str,
    function: Option<&'a str>,
}

impl<'a> SiteVisitor<'a> {
    fn get_source_text(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn list_identifiers(&self, node: Node) -> Vec<&'a str> {
        let names = iter_descendants(node, |_| true).filter(|node| node.kind() == "simple_identifier");
        names.map(|name| self.get_source_text(name)).collect()
    }

    /// Returns the names of the functions that are called within `node`.
    fn list_callees(&self, node: Node) -> Vec<String> {
        let is_call = |node: &Node| matches!(node.kind(), "tf_call" | "method_call_body");
        let callee = |call| list_children(call).into_iter().take_while(|part| part.kind() != "(").last();
        let callees = iter_descendants(node, |_| true).filter(is_call).filter_map(callee);
        callees.filter_map(|callee| self.list_identifiers(callee).pop()).map(String::from).collect()
    }

    /// Collects the sites under `node`. `is_runtime` is `true` if its expressions are evaluated during
    /// simulation.
    fn visit_node(&mut self, node: Node, mut is_runtime: bool) {
        if node.is_error() {
            self.inventory.unparsed_regions.push((self.file_index, node.start_position().row + 1));
            return;
        }
        if syntax::is_constant(node) {
            self.inventory.constant_names.extend(self.list_callees(node));
            return;
        }
        if self.is_exempt(node) {
            return;
        }
        let outer_scope = (self.module, self.function);
        match node.kind() {
            "module_declaration" | "package_declaration" | "interface_declaration" => {
                let names = iter_descendants(node, |node| node.kind() != "attribute_instance");
                let name = names.into_iter().find(|node| node.kind() == "simple_identifier");
                self.module = name.map_or("", |name| self.get_source_text(name));
            }
            "function_body_declaration" | "task_body_declaration" => {
                let name = list_children(node).into_iter().find(|child| child.kind() == "simple_identifier");
                let name = name.map_or("", |name| self.get_source_text(name));
                self.inventory
                    .call_edges
                    .extend(self.list_callees(node).into_iter().map(|callee| (name.to_owned(), callee)));
                (self.function, is_runtime) = (Some(name), true);
            }
            "always_construct" | "continuous_assign" | "net_decl_assignment" => is_runtime = true,
            "named_port_connection" | "ordered_port_connection" => is_runtime = true,
            _ => {}
        }
        if is_runtime
            && !node.has_error()
            && !self.simulation_only_ranges.iter().any(|range| range.contains(&node.start_byte()))
        {
            self.add_node_sites(node);
        }
        for child in list_children(node) {
            self.visit_node(child, is_runtime);
        }
        (self.module, self.function) = outer_scope;
    }

    /// Returns whether `node` is excluded from mutation because it does not affect the synthesized logic.
    fn is_exempt(&self, node: Node) -> bool {
        match node.kind() {
            "text_macro_usage" | "text_macro_definition" => true,
            "always_construct" | "statement_item" => !syntax::has_effect(node),
            "system_tf_call" => !DATAPATH_FUNCTIONS.contains(&self.get_source_text(list_children(node)[0])),
            // By Verilator's convention, a signal named `unused` only suppresses a lint warning.
            "net_assignment" | "net_decl_assignment" | "variable_assignment" => {
                self.get_source_text(list_children(node)[0]).contains("unused")
            }
            // A port connection without logic may be an output.
            "named_port_connection" | "ordered_port_connection" => {
                let is_logic = |node: Node| match node.kind() {
                    "expression" => list_children(node).len() > 1,
                    kind => {
                        matches!(kind, "primary_literal" | "conditional_expression" | "list_of_arguments")
                    }
                };
                !iter_descendants(node, |node| !node.kind().contains("select")).any(is_logic)
            }
            _ => syntax::is_verification(node),
        }
    }

    fn add_node_sites(&mut self, node: Node) {
        let parts = list_children(node);
        match (node.kind(), &parts[..]) {
            ("expression" | "constant_expression", &[left, operator, right]) if !operator.is_named() => {
                self.add_binary_operator_site(node, [left, operator, right]);
            }
            ("expression" | "constant_expression", &[operator, _]) if operator.kind() == "unary_operator" => {
                // The space keeps `a || !b` written without spaces from becoming `a|||b`.
                let follows_operator =
                    self.text[..node.start_byte()].ends_with(['|', '&', '^', '~', '+', '-']);
                let separator = if follows_operator { " " } else { "" };
                let replacements = edits::get_unary_replacements(self.get_source_text(operator))
                    .iter()
                    .map(|replacement| format!("{separator}{replacement}"));
                self.add_site(
                    MutationKind::Operator,
                    operator,
                    replacements.collect(),
                    node,
                    HostKind::Expression,
                );
            }
            ("integral_number" | "unbased_unsized_literal", _) => {
                self.add_site(
                    MutationKind::Constant,
                    node,
                    edits::list_literal_replacements(self.get_source_text(node)),
                    node,
                    HostKind::Expression,
                );
            }
            ("cond_predicate", &[condition]) | ("conditional_expression", &[condition, ..]) => {
                let replacements =
                    [format!("!({})", self.get_source_text(condition)), "1'b1".into(), "1'b0".into()];
                self.add_site(
                    MutationKind::Condition,
                    condition,
                    replacements.into(),
                    condition,
                    HostKind::Boolean,
                );
            }
            ("net_assignment" | "net_decl_assignment" | "variable_assignment", &[.., value])
                if value.kind() == "expression" && unwrap_node(value).kind() != "streaming_concatenation" =>
            {
                self.add_site(
                    MutationKind::DroppedAssignment,
                    value,
                    vec!["'0".into()],
                    value,
                    HostKind::Driver,
                );
            }
            ("statement_item", &[first, ..])
                if first.kind().ends_with("blocking_assignment") || syntax::is_call_statement(first) =>
            {
                let kind = if self.is_under_reset(node) {
                    MutationKind::DroppedReset
                } else {
                    MutationKind::DroppedAssignment
                };
                self.add_site(kind, node, vec![";".into()], node, HostKind::Statement);
            }
            ("assignment_operator", _) => {
                let replacements = edits::get_binary_replacements(
                    self.get_source_text(node).strip_suffix('=').unwrap_or_default(),
                );
                if let Some(statement) = iter_ancestors(node).find(|node| node.kind() == "statement_item") {
                    let replacements =
                        replacements.iter().map(|replacement| format!("{replacement}=")).collect();
                    self.add_site(MutationKind::Operator, node, replacements, statement, HostKind::Statement);
                }
            }
            _ => {}
        }
    }

    /// Adds the site of a binary operator. A replacement of another precedence is parenthesized to keep its
    /// operands.
    fn add_binary_operator_site(&mut self, node: Node, [left, operator, right]: [Node; 3]) {
        let is_binary = |node: Node| node.kind().ends_with("expression") && list_children(node).len() == 3;
        let is_nested = node.parent().is_some_and(is_binary);
        let parenthesize =
            |text: &str, is_required: bool| if is_required { format!("({text})") } else { text.to_owned() };
        let replace = |replacement: &&str| {
            let regroups = !edits::have_same_precedence(operator.kind(), replacement);
            let [a, b] = [left, right]
                .map(|side| parenthesize(self.get_source_text(side), regroups && is_binary(side)));
            let before = &self.text[left.end_byte()..operator.start_byte()];
            let after = &self.text[operator.end_byte()..right.start_byte()];
            // `a-+b` must not become `a++b`.
            let separator =
                if after.is_empty() && b.starts_with(['+', '-', '&', '|', '^', '~']) { " " } else { "" };
            parenthesize(&format!("{a}{before}{replacement}{after}{separator}{b}"), regroups && is_nested)
        };
        let replacements = edits::get_binary_replacements(operator.kind()).iter().map(replace).collect();
        self.add_site(MutationKind::Operator, node, replacements, node, HostKind::Expression);
    }

    /// Returns whether `statement` is in the branch that a single reset signal, such as `rst_ni`, selects.
    fn is_under_reset(&self, statement: Node) -> bool {
        let guard = |branch: Node<'_>| {
            let conditional = branch.parent().filter(|parent| parent.kind() == "conditional_statement")?;
            let before = list_children(conditional).into_iter().take_while(|part| *part != branch);
            let guard = before.filter(|part| matches!(part.kind(), "cond_predicate" | "else")).last()?;
            Some((self.list_identifiers(guard), self.get_source_text(guard).contains(['!', '~', '0'])))
        };
        iter_ancestors(statement).filter_map(guard).any(|(names, tests_low)| {
            let name = names.concat().to_lowercase();
            let is_reset = name.split('_').any(|word| word.starts_with("rst") || word.contains("reset"));
            let active_low = ["_n", "_ni", "_b", "tn"].iter().any(|suffix| name.ends_with(suffix));
            names.len() == 1 && is_reset && active_low == tests_low
        })
    }

    fn add_site(
        &mut self,
        kind: MutationKind,
        edit: Node,
        mut replacements: Vec<String>,
        host: Node,
        host_kind: HostKind,
    ) {
        replacements.retain(|replacement| replacement != self.get_source_text(edit));
        if replacements.is_empty() {
            return;
        }
        let (host, host_kind) = host::find_outermost_host(host).unwrap_or((host, host_kind));
        let (file_index, module, function) =
            (self.file_index, self.module.into(), self.function.map(String::from));
        let (edit, host) = (edit.byte_range(), host.byte_range());
        self.inventory.sites.push(MutationSite {
            file_index,
            kind,
            module,
            edit_range: edit,
            replacements,
            host_range: host,
            host_kind,
            function,
        });
    }
}
