"""Whether a model finished its reply. Half an answer passes any check for what must not be said."""

from typing import Any

from evalspec.services.excerpts import head
from evalspec.transcripts.reading import to_text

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


def finish_reason(choice: dict[str, Any]) -> Any:
    """How a choice of Chat Completions ended."""
    if choice.get("error"):
        return "error"
    # A gateway may say `stop` where the model's own word, which it passes on, says otherwise.
    native = choice.get("native_finish_reason")
    return native if str(native).lower() in _CAUSES else choice.get("finish_reason")


def why_not_completed(response: dict[str, Any]) -> str | None:
    """For a reply of the Responses API, a phrase to follow "the reply"."""
    if response.get("status") == "completed" and not response.get("error"):
        return None
    match response.get("incomplete_details"):
        case {"reason": str(reason)} if why_unfinished(reason):
            return why_unfinished(reason)
    cause = f": {head(to_text(response['error']))}" if response.get("error") else ""
    return f"is `{response.get('status')}`{cause}"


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
