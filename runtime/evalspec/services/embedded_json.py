"""JSON that services and models pass as text."""

from typing import Any

import msgspec


def parse_embedded_json(value: Any) -> Any:
    """The object or array that a string holds; anything else as it is."""
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value
