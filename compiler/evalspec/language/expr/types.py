"""The types of JSON values, as far as they are known before a run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from msgspec import Struct


class Scalar(Struct, frozen=True):
    kind: str

    def __str__(self) -> str:
        return KIND_NAMES[self.kind]


class ListOf(Struct, frozen=True):
    item: "Type"

    @property
    def kind(self) -> str:
        return "list"

    def __str__(self) -> str:
        plural = _PLURALS.get(self.item.kind)
        return f"a list of {plural}" if plural else "a list"


class Record(Struct, frozen=True):
    fields: Mapping[str, "Type"]
    open: bool = False
    """It may have further fields, of any type."""
    unreported: frozenset[str] = frozenset()
    """Fields of the output that the target never gives."""

    @property
    def kind(self) -> str:
        return "object"

    def __str__(self) -> str:
        return "an object"


Type = Scalar | ListOf | Record

ANY: Type = Scalar("any")
TEXT: Type = Scalar("text")
NUMBER: Type = Scalar("number")
BOOLEAN: Type = Scalar("boolean")
NULL: Type = Scalar("null")
OBJECT: Type = Record({}, open=True)
TOOL_CALLS: Type = ListOf(
    Record({"name": TEXT, "arguments": ANY, "result": ANY, "error": TEXT, "agent": TEXT})
)

KINDS: dict[type, str] = {
    str: "text",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
    type(None): "null",
}
KIND_NAMES = {
    "any": "any value",
    "text": "text",
    "number": "a number",
    "boolean": "a boolean",
    "list": "a list",
    "object": "an object",
    "null": "null",
}
_PLURALS = {"text": "text", "number": "numbers", "boolean": "booleans", "list": "lists", "object": "objects"}

# Past these, data is a lookup table or a tree, and its shape says nothing about typos.
_MOST_FIELDS = 2000
_DEEPEST = 12
_BATCH = 1000


def output_type(unreported: Collection[str] = ()) -> Type:
    fields = {
        "answer": TEXT,
        "reasoning": TEXT,
        "tool_calls": TOOL_CALLS,
        "trace_id": TEXT,
        "messages": ListOf(OBJECT),
        "data": ANY,
        "state": ANY,
        "latency": NUMBER,
        "usage": Record({"input_tokens": NUMBER, "output_tokens": NUMBER, "cost": NUMBER}),
    }
    return Record(fields, unreported=frozenset(unreported))


def unify(a: Type, b: Type) -> Type:
    """The narrowest type that covers both. Null fits every type."""
    if a is b or b == NULL:
        return a
    if a == NULL:
        return b
    if isinstance(a, ListOf) and isinstance(b, ListOf):
        return ListOf(unify(a.item, b.item))
    if isinstance(a, Record) and isinstance(b, Record):
        fields = dict(a.fields)
        for name, each in b.fields.items():
            fields[name] = unify(fields.get(name, NULL), each)
        return OBJECT if a.open or b.open or len(fields) > _MOST_FIELDS else Record(fields)
    return a if a == b else ANY


def infer_type(values: Iterable[Any]) -> Type:
    """The type that covers all the values; NULL if there are none."""
    covering, remaining = NULL, iter(values)
    while batch := list(islice(remaining, _BATCH)):
        covering = unify(covering, _infer(batch, 0))
    return covering


def _infer(values: list[Any], depth: int) -> Type:
    kinds = {KINDS.get(each, "any") for each in set(map(type, values))} - {"null"}
    if len(kinds) > 1 or depth > _DEEPEST:
        return ANY
    kind = kinds.pop() if kinds else "null"
    if kind == "list":
        return ListOf(_infer([item for value in values if value for item in value], depth + 1))
    if kind != "object":
        return Scalar(kind)
    columns = defaultdict(list)
    for value in filter(None, values):
        for name, each in value.items():
            columns[name].append(each)
    if len(columns) > _MOST_FIELDS:
        return OBJECT
    return Record({name: _infer(column, depth + 1) for name, column in columns.items()})


def known(type_: Type) -> Type:
    """A place where only null was seen says nothing about what belongs there."""
    return ANY if type_ == NULL else type_


def item_type(type_: Type) -> Type:
    return known(type_.item) if isinstance(type_, ListOf) else ANY


def comparable(a: Type, b: Type) -> bool:
    """Whether values of the two types can ever be equal."""
    if isinstance(a, ListOf) and isinstance(b, ListOf):
        return comparable(a.item, b.item)
    return a.kind == b.kind or bool({a.kind, b.kind} & {"any", "null"})


def either(kinds: Iterable[str]) -> str:
    return " or ".join(KIND_NAMES[kind] for kind in kinds)
