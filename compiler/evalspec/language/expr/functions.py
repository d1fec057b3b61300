"""The functions: what each takes and gives, and what it does."""

import math
import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from evalspec.language.expr.patterns import escape, picked, search, search_last
from evalspec.language.expr.suggest import advice
from evalspec.language.expr.types import (
    ANY,
    BOOLEAN,
    NUMBER,
    TEXT,
    TOOL_CALLS,
    ListOf,
    Type,
    either,
    item_type,
)
from evalspec.language.expr.values import (
    LARGEST,
    as_text,
    check_size,
    describe,
    identity,
    kind_of,
    read_number,
    show,
)


class BadArgumentError(Exception):
    """`complaint` completes a sentence that starts with the argument at `position`."""

    def __init__(self, complaint: str, position: int = 0) -> None:
        self.complaint = complaint
        self.position = position


class Function(Struct, frozen=True):
    usage: str
    takes: tuple[str, ...]
    """For each argument, the kinds that it may have, separated by spaces."""
    gives: Type | Callable[[Type], Type]
    """A type, or the type for that of the first argument."""
    run: Callable[..., Any] | None = None
    """None for those that decide for themselves what to evaluate."""
    optional: int = 0
    items: str = "any"
    """The kinds of item that the first argument may hold."""
    pattern: bool = False
    """The second argument is a regular expression."""

    def accepts(self, count: int) -> bool:
        return 0 <= len(self.takes) - count <= self.optional


def _alike(items: list[Any], *allowed: str) -> list[Any]:
    kinds = set(map(kind_of, items))
    for item in items if len(kinds) > 1 or not kinds.issubset(allowed) else ():
        if kind_of(item) not in allowed:
            raise BadArgumentError(f"holds {describe(item)}, not {either(allowed)}")
        if kind_of(item) != kind_of(items[0]):
            raise BadArgumentError(f"mixes {describe(items[0])} with {describe(item)}")
    return items


