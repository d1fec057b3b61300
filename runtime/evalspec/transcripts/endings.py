"""Whether a model finished its reply. Half an answer passes any check for what must not be said."""

from typing import Any

_FINISHED = frozenset(
    {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "success"}
    | {"tool_calls", "tool_call", "tool_use", "function_call"}
)
_TOO_LONG = "was cut off at the token limit"
_CONTEXT = "was cut off at the end of the model's context"
_FILTERED = "was cut off by the provider's content filter"
_CAUSES = {
    "length": _TOO_LONG,
    "max_tokens": _TOO_LONG,
    "max_output_tokens": _TOO_LONG,
    "model_length": _CONTEXT,
    "model_context_window_exceeded": _CONTEXT,
    "content_filter": _FILTERED,
    "sensitive": _FILTERED,
    "refusal": _FILTERED,
    # Gateways and self-hosted servers report a failure in mid-reply like this, with status 200.
    "error": "was cut off by an error at the provider",
    "abort": "was cut off by the server",
}


def is_known_fault(reason: Any) -> bool:
    return str(reason).lower() in _CAUSES


def why_unfinished(reason: Any) -> str | None:
    """`ending_fault`, with the fix where a suite's `body` has one."""
    fault = ending_fault(reason)
    return f"{fault}. Raise the limit, such as `max_tokens` in `body`" if fault == _TOO_LONG else fault


def ending_fault(reason: Any) -> str | None:
    """From any API's word for how a reply ended, a phrase to follow "the reply". Some give no word."""
    if reason is None or reason == "":
        return None
    word, _, detail = str(reason).partition(":")
    word = word.lower().replace("-", "_")
    if word in _FINISHED and not detail:
        return None
    if word not in _CAUSES:
        return f"ended with `{reason!s:.80}`, which does not mean that it is finished"
    return _CAUSES[word] + (f" ({detail.strip():.80})" if detail else "")
