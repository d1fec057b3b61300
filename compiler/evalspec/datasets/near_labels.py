"""Values that miss a condition's label only by case or spacing, so that their row would skip its check."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from unicodedata import normalize

from evalspec.datasets.model import Row
from evalspec.errors import EvalspecError
from evalspec.language.expr import Scope, compile_expression
from evalspec.language.expr.row_uses import comparisons

_SPACING = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_LONGEST_LABEL = 500
_MOST_REMEMBERED = 4096


class NearLabelError(EvalspecError):
    pass


def refuse_near_labels(conditions: Mapping[str, str], params: Mapping[str, Any], rows: Iterable[Row]) -> None:
    """`conditions` are by the words that place them in a message."""
    tests = [(place, test) for place, each in conditions.items() for test in near_label_tests(each, params)]
    for row in rows if tests else ():
        for place, test in tests:
            try:
                test({"row": row.values, "params": params})
            except NearLabelError as error:
                raise NearLabelError(f"{place}: on row `{row.id}`, {error.message}", error.fix) from None


def near_label_tests(source: str, params: Mapping[str, Any]) -> list[Callable[[Scope], None]]:
    """Each raises `NearLabelError` for such a row. A spelling that the expression names itself is meant."""
    labels: dict[str, set[str]] = {}
    takes_part = set()
    for comparison in comparisons(source):
        try:
            fixed = compile_expression(comparison.fixed_side)({"params": params})
        except EvalspecError:
            continue
        labels.setdefault(comparison.row_side, set()).update(_texts(fixed))
        if comparison.takes_part:
            takes_part.add(comparison.row_side)
    return [_test(side, known, side in takes_part) for side, known in labels.items() if known]


def _test(row_side: str, labels: set[str], takes_part: bool) -> Callable[[Scope], None]:
    read = compile_expression(row_side)
    column = row_side.removeprefix("row.")
    is_column = column != row_side and column.isidentifier()
    by_fold = {_fold(label): label for label in sorted(labels)}

    cleared = set(labels)

    def test(scope: Scope) -> None:
        try:
            value = scope["row"].get(column) if is_column else read(scope)
        except EvalspecError:  # The condition may guard against this, and reports it otherwise.
            return
        if type(value) is str and value in cleared:
            return
        for text in _texts(value):
            if text in cleared or len(text) > _LONGEST_LABEL:
                continue
            label = by_fold.get(_fold(text))
            if label is None and len(cleared) < _MOST_REMEMBERED:
                cleared.add(text)
            elif label is not None and not (takes_part and text is value and label in text):
                raise NearLabelError(
                    f"`{row_side}` has {text!r}, which differs from {label!r} only in case or spacing",
                    "Mend the row, or compare with `lower(trim(…))`. "
                    f"If {text!r} is another value, name it in this expression too.",
                )

    return test


def _texts(value: Any) -> Iterator[str]:
    """The text itself, the texts in a list, or the keys of an object."""
    if type(value) is str:
        yield value
    elif isinstance(value, list | dict):
        for each in value:
            yield from _texts(each)


def _fold(text: str) -> str:
    return _SPACING.sub("", normalize("NFKC", text).casefold())
