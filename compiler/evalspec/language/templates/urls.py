"""Keeps a row's values from changing where a request goes."""

import re
from typing import Any
from urllib.parse import quote, unquote

from evalspec.errors import RowError
from evalspec.language.expr.values import as_text, show

TRUSTED = frozenset(["params", "env"])

# Marks where an untrusted value starts. No URL holds it, and a value that does has it encoded.
_MARK = "\0"


class HostFromRowError(RowError):
    """A fault of the template, whatever the row holds."""


def untrusted(value: Any) -> str:
    return _MARK + quote(as_text(value), safe="", errors="replace")


def finish_url(marked: str) -> str:
    """Refuses what encoding cannot make safe. The messages leave out the URL, which may hold a secret."""
    if _MARK not in marked:
        return marked
    if not re.match(r"\s*([A-Za-z][A-Za-z0-9+.-]*://[^/?#\0]+[/?#]|/[^/\\\0])", marked):
        raise HostFromRowError(
            "a value from the row stands in the URL's scheme, host or port. Take those from `params` or "
            "`env`, and put a `/` before the first value from the row."
        )
    for segment in re.split(r"[?#]", marked)[0].split("/"):
        if _MARK in segment:
            # Some servers decode %2F before they resolve dots, and some drop what follows a semicolon.
            text = unquote(segment.replace(_MARK, ""))
            if not text or any(part.partition(";")[0] in (".", "..") for part in re.split(r"[/\\]", text)):
                raise RowError(
                    f"the row makes {show(text)} a segment of the URL's path, which would change the path."
                )
    return marked.replace(_MARK, "")
