"""Column names, which people spell in many ways."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

_SEPARATORS = re.compile(r"(?<=.)[\s_-]+")
_PADDING = " \t\n\xa0\u200b\u3000\ufeff"


def trim(header: str) -> str:
    """A header's own spelling. Exports of orq datapoints put `inputs.` before it."""
    return header.strip(_PADDING).removeprefix("inputs.")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The same for `Order ID`, `order-id` and `order_id`."""
    return _SEPARATORS.sub("", normalize("NFC", trim(name)).casefold())


class Names:
    """The columns that a suite names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = dict.fromkeys(names)
        self.folded = {fold(name): name for name in reversed(self.exact)}

    def matches(self, cells: list[str]) -> int:
        return len(self.folded.keys() & {fold(cell) for cell in cells if len(cell) < 200})

    def spell(self, headers: list[str]) -> list[str]:
        """Each header in the suite's spelling, unless another header has exactly that."""
        trimmed = [header if header in self.exact else trim(header) for header in headers]
        taken = set(trimmed)
        spelled = (self.folded.get(fold(name), name) for name in trimmed)
        return [
            name if name in self.exact or wanted in taken else wanted
            for name, wanted in zip(trimmed, spelled, strict=True)
        ]
