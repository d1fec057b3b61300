"""A model on loopback that speaks Chat Completions, Responses and Anthropic Messages.

Replies are scripted once, in the chat shape, and go out in the API of the request. The vendors' own types
check both sides of each exchange.
"""

import json
from collections.abc import Iterator
from itertools import count

from openai.types import CreateEmbeddingResponse, EmbeddingCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from support import model_apis
from support.server import Reply, Server

_REQUESTS = {
    "/v1/chat/completions": TypeAdapter(CompletionCreateParamsNonStreaming),
    "/v1/embeddings": TypeAdapter(EmbeddingCreateParams),
}
_TRANSLATIONS = {"/v1/responses": model_apis.as_response, "/v1/messages": model_apis.as_anthropic_message}
_RULES = {"/v1/responses": model_apis.responses_problem, "/v1/messages": model_apis.anthropic_problem}
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def says(content, finish_reason="stop", usage=USAGE, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, "refusal": None, "annotations": [], **message},
    }
    reply = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return ChatCompletion.model_validate(reply | {"usage": usage}).to_dict()


def calls(*named, **message):
    """Each call is a name and its arguments: a mapping, or the text to send in their place."""
    tool_calls = [
        {
            "id": f"call-{index}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for index, (name, given) in enumerate(named)
    ]
    return says(None, "tool_calls", tool_calls=tool_calls, **message)


def verdict(value, reason="because"):
    return says(json.dumps({"reason": reason, "verdict": value}))


def embeds(*vectors):
    data = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(vectors)]
    reply = {"object": "list", "model": "m", "data": data, "usage": {"prompt_tokens": 4, "total_tokens": 4}}
    return CreateEmbeddingResponse.model_validate(reply).to_dict()


def model_target(api):
    kind = {"type": "anthropic"} if api == "anthropic" else {"type": "openai", "api": api}
    return kind | {"model": "m"}


def in_turn(*replies):
    """A model that gives these replies in order, and then repeats the last."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class OpenAIServer(Server):
    """`model(body)` returns text, a value from the functions above, or a `Reply`.

    `reasoning_content=` gives a reply reasoning, which must come back unchanged. `url` is Anthropic's base
    URL. Without `strict`, a request may have fields that the vendor's types do not know.
    """

    def __init__(self, model, strict=True):
        super().__init__(self._answer)
        self.strict = strict
        self._numbers = count(1)
        self.model = model
        self.base_url = f"{self.url}/v1"
        self.rejected = []

    @property
    def bodies(self):
        return [request.json for request in self.requests]

    def _answer(self, request):
        body, path = request.json, request.path.partition("?")[0]
        problem = _misfit(path, body, self.strict) or _RULES.get(path, _chat_problem)(body)
        if path == "/v1/messages" and "anthropic-version" not in request.headers:
            problem = "the header anthropic-version is required"
        if problem:
            self.rejected.append(problem)
            return Reply({"error": {"message": problem}}, 400)
        reply = self.model(body)
        reply = says(reply) if isinstance(reply, str) else reply
        if path in _TRANSLATIONS and isinstance(reply, dict) and "choices" in reply:
            return _TRANSLATIONS[path](reply, next(self._numbers))
        return reply

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert not self.rejected


def _misfit(path, body, strict):
    try:
        known = _exhausted((_REQUESTS.get(path) or model_apis.request_type(path)).validate_python(body))
    except ValidationError as error:
        return str(error)
    if path == "/v1/chat/completions":
        # The servers that send reasoning want it back, though OpenAI has no such field.
        messages = [
            {key: each[key] for key in each if key != "reasoning_content"} for each in body["messages"]
        ]
        body = body | {"messages": messages}
    # The types drop the keys that they do not know, so anything unofficial shows as a difference.
    return f"unknown fields in {body}" if strict and known != body else None


def _chat_problem(body):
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
