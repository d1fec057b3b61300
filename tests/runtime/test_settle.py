"""`--settle` and `--fail-fast`, through the command and the Python API."""

import random
from statistics import mean

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES, findings, rows

RECORDED = {"type": "recorded", "answer": "row.say"}


def some(count, failing, **more):
    return rows(count, set(random.Random(1).sample(range(count), failing)), **more)


def ids(result):
    return {row["id"] for row in result.report["rows"]}


@pytest.mark.parametrize(("failing", "code", "status"), [(20, 0, "passed"), (200, 1, "failed")])
def test_it_stops_either_way_and_resume_makes_only_the_other_calls(project, counting, failing, code, status):
    counting.suite(some(400, failing), thresholds={"yes": 0.8})
    settled = project.run("--settle")
    first, (gate,) = counting.take_calls(), settled.report["gates"]
    assert (settled.code, gate["status"], gate["value"], gate["interval"]) == (code, status, None, None)
    assert settled.report["settled"] == {"judged": len(first), "due": 400, "risk": 0.01}
    assert len(first) < 150
    assert {each["mean"] for each in settled.report["summaries"]} == {None}
    resumed = project.run("--resume")
    assert sorted(first + counting.take_calls()) == sorted(row["id"] for row in rows(400))
    assert not resumed.report.keys() & {"settled", "stopped"}
    assert findings(resumed.report) == findings(project.run().report)


def test_every_format_says_that_it_stopped_and_no_command_takes_it_for_a_whole_run(project):
    project.suite(some(400, 20), {"yes": SAYS_YES}, RECORDED, thresholds={"yes": 0.8})
    assert project.run(report="whole.json").code == 0
    result = project.run(
        "--settle", "--risk", 0.05, *(f"--report=run.{each}" for each in ("md", "xml", "csv"))
    )
    said = f"passed (stopped early), settled on {len(ids(result))} of 400 rows at a risk of 5%"
    shown = [result.stdout, project.evalspec("report", "report.json").stdout]
    for text in shown + [(project.folder / f"run.{each}").read_text() for each in ("md", "xml")]:
        assert said in text
        assert "no mean" in text
    sheet = (project.folder / "run.csv").read_text()
    assert sheet.count(f"stopped after {len(ids(result))} of 400 rows") == len(ids(result))
    for command in (
        ["compare", "whole.json", "report.json"],
        ["compare", "report.json", "whole.json"],
        ["calibrate", "suite.yaml", "whole.json", "report.json"],
        ["run", "suite.yaml", "--baseline", "report.json"],
    ):
        refused = project.evalspec(*command)
        assert (refused.code, "stopped early. Complete it with" in refused.stderr) == (2, True), refused.text


def test_the_order_is_drawn_from_the_dataset_and_the_target(project):
    def judged(data, target=RECORDED, **more):
        project.suite(data, {"yes": SAYS_YES}, target, thresholds={"yes": 0.8}, **more)
        return ids(project.run("--settle"))

    first = judged(rows(1000))
    assert judged(rows(1000), name="renamed") == first
    assert judged(rows(1000, note="edited")) != first
    assert judged(rows(1000), {"type": "recorded", "answer": "lower(row.say)"}) != first


def test_a_file_that_has_its_failures_last_does_not_pass(project):
    suite = project.suite(rows(2000, range(1200, 2000)), {"yes": SAYS_YES}, RECORDED, thresholds={"yes": 0.8})
    report = run(compile_suite(suite), settle=True)
    assert (report.verdict, len(report.rows) < 300) == ("failed", True)


def test_no_risk_passes_only_once_the_other_rows_could_all_fail(project):
    suite = project.suite(rows(100), {"yes": SAYS_YES}, RECORDED, thresholds={"yes": 0.8})
    report = run(compile_suite(suite), settle=True, risk=0)
    assert (report.verdict, len(report.rows), report.settled.risk) == ("passed", 80, 0)


def test_a_run_that_needs_every_call_is_a_whole_run(project):
    project.suite(rows(3000), {"yes": SAYS_YES}, RECORDED)
    result = project.run("--settle")
    assert (result.code, result.report["gates"][0]["value"], "stopped" in result.text) == (0, 1, False)
    assert project.run("--baseline", "report.json", report="next.json").code == 0


