"""Turns of phrase that messages on both sides share."""

import unicodedata


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def screen_width(text: str) -> int:
    """In a terminal, a Chinese character takes two columns and a combining accent none."""
    return sum(
        2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text
    )


def padded(text: str, width: int) -> str:
    return text + " " * (width - screen_width(text))
