import itertools
from operator import attrgetter
from random import Random

import pytest
from msgspec.structs import replace

from evalspec.gates import Tally
from evalspec.gates.settling import Settling
from evalspec.plan import Bounds, Group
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


def stop(suite, rows, expected=None):
    """How many results it took for the run to be doomed, and the judgement then."""
    tally, expected = Tally(suite), expected or {None: len(rows)}
    settling = Settling(tally, expected)
    for _, repeats in itertools.groupby(sorted(rows, key=attrgetter("id")), key=attrgetter("id")):
        settling.begin(list(repeats))
    for count, row in enumerate(rows, 1):
        tally.add(row)
        settling.add(row)
        if settling.is_settled:
            return count, tally.judge(expected=expected)
    return None, tally.judge()


def test_it_stops_at_the_first_failure_too_many_and_gives_the_bound():
    count, judgement = stop(rules({"min": 0.95}), results([F, T] * 100 + [T] * 800))
    gate = judgement.gates[0]
    assert (count, judgement.verdict, gate.value, gate.bound) == (101, "failed", None, 0.949)
    assert judgement.summaries[0].mean is None


@pytest.mark.parametrize(
    ("threshold", "scorer", "rows", "count"),
    [
        ({"metric": "sum", "max": 1}, BOOLEAN, [T, F, T, F, F], 3),
        ({"metric": "highest", "max": 5}, NUMBER, [1, 9, 1, 1], 2),
        ({"metric": "p50", "max": 5}, NUMBER, [9, 9, 1, 9, 1], 4),
        ({"min": 4}, replace(NUMBER, range=Bounds(1, 5)), [1, 3, 5, 5], 2),
        ({"min": 4}, NUMBER, [1, 1, 1, 99], None),
        ({"min": 4}, NUMBER, [ABSENT, 9, 9], 1),
        ({"min": 1, "level": "warn"}, BOOLEAN, [F, F], None),
    ],
)
def test_when_each_metric_stops(threshold, scorer, rows, count):
    assert stop(rules(threshold, scorers={"s": scorer}), results(rows))[0] == count


def test_an_errored_row_counts_as_a_possible_pass_and_the_verdict_stays_an_error():
    count, judgement = stop(rules({"min": 0.8}), results([BROKEN, F, F, T, F] + [T] * 5))
    gate = judgement.gates[0]
    assert (count, judgement.verdict, gate.value, gate.bound) == (5, "error", None, None)
    assert stop(rules({"min": 0.8}), results([BROKEN, F, F] + [T] * 7))[0] is None


def test_a_long_run_stops_within_its_stated_lateness():
    count, judgement = stop(rules({"min": 1}), results([T] * 3000 + [F] + [T] * 999))
    assert 3001 <= count <= 3001 * 1.004
    assert judgement.verdict == "failed"


def test_one_group_dooms_the_run_and_the_others_are_left_open():
    suite = rules({"min": 0.6, "group": "g"}, groups={"g": Group(by="row.kind")})
    rows = results([F, T, T, T], [("g=a",), ("g=a",), ("g=b",), ("g=b",)])
    count, judgement = stop(suite, rows, {None: 4, "g=a": 2, "g=b": 2})
    assert (count, judgement.verdict) == (1, "failed")
    assert [(gate.status, gate.bound) for gate in judgement.gates] == [("failed", 0.5), ("skipped", None)]


def test_a_stop_without_a_lost_gate_is_never_a_pass():
    assert report_of(rules({"min": 0.1}), results([T]), expected={None: 2}).verdict == "error"


@pytest.mark.parametrize("seed", range(4))
def test_no_outcome_of_the_remaining_rows_could_save_a_doomed_run(seed):
    random, stopped = Random(seed), 0
    for _ in range(150):
        repeats, boolean = random.choice([1, 2]), random.random() < 0.5
        values = [T, F] if boolean else [-1, 0.5, 2]
        scorer = BOOLEAN if boolean else replace(NUMBER, range=random.choice([None, Bounds(-1, 2)]))
        own = [f"pass@{repeats}", f"pass^{repeats}", "kappa"] if boolean else ["p50", "p90", "kappa"]
        metric = random.choice(["mean", "sum", "lowest", "highest", "worst_row", *own])
        threshold = {"metric": metric, random.choice(["min", "max"]): random.choice([0, 0.3, 0.5, 0.8, 1])}
        threshold |= {"labels": "label"} if metric == "kappa" else {}
        trials = repeats > 1 and random.random() < 0.3
        suite = rules(
            threshold,
            scorers={"s": scorer, "other": BOOLEAN},
            repeats=1 if trials else repeats,
            trials=trials,
        )
        size = 6 // repeats
        drawn = [random.choices([*values * 4, SKIP, ABSENT], k=repeats) for _ in range(size)]
        rows = results(beside_a_pass(drawn), labels=random.choices(values, k=size))
        random.shuffle(rows)
        count, judgement = stop(suite, rows)
        if count is None:
            assert judgement.verdict != "failed"
            continue
        stopped += count < len(rows)
        assert judgement.verdict == "failed"
        futures = [SKIP, values[0], values[-1]] if scorer.range or boolean else [SKIP, -99, 99]
        for future in itertools.product(futures, repeat=len(rows) - count):
            rest = [
                replace(row, scores=row.scores | {"s": score(value)})
                for row, value in zip(rows[count:], future, strict=True)
            ]
            assert report_of(suite, rows[:count] + rest).verdict != "passed", (threshold, drawn)
    assert stopped > 20
