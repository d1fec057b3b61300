"""The output that every kind of target gives."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, Struct


class ToolCall(Struct, gc=False):
    name: str
    arguments: Any = UNSET
    result: Any = UNSET
    """Unset for a call that got no result. Null and the empty string are results."""


class Usage(Struct, omit_defaults=True, gc=False):
    """A measure that nobody reported is None, never zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


class Output(Struct, omit_defaults=True, gc=False):
    answer: str | None
    """None when the agent gave no text."""
    tool_calls: list[ToolCall] | None
    """None when the target does not report its tool calls."""
    trace_id: str | None
    messages: list[dict[str, Any]] | None = None
    data: Any = None
    latency: float | None = None
    usage: Usage | None = None


def total_usage(parts: Iterable[Usage | None]) -> Usage | None:
    """The sum of each measure over the parts that report it."""
    known = [part for part in parts if part is not None]
    if not known:
        return None
    totals = {}
    for measure in Usage.__struct_fields__:
        if values := [value for part in known if (value := getattr(part, measure)) is not None]:
            totals[measure] = sum(values)
    return Usage(**totals)
