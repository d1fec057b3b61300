"""Jinja's comparisons, but never silently false or out of order because a number is held as text."""

import operator
from typing import Any

from evalspec.language.expr.values import ClashError, describe, equal, kind_of, read_number

DECLARE = "Declare the column's type in `dataset.columns`, or use `| int` or `| string`."

_ORDERS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}
_SCALARS = {"text", "number", "boolean"}


def holds(a: Any, relation: str, b: Any) -> bool:
    """`relation` is the name in Jinja's tree, such as `gteq`."""
    if relation in ("eq", "ne"):
        return _among(a, [b]) is (relation == "eq")
    if relation in ("in", "notin"):
        return (a in b if type(b) is str else _among(a, list(b))) is (relation == "in")
    if is_number_as_text(a) and is_number_as_text(b):
        raise TypeError(f"{describe(a)} and {describe(b)} would sort by letter. {DECLARE}")
    if kind_of(a) != kind_of(b):
        raise _clash(a, b)
    return bool(_ORDERS[relation](a, b))


def is_number_as_text(value: Any) -> bool:
    return type(value) is str and read_number(value) is not None


def _among(value: Any, items: list[Any]) -> bool:
    """A list that has the value's own kind among others is mixed on purpose."""
    clashes = []
    for item in items:
        try:
            if equal(*(list(each) if type(each) is tuple else each for each in (value, item))):
                return True
        except ClashError as error:
            clashes.append(error.args)
    if len(clashes) == len(items):
        for pair in clashes:
            if _SCALARS.issuperset(map(kind_of, pair)):
                raise _clash(*pair)
    return False


def _clash(a: Any, b: Any) -> TypeError:
    return TypeError(f"it compares {describe(a)} with {describe(b)}. {DECLARE}")
