"""A `max_drop` that was not checked is not met."""

import pytest

from evalspec.compiler import compile_suite
from evalspec.errors import EvalspecError
from evalspec.gates import check_baseline
from evalspec.plan import Group
from evalspec.runtime import run
from support.gating import BOOLEAN, NUMBER, SKIP, beside_a_pass, report_of, results, rules

T, F = True, False
DROP = {"min": 0.5, "max_drop": 0.02}
TWO = {"s": BOOLEAN, "other": BOOLEAN}


def baseline(rows, scorers=TWO):
    return report_of(rules({"scorer": "other", "min": 0}, scorers=scorers), results(rows))


@pytest.mark.parametrize(
    ("threshold", "old", "cause"),
    [
        ({}, None, "there is no baseline"),
        ({}, baseline([{"other": T}] * 2, {"other": BOOLEAN}), "lacks it"),
        ({}, baseline(beside_a_pass([1, 2]), TWO | {"s": NUMBER}), "another kind of score"),
        ({}, baseline(beside_a_pass([SKIP, SKIP])), "judged no row"),
        ({"metric": "pass^2"}, baseline(beside_a_pass([T, T])), "too few repeats"),
        ({"metric": "kappa", "labels": "label"}, baseline(beside_a_pass([T, F])), "lacks its labels"),
    ],
)
def test_it_is_refused_unless_waived(threshold, old, cause):
    suite = rules(DROP | threshold, scorers=TWO, repeats=2)
    rows = results(beside_a_pass([[T, T], [F, F]]), labels=[T, F])
    with pytest.raises(EvalspecError, match=f"{cause}.*--no-baseline"):
        check_baseline(old, suite)
    assert report_of(suite, rows, old).verdict == "error"
    check_baseline(old, suite, waive=True)
    waived = report_of(suite, rows, old, waive=True)
    assert (waived.verdict, waived.gates[0].waived) == ("passed", True)


def test_a_scorer_that_judged_other_rows_in_the_baseline_is_an_error():
    old = baseline(beside_a_pass([T, SKIP]))
    report = report_of(rules(DROP, scorers=TWO), results(beside_a_pass([SKIP, T])), old)
    assert (report.verdict, report.gates[0].note) == ("error", "it judged no row in both runs")


def test_warnings_and_new_groups_are_only_shown():
    warning = rules({"min": 0}, DROP | {"level": "warn"})
    check_baseline(None, warning)
    assert report_of(warning, results([T])).verdict == "passed"
    suite = rules(DROP | {"group": "g"}, scorers=TWO, groups={"g": Group(by="row.kind")})
    rows = results(beside_a_pass([T] * 10), [("g=a",)] * 9 + [("g=b",)])
    report = report_of(suite, rows, baseline(beside_a_pass([T] * 9)))
    assert (report.verdict, [(gate.drop, gate.waived) for gate in report.gates]) == (
        "passed",
        [(0, False), (None, False)],
    )


def test_a_waiver_covers_neither_the_min_nor_a_drop_that_can_be_checked():
    suite, old = rules(DROP, scorers=TWO), baseline(beside_a_pass([T] * 10))
    assert report_of(suite, results(beside_a_pass([T] * 6 + [F] * 4)), old, waive=True).verdict == "failed"
    assert report_of(suite, results(beside_a_pass([F])), waive=True).verdict == "failed"


@pytest.fixture
def called(project):
    project.write("agent.py", "def answer():\n    open('called', 'w').close()\n    return 'yes'\n")
    target = {"type": "python", "function": "agent.py:answer", "args": {}}
    scorers = {"right": {"type": "expr", "assert": "output.answer == row.wanted"}}
    project.suite([{"id": n, "wanted": "yes"} for n in range(4)], scorers, target, thresholds={"right": DROP})
    return project.folder / "called"


def test_a_run_is_refused_before_any_call_and_its_waiver_is_in_the_verdict(project, called):
    for options in ([], ["--limit", 1], ["--fail-fast"]):
        refused = project.run(*options)
        assert (refused.code, called.exists()) == (2, False)
        assert "--no-baseline" in refused.stderr
    waived = project.run("--no-baseline")
    assert waived.code == 0
    assert "max_drop waived" in waived.stdout.splitlines()[-1]
    assert "waived" not in project.run("--baseline", "report.json", report="new.json").stdout


def test_shards_run_and_merge_refuses(project, called):
    assert project.run("--shard", "1/1").code == 0
    refused, waived = (project.evalspec("merge", "report.json", *each) for each in ([], ["--no-baseline"]))
    assert (refused.code, waived.code) == (2, 0)
    assert "max_drop waived" in waived.stdout.splitlines()[-1]


def test_the_python_api(called):
    plan = compile_suite("suite.yaml")
    with pytest.raises(EvalspecError, match="there is no baseline"):
        run(plan)
    assert not called.exists()
    assert run(plan, no_baseline=True).gates[0].waived
