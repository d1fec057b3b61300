"""A row's own checks. Each is scored, journalled and reused as a scorer, and then folded into one."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from msgspec.json import decode, encode
from msgspec.structs import replace

from evalspec.datasets.check_forms import FormIndex, checks_of, filled
from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Call, Case, Check, Context, Finding, Judge, Unpinned
from evalspec.plan import Scorer, Step, digest
from evalspec.results import Score, total_usage
from evalspec.results.row import CheckScore, check_name
from evalspec.runtime.lineup import Lineup
from evalspec.runtime.scoring import SKIPPED, Scoring, explain

_MOST_NAMED = 3
_MOST_KEPT = 256


class RowChecks:
    def __init__(self, name: str, context: Context, build: Callable[[Step], Check | Judge]) -> None:
        self._name = name
        self._context = context
        self._build = build
        self._scorer = scorer = context.plan.scorers[name]
        self._column: str = scorer.step.options["column"]
        self._whole = Scoring(scorer)
        self._index = FormIndex(context.plan.row_checks[name].forms)
        self._scorings = [self._scoring(form.scorer) for form in self._index.forms]
        self._examples = [self._built(form.scorer) for form in self._index.forms]
        self._varies = [any(path != ("description",) for path in form.blanks) for form in self._index.forms]
        self._prepared: dict[int, Any] = {}
        self._stateful: set[int] = set()
        # Rows repeat their checks, and building one takes longer than running it.
        self._loaded = lru_cache(_MOST_KEPT)(self._load)
        self.forms = Lineup(has_seats=any(each.gives_seats for each in context.workers))
        """One check of each form, which tells what the rows will need."""
        for scoring, example in zip(self._scorings, self._examples, strict=True):
            self.forms.add(name, scoring, example)

    @property
    def watches_agent(self) -> bool:
        steps = [form.scorer.step for form in self._index.forms]
        return any(each.may_watch_agent(step) for each in self._context.workers for step in steps)

    async def prepare(self) -> Unpinned | None:
        for number, (form, example) in enumerate(zip(self._index.forms, self._examples, strict=True)):
            if isinstance(example, Judge):
                self._prepared[number] = await example.prepare()
                if any(each.may_read_agent_state(form.scorer.step) for each in self._context.workers):
                    self._stateful.add(number)
        is_unpinned = any(isinstance(each, Unpinned) for each in self._prepared.values())
        return Unpinned(None) if is_unpinned else None

    def join(self, lineup: Lineup, row: dict[str, Any]) -> None:
        checks = checks_of(row, self._column)
        if not checks:
            lineup.add(self._name, self._whole, partial(_fail, f"the row has no `{self._column}`."))
        for index, check in enumerate(checks):
            name, found = check_name(self._name, index), self._loaded(encode(check))
            if found is None:
                lineup.add(name, self._whole, partial(_fail, "it changed after the suite was compiled."))
                continue
            number, built = found
            lineup.add(name, self._scorings[number], built)
            if number in self._stateful:
                lineup.stateful.append(name)

    def definition(self, row: dict[str, Any], name: str) -> Any:
        """All that the score of one of the row's checks rests on, beside the row and its output."""
        for index, check in enumerate(checks_of(row, self._column)):
            found = self._index.find(check)
            if found and name == check_name(self._name, index):
                scorer = filled(self._index.forms[found[0]], found[1])
                return scorer, self._scorer.when, self._prepared.get(found[0])
        return None

    def fold(self, row: dict[str, Any], scores: dict[str, Score]) -> Score:
        if self._name in scores:
            return scores[self._name]
        parts = [
            CheckScore(_label(check), scores[check_name(self._name, index)])
            for index, check in enumerate(checks_of(row, self._column))
        ]
        usage = total_usage([part.score.usage for part in parts])
        return replace(self._verdict(parts), checks=parts, usage=usage)

    def _load(self, encoded: bytes) -> tuple[int, Check | Judge] | None:
        """The number of a check's form, and the check ready to run."""
        found = self._index.find(decode(encoded))
        if found is None:
            return None
        number, values = found
        scorer, built = self._index.forms[number].scorer, self._examples[number]
        if self._varies[number]:
            scorer = filled(self._index.forms[number], values)
            built = self._built(scorer)
        if scorer.step.calls and isinstance(built, Judge):
            identity = digest((replace(scorer, description=None, when=None), self._prepared[number]))
            built = _Identified(built, identity)
        return number, built

    def _verdict(self, parts: list[CheckScore]) -> Score:
        statuses = [part.score.status for part in parts]
        if "error" in statuses:
            return Score("error", None, _reasons(parts, "error"))
        if "failed" in statuses:
            reason = _reasons(parts, "failed")
            if all(part.score.not_produced for part in parts if part.score.status == "failed"):
                return self._whole.from_fault(NotProducedError(reason))
            return self._whole.from_finding(Finding(False, reason))
        return self._whole.from_finding(Finding(True)) if "passed" in statuses else SKIPPED

    def _scoring(self, check: Scorer) -> Scoring:
        scoring = Scoring(check, part_of=self._name, converses=self._context.converses)
        outer, own = self._whole.applies, scoring.applies
        if outer:
            scoring.applies = (lambda scope: outer(scope) and own(scope)) if own else outer
        return scoring

    def _built(self, check: Scorer) -> Check | Judge:
        """A value that its kind cannot use is the error of that row alone."""
        try:
            return self._build(check.step)
        except RowError as error:
            return partial(_fail, explain(error))


class _Identified(Judge):
    """The checks of a column share one name, so each request must say which of them asks."""

    def __init__(self, judge: Judge, identity: str) -> None:
        self._judge = judge
        self._identity = identity
        self.takes_steps = judge.takes_steps

    def request(self, case: Case) -> Any:
        return self._identity, self._judge.request(case)

    async def send(self, request: Any, call: Call) -> Finding:
        return await self._judge.send(request[1], call)


def _fail(message: str, case: Case) -> Finding:
    raise RowError(message)


def _label(check: Any) -> str:
    description = check.get("description")
    return description if isinstance(description, str) else str(check.get("type"))


def _reasons(parts: list[CheckScore], status: str) -> str:
    lines = [
        f"check {number} ({part.label}): {part.score.reason or status}"
        for number, part in enumerate(parts, 1)
        if part.score.status == status
    ]
    more = [f"and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
    return "; ".join([*lines[:_MOST_NAMED], *more])
