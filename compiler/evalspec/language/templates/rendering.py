"""What a compiled template runs on: reads that see data only, operators, and a budget."""

from collections.abc import Iterator
from contextvars import ContextVar
from time import monotonic
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.runtime import LoopContext

from evalspec.errors import EvalspecError, RowError
from evalspec.language.expr.loops import MAX_STEPS, TIME_LIMIT
from evalspec.language.expr.operators import ARITHMETIC
from evalspec.language.expr.values import LARGEST, NUMBERS, as_text, describe, size_of
from evalspec.language.templates.comparisons import DECLARE, holds, is_number_as_text
from evalspec.language.templates.faults import check_output_size, missing
from evalspec.language.templates.urls import untrusted

MAX_LOOP_STEPS = MAX_STEPS // 10
LOOP_FIELDS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")


class Missing(StrictUndefined):
    """Any use raises its fault, except as the test of an `if`, in `is defined` and before `default`."""

    __slots__ = ()

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def absent(fault: EvalspecError) -> Missing:
    return Missing(str(fault), exc=type(fault))  # type: ignore[arg-type]


def present(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def item_at(container: Any, key: Any) -> Any:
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
                present(item)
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
        value = item_at(container, present(key))
        if value is not None or (roots == ("params",) and type(container) is dict and key in container):
            return value
        fault = missing((*path, as_text(key)[:80]), roots)
        if path == ("output",) and key == "tool_calls":  # Unknown calls must never pass for no calls.
            raise fault
        return absent(fault)

    def operate(self, a: Any, symbol: str, b: Any) -> Any:
        a, b = present(a), present(b)
        if any(map(is_number_as_text, (a, b))) and all(
            type(x) in NUMBERS or is_number_as_text(x) for x in (a, b)
        ):
            raise TypeError(f"`{symbol}` got {describe(a)} and {describe(b)}. {DECLARE} `~` joins text.")
        times, repeated = (a, b) if type(a) is int else (b, a)
        if symbol == "*" and type(times) is int and type(repeated) in (str, list):
            check_output_size(size_of(repeated) * times)
        elif symbol != "+" and not (type(a) in NUMBERS and type(b) in NUMBERS):
            raise TypeError(f"`{symbol}` needs numbers, not {describe(a)} and {describe(b)}")
        result = ARITHMETIC[symbol](a, b)
        if type(result) is complex:
            raise ValueError("the result is not a real number")
        return self.built(result)

    def compare(self, first: Any, relations: tuple[str, ...], *others: Any) -> Any:
        values = [present(each) for each in (first, *others)]
        return self.in_time(all(map(holds, values, relations, values[1:])))

    def truth(self, value: Any) -> Any:
        if type(value) is str and value.lower() == "false":
            raise TypeError(
                f"{describe(value)} would count as true. Declare the column as `boolean` in "
                '`dataset.columns`, or test for text with `!= ""`.'
            )
        return value

    def concatenate(self, values: list[Any]) -> Any:
        return self.built("".join(map(as_text, values)))

    def range_list(self, bounds: list[int]) -> list[int]:
        numbers = range(*bounds)
        self._step(len(numbers[: MAX_LOOP_STEPS + 1]))
        return list(numbers)

    def loop(self, items: Any, path: str, roots: tuple[str, ...]) -> Iterator[Any]:
        if type(present(items)) not in (list, tuple, dict):
            raise type(missing([""], roots))(f"`{path}` is {describe(items)}, but `for` needs a list")
        self._step(len(items))
        return map(self.in_time, items)

    def write(self, value: Any, escape: bool) -> str:
        text = (untrusted if escape else as_text)(present(value))
        self.written += len(text)
        check_output_size(self.written)
        return text

    def keep(self, value: Any) -> str:
        self.value = present(value)
        return ""

    def _step(self, count: int) -> None:
        self.steps += count
        if self.steps > MAX_LOOP_STEPS:
            raise RowError(f"the template loops more than {MAX_LOOP_STEPS:,} times. Simplify it.")


RENDERING: ContextVar[Rendering] = ContextVar("rendering")
