import re
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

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


def test_a_history_gets_a_line_for_each_run(project, report_of):
    good, bad = report_of(["yes", "yes"]), report_of(["yes", "no"])
    for day, report in enumerate([good] * 10 + [bad], 1):
        save_report(
            replace(report, started=datetime(2026, 3, day, tzinfo=UTC), label=f"v{day}"), f"{day}.json"
        )
    lines = project.evalspec("report", *sorted(f"{day}.json" for day in range(1, 12))).stdout.splitlines()
    assert len(lines) == 13
    assert lines[2] == "passed  : 2026-03-01 00:00 v1   1.00"
    assert lines[-1] == "failed  : 2026-03-11 00:00 v11  0.50 ✕  dataset changed"


def test_a_row_names_an_image_and_leaves_out_its_bytes(project, report_of):
    save_report(report_of([{"photo": "data:image/png;base64," + "A" * 5000, "answer": "no"}]), "run.json")
    assert "input   : photo = [image/png]\n" in project.evalspec("report", "run.json", "--id", "r0").stdout
