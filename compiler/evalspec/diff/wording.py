"""Values and counts inside a change's message."""

import json
from collections.abc import Sequence

_WIDTH = 100
_LEAD = 30
_MOST_NAMED = 5


def number(value: float) -> str:
    return f"{value:.2f}" if round(value, 2) == value else repr(value)


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(_excerpt, names[:_MOST_NAMED])) + more


def before_and_after(old: object, new: object) -> str:
    """Long texts are shown from just before their first difference."""
    is_text = isinstance(old, str) == isinstance(new, str) or None in (old, new)
    texts = [_text(each, bare=is_text) for each in (old, new)]
    alike = next((i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = max(alike - _LEAD, 0) if max(map(len, texts)) > _WIDTH else 0
    return " → ".join(_excerpt(text, start) for text in texts)


def _text(value: object, *, bare: bool) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str) and bare and value and value == value.strip():
        return value
    return json.dumps(value, ensure_ascii=False)


def _excerpt(text: str, start: int = 0) -> str:
    return ("…" if start else "") + text[start : start + _WIDTH] + ("…" if text[start + _WIDTH :] else "")
