"""What the reader of each message shape fills in: a transcript in the chat shape, and its calls."""

from collections import defaultdict, deque
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from evalspec.errors import RowError
from evalspec.results import Metered, ToolCall
from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts.thinking import split_thinking
from evalspec.transcripts.tool_results import unwrap_result

Message = dict[str, Any]
Failure = str | UnsetType | None
"""As `ToolCall.error`."""


class Reply(Struct):
    """One turn of the model, gathered from its parts."""

    text: str = ""
    thoughts: list[str] = []
    media: list[dict[str, Any]] = []
    calls: list[tuple[str, ToolCall]] = []
    """Each with its id. One that has a result was run by the provider, within the turn."""
    remark: str = ""
    """Said on the way to the answer, and no part of it."""
    unfinished: str | None = None
    metered: list[Metered] | None = None
    agent: str | UnsetType = UNSET

    def ask(self, call_id: Any, name: Any, arguments: Any) -> ToolCall:
        """Some shapes list a call twice: among the parts, and beside them."""
        for known_id, call in self.calls:
            if call_id and known_id == str(call_id) and call.name == name:
                return call
        if type(name) is not str:
            raise RowError(f"the tool call {call_id!r:.80} has no name. Give each call a name and arguments.")
        call = ToolCall(name, parse_embedded_json(arguments))
        self.calls.append((str(call_id or ""), call))
        return call


class Reading:
    def __init__(self, *, allows_new_items: bool = False) -> None:
        self._allows_new_items = allows_new_items
        """The messages come straight from a provider, which may add kinds of items at any time."""
        self.messages: list[Message] = []
        self.calls: list[ToolCall] = []
        self.answer: str | None = None
        self.thoughts: list[str] = []
        """Those since the user last spoke."""
        self.metered: list[Metered] = []
        self.unfinished: str | None = None
        """Why the last reply is not whole."""
        self.strays: list[Message] = []
        """Results of calls that the messages do not show."""
        self._has_answered_user = False
        # Models reuse call ids, so a result belongs to the earliest unanswered call with its id.
        self._unanswered: defaultdict[str, deque[ToolCall]] = defaultdict(deque)

    def lets_pass(self, item: dict[str, Any], reply: Reply) -> bool:
        """For a kind of item that we do not know. None with text passes, and one with a name is a call."""
        if not self._allows_new_items or "type" not in item or item.get("text") or item.get("content"):
            return False
        if "name" in item:
            reply.ask(item.get("id"), item["name"], item.get("input", item.get("arguments", {})))
        return True

    def add_prompt(self, message: Message) -> None:
        """A message of the user or of the system."""
        self.messages.append(message)
        if message["role"] == "user":
            self.thoughts, self._has_answered_user = [], False

    def add_reply(self, reply: Reply, as_written: Message | None = None) -> None:
        """`as_written` is the reply's own message, if that is in the chat shape already."""
        thought, text = split_thinking(reply.text)
        self.thoughts += filter(None, (*reply.thoughts, thought))
        self.unfinished = reply.unfinished
        for part in reply.metered or [Metered()]:
            part.message = len(self.messages)
            self.metered.append(part)
        ran = [each for each in reply.calls if each[1].result is not UNSET]
        asked = [each for each in reply.calls if each[1].result is UNSET]
        for call_id, call in ran + asked:
            call.agent = call.agent or reply.agent
            self.calls.append(call)
            if call.result is UNSET:
                self._unanswered[call_id].append(call)
        if reply.remark and as_written is None:
            self.messages.append(_assistant(reply.remark, []))
        if as_written is not None:
            self.messages.append(as_written if text == reply.text else as_written | {"content": text})
        else:
            if ran:
                self.messages.append(_assistant(None, ran))
                self.messages += (_tool(call_id, call.result) for call_id, call in ran)
            content = [*_text_parts(text), *reply.media] if reply.media else text
            if content or asked or not (ran or reply.remark):
                self.messages.append(_assistant(content or (None if asked else ""), asked))
        for _, call in ran:
            unwrap_result(call)
        if text:
            self.answer, self._has_answered_user = text, True
        elif not reply.calls and (text != reply.text or reply.thoughts or not self._has_answered_user):
            # The model's last word is no answer, and an earlier one must not stand in for it.
            self.answer = None

    def add_result(
        self, call_id: Any, result: Any, error: Failure = UNSET, as_written: Message | None = None
    ) -> None:
        call_id = str(call_id or "")
        message = as_written or _tool(call_id, result)
        self.messages.append(message)
        if call_id not in self._unanswered and not call_id:
            call_id = next((each for each, waiting in self._unanswered.items() if waiting), "")
        if call_id not in self._unanswered:
            self.strays.append(message)
        elif self._unanswered[call_id]:
            call = self._unanswered[call_id].popleft()
            call.result, call.error = result, error
            unwrap_result(call)


def to_text(value: Any) -> str:
    return value if type(value) is str else msgspec.json.encode(value).decode()


def failure_text(value: Any) -> str:
    """Never blank, so that a failure cannot read as none."""
    return to_text(value) if value and value is not True else "failed"


def unreadable(what: str, value: Any) -> RowError:
    """Reading on would report less than the agent said and did, which passes every ban."""
    return RowError(
        f"the {what} {value!r:.120} is in no shape that evalspec reads. Give `messages` as Chat Completions, "
        "Responses, Anthropic, LangChain or Pydantic AI write them, or give `answer` and `tool_calls` in "
        "their place."
    )


def _text_parts(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": text}] if text else []


def _assistant(content: Any, calls: list[tuple[str, ToolCall]]) -> Message:
    message: Message = {"role": "assistant", "content": content}
    for call_id, call in calls:
        arguments = "{}" if call.arguments is UNSET else to_text(call.arguments)
        function = {"name": call.name, "arguments": arguments}
        message.setdefault("tool_calls", []).append({"id": call_id, "type": "function", "function": function})
    return message


def _tool(call_id: str, result: Any) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": "" if result is UNSET else to_text(result)}
