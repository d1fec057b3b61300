"""The syntax tree."""

from typing import Any

from msgspec import Struct

MAX_LENGTH = 20_000
MAX_DEPTH = 60
ROOTS = ("row", "params", "env", "output", "response", "event", "turn", "state")
"""The names that a scope can hold."""
CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}


class Node(Struct, frozen=True):
    """
    | kind | value | parts |
    |---|---|---|
    | literal, name | the value, the name | |
    | index | | container, key (`a.b` is `a["b"]`) |
    | slice | | container, from, to |
    | call | the function | arguments |
    | list, object | | items; keys and values in turn |
    | comprehension | | element, then `loop` and `filter` clauses |
    | loop, filter | the variable, nothing | the list, the condition |
    | compare | the operators | operands |
    | arithmetic | the operator | left, right |
    | sign | `-` or `+` | operand |
    | not, and, or | | operands |
    | choice | | then, condition, otherwise |
    """

    kind: str
    value: Any
    parts: tuple["Node", ...]
    start: int
    end: int
    depth: int = 1

    @property
    def text(self) -> str | None:
        """The value of a text literal."""
        return self.value if self.kind == "literal" and type(self.value) is str else None

    @property
    def is_null(self) -> bool:
        return self.kind == "literal" and self.value is None


def free_names(node: Node) -> set[str]:
    if node.kind == "name":
        return {node.value}
    if node.kind != "comprehension":
        return set().union(*map(free_names, node.parts))
    names = free_names(node.parts[0])
    for clause in reversed(node.parts[1:]):
        names = (names - {clause.value}) | free_names(clause)
    return names


def excerpt(source: str, start: int = 0, end: int | None = None, width: int = 100) -> str:
    """A piece of source on one line, for a message."""
    text = " ".join(line.strip() for line in source[start:end].strip().splitlines())
    return text if len(text) <= width else text[: width - 1] + "…"
