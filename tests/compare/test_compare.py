import json

import pytest
from msgspec.structs import replace
from scipy import stats

from evalspec.compare import compare, render
from evalspec.errors import EvalspecError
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
    simulation,
)
from support.project import REPOSITORY

T, F = True, False


def compared(old, new, *thresholds, **more):
    suite = rules(*thresholds or [{"min": 0}], **more)
    return compare(report_of(suite, results(old)), report_of(suite, results(new)))


def test_eight_of_a_hundred_regress():
    comparison = compared([T] * 100, [F] * 8 + [T] * 92)
    (change,) = comparison.scorers
    assert (change.test, change.p, change.status, comparison.exit_code) == (
        "mcnemar",
        0.0078125,
        "regressed",
        1,
    )
    assert [(row.id, row.reason) for row in change.worse] == [(f"r{n}", "wrong") for n in range(8)]
    assert change.interval[0] < change.change == -0.08 < change.interval[1] < 0


def test_an_improvement_is_no_regression():
    comparison = compared([F] * 8 + [T] * 92, [T] * 100)
    assert (comparison.scorers[0].status, comparison.exit_code) == ("improved", 0)


def test_a_significant_gain_is_not_told_as_harm():
    comparison = compared([F] * 20 + [T], [T] * 20 + [F])
    assert render.text(comparison).endswith("compared: no significant regression, a significant gain in s")


def test_p_is_corrected_for_the_number_of_scorers():
    scorers = dict.fromkeys(("s", "b", "c"), BOOLEAN)
    old = [dict.fromkeys(scorers, T)] * 30
    comparison = compared(old, [old[0] | {"s": F}] * 6 + old[6:], scorers=scorers)
    change = comparison.scorers[0]
    assert (change.p, change.adjusted_p, change.status) == (1 / 32, 3 / 32, "not significant")
    assert change.detectable == 7 / 30
    seven = compared(old, [old[0] | {"s": F}] * 7 + old[7:], scorers=scorers)
    assert seven.scorers[0].status == "regressed"
    assert "smallest drop that could have been detected: 0.23" in render.text(comparison)


@pytest.mark.parametrize("count", [2, 3, 8, 40])
def test_harm_that_is_spread_over_scorers_shows_in_whole_rows(count):
    names = ["s", *(f"s{index}" for index in range(1, count))]
    old = [dict.fromkeys(names, T)] * 30
    new = [old[0] | {names[index % count]: F} for index in range(8)] + old[8:]
    comparison = compared(old, new, scorers=dict.fromkeys(names, BOOLEAN))
    *singles, whole = comparison.scorers
    assert {each.status for each in singles} == {"not significant"}
    assert (whole.scorer, whole.adjusted_p, comparison.exit_code) == ("all_scorers", 2 / 256, 1)
    assert render.text(comparison).endswith("significant regression in whole rows")


def test_a_whole_row_is_right_when_a_scorer_under_a_max_is_false():
    suite = {"min": 0}, {"scorer": "rude", "max": 1}
    scorers = {"s": BOOLEAN, "rude": BOOLEAN}
    old = [{"s": T, "rude": F}] * 30
    new = [{"s": F, "rude": F}] * 4 + [{"s": T, "rude": T}] * 3 + [{"s": T, "rude": ABSENT}] + old[8:]
    whole = compared(old, new, *suite, scorers=scorers).scorers[-1]
    assert whole.status == "regressed"
    assert [row.reason for row in whole.worse] == ["failed s"] * 4 + ["failed rude"] * 4
    assert compared(new, old, *suite, scorers=scorers).scorers[-1].status == "improved"


