"""Which way is better, for the terminal, the page and `compare` alike."""

from typing import Literal

from evalspec.gates.outcomes import score_range
from evalspec.plan import Bounds
from evalspec.results import Rules

Direction = Literal["higher", "lower"]


def direction_of(scorer: str, rules: Rules, *others: Rules) -> Direction | None:
    """From its thresholds in `rules`, else in the first of the other runs that has any.

    Without any, passing is better, and so is more on a bounded scale.
    """
    for run in (rules, *others):
        own = [each for each in run.thresholds if each.scorer == scorer]
        if own:
            has_min = any(each.min is not None for each in own if each.metric != "kappa")
            has_max = any(each.max is not None for each in own if each.metric != "kappa")
            return None if has_min == has_max else "higher" if has_min else "lower"
    return None if score_range(rules, scorer) == Bounds() else "higher"
