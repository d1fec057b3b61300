"""Reads tokens and cost in the words of each API and framework."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from evalspec.errors import RowError
from evalspec.results import Metered, Usage, whole_usage
from evalspec.services.embedded_json import parse_embedded_json

_INPUT = (
    "prompt_tokens",
    "input_tokens",
    "request_tokens",
    "promptTokens",
    "inputTokens",
    "promptTokenCount",
    "prompt_token_count",
    "prompt_eval_count",
)
_OUTPUT = (
    "completion_tokens",
    "output_tokens",
    "response_tokens",
    "completionTokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "eval_count",
)
_TOTAL = ("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")
_COST = ("cost", "total_cost")
_KNOWN = frozenset(_INPUT + _OUTPUT + _TOTAL + _COST)
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
# Anthropic and Bedrock count these beside the input. Everyone else counts the cache within it.
_READ_BESIDE = ("cache_read_input_tokens", "cacheReadInputTokens")
_WRITE_BESIDE = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_READ = (
    *_READ_BESIDE,
    "cached_tokens",
    "cached_input_tokens",
    "cachedInputTokens",
    "cache_read_tokens",
    "cache_read",
    "prompt_cache_hit_tokens",
    "num_cached_tokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
)
_WRITE = (*_WRITE_BESIDE, "cache_write_tokens", "cache_creation_tokens", "cache_creation")
_WRITE_1H = ("ephemeral_1h_input_tokens", "cache_write_1h_tokens")


def read_usage(value: Any, *models: Any) -> list[Metered]:
    """One part, and one more for each side request that the provider bills apart."""
    usage = parse_embedded_json(value)
    if type(usage) is not dict or (_KNOWN.isdisjoint(usage) and usage.keys() - {"model"}):
        raise RowError(
            f"the target's `usage` is {value!r:.80}. Give input_tokens, output_tokens or cost in it."
        )
    names = [usage["model"]] if usage.get("model") else models
    parts = [_metered(usage, tuple(dict.fromkeys(name for name in names if name and type(name) is str)))]
    iterations = usage.get("iterations")
    for iteration in iterations if type(iterations) is list else ():
        if type(iteration) is dict and iteration.get("type", "message") != "message":
            parts += read_usage(iteration, *names)
    return parts


def reply_usage(value: Any, *models: Any) -> list[Metered]:
    """For a model's reply, which always uses tokens: none at all means that nobody counted."""
    if type(value) is dict and not _KNOWN.isdisjoint(value):
        parts = read_usage(value, *models)
        if parts[0].input_tokens or parts[0].output_tokens or parts[0].cost:
            return parts
    return [Metered()]


def reported_usage(parts: Sequence[Metered]) -> Usage | None:
    """The sum, without any computed cost."""
    usage = whole_usage([Usage(part.input_tokens, part.output_tokens, part.cost) for part in parts])
    return None if usage == Usage() else usage


def as_metered(usage: Usage | None) -> Metered:
    return Metered(usage.input_tokens, usage.output_tokens, usage.cost) if usage else Metered()


def needs_price(parts: Sequence[Metered]) -> bool:
    return any(part.models and part.cost is None for part in parts)


def model_named(parts: Sequence[Metered]) -> str | None:
    """The first that has no price of the provider's or of the table's."""
    lacking = (part for part in parts if part.cost is None and part.listed_cost is None)
    return next((name for part in lacking for name in part.models), None)


def measure(value: Any, field: str) -> Any:
    if type(value) not in (int, float) or not isfinite(value) or value < 0:
        raise RowError(f"the target's `{field}` is {value!r:.80}. It must be a number, 0 or more.")
    return value


def _metered(usage: dict[str, Any], models: tuple[str, ...]) -> Metered:
    inputs, outputs, total = _tokens(usage, _INPUT), _tokens(usage, _OUTPUT), _tokens(usage, _TOTAL)
    details = dict(usage)
    for key in ("cache_creation", *_DETAILS):
        if type(usage.get(key)) is dict:
            details |= details.pop(key)
    read, write, write_1h = _detail(details, _READ), _detail(details, _WRITE), _detail(details, _WRITE_1H)
    if inputs is not None:
        beside = _detail(usage, _READ_BESIDE) + _detail(usage, _WRITE_BESIDE)
        # A gateway that translates Anthropic's usage adds the cache in, and keeps its fields too.
        is_translated = "prompt_tokens" in usage or total == inputs + (outputs or 0)
        if not is_translated or inputs < beside:
            inputs += beside
        if total is not None:
            # Gemini and xAI leave reasoning out of the completion, and embeddings have none.
            outputs = max(outputs or 0, total - inputs)
    return Metered(inputs, outputs, _cost(usage), read, max(write, write_1h), write_1h, models)


def _tokens(usage: dict[str, Any], keys: Sequence[str]) -> int | None:
    for key in keys:
        if usage.get(key) is not None:
            return int(measure(usage[key], f"usage.{key}"))
    return None


def _detail(usage: dict[str, Any], keys: Sequence[str]) -> int:
    most = 0
    for key in keys:
        if key in usage and type(usage[key]) is int:
            most = max(most, usage[key])
    return most


def _cost(usage: dict[str, Any]) -> float | None:
    cost = next((usage[key] for key in _COST if usage.get(key) is not None), None)
    if type(cost) is dict:
        cost = cost.get("total_cost", cost)
    if cost is None:
        return None
    total: float = measure(cost, "usage.cost")
    if usage.get("is_byok") is True:
        # With the user's own provider key, OpenRouter's `cost` is only its fee.
        upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost")
        return None if upstream is None else total + measure(upstream, "usage.cost_details")
    return total