def test_a_check_that_only_one_run_made_turns_no_whole_row_red():
    two = dict.fromkeys(("s", "b"), BOOLEAN)
    old = report_of(rules({"min": 0}, scorers=two), results([{"s": T, "b": T}] + [{"s": T, "b": SKIP}] * 9))
    rows = [{"s": T, "b": T, "new": F}] + [{"s": T, "b": F, "new": F}] * 9
    comparison = compare(old, report_of(rules({"min": 0}, scorers=two | {"new": BOOLEAN}), results(rows)))
    assert (comparison.scorers[-1].rows, comparison.scorers[-1].worse, comparison.exit_code) == (10, [], 0)


def test_whole_rows_are_judged_repeat_by_repeat():
    right = {"s": T, "b": T}
    new = [[right | {"s": F}, right | {"b": F}, right]] * 10
    comparison = compared([[right] * 3] * 10, new, scorers=dict.fromkeys(right, BOOLEAN), repeats=3)
    assert comparison.scorers[-1].new == pytest.approx(1 / 3)


def test_a_lone_check_is_the_whole_row_however_many_numbers_stand_beside_it():
    scorers = {"s": BOOLEAN} | dict.fromkeys("abcdefgh", NUMBER)
    old = [dict.fromkeys(scorers, 1) | {"s": T}] * 30
    comparison = compared(old, [old[0] | {"s": F}] * 8 + old[8:], scorers=scorers)
    assert ([each.scorer for each in comparison.scorers], comparison.exit_code) == (list(scorers), 1)


def test_harm_that_is_not_significant_is_still_told_as_harm():
    comparison = compared([T] * 29 + [F], [F] * 4 + [T] * 26, {"min": 0.95})
    lines = render.text(comparison).splitlines()
    headline = "4 rows turned red and 1 green, and the verdict went from passed to failed"
    assert comparison.exit_code == 0
    assert lines[2].startswith("worse?  : s 0.97 → 0.87")
    assert lines[-1].startswith(f"compared: {headline}")
    assert "does not mean that nothing broke" in lines[-2]
    assert f"**{headline}" in render.markdown(comparison)
    assert [level for level, _ in render.annotations(comparison)] == ["warning", "notice"]


def test_the_interval_of_small_numbers_does_not_print_as_zero():
    comparison = compared([0.001] * 4, [0.0012, 0.0013, 0.0014, 0.0013], scorers={"s": NUMBER})
    assert "+0.0003 (95%: +0.0002 to +0.0004)" in render.text(comparison)


def test_a_tiny_suite_says_that_it_can_detect_nothing():
    assert "with 4 rows, no drop could have been detected" in render.text(compared([T] * 4, [F] * 4))


@pytest.mark.parametrize(
    ("threshold", "status"),
    [({"min": 0}, "improved"), ({"max": 99}, "regressed"), ({"min": 0, "max": 99}, "changed")],
)
def test_thresholds_say_which_way_is_worse(threshold, status):
    old = [1.0, 2.5, 3.1, 4.0, 2.2, 1.7, 3.3, 0.4]
    new = [each + 1 + index / 10 for index, each in enumerate(old)]
    (change,) = compared(old, new, threshold, scorers={"s": NUMBER}).scorers
    assert (change.test, change.p, change.status) == ("sign-flip", 2 / 256, status)
    assert change.interval == pytest.approx(tuple(stats.ttest_rel(new, old).confidence_interval()))


def test_repeats_of_one_row_are_one_piece_of_evidence():
    comparison = compared([[T] * 20] * 10, [[F] * 20] * 2 + [[T] * 20] * 8, repeats=20)
    assert (comparison.scorers[0].p, comparison.regressed) == (0.5, False)


def test_more_repeats_in_one_run_are_not_taken_for_a_regression():
    lucky = report_of(rules({"min": 0}), results([T] * 30))
    thorough = report_of(rules({"min": 0}, repeats=5), results([[T, T, F, T, T]] * 8 + [[T] * 5] * 22))
    comparison = compare(lucky, thorough)
    assert not comparison.regressed
    assert "the repeats differ" in comparison.notes[0]


