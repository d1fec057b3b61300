"""The journal: a header, then one line of JSON for each finished row and each paid call, as they happen."""

from array import array
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from evalspec.errors import FatalError
from evalspec.results import Shard, StoredRows, write_atomically
from evalspec.results.report import FORMAT
from evalspec.runtime.journal.locks import try_lock


class Header(msgspec.Struct, frozen=True):
    target: str
    shard: Shard | None
    format: int = FORMAT
    params: str | None = None
    """A digest."""
    partial: bool = False
    project_files: dict[str, str] | None = None


class Journal:
    """A run holds the lock on its journal for as long as it lasts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = path.open("ab")
        self._reader = path.open("rb", buffering=1 << 16)
        self.is_in_use = not try_lock(self._writer)
        """By another run."""
        try:
            self.header = msgspec.json.decode(self._reader.readline(), type=Header)
        except msgspec.DecodeError:
            self.close()
            raise
        self._first_row = self._reader.tell()

    @classmethod
    def create(cls, path: Path, header: Header, earlier: Iterable[bytes] = ()) -> "Journal":
        lines = chain([msgspec.json.encode(header)], earlier)
        # A row from a report that was reformatted spans several lines.
        write_atomically(path, (line.replace(b"\n", b"") + b"\n" for line in lines))
        return cls(path)

    def recover(self) -> StoredRows:
        """The whole lines so far, without one that a kill cut short. They are readable until `close`."""
        offsets = array("q")
        end = self._reader.seek(self._first_row)
        for line in self._reader:
            if line.endswith(b"\n"):
                offsets.append(end)
                end += len(line)
        return StoredRows.in_file(self._reader, offsets, self.path)

    def append(self, line: bytes) -> None:
        """The line survives a kill from here on."""
        try:
            self._writer.write(line + b"\n")
            self._writer.flush()
        except OSError as error:
            raise FatalError(
                f"cannot write {self.path}: {error.strerror}. Free some space, then use --resume."
            ) from None

    def close(self) -> None:
        self._reader.close()
        with suppress(OSError):
            self._writer.close()

    def discard(self) -> None:
        # Windows cannot delete a file that is open.
        self.close()
        with suppress(OSError):
            self.path.unlink()
