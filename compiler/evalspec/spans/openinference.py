"""Spans in the OpenInference conventions."""

from typing import Any

from msgspec import UNSET

from evalspec.spans import model
from evalspec.spans.model import Message, ModelStep, Span, ToolRun, parsed

KIND = "openinference.span.kind"
_REDACTED = "__REDACTED__"
_TOKENS = ("prompt", "completion", "prompt_details.cache_read", "prompt_details.cache_write")


def is_model(span: Span) -> bool:
    return span.attributes.get(KIND) == "LLM"


def is_tool(span: Span) -> bool:
    """The span of a handoff names no tool. The model's reply has that call."""
    is_handoff = "tool.name" not in span.attributes and span.name.startswith("handoff")
    return span.attributes.get(KIND) == "TOOL" and not is_handoff


def model_step(span: Span) -> ModelStep:
    attributes = _shown(span)
    response = parsed(attributes.get("output.value"))
    response = response if type(response) is dict else {}
    outputs = _messages(attributes, "llm.output_messages.")
    counts = (attributes.get(f"llm.token_count.{name}") for name in _TOKENS)
    return ModelStep(
        span,
        _messages(attributes, "llm.input_messages."),
        _hosted_calls(response, outputs) + outputs,
        model.usage(attributes.get("llm.model_name"), *counts),
        response.get("id"),
    )


def tool_run(span: Span) -> ToolRun:
    attributes = _shown(span)
    run = ToolRun(
        span,
        str(attributes.get("tool.name") or span.name),
        attributes.get("tool.id") or attributes.get("tool_call.id"),
        parsed(attributes.get("input.value", UNSET)),
        model.tool_result(attributes.get("output.value", UNSET)),
        span.failure,
    )
    # LangChain's result is a whole message, or a command to its graph.
    match run.result:
        case {"type": "tool", "data": {"tool_call_id": _} as message} | ({"tool_call_id": _} as message):
            run.call_id, run.result = message["tool_call_id"], model.tool_result(message.get("content"))
            if message.get("status") == "error":
                run.failure = run.failure or ""
        case {"update": _, "goto": _}:
            run.result = UNSET
    return run


def _shown(span: Span) -> dict[str, Any]:
    return {key: value for key, value in span.attributes.items() if value != _REDACTED}


def _listed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The items of a list that is flattened to `PREFIX.0.name`."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        index, _, name = key[len(prefix) :].partition(".")
        if key.startswith(prefix) and index.isdecimal():
            items.setdefault(int(index), {})[name] = value
    return [items[index] for index in sorted(items)]


def _messages(attributes: dict[str, Any], prefix: str) -> list[Message]:
    messages = []
    for fields in _listed(attributes, prefix):
        parts = _listed(fields, "message.contents.")
        texts = (part.get("message_content.text") for part in parts if _is_text(part))
        text = fields.get("message.content") or "".join(map(str, filter(None, texts)))
        if "message.tool_call_id" in fields:
            messages.append(model.tool_message(fields["message.tool_call_id"], text))
            continue
        messages.append({"role": fields.get("message.role", "assistant"), "content": model.as_text(text)})
        calls = [
            model.tool_call(
                *(call.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments"))
            )
            for call in _listed(fields, "message.tool_calls.")
        ]
        if "message.function_call_name" in fields:
            arguments = fields.get("message.function_call_arguments_json")
            calls.append(model.tool_call(None, fields["message.function_call_name"], arguments))
        if calls:
            messages[-1]["tool_calls"] = calls
    return messages


def _is_text(part: dict[str, Any]) -> bool:
    return part.get("message_content.type") in (None, "text")


def _hosted_calls(response: dict[str, Any], listed: list[Message]) -> list[Message]:
    """The MCP calls that OpenAI made itself, which may be only in the raw response."""
    known = {call["id"] for message in listed for call in message.get("tool_calls", ())}
    messages: list[Message] = []
    for item in response["output"] if type(response.get("output")) is list else ():
        if type(item) is dict and item.get("type") == "mcp_call" and str(item.get("id")) not in known:
            call = model.tool_call(item.get("id"), item.get("name"), item.get("arguments"))
            messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
            messages.append(model.tool_message(item.get("id"), item.get("output") or item.get("error")))
    return messages
