"""Pydantic AI's messages, as `all_messages_json` writes them."""

from typing import Any

from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts.chat import objects
from evalspec.transcripts.endings import why_unfinished
from evalspec.transcripts.parts import file_part, image_part
from evalspec.transcripts.reading import Message, Reading, Reply, failure_text, to_text, unreadable
from evalspec.transcripts.usage import reply_usage

Part = dict[str, Any]

_FOR_THE_MODEL_ONLY = (
    "instruction",
    "instruction-delta",
    "instruction-digest",
    "instruction-baseline",
    "tool-availability-delta",
    "capability",
    "capability-load-delta",
    "model-settings-delta",
    "compaction",
    "retry-feedback",
)
_FROM_URL_SAFE = str.maketrans("-_", "+/")


def is_message(message: Message) -> bool:
    return message.get("kind") in ("request", "response") and "parts" in message


def add_message(message: Message, reading: Reading) -> None:
    parts = objects(message["parts"], "parts")
    if message["kind"] == "response":
        reading.add_reply(_reply(message, parts))
        return
    for part in parts:
        kind, content = part.get("part_kind"), part.get("content")
        if kind in ("system-prompt", "user-prompt"):
            content = [_content_part(each) for each in content] if type(content) is list else content
            reading.add_prompt({"role": kind.removesuffix("-prompt"), "content": content})
        elif kind in ("tool-return", "retry-prompt"):
            if part.get("tool_name") and not _is_output(part):
                error = failure_text(content) if kind == "retry-prompt" else _error(part)
                reading.add_result(part.get("tool_call_id"), content, error)
        elif kind not in _FOR_THE_MODEL_ONLY:
            raise unreadable("message part", part)


def _reply(message: Message, parts: list[Part]) -> Reply:
    reply, typed_output = Reply(), None
    for part in parts:
        kind, call_id = part.get("part_kind"), part.get("tool_call_id")
        if kind == "text" and type(part.get("content")) is str:
            reply.text += part["content"]
        elif kind == "thinking":
            reply.thoughts.append(to_text(part.get("content") or ""))
        elif kind == "tool-call" and _is_output(part):
            typed_output = typed_output or to_text(part.get("args") or {})
        elif kind in ("tool-call", "builtin-tool-call"):
            reply.ask(call_id, part.get("tool_name"), part.get("args") or {})
        elif kind == "builtin-tool-return":
            call = reply.ask(call_id, part.get("tool_name"), {})
            call.result, call.error = parse_embedded_json(part.get("content")), _error(part)
        elif kind == "file":
            reply.media.append(_content_part(part.get("content")))
        elif kind not in _FOR_THE_MODEL_ONLY:
            raise unreadable("message part", part)
    if typed_output is not None:
        reply.remark, reply.text = reply.text, typed_output
    reply.unfinished = why_unfinished(message.get("finish_reason")) or why_unfinished(message.get("state"))
    # Its `cost` is its own estimate, which the suite's `prices` must be able to replace.
    usage = {key: each for key, each in (message.get("usage") or {}).items() if key != "cost"}
    reply.metered = reply_usage(usage, message.get("model_name"))
    return reply


def _is_output(part: Part) -> bool:
    """Typed output comes as a call that is no tool. Older versions show that only by its name."""
    if part.get("tool_kind") is not None:
        return bool(part["tool_kind"] == "output")
    name = str(part.get("tool_name"))
    return name == "final_result" or name.startswith("final_result_")


def _error(part: Part) -> str | None:
    return None if part.get("outcome", "success") == "success" else failure_text(part.get("content"))


def _content_part(item: Any) -> Any:
    match item:
        case str(text) | {"kind": "text-content", "content": str(text)}:
            return {"type": "text", "text": text}
        case {"kind": "image-url", "url": str(url)}:
            return image_part(url)
        case {"kind": "document-url", "url": str(url)}:
            return file_part(url)
        case {"kind": "binary", "data": str(data), "media_type": str(media_type)}:
            url = f"data:{media_type};base64,{data.translate(_FROM_URL_SAFE)}"
            return image_part(url) if media_type.startswith("image/") else file_part(url)
    return item
