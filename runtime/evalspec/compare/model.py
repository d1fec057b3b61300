"""The records of a comparison."""

from typing import Any, Literal

from msgspec import Struct

from evalspec.reports.direction import Direction
from evalspec.results import Verdict

LEVEL = 0.05

Status = Literal["regressed", "improved", "changed", "not significant"]


class RunName(Struct):
    suite: str
    label: str | None
    params: dict[str, Any]
    git_commit: str | None
    verdict: Verdict | None
    variant: str | None = None


class RowChange(Struct):
    id: str
    old: float
    new: float
    """The mean of the row's repeats, where true is 1."""
    reason: str = ""
    """What the scorer said of the worse of the two."""
    input: str = ""
    """The start of the input, where the id is only a hash."""


class ScorerChange(Struct, kw_only=True):
    scorer: str
    measure: Literal["boolean", "number", "produced"]
    """`produced` is the share of rows in which the agent produced a number that was due."""
    direction: Direction | None
    """Which way is better, if the suite says."""
    rows: int
    """How many rows both runs judged."""
    old: float
    new: float
    change: float
    interval: tuple[float, float] | None
    test: Literal["mcnemar", "sign-flip"]
    p: float
    adjusted_p: float
    status: Status
    """`changed` is significant, for a scorer without a direction."""
    detectable: float | None
    """The smallest worsening that would have been significant amid this noise. None if there is none."""
    fewest_rows: int
    """No worsening of fewer rows than this is significant."""
    worse: list[RowChange]
    better: list[RowChange]
    """Without a direction, `worse` has the rows that fell and `better` those that rose."""


class Comparison(Struct, kw_only=True):
    old: RunName
    new: RunName
    regressed: bool
    paired: int
    added: list[str]
    removed: list[str]
    notes: list[str]
    """How the runs differ in something other than the target."""
    scorers: list[ScorerChange]

    @property
    def exit_code(self) -> int:
        return int(self.regressed)
