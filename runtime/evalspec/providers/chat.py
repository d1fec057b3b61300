"""Chat Completions, with the habits of the servers that copy it."""

from typing import Any

from evalspec.providers.api import Api, Body, Item, ShapeError, ToolRequest, ToolResult, objects_at
from evalspec.transcripts.endings import finish_reason, why_unfinished
from evalspec.transcripts.reading import Message, to_text


class Chat(Api):
    title = "OpenAI's"
    path = "chat/completions"
    own_fields = ("model", "messages", "tools", "functions")
    adds_items = False

    def encode(self, messages: list[Message]) -> list[Item]:
        return list(messages)

    def body(self, items: list[Item], tools: list[dict[str, Any]], schema: dict[str, Any] | None) -> Body:
        body: Body = {"messages": items}
        if tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in tools]
        if schema:
            described = {"name": "verdict", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return body

    def fallback(self, complaint: str) -> Body:
        # The judge's instructions describe the JSON too.
        refuses_schema = "response_format" in complaint or "json_schema" in complaint
        return {"response_format": {"type": "json_object"}} if refuses_schema else {}

    def read(self, reply: Body) -> tuple[Item, str | None]:
        choices = objects_at(reply, "choices")
        if not choices:
            raise ShapeError("`choices` is empty")
        received, reason = choices[0].get("message"), finish_reason(choices[0])
        unfinished = why_unfinished(reason)
        if type(received) is not dict and not unfinished:
            raise ShapeError("the choice has no `message`")
        message = _assistant_message(received if type(received) is dict else {})
        if reason == "tool_calls" and not (message["content"] or "tool_calls" in message):
            unfinished = "stopped to call a tool, and holds no call"
        return message, unfinished

    def has_refused(self, said: Item) -> bool:
        return "refusal" in said

    def tool_requests(self, said: Item) -> list[ToolRequest]:
        calls = said.get("tool_calls", ())
        return [
            ToolRequest(each["id"], each["function"]["name"], each["function"]["arguments"]) for each in calls
        ]

    def tool_results(self, results: list[ToolResult]) -> list[Item]:
        """A tool's message holds only text, so a result with media follows in a message of the user."""
        items: list[Item] = []
        attached: list[dict[str, Any]] = []
        for result in results:
            content = result.content
            if isinstance(content, list):
                attached += [{"type": "text", "text": f"The result of the call {result.id}:"}, *content]
                content = "The result is in the next message."
            items.append({"role": "tool", "tool_call_id": result.id, "content": content})
        return [*items, {"role": "user", "content": attached}] if attached else items


def _assistant_message(received: Message) -> Message:
    # Fields that we do not know stay: some providers need their reasoning back on the next step.
    message: Message = {"role": "assistant", "content": ""}
    message |= {key: each for key, each in received.items() if key != "role" and not _is_empty(each)}
    message.pop("annotations", None)
    if received.get("reasoning_content") == "":
        # DeepSeek refuses the next step without it.
        message["reasoning_content"] = ""
    if "function_call" in message:
        message.setdefault("tool_calls", [{"function": message.pop("function_call")}])
    if "tool_calls" in message:
        try:
            message["tool_calls"] = [_tool_call(*each) for each in enumerate(message["tool_calls"])]
        except (KeyError, TypeError, AttributeError):
            raise ShapeError("its `tool_calls` are not function calls") from None
        message["content"] = message["content"] or None
    return message


def _is_empty(value: Any) -> bool:
    """Snowflake fills the fields that it does not use with objects of empty values."""
    return not any(value.values()) if type(value) is dict else not value


def _tool_call(index: int, call: dict[str, Any]) -> dict[str, Any]:
    """Compatible servers may leave out the id, or send the arguments as an object or as nothing."""
    arguments = to_text(call["function"].get("arguments") or "{}")
    function = {"name": str(call["function"]["name"]), "arguments": arguments}
    return call | {"id": call.get("id") or f"call_{index}", "type": "function", "function": function}
