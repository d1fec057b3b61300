"""Server-sent events, read strictly: a stream that lost its end must not pass for a short answer."""

from collections.abc import Callable, Iterator
from typing import Any, TypedDict

from evalspec.services.embedded_json import parse_embedded_json
from evalspec.services.excerpts import head
from evalspec.services.http.failures import BrokenReplyError

DONE = "[DONE]"


class Event(TypedDict):
    event: str
    data: Any
    """The object or array that `text` holds; otherwise `text` itself."""
    text: str


def parse_events(stream: str) -> list[Event]:
    events = [Event(event=name, data=parse_embedded_json(text), text=text) for name, text in _blocks(stream)]
    holds_objects = any(type(event["data"]) is dict for event in events)
    for event in events:
        data = event["data"]
        if event["event"] == "error" or (type(data) is dict and _reports_error(data)):
            raise BrokenReplyError(f"reported an error in its stream: {head(event['text'])}")
        if holds_objects and type(data) is str and data.startswith("{"):
            raise BrokenReplyError(f"sent an event that is broken JSON: {head(data)}")
    return events


def check_ending(events: list[Event], is_last: Callable[[Event], bool] | None, *, framed: bool) -> None:
    """`framed` says that HTTP itself marked the end of the body, rather than a closed connection."""
    if is_last is not None:
        if not any(map(is_last, reversed(events))):
            raise BrokenReplyError("ended its stream before the event that `last_event` describes")
    elif not events:
        raise BrokenReplyError("ended its stream without an event")
    elif all(event["text"] != DONE for event in events):
        choices = [choice for event in events for choice in _chat_choices(event["data"])]
        if choices and not any(choice.get("finish_reason") for choice in choices):
            raise BrokenReplyError(f"ended its stream with neither a `finish_reason` nor `{DONE}`")
        if not choices and not framed:
            raise BrokenReplyError(
                "closed its stream with no sign that it was whole (if it was, set `last_event`)"
            )


def _blocks(stream: str) -> Iterator[tuple[str, str]]:
    # `splitlines` would also split at U+2028 and others, which are ordinary characters here.
    *lines, unfinished = stream.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    name = ""
    data: list[str] = []
    for line in lines:
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")
        elif not line:
            if data or name:
                yield name or "message", "\n".join(data)
            name, data = "", []
    if data == [DONE] and not unfinished:
        yield "message", DONE
    elif data or name or unfinished:
        raise BrokenReplyError("ended its stream in the middle of an event")


def _reports_error(data: dict[str, Any]) -> bool:
    """An `error` beside a name or a result of its own is a tool's, and part of the answer."""
    return data.get("type") == "error" or (
        bool(data.get("error")) and ("choices" in data or data.keys() <= {"error", "code", "message"})
    )


def _chat_choices(data: Any) -> list[dict[str, Any]]:
    choices = data.get("choices") if type(data) is dict else None
    if type(choices) is not list:
        return []
    return [choice for choice in choices if type(choice) is dict and "delta" in choice]
