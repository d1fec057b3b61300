"""Picks the cheapest way of going through a run's rows that its steps allow."""

from collections.abc import Iterable

from evalspec.results import RowResult
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.steps import Steps
from evalspec.runtime.stop import Stop

_BACKLOG_PER_SLOT = 8


def needs_loop(steps: Steps) -> bool:
    context = steps.context
    return context.plan.is_paid or (bool(steps.judges) and context.user_code.has_async)


async def dispatch(
    steps: Steps,
    evaluator: Evaluator,
    due: Iterable[RowResult],
    stop: Stop,
    *,
    in_loop: bool,
    fail_fast: bool,
) -> None:
    plan = steps.context.plan
    slots = plan.run.concurrency
    if not (plan.is_paid or steps.judges):
        for result in due:
            if stop.reason:
                break
            await evaluator.produce(result)
    elif in_loop:
        from evalspec.runtime.concurrency import evaluate_concurrently

        # Under --fail-fast, each row that waits for a judge may have been called in vain.
        backlog = slots if fail_fast else slots * _BACKLOG_PER_SLOT
        await evaluate_concurrently(evaluator, due, stop, concurrency=slots, backlog=backlog)
    else:
        from evalspec.runtime.offline import OfflineRows

        steps.context.user_code.yields_calls = True
        OfflineRows(evaluator, due, stop).evaluate(slots, plan.run.timeout)
