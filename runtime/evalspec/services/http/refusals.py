"""What a reply that is no answer means: slow down, try again, give up on the row, or stop the run."""

import re
from typing import Any

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.services.excerpts import head
from evalspec.services.http.reply import Reply
from evalspec.services.http.waits import stated_wait

LONGEST_WAIT = 600
"""Seconds. Limits by the minute clear well within this, and limits by the day do not."""

_CHECK_KEY = "Check the key."
_BAD_KEY = re.compile(
    rb"API key (not valid|expired)|incorrect API key"
    rb'|"(API_KEY_INVALID|invalid_api_key|authentication_error)"',
    re.I,
)
_SPENT = re.compile(
    rb'"(insufficient_quota|(cost_|token_)?budget_exceeded|billing_error|billing_hard_limit_reached)"'
    rb"|credit balance is too low|reached your specified (workspace )?API usage limits"
)
# OpenRouter and Alibaba send these with a status or a code that otherwise means a spent quota.
_PASSING = re.compile(rb"in_flight_budget_exhausted|Allocated quota exceeded")
_NEVER_FITS = re.compile(rb"Request too large")
_ABOUT_THE_ROW = re.compile(
    rb"content_filter|content_policy|context_length_exceeded|prompt is too long|tool_use_failed"
)
_MAY_REPORT_FAILURE = re.compile(rb'"error"\s*:\s*\{|"finish_reason"\s*:\s*"(error|network|insufficient)')
_INTERRUPTIONS = ("error", "network_error", "insufficient_system_resource")
_ENVELOPE = {"error", "type", "id", "request_id", "user_id"}
_STATUS_OF = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
    "api_error": 500,
    "server_error": 500,
    "timeout_error": 504,
}


class RefusedKeyError(FatalError):
    """A caller that knows where the key came from can give a better fix."""


class Refusal(msgspec.Struct):
    message: str
    status: int | None = None
    """None if no whole reply came. For an error inside a 200, the status that it stands for."""
    body: bytes = b""
    wait: float = 0.0
    """Seconds that the server asked for."""
    is_transient: bool = True
    is_limit: bool = False
    """The server is taking no more just now."""
    had_effect: bool = True
    """The server may have done the work, and billed it."""
    is_about_the_row: bool = False
    """It says nothing about how other rows will fare."""


def read_refusal(reply: Reply, *, from_model: bool) -> Refusal | None:
    """None for an answer. Raises `FatalError` if no later request could succeed either."""
    status, body = reply.status, reply.body
    if status >= 300:
        message = f"{reply.host} answered {status}: {reply.excerpt}"
    else:
        failure = _failure_inside(reply) if _MAY_REPORT_FAILURE.search(body) else None
        # An agent's own "404: no such order" may be the very answer that a suite expects.
        if failure is None or not (from_model or _is_transient(failure[0])):
            return None
        status, words = failure
        message = f"{reply.host} answered {reply.status} with an error: {head(words)}"

    wait = stated_wait(reply)
    is_reserved = status == 402 and wait > 0 and not _SPENT.search(body)
    is_passing = is_reserved or (status in (402, 429) and bool(_PASSING.search(body)))
    advice = reply.headers.get("x-should-retry")
    never_fits = bool(_NEVER_FITS.search(body))
    is_transient = advice == "true" or (
        advice != "false" and not never_fits and (is_passing or _is_transient(status, from_model=from_model))
    )
    remedy = None if is_passing else _remedy(status, body)
    if remedy is None and is_transient and wait > LONGEST_WAIT:
        remedy = f"It asks for a wait of {wait:,.0f} s. Run again then, with --resume."
    if remedy:
        raise RefusedKeyError(message, remedy) if remedy is _CHECK_KEY else FatalError(message, remedy)
    is_limit = is_transient and status in (402, 429, 503, 529)
    return Refusal(
        message,
        429 if is_passing else status,
        body,
        wait,
        is_transient=is_transient,
        is_limit=is_limit,
        had_effect=reply.status < 300 or (status >= 500 and not is_limit),
        is_about_the_row=never_fits or bool(_ABOUT_THE_ROW.search(body)),
    )


def _is_transient(status: int, *, from_model: bool = False) -> bool:
    # To a model's API, 409 is a lock that timed out. Elsewhere it is a name that is taken.
    return status in (408, 429) or status >= 500 or (from_model and status == 409)


def _remedy(status: int, body: bytes) -> str | None:
    if status == 407:
        return "Check the proxy's credentials."
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(body)):
        return _CHECK_KEY
    if status == 402 or (status < 500 and _SPENT.search(body)):
        return "The quota or budget is spent. Raise it, then run again with --resume."
    if status == 403 and b'"permission_error"' in body:
        return "Check the key's permissions."
    return None


def _failure_inside(reply: Reply) -> tuple[int, str] | None:
    """The status that a failure in a 2xx reply stands for, and the server's words."""
    try:
        data: Any = reply.json()
    except RowError:
        return None
    match data:
        case {"choices": [{"finish_reason": str(reason)} as choice, *_]} if reason in _INTERRUPTIONS:
            words = choice.get("error") or f"`finish_reason` is {reason}"
            return 502, f"the reply was cut off by an error at the provider ({words})"
        case {"error": dict(error)} if (
            data.get("status") == "failed" or {key for key in data if data[key]} <= _ENVELOPE
        ):
            code = str(error.get("code"))
            status = _STATUS_OF.get(code) or _STATUS_OF.get(str(error.get("type")))
            if re.fullmatch(r"[45]\d\d", code):
                status = int(code)
            return (status, msgspec.json.encode(error).decode()) if status else None
    return None
