"""How the text scorers read expected values, compare text and quote it."""

import unicodedata
from typing import Any

import msgspec

from evalspec.errors import RowError
from evalspec.language.expr.patterns import search
from evalspec.language.templates import as_text
from evalspec.phrases import clip

# Models write these where people type the plain ones.
_TYPOGRAPHY = tuple(zip("\u00a0\u2009\u202f\u2010\u2011‘’“”", "   --''\"\"", strict=True))
_LONGEST_SAFE = 2_000
_MOST_ACCENTS = 100


def composed(text: str) -> str:
    """In Unicode NFC, which takes time by the square of the accents on one letter."""
    if text.isascii() or unicodedata.is_normalized("NFC", text):
        return text
    if len(text) > _LONGEST_SAFE and search(rf"(?<!\p{{M}})\p{{M}}{{{_MOST_ACCENTS + 1}}}", text):
        raise RowError(
            f"the text has more than {_MOST_ACCENTS} accents on one letter, so it is not compared."
        )
    return unicodedata.normalize("NFC", text)


def fold(text: str, ignore_case: bool, exact: bool = False) -> str:
    """One spelling for texts that read the same, unless `exact`."""
    if exact:
        return text.casefold() if ignore_case else text
    if not text.isascii():
        text = composed(text)
        text = composed(unicodedata.normalize("NFD", text).casefold()) if ignore_case else text
        for typographic, plain in _TYPOGRAPHY:
            text = text.replace(typographic, plain)
    elif ignore_case:
        text = text.lower()
    return text.replace("\r\n", "\n")


def not_blank(value: Any, exact: bool | None = None) -> str:
    """With `exact`, white space is not blank. It is None for a kind that has no such option."""
    text = "" if value is None else as_text(value)
    if not (text if exact else text.strip()):
        remedy = "To look for white space, add `exact: true`." if text and exact is False else ""
        raise RowError(
            "`expected` is blank, so there is nothing to check. "
            + (remedy or "Fill it in, or skip such rows with `when`.")
        )
    return text


def quote(value: Any, limit: int = 80) -> str:
    """A value as JSON on one line, cut to about `limit` characters."""
    if type(value) is str:
        return msgspec.json.encode(clip(value, limit)).decode()
    return clip(msgspec.json.encode(value).decode(), limit)
