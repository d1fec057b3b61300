"""The report: enough to render, compare and merge a run without its suite."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from evalspec.plan import Bounds, Fingerprints, Group, OrqSettings, Returns, Threshold
from evalspec.results.output import Usage
from evalspec.results.row import RowResult

FORMAT = 1

Verdict = Literal["passed", "failed", "error"]
GateStatus = Literal["passed", "failed", "warned", "skipped", "error"]


class ScorerRule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    type: str
    returns: Returns
    range: Bounds | None = None
    description: str | None = None
    tools: tuple[str, ...] = ()


class Rules(Struct, frozen=True, kw_only=True):
    """The part of a plan that turns scores into a verdict."""

    scorers: dict[str, ScorerRule]
    groups: dict[str, Group]
    thresholds: tuple[Threshold, ...]
    repeats: int
    trials: bool = False
    """The dataset holds recorded repeats."""
    trial_column: str | None = None
    """What tells those apart. Older reports lack it."""


class Gate(Struct, kw_only=True, omit_defaults=True):
    """One threshold applied to one group."""

    scorer: str
    group: str | None
    metric: str
    value: float | None
    status: GateStatus
    """`warned` is a missed threshold of `level: warn`."""
    interval: tuple[float, float] | None
    """The 95% interval of a mean."""
    rows: int
    """How many rows it judged."""
    min: float | None = None
    max: float | None = None
    level: Literal["error", "warn"]
    reason: str | None = None
    note: str | None = None
    """Why the status is what it is, where value and threshold do not show that."""
    bound: float | None = None
    """In a run that stopped early, the best value that the gate could still have reached."""
    missed: Literal["min", "max"] | None = None
    """The limit that `--settle` takes the gate to miss, where neither `value` nor `bound` shows it."""
    max_drop: float | None = None
    drop: float | None = None
    """How far the paired rows fell from the baseline. None when there was no baseline."""
    waived: bool = False
    """`max_drop` could not be checked, and `--no-baseline` let that pass."""
    confusion: dict[str, dict[str, int]] | None = None
    """For `kappa`, the count of each score under each label."""


class ScorerSummary(Struct, kw_only=True, omit_defaults=True):
    """One scorer over one group (None for all rows), whether or not it has a threshold."""

    scorer: str
    group: str | None
    mean: float | None
    interval: tuple[float, float] | None
    passed: int = 0
    failed: int = 0
    scored: int = 0
    skipped: int = 0
    errors: int = 0
    flipped: tuple[str, ...] = ()
    """The rows that pass in some repeats and fail in others. Listed for all rows, not for groups."""


class ErrorEntry(Struct):
    row: str | None
    scorer: str | None
    message: str


class DatasetInfo(Struct, kw_only=True, omit_defaults=True):
    source: str
    rows: int
    """How many rows the whole dataset has, recorded repeats included."""
    orq_id: str | None = None


class Shard(Struct, frozen=True):
    index: int
    """Counted from 1."""
    count: int


class Stoppage(Struct, frozen=True):
    extent: str
    """How far the run got, as in "after 3 of 9 rows"."""
    cause: str

    def __str__(self) -> str:
        return f"stopped {self.extent}: {self.cause}"


class Reuse(Struct, kw_only=True):
    outputs: int
    scores: int
    oldest: datetime


class Settlement(Struct, kw_only=True):
    judged: int
    due: int
    """Both count results: one for each row and repeat."""
    risk: float
    """The most that the chance can be of a full run giving another verdict."""


class Report(Struct, kw_only=True, omit_defaults=True):
    format: int
    suite: str
    verdict: Verdict | None
    """None for a shard."""
    partial: bool
    """`--where` or `--limit` cut the run down."""
    gates: list[Gate]
    errors: list[ErrorEntry]
    summaries: list[ScorerSummary]
    rules: Rules
    params: dict[str, Any]
    fingerprints: Fingerprints
    dataset: DatasetInfo
    evalspec_version: str
    started: datetime
    ended: datetime
    label: str | None = None
    variant: str | None = None
    """The name of the suite's variant, and any values from `--matrix`."""
    git_commit: str | None = None
    selection: str | None = None
    """The options that made the run partial."""
    shard: Shard | None = None
    stopped: str | None = None
    """Why the run ended before its last row, or left judges unasked."""
    stoppage: Stoppage | None = None
    """The parts of `stopped`, unless that comes from a shard."""
    settled: Settlement | None = None
    """What the verdict rests on, if `--settle` saved any call."""
    target_calls: int = 0
    judge_calls: int = 0
    usage: Usage | None = None
    """What this run's own calls used. Reused calls are not counted."""
    usage_by: dict[str, Usage] = {}
    """The same for the `target`, the `judges` and a `simulated user` apart."""
    reused: Reuse | None = None
    not_reused: dict[str, int] = {}
    """How many calls `--reuse` or `--resume` made again, for each reason."""
    notes: tuple[str, ...] = ()
    """What the run did otherwise than it was asked, or than one might expect."""
    uncalled_tools: tuple[str, ...] = ()
    """Tools that a scorer asks about and no row called."""
    orq: OrqSettings = OrqSettings()
    experiment_url: str | None = None
    upload_error: str | None = None
    project_files: dict[str, str] | None = None
    """A digest of each file and `.env` setting that the agent's code may read. Blank if it is exempt."""
    rows: Sequence[RowResult] = ()
    """In dataset order. They are decoded as they are read, so go through them rather than keep them."""

    @property
    def exit_code(self) -> int:
        if self.verdict is None:
            return 2 if self.errors else 0
        return {"passed": 0, "failed": 1, "error": 2}[self.verdict]

    def assert_passed(self) -> None:
        """For tests: raises AssertionError with the errors, the missed gates and the rows behind them."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if self.verdict != "passed":
            from evalspec.reports.assertion import why_not_passed

            raise AssertionError(why_not_passed(self))
