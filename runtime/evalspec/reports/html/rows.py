"""The page's data about each result. Every judgement is made here, and the page only shows it."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict, replace

from evalspec.gates.outcomes import NOT_PRODUCED, Series
from evalspec.reports import content, overview, wording
from evalspec.reports.failures import Mark
from evalspec.reports.gate_rows import NO_VALUE, GateRows, Outcomes
from evalspec.reports.html import sizes
from evalspec.reports.html.gates import View
from evalspec.reports.html.images import Images
from evalspec.reports.html.runs import Run
from evalspec.reports.html.suites import Suite
from evalspec.reports.transcript import transcript
from evalspec.results import Output, RowResult, Score
from evalspec.results.row import CheckScore


class _Seen(NamedTuple):
    """What a later run's result is held against."""

    columns: dict[str, int]
    outcomes: Outcomes


class RowViews:
    """Words the results of a suite's runs, which must come in order."""

    def __init__(self, suite: Suite, runs_on_page: int, images: Images) -> None:
        runs = suite.runs
        self._numbers = suite.gate_numbers
        self._images = images
        self._ids = sizes.chosen_ids(runs, runs_on_page)
        self._room = sizes.MOST_BYTES // runs_on_page
        self._trial_column = next(filter(None, (run.report.rules.trial_column for run in runs)), None)
        self._before: dict[tuple[str, str], _Seen] = {}

    def encoded(self, run: Run) -> Iterator[bytes]:
        rules = run.report.rules
        if rules.trials:
            rules = replace(rules, trial_column=rules.trial_column or self._trial_column)
        gates: dict[str | None, list[GateRows]] = {}
        for each in run.blame.gate_rows:
            gates.setdefault(None if each.gate.status == "error" else each.gate.group, []).append(each)
        flips: dict[str, list[str]] = {}
        for summary in overview.totals(run.report):
            for row_id in summary.flipped:
                flips.setdefault(row_id, []).append(summary.scorer)
        seen: dict[tuple[str, str], _Seen] = {}
        room, left = self._room, min(len(run.report.rows), sizes.MOST_RESULTS)
        for row in run.report.rows:
            if self._ids is not None and row.id not in self._ids:
                continue
            outcomes = run.blame.outcomes(row)
            view: View = _row(row, outcomes, run, self._images) | {
                "repeat": wording.repeat_name(row, rules),
                "flips": flips.get(row.id),
            }
            view["behind"] = self._behind(row, outcomes, gates)
            seen[row.id, view["repeat"]] = self._compare(view, outcomes, run)
            encoded = sizes.within(_filled(view), room // max(left, 1))
            room, left = room - len(encoded), left - 1
            yield encoded
        if run.is_reference:
            self._before = seen

    def _behind(
        self, row: RowResult, outcomes: Outcomes, gates: dict[str | None, list[GateRows]]
    ) -> dict[int, float]:
        own = (each for group in (None, *row.groups) for each in gates.get(group, ()))
        pulls = {self._numbers[each.key]: each.pull(row, outcomes) for each in own}
        return {number: pull for number, pull in pulls.items() if pull}

    def _compare(self, view: View, outcomes: Outcomes, run: Run) -> _Seen:
        """Marks the columns that were edited, and the scores through which the row turned."""
        columns = {name: hash(text) for name, text in (*view["inputs"], *view["expected"])}
        before = self._before.get((view["id"], view["repeat"]))
        if before:
            names = before.columns | columns
            view["edited"] = [name for name in names if before.columns.get(name) != columns.get(name)]
        view["moves"] = run.turns.get(view["id"], [])
        scores = {score["name"]: score for score in view["scores"]}
        for turn in view["moves"]:
            old, new = before and _harm(turn.scorer, before.outcomes, run), _harm(turn.scorer, outcomes, run)
            if (
                old is not None
                and new is not None
                and (new > old if turn.kind in ("red", "worse") else new < old)
            ):
                scores[turn.scorer]["turned"] = turn.kind
        return _Seen(columns, outcomes)


def _row(row: RowResult, outcomes: Outcomes, run: Run, images: Images) -> View:
    """Values go as text, because a browser would round an integer of more than 15 digits."""
    inputs, expected = content.columns(row)
    errors = run.blame.errors(row)
    return {
        "id": row.id,
        "start": content.has_hashed_id(row) and content.main_input(row)[1][:100],
        "groups": row.groups,
        "inputs": [(name, images.number_or_text(_column_text(value))) for name, value in inputs.items()],
        "expected": [(name, images.number_or_text(_column_text(value))) for name, value in expected.items()],
        "leads": [content.lead(inputs), content.lead(expected)],
        "error": row.error,
        "errors": errors and run.blame.unscored_errors(row),
        "errorNumbers": [run.error_numbers.get(each.message) for each in errors],
        "scores": [
            _score(name, row.scores[name], mark) | {"harm": _harm(name, outcomes, run)}
            for name, mark in run.blame.marks(row).items()
        ],
        **(_output(row.output, images) if row.output else {}),
    }


def _column_text(value: object) -> str:
    """A list of objects, such as a row's checks, gets a line for each."""
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return "\n".join(map(wording.plain, value))
    return wording.plain(value)


def _score(name: str, score: Score, mark: Mark) -> View:
    gates = list(dict.fromkeys(map(wording.gate_name, mark.gates)))
    said: View = {
        "number": wording.score_number(score),
        "reason": score.reason,
        "usage": score.usage and wording.usage_text(score.usage),
        "against": gates and wording.listed(gates, 3),
        "votes": [(vote.model, f"{wording.plain(vote.value)}: {vote.reason}") for vote in score.votes or ()],
        "checks": [_check(each) for each in score.checks or ()],
    }
    return {"name": name, "status": mark.status, "word": mark.word, **_filled(said)}


def _check(check: CheckScore) -> View:
    """A check gives pass or fail, so its status is what it means."""
    status = check.score.status
    return _score(check.label, check.score, Mark(status, wording.score_word(status, check.score)))


def _harm(name: str, outcomes: Outcomes, run: Run) -> float | None:
    """Orders the scores of one scorer: more is worse."""
    direction, outcome = run.blame.directions[name], outcomes[Series(name)]
    if outcome == NOT_PRODUCED:
        return NO_VALUE
    if direction is None or isinstance(outcome, str):
        return None
    return float(outcome if direction == "lower" else -outcome)


def _output(output: Output, images: Images) -> View:
    facts = {
        "latency": None if output.latency is None else f"{output.latency:.3g} s",
        "usage": output.usage and wording.usage_text(output.usage),
        "trace": output.trace_id,
        "data": None if output.data is None else wording.plain(output.data),
        "state": None if output.state is None else wording.plain(output.state),
    }
    turns, calls = transcript(output)
    return {
        "answer": output.answer,
        "reasoning": output.reasoning,
        "tools": [(call.name, isinstance(call.error, str)) for call in output.tool_calls or ()],
        "turns": [asdict(turn) | {"images": list(map(images.number_or_text, turn.images))} for turn in turns],
        "calls": calls,
        "facts": [(label, text) for label, text in facts.items() if text],
    }


def _filled(view: View) -> View:
    """An empty answer is an answer, so it stays."""
    return {key: value for key, value in view.items() if value or (key == "answer" and value == "")}
