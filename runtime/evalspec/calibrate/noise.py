"""How far the total of a fresh run can stray from what earlier runs of the same rows gave.

The noisy part of the total is taken to be a count of rare setbacks, each as large as the largest seen: the
heaviest tail that the rows' variance allows. The rate of setbacks is itself uncertain,
which makes the count negative binomial.
"""

import math
from collections.abc import Iterable, Sequence

from msgspec import Struct

from evalspec.gates.stats.distributions import negative_binomial_tail, t_tail


class Noise(Struct, frozen=True, kw_only=True):
    """Rows as the earlier runs saw them, turned so that higher is worse."""

    rows: int
    mean: float
    variance: float
    """Of one score around its own row's mean."""
    degrees: float
    seen: float
    """Scores for each row in the earlier runs."""
    fresh: float
    """Scores for each row in a fresh run."""
    setback: float
    counts: bool
    """Scores are 0 or 1, so totals are whole numbers."""

    def chance_above(self, limit: float, unseen: float) -> float:
        """That the fresh mean is above the limit. `unseen` is the allowance for setbacks that luck hid."""
        scores = self.rows * self.fresh
        total = math.floor(limit * scores + 1e-6) + 1 if self.counts else limit * scores
        excess = total - self.mean * scores
        if not self.setback:
            return float(self.mean > limit) if self.degrees else 0.5
        exposure = self.fresh / self.seen
        return self._tail(excess, self._setbacks() * exposure, unseen, exposure)

    def chance_of_rise(self, limit: float, unseen: float) -> float:
        """That one fresh mean is above another by more than the limit."""
        if not self.setback:
            return 0.0 if self.degrees else 0.5
        scores = self.rows * self.fresh
        excess = math.floor(limit * scores + 1e-6) + 1 if self.counts else limit * scores
        # The exposure that gives one count the variance of the difference of two.
        exposure = (math.sqrt(1 + 8 * self.fresh / self.seen) - 1) / 2
        return self._tail(excess, (self._setbacks() + unseen) * exposure, unseen, exposure)

    def spread(self) -> float:
        """The standard deviation of the fresh mean around `mean`."""
        return math.sqrt(self.variance / self.rows * (1 / self.fresh + 1 / self.seen))

    def _setbacks(self) -> float:
        return self.rows * self.seen * self.variance / self.setback / self.setback

    def _tail(self, excess: float, usual: float, unseen: float, exposure: float) -> float:
        count = usual + excess / self.setback
        chance = negative_binomial_tail(count, self._setbacks() + unseen, exposure)
        if self.counts or not self.variance:
            return chance
        # A few numbers say little about the size of a setback, which Student's t allows for.
        deviation = self.setback * math.sqrt(self._setbacks() * exposure * (1 + exposure))
        return max(chance, t_tail(excess / deviation, self.degrees))


def noise_of(
    rows: Iterable[tuple[Sequence[float], int]], *, fresh: float, counts: bool, widest: float, boost: float
) -> Noise:
    """From each row's scores and the number of such rows.

    `widest` is the size of a setback when none was seen. `boost` multiplies the evidence.
    """
    means = [(scores, _mean(scores), count) for scores, count in rows]
    size = sum(count for _, _, count in means)
    mean = _mean([own for _, own, count in means for _ in range(count)])
    squares = setback = thinness = degrees = 0.0
    for scores, own, count in means:
        if len(scores) == 1:
            # One score cannot tell a hard row from bad luck, so all that sets it apart counts as noise.
            centre, share, free = mean, size / max(size - 1, 1), 1 - 1 / size
        else:
            centre, share, free = own, 1 / (len(scores) - 1), len(scores) - 1
        squares += count * share * math.fsum((each - centre) * (each - centre) for each in scores)
        setback = max(setback, max(scores) - min(*scores, centre))
        thinness += count / len(scores)
        degrees += count * free
    return Noise(
        rows=size,
        mean=mean,
        variance=squares / size,
        degrees=degrees * boost,
        seen=size / thinness * boost,
        fresh=fresh,
        setback=1.0 if counts else setback or widest,
        counts=counts,
    )


def _mean(numbers: Sequence[float]) -> float:
    """Equal numbers give exactly that number, so that rounding is not taken for noise."""
    return numbers[0] if min(numbers) == max(numbers) else math.fsum(numbers) / len(numbers)
