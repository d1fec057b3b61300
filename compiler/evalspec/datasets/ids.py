"""Row ids, and remembering millions of them in little memory."""

from array import array
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from operator import itemgetter
from typing import Any

from evalspec.datasets.model import DatasetError
from evalspec.datasets.names import fold
from evalspec.plan.fingerprints import encode_sorted


def label(value: Any, column: str) -> str:
    """An id or a trial as text, the same for 7, 7.0 and "7". Empty where there is none."""
    if type(value) is str:
        return value.strip()
    if type(value) is int:
        return str(value)
    if type(value) is float:
        return str(int(value) if value.is_integer() else value)
    if value is None:
        return ""
    raise DatasetError(f"`{column}` is {value!r:.60}, which cannot name a row", "make it text or a number")


class Seen:
    """A set that keeps only a hash of each key: 11 to 23 bytes, where a `set` of ids takes about 100."""

    def __init__(self) -> None:
        self.slots = array("q", [0]) * (1 << 15)
        self.mask = len(self.slots) - 1
        self.room = len(self.slots) * 7 // 10

    def add(self, key: object) -> bool:
        """False if the key, or very rarely another with its hash, was added before."""
        code = hash(key) or 1
        slots, mask = self.slots, self.mask
        index = code & mask
        while found := slots[index]:
            if found == code:
                return False
            index = (index + 1) & mask
        slots[index] = code
        self.room -= 1
        if not self.room:
            self._grow()
        return True

    def _grow(self) -> None:
        old = self.slots
        self.slots = slots = array("q", [0]) * (2 * len(old))
        self.mask = mask = len(slots) - 1
        self.room = len(old) * 7 // 10
        for code in filter(None, old):
            index = code & mask
            while slots[index]:
                index = (index + 1) & mask
            slots[index] = code


class ContentIds:
    """Ids for rows that have none. They outlast a reordering of rows or columns, and a respelt header."""

    def __init__(self) -> None:
        self.seen = Seen()
        self.copies: dict[str, int] = {}

    def of(self, values: dict[str, Any]) -> str:
        start, in_order = _layout(tuple(values))
        content = start.copy()
        content.update(encode_sorted(in_order(values)))
        digest = content.hexdigest()
        if self.seen.add(digest):
            return digest
        self.copies[digest] = copy = self.copies.get(digest, 1) + 1
        return f"{digest}-{copy}"


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...]) -> tuple[blake2b, Callable[[dict[str, Any]], Any]]:
    """What rows with these columns share: a hash of the names, and the order of the values."""
    ordered = sorted(names, key=lambda name: (fold(name), name))
    start = blake2b(encode_sorted([fold(name) for name in ordered]), digest_size=8)
    return start, itemgetter(*ordered) if ordered else len
