"""Thresholds as single limits, and when meeting one limit proves that another is met."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from evalspec.diff.meaning import Clause, Condition, clause, condition
from evalspec.diff.side import Side
from evalspec.plan import Group, OptionPath, Threshold
from evalspec.plan.metrics import draws, is_percentile

Bound = Literal["min", "max", "max_drop"]
_BOUNDS: tuple[Bound, ...] = ("min", "max", "max_drop")
_EXTREME = {"min": "lowest", "max": "highest"}


class Limit(Struct, frozen=True, kw_only=True, eq=False):
    threshold: Threshold
    group: Group
    path: OptionPath
    scorer: str
    """Its name on the new side."""
    boolean: bool
    bound: Bound
    value: float
    where: Condition
    by: Clause | None
    labels: Clause | None

    @property
    def metric(self) -> str:
        return self.threshold.metric

    @property
    def is_gate(self) -> bool:
        return self.threshold.level == "error"

    @property
    def scope(self) -> tuple[Condition, Clause | None]:
        return self.where, self.by

    @property
    def meaning(self) -> tuple[object, ...]:
        return self.scorer, self.scope, self.metric, self.labels, self.bound, self.value, self.is_gate

    @property
    def binds_every_score(self) -> bool:
        """One bad score misses it, so no further rows can make up for that."""
        if self.bound == "max_drop":
            return False
        flawless = self.boolean and self.value == (self.bound == "min")
        metrics = ("mean", "worst_row", "pass^" if self.bound == "min" else "pass@")
        return self.metric == _EXTREME[self.bound] or (flawless and self.metric.startswith(metrics))

    @property
    def one_score_can_meet(self) -> bool:
        return (self.bound, self.metric) in (("min", "highest"), ("max", "lowest"))


def limits_of(
    side: Side, thresholds: Iterable[Threshold], renamed: Mapping[str, str] = {}
) -> Iterator[Limit]:
    params = side.plan.params
    seen: Counter[OptionPath] = Counter()
    for each in thresholds:
        group = Group() if each.group is None else side.plan.groups[each.group]
        path = (*(() if each.group is None else ("groups", each.group)), "thresholds", each.scorer)
        for bound in _BOUNDS:
            value = getattr(each, bound)
            if value is not None:
                labels = clause(each.labels, params) if each.labels else None
                if labels and each.labels and bound == "max_drop":
                    # A baseline keeps its labels under the expression as it was spelt.
                    labels = labels._replace(text=each.labels)
                yield Limit(
                    threshold=each,
                    group=group,
                    path=(*path, seen[path], bound),
                    scorer=renamed.get(each.scorer, each.scorer),
                    boolean=side.is_boolean(each.scorer),
                    bound=bound,
                    value=value,
                    where=condition(group.where, params),
                    by=clause(group.by, params) if group.by else None,
                    labels=labels,
                )
        seen[path] += 1


def implies(one: Limit, other: Limit) -> bool:
    """Whether `other` is met by all scores that meet `one`."""
    if (one.scorer, one.bound, one.labels) != (other.scorer, other.bound, other.labels):
        return False
    if one.bound == "max_drop":
        return (one.scope, one.metric) == (other.scope, other.metric) and one.value <= other.value
    if one.value < other.value if one.bound == "min" else one.value > other.value:
        return False
    # A row can have no value of `by`, and is then in none of its groups.
    covers = one.where <= other.where and one.by in (None, other.by)
    if not (one.scope == other.scope or (covers and one.binds_every_score)):
        return False
    metric = _EXTREME[one.bound] if one.binds_every_score else one.metric
    low, high = (metric, other.metric) if one.bound == "min" else (other.metric, metric)
    return low == high or _never_above(low, high, one.bound)


def _never_above(low: str, high: str, bound: Bound) -> bool:
    if {low, high} & {"sum", "kappa"}:
        return False
    if low == "lowest" or high == "highest":
        return True
    if "worst_row" in (low, high):
        # To a `min` it is the lowest of the rows' means, and to a `max` the highest.
        other = _place(high if low == "worst_row" else low)
        if other is None:
            return False
        return (low == "worst_row" and other >= 0) if bound == "min" else (high == "worst_row" and other <= 0)
    if is_percentile(low) and is_percentile(high):
        return int(low[1:]) <= int(high[1:])
    first, second = _place(low), _place(high)
    return first is not None and second is not None and first <= second


def _place(metric: str) -> int | None:
    """A place in the order … pass^3, pass^2, mean, pass@2, pass@3 …, in which the mean is 0."""
    if metric.startswith("pass"):
        return (draws(metric) - 1) * (1 if "@" in metric else -1)
    return 0 if metric == "mean" else None
