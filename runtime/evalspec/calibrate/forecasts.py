"""The chance that a fresh run of one group misses a limit: for an average, and for a rank."""

import math
from collections import Counter
from typing import NamedTuple, Protocol

from evalspec.calibrate.noise import noise_of

Scored = list[tuple[tuple[float, ...], int]]


class Stance(NamedTuple):
    unseen: float
    """How many setbacks to allow for beyond those seen."""
    boost: float = 1
    """Pretends that there were so many times the runs, with the same rates."""


class Scale(NamedTuple):
    """What is known of a kind of score beforehand."""

    worst: float
    widest: float
    counts: bool = False
    step: float = 0
    """The distance between possible scores, if they are not continuous."""


class Forecast(Protocol):
    """Values are turned so that higher is worse: for a `min`, they and the limits are negated."""

    centre: float
    spread: float
    worst: float
    """No run gives a higher value."""

    def chance_above(self, limit: float) -> float: ...
    def chance_of_rise(self, limit: float) -> float: ...


class Average:
    """A metric that is `offset + scale * mean`."""

    def __init__(
        self, rows: Scored, fresh: float, stance: Stance, scores: Scale, scale: float = 1, offset: float = 0
    ) -> None:
        self._noise = noise_of(
            rows, fresh=fresh, counts=scores.counts, widest=scores.widest, boost=stance.boost
        )
        self._unseen, self._scale, self._offset = stance.unseen, scale, offset
        self.centre = offset + scale * self._noise.mean
        self.spread = scale * (self._noise.spread() or self._noise.setback / (self._noise.rows * fresh))
        self.worst = offset + scale * scores.worst

    def chance_above(self, limit: float) -> float:
        if limit >= self.worst:
            return 0.0
        return self._noise.chance_above((limit - self._offset) / self._scale, self._unseen)

    def chance_of_rise(self, limit: float) -> float:
        return self._noise.chance_of_rise(limit / self._scale, self._unseen)


class Rank:
    """A metric that is above a limit when more than `allowed` of the scores are, as a share."""

    def __init__(self, rows: Scored, fresh: float, stance: Stance, allowed: float, scores: Scale) -> None:
        self._rows, self._fresh, self._stance, self._allowed = rows, fresh, stance, allowed
        ranked = sorted((each for row, count in rows for each in row * count), reverse=True)
        self.centre = ranked[min(int(allowed * len(ranked)), len(ranked) - 1)]
        self.worst = scores.worst
        self._top, self._step = ranked[0], scores.step
        self._reach = max(ranked[0] - ranked[len(ranked) // 2], scores.step)
        self.spread = (ranked[0] - ranked[-1]) / math.sqrt(len(ranked)) or scores.step or scores.widest

    def chance_above(self, limit: float) -> float:
        if limit >= self.worst:
            return 0.0
        unseen = self._stance.unseen
        first_miss = (math.floor(limit / self._step + 1e-9) + 1) * self._step if self._step else limit
        if first_miss > self._top and self._reach:
            # Scores beyond the worst one seen are taken to thin out slowly, as latencies do.
            unseen *= (1 + (first_miss - self._top) / (2 * self._reach)) ** -3
        beyond: Counter[tuple[float, ...]] = Counter()
        for row, count in self._rows:
            beyond[tuple([each > limit for each in row])] += count
        noise = noise_of(beyond.items(), fresh=self._fresh, counts=True, widest=1, boost=self._stance.boost)
        return noise.chance_above(self._allowed, unseen)

    def chance_of_rise(self, limit: float) -> float:
        # Either the new run is well above the centre, or the baseline is as far below it.
        return min(2 * self.chance_above(self.centre + limit / 2), 1.0)
