"""Between the items of orq's Responses API and chat messages."""

from collections import Counter
from typing import Any

from msgspec import UNSET

from evalspec.errors import RowError
from evalspec.kinds import parse_embedded_json
from evalspec.language.templates import as_text
from evalspec.providers.chat import Message

Item = dict[str, Any]


def to_input(messages: list[Message]) -> str | list[Item]:
    """The whole history goes with each turn: orq refuses `previous_response_id` after some tools."""
    if len(messages) == 1 and messages[0]["role"] == "user" and type(messages[0].get("content")) is str:
        return str(messages[0]["content"])
    answered = {message.get("tool_call_id") for message in messages}
    items: list[Item] = []
    for message in messages:
        if message["role"] == "tool":
            result = {"call_id": message.get("tool_call_id"), "output": as_text(message.get("content"))}
            items.append({"type": "function_call_output", **result})
        elif message.get("content") is not None:
            items.append({"role": message["role"], "content": message["content"]})
        for call in message.get("tool_calls") or ():
            # orq refuses a history with a call that has no result.
            if call.get("id") in answered:
                items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return items


def read_items(items: Any) -> tuple[str | None, list[Item], list[Message]]:
    """A response's answer, its tool calls, and both as messages."""
    if type(items) is not list or not all(type(item) is dict for item in items):
        raise RowError("the agent's `output` is no list of items. Check ORQ_BASE_URL.")
    texts: list[str] = []
    records: dict[tuple[Any, int], dict[str, Item]] = {}
    seen: Counter[tuple[Any, str]] = Counter()
    last_record = None
    for index, item in enumerate(items):
        if item.get("type") == "message":
            if item.get("role", "assistant") == "assistant" and (text := _text(item.get("content"))):
                texts.append(text)
                last_record = None
        elif part := _part(str(item.get("type"))):
            # One call comes as up to three items, in any order. Models reuse ids, so repeats are counted.
            call_id = item.get("call_id") or item.get("id") or f"call_{index}"
            seen[call_id, part] += 1
            last_record = records.setdefault((call_id, seen[call_id, part]), {})
            last_record[part] = item
    calls = [_call(str(call_id), record) for (call_id, _), record in records.items()]
    messages = [message for call in calls for message in _messages(call)]
    said = "\n\n".join(texts)
    if said:
        messages.append({"role": "assistant", "content": said})
    # The agent stopped for a function that its caller must run. What it said before is no answer yet.
    is_waiting = last_record is not None and last_record.keys() == {"call"}
    return None if is_waiting else said or None, calls, messages


def _text(content: Any) -> str:
    if type(content) is str:
        return content
    return "".join(as_text(part.get("text") or part.get("refusal") or "") for part in content or ())


def _part(kind: str) -> str | None:
    if kind == "function_call":
        return "call"
    if kind == "function_call_output":
        return "output"
    return "run" if kind.startswith("orq:") or kind.endswith("_call") else None


def _call(call_id: str, record: dict[str, Item]) -> Item:
    parts = [record[part] for part in ("call", "run", "output") if part in record]
    name = next((part["name"] for part in parts if part.get("name")), parts[0]["type"].removeprefix("orq:"))
    # The item of the run may carry "{}" in place of the arguments.
    given = (part.get("arguments") for part in parts)
    arguments: Any = next((each for each in given if each and each != "{}"), {})
    call = {"id": call_id, "name": name, "arguments": arguments}
    if (result := _result([part for part in parts if part["type"] != "function_call"])) is not UNSET:
        call["result"] = result
    return call


def _result(parts: list[Item]) -> Any:
    values = [part[key] for part in parts for key in ("result", "output") if key in part]
    result = next((value for value in values if value is not None), None if values else UNSET)
    for part in parts:
        if part.get("error") or part.get("status") in ("failed", "error"):
            # Nothing that a failed call returned may read as a success.
            failure = {"error": part.get("error") or part["status"]}
            result = parse_embedded_json(result)
            if type(result) is dict and (result.get("error") or result.get("ok") is False):
                return failure | result
            return failure if result in (None, UNSET) else failure | {"output": result}
    return result


def _messages(call: Item) -> list[Message]:
    function = {"name": call["name"], "arguments": as_text(call["arguments"])}
    asked = {"id": call["id"], "type": "function", "function": function}
    messages: list[Message] = [{"role": "assistant", "content": None, "tool_calls": [asked]}]
    if "result" in call:
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": as_text(call["result"])})
    return messages
