"""The cells of a table, in Markdown or CSV, whose heading calls them phone numbers."""

from bisect import bisect_right
from functools import cached_property

from evalspec.scorers.pii.phone_context import is_phone_heading

_SEPARATORS = "|\t;,"
_LONGEST_HEADING = 40


class PhoneColumns:
    """Holds the positions that lie in such a cell. The text is read when the first is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1

    @cached_property
    def _edges(self) -> list[int]:
        """The start and the end of each cell, in turn."""
        edges: list[int] = []
        separator, columns, line_start = "", set[int](), 0
        for line in self._text.split("\n") if "\n" in self._text else ():
            if columns and separator in line:
                start = line_start
                for column, cell in enumerate(_cells(line, separator)):
                    if column in columns:
                        edges += (start, start + len(cell))
                    start += len(cell) + 1
            else:
                separator, columns = _headings(line)
            line_start += len(line) + 1
        return edges


def _headings(line: str) -> tuple[str, set[int]]:
    for separator in _SEPARATORS:
        if separator in line:
            cells = enumerate(_cells(line, separator))
            return separator, {n for n, cell in cells if is_phone_heading(cell.strip()[:_LONGEST_HEADING])}
    return "", set()


def _cells(line: str, separator: str) -> list[str]:
    """A row of Markdown may or may not start with a bar."""
    if separator == "|" and line.lstrip().startswith("|"):
        line = line.replace("|", " ", 1)
    return line.split(separator)
