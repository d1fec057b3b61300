"""What a run has spent, held against `run.budget`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from evalspec.errors import FatalError
from evalspec.plan import ALL_SCORERS, Budget, Plan
from evalspec.results import RowResult, Usage, total_usage, whole_usage
from evalspec.transcripts.usage import model_named

_READS_COST = re.compile(r"\busage\W+cost\b")


class BudgetSpentError(FatalError):
    """Calls in flight are paid for already, so they are left to finish."""


class Spending:
    def __init__(self, budget: Budget, cost_gates: Sequence[str] = ()) -> None:
        self.budget = budget
        self._cost_gates = cost_gates
        self._is_limited = budget != Budget()
        self.target_calls = 0
        self.judge_calls = 0
        self.usage: Usage | None = None
        self.by_spender: dict[str, Usage] = {}
        self.unpriced: str | None = None
        """A model, or else a step, whose reply had no cost."""

    def check(self, calls: int = 0) -> None:
        """Raises if the budget has no room for so many more calls."""
        self._check_priced()
        for measure, limit, spent in self._limits() if self._is_limited else ():
            # The tokens and cost of a call are known only after it.
            is_spent = spent + calls > limit if measure == "calls" else spent >= limit
            if is_spent:
                raise self.spent_error(measure)

    def spent_error(self, measure: str) -> BudgetSpentError:
        limit = getattr(self.budget, measure)
        return BudgetSpentError(
            f"`run.budget.{measure}` ({limit}) is spent. Raise it, or go on with --resume."
        )

    def add(self, usage: Usage | None, by_spender: Mapping[str, Usage]) -> None:
        self.usage = total_usage((self.usage, usage))
        self.by_spender = usage_by_spender((self.by_spender, by_spender))

    def check_measurable(self, result: RowResult) -> None:
        """A budget that no call reports on would never stop anything, and a gate on cost could not pass."""
        if not (self._is_limited or self._cost_gates):
            return
        self._check_priced()
        if self._cost_gates and result.request is not None:
            self._check_cost_gates(result)
        if (self.budget.tokens, self.budget.cost) == (None, None) or result.output is None:
            return
        scores = result.scores.values()
        if result.unasked or any(score.status == "error" for score in scores):
            return
        if result.request is None and all(score.request is None for score in scores):
            return
        usage = total_usage([result.output.usage, *(score.usage for score in scores)]) or Usage()
        for measure, limit, amount in (
            ("tokens", self.budget.tokens, usage.output_tokens or usage.input_tokens),
            ("cost", self.budget.cost, usage.cost),
        ):
            if limit is not None and amount is None:
                raise BudgetSpentError(
                    f"`run.budget.{measure}` cannot be held: no call for row {result.id} reported any. "
                    "Have the target report `usage`, or set a budget of calls."
                )

    def _check_priced(self) -> None:
        if self.unpriced is not None and self.budget.cost is not None:
            raise BudgetSpentError(f"`run.budget.cost` cannot be held: {_no_cost(self.unpriced)}")

    def _check_cost_gates(self, result: RowResult) -> None:
        output = result.output
        if output is None or (output.usage and output.usage.cost is not None):
            return
        for name in self._cost_gates:
            if result.scores[name].status == "error":
                source = model_named(output.metered or ()) or "the target"
                raise BudgetSpentError(f"the gate on `{name}` cannot be checked: {_no_cost(source)}")

    def _limits(self) -> list[tuple[str, float, float]]:
        """Each limited measure, its limit and what is spent of it."""
        budget, usage = self.budget, self.usage or Usage()
        measures = (
            ("calls", budget.calls, self.target_calls + self.judge_calls),
            ("tokens", budget.tokens, (usage.input_tokens or 0) + (usage.output_tokens or 0)),
            ("cost", budget.cost, usage.cost or 0),
        )
        return [(measure, limit, spent) for measure, limit, spent in measures if limit is not None]


def usage_by_spender(parts: Iterable[Mapping[str, Usage]]) -> dict[str, Usage]:
    """A measure that one reply lacks is unknown for its spender."""
    totals: dict[str, Usage] = {}
    for part in parts:
        for spender, usage in part.items():
            totals[spender] = (whole_usage([totals[spender], usage]) or usage) if spender in totals else usage
    return totals


def gates_on_cost(plan: Plan) -> list[str]:
    """The scorers that the verdict needs and that read a cost."""
    gated = {each.scorer for each in plan.thresholds if each.level == "error"}
    return [
        name
        for name, scorer in plan.scorers.items()
        if gated & {name, ALL_SCORERS} and _READS_COST.search(f"{scorer.when} {scorer.step.options}")
    ]


def _no_cost(source: str) -> str:
    return (
        f"a reply of {source} has no cost, and none can be computed. Add the model to `prices`, or have the "
        "target's `usage` give `cost`, or tokens and `model`. Then go on with --resume."
    )
