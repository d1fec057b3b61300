"""What checking an expression or a template finds."""

from msgspec import Struct

from evalspec.errors import EvalspecError
from evalspec.language.expr.types import Type


class Problem(Struct, frozen=True):
    """`start` and `end` are offsets into the source; `fix` is a sentence of advice."""

    code: str
    message: str
    start: int
    end: int
    fix: str | None = None


class Checked(Struct, frozen=True):
    type: Type
    problems: tuple[Problem, ...] = ()
    reads: frozenset[tuple[str, ...]] = frozenset()
    """Such as ("row", "message"), or ("row",) when the whole is used. Includes what its lets read."""
    tools: frozenset[str] = frozenset()
    depth: int = 0
    """How deeply it nests, counting the lets that it reads."""


class SourceError(EvalspecError):
    """An expression or a template that cannot be compiled."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message, problem.fix)
        self.problem = problem
        self.args = (problem,)  # Pickling calls the class with these.
