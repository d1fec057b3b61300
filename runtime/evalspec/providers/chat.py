"""One request to a chat model, and what its reply means."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Call, Context, Options, build_output
from evalspec.providers.connection import Connection
from evalspec.results import Usage, total_usage

Message = dict[str, Any]

_OUR_FIELDS = ("model", "messages", "tools", "functions")
_TOO_LONG = "was cut off at the token limit. Raise `max_completion_tokens` or `max_tokens` in `body`"
UNFINISHED = {
    "length": _TOO_LONG,
    "max_tokens": _TOO_LONG,
    "model_length": "was cut off at the end of the model's context",
    "content_filter": "was cut off by the provider's content filter",
    # Gateways and self-hosted servers report a failure in mid-reply like this, with status 200.
    "error": "was cut off by an error at the provider",
    "abort": "was cut off by the server",
}


class _Choice(Struct):
    message: Message
    finish_reason: str | None = None


class _Reply(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: dict[str, Any] | None = None


class Completion(Struct):
    message: Message
    """Fit to be sent back as part of the conversation."""
    unfinished: str | None
    """Why the reply is not whole, worded to follow "the reply"."""
    usage: Usage | None

    @property
    def text(self) -> str:
        return build_output({"messages": [self.message | {"tool_calls": None}]}).answer or ""


class ChatModel:
    def __init__(
        self, options: Options, context: Context, parent: Options | None = None, name: str | None = None
    ) -> None:
        self.name = str(options["model"] if name is None else name)
        self._connection = Connection(options, context, parent)
        self._body = (parent.get("body", {}) if parent else {}) | options.get("body", {})
        if taken := [field for field in _OUR_FIELDS if field in self._body]:
            raise FatalError(
                f"`body` sets `{taken[0]}`, which evalspec decides itself. Remove it from `body`."
            )
        self.settings = self._connection.settings | {"model": self.name, "body": self._body}
        """What a reply depends on beside the messages. It belongs in every `request`."""

    async def complete(self, messages: list[Message], call: Call, **defaults: Any) -> Completion:
        """`defaults` are request fields that the suite's `body` may replace."""
        body = {"model": self.name, "messages": messages, **defaults, **self._body}
        reply = await self._connection.post("chat/completions", body, _Reply, call)
        usage = read_usage(reply.usage)
        call.spend(usage)
        choice = reply.choices[0]
        return Completion(
            _assistant_message(choice.message), UNFINISHED.get(choice.finish_reason or ""), usage
        )


def read_usage(usage: dict[str, Any] | None) -> Usage | None:
    return build_output({"usage": usage}).usage if usage else None


def whole_usage(parts: Sequence[Usage | None]) -> Usage | None:
    """The sum of each measure that every part reports. A sum with a gap would slip under a `max`."""
    total = total_usage(parts)
    if total is None or None in parts:
        return None
    for measure in Usage.__struct_fields__:
        if any(getattr(part, measure) is None for part in parts):
            setattr(total, measure, None)
    return total


def after_thinking(text: str) -> str:
    """The text after a reasoning block. Some chat templates write the opening tag themselves."""
    _, closed, rest = text.partition("</think>")
    return (rest if closed else text).strip()


def _assistant_message(received: Message) -> Message:
    # Fields that we do not know stay: some providers need their reasoning back on the next step.
    message: Message = {"role": "assistant", "content": ""}
    message |= {key: each for key, each in received.items() if each}
    message.pop("annotations", None)
    if calls := message.get("tool_calls"):
        try:
            message["tool_calls"] = [_tool_call(call, index) for index, call in enumerate(calls)]
        except (KeyError, TypeError, AttributeError):
            raise RowError(
                "the reply has `tool_calls` that are not function calls in OpenAI's shape. Check `base_url`."
            ) from None
        message["content"] = message["content"] or None
    return message


def _tool_call(call: dict[str, Any], index: int) -> dict[str, Any]:
    """Compatible servers may leave out the id, or send the arguments as an object or as nothing."""
    arguments = call["function"].get("arguments") or "{}"
    if not isinstance(arguments, str):
        arguments = msgspec.json.encode(arguments).decode()
    function = {"name": str(call["function"]["name"]), "arguments": arguments}
    return call | {"id": call.get("id") or f"call_{index}", "type": "function", "function": function}
