"""Two runs, row by row: which rows got worse or better, and what else differs between the runs."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from evalspec.gates.baseline import RowOutcomes, shared_scorers
from evalspec.gates.outcomes import NOT_PRODUCED, SKIPPED, Outcome, is_boolean
from evalspec.gates.stats.exact import as_float, exact_mean
from evalspec.reports.direction import Direction, direction_of
from evalspec.results import Report, Rules

Scores = tuple[float, ...]


class Paired(NamedTuple):
    scorer: str
    measure: Literal["boolean", "number", "produced"]
    direction: Direction | None
    rows: dict[str, tuple[Scores, Scores]]


class Move(NamedTuple):
    id: str
    old: float
    new: float
    """The mean of the row's repeats, where true is 1."""
    is_better: bool
    """Without a direction, whether it rose."""


def pair(scorer: str, old: RowOutcomes, new: RowOutcomes, old_rules: Rules, rules: Rules) -> Iterator[Paired]:
    direction = direction_of(scorer, rules, old_rules)
    old, new = _without_skipped(old), _without_skipped(new)
    rows = {row_id: (old[row_id], after) for row_id, after in new.items() if row_id in old}
    incomplete = set()
    if _holds(old, NOT_PRODUCED) or _holds(new, NOT_PRODUCED):
        incomplete = {row_id for row_id, (before, after) in rows.items() if NOT_PRODUCED in before + after}
    if is_boolean(rules, scorer):
        for row_id in incomplete:
            before, after = rows[row_id]
            rows[row_id] = _filled(before, direction == "lower"), _filled(after, direction == "lower")
        yield Paired(scorer, "boolean", direction, rows)
        return
    yield Paired(
        scorer, "number", direction, {key: row for key, row in rows.items() if key not in incomplete}
    )
    if incomplete:
        produced = {row_id: (_produced(before), _produced(after)) for row_id, (before, after) in rows.items()}
        yield Paired(scorer, "produced", "higher", produced)


def moves(paired: Paired) -> Iterator[Move]:
    """A row moves as a whole: which of its repeats failed is chance."""
    moved: dict[tuple[Scores, Scores], tuple[float, float, bool]] = {}
    for before, after in set(paired.rows.values()):
        first, second = exact_mean(before), exact_mean(after)
        if first != second:
            is_better = (second < first) == (paired.direction == "lower")
            moved[before, after] = as_float(first), as_float(second), is_better
    return (Move(row_id, *moved[row]) for row_id, row in paired.rows.items() if row in moved)


def differences(old: Report, new: Report) -> Iterator[str]:
    """How the runs differ in something other than the target."""
    if old.suite != new.suite:
        yield f"the suites differ: {old.suite} and {new.suite}"
    if old.fingerprints.dataset != new.fingerprints.dataset:
        yield "the dataset differs between the runs"
    if old.rules.repeats != new.rules.repeats:
        yield (
            f"the repeats differ ({old.rules.repeats} and {new.rules.repeats}), "
            "so the tests take only as many as both runs have"
        )
    shared = shared_scorers(old.rules, new.rules)
    for name in old.rules.scorers | new.rules.scorers:
        if name not in old.rules.scorers or name not in new.rules.scorers:
            yield f"the scorer {name} is only in the {'old' if name in old.rules.scorers else 'new'} run"
        elif name not in shared:
            yield f"the scorer {name} gives booleans in one run and numbers in the other, so it is left out"
        elif name in edited_scorers(old, new):
            yield f"the scorer {name} differs between the runs, so its change may not be the agent's"
        if name in shared and direction_of(name, old.rules, new.rules) != direction_of(
            name, new.rules, old.rules
        ):
            yield f"the thresholds of {name} point another way in the old run; the new ones say what is worse"


def edited_scorers(old: Report, new: Report) -> list[str]:
    before, after = old.fingerprints.scorers, new.fingerprints.scorers
    shared = (name for name in new.rules.scorers if name in old.rules.scorers)
    return [name for name in shared if before.get(name) != after.get(name)]


def _holds(rows: RowOutcomes, outcome: Outcome) -> bool:
    """Most runs have no skipped or missing score, and this finds so without a step in Python for each row."""
    return outcome in set(chain.from_iterable(rows.values()))


def _without_skipped(rows: RowOutcomes) -> RowOutcomes:
    if not _holds(rows, SKIPPED):
        return rows
    given = {row_id: tuple(each for each in own if each != SKIPPED) for row_id, own in rows.items()}
    return {row_id: own for row_id, own in given.items() if own}


def _filled(outcomes: tuple[Outcome, ...], worst: bool) -> Scores:
    return tuple(worst if each == NOT_PRODUCED else each for each in outcomes)


def _produced(outcomes: tuple[Outcome, ...]) -> Scores:
    return tuple(each != NOT_PRODUCED for each in outcomes)
