"""What a reply that is not 2xx means: try again, give up on the row, or stop the run."""

import re
from contextlib import suppress
from time import time

from evalspec.errors import FatalError
from evalspec.services.http.reply import Reply

LONGEST_WAIT = 600
"""Seconds. Limits by the minute clear well within this, and limits by the day do not."""

_SPENT_QUOTA = re.compile(rb'"(insufficient_quota|cost_budget_exceeded|token_budget_exceeded)"')
_NUMBER = re.compile(r"\d+(\.\d*)?", re.A)


def describe(reply: Reply) -> str:
    return f"{reply.host} answered {reply.status}: {reply.excerpt}"


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def raise_if_fatal(reply: Reply) -> None:
    if reply.status in (401, 407):
        remedy = "Check the key." if reply.status == 401 else "Check the proxy's credentials."
    elif reply.status == 402 or (reply.status < 500 and _SPENT_QUOTA.search(reply.body)):
        remedy = "The quota or budget is spent. Raise it, then run again with --resume."
    elif is_transient(reply.status) and (wait := retry_after(reply)) > LONGEST_WAIT:
        remedy = f"It asks for a wait of {wait:,.0f} s. Run again then, with --resume."
    else:
        return
    raise FatalError(f"{describe(reply)}. {remedy}")


def retry_after(reply: Reply) -> float:
    """The seconds that the server asks us to wait; 0 if it does not say."""
    if _NUMBER.fullmatch(value := reply.headers.get("retry-after-ms", "")):
        return float(value) / 1000
    if _NUMBER.fullmatch(value := reply.headers.get("retry-after", "")):
        return float(value)
    if (moment := _timestamp(value)) is None:
        return 0.0
    # The server's own clock, where it gives it, since ours may differ.
    return max(0.0, moment - (_timestamp(reply.headers.get("date", "")) or time()))


def _timestamp(date: str) -> float | None:
    from calendar import timegm
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return timegm(parsedate_to_datetime(date).utctimetuple())
    return None
