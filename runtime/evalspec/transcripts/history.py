"""Tells the earlier turns that a live target was handed from those that it added."""

from collections.abc import Iterable
from typing import Any

from evalspec.errors import RowError
from evalspec.results import ToolCall
from evalspec.transcripts.chat import assistant_text
from evalspec.transcripts.messages import read_messages


def after_history(messages: list[dict[str, Any]], given: Iterable[Any]) -> list[dict[str, Any]]:
    """What follows the longest of the `given` values that is a chat which `messages` goes on from."""
    turns = _turns(messages)
    start = 0
    for history in (_turns(_as_chat(value)) for value in given if isinstance(value, list)):
        # One that ends with another role may be a reference transcript. Users' messages may be reworded.
        if (
            1 < len(history) < len(turns)
            and history[-1]["role"] == "user"
            and list(map(_gist, history)) == list(map(_gist, turns[: len(history)]))
        ):
            start = max(start, len(history))
    return turns[start:] if start else messages


def latest_calls(messages: list[dict[str, Any]]) -> list[ToolCall]:
    """Those since the user last spoke, which are no history."""
    prompts = [index for index, message in enumerate(messages) if message.get("role") == "user"]
    return read_messages(messages[max(prompts, default=0) :]).calls


def is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(type(each) is dict and "role" in each for each in value)
    )


def _as_chat(value: list[Any]) -> list[dict[str, Any]]:
    """Nothing for a list of other things than messages."""
    if not all(type(each) is dict for each in value):
        return []
    try:
        return read_messages(value).messages
    except RowError:
        return []


def _turns(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [message for message in messages if message.get("role") not in ("system", "developer")]


def _gist(message: dict[str, Any]) -> tuple[Any, str]:
    return message.get("role"), assistant_text(message) or ""
