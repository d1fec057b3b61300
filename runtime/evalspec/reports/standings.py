"""How the variants of one suite stand against each other. `compare` decides it, and views only show it."""

from msgspec import Struct

from evalspec.results import Report
from evalspec.results.report import GateStatus


class Column(Struct, frozen=True):
    """A threshold. The groups of a `by` share one column."""

    name: str
    threshold: str


class Cell(Struct, frozen=True):
    text: str
    status: GateStatus


class Standing(Struct, kw_only=True):
    name: str
    report: Report
    cells: dict[Column, Cell]
    cost: float | None
    """What the target costs for a row, on average. Judges are left out. None if any output lacks a cost."""
    is_estimate: bool
    latency: float | None
    """The median, in seconds."""


class Gap(Struct, kw_only=True):
    """A variant that is behind the best one on a scorer, by more than noise."""

    scorer: str
    is_of_produced: bool
    """It is in how often the agent produced the scorer's number, rather than in the number."""
    variant: str
    best: str
    change: float
    p: float
    """Corrected for all the comparisons."""
    has_direction: bool
    """If not, the suite does not say which way is better, and `best` is merely the highest."""


class Standings(Struct, kw_only=True):
    suite: str
    columns: list[Column]
    variants: list[Standing]
    cheapest: str | None
    """Among those that pass and have a cost."""
    fastest: str | None
    """Among those that pass."""
    gaps: list[Gap]
    compared: list[str]
    """The variants that were tested for gaps: those that ran to their end without an error."""
    unlike_scorers: list[str]
    """Those that are not the same in all variants, so that a gap may not be the agent's."""
    has_unlike_rows: bool
    """Saved reports may be of different datasets."""
