"""Picks the cheapest way of going through a run's rows that its steps allow."""

from collections.abc import Iterable

from evalspec.results import RowResult
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.loops import run_in_loop
from evalspec.runtime.steps import Steps
from evalspec.runtime.stop import Stop

_BACKLOG_PER_SLOT = 8


def needs_loop(steps: Steps) -> bool:
    waiting = [judge for _, _, judge in steps.judges] + (
        [steps.target] if steps.context.plan.target.calls else []
    )
    return not all(each.waits_only_for_user_code for each in waiting)


async def dispatch(
    steps: Steps,
    evaluator: Evaluator,
    due: Iterable[RowResult],
    stop: Stop,
    *,
    in_loop: bool,
    fail_fast: bool,
) -> None:
    plan, due, begun = steps.context.plan, iter(due), None
    if not (plan.is_paid or steps.judges):
        for result in due:
            if stop.reason:
                break
            await evaluator.produce(result)
        return
    if not in_loop:
        from evalspec.runtime.quick import QuickRows

        if (begun := QuickRows(evaluator, due, stop, steps.context.user_code).evaluate()) is None:
            return
    from evalspec.runtime.concurrency import evaluate_concurrently

    slots = plan.run.concurrency
    # Under --fail-fast, each row that waits for a judge may have been called in vain.
    backlog = slots if fail_fast else slots * _BACKLOG_PER_SLOT
    work = evaluate_concurrently(evaluator, due, stop, concurrency=slots, backlog=backlog, begun=begun)
    if in_loop:
        await work
    else:
        run_in_loop(work)
