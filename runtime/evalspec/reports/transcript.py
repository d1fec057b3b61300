"""What the agent said and did, as text, with each tool's result beside its call."""

from collections import defaultdict, deque
from typing import Any

from msgspec import UNSET, Struct

from evalspec.reports.wording import plain
from evalspec.results import Output, ToolCall
from evalspec.services.embedded_json import parse_embedded_json


class Call(Struct, gc=False, omit_defaults=True):
    name: str
    arguments: str
    result: str | None = None
    error: str | None = None
    agent: str | None = None


class Turn(Struct, gc=False):
    role: str
    text: str
    images: list[str]
    """URLs, most often `data:` ones."""
    calls: list[Call]


def call_of(call: ToolCall) -> Call:
    return Call(
        call.name,
        "" if call.arguments is UNSET else plain(call.arguments),
        None if call.result is UNSET else plain(call.result),
        None if call.error is UNSET else call.error,
        call.agent or None,
    )


def call_text(call: Call) -> str:
    agent = f"[{call.agent}] " if call.agent else ""
    outcome = "no result" if call.result is None else call.result
    return (
        f"{agent}{call.name}({call.arguments}) → {outcome if call.error is None else f'failed: {call.error}'}"
    )


def transcript(output: Output) -> tuple[list[Turn], list[Call]]:
    """The turns, and the calls that none of them shows, such as those of a sub-agent."""
    turns: list[Turn] = []
    # Models reuse call ids, so a result belongs to the earliest unanswered call with its id.
    unanswered: defaultdict[str, deque[Call]] = defaultdict(deque)
    for message in output.messages or ():
        turn = turn_of(message)
        waiting = unanswered[plain(message.get("tool_call_id"))]
        if turn.role == "tool" and waiting:
            waiting.popleft().result, turn.text = turn.text, ""
            if not turn.images:
                continue
        for request, call in zip(_requests(message), turn.calls, strict=True):
            unanswered[plain(request.get("id") if isinstance(request, dict) else None)].append(call)
        turns.append(turn)
    return turns, _complete([call for turn in turns for call in turn.calls], output.tool_calls or [])


def _complete(requested: list[Call], reported: list[ToolCall]) -> list[Call]:
    """Gives the transcript's calls what only the list of calls knows, and returns the rest of that list."""
    alike: defaultdict[tuple[str, str], deque[Call]] = defaultdict(deque)
    # From the end, because a transcript may open with the calls of earlier turns that are not this output's.
    for call in reversed(requested):
        alike[call.name, call.arguments].append(call)
    rest = []
    for known in map(call_of, reversed(reported)):
        if not alike[known.name, known.arguments]:
            rest.append(known)
            continue
        call = alike[known.name, known.arguments].popleft()
        call.error, call.agent = known.error, known.agent
        if call.result is None:
            call.result = known.result
    return rest[::-1]


def turn_of(message: dict[str, Any]) -> Turn:
    """A chat message. A part that is not in the chat shape is shown as JSON."""
    turn = Turn(plain(message.get("role", "message")), "", [], list(map(_requested, _requests(message))))
    content = message.get("content")
    texts = []
    for part in content if isinstance(content, list) else [content]:
        match part:
            case None:
                pass
            case {"type": "image_url", "image_url": {"url": str(url)}}:
                turn.images.append(url)
            case {"type": "file", "file": {"filename": str(name)}}:
                texts.append(f"[file {name}]")
            case {"text": text}:
                texts.append(plain(text))
            case _:
                texts.append(plain(part))
    turn.text = "\n".join(texts)
    return turn


def _requests(message: dict[str, Any]) -> list[Any]:
    requests = message.get("tool_calls")
    return requests if isinstance(requests, list) else []


def _requested(request: Any) -> Call:
    function = request.get("function", request) if isinstance(request, dict) else request
    if not isinstance(function, dict):
        return Call("tool", plain(request))
    return Call(
        plain(function.get("name", "tool")), plain(parse_embedded_json(function.get("arguments", "")))
    )
