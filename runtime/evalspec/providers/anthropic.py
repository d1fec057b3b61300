"""Anthropic's Messages API."""

from typing import Any

from evalspec.providers.api import (
    Api,
    Body,
    Item,
    ShapeError,
    ToolRequest,
    ToolResult,
    Vendor,
    answered_calls,
    objects_at,
)
from evalspec.services.excerpts import head
from evalspec.transcripts.chat import assistant_text, read_call
from evalspec.transcripts.endings import why_unfinished
from evalspec.transcripts.parts import media_url
from evalspec.transcripts.reading import Message, to_text

_MAX_TOKENS = 4096
_SYSTEM_ROLES = ("system", "developer")


class Anthropic(Api):
    title = "Anthropic's"
    vendor = Vendor(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        key_header="x-api-key",
        token_variable="ANTHROPIC_AUTH_TOKEN",
        headers=(("anthropic-version", "2023-06-01"),),
    )
    path = "v1/messages"
    own_fields = ("model", "messages", "system")

    def encode(self, messages: list[Message]) -> list[Item]:
        items: list[Item] = []
        results: list[ToolResult] = []
        for message, calls in zip(messages, answered_calls(messages), strict=True):
            role, content = message["role"], message.get("content")
            if role == "tool":
                results.append(ToolResult(message.get("tool_call_id", ""), to_text(content)))
                continue
            items += self.tool_results(results)
            results = []
            if role != "assistant":
                items.append({"role": role, "content": _content(content)})
                continue
            # Blank text is refused.
            text = (assistant_text(message) or "").strip()
            blocks = ([{"type": "text", "text": text}] if text else []) + [_tool_use(each) for each in calls]
            if blocks:
                items.append({"role": role, "content": blocks})
        return items + self.tool_results(results)

    def body(self, items: list[Item], tools: list[dict[str, Any]], schema: dict[str, Any] | None) -> Body:
        turns = [item for item in items if item["role"] not in _SYSTEM_ROLES and item["content"] != []]
        body: Body = {"messages": turns, "max_tokens": _MAX_TOKENS}
        system = [item["content"] for item in items if item["role"] in _SYSTEM_ROLES and item["content"]]
        if len(system) == 1:
            body["system"] = system[0]
        elif system:
            body["system"] = [block for content in system for block in _blocks(content)]
        if tools:
            body["tools"] = [_tool(tool) for tool in tools]
        if schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def read(self, reply: Body) -> tuple[Item, str | None]:
        said = {"role": "assistant", "content": objects_at(reply, "content")}
        if not reply.get("stop_reason"):
            raise ShapeError("it has no `stop_reason`")
        if any(
            each.get("type") == "tool_use" and not each.keys() >= {"id", "name"} for each in reply["content"]
        ):
            raise ShapeError("a tool call has no `name` or no `id`")
        unfinished = why_unfinished(reply["stop_reason"])
        if unfinished and reply.get("stop_details"):
            unfinished += f" ({head(to_text(reply['stop_details']))})"
        return said, unfinished

    def is_paused(self, reply: Body) -> bool:
        return reply.get("stop_reason") == "pause_turn"

    def tool_requests(self, said: Item) -> list[ToolRequest]:
        blocks = (block for block in said["content"] if block.get("type") == "tool_use")
        return [ToolRequest(block["id"], block["name"], block.get("input", {})) for block in blocks]

    def tool_results(self, results: list[ToolResult]) -> list[Item]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": call_id,
                "content": _content(content),
                "is_error": has_failed,
            }
            for call_id, content, has_failed in results
        ]
        return [{"role": "user", "content": blocks}] if blocks else []


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    described = {key: each for key, each in tool.items() if key != "parameters"}
    return described | {"input_schema": {"type": "object"} | tool["parameters"]}


def _tool_use(written: dict[str, Any]) -> dict[str, Any]:
    call = read_call(written)
    arguments = call.arguments if type(call.arguments) is dict else {}
    return {"type": "tool_use", "id": written["id"], "name": call.name, "input": arguments}


def _blocks(content: Any) -> list[Any]:
    return content if type(content) is list else [{"type": "text", "text": content}]


def _content(content: Any) -> Any:
    return [_block(part) for part in content] if type(content) is list else content


def _block(part: Any) -> Any:
    url = media_url(part)
    if url is None:
        return part
    source = {"type": "url", "url": url}
    if url.startswith("data:"):
        media_type, _, data = url.removeprefix("data:").partition(";base64,")
        source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image" if part["type"] == "image_url" else "document", "source": source}
