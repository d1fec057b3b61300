"""The rows behind a gate: those that pull it the wrong way, or that left it without a value."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from evalspec.gates.outcomes import ERROR, NOT_PRODUCED, SKIPPED, Outcome, OutcomeReader, Series, is_boolean
from evalspec.gates.stats.exact import exact, exact_mean
from evalspec.gates.table import definition
from evalspec.plan import ALL_SCORERS
from evalspec.plan.metrics import draws
from evalspec.results import Gate, Report, RowResult

Outcomes = dict[Series, Outcome]
NO_VALUE = 1e300
"""How hard an error pulls, or a number that was due and not produced: harder than any score."""


class GateKey(NamedTuple):
    """What makes gates of several runs the same gate. Its limits may change."""

    scorer: str
    group: str | None
    metric: str
    labels: str | None
    level: str
    copy: int


class GateRows:
    def __init__(self, key: GateKey, gate: Gate, report: Report) -> None:
        self.gate = gate
        self.key = key
        self.series = Series(gate.scorer, key.labels)
        self._report = report
        self._boolean = is_boolean(report.rules, gate.scorer)
        self._too_high = is_too_high(gate)
        self._limit = _limit(gate)

    def pull(self, row: RowResult, outcomes: Outcomes) -> float:
        """How hard the result pulls the gate the wrong way. 0 if it does not."""
        outcome = outcomes[self.series]
        if self.gate.status == "error":
            # An error in any row takes the value from every gate of its scorer, whatever the group.
            return NO_VALUE if outcome == ERROR else 0
        if outcome in (SKIPPED, ERROR) or not self._covers(row):
            return 0
        if self.series.labels:
            label, score = outcome
            return float((label == score) is self._too_high or score == NOT_PRODUCED)
        if self._spared and row.id in self._spared:
            return 0
        if self._boolean:
            return float(outcome in (NOT_PRODUCED, self._too_high))
        if outcome == NOT_PRODUCED:
            return NO_VALUE
        return max(float(outcome - self._limit if self._too_high else self._limit - outcome), 0)

    def scorers(self, outcomes: Outcomes) -> list[str]:
        """Those through which a result pulls. `all_scorers` has several."""
        if self.gate.scorer != ALL_SCORERS:
            return [self.gate.scorer]
        rules = self._report.rules
        pulling = (ERROR,) if self.gate.status == "error" else (NOT_PRODUCED, self._too_high)
        return [
            name for name in rules.scorers if is_boolean(rules, name) and outcomes[Series(name)] in pulling
        ]

    def _covers(self, row: RowResult) -> bool:
        return self.gate.group is None or self.gate.group in row.groups

    @cached_property
    def _spared(self) -> set[str]:
        """Some metrics take a row's repeats together, and then one bad repeat may do no harm."""
        if self.gate.metric != "worst_row" and not self.gate.metric.startswith("pass"):
            return set()
        reader = OutcomeReader(self._report.rules)
        index = reader.series.index(self.series)
        repeats: dict[str, list[Outcome]] = {}
        for row in filter(self._covers, self._report.rows):
            outcome = reader.read(row)[index]
            if outcome not in (SKIPPED, ERROR):
                repeats.setdefault(row.id, []).append(outcome)
        return {row_id for row_id, outcomes in repeats.items() if not self._harms(outcomes)}

    def _harms(self, repeats: list[Outcome]) -> bool:
        if NOT_PRODUCED in repeats and not self._boolean:
            return True
        scores = [self._too_high if each == NOT_PRODUCED else each for each in repeats]
        if self.gate.metric == "worst_row":
            mean, limit = exact_mean(scores), exact(self._limit)
            return mean > limit if self._too_high else mean < limit
        # One false lowers pass^K and one true raises pass@K. The other way round it takes K.
        takes_one = self.gate.metric.startswith("pass@" if self._too_high else "pass^")
        return scores.count(self._too_high) >= (1 if takes_one else draws(self.gate.metric))


def gates_by_key(report: Report) -> dict[GateKey, Gate]:
    """A gate does not name its labels, but gates come in the order of their thresholds."""
    labels: dict[tuple[str, str | None], list[str | None]] = {}
    for threshold in report.rules.thresholds:
        if threshold.metric == "kappa":
            labels.setdefault((threshold.scorer, threshold.group), []).append(threshold.labels)
    gates = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for gate in report.gates:
        place, own = (gate.scorer, gate.group, gate.metric), None
        if gate.metric == "kappa":
            own = labels[gate.scorer, definition(gate.group)][seen[place]]
        kind = (*place, own, gate.level)
        gates[GateKey(*kind, seen[kind])] = gate
        seen.update([place, kind])
    return gates


def is_too_high(gate: Gate) -> bool:
    """Whether it is the gate's `max` that is missed, or that could be."""
    if gate.missed:
        return gate.missed == "max"
    reached = gate.value if gate.bound is None else gate.bound
    return gate.max is not None and (gate.min is None or (reached is not None and reached > gate.max))


def _limit(gate: Gate) -> float:
    """What one number must reach to do the gate no harm."""
    limit = (gate.max if is_too_high(gate) else gate.min) or 0
    fell = gate.drop is not None and gate.max_drop is not None and gate.drop > gate.max_drop
    if fell and not is_too_high(gate):
        limit = max(limit, (gate.value or 0) + (gate.drop or 0))
    return limit / max(gate.rows, 1) if gate.metric == "sum" else limit
