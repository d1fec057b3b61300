"""Lines of cells to rows: what CSV files and worksheets have in common."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from evalspec.datasets.model import DatasetError, Records
from evalspec.datasets.names import Names, fold
from evalspec.phrases import counted

Line = tuple[int, list[str]]
"""A line's number and cells."""

HEAD_LINES = 30
"""How far down a header is looked for."""


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(head: list[list[str]], names: Names) -> int | None:
    """Which of the first lines is the header. None when all are blank."""
    widths = [filled(cells) for cells in head]
    first = next((index for index, width in enumerate(widths) if width), None)
    if first is None:
        return None
    matches = [names.matches(cells) for cells in head]
    best = matches.index(max(matches))
    # One cell can equal a column's name by chance, so the lines above it must also look like a title.
    if matches[best] > 1 or (matches[best] and widths[best] > max(widths[:best], default=0)):
        return best
    wide = next((index for index, width in enumerate(widths) if width > 1), first)
    # A bare line directly above wider ones may be the header of one column with unquoted commas.
    is_title = bool(head[first][0]) and (len(head[first]) > 1 or not all(widths[first:wide]))
    return wide if is_title and widths[wide] == max(widths) else first


class Table:
    """`given` names the columns of a table that has no header."""

    def __init__(self, lines: Iterable[Line], names: Names, given: list[str] | None = None) -> None:
        rest = _without_leading_blanks(iter(lines))
        head = list(islice(rest, HEAD_LINES))
        self.header_line, self._header = 0, given or []
        if given is None:
            index = find_header([cells for _, cells in head], names)
            if index is not None:
                (self.header_line, self._header), head = head[index], head[index + 1 :]
        elif head and list(map(fold, head[0][1])) == list(map(fold, given)):
            (self.header_line, self._header), head = head[0], head[1:]
        else:
            _refuse_title(head, len(given))
            # Some programs end every line with a delimiter.
            widths = {len(cells) for _, cells in head if filled(cells)}
            self._header = given + [""] * (widths.pop() - len(given) if len(widths) == 1 else 0)
        self.columns = _columns(given or self._header, names, self.header_line or 1)
        self._lines = chain(head, rest)

    def records(self) -> Records:
        columns, header = self.columns, self._header
        width, has_unnamed = len(columns), "" in columns
        last_line, last_cells = 0, header
        for line, cells in self._lines:
            if not (cells and cells[0].strip()) and not filled(cells):
                continue
            if len(cells) != width:
                self._check_width(cells, line)
            if cells == header and width > 1:  # Exports that were joined end to end repeat their header.
                continue
            record = dict(zip(columns, cells))  # noqa: B905 - the width is checked, and the keyword is slow
            if has_unnamed:
                del record[""]
            yield line, record
            last_line, last_cells = line, cells
        if last_line and _is_total(last_cells[:width]):
            raise DatasetError(
                "the last row looks like a total, not a row to evaluate", "remove it", line=last_line
            )

    def _check_width(self, cells: list[str], line: int) -> None:
        named = len(self.columns)
        if len(cells) < named:
            fix = "add the missing ones, even if empty, or put quotes around a cell that holds a line break"
        elif len(cells) > len(self._header) or filled(cells[named:]):
            fix = "put quotes around a cell that holds the delimiter, name every column, or remove a title"
        else:
            return
        header = f"the header on line {self.header_line}" if self.header_line else "`header`"
        raise DatasetError(
            f"this row has {counted(len(cells), 'cell')} and {header} names {named}", fix, line=line
        )


def _refuse_title(head: list[Line], width: int) -> None:
    """Where no header marks the start of the rows, a title would be taken for one."""
    above = list(takewhile(lambda line: filled(line[1]) <= 1, head))
    if width > 1 and len(above) < len(head) and not all(filled(cells) for _, cells in above):
        raise DatasetError(
            "this line looks like a title, not a row to evaluate", "remove it", line=head[0][0]
        )


def _is_total(cells: list[str]) -> bool:
    first, *others = (cell.strip() for cell in cells)
    is_labelled = first.rstrip(":").lower() in ("total", "totals", "grand total", "sum")
    return is_labelled and "" in others and not any(letter.isalpha() for letter in "".join(others))


def _without_leading_blanks(lines: Iterator[Line]) -> Iterator[Line]:
    first = next((line for line in lines if filled(line[1])), None)
    return chain([first] if first else [], lines)


def _columns(header: list[str], names: Names, line: int) -> list[str]:
    """The names up to the last one. An unnamed column before that, such as pandas' index, is ''."""
    columns = names.spell(header)
    while columns and not columns[-1]:
        columns.pop()
    places: dict[str, int] = {}
    for place, name in enumerate(columns, 1):
        if "\0" in name:
            fix = "save as UTF-8, or set `encoding` (such as utf-16-le)"
            raise DatasetError("the header holds NUL characters", fix, line=line)
        if name and places.setdefault(name, place) != place:
            message = f"columns {places[name]} and {place} are both named {name!r:.80}"
            raise DatasetError(message, "rename or remove one", line=line)
    return columns
