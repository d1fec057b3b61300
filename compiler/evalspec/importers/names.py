"""Names for what an importer writes."""

import re
from collections.abc import Container

_LONGEST = 48


def slug(text: str, separator: str = "_", keep: str = "") -> str:
    """The first words of `text` in lower case, and empty if it has none in ASCII."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text[:200]).lower()
    name = separator.join(re.findall(rf"[a-z0-9][a-z0-9{keep}]*", spaced))
    return name if len(name) <= _LONGEST else name[:_LONGEST].rsplit(separator, 1)[0]


def unused(name: str, taken: Container[str], separator: str = "_") -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{separator}{number}"
    return candidate
