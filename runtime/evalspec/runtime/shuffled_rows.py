"""Rows in a random order that a seed decides. They wait on disk, so memory holds one number for each."""

import weakref
from collections.abc import Collection, Iterator
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile

from msgspec.json import Decoder, encode

from evalspec.errors import FatalError
from evalspec.results import RowResult

_OFFSETS = 1 << 48
_RANK_BYTES = 12
_decode = Decoder(list[RowResult]).decode


class ShuffledRows:
    def __init__(self, folder: Path, seed: str, first: Collection[str]) -> None:
        """The rows whose ids are in `first` come before the others."""
        self._folder, self._seed, self._first = folder, seed, first
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._end = 0
        self._places: list[int] = []
        """A rank times `_OFFSETS`, plus an offset in the file. The trials of a row share its rank."""

    def add(self, results: list[RowResult]) -> None:
        """Takes some or all of the blank results of one row."""
        row_id = results[0].id
        drawn = blake2b(f"{self._seed}{row_id}".encode(), digest_size=_RANK_BYTES).digest()
        rank = int.from_bytes(bytes([row_id not in self._first]) + drawn)
        self._places.append(rank * _OFFSETS + self._end)
        try:
            self._end += self._file.write(encode(results) + b"\n")
        except OSError as error:
            raise FatalError(f"cannot write in {self._folder}: {error.strerror}. Free some space.") from None

    def __iter__(self) -> Iterator[list[RowResult]]:
        """All the results of each row."""
        self._places.sort()
        for _, places in groupby(self._places, key=lambda place: place // _OFFSETS):
            row: list[RowResult] = []
            for place in places:
                self._file.seek(place % _OFFSETS)
                row += _decode(self._file.readline())
            yield row
