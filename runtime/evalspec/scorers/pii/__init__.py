"""Finds personal data in text: email addresses, phone numbers, payment cards and IBANs."""

from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from itertools import chain

from evalspec.scorers.pii.accounts import find_cards, find_ibans
from evalspec.scorers.pii.emails import find_emails
from evalspec.scorers.pii.phones import find_phones

__all__ = ["find_pii", "mask_pii"]

_FINDERS: dict[str, Callable[[str], Iterator[tuple[int, int]]]] = {
    "email": find_emails,
    "phone": find_phones,
    "card": find_cards,
    "iban": find_ibans,
}


def find_pii(text: str, kinds: Iterable[str] = _FINDERS) -> Iterator[tuple[str, int, int]]:
    """`(kind, start, end)` of each find, in order, as it is found. One inside another is left out."""
    streams = []
    for kind in kinds:
        spans = _FINDERS[kind](text)
        # Most texts have no find, and are spared the cost of merging.
        if first := next(spans, None):
            streams.append(_longest_first(kind, chain([first], spans)))
    covered = 0
    for start, negative_end, kind in merge(*streams) if streams else ():
        if -negative_end > covered:
            covered = -negative_end
            yield kind, start, covered


def _longest_first(kind: str, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
    return ((start, -end, kind) for start, end in spans)


def mask_pii(text: str) -> str:
    """The text with `[email]`, `[phone]`, `[card]` or `[iban]` in place of each find."""
    parts, position = [], 0
    for kind, start, end in find_pii(text):
        parts += [text[position:start], f"[{kind}]"]
        position = end
    return "".join(parts) + text[position:]
