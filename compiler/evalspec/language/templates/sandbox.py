"""The Jinja environment: no calls, no globals, and a fixed set of filters."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from jinja2 import Undefined, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalspec.errors import RowError
from evalspec.language.expr.patterns import picked, search
from evalspec.language.expr.values import NUMBERS, as_text, describe, read_number, show, size_of
from evalspec.language.templates.comparisons import holds
from evalspec.language.templates.faults import check_output_size
from evalspec.language.templates.patterns import literal
from evalspec.language.templates.rendering import RENDERING, Missing, absent, item_at, present

STEP = "#step"
"""The filter that calls a method of the current `Rendering`. No template can spell it."""

# Left out are those that are random, make HTML, or pad text to any width.
_JINJA_FILTERS = (
    "abs capitalize count dictsort first indent items last length list lower map max min reject rejectattr "
    "reverse round select selectattr sort sum title trim truncate unique upper urlencode wordcount"
)
_COMPARING_TESTS = {
    "eq": "== eq equalto",
    "ne": "!= ne",
    "lt": "< lt lessthan",
    "lteq": "<= le",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
    "in": "in",
}
_LARGEST_OPTION = 100


class _Sandbox(ImmutableSandboxedEnvironment):
    """Filters such as `map` and `selectattr` reach fields, filters and tests through these methods."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        value = item_at(RENDERING.get().in_time(present(obj)), argument)
        return absent(RowError(f"an item has no `{argument}`")) if value is None else value

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def call(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise RowError("templates cannot call functions")

    def call_filter(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        return super().call_filter(name.lstrip("#"), *arguments, **keywords)

    def call_test(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        return RENDERING.get().in_time(super().call_test(name, *arguments, **keywords))


@cache
def environment() -> ImmutableSandboxedEnvironment:
    sandbox = _Sandbox(undefined=Missing, keep_trailing_newline=True, autoescape=False, optimized=False)
    filters: dict[str, Any] = {name: sandbox.filters[name] for name in _JINJA_FILTERS.split()}
    filters |= {"format": _format, "join": _join, "replace": _replace, "tojson": _tojson, "string": as_text}
    filters |= {"float": lambda value: float(_number(value)), "int": lambda value: int(_number(value))}
    filters |= {"after": _after, "extract": _extract, "literal": literal, "pattern": as_text}
    unguarded = {STEP: _step, "default": sandbox.filters["default"], "d": sandbox.filters["d"]}
    sandbox.filters = {name: _guarded(name, each) for name, each in filters.items()} | unguarded
    sandbox.tests["none"] = lambda value: value is None or isinstance(value, Undefined)
    for name in ("odd", "even", "divisibleby"):  # On text, their `%` would be formatting.
        sandbox.tests[name] = _on_numbers(sandbox.tests[name])
    for relation, names in _COMPARING_TESTS.items():
        sandbox.tests |= dict.fromkeys(names.split(), _comparing(relation))
    sandbox.globals.clear()
    return sandbox


@pass_context  # This also keeps Jinja from running it while it compiles.
def _step(context: Context, value: Any, method: str, *arguments: Any) -> Any:
    return getattr(RENDERING.get(), method)(value, *arguments)


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    def guarded(context: Context, value: Any, *arguments: Any, **keywords: Any) -> Any:
        options = [present(each) for each in (*arguments, *keywords.values())]
        if name in ("indent", "round", "trim", "sum"):
            _check_cost(name, present(value), options)
        return RENDERING.get().built(context.call(function, present(value), *arguments, **keywords))

    return guarded


def _check_cost(name: str, value: Any, options: list[Any]) -> None:
    """Refuses what would take too much time or memory within a single call."""
    sizes = [abs(each) if type(each) in NUMBERS else size_of(each) for each in options]
    if name == "indent":
        check_output_size(max(sizes, default=0) * (len(as_text(value).splitlines()) + 1))
    elif any(type(each) in (list, tuple) for each in options):
        raise ValueError(f"`{name}` takes no list as an argument")
    elif name != "sum" and max(sizes, default=0) > _LARGEST_OPTION:
        raise ValueError(f"an argument of `{name}` is too large")


def _format(template: Any, *values: Any) -> str:
    if type(template) is not str or re.search(r"%[-+ #\d.]*?(?:\*|\d{3})", template.replace("%%", "")):
        raise ValueError('write it as in `"%.2f" | format(x)`, with widths under 100')
    return template % tuple(each if type(each) in NUMBERS else as_text(each) for each in values)


def _join(items: Any, d: Any = "", attribute: Any = None) -> str:
    if type(items) is str:
        raise ValueError(
            f"`join` needs a list, not {describe(items)}. Declare the column in `dataset.columns`."
        )
    separator = as_text(d)
    check_output_size(len(items) * len(separator))
    if attribute is not None:
        items = [environment().getitem(item, attribute) for item in items]
    return separator.join(as_text(present(item)) for item in items)


def _after(value: Any, mark: str) -> str:
    _, found, rest = as_text(value).rpartition(mark)
    if not found:
        raise ValueError(f"there is no {show(mark)} in {show(value)}")
    return rest.strip()


def _extract(value: Any, pattern: str) -> str:
    # Jinja reads `\b` in a string as a backspace.
    pattern = pattern.replace("\b", r"\b")
    match = search(pattern, as_text(value))
    if match is None:
        raise ValueError(f"nothing matches /{pattern}/ in {show(value)}")
    return picked(match)


def _replace(value: Any, old: Any, new: Any, count: int = -1) -> str:
    text, old, new = map(as_text, (value, old, new))
    check_output_size(text.count(old) * len(new))
    return text.replace(old, new, count)


def _tojson(value: Any, indent: int | None = None) -> str:
    """Jinja's own escapes `<` and `'` for HTML, which a prompt does not want."""
    return json.dumps(value, ensure_ascii=False, indent=None if indent is None else min(indent, 8))


def _number(value: Any) -> Any:
    """Jinja's own `int` and `float` give 0 for what they cannot read."""
    number = read_number(value) if type(value) is str else present(value)
    if type(number) not in NUMBERS:
        raise ValueError(f"{describe(value)} is not a number")
    return number


def _comparing(relation: str) -> Callable[..., Any]:
    return lambda a, b: holds(present(a), relation, present(b))


def _on_numbers(test: Any) -> Callable[..., Any]:
    return lambda value, *arguments: test(_number(value), *arguments)
