"""What the compiler and `diff` ask of a kind, with the answers that hold for most."""

from collections.abc import Iterable
from typing import NamedTuple

from evalspec.compiler.source.nodes import Node
from evalspec.plan import Bounds, OptionPath, Returns

Score = tuple[Returns, Bounds | None]


class Mistake(NamedTuple):
    place: Node
    code: str
    message: str
    fix: str | None = None


class KindRules:
    data_options: tuple[str, ...] = ()
    """The options inside which `{file: …}` is a mapping like any other, and names no file."""

    is_live = True
    """Whether a target calls an agent."""

    is_looked_up = False
    """A scorer finds something on a service before the first row, so its options cannot change later."""

    service: str | None = None
    """Where a scorer's judge is kept, out of the sight of `diff`."""

    whole_inputs: tuple[str, ...] = ()
    """A target's options of which the agent sees every part, whatever their names and order."""

    def __init__(self, block: Node) -> None:
        self.block = block

    def adjust(self) -> None:
        """Edits the options, after defaults are filled in and before templates are read."""

    def mistakes(self) -> Iterable[Mistake]:
        """Options that fit the schema and still cannot work. Asked only if no option was dropped."""
        return ()

    def advice(self, option: Node, name: str) -> str | None:
        """The fix for an option that reads a name which it cannot see."""
        return None

    def calls(self) -> int:
        """How many paid calls a row takes."""
        return 1 if self.block.schema.get("x-paid") else 0

    def command_line(self) -> list[Node]:
        """A program and its arguments. The local files among them count as the step's code."""
        return []

    def score(self) -> Score:
        """What a scorer returns, and the range of its numbers."""
        return "boolean", None

    def tools(self) -> Iterable[str]:
        """The tools that a scorer's options name."""
        return ()

    def is_harness(self, path: OptionPath) -> bool:
        """Whether a target's option is part of the test, and not of the agent."""
        return path[0] in ("turns", "user", "setup", "teardown", "trace")
