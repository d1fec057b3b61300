"""CSV and TSV files, with whichever delimiter the spreadsheet chose."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

from evalspec.datasets.formula_guard import GUARD
from evalspec.datasets.model import DatasetError
from evalspec.datasets.names import Names
from evalspec.datasets.table import HEAD_LINES, filled, find_header

MAX_CELL = 50_000_000
_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)


class CsvLines:
    """Each line's number and cells."""

    def __init__(
        self, stream: TextIO, names: Names, delimiter: str | None, usual: str, header: list[str] | None
    ) -> None:
        # The limit is global to the process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
        head = list(islice(stream, 2 * HEAD_LINES))
        declared = _SEP_LINE.fullmatch(head[0]) if head else None
        if declared:
            head[0] = "\n"
            delimiter = delimiter or declared[1]
        if delimiter in ("tab", "\\t"):
            delimiter = "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise DatasetError(f"{delimiter!r} cannot be a `delimiter`", "give one character, such as ';'")
        self.delimiter = delimiter or max(
            usual + _DELIMITERS, key=lambda each: _fit(head, each, names, header)
        )
        # In a file typed as `a, b, c` the space belongs to the delimiter.
        top = _from_header(head, self.delimiter, names, header)[:2]
        self.spaced = all(any(cell.startswith(" ") for cell in cells[1:]) for cells in top)
        self.text: Iterable[str] = (line.replace(GUARD, "") for line in chain(head, stream))

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        spaced = self.spaced and self.delimiter != " "
        reader = csv.reader(self.text, delimiter=self.delimiter, skipinitialspace=spaced, strict=True)
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise DatasetError(*_explain(error, reader.line_num), line=line) from None


def _from_header(head: list[str], delimiter: str, names: Names, header: list[str] | None) -> list[list[str]]:
    try:
        lines = list(csv.reader(head, delimiter=delimiter))
    except csv.Error:  # Reading the file itself says where and why.
        return []
    start = 0 if header else find_header(lines, names)
    return [cells for cells in lines[start:] if filled(cells)]


def _fit(head: list[str], delimiter: str, names: Names, header: list[str] | None) -> tuple[int, int, int]:
    """The known columns that a delimiter finds, the lines that agree with its header, and its width."""
    lines = _from_header(head, delimiter, names, header)
    if not lines:
        return 0, 0, 0
    if header:
        fitting = [cells for cells in lines if len(cells) >= len(header) and not filled(cells[len(header) :])]
        return 0, len(fitting) if len(header) > 1 else 0, 0
    width = len(lines[0])
    agreeing = sum(len(cells) == width for cells in lines) if width > 1 else 0
    return names.matches(lines[0]), agreeing, width


def _explain(error: csv.Error, last_line: int) -> tuple[str, str]:
    if "field limit" in str(error):
        return f"a cell has more than {MAX_CELL:,} characters", "shorten it, or close its quote"
    remedy = 'put the whole cell in quotes, and write each quote inside it as ""'
    if "end of data" in str(error):
        return "a quote that opens in this row is never closed", remedy
    return f"a quoted cell in this row goes on after its closing quote on line {last_line}", remedy