def test_what_was_not_produced_is_never_an_improvement():
    assert compared([F] * 10, [ABSENT] * 10, {"max": 0.5}).regressed
    assert compared([3] * 10, [ABSENT] * 10, {"max": 5}, scorers={"s": NUMBER}).regressed


def test_rows_pair_by_id_and_those_that_came_and_went_are_named():
    suite, ids = rules({"min": 0}), list("abcdefghij")
    old = report_of(suite, results([F] + [T] * 9, ids=ids))
    comparison = compare(old, report_of(suite, results([T] * 9 + [F], ids=["k", *ids[-2::-1]])))
    assert (comparison.paired, comparison.added, comparison.removed) == (9, ["k"], ["j"])
    assert comparison.scorers[0].worse == comparison.scorers[0].better == []


def test_differences_beside_the_agent_are_noted():
    suite = rules({"min": 0}, scorers={"s": BOOLEAN, "other": BOOLEAN})
    old, new = (report_of(suite, results(beside_a_pass(each))) for each in ([T, T], [T, SKIP]))
    new.fingerprints = replace(new.fingerprints, dataset="edited", scorers={"other": "edited"})
    notes = " / ".join(compare(old, new).notes)
    assert "dataset differs" in notes
    assert "scorer other differs" in notes
    assert "scorer s skipped 0 results in the old run and 1 in the new" in notes


@pytest.mark.parametrize(
    ("new", "cause"), [([T] * 7, "only 7 of 10"), ([T] * 9 + [BROKEN], "new report ended in")]
)
def test_what_cannot_be_compared(new, cause):
    assert compared([T] * 10, [T] * 8).paired == 8
    with pytest.raises(EvalspecError, match=cause):
        compared([T] * 10, new)


def test_row_text_stays_text():
    suite, ids = rules({"min": 0}), ["<b>|[x](y)\n::error::\x1b[2J"]
    comparison = compare(*(report_of(suite, results([each], ids=ids)) for each in (T, F)))
    assert "\x1b" not in render.text(comparison)
    assert "\n::error" not in render.text(comparison)
    assert r"&lt;b&gt;\|\[x\](y)" in render.markdown(comparison)


@pytest.mark.parametrize("kind", ["even", "mixed"])
def test_simulated_runs_of_one_agent_are_rarely_flagged(kind):
    alarms, catches = simulation["compare_rates"](kind, rows=30, repeats=3, trials=120)
    assert alarms <= 0.05
    assert catches >= 0.4


def test_the_examples_versions_differ_in_exactly_the_rows_that_were_fixed(project):
    suite = REPOSITORY / "specs" / "refund" / "suite.yaml"
    old = project.run("--set", "version=1.0.0", suite=suite, report="old.json")
    project.run(suite=suite, report="new.json")
    result = project.evalspec("compare", "old.json", "new.json", "--format", "json")
    assert result.code == 0
    *changes, whole = json.loads(result.stdout)["scorers"]
    assert (len(changes), len(whole["better"]), whole["p"]) == (3, 8, 2 / 256)
    assert project.evalspec("compare", "new.json", "old.json").code == 1
    for change in changes:
        flawed = [
            row["id"] for row in old.report["rows"] if row["scores"][change["scorer"]]["status"] == "failed"
        ]
        assert flawed
        assert ([row["id"] for row in change["better"]], change["worse"]) == (flawed, [])


@pytest.mark.parametrize(
    ("name", "start"), [("text", "── test"), ("markdown", "### test"), ("github", "::error")]
)
def test_the_command_exits_1_on_a_regression(project, name, start):
    for report, answer in (("old.json", "yes"), ("new.json", "no")):
        rows = [{"id": index, "answer": answer} for index in range(8)]
        project.suite(rows, {"right": {"type": "expr", "assert": 'output.answer == "yes"'}})
        project.run(report=report)
    result = project.evalspec("compare", "old.json", "new.json", "--format", name)
    assert result.code == 1
    assert any(line.startswith(start) for line in result.stdout.splitlines())
