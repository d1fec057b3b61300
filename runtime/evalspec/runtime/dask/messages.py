"""What passes between the client and a worker, as JSON."""

from msgspec import Raw, Struct

from evalspec.plan import Plan
from evalspec.results import RowResult, Usage


def batch_seconds(plan: Plan) -> float:
    """A batch is paid for twice if its worker dies, so paid batches are shorter."""
    return 0.25 if plan.is_paid else 1.0


class Batch(Struct, kw_only=True):
    number: int
    due: list[RowResult]
    earlier: list[RowResult]
    """What `--resume` or `--reuse` knows of these rows."""
    calls: int | None
    """What is left of the budget."""
    rate_limit: float | None
    """The worker's part of the rate limit."""


class Line(Struct, array_like=True):
    result: Raw
    final: bool


class Outcome(Struct, kw_only=True):
    lines: list[Line] = []
    taken: int = 0
    """How many of the rows were started. A batch that turns out slow hands the rest back."""
    target_calls: int = 0
    judge_calls: int = 0
    usage: Usage | None = None
    usage_by: dict[str, Usage] = {}
    unpriced: str | None = None
    reused_outputs: int = 0
    reused_scores: int = 0
    not_reused: dict[str, int] = {}
    oldest: float | None = None
    budget_spent: bool = False
    fatal: str | None = None
