import re

import pytest

from evalspec.results import save_report


@pytest.fixture(autouse=True)
def saved(report_of):
    rows = [{"question": f"q{n}", "answer": answer, "team": team} for n, (answer, team) in enumerate(ROWS)]
    scorers = {
        "ok": {"type": "expr", "assert": 'starts_with(output.answer, "yes")'},
        "short": {"type": "expr", "assert": "len(output.answer) < 5"},
    }
    save_report(report_of(rows, scorers, groups={"team": {"by": "row.team"}}), "run.json")


ROWS = [("yes", "a"), ("no", "a"), ("yes indeed", "b")]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], ["r1", "r2"]),
        (["--scorer", "short"], ["r2"]),
        (["--group", "team=a"], ["r1"]),
        (["--id", "r0"], ["r0"]),
    ],
)
def test_lists_the_chosen_rows(project, options, ids):
    result = project.evalspec("report", "run.json", *options)
    assert result.code == 0
    assert re.findall(r"^── (r\d)", result.stdout, re.MULTILINE) == ids
    assert f"input   : question = q{ids[0][1]}" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scorer", "okk"], "Choose from ok, short"),
        (["--id", "r9"], "no row has the id 'r9'"),
        (["--id", "r0", "--group", "team=b"], "Leave out --scorer and --group"),
        (["-o", "page.pdf"], "cannot tell the format"),
        (["--format", "html", "-o", "run.json"], "names a JSON report"),
    ],
)
def test_refuses_bad_usage(project, options, message):
    result = project.evalspec("report", "run.json", *options)
    assert result.code == 2
    assert message in result.stderr


def test_a_file_and_stdout_get_the_same_page(project):
    project.evalspec("report", "run.json", "-o", "page.html")
    page = (project.folder / "page.html").read_text(encoding="utf-8")
    assert page == project.evalspec("report", "run.json", "--format", "html").stdout
