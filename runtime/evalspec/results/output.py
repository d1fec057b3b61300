"""The output that every kind of target gives."""

from collections.abc import Iterable, Sequence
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
    """Cached tokens included."""
    output_tokens: int | None = None
    """Reasoning included."""
    cost: float | None = None
    estimated: bool = False
    """Some of the cost was computed from tokens and prices."""


class Metered(Struct, omit_defaults=True, gc=False):
    """What one reply of a model used, in the detail that its price depends on."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """As the provider reported it."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour."""
    models: tuple[str, ...] = ()
    """The model's names: as it was asked for, and as it answered."""
    listed_cost: float | None = None
    """By the bundled table of prices."""
    message: int | None = None
    """The reply's place in `messages`, if it was read from there."""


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
    metered: list[Metered] | None = None
    """The parts of `usage`, if a cost must be computed. A reused output is priced again from them."""
    state: Any = None
    """What the target's `teardown` returned."""
    hidden: str | None = None
    """Why `tool_calls` is unknown although `messages` show calls: a sub-agent's are missing from them."""


def total_usage(parts: Iterable[Usage | None]) -> Usage | None:
    """The sum of each measure over the parts that report it."""
    total = None
    for part in parts:
        if part is None:
            continue
        total = total or Usage()
        if part.input_tokens is not None:
            total.input_tokens = (total.input_tokens or 0) + part.input_tokens
        if part.output_tokens is not None:
            total.output_tokens = (total.output_tokens or 0) + part.output_tokens
        if part.cost is not None:
            total.cost = (total.cost or 0) + part.cost
        total.estimated |= part.estimated
    return total


def whole_usage(parts: Sequence[Usage | None]) -> Usage | None:
    """The sum of each measure that every part reports. A sum with a gap would slip under a `max`."""
    total = total_usage(parts)
    for part in parts:
        if total is None or part is None:
            return None
        if part.input_tokens is None:
            total.input_tokens = None
        if part.output_tokens is None:
            total.output_tokens = None
        if part.cost is None:
            total.cost, total.estimated = None, False
    return total
