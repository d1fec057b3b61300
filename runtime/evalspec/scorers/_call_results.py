"""Finds the value in a tool's result that a framework has wrapped."""

from collections.abc import Iterable
from typing import Any

import msgspec

from evalspec.kinds import parse_embedded_json

_LONGEST_REPR = 100_000
_BLOCK_KEYS = frozenset({"type", "text", "annotations", "meta", "_meta", "id"})
_ENVELOPE_KEYS = frozenset({"content", "structuredContent", "isError", "meta", "_meta"})


def unwrapped(result: Any, wanted: Iterable[Any] = ()) -> Any:
    """Reads MCP's text blocks and Python's repr. A wrapper stays if it has the keys of a `wanted` result."""
    if type(result) is dict and "content" not in result and "text" not in result:
        return result
    is_envelope = (
        type(result) is dict and type(result.get("content")) is list and result.keys() <= _ENVELOPE_KEYS
    )
    if is_envelope or _is_text_block(result):
        if any(type(each) is dict and each.keys() <= result.keys() for each in wanted):
            return result
        if is_envelope:
            return result.get("structuredContent") or unwrapped(result["content"])
    blocks = result if type(result) is list else [result]
    if blocks and all(map(_is_text_block, blocks)):
        result = parse_embedded_json("".join(block["text"] for block in blocks))
    return _from_repr(result) if type(result) is str else result


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict or not block.keys() <= _BLOCK_KEYS:
        return False
    return block.get("type") in ("text", "input_text", "output_text") and type(block.get("text")) is str


def _from_repr(text: str) -> Any:
    if text.lstrip()[:1] not in ("{", "[") or len(text) > _LONGEST_REPR:
        return text
    import ast

    try:
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text.strip())))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text
