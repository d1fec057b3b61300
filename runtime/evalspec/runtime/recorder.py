"""Takes each row's result as it comes: into the journal, the report's rows and the gates."""

import weakref
from array import array
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile

from evalspec.errors import FatalError
from evalspec.gates import Tally
from evalspec.results import RowResult, StoredRows
from evalspec.runtime.journal.file import Journal


class Recorder:
    def __init__(
        self, folder: Path, tally: Tally, journal: Journal | None, on_row: Callable[[RowResult], None]
    ) -> None:
        self.done = 0
        self.has_replaced = False
        """A row was voided after it had been counted, so the tally is out of date."""
        self._folder = folder
        self._tally = tally
        self._journal = journal
        self._on_row = on_row
        # Nameless, so the report's rows stay readable whatever becomes of the store.
        self._rows = TemporaryFile(dir=folder, buffering=1 << 16)  # noqa: SIM115
        self._end = self._rows.write(b"\n")
        self._offsets = array("q")
        """For each position in the dataset. Zero where there is no result."""

    def record(self, result: RowResult, line: bytes, final: bool) -> None:
        if self._journal:
            self._journal.append(line)
        if not final:
            return
        try:
            written = self._rows.write(line + b"\n")
        except OSError as error:
            raise self._unwritable(error) from None
        offsets = self._offsets
        if result.position >= len(offsets):
            offsets.frombytes(bytes(offsets.itemsize * (result.position + 4096 - len(offsets))))
        is_known = offsets[result.position]
        offsets[result.position] = self._end
        self._end += written
        if is_known:
            self.has_replaced = True
            return
        self._tally.add(result)
        self.done += 1
        self._on_row(result)

    def rows(self) -> StoredRows:
        """In dataset order."""
        try:
            self._rows.flush()
        except OSError as error:
            raise self._unwritable(error) from None
        # A small buffer, since rows that ran in a shuffled order are read with a seek each, which refills it.
        reader = open(self._rows.fileno(), "rb", buffering=1 << 14, closefd=False)  # noqa: SIM115
        rows = StoredRows.in_file(reader, array("q", filter(None, self._offsets)), self._folder)
        for file in (self._rows, reader):
            weakref.finalize(rows, file.close)
        return rows

    def _unwritable(self, error: OSError) -> FatalError:
        return FatalError(
            f"cannot write in {self._folder}: {error.strerror}. Free some space, then use --resume."
        )
