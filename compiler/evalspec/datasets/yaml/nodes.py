"""YAML values with their positions.

An alias is the very node that it names, merge keys are already applied, and every key is text.
"""

from typing import Any

from msgspec import Struct

from evalspec.datasets.model import DatasetError
from evalspec.datasets.yaml.scalars import ScalarValue


class YamlError(DatasetError):
    """`code` is syntax, duplicate-key, complex-key, merge, alias, tag, documents, quoting or limit."""

    code = "syntax"
    length = 0
    opened_on: int | None = None
    """The earlier line on which the construct that failed began."""


class Node(Struct, eq=False, gc=False):
    line: int
    column: int
    """Both count from 1."""
    start: int
    end: int
    """`source[start:end]` is the node as written, with its quotes, block header or anchor."""


class Scalar(Node):
    value: ScalarValue
    text: str
    """The scalar before it was given a type: `1.10` where the value is 1.1."""
    style: str
    """Empty when plain, else one of `'`, `"`, `|` and `>`."""


class Sequence(Node):
    items: list[Node]
    flow: bool


class Mapping(Node):
    values: dict[str, Node]
    keys: dict[str, Scalar]
    flow: bool


def to_value(node: Node | None) -> Any:
    """Plain JSON values, of which no two are shared."""
    if isinstance(node, Scalar):
        return node.value
    if isinstance(node, Mapping):
        return {key: to_value(value) for key, value in node.values.items()}
    if isinstance(node, Sequence):
        return [to_value(item) for item in node.items]
    return None


def error_at(code: str, message: str, fix: str, node: Node) -> YamlError:
    error = YamlError(message, fix, line=node.line, column=node.column)
    error.code, error.length = code, node.end - node.start if code == "quoting" else 0
    return error
