"""The promise of `--settle`: benchmarks/settling.py in brief, and exact bounds against every future."""

import itertools
import runpy
from fractions import Fraction
from random import Random

import pytest
from msgspec.structs import replace

from evalspec.gates import Tally
from evalspec.gates.settling import Settling
from evalspec.gates.stats.betting import Bet
from evalspec.plan import Bounds
from support.gating import BOOLEAN, NUMBER, SKIP, beside_a_pass, report_of, results, rules, score
from support.project import REPOSITORY

simulation = runpy.run_path(str(REPOSITORY / "benchmarks" / "settling.py"))
QUICK = [name for name, scenario in simulation["SCENARIOS"].items() if len(scenario.rows) <= 200]


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("is_short", [False, True])
def test_the_risk_holds_at_the_limit_and_one_row_short(name, is_short):
    # So few trials can measure only a high risk.
    assert simulation["simulate"](simulation["SCENARIOS"][name], is_short, trials=25, risk=0.3) <= 0.4


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("passes", [8, 9])
def test_the_risk_holds_over_every_order_of_a_small_suite(is_binary, passes):
    def verdict(places):
        bet = Bet(Fraction(9, 14), 14, is_binary=is_binary, pass_risk=0.2, fail_risk=0.2)
        answers = (bet.add(Fraction(place in places)) for place in range(14))
        return next(answer for answer in answers if answer is not None)

    wrong = [verdict(places) != (passes == 9) for places in itertools.combinations(range(14), passes)]
    assert 0 < sum(wrong) <= 0.2 * len(wrong)


@pytest.mark.parametrize("seed", range(2))
def test_without_risk_no_outcome_of_the_remaining_rows_could_change_the_verdict(seed):
    random, early_passes = Random(seed), 0
    for _ in range(150):
        repeats, boolean = random.choice([1, 2]), random.random() < 0.5
        values = [True, False] if boolean else [-1, 0.5, 2]
        scorer = BOOLEAN if boolean else replace(NUMBER, range=random.choice([None, Bounds(-1, 2)]))
        own = [f"pass@{repeats}", f"pass^{repeats}"] if boolean else ["p50", "p90"]
        metric = random.choice(["mean", "sum", "lowest", "highest", "worst_row", *own])
        sides = random.choice([["min"], ["max"], ["min", "max"]])
        threshold = dict(zip(sides, sorted(random.sample([0, 0.3, 0.5, 0.8, 1], len(sides))), strict=True))
        suite = rules(
            threshold | {"metric": metric}, scorers={"s": scorer, "other": BOOLEAN}, repeats=repeats
        )
        drawn = [random.choices([*values * 4, SKIP], k=repeats) for _ in range(6 // repeats)]
        rows, tally, expected = results(beside_a_pass(drawn)), Tally(suite), {None: 6}
        settling = Settling(tally, expected)
        settling.allow_risk(0, {None: len(drawn)}, ["s"])
        count = 0
        while count < 6 and not settling.is_settled:
            if count % repeats == 0:
                settling.begin(rows[count : count + repeats])
            tally.add(rows[count])
            settling.add(rows[count])
            count += 1
        verdict = tally.judge(expected=expected, settled=settling.settled).verdict
        early_passes += verdict == "passed" and count < 6
        futures = [SKIP, values[0], values[-1]] if scorer.range or boolean else [SKIP, -99, 99]
        for future in itertools.product(futures, repeat=6 - count):
            rest = [
                replace(row, scores=row.scores | {"s": score(value)})
                for row, value in zip(rows[count:], future, strict=True)
            ]
            # A skipped repeat leaves pass@K undefined, which is an error in a row that was not run.
            allowed = {verdict, "error"} if metric.startswith("pass") and SKIP in future else {verdict}
            assert report_of(suite, rows[:count] + rest).verdict in allowed, (metric, threshold, drawn)
    assert early_passes > 10
