"""What a run has spent, held against `run.budget`."""

from evalspec.errors import FatalError
from evalspec.plan import Budget
from evalspec.results import RowResult, Usage, total_usage


class BudgetSpentError(FatalError):
    """Calls in flight are paid for already, so they are left to finish."""


class Spending:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._is_limited = budget != Budget()
        self.target_calls = 0
        self.judge_calls = 0
        self.usage: Usage | None = None

    def check(self, calls: int = 0) -> None:
        """Raises if the budget has no room for so many more calls."""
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

    def add(self, usage: Usage | None) -> None:
        if usage is not None:
            self.usage = total_usage((self.usage, usage))

    def check_measurable(self, result: RowResult) -> None:
        """A budget that no call reports on would never stop anything."""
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

    def _limits(self) -> list[tuple[str, float, float]]:
        """Each limited measure, its limit and what is spent of it."""
        budget, usage = self.budget, self.usage or Usage()
        measures = (
            ("calls", budget.calls, self.target_calls + self.judge_calls),
            ("tokens", budget.tokens, (usage.input_tokens or 0) + (usage.output_tokens or 0)),
            ("cost", budget.cost, usage.cost or 0),
        )
        return [(measure, limit, spent) for measure, limit, spent in measures if limit is not None]
