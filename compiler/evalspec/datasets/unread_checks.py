"""Rows that carry checks which nothing reads, and so would look checked and not be."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalspec.datasets.model import Row
from evalspec.datasets.names import fold
from evalspec.plan import Dataset, Scorer

_USUAL_COLUMNS = ("checks", "assert")
_LIST_IN_A_CELL = re.compile(r"\s*\[\s*\{")


def unread_columns(columns: Iterable[str], dataset: Dataset) -> list[str]:
    """Those that usually hold checks, however they are spelt, and that no option of the suite names."""
    return [name for name in columns if fold(name) in _USUAL_COLUMNS and name not in dataset.reads]


def holds_checks(cell: object) -> bool:
    if isinstance(cell, str):
        return _LIST_IN_A_CELL.match(cell) is not None
    return bool(cell) and (isinstance(cell, list) or (isinstance(cell, dict) and "type" in cell))


def is_read_by_code(column: str, scorers: Iterable[Scorer], folder: Path) -> bool:
    """A function gets the whole row, and reads the column if its code names it."""
    name = re.escape(column)
    naming = re.compile(rf"""["']{name}["']|\.{name}\b(?![.(])""".encode())
    for file in {folder / path for scorer in scorers for path in scorer.step.code}:
        with suppress(OSError):
            if naming.search(file.read_bytes()):
                return True
    return False


def unread_message(row: Row, column: str) -> str:
    return f"the row `{row.id}` has a list under `{column}`, which nothing reads"
