"""JSON values: as text, in a message, and compared without Python's coercions."""

import re
import string
from typing import Any

import msgspec

from evalspec.errors import RowError
from evalspec.language.expr.types import KIND_NAMES, KINDS

MAX_SIZE = 50_000_000
NUMBERS = (int, float)
LARGEST = 1e308

_NUMBER = re.compile(
    r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII
)
LONGEST_NUMBER = 300
_encode = msgspec.json.Encoder().encode
_TOKEN_CHARACTERS = string.ascii_letters + string.digits + "_.+/=%~-"


class ClashError(Exception):
    """Two values of different kinds met, and nothing else decided the comparison. Its args are the two."""


def as_text(value: Any) -> str:
    """Text as it is, anything else as JSON."""
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    return msgspec.json.format(_encode(value), indent=0).decode()


def size_of(value: Any) -> int:
    if type(value) is str:
        return len(value)
    return len(_encode(value)) if isinstance(value, (list, dict, tuple)) else 1


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise RowError(f"the expression builds more than {MAX_SIZE:,} characters of values. Simplify it.")


def show(value: Any, width: int = 80) -> str:
    """A value for a message: JSON on one line, clipped."""
    if type(value) is str:
        return _encode(_clipped(value, width).encode(errors="replace").decode()).decode()
    return _clipped(as_text(value[:width] if type(value) is list else value), width)


def _clipped(text: str, width: int) -> str:
    """Never inside a word: secrets are masked later by exact match, which would miss the start of one."""
    return text if len(text) <= width else text[: width - 1].rstrip(_TOKEN_CHARACTERS) + "…"


def describe(value: Any) -> str:
    """Such as `text ("7")`."""
    return "null" if value is None else f"{KIND_NAMES[kind_of(value)]} ({show(value)})"


def kind_of(value: Any) -> str:
    return KINDS.get(type(value), "any")


def read_number(text: str) -> int | float | None:
    """Commas count only between groups of three digits, so `1,5` is no number."""
    text = text.strip().replace("−", "-")
    if len(text) > LONGEST_NUMBER or not _NUMBER.fullmatch(text):
        return None
    text = text.replace(",", "")
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    return number if abs(number) <= LARGEST else None


def equal(a: Any, b: Any) -> bool:
    """Raises ClashError where the answer would rest on `"1"`, `1` and `true` being different."""
    kind = KINDS.get(type(a))
    if kind != KINDS.get(type(b)):
        raise ClashError(a, b)
    if kind == "list" and len(a) == len(b):
        pairs = list(zip(a, b, strict=True))
    elif kind == "object" and a.keys() == b.keys():
        pairs = [(each, b[key]) for key, each in a.items()]
    else:
        return bool(a == b)
    clash = None
    for x, y in pairs:
        try:
            if not (x is y if x is None or y is None else equal(x, y)):
                return False
        except ClashError as error:
            clash = clash or error
    if clash:
        raise clash
    return True


def among(value: Any, items: list[Any]) -> bool:
    clash = None
    for item in items:
        try:
            if equal(value, item):
                return True
        except ClashError as error:
            clash = clash or error
    if clash:
        raise clash
    return False


def identity(value: Any) -> Any:
    """A hashable stand-in that is equal for equal values: 1 and 1.0, but not 1 and true."""
    if type(value) is list:
        return ("list", *map(identity, value))
    if type(value) is dict:
        return frozenset((key, identity(each)) for key, each in value.items())
    return ("boolean", value) if type(value) is bool else value
