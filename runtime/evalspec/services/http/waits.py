"""What a reply says about its rate limit: how long to wait, and how many requests are left."""

import re
from calendar import timegm
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from time import time
from typing import NamedTuple

from evalspec.services.http.reply import Reply

_AMOUNT = r"\d{1,15}(?:\.\d*)?"
_NUMBER = re.compile(_AMOUNT, re.A)
_PART = re.compile(rf"({_AMOUNT}) ?(ms|milli|[smh])", re.A | re.I)
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION = rf"((?:{_AMOUNT} ?(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?))+)\b"
_WAITS_IN_BODY = (
    re.compile(rf'"retry_?delay": ?"{_DURATION}', re.I),
    re.compile(rf'"retry_?after(?:_seconds)?": ?"?({_AMOUNT})', re.I),
    re.compile(rf"(?:try again|retry) (?:in|after) {_DURATION}", re.I),
)
# OpenAI and those who copy it, Anthropic, most gateways, and the IETF's early drafts.
_QUOTA_HEADERS = [
    (pattern.format("remaining"), pattern.format("limit"), pattern.format("reset"))
    for pattern in (
        "x-ratelimit-{}-requests",
        "anthropic-ratelimit-requests-{}",
        "x-ratelimit-{}",
        "ratelimit-{}",
    )
]
_YEAR_2001 = 1e9


class Quota(NamedTuple):
    remaining: int
    limit: int | None
    reset: float
    """Seconds until it is full again; 0 if unknown."""


def stated_wait(reply: Reply) -> float:
    """The seconds that the server asks us to wait; 0 if it does not say."""
    milliseconds = reply.headers.get("retry-after-ms", "")
    if _NUMBER.fullmatch(milliseconds):
        return float(milliseconds) / 1000
    if "retry-after" in reply.headers:
        return _seconds_until(reply.headers["retry-after"], reply)
    text = reply.body[:10_000].decode(errors="replace")
    for pattern in _WAITS_IN_BODY:
        match = pattern.search(text)
        if match:
            return _seconds_until(match[1], reply)
    quota = read_quota(reply)
    return quota.reset if quota and reply.status == 429 and not quota.remaining else 0.0


def read_quota(reply: Reply) -> Quota | None:
    headers = reply.headers
    for remaining, limit, reset in _QUOTA_HEADERS:
        if remaining in headers:
            left = _count(headers[remaining])
            if left is not None:
                seconds = _seconds_until(headers.get(reset, ""), reply)
                return Quota(left, _count(headers.get(limit, "")), seconds)
    return None


def _count(text: str) -> int | None:
    return int(float(text)) if _NUMBER.fullmatch(text) else None


def _seconds_until(text: str, reply: Reply) -> float:
    """Reads `20`, `1m30s`, a Unix time in seconds or milliseconds, and a date."""
    moment: float | None
    if _NUMBER.fullmatch(text):
        moment = float(text)
        if moment < _YEAR_2001:
            return moment
        if moment > 1000 * _YEAR_2001:
            moment /= 1000
    elif re.fullmatch(_DURATION, text, re.I):
        return sum(float(amount) * _SECONDS[unit.lower()] for amount, unit in _PART.findall(text))
    else:
        moment = _timestamp(text)
    return 0.0 if moment is None else max(0.0, moment - _server_time(reply))


def _server_time(reply: Reply) -> float:
    """Our clock may be wrong, and `Date` has only whole seconds: ours counts as far as the two agree."""
    date = _timestamp(reply.headers.get("date", ""))
    return time() if date is None else min(max(time(), date), date + 1)


def _timestamp(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
        return timegm(moment.utctimetuple()) + moment.microsecond / 1e6
    return None
