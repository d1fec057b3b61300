"""The records of a plan. Every path is POSIX-style and relative to `Plan.folder`."""

from typing import Any, Literal

from msgspec import Struct

ALL_SCORERS = "all_scorers"
STATE_FUNCTIONS = ("setup", "teardown")
JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx")
LEAST_PAIRED_PERCENT = 80
"""How many of its rows a run must share with its baseline."""

ColumnType = Literal["text", "number", "boolean", "list", "json"]
Returns = Literal["boolean", "number"]
OptionPath = tuple[str | int, ...]


class Bounds(Struct, frozen=True, omit_defaults=True):
    min: float | None = None
    max: float | None = None


class Dataset(Struct, frozen=True, kw_only=True, omit_defaults=True):
    type: str
    files: tuple[str, ...] = ()
    """Local files, with globs expanded. For a remote dataset, the file that it is created from."""
    options: dict[str, Any] = {}
    """The kind's other options, rendered: `rows`, `encoding`, `name` and so on."""
    columns: dict[str, ColumnType] = {}
    id: str | None = None
    trial: str | None = None
    reads: tuple[str, ...] = ()
    """The columns that the suite needs, so that remote rows can be checked before the first call."""
    searched: tuple[tuple[str, bool], ...] = ()
    """A remote dataset's undeclared columns that must not be lists as text, and whether a ban reads each."""
    checks: tuple[str, ...] = ()
    """The columns that hold the rows' own checks. No target sees them, and no hashed id depends on them."""
    row_count: int | None = None
    """Unknown, like the fingerprint, for a remote dataset."""
    fingerprint: str | None = None


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A target or a scorer of some kind, with its options."""

    type: str
    options: dict[str, Any] = {}
    """With defaults filled in and files read. Templates that read only `params` are already rendered."""
    templates: tuple[OptionPath, ...] = ()
    """The strings in `options` that remain to be rendered. Any other string is final."""
    params: dict[str, Any] = {}
    """The params that the remaining templates and the expressions read."""
    env: tuple[str, ...] = ()
    """The names of the environment variables that the templates read."""
    default_columns: dict[str, tuple[str, ...]] = {}
    """For an option that is not given, the columns that stand in for it."""
    code: dict[str, str] = {}
    """A digest of each local file that the step runs or imports."""
    state_code: tuple[str, ...] = ()
    """Those of them that a target's `setup` and `teardown` run or import."""
    calls: int = 0
    """How many paid calls one row takes, at least. 0 for a step that costs nothing to run again."""

    @property
    def is_traced(self) -> bool:
        return self.options.get("trace", False) is not False


class Scorer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    step: Step
    returns: Returns
    """What thresholds see: a number with a cutoff is a boolean."""
    range: Bounds | None = None
    """The values that thresholds can see, where they are bounded."""
    description: str | None = None
    when: str | None = None
    negate: bool = False
    cutoff: Bounds | None = None
    tools: tuple[str, ...] = ()
    """The tools that the scorer asks about by name."""


class CheckForm(Struct, frozen=True, kw_only=True):
    """Rows' checks that differ only in the values at `blanks`. `scorer` is that of the first."""

    example: dict[str, Any]
    blanks: tuple[OptionPath, ...]
    scorer: Scorer


class RowChecks(Struct, frozen=True, kw_only=True):
    """What a `row_checks` scorer finds in the rows."""

    forms: tuple[CheckForm, ...]
    count: int
    calls: int
    """How many paid calls the checks of all the rows take together."""
    borrowed: str
    """A digest of what they take from `defaults` and from files."""


class Group(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The rows for which `where` holds, split into one group `NAME=VALUE` for each value of `by`."""

    where: str | None = None
    by: str | None = None


class Threshold(Struct, frozen=True, kw_only=True):
    scorer: str
    group: str | None = None
    metric: str = "mean"
    min: float | None = None
    max: float | None = None
    max_drop: float | None = None
    level: Literal["error", "warn"] = "error"
    labels: str | None = None
    reason: str | None = None


class Budget(Struct, frozen=True, kw_only=True, omit_defaults=True):
    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None


class RunSettings(Struct, frozen=True, kw_only=True):
    concurrency: int = 8
    timeout: float = 120
    import_timeout: float = 300
    retries: int = 3
    repeats: int = 1
    rate_limit: float | None = None
    """Requests a minute."""
    budget: Budget = Budget()


class Price(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """For a million tokens."""

    input: float
    output: float
    cached_input: float | None = None


class OrqSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    path: str | None = None
    upload: bool = False
    experiment: str | None = None


class Plan(Struct, frozen=True, kw_only=True):
    name: str
    variant: str | None = None
    """Which of the suite's variants this is, and any values from `--matrix`. No fingerprint depends on it."""
    description: str | None = None
    folder: str
    """The absolute path of the suite's folder. No fingerprint depends on it."""
    file: str
    params: dict[str, Any] = {}
    python_path: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Every file that the compiler read."""
    dataset: Dataset
    target: Step
    withheld: tuple[str, ...] = ()
    """The columns that are left out of the row which the target gets by default."""
    scorers: dict[str, Scorer]
    row_checks: dict[str, RowChecks] = {}
    groups: dict[str, Group] = {}
    thresholds: tuple[Threshold, ...]
    run: RunSettings = RunSettings()
    prices: dict[str, Price] = {}
    orq: OrqSettings = OrqSettings()

    @property
    def steps(self) -> list[Step]:
        return [self.target, *(scorer.step for scorer in self.scorers.values())]

    @property
    def is_paid(self) -> bool:
        return any(step.calls for step in self.steps)
