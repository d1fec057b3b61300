"""The Jinja environment: data only, a fixed set of filters, and a budget for each rendering."""

import json
import operator
from collections.abc import Callable, Iterator
from functools import cache
from time import monotonic
from typing import Any, NoReturn

from jinja2 import StrictUndefined, Undefined, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalspec.errors import EvalspecError, RowError
from evalspec.expr.loops import MAX_STEPS, TIME_LIMIT
from evalspec.expr.values import LARGEST, NUMBERS, as_text, describe, read_number, size_of
from evalspec.templates.faults import check_output_size, missing
from evalspec.templates.urls import untrusted

RENDERING = "#rendering"
MAX_LOOP_STEPS = MAX_STEPS // 10
LOOP_FIELDS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")

# Left out are those that are random, make HTML, or pad text to any width.
_JINJA_FILTERS = (
    "abs capitalize count d default dictsort first indent items last length list lower map max min reject "
    "rejectattr replace reverse round select selectattr sort sum title trim truncate unique upper urlencode wordcount"
)
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": lambda a, b: a**b if abs(float(a) ** b) > 1 else float(a) ** b,
}


class Missing(StrictUndefined):
    """Any use raises its fault, except as the test of an `if`, in `is defined` and before `default`."""

    __slots__ = ()

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def _missing(fault: EvalspecError) -> Missing:
    return Missing(str(fault), exc=type(fault))  # type: ignore[arg-type]


