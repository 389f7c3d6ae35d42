//! Selects the host of an edit: the enclosing code of which the instrumented DUT contains two versions.

use super::syntax::{iter_ancestors, list_children};
use tree_sitter::Node;

/// The syntactic category of a host, which determines how one of its two versions is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKind {
    Expression,
    /// A condition, or an expression that is one bit wide in any context. Its two versions can be compared
    /// during simulation, which identifies the tests in which the mutant has no effect.
    Boolean,
    /// The value of a continuous assignment, which the mutant ties to zero.
    Driver,
    Statement,
}

/// Returns the outermost Boolean or constant-enclosing host around `node`, if there is one.
pub fn find_outermost_host(node: Node<'_>) -> Option<(Node<'_>, HostKind)> {
    let host =
        |part| if is_boolean(part) { Some((part, HostKind::Boolean)) } else { find_host_of_constant(part) };
    std::iter::once(node).chain(iter_ancestors(node)).filter_map(host).last()
}

fn is_boolean(node: Node) -> bool {
    const BINARY: [&str; 12] = ["<", "<=", ">", ">=", "==", "!=", "===", "!==", "==?", "!=?", "&&", "||"];
    let is_condition = node.parent().is_some_and(|parent| match parent.kind() {
        "cond_predicate" => list_children(parent).len() == 1,
        kind => kind == "conditional_expression" && list_children(parent)[0] == node,
    });
    is_condition
        || match (node.kind(), &list_children(node)[..]) {
            ("expression", [_, operator, _]) => BINARY.contains(&operator.kind()),
            ("expression", [operator, _]) if operator.kind() == "unary_operator" => {
                operator.child(0).is_some_and(|sign| !["~", "-", "+"].contains(&sign.kind()))
            }
            (kind, _) => kind == "inside_expression",
        }
}

/// Returns the enclosing `case` or selection if `part` is a pattern or an index. Patterns must stay constant,
/// and Verilator treats a constant index differently from a variable one.
fn find_host_of_constant(part: Node<'_>) -> Option<(Node<'_>, HostKind)> {
    let kinds: &[&str] = match part.kind() {
        "case_item_expression" | "range_list" => &["inside_expression", "case_statement"],
        "select" | "constant_bit_select" => &["primary", "statement_item"],
        _ => return None,
    };
    // The grammar parses `a[i].b.c` as a method call on `a[i].b`.
    let is_method_receiver =
        |outer: &Node| outer.parent().is_some_and(|parent| parent.kind() == "method_call");
    let host =
        iter_ancestors(part).find(|outer| kinds.contains(&outer.kind()) && !is_method_receiver(outer))?;
    let is_plain_case = |word: &Node| {
        word.kind() == "case_keyword" && word.child(0).is_some_and(|keyword| keyword.kind() == "case")
    };
    let host_kind =
        if host.kind().contains("statement") { HostKind::Statement } else { HostKind::Expression };
    (!list_children(host).iter().any(is_plain_case)).then_some((host, host_kind))
}
