"""How an expression uses the row: the fields that it reads, and the values that it compares them with."""

from collections.abc import Iterator
from typing import NamedTuple

from evalspec.language.expr.canonical_form import write
from evalspec.language.expr.nodes import Node, free_names
from evalspec.language.expr.parser import parse


class Comparison(NamedTuple):
    row_side: str
    """An expression over the row. Inside a loop, it gives the list of all the values compared."""
    fixed_side: str
    """An expression that reads only params."""
    takes_part: bool
    """Whether a text also matches by holding the fixed one."""


def comparisons(source: str) -> Iterator[Comparison]:
    return _comparisons(parse(source), ())


def row_paths(source: str) -> set[tuple[str, ...]]:
    """Such as ("meta",) and ("meta", "team") for `row.meta.team`."""
    return set(filter(None, map(_row_path, _walk(parse(source)))))


def searched_columns(source: str) -> list[str]:
    """Those that stand after `in` or inside `len`, which take both a text and a list."""
    operands: list[Node] = []
    for node in _walk(parse(source)):
        if node.kind == "compare":
            pairs = zip(node.value, node.parts[1:], strict=True)
            operands += [part for symbol, part in pairs if symbol.endswith("in")]
        elif node.kind == "call" and node.value == "len":
            operands += node.parts
    return sorted({path[0] for path in map(_row_path, operands) if path and len(path) == 1})


def _comparisons(node: Node, loops: tuple[Node, ...]) -> Iterator[Comparison]:
    if node.kind == "comprehension":
        loops += tuple(clause for clause in node.parts[1:] if clause.kind == "loop")
    for varying, fixed, takes_part in _operands(node):
        for loop in reversed(loops):
            if loop.value in free_names(varying):
                varying = Node("comprehension", None, (varying, loop), 0, 0)
        if free_names(varying) - {"params"} == {"row"} and free_names(fixed) <= {"params"}:
            yield Comparison(write(varying), write(fixed), takes_part)
    for part in node.parts:
        yield from _comparisons(part, loops)


def _operands(node: Node) -> Iterator[tuple[Node, Node, bool]]:
    if node.kind == "call" and node.value in ("starts_with", "ends_with") and len(node.parts) == 2:
        yield node.parts[0], node.parts[1], True
    elif node.kind == "compare":
        for symbol, left, right in zip(node.value, node.parts, node.parts[1:], strict=False):
            if symbol in ("==", "!=", "in", "not in"):
                yield left, right, False
                yield right, left, symbol.endswith("in")


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for part in node.parts:
        yield from _walk(part)


def _row_path(node: Node) -> tuple[str, ...] | None:
    if node.kind == "name":
        return () if node.value == "row" else None
    is_field = node.kind == "index" or (node.kind == "call" and node.value == "get" and len(node.parts) > 1)
    if not is_field or node.parts[1].text is None:
        return None
    parent = _row_path(node.parts[0])
    return None if parent is None else (*parent, node.parts[1].text)
