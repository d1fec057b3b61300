"""The journal: a header, then one line of JSON for each finished row and each paid call, as they happen."""

import os
import sys
import weakref
from array import array
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from evalspec.errors import FatalError
from evalspec.results import Shard, StoredRows, write_atomically
from evalspec.results.report import FORMAT


class Header(msgspec.Struct, frozen=True):
    target: str
    shard: Shard | None
    format: int = FORMAT


class InUseError(Exception):
    """A run that is still going holds the journal."""


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = path.open("r+b", buffering=1 << 18)
        self._reader = path.open("rb", buffering=1 << 16)
        weakref.finalize(self, self._reader.close)
        self._row_offsets = array("q")
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._writer, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.close()
                raise InUseError from None
        first_line = self._writer.readline()
        self.header = msgspec.json.decode(first_line, type=Header)
        self._end = len(first_line)

    @classmethod
    def create(cls, path: Path, header: Header, earlier: Iterable[bytes] = ()) -> "Journal":
        lines = chain([msgspec.json.encode(header)], earlier)
        write_atomically(path, (line + b"\n" for line in lines))
        return cls(path)

    def recover(self) -> StoredRows:
        """The whole lines so far. Later ones go after them, over any line that a kill cut short."""
        offsets = array("q")
        for line in self._writer:
            if not line.endswith(b"\n"):
                break
            offsets.append(self._end)
            self._end += len(line)
        self._writer.seek(self._end)
        self._writer.truncate()
        return self._rows_at(offsets)

    def append(self, line: bytes, position: int | None, *, paid: bool) -> None:
        """With a `position`, the line is that row's result. A `paid` line survives a kill from here on."""
        try:
            self._writer.write(line + b"\n")
            if paid:
                self._writer.flush()
        except OSError as error:
            raise self._unwritable(error) from None
        if position is not None:
            offsets = self._row_offsets
            if position >= len(offsets):
                offsets.frombytes(bytes(offsets.itemsize * (position + 4096 - len(offsets))))
            offsets[position] = self._end
        self._end += len(line) + 1

    def results(self) -> StoredRows:
        """The rows of this run, in dataset order. They stay readable after `close` and `discard`."""
        try:
            self._writer.flush()
        except OSError as error:
            raise self._unwritable(error) from None
        return self._rows_at(array("q", filter(None, self._row_offsets)))

    def close(self) -> None:
        with suppress(OSError):
            self._writer.close()

    def discard(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)

    def _rows_at(self, offsets: "array[int]") -> StoredRows:
        def read(index: int) -> bytes:
            self._reader.seek(offsets[index])
            return self._reader.readline()[:-1]

        return StoredRows(len(offsets), read, self.path)

    def _unwritable(self, error: OSError) -> FatalError:
        return FatalError(f"cannot write {self.path}: {error.strerror}. Free some space, then use --resume.")
