"""Regular expressions with a time limit."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from evalspec.errors import RowError

if TYPE_CHECKING:
    from regex import Match, Pattern

TIME_LIMIT = 1.0
MAX_LENGTH = 20_000
# The library unrolls counted repeats while it compiles, where no timeout applies.
MAX_UNROLLED = 200_000

_PIECE = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{([0-9\s]++)(?:,[0-9\s]*+)?\}|."
# Compiling is slow, and rows' checks can hold thousands of patterns. Most are as plain as this.
_ATOM = r"[^\\()\[\]{}*+?|^$]|\\[dswDSW.$?()]|\[\^?(?:a-z|A-Z|0-9|[\w ,.])++\]"
_STEP = rf"(?:{_ATOM})(?:[*+?]|\{{[1-9]\}})?|\\b|[|^$]"
_SURELY_VALID = rf"(?:\(\?i\))?(?:{_STEP}|\((?:\?:)?(?:{_STEP})++\)\??)*+"


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> "Pattern[str]":
    """Raises RowError if it is no regular expression."""
    import regex

    if len(pattern) > MAX_LENGTH or _unrolled_size(pattern) > MAX_UNROLLED:
        raise RowError(f"the pattern {pattern!r:.60} is too large. Shorten it, or lower its repeat counts.")
    try:
        return regex.compile(pattern)
    except Exception as error:  # Odd patterns raise much besides regex.error.
        raise RowError(f"the pattern {pattern!r:.60} is not a regular expression: {error}") from None


def escape(text: str) -> str:
    """Backslashes and slashes are written so that `pattern_problem` takes them for no mistake."""
    return r"[\\]".join(map(re.escape, text.split("\\"))).replace("/", r"\/")


@lru_cache(maxsize=1024)
def pattern_problem(pattern: str) -> str | None:
    try:
        if len(pattern) > MAX_LENGTH or not re.fullmatch(_SURELY_VALID, pattern):
            _compile(pattern)
    except RowError as error:
        return str(error)
    # These two compile and then never match, which passes every row of a negated check.
    if re.fullmatch(r"(?s)/.+/(?:g?i|i?g)", pattern):
        return "a pattern has no slashes around it. Leave them out, and start with (?i) to ignore case."
    if re.search(r"(?<!\\)\\\\[bdswDSW](?![A-Za-z])|(?<![\\|(:])\\\\[.$]", pattern):
        return r"a doubled backslash matches a backslash. Write one, as in \d, or [\\] to match a backslash."
    return None


def search(pattern: str, text: str) -> "Match[str] | None":
    compiled = _compile(pattern)
    try:
        return compiled.search(text, timeout=TIME_LIMIT)
    except (TimeoutError, MemoryError):
        raise _too_slow(pattern) from None


def search_last(pattern: str, text: str) -> "Match[str] | None":
    """Empty matches do not count, since a pattern such as `.*` ends every text with one."""
    last = None
    try:
        for match in _compile(pattern).finditer(text, timeout=TIME_LIMIT):
            if match.end() > match.start() or any(match.groups()):
                last = match
    except (TimeoutError, MemoryError):
        raise _too_slow(pattern) from None
    return last


def picked(match: "Match[str]") -> str:
    """The first group that took part, or else the whole match."""
    return next((group for group in match.groups() if group is not None), match[0])


def _too_slow(pattern: str) -> RowError:
    message = f"the pattern {pattern!r:.60} took more than {TIME_LIMIT:g} s"
    return RowError(f"{message}. Avoid nested repeats such as (a+)+.")


def _unrolled_size(pattern: str) -> int:
    if "{" not in pattern:
        return len(pattern)
    # A comment or a nested set can hide a bracket. There, every count is taken to multiply all before it.
    unclear = re.search(r"\(\?(#|[\w-]*V1)|\[:", pattern) or (
        "#" in pattern and re.search(r"\(\?[\w-]*x", pattern)
    )
    groups, last = [0], 0
    for piece in re.finditer(r"(?s)\{([0-9\s]+)|." if unclear else _PIECE, pattern):
        if count := "".join((piece[1] or "").split()).lstrip("0"):
            last = (groups[-1] if unclear else last) * (int(count[:9]) - 1)
        elif piece[0] == "(" and not unclear:
            last = 0
            groups.append(0)
        elif piece[0] == ")" and len(groups) > 1:
            last = groups.pop()
        elif piece[0].isspace():
            continue
        else:
            last = 1
        groups[-1] = min(groups[-1] + last, MAX_UNROLLED + 1)
    return sum(groups)
