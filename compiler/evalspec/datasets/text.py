"""Files as text: one decoding, and an error that says where and why it failed."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from evalspec.datasets.model import DatasetError

LFS_POINTER = b"version https://git-lfs"


def read_text(path: Path, encoding: str | None = None, *, limit: int | None = None) -> str:
    """The text with `\\n` line ends and no byte-order mark. `limit` is in bytes. Raises `DatasetError`.

    Only a caller that passes `encoding` has such an option, so only its errors name it.
    """
    with open_text(path, encoding, limit=limit) as stream:
        return stream.read()


@contextmanager
def open_text(path: Path, encoding: str | None = None, *, limit: int | None = None) -> Iterator[TextIO]:
    """`read_text`, as a stream."""
    check_file(path, limit)
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding
        stream = path.open(encoding=codec)
    except (LookupError, ValueError):
        fix = "set `encoding` to one like utf-8, utf-16 or cp1252"
        raise DatasetError(f"there is no text encoding {encoding!r}", fix, file=str(path)) from None
    with stream:
        try:
            yield stream
        except UnicodeError:
            message = f"the file is not {encoding or 'UTF-8'} text"
            fix = "save it as UTF-8"
            if encoding:
                fix += ", or set the dataset's `encoding` (such as cp1252 or utf-16)"
            raise DatasetError(message, fix, file=str(path), line=_first_bad_line(stream)) from None


def _first_bad_line(stream: TextIOWrapper) -> int | None:
    with suppress(UnicodeError):
        stream.seek(0)
        stream.reconfigure(errors="replace")
        return next((number for number, line in enumerate(stream, 1) if "\ufffd" in line), None)
    return None


def check_file(path: Path, limit: int | None = None) -> None:
    """Refuses what is missing, unreadable, too large, or only a stand-in for the file."""
    try:
        if path.exists() and not path.is_file():
            raise DatasetError("this is not a file", "give the path of one", file=str(path))
        with path.open("rb") as stream:
            start = stream.read(len(LFS_POINTER))
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DatasetError(f"cannot read the file ({cause})", "check its path", file=str(path)) from None
    if start == LFS_POINTER:
        raise DatasetError(
            "this is a Git LFS pointer, not the file itself", "run `git lfs pull`", file=str(path)
        )
    if limit is not None and size > limit:
        raise DatasetError(
            f"the file has {size:,} bytes and the limit is {limit:,}", "split it", file=str(path)
        )
