import tracemalloc
from random import Random

import pytest
from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.gates import Tally, check_baseline
from evalspec.plan import Group
from evalspec.results import ErrorEntry, Output, RowResult, Shard, ToolCall
from support.gating import (
    ABSENT,
    BOOLEAN,
    BROKEN,
    NUMBER,
    SKIP,
    beside_a_pass,
    report_of,
    results,
    rules,
    score,
)

T, F = True, False
TWO = {"s": BOOLEAN, "other": BOOLEAN}
BY = {"g": Group(by="row.kind")}


def statuses(report):
    return {gate.group: gate.status for gate in report.gates}


def summary(report, scorer, group=None):
    return next(each for each in report.summaries if (each.scorer, each.group) == (scorer, group))


def test_an_errored_scorer_has_no_mean_in_any_group_and_others_keep_theirs():
    suite = rules({"min": 0.1, "group": "g"}, {"scorer": "other", "min": 1}, scorers=TWO, groups=BY)
    report = report_of(suite, results(beside_a_pass([T, F, BROKEN]), [("g=a",), ("g=a",), ("g=b",)]))
    assert report.verdict == "error"
    assert report.errors == [ErrorEntry("r2", "s", "the judge is down")]
    assert [gate.value for gate in report.gates] == [None, None, 1]
    overall = summary(report, "s")
    assert (overall.mean, overall.passed, overall.failed, overall.errors) == (None, 1, 1, 1)
    assert summary(report, "s", "g=a").mean is summary(report, "all_scorers").mean is None
    assert summary(report, "other").mean == 1


def test_a_row_error_is_one_entry_and_errors_are_in_dataset_order():
    rows = results([dict.fromkeys(TWO, BROKEN)] * 2)
    for row in rows:
        row.error = "the target raised"
    report = report_of(rules({"min": 0}, scorers=TWO), rows[::-1])
    assert report.errors == [ErrorEntry(name, None, "the target raised") for name in ("r0", "r1")]


def test_after_an_interrupt_nothing_has_a_value():
    report = report_of(rules({"min": 1}), results([T]), errors=[ErrorEntry(None, None, "interrupted")])
    assert (report.verdict, report.gates[0].value, summary(report, "s").mean) == ("error", None, None)


@pytest.mark.parametrize("partial", [False, True])
def test_no_rows_is_an_error(partial):
    assert report_of(rules({"min": 0}), [], partial=partial).verdict == "error"


def test_a_row_that_every_scorer_skips_is_an_error():
    assert [each.row for each in report_of(rules({"min": 1}), results([T, SKIP])).errors] == ["r1"]


def test_all_scorers():
    rows = [{"s": T, "other": SKIP, "n": 0}, {"s": T, "other": F, "n": 1}, {"s": ABSENT, "other": T, "n": 1}]
    rows.append({"s": SKIP, "other": SKIP, "n": 1})
    thresholds = ({"scorer": "all_scorers", side: 0.5} for side in ("min", "max"))
    report = report_of(rules(*thresholds, scorers=TWO | {"n": NUMBER}), results(rows))
    assert [(gate.value, gate.rows) for gate in report.gates] == [(1 / 3, 3), (2 / 3, 3)]


def test_a_by_threshold_applies_to_each_value_and_skips_those_that_the_scorer_skips():
    suite = rules({"min": 1, "group": "g"}, scorers=TWO, groups=BY)
    groups = [("g=a", "g=x=y"), ("g=b",), ("g=c",)]
    report = report_of(suite, results(beside_a_pass([T, F, SKIP]), groups))
    assert statuses(report) == {"g=a": "passed", "g=b": "failed", "g=c": "skipped", "g=x=y": "passed"}
    assert report_of(suite, results(beside_a_pass([SKIP] * 3), groups)).verdict == "error"
    assert report_of(suite, results(beside_a_pass([T]))).verdict == "error"


def test_recorded_trials_of_one_row_may_fall_into_different_groups():
    rows = results([[T, F, F]])
    rows[0].groups, rows[1].groups = ("g=a",), ("g=b",)
    report = report_of(rules({"min": 1, "group": "g"}, groups=BY, trials=True), rows)
    assert statuses(report) == {"g=a": "passed", "g=b": "failed"}


