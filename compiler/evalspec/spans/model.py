"""A span, and what the reader of each convention makes of one."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from evalspec.errors import RowError

Message = dict[str, Any]
"""In the chat shape."""


class TraceError(RowError):
    """The spans do not tell what the agent did."""


class Span(Struct, eq=False):
    trace_id: str
    id: str
    parent_id: str
    name: str
    scope: str
    """The library that made it."""
    start: int
    end: int
    """In nanoseconds since 1970."""
    attributes: dict[str, Any]
    failure: str | None
    """None if it did not fail, and empty if it does not say why."""
    has_lost_attributes: bool


class ModelStep(Struct, eq=False):
    """One request to a model, and its reply."""

    span: Span
    inputs: list[Message]
    outputs: list[Message]
    usage: dict[str, Any]
    response_id: Any


class ToolRun(Struct, eq=False):
    span: Span
    name: str
    call_id: Any = None
    arguments: Any = UNSET
    result: Any = UNSET
    failure: str | None = None


def parsed(value: Any) -> Any:
    """Attributes hold structures as JSON text."""
    if type(value) is not str or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError):
        return value


def as_text(value: Any) -> str:
    return value if type(value) is str else msgspec.json.encode(value).decode()


def tool_result(value: Any) -> Any:
    """Without the text blocks that MCP and the model APIs wrap it in."""
    value = parsed(value)
    blocks = value if type(value) is list else [value]
    if blocks and all(type(each) is dict and each.get("type") in ("text", "input_text") for each in blocks):
        texts = [each.get("text") for each in blocks]
        if all(type(text) is str for text in texts):
            return parsed("".join(texts))
    return value


def tool_call(call_id: Any, name: Any, arguments: Any) -> dict[str, Any]:
    function = {"name": str(name), "arguments": "" if arguments is None else as_text(arguments)}
    return {"id": str(call_id or ""), "type": "function", "function": function}


def tool_message(call_id: Any, result: Any) -> Message:
    return {"role": "tool", "tool_call_id": str(call_id or ""), "content": result}


def usage(model: Any, inputs: Any, outputs: Any, cache_read: Any, cache_write: Any) -> dict[str, Any]:
    counts = [each if type(each) is int and each >= 0 else None for each in (inputs, outputs)]
    cached = [each if type(each) is int else 0 for each in (cache_read, cache_write)]
    if counts[0] is not None and counts[0] < sum(cached):
        # Some instrumentors pass on Anthropic's count, which leaves out the cache.
        counts[0] += sum(cached)
    names = ("model", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
    return dict(zip(names, (model, *counts, *cached), strict=True))
