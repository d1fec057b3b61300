"""Providers that are models, as the options of a target or a judge that send the same request."""

import re
from typing import Any, NamedTuple

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.reader import RefusalError, text_of

_HOSTS = {
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "fireworks": ("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "perplexity": ("https://api.perplexity.ai", "PERPLEXITY_API_KEY"),
    "google": ("https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"),
    "litellm": ("http://localhost:4000", "LITELLM_API_KEY"),
}
_VENDORS = {*_HOSTS, "openai", "anthropic", "ollama", "azure", "azureopenai"}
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
BASE_URL_VARIABLES = {
    "openai": ("OPENAI_API_BASE_URL", "OPENAI_BASE_URL"),
    "anthropic": ("ANTHROPIC_BASE_URL",),
    "ollama": ("OLLAMA_BASE_URL",),
}


class Model(NamedTuple):
    api: str
    """`chat`, `responses`, `anthropic` or `embedding`."""
    name: str
    connection: dict[str, Any]
    body: dict[str, Any]
    parses_reply: bool = False


def is_model(identifier: str) -> bool:
    return identifier.partition(":")[0] in _VENDORS


def read_model(conversion: Conversion, node: Node, config: dict[str, Node]) -> Model:
    """`node` is the provider's id."""
    vendor, _, name = node.value.partition(":")
    api = "anthropic" if vendor == "anthropic" else "chat"
    kind = re.match(r"(chat|messages|responses|embedding)s?(?::|$)", name)
    if kind:
        api, name = api if kind[1] in ("chat", "messages") else kind[1], name[kind.end() :]
    elif _OTHER_ENDPOINTS.match(name):
        raise RefusalError(node, f"`{node.value}` is no chat model", f"use `{vendor}:chat:MODEL`")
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
    has_defaults = not ("omitDefaults" in config and config["omitDefaults"].value)
    body = _body(dialect, name, given, has_defaults=has_defaults)
    for key in ("passthrough", "extra_body"):
        body |= _setting(conversion, config[key]) if key in config and config[key].entries else {}
    asked = given.get("response_format")
    parses = isinstance(asked, dict) and asked.get("type") == "json_schema"
    return Model(api, name, _connection(conversion, node, vendor, name, config), body, parses)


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


def _connection(
    conversion: Conversion, node: Node, vendor: str, model: str, config: dict[str, Node]
) -> dict[str, Any]:
    def text(key: str, secret_name: str = "") -> str:
        if key not in config:
            return ""
        return str(conversion.templates(config[key], secret_name or key, sees_env=True))

    is_azure = vendor.startswith("azure")
    usual_url, usual_key = _HOSTS.get(vendor, ("", f"{'AZURE' if is_azure else vendor.upper()}_API_KEY"))
    from_env = [conversion.env[name] for name in BASE_URL_VARIABLES.get(vendor, ()) if name in conversion.env]
    url = text("apiBaseUrl") or (conversion.templates(from_env[0], sees_env=True) if from_env else usual_url)
    if "apiHost" in config:
        host = text("apiHost")
        url = (host if "://" in host else f"https://{host}") + ("" if is_azure else "/v1")
    url = url.rstrip("/")
    key = text("apiKey", "CUSTOM_API_KEY" if url and not (usual_url or is_azure) else usual_key)
    if not key and "apiKeyEnvar" in config:
        key = f"{{{{ env.{text_of(config['apiKeyEnvar'], '`apiKeyEnvar`')} }}}}"
    needs_key = not ("apiKeyRequired" in config and config["apiKeyRequired"].value is False)
    if not key and (url or is_azure) and needs_key and vendor != "ollama":
        key = f"{{{{ env.{usual_key} }}}}"
    headers = conversion.templates(config["headers"], sees_env=True) if "headers" in config else {}
    if "organization" in config:
        headers["OpenAI-Organization"] = text("organization")
    if vendor == "ollama":
        url = (url or "{{ env.OLLAMA_BASE_URL | default('http://localhost:11434') }}").removesuffix(
            "/v1"
        ) + "/v1"
    elif is_azure:
        version = text("apiVersion") or "2024-12-01-preview"
        path = "v1" if ":responses:" in node.value else f"deployments/{model}?api-version={version}"
        url = f"{url or 'https://{{ env.AZURE_API_HOST }}'}/openai/{path}"
        headers, key = headers | ({"api-key": key} if key else {}), ""
    elif not url and key == f"{{{{ env.{usual_key} }}}}":
        key = ""
    return {
        name: value for name, value in (("base_url", url), ("api_key", key), ("headers", headers)) if value
    }