def test_a_partial_run_skips_emptied_groups_but_must_judge_something():
    groups, rows = {"g": Group(where="row.x")}, results([T])
    both = rules({"min": 1}, {"min": 1, "group": "g"}, groups=groups)
    assert report_of(both, rows).verdict == "error"
    report = report_of(both, rows, partial=True)
    assert (report.verdict, statuses(report)) == ("passed", {None: "passed", "g": "skipped"})
    only_warns = rules({"min": 1, "level": "warn"}, {"min": 1, "group": "g"}, groups=groups)
    assert report_of(only_warns, rows, partial=True).verdict == "error"


@pytest.mark.parametrize(("rows", "code"), [([F], 0), ([], 0), ([BROKEN], 2)])
def test_a_shard_has_no_verdict(rows, code):
    report = report_of(rules({"min": 1}), results(rows), shard=True)
    assert (report.verdict, report.gates, report.exit_code) == (None, [], code)


def test_flipped_rows_are_listed():
    report = report_of(rules({"min": 0}, repeats=2), results([[T, T], [T, F], [F, F], [ABSENT, T]]))
    assert summary(report, "s").flipped == ("r1", "r3")


def test_tools_that_no_row_called_are_named():
    rows = results([T, T])
    rows[0].output, rows[1].output = Output("", [ToolCall("look_up")], None), Output("", [], None)
    suite = rules({"min": 0}, scorers={"s": replace(BOOLEAN, tools=("look_up", "refund"))})
    assert report_of(suite, rows).uncalled_tools == ("refund",)


def test_the_order_of_results_does_not_matter():
    random = Random(2)
    rows = results(
        [random.choices([T, F, ABSENT], k=3) for _ in range(40)], [(f"g={n % 3}",) for n in range(40)]
    )
    suite = rules({"min": 0.3, "group": "g"}, {"metric": "pass^2", "min": 0.1}, groups=BY, repeats=3)
    first, second = (report_of(suite, each) for each in (rows, random.sample(rows, len(rows))))
    assert [(each.value, each.status) for each in first.gates] == [(g.value, g.status) for g in second.gates]
    assert [each.flipped for each in first.summaries] == [each.flipped for each in second.summaries]


def test_memory_does_not_grow_with_the_rows():
    def peak(rows):
        tally = Tally(rules({"min": 0}, scorers={"s": NUMBER}))
        tracemalloc.start()
        for index in range(rows):
            tally.add(RowResult(str(index), 0, index, {}, None, {"s": score(index / 7)}))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(27_000) < 1.3 * peak(9_000)


def against(old, new, **threshold):
    suite = rules({"min": 0.1, "max_drop": 0.1} | threshold)
    return report_of(suite, new, report_of(suite, old, waive=True))


@pytest.mark.parametrize(("lost", "status"), [(3, "passed"), (4, "failed")])
def test_max_drop_is_exact(lost, status):
    gate = against(results([T] * 30), results([F] * lost + [T] * (30 - lost))).gates[0]
    assert (gate.status, gate.drop) == (status, lost / 30)


def test_new_rows_cannot_hide_a_drop():
    old, new = results([T] * 5 + [F] * 5), results([T] * 3 + [F] * 7 + [T] * 2)
    gate = against(old, new).gates[0]
    assert (gate.status, gate.drop) == ("failed", 0.2)


def test_max_drop_is_of_the_thresholds_own_metric_and_group():
    suite = rules({"metric": "pass^2", "min": 0, "max_drop": 0.3, "group": "g"}, groups=BY, repeats=2)
    groups = [("g=a",), ("g=a",), ("g=b",)]
    old = report_of(suite, results([[T, T]] * 3, groups), waive=True)
    report = report_of(suite, results([[T, F], [T, T], [T, T]], groups), old)
    assert [(gate.drop, gate.status) for gate in report.gates] == [(0.5, "failed"), (0, "passed")]


def test_a_baseline_of_other_rows_is_an_error():
    report = against(results([T] * 10), results([T] * 7))
    assert report.verdict == "error"
    assert "only 7 of 10 rows" in report.errors[0].message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"partial": True}, "partial"),
        ({"verdict": "error"}, "error"),
        ({"verdict": None, "shard": Shard(1, 2)}, "shard"),
        ({"verdict": "failed", "stopped": "doomed"}, "stopped"),
        ({"rules": rules(scorers={"x": BOOLEAN})}, "none of this suite's scorers"),
    ],
)
def test_unfit_baselines_are_refused(change, cause):
    suite = rules({"min": 1})
    baseline = report_of(suite, results([F]))
    check_baseline(baseline, suite)
    with pytest.raises(EvalspecError, match=cause):
        check_baseline(replace(baseline, **change), suite)
