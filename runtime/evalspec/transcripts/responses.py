"""The items of the Responses API, as OpenAI, its Agents SDK and orq write them."""

from collections import Counter
from typing import Any

from msgspec import UNSET

from evalspec.results import ToolCall
from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts.chat import add_content
from evalspec.transcripts.endings import why_unfinished
from evalspec.transcripts.parts import reasoning_of, result_of
from evalspec.transcripts.reading import Reading, Reply, failure_text, unreadable

Item = dict[str, Any]

_FOR_THE_CALLER = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
)
_INERT = ("compaction", "compaction_trigger", "mcp_list_tools", "mcp_approval_response", "additional_tools")
_ARGUMENTS = ("arguments", "input", "action", "operation")
_RESULTS = ("result", "output", "results", "outputs", "tools")


def is_item(message: dict[str, Any]) -> bool:
    if "role" not in message:
        return "type" in message
    # Anthropic's replies have this type too, and say why they stopped.
    is_message = message.get("type") == "message" and "stop_reason" not in message
    return is_message and message["role"] == "assistant" and _has_only_text(message.get("content"))


def is_for_the_caller(item: Item) -> bool:
    return item.get("type") in _FOR_THE_CALLER or item.get("execution") == "client"


def add_items(items: list[Item], reading: Reading) -> None:
    """`items` follow each other with no message of the user between them."""
    records = _records(items)
    reply = Reply()
    for index, item in enumerate(items):
        kind, record = item.get("type"), records.get(index)
        if record is not None and record.keys() == {"output"}:
            reply = _close(reply, reading)
            reading.add_result(_call_id(item), result_of(item.get("output")))
        elif record is not None:
            if item is record.get("call", record.get("run")):
                reply.calls.append((_call_id(item) or f"call_{index}", _call(record)))
            elif item is record.get("output") and "run" not in record:
                reply = _close(reply, reading)
                result, error = _outcome([item])
                reading.add_result(_call_id(item), result, error or UNSET)
        elif kind == "message":
            _add_message(item, reply, reading)
        elif kind == "reasoning":
            reply.thoughts.append(reasoning_of(item))
        elif kind not in _INERT and not reading.lets_pass(item, reply):
            raise unreadable("item", item)
    _close(reply, reading)


def add_block(block: Item, reply: Reply, reading: Reading) -> bool:
    """An item that LangChain keeps among a message's parts."""
    part = _part(block)
    if part == "call":
        reply.ask(_call_id(block), block.get("name", block["type"]), _arguments([block]))
    elif part == "run":
        reply.calls.append((_call_id(block), _call({part: block})))
    return part is not None or block.get("type") in _INERT


def _add_message(item: Item, reply: Reply, reading: Reading) -> None:
    earlier, reply.text = reply.text, ""
    add_content(item.get("content"), reply, reading, lambda *_: False)
    if item.get("phase") == "commentary":
        reply.remark, reply.text = _paragraphs(reply.remark, reply.text), earlier
    else:
        reply.text = _paragraphs(earlier, reply.text)
    reply.unfinished = why_unfinished(item.get("status"))


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _has_only_text(content: Any) -> bool:
    kinds = [part.get("type") for part in content if type(part) is dict] if type(content) is list else []
    return not any("tool" in str(kind) for kind in kinds)


def _close(reply: Reply, reading: Reading) -> Reply:
    if reply != Reply():
        reading.add_reply(reply)
    return Reply()


def _call_id(item: Item) -> str:
    return str(item.get("call_id") or item.get("id") or "")


def _part(item: Item) -> str | None:
    """A call comes as up to three items: the model's request, the provider's run of it, and its output."""
    kind = str(item.get("type"))
    if kind.startswith("orq:"):
        return "run"
    if kind.endswith("_output"):
        return "output"
    if is_for_the_caller(item):
        return "call"
    return "run" if kind.endswith("_call") or kind == "program" else None


def _records(items: list[Item]) -> dict[int, dict[str, Item]]:
    """For the place of each item of a call, all the items of that call. They may come in any order."""
    records: dict[tuple[str, int], dict[str, Item]] = {}
    places = {}
    seen: Counter[tuple[str, str]] = Counter()
    for index, item in enumerate(items):
        part = _part(item)
        if part is not None:
            # OpenAI's tool search pairs its items by their order alone.
            is_search = item["type"].startswith("tool_search") and not item.get("call_id")
            call_id = "tool_search" if is_search else _call_id(item) or str(index)
            # Models reuse ids, so repeats are counted.
            seen[call_id, part] += 1
            places[index] = records.setdefault((call_id, seen[call_id, part]), {})
            places[index][part] = item
    for record in records.values():
        if list(record) == ["output", "call"]:
            # No turn of the model can have come between them.
            record["run"] = record.pop("output")
    return places


def _call(record: dict[str, Item]) -> ToolCall:
    parts = [record[part] for part in ("call", "run", "output") if part in record]
    by_type = parts[0]["type"].removeprefix("orq:").removesuffix("_call")
    name = next((str(part["name"]) for part in parts if part.get("name")), by_type)
    call = ToolCall(name, _arguments(parts))
    if "run" in record:
        result, call.error = _outcome([part for part in parts if part is not record.get("call")])
        call.result = None if result is UNSET else parse_embedded_json(result)
    return call


def _arguments(parts: list[Item]) -> Any:
    # The item of orq's run may carry "{}" in place of the arguments.
    given = (part.get(key) for part in parts for key in _ARGUMENTS)
    others = {key: parts[0][key] for key in ("queries", "code") if key in parts[0]}
    return parse_embedded_json(next((each for each in given if each and each != "{}"), others))


def _outcome(parts: list[Item]) -> tuple[Any, str | None]:
    values = [part[key] for part in parts for key in _RESULTS if key in part]
    result = result_of(next((value for value in values if value is not None), None if values else UNSET))
    for part in parts:
        if part.get("error") or part.get("status") in ("failed", "error"):
            # Nothing that a failed call returned may read as a success.
            failure = {"error": part.get("error") or part["status"]}
            error, result = failure_text(failure["error"]), parse_embedded_json(result)
            if type(result) is dict and (result.get("error") or result.get("ok") is False):
                return failure | result, error
            return (failure if result in (None, UNSET) else failure | {"output": result}), error
    return result, None
