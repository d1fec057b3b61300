"""Reads JSON from an answer, and compares JSON values: true is not 1, "7" is not 7, and 7 is 7.0."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from evalspec.errors import NotProducedError
from evalspec.language.expr.values import read_number
from evalspec.scorers._text import quote

Path = tuple[str | int, ...]
Difference = tuple[Path, Any, Any]
"""Where, what was expected and what is there. An absent key is UNSET."""

_FENCE_OPENING = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:json5?c?)?", re.IGNORECASE)


class Choice(Struct, omit_defaults=True, rename={"values": "$one_of", "optional": "$optional"}):
    """An expected value that may be any of several or, if `optional`, left out."""

    values: list[Any]
    optional: bool = False

    def is_left_out(self, actual: Any) -> bool:
        # Under a strict schema, null is how a model leaves an argument out.
        return self.optional and (actual is UNSET or actual is None)


def read_json(answer: str, *, allow_fence: bool = True) -> Any:
    text = answer.strip()
    opening = _FENCE_OPENING.match(text)
    if opening and text.endswith(opening[1], opening.end()):
        if not allow_fence:
            raise NotProducedError("the answer is a code block, not bare JSON")
        text = text[opening.end() : -len(opening[1])]
    try:
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise NotProducedError(f"the answer is not JSON: {cause} in {quote(text, 40)}") from None


def differences(
    expected: Any, actual: Any, exact: bool, ignored: Collection[str] = (), path: Path = ()
) -> Iterator[Difference]:
    """Unless `exact`, an object may have further keys. Lists are compared item by item."""
    kind = type(expected)
    if kind is dict and type(actual) is dict:
        for key, value in expected.items():
            other = actual.get(key, UNSET)
            if key not in ignored and not (type(value) is str and value == other):
                yield from differences(value, other, exact, ignored, (*path, key))
        if exact:
            for key, other in actual.items():
                if key not in expected and key not in ignored:
                    yield (*path, key), UNSET, other
    elif kind is list and type(actual) is list and len(expected) == len(actual):
        for index, value in enumerate(expected):
            yield from differences(value, actual[index], exact, ignored, (*path, index))
    elif kind is Choice:
        misses = (any(differences(each, actual, exact, ignored)) for each in expected.values)
        if not expected.is_left_out(actual) and all(misses):
            yield path, expected, actual
    elif expected != actual or (kind is bool) != (type(actual) is bool):
        yield path, expected, actual


def is_quoting(difference: Difference) -> bool:
    """Whether one side is a number or a boolean, and the other is the same as text."""
    _, text, other = difference
    if type(other) is str:
        text, other = other, text
    if type(text) is not str or type(other) not in (int, float, bool):
        return False
    return bool(text.lower() == str(other).lower() if type(other) is bool else read_number(text) == other)


def describe(difference: Difference) -> str:
    path, expected, actual = difference
    if actual is UNSET:
        return f"{place(path)} is missing"
    if expected is UNSET:
        return f"{place(path)} is not expected"
    if type(expected) is list and type(actual) is list:
        return f"{place(path)} is a list of {len(actual)}, not {len(expected)}"
    while type(expected) is Choice and len(expected.values) == 1:
        expected = expected.values[0]
    if type(expected) is Choice:
        return f"{place(path)} is {quote(actual, 60)}, not one of {quote(expected.values, 60)}"
    may_be_cell = type(expected) is str and is_quoting(difference)
    hint = " (a CSV's cell is text until `dataset.columns` declares it)" if may_be_cell else ""
    return f"{place(path)} is {quote(actual, 60)}, not {quote(expected, 60)}{hint}"


def place(path: Path) -> str:
    return "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path).removeprefix(".")
