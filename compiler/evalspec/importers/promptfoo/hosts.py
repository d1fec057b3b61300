"""Where promptfoo sends a model's requests, and with which key."""

import os
from typing import Any, NamedTuple

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.reader import text_of


class Host(NamedTuple):
    url: str
    """Empty where the target knows it."""
    keys: tuple[str, ...]
    url_variables: tuple[str, ...] = ()
    """In promptfoo's order. One that ends in `_HOST` holds no scheme and no path."""
    needs_key: bool = True


_AZURE = Host(
    "https://{{ env.AZURE_API_HOST }}",
    ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
    (
        "AZURE_API_BASE_URL",
        "AZURE_OPENAI_API_BASE_URL",
        "AZURE_OPENAI_BASE_URL",
        "AZURE_API_HOST",
        "AZURE_OPENAI_API_HOST",
    ),
)
HOSTS = {
    "openai": Host("", ("OPENAI_API_KEY",), ("OPENAI_API_HOST", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL")),
    "anthropic": Host("", ("ANTHROPIC_API_KEY",), ("ANTHROPIC_BASE_URL",)),
    "azure": _AZURE,
    "azureopenai": _AZURE,
    "openrouter": Host("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "groq": Host("https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "deepseek": Host("https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "togetherai": Host("https://api.together.xyz/v1", ("TOGETHER_API_KEY",)),
    "xai": Host("https://api.x.ai/v1", ("XAI_API_KEY",), ("XAI_API_BASE_URL",)),
    "cerebras": Host("https://api.cerebras.ai/v1", ("CEREBRAS_API_KEY",)),
    "perplexity": Host("https://api.perplexity.ai", ("PERPLEXITY_API_KEY",)),
    "mistral": Host(
        "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), ("MISTRAL_API_HOST", "MISTRAL_API_BASE_URL")
    ),
    "fireworks": Host(
        "https://api.fireworks.ai/inference/v1", ("FIREWORKS_API_KEY",), ("FIREWORKS_API_BASE_URL",)
    ),
    "google": Host(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY", "PALM_API_KEY"),
        ("GOOGLE_API_HOST", "PALM_API_HOST", "GOOGLE_API_BASE_URL"),
    ),
    "litellm": Host(
        "{{ env.LITELLM_API_BASE | default('http://localhost:4000') }}",
        ("LITELLM_API_KEY",),
        ("LITELLM_API_BASE",),
        needs_key=False,
    ),
    "ollama": Host(
        "{{ env.OLLAMA_BASE_URL | default('http://localhost:11434') }}",
        ("OLLAMA_API_KEY",),
        ("OLLAMA_BASE_URL",),
        needs_key=False,
    ),
}
URL_VARIABLES = {name for host in HOSTS.values() for name in host.url_variables}
_READ_BY_THE_SUITE = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "LITELLM_API_BASE", "OLLAMA_BASE_URL")


def connection(conversion: Conversion, node: Node, model: str, config: dict[str, Node]) -> dict[str, Any]:
    """The options `base_url`, `api_key` and `headers`. `node` is the provider's id."""
    vendor = node.value.partition(":")[0]
    host = HOSTS[vendor]
    url = _url(conversion, vendor, config).rstrip("/")
    key = _key(conversion, host, url, config)
    headers = conversion.templates(config["headers"], sees_env=True) if "headers" in config else {}
    if "organization" in config:
        headers["OpenAI-Organization"] = _text(conversion, config, "organization")
    if vendor == "ollama":
        url = url.removesuffix("/v1") + "/v1"
    elif vendor == "google":
        url = url.removesuffix("/v1beta/openai") + "/v1beta/openai"
    elif host is _AZURE:
        version = _text(conversion, config, "apiVersion") or "2024-12-01-preview"
        path = "v1" if ":responses:" in node.value else f"deployments/{model}?api-version={version}"
        url = f"{url}/openai/{path}"
        headers, key = headers | ({"api-key": key} if key else {}), ""
    options = {"base_url": url, "api_key": key, "headers": headers}
    return {name: value for name, value in options.items() if value}


def _url(conversion: Conversion, vendor: str, config: dict[str, Node]) -> str:
    host = HOSTS[vendor]
    if "apiHost" in config:
        return _url_of_host(vendor, _text(conversion, config, "apiHost"))
    if "apiBaseUrl" in config and config["apiBaseUrl"].value:
        return _text(conversion, config, "apiBaseUrl")
    variable = _first_set(conversion, host.url_variables)
    if variable in conversion.env:
        url = _text(conversion, conversion.env, variable)
    elif variable and variable not in _READ_BY_THE_SUITE:
        # The key is meant for that server, and must not go to the vendor's.
        url = _reference(variable)
    else:
        return host.url
    return _url_of_host(vendor, url) if variable.endswith("_HOST") else url


def _url_of_host(vendor: str, name: str) -> str:
    root = name if "://" in name else f"https://{name}"
    return root if vendor in ("azure", "azureopenai", "google") else f"{root}/v1"


def _key(conversion: Conversion, host: Host, url: str, config: dict[str, Node]) -> str:
    usual = _first_set(conversion, host.keys) or host.keys[0]
    # Under the usual name, the vendor's key that is set already would go to that server.
    is_other_server = url != host.url and host is not _AZURE
    key = _text(conversion, config, "apiKey", "CUSTOM_API_KEY" if is_other_server else usual)
    if not key and "apiKeyEnvar" in config:
        key = _reference(text_of(config["apiKeyEnvar"], "`apiKeyEnvar`"))
    if not url:
        # The target reads its vendor's usual variable unasked.
        return "" if key == _reference(usual) else key
    is_waived = "apiKeyRequired" in config and config["apiKeyRequired"].value is False
    if key or (is_waived and is_other_server):
        return key
    return _reference(usual if host.needs_key and not is_waived else f"{usual} | default('')")


def _first_set(conversion: Conversion, names: tuple[str, ...]) -> str:
    """The config's `env` comes before the environment."""
    in_config = [name for name in names if name in conversion.env and conversion.env[name].value]
    in_environment = [name for name in names if os.environ.get(name)]
    return next(iter(in_config + in_environment), "")


def _text(conversion: Conversion, options: dict[str, Node], name: str, secret_name: str = "") -> str:
    if name not in options:
        return ""
    return str(conversion.templates(options[name], secret_name or name, sees_env=True))


def _reference(variable: str) -> str:
    return f"{{{{ env.{variable} }}}}"
