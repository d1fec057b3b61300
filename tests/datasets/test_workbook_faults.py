import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

SAID = {"type": "expr", "assert": "len(output.answer) > 0"}
BAN = {"type": "contains", "expected": "{{ row.banned }}", "negate": True, "when": 'row.banned != ""'}


def suite(project, cells, edits=None, scorer=BAN, formats=None, **options):
    """`edits` are substitutions in the workbook's XML, to give it as other programs save it."""
    book = Workbook()
    for row in (["answer", "banned", "notes"], ["good", "x", "a"], ["a secret", "y", "b"]):
        book.active.append(row)
    book.active["Z1048570"].font = Font(bold=True)
    for place, value in cells.items():
        book.active[place] = value
    for place, code in (formats or {}).items():
        book.active[place].number_format = code
    book.save(saved := BytesIO())
    with ZipFile(saved) as old, ZipFile(project.folder / "rows.xlsx", "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            for pattern, replacement in (edits or {}).items():
                text = re.sub(pattern, replacement, text)
            new.writestr(name, text)
    project.suite([], {"ok": scorer, "said": SAID}, dataset={"type": "file", "path": "rows.xlsx"} | options)


NO_RESULT = r'(<c r="B3")>(<f>.*?</f>)(<v ?/>|<v></v>)'
CALCULATED = {' fullCalcOnLoad="1"': ""}


@pytest.mark.parametrize(
    "edits",
    [
        {},
        CALCULATED,
        {NO_RESULT: r"\1>\2"},
        {NO_RESULT: r"\1>\2<v>0</v>"},
        {NO_RESULT: r'\1><f t="shared" si="0"/>'},
    ],
)
def test_a_formula_that_was_never_calculated_is_refused(project, edits):
    suite(project, {"B3": '="sec"&"ret"'}, edits)
    run = project.run()
    assert run.code == 2
    assert (
        "rows.xlsx:3:2: error[dataset]: this formula in the column `banned` was never calculated" in run.text
    )


@pytest.mark.parametrize(("result", "code"), [("secret", 1), ("", 0)])
def test_a_calculated_formula_gives_its_result(project, result, code):
    suite(project, {"B3": "=Other!A1"}, CALCULATED | {NO_RESULT: rf'\1 t="str">\2<v>{result}</v>'})
    assert project.run().code == code


def test_another_column_counts_only_if_code_gets_the_whole_row(project):
    suite(project, {"C3": "=1+1"})
    assert project.run().code == 0
    project.write("checks.py", "def ok(row, output):\n    return not row['notes']\n")
    suite(project, {"C3": "=1+1"}, scorer={"type": "python", "function": "checks.py:ok"})
    assert "column `notes` was never calculated" in project.run().text


@pytest.mark.parametrize("place", ["Z1048576", "XFD1048576", "A1048576", "XFD500"])
def test_a_stray_cell_far_from_the_rows_is_refused(project, place):
    suite(project, {place: " "})
    run = project.run()
    assert run.code == 2
    assert f"the cell {place} of the sheet 'Sheet' is far from the others" in run.text


@pytest.mark.parametrize(("value", "code"), [(0.5, "0%"), (0.505, "0.0%"), (7, "000")])
def test_a_ban_does_not_look_for_another_text_than_the_cell_shows(project, value, code):
    cells, formats = {"B3": value, "C2": value}, {"B2": code, "B3": code, "C2": code}
    suite(project, cells, formats=formats)
    assert f"rows.xlsx:3:2: error[dataset]: this cell stores {value}, and shows" in project.run().text
    suite(project, cells, formats=formats, columns={"banned": "text"})
    assert project.run().code == 0
