"""What became of one row in one repeat. Reports and journals both hold these."""

from typing import Any, Literal

from msgspec import Struct

from evalspec.results.output import Output, Usage

ScoreStatus = Literal["passed", "failed", "scored", "skipped", "error"]


class Vote(Struct, gc=False):
    """One juror's part in a score."""

    model: str
    value: bool | float
    reason: str
    juror: int = 0
    """Its place in the `jury`, from 0: one model may have several."""


class Score(Struct, omit_defaults=True, gc=False):
    status: ScoreStatus
    """`scored` is a number with no cutoff: it neither passes nor fails."""
    value: bool | int | float | None
    reason: str
    not_produced: bool = False
    """The agent did not produce what the scorer reads. The status is `failed`, and that helps no gate."""
    measured: float | None = None
    """The number that a cutoff turned into `value`."""
    votes: list[Vote] | None = None
    usage: Usage | None = None
    attempts: int = 0
    request: str | None = None
    """For a paid score, a digest of the scorer and its input: what makes it reusable."""
    called_at: float | None = None
    """When a paid score was given, in Unix time."""
    checks: "list[CheckScore] | None" = None
    """For `row_checks`, each of the row's checks, in order."""


class CheckScore(Struct, gc=False):
    """The result of one of a row's own checks."""

    label: str
    """Its `description`, or else its `type`."""
    score: Score


def check_name(scorer: str, index: int) -> str:
    """The name under which a row's check is scored and journalled."""
    return f"{scorer}[{index + 1}]"


class KeptStep(Struct, gc=False):
    """A paid reply within a call: a juror's vote, a turn, or a step of a tool loop."""

    reply: Any
    latency: float
    called_at: float


class RowResult(Struct, omit_defaults=True, gc=False):
    id: str
    repeat: int
    position: int
    """Its place among all the results of an unsharded run."""
    row: dict[str, Any]
    output: Output | None
    scores: dict[str, Score]
    """A score for every scorer. When the row has an `error`, each of them is an error."""
    error: str | None = None
    """Why the row has no complete output."""
    groups: tuple[str, ...] = ()
    """`NAME` for a `where` group, `NAME=VALUE` for a `by` group."""
    labels: dict[str, Any] | None = None
    """The value of each `labels` expression that applies to the row, by its text."""
    attempts: int = 0
    request: str | None = None
    """For a paid output, a digest of the target and its request: what makes it reusable."""
    called_at: float | None = None
    """When a paid output was given, in Unix time."""
    redacted: bool = False
    """A secret was masked after scoring, so the output must not be scored again."""
    voids: str | None = None
    """The `request` of this row's earlier output, which a span that came late has shown to be incomplete."""
    steps: dict[str, KeptStep] | None = None
    """The steps of calls that did not finish, by a digest of their request."""
    unasked: tuple[str, ...] = ()
    """The judges that `--settle` did not ask, as no open gate needed them. Their scores are `skipped`."""
