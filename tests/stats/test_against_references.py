"""Each statistic against scipy, statsmodels or numpy."""

import itertools
from fractions import Fraction
from random import Random

import numpy
import pytest
from scipy import stats
from statsmodels.stats import contingency_tables, inter_rater, multitest, proportion

from evalspec.gates.stats import distributions, intervals, paired
from evalspec.gates.stats.agreement import kappa
from evalspec.gates.stats.sample import Sample


@pytest.mark.parametrize(("passed", "rows"), [(0, 1), (1, 1), (0, 30), (19, 20), (30, 30), (4321, 10_000)])
def test_wilson(passed, rows):
    expected = proportion.proportion_confint(passed, rows, method="wilson")
    assert intervals.wilson(passed / rows, rows) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("top", "rows"), [(0, 2), (1, 2), (28, 30), (30, 30), (4321, 10_000), (4e5, 1e6)])
def test_scores_at_the_ends_of_their_range_get_clopper_and_pearsons_interval(top, rows):
    share = top / rows
    variance, seen = share * (1 - share) * rows / (rows - 1), (top == rows, top > 0)
    expected = proportion.proportion_confint(top, rows, method="beta")
    assert intervals.ranged_interval(share, variance, rows, seen, (0, 1)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("degrees", [0.5, 1, 2, 7.3, 29, 1_000, 999_999])
def test_student(degrees):
    for value in (-3, -0.2, 0, 0.7, 2, 9):
        assert distributions.t_tail(value, degrees) == pytest.approx(stats.t.sf(value, degrees), rel=1e-6)
    for tail in (0.025, 0.001):
        assert distributions.t_critical(degrees, tail) == pytest.approx(stats.t.isf(tail, degrees), rel=1e-6)


@pytest.mark.parametrize(("count", "seen", "exposure"), [(1, 1, 1), (5, 2.5, 0.2), (950, 900, 1), (3, 40, 3)])
def test_negative_binomial(count, seen, exposure):
    expected = stats.nbinom.sf(count - 1, seen, 1 / (1 + exposure))
    assert distributions.negative_binomial_tail(count, seen, exposure) == pytest.approx(expected)


@pytest.mark.parametrize(("lost", "gained"), [(8, 0), (0, 1), (3, 3), (5, 17), (2_600, 2_450)])
def test_mcnemar(lost, gained):
    expected = contingency_tables.mcnemar([[9, lost], [gained, 9]], exact=True).pvalue
    assert paired.mcnemar(lost, gained) == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0, 1, 7, 400])
def test_the_fewest_significant_losses_are_just_enough(noise):
    extra = paired.fewest_significant_losses(noise, 0.01)
    p = [stats.binomtest(noise, 2 * noise + each).pvalue for each in (extra, extra - 1)]
    assert p[0] <= 0.01 < p[1]


def permutation_p(differences, resamples):
    data = (numpy.array(differences, dtype=float),)
    return stats.permutation_test(
        data, numpy.sum, permutation_type="samples", n_resamples=resamples, random_state=1
    ).pvalue


@pytest.mark.parametrize("seed", range(8))
def test_sign_flip_is_exact_on_few_rows(seed):
    random = Random(seed)
    differences = [Fraction(random.randint(-3, 5), random.choice([1, 2, 4])) for _ in range(10)]
    assert paired.sign_flip(differences) == pytest.approx(permutation_p(differences, numpy.inf))


@pytest.mark.parametrize(("rows", "shift"), [(60, 0.2), (400, 0.1), (4_000, 0.02)])
def test_sign_flip_on_many_rows(rows, shift):
    random = Random(rows)
    differences = [Fraction(random.gauss(shift, 1)) for _ in range(rows)]
    p = paired.sign_flip(differences)
    assert p == pytest.approx(permutation_p(differences, 4_000), abs=0.04)
    assert p == paired.sign_flip(differences[::-1])


def test_holm():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.9, 0.03]
    assert paired.holm(p_values) == pytest.approx(multitest.multipletests(p_values, method="holm")[1])


def test_kappa():
    table = [[20, 5, 1], [3, 15, 4], [0, 6, 11]]
    ratings = [(i, j, Fraction(table[i][j])) for i, j in itertools.product(range(3), repeat=2)]
    assert float(kappa(ratings)) == pytest.approx(inter_rater.cohens_kappa(table).kappa)


def test_a_sample_gives_the_percentiles_and_interval_of_its_scores():
    random = Random(3)
    scores = [round(random.expovariate(1), 1) for _ in range(57)]
    sample = Sample(keeps=True)
    for each in set(scores):
        sample.add((each,), scores.count(each))
    for percent in (10, 50, 90, 95, 99):
        assert float(sample.percentile(percent)) == numpy.percentile(scores, percent, method="inverted_cdf")
    interval = intervals.t_interval(float(sample.mean()), sample.variance(), sample.rows)
    assert interval == pytest.approx(tuple(stats.ttest_1samp(scores, 0).confidence_interval()))


@pytest.mark.parametrize("evenness", [0.1, 1, 50])
def test_the_clustered_interval_covers_the_true_rate(evenness):
    random, covered = Random(5), 0
    for _ in range(600):
        sample = Sample(keeps=False)
        for _ in range(20):
            chance = random.betavariate(4 * evenness, evenness)
            sample.add(tuple(random.random() < chance for _ in range(4)))
        low, high = intervals.clustered_wilson(float(sample.mean()), sample.variance(), 20, 80)
        covered += low <= 0.8 <= high
    assert 0.925 <= covered / 600 <= 0.99


def test_the_paired_interval_covers_the_true_change():
    random, covered = Random(6), 0
    for _ in range(2_000):
        turns = random.choices("-+=", [12, 3, 85], k=40)
        low, high = intervals.paired_shares(turns.count("+"), turns.count("-"), 40)
        covered += low <= -0.09 <= high
    assert 0.94 <= covered / 2_000 <= 0.99
