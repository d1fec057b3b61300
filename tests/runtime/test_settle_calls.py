"""The calls that `--settle` saves, counted where they arrive."""

import subprocess
import sys

import pytest

from support.cluster import Cluster
from support.counting import SAYS_YES, rows
from support.openai_server import OpenAIServer, verdict
from support.project import REPOSITORY

RECORDED = {"type": "recorded", "answer": "row.say"}


@pytest.fixture
def judge():
    with OpenAIServer(lambda body: verdict(True)) as server:
        yield server


def judged_suite(project, judge, thresholds, data=None, target=RECORDED, **more):
    polite = {"type": "judge", "model": "m", "base_url": judge.base_url, "rubric": "It is polite."} | more
    project.suite(data or rows(200), {"yes": SAYS_YES, "polite": polite}, target, thresholds=thresholds)


def test_1300_rows_that_are_10_points_from_the_limit_take_under_a_quarter_of_the_calls():
    command = [sys.executable, "-B", REPOSITORY / "benchmarks/savings.py", "--seeds=5", "--rows=1300"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "| 0 of 10 | 75%: met |" in result.stdout, result.stdout + result.stderr


def test_a_judge_stops_while_a_perfect_gate_goes_on_and_resume_asks_the_rest(project, judge):
    judged_suite(project, judge, {"yes": 1, "polite": 0.8})
    result = project.run("--settle")
    asked, report = len(judge.requests), result.report
    assert (result.code, len(report["rows"]), [gate["value"] for gate in report["gates"]]) == (
        0,
        200,
        [1, None],
    )
    assert asked == result.statuses("polite").count("passed") < 70
    assert [(each["mean"], each.get("skipped")) for each in report["summaries"]] == [
        (1, None),
        *[(None, None)] * 2,
    ]
    assert "stopped : asking judges early" in result.stdout
    assert project.run("--baseline", "report.json", report="next.json").code == 2
    resumed = project.run("--resume")
    assert (len(judge.requests), "stopped" in resumed.report) == (200, False)
    assert [gate["value"] for gate in resumed.report["gates"]] == [1, 1]


@pytest.mark.parametrize(
    ("thresholds", "asked"),
    [({"yes": 1}, 0), ({"yes": 1, "polite": {"min": 1, "level": "warn"}}, 0), ({"all_scorers": 1}, 200)],
)
def test_a_judge_is_asked_only_for_a_gate_that_can_fail_the_run(project, judge, thresholds, asked):
    judged_suite(project, judge, thresholds)
    assert (project.run("--settle").code, len(judge.requests)) == (0, asked)


def test_a_judge_that_was_not_asked_about_a_masked_output_is_asked_on_resume(project, judge):
    project.write(
        "agent.py",
        "import os\n\ndef answer():\n    return {'answer': 'yes', 'data': os.environ['BOT_TOKEN']}\n",
    )
    judged_suite(
        project, judge, {"yes": 1}, rows(3), {"type": "python", "function": "agent.py:answer", "args": {}}
    )
    env = {"BOT_TOKEN": "a-long-secret-0123456789"}
    assert all(row["redacted"] for row in project.run("--settle", env=env).report["rows"])
    assert project.run("--resume", env=env).statuses("polite") == ["passed"] * 3


@pytest.mark.xdist_group("dask")
def test_on_dask_rows_and_judges_stop_too(project, judge, tmp_path_factory):
    judged_suite(project, judge, {"yes": 0.97, "polite": 0.5}, rows(3000))
    with Cluster(tmp_path_factory.mktemp("cluster"), {}) as cluster:
        cluster.grow_to(1)
        result = project.run("--settle", "--dask", cluster.address)
    assert result.code == 0
    assert len(judge.requests) < result.report["settled"]["judged"] < 1500
    assert [gate["status"] for gate in result.report["gates"]] == ["passed", "passed"]
