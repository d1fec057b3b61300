"""Files as a release wrote them. They are never regenerated: a change that breaks these needs a migration."""

import json
import shutil
from pathlib import Path

import pytest

from evalspec.results import load_report, save_report
from evalspec.runtime.journal.file import Journal

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture
def stored(project):
    return Path(shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True))


def holds(new, old):
    """Whether `new` has all that `old` had. It may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_report_opens_whole_and_renders(project, stored):
    report = load_report("report.json")
    report.rows = list(report.rows)
    save_report(report, "again.json")
    assert holds(*(json.loads((stored / name).read_text()) for name in ("again.json", "report.json")))
    for suffix in ("html", "md", "xml"):
        assert project.evalspec("report", "report.json", "--output", f"out.{suffix}").code == 0


def test_a_suite_gives_the_gates_that_it_gave(project, stored):
    before = json.loads((stored / "report.json").read_text())
    result = project.run("--baseline", "report.json", report="new.json")
    assert result.code == 1
    assert [(g["scorer"], g["group"], g["value"], g["status"]) for g in result.report["gates"]] == [
        (g["scorer"], g["group"], g["value"], g["status"]) for g in before["gates"]
    ]


def test_a_journal_opens_whole(stored):
    journal = Journal(stored / "run.journal")
    calls = [(row.id, row.repeat, row.output.answer) for row in journal.recover()]
    journal.close()
    assert calls == [("a", 0, "yes"), ("a", 1, "yes"), ("b", 0, "no")]
