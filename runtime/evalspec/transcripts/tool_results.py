"""Finds the value in a tool's result that MCP or a framework has wrapped."""

from typing import Any

import msgspec

from evalspec.results import ToolCall
from evalspec.services.embedded_json import parse_embedded_json

_LONGEST_REPR = 100_000
_BLOCK_KEYS = frozenset({"type", "text", "annotations", "meta", "_meta", "id"})
# The protocol's spelling, and that of its Python clients.
_FLAGS = ("isError", "is_error")
_STRUCTURED = ("structuredContent", "structured_content")
_ENVELOPE_KEYS = frozenset({"content", "meta", "_meta", "resultType", "result_type", *_FLAGS, *_STRUCTURED})
WRAPPER_KEYS = frozenset({"isError", "structuredContent"})


def unwrap_result(call: ToolCall) -> None:
    """Leaves the tool's own value as the result, and MCP's `isError` as the error."""
    given = call.result = _parsed(call.result)
    if type(given) not in (dict, list):
        return
    call.result = result = unwrapped(given)
    is_envelope = _is_envelope(given)
    flags = [given.get(key) for key in (_FLAGS if is_envelope else ("isError",)) if type(given) is dict]
    if any(flag is True for flag in flags):
        text = result if type(result) is str else msgspec.json.encode(result).decode()
        call.error = call.error or text or "failed"
        # Nothing that a failed call returned may read as a success.
        has_error = type(result) is dict and result.get("error")
        failure = {"error": result or "failed"} if is_envelope else result | {"error": call.error}
        call.result = (result if has_error else failure) | {"isError": True}
    elif any(flag is False for flag in flags):
        call.error = call.error or None


def unwrapped(result: Any) -> Any:
    result = _parsed(result)
    if not _is_envelope(result):
        blocks = result if type(result) is list else [result]
        is_text = blocks and all(map(_is_text_block, blocks))
        return _parsed("".join(block["text"] for block in blocks)) if is_text else result
    shown = unwrapped(result["content"])
    structured = next(filter(None, map(result.get, _STRUCTURED)), shown)
    # MCP's Python server puts a value that is no object under this key.
    is_boxed = type(structured) is dict and structured.keys() == {"result"} and structured != shown
    return _parsed(structured["result"]) if is_boxed else structured


def _is_envelope(result: Any) -> bool:
    if type(result) is not dict or type(result.get("content")) is not list:
        return False
    if not result.keys() <= _ENVELOPE_KEYS:
        return False
    return len(result) > 1 or (bool(result["content"]) and all(map(_is_text_block, result["content"])))


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict or "text" not in block or not block.keys() <= _BLOCK_KEYS:
        return False
    return block.get("type") in ("text", "input_text", "output_text") and type(block["text"]) is str


def _parsed(value: Any) -> Any:
    """The object or the list that a text holds, as JSON or as Python's repr."""
    value = parse_embedded_json(value)
    if type(value) is not str or value.lstrip()[:1] not in ("{", "[") or len(value) > _LONGEST_REPR:
        return value
    import ast

    try:
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(value.strip())))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value
