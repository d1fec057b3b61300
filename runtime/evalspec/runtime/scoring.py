"""What every kind of scorer has in common: `when`, `cutoff`, `negate`, and failing closed."""

from math import inf, isfinite

from msgspec.structs import replace

from evalspec.errors import EvalspecError, FatalError, NotProducedError, RowError
from evalspec.kinds import Case, Check, Finding, TextSearch
from evalspec.language.expr import compile_condition
from evalspec.plan import Scorer
from evalspec.results import Score

SKIPPED = Score("skipped", None, "")


class Scoring:
    def __init__(self, scorer: Scorer, part_of: str | None = None, *, converses: bool = False) -> None:
        """A row's own check is `part_of` a scorer of the suite."""
        self.part_of = part_of
        self.calls = scorer.step.calls
        self._scorer = scorer
        self._negate = scorer.negate
        self._negates_turns = converses and scorer.negate
        self._wants_number = scorer.returns == "number" or scorer.cutoff is not None
        self.applies = compile_condition(scorer.when) if scorer.when else None

    def check(self, check: Check, case: Case) -> Score:
        try:
            if self.applies and not self.applies(case.scope):
                return SKIPPED
            is_ban = self._negates_turns and isinstance(check, TextSearch)
            return self.from_finding(_in_any_turn(check, case) if is_ban else check(case))
        except Exception as error:
            return self.from_fault(error)

    def from_finding(self, finding: Finding) -> Score:
        value, reason, measured = finding.value, finding.reason, None
        if self._wants_number:
            if type(value) not in (int, float) or not isfinite(value):
                raise RowError(f"the score is {_name(value)}, where a finite number is due")
            if (cutoff := self._scorer.cutoff) is None:
                return Score("scored", value, reason, False, None, finding.votes, finding.usage)
            low, high = -inf if cutoff.min is None else cutoff.min, inf if cutoff.max is None else cutoff.max
            measured, value = value, low <= value <= high
            if not value:
                side = f"below the cutoff {low}" if measured < low else f"above the cutoff {high}"
                reason = f"{measured} is {side}" + (f": {reason}" if reason else "")
        elif type(value) is not bool:
            hint = " For a number, set `returns: number`." if type(value) in (int, float) else ""
            raise RowError(f"the score is {_name(value)}, where true or false is due.{hint}")
        if self._negate:
            value = not value
            if not value and not reason:
                reason = "the check holds, and is negated"
        return Score(
            "passed" if value else "failed", value, reason, False, measured, finding.votes, finding.usage
        )

    def from_fault(self, error: Exception) -> Score:
        if isinstance(error, NotProducedError):
            return Score("failed", False if self._scorer.returns == "boolean" else None, str(error), True)
        return Score("error", None, explain(error))


def _in_any_turn(check: Check, case: Case) -> Finding:
    """What the agent must not say, it must not say early in a conversation either."""
    from evalspec.transcripts.chat import assistant_text

    finding = check(case)
    for text in filter(None, map(assistant_text, case.output.messages or ())):
        if finding.value:
            break
        earlier = check(replace(case, output=replace(case.output, answer=text)))
        if earlier.value:
            finding = Finding(True, f"{earlier.reason}, in an earlier turn")
    return finding


def explain(error: Exception) -> str:
    """The message for an error that belongs to one row. One that ends the run is raised again."""
    if isinstance(error, FatalError):
        raise error
    text = str(error) if isinstance(error, EvalspecError) else f"{type(error).__name__}: {error}"
    return text.encode(errors="backslashreplace").decode()


def _name(value: object) -> str:
    # A value from user code comes through JSON, which has null for all three.
    return "None, NaN or infinity" if value is None else f"{value!r:.80}"
