"""LangChain's messages, from `model_dump`, `messages_to_dict` or `dumpd`."""

from typing import Any

from msgspec import UNSET

from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts import anthropic, chat, responses
from evalspec.transcripts.endings import why_unfinished
from evalspec.transcripts.parts import reasoning_of, result_of
from evalspec.transcripts.reading import Message, Reading, Reply, failure_text, to_text
from evalspec.transcripts.usage import reply_usage

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_CALLS = ("tool_call", "invalid_tool_call", "tool_call_chunk", "server_tool_call")
_ENDINGS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


def unwrapped(message: Message) -> Message | None:
    """The fields of a LangChain message, with its role. None for a message of another shape."""
    if message.get("type") == "constructor" and type(message.get("kwargs")) is dict:
        kind, message = (message.get("id") or [""])[-1], message["kwargs"]
    elif message.get("role") in ("human", "ai"):
        kind = message["role"]
    elif "role" in message:
        return None
    else:
        kind = message.get("type")
        message = message["data"] if type(message.get("data")) is dict else message
    role = _ROLES.get(str(kind).removesuffix("Chunk").removesuffix("Message").lower())
    return message | {"role": role} if role and "content" in message else None


def add_message(message: Message, reading: Reading) -> None:
    content = message["content"]
    if message["role"] == "assistant":
        reading.add_reply(_reply(message, reading))
    elif message["role"] == "tool":
        result = result_of(content)
        error = failure_text(result) if message.get("status") == "error" else None
        reading.add_result(message.get("tool_call_id"), result, error if "status" in message else UNSET)
    else:
        chat.add_message({"role": message["role"], "content": content}, reading)


def _reply(message: Message, reading: Reading) -> Reply:
    extra, about = message.get("additional_kwargs") or {}, message.get("response_metadata") or {}
    reply = Reply(agent=to_text(message["name"]) if message.get("name") else UNSET)
    calls = [*(message.get("tool_calls") or ()), *(message.get("invalid_tool_calls") or ())]
    for call in chat.objects(calls or extra.get("tool_calls") or [], "tool_calls"):
        reply.calls.append((str(call.get("id") or ""), chat.read_call(call)))
    if not reply.calls and (extra.get("function_call") or {}).get("name"):
        reply.calls.append(("", chat.read_call(extra["function_call"])))
    chat.add_content(
        [*_listed(message["content"]), *extra.get("tool_outputs", ())], reply, reading, add_block
    )
    reply.text = reply.text or to_text(extra.get("refusal") or "")
    thought = reasoning_of(extra.get("reasoning_content") or extra.get("reasoning"))
    reply.thoughts += [thought] if thought else []
    reply.unfinished = why_unfinished(_once(str(next(filter(None, map(about.get, _ENDINGS)), ""))))
    reply.metered = reply_usage(message.get("usage_metadata"), about.get("model_name") or about.get("model"))
    return reply


def _once(word: str) -> str:
    """LangChain joins a stream's metadata as text, so a reason that came twice reads `stopstop`."""
    half = word[: len(word) // 2]
    return half if word == half * 2 else word


def _listed(content: Any) -> list[Any]:
    return content if type(content) is list else [content]


def add_block(block: dict[str, Any], reply: Reply, reading: Reading) -> bool:
    """The parts are LangChain's standard blocks, or the provider's own."""
    kind = block.get("type")
    if kind in _CALLS:
        reply.ask(block.get("id"), block.get("name"), block.get("args", {}))
    elif kind == "server_tool_result":
        call = dict(reply.calls).get(str(block.get("tool_call_id")))
        if call is None:
            return False
        call.result = parse_embedded_json(result_of(block.get("output")))
        call.error = failure_text(call.result) if block.get("status") == "error" else None
    elif kind == "non_standard":
        chat.add_content([block.get("value")], reply, reading, add_block)
    else:
        return anthropic.add_block(block, reply, reading) or responses.add_block(block, reply, reading)
    return True
