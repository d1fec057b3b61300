"""Files as text: one decoding, and an error that says where and why it failed."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from evalspec.datasets.model import DatasetError
from evalspec.datasets.storage import open_bytes


def read_text(path: Path, encoding: str | None = None, *, limit: int | None = None) -> str:
    """The text with `\\n` line ends and no byte-order mark. `limit` is in bytes. Raises `DatasetError`.

    Only a caller that passes `encoding` has such an option, so only its errors name it.
    """
    with open_text(path, encoding, limit=limit) as stream:
        return stream.read()


@contextmanager
def open_text(path: Path, encoding: str | None = None, *, limit: int | None = None) -> Iterator[TextIO]:
    """`read_text`, as a stream."""
    with open_bytes(path, limit) as content:
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding
            stream = TextIOWrapper(content, codec)
        except (LookupError, ValueError):
            fix = "set `encoding` to one like utf-8, utf-16 or cp1252"
            raise DatasetError(f"there is no text encoding {encoding!r}", fix, file=str(path)) from None
        try:
            yield stream
        except UnicodeError:
            message, fix = f"the file is not {encoding or 'UTF-8'} text", "save it as UTF-8"
            if encoding:
                fix += ", or set the dataset's `encoding` (such as cp1252 or utf-16)"
            raise DatasetError(message, fix, file=str(path), line=_first_bad_line(path, codec)) from None


def _first_bad_line(path: Path, codec: str | None) -> int | None:
    with suppress(UnicodeError), open_bytes(path) as content:
        lines = enumerate(TextIOWrapper(content, codec, errors="replace"), 1)
        return next((number for number, line in lines if "\ufffd" in line), None)
    return None
