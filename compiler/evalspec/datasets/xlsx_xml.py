"""What the workbook library does not tell, taken from a sheet's XML before the library loads it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from evalspec.datasets.model import DatasetError

_SMALL_AREA = 200_000
_MOST_BLANKS_A_CELL = 100
# The start of a cell that holds something. A cell with only a style closes at once.
_CELL = rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,3})(\d+)["']([^<>]*)(?<!/)>(?!</)"""
_FORMULA = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?\s*(?:<(?:\w+:)?v\b[^<>/]*>([^<]*))?"
)
_NUMBER = re.compile(_CELL + rb"(?:<(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?)?<(?:\w+:)?v>([^<]+)")
_STYLE = re.compile(rb"""\bs=["'](\d+)""")
_NOT_A_NUMBER = re.compile(rb"""\bt=["'](?!n)""")
_PERCENT_FORMATS = ("9", "10")
_PERCENT_OR_PADDED = re.compile(r"%|^00+$")


class WorkbookXml:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        book = ElementTree.fromstring(self._read("xl/workbook.xml"))
        links = ElementTree.fromstring(self._read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._paths = {
            sheet.get("name"): posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
            for sheet in book.iterfind(".//{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }
        # A spreadsheet program clears this request once it has calculated the workbook.
        self._awaits_calculation = any(
            each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind(".//{*}calcPr")
        )

    def check_extent(self, sheet: str) -> None:
        """The library sets aside room for every cell up to the farthest one."""
        count = height = width = 0
        farthest = (0, 0, b"")
        for letters, digits, _ in map(re.Match.groups, re.finditer(_CELL, self._read(self._paths[sheet]))):
            row, column = int(digits), _column_number(letters)
            count += 1
            if row > height or column > width:
                height, width = max(row, height), max(column, width)
                farthest = max(farthest, (row * column, row, letters))
        if height * width > max(_SMALL_AREA, count * _MOST_BLANKS_A_CELL):
            _, row, letters = farthest
            message = f"the cell {letters.decode()}{row} of the sheet {sheet!r} is far from the others"
            fix = "delete its row or column, as it holds something, perhaps only a space"
            raise DatasetError(message, fix, line=row, column=_column_number(letters))

    def uncalculated(self, sheet: str) -> Iterator[tuple[int, int]]:
        """The row and column of each formula whose result is missing, or is the 0 that libraries store."""
        content = self._read(self._paths[sheet])
        for formula in _FORMULA.finditer(content) if b"<f" in content or b":f" in content else ():
            letters, digits, attributes, result = formula.groups()
            is_placeholder = self._awaits_calculation and result in (b"", b"0", None)
            if is_placeholder or not (result or re.search(rb"""\bt=["'](str|inlineStr)""", attributes)):
                yield int(digits), _column_number(letters)

    def shown_otherwise(self, sheet: str) -> Iterator[tuple[int, int, str]]:
        """The row, column and value of each number that is shown as a percentage, or with leading zeros."""
        if "xl/styles.xml" not in self._members:
            return
        styles = ElementTree.fromstring(self._read("xl/styles.xml"))
        custom = styles.iterfind("{*}numFmts/{*}numFmt")
        formats = {
            each.get("numFmtId") for each in custom if _PERCENT_OR_PADDED.search(each.get("formatCode", ""))
        }
        formats.update(_PERCENT_FORMATS)
        listed = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        wanted = {index for index, style in listed if style.get("numFmtId") in formats}
        for cell in _NUMBER.finditer(self._read(self._paths[sheet])) if wanted else ():
            letters, digits, _, value = cell.groups()
            style = _STYLE.search(cell[0])
            if style and int(style[1]) in wanted and not _NOT_A_NUMBER.search(cell[0].partition(b">")[0]):
                yield int(digits), _column_number(letters), value.decode()

    def _read(self, path: str) -> bytes:
        return self._archive.read(self._members[path.lower()])


@cache
def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
