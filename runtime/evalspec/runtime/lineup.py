"""The scorers of a row, by when they are asked."""

from msgspec import Struct

from evalspec.kinds import Case, Check, Judge
from evalspec.results import Score
from evalspec.runtime.scoring import Scoring

NamedJudge = tuple[str, Scoring, Judge]

UNFINISHED = Score("error", None, "the run stopped before this score")


class Lineup(Struct):
    has_seats: bool
    checks: list[tuple[str, Scoring, Check]] = []
    beside_agent: list[NamedJudge] = []
    """The scorers that run in the row's seat."""
    judges: list[NamedJudge] = []
    stateful: list[str] = []
    """The scorers that may read what the agent left in a module, and so cannot score a reused output."""
    unfinished: dict[str, Score] = {}
    """The scores with which a row begins."""

    def add(self, name: str, scoring: Scoring, built: Check | Judge) -> None:
        self.unfinished[name] = UNFINISHED
        if not isinstance(built, Judge):
            self.checks.append((name, scoring, built))
        elif self.has_seats and not scoring.calls:
            self.beside_agent.append((name, scoring, built))
        else:
            self.judges.append((name, scoring, built))

    def copy(self) -> "Lineup":
        return Lineup(
            self.has_seats,
            self.checks.copy(),
            self.beside_agent.copy(),
            self.judges.copy(),
            self.stateful.copy(),
            self.unfinished.copy(),
        )


class RowCase(Case):
    lineup: Lineup
