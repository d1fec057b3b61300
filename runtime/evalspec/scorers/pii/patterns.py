"""What the finders share."""

import re
from collections.abc import Callable
from functools import cache

SPACES = " \u00a0\u2009\u202f"
DASHES = "-\u2010\u2011\u2012\u2013\u2212\uff0d"
_PLAIN = str.maketrans(SPACES + DASHES + "＋（）", " " * len(SPACES) + "-" * len(DASHES) + "+()")


def lazy(pattern: str) -> Callable[[], re.Pattern[str]]:
    """A pattern that is compiled on first use: most runs never meet a candidate."""
    return cache(lambda: re.compile(pattern))


def plain(text: str) -> str:
    """Text of the same length, with ASCII digits, spaces and dashes."""
    if text.isascii():
        return text
    return "".join(str(int(each)) if each.isdecimal() else each for each in text.translate(_PLAIN))


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, plain(text)))
