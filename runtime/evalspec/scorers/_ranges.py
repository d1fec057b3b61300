"""Tells when two numbers are a range or alternatives, so that neither is the answer."""

import re

REACH = 60
_WORD = r"[^\W\d_]+"
_MARKUP = r"(?:[ \u00a0\u2009\u202f*_$€£¥₹%°`{}]|\\[,;! $%()\[\]]|\\(?:text|boxed|mathrm)(?=\{))*+"
_DOUBT = "maybe|perhaps|possibly|probably"
_JOINT = (
    r"(?<![(,])(?<!, )[-\u2010-\u2015]{1,2}|[~～〜到至或]|\.\.|\\sim"
    rf"|(?<![^\W\d_])(?:(?P<choice>or|{_DOUBT})|(?:up )?to|through|and|(?:out )?of|bis|oder|ou|à)\b"
)
_BETWEEN = re.compile(
    rf"{_MARKUP}(?P<unit>{_WORD}(?: {_WORD})??)??{_MARKUP},? ?\(?(?P<joint>{_JOINT})"
    rf"(?:,? (?:{_DOUBT}|about|around|even|at most|up to|it is|it could be),?){{0,2}}"
    rf"(?(choice)(?:{_MARKUP}[a-z] ?=)?){_MARKUP}(?:USD|EUR|GBP|CHF)? ?[-\u2212]?[$€£¥₹]?\.?",
    re.IGNORECASE,
)
_IN_WORDS = "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"  # `One` is often a pronoun.
_WORD_BEFORE = re.compile(rf"\b(?:one|{_IN_WORDS}),? (?:or|to) \Z", re.IGNORECASE)
_WORD_AFTER = re.compile(rf",? (?:(?:or|to|out of) (?:{_IN_WORDS})|or (?:more|less|fewer))\b", re.IGNORECASE)
_UNIT = re.compile(rf"{_MARKUP}({_WORD})")


def joint_between(text: str, first_end: int, second: tuple[int, int]) -> tuple[int, int] | None:
    """Where the dash or the word is that ties two numbers together."""
    start, end = second
    between = _BETWEEN.fullmatch(text, first_end, start) if start - first_end < REACH else None
    if between is None:
        return None
    if between["unit"]:
        # Other units count other things, as in `3 pears and 4 plums` or `120 minutes, or 2 hours`.
        unit = _UNIT.match(text, end)
        is_same = _stem(unit[1]) == _stem(between["unit"]) if unit else bool(between["choice"])
        if not is_same:
            return None
    return between.span("joint")


def range_with_word(text: str, start: int, end: int) -> str | None:
    """As in `three or 4` and `4 or more`."""
    before = _WORD_BEFORE.search(text, max(0, start - 12), start)
    after = _WORD_AFTER.match(text, end)
    if not before and not after:
        return None
    return text[before.start() if before else start : after.end() if after else end]


def _stem(unit: str) -> str:
    return unit.split()[0].lower().removesuffix("s")