def _extreme(pick: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    def extreme(items: list[Any]) -> Any:
        if not _alike(items, "number", "text"):
            raise BadArgumentError("is empty")
        if type(items[0]) is str and all(read_number(item) is not None for item in items):
            raise BadArgumentError(f"holds numbers as text ({show(items)}). Convert them with number(…)")
        return pick(items)

    return extreme


def _sum(items: list[Any]) -> Any:
    total = sum(_alike(items, "number", "boolean"))
    if not abs(total) <= LARGEST:
        raise BadArgumentError("adds up to more than a number can hold")
    # Python's own `sum` of fractions rounds differently from 3.12 on.
    return math.fsum(items) if type(total) is float else total


def _round(number: float, digits: float = 0) -> float:
    if digits % 1 or abs(digits) > 100:
        raise BadArgumentError(f"is {digits}, not a whole number of digits up to 100", 1)
    return round(number, int(digits)) if digits else round(number)


def _unique(items: list[Any]) -> list[Any]:
    _alike([item for item in items if item is not None], "text", "number", "boolean", "list", "object")
    firsts: dict[Any, Any] = {}
    for item in items:
        firsts.setdefault(item if type(item) is str else identity(item), item)
    return list(firsts.values())


def _filled(text: str) -> str:
    if not text:
        raise BadArgumentError("is blank, which every text matches", 1)
    return text


def _split(text: str, separator: str | None = None) -> list[str]:
    return text.split(None if separator is None else _filled(separator))


def _join(items: list[Any], separator: str) -> str:
    check_size(len(items) * len(separator))
    return separator.join(_alike(items, "text"))


def _replace(text: str, old: str, new: str) -> str:
    check_size(text.count(_filled(old)) * len(new))
    return text.replace(old, new)


def _extract(text: str, pattern: str, which: str = "first") -> str:
    match = (search_last if which == "last" else search)(_filled(pattern), text)
    if match is None:
        raise BadArgumentError(f"has no match for `{pattern:.80}`: {show(text)}")
    return picked(match)


def _literal(value: Any) -> str:
    if value == "":
        raise BadArgumentError("is blank, which every text matches")
    return escape(as_text(value))


def _number(value: Any) -> Any:
    number = read_number(value) if type(value) is str else value
    if number is None:
        raise BadArgumentError(f"is {show(value)}, which is not a number")
    return number


def _json(value: Any) -> Any:
    if type(value) is not str:  # Tool arguments and results arrive parsed.
        return value
    fenced = re.fullmatch(r"(?is)```(?:json)?(.*)```", value.strip()) if "```" in value else None
    try:
        return msgspec.json.decode(fenced[1] if fenced else value)
    except (ValueError, RecursionError):
        raise BadArgumentError(f"is not JSON: {show(value)}") from None


_SOMETHING = "text number boolean list object"
_ORDERED = "number text"

FUNCTIONS = {
    function.usage.partition("(")[0]: function
    for function in [
        Function("len(x)", ("text list object",), NUMBER, len),
        Function("all(list)", ("list",), BOOLEAN, items="boolean"),
        Function("any(list)", ("list",), BOOLEAN, items="boolean"),
        Function("sum(list)", ("list",), NUMBER, _sum, items="number boolean"),
        Function("min(list)", ("list",), item_type, _extreme(min), items=_ORDERED),
        Function("max(list)", ("list",), item_type, _extreme(max), items=_ORDERED),
        Function("abs(number)", ("number",), NUMBER, abs),
        Function("round(number, digits)", ("number", "number"), NUMBER, _round, optional=1),
        Function("unique(list)", ("list",), lambda same: same, _unique),
        Function(
            "sorted(list)",
            ("list",),
            lambda same: same,
            lambda items: sorted(_alike(items, "number", "text")),
            items=_ORDERED,
        ),
        Function("keys(object)", ("object",), ListOf(TEXT), list),
        Function("values(object)", ("object",), ListOf(ANY), lambda fields: list(fields.values())),
        Function("lower(text)", ("text",), TEXT, str.lower),
        Function("upper(text)", ("text",), TEXT, str.upper),
        Function("trim(text)", ("text",), TEXT, str.strip),
        Function("split(text, separator)", ("text", "text"), ListOf(TEXT), _split, optional=1),
        Function("join(list, separator)", ("list", "text"), TEXT, _join, items="text"),
        Function("replace(text, old, new)", ("text", "text", "text"), TEXT, _replace),
        Function(
            "starts_with(text, start)",
            ("text", "text"),
            BOOLEAN,
            lambda text, start: text.startswith(_filled(start)),
        ),
        Function(
            "ends_with(text, end)", ("text", "text"), BOOLEAN, lambda text, end: text.endswith(_filled(end))
        ),
        Function(
            "matches(text, pattern)",
            ("text", "text"),
            BOOLEAN,
            lambda text, pattern: search(_filled(pattern), text) is not None,
            pattern=True,
        ),
        Function(
            "extract(text, pattern, which)",
            ("text", "text", "text"),
            TEXT,
            _extract,
            optional=1,
            pattern=True,
        ),
        Function("literal(text)", ("text number",), TEXT, _literal),
        Function("pattern(text)", ("text",), TEXT, str),
        Function("number(x)", ("text number",), NUMBER, _number),
        Function("text(x)", (_SOMETHING,), TEXT, as_text),
        Function("json(text)", (_SOMETHING,), ANY, _json),
        Function("has(x.y)", ("any",), BOOLEAN),
        Function("get(x, key, default)", ("object list", "text number", "any"), ANY, optional=1),
        Function("calls(name)", ("text",), TOOL_CALLS, optional=1),
    ]
}

_OTHER_NAMES = {
    "len(x)": "length size",
    "sum(x == item for x in list)": "count",
    "[… for x in list if …][0]": "next",
    "text(x)": "str string toString dumps stringify",
    "number(x)": "int float Number parseInt parseFloat",
    "json(text)": "loads parse",
    "trim(text)": "strip",
    "lower(text)": "toLowerCase casefold",
    "upper(text)": "toUpperCase",
    "unique(list)": "set distinct",
    "keys(object)": "items",
    "matches(text, pattern)": "search match test regex",
    "has(x.y)": "exists defined hasattr",
    "part in whole": "contains includes indexOf find",
    "sum(list) / len(list)": "mean avg average",
    "all(… for x in list)": "every",
    "any(… for x in list)": "some",
    "[… for x in list if …]": "map filter list",
    'len(calls("name")) > 0': "called",
}


def function_advice(name: str) -> str | None:
    for usage, others in _OTHER_NAMES.items():
        if name in others.split():
            return f"Write `{usage}`."
    return advice(name, FUNCTIONS, "functions")
