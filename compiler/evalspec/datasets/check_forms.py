"""Finds the compiled form of a row's check.

Most checks differ from others only in the values that they look for. They share a form, which is compiled
once and has blanks for those values. So a plan stays small, however many rows there are.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from evalspec.language.templates import as_text, is_template
from evalspec.plan import OptionPath, Scorer
from evalspec.plan.model import CheckForm

_Outline = tuple[Any, ...]
_Places = tuple[int, ...]


class FormIndex:
    def __init__(self, forms: Iterable[CheckForm] = ()) -> None:
        self.forms: list[CheckForm] = []
        self._numbers: dict[_Outline, dict[tuple[_Places, _Places], dict[tuple[Any, ...], int]]] = {}
        for form in forms:
            self.add(form)

    def add(self, form: CheckForm) -> int:
        outline, values = _take_apart(form.example)
        paths = [path for path, _ in leaves(form.example)]
        blank = tuple(map(paths.index, form.blanks))
        fixed = tuple(place for place in range(len(paths)) if place not in blank)
        alike = self._numbers.setdefault(outline, {}).setdefault((blank, fixed), {})
        alike[tuple(values[place] for place in fixed)] = len(self.forms)
        self.forms.append(form)
        return len(self.forms) - 1

    def find(self, check: Any) -> tuple[int, list[Any]] | None:
        """The number of the check's form, and the check's values for its blanks."""
        outline, values = _take_apart(check)
        for (blank, fixed), alike in self._numbers.get(outline, {}).items():
            number = alike.get(tuple([values[place] for place in fixed]))
            if number is not None:
                return number, [values[place] for place in blank]
        return None


def checks_of(row: dict[str, Any], column: str) -> list[Any]:
    """One check may stand without its list."""
    cell = row.get(column)
    return cell if type(cell) is list else [] if cell is None else [cell]


def filled(form: CheckForm, values: list[Any]) -> Scorer:
    scorer = form.scorer
    options, description = scorer.step.options, scorer.description
    for path, value in zip(form.blanks, values, strict=True):
        if path == ("description",):
            description = as_text(value)
        else:
            options = _with_value(options, path, value)
    return replace(scorer, step=replace(scorer.step, options=options), description=description)


def can_fill_blank(value: Any) -> bool:
    """Templates and blank text are read in other ways, and a last line break may be dropped."""
    if type(value) is str:
        return bool(value.strip()) and value[-1] != "\n" and not ("{" in value and is_template(value))
    return type(value) is int or type(value) is float


def leaves(value: Any, path: OptionPath = ()) -> Iterator[tuple[OptionPath, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def _take_apart(check: Any) -> tuple[_Outline, list[Any]]:
    """Its keys, lengths and types, and its values in the order of `leaves`."""
    outline: list[Any] = []
    values: list[Any] = []
    _gather([check], outline, values)
    return tuple(outline), values


def _gather(items: Iterable[Any], outline: list[Any], values: list[Any]) -> None:
    for item in items:
        kind = type(item)
        if kind is dict:
            outline.append(tuple(item))
            _gather(item.values(), outline, values)
        elif kind is list:
            outline.append(len(item))
            _gather(item, outline, values)
        else:
            outline.append(kind if kind is not str or can_fill_blank(item) else None)
            values.append(item)


def _with_value(options: Any, path: OptionPath, value: Any) -> Any:
    if not path:
        return as_text(value) if type(options) is str else value
    copy = options.copy()
    copy[path[0]] = _with_value(options[path[0]], path[1:], value)
    return copy
