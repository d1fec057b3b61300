"""Files as bytes, unpacked if their name ends in `.gz`."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from evalspec.datasets.model import DatasetError

MAX_UNPACKED = 500_000_000
_LFS_POINTER = b"version https://git-lfs"
_GZIP_MARK = b"\x1f\x8b"
_CHUNK = 1 << 16


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def open_bytes(path: Path, limit: int | None = None) -> Iterator[BinaryIO]:
    """`limit` is in unpacked bytes. Without one, each line has a limit: a small file can fill memory."""
    _check_file(path, limit)
    if not is_packed(path):
        with path.open("rb", buffering=_CHUNK) as stream:
            yield stream
        return
    import gzip

    with gzip.open(path) as packed:
        yield io.BufferedReader(_Unpacking(packed, path, limit), _CHUNK)


@contextmanager
def open_seekable(path: Path) -> Iterator[BinaryIO]:
    with open_bytes(path, MAX_UNPACKED if is_packed(path) else None) as stream:
        yield stream if stream.seekable() else io.BytesIO(stream.read())


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: io.BufferedIOBase, path: Path, limit: int | None) -> None:
        self._packed, self._file, self._limit = packed, str(path), limit
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._packed.read(len(buffer))
        except (OSError, EOFError, zlib.error) as error:
            fix = "download or pack it again, or take `.gz` off its name"
            raise DatasetError(f"cannot unpack the file ({error})", fix, file=self._file) from None
        self._count = 0 if self._limit is None and b"\n" in chunk else self._count + len(chunk)
        if self._count > (self._limit or MAX_UNPACKED):
            what = "the file" if self._limit else "one line"
            message = f"{what} unpacks to over {self._limit or MAX_UNPACKED:,} bytes"
            raise DatasetError(message, "split it", file=self._file)
        buffer[: len(chunk)] = chunk
        return len(chunk)


def _check_file(path: Path, limit: int | None) -> None:
    """Refuses what is missing, unreadable, too large, or only a stand-in for the file."""
    file = str(path)
    try:
        if path.exists() and not path.is_file():
            raise DatasetError("this is not a file", "give the path of one", file=file)
        with path.open("rb") as stream:
            start = stream.read(len(_LFS_POINTER))
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DatasetError(f"cannot read the file ({cause})", "check its path", file=file) from None
    if start == _LFS_POINTER:
        raise DatasetError("this is a Git LFS pointer, not the file itself", "run `git lfs pull`", file=file)
    if start.startswith(_GZIP_MARK) and not is_packed(path):
        raise DatasetError("the file is packed with gzip", "add `.gz` to its name", file=file)
    if limit is not None and size > limit:
        raise DatasetError(f"the file has {size:,} bytes and the limit is {limit:,}", "split it", file=file)
