"""How an actual call differs from an expected one."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec import UNSET, Struct

from evalspec.errors import RowError
from evalspec.language.expr.access import call_error_fault
from evalspec.phrases import clip
from evalspec.results import ToolCall
from evalspec.scorers._json_values import Choice, Difference, differences
from evalspec.scorers._text import quote

MOST_COMPARISONS = 200_000


class Budget:
    """Bounds the work for one row, which grows with the product of two lists."""

    def __init__(self) -> None:
        self._left = MOST_COMPARISONS

    def spend(self, comparisons: int) -> None:
        self._left -= comparisons
        if self._left < 0:
            raise RowError(
                f"these calls take more than {MOST_COMPARISONS:,} comparisons. "
                "Expect or forbid fewer, or give each an argument of its own."
            )


class Comparison(Struct, frozen=True):
    exact: bool = False
    ignored: Collection[str] = ()
    lenient: bool = False
    """Whether what the agent did not produce is taken to be as wanted."""

    def differences(self, wanted: ToolCall, call: ToolCall) -> Iterator[Difference]:
        unknown = (
            self.lenient and lacks_arguments(call) and type(call.arguments) is not type(wanted.arguments)
        )
        if wanted.arguments is not UNSET and not unknown:
            arguments = arguments_of(call, wanted)
            yield from differences(wanted.arguments, arguments, self.exact, self.ignored, ("arguments",))
        if wanted.result is not UNSET and not (self.lenient and call.result is UNSET):
            yield from differences(wanted.result, call.result, False, self.ignored, ("result",))
        if wanted.error is not UNSET and not failed_as_wanted(wanted, call):
            yield ("error",), wanted.error is not None, call.error or False

    def fits(self, wanted: ToolCall, call: ToolCall) -> bool:
        return next(self.differences(wanted, call), None) is None


def arguments_of(call: ToolCall, wanted: ToolCall) -> Any:
    """A call that needs no arguments is often reported with none."""
    if call.arguments not in (UNSET, None, ""):
        return call.arguments
    values = wanted.arguments.values() if type(wanted.arguments) is dict else filter(None, [wanted.arguments])
    return {} if all(type(each) is Choice and each.optional for each in values) else call.arguments


def failed_as_wanted(wanted: ToolCall, call: ToolCall) -> bool:
    if call.error is UNSET:
        raise call_error_fault(call.name)
    return (wanted.error is None) == (call.error is None)


def lacks_arguments(call: ToolCall) -> bool:
    """Text is JSON that did not parse, unless the tool takes plain text."""
    return call.arguments is UNSET or call.arguments is None or type(call.arguments) is str


def is_incomplete(call: ToolCall) -> bool:
    return call.result is UNSET or lacks_arguments(call)


def signature(call: ToolCall) -> str:
    if call.arguments is UNSET:
        return call.name
    if type(call.arguments) is not dict:
        return f"{call.name}({quote(call.arguments, 60)})"
    arguments = ", ".join(f"{key}={quote(value, 40)}" for key, value in call.arguments.items())
    return f"{call.name}({clip(arguments, 80)})"
