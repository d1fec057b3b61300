"""Which rows someone should look at, and why."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from evalspec.gates.faults import errors_of
from evalspec.gates.outcomes import ERROR, SKIPPED, OutcomeReader, is_boolean
from evalspec.plan import ALL_SCORERS
from evalspec.reports import wording
from evalspec.reports.direction import direction_of
from evalspec.reports.gate_rows import GateRows, Outcomes, gates_by_key, is_too_high
from evalspec.reports.overview import totals
from evalspec.results import ErrorEntry, Gate, Report, RowResult, Rules, Score
from evalspec.results.row import ScoreStatus


class Mark(NamedTuple):
    """What a score means for its row, where the score's own status only says whether it was true."""

    status: ScoreStatus
    word: str
    """Such as `failed`, `scored 0.4`, or `true` where true is not simply good."""
    gates: tuple[Gate, ...] = ()
    """The missed gates that the score counts against."""


Failure = tuple[RowResult, dict[str, str]]
"""A row, and what each scorer or check that counts against it said."""


class Blame:
    """Marks the results of a report. `others` are the rules of runs shown beside it."""

    def __init__(self, report: Report, *others: Rules) -> None:
        rules = self._rules = report.rules
        self._reader = OutcomeReader(rules)
        self.directions = {name: direction_of(name, rules, *others) for name in (*rules.scorers, ALL_SCORERS)}
        self.gate_rows = [GateRows(key, gate, report) for key, gate in gates_by_key(report).items()]
        self.missed = [each.gate for each in self.gate_rows if each.gate.status in ("failed", "warned")]
        self._missed: dict[str | None, list[GateRows]] = {}
        for each in self.gate_rows:
            if each.gate.status in ("failed", "warned"):
                self._missed.setdefault(each.gate.group, []).append(each)
        self._passes_can_pull = any(_escapes_counts(gate, report, self) for gate in self.missed)
        self._true_is_good = set(self.directions.values()) == {"higher"}
        self._errored = {each.row for each in report.errors}
        self._row_errors = {each.row: each for each in report.errors if each.scorer is None}

    def outcomes(self, row: RowResult) -> Outcomes:
        return dict(zip(self._reader.series, self._reader.read(row), strict=True))

    def marks(self, row: RowResult) -> dict[str, Mark]:
        marks = {
            name: Mark(self._status(name, score), self._word(name, score))
            for name, score in row.scores.items()
        }
        for name, each in self._pulls(row):
            word = marks[name].word
            if row.scores[name].status == "passed" and not marks[name].gates:
                word = wording.score_word("true", row.scores[name])
            if each.series.labels:
                word += f", labelled {wording.plain((row.labels or {})[each.series.labels])}"
            marks[name] = Mark("failed", word, (*marks[name].gates, each.gate))
        return marks

    def errors(self, row: RowResult) -> list[ErrorEntry]:
        """Beside errors of the target and the scorers: a label that is no score, or a row nothing checks."""
        if row.id not in self._errored:
            return []
        outcomes = self.outcomes(row)
        if ERROR in outcomes.values():
            return list(errors_of(row, outcomes, self._rules))
        if row.id in self._row_errors and all(each == SKIPPED for each in outcomes.values()):
            return [self._row_errors[row.id]]
        return []

    def unscored_errors(self, row: RowResult) -> list[str]:
        """The errors that neither the row's `error` nor a score shows."""
        shown = {row.error, *(score.reason for score in row.scores.values())}
        return [error.message for error in self.errors(row) if error.message not in shown]

    def against(self, row: RowResult) -> list[str | None]:
        """The scorers that the row fails or has an error in. None stands for an error of the whole row."""
        if self._true_is_good and row.id not in self._errored and self._pulls_nothing(row):
            return []
        bad = [name for name, score in row.scores.items() if self._status(name, score) in ("failed", "error")]
        return [*bad, *(name for name, _ in self._pulls(row)), *(error.scorer for error in self.errors(row))]

    def _pulls(self, row: RowResult) -> list[tuple[str, GateRows]]:
        """Each missed gate that the row is behind, with the scorer through which it is."""
        if not self.missed or self._pulls_nothing(row):
            return []
        gates = [each for group in (None, *row.groups) for each in self._missed.get(group, ())]
        outcomes = self.outcomes(row) if gates else {}
        return [(name, each) for each in gates if each.pull(row, outcomes) for name in each.scorers(outcomes)]

    def _pulls_nothing(self, row: RowResult) -> bool:
        """A quick answer for most rows. False if it takes a closer look."""
        for score in row.scores.values():
            if score.status in ("failed", "error"):
                return False
        return not self._passes_can_pull

    def _status(self, name: str, score: Score) -> ScoreStatus:
        if self._means_what_it_says(name, score):
            return score.status
        if self.directions[name] is None:
            return "scored"
        return "failed" if score.status == "passed" else "passed"

    def _word(self, name: str, score: Score) -> str:
        truth = "true" if score.status == "passed" else "false"
        return wording.score_word(score.status if self._means_what_it_says(name, score) else truth, score)

    def _means_what_it_says(self, name: str, score: Score) -> bool:
        return (
            self.directions[name] == "higher"
            or score.not_produced
            or score.status not in ("passed", "failed")
        )


def first_failures(report: Report, count: int) -> list[Failure]:
    """About `count` failing rows: first those behind missed gates, one at least for each scorer."""
    blame = Blame(report)
    unshown = {gate.scorer for gate in blame.missed} - {ALL_SCORERS}
    behind: list[Failure] = []
    others: list[Failure] = []
    for row in _suspects(report, blame):
        marks = blame.marks(row)
        pulling = [name for name, mark in marks.items() if mark.gates]
        names = pulling + [name for name, mark in marks.items() if mark.status == "failed"]
        is_wanted = len(behind if pulling else others) < count or unshown.intersection(pulling)
        if names and is_wanted:
            lines = (wording.score_lines(name, marks[name].word, row.scores[name]) for name in names)
            said = dict(chain.from_iterable(lines))
            (behind if pulling else others).append((row, said))
            unshown.difference_update(pulling)
        if not unshown and len(behind if blame.missed else others) >= count:
            break
    return behind + others[: max(count - len(behind), 0)]


def _suspects(report: Report, blame: Blame) -> Iterator[RowResult]:
    """The rows that may be failing. Where the summaries count those, reading ends with the last of them."""
    if any(_escapes_counts(gate, report, blame) for gate in report.gates):
        yield from report.rows
        return
    unwanted, due = {}, 0
    for each in totals(report):
        direction = blame.directions[each.scorer]
        if direction == "higher" or not is_boolean(report.rules, each.scorer):
            unwanted[each.scorer], due = "failed", due + each.failed
        elif direction == "lower":
            unwanted[each.scorer], due = "passed", due + each.passed
    rows = iter(report.rows)
    while due > 0:
        row = next(rows, None)
        if row is None:
            return
        found = sum(score.status == unwanted.get(name) for name, score in row.scores.items())
        if found:
            due -= found
            yield row


def _escapes_counts(gate: Gate, report: Report, blame: Blame) -> bool:
    """Whether rows can fail through this gate's scorer without a summary counting them."""
    if gate.scorer == ALL_SCORERS:
        is_plain = set(blame.directions.values()) == {"higher"}
    else:
        is_plain = blame.directions[gate.scorer] == "higher"
    if gate.status in ("failed", "warned"):
        is_numeric = not is_boolean(report.rules, gate.scorer)
        return not is_plain or is_numeric or is_too_high(gate) or gate.metric == "kappa"
    # The note of a gate that holds tells of what the agent did not produce.
    return not is_plain and gate.note is not None
