"""The chance that thresholds fail a version that is known to be bad."""

import math
from collections.abc import Iterable, Iterator

from evalspec.calibrate.evidence import Evidence
from evalspec.calibrate.forecasts import Forecast, Stance
from evalspec.calibrate.limits import keys_of
from evalspec.calibrate.metrics import TooFewRepeatsError, forecasts, sign_of
from evalspec.plan import Threshold

# An allowance for unseen setbacks is cautious about a good version, but would flatter the gate here.
_AS_SEEN = Stance(unseen=0)


def catch_chance(thresholds: Iterable[Threshold], good: Evidence, bad: Evidence) -> float:
    """That of the likeliest gate: gates may well miss together, so no more can be promised."""
    decisive = (each for each in thresholds if each.level == "error")
    return max((chance for each in decisive for chance in _chances(each, good, bad)), default=0.0)


def _chances(threshold: Threshold, good: Evidence, bad: Evidence) -> Iterator[float]:
    if bad.lacks_numbers(threshold):
        yield 1.0
        return
    try:
        for key in keys_of(threshold):
            limit = getattr(threshold, key)
            found = [
                each for each, _ in forecasts(bad, threshold, "max" if key == "max" else "min", _AS_SEEN)
            ]
            if key != "max_drop":
                yield from (each.chance_above(sign_of(key) * limit) for each in found)
            elif len(found) == 1:
                before = forecasts(good, threshold, "min", _AS_SEEN)
                if len(before) == 1:
                    yield _chance_of_drop(before[0][0], found[0], limit)
    except TooFewRepeatsError:
        return


def _chance_of_drop(good: Forecast, bad: Forecast, limit: float) -> float:
    margin, spread = bad.centre - good.centre - limit, math.hypot(good.spread, bad.spread)
    return math.erfc(-margin / spread / math.sqrt(2)) / 2 if spread else float(margin > 0)