def suite_with_hard_rows(project, failing, overall, hard):
    data = [row | {"hard": number < 40} for number, row in enumerate(rows(500, failing))]
    groups = {"hard": {"where": "row.hard", "thresholds": {"yes": hard}}}
    project.suite(data, {"yes": SAYS_YES}, RECORDED, groups=groups, thresholds={"yes": overall})


def test_only_the_rows_of_open_gates_are_called(project):
    suite_with_hard_rows(project, [], [{"min": 0.8}, {"min": 1, "level": "warn"}], 1)
    result = project.run("--settle")
    gates = [(gate["status"], gate["value"]) for gate in result.report["gates"]]
    assert (result.code, gates) == (0, [("passed", None), ("skipped", None), ("passed", 1)])
    assert ids(result) >= {f"r{number}" for number in range(40)}
    assert len(ids(result)) < 80


def test_an_error_that_was_seen_is_exit_2_and_resume_mends_it(project, counting):
    counting.suite(rows(300), thresholds={"yes": 0.8})
    project.run("--settle")
    broken = project.write(f"break-{counting.take_calls()[0]}", "")
    result = project.run("--settle")
    assert (result.code, "settled" in result.report, len(counting.take_calls()) < 150) == (2, False, True)
    broken.unlink()
    assert project.run("--settle", "--resume").code == 0
    assert broken.name.removeprefix("break-") in counting.calls


def test_max_drop_needs_all_its_rows_unless_it_is_waived(project):
    drop = {"min": 0.1, "max_drop": 0.05}
    suite_with_hard_rows(project, [], drop, 0.1)
    project.run("--no-baseline", report="old.json")
    waived = project.run("--settle", "--no-baseline")
    assert (waived.code, len(ids(waived)) < 50) == (0, True)
    assert "max_drop waived on 1 gate" in waived.stdout
    suite_with_hard_rows(project, range(30), drop, 0.1)
    result = project.run("--settle", "--baseline", "old.json")
    assert (result.code, len(ids(result)), result.report["gates"][0]["drop"]) == (1, 500, 0.06)
    suite_with_hard_rows(project, range(4), 0.5, drop)
    for waiver in ([], ["--no-baseline"]):
        result = project.run("--settle", "--baseline", "old.json", *waiver)
        assert (result.code, len(ids(result)) < 100, result.report["gates"][1]["drop"]) == (1, True, 0.1)


def test_a_range_that_is_missed_at_its_top_blames_the_rows_that_are_too_high(project):
    project.suite(some(500, 50), {"yes": SAYS_YES}, RECORDED, thresholds={"yes": {"min": 0.2, "max": 0.5}})
    result = project.run("--settle")
    assert (result.code, result.report["gates"][0]["missed"]) == (1, "max")
    assert 'output.answer = "no"' not in result.stdout


def test_recorded_trials_that_lie_apart_are_one_row(project):
    data = [row | {"trial": trial} for trial in range(3) for row in some(400, 10)]
    dataset = {"type": "file", "path": "rows.jsonl", "id": "id", "trial": "trial"}
    thresholds = {"yes": {"metric": "pass^3", "min": 0.7}}
    project.suite(data, {"yes": SAYS_YES}, RECORDED, dataset=dataset, thresholds=thresholds)
    result = project.run("--settle")
    assert (result.code, len(result.report["rows"])) == (0, 3 * len(ids(result)))
    assert len(ids(result)) < 60


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--settle", "--shard", "1/2"], "a shard gives no verdict"),
        (["--settle", "--fail-fast"], "Choose one"),
        (["--risk", "0.05"], "Add --settle"),
        (["--settle", "--risk", "1"], "For 1%, write 0.01"),
        (["--settle", "--risk", "nan"], "must be 0 or more"),
    ],
)
def test_options_that_cannot_work_are_refused_before_a_call(project, counting, options, said):
    counting.suite(rows(5))
    result = project.run(*options)
    assert (result.code, said in result.stderr, counting.calls) == (2, True, [])


def test_fail_fast_finds_new_failures_at_the_end_of_the_file_early(project, tmp_path):
    def judged(seed):
        suite = project.suite(rows(200, range(180, 200), seed=seed), {"yes": SAYS_YES}, RECORDED)
        return len(run(compile_suite(suite), fail_fast=True, store=tmp_path / str(seed)).rows)

    assert mean(map(judged, range(10))) < 25
