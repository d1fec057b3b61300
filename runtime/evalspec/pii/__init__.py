"""Finds personal data in text: email addresses, phone numbers, payment cards and IBANs."""

from collections.abc import Callable, Collection, Iterable

from evalspec.pii.accounts import find_cards, find_ibans
from evalspec.pii.emails import find_emails
from evalspec.pii.phones import find_phones

__all__ = ["KINDS", "find_pii", "mask_pii"]

_FINDERS: dict[str, Callable[[str], Iterable[tuple[int, int]]]] = {
    "email": find_emails,
    "phone": find_phones,
    "card": find_cards,
    "iban": find_ibans,
}
KINDS = tuple(_FINDERS)


def find_pii(text: str, kinds: Collection[str] = KINDS) -> list[tuple[str, int, int]]:
    """`(kind, start, end)` of each find, in order. One that lies inside another is left out."""
    spans = [(start, -end, kind) for kind in kinds for start, end in _FINDERS[kind](text)]
    found: list[tuple[str, int, int]] = []
    for start, negative_end, kind in sorted(spans):
        if not found or -negative_end > found[-1][2]:
            found.append((kind, start, -negative_end))
    return found


def mask_pii(text: str) -> str:
    """The text with `[email]`, `[phone]`, `[card]` or `[iban]` in place of each find."""
    parts, position = [], 0
    for kind, start, end in find_pii(text):
        parts += [text[position:start], f"[{kind}]"]
        position = end
    return "".join(parts) + text[position:]
