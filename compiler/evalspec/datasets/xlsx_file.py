"""Excel workbooks. Cells become text, so a sheet gives the same rows as its CSV export."""

from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from evalspec.datasets.model import DatasetError
from evalspec.datasets.names import Names
from evalspec.datasets.table import HEAD_LINES
from evalspec.datasets.text import check_file

MAX_UNPACKED = 500_000_000


def sheet_lines(path: Path, names: Names, sheet: str | None) -> list[tuple[int, list[str]]]:
    """Each row's number and cells."""
    check_file(path)
    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise DatasetError(f"the workbook unpacks to over {MAX_UNPACKED:,} bytes", "save it as CSV")
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            return _lines(_choose(book, names, sheet))
    except (DatasetError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust library is no Exception.
        message = f"cannot read the workbook ({error})"
        raise DatasetError(message, "save its rows as a new .xlsx, without a password") from None


def _choose(book: CalamineWorkbook, names: Names, wanted: str | None) -> CalamineSheet:
    load = partial(book.get_sheet_by_name, load_merged_cells=True)
    listed = ", ".join(map(repr, book.sheet_names))
    if wanted is not None:
        for name in book.sheet_names:
            if name.strip().casefold() == wanted.strip().casefold():
                return load(name)
        raise DatasetError(f"there is no sheet {wanted!r}", f"set `sheet` to one of {listed}")
    visible = (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [sheet for sheet in map(load, visible) if sheet.height]
    if not sheets:
        return load(book.sheet_names[0])
    fits = [
        max((names.matches(list(map(str, row))) for row in sheet.to_python(nrows=HEAD_LINES)), default=0)
        for sheet in sheets
    ]
    if fits.count(max(fits)) > 1:
        raise DatasetError("several sheets could hold the rows", f"set `sheet` to one of {listed}")
    return sheets[fits.index(max(fits))]


def _lines(sheet: CalamineSheet) -> list[tuple[int, list[str]]]:
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    # A cell that is merged down over several rows is shown in each, and stored only in the first.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [
        (
            line,
            [cell if type(cell) is str else _text(cell, line, at) for at, cell in enumerate(row, left + 1)],
        )
        for line, row in enumerate(rows, top + 1)
    ]


def _text(cell: Any, line: int, column: int) -> str:
    if isinstance(cell, CellError):
        raise DatasetError(
            f"this cell shows the error {cell.value}", "mend its formula", line=line, column=column
        )
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        # Excel shows 15 digits, which hides the noise of binary fractions.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
