"""Runs that are cut down, or stop early on purpose."""

import random
import sys
import threading
import time

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES, rows, wait_until
from support.openai_server import OpenAIServer, verdict
from support.server import Reply


@pytest.mark.parametrize(("budget", "calls"), [({"calls": 4}, 4), ({"tokens": 25}, 3), ({"cost": 1.0}, 2)])
def test_a_spent_budget_stops_the_run(counting, budget, calls):
    data = rows(10, usage={"input_tokens": 6, "output_tokens": 4, "cost": 0.5})
    report = run(compile_suite(counting.suite(data, run={"concurrency": 1, "budget": budget})))
    assert (report.exit_code, len(counting.calls), len(report.rows)) == (2, calls, calls)
    assert "run.budget" in report.errors[0].message


def test_a_budget_that_just_suffices_passes(counting):
    assert run(compile_suite(counting.suite(rows(5), run={"budget": {"calls": 5}}))).verdict == "passed"


def test_a_budget_that_nothing_reports_on_stops_the_run(counting):
    report = run(compile_suite(counting.suite(rows(50), run={"concurrency": 1, "budget": {"cost": 5}})))
    assert (report.exit_code, counting.calls) == (2, ["r0"])


def test_the_rate_limit_spaces_calls(counting):
    started = time.monotonic()
    run(compile_suite(counting.suite(rows(6), run={"rate_limit": "10/s"})))
    assert time.monotonic() - started >= 0.5


def test_fail_fast_starts_with_what_failed_last_time(project, counting):
    counting.suite(
        rows(1000, failing=set(random.Random(1).sample(range(1000), 100))), thresholds={"yes": 0.95}
    )
    assert project.run().code == 1
    for _ in range(2):
        counting.take_calls()
        result = project.run("--fail-fast")
        gate = result.report["gates"][0]
        assert (result.code, gate["value"]) == (1, None)
        assert 0.9 <= gate["bound"] < 0.95
        assert 51 <= len(counting.calls) <= 100


def test_fail_fast_leaves_a_passing_run_alone(counting):
    suite = counting.suite(rows(20, failing=[0, 1]), thresholds={"yes": 0.9})
    report = run(compile_suite(suite), fail_fast=True)
    assert (report.verdict, len(report.rows), report.stopped) == ("passed", 20, None)


def test_where_and_limit_make_a_partial_run(project, counting):
    groups = {"late": {"where": 'row.id == "r9"', "thresholds": {"yes": 1.0}}}
    counting.suite(rows(10, failing=[0, 9]), groups=groups)
    result = project.run("--where", 'row.say == "yes"', "--limit", 3)
    assert (result.code, result.report["partial"], sorted(counting.calls)) == (0, True, ["r1", "r2", "r3"])
    assert "partial" in result.stdout.splitlines()[-1]
    assert project.evalspec("run", "suite.yaml", "--baseline", "report.json").code == 2
    assert project.run("--where", 'row.say == "maybe"').code == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["--report", "suite.yaml/report.json"],
        ["--report", "report.pdf"],
        ["--report", "rows.jsonl"],
        ["--repeats", "0"],
        ["--where", "row.sya == 1"],
        ["--shard", "3/2"],
        ["--reuse", "suite.yaml"],
        ["--set", "unknown=1"],
        ["--no-such-option"],
    ],
)
def test_bad_usage_is_found_before_any_call(project, counting, arguments):
    counting.suite(rows(1))
    assert (project.evalspec("run", "suite.yaml", *arguments).code, counting.calls) == (2, [])


@pytest.mark.skipif(sys.platform != "linux", reason="limits the runtime's file size with prlimit")
def test_a_disk_that_fills_midway_is_an_error(project, counting):
    counting.suite(rows(200, padding="x" * 1000))
    agent = project.folder / "agent.py"
    agent.write_text(
        agent.read_text()
        + "\nimport resource\nresource.prlimit(os.getppid(), resource.RLIMIT_FSIZE, (30000, 30000))"
    )
    result = project.run()
    assert (result.code, result.report) == (2, None)
    assert "cannot write" in result.stderr and len(counting.calls) < 60


def test_a_slow_judge_holds_up_neither_the_target_nor_another_judge(counting):
    others_done = threading.Event()

    def model(body):
        if "Slow?" in str(body):
            return verdict(others_done.wait(30))
        if sum("Quick?" in str(each) for each in server.bodies) == 6:
            others_done.set()
        return verdict(True)

    with OpenAIServer(model) as server:
        judge = {"type": "judge", "base_url": server.base_url, "model": "m"}
        scorers = {
            "slow": judge | {"rubric": "Slow?"},
            "quick": judge | {"rubric": "Quick?"},
            "yes": SAYS_YES,
        }
        assert run(compile_suite(counting.suite(rows(6), scorers)), concurrency=2).verdict == "passed"


def test_a_report_never_overwrites_the_dataset(project, counting):
    counting.suite(rows(1), dataset={"type": "file", "path": "data.json"})
    dataset = project.write("data.json", rows(1))
    before = dataset.read_bytes()
    assert project.evalspec("run", "suite.yaml", "--report", "data.json").code == 2
    assert dataset.read_bytes() == before


def test_a_judge_with_a_bad_key_is_not_asked_for_every_waiting_row(counting):
    def refuse(body):
        wait_until(lambda: len(server.requests) >= 2 and len(counting.calls) > 4)
        return Reply({}, 401)

    with OpenAIServer(refuse) as server:
        judge = {"type": "judge", "base_url": server.base_url, "model": "m", "rubric": "Kind?"}
        report = run(compile_suite(counting.suite(rows(50), {"kind": judge})), concurrency=2)
    assert (report.verdict, len(server.requests)) == ("error", 2)
