"""How the text scorers read expected values, compare text and quote it."""

import unicodedata
from typing import Any

import msgspec

from evalspec.errors import RowError
from evalspec.language.templates import as_text
from evalspec.phrases import clip

# Models write these where people type the plain ones.
_TYPOGRAPHY = tuple(zip("\u00a0\u2009\u202f\u2010\u2011‘’“”", "   --''\"\"", strict=True))


def fold(text: str, ignore_case: bool) -> str:
    """One spelling for texts that read the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFD", text).casefold() if ignore_case else text
        text = unicodedata.normalize("NFC", text)
        for typographic, plain in _TYPOGRAPHY:
            text = text.replace(typographic, plain)
    elif ignore_case:
        text = text.lower()
    return text.replace("\r\n", "\n")


def not_blank(value: Any, option: str = "expected") -> str:
    text = "" if value is None else as_text(value)
    if not text.strip():
        raise RowError(
            f"`{option}` is blank, so there is nothing to check. Fill it in, or skip such rows with `when`."
        )
    return text


def quote(value: Any, limit: int = 80) -> str:
    """A value as JSON on one line, cut to about `limit` characters."""
    if type(value) is str:
        return msgspec.json.encode(clip(value, limit)).decode()
    return clip(msgspec.json.encode(value).decode(), limit)
