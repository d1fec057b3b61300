"""One number of a threshold (its `min`, `max` or `max_drop`), over all the groups that it applies to."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from evalspec.calibrate.evidence import Evidence
from evalspec.calibrate.forecasts import Stance
from evalspec.calibrate.metrics import forecasts, sign_of
from evalspec.gates.outcomes import is_boolean, score_range
from evalspec.plan import Bounds, Threshold
from evalspec.results import Rules

Key = Literal["min", "max", "max_drop"]

_FARTHEST_STEP = 1 << 24


def any_of(chances: Iterable[float]) -> float:
    """As if they were independent. Gates tend to miss together, which only makes the truth lower."""
    return 1 - math.prod(1 - each for each in chances)


def keys_of(threshold: Threshold) -> list[Key]:
    keys: tuple[Key, ...] = ("min", "max", "max_drop")
    return [key for key in keys if getattr(threshold, key) is not None]


def is_all_or_nothing(threshold: Threshold, rules: Rules) -> bool:
    """Whether it allows no miss at all, as `min: 1.0` on a boolean, `max: 0` and `max_drop: 0` do."""
    scale = Bounds(-1, 1) if threshold.metric == "kappa" else score_range(rules, threshold.scorer)
    if threshold.max_drop == 0 or threshold.max == (scale.min or 0):
        return True
    return threshold.min is not None and threshold.min == scale.max and threshold.metric != "sum"


class Limit:
    def __init__(self, evidence: Evidence, threshold: Threshold, key: Key, stance: Stance) -> None:
        self.key = key
        self.today: float = getattr(threshold, key)
        self._is_drop = key == "max_drop"
        self._sign = 1 if key == "max_drop" else sign_of(key)
        self.forecasts = forecasts(evidence, threshold, "max" if key == "max" else "min", stance)
        self._chances: dict[float, float] = {}
        worst_group = max((each for each, _ in self.forecasts), key=lambda each: each.centre + each.spread)
        self._start = 0.0 if self._is_drop else max(each.centre for each, _ in self.forecasts)
        # From here on, no run of the worst group could miss the limit.
        self._void = max(each.worst - (each.centre if self._is_drop else 0) for each, _ in self.forecasts)
        boolean, is_sum = is_boolean(evidence.rules, threshold.scorer), threshold.metric == "sum"
        if threshold.metric == "kappa" and key == "min":
            self._void = min(self._void, 0)
        scale = worst_group.spread or abs(worst_group.centre) / 100 or 0.01
        self._exponent = math.floor(math.log10(scale / 2))
        if boolean:
            self._exponent = min(self._exponent, -2) if not is_sum else -(evidence.rules.repeats > 1)

    def chance(self, value: float) -> float:
        """That a fresh run misses this value in some group."""
        if value not in self._chances:
            turned = self._sign * value
            self._chances[value] = 1 - math.prod(
                (1 - (each.chance_of_rise(turned) if self._is_drop else each.chance_above(turned))) ** count
                for each, count in self.forecasts
            )
        return self._chances[value]

    def strictest(self, risk: float) -> float | None:
        """The strictest round value with at most this chance. None if it is one that nothing could miss."""
        first = math.ceil(self._start / 10.0**self._exponent - 1e-6)
        risky, safe = -1, 0
        while self.chance(self._value(first + safe)) > risk:
            if safe > _FARTHEST_STEP:
                return None
            risky, safe = safe, 2 * safe + 1
        while safe - risky > 1:
            middle = (risky + safe) // 2
            risky, safe = (
                (middle, safe) if self.chance(self._value(first + middle)) > risk else (risky, middle)
            )
        value = self._value(first + safe)
        return None if self._sign * value >= self._void - 1e-9 * 10.0**self._exponent else value

    def _value(self, steps: int) -> float:
        return float(Decimal(self._sign * steps).scaleb(self._exponent))
