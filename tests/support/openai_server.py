"""An OpenAI-compatible server on loopback. The official package's types check both sides of each exchange."""

import json
from collections.abc import Iterator

from openai.types import CreateEmbeddingResponse, EmbeddingCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from support.server import Reply, Server

_REQUESTS = {
    "/v1/chat/completions": TypeAdapter(CompletionCreateParamsNonStreaming),
    "/v1/embeddings": TypeAdapter(EmbeddingCreateParams),
}
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def says(content, finish_reason="stop", usage=USAGE, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, "refusal": None, "annotations": [], **message},
    }
    reply = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return ChatCompletion.model_validate(reply | {"usage": usage}).to_dict()


def calls(*named):
    """Each call is a name and its arguments: a mapping, or the text to send in their place."""
    tool_calls = [
        {
            "id": f"call-{index}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for index, (name, given) in enumerate(named)
    ]
    return says(None, "tool_calls", tool_calls=tool_calls)


def verdict(value, reason="because"):
    return says(json.dumps({"reason": reason, "verdict": value}))


def embeds(*vectors):
    data = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(vectors)]
    reply = {"object": "list", "model": "m", "data": data, "usage": {"prompt_tokens": 4, "total_tokens": 4}}
    return CreateEmbeddingResponse.model_validate(reply).to_dict()


def in_turn(*replies):
    """A model that gives these replies in order, and then repeats the last."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class OpenAIServer(Server):
    """`model(body)` returns text, a value from the functions above, or a `Reply`."""

    def __init__(self, model):
        super().__init__(self._answer)
        self.model = model
        self.base_url = f"{self.url}/v1"
        self.rejected = []

    @property
    def bodies(self):
        return [request.json for request in self.requests]

    def _answer(self, request):
        body = request.json
        if problem := _problem(request.path.partition("?")[0], body):
            self.rejected.append(problem)
            return Reply({"error": {"message": problem}}, 400)
        reply = self.model(body)
        return says(reply) if isinstance(reply, str) else reply

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert not self.rejected


def _problem(path, body):
    try:
        # The types drop the keys that they do not know, so anything unofficial shows as a difference.
        if _exhausted(_REQUESTS[path].validate_python(body)) != body:
            return f"unknown fields in {body}"
    except ValidationError as error:
        return str(error)
    waiting = set()
    for message in body.get("messages", []):
        if message["role"] == "tool":
            waiting.discard(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls", [])}
    return f"no tool message answers {waiting}" if waiting else None


def _exhausted(value):
    """Pydantic checks an `Iterable` field only as it is read."""
    if isinstance(value, dict):
        return {key: _exhausted(each) for key, each in value.items()}
    return [_exhausted(each) for each in value] if isinstance(value, list | Iterator) else value
