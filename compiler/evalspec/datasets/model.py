"""A row, and the error that stands in its place."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalspec.errors import EvalspecError
from evalspec.plan import Dataset

MAX_DEPTH = 100
TOO_DEEP = (f"values nest more than {MAX_DEPTH} deep", "flatten them")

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
    """A file or a row that cannot be read."""

    before_fix = "; "
    index: int | None = None
    """For rows that come from no file: which of them, counting from 0."""


def without_checks(values: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    if not dataset.checks:
        return values
    return {name: value for name, value in values.items() if name not in dataset.checks}


def not_a_row(value: Any, line: int) -> DatasetError:
    message = f'a row must be an object such as {{"message": "Hello"}}, and this is {value!r:.60}'
    fix = "give the rows one by one, without brackets around them" if isinstance(value, list) else None
    return DatasetError(message, fix, line=line)
