"""The 95% interval of a score with a range holds the true mean, however lopsided the scores are."""

from random import Random

import pytest
from msgspec.structs import replace

from evalspec.plan import Bounds
from support.gating import NUMBER, report_of, results, rules


def interval(rows, scale=(1, 5), repeats=1):
    suite = rules({"min": scale[0]}, scorers={"s": replace(NUMBER, range=Bounds(*scale))}, repeats=repeats)
    return report_of(suite, results(rows)).gates[0].interval


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize(
    "shares",
    [
        {5: 0.93, 4: 0.03, 3: 0.02, 1: 0.02},
        {5: 0.93, 1: 0.07},
        {1: 0.995, 5: 0.005},
        {3: 0.9, 1: 0.1},
        {4.9: 0.45, 4.5: 0.45, 1: 0.1},
        {1: 0.2, 2: 0.2, 3: 0.2, 4: 0.2, 5: 0.2},
    ],
)
def test_coverage(shares, rows):
    random, truth = Random(1), sum(score * share for score, share in shares.items())
    found = [interval(random.choices(list(shares), shares.values(), k=rows)) for _ in range(300)]
    assert sum(low <= truth <= high for low, high in found) / 300 >= 0.93


def test_thirty_perfect_scores_leave_room_for_a_bad_one():
    assert interval([5] * 30) == pytest.approx((1 + 4 * 0.025 ** (1 / 30), 5), abs=1e-4)
    assert interval([[5] * 4] * 30, repeats=4) == interval([5] * 30)
    assert interval([-2] * 30, scale=(-2, 2)) == pytest.approx((-2, 2 - 4 * 0.025 ** (1 / 30)), abs=1e-4)


def test_many_rows_give_an_interval_as_narrow_as_students():
    low, high = interval([3, 4] * 5_000)
    assert (low, high) == pytest.approx((3.5 - 0.0098, 3.5 + 0.0098), abs=0.0005)
