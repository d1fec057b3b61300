"""Providers that are models, as the options of a target or a judge that send the same request."""

import re
from typing import Any, NamedTuple

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.hosts import HOSTS, connection
from evalspec.importers.promptfoo.reader import RefusalError, text_of

_OTHER_ENDPOINTS = re.compile(
    r"(completion|assistant|image|video|realtime|moderation|transcription|agents?|live|tts|speech|chatkit)(:|$)"
    r"|codex(:|$|-sdk|-app|-desktop)|agents-api|claude-agent|claude-code|foundry"
)
_CONNECTION = ("apiKey", "apiKeyEnvar", "apiBaseUrl", "apiHost", "apiVersion", "headers", "organization")
_WITHOUT_EFFECT = (
    *("apiKeyRequired", "maxRetries", "showThinking", "stream", "keep_alive"),
    *("timeout", "timeoutMs", "deployment", "deploymentName"),
)
_SAMPLING = "temperature top_p seed stop presence_penalty frequency_penalty response_format"
_BODY = {
    "chat": f"{_SAMPLING} max_tokens max_completion_tokens reasoning_effort verbosity service_tier user",
    "responses": "temperature top_p max_output_tokens reasoning reasoning_effort response_format instructions"
    " verbosity service_tier user truncation max_tokens",
    "anthropic": "temperature top_p top_k max_tokens stop_sequences thinking service_tier metadata",
    "ollama": f"{_SAMPLING} num_predict max_tokens format",
    "google": "temperature topP maxOutputTokens stopSequences",
    "embedding": "",
}
_RENAMED = {
    "num_predict": "max_tokens",
    "maxOutputTokens": "max_tokens",
    "topP": "top_p",
    "stopSequences": "stop",
}
_REASONS = re.compile(r"(^|/|ft:)(o[134]|gpt-[56]|codex)")
_FIXED_SAMPLING = re.compile(r"claude-(opus-4-[789]|[a-z]+-[5-9])")


class Model(NamedTuple):
    api: str
    """`chat`, `responses`, `anthropic` or `embedding`."""
    name: str
    connection: dict[str, Any]
    body: dict[str, Any]
    parses_reply: bool = False


def is_model(identifier: str) -> bool:
    return identifier.partition(":")[0] in HOSTS


def read_model(conversion: Conversion, node: Node, config: dict[str, Node]) -> Model:
    """`node` is the provider's id."""
    vendor, _, name = node.value.partition(":")
    api = "anthropic" if vendor == "anthropic" else "chat"
    kind = re.match(r"(chat|messages|responses|embedding)s?(?::|$)", name)
    if kind:
        api, name = api if kind[1] in ("chat", "messages") else kind[1], name[kind.end() :]
    elif _OTHER_ENDPOINTS.match(name):
        raise RefusalError(node, f"`{node.value}` is no chat model", f"use `{vendor}:chat:MODEL`")
    if vendor == "anthropic" and api != "anthropic":
        # As a target of another API, it would send its key to OpenAI.
        raise RefusalError(node, f"Anthropic has no `{api}` API", "use `anthropic:messages:MODEL`")
    config = dict(config)
    configured = config.pop("model", None)
    name = name or (text_of(configured, "`model`") if configured else "")
    if not name or "{{" in name:
        raise RefusalError(node, f"`{node.value}` does not name its model", "write the model's name in it")
    if vendor == "google" or (vendor == "ollama" and not kind):
        conversion.reader.note(node, f"`{node.value}` is now asked through its Chat Completions endpoint.")
    dialect = vendor if vendor in _BODY and api == "chat" else api
    known = {
        *_BODY[dialect].split(),
        *_CONNECTION,
        *_WITHOUT_EFFECT,
        "passthrough",
        "extra_body",
        "omitDefaults",
    }
    for key in sorted(config.keys() - known):
        fix = "remove it, and after the import set it in the target's `body` if the API takes it"
        if key in ("tools", "functions", "tool_choice", "mcp"):
            fix = "remove it, and give the target `tools` after the import: evalspec runs the calls too"
        conversion.reader.refuse(config[key].label, f"`{key}` of `{node.value}` is not converted", fix)
    given = {key: _setting(conversion, config[key]) for key in config if key in _BODY[dialect].split()}
    omits_defaults = config["omitDefaults"].value if "omitDefaults" in config else vendor == "litellm"
    body = _body(dialect, name, given, has_defaults=not omits_defaults)
    for key in ("passthrough", "extra_body"):
        body |= _setting(conversion, config[key]) if key in config and config[key].entries else {}
    asked = given.get("response_format")
    parses = isinstance(asked, dict) and asked.get("type") == "json_schema"
    return Model(api, name, connection(conversion, node, name, config), body, parses)


def _setting(conversion: Conversion, node: Node) -> Any:
    node = conversion.reader.loaded(node)
    for _, each in node.walk():
        if isinstance(each.value, str) and "{{" in each.value:
            raise RefusalError(each, "a model's settings are the same for every row", "write the value")
    return conversion.templates(node)


def _body(dialect: str, model: str, given: dict[str, Any], *, has_defaults: bool) -> dict[str, Any]:
    """promptfoo sends defaults of its own, and leaves out what it takes the model to refuse."""
    if dialect == "anthropic":
        thinks = isinstance(given.get("thinking"), dict) and given["thinking"].get("type") != "disabled"
        body = {"temperature": 0, "max_tokens": 2048 if thinks else 1024} | given
        if _FIXED_SAMPLING.search(model):
            return _without(body, "temperature", "top_p", "top_k")
        return _without(body, "temperature") if thinks or "top_p" in body else body
    if dialect in ("ollama", "google", "embedding"):
        body = {_RENAMED.get(key, key): value for key, value in given.items() if key != "max_tokens"}
        shape = body.pop("format", None)
        if shape:
            schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": shape}}
            body["response_format"] = {"type": "json_object"} if shape == "json" else schema
        return body
    limit = "max_tokens" if dialect == "chat" else "max_output_tokens"
    if _REASONS.search(model):
        body = _without(given, "max_tokens", *(() if "gpt-6" in model else ("temperature",)))
    else:
        body = ({"temperature": 0, limit: 1024} if has_defaults else {}) | given
        body = _without(body, "max_completion_tokens", *(() if "gpt-oss" in model else ("reasoning_effort",)))
    return body if dialect == "chat" else _for_responses(_without(body, "max_tokens"))


def _for_responses(body: dict[str, Any]) -> dict[str, Any]:
    if "reasoning_effort" in body:
        body["reasoning"] = {"effort": body.pop("reasoning_effort")} | body.get("reasoning", {})
    text = {"verbosity": body.pop("verbosity")} if "verbosity" in body else {}
    shape = body.pop("response_format", None)
    if isinstance(shape, dict) and shape.get("type") == "json_schema":
        shape = {"name": "response_schema"} | _without(shape, "json_schema") | shape.get("json_schema", {})
        shape["strict"] = True
    text |= {"format": shape} if shape else {}
    return body | ({"text": text} if text else {})


def _without(body: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in body.items() if key not in keys}
