//! Parses SystemVerilog before preprocessing, and identifies the synthesizable parts.

use std::ops::Range;
use tree_sitter::{Node, Parser, Tree};

/// Parses `text`. Syntax that the grammar does not accept becomes error nodes.
pub fn parse_source(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_systemverilog::LANGUAGE.into())
        .expect("the grammar's ABI version matches the parser");
    parser.parse(text, None).expect("the parser has a language and no time limit")
}

/// Returns the children of `node`, without comments and attributes.
pub fn list_children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut cursor = node.walk();
    let is_trivia = |child: &Node| child.kind().ends_with("comment") || child.kind() == "attribute_instance";
    node.children(&mut cursor).filter(|child| !is_trivia(child)).collect()
}

/// Iterates over `node` and its descendants in source order, skipping those of nodes that fail
/// `should_descend`.
pub fn iter_descendants<'a>(
    node: Node<'a>,
    should_descend: impl Fn(Node) -> bool,
) -> impl Iterator<Item = Node<'a>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        if should_descend(node) {
            let children: Vec<_> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev());
        }
        Some(node)
    })
}

/// Iterates over the ancestors of `node`, innermost first.
pub fn iter_ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// Returns the innermost node that spans all of `node`.
pub fn unwrap_node(node: Node<'_>) -> Node<'_> {
    match list_children(node)[..] {
        [only] if only.is_named() => unwrap_node(only),
        _ => node,
    }
}

/// Returns whether `node` is verification code, such as an assertion, and therefore not synthesizable.
pub fn is_verification(node: Node) -> bool {
    let kind = node.kind();
    let words =
        ["assert", "assume", "cover", "property", "sequence", "checker", "class_declaration", "program"];
    words.iter().any(|word| kind.contains(word))
        || matches!(kind, "initial_construct" | "final_construct" | "severity_system_task" | "bind_directive")
}

/// Returns whether a node's value is fixed at elaboration.
pub fn is_constant(node: Node) -> bool {
    let parent = node.parent().map_or("", |parent| parent.kind());
    match node.kind() {
        // The grammar parses the index in `a[i].b` as a constant expression.
        "constant_expression" => !parent.starts_with("constant_") || parent.ends_with("range"),
        "constant_range" | "casting_type" | "net_lvalue" | "assignment_pattern_key" | "tf_port_list" => true,
        "type_declaration" | "data_type" | "let_declaration" | "event_control" => true,
        // A loop's bounds determine how much logic is synthesized.
        kind if parent == "loop_statement" => !kind.starts_with("statement"),
        kind => kind.contains("param") || kind.ends_with("_dimension") || kind.starts_with("delay"),
    }
}

/// Returns whether the statement `node` has an effect other than checking and reporting.
pub fn has_effect(node: Node) -> bool {
    iter_descendants(node, |node| !is_verification(node)).any(|node| match node.kind() {
        "blocking_assignment" | "nonblocking_assignment" | "jump_statement" => true,
        _ => is_call_statement(node),
    })
}

/// Returns whether a node is a statement that calls one of the DUT's own tasks or functions.
pub fn is_call_statement(node: Node) -> bool {
    let is_system = |node: Node| node.kind().contains("system");
    node.kind() == "subroutine_call_statement"
        && !iter_descendants(node, |node| node.kind() != "list_of_arguments").any(is_system)
}

/// Returns the byte ranges of `text` that `translate_off` or a `SYNTHESIS` conditional excludes from
/// synthesis.
pub fn find_simulation_only_ranges(root: Node, text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    // For each open conditional: whether it tests SYNTHESIS, and the start of its simulation-only branch.
    let mut open_conditionals: Vec<(bool, Option<usize>)> = Vec::new();
    let mut pragma_start = None;
    for node in iter_descendants(root, |_| true) {
        let (source, offset) = (&text[node.byte_range()], node.start_byte());
        if node.kind().ends_with("comment") && source.contains("translate_off") {
            pragma_start = Some(offset);
        } else if node.kind().ends_with("comment") && source.contains("translate_on") {
            ranges.extend(pragma_start.take().map(|start| start..offset));
        } else if node.kind() == "conditional_compilation_directive" {
            let mut words = source.split_whitespace();
            let (directive, tests_synthesis) =
                (words.next().unwrap_or_default(), words.next() == Some("SYNTHESIS"));
            if directive.starts_with("`if") {
                open_conditionals
                    .push((tests_synthesis, (tests_synthesis && directive == "`ifndef").then_some(offset)));
            } else if let Some((is_synthesis_conditional, branch_start)) = open_conditionals.pop() {
                ranges.extend(branch_start.map(|start| start..offset));
                if directive != "`endif" {
                    open_conditionals.push((
                        is_synthesis_conditional,
                        (is_synthesis_conditional && branch_start.is_none()).then_some(offset),
                    ));
                }
            }
        }
    }
    ranges
}
