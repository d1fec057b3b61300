"""Columns that nothing reads, and that stand where a row lacks one of nearly the same name."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from evalspec.datasets.model import DatasetError, Row
from evalspec.datasets.names import fold

_SHORTEST_WITH_TYPO = 4
# `turn1` and `turn2`, or `answer_a` and `answer_b`, are a series.
_SERIAL_MARK = re.compile(r"\d+|(?<![A-Za-z])[A-Za-z](?![A-Za-z])|(?<=[a-z])[A-Z]$")


class Suspect(NamedTuple):
    parent: tuple[str, ...]
    """The fields that lead to the object which holds both. Empty for columns."""
    written: str
    meant: str


def column_suspects(unread: list[str], read: Iterable[str]) -> list[Suspect]:
    return [Suspect((), name, meant) for meant in read for name in unread if is_misspelling(name, meant)]


def is_misspelling(written: str, meant: str) -> bool:
    one, other = fold(written), fold(meant)
    if one == other:
        return True
    if max(len(one), len(other)) < _SHORTEST_WITH_TYPO or not _is_one_edit(one, other):
        return False
    return fold(_SERIAL_MARK.sub("", written)) != fold(_SERIAL_MARK.sub("", meant))


def _is_one_edit(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped."""
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[same:], other[same:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swap or one[1:] == other[1:] or one[1:] == other or one == other[1:]


def misspelt(suspects: list[Suspect], rows: Iterable[Row]) -> Iterator[DatasetError]:
    """The first row for each that is misspelt. Two names that share a row are two columns."""
    first: dict[Suspect, tuple[int, Row]] = {}
    distinct = set()
    for index, row in enumerate(rows if suspects else ()):
        for suspect in suspects:
            if _is_filled(row.values, (*suspect.parent, suspect.written)):
                if _is_filled(row.values, (*suspect.parent, suspect.meant)):
                    distinct.add(suspect)
                else:
                    first.setdefault(suspect, (index, row))
    for suspect, (index, row) in first.items():
        if suspect not in distinct:
            written, meant = (".".join((*suspect.parent, name)) for name in (suspect.written, suspect.meant))
            column = suspect.parent[0] if suspect.parent else suspect.written
            message = f"the row `{row.id}` has `{written}`, which nothing reads, and lacks `{meant}`"
            fix = f"rename it to `{suspect.meant}` or, if it is meant, declare `{column}` in `columns`"
            error = DatasetError(message, fix, file=row.file, line=row.line)
            error.index = index
            yield error


def _is_filled(value: Any, path: tuple[str, ...]) -> bool:
    for name in path:
        value = value.get(name) if type(value) is dict else None
    return value not in (None, "", [])
