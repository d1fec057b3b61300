"""Rows reduced to digests of the columns that matter, so that large datasets compare in little memory."""

import re
from collections.abc import Callable, Collection
from hashlib import blake2b
from typing import Any

from evalspec.datasets import Row
from evalspec.diff.columns import WHOLE_ROW, Columns
from evalspec.diff.side import Side
from evalspec.plan.fingerprints import encode_sorted

Values = dict[str, Any]

# White space, as JSON writes it too; characters that do not show; and the marks that end a phrase.
_FILLER = re.compile(r'[\s\xad\u200b-\u200f\u2060-\u2064\ufeff]+|\\[nrt]|(?<![.,;!?])[.,;!?]++(?=[\s"\\])')


def picker(columns: Columns, without: Collection[str | None] = ()) -> Callable[[Values], Values]:
    if WHOLE_ROW not in columns:
        names = [name for name in columns if name not in without]
        return lambda values: {name: values[name] for name in names if name in values}
    return lambda values: {name: each for name, each in values.items() if name not in without}


class RowIndex:
    """Recorded repeats of one id are one row."""

    def __init__(self, side: Side, read: Columns, telling: Callable[[Values], Values]) -> None:
        self.side, self._pick = side, picker(read)
        self.contents: dict[str, bytes] = {}
        self.likeness: dict[str, bytes] = {}
        """Equal for rows that ask the same, whatever their case, spacing and closing punctuation."""
        repeats: dict[str, list[bytes]] = {}
        for row in side.rows():
            content = _digest(encode_sorted(self._pick(row.values)))
            if row.trial:
                repeats.setdefault(row.id, [self.contents[row.id]]).append(content)
                continue
            self.contents[row.id] = content
            if told := telling(row.values):
                self.likeness[row.id] = _digest(
                    _FILLER.sub("", encode_sorted(told).decode()).casefold().encode()
                )
        self.contents |= {row_id: _digest(b"".join(sorted(each))) for row_id, each in repeats.items()}

    def fetch(self, ids: Collection[str]) -> dict[str, list[Row]]:
        """A few rows again, with only the columns that matter."""
        found: dict[str, list[Row]] = {}
        for row in self.side.rows() if ids else ():
            if row.id in ids:
                narrowed = Row(row.id, row.trial, self._pick(row.values), row.file, row.line)
                found.setdefault(row.id, []).append(narrowed)
                if len(found) == len(ids) and not self.side.plan.dataset.trial:
                    break
        return found


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()
