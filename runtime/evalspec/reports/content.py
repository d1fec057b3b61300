"""What a row holds, as text: its inputs, its tool calls and its transcript."""

from typing import Any

from msgspec import UNSET, Struct

from evalspec.reports.wording import plain
from evalspec.results import RowResult, ToolCall

_RECORDED_ANSWERS = ("answer", "output", "response", "completion")
_EXPECTED = ("expected", "reference", "ideal", "ground_truth")


class Call(Struct, gc=False):
    name: str
    arguments: str
    result: str | None = None


class Turn(Struct, gc=False):
    role: str
    text: str
    calls: list[Call]


def columns(result: RowResult) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the expected values, without columns that repeat the id or a recorded output."""
    inputs: dict[str, Any] = {}
    expected: dict[str, Any] = {}
    output = result.output
    for name, value in result.row.items():
        is_id = name == "id" and plain(value) == result.id
        is_answer = output and name.lower() in _RECORDED_ANSWERS and value == output.answer
        is_transcript = output and output.messages and value == output.messages
        if not (is_id or is_answer or is_transcript):
            (expected if name.lower().startswith(_EXPECTED) else inputs)[name] = value
    return inputs, expected


def call_of(call: ToolCall) -> Call:
    arguments = "" if call.arguments is UNSET else plain(call.arguments)
    return Call(call.name, arguments, None if call.result is UNSET else plain(call.result))


def call_text(call: Call) -> str:
    return f"{call.name}({call.arguments})"


def turn_of(message: dict[str, Any]) -> Turn:
    """A chat message. Agents log many shapes, and what is not OpenAI's is shown as JSON."""
    role = plain(message.get("role", "message"))
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    text = "\n".join(_part_text(part) for part in parts if part is not None)
    requests = message.get("tool_calls")
    calls = [_requested(each) for each in requests] if isinstance(requests, list) else []
    return Turn(role, text, calls)


def _part_text(part: Any) -> str:
    return plain(part.get("text", part) if isinstance(part, dict) else part)


def _requested(request: Any) -> Call:
    function = request.get("function", request) if isinstance(request, dict) else request
    if not isinstance(function, dict):
        return Call("tool", plain(request))
    return Call(plain(function.get("name", "tool")), plain(function.get("arguments", "")))
