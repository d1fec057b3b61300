"""The output that every kind of target gives."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, Struct, UnsetType


class ToolCall(Struct, gc=False):
    name: str
    arguments: Any = UNSET
    result: Any = UNSET
    """Unset for a call that got no result. Null and the empty string are results."""
    error: str | UnsetType | None = UNSET
    """Why the call failed, or None if it did not. Unset where the source cannot tell."""
    agent: str | UnsetType = UNSET
    """The agent that made the call, where the source names it."""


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
    reasoning: str | None = None
    """What the model thought aloud. It is never part of the answer."""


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
