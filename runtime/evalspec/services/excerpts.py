"""Shortens text for a message.

Secrets are masked afterwards, and a stub of a few characters is too short to be recognised. So a service's
own words, where an echoed key is likeliest, are cut only at whitespace or a quote.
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
