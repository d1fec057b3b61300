"""Finds a row's values that would end up in a pattern with nothing to say how they are meant."""

from collections.abc import Set

from evalspec.language.expr.nodes import Node

MARKS = ("literal", "pattern")


def unmarked_value(node: Node, varying: Set[str]) -> Node | None:
    """`varying` are the names that hold such values. What only picks among values is not looked at."""
    parts = node.parts
    match node.kind:
        case "name":
            return node if node.value in varying else None
        case "call" if node.value in MARKS:
            return None
        case "index" | "slice":
            return node if unmarked_value(parts[0], varying) else None
        case "choice":
            parts = parts[::2]
        case "comprehension":
            for clause in parts[1:]:
                varying = with_loop_variable(clause, varying)
            parts = parts[:1]
    return next(filter(None, (unmarked_value(part, varying) for part in parts)), None)


def with_loop_variable(clause: Node, varying: Set[str]) -> Set[str]:
    if clause.kind == "filter":
        return varying
    return varying | {clause.value} if unmarked_value(clause.parts[0], varying) else varying - {clause.value}
