"""Turns the fields that a target reports into an `Output`."""

from collections import defaultdict, deque
from collections.abc import Mapping
from math import isfinite
from typing import Any

import msgspec
from msgspec import UNSET

from evalspec.errors import RowError
from evalspec.results import Output, ToolCall, Usage
from evalspec.services.embedded_json import parse_embedded_json

_FIELDS = frozenset(("answer", "tool_calls", "trace_id", "messages", "data", "latency", "usage"))
_ROLES = ("assistant", "user", "tool", "system", "developer")
_ARGUMENTS_ALIASES = ("args", "input", "parameters")
_USAGE_ALIASES = {"prompt_tokens": "input_tokens", "completion_tokens": "output_tokens", "total_cost": "cost"}


def build_output(fields: Mapping[str, Any]) -> Output:
    """`fields` are JSON values. Those that are no output field go into `data`."""
    get = fields.get
    answer, calls, trace_id, data = get("answer"), get("tool_calls"), get("trace_id"), get("data")
    if calls is not None:
        calls = [_tool_call(call) for call in _objects(calls, "tool_calls")]
    if (messages := get("messages")) is not None:
        messages = _objects(messages, "messages")
        if calls is None:
            calls = _calls_in(messages)
        if answer is None:
            answer = next(filter(None, map(assistant_text, reversed(messages))), None)
    if not _FIELDS.issuperset(fields):
        others = {name: value for name, value in fields.items() if name not in _FIELDS}
        data = others if data is None else others | (data if isinstance(data, dict) else {"data": data})
    if answer is not None and type(answer) is not str:
        answer = msgspec.json.encode(answer).decode()
    latency, usage = get("latency"), get("usage")
    return Output(
        answer,
        calls,
        None if trace_id is None else str(trace_id),
        messages,
        data,
        None if latency is None else _measure(latency, "latency"),
        None if usage is None else _usage(usage),
    )


def credit_only(output: Output, own: list[dict[str, Any]]) -> Output:
    """Narrows what was read from all its messages to the `own` ones, and returns what those give."""
    whole, latest = build_output({"messages": output.messages or []}), build_output({"messages": own})
    if output.tool_calls == whole.tool_calls:
        output.tool_calls = latest.tool_calls
    if output.answer == whole.answer:
        output.answer = latest.answer
    return latest


def _objects(value: Any, field: str) -> list[dict[str, Any]]:
    value = parse_embedded_json(value)
    if type(value) is not list:
        raise RowError(f"the target's `{field}` is {value!r:.80}. It must be a list of objects.")
    for item in value:
        if type(item) is not dict:
            raise RowError(f"the target's `{field}` holds {item!r:.80}. Each item must be an object.")
    return value


def _tool_call(call: dict[str, Any]) -> ToolCall:
    function = call.get("function")
    named = function if type(function) is dict else call
    name = named.get("name")
    if type(name) is not str:
        raise RowError(
            f"the tool call {call!r:.120} has no `name`. Give each call name, arguments and result."
        )
    if (arguments := named.get("arguments", UNSET)) is UNSET:
        arguments = next((named[key] for key in _ARGUMENTS_ALIASES if key in named), UNSET)
    return ToolCall(name, parse_embedded_json(arguments), parse_embedded_json(call.get("result", UNSET)))


def _calls_in(messages: list[dict[str, Any]]) -> list[ToolCall]:
    calls: list[ToolCall] = []
    # Models reuse call ids, so a result belongs to the earliest unanswered call with its id.
    unanswered: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
    for message in messages:
        role = message.get("role")
        if role not in _ROLES or _has_tool_blocks(message) or (role == "tool" and not calls):
            # Reading on would report "no tool calls", which passes every check that forbids one.
            raise RowError(
                f"the message {message!r:.120} is not in the OpenAI chat shape. "
                "Convert `messages` to the roles user, assistant and tool, with content and tool_calls, "
                "or give `answer` and `tool_calls` in their place."
            )
        if role == "assistant":
            for each in _objects(message.get("tool_calls") or [], "tool_calls"):
                calls.append(call := _tool_call(each))
                unanswered[str(each.get("id"))].append(call)
        elif role == "tool" and (waiting := unanswered[str(message.get("tool_call_id"))]):
            content = message.get("content", UNSET)
            waiting.popleft().result = parse_embedded_json(_joined_parts(content))
    return calls


def _has_tool_blocks(message: dict[str, Any]) -> bool:
    """Calls as other APIs write them: `tool_use`, `tool-call` or `toolUse` parts, or `toolCalls`."""
    if message.get("function_call") or message.get("toolCalls") or message.get("parts"):
        return True
    content = message.get("content")
    if type(content) is not list or message["role"] != "assistant" or message.get("tool_calls"):
        return False
    kinds = (str(part.get("type") or list(part)) for part in content if type(part) is dict)
    return any("tool" in kind or "function" in kind for kind in kinds)


def _joined_parts(content: Any) -> Any:
    """The text of a message whose content is a list of typed parts; any other content as it is."""
    if type(content) is list:
        texts = [part.get("text") for part in content if type(part) is dict and part.get("type") == "text"]
        if texts and all(type(text) is str for text in texts):
            return "".join(map(str, texts))
    return content


def assistant_text(message: dict[str, Any]) -> str | None:
    if message.get("role") != "assistant":
        return None
    text = _joined_parts(message.get("content") or message.get("refusal"))
    return text if type(text) is str else None


def _measure(value: Any, field: str) -> Any:
    if type(value) not in (int, float) or not isfinite(value) or value < 0:
        raise RowError(f"the target's `{field}` is {value!r:.80}. It must be a number, 0 or more.")
    return value


def _usage(value: Any) -> Usage:
    value = parse_embedded_json(value)
    if type(value) is not dict:
        raise RowError(
            f"the target's `usage` is {value!r:.80}. Give input_tokens, output_tokens or cost in it."
        )
    usage = Usage()
    for key, amount in value.items():
        name = _USAGE_ALIASES.get(key, key)
        if amount is not None and name in Usage.__struct_fields__:
            amount = _measure(amount, f"usage.{key}")
            setattr(usage, name, amount if name == "cost" else int(amount))
    return usage
