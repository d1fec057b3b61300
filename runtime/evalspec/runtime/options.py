"""What a caller chooses for one run, beyond what the suite says."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TypedDict

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.plan import Plan
from evalspec.results import Shard

FilePath = str | PathLike[str]
DEFAULT_RISK = 0.01


class RunOptions(TypedDict, total=False):
    """Each is the `evalspec run` option of the same name, unless it is explained here."""

    label: str | None
    reports: Sequence[FilePath]
    concurrency: int | None
    repeats: int | None
    where: str | None
    limit: int | None
    baseline: FilePath | None
    no_baseline: bool
    reuse: FilePath | None
    resume: bool
    fail_fast: bool
    settle: bool
    risk: float | None
    shard: Shard | None
    dask: str | None
    python: FilePath | None
    store: FilePath | None
    assume_unchanged: bool
    progress: Callable[[int, int], None]
    """Called after each row with the number done and the number due."""
    echo: Callable[[str], object]
    """Gets what the workers print, masked, on another thread. By default that goes to stderr."""


def apply_options(plan: Plan, options: RunOptions) -> Plan:
    """The plan with the caller's concurrency and repeats. Options that cannot work together are refused."""
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"unknown run option {min(unknown)!r}")
    concurrency, repeats = options.get("concurrency"), options.get("repeats")
    if any(count is not None and count < 1 for count in (concurrency, repeats, options.get("limit"))):
        raise EvalspecError("concurrency, repeats and limit must each be 1 or more.")
    _check_settling(options)
    if shard := options.get("shard"):
        if not 1 <= shard.index <= shard.count:
            raise EvalspecError(f"there is no shard {shard.index} of {shard.count}. Count shards from 1.")
        if any(options.get(name) for name in ("settle", "fail_fast", "baseline")):
            raise EvalspecError(
                "a shard gives no verdict, so it takes none of --settle, --fail-fast and --baseline. "
                "Give the baseline to `evalspec merge`."
            )
    run = replace(
        plan.run, concurrency=concurrency or plan.run.concurrency, repeats=repeats or plan.run.repeats
    )
    for threshold in plan.thresholds:
        needed = threshold.metric.removeprefix("pass")[1:] if threshold.metric.startswith("pass") else "1"
        if plan.dataset.trial is None and int(needed) > run.repeats:
            raise EvalspecError(
                f"{threshold.scorer} has a threshold on {threshold.metric}. Use --repeats {needed} or more."
            )
    return replace(plan, run=run)


def _check_settling(options: RunOptions) -> None:
    risk = options.get("risk")
    if risk is not None and not options.get("settle"):
        raise EvalspecError("--risk is the risk of --settle. Add --settle, or leave it out.")
    if risk is not None and not 0 <= risk < 0.5:
        raise EvalspecError(f"--risk is {risk:g}, and must be 0 or more and under 0.5. For 1%, write 0.01.")
    if options.get("settle") and options.get("fail_fast"):
        raise EvalspecError(
            "--settle needs a random order, and --fail-fast starts with last time's failures. "
            "Choose one: --settle stops a failing run too."
        )
