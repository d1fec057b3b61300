"""Spans in OpenTelemetry's own conventions for generative AI and MCP."""

from typing import Any

from msgspec import UNSET

from evalspec.spans import model
from evalspec.spans.model import Message, ModelStep, Span, ToolRun, TraceError, parsed

_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_CACHE_READ = ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.details.cache_read_tokens")
_CACHE_WRITE = ("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.details.cache_write_tokens")
_MODEL = ("gen_ai.response.model", "gen_ai.request.model")
# The later names are those of Pydantic AI's format 2 and of Anthropic's SDK.
_ARGUMENTS = ("gen_ai.tool.call.arguments", "tool_arguments")
_RESULT = ("gen_ai.tool.call.result", "tool_response", "anthropic.tool_result.content")


def is_model(span: Span) -> bool:
    operation = span.attributes.get("gen_ai.operation.name")
    if operation is None:
        return "gen_ai.request.model" in span.attributes and _first(span, _OUTPUT_TOKENS) is not None
    return operation in _MODEL_OPERATIONS


def is_tool(span: Span) -> bool:
    return is_mcp(span) or "gen_ai.tool.name" in span.attributes or _operation(span) == "execute_tool"


def is_mcp(span: Span) -> bool:
    return span.attributes.get("mcp.method.name") == "tools/call"


def model_step(span: Span) -> ModelStep:
    counts = (_MODEL, _INPUT_TOKENS, _OUTPUT_TOKENS, _CACHE_READ, _CACHE_WRITE)
    return ModelStep(
        span,
        _messages(span, "gen_ai.input.messages"),
        _messages(span, "gen_ai.output.messages"),
        model.usage(*(_first(span, keys) for keys in counts)),
        span.attributes.get("gen_ai.response.id"),
    )


def tool_run(span: Span) -> ToolRun:
    return ToolRun(
        span,
        str(span.attributes.get("gen_ai.tool.name") or span.name.rpartition(" ")[2]),
        span.attributes.get("gen_ai.tool.call.id"),
        parsed(_first(span, _ARGUMENTS, UNSET)),
        model.tool_result(_first(span, _RESULT, UNSET)),
        span.failure,
    )


def _operation(span: Span) -> Any:
    return span.attributes.get("gen_ai.operation.name")


def _first(span: Span, keys: tuple[str, ...], default: Any = None) -> Any:
    return next((span.attributes[key] for key in keys if key in span.attributes), default)


def _messages(span: Span, key: str) -> list[Message]:
    messages = parsed(span.attributes.get(key, []))
    try:
        return [each for message in messages for each in _chat_messages(message)]
    except (AttributeError, KeyError, TypeError):
        raise TraceError(
            f"`{key}` of the span `{span.name}` is no list of messages with parts. "
            "If it is cut short, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT."
        ) from None


def _chat_messages(message: Message) -> list[Message]:
    text, calls, results = "", [], []
    for part in message["parts"]:
        kind = str(part.get("type"))
        if kind == "text":
            text += part.get("content") or ""
        elif kind.endswith("tool_call_response"):
            result = next((part[key] for key in ("response", "result", kind) if key in part), None)
            results.append(model.tool_message(part.get("id"), result))
        elif kind.endswith("tool_call") or "name" in part:
            arguments = next((part[key] for key in ("arguments", "input", kind) if key in part), None)
            calls.append(model.tool_call(part.get("id"), part["name"], arguments))
    own = {"role": message["role"], "content": text} | ({"tool_calls": calls} if calls else {})
    if calls:
        return [own, *results]
    return [*results, own] if text or not results else results
