"""The conversions that `columns` asks for. Each raises a `DatasetError` whose message lacks its subject."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec
from msgspec import UNSET

from evalspec.datasets.model import DatasetError
from evalspec.plan.model import ColumnType

Converter = Callable[[Any], Any]
"""Gives UNSET for a value that is missing."""

BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False),
}
_PLAIN = re.compile(r"[-+]?(?:([0-9]{1,300})|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+\.[0-9]+|(?:,[0-9]{3}){2,})")
_DECIMAL_COMMA = re.compile(r"[-+]?(?:[0-9]+|[1-9][0-9]{0,2}(?:[. \xa0\u202f][0-9]{3})+),[0-9]+")
# Items in quotes, on lines of their own, or between marks other than commas.
_OTHER_LIST = re.compile(r"""[^,\s][ \t]*\n|[;|\t•；，、]|(?:\A\(?|,)\s*(?:["“]|'[^',]*'\s*(?:[,)]|\Z))""")
_EITHER_MARK = re.compile(r"([-+]?[1-9][0-9]{0,2})([.,])([0-9]{3})")


def converters(
    columns: Mapping[str, ColumnType], separators: Mapping[str, str], *, semicolons: bool = False
) -> list[tuple[str, Converter]]:
    by_type: dict[ColumnType, Converter] = {
        "text": _text,
        "number": _semicolon_number if semicolons else _number,
        "boolean": _boolean,
        "list": _list,
        "json": _json,
    }
    return [
        (name, partial(_list, separator=separators[name]) if name in separators else by_type[kind])
        for name, kind in columns.items()
    ]


def _text(value: Any) -> Any:
    return value if value is None or type(value) is str else msgspec.json.encode(value).decode()


def _number(value: Any) -> Any:
    if type(value) is int or type(value) is float:
        return value
    if value is None:
        return UNSET
    if type(value) is str:
        text = value.strip().replace("\N{MINUS SIGN}", "-")
        if not text:
            return UNSET
        if plain := _PLAIN.fullmatch(text):
            number = int(text) if plain[1] else float(text)
            if math.isfinite(number):
                return number
        elif _GROUPED.fullmatch(text):
            return _number(text.replace(",", ""))
        _refuse_either_mark(text)
    raise DatasetError("is no number", "write digits and a decimal point, as in 1234.5, or leave it blank")


def _semicolon_number(value: Any) -> Any:
    """Spreadsheets separate cells with semicolons where the comma is the decimal mark."""
    if type(value) is str:
        text = value.strip().replace("\N{MINUS SIGN}", "-")
        _refuse_either_mark(text)
        if _DECIMAL_COMMA.fullmatch(text):
            return _number(re.sub(r"[.\s]", "", text).replace(",", "."))
    return _number(value)


def _refuse_either_mark(text: str) -> None:
    if parts := _EITHER_MARK.fullmatch(text):
        whole, _, rest = parts.groups()
        raise DatasetError("could be two numbers", f"write {whole}{rest} or {whole}.{rest}0")


def _boolean(value: Any) -> Any:
    word = "" if value is None else str(value).strip().lower()
    if not word:
        return UNSET
    if word not in BOOLEAN_WORDS:
        raise DatasetError("is no boolean", "write true or false, yes or no, 1 or 0, or leave it blank")
    return BOOLEAN_WORDS[word]


def _list(value: Any, separator: str | None = None) -> Any:
    if type(value) is str:
        if value.lstrip().startswith(("[", "{")):
            value = _json(value)
        else:
            _check_split(value.strip(), separator)
            return list(filter(None, map(str.strip, value.split(separator or ","))))
    if type(value) is dict:
        raise DatasetError("is an object, not a list", "put it in [brackets], or declare the column as json")
    return value if type(value) is list else [] if value is None else [value]


def _check_split(text: str, separator: str | None) -> None:
    if separator is None and _OTHER_LIST.search(text):
        mark = next((each for each in ";|；，、•\t\n" if each in text), ",")
        declared = f"{{type: list, separator: {msgspec.json.encode(mark).decode()}}}"
        fix = f'declare the column as `{declared}`, or write a JSON array such as ["a", "b"]'
        raise DatasetError("could be split in several ways", fix)


def _json(value: Any) -> Any:
    if type(value) is not str:
        return UNSET if value is None else value
    if not value.strip():
        return UNSET
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError) as error:
        from evalspec.datasets.python_literals import python_literal

        literal = python_literal(value)
        if literal is not None:
            return literal
        cause = str(error).removeprefix("JSON is malformed: ")
        raise DatasetError(
            f"is no JSON ({cause})", 'write it with straight double quotes, as in ["a"]'
        ) from None
