from random import Random

import pytest
from statsmodels.stats.proportion import proportion_confint

from support.gating import ABSENT, BOOLEAN, NUMBER, SKIP, beside_a_pass, report_of, results, rules

T, F = True, False


def gate(rows, scorer=BOOLEAN, trials=False, **threshold):
    repeats = len(rows[0]) if isinstance(rows[0], list) and not trials else 1
    suite = rules(threshold, scorers={"s": scorer, "other": BOOLEAN}, repeats=repeats, trials=trials)
    return report_of(suite, results(beside_a_pass(rows))).gates[0]


@pytest.mark.parametrize(
    ("rows", "scorer", "threshold", "status"),
    [
        ([T] * 27 + [F] * 3, BOOLEAN, {"min": 0.9}, "passed"),
        ([T] * 26 + [F] * 3, BOOLEAN, {"min": 0.9}, "failed"),
        ([0.7] * 3, NUMBER, {"min": 0.7, "max": 0.7}, "passed"),
        ([[0.7] * 3] * 7, NUMBER, {"min": 0.7, "max": 0.7}, "passed"),
        ([0.1, 0.2], NUMBER, {"metric": "sum", "max": 0.3}, "passed"),
        ([1e30, 1, -1e30], NUMBER, {"metric": "sum", "min": 1}, "passed"),
        ([1e308] * 3, NUMBER, {"metric": "sum", "max": 1e308}, "failed"),
        ([1, 5], NUMBER, {"min": 1, "max": 2}, "failed"),
        ([F], BOOLEAN, {"min": 1, "level": "warn"}, "warned"),
    ],
)
def test_comparison_is_exact(rows, scorer, threshold, status):
    assert gate(rows, scorer, **threshold).status == status


def test_a_narrow_miss_never_rounds_to_its_threshold():
    low = gate([0.7] * 99 + [0.6999999999999998], NUMBER, min=0.7)
    high = gate([0.7] * 99 + [0.7000000000000001], NUMBER, max=0.7)
    assert (low.status, high.status) == ("failed", "failed")
    assert low.value < 0.7 < high.value


@pytest.mark.parametrize(
    ("metric", "side", "value"),
    [
        ("mean", "min", 4.5),
        ("sum", "min", 13.5),
        ("lowest", "min", 1),
        ("highest", "max", 9),
        ("p50", "max", 3),
        ("p80", "max", 8),
        ("worst_row", "min", 2),
        ("worst_row", "max", 6),
    ],
)
def test_numeric_metrics_with_repeats(metric, side, value):
    assert gate([[1, 3], [2, 9], [4, 8]], NUMBER, metric=metric, **{side: 0}).value == value


@pytest.mark.parametrize(
    ("metric", "value"),
    [("pass@1", 1 / 2), ("pass@2", 2 / 3), ("pass@3", 3 / 4), ("pass^2", 1 / 3), ("pass^3", 1 / 4)],
)
def test_pass_at_k(metric, value):
    assert gate([[T, T, T], [T, T, F], [F, T, F], [F, F, F]], metric=metric, min=0).value == value


def test_the_row_is_the_unit():
    uneven = [[T] * 9, [F]]
    assert gate(uneven, trials=True, min=0).value == 0.5
    assert gate([[T, T, T], [F, SKIP, SKIP]], min=0).value == 0.5
    assert gate([[1] * 9, [7], [8]], NUMBER, trials=True, metric="p50", max=0).value == 7


def test_a_sum_adds_recorded_trials_and_averages_repeats():
    assert gate([[2, 4], [1, 1]], NUMBER, trials=True, metric="sum", min=0).value == 8
    assert gate([[2, 4], [1, 1]], NUMBER, metric="sum", min=0).value == 4


def test_too_few_repeats_for_k_is_an_error():
    found = gate([[T, T, T], [T, T]], trials=True, metric="pass^3", min=0.1)
    assert (found.status, found.value, found.note) == (
        "error",
        None,
        "a row has 2 of the 3 repeats that it needs",
    )


def test_repeats_that_agree_do_not_narrow_the_interval():
    wilson = pytest.approx(proportion_confint(8, 10, method="wilson"))
    assert gate([T] * 8 + [F] * 2, min=0).interval == wilson
    assert gate([[T] * 5] * 8 + [[F] * 5] * 2, min=0).interval == wilson
    low, high = gate([[T, T, T, T, F]] * 10, min=0).interval
    assert (low, high) == pytest.approx(proportion_confint(40, 50, method="wilson"))


def test_one_number_has_no_interval():
    assert gate([3], NUMBER, min=0).interval is None


def test_what_was_not_produced_helps_no_gate():
    rows = [T, F, F, ABSENT]
    assert gate(rows, min=0).value == 0.25
    assert gate(rows, max=1).value == 0.5
    assert gate(rows, min=0.2, max=0.3).status == "failed"
    assert gate([[F, ABSENT], [F, F]], metric="pass@2", max=0).status == "failed"


@pytest.mark.parametrize("threshold", [{"min": 0}, {"max": 99}, {"metric": "p50", "max": 99}])
def test_a_missing_number_misses_the_gate(threshold):
    found = gate([1, 2, ABSENT], NUMBER, **threshold)
    assert (found.status, found.value) == ("failed", None)


@pytest.mark.parametrize(
    "labels", [(T, F), (1, 0), ("1", "0"), ("Yes", " no"), ("TRUE", "false"), ("pass", 0.0)]
)
def test_kappa_reads_labels_as_people_write_them(labels):
    yes, no = labels
    found = kappa_gate([T, T, F, F, T], [yes, yes, no, no, no])
    assert found.value == 8 / 13
    assert found.confusion == {"false": {"false": 2, "true": 1}, "true": {"true": 2}}


def kappa_report(rows, labels, scorer=BOOLEAN):
    suite = rules({"metric": "kappa", "labels": "label", "min": 0.5}, scorers={"s": scorer})
    return report_of(suite, results(rows, labels=labels))


def kappa_gate(rows, labels, scorer=BOOLEAN):
    return kappa_report(rows, labels, scorer).gates[0]


@pytest.mark.parametrize(
    ("label", "scorer"), [("good", BOOLEAN), (2, BOOLEAN), (None, BOOLEAN), ("nan", NUMBER)]
)
def test_a_label_that_no_score_can_equal_is_an_error(label, scorer):
    report = kappa_report([T, F, T] if scorer is BOOLEAN else [1, 0, 1], [1, 0, label], scorer)
    assert (report.verdict, report.gates[0].value) == ("error", None)
    assert [(each.row, each.scorer) for each in report.errors] == [("r2", "s")]


def test_undefined_kappa_is_an_error():
    report = kappa_report([T, T], [1, 1])
    assert report.verdict == "error"
    assert "undefined" in report.errors[0].message


def test_kappa_is_no_higher_for_a_missing_verdict_than_for_any_verdict():
    random = Random(1)
    for _ in range(200):
        labels = [0, 1, *random.choices([0, 1], k=5)]
        rows = random.choices([T, F, ABSENT], k=7)
        filled = [random.choice([T, F]) if each is ABSENT else each for each in rows]
        assert kappa_gate(rows, labels).value <= kappa_gate(filled, labels).value
