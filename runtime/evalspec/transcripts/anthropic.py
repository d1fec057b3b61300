"""The content blocks of Anthropic's Messages API, beyond text, reasoning and media."""

from typing import Any

from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts.parts import result_of
from evalspec.transcripts.reading import Reading, Reply, failure_text

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_INERT = ("compaction", "container_upload")


def is_result(block: Any) -> bool:
    return type(block) is dict and str(block.get("type")).endswith("tool_result") and "tool_use_id" in block


def add_block(block: dict[str, Any], reply: Reply, reading: Reading) -> bool:
    """False for a block that is not Anthropic's."""
    kind = block.get("type")
    if kind in _CALLS:
        reply.ask(block.get("id"), block.get("name"), block.get("input", {}))
    elif is_result(block):
        call = dict(reply.calls).get(block["tool_use_id"])
        if call is None:
            # After `pause_turn`, a reply opens with the result of the call that ended the one before.
            add_result(block, reading)
        else:
            result, call.error = _outcome(block)
            call.result = parse_embedded_json(result)
    elif kind not in _INERT:
        return reading.lets_pass(block, reply)
    return True


def add_result(block: dict[str, Any], reading: Reading) -> None:
    reading.add_result(block["tool_use_id"], *_outcome(block))


def _outcome(block: dict[str, Any]) -> tuple[Any, str | None]:
    result = result_of(block.get("content", ""))
    if type(result) is dict and str(result.get("type")).endswith("_error"):
        return result, failure_text(result.get("error_message") or result.get("error_code"))
    return result, failure_text(result) if block.get("is_error") else None
