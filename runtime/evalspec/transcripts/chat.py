"""Messages with a role, as Chat Completions and Anthropic write them."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET

from evalspec.errors import RowError
from evalspec.results import ToolCall
from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts import anthropic
from evalspec.transcripts.endings import why_unfinished
from evalspec.transcripts.parts import add_common_part, chat_content, reasoning_of, result_of, text_of
from evalspec.transcripts.reading import Message, Reading, Reply, failure_text, to_text, unreadable
from evalspec.transcripts.thinking import split_thinking
from evalspec.transcripts.tool_results import unwrap_result
from evalspec.transcripts.usage import reply_usage

AddBlock = Callable[[dict[str, Any], Reply, Reading], bool]

_ARGUMENTS = ("arguments", "args", "input", "parameters")
_UNREAD_FIELDS = ("toolCalls", "toolInvocations", "tool_use", "function_calls", "parts")
_PLAIN_FIELDS = frozenset(("role", "content", "tool_calls"))


def add_message(message: Message, reading: Reading) -> None:
    role = message.get("role")
    if role == "assistant":
        _add_assistant(message, reading)
    elif role == "tool":
        result = result_of(message.get("content", UNSET))
        has_failed = message.get("is_error") or message.get("status") == "error"
        error = failure_text(result) if has_failed else UNSET
        reading.add_result(message.get("tool_call_id"), result, error, message)
    elif role == "function":
        reading.add_result(message.get("name"), message.get("content"))
    elif role in ("user", "system", "developer"):
        _add_prompt(message, reading)
    else:
        raise unreadable("message", message)


def add_content(content: Any, reply: Reply, reading: Reading, add_block: AddBlock) -> None:
    if type(content) is dict and "type" not in content and text_of(content) is None:
        content = to_text(content)
    for part in content if type(content) is list else [content]:
        if part is None or add_common_part(part, reply):
            continue
        if type(part) is not dict or not add_block(part, reply, reading):
            raise unreadable("message part", part)


def read_call(call: dict[str, Any]) -> ToolCall:
    function = call.get("function") or call.get("custom")
    named = function if type(function) is dict else call
    name = named.get("name")
    if type(name) is not str:
        raise RowError(
            f"the tool call {call!r:.120} has no `name`. Give each call name, arguments and result."
        )
    read = ToolCall(name, result=call.get("result", UNSET))
    for key in _ARGUMENTS:
        if key in named:
            read.arguments = parse_embedded_json(named[key])
            break
    if "error" in call:
        read.error = failure_text(call["error"]) if call["error"] else None
    if call.get("agent"):
        read.agent = to_text(call["agent"])
    unwrap_result(read)
    return read


def objects(value: Any, field: str) -> list[dict[str, Any]]:
    value = parse_embedded_json(value)
    if type(value) is not list:
        raise RowError(f"the target's `{field}` is {value!r:.80}. It must be a list of objects.")
    for item in value:
        if type(item) is not dict:
            raise RowError(f"the target's `{field}` holds {item!r:.80}. Each item must be an object.")
    return value


def assistant_text(message: Message) -> str | None:
    """What the user is shown of a message in the chat shape."""
    if message.get("role") != "assistant":
        return None
    content = message.get("content") or message.get("refusal")
    if type(content) is list:
        content = "".join(filter(None, map(text_of, content)))
    return split_thinking(content)[1] if type(content) is str else None


def _add_prompt(message: Message, reading: Reading) -> None:
    content = message.get("content")
    if type(content) is list:
        others = [part for part in content if not anthropic.is_result(part)]
        for block in filter(anthropic.is_result, content):
            anthropic.add_result(block, reading)
        if content and not others:
            return
        message = message | {"content": chat_content(others)}
    if "type" in message:
        message = {"role": message["role"], "content": message.get("content")}
    reading.add_prompt(message)


def _add_assistant(message: Message, reading: Reading) -> None:
    content, reply = message.get("content"), Reply()
    if message.get("tool_calls"):
        for call in objects(message["tool_calls"], "tool_calls"):
            reply.calls.append((str(call.get("id") or ""), read_call(call)))
    listed = len(reply.calls)
    if type(content) is str:
        reply.text = content
    elif content is not None:
        add_content(content, reply, reading, _add_block)
    written_text = reply.text
    if not _PLAIN_FIELDS.issuperset(message):
        _add_extras(message, reply)
    is_chat = len(reply.calls) == listed and "type" not in message
    if is_chat and (type(content) not in (str, type(None)) or reply.text != written_text):
        is_chat = not reply.media
        message = message | {"content": reply.text}
    reading.add_reply(reply, message if is_chat else None)


def _add_block(block: dict[str, Any], reply: Reply, reading: Reading) -> bool:
    if anthropic.add_block(block, reply, reading):
        return True
    # `convert_to_openai_messages` leaves LangChain's blocks in the content.
    from evalspec.transcripts import langchain

    return langchain.add_block(block, reply, reading)


def _add_extras(message: Message, reply: Reply) -> None:
    if any(map(message.get, _UNREAD_FIELDS)) or ("text" in message and "content" not in message):
        raise unreadable("message", message)
    match message.get("function_call"):
        case {"name": str(name), **others} if name:
            reply.ask(name, name, others.get("arguments") or {})
    match message.get("audio"):
        case {"transcript": str(transcript)} if not reply.text:
            reply.text = transcript
    reply.text = reply.text or to_text(message.get("refusal") or "")
    reply.thoughts.append(reasoning_of(message.get("reasoning") or message.get("reasoning_content")))
    reply.thoughts[:] = filter(None, reply.thoughts)
    reply.unfinished = why_unfinished(message.get("stop_reason") or message.get("finish_reason"))
    if message.get("status") in ("incomplete", "in_progress", "failed", "cancelled"):
        reply.unfinished = reply.unfinished or why_unfinished(message["status"])
    if message.get("usage"):
        reply.metered = reply_usage(message["usage"], message.get("model"))
    if message.get("name"):
        reply.agent = to_text(message["name"])
