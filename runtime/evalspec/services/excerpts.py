"""Shortens a service's words for an error message.

Secrets are masked afterwards, by exact match. A cut through one would leave the rest of it readable, so
text is only ever cut at whitespace or a quote.
"""

import re

_WHOLE_WORDS = re.compile(r""".*[\s"']""", re.S)


def head(text: str, length: int = 300) -> str:
    text = text.strip()
    return text if len(text) <= length else f"{_whole_words(text[:length])}…"


def tail(text: str, length: int = 1000) -> str:
    text = text.strip()
    return text if len(text) <= length else f"…{_whole_words(text[-length:][::-1])[::-1]}"


def _whole_words(text: str) -> str:
    match = _WHOLE_WORDS.match(text)
    return match[0] if match else ""
