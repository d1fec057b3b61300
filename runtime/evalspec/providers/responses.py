"""OpenAI's Responses API, which orq's agents speak too."""

from typing import Any

from evalspec.providers.api import (
    Api,
    Body,
    Item,
    ShapeError,
    ToolRequest,
    ToolResult,
    answered_calls,
    objects_at,
)
from evalspec.transcripts.chat import assistant_text, read_call
from evalspec.transcripts.endings import why_not_completed
from evalspec.transcripts.parts import media_url, text_of
from evalspec.transcripts.reading import Message, to_text
from evalspec.transcripts.responses import is_for_the_caller


class Responses(Api):
    title = "the Responses API's"
    path = "responses"
    own_fields = ("model", "input", "instructions", "previous_response_id", "conversation", "background")

    def encode(self, messages: list[Message]) -> list[Item]:
        items: list[Item] = []
        for message, calls in zip(messages, answered_calls(messages), strict=True):
            role, content = message["role"], message.get("content")
            if role == "tool":
                items += self.tool_results([ToolResult(message.get("tool_call_id", ""), to_text(content))])
            elif role != "assistant":
                items.append({"role": role, "content": _content(content)})
            elif assistant_text(message):
                items.append({"role": role, "content": assistant_text(message)})
            for each in calls:
                call = read_call(each)
                function = {"name": call.name, "arguments": to_text(call.arguments or {})}
                items.append({"type": "function_call", "call_id": each["id"], **function})
        return items

    def body(self, items: list[Item], tools: list[dict[str, Any]], schema: dict[str, Any] | None) -> Body:
        # Nothing is stored at the provider, so reasoning must come to us and go back with each step.
        body: Body = {"input": items, "store": False, "include": ["reasoning.encrypted_content"]}
        match items:
            case [{"role": "system", "content": str(instructions)}, _, *_]:
                body |= {"instructions": instructions, "input": items[1:]}
        if tools:
            body["tools"] = [{"type": "function", "strict": False} | tool for tool in tools]
        if schema:
            body["text"] = {
                "format": {"type": "json_schema", "name": "verdict", "strict": True, "schema": schema}
            }
        return body

    def fallback(self, complaint: str) -> Body:
        is_refused = "ncrypted content is not supported" in complaint or '"include' in complaint
        return {"include": None} if is_refused else {}

    def read(self, reply: Body) -> tuple[Item, str | None]:
        if "status" not in reply:
            raise ShapeError("it has no `status`")
        output = objects_at(reply, "output") if reply.get("output") is not None else []
        unfinished = why_not_completed(reply)
        for item in output:
            if item.get("type") == "function_call":
                if type(item.get("name")) is not str or not item.get("call_id"):
                    raise ShapeError("a function call has no `name` or no `call_id`")
            elif is_for_the_caller(item) and not _has_output(item, output):
                unfinished = unfinished or f"asks for a `{item['type']}`, and evalspec runs only functions"
        return {"output": output}, unfinished

    def has_refused(self, said: Item) -> bool:
        parts = (part for item in said["output"] for part in item.get("content") or ())
        return any(type(part) is dict and part.get("type") == "refusal" for part in parts)

    def items(self, said: Item) -> list[Item]:
        return list(said["output"])

    def tool_requests(self, said: Item) -> list[ToolRequest]:
        return [
            ToolRequest(item["call_id"], item["name"], item.get("arguments") or {})
            for item in said["output"]
            if item.get("type") == "function_call" and not _has_output(item, said["output"])
        ]

    def tool_results(self, results: list[ToolResult]) -> list[Item]:
        return [
            {"type": "function_call_output", "call_id": result.id, "output": _content(result.content)}
            for result in results
        ]


def _has_output(call: Item, items: list[Item]) -> bool:
    """Then the provider has run it."""
    others = (item for item in items if not is_for_the_caller(item))
    return bool(call.get("call_id")) and any(item.get("call_id") == call["call_id"] for item in others)


def _content(content: Any) -> Any:
    return [_part(part) for part in content] if type(content) is list else content


def _part(part: Any) -> Any:
    text, url = text_of(part), media_url(part)
    if text is not None:
        return {"type": "input_text", "text": text}
    if url is None:
        return {"type": "input_file", **part["file"]} if type(part.get("file")) is dict else part
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": url, "detail": part["image_url"].get("detail", "auto")}
    if url.startswith("data:"):
        return {"type": "input_file", "filename": "document.pdf", **part["file"]}
    return {"type": "input_file", "file_url": url}
