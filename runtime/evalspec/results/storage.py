"""Reports on disk. Rows stay encoded until they are read, so a report of any size takes little memory."""

import errno
import mmap
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, overload

import msgspec

from evalspec.errors import EvalspecError
from evalspec.results.report import FORMAT, Report
from evalspec.results.row import RowResult

_ROWS_IN_A_WRITE = 16

decode_row = msgspec.json.Decoder(RowResult).decode


class StoredRows(Sequence[RowResult]):
    """Rows that `read` fetches, as JSON, by their index."""

    def __init__(self, count: int, read: Callable[[int], bytes], source: Path | str) -> None:
        self._indexes = range(count)
        self._read = read
        self._source = source

    @classmethod
    def in_file(cls, file: IO[bytes], offsets: Sequence[int], source: Path) -> "StoredRows":
        """The lines that begin at these offsets."""

        def read(index: int) -> bytes:
            file.seek(offsets[index])
            return file.readline()[:-1]

        return cls(len(offsets), read, source)

    @classmethod
    def gather(
        cls, sources: Sequence[Sequence[RowResult]], places: Sequence[tuple[int, int]]
    ) -> "StoredRows":
        """Rows picked from several reports, each by the report's number and its index there."""

        def read(index: int) -> bytes:
            number, place = places[index]
            rows = sources[number]
            return rows._read(place) if isinstance(rows, StoredRows) else msgspec.json.encode(rows[place])

        return cls(len(places), read, "a shard")

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> RowResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[RowResult]: ...
    def __getitem__(self, index: int | slice) -> RowResult | list[RowResult]:
        if isinstance(index, slice):
            return [self[each] for each in self._indexes[index]]
        try:
            return decode_row(self._read(self._indexes[index]))
        except msgspec.DecodeError as error:
            raise _not_a_report(self._source, f"rows[{index}]: {error}") from None

    def __iter__(self) -> Iterator[RowResult]:
        return map(self.__getitem__, self._indexes)

    def encoded(self) -> Iterator[bytes]:
        return map(self._read, self._indexes)


def load_report(path: str | os.PathLike[str]) -> Report:
    path = Path(path)
    try:
        with path.open("rb") as file:
            # Windows cannot replace a file that is mapped, and a run may write over the one it reuses.
            content = (
                file.read()
                if sys.platform == "win32"
                else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            )
        fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        version = msgspec.json.decode(fields["format"], type=int)
        if version > FORMAT:
            raise EvalspecError(f"{path} has report format {version}. Upgrade evalspec to read it.")
        rows = msgspec.json.decode(fields.pop("rows"), type=list[msgspec.Raw])
        report = msgspec.json.decode(msgspec.json.encode(fields), type=Report)
    except OSError as error:
        raise EvalspecError(f"cannot read the report {path}: {error.strerror}. Check the path.") from None
    except KeyError as error:
        raise _not_a_report(path, f"it has no {error}") from None
    except (ValueError, RecursionError) as error:
        raise _not_a_report(path, str(error)) from None
    report.rows = StoredRows(len(rows), lambda index: bytes(rows[index]), path)
    return report


def save_report(report: Report, path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path), _encode(report))


def write_atomically(path: Path, chunks: Iterable[bytes], *, is_trial: bool = False) -> None:
    """Readers see the old file or the whole new one, never a part. A trial leaves the old file in place."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb", buffering=1 << 18) as file:
                file.writelines(chunks)
            if not is_trial:
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Free some space, or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise EvalspecError(f"cannot write {path}: {error.strerror}. {remedy} another path.") from None


def _encode(report: Report) -> Iterator[bytes]:
    rows = report.rows
    head = msgspec.to_builtins(msgspec.structs.replace(report, rows=[]))
    head.pop("rows", None)
    yield msgspec.json.format(msgspec.json.encode(head), indent=2).removesuffix(b"\n}")
    yield b',\n  "rows": ['
    separator = b"\n"
    lines = rows.encoded() if isinstance(rows, StoredRows) else map(msgspec.json.encode, rows)
    while batch := list(islice(lines, _ROWS_IN_A_WRITE)):
        yield separator + b",\n".join(batch)
        separator = b",\n"
    yield b"\n  ]\n}\n"


def _not_a_report(path: Path | str, cause: str) -> EvalspecError:
    return EvalspecError(
        f"{path} is not an evalspec report ({cause}). Give a JSON file that `evalspec run` wrote."
    )
