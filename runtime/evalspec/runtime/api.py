"""The Python interface."""

from typing import Unpack

from evalspec.plan import Plan
from evalspec.results import Report
from evalspec.runtime.options import RunOptions
from evalspec.runtime.run import Run


def run(plan: Plan, **options: Unpack[RunOptions]) -> Report:
    """Failed gates and rows' errors are in the report. What prevents a run raises `EvalspecError`."""
    return Run(plan, options).execute()


async def run_async(plan: Plan, **options: Unpack[RunOptions]) -> Report:
    """`run` on the caller's event loop. If it is cancelled, the partial report is written first."""
    return await Run(plan, options).execute_async()
