"""A model behind all three APIs that does as it is told: `lookup_order A1; cancel_order A1`."""

import json
from itertools import count

from support.model_apis import as_anthropic_message, as_response
from support.openai_server import calls, says
from support.server import Reply, Server

ANSWER = "All done."
_numbers = count()
_threads = {}
"""Anthropic's tool runner sends only what follows an earlier reply."""


class ObedientModel(Server):
    """Each reply takes 10 tokens in and 5 out."""

    def __init__(self):
        super().__init__(_answer)
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "not-a-real-key",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "not-a-real-key",
        }


def _answer(request):
    body, number = request.json, next(_numbers)
    earlier = _threads.get(body.get("thread", {}).get("previous_message_id"), [])
    _threads[f"msg_{number}"] = messages = earlier + (body.get("messages") or body["input"])
    reply = _reply(messages) | {"id": f"chat_{number}", "model": body["model"]}
    if request.path.startswith("/v1/responses"):
        response = as_response(reply, number)
        if not body.get("stream"):
            return response
        event = json.dumps({"type": "response.completed", "sequence_number": 0, "response": response})
        return Reply(f"data: {event}\n\n".encode(), headers={"Content-Type": "text/event-stream"})
    if request.path.startswith("/v1/messages"):
        return as_anthropic_message(reply, number)
    for call in reply["choices"][0]["message"].get("tool_calls", ()):
        call["id"] += f"-{number}"
    return reply


def _reply(messages):
    steps = []
    for message in messages:
        content = message.get("content")
        part = content[0] if isinstance(content, list) and content else {"text": content}
        if message.get("role") == "tool" or "output" in message or part.get("type") == "tool_result":
            steps = steps[1:]
        elif message.get("role") == "user":
            steps = [step.strip() for step in part["text"].split(";") if "_" in step]
    if not steps:
        return says(ANSWER)
    name, _, argument = steps[0].partition(" ")
    return calls((name, {"input" if name.startswith("ask_") else "order_id": argument} if argument else {}))
