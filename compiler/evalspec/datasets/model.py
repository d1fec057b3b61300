"""A row, and the error that stands in its place."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalspec.errors import EvalspecError

MAX_DEPTH = 100
TOO_DEEP = f"values nest more than {MAX_DEPTH} deep; flatten them"

Records = Iterator[tuple[int, dict[str, Any]]]
"""Rows as a source holds them, each with the line that it starts on."""


class Row(Struct, gc=False):
    id: str
    trial: int
    """Counts 0, 1, … among the rows that share an id."""
    values: dict[str, Any]
    file: str | None = None
    line: int | None = None


class DatasetError(EvalspecError):
    """A file or a row that cannot be read. Lines and columns count from 1."""

    index: int | None = None
    """For rows that come from no file: which of them, counting from 0."""

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{place}: {self.message}" if self.file else self.message
