"""Whether a service passed on a model's reply that is not whole."""

import re
from typing import Any

from evalspec.services.http import Event, Reply
from evalspec.transcripts.endings import finish_reason, why_not_completed, why_unfinished

_DONE = re.compile(rb"^data: ?\[DONE\]\s*$", re.MULTILINE)
_LAST_TYPES = ("response.completed", "message_stop")
_FIRST_TYPES = ("response.created", "message_start")


def why_cut_off(data: Any) -> str | None:
    """For a reply or one event in the shape of a model API, a phrase to follow "the reply"."""
    match data:
        case {"choices": [{"finish_reason": _} as choice, *_]}:
            return why_unfinished(finish_reason(choice))
        case {"type": "message", "stop_reason": reason} | {
            "type": "message_delta",
            "delta": {"stop_reason": reason},
        }:
            return why_unfinished(reason)
        case {"object": "response", "status": _}:
            return why_not_completed(data)
        case {"type": "response.failed" | "response.incomplete" | "response.cancelled" as kind}:
            response = data.get("response")
            has_status = type(response) is dict and "status" in response
            return (has_status and why_not_completed(response)) or f"ended with `{kind}`"
    return None


def has_known_end(reply: Reply) -> bool:
    return any(map(_is_known_end, reversed(reply.events()))) or bool(_DONE.search(reply.body))


def is_known_format(events: list[Event]) -> bool:
    return any(_kind(event) in _FIRST_TYPES for event in events)


def _is_known_end(event: Event) -> bool:
    match event["data"]:
        case {"choices": [{"finish_reason": str(reason)}, *_]} if reason:
            return True
    return _kind(event) in _LAST_TYPES


def _kind(event: Event) -> Any:
    return event["data"].get("type", event["event"]) if type(event["data"]) is dict else event["event"]
