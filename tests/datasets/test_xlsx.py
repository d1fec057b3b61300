from datetime import date, datetime, time
from io import BytesIO

from openpyxl import Workbook


def workbook(merge=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(stream := BytesIO())
    return stream.getvalue()


def test_cells_are_text_until_columns_says_otherwise(files):
    cells = {
        "id": (7.0, "7"),
        "code": ("007", "007"),
        "noisy": (0.1 + 0.2, "0.3"),
        "day": (date(2024, 3, 1), "2024-03-01"),
        "moment": (datetime(2024, 3, 1, 9, 30), "2024-03-01T09:30:00"),
        "clock": (time(9, 30), "09:30:00"),
        "blank": (None, ""),
        "price": (1.234, 1.234),
        "ok": (True, True),
    }
    content = workbook(Cases=[list(cells), [cell for cell, _ in cells.values()]])
    values = files.values("a.XLSX", content, columns={"price": "number", "ok": "boolean"})
    assert values == [{name: expected for name, (_, expected) in cells.items()}]


def test_a_title_margins_and_merged_cells(files):
    rows = [[], [None, "Cases"], [None, "Kind", "Q"], [None, "x", "a"], [None, None, "b"]]
    found = files.rows("a.xlsx", workbook("B4:B5", Cases=rows), reads=("kind", "q"))
    assert [(row.line, row.values) for row in found] == [
        (4, {"kind": "x", "q": "a"}),
        (5, {"kind": "x", "q": "b"}),
    ]


def test_the_sheet_with_the_columns_is_read(files):
    content = workbook(Notes=[["Read me"]], Empty=[], Cases=[["q"], ["a"]])
    assert files.values("a.xlsx", content, reads=("q",)) == [{"q": "a"}]


def test_sheets_that_fit_alike_need_a_choice(files):
    content = workbook(Old=[["q"], ["a"]], New=[["q"], ["b"]])
    assert files.error("a.xlsx", content, reads=("q",)).endswith("set `sheet` to one of 'Old', 'New'")
    assert files.values("a.xlsx", content, options={"sheet": "new"}) == [{"q": "b"}]
    assert "there is no sheet 'Next'" in files.error("a.xlsx", content, options={"sheet": "Next"})


def test_an_error_cell_is_refused(files):
    error = files.error("a.xlsx", workbook(Cases=[["q", "a"], ["x", "#N/A"]]))
    assert error.startswith("a.xlsx:2:2: this cell shows the error #N/A")


def test_a_file_that_is_no_workbook_is_refused(files):
    assert files.error("a.xlsx", "q,a\n1,2\n").startswith("a.xlsx: cannot read the workbook")
