"""What evalspec needs to know of a model API. Everything else about calling a model is written once."""

from typing import Any, NamedTuple

from evalspec.transcripts.reading import Message

Body = dict[str, Any]
Item = dict[str, Any]
"""One entry of a conversation, in the API's own shape."""


class Vendor(NamedTuple):
    url: str
    url_variable: str
    key_variable: str
    key_header: str | None = None
    """None for a bearer token."""
    token_variable: str | None = None
    """A second choice of credential, which is always a bearer token."""
    headers: tuple[tuple[str, str], ...] = ()


OPENAI = Vendor("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")


class ToolRequest(NamedTuple):
    id: str
    name: str
    arguments: Any


class ToolResult(NamedTuple):
    id: str
    content: str | list[dict[str, Any]]
    """Text, or parts in the chat shape if there are media among it."""
    has_failed: bool = False


class ShapeError(Exception):
    """A reply is not what this API gives."""


class Api:
    title: str
    """Whose shape the replies have."""
    vendor = OPENAI
    path: str
    own_fields: tuple[str, ...]
    """The fields of a request that a suite's `body` must not set."""
    adds_items = True
    """Replies may hold new kinds of items, which only have to go back unchanged."""

    def encode(self, messages: list[Message]) -> list[Item]:
        """From the chat shape."""
        raise NotImplementedError

    def body(self, items: list[Item], tools: list[dict[str, Any]], schema: dict[str, Any] | None) -> Body:
        """Each tool has `name` and `parameters`, and may have `description` and `strict`."""
        raise NotImplementedError

    def fallback(self, complaint: str) -> Body:
        """The fields to send instead, where a server refuses an optional one of ours. None drops a field."""
        return {}

    def read(self, reply: Body) -> tuple[Item, str | None]:
        """What the model said, and why that is not whole. May raise `ShapeError`."""
        raise NotImplementedError

    def is_paused(self, reply: Body) -> bool:
        """The model goes on if it is sent its own reply."""
        return False

    def has_refused(self, said: Item) -> bool:
        """The model declined, and the API marks that."""
        return False

    def items(self, said: Item) -> list[Item]:
        """What goes back to the provider: all that it sent, reasoning and unknown fields included."""
        return [said]

    def tool_requests(self, said: Item) -> list[ToolRequest]:
        """The calls that are ours to run."""
        raise NotImplementedError

    def tool_results(self, results: list[ToolResult]) -> list[Item]:
        raise NotImplementedError


def objects_at(reply: Body, field: str) -> list[dict[str, Any]]:
    value = reply.get(field)
    if type(value) is not list or not all(type(each) is dict for each in value):
        raise ShapeError(f"`{field}` is no list of objects")
    return value


def answered_calls(messages: list[Message]) -> list[list[dict[str, Any]]]:
    """For each message, its tool calls that have a result. A history with any other is refused."""
    answered = {message.get("tool_call_id") for message in messages if message["role"] == "tool"}
    return [
        [call for call in each.get("tool_calls") or () if call.get("id") in answered] for each in messages
    ]
