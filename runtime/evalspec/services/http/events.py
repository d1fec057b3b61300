"""Server-sent events, read strictly: a stream that lost its end must not pass for a short answer."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

from evalspec.services.embedded_json import parse_embedded_json
from evalspec.services.excerpts import head
from evalspec.services.http.failures import BrokenReplyError

DONE = "[DONE]"

_BLANK_LINES = (b"\n\n", b"\n\r\n", b"\r\r")
_SIGNS_OF_LIFE = ("ping", "heartbeat", "keepalive", "keep-alive")
_FIRST_KEY = re.compile(r'\{\s*"[^"]+"?')


class Event(TypedDict):
    event: str
    data: Any
    """The object or array that `text` holds; otherwise `text` itself."""
    text: str


class StreamEnd:
    """Watches a stream grow for its last event, since some servers leave the connection open after it."""

    def __init__(self, is_last: Callable[[Event], bool] | None) -> None:
        self.is_reached = False
        self._is_last = is_last
        self._read = 0

    def has_news(self, stream: bytearray) -> bool:
        """Reads the events that have become whole, and says whether any is more than a sign of life."""
        start = self._read
        for blank in _BLANK_LINES:
            position = stream.rfind(blank, self._read)
            if position >= 0:
                self._read = position + len(blank)
        fresh = stream[start : self._read].decode("utf-8-sig", errors="replace")
        blocks = list(_blocks(fresh))
        if self._is_last is None:
            self.is_reached |= any(text == DONE for _, text in blocks)
        else:
            self.is_reached |= any(self._is_last(_event(*block)) for block in blocks)
        return any(name not in _SIGNS_OF_LIFE for name, _ in blocks)

    def whole_events(self, stream: bytearray) -> bytes:
        return bytes(stream[: self._read])


def parse_events(stream: str) -> list[Event]:
    events = [_event(*block) for block in _blocks(stream)]
    for event in events:
        data = event["data"]
        if event["event"] == "error" or (type(data) is dict and _reports_error(data)):
            raise BrokenReplyError(f"reported an error in its stream: {head(event['text'])}")
    _check_objects(events)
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


def _event(name: str, text: str) -> Event:
    return Event(event=name, data=parse_embedded_json(text), text=text)


def _check_objects(events: list[Event]) -> None:
    """Tells a JSON event that was cut from a token of text that happens to start with a brace."""
    texts = [event for event in events if type(event["data"]) is str and event["text"] not in ("", DONE)]
    for event in texts:
        opening = _FIRST_KEY.match(event["text"])
        if opening is None:
            continue
        alike = [each for each in events if each["event"] == event["event"] and each["text"] != DONE]
        objects = [each["text"] for each in alike if type(each["data"]) is dict]
        is_only_text = len(objects) == len(alike) - 1
        if objects and (is_only_text or any(text.startswith(opening[0]) for text in objects)):
            raise BrokenReplyError(f"sent an event that is broken JSON: {head(event['text'])}")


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
