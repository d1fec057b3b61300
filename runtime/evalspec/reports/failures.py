"""Which rows someone should look at, and why."""

from collections.abc import Iterator

from evalspec.plan import ALL_SCORERS
from evalspec.reports.overview import totals
from evalspec.results import Gate, Report, RowResult, Score

Failure = tuple[RowResult, list[str]]
"""A row, and the scorers that count against it."""


class Blame:
    """Points from the missed gates of a report to the scores that pulled them the wrong way."""

    def __init__(self, report: Report) -> None:
        self._missed: dict[str | None, list[Gate]] = {}
        for gate in report.gates:
            if gate.status in ("failed", "warned"):
                self._missed.setdefault(gate.group, []).append(gate)
        self.gates = [gate for gates in self._missed.values() for gate in gates]
        thresholds = report.rules.thresholds
        self._labels = {each.scorer: each.labels for each in thresholds if each.labels}
        wanted_true = {each.scorer for each in thresholds if each.min is not None and not each.labels}
        # Under a `max` or a `kappa` alone, a false score is no fault of the row.
        self.neutral = {each.scorer for each in thresholds} - wanted_true

    def pulls(self, row: RowResult) -> Iterator[tuple[Gate, str]]:
        """Each missed gate that the row counts against, with the scorer through which it does."""
        for group in (None, *row.groups):
            for gate in self._missed.get(group, ()):
                for name, score in row.scores.items():
                    if gate.scorer in (name, ALL_SCORERS) and self._hurts(gate, score, row):
                        yield gate, name

    def behind_gates(self, row: RowResult) -> list[str]:
        return list(dict.fromkeys(name for _, name in self.pulls(row)))

    def failed(self, row: RowResult) -> list[str]:
        return [
            name
            for name, score in row.scores.items()
            if score.status == "failed" and (score.not_produced or name not in self.neutral)
        ]

    def against(self, row: RowResult) -> list[str]:
        """The scorers that failed the row, errored on it, or put it behind a missed gate."""
        errored = [name for name, score in row.scores.items() if score.status == "error"]
        return list(dict.fromkeys([*self.behind_gates(row), *self.failed(row), *errored]))

    def _hurts(self, gate: Gate, score: Score, row: RowResult) -> bool:
        if score.not_produced or score.value is None:
            return score.not_produced
        if gate.metric == "kappa":
            return bool((row.labels or {}).get(self._labels.get(gate.scorer, "")) != score.value)
        if isinstance(score.value, bool):
            return score.value is _too_high(gate)
        if gate.scorer == ALL_SCORERS:
            return False
        share = max(gate.rows, 1) if gate.metric == "sum" else 1
        if _too_high(gate):
            return score.value > (gate.max or 0) / share
        return score.value < (gate.min or 0) / share


def first_failures(report: Report, count: int) -> list[Failure]:
    """About `count` failing rows: first those behind missed gates, one at least for each scorer."""
    blame = Blame(report)
    unshown = {gate.scorer for gate in blame.gates} - {ALL_SCORERS}
    behind: list[Failure] = []
    others: list[Failure] = []
    for row in _suspects(report, blame):
        if names := blame.behind_gates(row):
            if len(behind) < count or unshown.intersection(names):
                behind.append((row, list(dict.fromkeys(names + blame.failed(row)))))
                unshown.difference_update(names)
        elif len(others) < count and (names := blame.failed(row)):
            others.append((row, names))
        if not unshown and len(behind if blame.gates else others) >= count:
            break
    return behind + others[: max(count - len(behind), 0)]


def _suspects(report: Report, blame: Blame) -> Iterator[RowResult]:
    """The rows that may be failing. Where the summaries count those, reading ends with the last of them."""
    numeric = {name for name, rule in report.rules.scorers.items() if rule.returns == "number"}
    if any(_too_high(gate) or gate.metric == "kappa" or gate.scorer in numeric for gate in blame.gates):
        yield from report.rows
        return
    left = {each.scorer: each.failed for each in totals(report) if each.scorer not in blame.neutral}
    due = sum(left.values())
    rows = iter(report.rows)
    while due > 0 and (row := next(rows, None)) is not None:
        if failed := sum(score.status == "failed" for name, score in row.scores.items() if name in left):
            due -= failed
            yield row


def _too_high(gate: Gate) -> bool:
    reached = gate.value if gate.bound is None else gate.bound
    return gate.max is not None and (gate.min is None or (reached is not None and reached > gate.max))