def _present(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def _item(container: Any, key: Any) -> Any:
    """None where there is none. Attributes are never read, so `row.items` is a column."""
    if isinstance(container, LoopContext):
        return getattr(container, key) if key in LOOP_FIELDS else None
    try:
        return container[key] if type(container) in (dict, list, tuple, str) else None
    except (LookupError, TypeError):
        return None


class Rendering:
    """The state of one rendering. The compiler routes every read, operator, loop and output through it."""

    def __init__(self) -> None:
        self.size = self.written = self.steps = 0
        self.deadline = monotonic() + TIME_LIMIT
        self.value: Any = None

    def built(self, value: Any) -> Any:
        if isinstance(value, Iterator):
            value = [self.built(item) for item in value]
        if type(value) in (list, tuple, dict):
            for item in value.values() if type(value) is dict else value:
                _present(item)
        if type(value) in NUMBERS and not abs(value) <= LARGEST:
            raise OverflowError("a number is too large")
        self.size += size_of(value)
        check_output_size(self.size // 2)
        return self.in_time(value)

    def in_time(self, value: Any) -> Any:
        if monotonic() > self.deadline:
            raise RowError(f"the template took more than {TIME_LIMIT:g} s. Simplify it.")
        return value

    def read(self, container: Any, key: Any, path: tuple[str, ...], roots: tuple[str, ...]) -> Any:
        if isinstance(container, Undefined):
            return container
        value = _item(container, _present(key))
        if value is not None or (roots == ("params",) and type(container) is dict and key in container):
            return value
        fault = missing((*path, as_text(key)[:80]), roots)
        if path == ("output",) and key == "tool_calls":  # Unknown calls must never pass for no calls.
            raise fault
        return _missing(fault)

    def operate(self, a: Any, symbol: str, b: Any) -> Any:
        _present(a), _present(b)
        if symbol == "*" and (type(a) is int) != (type(b) is int):
            check_output_size(size_of(a) * b if type(b) is int and type(a) is not float else 0)
            check_output_size(size_of(b) * a if type(a) is int and type(b) is not float else 0)
        elif symbol != "+" and not (type(a) in NUMBERS and type(b) in NUMBERS):
            raise TypeError(f"`{symbol}` needs numbers, not {describe(a)} and {describe(b)}")
        result = _OPERATORS[symbol](a, b)
        if type(result) is complex:
            raise ValueError("the result is not a real number")
        return self.built(result)

    def concatenate(self, values: list[Any]) -> Any:
        return self.built("".join(map(as_text, values)))

    def span(self, bounds: list[int]) -> list[int]:
        numbers = range(*bounds)
        self._step(len(numbers[: MAX_LOOP_STEPS + 1]))
        return list(numbers)

    def loop(self, items: Any, path: str, roots: tuple[str, ...]) -> Iterator[Any]:
        if type(_present(items)) not in (list, tuple, dict):
            raise type(missing([""], roots))(f"`{path}` is {describe(items)}, but `for` needs a list")
        self._step(len(items))
        return map(self.in_time, items)

    def write(self, value: Any, escape: bool) -> str:
        text = (untrusted if escape else as_text)(_present(value))
        self.written += len(text)
        check_output_size(self.written)
        return text

    def keep(self, value: Any) -> str:
        self.value = _present(value)
        return ""

    def _step(self, count: int) -> None:
        self.steps += count
        if self.steps > MAX_LOOP_STEPS:
            raise RowError(f"the template loops more than {MAX_LOOP_STEPS:,} times. Simplify it.")


@pass_context
def _step(context: Context, value: Any, method: str, *arguments: Any) -> Any:
    return getattr(context[RENDERING], method)(value, *arguments)


def _join(items: Any, d: Any = "", attribute: Any = None) -> str:
    check_output_size(len(items) * len(separator := as_text(d)))
    if attribute is not None:
        items = [environment().getitem(item, attribute) for item in items]
    return separator.join(as_text(_present(item)) for item in items)


def _tojson(value: Any, indent: int | None = None) -> str:
    """Jinja's own escapes `<` and `'` for HTML, which a prompt does not want."""
    return json.dumps(value, ensure_ascii=False, indent=None if indent is None else min(indent, 8))


def _float(value: Any) -> float:
    """Jinja's own gives 0 for what it cannot read."""
    number = read_number(value) if type(value) is str else value
    if type(number) not in NUMBERS:
        raise ValueError(f"{describe(value)} is not a number")
    return number  # type: ignore[return-value]


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    def guarded(context: Context, value: Any, *arguments: Any, **keywords: Any) -> Any:
        given = [*arguments, *keywords.values()]
        for each in [value, *given]:
            _present(each)
        if name in ("replace", "indent"):
            widest = max([size_of(each) if type(each) is not int else each for each in given] + [4])
            old = "\n" if name == "indent" else as_text(arguments[0] if arguments else keywords.get("old"))
            check_output_size((as_text(value).count(old) + 1) * widest)
        if name in ("round", "sum") and any(
            type(each) in (list, tuple) or (type(each) is int and abs(each) > 100) for each in given
        ):
            raise ValueError(f"an argument of `{name}` is out of range")
        result = context.call(function, value, *arguments, **keywords)
        return context[RENDERING].built(result)

    return guarded


class _Sandbox(ImmutableSandboxedEnvironment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        """Filters such as `map(attribute=…)` read through this."""
        value = _item(_present(obj), argument)
        return _missing(RowError(f"an item has no `{argument}`")) if value is None else value

    getattr = getitem

    def call(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise RowError("templates cannot call functions")


@cache
def environment() -> ImmutableSandboxedEnvironment:
    sandbox = _Sandbox(undefined=Missing, keep_trailing_newline=True, autoescape=False, optimized=False)
    filters: dict[str, Any] = {name: sandbox.filters[name] for name in _JINJA_FILTERS.split()}
    filters |= {"join": _join, "tojson": _tojson, "string": as_text}
    filters |= {"float": lambda value: float(_float(value)), "int": lambda value: int(_float(value))}
    sandbox.filters = {
        name: each if name in ("d", "default") else _guarded(name, each) for name, each in filters.items()
    }
    sandbox.filters["_step"] = _step
    sandbox.tests["none"] = lambda value: value is None or isinstance(value, Undefined)
    for name in ("odd", "even", "divisibleby"):  # On text, their `%` would be formatting.
        sandbox.tests[name] = _on_numbers(sandbox.tests[name])
    sandbox.globals.clear()
    return sandbox


def _on_numbers(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *arguments: test(_float(_present(value)), *arguments)
