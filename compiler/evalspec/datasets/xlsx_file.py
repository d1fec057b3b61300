"""Excel workbooks. Cells become text, so a sheet gives the same rows as its CSV export."""

from datetime import date, datetime, time
from typing import Any, BinaryIO
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from evalspec.datasets.formula_guard import GUARD
from evalspec.datasets.model import DatasetError, Records
from evalspec.datasets.names import Names
from evalspec.datasets.sources import Reading
from evalspec.datasets.storage import MAX_UNPACKED
from evalspec.datasets.table import HEAD_LINES, Line, Table
from evalspec.datasets.xlsx_xml import WorkbookXml


def xlsx_records(stream: BinaryIO, reading: Reading) -> Records:
    wanted = None if reading.option("sheet") is None else str(reading.option("sheet"))
    try:
        archive = ZipFile(stream)
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
            raise DatasetError(f"the workbook unpacks to over {MAX_UNPACKED:,} bytes", "save it as CSV")
        xml = None if reading.trusted else WorkbookXml(archive)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet = _choose(book, xml, reading.names, wanted)
            table = Table(_lines(sheet), reading.names, reading.option("header"))
            if xml:
                _check_cells(xml, sheet, table, reading)
            return table.records()
    except (DatasetError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust library is no Exception.
        message = f"cannot read the workbook ({error})"
        raise DatasetError(message, "save its rows as a new .xlsx, without a password") from None


def _check_cells(xml: WorkbookXml, sheet: CalamineSheet, table: Table, reading: Reading) -> None:
    _, left = sheet.start or (0, 0)
    names = dict(enumerate(table.columns, left + 1))
    for line, column in xml.uncalculated(sheet.name):
        name = names.get(column)
        if line >= table.header_line and name and (reading.needs_whole_row or name in reading.needed):
            message = f"this formula in the column `{name}` was never calculated"
            fix = "recalculate and save the workbook in a spreadsheet program, or write the value itself"
            raise DatasetError(message, fix, line=line, column=column)
    # A ban on `50%` would look for `0.5`.
    as_text = (
        reading.needed - reading.dataset.columns.keys() - {reading.dataset.id or "id", reading.dataset.trial}
    )
    for line, column, value in xml.shown_otherwise(sheet.name):
        if line > table.header_line and names.get(column) in as_text:
            message = f"this cell stores {value}, and shows it as a percentage or with leading zeros"
            fix = f"retype it as text, or declare `{names[column]}` in `columns` to take the stored number"
            raise DatasetError(message, fix, line=line, column=column)


def _choose(
    book: CalamineWorkbook, xml: WorkbookXml | None, names: Names, wanted: str | None
) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        if xml:
            xml.check_extent(name)
        return book.get_sheet_by_name(name, load_merged_cells=True)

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


def _lines(sheet: CalamineSheet) -> list[Line]:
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
            [
                cell.replace(GUARD, "") if type(cell) is str else _text(cell, line, at)
                for at, cell in enumerate(row, left + 1)
            ],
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
