"""Each file in `diagnostics/` holds a broken suite, any files of its own, and the exact output."""

import re
from pathlib import Path

import pytest

from evalspec.compiler import check_suite, render_diagnostics

FOLDER = Path(__file__).with_name("diagnostics")
CASES = sorted(FOLDER.glob("[a-z]*.txt"))


def sections(path):
    parts = re.split(r"^-- (\S+) --\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def diagnose(project, case, encode):
    files = sections(FOLDER / "_shared.txt") | sections(case)
    expected = files.pop("expected")
    for name, text in files.items():
        project.write(name, encode(text))
    compilation = check_suite("suite.yaml")
    assert compilation.plan is None
    return render_diagnostics(compilation.diagnostics) + "\n", expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_diagnostic(project, case):
    actual, expected = diagnose(project, case, str.encode)
    assert actual == expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_byte_order_mark_and_crlf_change_nothing(project, case):
    actual, expected = diagnose(project, case, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert actual == expected
